"""Two small sweeps, run once for all the tests of a file that draws them."""

import csv
import functools
import math
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from rig import FILES, WARPSIGHT, CommandTest

LAUNCH = """ptx = "two_kernels.ptx"
buffers.p = {{ type = "u32", count = 1048576 }}
launch = [{{ kernel = "first", grid = {0}, block = 256, args = ["p"] }}]
"""
BENCHMARKS = {"a": 4, "b_1": 16, "c & d": 48}
HEAD = 'options = ["--cold-caches", "--set", "sm.count=4", "--set", "dram.channels=2", "--set", "l2.size=1MiB"]\n'
SWEEPS = {
    "seeds": """baseline = "stock"
seeds = 3
config = [{ name = "slow", set = { "dram.latency" = 2000 } }, { name = "stock" }, { name = "50% #1", set = { "dram.latency" = 140 } }]
""",
    "grid": """config = [{ name = "gto" }, { name = "lrr", set = { "sm.scheduler" = "lrr" } }]
vary = { "dram.latency" = [1000, 250], "l2.size" = ["1 MiB", "2 MiB"] }
""",
}
_scratch = tempfile.TemporaryDirectory()


@functools.cache
def _finished(name):
    folder = Path(_scratch.name)
    shutil.copy(FILES / "two_kernels.ptx", folder)
    text = HEAD + SWEEPS[name]
    for benchmark, blocks in BENCHMARKS.items():
        (folder / f"{blocks}.toml").write_text(LAUNCH.format(blocks))
        text += f'[[benchmark]]\nname = "{benchmark}"\ncommand = ["{blocks}.toml"]\n'
    (folder / f"{name}.toml").write_text(text)
    subprocess.run([WARPSIGHT, "sweep", folder / f"{name}.toml", "-o", folder / name], check=True, capture_output=True)
    return folder / name


def geomean(values):
    return math.exp(statistics.fmean(map(math.log, values)))


class SweepFigureTest(CommandTest):
    def use(self, name):
        """Copies a sweep here, and keeps its results.csv in `self.points`."""
        shutil.copytree(_finished(name), name, ignore=shutil.ignore_patterns(".warpsight"))
        self.points = list(csv.DictReader(Path(name, "results.csv").read_text().splitlines()))

    def column(self, metric, benchmark, config, **settings):
        """For each seed."""
        wanted = {"benchmark": benchmark, "config": config, **settings}
        return [float(point[metric]) for point in self.points if wanted.items() <= point.items()]

    def speedups(self, benchmark, config, baseline="stock"):
        before, after = (self.column("kernel_seconds", benchmark, name) for name in (baseline, config))
        return [old / new for old, new in zip(before, after, strict=True)]

    def text(self, ending, *words):
        self.warpsight("plot", *words, "-o", f"out.{ending}")
        return Path(f"out.{ending}").read_text()

    def rows(self, *words):
        return list(csv.DictReader(line for line in self.text("csv", *words).splitlines() if not line.startswith("# ")))

    def groups(self, *words):
        return {row.pop("group"): {key: float(cell or "nan") for key, cell in row.items()} for row in self.rows(*words)}

    def labels(self, *words):
        """Each piece of text in the figure, in the order of painting."""
        svg = ElementTree.fromstring(self.text("svg", *words))
        return [element.text for element in svg.iter("{http://www.w3.org/2000/svg}text") if element.text]

    def refusal(self, *words, output="none.pdf"):
        message = self.warpsight("plot", *words, "-o", output, status=2).stderr
        self.assertFalse(Path(output).exists())
        return message
