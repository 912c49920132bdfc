#!/usr/bin/env python3
"""Turns text files into C++ strings: embed.py OUTPUT NAME FILE [NAME FILE]..."""

import json
import sys
from pathlib import Path


def define(name: str, path: str) -> str:
    lines = Path(path).read_text(encoding="ascii", errors="ignore").splitlines(keepends=True)
    literals = "\n".join(json.dumps(line) for line in lines)
    return f"extern const char {name}[] =\n{literals};\n"


def main() -> None:
    output, *pairs = sys.argv[1:]
    definitions = "".join(map(define, pairs[::2], pairs[1::2]))
    Path(output).write_text(f"namespace indium::compiler::embedded {{\n{definitions}}}\n")


if __name__ == "__main__":
    main()
