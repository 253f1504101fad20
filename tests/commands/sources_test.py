"""A log shows source only against the lines that it was compiled from, and a copy for sharing shows none."""

import base64
import json
import os
import shutil
import socket
import subprocess
import time
import zlib
from pathlib import Path

import h5py
from rig import BUILD, SOURCE, CommandTest, built, main, needs_viewer

RUN = ("run", "--quiet", "--threads", 1, "--set", "sm.count=2", "-o", "a.h5")
HEADER = """__device__ inline void bump(int* tally) {
  tally[1] = tally[2] + 7;
}
"""
PROGRAM = """#include "../include/confidential.cuh"
namespace {
__global__ void k(int* payroll) {
  payroll[40] += 1;
  bump(payroll);
}
}
int main() {
  int* p;
  cudaMalloc(&p, 16);
  k<<<1, 1>>>(p);
  return cudaDeviceSynchronize();
}
"""


def age(path, seconds):
    os.utime(path, (time.time() - seconds,) * 2)


class Sources(CommandTest):
    def lines(self, *target):
        said = self.warpsight(*RUN, *target).stderr
        return said, self.warpsight("stats", "a.h5", "--by", "line").stdout

    def build(self):
        if not shutil.which("nvcc"):
            self.skipTest("there is no nvcc")
        for folder in "src", "include", "bin":
            Path(folder).mkdir()
        self.source, self.header = Path("src/confidential.cu"), Path("include/confidential.cuh")
        self.source.write_text(PROGRAM)
        self.header.write_text(HEADER)
        flags = ["-arch=sm_90", "-lineinfo", "-cudart", "shared", f"-L{BUILD}/lib/warpsight/stubs"]
        subprocess.run(["nvcc", *flags, "-o", "bin/k", self.source], check=True)

    def test_a_programs_source_and_headers_until_they_are_edited(self):
        self.build()
        said, shown = self.lines("bin/k")
        self.assertNotIn("has changed", said)
        self.assertIn("payroll[40] += 1", shown)
        self.assertIn("tally[2] + 7", shown)

        # An edit that moves no line is known by its time.
        age(self.source, 20)
        age("bin/k", 10)
        self.header.write_text(HEADER.replace("7", "8"))
        said, shown = self.lines("bin/k")
        self.assertIn("confidential.cuh has changed", said)
        self.assertIn("payroll[40] += 1", shown)
        self.assertNotIn("tally[2]", shown)

        # One that does is known even if the program has since been copied or linked again.
        self.source.write_text("#include <cstdio>\n" + PROGRAM)
        age("bin/k", 0)
        said, shown = self.lines("bin/k")
        self.assertIn("confidential.cu has changed", said)
        kinds = {Path(line["file"]).suffix for line in self.stats("a.h5", "--by", "line")["lines"]}
        self.assertEqual(kinds - {".cuh"}, {".ptx"})

    def test_kernels_that_macros_name_raise_no_alarm(self):
        said, shown = self.lines(built("kernels_of_macros.cu"))
        self.assertNotIn("has changed", said)
        self.assertIn("kernels_of_macros.cu:", shown)

    def test_a_checkout_raises_no_alarm_but_an_edit_does(self):
        shutil.copytree(SOURCE / "samples/coalescing", "sample")
        age("sample/coalescing.ptx", 3600)
        age("sample/coalescing.cu", 0)
        target = "--max-cycles", 9000, next(Path("sample").glob("*.toml"))
        said, shown = self.lines(*target)
        self.assertNotIn("has changed", said)
        self.assertIn("coalescing.cu:", shown)
        source = Path("sample/coalescing.cu")
        source.write_text("// a new comment\n// and another\n" + source.read_text())
        said, shown = self.lines(*target)
        self.assertIn("coalescing.cu has changed", said)
        self.assertNotIn("coalescing.cu:", shown)

    def all_text_of(self, path):
        with h5py.File(path) as log:
            events = log["events"][:].tobytes()
            packed = [json.loads(line) for line in events.splitlines() if b'"packed"' in line]
            unpacked = [zlib.decompress(base64.b64decode(event["lines"])) for event in packed]
            return b"".join([Path(path).read_bytes(), events, log["store/bytes"][:].tobytes(), *unpacked])

    def test_a_copy_for_sharing_has_the_counts_and_nothing_private(self):
        self.build()
        self.warpsight(*RUN, "--detail", "0:100000", "bin/k", "--password=opensesame")
        self.warpsight("share", "a.h5", "-o", "b.h5")
        private = ["opensesame", str(Path.cwd()), "confidential", "payroll", "tally", ".entry", "bin/k"]
        private.append(json.dumps(socket.gethostname()))
        for word in private:
            self.assertIn(word.encode(), self.all_text_of("a.h5"))
            self.assertNotIn(word.encode(), self.all_text_of("b.h5"))
        whole, shared = self.stats("a.h5", "--by", "line"), self.stats("b.h5", "--by", "line")
        self.assertEqual(shared["totals"], whole["totals"])
        self.assertEqual(*([kernel["cycles"] for kernel in each["kernels"]] for each in (whole, shared)))
        self.assertEqual(*(sorted(line["line"] for line in each["lines"]) for each in (whole, shared)))
        self.assertEqual(len(shared["host"]["messages"]), 1)  # The overrun's load and store share a line.

    @needs_viewer
    def test_a_copy_for_sharing_opens_in_the_viewer(self):
        self.warpsight("share", SOURCE / "tests/compatibility/v1/transpose/killed.h5", "-o", "b.h5")
        self.warpsight("view", "b.h5", "--tab", "source", "--screenshot", "b.png")


main()
