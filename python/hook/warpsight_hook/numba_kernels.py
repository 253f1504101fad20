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
    _let_lines_link_with_cuda()
    host.note("Numba compiles with lineinfo, and into Warpsight's cache")


def _let_lines_link_with_cuda() -> None:
    """LLVM links two modules only if they ask for the same when a flag differs. NVRTC asks for an error."""
    from numba.cuda.debuginfo import DIBuilder

    set_flags = DIBuilder._set_module_flags
    name, as_error, as_warning = "Debug Info Version", 1, 2

    def set_flags_as_nvrtc(self: Any) -> None:
        set_flags(self)
        flags = self.module.get_named_metadata("llvm.module.flags")
        numbas, nvrtcs = (
            self.module.add_metadata([self._const_int(demand), name, self._const_int(self.DEBUG_INFO_VERSION)])
            for demand in (as_warning, as_error)
        )
        flags.operands = [flag for flag in flags.operands if flag not in (numbas, nvrtcs)] + [nvrtcs]

    DIBuilder._set_module_flags = set_flags_as_nvrtc
