# environments: warp pypi
"""NVIDIA Warp: conda-forge's build runs, and the one from PyPI says what to install."""

import os

from python_rig import PythonTest
from rig import main

PROGRAM = """
import numpy as np, warp as wp

@wp.kernel
def lengths(points: wp.array(dtype=wp.vec2), out: wp.array(dtype=float)):
    out[wp.tid()] = wp.length(points[wp.tid()])

wp.config.kernel_cache_dir = "home/users"
out, sums = wp.zeros(64), wp.zeros(64)
wp.launch(lengths, 64, [wp.array(np.outer(np.arange(64), [3, 4]), dtype=wp.vec2), out])
wp.utils.array_scan(out, sums)
assert np.allclose(sums.numpy(), np.cumsum(5 * np.arange(64))) and wp.get_device().arch == 90
"""


class Warp(PythonTest):
    if os.environ["FRAMEWORK_ENVIRONMENT"] == "warp":

        def test_kernels_run_and_show_their_python_lines(self):
            self.python(PROGRAM)
            self.assertEqual(self.messages("warning"), [])
            self.assert_line_shown("wp.length(points")
            self.assert_cached_only_by_us("warp")

    else:

        def test_the_build_from_pypi_names_the_one_that_runs(self):
            self.assertRegex(self.python(PROGRAM, status=2).stderr, "Warp from PyPI.*conda-forge")


if __name__ == "__main__":
    main()
