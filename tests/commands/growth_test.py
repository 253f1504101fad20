"""A run's memory follows what the job holds at once. tests/benchmarks/growth.py measures larger jobs, and time too."""

import subprocess
import sys

from rig import FILES, CommandTest, built, main, needs_plain_build


@needs_plain_build
class Memory(CommandTest):
    def peak_of(self, *words):
        return self.peak_mib("run", "--threads", 1, "--quiet", "-o", "a.h5", *words)

    def test_wide_graph(self):
        self.assertLess(self.peak_of(built("grow.cu"), "graph-wide", 5000), 300)

    def test_ready_kernels_with_large_blocks(self):
        few, many = (self.peak_of(built("grow.cu"), "graph-large-blocks", count) for count in (1000, 6000))
        self.assertLess(many - few, 50)

    def test_freeing_touches_no_memory(self):
        self.assertLess(self.peak_of(built("grow.cu"), "holes", 20000), 100)

    def test_many_streams_and_buffers(self):
        self.assertLess(self.peak_of(built("grow.cu"), "streams-buffers", 1500), 250)

    def test_unloaded_modules(self):
        subprocess.run([sys.executable, FILES / "big_module.py", "lines", "1000"], check=True)
        self.assertLess(self.peak_of(built("reload.cu"), "big.ptx", 200), 200)

    def test_unmapping_untouched_memory(self):
        self.assertLess(self.peak_of(built("cuda/virtual_memory.cu"), "untouched_memory_costs_nothing"), 150)


class Counts(CommandTest):
    def test_each_of_many_ready_kernels_is_credited_with_its_own_work(self):
        kernels = self.simulate(built("grow.cu"), "streams-buffers", 400)["kernels"]
        self.assertEqual([kernel["metrics"]["l1.load_sectors"] for kernel in kernels], [4] * 400)
        buffers = self.stats("a.h5", "--by", "buffer")["buffers"]
        self.assertEqual(sum(buffer["metrics"].get("l1.load_sectors") == 4 for buffer in buffers), 400)


main()
