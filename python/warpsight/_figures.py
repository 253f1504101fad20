"""Figures and tables, which show inline in a notebook."""

import os
import re
import struct
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from ._core import is_remote
from ._frames import frame_of_csv
from ._program import run_plot

Source = str | os.PathLike[str]
"""A log, a sweep or a recipe, open or by its path."""
Option = str | float | os.PathLike[str] | Iterable[Any] | None
"""True is a flag, a list repeats the option, a dictionary gives KEY=VALUE for each entry, and `range` is a pair."""


def _is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _option_values(name: str, value: Any) -> Iterator[object]:
    if name == "range" and _is_list(value):
        yield ":".join("" if cycle is None else str(int(cycle)) for cycle in value)
    elif name == "better" and _is_list(value):
        yield ",".join(value)
    elif isinstance(value, Mapping):
        for key, members in value.items():
            yield from (f"{key}={member}" for member in (members if _is_list(members) else [members]))
    else:
        yield from value if _is_list(value) else [value]


def _words(sources: Source | Iterable[Source], metrics: Iterable[str], options: Mapping[str, Option]) -> list[str]:
    words = [f"--metric={metric}" for metric in metrics]
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            words.append(flag)
        elif value is not None and value is not False:
            words += [f"{flag}={item}" for item in _option_values(name, value)]
    paths = map(os.path.expanduser, [sources] if isinstance(sources, str | os.PathLike) else sources)
    return [*words, *(path if is_remote(os.fsencode(path)) else os.path.abspath(path) for path in paths)]


class _Output:
    def __init__(self, words: list[str]) -> None:
        self._words = words
        self.notes: list[str] = []
        """What in it is untimed, cut short, missing or averaged."""

    def save(self, path: Source, recipe: Source | None = None) -> None:
        """Writes it in the format of the name's ending, from the logs as they are now, and its recipe if one is named."""
        more = [] if recipe is None else [f"--save-recipe={os.fspath(recipe)}"]
        self.notes = run_plot([f"--output={os.fspath(path)}", *more, *self._words])

    @property
    def data(self) -> pd.DataFrame:
        """Its numbers, unrounded. Panels whose rows differ follow one another, with a column `panel`."""
        text = re.sub(r"(?<=\n)(# .*\n)+\Z", "", self._render("csv").decode())
        names = {"group", "name", "log", "track", "row", "unit", "kernel", "setting"}
        _, *panels = re.split(r"^# \(([a-z])\).*\n", text, flags=re.MULTILINE)
        if not panels:
            return frame_of_csv(text, names)
        frames = [frame_of_csv(rows, names).assign(panel=letter) for letter, rows in zip(panels[::2], panels[1::2])]
        return pd.concat(frames, ignore_index=True)

    def _render(self, ending: str) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"output.{ending}")
            self.save(path)
            return path.read_bytes()


class Figure(_Output):
    """What `warpsight.plot` gives."""

    def __init__(self, words: list[str]) -> None:
        super().__init__(words)
        self.png = self._render("png")

    def __repr__(self) -> str:
        return "<warpsight.Figure>"

    def _repr_png_(self) -> bytes:
        return self.png

    def _repr_mimebundle_(self, **_: object) -> tuple[dict[str, bytes], dict[str, dict[str, int]]]:
        # The picture has 576 pixels to the inch. At 144 on the screen, a paper's small text is easy to read.
        (width,) = struct.unpack_from(">I", self.png, 16)
        return {"image/png": self.png}, {"image/png": {"width": width // 4}}


class Table(_Output):
    """What `warpsight.table` gives."""

    def __init__(self, words: list[str]) -> None:
        super().__init__(words)
        self.markdown = self._render("md").decode().partition("-->")[2].strip()

    def __repr__(self) -> str:
        return self.markdown

    def _repr_markdown_(self) -> str:
        return self.markdown

    @property
    def latex(self) -> str:
        """A `tabular` for the package booktabs."""
        return self._render("tex").decode()


def plot(sources: Source | Iterable[Source], *metrics: str, **options: Option) -> Figure:
    """Draws a figure as `warpsight plot SOURCES -m METRIC... --OPTION VALUE...` does.

    plot([before, after], "sm.ipc", label=["before", "after"])
    plot(sweep, "speedup", where={"l2.size": "25 MiB"}, rename={"lrr": "Round robin"}).save("speedup.pdf")
    """
    return Figure(_words(sources, metrics, options))


def table(sources: Source | Iterable[Source], *metrics: str, **options: Option) -> Table:
    """Like `plot`, but makes a table."""
    return Table(["--table", *_words(sources, metrics, options)])
