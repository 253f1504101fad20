"""Each framework's cache of compiled kernels is a folder of ours.

A cubin from the user's own cache has no PTX, and what the simulator chose must not reach a run on a real GPU.
"""

import contextlib
import os
from pathlib import Path


def folder(framework: str) -> Path:
    path = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "warpsight", framework).absolute()
    with contextlib.suppress(OSError):  # The framework says so, if it ever needs the folder.
        path.mkdir(parents=True, exist_ok=True)
    return path


def redirect(variable: str, framework: str) -> None:
    os.environ[variable] = str(folder(framework))
