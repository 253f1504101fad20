"""Runs `warpsight plot`. Only that needs Qt, so figures are drawn there and not in this process."""

import json
import os
import shutil
import subprocess
from collections.abc import Sequence
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import unquote, urlparse

from ._core import InputError

_BAD_INPUT = 2


def _built_in_checkout() -> str | None:
    """pip records the folder that it installed from. Jupyter is often started with no `build/bin` on its PATH."""
    source = json.loads(distribution("warpsight").read_text("direct_url.json") or "{}")
    if not source.get("url", "").startswith("file:") or "archive_info" in source:
        return None
    package = Path(unquote(urlparse(source["url"]).path), source.get("subdirectory", ""))
    return shutil.which(package.parent / "build/bin/warpsight")


def _program() -> str:
    found = os.environ.get("WARPSIGHT") or shutil.which("warpsight") or _built_in_checkout()
    if not found:
        raise FileNotFoundError("figures need the program `warpsight`; put it on PATH, or name it in WARPSIGHT")
    return found


def run_plot(words: Sequence[str]) -> list[str]:
    """Returns the figure's notes."""
    done = subprocess.run(
        [_program(), "plot", *words],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if done.returncode != 0:
        cause = done.stderr.strip().removeprefix("warpsight: ") or f"`warpsight plot` ended with {done.returncode}"
        raise (InputError if done.returncode == _BAD_INPUT else RuntimeError)(cause)
    note = "warpsight: note: "
    return [line.removeprefix(note) for line in done.stderr.splitlines() if line.startswith(note)]
