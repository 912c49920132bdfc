"""Follows skipped cases from a test program to the counts that CI prints.

Arguments: scripts/tally, and the program made of skipping_cases.cpp.
"""

import json
import subprocess
import sys
import tempfile
import unittest

TALLY, CASES = sys.argv.pop(1), sys.argv.pop(1)
SKIPPING_SCRIPT = """import unittest
class Cases(unittest.TestCase):
    def test_passes(self): pass
    def test_skips(self): self.skipTest("as it should")
unittest.main()
"""


def tally(*command: str) -> subprocess.CompletedProcess[str]:
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    result = {0: "OK", 77: "SKIP"}.get(run.returncode, "FAIL")
    with tempfile.NamedTemporaryFile("w") as log:
        entry = {"name": "sample", "result": result, "stdout": run.stdout, "stderr": run.stderr}
        print(json.dumps(entry), file=log, flush=True)
        return subprocess.run([TALLY, log.name], capture_output=True, text=True, check=True)


class Tally(unittest.TestCase):
    def test_each_outcome_is_counted(self) -> None:
        for command, counts in [
            ([CASES, "passes"], "1 0 0"),
            ([CASES, "skips"], "0 0 1"),
            ([CASES, "passes,skips"], "1 0 1"),
            ([CASES, "fails,skips"], "0 1 1"),
            ([sys.executable, "-c", SKIPPING_SCRIPT], "1 0 1"),
            ([sys.executable, "-c", "exit(77)"], "0 0 1"),
        ]:
            with self.subTest(command):
                self.assertEqual(tally(*command).stdout.strip(), counts)

    def test_a_skipped_case_is_named_with_its_need(self) -> None:
        self.assertEqual(
            tally(CASES, "skips").stderr, "skipped in 'sample': skips: needs count > 2\n"
        )

    def test_the_end_of_a_failure_comes_after_the_skips(self) -> None:
        script = "print('early\\n' * 1000 + 'SKIPPED: a case\\nwhat'); exit('why')"
        lines = tally(sys.executable, "-c", script).stderr.splitlines()
        self.assertEqual(lines[0], "skipped in 'sample': a case")
        self.assertEqual(lines[-2:], ["failed in 'sample': what", "failed in 'sample': why"])
        self.assertLess(len(lines), 50)


if __name__ == "__main__":
    unittest.main()
