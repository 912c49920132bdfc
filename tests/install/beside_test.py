"""Indium and PoCL run kernels in one process, in whatever order the installed ICDs are loaded.

It needs Indium, pocl-opencl-icd and mesa-opencl-icd in /etc/OpenCL/vendors. intel-opencl-icd joins
them where it is installed.
"""

import itertools
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

VENDORS = Path("/etc/OpenCL/vendors")
CLIENT = Path(__file__).with_name("client.py")
PACKAGES = [["indium.icd"], ["pocl.icd"], ["mesa.icd", "rusticl.icd"], ["intel.icd"]]
PLATFORMS = ["Indium", "Portable Computing Language"]


def installed(files: list[str]) -> list[str]:
    return [(VENDORS / name).read_text().strip() for name in files if (VENDORS / name).exists()]


def load_order(libraries: list[str], trace: str) -> list[str]:
    """From what the dynamic loader says under LD_DEBUG=files."""
    return sorted(libraries, key=lambda name: trace.index(f"file={name} [0];  dynamically loaded"))


class Beside(unittest.TestCase):
    def setUp(self) -> None:
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_client(self, libraries: list[str], requests: list[str]) -> list[str]:
        """Lists `libraries` as numbered ICD files, and returns them in the order of loading."""
        for number, library in enumerate(libraries):
            (self.scratch / f"{number}.icd").write_text(library + "\n")
        result = subprocess.run(
            [sys.executable, CLIENT],
            input="".join(f"{request}\n" for request in requests),
            env={
                "PATH": "/usr/bin:/bin",
                "HOME": str(self.scratch),
                "OCL_ICD_VENDORS": str(self.scratch),
                "PYOPENCL_NO_CACHE": "1",
                "LD_DEBUG": "files",
            },
            capture_output=True,
            text=True,
            timeout=300,
            check=True,
        )
        self.assertEqual(result.stdout.splitlines(), ["right"] * len(requests))
        return load_order(libraries, result.stderr)

    def test_every_order(self) -> None:
        packages = [installed(files) for files in PACKAGES]
        self.assertTrue(all(packages[:3]), packages)
        packages = list(filter(None, packages))
        # The loader's order of files is its own, so learn it, then fill them to suit.
        libraries = sum(packages, [])
        slots = [libraries.index(library) for library in self.run_client(libraries, ["1 Indium"])]

        for number, order in enumerate(itertools.permutations(packages)):
            wanted = sum(order, [])
            listed = [wanted[slots.index(slot)] for slot in range(len(slots))]
            first, second = PLATFORMS if number % 2 == 0 else reversed(PLATFORMS)
            # A new factor makes both compile, and the first then compiles again after the second.
            requests = [f"{number + 2} {first}", f"{number + 2} {second}", f"{number + 99} {first}"]
            with self.subTest(order=wanted):
                self.assertEqual(self.run_client(listed, requests), wanted)


if __name__ == "__main__":
    unittest.main()
