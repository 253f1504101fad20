"""Computes on the host those of PyTorch's operators on CUDA tensors that have no PTX: in PyPI's builds, all of them.

They take the place of the CUDA kernels in PyTorch's dispatcher. That is below autograd, autocast, dispatch modes and
compiled graphs, and it holds in every thread and for calls from C++.
"""

from __future__ import annotations

import atexit
import functools
import inspect
import re
import warnings
from collections.abc import Iterator
from typing import Any

import torch

from . import host
from . import torch_host_stream as stream
from .torch_cudnn import has_ptx
from .torch_dynamo import never_compiled
from .torch_host_operator import Operator

# These launch no kernel: they allocate, describe, copy or clear memory.
LEFT_ALONE = {
    *("empty", "empty_strided", "resize_", "set_", "zero_", "_efficientzerotensor", "_local_scalar_dense"),
    *("is_set_to", "is_pinned", "_pin_memory", "record_stream"),
    *("as_strided", "unfold", "view", "view_as_complex", "view_as_real", "_reshape_alias", "_nested_view_from_buffer"),
    *("_fused_sdp_choice", "_use_cudnn_ctc_loss", "_use_miopen_ctc_loss"),
}
# These have one definition for all devices, which launches kernels without going through the dispatcher.
LAUNCH_DIRECTLY = {"copy_", "convolution", "convolution_backward", "ldexp", "ldexp_"}
# In any build, these call cuFFT, cuSOLVER or MAGMA, or the solvers of cuBLAS.
CALLS_CLOSED_LIBRARY = re.compile(
    r"aten::_?(fft_|cholesky|geqrf|ormqr|triangular_solve"
    r"|linalg_(cholesky|det|eig|householder|inv|ldl|lstsq|lu|qr|slogdet|solve|svd))"
)
MOST_NAMED = 5

_operator_named = functools.cache(Operator)
_frames = torch._C._dynamo.eval_frame
_libraries: list[torch.library.Library] = []  # One that is destroyed takes its kernels with it.


def _is_transfer(arguments: dict[str, Any]) -> bool:
    """Whether PyTorch makes this copy with cudaMemcpy, which is simulated."""
    ends = arguments["self"], arguments["src"]
    if not all(end.is_cuda for end in ends):
        return True
    forms = {(end.dtype, end.shape, end.is_conj(), end.is_neg()) for end in ends}
    return len(forms) == 1 and all(end.is_contiguous() for end in ends)


@functools.cache
def _explain() -> None:
    if has_ptx():
        host.note("cuFFT and cuSOLVER have no PTX, so PyTorch's FFTs and matrix solvers are computed on the host")
        return
    host.note(
        f"PyTorch {torch.__version__} has no PTX, so its own operators are computed on the host and not simulated. "
        "To simulate them too, use conda-forge's build: see docs/pytorch.md"
    )


@never_compiled
def _kernel(name: str, /, *positional: Any, **named: Any) -> Any:
    compiler = _frames.set_eval_frame(None)  # Or torch.compile would trace us after a graph break.
    try:
        with stream.as_a_kernel():
            operator = _operator_named(name)
            arguments = operator.by_name(positional, named)
            if name == "aten::copy_" and _is_transfer(arguments):
                return operator.overload._op_dk(torch._C.DispatchKey.CompositeExplicitAutograd, *positional, **named)
            _explain()
            return stream.submit(operator, arguments)
    finally:
        _frames.set_eval_frame(compiler)


def _report_calls() -> None:
    if not stream.calls:
        return
    counts = [f"{name} {count:,}" for name, count in stream.calls.most_common(MOST_NAMED)]
    total, rest = sum(stream.calls.values()), ", ..." if len(stream.calls) > MOST_NAMED else ""
    calls = "1 call of PyTorch's operators was" if total == 1 else f"{total:,} calls of PyTorch's operators were"
    host.note(f"{calls} not simulated ({', '.join(counts)}{rest})")


def _overloads_without_ptx() -> set[str]:
    def with_kernel_for(key: str) -> Iterator[tuple[str, str]]:
        for overload in torch._C._dispatch_get_registrations_for_dispatch_key(key):
            if overload.startswith("aten::"):
                yield overload, overload.removeprefix("aten::").partition(".")[0]

    own = {overload for overload, name in with_kernel_for("CUDA") if name not in LEFT_ALONE}
    if has_ptx():
        return set(filter(CALLS_CLOSED_LIBRARY.match, own))
    return own | {
        overload for overload, name in with_kernel_for("CompositeExplicitAutograd") if name in LAUNCH_DIRECTLY
    }


def install() -> None:
    if torch.version.cuda is None:
        return
    library = torch.library.Library("aten", "IMPL")
    _libraries.append(library)
    options = {"allow_override": True} if "allow_override" in inspect.signature(library.impl).parameters else {}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
        for name in _overloads_without_ptx():
            library.impl(name, functools.partial(_kernel, name), "CUDA", **options)
    if not has_ptx():
        torch.backends.mha.set_fastpath_enabled(False)  # It makes nested tensors of a padded batch.
    torch.cuda.CUDAGraph.replay = stream.awaiting_host_nodes(torch.cuda.CUDAGraph.replay)
    atexit.register(_report_calls)
