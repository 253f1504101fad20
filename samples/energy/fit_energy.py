#!/usr/bin/env python3
"""Fits Warpsight's energy costs to a real card, on microbenchmarks alone.

    fit_energy.py measure -o card.csv                    on the card's machine; takes two minutes
    fit_energy.py fit card.csv --gpu h100 -o card.toml   anywhere; simulates the same launches
    warpsight run --gpu h100 --gpu card.toml ./program

Both steps need nvcc, and the second also needs SciPy. Leave the card otherwise idle while it measures.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import card

HERE = Path(__file__).resolve().parent
ON_ZEROS = ("fma", "mad", "shared.load.wide", "l2.read", "dram.read", "dram.copy", "mma", "wgmma.half_the_sms")


def output_of(*command: str | Path) -> str:
    if shutil.which(command[0]) is None:
        sys.exit(f"found no {command[0]}")
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    return done.stdout


def built(architecture: int, folder: Path) -> Path:
    target, options = ("90a", ["-DWARPGROUPS"]) if architecture == 90 else (str(architecture), [])
    program = folder / "microbenchmarks"
    code = f"-gencode=arch=compute_{target},code=[sm_{target},compute_{target}]"
    output_of("nvcc", "-std=c++17", "-O2", code, *options, "-o", program, HERE / "microbenchmarks.cu")
    return program


def measurements(meter: card.Meter, program: Path, seconds: float) -> Iterable[card.Measurement]:
    yield meter.idle(seconds)
    names = output_of(program, "list").split()
    # Heavy and light ones take turns, so that the die's temperature favours no kind.
    stride = 7
    mixed = [name for first in range(stride) for name in names[first::stride]]
    zeros = [f"{name}.zeros" for name in ON_ZEROS if name in names]
    yield from meter.loops([program, "loop", str(seconds), *mixed, *zeros])


def measure(options: argparse.Namespace, folder: Path) -> None:
    if options.seconds < card.LEAST_SECONDS:
        sys.exit(f"--seconds must be at least {card.LEAST_SECONDS}")
    with card.Meter(options.card) as meter:
        program = built(meter.architecture, folder)
        card.write_measurements(options.output, measurements(meter, program, options.seconds))


def flattened(metrics: dict[str, Any]) -> dict[str, float]:
    counts = {name: value for name, value in metrics.items() if not isinstance(value, dict)}
    for name, categories in metrics.items():
        if isinstance(categories, dict):
            counts |= {f"{name}.{category}": value for category, value in categories.items()}
    return counts


def second_launch(warpsight: str, gpu: list[str], command: list[str | Path], log: Path) -> dict[str, float]:
    """The counts and seconds of a program's second launch, after its first has warmed the caches."""
    output_of(warpsight, "run", *gpu, "--quiet", "--threads", "1", "--kernels", "1", "-o", log, *command)
    launch = json.loads(output_of(warpsight, "stats", log, "--json"))["kernels"][1]
    return flattened(launch["metrics"]) | {"seconds": launch["seconds"]}


def fit(options: argparse.Namespace, folder: Path) -> None:
    import regression  # Only this step needs SciPy.

    measured = card.read_measurements(options.measurements)
    gpu = [word for source in options.gpu for word in ("--gpu", source)]
    settings = json.loads(output_of(options.warpsight, "gpus", *options.gpu, "--json"))["settings"]
    cards = {one.card for one in measured.values()}
    if cards != {settings["device"]["name"]} or "idle" not in measured:
        sys.exit(
            f"{options.measurements} must be a whole measurement of the card that --gpu describes, whose device.name is "
            f"\"{settings['device']['name']}\"; it has {', '.join(sorted(cards)) or 'no rows'}"
        )
    names = [name for name in measured if name != "idle" and not name.endswith(".zeros")]
    if options.events and options.events.exists():
        events = json.loads(options.events.read_text())
    else:
        program = built(settings["device"]["architecture"], folder)

        def simulated(name: str) -> dict[str, float]:
            counts = second_launch(options.warpsight, gpu, [program, "twice", name], folder / f"{name}.h5")
            print(f"simulated {name}", file=sys.stderr, flush=True)
            return {key: counts[key] for key in (*regression.counters(), "seconds") if counts.get(key)}

        with ThreadPoolExecutor(options.jobs) as pool:
            events = dict(zip(names, pool.map(simulated, names), strict=True))
        if options.events:
            lines = (f"{json.dumps(name)}: {json.dumps(counts)}" for name, counts in events.items())
            options.events.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    if missing := set(names) - set(events):
        sys.exit(f"{options.events} lacks {', '.join(sorted(missing))}; delete it, and it is made again")
    result = regression.fitted([(measured[name], events[name]) for name in names], measured["idle"], settings)
    print(result.report)
    options.output.write_text(result.gpu_file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    steps = parser.add_subparsers(required=True)
    first = steps.add_parser("measure", help="loop each microbenchmark on the card, and read its energy counter")
    first.add_argument("--card", type=int, default=0, help="its number in nvidia-smi")
    first.add_argument("--seconds", type=float, default=1.6, help="for each microbenchmark")
    first.set_defaults(step=measure)
    second = steps.add_parser("fit", help="simulate them, and write the costs as a GPU file")
    second.add_argument("measurements", type=Path)
    second.add_argument("--gpu", action="append", required=True, help="a preset or GPU file of that card; repeatable")
    second.add_argument("--events", type=Path, help="keeps the simulated counts, and spares simulating if it exists")
    second.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="simulations at once")
    installed = HERE.parents[3] / "bin" / "warpsight" if HERE.match("share/warpsight/*/*") else None
    second.add_argument("--warpsight", default=str(installed or "warpsight"), help="the program")
    second.set_defaults(step=fit)
    for step in (first, second):
        step.add_argument("-o", "--output", type=Path, required=True, help="a new file")
    options = parser.parse_args()
    if options.output.exists():
        sys.exit(f"{options.output} exists; remove it, or name another")
    try:
        with tempfile.TemporaryDirectory() as folder:
            options.step(options, Path(folder))
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
