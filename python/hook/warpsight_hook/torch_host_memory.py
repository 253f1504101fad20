"""CPU tensors that share the memory of CUDA tensors, so that views and aliases stay what they are."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import torch

from . import host

CPU = torch.device("cpu")


class Place(NamedTuple):
    """Where a CUDA tensor is. Like a kernel's argument, it does not keep the tensor alive."""

    address: int
    storage_bytes: int
    dtype: torch.dtype
    offset: int
    shape: torch.Size
    strides: tuple[int, ...]
    conjugated: bool
    negated: bool

    @classmethod
    def of(cls, tensor: torch.Tensor) -> Place:
        storage = tensor.untyped_storage()
        layout = tensor.storage_offset(), tensor.shape, tensor.stride()
        return cls(storage.data_ptr(), storage.nbytes(), tensor.dtype, *layout, tensor.is_conj(), tensor.is_neg())


@functools.cache
def _library() -> ctypes.CDLL:
    library = host.client()
    library.warpsight_open_window.restype = ctypes.c_void_p
    library.warpsight_open_window.argtypes = ctypes.c_void_p, ctypes.c_size_t
    library.warpsight_close_window.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_void_p
    return library


class Windows:
    """The device memory that one operator uses. Its views must not be used after `close`."""

    def __init__(self) -> None:
        self._storages: dict[tuple[int, int], torch.UntypedStorage] = {}

    def close(self) -> None:
        for key, storage in self._storages.items():
            _library().warpsight_close_window(*key, storage.data_ptr())

    def view(self, place: Place) -> torch.Tensor:
        if place.shape.numel() == 0:
            return torch.empty_strided(place.shape, place.strides, dtype=place.dtype, device=CPU)
        key = place.address, place.storage_bytes
        if key not in self._storages:
            window = _library().warpsight_open_window(*key)
            if not window:
                raise RuntimeError(f"a CUDA tensor's storage, at {place.address:#x}, is not in the GPU's memory")
            self._storages[key] = torch._C._construct_storage_from_data_pointer(window, CPU, place.storage_bytes)
        tensor = torch.empty(0, dtype=place.dtype, device=CPU)
        tensor.set_(self._storages[key], place.offset, place.shape, place.strides)
        torch._C._set_conj(tensor, place.conjugated)
        torch._C._set_neg(tensor, place.negated)
        return tensor


def each(kind: type, change: Callable[[Any], Any], value: Any) -> Any:
    """An operator's arguments or results, with each one of that kind changed."""
    if isinstance(value, kind):
        return change(value)
    if isinstance(value, dict):
        return {name: each(kind, change, item) for name, item in value.items()}
    if isinstance(value, list):
        return [each(kind, change, item) for item in value]
    if isinstance(value, tuple) and not isinstance(value, (Place, torch.Size)):
        return tuple(each(kind, change, item) for item in value)
    return value


def tensors_in(value: Any) -> list[torch.Tensor]:
    found: list[torch.Tensor] = []
    each(torch.Tensor, found.append, value)
    return found


def on_meta(tensor: torch.Tensor) -> torch.Tensor:
    return torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device="meta")


def unfilled_like(tensor: torch.Tensor) -> torch.Tensor:
    return torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device=CPU)
