#!/usr/bin/env python3
"""Simulates kernels that have phases, and compares their timelines with a real card's.

    timelines.py                  every kernel of timelines/phases.cu
    timelines.py copy tail        some of them
    timelines.py --update-docs    every kernel; rewrites their table and figure in docs/accuracy.md

Needs nvcc. The figure also needs the viewer, pdftoppm and pngquant.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from accuracy import HERE, ROOT, add_common_options, compiled, output_of, replace_parts, run_options

CARD = HERE / "timelines/h200-phases.csv"
SECOND_RUN = HERE / "timelines/h200-phases-section.csv"
FIGURE = ROOT / "docs/images/timelines.png"
TITLES = {
    "sm.ipc": "IPC",
    "dram.read_bytes": "DRAM reads",
    "dram.write_bytes": "DRAM writes",
    "l2.traffic": "L2 traffic",
    "sm.tensor_use": "tensor activity",
}
Timelines = dict[str, dict[str, Any]]


def correlated(warpsight: Path, log: Path) -> Timelines:
    timelines = json.loads(output_of(warpsight, "correlate", log, CARD, "--json"))["timelines"]
    return {timeline["name"]: timeline for timeline in timelines}


def row(title: str, errors: dict[str, float | None]) -> str:
    cells = ["-" if errors.get(name) is None else f"{errors[name]:.0%}" for name in TITLES]
    return f"| {title} | {' | '.join(cells)} |"


def table(ours: Timelines, card: Timelines) -> str:
    lines = [f"| kernel | {' | '.join(TITLES.values())} |", "| --- |" + " ---: |" * len(TITLES)]
    for index, launch in enumerate(ours["sm.ipc"]["launches"]):
        lines.append(row(f"`{launch['kernel']}`", {name: one["launches"][index]["error"] for name, one in ours.items()}))
    for title, timelines, key in [
        ("**all**", ours, "error"),
        ("all, stretched to the card's lengths", ours, "stretched_error"),
        ("a second run on the card", card, "error"),
    ]:
        lines.append(row(title, {name: one[key] for name, one in timelines.items()}))
    return "\n".join(lines)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kernels", nargs="*", metavar="KERNEL", help="only these")
    add_common_options(parser, "fail if the error over time of IPC or of L2's traffic is greater")
    args = parser.parse_args()
    warpsight = args.build / "bin/warpsight"
    program = compiled(HERE / "timelines/phases.cu", args.build)
    with tempfile.TemporaryDirectory() as scratch:
        log, second_run = Path(scratch, "phases.h5"), Path(scratch, "card.h5")
        kernels = [] if args.update_docs else args.kernels
        output_of(warpsight, "run", *run_options(args, "h200"), "--cold-caches", "-o", log, program, *kernels)
        output_of(warpsight, "import", SECOND_RUN, "-o", second_run)
        ours = correlated(warpsight, log)
        text = table(ours, correlated(warpsight, second_run))
        print(text)
        if args.update_docs:
            replace_parts(ROOT / "docs/accuracy.md", {"timelines": text})
            output_of(warpsight, "plot", HERE / "timelines/figure.toml", log, CARD, "-o", Path(scratch, "figure.pdf"))
            output_of("pdftoppm", "-r", 170, "-png", "-singlefile", Path(scratch, "figure.pdf"), Path(scratch, "figure"))
            output_of("pngquant", "--force", "--nofs", "--strip", "--output", FIGURE, Path(scratch, "figure.png"))
    worst = max(ours[name]["error"] for name in ("sm.ipc", "l2.traffic"))
    return 1 if args.limit is not None and 100 * worst > args.limit else 0


if __name__ == "__main__":
    sys.exit(main())
