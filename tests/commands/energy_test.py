"""Energy and power in every report, with their marks."""

import csv
import io
import json
from pathlib import Path

from long_runs import SMALL_GPU, LongRunTest, settings
from rig import FILES, SOURCE, built, main, needs_viewer

# Only the board's 100 W, whatever runs.
CONSTANT = """[energy]
base_watts = 100
sm_watts = 0
channel_watts = 0
core_voltage = 1e-9
l2_voltage = 1e-9
dram_voltage = 1e-9
"""


class EnergyTest(LongRunTest):
    def energy_of(self, *options, repeat=2, log="a.h5"):
        return self.simulate(*SMALL_GPU, *options, self.sums(repeat), log=log)

    def rows(self, *options, log="a.h5"):
        return list(csv.DictReader(io.StringIO(self.warpsight("stats", log, "--csv", *options).stdout)))

    def assert_close(self, value, expected, share=1e-6):
        self.assertAlmostEqual(float(value), expected, delta=share * expected)

    def constant(self):
        Path("constant.toml").write_text(CONSTANT)
        return "--gpu", "constant.toml"


class Reports(EnergyTest):
    def test_a_constant_power_comes_out_in_joules_watts_and_joule_seconds(self):
        run = self.energy_of(*self.constant())
        seconds = run["kernel_seconds"]
        self.assert_close(run["totals"]["power.watts"], 100)
        self.assert_close(run["totals"]["energy.joules"]["static"], 100 * seconds)
        self.assert_close(run["kernel_joules"], 100 * seconds)
        self.assert_close(run["energy_delay"], 100 * seconds**2)
        self.assert_close(run["kernels"][1]["joules"], 100 * run["kernels"][1]["seconds"])
        (row,) = self.rows()
        self.assert_close(row["energy.joules.static"], 100 * seconds)
        self.assert_close(row["energy_delay"], 100 * seconds**2)
        self.assertRegex(self.warpsight("stats", "a.h5").stdout, r"Energy in that time: [\d.]+ [um]J at 100 W")

    def test_lines_have_the_energy_of_their_events(self):
        totals = self.energy_of()["totals"]["energy.joules"]
        lines = self.stats("a.h5", "--by", "line")["lines"]
        for component in totals.keys() - {"static", "active"}:
            self.assert_close(sum(line["metrics"]["energy.joules"][component] for line in lines), totals[component])
        load = max(lines, key=lambda line: line["metrics"]["energy.joules"]["dram"])
        self.assertIn("ld.global", Path("sums.ptx").read_text().splitlines()[load["line"] - 1])

    def test_ranges_have_the_energy_of_their_launches(self):
        self.simulate(*SMALL_GPU, *self.constant(), built("../../programs/cuda/ranges.cu"), "nested")
        ranges = [one for one in self.stats("a.h5", "--by", "range")["ranges"] if one["timed_launches"]]
        self.assertTrue(ranges)
        for one in ranges:
            self.assert_close(one["joules"], 100 * one["seconds"])

    def test_the_sample_interval_changes_no_energy(self):
        fine = self.energy_of("--sample-interval", 100)
        self.assertEqual(fine["totals"]["energy.joules"], self.energy_of(log="b.h5")["totals"]["energy.joules"])

    def test_diff_gives_energy_and_energy_delay(self):
        self.energy_of(*self.constant())
        self.energy_of(*self.constant(), "--set", "energy.base_watts=150", log="b.h5")
        text = self.warpsight("diff", "a.h5", "b.h5").stdout
        self.assertRegex(text, r"kernel energy: .*\(\+50.0%\)\nenergy-delay: .*\(\+50.0%\)")
        change = json.loads(self.warpsight("diff", "a.h5", "b.h5", "--json").stdout)
        self.assert_close(change["energy_delay"]["b"], 1.5 * change["energy_delay"]["a"])

    def test_a_log_from_before_energy_has_none(self):
        old = SOURCE / "tests/compatibility/v1/transpose/finished.h5"
        self.assertNotIn("kernel_joules", self.stats(old))
        self.energy_of()
        self.assertNotIn("kernel energy", self.warpsight("diff", old, "a.h5").stdout)

    def test_only_launches_over_the_limit_are_named(self):
        run = self.energy_of()
        self.assertEqual(run["energy"]["over_limit"], [])
        # The first launch reads from DRAM, and the second from L2.
        low, high = sorted(run["kernels"], key=lambda launch: launch["metrics"]["power.watts"])
        limit = (low["metrics"]["power.watts"] + high["metrics"]["power.watts"]) / 2
        done = self.run_small("-o", "b.h5", "--set", f"energy.limit_watts={limit}", "sums.toml")
        self.assertIn("Over the power limit", done.stderr)
        (stretch,) = self.stats("b.h5")["energy"]["over_limit"]
        self.assertEqual(stretch["launches"], [high["id"]])


