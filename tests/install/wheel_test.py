"""Uses the wheel as a user would. scripts/wheel runs this in a virtual environment with it."""

import math
import os
import subprocess
import sys
import tempfile
import unittest
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import pyopencl as cl

WHEEL = distribution("indium-opencl")
FILES = [Path(file.locate()).resolve() for file in WHEEL.files or []]
# No formula stands in for lgamma, so it needs SLEEF on a CPU and libclc on a GPU.
SOURCE = "kernel void k(global float* x) { x[get_global_id(0)] = lgamma(x[get_global_id(0)]); }"


def file_named(name: str) -> Path:
    (path,) = (path for path in FILES if path.name == name)
    return path


def run_kernel(values: list[float], items: int) -> list[float]:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    array = np.array(values, np.float32)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array)
    cl.Program(context, SOURCE).build().k(queue, (items,), None, buffer)
    cl.enqueue_copy(queue, array, buffer)
    return list(array)


def run_in_tool(*tool: str, items: int) -> subprocess.CompletedProcess[str]:
    program = f"import wheel_test; wheel_test.run_kernel([1] * 64, {items})"
    command = [
        str(Path(sys.executable).with_name(tool[0])),
        *tool[1:],
        sys.executable,
        "-c",
        program,
    ]
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parent)}
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


class Wheel(unittest.TestCase):
    def test_the_system_is_bare_and_the_user_is_ordinary(self) -> None:
        self.assertNotEqual(os.geteuid(), 0)
        for name in ["LLVM", "clang", "sleef", "OpenCL", "-mesa3d-"]:
            self.assertEqual(list(Path("/usr/lib").rglob(f"*{name}*.s[op]*")), [])

    def test_pyopencl_finds_indium(self) -> None:
        self.assertEqual([platform.name for platform in cl.get_platforms()], ["Indium"])

    def test_a_kernel_runs_and_no_llvm_enters_the_process(self) -> None:
        values = [3 + step / 8 for step in range(1000)]
        results = run_kernel(values, len(values))
        np.testing.assert_allclose(results, list(map(math.lgamma, values)), rtol=1e-6)
        mapped = Path("/proc/self/maps").read_text()
        self.assertIn(str(file_named("libsleef.so.3")), mapped)
        self.assertNotRegex(mapped, "libLLVM|libclang")

    def test_a_gpu_kernel_compiles(self) -> None:
        compiler = str(file_named("indium-compiler"))
        for driver in ["nvidia", "amdgpu", "vulkan"]:
            command = [compiler, "-", "--driver", driver, "--emit", "code"]
            code = subprocess.check_output(command, input=SOURCE.encode())
            self.assertGreater(len(code), 1000, driver)

    def test_the_checker_finds_an_overrun(self) -> None:
        self.assertEqual(run_in_tool("indium-check", items=64).returncode, 0)
        outcome = run_in_tool("indium-check", items=65)
        self.assertEqual(outcome.returncode, 1)
        self.assertIn("a buffer of 256 bytes", outcome.stderr)

    def test_the_profiler_sees_the_kernel(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            outcome = run_in_tool("indium-profile", items=64)
            os.chdir("/")
        self.assertEqual(outcome.returncode, 0, outcome.stderr)
        self.assertRegex(outcome.stderr + outcome.stdout, r"\bk\b")

    def test_each_bundled_library_has_its_licence(self) -> None:
        index = file_named("BUNDLED")
        packages = {line.split()[2]: line.split()[0] for line in index.read_text().splitlines()}
        libraries = [path.name for path in FILES if {".so", ".spv"} & set(path.suffixes)]
        libraries.remove("libIndiumOpenCL.so.1")
        self.assertTrue(any(name.startswith("libLLVM") for name in libraries))
        for name in libraries:
            self.assertRegex((index.parent / packages[name] / "copyright").read_text(), "opyright")


if __name__ == "__main__":
    unittest.main()
