"""Timing a call for an autotuner or a benchmark. The simulator has no noise, so one run says all that thousands do."""

import ctypes
import functools
from collections.abc import Callable, Iterable
from typing import Any

from . import host

_finished = 0


@functools.cache
def _scratch(size: int) -> ctypes.c_void_p:
    address = ctypes.c_void_p()
    _check(host.client().cudaMalloc(ctypes.byref(address), ctypes.c_size_t(size)))
    return address


def _check(status: int) -> None:
    if status != 0:
        raise RuntimeError(f"Warpsight cannot empty the L2 cache for a benchmark: CUDA error {status}")


def _empty_l2(cuda: Any) -> None:
    """As the frameworks do on a card; otherwise the first candidate would warm it for the rest."""
    size = cuda.get_device_properties(cuda.current_device()).L2_cache_size
    stream = ctypes.c_void_p(cuda.current_stream().cuda_stream)
    _check(host.client().cudaMemsetAsync(_scratch(size), 0, ctypes.c_size_t(size), stream))


def _run_once(call: Callable[[], object], gradients_of: Iterable[Any]) -> float:
    from torch import cuda

    global _finished
    for tensor in gradients_of:
        tensor.grad = None
    start, end = cuda.Event(enable_timing=True), cuda.Event(enable_timing=True)
    with cuda.nvtx.range("benchmark"):
        _empty_l2(cuda)
        start.record()
        call()
        end.record()
    cuda.synchronize()
    _finished += 1
    return float(start.elapsed_time(end))


def milliseconds(call: Callable[[], object], gradients_of: "Iterable[Any] | None" = None) -> float:
    """The simulated time of one call, before which those tensors' gradients are dropped."""
    finished_before = _finished
    time = _run_once(call, gradients_of or ())
    tuned_on_the_way = _finished > finished_before + 1
    return _run_once(call, gradients_of or ()) if tuned_on_the_way else time
