"""How the compiler's time and memory grow with the length of a kernel."""

import os
import subprocess
from collections.abc import Callable
from pathlib import Path

from report import markdown, rounded

SHORT, LONG = 100, 1000
KERNEL = """kernel void k(global float* p, global float* q, local float* shared, int n) {{
  int i = get_global_id(0), l = get_local_id(0);
  float x = p[i];
  uint a = as_uint(x), b = a + 1, c = a * 3;
  {}
  p[i] = x + a + b + c;
}}"""
# Each gives step j of a kernel.
STEPS: dict[str, Callable[[int], str]] = {
    "arithmetic": lambda j: f"a = rotate(a + b, {j % 31}u) ^ c; b += a & c + {j}; c += b >> 3;",
    "math functions": lambda j: f"x = {['sin', 'exp', 'log', 'sqrt'][j % 4]}(x + {j});",
    "loads and stores": lambda j: f"p[i + {j} * n] = q[i + {j} * n] * 2 + p[i + {j + 1} * n];",
    "branches": lambda j: f"if (x > {j}) {{ q[i + {j}] = x; x += p[i + {j}]; }} else x *= 2;",
    "loops": lambda j: f"for (int t = 0; t < n + {j}; t++) x = x * q[t + {j}] + 1;",
    "barriers": lambda j: (
        f"barrier(1); {'shared[l] = x' if j % 2 else f'x += shared[l ^ {j % 64}]'};"
    ),
}


def cost_of(compiler: Path, source: Path) -> tuple[float, float]:
    """Seconds of processor time and peak megabytes, from source to machine code."""
    command = [str(compiler), str(source), "--emit", "asm", "-o", os.devnull]
    _, status, usage = os.wait4(os.posix_spawn(compiler, command, os.environ), 0)
    if status != 0:
        raise subprocess.CalledProcessError(status, command)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def growth(compiler: Path, folder: Path) -> str:
    rows = []
    source = folder / "growth.cl"
    for name, step in STEPS.items():
        costs = []
        for length in (SHORT, LONG):
            source.write_text(KERNEL.format("\n".join(map(step, range(length)))))
            costs.append(cost_of(compiler, source))
        for unit, short, long in zip(("s", "MB"), *costs, strict=True):
            rows.append([name, unit, rounded(short), rounded(long), f"{long / short:.1f}x"])
    header = ["steps of", "unit", f"{SHORT} steps", f"{LONG:,} steps", "growth"]
    return markdown("Compiling a longer kernel", header, rows)
