"""Runs each of FFmpeg's OpenCL filters and its software twin, and compares their frames."""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from report_case import report_case

KERNELS = Path(__file__).with_name("ffmpeg_kernels.cl")
SIZE = "s=162x122:r=10:d=0.6"
PATTERN = f"testsrc2={SIZE},noise=alls=12:allf=t"
BARS = f"smptebars={SIZE}"
RAMP = f"nullsrc={SIZE},format=gray16,geq="
HOLD = "trim=end_frame=1,loop=24:1"
SHAKE = f"mandelbrot=s=400x300:r=10,{HOLD},crop=320:240:40+6*sin(n*2):30+6*sin(n*3)"
HDR = "zscale=tin=bt709:pin=bt709:min=bt709:rin=tv:t=smpte2084:p=bt2020:m=bt2020nc"


@dataclass(frozen=True)
class Case:
    opencl: str
    software: str
    tolerance: float = 0  # For the mean difference of bytes. Rounding another way makes 0.5.
    pixels: str = "yuv420p"
    inputs: tuple[str, ...] = (PATTERN,)
    maps: tuple[str, ...] = ()  # Further inputs, in their own formats.
    result: str = ""  # Its pixel format, if that is another.
    compared: str = "null"  # A filter for both results.


def twins(name: str, options: str, tolerance: float = 0, compared: str = "null") -> Case:
    return Case(f"{name}_opencl={options}", f"{name}={options}", tolerance, compared=compared)


# The twins treat borders differently.
INNER = "crop=iw-32:ih-32"

CASES = [
    twins("avgblur", "sizeX=3:sizeY=2", 0.6, INNER),
    twins("boxblur", "2:2:1:1", 0.6, INNER),
    twins("convolution", "0m=1 2 1 2 4 2 1 2 1:0rdiv=0.0625", 0.1, INNER),
    twins("dilation", "coordinates=255", 0, INNER),
    twins("erosion", "coordinates=255", 0, INNER),
    twins("prewitt", "scale=0.5", 0.6, INNER),
    twins("roberts", "scale=2", 0.6, INNER),
    twins("sobel", "scale=0.5", 0.6, INNER),
    twins("nlmeans", "s=8:p=5:r=7", 1, INNER),
    twins("transpose", "clock"),
    # One twin's blur is Gaussian, and the other's binomial.
    twins("unsharp", "5:5:0.8:3:3:0.4", 1.2, INNER),
    twins("unsharp", "19:5:0.8", 2, INNER),
    Case("pad_opencl=200:150:10:20:red", "pad=200:150:10:20:red", pixels="rgba"),
    # The software twin divides distances by the root of 3.
    Case("colorkey_opencl=red:0.3", "colorkey=red:0.1732", 0.1, "rgba"),
    Case("overlay_opencl=20:30", "overlay=20:30", inputs=(PATTERN, f"{BARS},scale=64:48")),
    *(
        Case(f"xfade_opencl={options}", f"xfade={options}", 0.6, "gbrp", (PATTERN, BARS))
        for options in ("fade:duration=0.4:offset=0.1", "slideup:duration=0.2:offset=0.1")
    ),
    Case("remap_opencl=near", "remap", pixels="rgba", maps=(f"{RAMP}W-1-X", f"{RAMP}Y/2")),
    Case(f"program_opencl={KERNELS}:mirror", "hflip", pixels="nv12"),
    Case(
        f"openclsrc={KERNELS}:ramp:162x122:gray:10,trim=end_frame=6",
        f"nullsrc={SIZE},format=gray,geq='mod(X+2*Y+9*N,256)'",
        pixels="gray",
        inputs=(),
    ),
    Case(
        "tonemap_opencl=linear:t=bt709:p=bt709:m=bt709:r=tv:desat=0:peak=1:format=nv12",
        "zscale=t=bt709:p=bt709:m=bt709",
        1.5,
        "p010le",
        (f"{PATTERN},hue=s=0.5,gblur=3,format=yuv420p10,{HDR}",),
        result="nv12",
    ),
    # A tripod stays near the first frame of a shaking view, and barely moves between frames.
    *(
        Case("deshake_opencl=tripod=1:adaptive_crop=0", HOLD, limit, inputs=(SHAKE,), compared=part)
        for limit, part in [(7, INNER), (2, f"{INNER},tblend=all_mode=difference")]
    ),
]


def frames(case: Case, on_device: bool) -> Any:
    inputs = [f"{source},format={case.pixels}" for source in case.inputs] + list(case.maps)
    upload = ",hwupload" if on_device else ""
    graph = "".join(f"{source}{upload}[in{i}];" for i, source in enumerate(inputs))
    graph += "".join(f"[in{i}]" for i in range(len(inputs)))
    graph += f"{case.opencl},hwdownload" if on_device else case.software
    graph += f",format={case.result or case.pixels},{case.compared}"
    device = "-init_hw_device opencl=cl -filter_hw_device cl" if on_device else ""
    command = f"ffmpeg -nostdin -v error {device} -f rawvideo -filter_complex".split()
    return np.frombuffer(subprocess.check_output([*command, graph, "-"]), np.uint8).astype(int)


def name_of(case: Case) -> str:
    return case.opencl.partition("=")[0]


def main() -> None:
    # tonemap_opencl reads a buffer that it never initialised. This makes malloc return junk.
    os.environ["GLIBC_TUNABLES"] = "glibc.malloc.perturb=254:glibc.malloc.tcache_count=0"
    for case in CASES:
        difference = frames(case, on_device=True) - frames(case, on_device=False)
        report_case(name_of(case), np.abs(difference).mean(), case.tolerance)
    listing = subprocess.check_output(["ffmpeg", "-v", "error", "-filters"], text=True)
    if missing := set(re.findall(r"\w+_opencl", listing)) - set(map(name_of, CASES)):
        sys.exit(f"there is no case for {missing}")


if __name__ == "__main__":
    main()
