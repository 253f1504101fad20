"""The installed package gives what the commands print."""

import io
import re
import subprocess
import time
from pathlib import Path
from unittest import mock

import h5py
import numpy as np
import pandas as pd
import warpsight
from rig import SOURCE, WARPSIGHT, CommandTest, built, main, needs_viewer

SMALL = ("--cold-caches", "--set", "sm.count=4")


class PackageTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.take("two_kernels.toml", "two_kernels.ptx")

    def log(self, *options, name="a.h5"):
        self.simulate(*SMALL, *options, "two_kernels.toml", log=name)
        return warpsight.open(name)


class Frames(PackageTest):
    def test_they_have_the_columns_and_values_of_stats(self):
        self.simulate(built("../../programs/cuda/ranges.cu"), "nested")
        log = warpsight.open(Path("a.h5"))
        for by, frame in ("kernel", log.kernels), ("line", log.lines), ("buffer", log.buffers), ("range", log.ranges):
            printed = pd.read_csv(io.StringIO(self.warpsight("stats", "a.h5", "--csv", "--by", by).stdout))
            self.assertGreater(len(frame), 0)
            self.assertEqual(list(frame.columns), list(printed.columns))
            numbers = frame.select_dtypes("number")
            pd.testing.assert_frame_equal(numbers, printed[numbers.columns])
        self.assertEqual(log.totals["kernel_cycles"], self.stats("a.h5")["kernel_cycles"])

    def test_energy_is_in_joules_everywhere_and_warns_if_it_has_no_fit(self):
        log = self.log()
        joules = log.kernels["joules"].sum()
        self.assertAlmostEqual(log.evaluate("energy.joules") / joules, 1)
        self.assertAlmostEqual(log.samples("energy.joules", by="category", totals=True).sum().sum() / joules, 1)
        with h5py.File("a.h5") as file:
            stored = file["metrics/energy.joules"]
            self.assertAlmostEqual(stored[:].sum() * stored.attrs["scale"] / joules, 1)
        other = self.log("--gpu", "a100", name="b.h5")
        self.assertEqual(set(other.kernels["energy_mark"]), {"no fit"})
        with self.assertWarnsRegex(UserWarning, "energy_delay on a100: no fit"):
            other.evaluate("energy_delay")

    def test_an_untimed_launch_has_no_cycles(self):
        log = self.log("--kernels", 1)
        self.assertEqual(list(log.kernels["cycles"].isna()), [True, False])
        self.assertEqual(list(log.evaluate("cycles", by="kernel").isna()), [True, False])
        self.assertEqual(len(log.ranges), 0)

    def test_names_stay_text(self):
        launch = Path("two_kernels.toml")
        launch.write_text(
            launch.read_text().replace("first", "nan").replace("buffers.p", 'buffers."=1"').replace('"p"', '"=1"')
        )
        Path("two_kernels.ptx").write_text(Path("two_kernels.ptx").read_text().replace("first", "nan"))
        log = self.log()
        self.assertEqual((log.kernels["name"][0], log.buffers["name"][0]), ("nan", "=1"))

    def test_samples_add_up_to_the_totals(self):
        log = self.log("--sample-interval", 100)
        lengths = log.samples("cycles", totals=True)["cycles"]
        self.assertEqual(list(lengths.index), [0, *lengths.cumsum()[:-1]])
        with h5py.File("a.h5") as file:
            self.assertEqual(list(lengths.cumsum()), sorted(set(file["samples/end_cycle"][:]) - {0}))
        issued = log.samples("sm.warp_instructions", by="unit", totals=True)
        self.assertEqual(list(issued.columns), [f"SM {sm}" for sm in range(4)])
        self.assertEqual(issued.sum().sum(), log.totals["sm.warp_instructions"])
        np.testing.assert_allclose(
            log.samples("sm.ipc", by="unit").fillna(0).mul(lengths, axis="index"), issued, rtol=1e-6
        )
        states = log.samples("sm.warp_states", by="category", totals=True)
        self.assertEqual(states["long_scoreboard"].sum(), log.totals["sm.warp_states.long_scoreboard"])
        halves = [log.samples("sm.ipc", range=cycles) for cycles in [(None, 5050), (5050, None)]]
        pd.testing.assert_frame_equal(pd.concat(halves), log.samples("sm.ipc"))
        self.assertEqual(log.samples("sm.ipc", by="unit", range=(10**9, None)).shape, (0, 4))

    def test_formulas_follow_the_rows(self):
        log = self.log()
        for by, frame in ("kernel", log.kernels), ("line", log.lines), ("buffer", log.buffers):
            self.assertEqual(list(log.evaluate("32 * l1.load_sectors", by=by)), list(32 * frame["l1.load_sectors"]))
        self.assertEqual(log.evaluate("cycles"), log.kernels["cycles"].sum())
        self.assertEqual((log.settings["sm.count"], log.settings["sm.scheduler"]), (4, "gto"))

    def test_records_are_those_of_export(self):
        log = self.log("--detail", "0:5000")
        for records in "instructions", "accesses", "requests":
            self.warpsight("export", "a.h5", "--records", records, "-o", "a.csv")
            exported, frame = pd.read_csv("a.csv"), log.detail(records)
            self.assertEqual(list(frame.columns), list(exported.columns))
            self.assertEqual(
                (list(frame["cycle"]), list(frame["opcode"])), (list(exported["cycle"]), list(exported["opcode"]))
            )
        self.assertEqual(list(frame["address"]), [int(text, 16) for text in exported["address"]])
        self.assertEqual(list(frame["dram_cycle"].isna()), list(exported["dram_cycle"].isna()))

    def test_a_released_log_opens_though_its_run_was_killed(self):
        log = warpsight.open(SOURCE / "tests/compatibility/v1/transpose/killed.h5")
        self.assertEqual((log.status, log.kernels["cut_short"].iloc[-1]), ("interrupted", True))

    def test_bad_input_is_named(self):
        log = self.log()
        for action, cause in [
            (lambda: log.samples("sm.icp"), 'did you mean "sm.ipc"'),
            (lambda: log.samples("sm.ipc", by="sm"), "choose one of: chip"),
            (lambda: log.evaluate("sm.ipc", by="buffer"), "by buffer"),
            (lambda: log.stats(range=(9, 1)), "to a later one"),
            (log.detail, "--detail"),
            (lambda: warpsight.open("two_kernels.ptx"), "two_kernels.ptx"),
            (lambda: warpsight.open("."), "open_sweep"),
            (lambda: warpsight.open_sweep("."), "results.csv"),
        ]:
            self.assertRaisesRegex(warpsight.InputError, re.escape(cause), action)
        self.assertRaisesRegex(FileNotFoundError, "gone.h5", warpsight.open, "gone.h5")

    def test_a_live_log_grows(self):
        with subprocess.Popen(
            [WARPSIGHT, "run", "--quiet", *SMALL, "--break", "kernel 1", "-o", "a.h5", "two_kernels.toml"]
        ) as run:
            try:
                while not Path("a.h5").exists() and run.poll() is None:
                    time.sleep(0.01)
                log = next(log for log in warpsight.open("a.h5").follow(0.02) if log.status != "running")
                self.assertEqual((log.status, (~log.kernels["cut_short"]).sum()), ("paused", 1))
                self.assertIs(warpsight.open("./a.h5"), log)
                self.warpsight("ctl", "a.h5", "resume")
                self.assertEqual([log.status for log in log.follow(0.02)][-1], "finished")
            finally:
                run.kill()
        self.assertEqual(list(log.kernels["cycles"]), [kernel["cycles"] for kernel in self.stats("a.h5")["kernels"]])


