"""Numba. Its PTX reaches us through nvJitLink or the driver's linker."""

import functools
from typing import Any

from . import caches, host


def prepare() -> None:
    caches.redirect("NUMBA_CACHE_DIR", "numba")


def install() -> None:
    from numba.cuda.dispatcher import CUDADispatcher

    initialize = CUDADispatcher.__init__

    @functools.wraps(initialize)
    def with_lines(
        self: object, py_func: object, targetoptions: dict[str, Any], *rest: object, **named: object
    ) -> None:
        if not targetoptions.get("debug"):  # That has lines already.
            targetoptions = {**targetoptions, "lineinfo": True}
        initialize(self, py_func, targetoptions, *rest, **named)

    CUDADispatcher.__init__ = with_lines
    host.note("Numba compiles with lineinfo, and into Warpsight's cache")
