"""PyTorch's own operators: simulated in conda-forge's builds, and computed on the host in PyPI's."""

# environments: torch torch90 pypi

import os
import sys
from pathlib import Path

from rig import CommandTest, main

PROGRAMS = Path(__file__).resolve().parent / "files"
ON_HOST = os.environ["FRAMEWORK_ENVIRONMENT"] == "pypi"
CAPABILITY = "(12, 0)\n" if os.environ["FRAMEWORK_ENVIRONMENT"] == "torch" else "(9, 0)\n"

TRITON_BETWEEN_OPERATORS = """
import torch, triton, triton.language as tl

@triton.jit
def double(x):
    places = x + tl.arange(0, 64)
    tl.store(places, 2 * tl.load(places))

x = torch.arange(64.0, device="cuda")
double[(1,)](x)
assert (x + 1).cpu().sum().item() == 63 * 64 + 64
print(torch.cuda.get_device_capability())
"""


class Operators(CommandTest):
    def run_script(self, text, **variables):
        Path("script.py").write_text(text)
        return self.warpsight("run", "-o", "a.h5", sys.executable, "script.py", **variables)

    def test_results_are_the_cpus(self):
        self.warpsight("run", "--functional", "--no-log", sys.executable, PROGRAMS / "torch_operators.py")

    def test_the_summary_says_what_was_simulated(self):
        done = self.run_script(TRITON_BETWEEN_OPERATORS)
        report = self.stats("a.h5")
        self.assertTrue(all(kernel["cycles"] > 0 for kernel in report["kernels"]))
        self.assertNotIn("gencode", done.stderr)
        if ON_HOST:
            self.assertEqual([kernel["name"] for kernel in report["kernels"]], ["double"])
            self.assertIn("2 calls of PyTorch's operators were not simulated (arange 1, add 1)", done.stderr)
            self.assertIn("conda-forge", done.stderr)
            self.assertEqual(done.stdout, "(9, 0)\n")
        else:
            self.assertEqual(len(report["kernels"]), 3)
            self.assertIn("in place of cuDNN's", done.stderr)
            self.assertNotIn("not simulated", done.stderr)
            # The modules of those two operators have over 10 MB of PTX.
            self.assertLess(Path("a.h5").stat().st_size, 5e6)

    def test_a_library_that_is_only_linked_does_not_change_the_capability(self):
        solver = next(Path(sys.prefix).glob("**/libcusolver.so.1?"))
        done = self.run_script(
            f"import ctypes, torch; ctypes.CDLL('{solver}'); print(torch.cuda.get_device_capability())"
        )
        self.assertEqual(done.stdout, CAPABILITY)

    def test_a_tensor_may_span_the_pieces_of_an_expandable_segment(self):
        self.run_script(
            "import torch\n"
            "x = torch.zeros(48 << 20, dtype=torch.uint8, device='cuda')\n"
            "x[:: 1 << 20] += 2\n"
            "assert x.cpu().nonzero().flatten().tolist() == list(range(0, 48 << 20, 1 << 20))",
            PYTORCH_CUDA_ALLOC_CONF="expandable_segments:True",
        )


main()
