# environments: small pypi
"""CuPy's kernels: those that it compiles, and those that it brings."""

import os
import shutil
import unittest
from pathlib import Path

from python_rig import PythonTest
from rig import main

RAW = """
import cupy as cp
source = '''extern "C" __global__ void report(int* out) {
  *out = __CUDA_ARCH__;
}'''
out = cp.zeros(1, cp.int32)
cp.RawKernel(source, "report", backend="BACKEND")((1,), (1,), (out,))
assert out.get()[0] == 900
"""


class CuPy(PythonTest):
    def test_a_raw_kernel_is_for_the_simulated_gpu_and_shows_its_lines_also_from_the_cache(self):
        for _ in range(2):
            self.python(RAW.replace("BACKEND", "nvrtc"))
            self.assert_line_shown("*out = __CUDA_ARCH__;")
        self.assert_cached_only_by_us("cupy")
        (launch,) = self.launches("report")
        self.assertEqual((Path(launch["file"]).name, launch["line"]), ("program.py", 7))

    def test_the_kernels_of_cub_and_thrust_run(self):
        program = """
            import cupy as cp, numpy as np
            values = cp.asarray(np.random.default_rng(0).permutation(1000))
            assert values.sum() == 999 * 500 and (cp.sort(values).get() == np.arange(1000)).all()
        """
        self.python(program, run=["--functional"])
        self.assertEqual(self.messages("warning"), [])

    if os.environ["FRAMEWORK_ENVIRONMENT"] == "pypi":

        @unittest.skipUnless(shutil.which("nvcc"), "there is no nvcc")
        def test_a_raw_kernel_from_nvcc_runs(self):
            self.python(RAW.replace("BACKEND", "nvcc"))

        def test_a_library_with_no_stand_in_gets_advice(self):
            done = self.python("import cupy as cp; cp.fft.fft(cp.ones(64))", status=2)
            self.assertRegex(done.stderr, "libcufft.* on the CPU")


if __name__ == "__main__":
    main()
