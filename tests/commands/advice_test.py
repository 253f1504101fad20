"""Eviction priorities, prefetch sizes and persisting windows reach L2, from PTX and from CUDA's calls."""

from rig import CommandTest, built, main

SMALL = 32 << 10
# An L2 of a quarter of the large array. Each way of all sets holds 16 KiB, and the small array fills two of them.
GPU = ["sm.count=2", "dram.channels=1", "l2.partitions=1", "l2.size=256KiB", "l2.indexing=modulo", "l1.capacity=8KiB"]


class Advice(CommandTest):
    def launches(self, *arguments):
        settings = [word for setting in GPU for word in ("--set", setting)]
        return [kernel["metrics"] for kernel in self.simulate(*settings, built("advice.cu"), *arguments)["kernels"]]

    def assert_kept(self, share, *arguments, within=0.0):
        with self.subTest(arguments):
            last = self.launches(*arguments)[-1]
            self.assertEqual(last["l2.read_sectors"], SMALL // 32)
            self.assertAlmostEqual(last["l2.read_hits"] / last["l2.read_sectors"], share, delta=within)

    def test_a_stream_pushes_ordinary_lines_out_unless_it_goes_first(self):
        self.assert_kept(0, "plain")
        self.assert_kept(1, "under_first")

    def test_each_kind_of_access_can_make_its_lines_persist(self):
        for way in ("last", "constant", "async", "bulk", "atomic", "prefetch"):
            self.assert_kept(1, way)

    def test_a_policy_holds_for_its_share_or_range(self):
        self.assert_kept(0.5, "half_last", within=0.1)
        self.assert_kept(0.25, "range_last")

    def test_windows_of_launches_streams_and_graphs(self):
        for way in ("launch_window", "stream_window", "captured_window", "node_window"):
            self.assert_kept(1, way)
        self.assert_kept(0.5, "half_window", within=0.1)

    def test_no_more_persists_than_is_set_aside(self):
        self.assert_kept(0.5, "last", 0)  # The card, too, always keeps one way.
        self.assert_kept(0.5, "launch_window", 16)
        self.assert_kept(1, "launch_window", 17)

    def test_lines_can_be_made_ordinary_again(self):
        self.assert_kept(0, "demoted")
        self.assert_kept(0, "reset")

    def test_the_counters_say_what_was_asked_and_what_it_brought(self):
        first, _, last = self.launches("last")
        self.assertEqual(first["l2.evict_last_sectors"], SMALL // 32)
        self.assertEqual(last["l2.persisting_hits"], SMALL // 32)
        self.assertEqual(self.launches("under_first")[1]["l2.evict_first_sectors"], (1 << 20) // 32)

    def test_discarded_lines_are_not_written_back(self):
        self.assertEqual(sum(launch["dram.write_bytes"] for launch in self.launches("stored")), SMALL)
        launches = self.launches("discarded")
        self.assertEqual(sum(launch["dram.write_bytes"] for launch in launches), 0)
        self.assertEqual(launches[1]["l2.discarded_sectors"], SMALL // 32)

    def test_a_prefetch_size_widens_each_miss(self):
        for launch, size in zip(self.launches("widen"), (64, 128, 256, 256), strict=True):
            self.assertEqual(launch["l2.read_sectors"], 16)
            self.assertEqual(launch["l2.widened_sectors"], 16 * (size - 64) // 32)
            self.assertGreaterEqual(launch["dram.read_bytes"], 16 * size)


if __name__ == "__main__":
    main()
