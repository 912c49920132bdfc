"""Runs the MPI example on local ranks, and checks its answer, its CPUs and its cache."""

import math
import os
import re
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

from report_case import report_case

EXAMPLE = Path(__file__).parents[2] / "examples/mpi_pi.py"
LOCAL_ONLY = "--host localhost:{} --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo"
NOBODY = 65534


def be_a_rank() -> None:
    binding = os.sched_getaffinity(0)
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    threads = [int(task.name) for task in Path("/proc/self/task").iterdir()]
    if len(binding) != 1 or any(os.sched_getaffinity(each) != binding for each in threads):
        sys.exit(f"a thread has left the CPUs {binding}")


def run_ranks(name: str, count: int, cache: str) -> list[int]:
    """Returns how often the cache had the program, and how often its kernel."""
    options = f"-n {count} --use-hwthread-cpus --bind-to hwthread {LOCAL_ONLY.format(count)}"
    run = subprocess.run(
        ["mpirun", *options.split(), sys.executable, __file__, "rank"],
        env=os.environ
        | dict.fromkeys(["HOME", "XDG_CACHE_HOME", "INDIUM_CACHE_DIR"], cache)
        | {"INDIUM_DEBUG": "errors,cache"},
        cwd=cache,
        capture_output=True,
        text=True,
    )
    print(run.stdout, run.stderr, sep="", file=sys.stderr)
    run.check_returncode()
    cpus = set(re.findall(r"CPUs \[(\d+)\], compute units: 1$", run.stdout, re.MULTILINE))
    if len(cpus) != count:
        sys.exit("the ranks do not have one CPU and one compute unit each")
    report_case(name, abs(float(run.stdout.split()[-1]) - math.pi), 1e-9)
    return [run.stderr.count(f"cache hit: {step}") for step in ("source", "kernel")]


def main() -> None:
    # Open MPI does not run as root.
    if os.geteuid() == 0:
        os.setgroups([])
        os.setgid(NOBODY)
        os.setuid(NOBODY)
    ranks = min(4, len(os.sched_getaffinity(0)))
    with tempfile.TemporaryDirectory() as cache:
        run_ranks(f"{ranks} ranks fill one cache at once", ranks, cache)
    with tempfile.TemporaryDirectory() as cache:
        if run_ranks("one rank fills a cache", 1, cache) != [0, 0]:
            sys.exit("an empty cache had a hit")
        if min(run_ranks(f"{ranks} ranks use that cache", ranks, cache)) < ranks:
            sys.exit("a rank compiled what was in the cache")


if __name__ == "__main__":
    if sys.argv[1:] == ["rank"]:
        be_a_rank()
    else:
        main()
