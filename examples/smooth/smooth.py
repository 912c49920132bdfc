#!/usr/bin/python3
"""Usage: smooth.py KERNEL.cl [BUILD OPTION]...

Smooths a row of numbers with the kernel `smooth`, twenty times, and compares the result with
NumPy's. docs/tutorial.md goes through it.
"""

import sys
from pathlib import Path

import numpy as np
import pyopencl as cl

COUNT, REACH = 1 << 20, 8
WINDOW = 2 * REACH + 1

path = Path(sys.argv[1])
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
# With #line, messages name the file.
program = cl.Program(context, f'#line 1 "{path.name}"\n{path.read_text()}')
smooth = program.build(sys.argv[2:], cache_dir=False).smooth

row = np.random.default_rng(1).random(COUNT, np.float32)
source = cl.Buffer(context, cl.mem_flags.READ_ONLY, row.nbytes)
target = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, row.nbytes)
cl.enqueue_copy(queue, source, row)
for _ in range(20):
    smooth(queue, (COUNT,), None, source, target, np.int32(COUNT))
result = np.empty_like(row)
cl.enqueue_copy(queue, result, target)

expected = np.convolve(np.pad(row, REACH, "reflect"), np.ones(WINDOW) / WINDOW, "valid")
print("right" if np.allclose(result, expected, rtol=1e-4) else "wrong")
