"""Sweeps as papers draw them. Expected values are worked out here from results.csv."""

import json
import math
import re
import statistics
from pathlib import Path

from rig import main, needs_viewer
from sweep_rig import BENCHMARKS, SweepFigureTest, geomean

T_FOR_THREE = 4.303


@needs_viewer
class Choosing(SweepFigureTest):
    def test_names_are_chosen_ordered_and_changed(self):
        self.use("seeds")
        words = [
            "--benchmark",
            "c & d,a",
            "--config",
            "slow",
            "--config",
            "stock",
            "--rename",
            "slow=k=2",
            "--rename",
            "a=A",
        ]
        groups = self.groups("seeds", "-m", "speedup", *words, "--errors", "none")
        self.assertEqual(
            {name: list(row) for name, row in groups.items()},
            {name: ["k=2", "stock"] for name in ("c & d", "A", "geomean")},
        )
        self.assertEqual(list(groups), ["c & d", "A", "geomean"])
        self.assertEqual(groups["A"]["stock"], 1, "the baseline need not come first")

    def test_a_baseline_that_is_left_out_still_divides_and_is_named(self):
        self.use("seeds")
        words = "seeds", "-m", "speedup", "--config", "slow"
        self.assertAlmostEqual(self.groups(*words)["a"]["slow"], geomean(self.speedups("a", "slow")), 6)
        self.assertIn("Speed-up over stock", " ".join(self.labels(*words)))
        over_slow = self.groups("seeds", "-m", "speedup", "--baseline", "slow")["a"]["stock"]
        self.assertAlmostEqual(over_slow, geomean(self.speedups("a", "stock", "slow")), 6)

    def test_suites_have_means_of_their_own(self):
        self.use("seeds")
        groups = self.groups("seeds", "-m", "speedup", "--suite", "Big=c & d,b_1")
        self.assertEqual(list(groups), ["c & d", "b_1", "Big geomean", "a", "geomean"])
        self.assertAlmostEqual(
            groups["Big geomean"]["slow"], geomean([groups[name]["slow"] for name in ("c & d", "b_1")]), 6
        )
        self.assertAlmostEqual(groups["geomean"]["slow"], geomean([groups[name]["slow"] for name in BENCHMARKS]), 6)
        harmonic = self.groups("seeds", "-m", "speedup", "--mean", "harmonic")["harmonic mean"]["slow"]
        self.assertAlmostEqual(harmonic, statistics.harmonic_mean([groups[name]["slow"] for name in BENCHMARKS]), 6)

    def test_a_filter_takes_sizes_as_they_are_typed_and_shortens_the_names(self):
        self.use("grid")
        groups = self.groups(
            "grid", "-m", "cycles:bars", "--absolute", "--where", "l2.size=2MB", "--where", "dram.latency=250"
        )
        settings = {"l2.size": "2 MiB", "dram.latency": "250"}
        self.assertEqual(
            groups["a"], {name: self.column("kernel_cycles", "a", name, **settings)[0] for name in ("gto", "lrr")}
        )

    def test_a_baseline_of_several_goes_with_each_runs_other_settings(self):
        self.use("grid")
        row = self.groups("grid", "-m", "cycles:bars", "--baseline", "dram.latency=250", "--where", "l2.size=1MiB")["a"]
        slow, fast = (
            self.column("kernel_cycles", "a", "lrr", **{"dram.latency": value})[0] for value in ("1000", "250")
        )
        self.assertAlmostEqual(row["lrr, dram.latency=1000"], slow / fast, 6)
        self.assertEqual(row["lrr, dram.latency=250"], 1)

    def test_what_matches_nothing_is_named(self):
        self.use("grid")
        for words, cause in [
            (["--benchmark", "z"], 'no benchmark "z"'),
            (["--config", "two_level"], 'no configuration "two_level"'),
            (["--baseline", "none"], 'no configuration "none"'),
            (["--where", "l2.size=3MiB"], "it is one of: 1 MiB; 2 MiB"),
            (["--where", "l2.sise=1MiB"], 'did you mean "l2.size"'),
            (["--rename", "lr=x"], 'no name "lr"'),
            (["--rename", "lrr=gto"], "would both be called"),
            (["--suite", "S=a,q"], 'no benchmark "q"'),
            (["--suite", "S=a", "--suite", "T=a"], "a is in two suites"),
        ]:
            self.assertIn(cause, self.refusal("grid", "-m", "speedup", *words))
        self.assertIn(
            "in this range", self.refusal(f"grid/{self.points[0]['log']}", "-m", "cycles:bars", "--range", "1:2")
        )
        next(Path("grid/a").glob("*/*.h5")).unlink()
        self.assertRegex(self.refusal("grid", "-m", "speedup"), r"grid/a/.*\.h5")


