"""Reads the power of a real card through NVML, while something loops on it. It changes none of the card's settings."""

import csv
import ctypes
import os
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Self

SETTLING_SECONDS = 0.5
LEAST_SECONDS = 1.5  # The counter moves ten times a second, and the memory's power is a mean over one.


@dataclass(frozen=True)
class Measurement:
    name: str
    card: str
    watts: float
    memory_watts: float  # A part of `watts`; 0 if the card does not tell.
    mhz: float
    celsius: float
    launches_per_second: float
    limit_watts: float


@dataclass(frozen=True)
class Step:
    """A moment at which the energy counter moved."""

    seconds: float
    joules: float
    memory_watts: float
    mhz: float
    celsius: float


class FieldValue(ctypes.Structure):
    """nvmlFieldValue_t, for an unsigned int."""

    _fields_ = (
        ("field", ctypes.c_uint),
        ("scope", ctypes.c_uint),
        ("times", ctypes.c_longlong * 2),
        ("kind", ctypes.c_int),
        ("status", ctypes.c_int),
        ("value", ctypes.c_uint),
        ("rest", ctypes.c_uint),
    )


class Meter:
    """Follows the card's energy counter for as long as its `with` lasts."""

    def __init__(self, index: int = 0) -> None:
        try:
            self._nvml = ctypes.CDLL("libnvidia-ml.so.1")
        except OSError:
            sys.exit("found no libnvidia-ml.so.1: measuring needs a real card and NVIDIA's driver")
        self._card = ctypes.c_void_p()
        self._call("nvmlInit_v2")
        self._call("nvmlDeviceGetHandleByIndex_v2", index, ctypes.byref(self._card))
        self.name = self._text("nvmlDeviceGetName")
        # CUDA numbers the cards in another order than NVML.
        os.environ["CUDA_VISIBLE_DEVICES"] = self._text("nvmlDeviceGetUUID")
        major, minor = ctypes.c_int(), ctypes.c_int()
        self._call("nvmlDeviceGetCudaComputeCapability", self._card, ctypes.byref(major), ctypes.byref(minor))
        self.architecture = 10 * major.value + minor.value
        self._limit_watts = self._number("nvmlDeviceGetEnforcedPowerLimit") / 1e3
        self._joules()  # Cards before Volta have no such counter.
        self._steps: list[Step] = []
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._follow)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()

    def between(self, name: str, start: float, end: float, launches: int) -> Measurement:
        """The times are time.monotonic()'s. Power is the slope of a line through the counter's own steps."""
        steps = [step for step in self._steps if start + SETTLING_SECONDS <= step.seconds <= end]
        if len(steps) < 3:
            sys.exit(f"the energy counter moved only {len(steps)} times during {name}; loop it for longer")
        return Measurement(
            name=name,
            card=self.name,
            watts=round(statistics.linear_regression([s.seconds for s in steps], [s.joules for s in steps]).slope, 1),
            memory_watts=round(steps[-1].memory_watts, 1),
            mhz=round(statistics.mean(step.mhz for step in steps)),
            celsius=steps[-1].celsius,
            launches_per_second=round(launches / (end - start), 1),
            limit_watts=self._limit_watts,
        )

    def idle(self, seconds: float) -> Measurement:
        start = time.monotonic()
        time.sleep(seconds)
        return self.between("idle", start, time.monotonic(), 0)

    def loops(self, command: Sequence[str | Path]) -> Iterable[Measurement]:
        """Runs a program that prints a name, a start, an end and a number of launches for each of its loops."""
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as program:
            for line in program.stdout or ():
                name, start, end, launches = line.split()
                yield self.between(name, float(start), float(end), int(launches))
        if program.returncode != 0:
            raise subprocess.CalledProcessError(program.returncode, command)

    def _call(self, function: str, *arguments: object) -> None:
        if status := getattr(self._nvml, function)(*arguments):
            self._nvml.nvmlErrorString.restype = ctypes.c_char_p
            sys.exit(f"{function}: {self._nvml.nvmlErrorString(status).decode()}")

    def _text(self, function: str) -> str:
        text = ctypes.create_string_buffer(96)
        self._call(function, self._card, text, len(text))
        return text.value.decode()

    def _number(self, function: str, *arguments: int) -> int:
        value = ctypes.c_ulonglong()
        self._call(function, self._card, *arguments, ctypes.byref(value))
        return value.value

    def _joules(self) -> float:
        return self._number("nvmlDeviceGetTotalEnergyConsumption") / 1e3

    def _memory_watts(self) -> float:
        mean_power, of_memory = 185, 2
        answer = FieldValue(mean_power, of_memory)
        failed = self._nvml.nvmlDeviceGetFieldValues(self._card, 1, ctypes.byref(answer)) or answer.status
        return 0.0 if failed else float(answer.value) / 1e3

    def _follow(self) -> None:
        sm_clock, die = 1, 0
        last = self._joules()
        while not self._stop.wait(0.001):
            if (joules := self._joules()) == last:
                continue
            seconds, last = time.monotonic(), joules
            mhz = self._number("nvmlDeviceGetClockInfo", sm_clock)
            celsius = self._number("nvmlDeviceGetTemperature", die)
            self._steps.append(Step(seconds, joules, self._memory_watts(), mhz, celsius))


def write_measurements(path: Path, measurements: Iterable[Measurement]) -> None:
    """Each is saved as it comes, so that a failure loses none. The file must be new."""
    with path.open("x", newline="") as file:
        writer = csv.DictWriter(file, [field.name for field in fields(Measurement)], lineterminator="\n")
        writer.writeheader()
        for one in measurements:
            print(f"{one.name:28} {one.watts:6.0f} W {one.mhz:6.0f} MHz", flush=True)
            writer.writerow(asdict(one))
            file.flush()


def read_measurements(path: Path) -> dict[str, Measurement]:
    numbers = [field.name for field in fields(Measurement)][2:]
    with path.open(newline="", encoding="utf-8-sig") as file:
        try:
            return {
                row["name"]: Measurement(row["name"], row["card"], *(float(row[key]) for key in numbers))
                for row in csv.DictReader(file)
            }
        except (KeyError, TypeError, ValueError) as error:
            sys.exit(f"{path} is not what `measure` writes: it lacks, or has no number in, {error}")
