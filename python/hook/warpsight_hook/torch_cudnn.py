"""Steers PyTorch from cuDNN, which has no PTX, to the kernels of its own that it uses where there is no cuDNN."""

import torch

from . import host


def has_ptx() -> bool:
    """Whether this build's own kernels can be simulated."""
    return "compute_" in (torch._C._cuda_getArchFlags() or "")


def _keep_off(setter_name: str) -> None:
    """Scripts turn these switches on as a matter of course, so setting them once is not enough."""
    setter = getattr(torch._C, setter_name)
    setter(False)
    setattr(torch._C, setter_name, lambda _wanted: setter(False))


def _say_so() -> None:
    host.note("PyTorch runs its own kernels in place of cuDNN's, for convolutions, batch norm, RNNs and attention")


def install() -> None:
    if torch.version.cuda is None:
        return
    _keep_off("_set_cudnn_enabled")
    _keep_off("_set_sdp_use_cudnn")
    vars(type(torch.backends.cudnn))["enabled"].setter = torch._C._set_cudnn_enabled
    if has_ptx():
        torch.cuda._lazy_call(_say_so)