@needs_viewer
class Errors(SweepFigureTest):
    def setUp(self):
        super().setUp()
        self.use("seeds")

    def test_a_value_has_the_interval_of_its_mean(self):
        cycles = self.column("kernel_cycles", "b_1", "stock")
        mean, deviation = statistics.fmean(cycles), statistics.stdev(cycles)
        self.assertGreater(deviation, 0)
        for kind, high in (
            ("ci95", mean + T_FOR_THREE * deviation / math.sqrt(3)),
            ("sd", mean + deviation),
            ("range", max(cycles)),
        ):
            row = self.groups("seeds", "-m", "cycles:bars", "--absolute", "--errors", kind)["b_1"]
            self.assertAlmostEqual(row["stock"], mean, 1)
            self.assertAlmostEqual(row["stock high"], high, 1)

    def test_ratios_are_of_one_seed_and_the_mean_has_an_interval_too(self):
        groups = self.groups("seeds", "-m", "speedup")
        by_seed = [geomean(values) for values in zip(*(self.speedups(name, "slow") for name in BENCHMARKS))]
        for group, ratios in ("a", self.speedups("a", "slow")), ("geomean", by_seed):
            reach = math.exp(T_FOR_THREE * statistics.stdev(map(math.log, ratios)) / math.sqrt(3))
            self.assertAlmostEqual(groups[group]["slow low"], geomean(ratios) / reach, 6)
        self.assertEqual((groups["a"]["stock"], "stock low" in groups["a"]), (1, False))
        self.assertIn("Mean of 3 seeds; errors: 95%", Path("out.csv").read_text())

    def test_a_seed_that_failed_is_said(self):
        index = Path("seeds/points.json")
        index.write_text(
            json.dumps([point for point in json.loads(index.read_text()) if point["log"] != self.points[2]["log"]])
        )
        self.assertAlmostEqual(
            self.groups("seeds", "-m", "speedup")["a"]["slow"], geomean(self.speedups("a", "slow")[:2]), 6
        )
        self.assertIn("Mean of 2 to 3 seeds", Path("out.csv").read_text())

    def test_logs_with_one_label_are_seeds_of_one_bar(self):
        logs = [f"seeds/{point['log']}" for point in self.points[:6]]
        labels = [word for name in ["slow"] * 3 + ["stock"] * 3 for word in ("--label", name)]
        (row,) = self.groups(*logs, *labels, "-m", "speedup").values()
        self.assertAlmostEqual(row["stock"], geomean(self.speedups("a", "stock", "slow")), 6)


@needs_viewer
class Kinds(SweepFigureTest):
    def test_a_breakdown_is_as_tall_as_its_run_is_long(self):
        self.use("seeds")
        words = "seeds", "-m", "sm.warp_states:breakdown", "--where", "seed=0"
        bar = self.groups(*words, "--part", "loads=long_scoreboard", "--part", "busy=issued,math")["a / slow"]
        self.assertEqual(list(bar), ["loads", "busy", "other"])
        height = 1 / self.speedups("a", "slow")[0]
        self.assertAlmostEqual(sum(bar.values()), height, 5)
        loads, whole = (
            self.column(name, "a", "slow")[0] for name in ("sm.warp_states.long_scoreboard", "sm.warp_states")
        )
        self.assertAlmostEqual(bar["loads"], height * loads / whole, 5)
        self.assertIn("would count twice", self.refusal(*words, "--part", "x=memory", "--part", "y=drain"))
        self.assertIn('did you mean "long_scoreboard"', self.refusal(*words, "--part", "x=long_scorebord"))

    def test_formulas_stack_as_multiples_of_the_baselines_total(self):
        self.use("seeds")
        parts = ["--part", "DRAM=3e-11 * dram.read_bytes", "--part", "static=2 * seconds"]
        bar = self.groups("seeds", "-m", "breakdown", *parts, "--where", "seed=1")["b_1 / slow"]

        def joules(config):
            return 3e-11 * self.column("dram.read_bytes", "b_1", config)[1], 2 * self.column(
                "kernel_seconds", "b_1", config
            )[1]

        for name, own in zip(bar, joules("slow"), strict=True):
            self.assertAlmostEqual(bar[name], own / sum(joules("stock")), 5)

    def test_a_heatmaps_cell_is_the_mean_over_the_benchmarks(self):
        self.use("grid")
        words = "grid", "-m", "speedup", "--against", "dram.latency", "--against", "l2.size"
        cells = {
            (row["dram.latency"], row["l2.size"]): float(row["value"]) for row in self.rows(*words, "--config", "gto")
        }
        self.assertEqual(list(cells), [(latency, str(size << 20)) for size in (1, 2) for latency in ("250", "1000")])
        times = [self.column("kernel_seconds", name, "gto") for name in BENCHMARKS]
        self.assertAlmostEqual(cells["250", str(2 << 20)], geomean([own[0] / own[3] for own in times]), 6)
        self.assertIn("2 MiB", self.labels(*words, "--config", "gto"))
        self.assertIn("fall in one cell", self.refusal(*words))

    def test_the_pareto_front_has_what_nothing_beats_on_both_axes(self):
        self.use("seeds")

        def front(*words):
            rows = self.rows("seeds", "-m", "speedup:pareto", "--against", "dram.latency", *words)
            return {row["name"] for row in rows if row["pareto_front"] == "true"}

        self.assertEqual(front(), {"50% #1"})
        self.assertEqual(front("--better", "higher,higher"), {"50% #1", "stock", "slow"})

    def test_a_speedup_axis_has_a_tick_at_1_and_one_above(self):
        self.use("seeds")
        for words in ["--config", "50% #1"], ["--config", "slow"], ["--height", "1.3in"], ["--against", "dram.latency"]:
            ticks = [
                float(text)
                for text in self.labels("seeds", "-m", "speedup", *words)
                if re.fullmatch(r"\d(\.\d+)?", text)
            ]
            self.assertIn(1, ticks)
            self.assertGreater(max(ticks), 1)

    def test_each_benchmarks_line_has_a_colour_and_a_legend_entry(self):
        self.use("grid")
        words = "grid", "-m", "cycles", "--against", "dram.latency", "--where", "l2.size=1MiB"
        self.assertEqual(self.labels(*words)[-5:], [*BENCHMARKS, "gto", "lrr"])
        self.assertLessEqual(
            {"#0072b2", "#e69f00", "#009e73"}, set(re.findall(r'stroke="(#\w+)"', Path("out.svg").read_text()))
        )
        self.assertEqual(self.labels(*words, "--benchmark", "a", "--config", "gto")[-1], "a")


