#!/usr/bin/env python3
"""Measures Indium beside other OpenCL implementations, and prints Markdown tables.

suites (default: all of them):
  ceilings              this machine's FMA and memory limits
  clpeak[:SECTION,...]  clpeak, or only sections such as compute-sp and global-bandwidth
  startup               the costs of a short-lived process
  kernels[:NAME,...]    ordinary kernels, each checked; a name may be that of a family
  clients[:NAME,...]    clblast, hashcat and darktable, as installed
  growth                the compiler's time and memory on a kernel ten times as long

Implementations take turns, and each figure is the best of all rounds. A ratio above 1 means that
Indium is ahead.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from clients import CLIENTS, NoResult
from growth import growth
from implementation import Implementation, output_of, parse_peer
from report import INDIUM, Figure, Figures, comparison, keep_best, listing, parse_figures

PROGRAMS = ("ceilings", "sgemm", "startup", "workloads")
CLPEAK_UNITS = {"gflops": "GFLOPS", "giops": "GIOPS", "gbps": "GB/s", "us": "us"}
CLPEAK_CEILINGS = {
    "single precision compute": "fp32 FMA",
    "double precision compute": "fp64 FMA",
    "global memory bandwidth": "memory read",
}


def parse_clpeak(report: Path) -> Figures:
    figures = {}
    for section in ElementTree.parse(report).iterfind("platform/device/*"):
        unit = CLPEAK_UNITS.get(section.get("unit", ""), "")
        if section.tag.startswith("integer"):
            unit = "GIOPS"  # Some versions of clpeak call these GFLOPS.
        for entry in section.iter():
            if entry.text and entry.text.strip():
                name = section.tag if entry is section else f"{section.tag}: {entry.tag}"
                figures[name.replace("_", " ")] = Figure(float(entry.text), unit)
    return figures


Step = Callable[[Implementation], Figures]


@dataclass
class Bench:
    programs: Path
    implementations: list[Implementation]
    rounds: int
    seconds: float
    large: bool
    scratch: Path
    limits: Figures = field(default_factory=dict)
    failed: bool = False

    def take_turns(self, steps: Sequence[Step], rounds: int) -> dict[str, Figures]:
        """Every implementation does a step before any does the next, so all meet the same load."""
        results: dict[str, Figures] = {each.name: {} for each in self.implementations}
        for step in list(steps) * rounds:
            for each in self.implementations:
                try:
                    keep_best(results[each.name], step(each))
                except (subprocess.CalledProcessError, NoResult) as error:
                    details = getattr(error, "stderr", "")
                    print(f"{each.name}: {error}\n{details}", file=sys.stderr)
                    self.failed |= each.name == INDIUM
        return results

    def ceilings(self, _: list[str]) -> str:
        for _round in range(self.rounds):
            keep_best(self.limits, parse_figures(output_of([self.programs / "ceilings"])))
        return listing("This machine", self.limits)

    def clpeak(self, sections: list[str]) -> str:
        def step(each: Implementation) -> Figures:
            report = self.scratch / "clpeak.xml"
            options = [f"--{section}" for section in sections]
            each.run(["clpeak", "-p", "0", "-d", "0", "-f", report, *options], self.scratch)
            return parse_clpeak(report)

        def ceiling_of(name: str) -> Figure | None:
            return self.limits.get(CLPEAK_CEILINGS.get(name.partition(":")[0], ""))

        return comparison("clpeak", self.take_turns([step], self.rounds), ceiling_of)

    def startup(self, _: list[str]) -> str:
        def step(each: Implementation) -> Figures:
            cache = Path(tempfile.mkdtemp(dir=self.scratch))
            cold = parse_figures(each.run([self.programs / "startup"], cache))
            warm = parse_figures(each.run([self.programs / "startup"], cache))
            return {
                "list devices": warm["list devices"],
                "first result, cold": cold["first result"],
                "first result, warm": warm["first result"],
                "enqueue and finish": warm["enqueue and finish"],
                "peak resident memory, warm": warm["peak resident memory"],
            }

        # Single short runs vary a lot.
        return comparison("A short-lived process", self.take_turns([step], 5 * self.rounds))

    def kernels(self, names: list[str]) -> str:
        program = self.programs / "workloads"

        def step_for(name: str) -> Step:
            command = [str(program), f"--seconds={self.seconds}", name]
            command += ["--large"] * self.large
            return lambda each: parse_figures(each.run(command, self.scratch))

        steps = [step_for(name) for name in output_of([program, "--list", *names]).split()]
        return comparison("Kernels", self.take_turns(steps, self.rounds), with_mean=True)

    def clients(self, names: list[str]) -> str:
        def step_for(name: str) -> Step:
            return lambda each: CLIENTS[name](each, self.programs, self.scratch / each.name)

        steps = [step_for(name) for name in names or CLIENTS]
        return comparison("Clients", self.take_turns(steps, self.rounds))

    def growth(self, _: list[str]) -> str:
        return growth(self.programs.parent / "compiler/program/indium-compiler", self.scratch)


SUITES = {
    "ceilings": Bench.ceilings,
    "clpeak": Bench.clpeak,
    "startup": Bench.startup,
    "kernels": Bench.kernels,
    "clients": Bench.clients,
    "growth": Bench.growth,
}


def parse_suite(text: str) -> tuple[str, list[str]]:
    name, _, parts = text.partition(":")
    if name not in SUITES:
        raise argparse.ArgumentTypeError(f"'{name}' is not one of {', '.join(SUITES)}")
    if name == "clients" and parts and not set(parts.split(",")) <= set(CLIENTS):
        raise argparse.ArgumentTypeError(f"the clients are {', '.join(CLIENTS)}")
    return name, parts.split(",") if parts else []


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("suites", nargs="*", type=parse_suite, metavar="SUITE")
    parser.add_argument(
        "--peer",
        action="append",
        default=[],
        type=parse_peer,
        metavar="NAME=PATH",
        help="another implementation: an installation prefix, a vendors folder or an ICD file",
    )
    parser.add_argument(
        "--build",
        type=Path,
        default=Path(__file__).resolve().parent.parent / "build",
        help="Indium's build folder (default: build)",
    )
    parser.add_argument("--rounds", type=int, default=1, help="how often to repeat (default: 1)")
    parser.add_argument(
        "--seconds", type=float, default=1, help="how long to time each kernel (default: 1)"
    )
    parser.add_argument("--large", action="store_true", help="size the kernels to fill a GPU")
    parser.add_argument(
        "--keep",
        type=Path,
        metavar="FOLDER",
        help="keep every implementation's caches here, to spare later runs the slow builds",
    )
    arguments = parser.parse_args()
    if not all((arguments.build / "bench" / program).exists() for program in PROGRAMS):
        parser.error(f"{arguments.build} lacks the benchmark programs: run scripts/test")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    build = arguments.build.resolve()
    indium = Implementation(INDIUM, {"OCL_ICD_VENDORS": str(build / "vendors")})
    with tempfile.TemporaryDirectory(prefix="indium-bench-") as scratch:
        bench = Bench(
            programs=build / "bench",
            implementations=[indium, *arguments.peer],
            rounds=arguments.rounds,
            seconds=arguments.seconds,
            large=arguments.large,
            scratch=(arguments.keep or Path(scratch)).resolve(),
        )
        bench.scratch.mkdir(parents=True, exist_ok=True)
        try:
            for name, parts in arguments.suites or [(name, []) for name in SUITES]:
                print(SUITES[name](bench, parts), flush=True)
        except (OSError, subprocess.CalledProcessError) as error:
            print(getattr(error, "stderr", None) or error, file=sys.stderr)
            return 1
    return 1 if bench.failed else 0


if __name__ == "__main__":
    sys.exit(main())
