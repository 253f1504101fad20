#!/usr/bin/env python3
"""Measures what makes long runs short, on any command that `warpsight run` takes.

  long_runs.py threads --threads 2 16 -- ./sgemm_tiled full     how --functional scales
  long_runs.py warm --launches 5 9 -- ./bfs full                a launch after untimed ones, against a full run
  long_runs.py estimate -- python3 tests/benchmarks/generate.py 50    --estimate against --functional and a full run
"""

import argparse
import json
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Runner:
    warpsight: Path
    command: list[str]
    log: Path

    def seconds(self, threads: int, *options: str) -> float:
        start = time.perf_counter()
        words = [str(self.warpsight), "run", "--quiet", "--threads", str(threads), "-o", str(self.log), *options]
        subprocess.run([*words, *self.command], check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - start

    def stats(self) -> Any:
        return json.loads(subprocess.check_output([self.warpsight, "stats", self.log, "--json"]))


def compare_threads(runner: Runner, counts: list[int]) -> None:
    alone = runner.seconds(1, "--functional")
    print(f"1 thread: {alone:.2f} s")
    for threads in counts:
        seconds = runner.seconds(threads, "--functional")
        print(f"{threads} threads: {seconds:.2f} s, {alone / seconds:.1f} times as fast")


def compare_warm_starts(runner: Runner, threads: int, launches: list[int]) -> None:
    runner.seconds(threads, "--max-kernels", str(max(launches) + 1))
    full = runner.stats()["kernels"]
    for launch in launches:
        runner.seconds(threads, "--kernels", str(launch), "--max-kernels", str(launch + 1))
        cycles, expected = runner.stats()["kernels"][launch]["cycles"], full[launch]["cycles"]
        print(f"launch {launch}: {cycles:,} cycles, {expected:,} in a full run, {cycles / expected - 1:+.1%}")


def compare_estimate(runner: Runner, threads: int, in_full: bool) -> None:
    functional = runner.seconds(threads, "--functional")
    print(f"--functional: {functional:.1f} s", flush=True)
    seconds = runner.seconds(threads, "--estimate")
    stats = runner.stats()
    cycles, interval = stats["kernel_cycles"], stats["estimate"]
    print(f"--estimate: {seconds:.1f} s, {seconds / functional:.2f} times as long")
    print(f"  {stats['timed_launches']:,} launches timed, {stats['estimated_launches']:,} estimated")
    print(f"  {cycles:,} cycles, {interval['kernel_cycles_low']:,} to {interval['kernel_cycles_high']:,}", flush=True)
    if in_full:
        seconds = runner.seconds(threads)
        expected = runner.stats()["kernel_cycles"]
        print(f"all timed: {seconds:.1f} s, {expected:,} cycles; the estimate is off by {cycles / expected - 1:+.2%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["threads", "warm", "estimate"])
    parser.add_argument("--warpsight", type=Path, default=ROOT / "build/bin/warpsight")
    parser.add_argument("--threads", type=int, nargs="+", default=[1])
    parser.add_argument("--launches", type=int, nargs="+", default=[1], help="each is timed in a run of its own")
    parser.add_argument("--no-full-run", action="store_true", help="leaves out the run that times everything")
    parser.add_argument("command", nargs="+")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        runner = Runner(arguments.warpsight, arguments.command, Path(folder, "run.h5"))
        if arguments.what == "threads":
            compare_threads(runner, arguments.threads)
        elif arguments.what == "warm":
            compare_warm_starts(runner, arguments.threads[0], arguments.launches)
        else:
            compare_estimate(runner, arguments.threads[0], not arguments.no_full_run)


if __name__ == "__main__":
    main()
