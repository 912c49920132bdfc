"""Runs watchdog_test.cpp against a simulator's time limits and resets.

Arguments: scripts/sim, the GPU, gpu-test, and the classes of tests that apply.
"""

import re
import subprocess
import sys
import unittest

SIM, GPU, PROGRAM = sys.argv[1:4]
del sys.argv[1:4]
# The tests size their work by compute units, and the AMD GPU has few.
SLOWDOWN = 5 if GPU.startswith("amdgpu") else 1


class Case(unittest.TestCase):
    def passes(self, tag: str, **settings: int | str) -> str:
        assignments = [f"INDIUM_SIM_{name}={value}" for name, value in settings.items()]
        assignments += ["INDIUM_SIM_TRACE=submissions", "INDIUM_DEBUG=errors"]
        command = [SIM, GPU, "env", *assignments, PROGRAM, f"[{tag}]"]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(run.returncode, 0, run.stdout + run.stderr[-2000:])
        return run.stderr

    def submission_seconds(self, tag: str, instruction_ns: int) -> list[float]:
        log = self.passes(tag, INSTRUCTION_NS=instruction_ns * SLOWDOWN)
        return [int(ms) / 1000 for ms in re.findall(r"submission \d+ at (\d+) ms", log)]


class AnyDriver(Case):
    def test_a_launch_of_over_a_minute_ends(self) -> None:
        self.assertGreater(self.submission_seconds("long-launch", 40_000)[-1], 60)

    def test_a_queue_of_over_a_minute_ends(self) -> None:
        self.assertGreater(self.submission_seconds("queue", 250_000)[-1], 60)

    def test_a_quick_launch_is_soon_in_large_pieces(self) -> None:
        self.assertLess(len(self.submission_seconds("long-launch", 1)), 30)

    def test_short_commands_share_submissions(self) -> None:
        self.assertLess(len(self.submission_seconds("queue", 1)), 30)


class Amdgpu(Case):
    def test_a_launch_that_was_short_before_is_cut_too(self) -> None:
        self.assertGreater(self.submission_seconds("long-loop", 800)[-1], 4)
        self.assertGreater(self.submission_seconds("small-groups", 3000)[-1], 1)

    def test_a_time_out_names_the_setting(self) -> None:
        self.assertIn("amdgpu.lockup_timeout", self.passes("reset", INSTRUCTION_NS=10**9))
        for mishap in ["soft-reset", "ring-reset"]:
            self.assertIn("amdgpu.lockup_timeout", self.passes("reset", HANG=1, MISHAP=mishap))

    def test_lost_memory_loses_the_device(self) -> None:
        self.assertIn("lost the contents", self.passes("reset", HANG=1, MISHAP="memory-loss"))

    def test_the_device_outlives_the_hang_of_another_program(self) -> None:
        self.passes("queue", HANG=2, MISHAP="foreign-soft-reset")
        for mishap in ["foreign-ring-reset", "foreign-gpu-reset"]:
            self.assertIn("another program", self.passes("one-failure", HANG=1, MISHAP=mishap))

    def test_a_stray_access_is_an_error_with_its_address(self) -> None:
        self.assertIn("0xbad000", self.passes("one-failure", HANG=1, MISHAP="stray-access"))

    def test_a_passing_shortage_of_memory_is_waited_out(self) -> None:
        self.passes("queue", SHORTAGE=20)


class Intel(Case):
    def test_a_time_out_names_the_setting(self) -> None:
        self.assertIn("preempt_timeout_ms", self.passes("reset", INSTRUCTION_NS=2 * 10**8))
        self.assertIn("i915.request_timeout_ms", self.passes("reset", INSTRUCTION_NS=10**10))

    def test_queued_work_ends_with_the_process(self) -> None:
        self.assertNotIn("outlive", self.passes("queue"))


if __name__ == "__main__":
    unittest.main()
