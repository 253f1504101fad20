"""Programmatic dependent launches, where they meet threads, untimed launches, limits, hangs and figures."""

import csv
import json
import struct
from itertools import pairwise
from pathlib import Path

from rig import CommandTest, main, needs_viewer

BLOCKS, PREPARE, WORK, LINKS = 16, 6000, 12000, 4


class DependentLaunches(CommandTest):
    def chain(self, *options, programmatic=True, work=(WORK,) * LINKS, fill=0, status=0):
        """Runs kernels that pass numbers back and forth between two buffers, and returns the statistics."""
        self.take("relay.ptx")
        lines = ['ptx = "relay.ptx"']
        lines += [f'buffers.{name} = {{ type = "s32", count = {64 * BLOCKS}, fill = {fill}, save = "{name}.npy" }}' for name in "ab"]
        for index, cycles in enumerate(work):
            arguments = json.dumps([*("ab", "ba")[index % 2], PREPARE, cycles])
            lines += ["[[launch]]", f"grid = {BLOCKS}", "block = 64", f"args = {arguments}"]
            lines += [f"programmatic = {json.dumps(programmatic)}"]
        Path("chain.toml").write_text("\n".join(lines))
        self.said = self.warpsight("run", "--quiet", "-o", "a.h5", *options, "chain.toml", status=status).stderr
        return self.stats("a.h5")

    def assert_right(self):
        values = struct.unpack(f"{64 * BLOCKS}i", Path("a.npy").read_bytes()[-256 * BLOCKS :])
        self.assertEqual(set(values), {LINKS})

    @staticmethod
    def overlaps(stats):
        return [later["start_cycle"] < earlier["end_cycle"] for earlier, later in pairwise(stats["kernels"])]

    def test_preparation_hides_behind_the_kernel_before_and_overlaps_count_once(self):
        apart = self.chain(programmatic=False)
        self.assertEqual(self.overlaps(apart), [False] * 3)
        together = self.chain()
        self.assert_right()
        self.assertEqual(self.overlaps(together), [True] * 3)
        self.assertLess(together["kernel_cycles"], apart["kernel_cycles"] - 3 * PREPARE)
        self.assertGreater(together["kernel_cycles"], PREPARE + LINKS * WORK)
        self.assertEqual(together["kernel_cycles"], together["kernels"][-1]["end_cycle"])
        self.assertEqual(together["streams"][0]["kernel_cycles"], together["kernel_cycles"])

    def test_only_so_many_of_a_stream_are_under_way_at_once(self):
        stats = self.chain("--set", "launch.stream_overlap=1")
        self.assert_right()
        for earlier, later in pairwise(stats["kernels"]):
            self.assertEqual(later["start_cycle"], earlier["end_cycle"])
        self.assertEqual(self.overlaps(self.chain("--set", "launch.stream_overlap=2")), [True] * 3)

    def test_neither_threads_nor_sampling_change_a_result(self):
        runs = [self.chain("--threads", threads, "--sample-interval", sample) for threads, sample in ((1, 256), (3, 256), (2, 77))]
        for run in runs[1:]:
            self.assertEqual(run["kernels"], runs[0]["kernels"])

    def test_untimed_launches_wait_for_the_whole_kernel_and_are_waited_for(self):
        self.assertEqual(self.overlaps(self.chain("--functional")), [False] * 3)
        self.assert_right()
        self.assertEqual(self.overlaps(self.chain("--kernels", "0,2,3")), [False, False, True])
        self.assert_right()

    def test_cold_caches_keep_launches_apart_as_the_profiler_does(self):
        self.assertEqual(self.chain("--cold-caches")["kernels"], self.chain("--cold-caches", programmatic=False)["kernels"])

    def test_a_kernel_that_never_waits_still_ends_after_the_one_before(self):
        first, second = self.chain(work=(10 * WORK, 0))["kernels"]
        self.assertLess(second["active_cycles"], 2 * PREPARE)
        self.assertEqual(second["end_cycle"], first["end_cycle"])

    def test_a_limit_on_kernels_lets_the_last_one_end(self):
        stats = self.chain("--max-kernels", 2, status=None)
        self.assertEqual((stats["status"], [kernel["cut_short"] for kernel in stats["kernels"]]), ("limited", [False] * 2))

    def test_a_limit_on_cycles_cuts_both_short(self):
        stats = self.chain("--max-cycles", PREPARE + WORK, status=None)
        self.assertEqual([kernel["cut_short"] for kernel in stats["kernels"]], [True, True])

    def test_a_hang_is_blamed_on_the_kernel_that_is_waited_for(self):
        self.assertEqual(self.chain(fill=-1, status=3)["status"], "failed")
        self.assertLess(self.said.index("endless loop"), self.said.index("waits for the kernel before it"))

    def test_a_slow_end_is_no_hang(self):
        self.chain("--set", "launch.end_latency=200000")
        self.assert_right()

    @needs_viewer
    def test_a_figure_has_each_launch_at_its_own_time(self):
        kernels = self.chain()["kernels"]
        self.warpsight("plot", "a.h5", "-m", "kernels", "-o", "a.csv")
        rows = csv.DictReader(Path("a.csv").read_text().splitlines())
        drawn = [(int(row["from_cycle"]), int(row["to_cycle"])) for row in rows]
        self.assertEqual(drawn, [(kernel["start_cycle"], kernel["end_cycle"]) for kernel in kernels])


main()
