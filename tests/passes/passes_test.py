"""Runs the .nir files beside it.

Usage: passes_test.py COMPILER [--update] [-k PASS]...
--update rewrites the expected texts that differ. Read what it wrote before committing it.
"""

import re
import sys
import unittest
from collections.abc import Callable
from pathlib import Path

from pass_files import Compiler, read_cases

COMPILER = Compiler(Path(sys.argv.pop(1)).resolve())
UPDATE = "--update" in sys.argv
FOLDER = Path(__file__).resolve().parent
ROOT = FOLDER.parents[1]


def contracts_in(folder: Path) -> set[str]:
    text = "".join(path.read_text() for path in folder.rglob("*.[ch]pp"))
    return set(re.findall(r"^NIR_CONTRACT\((\w+)", text, re.MULTILINE))


class Files(unittest.TestCase):
    """Has a test for each file."""


def make_test(path: Path) -> Callable[[Files], None]:
    def test(self: Files) -> None:
        cases = read_cases(path.read_text())
        for case in cases:
            with self.subTest(f"{path.name}:{case.line}"):
                if case.driver not in COMPILER.drivers:
                    self.skipTest(f"{case.driver} is not built")
                if fault := COMPILER.check(case, UPDATE):
                    self.fail(f"{case.head.splitlines()[0]}\n{fault}")
        if UPDATE:
            path.write_text("\n".join(case.text() for case in cases))

    return test


for file in FOLDER.glob("*.nir"):
    setattr(Files, f"test_{file.stem}", make_test(file))


class Coverage(unittest.TestCase):
    def drivers_changed_for(self, name: str) -> set[str]:
        path = FOLDER / f"{name}.nir"
        cases = read_cases(path.read_text()) if path.exists() else []
        return {case.driver for case in cases if case.expected and name in case.passes}

    def test_each_shared_pass_has_a_case_that_it_changes(self) -> None:
        names = contracts_in(ROOT / "nir-lite")
        self.assertIn("fold", names)
        self.assertEqual({name for name in names if not self.drivers_changed_for(name)}, set())

    def test_each_pass_of_a_driver_is_listed_and_has_a_case_that_it_changes(self) -> None:
        for driver in COMPILER.drivers:
            names = contracts_in(ROOT / "drivers" / driver)
            self.assertEqual(names - COMPILER.passes(driver), set())
            untested = {name for name in names if driver not in self.drivers_changed_for(name)}
            self.assertEqual(untested, set(), driver)

    def test_each_shared_pass_is_listed(self) -> None:
        if any(
            path.parent.name not in COMPILER.drivers for path in ROOT.glob("drivers/*/compiler")
        ):
            self.skipTest("some drivers are not built")
        listed = set().union(*map(COMPILER.passes, COMPILER.drivers))
        self.assertEqual(contracts_in(ROOT / "nir-lite") - listed, set())


class Runner(unittest.TestCase):
    SUM = "func @f() -> i32 {\n%sum = add i32 1, 2\nreturn %sum\n}\n"

    def case(self, expectation: str, passes: str = "fold") -> str:
        driver = COMPILER.drivers[0]
        return (
            f"// A sum.\nrun: --driver {driver} --pass {passes}\n{self.SUM}expect:{expectation}\n"
        )

    def returning(self, number: int) -> str:
        return f"\nfunc @f() -> i32 {{\nreturn i32 {number}\n}}"

    def test_only_a_true_expectation_passes(self) -> None:
        for text, fault in [
            (self.case(self.returning(3)), "^$"),
            (self.case(self.returning(4)), r"\+  return i32 3"),
            (self.case(" unchanged"), r"\+  return i32 3"),
            (self.case(" error needs"), "expected an error"),
            (self.case("\n" + self.SUM, "merge_stores"), "reports no change"),
            (self.case(" unchanged", "lower_arguments"), "status 1"),
        ]:
            self.assertRegex(COMPILER.check(read_cases(text)[0]), fault)

    def test_an_update_makes_the_case_pass(self) -> None:
        case = read_cases(self.case(self.returning(4)))[0]
        COMPILER.check(case, update=True)
        self.assertIn("return i32 3", case.text())
        self.assertEqual(COMPILER.check(read_cases(case.text())[0]), "")

    def test_a_malformed_case_is_not_skipped(self) -> None:
        good = self.case(" unchanged")
        for text in [self.case(""), self.case(" same"), good + "\nrun: --pass fold\n", self.SUM]:
            with self.assertRaises(ValueError):
                read_cases(text)


if __name__ == "__main__":
    unittest.main(argv=[argument for argument in sys.argv if argument != "--update"])
