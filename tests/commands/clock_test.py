"""The SM clock falls while tensor cores work, and every figure in seconds follows it."""

import csv
import json
from pathlib import Path

from long_runs import SMALL_GPU, LongRunTest, settings
from rig import built, main, needs_viewer

# Half the clock, so that no tolerance can hide a figure that ignores it.
HALVED = settings("clock.core_mhz=1000", "clock.tensor_share=0.5", "clock.tensor_hold=512", "clock.dram_mhz=500")
LATENCY = settings("launch.kernel_latency=0", "launch.end_latency=0")


class TensorClock(LongRunTest):
    def printed(self, *options, launches=1, log="a.h5", status=0):
        done = self.run_small(*HALVED, *LATENCY, "-o", log, *options, built("tensor_clock.cu"), launches, status=status)
        return [float(line) for line in done.stdout.split()]

    def assert_close(self, value, expected, share=0.01):
        self.assertAlmostEqual(value, expected, delta=share * expected)

    def test_memory_keeps_its_time_and_so_takes_fewer_cycles(self):
        self.printed()
        plain, products = self.stats("a.h5")["kernels"][:2]
        self.assert_close(products["cycles"], plain["cycles"] / 2, 0.1)
        for kernel in plain, products:
            self.assertTrue(0.75 < kernel["metrics"]["dram.utilization"] <= 1, kernel["metrics"]["dram.utilization"])
        self.assert_close(products["metrics"]["dram.bandwidth"], plain["metrics"]["dram.bandwidth"], 0.05)

    def test_events_the_global_timer_and_the_log_agree(self):
        plain, products, low, _, recovered = self.printed()
        self.assert_close(products, plain, 0.05)
        self.assert_close(low, 500)
        self.assert_close(recovered, 1000)
        self.warpsight("export", "a.h5", "-o", "trace.json")
        spans = [event for event in json.loads(Path("trace.json").read_text())["traceEvents"] if "stream<" in event.get("name", "")]
        self.assert_close(spans[0]["dur"], plain, 0.001)
        self.assert_close(spans[1]["dur"], products, 0.001)
        self.assert_close(1e6 * self.stats("a.h5")["kernels"][1]["seconds"], products, 0.001)
        # The last three last 20,200 cycles each, and the first of them at half the clock.
        self.assert_close(1e6 * self.stats("a.h5")["kernel_seconds"], plain + products + 4 * 20.2, 0.03)

    def test_estimated_launches_take_the_time_of_their_samples(self):
        timed = self.printed(launches=16, log="full.h5")
        estimated = self.printed("--estimate", launches=16)
        self.assertIn("estimated", [kernel["timing"] for kernel in self.stats("a.h5")["kernels"][16:32]])
        self.assert_close(estimated[1], timed[1], 0.02)
        self.assert_close(self.stats("a.h5")["kernel_seconds"], self.stats("full.h5")["kernel_seconds"], 0.02)

    def test_a_resumed_run_keeps_the_time(self):
        whole = self.printed(launches=3, log="whole.h5")
        for launch in 4, 7:
            stop = self.stats("whole.h5")["kernels"][launch]["start_cycle"] + 100
            self.printed("--checkpoint-every", 1, "--max-cycles", stop, launches=3)
            resumed = self.warpsight("run", "--resume", "a.h5", "--max-cycles", 10**9)
            self.assertEqual([float(line) for line in resumed.stdout.split()][-3:], whole[-3:])
            self.assertEqual(self.stats("a.h5")["kernel_seconds"], self.stats("whole.h5")["kernel_seconds"])

    def test_diff_gives_the_time_if_only_one_run_lowers_its_clock(self):
        self.printed()
        self.warpsight("run", *SMALL_GPU, *HALVED, *settings("clock.tensor_share=1"), "-o", "b.h5", built("tensor_clock.cu"), 1)
        self.assertIn("kernel time in us", self.warpsight("diff", "a.h5", "b.h5").stdout)

    @needs_viewer
    def test_a_track_of_dram_never_passes_its_peak(self):
        self.printed()
        self.warpsight("plot", "a.h5", "-m", "dram.utilization", "-o", "track.csv")
        rows = list(csv.DictReader(line for line in Path("track.csv").read_text().splitlines() if not line.startswith("#")))
        self.assertTrue(0.8 < max(float(row["value"] or 0) for row in rows) < 1.1)


if __name__ == "__main__":
    main()
