#!/usr/bin/env python3
"""Runs the microbenchmarks inside Warpsight, and compares each row with a real card's.

    microbench.py                  every group
    microbench.py units stores     some groups
    microbench.py --update-docs    every group; rewrites their table in docs/accuracy.md

Needs nvcc.
"""

import argparse
import csv
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from statistics import median

from accuracy import HERE, ROOT, add_common_options, compiled, output_of, replace_parts, run_options

FAR_OFF = 0.25
# Properties are no timings, a histogram's bins follow from its percentiles, and a quick run leaves lines far from
# most SMs, on the card too. The order of dependent launches is for tests to check.
LEFT_OUT = re.compile(r"device\.|clock\.|order\.|.*\.share_|l2\.mean_by_sm")


@dataclass(frozen=True)
class Group:
    title: str
    program: str
    arguments: str = ""
    cold: bool = False
    gpu: str = "h100"


GROUPS = {
    "units": Group("execution units", "microbench", "quick units"),
    "issue": Group("mixes of instructions (H200)", "microbench_issue", "quick", gpu="h200"),
    "code": Group("ordinary code on one SM (H200)", "microbench_code", "quick", gpu="h200"),
    "operands": Group("register reads, wide accesses (H200)", "microbench_operands", gpu="h200"),
    "control": Group("loops, barriers, fences", "microbench", "quick control"),
    "shared": Group("shared and constant memory", "microbench", "quick shared"),
    "latency": Group("L1, L2 and DRAM latency", "microbench", "quick latency"),
    "bandwidth": Group("bandwidth, gathers, atomics", "microbench", "quick bandwidth"),
    "loaded": Group("DRAM under load", "microbench_traffic", "flushed loaded", cold=True),
    "anywhere": Group("random updates (H200)", "microbench_traffic", "anywhere", gpu="h200"),
    "atomics": Group("stores and atomics that miss (H200)", "microbench_traffic", "in_order mixed", gpu="h200"),
    "links": Group("links, and tiles that SMs share (H200)", "microbench_sharing", "quick shared links", gpu="h200"),
    "tails": Group(
        "DRAM's slowest reads, prefetch sizes (H200)", "microbench_l2", "quick tails prefetches atomics", True, "h200"
    ),
    "stores": Group("stores, one counter for all", "microbench_traffic", "stores joined local counter"),
    "banks": Group("accesses beside shared memory's (H200)", "microbench_contention", "quick banks", gpu="h200"),
    "tiles": Group("the loop of a tiled product (H200)", "microbench_contention", "quick tiles", gpu="h200"),
    "slice": Group("one busy slice of L2 (H200)", "microbench_contention", "quick flags skews", gpu="h200"),
    "cold": Group("cold starts", "microbench_traffic", "cold", cold=True),
    "fetch": Group("instruction fetch", "microbench_traffic", "fetch"),
    "launch": Group("launches", "microbench", "quick launch"),
    "chain": Group("graphs, dependent launches (H200)", "microbench_launch", "quick", gpu="h200"),
    "start": Group("starts of blocks", "microbench_traffic", "start"),
    "async": Group("copies, textures, wgmma, clusters", "microbench_async"),
    "link": Group("the host's link", "microbench_host", "quick copies mapped beside"),
    "managed": Group("managed memory, walks", "microbench_host", "quick managed prefetch advice walks held_out"),
    "clock": Group("the clock under tensor load (H200)", "microbench_clock", "quick", gpu="h200"),
    "pipeline": Group(
        "TMA, mbarrier, SM to SM, beside wgmma (H200)", "microbench_pipeline", "tma maps multicast barrier remote wgmma turns", gpu="h200"
    ),
}


def figures(lines: list[str]) -> dict[str, float]:
    rows = [row for row in csv.reader(lines) if row[0] != "name" and not LEFT_OUT.match(row[0])]
    return {name: float(value) for name, value, _ in rows}


def compare(args: argparse.Namespace, group: Group) -> list[tuple[str, float, float]]:
    tables = (HERE / "hardware").glob(f"{group.gpu}-microbench*.csv")
    card = figures([line for table in tables for line in table.read_text().splitlines()])
    program = compiled(HERE / "hardware" / f"{group.program}.cu", args.build)
    options = [*run_options(args, group.gpu), "--no-log", *(["--cold-caches"] if group.cold else [])]
    printed = output_of(args.build / "bin/warpsight", "run", *options, program, *group.arguments.split())
    ours = figures(printed.splitlines())
    return [(name, value, card[name]) for name, value in ours.items() if name in card]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"only these of: {', '.join(GROUPS)}")
    parser.add_argument("--jobs", type=int, default=1)
    add_common_options(parser, "fail if a group's median error is greater")
    args = parser.parse_args()
    if unknown := set(args.groups) - set(GROUPS):
        parser.error(f"there is no group {', '.join(sorted(unknown))}")

    names = list(GROUPS if args.update_docs or not args.groups else args.groups)
    for program in {GROUPS[name].program for name in names}:
        compiled(HERE / "hardware" / f"{program}.cu", args.build)
    with ThreadPoolExecutor(args.jobs) as pool:
        compared = list(pool.map(lambda name: compare(args, GROUPS[name]), names))

    lines = [f"| group | rows | median error | off by over {FAR_OFF:.0%} |", "| --- | ---: | ---: | ---: |"]
    worst = 0.0
    for name, rows in zip(names, compared):
        errors = [abs(ours / real - 1) for _, ours, real in rows]
        for (row, ours, real), error in zip(rows, errors):
            if error > FAR_OFF:
                print(f"{row}: {ours:g} here, {real:g} on the card", flush=True)
        worst = max(worst, median(errors))
        far_off = sum(error > FAR_OFF for error in errors)
        lines.append(f"| {GROUPS[name].title} | {len(rows)} | {median(errors):.1%} | {far_off} |")
    print("\n".join(lines))
    if args.update_docs:
        replace_parts(ROOT / "docs" / "accuracy.md", {"microbenchmarks": "\n".join(lines)})
    return 1 if args.limit is not None and 100 * worst > args.limit else 0


if __name__ == "__main__":
    sys.exit(main())
