"""Compiles kernels to PTX, and assembles it where ptxas is installed.

Arguments: the source root, indium-compiler, and the test programs whose kernels to compile.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT, COMPILER, TEST_PROGRAMS = Path(sys.argv[1]), sys.argv[2], sys.argv[3:]
del sys.argv[1:]
FEATURES = ROOT / "tests/gpu/features.cl"
PTXAS = shutil.which("ptxas")


def compile_to_ptx(source: Path, *options: str) -> dict[str, str]:
    command = [
        COMPILER,
        "--driver",
        "nvidia",
        "--emit",
        "asm",
        "-cl-std=CL3.0",
        *options,
        str(source),
    ]
    text = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    modules = re.split(r"(?m)^(?=\.version)", text)[1:]
    return {re.findall(r"\.entry cl_(\w+)", ptx)[0]: ptx for ptx in modules}


def compile_text(source: str) -> dict[str, str]:
    with tempfile.NamedTemporaryFile("w", suffix=".cl") as file:
        print(source, file=file, flush=True)
        return compile_to_ptx(Path(file.name))


class Ptx(unittest.TestCase):
    def assemble(self, kernels: dict[str, str]) -> None:
        self.assertTrue(kernels)
        for name, ptx in kernels.items():
            with self.subTest(name), tempfile.NamedTemporaryFile("w", suffix=".ptx") as file:
                self.assertNotIn(".extern .func", ptx)
                print(ptx, file=file, flush=True)
                if PTXAS:
                    command = [PTXAS, "-arch=sm_80", "-O0", "-o", "/dev/null", file.name]
                    result = subprocess.run(command, capture_output=True, text=True, check=False)
                    self.assertEqual(result.returncode, 0, result.stderr)

    def test_the_benchmarks_assemble(self) -> None:
        for source in sorted((ROOT / "bench/kernels").glob("*.cl")):
            self.assemble(compile_to_ptx(source))

    def test_the_kernels_of_the_other_tests_assemble(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            settings = {"INDIUM_ENABLE": "llvmpipe", "TEST_PROGRAM_FOLDER": folder}
            for program in TEST_PROGRAMS:
                subprocess.run(program, env=os.environ | settings, capture_output=True, check=True)
            binaries = sorted(Path(folder).iterdir())
            self.assertGreaterEqual(len(binaries), len(TEST_PROGRAMS))
            for binary in binaries:
                try:
                    self.assemble(compile_to_ptx(binary))
                except subprocess.CalledProcessError as refusal:
                    # Some tests ask for each of llvmpipe's sizes.
                    self.assertIn("requires sub-groups of", refusal.stderr)

    def test_features_get_their_instructions(self) -> None:
        kernels = compile_to_ptx(FEATURES)
        self.assemble(kernels)
        for name, instructions in {
            "native_math": "sin.approx rsqrt.approx div.full",
            "halves": "fma.rn.f16x2",
            "groups": "shfl.sync vote.sync bar.warp.sync bar.sync",
            "atomics": ".global.cas atom.shared.min fence.sc",
            "spaces": "isspacep.shared",
            "arguments": ".maxntid",
        }.items():
            for instruction in instructions.split():
                self.assertTrue(instruction in kernels[name], f"{name} lacks {instruction}")
        self.assertFalse("__local_depot" in kernels["arguments"], "the arguments are copied")

    def test_private_memory_past_the_limit_is_refused(self) -> None:
        with tempfile.NamedTemporaryFile("w", suffix=".cl") as file:
            print("kernel void k(global int* p) { int a[N]; a[*p] = 1; *p = a[p[1]]; }", file=file)
            file.flush()
            self.assemble(compile_to_ptx(Path(file.name), "-DN=100000"))
            for count in [2**17 + 1, 2**30 + 1]:
                with self.assertRaises(subprocess.CalledProcessError):
                    compile_to_ptx(Path(file.name), f"-DN={count}")

    def test_the_sine_and_cosine_of_one_angle_share_their_formula(self) -> None:
        rounder = "0f4B400000"  # Each reduction of an angle adds this once.
        for body in ["p[1] = sin(*p)", "p[1] = sin(*p) * cos(*p)", "p[1] = sincos(*p, p + 2)"]:
            with self.subTest(body):
                ptx = compile_text(f"kernel void k(global float* p) {{ {body}; }}")["k"]
                self.assertEqual(ptx.count(rounder), 1)

    def test_a_negative_zero_is_chosen_as_bits(self) -> None:
        for choice in ["1.f : -0.f", "-0.f : 1.f"]:
            ptx = compile_text(f"kernel void k(global float* p) {{ *p = *p < 0 ? {choice}; }}")["k"]
            self.assertEqual(re.findall(r"selp\S+", ptx), ["selp.b32"])

    def test_an_unused_atomic_is_a_reduction_unless_a_fence_may_acquire_it(self) -> None:
        for body, instruction in {
            "atomic_inc(p)": "red.global.add.u32",
            "p[1] = atomic_inc(p)": "atom.global.add.u32",
            "atomic_inc(p); mem_fence(CLK_GLOBAL_MEM_FENCE)": "atom.global.add.u32",
            "atomic_fetch_add((global atomic_int*)p, 1)": "atom.global.add.u32",
        }.items():
            with self.subTest(body):
                ptx = compile_text(f"kernel void k(global int* p) {{ {body}; }}")["k"]
                self.assertEqual(re.findall(r"(?:red|atom)\.global\S+", ptx), [instruction])

    def test_a_buffer_that_is_only_read_is_loaded_whole_and_through_the_read_only_cache(
        self,
    ) -> None:
        source = """kernel void k(global float* out, global float4* in, int n) {
          for (int i = 0; i < n; ++i) { float4 v = in[i]; *out += v.x * v.y + v.z; } }"""
        self.assertEqual(
            set(re.findall(r"(ld\.global\S*)\.[fb]32", compile_text(source)["k"])),
            {"ld.global", "ld.global.nc.v4"},
        )

    def test_a_variant_for_overlapping_arguments_keeps_the_group_size(self) -> None:
        source = ROOT / "bench/kernels/images.cl"
        kernels = compile_to_ptx(source, "--target", "sm_80 overlap=1 items=640")
        self.assemble(kernels)
        self.assertIn(".maxntid 640", kernels["resize"])

    def test_images_are_read_through_textures(self) -> None:
        kernels = compile_to_ptx(ROOT / "bench/kernels/images.cl")
        self.assertIn("tex.2d.v4.f32.f32", kernels["resize"])
        self.assertIn("tex.2d.v4.f32.s32", kernels["sharpen"])

    def test_long_rotations_reduce_their_amounts(self) -> None:
        for value in ["~(1UL << p[1])", "rotate(*p, p[1])", "*p >> p[1] | *p << -p[1]"]:
            with self.subTest(value):
                kernels = compile_text(f"kernel void k(global ulong* p) {{ *p = {value}; }}")
                self.assemble(kernels)
                amount = re.findall(r"sh[lr]\.b64\s+\S+, \S+, (%\w+);", kernels["k"])[0]
                self.assertRegex(kernels["k"], rf"and\.b32\s+{amount}, \S+, 63;")

    def test_instructions_that_would_go_wrong_are_replaced(self) -> None:
        for body, unwanted, wanted in [
            ("*p /= 8", "bfe.u64", r"shr\.s64.*, 63;\s+and\.b64.*, 7;"),
            ("*p = (uint)(*p >> 49)", "bfe.u64", r"shr\.s64.*, 49;\s+and\.b64.*, 4294967295;"),
            ("*p = rhadd(*p >> 63 & -2L, 11L)", "bfe.u64", r"shr\.s64"),
            ("*p = sub_sat((short)0, (short)*p)", "neg.s16", r"neg\.s32"),
            ("*p = (short)abs((short)*p)", "abs.s16", r"abs\.s32"),
            ("*p = abs((int)*p)", "abs.s32", r"selp\.b32"),
            ("*p = (-(int)*p >> 3) + (int)p[1]", "shr.s32", r"bfe\.s32.*, 3, 29;"),
            ("*p = abs(*p)", "abs.s64", r"max\.s64"),
            ("*p = add_sat((uchar)*p, (uchar)31)", "min.u16", r"setp\.lt\.u16"),
            ("*p = (long)*(global int*)p << 31", "mul.wide", r"shl\.b64.*, 31;"),
            ("*(global int*)p = *(global short*)p << 15", "mul.wide", r"shl\.b32.*, 15;"),
        ]:
            with self.subTest(body):
                kernels = compile_text(f"kernel void k(global volatile long* p) {{ {body}; }}")
                self.assemble(kernels)
                self.assertNotIn(unwanted, kernels["k"])
                self.assertRegex(kernels["k"], wanted)

    def test_a_loop_that_ends_by_wrapping_is_not_unrolled(self) -> None:
        for bound, is_kept in {"0xfffffffeu": True, "0x7ffffffeu": False}.items():
            loop = f"for (uint i = *p; i < {bound}; i += 3) *p = i;"
            ptx = compile_text(f"kernel void k(global volatile uint* p) {{ {loop} }}")["k"]
            self.assertEqual('.pragma "nounroll"' in ptx, is_kept, bound)

    def test_a_loaded_vector_of_halves_is_converted(self) -> None:
        ptx = compile_text("""#pragma OPENCL EXTENSION cl_khr_fp16 : enable
            kernel void k(global half8* p, global float8* q) { *q = convert_float8(*p); }""")["k"]
        self.assertEqual(ptx.count("cvt.f32.f16"), 8)

    def test_only_what_may_be_a_negation_is_kept_from_merging(self) -> None:
        loop = "for (int i = -1; i < 99; ++i)"
        for body, remedy in {
            "*p = max(max(*p, -p[1]), p[2])": "selp.b32",
            "*p = min(min((uint)*p, -(uint)p[1]), (uint)p[2])": "selp.b32",
            f"{loop} *p = max(*p, -p[i + 2])": "selp.b32",
            f"{loop} p[i + 1] += (i - x) >> 2": "bfe.s32",
            f"{loop} p[i + 1] += (i * x) >> 2": "bfe.s32",
            "*p = max(max(*p, p[1] - x), p[2])": None,
            "*p += (p[1] * x >> 8) + ((p[2] - x) >> 1)": None,
        }.items():
            with self.subTest(body):
                kernels = compile_text(f"kernel void k(global int* p, int x) {{ {body}; }}")
                self.assemble(kernels)
                found = set(re.findall(r"selp\.b32|bfe\.s32", kernels["k"]))
                self.assertEqual(found, {remedy} if remedy else set())

    def test_division_is_exact_on_request(self) -> None:
        exact = "-cl-fp32-correctly-rounded-divide-sqrt"
        ptx = compile_to_ptx(FEATURES, "--kernel", "native_math", "--target", "sm_70", exact)
        self.assertIn("div.rn.f32", ptx["native_math"])
        self.assertNotIn("div.full", ptx["native_math"])

    def test_one_object_that_wants_exact_division_is_enough(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            source, binary = Path(folder, "ratio.cl"), Path(folder, "ratio.bin")
            source.write_text("float ratio(float a, float b) { return a / b; }")
            exact = "-cl-fp32-correctly-rounded-divide-sqrt"
            subprocess.run([COMPILER, "-c", exact, source, "-o", binary], check=True)
            source.write_text(
                "float ratio(float, float);\n"
                "kernel void k(global float* p) { *p = ratio(*p, p[1]); }"
            )
            self.assertIn("div.rn.f32", compile_to_ptx(source, str(binary))["k"])


if __name__ == "__main__":
    unittest.main()
