"""Reads, runs and rewrites the file tests of passes. docs/nir-lite.md describes them."""

import difflib
import os
import re
import shlex
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

# The default target is this machine, which a test must not depend on.
FIXED_TARGETS = {"llvmpipe": "features=avx,avx2,fma bits=256 width=4"}
# Passes build instructions in the order in which C++ evaluates arguments. The files have that of
# GCC for x86-64.
ANY_ORDER = "PASSES_ANY_ORDER" in os.environ
CASE_START = re.compile(r"^(?=(?://.*\n)+run:)(?<!.\n)", re.MULTILINE)
CASE = re.compile(
    r"(?P<head>(?://[^\n]*\n)+run:(?P<arguments>[^\n]*)\n(?P<source>.*?)^expect:)"
    r"(?P<verdict>[^\n]*)\n(?P<expected>.*)",
    re.MULTILINE | re.DOTALL,
)
NO_CHANGE = re.compile(r"^// (\w+) changed nothing\n", re.MULTILINE)
SIGNATURE = re.compile(r"func (@\S+)\((.*)\)")


@dataclass
class Case:
    line: int
    head: str  # Its text up to and including "expect:".
    arguments: list[str]
    source: str
    verdict: str  # Empty, "unchanged", or "error" and part of the message.
    expected: str

    def option(self, name: str, default: str = "") -> str:
        return self.arguments[self.arguments.index(name) + 1] if name in self.arguments else default

    @property
    def driver(self) -> str:
        return self.option("--driver", "llvmpipe")

    @property
    def passes(self) -> list[str]:
        return self.option("--pass").split(",")

    def text(self) -> str:
        return f"{self.head} {self.verdict}".rstrip() + f"\n{self.expected}".rstrip() + "\n"


def read_cases(text: str) -> list[Case]:
    cases = []
    line = 1
    for part in CASE_START.split(text):
        match = CASE.fullmatch(part)
        if match and len(re.findall(r"^run:", part, re.MULTILINE)) == 1:
            case = Case(
                line,
                match["head"],
                shlex.split(match["arguments"]),
                match["source"],
                match["verdict"].strip(),
                match["expected"].strip(),
            )
            if bool(case.verdict) == bool(case.expected):
                raise ValueError(f"line {line}: a case expects either text or a verdict")
            if not re.fullmatch(r"|unchanged|error .+", case.verdict):
                raise ValueError(f"line {line}: '{case.verdict}' is no verdict")
            cases.append(case)
        elif part.strip():
            raise ValueError(f"line {line}: a case is a comment, 'run:', input and 'expect:'")
        line += part.count("\n")
    return cases


def with_parameter_names(text: str, source: str) -> str:
    """Gives the parameters of printed functions the names that they had in the source."""
    names = {name: re.findall(r"(%\S+):", params) for name, params in SIGNATURE.findall(source)}

    def rename(function: str) -> str:
        signature = SIGNATURE.match(function)
        if not signature or signature[2].count(":") != len(names.get(signature[1], [])):
            return function
        numbered = {f"%{index}": name for index, name in enumerate(names.get(signature[1], []))}
        return re.sub(r"%\d+", lambda number: numbered.get(number[0], number[0]), function)

    return "".join(map(rename, re.split(r"^(?=func )", text, flags=re.MULTILINE)))


def in_any_order(text: str) -> list[list[str]]:
    """Each block's instructions, sorted, with each value named after how it is computed."""
    blocks = []
    for function in re.split(r"^(?=func )", text, flags=re.MULTILINE):
        definitions = dict(re.findall(r"^\s+(%\d+) = (.*)", function, re.MULTILINE))
        names = dict.fromkeys(definitions, "")
        for _ in range(8):
            names = {name: str(hash(renamed(how, names))) for name, how in definitions.items()}
        for block in re.split(r"^\w+:$", function, flags=re.MULTILINE):
            blocks.append(sorted(renamed(block, names).splitlines()))
    return blocks


def renamed(text: str, names: dict[str, str]) -> str:
    return re.sub(r"%\d+", lambda name: names.get(name[0], name[0]), text)


class Compiler:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.drivers = re.findall(r"^(\w+):", self.output("--version"), re.MULTILINE)

    def output(self, *arguments: str) -> str:
        return subprocess.check_output([self.path, *arguments], text=True)

    def passes(self, driver: str) -> set[str]:
        listing = self.output("--pass", "list", "--driver", driver)
        return set(re.findall(r"^\w+", listing, re.MULTILINE))

    def run(self, text: str, *arguments: str) -> subprocess.CompletedProcess[str]:
        with tempfile.NamedTemporaryFile("w", suffix=".nir") as file:
            file.write(text)
            file.flush()
            return subprocess.run(
                [self.path, file.name, *arguments], capture_output=True, text=True, check=False
            )

    def normalized(self, text: str) -> str:
        run = self.run(text, "--after", "read")
        return run.stdout + run.stderr

    def check(self, case: Case, update: bool = False) -> str:
        """Returns what is wrong, if anything. `update` replaces expected text that differs."""
        target = ["--target", FIXED_TARGETS[case.driver]] if case.driver in FIXED_TARGETS else []
        run = self.run(case.source, "--driver", case.driver, *target, *case.arguments)
        if case.verdict.startswith("error "):
            if run.returncode == 1 and case.verdict.removeprefix("error ") in run.stderr:
                return ""
            return f"expected an {case.verdict}, but got\n{run.stdout}{run.stderr}"
        if run.returncode != 0:
            return f"status {run.returncode}: {run.stderr}"

        actual = NO_CHANGE.sub("", run.stdout)
        expected = self.normalized(case.expected or case.source)
        if actual != expected and update and case.expected:
            case.expected = with_parameter_names(actual, case.source)
        elif actual != expected and not (
            ANY_ORDER and in_any_order(actual) == in_any_order(expected)
        ):
            lines = (expected.splitlines(), actual.splitlines())
            return "\n".join(difflib.unified_diff(*lines, "expected", "actual", lineterm=""))

        # Pipelines repeat passes until they report no change, so the report must be true.
        is_idle = case.passes[-1] in NO_CHANGE.findall(run.stdout)
        if case.verdict == "unchanged" and not is_idle:
            return "the pass reports a change, but made none"
        if case.expected and NO_CHANGE.search(run.stdout):
            return "a pass reports no change: " + ", ".join(NO_CHANGE.findall(run.stdout))
        return ""
