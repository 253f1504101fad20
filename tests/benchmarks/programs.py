#!/usr/bin/env python3
"""Times whole runs: fixed costs, growth with the work, and the validation workloads part by part. Needs nvcc.

Of a workload's time on one thread, `start` is that of an empty kernel, `execution` what `--functional` adds to it (the
host program included), `timing` what `--no-log` adds to that, and `log` the rest.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path
from statistics import geometric_mean

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
WORKLOADS = ROOT / "tests/validation/workloads"


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    mib: float


@dataclass(frozen=True)
class Bench:
    warpsight: Path
    folder: Path

    @property
    def log(self) -> Path:
        return self.folder / "run.h5"

    def compile(self, source: Path) -> None:
        subprocess.run(["nvcc", "-O3", "-arch=sm_90", "-lineinfo", "-o", self.folder / source.stem, source], check=True)

    def cost(self, target: str, *options: str, threads: int = 1, logged: bool = True, runs: int = 1) -> Cost:
        """The best of `runs`."""
        program, *arguments = target.split()
        output = ["-o", str(self.log)] if logged else ["--no-log"]
        command = [str(self.warpsight), "run", "--quiet", "--threads", str(threads), *output, *options]
        return min(measure([*command, str(self.folder / program), *arguments]) for _ in range(runs))

    def stats(self) -> dict[str, dict[str, int]]:
        report = json.loads(subprocess.check_output([self.warpsight, "stats", self.log, "--json"]))
        return {"totals": report["totals"], "kernels": report["kernels"]}


def measure(command: list[str]) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{' '.join(command)} failed")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)


def fixed_costs(bench: Bench) -> float:
    """Returns the seconds of an empty kernel."""
    calibration = measure(["sh", "-c", "seq 1 20000000 | gzip -6"])
    empty = bench.cost("launches 1 0", runs=5)
    print(f"calibration: {calibration.seconds:.2f} s")
    print(f"an empty kernel: {empty.seconds:.3f} s")
    print(f"10,000 of them: {bench.cost('launches 10000 0').seconds:.2f} s")
    for once, tenfold in [("1 16384", "1 163840"), ("4 4096", "40 4096")]:
        small, large = (bench.cost(f"launches {shape}") for shape in (once, tenfold))
        print(f"launches and blocks from {once} to {tenfold}: {large.seconds / small.seconds:.1f} times as long, "
              f"{small.mib:.0f} to {large.mib:.0f} MiB", flush=True)  # fmt: skip
    subprocess.run([bench.warpsight, "run", "--quiet", "--no-log", "--functional", bench.folder / "calls"], check=True)
    return empty.seconds


def workloads(bench: Bench, targets: list[str], thread_counts: list[int], start: float) -> None:
    titles = ["M warp instructions/s", "start", "execution", "timing", "log", "`--functional`, M/s"]
    titles += [f"{threads} threads" for threads in thread_counts]
    print(f"\n| program | {' | '.join(titles)} |\n| --- |{' ---: |' * len(titles)}")

    def print_row(name: str, row: list[float]) -> None:
        rate, of_start, of_functional, of_unlogged, functional_rate, *speedups = row
        # Each run does all that the one before it does, so it is only noise if it took less time.
        ends = [min(end, 1) for end in accumulate([0, of_start, of_functional, of_unlogged, 1], max)]
        shares = [later - earlier for earlier, later in pairwise(ends)]
        cells = [f"{rate:.2f}", *(f"{share:.0%}" for share in shares), f"{functional_rate:.0f}"]
        print(f"| {name} | {' | '.join(cells + [f'{speedup:.1f}x' for speedup in speedups])} |", flush=True)

    rows = []
    for target in targets:
        whole = bench.cost(target).seconds
        alone = bench.stats()
        millions = alone["totals"]["sm.warp_instructions"] / 1e6
        unlogged = bench.cost(target, logged=False).seconds
        functional = bench.cost(target, "--functional", logged=False).seconds
        row = [millions / whole, start / whole, functional / whole, unlogged / whole, millions / functional]
        for threads in thread_counts:
            row.append(whole / bench.cost(target, threads=threads).seconds)
            if bench.stats() != alone:
                sys.exit(f"{target} counts differently on {threads} threads")
        rows.append(row)
        print_row(target.split()[0], row)
    print_row("**geometric mean**", [geometric_mean(column) for column in zip(*rows)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("programs", nargs="*", help="only these workloads")
    parser.add_argument("--size", default="full", choices=["small", "full"])
    parser.add_argument("--threads", type=int, nargs="+", default=[len(os.sched_getaffinity(0))])
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    args = parser.parse_args()
    names = args.programs or sorted(source.stem for source in WORKLOADS.glob("*.cu"))
    sources = [*(HERE / "cuda").glob("*.cu"), *(WORKLOADS / f"{name}.cu" for name in names)]
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(args.build / "bin" / "warpsight", Path(scratch))
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            list(pool.map(bench.compile, sources))
        workloads(bench, [f"{name} {args.size}" for name in names], args.threads, fixed_costs(bench))


if __name__ == "__main__":
    main()
