"""Checks the layering of the sources, and what the ICD links and exports.

Arguments: the source root and the ICD.
"""

import re
import subprocess
import sys
import unittest
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

ROOT, ICD = Path(sys.argv.pop(1)), sys.argv.pop(1)

EVERYONES = ["util/*", "nir-lite/abi/*", "spirv/*"]
LLVM = ["llvm/*", "llvm-c/*"]
CLIENT = ["compiler/client.hpp", "compiler/notes.hpp", "compiler/ahead.hpp", "pipe/*"]
# The first pattern that matches a file says what else it may include, the C and C++ libraries
# aside. DRIVER stands for the file's own driver.
LAYERS = {
    "util/*": [],
    "nir-lite/abi/*": [],
    "nir-lite/llvm/*": ["nir-lite/*", *LLVM],
    "nir-lite/*": ["nir-lite/*"],
    "pipe/*": ["pipe/*"],
    "compiler/program/*": [
        "compiler/*",
        "pipe/program.hpp",
        "nir-lite/*",
        "clang/*",
        "LLVMSPIRVLib/*",
        *LLVM,
        "spirv-tools/*",
    ],
    "compiler/*": ["compiler/*", "pipe/caps.hpp", "pipe/program.hpp"],
    "drivers/*/compiler/*": [
        "drivers/DRIVER/compiler/*",
        "drivers/DRIVER/abi.hpp",
        "compiler/backend.hpp",
        "nir-lite/*",
        *CLIENT,
        *LLVM,
        "spirv-tools/*",
    ],
    "drivers/*": ["drivers/DRIVER/*", "drivers/common/*", "compiler/cache.hpp", *CLIENT],
    "frontend/*": [
        "frontend/*",
        "CL/*",
        "compiler/features.hpp",
        "compiler/options.hpp",
        "compiler/program_binary.hpp",
        *CLIENT,
    ],
}
# Only their own layer sees these, whatever a wider pattern allows.
PRIVATE = ["compiler/program/*", "drivers/*/compiler/*"]
FOLDERS = {pattern.split("/")[0] for pattern in LAYERS}
WATCHED = FOLDERS | {
    "CL",
    "LLVMSPIRVLib",
    "bench",
    "clang",
    "llvm",
    "llvm-c",
    "spirv",
    "spirv-tools",
    "tests",
    "..",
}


def matches(name: str, patterns: list[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def sources(*folders: str) -> Iterator[tuple[str, str]]:
    for folder in folders:
        for path in sorted((ROOT / folder).rglob("*")):
            if path.suffix in {".cpp", ".def", ".h", ".hpp"}:
                yield str(path.relative_to(ROOT)), path.read_text()


def may_include(source: str, header: str) -> bool:
    if header.split("/")[0] not in WATCHED:
        return True
    if any(fnmatchcase(header, layer) and not fnmatchcase(source, layer) for layer in PRIVATE):
        return False
    allowed = next(headers for layer, headers in LAYERS.items() if fnmatchcase(source, layer))
    driver = source.split("/")[1]
    return matches(header, [pattern.replace("DRIVER", driver) for pattern in allowed] + EVERYONES)


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def needed_by(library: str) -> str:
    """ldd follows the libraries' own needs too, but cannot load one of another architecture."""
    try:
        return output_of("ldd", library)
    except subprocess.CalledProcessError:
        return "\n".join(re.findall(r"NEEDED.*", output_of("readelf", "--dynamic", library)))


class Structure(unittest.TestCase):
    def test_the_rules_refuse_what_they_should(self) -> None:
        for source, header in [
            ("frontend/core/a.cpp", "drivers/one/screen.hpp"),
            ("frontend/core/a.cpp", "nir-lite/ir/ir.hpp"),
            ("drivers/one/a.cpp", "CL/cl.h"),
            ("drivers/one/a.cpp", "drivers/two/abi.hpp"),
            ("drivers/common/a.cpp", "drivers/one/abi.hpp"),
            ("drivers/one/a.cpp", "drivers/one/compiler/b.hpp"),
            ("compiler/a.cpp", "llvm/IR/Module.h"),
        ]:
            self.assertFalse(may_include(source, header), (source, header))

    def test_includes_point_one_way(self) -> None:
        wrong = [
            f"{source} includes {header}"
            for source, text in sources(*FOLDERS)
            for header in re.findall(r'^\s*#\s*include\s*["<](.*?)[">]', text, re.MULTILINE)
            if not may_include(source, header)
        ]
        self.assertFalse(wrong)

    def test_shared_layers_name_no_driver(self) -> None:
        drivers = [path.parent.name for path in (ROOT / "drivers").glob("*/compiler")]
        # A maker's name inside an extension's is not its driver's.
        pattern = re.compile(rf"\b({'|'.join(drivers)})\b")
        self.assertFalse(
            [source for source, text in sources("frontend", "nir-lite") if pattern.search(text)]
        )

    def test_the_icd_links_no_compiler(self) -> None:
        libraries = needed_by(ICD)
        self.assertIn("libc.so", libraries)
        self.assertNotRegex(libraries, "(?i)llvm|clang|spirv|libOpenCL")
        self.assertNotRegex(output_of("nm", "--demangle", ICD), r"\b(llvm|clang|spvtools|nir)::")

    def test_the_icd_exports_only_its_entry_points(self) -> None:
        listing = output_of("nm", "--dynamic", "--defined-only", "--format=just-symbols", ICD)
        self.assertEqual(
            set(listing.split()),
            {"clGetExtensionFunctionAddress", "clGetPlatformInfo", "clIcdGetPlatformIDsKHR"},
        )


if __name__ == "__main__":
    unittest.main()
