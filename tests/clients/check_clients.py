"""Runs the cases of real clients on Indium, and judges their logs. scripts/clients calls this.

Arguments: the build folder, the folder with the environments of clients that are not Debian's, and
the clients' names.
"""

import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
TIME_LIMIT = 900
CASE = re.compile(r"case: (.*): off by (\S+) of (\S+)$")
LAUNCH = re.compile(r"launched: (\w+)$")
# Clients ask for GPUs and for vendors' properties to learn whether there are any, and Xtrack
# tries sub-buffers to learn their alignment.
HARMLESS = re.compile(
    r"indium: (cache |starting |clGetDeviceIDs: error -1:|clGetDeviceInfo: .* unknown param_name"
    r"|clCreateSubBuffer: error -13:)"
)
COMPILE = "c++ -std=c++20 -DCL_TARGET_OPENCL_VERSION=300 -DVKFFT_BACKEND=3 -o cases"


def environment(build: Path, folder: Path) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name != "OCL_ICD_FILENAMES"} | {
        "OCL_ICD_VENDORS": str(build / "vendors"),
        "OPENCL_LAYERS": str(build / "tests/clients/liblaunch-layer.so"),
        "INDIUM_DEBUG": "errors",
        "OPENCV_OPENCL_DEVICE": "Indium::",
        "PYOPENCL_NO_CACHE": "1",
        "SYCL_DEVICE_ALLOWLIST": "",
        "XSUITE_ALLOW_KERNEL_COMPILATION": "1",
        # The clients' own caches and state.
        "XDG_CACHE_HOME": str(folder),
        "XDG_DATA_HOME": str(folder),
        "OPENBLAS_NUM_THREADS": "1",
        "PYTHONPATH": str(HERE.parents[1] / "bench"),
        "PYTHONDONTWRITEBYTECODE": "1",
    }


def commands_of(client: str, installed: Path) -> list[list[str]]:
    source = HERE / f"{client.replace('-', '_')}_cases.py"
    if source.exists():
        if (installed / "conda-meta").exists():
            return [[sys.executable, str(source), str(installed)]]
        return [
            [str(installed / "bin/python") if installed.exists() else sys.executable, str(source)]
        ]
    return [[*COMPILE.split(), str(source.with_suffix(".cpp")), "-lOpenCL"], ["./cases"]]


def judge(log: str) -> tuple[str, list[str]]:
    """Returns a summary, and what is wrong."""
    faults, kernels, cases, launched = [], set(), 0, False
    for line in log.splitlines():
        if launch := LAUNCH.match(line):
            kernels.add(launch[1])
            launched = True
        elif case := CASE.match(line):
            if not float(case[2]) <= float(case[3]):
                faults.append(line)
            if not launched:
                faults.append(f"case: {case[1]}: no kernel ran")
            cases, launched = cases + 1, False
        elif line.startswith("indium: ") and not HARMLESS.match(line):
            faults.append(line)
    return f"{cases} cases, {len(kernels)} kernel names", faults if cases else ["there is no case"]


def check(client: str, build: Path, environments: Path) -> bool:
    folder = build / "clients" / client
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    start, log, failures = time.monotonic(), folder / "log", []
    with log.open("w") as output:
        try:
            for command in commands_of(client, environments / client):
                subprocess.run(
                    ["timeout", str(TIME_LIMIT), *command],
                    env=environment(build, folder),
                    cwd=folder,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    check=True,
                )
        except subprocess.CalledProcessError as error:
            failures.append(f"it ended with status {error.returncode}")
    summary, faults = judge(log.read_text(errors="replace"))
    faults = list(dict.fromkeys(failures + faults))
    outcome = f"FAIL, see {log}" if faults else "pass"
    print(f"{client:14} {summary:28} {time.monotonic() - start:4.0f} s  {outcome}")
    print("".join(f"  {fault}\n" for fault in faults[:20]), end="", flush=True)
    return not faults


if __name__ == "__main__":
    folders = Path(sys.argv[1]), Path(sys.argv[2])
    sys.exit(0 if all([check(client, *folders) for client in sys.argv[3:]]) else 1)
