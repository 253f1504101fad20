"""What the tests of checkpoints and captures share."""

import os

from rig import BUILD, SOURCE, CommandTest

SAMPLES = SOURCE / "samples/plugins"
os.environ["XDG_CACHE_HOME"] = str(BUILD / "tests/cache")


def settings(*texts):
    return [word for text in texts for word in ("--set", text)]


# Its L2 is smaller than the data of long_run.cu, so launches end with write-backs still queued.
SMALL_GPU = settings("sm.count=4", "sm.clusters=2", "dram.channels=2", "l2.size=128KiB")

SUMS_PTX = """.version 8.0
.target sm_80
.address_size 64
.visible .entry add(.param .u64 x) {
  .reg .b64 %rd<4>;
  .reg .b32 %r<5>;
  ld.param.u64 %rd1, [x];
  mov.u32 %r1, %tid.x;
  mov.u32 %r2, %ctaid.x;
  mad.lo.u32 %r3, %r2, 128, %r1;
  mad.wide.u32 %rd2, %r3, 4, %rd1;
  ld.global.u32 %r4, [%rd2];
  add.u32 %r4, %r4, %r3;
  st.global.u32 [%rd2], %r4;
  ret;
}
"""
SUMS = """ptx = "sums.ptx"
buffers.x = {{ type = "u32", count = 4096, fill = {fill}, save = "x.npy" }}
[[launch]]
grid = [32]
block = [128]
args = ["x"]
repeat = {repeat}
"""


class LongRunTest(CommandTest):
    def run_small(self, *words, status=0, **variables):
        return self.warpsight("run", "--threads", 1, *SMALL_GPU, *words, status=status, **variables)

    def sums(self, repeat=12, fill=1):
        """A launch file that adds each element's index to it, so many times."""
        with open("sums.ptx", "w") as ptx, open("sums.toml", "w") as launches:
            ptx.write(SUMS_PTX)
            launches.write(SUMS.format(repeat=repeat, fill=fill))
        return "sums.toml"
