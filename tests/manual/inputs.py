"""The files that the manual's commands take for granted, such as `spmv.h5` or `./program`. They are all small."""

import csv
import gzip
import re
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SMALL = ROOT / "tests/compatibility/v1"

PROGRAM = """__global__ void add(float* x) { x[threadIdx.x] += 1; }
int main() {
  float* x;
  cudaMalloc(&x, 128);
  add<<<1, 32>>>(x);
  return cudaDeviceSynchronize();
}
"""
SWEEP = """baseline = "gto"
benchmark = [{{ name = "mirror", command = ["{launch}"] }}, {{ name = "again", command = ["{launch}"] }}]
config = [{{ name = "gto" }}, {{ name = "lrr", set = {{ "sm.scheduler" = "lrr" }} }}]
"""


class Missing(Exception):
    """A command needs something that this machine lacks."""


def example(page, language, index=0):
    """A block of that language on a page of the manual."""
    return re.findall(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)[index]


def profile():
    """What the profiler measured for `vecadd small`, which stands in for every program."""
    with open(ROOT / "tests/validation/hardware/h100-workloads.csv") as file:
        return "".join(
            line for line in file if next(csv.reader([line]))[:2] in (["program", "size"], ["vecadd", "small"])
        )


def samples():
    """A few of the profiler's PM samples."""
    return "metric,ns,value\n" + "".join(f"pmsampling:dram__bytes_read.sum,{1500 * i},{i % 4 * 9000}\n" for i in range(5))


def write_script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


class Inputs:
    def __init__(self, folder, build, environment):
        self.folder, self.build, self.environment = folder, build, environment
        self.launch = shutil.copytree(SMALL, folder / ".small") / "launch.toml"

    def warpsight(self, *words):
        subprocess.run(["warpsight", *words], cwd=self.folder, env=self.environment, check=True, capture_output=True)

    def supply(self, name):
        """Makes the file that a word of a command names, if it is of a known kind and is not there."""
        path = self.folder / name
        for pattern, make in self.KINDS:
            if re.fullmatch(pattern, name) and not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                make(self, path)

    def log(self, path):
        # The names are those that an example of `diff --pair` uses.
        ptx = self.launch.with_name("kernels.ptx")
        kernel = "tiled" if path.stem == "after" else "naive"
        ptx.write_text((SMALL / ptx.name).read_text().replace("scale", kernel))
        self.launch.write_text((SMALL / self.launch.name).read_text().replace("scale", kernel))
        self.warpsight("run", "-o", path, *(["--detail", "0:"] if path.stem == "detail" else []), self.launch)

    def program(self, path):
        built = self.build / "tests/programs/cuda/vecadd"
        if not built.exists():
            raise Missing("nvcc")
        write_script(path, f"exec '{built}' small")

    def recipe(self, path):
        path.write_text(example("recipes.md", "toml"))
        self.supply("spmv.h5")

    def numbers(self, path):
        path.write_text(example("tables.md", "toml"))
        self.supply("results")

    def paper(self, path):
        """With the manual's recipe of panels."""
        self.supply("results")
        shutil.copytree(self.folder / "results", path / "results", ignore=shutil.ignore_patterns(".warpsight"))
        (path / "panels.recipe.toml").write_text(example("recipes.md", "toml", 1))

    def study(self, path):
        path.write_text(example("extending.md", "toml"))

    def sweep_folder(self, path):
        self.supply("schedulers.toml")
        self.warpsight("sweep", "schedulers.toml", "-o", path)

    def trace(self, path):
        path.mkdir()
        shutil.copy(ROOT / "tests/fuzz/seeds/trace/version4.traceg", path / "kernel-1.traceg")
        shutil.copy(ROOT / "tests/fuzz/seeds/trace/kernelslist.g", path)

    def aerialvision_log(self, path):
        path.write_bytes(gzip.compress(b"globalcyclecount: 100\nglobalinsncount: 32\nglobalcyclecount: 200\n"))

    KINDS = (
        (r"[\w/]+\.h5", log),
        (r"\./(add|my_program|program|solver|spmv)", program),
        (r"\w+\.cu", lambda self, path: path.write_text(PROGRAM)),
        (
            r"\w+\.ptx",
            lambda self, path: path.write_text((SMALL / "kernels.ptx").read_text().replace("mirror", "reduce")),
        ),
        (r"\w+\.csv", lambda self, path: path.write_text(profile())),
        (r"youngest\.cpp", lambda self, path: path.write_text(example("extending.md", "cpp"))),
        (r"study\.toml", study),
        (r"mine\.toml", lambda self, path: path.write_text(example("gpus.md", "toml"))),
        (r"figure\.toml|\w+\.recipe\.toml", recipe),
        (r"schedulers\.toml", lambda self, path: path.write_text(SWEEP.format(launch=self.launch))),
        (r"results", sweep_folder),
        (r"numbers\.toml", numbers),
        (r"paper", paper),
        (r"traces/?", trace),
        (r"gpgpusim\.config", lambda self, path: shutil.copy(ROOT / "tests/fuzz/seeds/config/gpgpusim.config", path)),
        (r"gpgpusim_visualizer\w*\.log\.gz", aerialvision_log),
    )
