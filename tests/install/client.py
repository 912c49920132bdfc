"""An application that stays running. It answers each line "FACTOR PLATFORM" with one of its own.

The answer is "right", "wrong" or an error, after building and running a kernel on that platform.
"""

import sys

import numpy as np
import pyopencl as cl


def run_kernel(factor: int, platform_name: str) -> bool:
    platforms = {platform.name: platform for platform in cl.get_platforms()}
    context = cl.Context(platforms[platform_name].get_devices()[:1])
    queue = cl.CommandQueue(context)
    source = f"""kernel void scale(global float* x) {{
                     x[get_global_id(0)] = {factor} * sin(x[get_global_id(0)]); }}"""
    values = np.linspace(0, 1, 256, dtype=np.float32)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
    cl.Program(context, source).build().scale(queue, values.shape, None, buffer)
    results = np.empty_like(values)
    cl.enqueue_copy(queue, results, buffer)
    return bool(np.allclose(results, factor * np.sin(values), rtol=1e-5))


for line in sys.stdin:
    number, name = line.strip().split(" ", 1)
    try:
        print("right" if run_kernel(int(number), name) else "wrong", flush=True)
    except cl.Error as error:
        print(*str(error).split(), flush=True)
