"""Stops gdb inside a kernel. The argument is a program that runs the kernel `decay`."""

import os
import shutil
import subprocess
import sys
import tempfile
import unittest

SKIPPED = 77
PROGRAM = sys.argv.pop()


class Debugger(unittest.TestCase):
    def test_a_breakpoint_shows_the_source_and_the_callers(self) -> None:
        commands = ["set breakpoint pending on", "break decay", "run", "backtrace"]
        with tempfile.TemporaryDirectory() as folder:
            session = subprocess.run(
                ["gdb", "-nx", "-batch", *(f"--eval-command={each}" for each in commands), PROGRAM],
                env=os.environ | {"INDIUM_DEBUG": "gdb", "TMPDIR": folder},
                capture_output=True,
                text=True,
                check=False,
            )
        if "ptrace" in session.stderr:
            self.skipTest("this process may not trace another")
        self.assertRegex(session.stdout, r"#0 .*decay \(\) at .*source\.cl:\d")
        self.assertRegex(session.stdout, r"#1 .*(indium|libIndiumOpenCL|drivers/llvmpipe/)")
        self.assertRegex(session.stdout, r"\n(3\s+size_t i = get_global_id|4\s+out\[i\] = exp)")


if __name__ == "__main__":
    if shutil.which("gdb") is None:
        sys.exit(SKIPPED)
    unittest.main()
