"""Gives each launch of CuPy, Numba, Warp or JAX the line of Python that made it. With PyTorch, torch_names does."""

import atexit
import ctypes
import functools
import os
import sys
from types import FrameType

from . import host

_FRAMEWORKS = ("cupy", "cupyx", "numba", "numba_cuda", "cuda", "warp", "jax", "jaxlib", __package__)


def _is_users(frame: FrameType) -> bool:
    path = frame.f_code.co_filename
    is_pythons = path.startswith(os.path.dirname(os.__file__) + os.sep) and "-packages" + os.sep not in path
    package = str(frame.f_globals.get("__name__")).partition(".")[0]
    return package not in _FRAMEWORKS and not is_pythons and not path.startswith("<")


def _describe_stack() -> None:
    frame = sys._getframe().f_back
    while frame is not None and not _is_users(frame):
        frame = frame.f_back
    if frame is not None:
        host.client().warpsight_see_line(os.fsencode(os.path.abspath(frame.f_code.co_filename)), frame.f_lineno or 0)


_callback = ctypes.CFUNCTYPE(None)(_describe_stack)


def _stop_following() -> None:
    host.client().warpsight_follow_python(None, None)


@functools.cache
def install() -> None:
    if getattr(sys.modules.get("torch.version"), "cuda", None):
        return
    host.client().warpsight_follow_python(_callback, ctypes.pythonapi.PyGILState_GetThisThreadState)
    atexit.register(_stop_following)
    os.register_at_fork(after_in_child=_stop_following)
