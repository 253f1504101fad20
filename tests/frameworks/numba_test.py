# environments: small
"""Numba's kernels."""

from python_rig import PythonTest
from rig import main

PROGRAM = """
import math
import numpy as np
from numba import cuda

@cuda.jit(device=True)
def norm(x, y):
    return math.sqrt(x * x + y * y)

@cuda.jit(cache=True)
def lengths(points, out):
    i = cuda.grid(1)
    out[i] = norm(points[i, 0], points[i, 1])

out = cuda.device_array(64)
lengths[2, 32](cuda.to_device(np.outer(np.arange(64.0), [3, 4])), out)
assert (out.copy_to_host() == 5 * np.arange(64)).all()
"""


class Numba(PythonTest):
    def test_a_kernel_runs_under_its_name_and_shows_its_lines_unasked(self):
        self.python(PROGRAM, run=["--kernels", "lengths"])
        self.assertEqual(self.messages("warning"), [])
        self.assertRegex(self.launches()[0]["name"], r"^__main__::lengths\(")
        self.assert_line_shown("out[i] = norm(")
        self.assert_cached_only_by_us("numba")

    def test_a_cached_kernel_runs_alike(self):
        self.python(PROGRAM)
        first = self.launches()
        done = self.python(PROGRAM, NUMBA_DEBUG_CACHE="1")
        self.assertIn("data loaded", done.stdout)
        self.assertEqual(self.launches(), first)

    def test_a_function_in_cuda_is_linked_in(self):
        program = """
            from numba import cuda
            source = cuda.CUSource('extern "C" __device__ int twice(int* result, int x) { *result = 2 * x; return 0; }')
            twice = cuda.declare_device("twice", "int32(int32)", link=source)

            @cuda.jit
            def fill(out):
                out[cuda.threadIdx.x] = twice(cuda.threadIdx.x)

            out = cuda.device_array(4, "int32")
            fill[1, 4](out)
            assert list(out.copy_to_host()) == [0, 2, 4, 6]
        """
        self.python(program)

    def test_a_grid_waits_at_its_barrier(self):
        program = """
            from numba import cuda

            @cuda.jit
            def reverse(values):
                i, grid = cuda.grid(1), cuda.cg.this_grid()
                for _ in range(200 if cuda.blockIdx.x == 2 else 0):
                    cuda.atomic.add(values, i, 1)
                values[i] = i + 1
                grid.sync()
                opposite = values[191 - i]
                grid.sync()
                values[i] = opposite

            values = cuda.device_array(192, "int32")
            reverse[3, 64](values)
            assert list(values.copy_to_host()) == list(range(192, 0, -1))
        """
        self.python(program)


if __name__ == "__main__":
    main()
