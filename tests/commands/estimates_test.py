"""`--estimate`: its totals are right, unlike launches are timed, and every figure says what it is."""

import csv
import json
from pathlib import Path

from long_runs import LongRunTest
from rig import FILES, CommandTest, built, main, needs_viewer

SMALL_GPU = ("--set", "sm.count=16", "--set", "l2.size=2560KiB")
REPEATED = """ptx = "two_kernels.ptx"
buffers.p = { type = "u32", count = 1048576 }
launch = [{ kernel = "first", grid = 8, block = 256, args = ["p"], repeat = 30 }]
"""
COUNT_TO_SIX = """.version 8.0
.target sm_80
.address_size 64
.entry count(.param .u64 x) {
  .reg .u64 %x; .reg .u32 %n; .reg .pred %p;
  ld.param.u64 %x, [x]; ld.global.u32 %n, [%x]; add.u32 %n, %n, 1; st.global.u32 [%x], %n;
  setp.gt.u32 %p, %n, 6; @%p trap;
  ret;
}
"""


def rows_of(text):
    return list(csv.DictReader(text.splitlines()))


class Totals(CommandTest):
    def run_both(self, pattern, launches=40, kib=64, options=()):
        """The estimated run's statistics, once its results and its interval are seen to fit the full run's."""
        words = [*SMALL_GPU, *options, built("repeats.cu"), pattern, launches, kib]
        full = self.warpsight("run", "--threads", 1, "-o", "full.h5", *words)
        estimated = self.warpsight("run", "--threads", 3, "--estimate", "-o", "a.h5", *words)
        self.assertEqual(estimated.stdout, full.stdout)
        self.warnings = estimated.stderr
        self.full, stats = self.stats("full.h5"), self.stats("a.h5")
        low, high = stats["estimate"]["kernel_cycles_low"], stats["estimate"]["kernel_cycles_high"]
        self.assertTrue(low <= self.full["kernel_cycles"] <= high, (low, self.full["kernel_cycles"], high))
        self.assertLess(high - low, 0.08 * stats["kernel_cycles"])
        return stats

    def timings(self, stats):
        return [kernel["timing"] for kernel in stats["kernels"]]

    def test_like_launches_are_estimated_with_their_counts(self):
        for pattern in ("smooth", "graph", "copies"):
            with self.subTest(pattern):
                stats = self.run_both(pattern)
                self.assertGreater(stats["estimated_launches"], stats["timed_launches"])
                self.assertEqual(stats["totals"]["sm.warp_instructions"], self.full["totals"]["sm.warp_instructions"])

    def test_a_launch_whose_data_make_it_differ_is_timed(self):
        for pattern in ("surprise", "gather", "crowded"):
            with self.subTest(pattern):
                timings = self.timings(self.run_both(pattern))
                self.assertEqual(timings[13::17], ["timed", "timed"])
                self.assertIn("estimated", timings)

    def test_estimates_keep_up_with_work_that_grows(self):
        kernels = self.run_both("growing", launches=90)["kernels"]
        self.assertGreater(self.full["kernels"][-1]["cycles"], 1.1 * self.full["kernels"][6]["cycles"])
        self.assertIn("estimated", [kernel["timing"] for kernel in kernels])
        for kernel, timed in zip(kernels, self.full["kernels"], strict=True):
            # It and its samples may each be 2.5% from the first of their group.
            self.assertAlmostEqual(kernel["cycles"] / timed["cycles"], 1, delta=0.05)

    def test_launches_that_overlap_or_cannot_be_taken_back_are_timed(self):
        for pattern, reason in (("streams", "may overlap"), ("prints", "they print"), ("pinned", "the host's memory")):
            with self.subTest(pattern):
                stats = self.run_both(pattern, launches=12)
                self.assertIn(reason, self.warnings)
                if pattern != "prints":
                    self.assertEqual(set(self.timings(stats)), {"timed"})

    def test_it_estimates_among_the_chosen_launches(self):
        timings = self.timings(self.run_both("smooth", options=("--kernels", "10-29")))
        self.assertEqual(set(timings[:10] + timings[30:]), {"untimed"})
        self.assertEqual(set(timings[10:30]), {"timed", "estimated"})

    def test_a_fault_is_reported_as_in_a_full_run(self):
        errors = [
            self.warpsight("run", "--quiet", "--no-log", *SMALL_GPU, *more, built("order.cu"), "faults", status=3).stderr
            for more in ((), ("--estimate",))
        ]
        self.assertEqual(errors[0], errors[1])


class WithCheckpointsAndCaptures(LongRunTest):
    def test_a_resumed_run_has_the_statistics_of_an_unbroken_one(self):
        for options in (["--estimate"], ["--kernels", "2,25,39"]):
            with self.subTest(options):
                self.run_small(*options, "-o", "whole.h5", self.sums(40))
                self.run_small(*options, "--checkpoint-every", "1h", "--max-kernels", 21, "-o", "a.h5", "sums.toml")
                self.warpsight("run", "--resume", "a.h5", "--max-kernels", 100)
                whole, resumed = self.stats("whole.h5"), self.stats("a.h5")
                self.assertEqual({**resumed, "host": None}, {**whole, "host": None})

    def test_a_capture_has_the_memory_from_before_its_launch_and_warm_caches(self):
        Path("count.ptx").write_text(COUNT_TO_SIX)
        Path("count.toml").write_text(
            'ptx = "count.ptx"\nbuffers.x = { type = "u32", count = 1 }\n'
            'launch = [{ grid = 1, block = 1, args = ["x"], repeat = 6 }]\n'
        )
        for option, timing in (("--estimate", "estimated"), ("--functional", "untimed")):
            self.assertEqual(self.simulate(option, "--capture", "5=saved", "count.toml")["kernels"][5]["timing"], timing)
            self.assertEqual(self.simulate("saved")["kernels"][0]["metrics"]["dram.read_bytes"], 0)


