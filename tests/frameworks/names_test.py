"""PyTorch's launches get their operator, layer and line, and its tensors their names."""

# environments: torch torch90

import os
import subprocess
import sys
from pathlib import Path

from rig import BUILD, SOURCE, CommandTest, main, needs_viewer

MODEL = """
import torch
from torch import nn

class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.tail = nn.LayerNorm(64), nn.Sequential(nn.GELU())

    def forward(self, x):
        return self.tail(self.tail(self.norm(x)))

model, x = Model().cuda(), torch.ones(32, 64).cuda()
"""
LINE_OF_FORWARD = 11


class Names(CommandTest):
    def report(self, script, by, *options):
        Path("model.py").write_text(MODEL + script)
        self.done = self.warpsight("run", "-o", "a.h5", *options, sys.executable, "model.py")
        return self.stats("a.h5", "--by", by)

    def test_a_training_step_has_its_layers_in_both_directions(self):
        report = self.report("model(x).sum().backward()", "layer")
        calls = {row["name"]: (row["parent"], row["calls"]) for row in report["layers"]}
        forward = {"Model": (None, 1), "norm": ("Model", 1), "tail": ("Model", 2), "tail.0": ("tail", 2)}
        backward = {f"{name} (backward)": (top and f"{top} (backward)", n) for name, (top, n) in forward.items()}
        self.assertEqual(calls, forward | backward)
        in_layers = [kernel for kernel in report["kernels"] if "layer" in kernel]
        self.assertEqual({(Path(k["file"]).name, k["line"]) for k in in_layers}, {("model.py", LINE_OF_FORWARD)})
        self.assertIn("aten::gelu (vectorized_elementwise_kernel)", self.warpsight("stats", "a.h5").stdout)
        self.assertNotIn("Leaked", self.done.stderr)

        buffers = {row["name"]: row["bytes"] for row in self.stats("a.h5", "--by", "buffer")["buffers"]}
        self.assertEqual((buffers["norm.weight"], buffers["tail.0: aten::gelu"]), (64 * 4, 32 * 64 * 4))
        self.assertFalse([name for name in buffers if "__unnamed" in name])

    def test_only_the_chosen_layer_is_timed_in_a_graph_too(self):
        report = self.report(
            "graph = torch.cuda.CUDAGraph()\n"
            "with torch.no_grad(), torch.cuda.graph(graph): model(x)\n"
            "graph.replay(); graph.replay(); torch.cuda.synchronize()",
            "operator",
            "--kernels=range:tail",
        )
        timed = [(row["name"], row["detail"], row["calls"]) for row in report["operators"] if row["cycles"]]
        self.assertEqual(timed, [("aten::gelu", "[32, 64]", 4)])

    def test_the_scripts_own_profiler_still_works(self):
        report = self.report(
            "with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as seen: x + 1\n"
            "assert 'aten::add' in [event.name for event in seen.events()]\n"
            "with torch.autograd.profiler.emit_nvtx(): x - 1\n"
            "(x * 2).cpu()",
            "operator",
        )
        self.assertEqual(report["kernels"][-1]["operator"], "aten::mul")

    def test_a_nested_tensor_ends_no_range_early(self):
        report = self.report(
            "with torch.cuda.nvtx.range('all'):\n"
            "    ragged = torch.nested.nested_tensor([x[:2], x[:3]])\n"
            "    (ragged.relu().to_padded_tensor(0) + 1).cpu()",
            "range",
        )
        self.assertEqual([kernel.get("range") for kernel in report["kernels"][-3:]], ["all"] * 3)
        self.assertEqual(report["kernels"][-1]["operator"], "aten::add")
        self.assertNotIn("Exception in RecordFunction", self.done.stderr)

    def test_the_sample_passes(self):
        done = self.warpsight(
            "run", "--functional", "--no-log", sys.executable, SOURCE / "samples/transformer/block.py"
        )
        self.assertEqual(done.stdout, "PASS\n")

    @needs_viewer
    def test_five_clicks_lead_from_the_samples_log_to_a_measured_gain(self):
        self.warpsight("run", "-o", "block.h5", sys.executable, SOURCE / "samples/transformer/block.py")
        variables = {**os.environ, "WARPSIGHT_TEST_BLOCK": str(Path("block.h5").resolve())}
        subprocess.run([BUILD / "tests/bin/gui_tests", "--gtest_filter=*.FiveClicks*"], env=variables, check=True)


if __name__ == "__main__":
    main()
