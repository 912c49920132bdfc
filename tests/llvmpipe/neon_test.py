"""Reads the code that llvmpipe makes for AArch64, which a compiler on any machine can make.

The argument is indium-compiler. scripts/aarch64 runs such code.
"""

import re
import subprocess
import sys
import unittest

COMPILER = sys.argv.pop(1)
LANE_TO_SCALAR = r"\b[us]?mov\s+[wx]\d+, v\d+\.[bhsd]\["


def assembly(element: str, body: str) -> str:
    command = [COMPILER, "-", "--driver", "llvmpipe", "--emit", "asm"]
    command += ["--target", "features=neon local=64,1,1 width=8"]
    source = f"kernel void k(global {element}* p) {{ size_t i = get_global_id(0); {body} }}"
    return subprocess.check_output(command, input=source, text=True)


def count(instruction: str, code: str) -> int:
    return len(re.findall(rf"(?m)^\s+{instruction}\s", code))


class Neon(unittest.TestCase):
    def test_a_divergent_loop_tests_its_mask_in_one_reduction(self) -> None:
        code = assembly("float", "float x = p[i]; while (x < 100) x = x * x + 2; p[i] = x;")
        self.assertGreater(count("fmla", code), 0)
        self.assertGreater(count("umaxv", code), 0)
        self.assertNotRegex(code, LANE_TO_SCALAR)

    def test_the_active_lanes_are_collected_by_a_sum(self) -> None:
        code = assembly("int", "if (p[i] > 0) p[i] = 7;")
        self.assertGreater(count("addv", code), 0)
        self.assertNotRegex(code, LANE_TO_SCALAR)

    def test_a_test_for_nans_is_one_comparison(self) -> None:
        code = assembly("float", "p[i] *= 3;")
        self.assertGreater(count("fcmeq", code), 0)
        self.assertEqual(count("fcmge", code), 0)

    def test_a_choice_between_floats_is_not_taken_for_a_maximum(self) -> None:
        for choice in ["x < 0 ? 0 : x", "x > 1 ? x : 1", "x < i ? x : i"]:
            code = assembly("float", f"float x = p[i]; p[i] = {choice};")
            self.assertEqual(count("f(max|min)(nm)?", code), 0, choice)

    def test_a_rotation_inserts(self) -> None:
        code = assembly("uint", "p[i] = rotate(p[i], 7u);")
        self.assertRegex(code, r"\bsri\s+v\d+\.4s, v\d+\.4s, #25")

    def test_doubles_saturate_as_a_scalar_would(self) -> None:
        for element, instruction in {"int": "(sqxtn|fminnm)", "uint": "(uqxtn|fminnm)"}.items():
            code = assembly(element, "p[i] = p[i] * 1e3;")
            self.assertGreater(count(instruction, code), 0)

    def test_a_barrier_of_the_group_needs_none_of_the_hardware(self) -> None:
        swap = "local int t[64]; t[i % 64] = p[i]; barrier(CLK_LOCAL_MEM_FENCE); p[i] = t[~i % 64];"
        self.assertEqual(count("dmb", assembly("int", swap)), 0)


if __name__ == "__main__":
    unittest.main()
