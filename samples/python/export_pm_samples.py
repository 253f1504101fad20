"""Prints the PM samples of every launch in a report of Nsight Compute, as a table with a row for each sample.

    PYTHONPATH=NSIGHT_COMPUTE/extras/python python3 export_pm_samples.py REPORT.ncu-rep > card.csv
    warpsight correlate run.h5 card.csv

Warpsight also reads the profiler's own CSV, which has all of a metric's samples in one cell. This table is for those
who want them in a spreadsheet or in pandas too. `ns` counts from the launch's first sample in any replay pass, and is
empty for a figure of the whole launch.
"""

import csv
import sys
from collections.abc import Iterator
from typing import Any

import ncu_report

FIGURES = [
    "gpc__cycles_elapsed.max",
    "gpu__time_duration.sum",
    "sm__cycles_active.max",
    "device__attribute_display_name",
    "device__attribute_multiprocessor_count",
    "device__attribute_num_schedulers_per_multiprocessor",
    "device__attribute_clock_rate",
    "device__attribute_memory_clock_rate",
    "device__attribute_global_memory_bus_width",
]
# Besides the samples themselves, these say when each pass's launch ran.
TIMED = ("pmsampling:", "profiler__timestamp_workload_", "profiler__pmsampler_ctxsw_")


def rows_of(launch: Any) -> Iterator[tuple[str, int | str, float | str]]:
    names = launch.metric_names()
    for name in FIGURES:
        if name in names:
            yield name, "", launch.metric_by_name(name).value()
    samples = []
    for name in names:
        metric = launch.metric_by_name(name)
        if (name.startswith(TIMED) or "Triage" in name) and metric.has_correlation_ids():
            times = metric.correlation_ids()
            samples += [(name, times.as_uint64(index), metric.as_double(index)) for index in range(metric.num_instances())]
    first = min((time for _, time, _ in samples), default=0)
    for name, time, value in samples:
        yield name, time - first, f"{value:.6g}"


def main(path: str) -> None:
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(["id", "kernel", "grid", "metric", "ns", "value"])
    launches = (launch for part in ncu_report.load_report(path) for launch in part)
    for number, launch in enumerate(launches):
        grid = "x".join(str(int(launch.metric_by_name(f"launch__grid_dim_{axis}").value())) for axis in "xyz")
        table.writerows([number, launch.name(launch.NameBase_DEMANGLED), grid, *row] for row in rows_of(launch))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
