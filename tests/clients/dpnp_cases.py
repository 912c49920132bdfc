"""Compares dpnp's operations with NumPy's, on the device that dpctl selects."""

import sys
from collections.abc import Callable

import dpctl
import dpnp
import numpy as np
from report_case import report_case

# Each gets the module, two vectors of doubles, a vector of integers and a matrix.
OPERATIONS: dict[str, Callable[..., np.ndarray]] = {
    "arithmetic": lambda m, x, y, n, a: x * y + x / (y * y + 1) - 3,
    "integer arithmetic": lambda m, x, y, n, a: (n * 7 - 3) // 5 % 11 + (n << 2 ^ n),
    "power": lambda m, x, y, n, a: m.abs(x) ** y,
    "trigonometry": lambda m, x, y, n, a: m.sin(x) + m.arctan2(x, y) + m.tanh(y),
    "exp and log": lambda m, x, y, n, a: m.exp(x) + m.log1p(m.abs(y)) + m.sqrt(m.abs(x)),
    "rounding": lambda m, x, y, n, a: m.floor(x * 9) + m.round(y * 9),
    "complex": lambda m, x, y, n, a: m.exp(x + 1j * y) / (y - 2j),
    "halves": lambda m, x, y, n, a: n.astype(m.float16) / 4,
    "conversion": lambda m, x, y, n, a: (x * 20).astype(m.int8),
    "where": lambda m, x, y, n, a: m.where(x > y, x, n),
    "clip": lambda m, x, y, n, a: m.clip(x, -0.5, 0.25),
    "arange": lambda m, x, y, n, a: m.arange(5, 3000, 7) + m.linspace(0, 1, 428),
    "broadcast": lambda m, x, y, n, a: a + x[:96] * y[:96, None],
    "sum": lambda m, x, y, n, a: m.sum(x),
    "sum of integers": lambda m, x, y, n, a: m.sum(n),
    "sum by rows": lambda m, x, y, n, a: m.sum(a, axis=1),
    "sum by columns": lambda m, x, y, n, a: m.sum(a, axis=0),
    "product": lambda m, x, y, n, a: m.prod(1 + x / 1000),
    "mean and deviation": lambda m, x, y, n, a: m.mean(x) + m.std(y),
    "extremes": lambda m, x, y, n, a: m.max(x) - m.min(a, axis=0),
    "argmax": lambda m, x, y, n, a: m.argmax(x) + m.argmin(a, axis=1),
    "any and all": lambda m, x, y, n, a: m.any(a > 2, axis=0) ^ m.all(a < 3, axis=1),
    "cumulative sum": lambda m, x, y, n, a: m.cumsum(x),
    "cumulative product": lambda m, x, y, n, a: m.cumprod(a[:, :8], axis=1),
    "sort": lambda m, x, y, n, a: m.sort(x),
    "sort of integers": lambda m, x, y, n, a: m.sort(n),
    "sort of bytes": lambda m, x, y, n, a: m.sort(n.astype(m.int8)),
    "sort by columns": lambda m, x, y, n, a: m.sort(a, axis=0),
    "argsort": lambda m, x, y, n, a: m.argsort(n, kind="stable"),
    "unique": lambda m, x, y, n, a: m.unique(n),
    "searchsorted": lambda m, x, y, n, a: m.searchsorted(m.sort(x), y),
    "median": lambda m, x, y, n, a: m.median(x),
    "nonzero": lambda m, x, y, n, a: m.nonzero(n > 10)[0],
    "masks": lambda m, x, y, n, a: x[y > 0],
    "indices": lambda m, x, y, n, a: x[m.abs(n)],
    "transpose": lambda m, x, y, n, a: a.T.copy(order="C"),
    "roll and repeat": lambda m, x, y, n, a: m.repeat(m.roll(x, 17), 3),
    "concatenate": lambda m, x, y, n, a: m.concatenate([x[::3], y[::-2]]),
    "triangle": lambda m, x, y, n, a: m.tril(a),
    "differences": lambda m, x, y, n, a: m.diff(x),
    "histogram": lambda m, x, y, n, a: m.histogram(x, bins=20, range=(-5, 5))[0],
    "bincount": lambda m, x, y, n, a: m.bincount(m.abs(n)),
    "interpolation": lambda m, x, y, n, a: m.interp(y, m.sort(x), x),
    "dot": lambda m, x, y, n, a: m.dot(x, y),
    "matmul": lambda m, x, y, n, a: a @ a.T,
    "matmul of integers": lambda m, x, y, n, a: n[:1200].reshape(30, 40) @ n[:2000].reshape(40, 50),
    "outer": lambda m, x, y, n, a: m.outer(x[:50], y[:70]),
    "einsum": lambda m, x, y, n, a: m.einsum("ij,kj->k", a, a),
    "norm": lambda m, x, y, n, a: m.linalg.norm(a, axis=1),
    "solve": lambda m, x, y, n, a: m.linalg.solve(a + 50 * m.eye(96), x[:96]),
    "fft": lambda m, x, y, n, a: m.fft.fft(x[:4096] + 1j * y[:4096]),
    "real fft in two dimensions": lambda m, x, y, n, a: m.fft.rfft2(a * 2),
    "convolve": lambda m, x, y, n, a: m.convolve(x, y[:33]),
    "correlate": lambda m, x, y, n, a: m.correlate(n, n[:9], mode="same"),
}


def main() -> None:
    if dpctl.select_default_device().sycl_platform.name != "Indium":
        sys.exit("dpctl did not select Indium")
    random = np.random.default_rng(1)
    inputs = [
        *random.normal(size=(2, 10007)),
        random.integers(-100, 100, 10007),
        random.normal(size=(96, 96)),
    ]
    for name, operation in OPERATIONS.items():
        expected = operation(np, *inputs)
        # The library's own routines may run on the host, so a kernel makes the inputs.
        found = dpnp.asnumpy(operation(dpnp, *(dpnp.asarray(each) + 0 for each in inputs)))
        if found.shape != expected.shape:
            sys.exit(f"{name} has the shape {found.shape}, not {expected.shape}")
        error = np.abs(found.astype(complex) - expected) / (1 + np.abs(expected))
        report_case(name, float(np.max(error)), 1e-10)


if __name__ == "__main__":
    main()
