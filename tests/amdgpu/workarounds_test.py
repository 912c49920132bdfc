"""Looks for the workarounds whose faults show only in large kernels, or only on hardware.

Arguments: indium-compiler, and LLVM's major version. tests/gpu runs the other workarounds.
"""

import re
import struct
import subprocess
import sys
import unittest

COMPILER, LLVM = sys.argv.pop(1), int(sys.argv.pop(1))


def emit(kind: str, target: str, body: str, attribute: str = "") -> bytes:
    command = [COMPILER, "-", "--driver", "amdgpu", "--target", target, "--emit", kind]
    source = f"{attribute} kernel void k(global volatile uint* p) {{ {body} }}"
    return subprocess.run(command, input=source.encode(), check=True, capture_output=True).stdout


class Workarounds(unittest.TestCase):
    def test_a_loop_with_two_back_edges_keeps_one_latch(self) -> None:
        loop = """for (uint i = get_local_id(0);;) {
            if (p[i]) { if (p[1] > i) break; i += 1; } else { if (p[2] < i) break; i = p[3]; }
        }"""
        self.assertIn(b"call void @llvm.sideeffect", emit("llvm", "gfx1030", loop))

    @unittest.skipUnless(LLVM < 19, "this LLVM's SDWA pass is sound")
    def test_the_sdwa_pass_is_off(self) -> None:
        body = "p += get_local_id(0); *p = (p[1] >> 8 & 255) + (p[2] >> 16);"
        assembly = emit("asm", "gfx900", body)
        self.assertIn(b"v_add_u32", assembly)
        self.assertNotIn(b"_sdwa", assembly)

    @unittest.skipUnless(LLVM < 16, "this LLVM knows the short instructions of gfx11")
    def test_gfx11_gets_only_the_registers_that_short_instructions_can_name(self) -> None:
        words = range(160)
        loads = "".join(f"uint x{i} = p[get_local_id(0)];" for i in words)
        stores = "".join(f"*p = x{i};" for i in words)
        small_group = "__attribute__((reqd_work_group_size(32, 1, 1)))"

        def registers(target: str) -> int:
            assembly = emit("asm", target, loads + stores, small_group)
            return int(re.findall(rb"next_free_vgpr (\d+)", assembly)[0])

        self.assertGreater(registers("gfx1030"), 128)
        self.assertLessEqual(registers("gfx1100"), 128)
        self.assertIn(b'"amdgpu-num-vgpr"="128"', emit("llvm", "gfx1100", "*p = 1;"))

    def test_gfx11_never_gives_registers_back_without_waiting(self) -> None:
        wait, release, end = (struct.pack("<I", w) for w in [0xBF800000, 0xBFB60003, 0xBFB00000])
        code = emit("code", "gfx1100", "*p = 1;")
        self.assertIn(end, code)
        self.assertEqual(code.count(release + end), code.count(wait + release + end))


if __name__ == "__main__":
    unittest.main()
