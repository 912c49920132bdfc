"""Runs an outside test suite on Indium, one process per test, for scripts/cts and scripts/piglit.

Each result is appended to a journal as it arrives, so a run can be stopped and resumed.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import quote

ROOT = Path(__file__).resolve().parent.parent
OUTCOMES = ["pass", "fail", "skip", "crash", "timeout"]


@dataclass(frozen=True)
class Test:
    suite: str
    name: str
    command: list[str]
    # Takes the log of a run that ended by itself, and gives "pass", "fail" or "skip".
    judge: Callable[[Path], str]
    directory: Path | None = None
    environment: Callable[[Path], dict[str, str]] = lambda _log: {}
    patience: int = 1  # Multiplies the time-out.

    @property
    def label(self) -> str:
        return f"{self.suite}/{self.name}"


@dataclass
class Expectations:
    """Lines of `OUTCOME[|OUTCOME] PATTERN  # reason`. The first match decides, or else `pass`."""

    rules: list[tuple[str, str]] = field(default_factory=list)

    @staticmethod
    def read(path: Path) -> "Expectations":
        expectations = Expectations()
        for number, line in enumerate(path.read_text().splitlines() if path.exists() else [], 1):
            outcome, _, pattern = line.split("#")[0].strip().partition(" ")
            if set(outcome.split("|")) <= set(OUTCOMES) and pattern:
                expectations.rules.append((outcome, pattern.strip()))
            elif outcome:
                sys.exit(f"{path}:{number}: expected one of {', '.join(OUTCOMES)} and a pattern")
        return expectations

    def of(self, test: Test) -> str:
        matches = (outcome for outcome, pattern in self.rules if fnmatchcase(test.label, pattern))
        return next(matches, "pass")

    def allow(self, test: Test, outcome: str | None) -> bool:
        return outcome in self.of(test).split("|")


class Journal:
    """The newest outcome of each command."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.outcomes: dict[tuple[str, ...], str] = {}
        for line in path.read_text().splitlines() if path.exists() else []:
            try:
                entry = json.loads(line)
            except json.JSONDecodeError:
                continue  # A run was killed as it wrote this line.
            self.outcomes[tuple(entry["command"])] = entry["outcome"]

    def outcome(self, test: Test) -> str | None:
        return self.outcomes.get(tuple(test.command))

    def record(self, test: Test, outcome: str, seconds: float) -> None:
        self.outcomes[tuple(test.command)] = outcome
        entry = {"test": test.label, "outcome": outcome, "seconds": round(seconds, 1)}
        with self.path.open("a") as file:
            print(json.dumps(entry | {"command": test.command}), file=file)


