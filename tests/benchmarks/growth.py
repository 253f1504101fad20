#!/usr/bin/env python3
"""Shows whether costs outgrow the job: each case runs at a count and at ten times that count. Needs nvcc.

Ten times the count may take ten times the CPU time. Memory may follow only what the job holds at once, so each case
says how much it may add for each further item. The status is 1 if a case is beyond either.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FILES = ROOT / "tests/commands/files"
FACTOR = 10
MOST_TIME_GROWTH = 1.5 * FACTOR  # Larger tables miss the host's caches more often.
NOISE_MIB = 40  # The log's buffers fill as a run gets longer.


@dataclass(frozen=True)
class Cost:
    seconds: float
    mib: float


@dataclass(frozen=True)
class Bench:
    """Commands run in `folder`."""

    warpsight: Path
    folder: Path

    def program(self, source: str) -> Path:
        built = self.folder / Path(source).stem
        if not built.exists():
            flags = ["-O3", "-arch=sm_90", "-lineinfo", "-lcuda", f"-L{self.warpsight.parents[1]}/lib/warpsight/stubs"]
            subprocess.run(["nvcc", FILES / source, "-o", built, *flags], check=True)
        return built

    def cost(self, *words: object) -> Cost:
        """The CPU time of a `warpsight` command and all that it starts, and the memory of the largest of them."""
        command = [str(word) for word in (self.warpsight, *words)]
        process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            sys.exit(f"{' '.join(command)} failed")
        return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)

    def run(self, *words: object) -> Cost:
        return self.cost("run", "--quiet", "--threads", 1, "-o", "run.h5", *words)


@dataclass(frozen=True)
class Case:
    name: str
    count: int
    measure: Callable[[Bench, int], Cost]
    kib_each: float = 0


def grow(mode: str, count: int, kib_each: float = 0) -> Case:
    return Case(mode, count, lambda bench, size: bench.run(bench.program("grow.cu"), mode, size), kib_each)


def big_module(bench: Bench, growing: str, count: int) -> None:
    subprocess.run([sys.executable, FILES / "big_module.py", growing, str(count)], cwd=bench.folder, check=True)


def module(growing: str, count: int, kib_each: float) -> Case:
    def measure(bench: Bench, size: int) -> Cost:
        big_module(bench, growing, size)
        return bench.run("big.toml")

    return Case(f"module-{growing}", count, measure, kib_each)


def reload(bench: Bench, count: int) -> Cost:
    big_module(bench, "lines", 1000)
    return bench.run(bench.program("reload.cu"), "big.ptx", count)


def reading(command: str, *options: str) -> Case:
    """Of a log with many launches, streams and buffers."""

    def measure(bench: Bench, size: int) -> Cost:
        bench.run(bench.program("grow.cu"), "streams-buffers", size)
        return bench.cost(command, "run.h5", *options)

    return Case(f"{command}-buffers", 1500, measure, kib_each=8)


def sweep(command: str, *options: str) -> Case:
    def measure(bench: Bench, points: int) -> Cost:
        for name in "two_kernels.toml", "two_kernels.ptx":
            shutil.copy(FILES / name, bench.folder)
        benchmark = '[[benchmark]]\nname = "a"\ncommand = ["two_kernels.toml"]\n'
        (bench.folder / "sweep.toml").write_text(f'{benchmark}[vary]\n"l1.latency" = {list(range(30, 30 + points))}\n')
        bench.cost("sweep", "sweep.toml", "-o", f"points{points}")
        return bench.cost(command, f"points{points}", *options)

    return Case(f"{command}-sweep", 40, measure, kib_each=10)


CASES = [
    module("kernels", 1000, kib_each=60),
    module("lines", 5000, kib_each=10),
    module("branches", 1000, kib_each=30),
    Case("modules-unloaded", 200, reload),
    grow("launches", 2000),
    grow("synced", 1000),
    grow("printf", 1000),
    grow("length", 300),
    grow("blocks", 20000),
    grow("buffers", 3000, kib_each=3),
    grow("buffers-used", 2000, kib_each=3),
    grow("pinned", 3000, kib_each=3),
    grow("managed", 3000, kib_each=3),
    grow("holes", 2000, kib_each=3),
    grow("malloc-free", 2000),
    grow("malloc-async", 2000, kib_each=1),
    grow("streams", 2000, kib_each=1),
    grow("streams-destroyed", 2000),
    grow("streams-buffers", 1500, kib_each=5),
    grow("events", 2000, kib_each=1),
    grow("handles-destroyed", 50000, kib_each=0.2),  # A stream keeps its number, for the log.
    grow("graph-chain", 5000, kib_each=3),
    grow("graph-wide", 5000, kib_each=3),
    grow("graph-large-blocks", 2000, kib_each=3),
    grow("graph-fills", 5000, kib_each=2),
    reading("stats", "--by", "buffer"),
    reading("plot", "-o", "figure.pdf"),
    reading("view", "--tab", "buffers", "--screenshot", "window.png"),
    sweep("plot", "-o", "figure.pdf"),
    sweep("view", "--screenshot", "window.png"),
]


def faults(case: Case, small: Cost, large: Cost) -> Sequence[str]:
    allowed_mib = small.mib + NOISE_MIB + case.kib_each * case.count * (FACTOR - 1) / 1024
    beyond = {"time": large.seconds > MOST_TIME_GROWTH * small.seconds, "memory": large.mib > allowed_mib}
    return [name for name, is_beyond in beyond.items() if is_beyond]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--warpsight", type=Path, default=ROOT / "build/bin/warpsight")
    parser.add_argument("names", nargs="*", help="of " + ", ".join(case.name for case in CASES))
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - {case.name for case in CASES}:
        parser.error(f"there is no case {', '.join(sorted(unknown))}")
    failed = False
    print(f"{'case':20}{'count':>8}{'s':>8}{'MiB':>7}{f's x{FACTOR}':>9}{f'MiB x{FACTOR}':>9}  outgrows the job in")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments.warpsight.resolve(), Path(folder))
        for case in CASES:
            if arguments.names and case.name not in arguments.names:
                continue
            small, large = case.measure(bench, case.count), case.measure(bench, FACTOR * case.count)
            found = faults(case, small, large)
            failed |= bool(found)
            figures = f"{small.seconds:8.2f}{small.mib:7.0f}{large.seconds:9.2f}{large.mib:9.0f}"
            print(f"{case.name:20}{case.count:8}{figures}  {', '.join(found)}".rstrip(), flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
