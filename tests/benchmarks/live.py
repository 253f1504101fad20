#!/usr/bin/env python3
"""Measures what an attached viewer costs a run, and whether the simulator's memory grows with the run's length."""

import argparse
import os
import resource
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parents[2]
SMALL_GPU = ["--gpu", ROOT / "tests/compatibility/v1/gpu.toml"]
LAUNCHES = """ptx = "{ptx}"
buffers.x = {{ type = "f32", count = {count} }}
launch = [{{ kernel = "scale", grid = [{blocks}], block = [256], args = ["x", 1], repeat = {repeat} }}]
"""
TRACE_HEADER = """-kernel name = loop
-grid dim = ({blocks},1,1)
-block dim = (32,1,1)
-shmem = 0
-nregs = 32
-binary version = 90
-accelsim tracer version = 4
"""


def usage_of(run: subprocess.Popen[bytes]) -> resource.struct_rusage:
    _, status, usage = os.wait4(run.pid, 0)
    assert status == 0, "the run failed"
    return usage


class Bench:
    def __init__(self, warpsight: Path, folder: Path) -> None:
        self.warpsight, self.folder = warpsight, folder

    def start(self, *words: object) -> subprocess.Popen[bytes]:
        offscreen = os.environ | {"QT_QPA_PLATFORM": "offscreen", "XDG_CONFIG_HOME": str(self.folder)}
        command = [self.warpsight, *map(str, words)]
        return subprocess.Popen(
            command, cwd=self.folder, env=offscreen, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )

    def launches(self, blocks: int, repeat: int) -> Path:
        path = self.folder / "launch.toml"
        ptx = shutil.copy(ROOT / "tests/compatibility/v1/kernels.ptx", self.folder)
        path.write_text(LAUNCHES.format(ptx=ptx, count=256 * blocks, blocks=blocks, repeat=repeat))
        return path

    def trace(self, blocks: int, loads: int, launches: int) -> Path:
        with open(self.folder / "kernel-1.traceg", "w") as file:
            file.write(TRACE_HEADER.format(blocks=blocks))
            for block in range(blocks):
                file.write(f"#BEGIN_TB\nthread block = {block},0,0\nwarp = 0\ninsts = {loads}\n")
                file.writelines(f"0000 ffffffff 1 R4 LDG.E 1 R2 4 1 {n % 64 * 128:x} 4\n" for n in range(loads))
                file.write("#END_TB\n")
        path = self.folder / "kernelslist.g"
        path.write_text("kernel-1.traceg\n" * launches)
        return path


def viewer_cost(bench: Bench, pairs: int) -> None:
    """The two runs of a pair take turns on one core, so that whatever else slows the machine slows both alike."""
    changes = []
    for pair in range(pairs):
        logs = [f"{pair}-alone.h5", f"{pair}-watched.h5"][:: 1 if pair % 2 else -1]
        runs = {
            log: bench.start("run", "--threads", 1, "--paused", "-o", log, ROOT / "samples/tour/tour.toml")
            for log in logs
        }
        for log, run in runs.items():
            os.sched_setaffinity(run.pid, {min(os.sched_getaffinity(0))})
            while not (bench.folder / log).exists() and run.poll() is None:
                time.sleep(0.01)
        viewer = bench.start("view", f"{pair}-watched.h5")
        time.sleep(1)
        for log in logs:
            bench.start("ctl", log, "resume").wait()
        alone, watched = (usage.ru_utime + usage.ru_stime for usage in (usage_of(runs[log]) for log in sorted(logs)))
        assert viewer.poll() is None, "the viewer did not stay open"
        viewer.kill()
        viewer.wait()
        changes.append(watched / alone - 1)
        print(f"CPU seconds alone {alone:.2f}, watched {watched:.2f}", flush=True)
    print(f"a viewer's cost: median {median(changes):+.1%}, from {min(changes):+.1%} to {max(changes):+.1%}")


def memory(bench: Bench) -> None:
    def peak(target: Path) -> float:
        return (
            usage_of(bench.start("run", "--threads", 1, "--quiet", "-o", "run.h5", *SMALL_GPU, target)).ru_maxrss / 1024
        )

    print("| what grows | peak memory, MiB | with 8 times as much |\n| --- | ---: | ---: |")
    for name, target in {
        "launches of PTX, from 10,000": lambda times: bench.launches(1, 10_000 * times),
        "launches of a trace, from 10,000": lambda times: bench.trace(1, 1, 10_000 * times),
        "blocks of a trace, from 50,000": lambda times: bench.trace(50_000 * times, 1, 1),
        "one wave's instructions, from 400,000": lambda times: bench.trace(4, 100_000 * times, 1),
    }.items():
        short, long = (peak(target(times)) for times in (1, 8))
        print(f"| {name} | {short:.0f} | {long:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["viewer", "memory"])
    parser.add_argument("--pairs", type=int, default=5, help="of runs, with and without a viewer")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(args.build.resolve() / "bin/warpsight", Path(scratch))
        if args.what == "viewer":
            viewer_cost(bench, args.pairs)
        else:
            memory(bench)


if __name__ == "__main__":
    main()
