#!/usr/bin/env python3
"""What address maps add to a run's CPU time and to its log. A run with them and one without share one core at the
same time, so that whatever else the machine does slows both alike. The figure is the median of several such pairs."""

import argparse
import os
import tempfile
from pathlib import Path
from statistics import geometric_mean, median

ROOT = Path(__file__).resolve().parents[2]
TARGETS = ["coalescing/before.toml", "coalescing/after.toml", "histogram/before.toml", "transpose/after.toml",
           "patterns/patterns.toml", "pipeline/before.toml", "tour/tour.toml"]


def cpu_seconds(commands: list[list[str]]) -> list[float]:
    children = [os.posix_spawn(command[0], command, os.environ) for command in commands]
    endings = [os.wait4(child, 0) for child in children]
    if any(status != 0 for _, status, _ in endings):
        raise SystemExit("a run failed")
    return [usage.ru_utime + usage.ru_stime for _, _, usage in endings]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", type=Path, default=[ROOT / "samples" / name for name in TARGETS])
    parser.add_argument("--warpsight", type=Path, default=ROOT / "build/bin/warpsight")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    slowdowns = []
    with tempfile.TemporaryDirectory() as folder:
        for target in arguments.targets:
            logs = [Path(folder) / "without.h5", Path(folder) / "with.h5"]
            commands = [[str(arguments.warpsight), "run", "--quiet", "--threads", "1", "-o", str(log), *option, str(target)]
                        for log, option in zip(logs, [["--no-address-maps"], []], strict=True)]
            pairs = [cpu_seconds(commands) for _ in range(arguments.runs)]
            without = min(pair[0] for pair in pairs)
            slowdowns.append(median(pair[1] / pair[0] for pair in pairs))
            growth = logs[1].stat().st_size / logs[0].stat().st_size
            print(f"{target.parent.name}/{target.stem:<12} {without:6.2f} s {slowdowns[-1] - 1:+6.1%}   log {growth - 1:+6.1%}")
    print(f"geometric mean {geometric_mean(slowdowns) - 1:+.1%}")


if __name__ == "__main__":
    main()
