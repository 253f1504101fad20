#!/usr/bin/env python3
"""Times whole runs: fixed costs, growth with the work, and the validation workloads part by part. Needs nvcc.

Of a workload's time on one thread, `start` is that of an empty kernel, `execution` what `--functional` adds to it (the
host program included), `timing` what `--no-log` adds to that, and `log` the rest.

With --against it compares two builds instead: they take turns on one thread, and each keeps its least CPU time. It then
times this build's threads against one, on tuned kernels that are repeated until one thread needs --long-seconds.
"""

import argparse
import json
import math
import os
import shlex
import shutil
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
TUNED = ROOT / "tests/validation/tuned"
# Two that the tensor cores bound, and three that memory does.
LONG_KERNELS = ["matmul_128x128", "attention_64", "softmax_1000", "gemv", "cross_entropy"]
ROWS = ["small", "full", "tuned", "threads", "functional"]


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    mib: float
    cpu_seconds: float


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
        program, *arguments = shlex.split(target)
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
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime)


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


def compare(bench: Bench, other: Bench, title: str, targets: list[str], runs: int) -> str:
    """Prints each target's times, and returns the row that sums them up."""
    print(f"\n| {title} | the other build, s | this one, s | times as fast |\n| --- | ---: | ---: | ---: |")
    gains = {}
    for target in targets:
        turns = [[build.cost(target).cpu_seconds for build in (other, bench)] for _ in range(runs)]
        before, after = map(min, zip(*turns))
        name = Path(shlex.split(target)[0]).stem
        gains[name] = before / after
        print(f"| {name} | {before:.2f} | {after:.2f} | {gains[name]:.2f} |", flush=True)
    return summary(title, gains)


def summary(title: str, gains: dict[str, float]) -> str:
    least = min(gains, key=gains.__getitem__)
    return f"| {title} | {geometric_mean(gains.values()):.2f} | {gains[least]:.2f} ({least}) |"


def repeated(bench: Bench, kernel: str, times: int) -> str:
    """A launch file that runs a tuned kernel so many times."""
    shutil.copy(TUNED / f"{kernel}.ptx", bench.folder)
    text = (TUNED / f"{kernel}.toml").read_text()
    file = bench.folder / f"{kernel}.toml"
    file.write_text(text.replace("[[launch]]", f"[[launch]]\nrepeat = {times}"))
    return file.name


def scaling(bench: Bench, title: str, threads: int, seconds: float, *options: str) -> str:
    print(f"\n| {title} | launches | one thread, s | {threads} threads, s | times as fast |\n| --- |{' ---: |' * 4}")
    gains = {}
    for kernel in LONG_KERNELS:
        # The first launch's time has that of filling the buffers in it.
        once, twice = (bench.cost(repeated(bench, kernel, times), *options).seconds for times in (1, 2))
        launches = math.ceil(seconds / max(twice - once, once / 10))
        target = repeated(bench, kernel, launches)
        alone, counts = bench.cost(target, *options).seconds, bench.stats()
        together = bench.cost(target, *options, threads=threads).seconds
        if bench.stats() != counts:
            sys.exit(f"{kernel} counts differently on {threads} threads")
        gains[kernel] = alone / together
        print(f"| {kernel} | {launches} | {alone:.1f} | {together:.2f} | {gains[kernel]:.1f} |", flush=True)
    return summary(title, gains)


def side_by_side(bench: Bench, names: list[str], args: argparse.Namespace) -> None:
    other = Bench(args.against / "bin" / "warpsight", bench.folder)
    files = sorted(file.with_suffix(".toml") for file in TUNED.glob("*.ptx") if "mma" in file.read_text())
    tensor_kernels = [shlex.quote(str(file)) for file in files]
    threads = max(args.threads)
    rows = {
        "small": lambda: compare(bench, other, "workloads, `small`", [f"{name} small" for name in names], runs=5),
        "full": lambda: compare(bench, other, "workloads, `full`", [f"{name} full" for name in names], runs=1),
        "tuned": lambda: compare(bench, other, "tuned matmul and attention", tensor_kernels, runs=1),
        "threads": lambda: scaling(bench, f"{threads} threads against one", threads, args.long_seconds),
        "functional": lambda: scaling(
            bench, f"`--functional`, {threads} threads against one", threads, args.long_seconds, "--functional"
        ),
    }
    lines = [rows[row]() for row in args.rows]
    print("\n| benchmark | times as fast (geometric mean) | least |\n| --- | ---: | --- |", *lines, sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("programs", nargs="*", help="only these workloads")
    parser.add_argument("--size", default="full", choices=["small", "full"])
    parser.add_argument("--threads", type=int, nargs="+", default=[len(os.sched_getaffinity(0))])
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--against", type=Path, metavar="BUILD", help="the build folder of another version")
    parser.add_argument("--rows", nargs="+", default=ROWS, choices=ROWS, help="with --against: only these")
    parser.add_argument("--long-seconds", type=float, default=20)
    parser.add_argument(
        "--compiled", type=Path, metavar="FOLDER", help="keep the programs here, and use those that it has"
    )
    args = parser.parse_args()
    names = args.programs or sorted(source.stem for source in WORKLOADS.glob("*.cu"))
    sources = [] if args.against else list((HERE / "cuda").glob("*.cu"))
    if not args.against or {"small", "full"} & set(args.rows):
        sources += [WORKLOADS / f"{name}.cu" for name in names]
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(args.build / "bin" / "warpsight", (args.compiled or Path(scratch)).resolve())
        bench.folder.mkdir(parents=True, exist_ok=True)
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            list(pool.map(bench.compile, [source for source in sources if not (bench.folder / source.stem).exists()]))
        if args.against:
            side_by_side(bench, names, args)
        else:
            workloads(bench, [f"{name} {args.size}" for name in names], args.threads, fixed_costs(bench))


if __name__ == "__main__":
    main()
