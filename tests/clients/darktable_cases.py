"""Develops a raw picture with many of darktable's modules, on the device and by its CPU code."""

import re
import sqlite3
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from clients import develop_both_ways, enable_darktable_device
from implementation import Implementation
from raw_picture import write_dng
from report_case import report_case

# Modules, besides the default ones, and the start of the name of one of their presets.
MODULES = {
    "atrous": "clarity",
    "bilat": "clarity",
    "colorbalancergb": "basic",
    "colorchecker": "Fuji",
    "colorzones": "natural",
    "denoiseprofile": "wavelets",
    "diffuse": "fast sharp",
    "graduatednd": "neutral",
    "lowlight": "daylight",
    "relight": "fill-light",
    "rgbcurve": "contrast",
    "sharpen": "sharpen",
    "splittoning": "authentic",
    "tonecurve": "contrast",
}
# darktable 4.2 has none for this module's default method.
WITHOUT_KERNELS = {"highlight reconstruction"}
SIDECAR = """<?xml version="1.0" encoding="UTF-8"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:darktable="http://darktable.sf.net/" darktable:xmp_version="4"
 darktable:auto_presets_applied="0" darktable:history_end="{count}" darktable:iop_order_version="2">
<darktable:history><rdf:Seq>{steps}</rdf:Seq></darktable:history>
</rdf:Description></rdf:RDF></x:xmpmeta>"""
STEP = """<rdf:li darktable:num="{}" darktable:operation="{}" darktable:modversion="{}"
 darktable:params="{}" darktable:enabled="1" darktable:multi_name="" darktable:multi_priority="0"/>
"""


class Inherited(Implementation):
    """Leaves the environment and standard error to check_clients.py."""

    def run(self, command: Sequence[str | Path], cache: Path) -> str:
        output = subprocess.check_output(command, text=True)
        print(output, file=sys.stderr)
        return output


def sidecar(presets: Path) -> str:
    database = sqlite3.connect(presets)
    query = """select operation, op_version, lower(hex(op_params)) from presets
               where operation = ? and name like ? || '%' order by name"""
    rows = [database.execute(query, module).fetchone() for module in MODULES.items()]
    database.close()
    steps = "".join(STEP.format(number, *row) for number, row in enumerate(rows))
    return SIDECAR.format(count=len(rows), steps=steps)


def main() -> None:
    indium, folder = Inherited("Indium", {}), Path.cwd()
    write_dng(folder / "picture.dng", 720, 480)
    enable_darktable_device(indium, folder)

    def check(name: str) -> int:
        log, error = develop_both_ways(indium, folder)
        if on_host := set(re.findall(r"processed `(.*?)' on CPU", log)) - WITHOUT_KERNELS:
            sys.exit(f"darktable ran {on_host} by itself")
        modules = len(re.findall(r"processed `.*' on GPU", log))
        report_case(f"{name}, {modules} on the device", error, 3e-4)
        return modules

    default_modules = check("default modules")
    (folder / "picture.dng.xmp").write_text(sidecar(folder / "darktable/data.db"))
    if check("further modules") < default_modules + len(MODULES):
        sys.exit("darktable left out some modules")


if __name__ == "__main__":
    main()
