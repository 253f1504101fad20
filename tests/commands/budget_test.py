"""--log-budget holds, changes no total, and says what it leaves out."""

import csv
from pathlib import Path

from rig import CommandTest, main, needs_viewer

PTX = """.version 8.0
.target sm_70
.address_size 64
.visible .entry spin(.param .u32 turns) {
.reg .b32 %n; .reg .pred %p;
ld.param.u32 %n, [turns];
again: sub.u32 %n, %n, 1; setp.ne.u32 %p, %n, 0; @%p bra again;
ret;
}
"""
MIB = 1 << 20
LAUNCHES = 3000


class Budget(CommandTest):
    def run_both(self, launch, *options):
        """Returns the statistics with room for everything and with 1 MiB, and what the latter says it lacks."""
        Path("k.ptx").write_text(PTX)
        Path("k.toml").write_text(f'ptx = "k.ptx"\nlaunch = [{launch}]\n')
        words = "--set", "sm.count=8", "--set", "launch.kernel_latency=100", *options, "k.toml"
        whole = self.simulate(*words, log="whole.h5")
        small = self.simulate("--log-budget", "1MiB", *words)
        self.assertGreater(Path("whole.h5").stat().st_size, 3 * MIB)
        self.assertLess(Path("a.h5").stat().st_size, 1.6 * MIB)
        self.assertEqual(small["totals"], whole["totals"])
        self.assertEqual(whole["host"]["messages"], [])
        return whole, small, " ".join(message["text"] for message in small["host"]["messages"])

    def many_blocks(self):
        return self.run_both("{ grid = 100000, block = 32, args = [1] }")

    def test_many_blocks(self):
        whole, small, said = self.many_blocks()
        self.assertIn("are counted, but not listed", said)
        self.assertLessEqual(*({finding["rule"] for finding in each["findings"]} for each in (small, whole)))
        self.warpsight("share", "a.h5", "-o", "copy.h5")
        self.assertIn("left blocks out", self.warpsight("export", "copy.h5", "-o", "a.json").stderr)

    @needs_viewer
    def test_sms_whose_blocks_are_left_out_are_not_drawn_as_idle(self):
        self.many_blocks()
        self.assertIn("left blocks out", self.warpsight("plot", "a.h5", "-m", "blocks", "-o", "a.csv", status=2).stderr)
        self.warpsight("plot", "a.h5", "-m", "blocks", "--range", "0:5000", "-o", "a.csv")

    def test_many_launches_keep_their_cycles_and_share_their_counts(self):
        whole, small, said = self.run_both(f"{{ grid = 2, block = 32, args = [3], repeat = {LAUNCHES} }}")
        self.assertIn("launches are counted together", said)
        self.assertEqual(*([kernel["cycles"] for kernel in each["kernels"]] for each in (whole, small)))
        counts = [[kernel["metrics"]["sm.warp_instructions"] for kernel in each["kernels"]] for each in (whole, small)]
        self.assertEqual(*map(sum, counts))
        for exact, share in zip(*counts):
            self.assertAlmostEqual(share, exact, delta=2)
        rows = list(csv.DictReader(self.warpsight("stats", "a.h5", "--by", "kernel", "--csv").stdout.splitlines()))
        self.assertEqual((rows[0]["pooled"], rows[-1]["pooled"]), ("false", "true"))
        self.assertIn("(pooled)", self.warpsight("stats", "a.h5", "--by", "kernel").stdout)
        lines = self.stats("a.h5", "--by", "line")["lines"]
        last = [line["metrics"]["sm.warp_instructions"] for line in lines if line["kernel"] == LAUNCHES - 1]
        self.assertAlmostEqual(sum(last), counts[0][-1], delta=len(last) + 2)
        self.warpsight("share", "a.h5", "-o", "copy.h5")
        self.assertEqual(self.stats("copy.h5")["kernels"], small["kernels"])

    def test_detail(self):
        _, _, said = self.run_both("{ grid = 8, block = 256, args = [4000] }", "--detail", "0:1000000")
        self.assertIn("the detail ends at cycle", said)


main()
