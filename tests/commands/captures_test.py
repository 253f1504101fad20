"""A capture repeats its launches alone, on any GPU, with what they found in memory and in the caches."""

import csv
import os
import shutil
from itertools import pairwise
from pathlib import Path

from long_runs import SAMPLES, SMALL_GPU, LongRunTest, settings
from rig import SOURCE, built, main

# It traps unless the tile at column 4 and row 1 of an array of 8 columns, which counts from 0, begins with 12.
TILE_PTX = """.version 8.0
.target sm_90
.address_size 64
.entry tile(.param .u64 map) {
  .reg .u64 %m; .reg .u32 %v; .reg .pred %p;
  .shared .align 128 .b8 box[32]; .shared .align 8 .b64 arrived;
  ld.param.u64 %m, [map];
  mbarrier.init.shared.b64 [arrived], 1;
  mbarrier.arrive.expect_tx.shared.b64 _, [arrived], 32;
  cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [box], [%m, {4, 1}], [arrived];
again:
  mbarrier.try_wait.parity.shared.b64 %p, [arrived], 0; @!%p bra again;
  ld.shared.u32 %v, [box]; setp.ne.u32 %p, %v, 12; @%p trap;
  ret;
}
"""
TILE = """ptx = "tile.ptx"
buffers.a = {{ type = "u32", count = [6, 8], fill = {fill} }}
tensor_maps.m = {{ buffer = "a", box = [2, 4] }}
launch = [{{ grid = 1, block = 1, args = ["m"] }}]
"""


def printed_by_kernels(done):
    return [line for line in done.stdout.splitlines() if line.startswith("gpu:")]


def work_of(kernels):
    return [(kernel["name"], kernel["metrics"]["sm.warp_instructions"]) for kernel in kernels]


class Programs(LongRunTest):
    def capture(self, launches, *options):
        return self.run_small("-o", "whole.h5", "--capture", f"{launches}=saved", *options, built("long_run.cu"), 2)

    def test_kernels_find_what_they_found_on_any_gpu_and_capturing_changes_nothing(self):
        plain = self.run_small("-o", "plain.h5", built("long_run.cu"), 2)
        whole = self.capture("range:features")
        self.assertEqual(whole.stdout, plain.stdout)
        self.assertEqual(self.stats("whole.h5")["kernels"], self.stats("plain.h5")["kernels"])
        self.assertEqual(len(printed_by_kernels(whole)), 2 * 8)
        plugin = ["--plugin", SAMPLES / "signature.cpp", *settings("l2.replacement=signature", "sm.count=16")]
        for options in SMALL_GPU, ["--functional"], ["--gpu", "a100"], plugin:
            alone = self.warpsight("run", "--no-log", *options, "saved")
            self.assertEqual(printed_by_kernels(alone), printed_by_kernels(whole), options)

    def test_each_kernel_can_be_captured_by_itself_also_without_timing(self):
        names = ["chase", "sample", "parent", "in_cluster", "with_host", "dependent"]
        captures = [word for name in names for word in ("--capture", f"{name}={name}")]
        for options in [], ["--functional"]:
            printed = printed_by_kernels(self.run_small("--no-log", *captures, *options, built("long_run.cu"), 2))
            for name in names:
                own = [line for line in printed if line.split()[1] == name.removeprefix("in_")]
                self.assertEqual(printed_by_kernels(self.run_small("--no-log", name)), own)

    def test_launches_overlap_as_they_did_and_keep_their_names(self):
        self.capture("range:round 1")
        self.run_small("-o", "a.h5", "saved")
        alone, whole = self.stats("a.h5", "--by", "line"), self.stats("whole.h5", "--by", "line")
        for run in alone, whole:
            run["kernels"].sort(key=lambda kernel: (kernel["start_cycle"], kernel["id"]))
        kernels = whole["kernels"][-len(alone["kernels"]) :]
        self.assertEqual(work_of(alone["kernels"]), work_of(kernels))
        overlaps = [
            [later["start_cycle"] < earlier["end_cycle"] for earlier, later in pairwise(launches)]
            for launches in (alone["kernels"], kernels)
        ]
        self.assertEqual(*overlaps)
        self.assertEqual(*({(line["file"], line["line"]) for line in run["lines"]} for run in (alone, whole)))
        ranges = self.stats("a.h5", "--by", "range")["ranges"]
        self.assertEqual([(one["name"], one["parent"]) for one in ranges], [("round 1", None), ("features", "round 1")])
        self.assertLess({"data", "seen", "node (2)"}, {one["name"] for one in self.stats("a.h5", "--by", "buffer")["buffers"]})

    def test_it_holds_the_source_and_only_the_memory_that_is_touched(self):
        self.capture("range:round 1")
        self.assertLess(Path("saved/capture.pack").stat().st_size, 1 << 20, "4 MiB of noise are never touched")
        self.run_small("-o", "a.h5", "saved")
        self.assertIn(b"__global__ void chase", Path("a.h5").read_bytes())

    def test_a_launch_that_does_not_fit_the_gpu_is_refused_by_name(self):
        self.capture("in_cluster")
        self.assertIn("in_cluster cannot run on", self.warpsight("run", *settings("sm.count=1"), "saved", status=2).stderr)

    def test_a_child_is_not_captured_without_its_parent(self):
        done = self.run_small("--no-log", "--capture", "child=saved", built("long_run.cu"), 1, status=2)
        self.assertIn("leaves out child", done.stderr)
        self.assertFalse(Path("saved").exists())


