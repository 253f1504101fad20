"""Untimed launches give the same results on any number of threads, and warm the caches for timed ones."""

from rig import CommandTest, built, main

# So that arrays of a few MiB do not fit in L2.
SMALL_GPU = ("--set", "sm.count=16", "--set", "l2.size=2560KiB")


class Threads(CommandTest):
    def outcome(self, threads, *words, status=0):
        done = self.warpsight("run", "--threads", threads, "--quiet", "-o", "a.h5", *words, status=status)
        stats = self.stats("a.h5")
        messages = stats.pop("host")["messages"]
        return done.stdout, done.stderr, stats, messages

    def alike(self, *words, status=0):
        first = self.outcome(1, *words, status=status)
        for threads in (2, 7):
            self.assertEqual(self.outcome(threads, *words, status=status), first)
        return first

    def test_atomics_locks_scans_grids_printing_and_children(self):
        lines = self.alike("--functional", built("order.cu"))[0].splitlines()
        digests = [line.split() for line in lines if not line.startswith("thread")]
        self.assertEqual([error for _, error, _ in digests], ["0"] * 33)
        self.assertEqual(len({tuple(digest) for digest in digests}), 11)

    def test_the_first_fault_is_the_one_reported(self):
        self.assertIn("block 170,", self.alike("--functional", built("order.cu"), "faults", status=3)[1])

    def test_limits_end_it_at_the_same_point(self):
        for limit in (("--max-instructions", 600_000), ("--max-cycles", 2_000)):
            stats = self.alike("--functional", *limit, built("order.cu"))[2]
            self.assertEqual(stats["status"], "limited")

    def test_what_they_leave_in_the_caches(self):
        for pattern in ("smooth", "sweep", "gather"):
            self.alike(*SMALL_GPU, "--kernels", "2", built("repeats.cu"), pattern, 3, 2048)


class Warming(CommandTest):
    def last_launch(self, pattern, kib, *options):
        return self.simulate(*SMALL_GPU, *options, built("repeats.cu"), pattern, 4, kib)["kernels"][3]

    def test_a_timed_launch_takes_as_long_as_in_a_full_run(self):
        for case in [("smooth", 256), ("smooth", 4096), ("sweep", 512), ("sweep", 6144), ("constants", 16), ("copies", 256)]:
            with self.subTest(case):
                full, warmed = self.last_launch(*case), self.last_launch(*case, "--kernels", "3")
                self.assertAlmostEqual(warmed["cycles"] / full["cycles"], 1, delta=0.03)

    def test_what_fits_in_l2_is_not_read_from_dram_again(self):
        self.assertEqual(self.last_launch("sweep", 512, "--kernels", "3")["metrics"]["dram.read_bytes"], 0)

    def test_cold_caches_stay_cold(self):
        launch = self.last_launch("sweep", 512, "--kernels", "3", "--cold-caches")
        self.assertEqual(launch["metrics"]["dram.read_bytes"] - launch["metrics"]["tlb.walk_bytes"], 512 * 1024)


if __name__ == "__main__":
    main()
