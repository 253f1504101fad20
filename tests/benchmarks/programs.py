#!/usr/bin/env python3
"""Times whole runs of the validation workloads: on one thread, without the log, without timing, and on all cores."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean

ROOT = Path(__file__).resolve().parents[2]


def seconds(*command: object) -> float:
    start = time.perf_counter()
    subprocess.run([str(word) for word in command], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", help="only these")
    parser.add_argument("--size", default="full", choices=["small", "full"])
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    args = parser.parse_args()
    warpsight = args.build / "bin" / "warpsight"
    known = sorted(source.stem for source in (ROOT / "tests/validation/workloads").glob("*.cu"))

    print(f"| program | M warp instructions/s | time with the log | `--functional`, M/s | {args.threads} threads |")
    print("| --- | ---: | ---: | ---: | ---: |")
    rows: list[list[float]] = []

    def print_row(name: str, row: list[float]) -> None:
        print(f"| {name} | {row[0]:.2f} | {row[1]:.2f}x | {row[2]:.0f} | {row[3]:.2f}x |", flush=True)

    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch) / "run.h5"
        for name in args.programs or known:
            run, target = [warpsight, "run", "--quiet"], [args.build / "tests/programs/cuda" / name, args.size]
            logged = seconds(*run, "--threads", 1, "-o", log, *target)
            unlogged = seconds(*run, "--threads", 1, "--no-log", *target)
            functional = seconds(*run, "--threads", 1, "--no-log", "--functional", *target)
            threaded = seconds(*run, "--threads", args.threads, "-o", log, *target)
            stats = json.loads(subprocess.check_output([warpsight, "stats", log, "--json"]))
            millions = stats["totals"]["sm.warp_instructions"] / 1e6
            rows.append([millions / logged, logged / unlogged, millions / functional, logged / threaded])
            print_row(name, rows[-1])
    print_row("**geometric mean**", [geometric_mean(column) for column in zip(*rows)])


if __name__ == "__main__":
    main()
