"""Runs the samples in samples/python. Usage: python_samples_test.py BUILD_FOLDER [TEST...]

They need cuda-bindings, triton and numpy, in the Python that runs this.
"""

import importlib.util
import os
import re
import subprocess
import sys
import tempfile
import tomllib
import unittest
from pathlib import Path

if not all(importlib.util.find_spec(name) for name in ("cuda", "triton", "numpy")):
    sys.exit(77)

import numpy as np
import triton
import triton.language as tl

SAMPLES = Path(__file__).resolve().parents[2] / "samples/python"
WARPSIGHT = Path(sys.argv.pop(1)).resolve() / "bin/warpsight"
sys.path.append(str(SAMPLES))


@triton.jit
def product(a, b, c, size, TILE: tl.constexpr):
    """It writes its own tensor maps, and multiplies with wgmma."""
    left = tl.make_tensor_descriptor(a, [size, size], [size, 1], [TILE, TILE])
    right = tl.make_tensor_descriptor(b, [size, size], [size, 1], [TILE, TILE])
    out = tl.make_tensor_descriptor(c, [size, size], [size, 1], [TILE, TILE])
    row, column = tl.program_id(0) * TILE, tl.program_id(1) * TILE
    sums = tl.zeros((TILE, TILE), tl.float32)
    for depth in range(0, size, TILE):
        sums = tl.dot(left.load([row, depth]), right.load([depth, column]), sums)
    out.store([row, column], sums)


@triton.jit
def described_product(left, right, out, size, TILE: tl.constexpr):
    """The host gives it tensor maps."""
    row, column = tl.program_id(0) * TILE, tl.program_id(1) * TILE
    sums = tl.zeros((TILE, TILE), tl.float32)
    for depth in range(0, size, TILE):
        sums = tl.dot(left.load([row, depth]), right.load([depth, column]), sums)
    out.store([row, column], sums)


class PythonSamples(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        os.environ["TRITON_CACHE_DIR"] = str(self.folder / "cache")

    def simulate(self, *target):
        return subprocess.run([WARPSIGHT, "run", "--no-log", *target], check=True, stdout=subprocess.PIPE, text=True).stdout

    def test_cuda_bindings_launches_ptx(self):
        self.assertIn("saxpy: PASS", self.simulate(sys.executable, SAMPLES / "saxpy.py"))

    def test_the_exported_softmax_is_right(self):
        subprocess.run([sys.executable, SAMPLES / "triton_to_launch.py", self.folder], check=True)
        self.simulate(self.folder / "softmax.toml")
        powers = np.exp(np.load(self.folder / "x.npy"))
        np.testing.assert_allclose(np.load(self.folder / "out_after.npy"), powers / powers.sum(1, keepdims=True), 1e-5)

    def test_a_product_through_tensor_maps_is_right_up_to_its_ragged_edge(self):
        export = importlib.import_module("triton_to_launch").export
        a, b = np.random.default_rng(1).integers(-4, 5, (2, 208, 208)).astype(np.float16)
        arguments = {"a": a, "b": b, "c": np.zeros(a.shape, np.float32), "size": len(a), "TILE": 64}
        self.simulate(export(product, [4, 4], arguments, self.folder, num_warps=4))
        self.assertIn("tensormap.replace", (self.folder / "product.ptx").read_text())
        np.testing.assert_array_equal(np.load(self.folder / "c_after.npy"), a.astype(np.float32) @ b)

    def test_the_hosts_descriptors_serve_with_tensor_maps_and_without(self):
        sample = importlib.import_module("triton_to_launch")
        random = np.random.default_rng(1)
        a, b = (random.integers(-4, 5, shape).astype(np.float16) for shape in ((100, 208), (208, 72)))
        arrays = {"left": a, "right": b, "out": np.zeros((100, 72), np.float32)}
        arguments = {name: sample.Descriptor(array, [64, 64]) for name, array in arrays.items()} | {"size": 208, "TILE": 64}
        for architecture in (90, 80):
            folder = self.folder / str(architecture)
            launch_file = sample.export(described_product, [2, 2], arguments, folder, architecture, num_warps=4)
            self.assertEqual("[tensor_maps]" in launch_file.read_text(), architecture == 90)
            self.simulate(launch_file)
            np.testing.assert_array_equal(np.load(folder / "out_after.npy"), a.astype(np.float32) @ b)

    def test_the_launch_file_has_the_assemblers_registers(self):
        subprocess.run([sys.executable, SAMPLES / "triton_to_launch.py", self.folder], check=True)
        assemble = [triton.knobs.nvidia.ptxas.path, "-v", "--gpu-name=sm_90a", "softmax.ptx"]
        told = subprocess.run(assemble, cwd=self.folder, check=True, capture_output=True, text=True).stderr
        launch = tomllib.loads((self.folder / "softmax.toml").read_text())["launch"][0]
        self.assertEqual(launch["registers"], int(re.search(r"Used (\d+) registers", told)[1]))


if __name__ == "__main__":
    unittest.main()
