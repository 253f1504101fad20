import csv
import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import h5py
import numpy as np


class Version1(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(
            shutil.copytree(Path(__file__).parent / "v1", Path(scratch.name) / "v1")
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


if __name__ == "__main__":
    unittest.main()
