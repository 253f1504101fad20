"""Only results are shown as results: not the time of untimed launches, nor of copies, nor of work that was cut short."""

import csv
import json
from pathlib import Path

from rig import CommandTest, built, main, needs_viewer

TWO_MACHINES = '[[config]]\nname = "stock"\n[[config]]\nname = "slow"\nset = { "dram.latency" = 20000 }\n'
SMALL_GPU = ("--set", "sm.count=8")


def benchmark(name, command="two_kernels.toml"):
    return f'[[benchmark]]\nname = "{name}"\ncommand = ["{command}"]\n'


def rows_of(text):
    return list(csv.DictReader(text.splitlines()))


class ResultsTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.take("two_kernels.toml", "two_kernels.ptx")

    def both(self, *options, log="a.h5"):
        return self.simulate("--cold-caches", *options, "two_kernels.toml", log=log)

    def sweep(self, text):
        Path("s.toml").write_text(text)
        self.warpsight("sweep", "s.toml", "-o", "out", "--jobs", 1)
        return rows_of(Path("out/results.csv").read_text())

    def table(self, *words):
        return rows_of(self.warpsight("stats", *words, "--csv").stdout)

    def diff(self, *logs):
        return json.loads(self.warpsight("diff", *logs, "--json").stdout)

    def bars(self, *words):
        """Each group's values. The figure's notes are left in `self.notes`."""
        self.warpsight("plot", *words, "-o", "bars.csv")
        lines = Path("bars.csv").read_text().splitlines()
        self.notes = "\n".join(line for line in lines if line.startswith("#"))
        rows = csv.reader(line for line in lines[1:] if not line.startswith("#"))
        return {row[0]: [float(cell) if cell else None for cell in row[1:]] for row in rows}

    def svg(self, *words):
        self.warpsight("plot", *words, "-o", "a.svg")
        return Path("a.svg").read_text()


class Untimed(ResultsTest):
    def test_it_has_no_cycles_or_rates_in_any_table(self):
        stats = self.both("--kernels", "second")
        first, second = stats["kernels"]
        self.assertEqual([first["timing"], second["timing"]], ["untimed", "timed"])
        self.assertEqual([first["cycles"], first["active_cycles"], first["metrics"]["sm.ipc"]], [None] * 3)
        self.assertEqual((stats["kernel_cycles"], stats["untimed_launches"]), (second["cycles"], 1))
        self.assertEqual(stats["totals"]["sm.ipc"], second["metrics"]["sm.ipc"])
        row = self.table("a.h5", "--by", "kernel")[0]
        self.assertEqual([row[key] for key in ("timing", "cycles", "sm.ipc", "l1.load_sectors")], ["untimed", "", "", ""])
        self.assertRegex(self.warpsight("stats", "a.h5", "--by", "kernel").stdout, r"first \(untimed\) +0 +0( +-){8}\n")

    def test_a_functional_run_has_no_time(self):
        self.assertNotIn(" cycles (", self.warpsight("run", "--functional", "-o", "a.h5", "two_kernels.toml").stderr)
        self.assertIsNone(self.stats("a.h5")["cycles"])
        self.assertIn("No launch was timed", self.warpsight("stats", "a.h5").stdout)
        (row,) = self.sweep('options = ["--functional"]\n' + benchmark("a"))
        self.assertEqual([row[key] for key in ("cycles", "kernel_cycles", "kernel_seconds", "sm.ipc")], [""] * 4)

    def test_diff_compares_only_what_both_timed(self):
        self.both(log="all.h5")
        timed = self.both("--kernels", 1, log="one.h5")["kernel_cycles"]
        self.assertNotRegex(self.warpsight("diff", "all.h5", "one.h5").stdout, r"first.*\d%")
        changes = self.diff("all.h5", "one.h5")
        self.assertEqual((changes["same_work"], changes["cycles"]), (False, {"a": None, "b": None}))
        cycles = {kernel["b"]["name"]: kernel["b"]["cycles"] for kernel in changes["kernels"]}
        self.assertEqual(cycles, {"first": None, "second": timed})
        self.assertNotIn("sm.warp_instructions", [metric["name"] for metric in changes["metrics"]])

    def test_a_trace_for_perfetto_gives_it_no_length(self):
        self.both("--kernels", 1)
        self.warpsight("export", "a.h5", "-o", "a.json")
        events = {event["name"]: event for event in json.loads(Path("a.json").read_text())["traceEvents"]}
        self.assertNotIn("dur", events["first (untimed)"])
        self.assertIn("dur", events["second"])

    @needs_viewer
    def test_it_has_no_bar(self):
        self.both(log="all.h5")
        self.both("--kernels", 1, log="one.h5")
        self.assertEqual(self.bars("all.h5", "one.h5", "-m", "cycles:bars")["first"], [1, None])
        self.assertIn("(untimed): one / first", self.notes)
        self.assertEqual(list(self.bars("one.h5", "-m", "cycles:bars")), ["second"])
        self.assertIn("first (untimed)", self.svg("one.h5", "-m", "kernels", "--no-fold"))