class Marks(EnergyTest):
    def test_an_untimed_launch_has_no_energy(self):
        run = self.energy_of(*self.constant(), "--kernels", 1)
        self.assertIsNone(run["kernels"][0]["joules"])
        self.assertIsNone(run["kernels"][0]["metrics"]["energy.joules"]["static"])
        self.assertEqual(self.rows("--by", "kernel")[0]["joules"], "")
        self.assert_close(run["totals"]["energy.joules"]["static"], 100 * run["kernels"][1]["seconds"])
        self.assertIn("Energy in that time (partly timed)", self.warpsight("stats", "a.h5").stdout)

    def test_estimated_launches_have_the_energy_of_their_samples(self):
        estimated = self.energy_of("--estimate", repeat=40)
        self.assertGreater(estimated["estimated_launches"], 20)
        self.assert_close(estimated["kernel_joules"], self.energy_of(repeat=40, log="b.h5")["kernel_joules"], 0.03)
        self.assertIn("Energy in that time (estimated)", self.warpsight("stats", "a.h5").stdout)

    def test_a_gpu_with_no_fit_says_so_wherever_its_energy_is(self):
        self.assertEqual(self.energy_of(log="fitted.h5")["energy"]["mark"], "")
        self.assertEqual(self.energy_of("--gpu", "a100")["energy"]["mark"], "no fit")
        self.assertNotIn("no fit", self.warpsight("stats", "fitted.h5").stdout)
        for by in "kernel", "stream", "line":
            self.assertIn("energy (no fit)", self.warpsight("stats", "a.h5", "--by", by).stdout)
            self.assertEqual(self.rows("--by", by)[0]["energy_mark"], "no fit")
        self.assertIn("kernel energy (no fit for B)", self.warpsight("diff", "fitted.h5", "a.h5").stdout)

    @needs_viewer
    def test_figures_and_tables_say_so_too(self):
        self.energy_of(log="fitted.h5")
        self.energy_of("--gpu", "a100")
        for metric in "power.watts", "power.watts:stack", "energy.joules:bars", "energy_delay:bars":
            self.warpsight("plot", "fitted.h5", "a.h5", "-m", metric, "-o", "both.svg")
            self.assertIn("no fit", Path("both.svg").read_text().lower(), metric)
        self.warpsight("plot", "fitted.h5", "-m", "power.watts", "-o", "one.svg")
        self.assertNotIn("no fit", Path("one.svg").read_text().lower())


class Tracks(EnergyTest):
    @needs_viewer
    def test_power_over_time_is_the_sum_of_its_components(self):
        self.energy_of(*self.constant(), "--sample-interval", 500)
        for metric, part in ("power.watts", ""), ("power.watts:stack", "static"):
            self.warpsight("plot", "a.h5", "-m", metric, "-o", "power.csv")
            all_rows = csv.DictReader(Path("power.csv").read_text().splitlines())
            rows = [row for row in all_rows if row["unit"] == "W" and row["row"] == part]
            self.assertGreater(len(rows), 3)
            for row in rows:
                self.assert_close(row["value"], 100, 1e-4)


class Studies(EnergyTest):
    def test_a_plug_in_adds_its_own_costs_and_a_gpu_file_overrides_them(self):
        plugin = ("--plugin", FILES / "costly.cpp")
        run = self.energy_of(*plugin)
        issues, static = run["totals"]["sm.warp_instructions"], 4 * 0.5 * run["kernel_seconds"]
        self.assert_close(run["totals"]["energy.joules"]["costly"], 5e-12 * issues + static, 1e-4)
        run = self.energy_of(*plugin, *settings("energy.picojoules.costly.lookups=500"), log="b.h5")
        self.assert_close(run["totals"]["energy.joules"]["costly"], 500e-12 * issues + static, 1e-4)

    def test_a_sweep_of_the_sm_clock_leaves_a_loads_time_in_dram_as_it_was(self):
        # One block at a time, so that few loads queue, and no refresh for them to meet by chance.
        options = [*SMALL_GPU, *settings("sm.count=1", "sm.max_blocks=1", "dram.refresh_ns=0")]
        self.sums(repeat=1)
        Path("sweep.toml").write_text(
            f"options = {json.dumps(options)}\n[[benchmark]]\nname = 'sums'\ncommand = ['sums.toml']\n"
            "[vary]\n'clock.core_mhz' = [1980, 990]\n'sm.register_reads' = [2]\n"
        )
        self.warpsight("sweep", "sweep.toml", "-o", "results")
        full, half = csv.DictReader(Path("results/results.csv").read_text().splitlines())
        self.assert_close(half["mem.miss_cycles.dram"], float(full["mem.miss_cycles.dram"]) / 2, 0.15)
        self.assertLess(float(half["energy.joules.issue"]), float(full["energy.joules.issue"]))
        self.assertEqual(half["energy.joules.l2"], full["energy.joules.l2"])
        self.assert_close(half["energy_delay"], float(half["kernel_joules"]) * float(half["kernel_seconds"]))
        self.assertEqual(half["sm.register_reads"], "2")
        self.assertGreater(int(half["sm.register_reads.total"]), 2)

    @needs_viewer
    def test_the_table_of_a_sweep_of_clocks_lists_no_latency_that_only_follows_them(self):
        self.sums(repeat=1)
        Path("sweep.toml").write_text(
            f"options = {json.dumps(SMALL_GPU)}\n[[benchmark]]\nname = 'sums'\ncommand = ['sums.toml']\n"
            "[vary]\n'clock.core_mhz' = [1980, 990]\n'l2.latency' = [40, 50]\n"
        )
        self.warpsight("sweep", "sweep.toml", "-o", "results")
        self.warpsight("plot", "results", "-m", "settings", "-o", "gpu.csv")
        keys = [row[0] for row in csv.reader(Path("gpu.csv").read_text().splitlines()) if "." in row[0] and row[1:]]
        self.assertEqual(keys, ["clock.core_mhz", "l2.latency"])


if __name__ == "__main__":
    main()
