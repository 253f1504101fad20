"""What the hooks share that tell our libcuda where in Python a launch comes from."""

import atexit
import ctypes
import os
from collections.abc import Callable

from . import host

_callbacks: list[object] = []  # C holds only their addresses.


def is_standard_library(path: str) -> bool:
    return path.startswith(os.path.dirname(os.__file__) + os.sep) and "-packages" + os.sep not in path


def _stop_following() -> None:
    host.client().warpsight_follow_python(None, None)


def follow(describe_stack: Callable[[], None]) -> None:
    """From now on, libcuda calls it before a launch or a range, and it answers with `warpsight_see_line`."""
    _callbacks.append(ctypes.CFUNCTYPE(None)(describe_stack))
    host.client().warpsight_follow_python(_callbacks[-1], ctypes.pythonapi.PyGILState_GetThisThreadState)
    atexit.register(_stop_following)
    os.register_at_fork(after_in_child=_stop_following)