class CutShort(ResultsTest):
    def test_the_launch_and_its_run_are_marked(self):
        whole = self.both(log="all.h5")["kernels"]
        stats = self.both("--max-cycles", whole[1]["end_cycle"] - 500)
        self.assertEqual([stats["cut_short"], *(kernel["cut_short"] for kernel in stats["kernels"])], [True, False, True])
        self.assertIn("second (cut short)", self.warpsight("stats", "a.h5").stdout)
        self.assertNotRegex(self.warpsight("diff", "all.h5", "a.h5").stdout, r"second.*\d%")

    @needs_viewer
    def test_unequal_work_is_no_speedup(self):
        self.sweep('options = ["--max-cycles", "5000"]\n' + benchmark("a") + TWO_MACHINES)
        for words in ("-m", "1/cycles:bars"), ("-m", "cycles:bars", "--absolute"), ("-m", "cycles", "--against", "dram.latency"):
            self.assertIn("cut short", self.warpsight("plot", "out", *words, "-o", "a.csv", status=2).stderr)
        self.assertGreater(self.bars("out", "-m", "sm.ipc:bars")["a"][0], 0)
        self.assertIn("cut short", self.notes)

    @needs_viewer
    def test_runs_that_end_after_the_same_launch_are_compared(self):
        stock, slow = self.sweep('options = ["--max-kernels", "1"]\n' + benchmark("a") + TWO_MACHINES)
        speedup = int(stock["kernel_cycles"]) / int(slow["kernel_cycles"])
        self.assertAlmostEqual(self.bars("out", "-m", "1/cycles:bars")["a"][1], speedup, places=5)
        self.assertIn("cut short", self.notes)


class Rates(ResultsTest):
    def test_they_leave_out_copies(self):
        Path("copies").symlink_to(built("copies.cu"))
        (row,) = self.sweep('options = ["--cold-caches"]\n' + benchmark("a", "./copies"))
        stats = self.stats(f"out/{row['log']}")
        (kernel,) = stats["kernels"]
        self.assertEqual([int(row["kernel_cycles"]), stats["kernel_cycles"]], [kernel["cycles"]] * 2)
        self.assertLess(kernel["cycles"], int(row["cycles"]) / 2)
        self.assertAlmostEqual(float(row["kernel_seconds"]) * 1980e6, kernel["cycles"])
        for rate in "dram.bandwidth", "sm.ipc":
            others = [float(row[rate]), stats["totals"][rate], stats["streams"][0]["metrics"][rate]]
            self.assertEqual(others, [kernel["metrics"][rate]] * 3)

    def test_launches_that_overlap_count_once(self):
        stats = self.simulate(built("grow.cu"), "streams", 8)
        kernels = stats["kernels"]
        busy = set().union(*(range(kernel["start_cycle"], kernel["end_cycle"]) for kernel in kernels))
        self.assertEqual(stats["kernel_cycles"], len(busy))
        self.assertLess(len(busy), sum(kernel["cycles"] for kernel in kernels))

    @needs_viewer
    def test_the_tensor_peak_counts_warpgroups(self):
        self.simulate(*SMALL_GPU, built("wgmma_peak.cu", "-gencode=arch=compute_90a,code=compute_90a"))
        rate = self.bars("a.h5", "-m", "roofline")["mm"][1]
        # An H100's SM does 4,096 dense FP16 operations in a cycle, and its clock falls meanwhile. The roof is at the full clock.
        peak = 8 * 4096 * 1980e6 * 0.908
        self.assertTrue(0.8 * peak < rate <= peak, rate)
        self.assertIn("64.9 TFLOP/s", self.svg("a.h5", "-m", "roofline"))