class Marks(CommandTest):
    def setUp(self):
        super().setUp()
        self.take("two_kernels.ptx")
        Path("repeated.toml").write_text(REPEATED)
        self.estimated = self.simulate("--estimate", "repeated.toml")

    def text(self, *words):
        return self.warpsight(*words).stdout

    def test_tables(self):
        stats = self.estimated
        self.assertEqual(stats["kernel_cycles"], sum(kernel["cycles"] for kernel in stats["kernels"]))
        for by in ("kernel", "stream"):
            self.assertIn("(estimated)", self.text("stats", "a.h5", "--by", by).partition("\n\n")[2])
        self.assertRegex(self.text("stats", "a.h5"), r"Kernel time: .*, estimated to within [\d.]+% \(95%\)")
        (row,) = rows_of(self.text("stats", "a.h5", "--csv"))
        self.assertEqual(int(row["kernel_cycles_high"]), stats["estimate"]["kernel_cycles_high"])
        self.assertIn("Only the timed launches", self.text("stats", "a.h5", "--by", "buffer"))
        self.assertNotIn("estimate", self.simulate("repeated.toml", log="full.h5"))

    def test_lines_count_the_estimated_launches(self):
        self.simulate("repeated.toml", log="full.h5")
        tables = [self.text("stats", log, "--by", "line").partition("\n\n")[2] for log in ("a.h5", "full.h5")]
        instructions = [[line.split()[3] for line in table.splitlines()[1:]] for table in tables]
        self.assertEqual(instructions[0], instructions[1])

    def test_half_of_an_estimated_launch_has_half_its_counts(self):
        launch = next(kernel for kernel in self.estimated["kernels"] if kernel["timing"] == "estimated")
        half = launch["cycles"] // 2
        part = self.stats("a.h5", "--range", f"{launch['end_cycle'] - half}:{launch['end_cycle']}")
        counted = next(kernel for kernel in part["kernels"] if kernel["id"] == launch["id"])["metrics"]
        self.assertAlmostEqual(counted["sm.warp_instructions"], launch["metrics"]["sm.warp_instructions"] / 2, delta=1)

    def test_diff_says_when_a_change_is_within_the_margin(self):
        self.simulate("repeated.toml", log="full.h5")
        self.assertIn("so there may be no change at all", self.text("diff", "full.h5", "a.h5"))
        comparison = json.loads(self.text("diff", "full.h5", "a.h5", "--json"))
        self.assertEqual((comparison["same_work"], comparison["mark"]["b"]), (True, "estimated"))
        self.simulate("--set", "launch.kernel_latency=9000", "repeated.toml", log="slow.h5")
        self.assertRegex(self.text("diff", "slow.h5", "a.h5"), r"That is estimated, to within [\d.]+% of A \(95%\)\.")

    def test_sweeps(self):
        Path("s.toml").write_text('options = ["--estimate"]\n[[benchmark]]\nname = "a"\ncommand = ["repeated.toml"]\n')
        self.warpsight("sweep", "s.toml", "-o", "out", "--jobs", 1)
        (row,) = rows_of(Path("out/results.csv").read_text())
        self.assertEqual(int(row["estimated_launches"]), self.estimated["estimated_launches"])
        self.assertEqual(int(row["kernel_cycles_low"]), self.estimated["estimate"]["kernel_cycles_low"])

    def test_limits(self):
        launch = next(kernel for kernel in self.estimated["kernels"] if kernel["timing"] == "estimated")
        stats = self.simulate("--estimate", "--max-cycles", launch["end_cycle"] - 100, "repeated.toml")
        last = stats["kernels"][-1]
        self.assertEqual([last["id"], last["timing"], last["cut_short"]], [launch["id"], "estimated", True])
        self.assertEqual(len(self.simulate("--estimate", "--max-kernels", 20, "repeated.toml")["kernels"]), 20)
        most = self.estimated["totals"]["sm.warp_instructions"] * 41 // 60
        kernels = self.simulate("--estimate", "--max-instructions", most, "repeated.toml")["kernels"]
        self.assertEqual([len(kernels), kernels[-1]["cut_short"]], [21, True])

    def test_what_it_cannot_go_with(self):
        for other in (["--functional"], ["--report", "gpgpusim"]):
            self.assertIn("--estimate", self.warpsight("run", "--estimate", *other, "repeated.toml", status=2).stderr)
        errors = self.warpsight("run", "--estimate", "--no-log", FILES / "trace_empty_blocks").stderr
        self.assertIn("a trace cannot run untimed", errors)

    @needs_viewer
    def test_figures(self):
        for what, note in (("cycles:bars", "stimated"), ("sm.ipc", "tinted stretches are estimated")):
            self.warpsight("plot", "a.h5", "-m", what, "-o", "a.svg")
            self.assertIn(note, Path("a.svg").read_text())

    @needs_viewer
    def test_a_track_has_no_value_under_an_estimated_launch(self):
        launch = next(kernel for kernel in self.estimated["kernels"] if kernel["timing"] == "estimated")
        middle = (launch["start_cycle"] + launch["end_cycle"]) // 2
        self.warpsight("plot", "a.h5", "-m", "sm.ipc", "-o", "a.csv")
        rows = [row for row in rows_of(Path("a.csv").read_text()) if "IPC" in (row["track"] or "")]
        self.assertTrue(any(row["value"] for row in rows))
        self.assertFalse(any(row["value"] for row in rows if int(row["from_cycle"]) <= middle < int(row["to_cycle"])))


if __name__ == "__main__":
    main()
