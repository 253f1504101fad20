"""NVIDIA Warp. Its PTX reaches us through NVRTC and nvJitLink."""

import functools
import sys
from typing import Any

from . import caches, cubins, host


def install() -> None:
    import warp

    cubins.run_any_ptx_of("warp")
    build: Any = sys.modules.get("warp._src.build") or sys.modules["warp.build"]
    start_cache = build.init_kernel_cache

    @functools.wraps(start_cache)
    def start_our_cache(path: object = None) -> None:
        start_cache(str(caches.folder(f"warp/{warp.config.version}")))
        host.note("Warp compiles to cubins with line information, and into Warpsight's cache")

    build.init_kernel_cache = start_our_cache
    warp.config.lineinfo = True
    warp.config.cuda_output = "cubin"  # Which tells how many registers each kernel takes.
