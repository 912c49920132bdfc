"""Checks what the intel driver says when it has no device, and when IGC fails.

Arguments: scripts/sim and indium-compiler.
"""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SIM, COMPILER = sys.argv.pop(1), sys.argv.pop(1)


def run(*command: str, source: str = "") -> str:
    result = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
    return f"{result.stdout}{result.stderr}status {result.returncode}"


class Discovery(unittest.TestCase):
    def expect_no_device(self, setting: str, reason: str, gpu: str = "intel:tgl") -> None:
        report = run(SIM, gpu, "env", setting, "indium-selftest", "intel")
        for text in ["intel: no device", reason, "status 1"]:
            self.assertIn(text, report)

    def test_another_chip_is_refused_by_name(self) -> None:
        self.expect_no_device("INDIUM_SIM_CHIP=dg2", "Arc Alchemist (PCI ID 56a0) is not supported")

    def test_a_node_without_permission_is_explained(self) -> None:
        self.expect_no_device("INDIUM_SIM_DENY=1", "Permission denied")

    def test_the_missing_package_is_named(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            self.expect_no_device(f"INDIUM_INTEL_IGC_DIR={folder}", "intel-opencl-icd")
            Path(folder, "libocloc.so").touch()
            self.expect_no_device(f"INDIUM_INTEL_IGC_DIR={folder}", "libigc1")

    def test_gen9_needs_the_legacy_packages_beside_a_new_igc(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            setting = f"INDIUM_INTEL_IGC_DIR={folder}"
            for name in ["libocloc.so", "libigc.so.2"]:
                Path(folder, name).touch()
            self.expect_no_device(setting, "intel-ocloc-legacy", "intel:skl")
            Path(folder, "libocloc_legacy1.so").touch()
            self.expect_no_device(setting, "libigc1", "intel:skl")

    def test_a_failure_of_igc_is_a_compile_error(self) -> None:
        options = ["--driver", "intel", "--emit", "code", "-o", os.devnull, "-"]
        source = "kernel void k(global int* p) { *p = 1; }"
        with tempfile.TemporaryDirectory() as folder:
            for name in ["libocloc.so", "libigc.so.1"]:
                Path(folder, name).touch()
            for command, reason in [
                (["env", f"INDIUM_INTEL_IGC_DIR={folder}", COMPILER], "libocloc.so"),
                ([COMPILER, "--target", "nonesuch"], "nonesuch"),
            ]:
                report = run(*command, *options, source=source)
                for text in ["Intel's graphics compiler failed", reason, "status 1"]:
                    self.assertIn(text, report)


if __name__ == "__main__":
    unittest.main()
