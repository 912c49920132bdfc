"""Runs kernels_test.cpp on the simulator, for the tests beside it.

Their arguments are scripts/sim, the chip and the test program.
"""

import subprocess
import sys

SIM, CHIP, PROGRAM = sys.argv[1:4]
del sys.argv[1:4]


def simulate(cases: str, *options: str, **settings: str) -> subprocess.CompletedProcess[str]:
    assignments = [f"{name}={value}" for name, value in settings.items()]
    return subprocess.run(
        [SIM, f"intel:{CHIP}", "env", *assignments, PROGRAM, cases, *options],
        capture_output=True,
        text=True,
        check=False,
    )