class Files(LongRunTest):
    def capture(self, launches="3-4", status=0):
        return self.run_small("-o", "whole.h5", "--capture", f"{launches}=saved", self.sums(), status=status)

    def test_the_caches_are_as_warm_as_they_were(self):
        self.capture()
        self.run_small("-o", "a.h5", "saved")
        self.run_small("-o", "cold.h5", "--cold-caches", "saved")
        first, alone, cold = self.stats("whole.h5")["kernels"][3], *(self.stats(log)["kernels"][0] for log in ("a.h5", "cold.h5"))
        # The 16 KiB of `x` fit in L2.
        self.assertEqual(alone["metrics"]["dram.read_bytes"], 0)
        self.assertGreaterEqual(cold["metrics"]["dram.read_bytes"], 16384)
        self.assertAlmostEqual(alone["cycles"] / first["cycles"], 1, delta=0.01)

    def test_a_tensor_map_finds_its_array_and_a_fault_is_repeated(self):
        Path("tile.ptx").write_text(TILE_PTX)
        for fill, status in ('"iota"', 0), (7, 3):
            Path("tile.toml").write_text(TILE.format(fill=fill))
            self.run_small("--no-log", "--capture", "0=saved", "tile.toml", status=status)
            self.assertEqual("tile.ptx:13" in self.run_small("--no-log", "saved", status=status).stderr, status == 3)

    def test_it_is_a_sweeps_workload(self):
        self.capture()
        Path("sweep.toml").write_text('[[benchmark]]\nname = "two"\ncommand = ["saved"]\n[vary]\n"l2.latency" = [100, 400]\n')
        self.warpsight("sweep", "sweep.toml", "-o", "out")
        with open("out/results.csv") as table:
            near, far = csv.DictReader(table)
        self.assertEqual(near["timed_launches"], "2")
        self.assertGreater(int(far["kernel_cycles"]), int(near["kernel_cycles"]))
        self.capture("3-5")
        self.assertIn("Running 2 of 2", self.warpsight("sweep", "sweep.toml", "-o", "out").stderr)

    def test_its_run_can_have_checkpoints(self):
        self.capture("1-3,6-9")
        self.run_small("-o", "once.h5", "saved")
        self.run_small("-o", "a.h5", "--checkpoint-every", 1, "--max-kernels", 5, "saved")
        self.warpsight("run", "--resume", "a.h5")
        self.assertEqual(self.stats("a.h5")["kernels"], self.stats("once.h5")["kernels"])

    def test_a_capture_that_fails_leaves_the_old_one(self):
        self.capture()
        before = Path("saved/capture.pack").read_bytes()
        self.run_small("--no-log", "--capture", "0=saved", "saved/", status=2)
        self.assertIn("nothing was saved", self.capture("99", status=2).stderr)
        self.assertEqual([(path.name, path.read_bytes()) for path in Path("saved").iterdir()], [("capture.pack", before)])

    def test_bad_requests_are_refused_before_the_run(self):
        os.mkdir("mine")
        Path("mine/notes.txt").write_text("keep")
        shutil.copy(SOURCE / "tests/fuzz/seeds/trace/version4.traceg", "kernel-1.traceg")
        for words, cause in (
            (["--capture", "3", self.sums()], "needs launches and a folder"),
            (["--capture", "7-3=saved", "sums.toml"], '--capture: "7-3" is not'),
            (["--capture", "3=mine", "sums.toml"], "has other files in it"),
            (["--capture", "3=saved", "--capture", "4=./saved", "sums.toml"], "cannot share a folder"),
            (["--capture", "3=saved", "--checkpoint-every", "1h", "sums.toml"], "cannot go with"),
            (["--capture", "0=saved", "kernel-1.traceg"], "a trace has no memory"),
        ):
            self.assertIn(cause, self.run_small("-o", "a.h5", *words, status=2).stderr)
        self.assertFalse(Path("a.h5").exists() or Path("saved").exists())

    def test_a_damaged_capture_is_refused(self):
        self.capture()
        file = Path("saved/capture.pack")
        whole = file.read_bytes()
        for damaged, cause in (
            (whole[:-50], "damaged"),
            (whole[:40] + bytes(8) + whole[48:], "damaged"),
            (whole.replace(b"capture 1", b"capture 2", 1), "format version 2"),
            (b"notes", "not a Warpsight capture"),
        ):
            file.write_bytes(damaged)
            self.assertIn(cause, self.run_small("--no-log", "saved", status=2).stderr)


if __name__ == "__main__":
    main()
