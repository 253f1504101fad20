"""One run's log."""

import json
import os
import time
import warnings
import weakref
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Literal, overload

import numpy as np
import pandas as pd

from . import _core
from ._figures import Figure, Option, Table, plot, table
from ._frames import frame_of_csv

Cycles = tuple[int | None, int | None] | None
"""From the first cycle up to the second, as `--range FROM:TO`. Either may be None."""
Rows = Literal["kernel", "stream", "line", "buffer", "range", "operator", "layer"]
Split = Literal["chip", "unit", "category", "bank", "stream", "buffer", "line", "ptx"]

_NO_VALUE = np.iinfo(np.uint64).max
_TEXT_COLUMNS = {"name", "file", "parent", "kind", "detail", "timing", "status", "gpu", "energy_mark"}


def _bounds(cycles: Cycles) -> tuple[int, int]:
    first, last = cycles or (None, None)
    first, last = int(first or 0), int(_NO_VALUE if last is None else last)
    if not 0 <= first < last:
        raise _core.InputError(f"a range runs from a cycle to a later one, unlike {cycles}")
    return first, last


def _typed(text: str) -> Any:
    with suppress(ValueError):
        return json.loads(text)
    return text


class Log:
    """A finished, live or crashed log, as far as it went when it was last opened or refreshed."""

    def __init__(self, path: str) -> None:
        """Use `warpsight.open`, which sees to it that a live file has only one reader."""
        self.path = path
        self._reader = _core.Reader(os.fsencode(path))
        self._frames: dict[str, pd.DataFrame] = {}

    def __repr__(self) -> str:
        return (
            f"<warpsight.Log {self._reader.target()} on {self._reader.gpu()}: {self.status} at cycle {self.cycles:,}>"
        )

    def __fspath__(self) -> str:
        return self.path

    @property
    def status(self) -> str:
        """`running`, `paused`, `finished`, `limited`, `interrupted` or `failed`."""
        return self._reader.status()

    @property
    def live(self) -> bool:
        """Whether the run is still writing."""
        return self.status in ("running", "paused")

    @property
    def cycles(self) -> int:
        """Where the log ends, with copies and untimed launches. To compare runs, use `evaluate("kernel_cycles")`."""
        return self._reader.cycles()

    @property
    def settings(self) -> dict[str, Any]:
        """The simulated GPU, by keys such as `l2.size`. Sizes are in bytes."""
        return {key: _typed(value) for key, value in self._reader.settings().items()}

    @property
    def metrics(self) -> pd.DataFrame:
        """The counters and ratios that a formula may name."""
        rows = self._reader.metrics()
        return pd.DataFrame(rows, columns=["name", "unit", "description", "categories"]).set_index("name")

    @property
    def kernels(self) -> pd.DataFrame:
        """A row for each launch."""
        return self._whole("kernel")

    @property
    def lines(self) -> pd.DataFrame:
        """A row for each source line of each launch."""
        return self._whole("line")

    @property
    def buffers(self) -> pd.DataFrame:
        """A row for each buffer."""
        return self._whole("buffer")

    @property
    def ranges(self) -> pd.DataFrame:
        """A row for each NVTX range, layer and operator."""
        return self._whole("range")

    @property
    def totals(self) -> "pd.Series[Any]":
        """The whole run's one row."""
        return self._whole("run").iloc[0]

    @property
    def findings(self) -> pd.DataFrame:
        """What costs time, the costliest first."""
        return pd.DataFrame(self.report()["findings"])

    def stats(self, by: Rows | Literal["run"] = "run", range: Cycles = None) -> pd.DataFrame:
        """What `warpsight stats --csv --by BY` prints."""
        return frame_of_csv(self._reader.stats_csv(by, _bounds(range)), _TEXT_COLUMNS)

    def report(self, by: Rows | Literal["run"] = "run", range: Cycles = None) -> dict[str, Any]:
        """What `warpsight stats --json` prints."""
        return dict(json.loads(self._reader.stats_json(by, _bounds(range))))

    @overload
    def evaluate(self, formula: str, by: None = None, range: Cycles = None) -> float: ...
    @overload
    def evaluate(self, formula: str, by: Rows, range: Cycles = None) -> "pd.Series[float]": ...
    def evaluate(self, formula: str, by: Rows | None = None, range: Cycles = None) -> "float | pd.Series[float]":
        """A metric or a formula over the run's kernel time, or for each row of `stats(by)`. It is NaN if untimed."""
        values = self._reader.evaluate(formula, by or "run", _bounds(range))
        self._warn_if_marked(formula)
        return float(values[0]) if by is None else pd.Series(values, name=formula)

    def samples(self, formula: str, by: Split = "chip", range: Cycles = None, *, totals: bool = False) -> pd.DataFrame:
        """A row for each sample, by its first cycle, and a column for each of what `by` names.

        A counter is given for each cycle, as in a figure, or with `totals` for the whole sample. Samples differ in
        length: `samples("cycles", totals=True)` gives each one's. The unit is in `attrs["unit"]`.
        """
        starts, columns, values, unit = self._reader.samples(formula, by, _bounds(range), totals)
        self._warn_if_marked(formula)
        index = pd.Index(starts, name="cycle")
        frame = pd.DataFrame(values.reshape(len(starts), len(columns)), index=index, columns=columns, copy=False)
        frame.attrs["unit"] = unit
        return frame

    def detail(
        self,
        records: Literal["accesses", "instructions", "requests", "commands"] = "instructions",
        range: Cycles = None,
        sm: int | None = None,
    ) -> pd.DataFrame:
        """What `run --detail` recorded, with the columns of `warpsight export --records`."""
        columns: dict[str, Any] = {}
        for heading, form, values, names in self._reader.records(records, _bounds(range), sm):
            # Signed, so that the difference of two cycles or addresses can be negative.
            signed = values.view(np.int64)
            if form == "name":
                columns[heading] = pd.Categorical.from_codes(signed, pd.Index(names))
            elif form == "optional":
                columns[heading] = pd.arrays.IntegerArray(signed, values == _NO_VALUE)
            else:
                columns[heading] = signed
        return pd.DataFrame(columns, copy=False)

    def refresh(self) -> bool:
        """Takes in what a live run has written since, and returns whether there was anything."""
        changed = self._reader.refresh()
        if changed:
            self._frames.clear()
        return changed

    def follow(self, seconds: float = 1) -> Iterator["Log"]:
        """Yields the log now, and whenever it has grown, until the run has ended. It looks every `seconds`."""
        self.refresh()
        seen = self.cycles, self.status
        yield self
        while seen[1] in ("running", "paused"):
            time.sleep(seconds)
            self.refresh()
            if seen != (self.cycles, self.status):
                seen = self.cycles, self.status
                yield self

    def plot(self, *metrics: str, **options: Option) -> Figure:
        """See `warpsight.plot`."""
        return plot(self, *metrics, **options)

    def table(self, *metrics: str, **options: Option) -> Table:
        """See `warpsight.table`."""
        return table(self, *metrics, **options)

    def _warn_if_marked(self, formula: str) -> None:
        """A bare number has no column for its mark."""
        if mark := self._reader.mark(formula):
            warnings.warn(f"{formula} on {self._reader.gpu()}: {mark}", stacklevel=3)

    def _whole(self, by: Rows | Literal["run"]) -> pd.DataFrame:
        """It is kept, so that a column that the user adds stays until the log changes."""
        if by not in self._frames:
            self._frames[by] = self.stats(by)
        return self._frames[by]


# HDF5 gives wrong data through a second reader of a live file.
_open_logs: "weakref.WeakValueDictionary[tuple[int, int], Log]" = weakref.WeakValueDictionary()


def open_log(path: "str | os.PathLike[str]") -> Log:
    """Opens a log, which may be live, or on another machine as `HOST:PATH`."""
    name = os.path.expanduser(path)
    if _core.is_remote(os.fsencode(name)):
        return Log(name)
    if os.path.isdir(name):
        raise _core.InputError(f"{name}: this is a folder; warpsight.open_sweep opens a sweep's")
    file = os.stat(name)
    log = _open_logs.get((file.st_dev, file.st_ino))
    if log is not None and log.live:
        log.refresh()
        return log
    log = _open_logs[file.st_dev, file.st_ino] = Log(os.path.abspath(name))
    return log
