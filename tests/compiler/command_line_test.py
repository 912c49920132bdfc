"""Runs the offline compiler, whose path is the first argument."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

COMPILER = Path(sys.argv.pop(1)).resolve()
SOURCE = """#include "factor.h"
int scale(int x);
kernel void first(global int* p) { p[0] = scale(FACTOR); }
kernel void second(global int* p) { p[0] = OFFSET; }
"""


class CommandLine(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "src").mkdir()
        (self.folder / "src/factor.h").write_text("#define FACTOR 111\n")
        (self.folder / "src/main.cl").write_text(SOURCE)
        (self.folder / "scale.cl").write_text("int scale(int x) { return x * 7; }")

    def run_compiler(self, line: str, *more: str, status: int = 0) -> str:
        run = subprocess.run(
            [COMPILER, *line.split(), *more],
            cwd=self.folder,
            input="kernel void piped() {}",
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(run.returncode, status, run.stderr)
        self.assertEqual(run.stderr == "", status == 0, run.stderr)
        return run.stdout + run.stderr

    def test_a_sum_with_a_mask_that_is_partly_constant_compiles_for_avx512(self) -> None:
        if "llvmpipe" not in self.run_compiler("--version"):
            self.skipTest("llvmpipe is not built")
        (self.folder / "few.cl").write_text("""
            kernel void few(global int16* p, global float* x) {
              size_t i = get_local_linear_id();
              int16 v = p[i];
              barrier(CLK_GLOBAL_MEM_FENCE);
              if (x[i] >= 0) v -= 1;
              barrier(CLK_GLOBAL_MEM_FENCE);
              p[i] = v;
            }""")
        target = (
            "features=avx,avx2,avx512f,avx512vl,avx512bw,avx512dq bits=512 local=4,1,3 width=16"
        )
        line = "few.cl -cl-std=CL3.0 --driver llvmpipe -e asm --target"
        self.assertIn("zmm", self.run_compiler(line, target))

    def test_a_tile_is_copied_without_gathers_in_a_loop_with_barriers(self) -> None:
        if "llvmpipe" not in self.run_compiler("--version"):
            self.skipTest("llvmpipe is not built")
        (self.folder / "tile.cl").write_text("""
            kernel void tile(int rows, int pitch, global const float* in, global float* out) {
              local float tile[512];
              int id = get_local_id(0) + 8 * get_local_id(1), x = id % 16, y = id / 16 * 4;
              for (int top = 0; top < rows; top += 32) {
                #pragma unroll
                for (int i = 0; i < 4; ++i)
                  tile[(y + i) * 16 + x] = in[(top + y + i) * pitch + x + get_group_id(1) * 16];
                barrier(CLK_LOCAL_MEM_FENCE);
                out[id] += tile[top % 512];
                barrier(CLK_LOCAL_MEM_FENCE);
              }
            }""")
        target = "features=avx,avx2,fma bits=256 local=8,16,1"
        assembly = self.run_compiler("tile.cl --driver llvmpipe -e asm --target", target)
        self.assertIn("ymm", assembly)
        self.assertNotRegex(assembly, "gather|vpextr")

    def test_each_stage_is_input_to_the_next(self) -> None:
        self.run_compiler("src/main.cl -c -o main.bin -D", "OFFSET=40 + 2")
        self.run_compiler("scale.cl --emit=spirv-text -o scale.spvasm")
        self.run_compiler("scale.spvasm --emit spirv -o scale.spv")
        self.run_compiler("main.bin scale.spv -o all.bin")
        for kind in ["nir", "llvm", "asm"]:
            self.assertIn("777", self.run_compiler(f"all.bin -k first -e {kind}"))
        second = self.run_compiler("all.bin --kernel second -e nir")
        self.assertIn("42", second)
        self.assertNotIn("777", second)
        self.run_compiler("all.bin -k first -e code -o first.code")
        self.assertGreater((self.folder / "first.code").stat().st_size, 0)

    def test_nir_after_any_pass(self) -> None:
        self.assertIn("@scale", self.run_compiler("scale.cl --after read"))
        self.assertIn("@piped", self.run_compiler("- --after link"))
        passes = self.run_compiler("- --after list").split()
        self.assertIn("func", self.run_compiler("- --after", passes[-1]))

    def test_source_sees_the_feature_table_unless_extensions_are_named(self) -> None:
        names = ["cl_khr_fp16", "cl_khr_subgroups", "__IMAGE_SUPPORT__", "FP_FAST_FMAF"]
        checks = [f"#ifndef {name}\n#error lacks {name}\n#endif\n" for name in names]
        (self.folder / "macros.cl").write_text("".join(checks))
        self.run_compiler("macros.cl -o macros.bin")
        log = self.run_compiler("macros.cl --extensions cl_khr_fp16", status=1)
        lacking = [name for name in names if f"lacks {name}" in log]
        self.assertEqual(lacking, ["cl_khr_subgroups", "__IMAGE_SUPPORT__"])

    def test_help_and_version(self) -> None:
        self.assertIn("--emit", self.run_compiler("--help"))
        target = self.run_compiler("--version").splitlines()[1].partition(": ")[2]
        self.assertIn("ret", self.run_compiler("- -e llvm --target", target))

    def test_linked_nir_can_be_edited_and_compiled(self) -> None:
        text = self.run_compiler("src/main.cl scale.cl -DOFFSET=4242 --after link")
        (self.folder / "edited.nir").write_text(text.replace("4242", "5353"))
        for kind in ["nir", "llvm", "asm"]:
            self.assertIn("777", self.run_compiler(f"edited.nir -k first -e {kind}"))
            self.assertIn("5353", self.run_compiler(f"edited.nir -k second -e {kind}"))
        self.assertIn("launch_block", self.run_compiler("edited.nir --after lower_arguments"))

    def test_single_passes_on_source(self) -> None:
        self.assertIn("// fold changed nothing", self.run_compiler("scale.cl -c --pass fold"))
        self.assertNotIn("jump", self.run_compiler("scale.cl -c --pass simplify_control_flow"))
        text = self.run_compiler("src/main.cl scale.cl -DOFFSET=1 -k first --pass lower_arguments")
        self.assertEqual(text.count("launch_block"), 1)

    def test_known_words_reach_the_back_end(self) -> None:
        (self.folder / "k.cl").write_text("kernel void k(global int* p, int n) { *p = n * 3; }")
        self.assertIn("i32 768", self.run_compiler("k.cl -e nir --known 8:4=0x100"))

    def test_the_list_of_passes_shows_contracts(self) -> None:
        self.assertIn(
            "\ncanonicalize_loops\n  needs reducible control flow\n  keeps everything\n"
            "  gives canonical loops\n",
            self.run_compiler("--pass list"),
        )
        self.assertIn("\nfold (optional)\n", self.run_compiler("--pass list"))

    def test_mistakes_in_nir_are_explained(self) -> None:
        empty = "func @f() {\nreturn\n}"
        for text, line, status, reason in [
            ("func @f() {\n\nfrob\n}", "--pass fold", 1, "bad.nir: line 3: 'frob'"),
            ("func @f() {\nfence\n// no\n%a = add f32 1, 2\nreturn\n}", "-e nir", 1, "line 4: @f"),
            ("func @f() {\ncall @f()\nreturn\n}", "--pass inline_calls", 1, "recursion"),
            ("func @g()\nfunc @f() {\nkernel\ncall @g()\nreturn\n}", "-e nir", 1, "never defined"),
            ("global @g align=0", "-e nir", 1, "@g: its alignment"),
            ("func @f(%a: i32) {\nkernel\narg kind=local\nreturn\n}", "-e nir", 1, "a pointer"),
            ("", "--pass fold", 1, "no function"),
            (empty, "--pass lower_arguments", 1, "@f lacks what lower_arguments needs: a kernel"),
            (empty, "--pass fold,frob", 2, "--pass list"),
            (empty, "--pass fold -e asm", 2, "--pass writes nir-lite"),
            (empty, "--pass fold --known 8=1", 2, "OFFSET:SIZE=VALUE"),
            (empty, "-e asm", 1, "no kernel"),
            (empty, "-e spirv", 2, "cannot become SPIR-V"),
            (empty, "", 2, "program binary"),
            (empty, "scale.cl -e nir", 2, "only input"),
        ]:
            with self.subTest(text=text, line=line):
                (self.folder / "bad.nir").write_text(text)
                message = self.run_compiler(f"bad.nir {line}", status=status)
                self.assertIn(reason, message)
                self.assertNotIn("internal", message)

    def test_mistakes_are_explained(self) -> None:
        for line, status, reason in [
            ("", 2, "no file"),
            ("- --emit pdf", 2, "'pdf'"),
            ("- -o", 2, "needs a value"),
            ("- --frob", 2, "'--frob'"),
            ("- -e asm -k other", 2, "piped"),
            ("- --after nothing", 2, "--after list"),
            ("- -e asm --driver none", 1, "no driver 'none'"),
            ("absent.cl", 1, "absent.cl: No such file"),
            ("src", 1, "Is a directory"),
            ("src/main.cl", 1, "main.cl:4:"),
            ("src/main.cl -DOFFSET", 1, "scale"),
            ("- -o absent/out.bin", 1, "cannot write"),
        ]:
            with self.subTest(line):
                self.assertIn(reason, self.run_compiler(line, status=status))


if __name__ == "__main__":
    unittest.main()
