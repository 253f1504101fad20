"""A real card's samples in `correlate`, `import`, `plot` and `view`. Its second run stands in for a simulation."""

import csv
import json
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

from rig import SOURCE, CommandTest, main, needs_viewer

CARD = SOURCE / "tests/validation/timelines/h200-phases.csv"
SECOND_RUN = CARD.with_stem("h200-phases-section")
TOUR = SOURCE / "samples/tour/tour.toml"
csv.field_size_limit(1 << 20)

# What export_pm_samples.py uses of Nsight Compute's module, over the profiler's CSV.
NCU_REPORT = """
import csv, re
csv.field_size_limit(1 << 20)
class Metric:
    def __init__(self, text): self.text, self.samples = text, re.findall(r"(\\d+) \\(\\+\\d+\\): ([\\d.]+)", text)
    def value(self): return self.text
    def has_correlation_ids(self): return bool(self.samples)
    def correlation_ids(self): return self
    def num_instances(self): return len(self.samples)
    def as_uint64(self, index): return int(self.samples[index][0])
    def as_double(self, index): return float(self.samples[index][1])
class Launch:
    NameBase_DEMANGLED = 1
    def __init__(self, row):
        self.row = row | {f"launch__grid_dim_{a}": n for a, n in zip("xyz", re.findall(r"\\d+", row["Grid Size"]))}
    def name(self, base): return self.row["Kernel Name"]
    def metric_names(self): return list(self.row)
    def metric_by_name(self, name): return Metric(self.row[name])
def load_report(path): return [[Launch(row) for row in csv.DictReader(open(path)) if row["ID"]]]
"""


def launches_of(path):
    return [row for row in csv.DictReader(path.read_text().splitlines()) if row["ID"]]


def samples_of(cell):
    return [(int(time), float(value)) for time, value in re.findall(r"(\d+) \(\+\d+\): ([\d.]+)", cell)]


def write_bare_samples(launch):
    """Only the samples, each metric's counted from its first."""
    lines = ["metric,ns,value"]
    for name, cell in launch.items():
        samples = samples_of(cell) if name.startswith("pmsampling:") else []
        lines += [f"{name},{time - samples[0][0]},{value:g}" for time, value in samples]
    Path("bare.csv").write_text("\n".join(lines))


class Timelines(CommandTest):
    def errors(self, log, profile):
        timelines = json.loads(self.warpsight("correlate", log, profile, "--json").stdout)["timelines"]
        return {one["name"]: [launch["error"] for launch in one["launches"]] for one in timelines}

    def import_launch(self, index):
        lines = SECOND_RUN.read_text().splitlines()
        Path("one.csv").write_text("\n".join([*lines[:2], lines[2 + index]]))
        self.warpsight("import", "one.csv", "-o", "one.h5")

    def test_an_import_keeps_the_cards_totals(self):
        self.warpsight("import", CARD, "-o", "card.h5")
        stats = self.stats("card.h5")
        self.assertEqual(stats["gpu"], "NVIDIA H200 (measured)")
        for kernel, launch in zip(stats["kernels"], launches_of(CARD), strict=True):
            total = sum(value for _, value in samples_of(launch["pmsampling:sm__inst_executed_realtime.sum"]))
            self.assertEqual(kernel["metrics"]["sm.warp_instructions"], total)
            self.assertEqual(kernel["cycles"], int(launch["gpc__cycles_elapsed.max"]))

    def test_two_runs_agree_though_one_has_a_pass_for_each_metric(self):
        self.warpsight("import", SECOND_RUN, "-o", "second.h5")
        for timeline in json.loads(self.warpsight("correlate", "second.h5", CARD, "--json").stdout)["timelines"]:
            self.assertLess(timeline["error"], 0.15, timeline["name"])

    def test_a_rate_that_stays_near_0_gets_no_error(self):
        self.import_launch(0)
        timelines = json.loads(self.warpsight("correlate", "one.h5", CARD, "--json").stdout)["timelines"]
        self.assertEqual([one["name"] for one in timelines if one["error"] is None], ["sm.tensor_use"])

    def test_samples_without_stamps_are_lined_up_nearly_as_well(self):
        losses = []
        for index, launch in enumerate(launches_of(CARD)):
            self.import_launch(index)
            write_bare_samples(launch)
            bare = self.errors("one.h5", "bare.csv")
            losses += [bare[name][0] - error for name, [error] in self.errors("one.h5", CARD).items() if error is not None]
        self.assertLess(sum(losses) / len(losses), 0.02)
        self.assertLess(max(losses), 0.5)  # One sample's shift of the shortest burst, which lasts four.

    def test_the_exporters_table_gives_what_the_profilers_does(self):
        Path("ncu_report.py").write_text(NCU_REPORT)
        exporter = [sys.executable, "-B", SOURCE / "samples/python/export_pm_samples.py", CARD]
        Path("table.csv").write_bytes(subprocess.check_output(exporter, env={**os.environ, "PYTHONPATH": "."}))
        self.warpsight("import", SECOND_RUN, "-o", "second.h5")
        self.assertEqual(*(self.warpsight("correlate", "second.h5", profile).stdout.split("note:")[0] for profile in ("table.csv", CARD)))

    def test_launches_that_were_not_timed_get_no_error(self):
        write_bare_samples(launches_of(CARD)[0])
        self.simulate("--kernels", 1, "--set", "sm.count=8", TOUR)
        [timeline, *_] = json.loads(self.warpsight("correlate", "a.h5", "bare.csv", "--json").stdout)["timelines"]
        self.assertEqual([launch["id"] for launch in timeline["launches"]], [1])
        self.simulate("--functional", TOUR)
        self.warpsight("correlate", "a.h5", "bare.csv", status=2)

    @needs_viewer
    def test_plot_lays_the_card_over_a_log(self):
        self.import_launch(0)
        write_bare_samples(launches_of(CARD)[0])
        self.warpsight("plot", "one.h5", "bare.csv", "-m", "dram.read_bytes", "-o", "figure.csv", "--save-recipe", "r.toml")
        totals = Counter()
        for row in csv.DictReader(Path("figure.csv").read_text().splitlines()):
            totals[row["log"]] += float(row["value"]) * (int(row["to_cycle"]) - int(row["from_cycle"]))
        for log in "one", "bare":
            self.assertAlmostEqual(totals[log] / (160 << 20), 1, delta=0.01)  # What `copy` reads.
        self.warpsight("plot", "r.toml", "-o", "again.csv")
        self.assertEqual(Path("again.csv").read_text(), Path("figure.csv").read_text())
        self.assertIn("only with a simulated log", self.warpsight("plot", "bare.csv", "-o", "a.pdf", status=2).stderr)
        self.warpsight("plot", "one.h5", "bare.csv", "-o", "bare.csv", status=2)

    @needs_viewer
    def test_a_profile_of_totals_cannot_be_drawn(self):
        totals = SOURCE / "tests/validation/hardware/h200-kernels.csv"
        self.assertIn("no PM samples", self.warpsight("view", totals, "--screenshot", "a.png", status=2).stderr)


main()
