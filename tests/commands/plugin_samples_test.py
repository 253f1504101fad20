"""Each sample plug-in shows the effect that its paper published, on a workload where that should appear."""

import os

from rig import BUILD, SOURCE, CommandTest, built, main

SAMPLES = SOURCE / "samples/plugins"
ONE_SLICE = ["sm.count=1", "dram.channels=1", "l2.slices_per_channel=1", "l2.partitions=1", "l2.size=128KiB"]
os.environ["XDG_CACHE_HOME"] = str(BUILD / "tests/cache")


class Samples(CommandTest):
    def run_with(self, plugin, workload, *settings):
        options = [word for setting in settings for word in ("--set", setting)]
        return self.simulate("--plugin", SAMPLES / f"{plugin}.cpp", *options, built("locality.cu"), workload)

    def test_throttling_keeps_lines_in_l1_until_they_are_used_again(self):
        # 64 warps use 256 KiB at once. L1 holds the lines of 8, and L2 too few to help, so each miss goes to DRAM.
        chip = [*ONE_SLICE, "l1.capacity=32KiB"]
        usual = self.run_with("cache_conscious", "rows", *chip)
        throttled = self.run_with("cache_conscious", "rows", *chip, "sm.scheduler=cache_conscious")
        self.assertLess(usual["totals"]["l1.hit_rate"], 0.3)
        self.assertGreater(throttled["totals"]["l1.hit_rate"], 0.6)
        self.assertLess(throttled["kernel_cycles"], 0.5 * usual["kernel_cycles"])

    def test_throttling_does_nothing_where_no_line_is_lost(self):
        chip = ["sm.count=1", "l1.capacity=4MiB"]
        usual = self.run_with("cache_conscious", "rows", *chip)
        throttled = self.run_with("cache_conscious", "rows", *chip, "sm.scheduler=cache_conscious")
        self.assertEqual(throttled["totals"]["cache_conscious.lost_locality"], 0)
        self.assertEqual(throttled["kernel_cycles"], usual["kernel_cycles"])

    def test_a_small_kernel_need_not_wait_for_a_large_one(self):
        # 8 SMs hold 16 blocks: the large kernel has 25 waves, and on half the SMs the small one has 2.
        large, small = self.run_with("partition", "streams", "sm.count=8")["kernels"]
        self.assertGreater(small["cycles"], 0.9 * large["cycles"])
        shared_large, small = self.run_with("partition", "streams", "sm.count=8", "launch.placement=partition")["kernels"]
        self.assertLess(small["cycles"], 0.25 * large["cycles"])
        self.assertLess(shared_large["cycles"], 1.1 * large["cycles"], "it gets the whole chip back")

    def test_a_table_survives_a_scan(self):
        # A fifth of the reads go to the table, which fills half of L2. The scan between its rounds is twice L2's size.
        self.assertLess(self.run_with("signature", "scan", *ONE_SLICE)["totals"]["l2.hit_rate"], 0.01)
        self.assertLess(self.run_with("signature", "scan", *ONE_SLICE, "l2.replacement=srrip")["totals"]["l2.hit_rate"], 0.05)
        predicted = self.run_with("signature", "scan", *ONE_SLICE, "l2.replacement=signature")
        self.assertGreater(predicted["totals"]["l2.hit_rate"], 0.1, "most of the table's reads")

    def test_reuse_distance_tells_which_size_of_cache_would_hit(self):
        # 3,072 lines are 384 KiB, and are read three times. The sums and the page table add a line each.
        small = self.run_with("reuse_distance", "rounds", *ONE_SLICE, "l2.size=256KiB")["totals"]
        counts = {name: count for name, count in small["reuse_distance.l2"].items() if count}
        self.assertEqual(counts, {"<512 KiB": 2 * 3072, "first use": 3072 + 2})
        self.assertEqual(small["l2.read_hits"], 0)
        large = self.run_with("reuse_distance", "rounds", *ONE_SLICE, "l2.size=512KiB")["totals"]
        self.assertEqual(large["l2.read_hits"], 4 * 2 * 3072)

    def test_all_four_give_the_same_on_any_number_of_threads(self):
        options = [word for path in sorted(SAMPLES.glob("*.cpp")) for word in ("--plugin", path)]
        for setting in "sm.scheduler=cache_conscious", "launch.placement=partition", "l2.replacement=signature":
            options += ["--set", setting]
        options += ["--set", "l1.capacity=8KiB", "--set", "l2.size=5MiB", SOURCE / "samples/transpose/before.toml"]
        alone = self.simulate(*options)
        self.assertEqual(self.simulate("--threads", 3, "--sample-interval", 100, *options)["totals"], alone["totals"])

    def test_each_is_short_and_sees_only_the_api(self):
        for path in SAMPLES.glob("*.cpp"):
            lines = path.read_text().splitlines()
            self.assertLess(len(lines), 150, path)
            self.assertEqual([line for line in lines if line.startswith('#include "') and "engine/api/" not in line], [])


main()
