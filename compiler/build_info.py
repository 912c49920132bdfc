#!/usr/bin/env python3
"""Defines what build_info.hpp declares, in a file that is touched only when it changes."""

import argparse
import hashlib
import json
import os
from pathlib import Path

SOURCE_PATTERNS = [
    "compiler/**/*",
    "drivers/*/abi.*",
    "drivers/*/compiler/**/*",
    "drivers/*/igc/*",
    "nir-lite/**/*",
    "pipe/program.hpp",
    "util/*",
]
SOURCE_SUFFIXES = {".cl", ".cpp", ".def", ".h", ".hpp", ".nir"}


def find_sources(root: Path) -> list[Path]:
    paths = {path for pattern in SOURCE_PATTERNS for path in root.glob(pattern)}
    return sorted(path for path in paths if path.suffix in SOURCE_SUFFIXES and path.is_file())


def digest(sources: list[Path], versions: list[str]) -> str:
    parts = [path.read_bytes() for path in sources] + [version.encode() for version in versions]
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:32]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ["root", "output", "depfile", "libdir", "program"]:
        parser.add_argument(f"--{name}", type=Path, required=True)
    parser.add_argument("--versions", nargs="+", required=True)
    parser.add_argument("--libraries", nargs="+", required=True)
    options = parser.parse_args()

    sources = find_sources(options.root)
    values = {
        "source_id": digest(sources, options.versions),
        # The links for developers are absent on a user's machine.
        "libraries": ":".join(os.path.realpath(path) for path in options.libraries),
        "installed_program": os.path.relpath(options.program, options.libdir),
    }
    text = '#include "compiler/build_info.hpp"\n' + "".join(
        f"const char indium::compiler::build_info::{name}[] = {json.dumps(value)};\n"
        for name, value in values.items()
    )
    if not options.output.exists() or options.output.read_text() != text:
        options.output.write_text(text)

    # A directory's time changes when a file is added to it.
    inputs = sources + sorted({path.parent for path in sources})
    escaped = " ".join(str(path).replace(" ", "\\ ") for path in inputs)
    options.depfile.write_text(f"{options.output}: {escaped}\n")


if __name__ == "__main__":
    main()
