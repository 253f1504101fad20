"""Gives each launch of CuPy, Numba, Warp or JAX the line of Python that made it. With PyTorch, torch_names does."""

import functools
import os
import sys
from types import FrameType

from . import host, python_stack

_FRAMEWORKS = ("cupy", "cupyx", "numba", "numba_cuda", "cuda", "warp", "jax", "jaxlib", __package__)


def _is_users(frame: FrameType) -> bool:
    path = frame.f_code.co_filename
    package = str(frame.f_globals.get("__name__")).partition(".")[0]
    return package not in _FRAMEWORKS and not python_stack.is_standard_library(path) and not path.startswith("<")


def _describe_stack() -> None:
    frame = sys._getframe().f_back
    while frame is not None and not _is_users(frame):
        frame = frame.f_back
    if frame is not None:
        host.client().warpsight_see_line(os.fsencode(os.path.abspath(frame.f_code.co_filename)), frame.f_lineno or 0)


@functools.cache
def install() -> None:
    if getattr(sys.modules.get("torch.version"), "cuda", None):
        return
    python_stack.follow(_describe_stack)
