"""Checks the rules of SPIR-V that the translator would break unnoticed by SPIRV-Tools' validator.

The argument is indium-compiler. source_test.cpp has the workarounds whose absence shows in a run.
"""

import os
import re
import subprocess
import sys
import unittest

COMPILER = sys.argv.pop(1)


def spirv_of(body: str) -> str:
    command = [COMPILER, "-", "--emit", "spirv-text", "-cl-std=CL3.0"]
    source = f"kernel void k(global int* p) {{\n{body}\n}}"
    # With this pattern in freed memory, a stale pointer to an instruction passes for a symbol.
    environment = {**os.environ, "MALLOC_PERTURB_": "1"}
    return subprocess.run(
        command, input=source, env=environment, check=True, capture_output=True, text=True
    ).stdout


class Translator(unittest.TestCase):
    def test_a_phi_names_each_predecessor_once(self) -> None:
        spirv = spirv_of("int x = 5; switch (*p) { case 1: x = p[1]; case 2: case 4:; } *p = x;")
        phis = re.findall(r"OpPhi \S+ (.*)", spirv)
        self.assertTrue(phis)
        for operands in phis:
            predecessors = operands.split()[1::2]
            self.assertCountEqual(predecessors, set(predecessors))

    def test_a_loop_hint_makes_no_merge_instruction(self) -> None:
        spirv = spirv_of("#pragma unroll\nfor (int i = 1; i < *p; ++i) p[i] = i;")
        self.assertIn("OpBranchConditional", spirv)
        self.assertNotIn("OpLoopMerge", spirv)

    def test_only_a_constant_names_the_source_of_a_broadcast(self) -> None:
        for source, instruction in {"3": "Broadcast", "p[1]": "Shuffle"}.items():
            spirv = spirv_of(f"*p = sub_group_non_uniform_broadcast(*p, {source});")
            self.assertEqual(re.findall(r"OpGroupNonUniform(\w+)", spirv), [instruction])

    def test_conversions_to_the_same_type_touch_no_freed_memory(self) -> None:
        idle = "".join(
            f"p[{i}] = convert_int_sat(p[0]) + convert_uint(p[1]) + convert_float_rtz(p[2] * 1.f);"
            for i in range(100)
        )
        self.assertNotIn("OpSatConvert", spirv_of(idle))
        self.assertIn("OpSatConvertSToU", spirv_of(idle + "*p = convert_uint_sat(*p);"))


if __name__ == "__main__":
    unittest.main()
