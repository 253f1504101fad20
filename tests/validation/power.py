#!/usr/bin/env python3
"""Compares mean power with a real card's, on programs that the energy fit has not seen.

    power.py measure -o card.csv    on the card: loops each program's first launch. Needs nvcc and NumPy
    power.py compare [NAME...]      simulates each after one launch that warms the caches. Needs nvcc

A card holds its power limit by lowering its clock, which Warpsight does not. So a prediction above the limit counts as
the limit, and the programs that the card slowed are also listed apart.
"""

import argparse
import math
import os
import re
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import mean

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
sys.path[:0] = [str(ROOT / "samples" / "energy"), str(HERE / "hardware")]

import card
from fit_energy import output_of, second_launch

SECONDS = 1.6
# Those whose first launch is their main one, and does the same work when it is repeated.
PROGRAMS = [
    "blackscholes", "mandelbrot", "nbody", "reduction", "sgemm_tiled", "spmv_csr", "stencil2d", "transpose", "vecadd",
    "wmma_gemm", "attention", "binary_search", "conv2d", "digest", "fir_filter", "jacobi3d", "layernorm", "monte_carlo",
    "motion_search", "ray_spheres", "sgemm_registers", "softmax",
]  # fmt: skip
LAUNCH_FILES = {path.stem: path for folder in ("tuned", "held_out") for path in sorted((HERE / folder).glob("*.toml"))}
ON_ZEROS = ["matmul_128x128", "attention_128", "gemv", "rms_norm", "cross_entropy"]


def built(name, folder):
    program = folder / name
    if not program.exists():
        (source,) = (path for part in ("workloads", "kernels") for path in (HERE / part).glob(f"{name}.cu"))
        output_of("nvcc", "-O3", "-arch=sm_90", "-cudart", "shared", "-o", program, source)
    return program


def repeating(name, folder):
    """The command that repeats a program's first launch."""
    preload = 'LD_PRELOAD="$0 $LD_PRELOAD" exec "$@"'
    return ["sh", "-c", preload, folder / "repeat_launch.so", built(name, folder), "full"]


def measurements(meter, folder):
    import run_launches

    def assemble(path):
        output_of("ptxas", "-arch=sm_90a", "-o", folder / f"{path.stem}.cubin", path.with_suffix(".ptx"))

    with ThreadPoolExecutor() as pool:
        list(pool.map(assemble, LAUNCH_FILES.values()))
        commands = list(pool.map(lambda name: repeating(name, folder), PROGRAMS))
    run_launches.start()
    for name in [*LAUNCH_FILES, *(f"{name}.zeros" for name in ON_ZEROS)]:
        stem, _, zeros = name.partition(".")
        with run_launches.prepared(LAUNCH_FILES[stem], folder, bool(zeros)) as queue:
            start, launches = time.monotonic(), 0
            while time.monotonic() < start + SECONDS:
                queue()
                launches += 1
            run_launches.call("cuCtxSynchronize")
            yield meter.between(name, start, time.monotonic(), launches)
    os.environ["REPEAT_SECONDS"] = str(SECONDS)
    for command in commands:
        yield from meter.loops(command)


def simulated(real, options, folder):
    name, clock = real.name, ["--set", f"clock.core_mhz={real.mhz}"] if options.card_clock else []
    if name in LAUNCH_FILES:
        command = [folder / f"{name}.toml"]
        text = LAUNCH_FILES[name].read_text()
        command[0].write_text(re.sub(r"^\[\[launch\]\]$", "[[launch]]\nrepeat = 2", text, flags=re.MULTILINE))
        shutil.copy(LAUNCH_FILES[name].with_suffix(".ptx"), folder)
    else:
        command = repeating(name, folder)
    return second_launch(options.warpsight, ["--gpu", options.gpu, *clock], command, folder / f"{name}.h5")


def summary(title, errors):
    sizes = [abs(error) for error in errors]
    within = sum(size <= 0.1 for size in sizes)
    return (
        f"{title}: {len(sizes)}, {within} within 10%; mean error {mean(sizes):.1%}, bias {mean(errors):+.1%}, "
        f"worst {max(sizes):.1%}"
    )


def compare(options, folder):
    measured = card.read_measurements(HERE / "hardware" / f"{options.gpu}-power.csv")
    names = options.names or [name for name in measured if not name.endswith(".zeros")]
    full_mhz = max(one.mhz for one in measured.values())
    groups = {"all": [], "at the full clock": [], "slowed by the card": [], "energy, at the full clock": []}
    print(f"{'program':22} {'card W':>7} {'MHz':>5} {'ours W':>7} {'error':>7} {'time':>7} {'energy':>7}")
    with ThreadPoolExecutor(options.jobs) as pool:
        for name, ours in zip(names, pool.map(lambda name: simulated(measured[name], options, folder), names), strict=True):
            real = measured[name]
            error = min(ours["power.watts"], math.inf if options.card_clock else real.limit_watts) / real.watts - 1
            longer = ours["seconds"] * real.launches_per_second
            energy = ours["power.watts"] * longer / real.watts - 1
            slowed = real.mhz < 0.99 * full_mhz
            groups["all"].append(error)
            groups["slowed by the card" if slowed else "at the full clock"].append(error)
            groups["energy, at the full clock"] += [] if slowed else [energy]
            print(
                f"{name:22} {real.watts:7.0f} {real.mhz:5.0f} {ours['power.watts']:7.0f} {error:+7.1%} "
                f"{longer - 1:+7.1%} {energy:+7.1%}",
                flush=True,
            )
    print(*(summary(title, errors) for title, errors in groups.items() if errors), sep="\n")
    if max(map(abs, groups["all"])) > options.limit / 100:
        sys.exit(f"an error is over {options.limit}%")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=["measure", "compare"])
    parser.add_argument("names", nargs="*")
    parser.add_argument("-o", "--output", type=Path, default=Path("power.csv"))
    parser.add_argument("--gpu", default="h100")
    parser.add_argument("--card-clock", action="store_true", help="simulate at the card's mean clock, with no limit")
    parser.add_argument("--limit", type=float, default=math.inf, help="fail if an error is over so many percent")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--keep", type=Path, help="a folder for the compiled programs and the logs")
    parser.add_argument("--warpsight", default=ROOT / "build" / "bin" / "warpsight")
    options = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(exist_ok=True)
        output_of("cc", "-shared", "-fPIC", "-o", folder / "repeat_launch.so", HERE / "hardware" / "repeat_launch.c")
        if options.step == "compare":
            compare(options, folder)
        else:
            with card.Meter() as meter:
                card.write_measurements(options.output, measurements(meter, folder))


if __name__ == "__main__":
    main()
