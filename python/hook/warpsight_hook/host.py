"""What the hooks say to the user. Each text is shown once a run, whichever processes say it, and is kept in the log.

None of this uses the GPU, so it is safe before a fork and in a process that only compiles.
"""

import ctypes
import functools
import os
import sys
import traceback
from pathlib import Path
from typing import NoReturn

from . import versions

LIBRARY_FOLDER = Path(__file__).parents[2]


@functools.cache
def client() -> ctypes.CDLL:
    """Warpsight's libcuda.so.1."""
    return ctypes.CDLL(str(LIBRARY_FOLDER / "libcuda.so.1"))


@functools.cache
def _send(kind: bytes, text: str) -> None:
    try:
        client().warpsight_notice(ctypes.c_char(kind), text.encode(errors="backslashreplace"))
    except OSError:  # It cannot be loaded late, and something on the way has cleared LD_PRELOAD.
        print(f"warpsight: {text}", file=sys.stderr)


def note(text: str) -> None:
    _send(b"n", text)


def warn(text: str) -> None:
    _send(b"w", text)


def fail(text: str) -> NoReturn:
    """Ends the run with status 2. It is not an exception, since frameworks catch those and go on."""
    for stream in (sys.stdout, sys.stderr):
        if stream is not None and not stream.closed:
            stream.flush()
    _send(b"f", text)
    os._exit(1)


def report_failed_hook(hook: str, framework: str, error: Exception) -> None:
    package = framework.partition(".")[0]
    place = traceback.extract_tb(error.__traceback__)[-1]
    warn(
        f"Warpsight's hook {hook} failed on {package} {versions.installed(package)}, which goes on without it "
        f"({Path(place.filename).name}:{place.lineno}: {type(error).__name__}: {error}). {versions.advice(package)}"
    )


def check_version(package: str) -> None:
    if versions.is_too_old(package):
        warn(
            f"{package} {versions.installed(package)} is older than any that Warpsight is tested with, and may fail. "
            + versions.advice(package)
        )
