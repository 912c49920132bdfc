"""Sub-devices by NUMA node, on a described machine whose nodes have one CPU each."""

import os
import sys
import tempfile
import unittest
from contextlib import suppress
from pathlib import Path

SKIPPED = 77
CPUS = sorted(os.sched_getaffinity(0))[:2]
FOLDER = tempfile.TemporaryDirectory()

try:
    import numpy as np
    import pyopencl as cl
except ImportError:
    sys.exit(SKIPPED)


def describe_nodes():
    # Node 1 has memory but no CPU.
    for node, cpus in enumerate([CPUS[0], "", f"{CPUS[1]}-{CPUS[1]},4000"]):
        Path(FOLDER.name, f"node{node}").mkdir()
        Path(FOLDER.name, f"node{node}/cpulist").write_text(f"{cpus}\n")
    Path(FOLDER.name, "online").write_text("0-2\n")
    os.environ |= {"INDIUM_LLVMPIPE_NODES": FOLDER.name, "INDIUM_LLVMPIPE_THREADS": "4"}


def by_node(device, domain=cl.device_affinity_domain.NUMA):
    return device.create_sub_devices([cl.device_partition_property.BY_AFFINITY_DOMAIN, domain])


def workers_cpus():
    found = set()
    for task in Path("/proc/self/task").iterdir():
        with suppress(FileNotFoundError, ProcessLookupError):  # Other threads come and go.
            if (task / "comm").read_text() == "indium-worker\n":
                found.add(frozenset(os.sched_getaffinity(int(task.name))))
    return found


class Nodes(unittest.TestCase):
    def setUp(self):
        self.device = cl.get_platforms()[0].get_devices()[0]

    def test_each_node_with_cpus_is_a_sub_device(self):
        self.assertIn(
            cl.device_partition_property.BY_AFFINITY_DOMAIN, self.device.partition_properties
        )
        parts = by_node(self.device, cl.device_affinity_domain.NEXT_PARTITIONABLE)
        self.assertEqual([part.max_compute_units for part in parts], [2, 2])
        self.assertEqual(parts[0].partition_type[1], cl.device_affinity_domain.NUMA)
        self.assertRaises(cl.LogicError, by_node, parts[0])
        self.assertRaises(cl.LogicError, by_node, self.device, cl.device_affinity_domain.L1_CACHE)

    def test_workers_keep_to_their_node_and_the_caller_is_left_alone(self):
        own = os.sched_getaffinity(0)
        for part, cpu in zip(by_node(self.device), CPUS, strict=True):
            context = cl.Context([part])
            queue = cl.CommandQueue(context)
            source = "kernel void count(global int* a) { a[get_global_id(0)] = get_global_id(0); }"
            values = np.empty(1 << 20, np.int32)
            buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, values.nbytes)
            cl.Program(context, source).build().count(queue, values.shape, None, buffer)
            cl.enqueue_copy(queue, values, buffer)
            self.assertTrue((values == np.arange(values.size)).all())
            self.assertIn({cpu}, workers_cpus())
        self.assertEqual(os.sched_getaffinity(0), own)

    def test_a_buffer_prefers_the_node_of_its_context(self):
        policies = Path("/proc/self/numa_maps")
        if not policies.exists():
            self.skipTest("the kernel has no NUMA policies")
        before = policies.read_text().count(" prefer:0")
        buffer = cl.Buffer(cl.Context(by_node(self.device)[:1]), cl.mem_flags.READ_WRITE, 1 << 20)
        self.assertEqual(policies.read_text().count(" prefer:0"), before + 1)
        buffer.release()
        self.assertEqual(policies.read_text().count(" prefer:0"), before)


if __name__ == "__main__":
    if len(CPUS) < 2:
        sys.exit(SKIPPED)
    describe_nodes()
    unittest.main()