@needs_viewer
class Bars(ResultsTest):
    def test_a_share_is_drawn_as_it_is_and_a_time_is_normalized(self):
        rows = self.sweep('options = ["--cold-caches"]\n' + benchmark("a") + '[vary]\n"l1.latency" = [32, 64]\n')
        self.assertAlmostEqual(self.bars("out", "-m", "sm.occupancy:bars")["a"][1], float(rows[1]["sm.occupancy"]))
        self.assertLess(self.bars("out", "-m", "l1.load_hits / l1.load_sectors:bars")["a"][0], 1)
        self.assertEqual(self.bars("out", "-m", "sm.occupancy:bars", "--normalize")["a"][0], 1)
        self.assertEqual(self.bars("out", "-m", "cycles:bars")["a"][0], 1)
        cycles = [int(row["kernel_cycles"]) for row in rows]
        self.assertEqual(self.bars("out", "-m", "cycles:bars", "--absolute", "--save-recipe", "r.toml")["a"], cycles)
        self.assertEqual(self.bars("r.toml")["a"], cycles)

    def test_a_baseline_of_zero_is_not_divided_by(self):
        self.both(log="cold.h5")
        self.simulate("two_kernels.toml", log="warm.h5")
        warm, cold = self.bars("warm.h5", "cold.h5", "-m", "dram.read_bytes:bars")["second"]
        self.assertEqual((warm, cold > 0), (0, True))
        self.assertIn("Not normalized", self.notes)

    def test_a_counter_that_the_baseline_lacks(self):
        Path("ray.toml").write_text('base = "h100"\n[sm.units.ray]\nlatency = 4\ninterval = 2\nopcodes = ["RAY"]\n')
        self.both(log="stock.h5")
        self.both("--gpu", "ray.toml", log="ray.h5")
        metric = "sm.unit_instructions.ray"
        self.assertEqual(self.bars("stock.h5", "ray.h5", "-m", f"{metric}:bars")["first"], [None, 0])
        self.assertIn(f"No {metric}: stock", self.svg("stock.h5", "ray.h5", "-m", metric))

    def test_cycles_of_different_clocks_give_no_speedup(self):
        self.both(log="fast.h5")
        self.both("--set", "clock.core_mhz=990", log="slow.h5")
        figure = self.svg("fast.h5", "slow.h5", "-m", "1/cycles:bars")
        self.assertNotIn("Speed-up", figure)
        self.assertIn("clocks differ", figure)
        self.assertIn("Speed-up", self.svg("fast.h5", "slow.h5", "-m", "1/seconds:bars"))
        self.assertLess(self.bars("fast.h5", "slow.h5", "-m", "1/seconds:bars")["geomean"][1], 1)
        self.assertRegex(self.warpsight("diff", "fast.h5", "slow.h5").stdout, r"^kernel time in us: .*\(\+")

    def test_slash_in_a_name(self):
        self.sweep(benchmark("a") + benchmark("rodinia / bfs") + TWO_MACHINES)
        bars = self.bars("out", "-m", "1/cycles:bars", "--save-recipe", "r.toml")
        self.assertEqual(bars["rodinia / bfs"], bars["a"])
        self.assertEqual(self.bars("r.toml"), bars)

    def test_forty_values_on_an_axis(self):
        self.sweep(f'options = {list(SMALL_GPU)}\n' + benchmark("a") + f'[vary]\n"l1.latency" = {list(range(30, 70))}\n')
        self.assertIn(">30<", self.svg("out", "-m", "cycles", "--against", "l1.latency"))
        self.assertIn("l1.latency=30", self.svg("out"))
        self.assertEqual(len(self.bars("out")["a"]), 40)


class SlowMemory(CommandTest):
    def test_warps_that_have_exited_and_wait_for_their_stores_are_no_hang(self):
        self.take("two_kernels.toml", "two_kernels.ptx")
        one_slice = "dram.channels=1", "l2.slices_per_channel=1", "l2.partitions=1", "l2.size=1MiB"
        stats = self.simulate("--cold-caches", *(word for one in one_slice for word in ("--set", one)), "two_kernels.toml")
        self.assertEqual(stats["status"], "finished")


main()
