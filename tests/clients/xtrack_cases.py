"""Tracks particles round a ring with Xtrack, and compares them with its own C code."""

import time

import numpy as np
import xobjects as xo
import xtrack as xt
from report_case import report_case

CELLS = 16
COORDINATES = ["x", "px", "y", "py", "zeta", "delta"]


def ring() -> xt.Line:
    elements = [xt.Cavity(voltage=1e6, frequency=4e8, lag=180)]
    for _ in range(CELLS):
        for sign in (1, -1):
            elements += [
                xt.Quadrupole(length=0.5, k1=0.35 * sign),
                xt.Drift(length=1),
                xt.Bend(length=3, angle=np.pi / CELLS),
                xt.Sextupole(length=0.2, k2=0.3 * sign),
                xt.Drift(length=1),
            ]
    return xt.Line(elements=elements)


def track(context: xo.context.XContext) -> np.ndarray:
    line = ring()
    line.build_tracker(_context=context)
    start = np.random.default_rng(1).normal(scale=1e-4, size=(len(COORDINATES), 500))
    given = dict(zip(COORDINATES, start, strict=True))
    particles = xt.Particles(p0c=7e9, _context=context, **given)
    line.track(particles, num_turns=20)
    fields = [getattr(particles, name) for name in [*COORDINATES, "at_turn"]]
    return np.array([context.nparray_from_context_array(field) for field in fields])


def main() -> None:
    start = time.monotonic()
    found = track(xo.ContextPyopencl())
    print(f"the first result took {time.monotonic() - start:.1f} s")
    expected = track(xo.ContextCpu())
    assert np.all(expected[-1] == 20), "particles were lost"
    report_case("20 turns of a ring", float(np.max(np.abs(found - expected))), 1e-11)


if __name__ == "__main__":
    main()
