"""Writes the rows of names.cpp's table. Arguments: SPIR-V's core grammar, and the output."""

import json
import sys
from pathlib import Path
from typing import Any

KINDS = ["BuiltIn", "Decoration", "ExecutionMode", "StorageClass"]


def row(kind: str, number: int, name: str, entry: dict[str, Any]) -> str:
    capability = entry.get("capabilities", [""])[0]
    return f'{{Kind::{kind}, {number}, "{name}", "{capability}"}},\n'


def main() -> None:
    grammar = json.loads(Path(sys.argv[1]).read_text())
    rows = [row("Instruction", op["opcode"], op["opname"], op) for op in grammar["instructions"]]
    for operand in grammar["operand_kinds"]:
        if operand["kind"] in KINDS:
            rows += [
                row(operand["kind"], each["value"], each["enumerant"], each)
                for each in operand["enumerants"]
            ]
    Path(sys.argv[2]).write_text("".join(rows))


if __name__ == "__main__":
    main()
