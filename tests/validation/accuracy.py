#!/usr/bin/env python3
"""Simulates the validation programs and compares each launch with the profiler's counters from a real card.

    accuracy.py                       the workloads at size `full`
    accuracy.py --suite kernels fft   one of the other programs
    accuracy.py --suite tuned         Triton's kernels, from launch files
    accuracy.py --suite held_out      more of those, which are kept aside from tuning
    accuracy.py --suite h200          those that were measured on an H200, with its preset
    accuracy.py --update-docs         every suite and size; rewrites docs/accuracy.md and the presets' errors

A program's error is the sum of its launches' absolute errors over its measured total. Needs nvcc.
"""

import argparse
import csv
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
L1_SECTORS = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"
STALLS = [
    "long_scoreboard", "short_scoreboard", "wait", "barrier", "math_pipe_throttle", "lg_throttle", "mio_throttle",
    "not_selected", "no_instruction", "branch_resolving",
]  # fmt: skip


@dataclass(frozen=True)
class Quantity:
    title: str
    ours: str
    profiler: str
    floor: float = 1  # A smaller total is compared with this, so that a few stray sectors are no large error.
    share_of: str = ""


QUANTITIES = [
    Quantity("cycles", "cycles", "gpc__cycles_elapsed.max"),
    Quantity("active", "active_cycles", "sm__cycles_active.max"),
    Quantity("instructions", "sm.warp_instructions", "smsp__inst_executed.sum"),
    Quantity("L1 sectors", "l1.load_sectors", L1_SECTORS, 1e4),
    Quantity("L1 hit rate", "l1.load_hits", L1_SECTORS.replace(".sum", "_lookup_hit.sum"), 1e4, L1_SECTORS),
    Quantity("L2 reads", "l2.read_sectors", "lts__t_sectors_srcunit_tex_op_read.sum", 1e4),
    Quantity("DRAM reads", "dram.read_bytes", "dram__bytes_read.sum", 1e6),
]
TITLES = [quantity.title for quantity in QUANTITIES] + ["stalls"]


@dataclass(frozen=True)
class Suite:
    gpu: str
    folder: str


SUITES = {
    "workloads": Suite("h100", "workloads"),
    "kernels": Suite("h100", "kernels"),
    "h200": Suite("h200", "kernels"),
    "tuned": Suite("h100", "tuned"),
    "held_out": Suite("h200", "held_out"),
}


@dataclass
class Result:
    program: str
    launches: list[tuple[dict[str, Any], dict[str, str]]]  # Ours and the card's.

    def error(self, quantity: Quantity) -> float:
        gaps = [ours[quantity.ours] - float(real[quantity.profiler]) for ours, real in self.launches]
        whole = sum(float(real[quantity.share_of or quantity.profiler]) for _, real in self.launches)
        error = float(sum(map(abs, gaps))) / max(whole, quantity.floor)
        return error if sum(gaps) >= 0 else -error

    def stall_error(self) -> float:
        """The share of stall time that is put on another reason than the profiler's."""
        ours = [sum(launch["sm.warp_states"][reason] for launch, _ in self.launches) for reason in STALLS]
        real = [
            sum(stall_ratio(row, reason) * float(row["smsp__inst_executed.sum"]) for _, row in self.launches)
            for reason in STALLS
        ]
        return float(sum(abs(a / sum(ours) - b / sum(real)) for a, b in zip(ours, real))) / 2

    def errors(self) -> list[float]:
        return [self.error(quantity) for quantity in QUANTITIES] + [self.stall_error()]


def stall_ratio(row: dict[str, str], reason: str) -> float:
    return float(row[f"smsp__average_warps_issue_stalled_{reason}_per_issue_active.ratio"])


def output_of(*command: object) -> str:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def compiled(source: Path, build: Path) -> Path:
    if shutil.which("nvcc") is None:
        sys.exit("this needs nvcc")
    binary = build / "validation" / source.stem
    binary.parent.mkdir(exist_ok=True)
    if not binary.exists() or binary.stat().st_mtime < source.stat().st_mtime:
        flags = re.findall(r"\A// nvcc: (.*)", source.read_text()) or ["-arch=sm_90"]
        output_of("nvcc", "-O3", *flags[0].split(), "-lineinfo", "-cudart", "shared", "-o", binary, source)
    return binary


def run_options(args: argparse.Namespace, gpu: str) -> list[str]:
    return ["--quiet", "--threads", "1", "--gpu", gpu, *(word for setting in args.set for word in ("--set", setting))]


def simulate(args: argparse.Namespace, suite: str, size: str) -> list[Result]:
    gpu, folder = SUITES[suite].gpu, SUITES[suite].folder
    with open(HERE / "hardware" / f"{gpu}-{folder}.csv", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["size"] == size]

    def run(program: str) -> Result:
        warpsight = args.build / "bin" / "warpsight"
        options = [*run_options(args, gpu), "--cold-caches", "--sample-interval", "65536"]
        with tempfile.TemporaryDirectory() as scratch:
            log = Path(scratch) / "run.h5"
            launch_file = HERE / folder / f"{program}.toml"
            what = (
                [launch_file] if launch_file.exists() else [compiled(launch_file.with_suffix(".cu"), args.build), size]
            )
            output_of(warpsight, "run", *options, "-o", log, *what)
            kernels = json.loads(output_of(warpsight, "stats", log, "--json"))["kernels"]
        measured = [row for row in rows if row["program"] == program]
        if len(kernels) != len(measured):
            sys.exit(f"{program} made {len(kernels)} launches here and {len(measured)} on the card")
        return Result(program, [({**kernel["metrics"], **kernel}, row) for kernel, row in zip(kernels, measured)])

    known = sorted({row["program"] for row in rows})
    if unknown := set(args.programs) - set(known):
        sys.exit(f"the suite {suite} has no {', '.join(sorted(unknown))}; it has: {', '.join(known)}")
    with ThreadPoolExecutor(args.jobs) as pool:
        return list(pool.map(run, args.programs or known))