def make_parser(description: str | None, name: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.set_defaults(name=name)
    add = parser.add_argument
    add("--driver", default="llvmpipe", help="the value of INDIUM_ENABLE (default: llvmpipe)")
    add("--vendors", type=Path, default=ROOT / "build/vendors", help="the folder with the ICD file")
    add("--results", type=Path, help=f"for logs and the journal (default: build/{name}/DRIVER)")
    add("--timeout", type=float, default=300, metavar="SECONDS", help="per test (default: 300)")
    add("-j", "--jobs", type=int, default=1, help="tests to run at once (default: 1)")
    again = parser.add_mutually_exclusive_group().add_argument
    again("--resume", action="store_true", help="run only tests that have no result yet")
    again("--retry", action="store_true", help="as --resume, and those with an unexpected result")
    again("--report", action="store_true", help="run nothing, and report the results so far")
    again("--list", action="store_true", help="name the tests")
    return parser


def is_chosen(label: str, patterns: list[str]) -> bool:
    """A pattern is SUITE or SUITE/TEST, with wildcards."""
    return not patterns or any(
        fnmatchcase(label, pattern if "/" in pattern else f"{pattern}/*") for pattern in patterns
    )


class Run:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        driver = options.driver.split(":")[0]
        self.results: Path = (options.results or ROOT / "build" / options.name / driver).resolve()
        self.results.mkdir(parents=True, exist_ok=True)
        self.journal = Journal(self.results / "journal.jsonl")
        self.expected = Expectations.read(ROOT / f"tests/conformance/{driver}-{options.name}.txt")

    def log_of(self, test: Test) -> Path:
        return self.results / test.suite / f"{quote(test.name, safe='')}.log"

    def is_due(self, test: Test) -> bool:
        if self.options.retry:
            return not self.expected.allow(test, self.journal.outcome(test))
        return not self.options.report and not (self.options.resume and self.journal.outcome(test))

    def execute(self, test: Test) -> tuple[str, float]:
        log = self.log_of(test)
        log.parent.mkdir(exist_ok=True)
        environment = {
            # The suites' many programs would push the user's own out of the usual cache.
            "INDIUM_CACHE_DIR": str(self.results / "cache"),
            **os.environ,
            "OCL_ICD_VENDORS": str(self.options.vendors.resolve()),
            "INDIUM_ENABLE": self.options.driver,
            **test.environment(log),
        }
        # The Khronos loader would put the implementations that this names before Indium.
        environment.pop("OCL_ICD_FILENAMES", None)
        start = time.monotonic()
        try:
            with log.open("w") as output:
                status = subprocess.run(
                    test.command,
                    cwd=test.directory or log.parent,
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=subprocess.STDOUT,
                    timeout=self.options.timeout * test.patience,
                    check=False,
                ).returncode
            outcome = "crash" if status < 0 else test.judge(log)
        except subprocess.TimeoutExpired:
            outcome = "timeout"
        return outcome, time.monotonic() - start

    def execute_all(self, tests: list[Test]) -> None:
        with ThreadPoolExecutor(self.options.jobs) as pool:
            running = {pool.submit(self.execute, test): test for test in tests}
            for number, done in enumerate(as_completed(running), 1):
                test, (outcome, seconds) = running[done], done.result()
                self.journal.record(test, outcome, seconds)
                if sys.stdout.isatty() or not self.expected.allow(test, outcome):
                    print(f"[{number}/{len(tests)}] {outcome} {test.label}", flush=True)

    def report(self, tests: list[Test]) -> bool:
        """Prints a Markdown table and the surprises. Returns whether there were none."""
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        surprises = []
        for test in tests:
            outcome = self.journal.outcome(test) or "not run"
            counts[test.suite][outcome] += 1
            if outcome != "not run" and not self.expected.allow(test, outcome):
                surprises.append(f"{test.label}: {outcome}, not {self.expected.of(test)}")
        total = counts["total"] = sum(counts.values(), Counter())
        columns = [*OUTCOMES[:3], *(name for name in [*OUTCOMES[3:], "not run"] if total[name])]
        print_row("suite", columns)
        print("|---" * (len(columns) + 1) + "|")
        for suite, count in counts.items():
            print_row(suite, (count[column] for column in columns))
        print("", *surprises, sep="\n")
        print(f"{len(surprises)} unexpected results; the logs are in {self.results}")
        return not surprises and not total["not run"]


def print_row(head: str, cells: Iterable[object]) -> None:
    print(f"| {head:<34} |", *(f"{cell!s:>7} |" for cell in cells))


def run_tests(tests: list[Test], options: argparse.Namespace) -> int:
    """Returns the exit status."""
    if not tests:
        sys.exit("no test matches; --list names them all")
    if options.list:
        print(*(test.label for test in tests), sep="\n")
        return 0
    if not options.report and not any(options.vendors.glob("*.icd")):
        sys.exit(f"{options.vendors} has no ICD file; build Indium first")
    # An interrupt ends the tests too. Dying with them keeps that from being recorded as a crash.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    run = Run(options)
    run.execute_all([test for test in tests if run.is_due(test)])
    return 0 if run.report(tests) else 1
