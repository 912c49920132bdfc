"""Checks answers that PyOpenCL and CLBlast get from Indium. Skips where they are not installed."""

import ctypes
import ctypes.util
import sys
import unittest
import warnings

SKIPPED = 77

try:
    import numpy as np
    import pyopencl as cl
    import pyopencl.array as cla
    from pyopencl.algorithm import RadixSort
    from pyopencl.elementwise import ElementwiseKernel
    from pyopencl.scan import InclusiveScanKernel
except ImportError as error:
    print(error)
    sys.exit(SKIPPED)

COUNT = 100_003


class Clients(unittest.TestCase):
    def setUp(self) -> None:
        # PyOpenCL warns of any build log that is not empty.
        warnings.simplefilter("error", cl.CompilerWarning)
        self.context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
        self.queue = cl.CommandQueue(self.context)
        self.random = np.random.default_rng(1)
        self.numbers = self.random.integers(-1000, 1000, COUNT, dtype=np.int32)
        self.on_device = cla.to_device(self.queue, self.numbers)

    def test_arrays(self) -> None:
        result = self.on_device * 3 + abs(self.on_device)
        np.testing.assert_array_equal(result.get(), self.numbers * 3 + abs(self.numbers))

    def test_elementwise(self) -> None:
        kernel = ElementwiseKernel(self.context, "int* x, float* y", "y[i] = sin(x[i] * 0.5f)")
        result = cla.empty(self.queue, COUNT, np.float32)
        kernel(self.on_device, result)
        np.testing.assert_allclose(result.get(), np.sin(self.numbers * 0.5), atol=1e-6)

    def test_reduction(self) -> None:
        self.assertEqual(cla.sum(self.on_device).get(), self.numbers.sum())

    def test_scan(self) -> None:
        InclusiveScanKernel(self.context, np.int32, "a + b", neutral="0")(self.on_device)
        np.testing.assert_array_equal(self.on_device.get(), self.numbers.cumsum())

    def test_sort(self) -> None:
        sort = RadixSort(self.context, "int* x", key_expr="x[i] + 1000", sort_arg_names=["x"])
        (result,), _ = sort(self.on_device, key_bits=12)
        np.testing.assert_array_equal(result.get(), np.sort(self.numbers))

    @unittest.skipUnless(ctypes.util.find_library("clblast"), "CLBlast is not installed")
    def test_sgemm(self) -> None:
        library = ctypes.CDLL(ctypes.util.find_library("clblast"))
        row_major, plain, transposed = 101, 111, 112
        size, handle = ctypes.c_size_t, ctypes.c_void_p
        # CLBlast has one kernel for small matrices, and several for large ones.
        for m, n, k in [(67, 45, 33), (1030, 1000, 1010)]:
            # Small whole numbers make every sum exact.
            shapes = [(m, k), (n, k), (m, n)]
            a, b, c = (self.random.integers(-4, 5, shape).astype(np.float32) for shape in shapes)
            arrays = [cla.to_device(self.queue, matrix) for matrix in (a, b, c)]
            places = [(handle(x.data.int_ptr), size(0), size(x.shape[1])) for x in arrays]
            status = library.CLBlastSgemm(
                *(row_major, plain, transposed, size(m), size(n), size(k)),
                *(ctypes.c_float(2), *places[0], *places[1], ctypes.c_float(3), *places[2]),
                *(ctypes.byref(handle(self.queue.int_ptr)), None),
            )
            self.assertEqual(status, 0)
            np.testing.assert_array_equal(arrays[2].get(), 2 * a @ b.T + 3 * c)


if __name__ == "__main__":
    unittest.main()
