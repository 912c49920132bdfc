"""An OpenCL implementation to run programs on."""

import argparse
import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from report import INDIUM

# hashcat keeps its state in the second.
FOLDERS = ("XDG_CACHE_HOME", "XDG_DATA_HOME")


@dataclass(frozen=True)
class Implementation:
    name: str
    settings: dict[str, str]

    def run(self, command: Sequence[str | Path], cache: Path) -> str:
        environment = os.environ | self.settings | dict.fromkeys(FOLDERS, str(cache))
        for variable in ("INDIUM_CACHE_DIR", "POCL_CACHE_DIR", "OCL_ICD_FILENAMES"):
            environment.pop(variable, None)
        return output_of(command, environment)


def output_of(command: Sequence[str | Path], environment: dict[str, str] | None = None) -> str:
    return subprocess.run(
        command, env=environment, capture_output=True, text=True, check=True
    ).stdout


def parse_peer(text: str) -> Implementation:
    name, _, location = text.partition("=")
    path = Path(location).resolve()
    if not location or name == INDIUM or not path.exists():
        raise argparse.ArgumentTypeError(f"'{text}' is not a new name, '=' and an existing path")
    if not (path / "etc/OpenCL/vendors").is_dir():
        return Implementation(name, {"OCL_ICD_VENDORS": str(path)})
    settings = {"OCL_ICD_VENDORS": str(path / "etc/OpenCL/vendors")}
    # A prefix's libraries may need a newer C++ library than the one that a client loads first.
    if (library := path / "lib/libstdc++.so.6").exists():
        settings["LD_PRELOAD"] = str(library)
    return Implementation(name, settings)