@needs_viewer
class Panels(SweepFigureTest):
    def setUp(self):
        super().setUp()
        self.use("seeds")

    def test_they_have_letters_and_one_legend(self):
        labels = self.labels(
            "seeds", "-m", "speedup", "-m", "sm.ipc:bars", "--panel-title", "Time", "--columns", 2, "--width", 7
        )
        self.assertEqual([labels.count(text) for text in ("(a)", "(b)", "Time", "slow", "b_1")], [1, 1, 1, 1, 2])

    def test_an_axis_that_is_shared_is_labelled_once(self):
        one_column = "seeds", "-m", "speedup", "-m", "cycles:bars"
        self.assertEqual(self.labels(*one_column).count("b_1"), 1)
        self.assertEqual(self.labels(*one_column, "--separate-axes").count("b_1"), 2)
        labels = self.labels("seeds", "-m", "speedup", "--each", "benchmark", "--style", "acm-wide")
        self.assertEqual([labels.count(text) for text in ("(c)", "Speed-up", "0")], [1, 1, 1])
        labels = self.labels("seeds", "-m", "speedup", "--each", "config")
        self.assertEqual([labels.count(text) for text in ("(b)", "(c)")], [1, 0], "the baseline has no panel")

    def test_tracks_and_charts_mix_and_a_recipe_gives_the_same_bytes(self):
        words = [
            "-m",
            "kernels",
            "-m",
            "sm.ipc:line",
            "-m",
            "speedup",
            "-m",
            "sm.warp_states:breakdown",
            "--benchmark",
            "a",
        ]
        self.warpsight("plot", "seeds", *words, "--rename", "slow=Slow", "-o", "a.pdf", "--save-recipe", "r.toml")
        self.warpsight("plot", "r.toml", "-o", "b.pdf")
        self.assertEqual(Path("a.pdf").read_bytes(), Path("b.pdf").read_bytes())
        labels = self.labels("r.toml")
        self.assertIn("(c)", labels)
        self.assertNotIn("(d)", labels)

    def test_recipes_make_a_panel_each(self):
        for name, metric in ("a", "speedup"), ("b", "sm.ipc"):
            Path(f"{name}.toml").write_text(
                f'figure.logs = ["seeds"]\nchart.metric = "{metric}"\nselect.configs = ["slow"]'
            )
        self.assertEqual(
            list(self.groups("a.toml", "b.toml")["a"])[:2], ["Speed-up over stock", "IPC (instructions/cycle)"]
        )

    def test_a_panel_that_is_too_small_or_wrong_is_named(self):
        two = "seeds", "-m", "speedup", "-m", "sm.ipc:bars"
        self.assertRegex(self.refusal(*two, "--columns", 2, "--width", "1.5in"), r"panel \(.\): it is too small")
        self.assertRegex(self.refusal(*two, "--height", "1.2in"), r"panel \(.\): it is too small")
        self.assertRegex(self.refusal("seeds", "-m", "speedup", "-m", "sm.icp:bars"), r'panel \(b\): .*"sm.ipc"')


main()
