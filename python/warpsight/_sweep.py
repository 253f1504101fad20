"""The folder that `warpsight sweep` writes."""

import os
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from . import _core
from ._figures import Figure, Option, Table, plot, table
from ._frames import frame_of_csv
from ._log import Log, open_log


class Sweep:
    """A sweep's points, as they were when it was opened."""

    def __init__(self, folder: "str | os.PathLike[str]") -> None:
        self.path = Path(folder).expanduser().absolute()
        index = self.path / "results.csv"
        if not index.is_file():
            raise _core.InputError(f"{folder}: this is not a sweep's folder: it has no results.csv")
        self._require_within(index)
        texts = {"benchmark", "config", "status", "log", "energy_mark"}
        self.results = frame_of_csv(index.read_text(encoding="utf-8-sig"), texts)
        """A row for each point, with the columns of results.csv."""
        headings = list(self.results.columns)
        self.varied: list[str] = headings[2 : headings.index("status")]
        """The settings that it varies, such as `seed`."""

    def __repr__(self) -> str:
        return f"<warpsight.Sweep {self.path.name}: {self._done().sum()} of {len(self.results)} points done>"

    def __fspath__(self) -> str:
        return str(self.path)

    def log(self, benchmark: str, config: str | None = None, where: Mapping[str, object] | None = None) -> Log:
        """The log of one point. `where` gives its varied settings; the seed is the first unless it is among them."""
        points = self.results
        wanted = {"benchmark": benchmark, **({} if config is None else {"config": config}), **(where or {})}
        for key, value in wanted.items():
            if key not in ("benchmark", "config", *self.varied):
                raise _core.InputError(
                    f"the sweep does not vary {key}; it varies: {', '.join(self.varied) or 'nothing'}"
                )
            matches = (points[key] == value) | (points[key].astype(str) == str(value))
            if not matches.any():
                known = "; ".join(points[key].astype(str).unique())
                raise _core.InputError(f"no point has {key}={value}; it is one of: {known}")
            points = points[matches]
        open_keys = [key for key in ("config", *self.varied) if key != "seed" and points[key].nunique() > 1]
        if open_keys:
            raise _core.InputError(f"{benchmark} has several points; say which by: {', '.join(open_keys)}")
        point = points.iloc[0]
        if not point["log"]:
            raise _core.InputError(f"that point of {benchmark} has no log: it is {point['status']}")
        return self._open(point["log"])

    def evaluate(self, formula: str) -> "pd.Series[float]":
        """A metric or a formula over kernel time, for each row of `results`. It is NaN unless the point is done."""
        logs = self.results["log"][self._done()]
        values = pd.Series([self._open(log).evaluate(formula) for log in logs], logs.index, dtype=float, name=formula)
        return values.reindex(self.results.index)

    def plot(self, *metrics: str, **options: Option) -> Figure:
        """See `warpsight.plot`."""
        return plot(self, *metrics, **options)

    def table(self, *metrics: str, **options: Option) -> Table:
        """See `warpsight.table`."""
        return table(self, *metrics, **options)

    def _done(self) -> "pd.Series[bool]":
        return self.results["status"].isin(["finished", "limited"])

    def _open(self, log: str) -> Log:
        self._require_within(self.path / log)
        return open_log(self.path / log)

    def _require_within(self, path: Path) -> None:
        _core.require_within(os.fsencode(self.path), os.fsencode(path))


def open_sweep(folder: "str | os.PathLike[str]") -> Sweep:
    """Opens the folder that `warpsight sweep -o` wrote."""
    return Sweep(folder)
