"""Gives PyTorch's launches their operator, layer and line, and its tensors their names.

PyTorch reports operators as NVTX ranges. Layers and lines are read off Python's stack, since hooks on modules and
dispatch modes would change which kernels run. The other side is in engine/cuda/client/names.
"""

from __future__ import annotations

import atexit
import ctypes
import functools
import itertools
import os
import sys
import weakref
from collections.abc import Callable
from types import FrameType
from typing import Any

import torch
from torch._C._dynamo.eval_frame import set_eval_frame
from torch._C._profiler import ActiveProfilerType, ProfilerConfig, ProfilerState, _ExperimentalConfig

from . import host, python_stack
from .torch_dynamo import never_compiled

# A frame keeps its call's record among its locals, which is the only place that ends when the frame does.
CALL_KEY = "__warpsight_layer__"
MODULE_CALL = torch.nn.Module._call_impl.__code__

Line = tuple[bytes, int]
LayerCall = tuple[ctypes.c_uint64, bytes, bytes, bytes, int]

_with_shapes = True
_call_numbers = itertools.count(1)
_layer_names: weakref.WeakKeyDictionary[torch.nn.Module, str] = weakref.WeakKeyDictionary()


def encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


@functools.cache
def users_file(path: str) -> bytes:
    """Empty for a file of PyTorch, Triton, this hook or Python itself, or one that `torch.compile` wrote."""
    packages = [sys.modules.get(name) for name in ("torch", "triton", __package__)]
    folders = [package.__path__[0] for package in packages if package is not None]
    folders += [os.environ[name] for name in ("TORCHINDUCTOR_CACHE_DIR",) if os.environ.get(name)]
    if python_stack.is_standard_library(path) or any(path.startswith(folder + os.sep) for folder in folders):
        return b""
    return encoded(path if path.startswith("<") else os.path.abspath(path))


def users_line(frame: FrameType | None) -> Line:
    while frame is not None:
        path = frame.f_code.co_filename
        # Code with no file was generated, unless it is the script itself.
        is_generated = path.startswith("<") and frame.f_globals.get("__name__") != "__main__"
        if not is_generated and (file := users_file(path)):
            return file, frame.f_lineno or 0
        frame = frame.f_back
    return b"", 0


def name_memory(tensor: torch.Tensor, name: str) -> None:
    if tensor.is_cuda and type(tensor) in (torch.Tensor, torch.nn.Parameter) and tensor.layout == torch.strided:
        address, size = ctypes.c_uint64(tensor.data_ptr()), ctypes.c_uint64(tensor.numel() * tensor.element_size())
        host.client().warpsight_name_memory(address, size, encoded(name))


def name_model(model: torch.nn.Module) -> None:
    """Names a module that no other has called, with all that it holds. Its tensors may have moved since last time."""
    own = _layer_names.setdefault(model, "")
    for path, layer in model.named_modules(prefix=own):
        name = _layer_names[layer] = ".".join(part for part in path.split(".") if part != "_orig_mod")
        for key, tensor in itertools.chain(layer._parameters.items(), layer._buffers.items()):
            if tensor is not None:
                name_memory(tensor, f"{name}.{key}" if name else key)


def layer_calls(frame: FrameType | None) -> tuple[LayerCall, ...]:
    """The outermost comes first."""
    calls: tuple[LayerCall, ...] = ()
    unseen = []
    while frame is not None and not calls:
        if frame.f_code is MODULE_CALL:
            calls = frame.f_locals.get(CALL_KEY, ())
            unseen += [] if calls else [frame]
        frame = frame.f_back
    for caller in reversed(unseen):
        layer = caller.f_locals["self"]
        if not calls:
            name_model(layer)
        kind = type(layer._modules.get("_orig_mod", layer)).__name__
        name = _layer_names.get(layer) or kind
        calls += ((ctypes.c_uint64(next(_call_numbers)), encoded(name), encoded(kind), *users_line(caller)),)
        caller.f_locals[CALL_KEY] = calls
    return calls


@never_compiled
def describe_stack() -> None:
    compiling = set_eval_frame(None)
    try:
        frame = sys._getframe().f_back
        for call in layer_calls(frame):
            host.client().warpsight_see_layer(*call)
        host.client().warpsight_see_line(*users_line(frame))
    except Exception as error:  # noqa: BLE001 - the caller is C, which would drop it
        host.report_failed_hook("torch_names", "torch", error)
    finally:
        set_eval_frame(compiling)


def report_operators() -> None:
    config = ProfilerConfig(ProfilerState.NVTX, _with_shapes, False, False, False, False, _ExperimentalConfig())
    torch._C._autograd._enable_profiler(config, set())


def stop_reporting_operators() -> bool:
    """Returns whether they were being reported."""
    reported: bool = torch._C._autograd._profiler_type() == ActiveProfilerType.NVTX
    if reported:
        torch._C._autograd._disable_profiler()
    return reported


@never_compiled
def stop_reporting_shapes(_: None) -> int:
    global _with_shapes
    _with_shapes = False
    compiling = set_eval_frame(None)
    if stop_reporting_operators():
        report_operators()
    host.note("operators have no shapes from the first nested tensor on, since PyTorch cannot report those")
    set_eval_frame(compiling)
    return 0


_stop_reporting_shapes = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(stop_reporting_shapes)


def give_way_to_profilers() -> None:
    """PyTorch runs one profiler at a time, so ours rests while the program's runs."""
    profiler = torch.autograd.profiler
    disable = profiler._disable_profiler

    def making_way(start: Callable[..., Any]) -> Callable[..., Any]:
        def start_theirs(*arguments: Any, **options: Any) -> Any:
            if stop_reporting_operators():
                host.note("operators are not recorded while the program runs a profiler of its own")
            return start(*arguments, **options)

        return start_theirs

    def stop_theirs() -> Any:
        result = disable()
        report_operators()
        return result

    profiler._prepare_profiler = making_way(profiler._prepare_profiler)
    profiler._enable_profiler = making_way(profiler._enable_profiler)
    profiler._disable_profiler = stop_theirs


def mark_backward_passes() -> None:
    run_backward = torch.autograd._engine_run_backward
    begin, end = host.client().warpsight_begin_backward, host.client().warpsight_end_backward

    @never_compiled
    def run_marked(*arguments: Any, **options: Any) -> Any:
        begin()
        try:
            return run_backward(*arguments, **options)
        finally:
            end()

    torch.autograd._engine_run_backward = run_marked


def install() -> None:
    if torch.version.cuda is None:
        return
    python_stack.follow(describe_stack)
    host.client().warpsight_on_nested_tensors(ctypes.pythonapi.Py_AddPendingCall, _stop_reporting_shapes)
    mark_backward_passes()
    give_way_to_profilers()
    report_operators()
    atexit.register(stop_reporting_operators)