class Sweeps(PackageTest):
    def setUp(self):
        super().setUp()
        Path("s.toml").write_text(f"""options = {list(SMALL)}
            benchmark = [{{ name = "007", command = ["two_kernels.toml"] }}, {{ name = "NA", command = ["gone.toml"] }}]
            vary = {{ "l1.latency" = [32, 900], seed = [0, 1] }}""")
        self.warpsight("sweep", "s.toml", "-o", "out", status=1)
        self.sweep = warpsight.open_sweep("out")

    def test_points_have_values_and_logs(self):
        self.assertEqual(list(self.sweep.results["benchmark"]), ["007"] * 4 + ["NA"] * 4)
        pd.testing.assert_series_equal(self.sweep.evaluate("kernel_cycles"), self.sweep.results["kernel_cycles"])
        settings = self.sweep.log("007", where={"l1.latency": 900}).settings
        self.assertEqual((settings["l1.latency"], settings["seed"]), (900, 0))
        self.assertRaisesRegex(warpsight.InputError, "say which by: l1.latency", self.sweep.log, "007")
        self.assertRaisesRegex(warpsight.InputError, "it is failed", self.sweep.log, "NA", where={"l1.latency": 32})

    @needs_viewer
    def test_a_table_has_its_numbers(self):
        table = self.sweep.table("cycles", absolute=True, where={"seed": 1}, rename={"l1.latency=900": "slow"})
        self.assertEqual(list(table.data["slow"]), [self.sweep.results["kernel_cycles"][3]])
        self.assertIn("| slow |", table._repr_markdown_())
        self.assertIn(r"\toprule", table.latex)


@needs_viewer
class Figures(PackageTest):
    def test_one_is_what_plot_draws(self):
        figure = self.log().plot("sm.warp_states", "sm.ipc:heatmap", range=(3000, None), title="-x", greyscale=True)
        words = "-m", "sm.warp_states", "-m", "sm.ipc:heatmap", "--range", "3000:", "--title=-x", "--greyscale"
        self.warpsight("plot", "a.h5", *words, "-o", "a.png")
        self.assertEqual(figure._repr_png_(), Path("a.png").read_bytes())
        figure.save("b.pdf", recipe="b.toml")
        self.assertEqual(warpsight.plot("b.toml").png, figure.png)

    def test_panels_give_their_data_and_notes(self):
        figure = self.log("--kernels", 1).plot("sm.ipc", "cycles:bars")
        self.assertEqual(set(figure.data["panel"]), {"a", "b"})
        self.assertIn("(b) Untimed and left out: first.", figure.notes)

    def test_errors_are_raised_at_once(self):
        log = self.log()
        self.assertRaisesRegex(warpsight.InputError, "did you mean", log.plot, "sm.icp")
        with mock.patch.dict("os.environ", WARPSIGHT="", PATH=""):
            self.assertRaisesRegex(FileNotFoundError, "on PATH", log.plot, "sm.ipc")


main()
