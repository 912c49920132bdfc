"""Runs real OpenCL clients. Each function gets a folder that lasts from round to round."""

import re
from array import array
from collections.abc import Callable
from pathlib import Path

from implementation import Implementation
from raw_picture import write_dng
from report import Figure, Figures, parse_figures

HASH_MODES = {"MD5": 0, "SHA-256": 1400}
# darktable's record of a device, whose eighth field disables it.
DISABLED_DEVICE = re.compile(r"^(cldevice_v\d_\w+=(?:\S+ ){7})1 ", re.MULTILINE)


class NoResult(Exception):
    """The client ran, but not on the device or not correctly."""


def number_in(log: str, pattern: str) -> float:
    if not (match := re.search(pattern, log, re.MULTILINE)):
        raise NoResult(f"nothing like '{pattern}' in:\n{log[-2000:]}")
    return float(match[1])


def clblast(each: Implementation, programs: Path, folder: Path) -> Figures:
    return parse_figures(each.run([programs / "sgemm"], folder))


def hashcat(each: Implementation, _programs: Path, folder: Path) -> Figures:
    """hashcat tests each kernel before it times it."""
    figures = {}
    for name, mode in HASH_MODES.items():
        options = f"--benchmark --hash-type {mode} --force -D 1 --machine-readable --quiet"
        log = each.run(["hashcat", *options.split()], folder)
        figures[f"hashcat {name}"] = Figure(number_in(log, r"^1:.*:(\d+)$") / 1e6, "MH/s")
    return figures


def develop(each: Implementation, folder: Path, *options: str) -> tuple[str, "array[float]"]:
    """Returns darktable's log and a sample of the picture."""
    picture = folder / "picture.pfm"
    picture.unlink(missing_ok=True)
    places = ["--configdir", folder / "darktable", "--cachedir", folder / "darktable-cache"]
    command: list[str | Path] = ["darktable-cli", folder / "picture.dng", picture, "--core"]
    # Or darktable would time the device once, and turn OpenCL off if it lost to the CPU code.
    command += ["--conf", "opencl_checksum=OFF"]
    log = each.run([*command, *map(str, places), "-d", "opencl", "-d", "perf", *options], folder)
    return log, array("f", picture.read_bytes()[-4_000_000:])[::101]


def enable_darktable_device(each: Implementation, folder: Path) -> None:
    """The first run disables a device that is a CPU."""
    settings = folder / "darktable/darktablerc"
    settings.parent.mkdir(parents=True, exist_ok=True)
    develop(each, folder)
    settings.write_text(DISABLED_DEVICE.sub(r"\g<1>0 ", settings.read_text()))


def develop_both_ways(each: Implementation, folder: Path) -> tuple[str, float]:
    """Returns the log of an export, and its mean difference from darktable's own CPU code."""
    log, picture = develop(each, folder)
    _, expected = develop(each, folder, "--disable-opencl")
    if "`demosaic' on GPU" not in log or "falling back" in log:
        raise NoResult(f"darktable did not use the device:\n{log[-2000:]}")
    return log, sum(abs(a - b) for a, b in zip(picture, expected, strict=True)) / len(picture)


def darktable(each: Implementation, _programs: Path, folder: Path) -> Figures:
    """Develops a raw file with the default modules, and compares with darktable's own CPU code."""
    figures = {}
    if not (folder / "darktable/darktablerc").exists():
        folder.mkdir(parents=True, exist_ok=True)
        write_dng(folder / "picture.dng")
        enable_darktable_device(each, folder)
        log, _ = develop(each, folder)
        building = number_in(log, r"KERNEL LOADING TIME: +([\d.]+)")
        figures["darktable, cold kernel build"] = Figure(building, "s")
        exporting = number_in(log, r"pipeline processing took ([\d.]+)")
        figures["darktable, first export"] = Figure(exporting, "s")

    log, error = develop_both_ways(each, folder)
    if not error < 0.002:
        raise NoResult(f"darktable's picture is wrong by {error} on average")
    exporting = number_in(log, r"pipeline processing took ([\d.]+)")
    return figures | {"darktable, later export": Figure(exporting, "s")}


CLIENTS: dict[str, Callable[[Implementation, Path, Path], Figures]] = {
    "clblast": clblast,
    "hashcat": hashcat,
    "darktable": darktable,
}
