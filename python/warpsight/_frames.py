"""Turns the CSV that Warpsight writes into frames."""

import csv
import io
import re
from collections.abc import Collection

import pandas as pd

# Warpsight puts an apostrophe before text that a spreadsheet would run as a formula.
_GUARD = re.compile(r"^'(?=[=+\-@\t\r])")


def frame_of_csv(text: str, names: Collection[str]) -> pd.DataFrame:
    """The columns called `names` stay text, even where a kernel is called `nan` or `12`."""
    headings = next(csv.reader(io.StringIO(text)))
    frame = pd.read_csv(
        io.StringIO(text),
        dtype={heading: str for heading in headings if heading in names},
        keep_default_na=False,
        na_values={heading: [""] for heading in headings if heading not in names},
    )
    for heading in frame.columns:
        if len(frame) > 0 and pd.api.types.infer_dtype(frame[heading]) == "string":
            frame[heading] = frame[heading].str.replace(_GUARD, "", regex=True)
    return frame.rename(columns=lambda heading: _GUARD.sub("", heading))
