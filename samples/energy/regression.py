"""Finds the costs that explain measured power best, by least squares with no cost below 0."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from card import Measurement
from scipy.optimize import minimize_scalar, nnls

# Each entry is one unknown, and has the counters that share it, with their weights. Counters share one where the
# microbenchmarks cannot tell them apart, or have none of them.
UNKNOWNS: list[dict[str, float]] = [
    {"sm.active_cycles": 1},
    {"sm.warp_instructions": 1},
    {"sm.register_lanes.read": 1, "sm.register_lanes.written": 1},
    {"sm.unit_lanes.fp32": 1},
    {"sm.unit_lanes.alu": 1, "sm.unit_lanes.imad": 1, "sm.unit_lanes.imad_wide": 2, "sm.unit_lanes.imad_high": 2},
    {"sm.unit_lanes.fp16": 1},
    {"sm.unit_lanes.fp64": 1},
    {"sm.unit_lanes.sfu": 1},
    {"sm.unit_lanes.shuffle": 1, "sm.unit_lanes.reduce": 1},
    {"sm.unit_lanes.lsu": 1, "sm.unit_lanes.texture": 1, "sm.unit_lanes.constant": 1},
    {"sm.unit_lanes.tensor": 1},
    {"sm.tensor_active_cycles": 1},
    {"shared.load_passes": 1, "shared.product_bytes": 1 / 128},
    {"shared.store_passes": 1},
    {"l1.load_sectors": 1, "l1.store_sectors": 1, "l1.atomic_sectors": 1},
    {
        "l1.ideal_sectors": 1,
        "l1.local_load_sectors": 1,
        "l1.local_store_sectors": 1,
        "l1.bulk_load_sectors": 1,
        "l1.bulk_store_sectors": 1,
        "tex.sectors": 1,
    },
    {"xbar.requests": 1},
    {"l2.read_sectors": 1, "l2.fetch_sectors": 1},
    {"l2.merged_sectors": 1, "tma.multicast_bytes": 1 / 32, "shared.remote_bytes": 1 / 32},
    {"l2.write_sectors": 1, "l2.hub_sectors": 1},
    {"l2.atomic_sectors": 1},
    {"dram.read_bytes": 1, "copy.bulk_bytes": 1},
    {"dram.write_bytes": 1},
    {"dram.activates": 1},
]

MOST_TIME_ERROR = 1 / 3

Observation = tuple[Measurement, dict[str, float]]
"""A microbenchmark's power, and the simulated counts of one of its launches."""


@dataclass(frozen=True)
class Fit:
    gpu_file: str
    report: str


def counters() -> list[str]:
    return [counter for unknown in UNKNOWNS for counter in unknown]


def rates(observation: Observation) -> list[float]:
    """How often each unknown's cost is paid in a picosecond, at the pace of the card."""
    measured, counts = observation
    sums = (sum(weight * counts.get(name, 0) for name, weight in unknown.items()) for unknown in UNKNOWNS)
    return [count * measured.launches_per_second * 1e-12 for count in sums]


def fitted(observations: list[Observation], idle: Measurement, settings: dict[str, Any]) -> Fit:
    full_mhz = max(measured.mhz for measured, _ in observations)
    clocks = np.array([measured.mhz / full_mhz for measured, _ in observations])
    watts = np.array([measured.watts for measured, _ in observations])
    events = np.array([rates(observation) for observation in observations])
    longer = np.array([counts["seconds"] * measured.launches_per_second - 1 for measured, counts in observations])
    # Where the simulation takes quite another time, it does not count what the card did.
    alike = np.abs(longer) < MOST_TIME_ERROR
    full, slowed = alike & (clocks > 0.99), alike & (clocks < 0.95)
    if full.sum() < 1.5 * len(UNKNOWNS):
        raise ValueError(
            f"too few microbenchmarks to fit: of {len(watts)}, {(clocks > 0.99).sum()} ran at the full clock of "
            f"{full_mhz:.0f} MHz, and {alike.sum()} take about as long in the simulation as on the card"
        )

    # Dividing by the power makes the errors relative. What the card draws when idle is known, and the rest of the
    # static power is the first unknown.
    design = np.column_stack([np.ones(len(watts)), events])[full] / watts[full, None]
    sizes = np.maximum(design.max(axis=0), 1e-30)
    solution = nnls(design / sizes, 1 - idle.watts / watts[full])[0] / sizes
    clock_watts, costs = solution[0], solution[1:]

    # The card lowered its clock for the others, and their power says how far the voltage fell with it.
    on_core = np.array([not next(iter(unknown)).startswith(("xbar.", "l2.", "dram.")) for unknown in UNKNOWNS])

    def predicted(slope: float) -> Any:
        core = clock_watts * clocks + events @ (costs * on_core)
        return idle.watts + core * (1 + slope * (clocks - 1)) ** 2 + events @ (costs * ~on_core)

    slope = None
    if slowed.any():
        slope = minimize_scalar(lambda one: np.sum((predicted(one) / watts - 1)[slowed] ** 2), bounds=(0, 2)).x
    errors = predicted(settings["energy"]["voltage_slope"] if slope is None else slope) / watts - 1

    lines = [
        "[energy]",
        f'fitted_to = "{idle.card}"',
        f"limit_watts = {idle.limit_watts:g}",
        f"base_watts = {idle.watts - idle.memory_watts:.3g}",
        f"sm_watts = {clock_watts / settings['sm']['count']:.3g}",
        f"channel_watts = {idle.memory_watts / settings['dram']['channels']:.3g}",
        f"core_mhz = {full_mhz:g}",
        f"l2_mhz = {settings['clock']['l2_mhz']:g}",
        f"dram_mhz = {settings['clock']['dram_mhz']:g}",
        *([] if slope is None else [f"voltage_slope = {slope:.2f}"]),
        "",
        "[energy.picojoules]",
    ]
    # A cost that no microbenchmark paid, such as that of a unit which the card lacks, stays as it was.
    for unknown, cost, paid in zip(UNKNOWNS, costs, events[full].any(axis=0), strict=True):
        lines += [f"{name} = {weight * cost:.4g}" for name, weight in unknown.items() if paid]

    report = [f"{'microbenchmark':24} {'card W':>7} {'MHz':>5} {'error':>7} {'simulated time':>15}"]
    for (one, _), error, time_error, used in zip(observations, errors, longer, alike, strict=True):
        remark = "" if used else "  left out"
        report.append(f"{one.name:24} {one.watts:7.0f} {one.mhz:5.0f} {error:+7.1%} {time_error:+15.1%}{remark}")
    sizes = np.abs(errors[alike])
    report.append(f"Over {len(sizes)} of them, the fit's mean error is {sizes.mean():.1%} and its worst {sizes.max():.1%}.")
    return Fit("\n".join(lines) + "\n", "\n".join(report))
