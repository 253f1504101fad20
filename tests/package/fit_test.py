"""The script that fits energy costs, on a card that is made up and on the H100's measurements."""

import csv
import json
import shutil
import subprocess
import sys
import tomllib
import unittest
from pathlib import Path
from unittest import mock

import numpy as np
from rig import SOURCE, WARPSIGHT, CommandTest, main

sys.path.insert(0, str(SOURCE / "samples/energy"))

import card
import fit_energy
import regression

HARDWARE = SOURCE / "tests/validation/hardware"
MADE_UP_NVML = """#include <string.h>
int nvmlInit_v2() { return 0; }
int nvmlDeviceGetHandleByIndex_v2() { return 0; }
int nvmlDeviceGetName(void* card, char* text) { return !strcpy(text, "Made up"); }
int nvmlDeviceGetUUID(void* card, char* text) { return !strcpy(text, "GPU-0"); }
int nvmlDeviceGetCudaComputeCapability(void* card, int* major, int* minor) { return *major = 9, *minor = 0; }
int nvmlDeviceGetEnforcedPowerLimit(void* card, unsigned* milliwatts) { return *milliwatts = 700000, 0; }
int nvmlDeviceGetClockInfo(void* card, int which, unsigned* mhz) { return *mhz = 1980, 0; }
int nvmlDeviceGetTemperature(void* card, int which, unsigned* celsius) { return *celsius = 40, 0; }
int nvmlDeviceGetTotalEnergyConsumption() { return 0; }
int nvmlDeviceGetFieldValues() { return 3; }
"""


class Fitting(CommandTest):
    def fit(self, measurements, *options, gpu="h100"):
        command = [sys.executable, "-B", fit_energy.__file__, "fit", measurements, "--gpu", gpu, "-o", "fit.toml"]
        return subprocess.run(
            [*command, "--warpsight", WARPSIGHT, *options], capture_output=True, text=True, check=False
        )

    def test_it_finds_the_costs_and_the_voltage_that_made_the_measurements(self):
        generator = np.random.default_rng(1)
        costs = {next(iter(unknown)): generator.uniform(1, 100) for unknown in regression.UNKNOWNS}
        idle = card.Measurement("idle", "Made up", 70, 30, 300, 40, 0, 700)

        def observed(mhz):
            counts = {name: generator.uniform(0, 1e6) for name in costs if generator.random() < 0.3}
            watts = {name: count * costs[name] * 1e-12 * 1e5 for name, count in counts.items()}
            outside = sum(part for name, part in watts.items() if name.startswith(("xbar.", "l2.", "dram.")))
            voltage = 1 + 0.8 * (mhz / 2000 - 1)
            total = 70 + outside + (50 * mhz / 2000 + sum(watts.values()) - outside) * voltage**2
            return card.Measurement("one", "Made up", total, 30, mhz, 40, 1e5, 700), counts | {"seconds": 1e-5}

        wrong = observed(2000)[0], observed(2000)[1] | {"seconds": 2e-5}
        observations = [wrong, observed(1500), *(observed(2000) for _ in range(100))]
        settings = {"sm": {"count": 100}, "dram": {"channels": 10}, "clock": {"l2_mhz": 1, "dram_mhz": 1}}
        result = regression.fitted(observations, idle, settings)
        energy = tomllib.loads(result.gpu_file)["energy"]
        self.assertEqual([energy[key] for key in ("base_watts", "sm_watts", "channel_watts")], [40, 0.5, 3])
        self.assertEqual(energy["voltage_slope"], 0.8)
        for name, cost in costs.items():
            found = energy["picojoules"]
            for word in name.split("."):
                found = found[word]
            self.assertAlmostEqual(found, cost, delta=1e-3 * cost)
        self.assertEqual(result.report.count("left out"), 1)

    def test_the_h100s_costs_are_those_of_its_microbenchmarks(self):
        done = self.fit(HARDWARE / "h100-energy.csv", "--events", HARDWARE / "h100-energy-events.json")
        self.assertEqual(done.returncode, 0, done.stderr)
        refitted, preset = (self.warpsight("gpus", "h100", *more, "--json").stdout for more in (["fit.toml"], []))
        self.assertEqual(json.loads(refitted)["settings"]["energy"], json.loads(preset)["settings"]["energy"])

    def test_another_cards_measurements_are_refused(self):
        done = self.fit(HARDWARE / "h100-energy.csv", gpu="a100")
        self.assertIn("it has NVIDIA H100 80GB HBM3", done.stderr)
        self.assertFalse(Path("fit.toml").exists())

    @unittest.skipIf(not shutil.which("nvcc"), "there is no nvcc")
    def test_the_microbenchmarks_build_and_are_simulated(self):
        program = fit_energy.built(90, Path.cwd())
        with (HARDWARE / "h100-energy.csv").open() as file:
            measured = {row["name"].removesuffix(".zeros") for row in csv.DictReader(file)}
        self.assertEqual(measured, {"idle", *fit_energy.output_of(program, "list").split()})
        counts = fit_energy.second_launch(WARPSIGHT, ["--set", "sm.count=2"], [program, "twice", "add"], Path("a.h5"))
        self.assertEqual(counts["sm.unit_lanes.fp32"] // (2 * 512 * 64), 62)
        self.assertEqual([name for name in regression.counters() if name not in counts], [])


class Measuring(CommandTest):
    def test_power_is_the_slope_of_the_counters_steps_after_the_card_has_settled(self):
        Path("nvml.c").write_text(MADE_UP_NVML)
        subprocess.run(["cc", "-shared", "-fPIC", "-o", "nvml.so", "nvml.c"], check=True)
        library = card.ctypes.CDLL("./nvml.so")
        with mock.patch("ctypes.CDLL", return_value=library), mock.patch.dict("os.environ"):
            meter = card.Meter()
        joules = np.cumsum([10] * 5 + [30] * 15)
        meter._steps = [card.Step((index + 1) / 10, total, 0, 1980, 40) for index, total in enumerate(joules)]
        card.write_measurements(Path("a.csv"), [meter.between("loop", 0, 2, 1000)])
        expected = card.Measurement("loop", "Made up", 300, 0, 1980, 40, 500, 700)
        self.assertEqual(card.read_measurements(Path("a.csv")), {"loop": expected})


if __name__ == "__main__":
    main()
