"""Makes seeds from the project's kernels, and gives each parser some mutations of them.

Arguments: the build folder and LLVM's folder of programs. The seeds stay in tests/fuzz/seeds of
the first, a folder for each target, where scripts/fuzz finds them.
"""

import shutil
import struct
import subprocess
import sys
import unittest
from collections.abc import Sequence
from pathlib import Path

BUILD, LLVM = Path(sys.argv.pop(1)), Path(sys.argv.pop(1))
ROOT = Path(__file__).resolve().parents[2]
HERE = BUILD / "tests/fuzz"
SEEDS = HERE / "seeds"

# It has code, constants, variables, addresses in data and an import.
LINKED_KERNEL = b"""
constant int odd[] = {1, 3, 5}, even[] = {2, 4, 6};
constant int* constant tables[] = {odd, even};
kernel void k(global float* p, int n) { p[get_global_id(0)] = tables[n][n] * tgamma(p[n]); }"""


def run(*command: str | Path, given: bytes = b"") -> bytes:
    return subprocess.run(command, input=given, stdout=subprocess.PIPE, check=True).stdout


def compiler(*arguments: str | Path, given: bytes = LINKED_KERNEL) -> bytes:
    return run(BUILD / "compiler/program/indium-compiler", *arguments, given=given)


def printf_record(text: bytes, *arguments: tuple[int, str, Sequence[float]]) -> bytes:
    """Each argument is a PrintfKind, the struct module's letter for an element, and elements."""
    items = b""
    format_string: tuple[int, str, Sequence[float]] = (3, "B", text)
    for kind, letter, values in (format_string, *arguments):
        items += struct.pack(
            f"<BBH{len(values)}{letter}", kind, struct.calcsize(letter), len(values), *values
        )
        items += bytes(-len(items) % 4)
    return struct.pack("<I", 4 + len(items)) + items


class Fuzz(unittest.TestCase):
    def mutate(self, target: str, count: int, seeds: list[bytes]) -> None:
        (SEEDS / target).mkdir(parents=True)
        paths = [SEEDS / target / str(number) for number in range(len(seeds))]
        for path, seed in zip(paths, seeds, strict=True):
            path.write_bytes(seed)
        result = subprocess.run([HERE / "fuzz-mutate", target, str(count), *paths], check=False)
        self.assertEqual(result.returncode, 0, target)

    def need(self, driver: str) -> None:
        if f"\n{driver}:".encode() not in compiler("--version"):
            self.skipTest(f"this build has no {driver} driver")

    def test_spirv(self) -> None:
        sources = [ROOT / "tests/gpu/features.cl", *sorted(ROOT.glob("bench/kernels/*.cl"))]
        seeds = [compiler(path, "-cl-std=CL3.0", "--emit", "spirv") for path in sources]
        seeds.append(compiler("-", "-g", "--emit", "spirv"))
        seeds.append(compiler(Path(__file__).with_name("constants.spvasm"), "--emit", "spirv"))
        seeds.append(
            compiler(Path(__file__).with_name("dialect.cl"), "-cl-std=CLC++2021", "--emit", "spirv")
        )
        self.mutate("spirv", 2500, seeds)
        self.mutate("il", 500, seeds)

    def test_binaries(self) -> None:
        self.mutate("binary", 10_000, [compiler("-"), compiler("-", "-c", given=b"void f() {}")])

    def test_cache_entries(self) -> None:
        cache = SEEDS / "filled"
        run("env", f"INDIUM_CACHE_DIR={cache}", HERE / "fill-cache")
        # The one that holds LLVM's output as it is has no fields to decode.
        entries = [path.read_bytes() for path in sorted(cache.glob("*.indium"))]
        shutil.rmtree(cache)
        self.mutate("cache", 2000, sorted(entry for entry in entries if entry[32] == 1))

    def test_options(self) -> None:
        seeds = [
            rb"""-D A=1 -DTEXT=\"a\" -I "a b" -I'c d' -DC='\n' -U B -Wall -cl-std=CL3.0 -w -g""",
            b"-create-library -enable-link-options -cl-fast-relaxed-math",
        ]
        self.mutate("options", 10_000, seeds)

    def test_printf(self) -> None:
        seeds = [
            printf_record(b"%-5d %#lx %c%%\n", (0, "i", [-1]), (0, "q", [2]), (0, "B", [65])),
            printf_record(b"%+8.3v2hlf %v4hhu %a", (1, "f", [1, 2]), (0, "B", [1, 2, 3, 4]))
            + printf_record(b"%.2s %p %g", (2, "I", [1]), (0, "Q", [8]), (1, "e", [0.5])),
        ]
        self.mutate("printf", 10_000, seeds)

    def test_objects_for_the_host(self) -> None:
        seeds = [(BUILD / "tests/util/elf_fixture.o").read_bytes()]
        if b"\nllvmpipe:" in compiler("--version"):
            code = compiler("-", "--driver", "llvmpipe", "--emit", "code")
            seeds.append(code[8 : 8 + int.from_bytes(code[:8], "little")])
        self.mutate("elf", 5000, seeds)

    def test_code_objects(self) -> None:
        self.need("amdgpu")
        assembly = compiler("-", "--driver", "amdgpu", "--target", "gfx1030", "--emit", "asm")
        options = ["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx1030", "-filetype=obj"]
        self.mutate("code-object", 10_000, [run(LLVM / "llvm-mc", *options, given=assembly)])

    def test_zebins(self) -> None:
        self.need("intel")
        assembly = compiler("-", "--driver", "intel", "--emit", "asm")
        spirv = run("spirv-as", "--target-env", "spv1.3", "-o", "-", "-", given=assembly)
        options = ["tgllp", "--format", "zebin", "-exclude_ir", "-options"]
        options.append("-cl-std=CL2.0 -cl-intel-greater-than-4GB-buffer-required")
        try:
            zebin = run(BUILD / "drivers/intel/indium-igc", *options, given=spirv)
        except subprocess.CalledProcessError:
            self.skipTest("Intel's graphics compiler is absent")
        self.mutate("zebin", 5000, [zebin])


if __name__ == "__main__":
    shutil.rmtree(SEEDS, ignore_errors=True)
    SEEDS.mkdir()
    unittest.main()
