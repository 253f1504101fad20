import csv
import json
import os
import shutil
import subprocess
import tempfile
import tomllib
import unittest
from pathlib import Path

import h5py
import numpy as np


class StoredFiles(unittest.TestCase):
    stored = "v1"

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(
            shutil.copytree(Path(__file__).parent / self.stored, Path(scratch.name) / "v1")
        )

    def warpsight(self, *words):
        done = subprocess.run(
            [os.environ["WARPSIGHT"], *words],
            cwd=self.folder,
            capture_output=True,
            check=False,
            text=True,
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def assert_holds(self, new, old, place="stats"):
        """Keys may be added, but none may go or change."""
        if isinstance(old, dict):
            for key in old:
                self.assert_holds(new[key], old[key], f"{place}.{key}")
        elif isinstance(old, list):
            self.assertEqual(len(new), len(old), place)
            for index, pair in enumerate(zip(new, old)):
                self.assert_holds(*pair, f"{place}[{index}]")
        else:
            self.assertEqual(new, old, place)


class Version1(StoredFiles):
    def test_the_log_gives_all_that_it_gave(self):
        stats = {}
        for by in "line", "buffer":
            stats |= json.loads(self.warpsight("stats", "run.h5", "--json", "--by", by))
        self.assert_holds(stats, json.loads((self.folder / "stats.json").read_text()))
        with h5py.File(self.folder / "run.h5") as log:
            for name, counts in log["metrics"].items():
                total = stats["totals"][name]
                self.assertEqual(
                    counts[:].sum(),
                    sum(total.values()) if isinstance(total, dict) else total,
                    name,
                )

    def test_the_launch_file_computes_its_result_on_the_gpu_file(self):
        self.warpsight("run", "--gpu", "gpu.toml", "--no-log", "launch.toml")
        mirrored = (np.arange(8192) * 2.5).reshape(-1, 64)[:, ::-1].ravel()
        np.testing.assert_array_equal(np.load(self.folder / "y.npy"), mirrored)

    def test_the_gpu_file_sets_what_it_says(self):
        settings = {
            "sm": {
                "count": 4,
                "clusters": 2,
                "scheduler": "lrr",
                "units": {"ray": {"latency": 200, "interval": 4}},
            },
            "l1": {"latency": 40, "adaptive_carveout": True},
            "dram": {"channels": 2, "scheduler": "fcfs"},
            "launch": {"kernel_latency": 100, "block_latency": 1},
        }
        shown = json.loads(self.warpsight("gpus", "gpu.toml", "--json"))
        self.assert_holds(shown, {"l2_bytes": 1 << 20, "settings": settings})

    def test_the_sweep_runs_its_points(self):
        self.warpsight("sweep", "sweep.toml", "-o", "swept", "--jobs", "1")
        with open(self.folder / "swept/results.csv", newline="") as file:
            rows = [
                (row["config"], row["sm.scheduler"], row["status"])
                for row in csv.DictReader(file)
            ]
        self.assertEqual(
            rows,
            [
                (name, policy, "finished")
                for name in ("stock", "slow L1")
                for policy in ("gto", "lrr")
            ],
        )

    if os.environ["WARPSIGHT_GUI"] == "ON":

        def test_the_recipe_draws_its_figure(self):
            self.warpsight("plot", "recipe.toml", "-o", "figure.svg")
            figure = (self.folder / "figure.svg").read_text()
            for text in "Stored by 0.1", "Issued", "conflicts", 'width="88.9mm"':
                self.assertIn(text, figure)

        def test_the_layout_gives_its_tracks(self):
            self.warpsight(
                "view",
                "run.h5",
                "--layout",
                "layout.toml",
                "--screenshot",
                "window.png",
            )
            self.warpsight("plot", "layout.toml", "run.h5", "-o", "tracks.csv")
            rows = list(
                csv.DictReader((self.folder / "tracks.csv").read_text().splitlines())
            )
            self.assertEqual(len({row["track"] for row in rows}), 4)
            self.assertLessEqual({"mirror", "L2 slice 3"}, {row["row"] for row in rows})


class Version1Transpose(StoredFiles):
    stored = "v1/transpose"

    def check_log(self, name):
        stats = json.loads(self.warpsight("stats", f"{name}.h5", "--json", "--by", "line"))
        stats["launches"] = len(stats["kernels"])
        self.assert_holds(stats, json.loads((self.folder / f"{name}.json").read_text()))

    def rows(self, name):
        return list(csv.DictReader((self.folder / name).read_text().splitlines()))

    def test_the_logs_have_every_count_also_after_repair(self):
        for name, outcome in ("finished", "needs no repair"), ("killed", "repaired"):
            self.check_log(name)
            self.assertIn(outcome, self.warpsight("repair", f"{name}.h5"))
            self.check_log(name)
            with h5py.File(self.folder / f"{name}.h5") as log:
                issued = log["metrics/sm.warp_instructions"][:].sum()
            stored = json.loads((self.folder / f"{name}.json").read_text())
            self.assertEqual(issued, stored["totals"]["sm.warp_instructions"])

    def test_each_setting_keeps_its_meaning(self):
        for name in "gpu.toml", "gpu-full.toml":
            stored = tomllib.loads((self.folder / name).read_text())
            shown = json.loads(self.warpsight("gpus", name, "--json"))["settings"]
            if stored.pop("base", None):
                stored["l2"]["size"] = 25 << 20
            else:
                stored["xbar"]["sm_credits"] = stored["xbar"].pop("jammed_write_credits")
                stored["l2"]["atomic_miss_clocks"] = 1.11 * stored["l2"].pop("atomics_fetch_apart")
                old, pages = stored["tlb"], shown["tlb"]["entry_pages"]
                stored["tlb"] = {"page_bytes": old["region_bytes"] // pages, "fixed_walk_latency": old["walk_latency"]}
            self.assert_holds(shown, stored, name)

    def test_the_launch_file_runs_on_both_gpu_files(self):
        launch = self.folder / "launch.toml"
        launch.write_text(launch.read_text().replace("out = { ", 'out = { save = "out.npy", '))
        for gpu in "gpu.toml", "gpu-full.toml":
            self.warpsight("run", "--gpu", gpu, "-o", "new.h5", launch)
            np.testing.assert_array_equal(np.load(self.folder / "out.npy"), np.arange(128 * 128).reshape(128, 128).T)
            self.assertIn("transpose.cu:", self.warpsight("stats", "new.h5", "--by", "line"))

    def test_the_sweep_has_the_points_that_it_had(self):
        self.warpsight("sweep", "sweep.toml", "-o", "swept", "--jobs", "1")
        new, old = self.rows("swept/results.csv"), self.rows("results/results.csv")
        self.assertLessEqual(set(old[0]), set(new[0]))
        keys = "benchmark", "config", "l1.latency", "status", "log"
        self.assertEqual(*([[row[key] for key in keys] for row in rows] for rows in (new, old)))

    if os.environ["WARPSIGHT_GUI"] == "ON":

        def test_the_logs_and_the_sweeps_folder_are_drawn(self):
            for stored, tab in ("finished.h5", "pipeline"), ("killed.h5", "source"), ("results", None):
                self.warpsight("view", stored, "--screenshot", "window.png", *(["--tab", tab] if tab else []))
                self.warpsight("plot", stored, "-o", "figure.svg")
                self.assertIn("l1.latency=64" if tab is None else "transpose", (self.folder / "figure.svg").read_text())

        def test_the_recipe_gives_the_data_that_it_gave(self):
            self.warpsight("plot", "figure.recipe.toml", "-o", "new.csv")
            self.assert_holds(self.rows("new.csv"), self.rows("figure.csv"), "figure.csv")

        def test_the_layout_applies_to_a_new_log(self):
            self.warpsight("run", "--gpu", "gpu.toml", "-o", "new.h5", "launch.toml")
            self.warpsight("view", "new.h5", "--layout", "layout.toml", "--screenshot", "window.png")
            self.warpsight("plot", "layout.toml", "new.h5", "-o", "new.csv")
            self.assertEqual(*({row["track"] for row in self.rows(name)} for name in ("new.csv", "figure.csv")))


class Capture1(StoredFiles):
    stored = "capture1"

    def test_its_kernels_find_what_they_found_and_keep_their_names(self):
        printed = self.warpsight("run", "--threads", "1", "-o", "new.h5", "round").splitlines()
        self.assertEqual(printed, (self.folder / "printed.txt").read_text().splitlines())
        self.assertIn("features", self.warpsight("stats", "new.h5", "--by", "range"))


if __name__ == "__main__":
    unittest.main()
