"""Runs a spread of CLBlast's own tests, which compare every precision with the system's BLAS."""

import re
import subprocess
import sys

from report_case import report_case

ROUTINES = [
    *("asum", "dot", "nrm2", "had"),  # Vectors.
    *("gemv", "hpr2", "trsv"),  # A matrix and vectors.
    *("gemm", "syrk", "trsm", "omatcopy", "col2im"),  # Matrices.
]


def main() -> None:
    for routine in ROUTINES:
        run = subprocess.run([f"clblast_test_x{routine}"], stdout=subprocess.PIPE, text=True)
        print(run.stdout, file=sys.stderr)
        passed, failed = (
            sum(map(int, re.findall(rf"(\d+) test\(s\) {outcome}", run.stdout)))
            for outcome in ("passed", "failed")
        )
        if failed == 0 and (passed == 0 or run.returncode != 0):
            sys.exit(f"{routine} ended with status {run.returncode} after {passed} tests")
        report_case(f"{routine}, {passed + failed} tests", failed, 0)


if __name__ == "__main__":
    main()
