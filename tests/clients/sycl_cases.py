"""Builds sycl_programs.cpp with DPC++, with and without optimisation, and runs it.

The argument is the folder in which DPC++ is installed.
"""

import subprocess
import sys
from pathlib import Path

from report_case import report_case

SOURCE = Path(__file__).with_name("sycl_programs.cpp")
PRINTED = ["printf 42 words", "stream 0 0", "stream 1 1.5", "stream 2 3"]


def main() -> None:
    for options in ["-O2", "-O0 -g"]:
        arguments = f"-fsycl -std=c++20 -fp-model=precise {options} -o programs".split()
        subprocess.run([f"{sys.argv[1]}/bin/icpx", *arguments, str(SOURCE)], check=True)
        printed = subprocess.check_output(
            ["env", f"LD_LIBRARY_PATH={sys.argv[1]}/lib", "./programs"], text=True
        )
        report_case(f"printing at {options}", sorted(printed.splitlines()) != PRINTED, 0)


if __name__ == "__main__":
    main()