def mean_errors(results: list[Result]) -> list[float]:
    return [mean(map(abs, column)) for column in zip(*(result.errors() for result in results))]


def table(first_title: str, rows: list[tuple[str, list[str]]]) -> str:
    width = max(len(name) for name, _ in rows)
    lines = [(first_title, TITLES), ("-" * width, ["-" * (len(title) - 1) + ":" for title in TITLES]), *rows]
    return "\n".join(
        f"| {name:{width}} | " + " | ".join(cell.rjust(len(title)) for cell, title in zip(cells, TITLES)) + " |"
        for name, cells in lines
    )


def program_rows(results: list[Result]) -> list[tuple[str, list[str]]]:
    return [
        (result.program, [f"{e:+.0%}" for e in result.errors()[:-1]] + [f"{result.stall_error():.0%}"])
        for result in results
    ]


def mean_row(name: str, results: list[Result]) -> tuple[str, list[str]]:
    return name, [f"{error:.1%}" for error in mean_errors(results)]


def print_launches(result: Result) -> None:
    """Each launch's figures as ours/the card's, with stalls in cycles for each instruction."""
    for ours, real in result.launches:
        counts = [(q.title, ours[q.ours], real[q.profiler]) for q in QUANTITIES]
        counts += [("L2 hits", ours["l2.read_hits"], real["lts__t_sectors_srcunit_tex_op_read_lookup_hit.sum"])]
        counts += [("DRAM writes", ours["dram.write_bytes"], real["dram__bytes_write.sum"])]
        print(result.program, real["kernel"], *(f"{title} {a}/{b}" for title, a, b in counts), sep="  ")
        stalls = [(r, ours["sm.warp_states"][r] / ours["sm.warp_instructions"], stall_ratio(real, r)) for r in STALLS]
        print("   ", *(f"{reason} {a:.1f}/{b:.1f}" for reason, a, b in stalls if max(a, b) >= 0.3), sep="  ")


def plot(suites: dict[str, list[Result]], path: Path) -> None:
    from matplotlib import pyplot  # Only this needs it.

    figure, axes = pyplot.subplots(figsize=(5, 5), layout="constrained")
    for (name, results), marker in zip(suites.items(), "o^sDvP"):
        launches = [launch for result in results for launch in result.launches]
        real = [float(row["gpc__cycles_elapsed.max"]) for _, row in launches]
        axes.scatter(real, [ours["cycles"] for ours, _ in launches], s=18, marker=marker, alpha=0.7, label=name)
    limits = (4e3, 4e6)
    axes.fill_between(
        limits, [0.9 * x for x in limits], [1.1 * x for x in limits], color="0.85", zorder=0, label="within 10%"
    )
    axes.set(xscale="log", yscale="log", xlim=limits, ylim=limits)
    axes.set(xlabel="Cycles of a launch on the card", ylabel="Cycles in Warpsight")
    axes.legend()
    figure.savefig(path, dpi=110)


def replace_parts(page: Path, parts: dict[str, str]) -> None:
    text = page.read_text()
    for name, part in parts.items():
        text = re.sub(rf"(<!-- {name} -->\n).*?(<!-- end -->)", rf"\g<1>{part}\n\g<2>", text, flags=re.DOTALL)
    page.write_text(text)


def update_docs(args: argparse.Namespace) -> None:
    chosen = [("workloads", "full"), ("workloads", "small"), *((suite, "full") for suite in list(SUITES)[1:])]
    suites = {f"{suite}, {size}": simulate(args, suite, size) for suite, size in chosen}
    parts = {name: table("program", program_rows(results)) for name, results in suites.items()}
    parts["summary"] = table("suite", [mean_row(name, results) for name, results in suites.items()])
    replace_parts(ROOT / "docs" / "accuracy.md", parts)
    for gpu, name in [("h100", "workloads, full"), ("h200", "h200, full")]:
        preset = ROOT / "configs" / f"{gpu}.toml"
        error = 100 * mean_errors(suites[name])[0]
        preset.write_text(re.sub(r"(?<=cycle_error_percent = )[\d.]+", f"{error:.1f}", preset.read_text()))
    plot(suites, ROOT / "docs" / "images" / "accuracy.png")


def add_common_options(parser: argparse.ArgumentParser, limit_help: str) -> None:
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="as for `warpsight run`")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--limit", type=float, metavar="PERCENT", help=limit_help)
    parser.add_argument("--update-docs", action="store_true")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("programs", nargs="*", help="only these")
    parser.add_argument("--suite", default="workloads", choices=SUITES)
    parser.add_argument("--size", default="full", choices=["small", "full"])
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--launches", action="store_true", help="also print each launch's figures")
    add_common_options(parser, "fail if the mean cycle error is greater")
    args = parser.parse_args()
    if args.update_docs:
        update_docs(args)
        return 0
    results = simulate(args, args.suite, args.size)
    for result in results if args.launches else []:
        print_launches(result)
    print(table("program", [*program_rows(results), mean_row("**mean**", results)]))
    return 1 if args.limit is not None and 100 * mean_errors(results)[0] > args.limit else 0


if __name__ == "__main__":
    sys.exit(main())
