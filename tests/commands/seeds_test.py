"""--seed moves what is arbitrary in the model, and nothing else."""

import csv
from pathlib import Path

from rig import CommandTest, main

COLD = ("--cold-caches",)
ONE_SLICE = (
    "--set",
    "sm.count=4",
    "--set",
    "dram.channels=1",
    "--set",
    "l2.slices_per_channel=1",
    "--set",
    "l2.partitions=1",
    "--set",
    "l2.size=1MiB",
)


class Seeds(CommandTest):
    def setUp(self):
        super().setUp()
        self.take("two_kernels.toml", "two_kernels.ptx")

    def totals(self, *options):
        stats = self.simulate(*COLD, *options, "two_kernels.toml")
        return stats["totals"] | {"time": stats["kernel_cycles"]}

    def test_seed_0_is_the_default_and_a_seed_repeats_on_any_number_of_threads(self):
        self.assertEqual(self.totals("--seed", 0), self.totals())
        self.assertEqual(self.totals("--seed", 7), self.totals("--set", "seed=7", "--threads", 3))

    def test_seeds_move_the_time_a_little_and_the_work_not_at_all(self):
        runs = [self.totals("--seed", seed) for seed in range(5)]
        times = {run["time"] for run in runs}
        self.assertGreater(len(times), 2)
        self.assertLess(max(times), 1.2 * min(times))
        self.assertEqual(len({(run["sm.warp_instructions"], run["l1.load_sectors"]) for run in runs}), 1)

    def test_with_one_slice_only_refresh_is_left_to_move(self):
        def times(*options):
            return {self.totals(*ONE_SLICE, *options, "--seed", seed)["time"] for seed in range(4)}

        self.assertGreater(len(times()), 1)
        self.assertEqual(len(times("--set", "dram.refresh_ns=0")), 1)

    def test_a_sweep_varies_it_either_way(self):
        head = f'options = {list(COLD)}\nbenchmark = [{{ name = "a", command = ["two_kernels.toml"] }}]\n'
        for folder, text in ("count", "seeds = 3"), ("list", "vary.seed = [0, 1, 2]"):
            Path("s.toml").write_text(head + text)
            self.warpsight("sweep", "s.toml", "-o", folder)
            rows = list(csv.DictReader(Path(folder, "results.csv").read_text().splitlines()))
            self.assertEqual([row["seed"] for row in rows], ["0", "1", "2"])
            self.assertEqual(int(rows[2]["kernel_cycles"]), self.totals("--seed", 2)["time"])
        Path("s.toml").write_text(head + "seeds = 3\nvary.seed = [0, 1]")
        self.assertIn("s.toml:3: give either", self.warpsight("sweep", "s.toml", "-o", "both", status=2).stderr)


main()
