"""Integrates 4 / (1 + x^2) from 0 to 1, with a share of the steps on each MPI rank.

    mpirun -n 2 --bind-to core /usr/bin/python3 examples/mpi_pi.py

Nothing here is special to Indium: a rank's device has the CPUs that the rank is bound to, and the
ranks find each other's compiled kernels in the user's cache.
"""

import os

import numpy as np
import pyopencl as cl
import pyopencl.array as cla
from mpi4py import MPI

STRIPS, STEPS = 4096, 256
SOURCE = """
kernel void integrate(global double* areas, int first_strip, double step) {
  const long first_step = (first_strip + get_global_id(0)) * STEPS;
  double sum = 0;
  for (int i = 0; i < STEPS; i++) {
    const double x = (first_step + i + 0.5) * step;
    sum += 4 / (1 + x * x);
  }
  areas[get_global_id(0)] = sum * step;
}
"""


def main() -> None:
    world = MPI.COMM_WORLD
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    program = cl.Program(context, SOURCE).build([f"-DSTEPS={STEPS}"])

    areas = cla.empty(queue, STRIPS, np.float64)
    step = 1 / (world.size * STRIPS * STEPS)
    program.integrate(
        queue, areas.shape, None, areas.data, np.int32(world.rank * STRIPS), np.float64(step)
    )
    pi = world.reduce(areas.get().sum())

    places = world.gather((sorted(os.sched_getaffinity(0)), queue.device.max_compute_units))
    if world.rank == 0:
        for rank, (cpus, units) in enumerate(places):
            print(f"rank {rank}: CPUs {cpus}, compute units: {units}")
        print(f"pi is about {pi:.12f}")


if __name__ == "__main__":
    main()
