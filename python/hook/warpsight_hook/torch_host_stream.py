"""Puts the host's work for an operator where its kernel would be: in the current stream, or in a graph's capture."""

from __future__ import annotations

import collections
import contextlib
import ctypes
import functools
import random
from collections.abc import Callable, Iterator
from typing import Any

import torch

from . import host
from .torch_host_kernels import Arguments
from .torch_host_memory import Place, Windows, each, on_meta, tensors_in, unfilled_like
from .torch_host_operator import Operator

HOST_FUNCTION = ctypes.CFUNCTYPE(None, ctypes.c_void_p)

calls: collections.Counter[str] = collections.Counter()
_graph_nodes: list[Any] = []  # Kept for good, as nothing tells us when a graph is destroyed.
_graph_errors: list[Exception] = []


@contextlib.contextmanager
def as_a_kernel() -> Iterator[None]:
    """The program's autocast and default device have had their say, and must not act on our own calls."""
    with torch._C.DisableTorchFunction(), torch._C._DisableAutocast(), torch.no_grad():
        yield


def _seeded(*numbers: int) -> torch.Generator:
    return torch.Generator().manual_seed(random.Random(repr(numbers)).getrandbits(63))


def _draw(arguments: Arguments) -> torch.Generator:
    """Follows and advances the CUDA generator, so that seeding it and restoring its state work as on a card."""
    source = arguments.get("generator") or torch.cuda.default_generators[torch.cuda.current_device()]
    if source.device.type != "cuda":
        raise RuntimeError(f"Expected a 'cuda' device type for generator but found '{source.device.type}'")
    offset = source.get_offset()
    source.set_offset(offset + 4)
    return _seeded(source.initial_seed(), offset)


def _written(operator: Operator, arguments: Arguments) -> list[torch.Tensor]:
    return tensors_in([arguments[name] for name in operator.written])


def _reshape(tensor: torch.Tensor, model: torch.Tensor) -> None:
    if tensor.shape != model.shape:
        tensor.resize_(model.shape).as_strided_(model.shape, torch.empty_like(model, device="meta").stride())


def _placed(operator: Operator, arguments: Arguments, mirrored: Arguments, results: Any) -> Any:
    """Gives the arguments that were written their new shapes, and returns unfilled CUDA tensors for new results."""
    originals = {}
    for tensor, mirror in zip(_written(operator, arguments), _written(operator, mirrored)):
        _reshape(tensor, mirror)
        originals[id(mirror)] = tensor

    def place(result: torch.Tensor) -> torch.Tensor:
        if id(result) in originals:
            return originals[id(result)]
        return torch.empty_like(result, device="cuda") if _is_plain(result) else result.to("cuda")

    return each(torch.Tensor, place, results)


def _is_plain(tensor: torch.Tensor) -> bool:
    return tensor.layout == torch.strided and not tensor.is_quantized and not tensor.is_nested


def _places(value: Any) -> Any:
    return each(torch.Tensor, lambda tensor: Place.of(tensor) if tensor.is_cuda else tensor, value)


def _compute(operator: Operator, places: Arguments, generator: Any, windows: Windows) -> tuple[Arguments, Any]:
    mirrored = each(Place, windows.view, places)
    for name in operator.outputs:  # The operator may resize these, which a window does not allow.
        mirrored[name] = each(torch.Tensor, unfilled_like, mirrored[name])
    calls[operator.name] += 1
    return mirrored, operator.compute(mirrored, generator)


def _store(targets: list[Place | None], values: list[torch.Tensor], windows: Windows) -> None:
    for place, value in dict(zip(targets, values)).items():
        if place is not None:
            view = windows.view(place)
            if view.data_ptr() != value.data_ptr():
                view.copy_(value)


def _targets(operator: Operator, arguments: Arguments, placed: Any) -> list[Place | None]:
    tensors = _written(operator, arguments) + tensors_in(placed)
    return [Place.of(tensor) if tensor.is_cuda and _is_plain(tensor) else None for tensor in tensors]


def _run_now(operator: Operator, arguments: Arguments) -> Any:
    torch.cuda.current_stream().synchronize()
    with contextlib.closing(Windows()) as windows:
        generator = _draw(arguments) if operator.is_random else None
        mirrored, results = _compute(operator, _places(arguments), generator, windows)
        placed = _placed(operator, arguments, mirrored, results)
        if operator.outputs:
            torch.cuda.current_stream().synchronize()  # Growing a tensor copies what it held.
        _store(_targets(operator, arguments, placed), _written(operator, mirrored) + tensors_in(results), windows)
    return placed


def _capture(operator: Operator, arguments: Arguments) -> Any:
    """Adds a host node, which works on the same addresses at each replay."""
    shapes = each(torch.Tensor, lambda tensor: on_meta(tensor) if tensor.is_cuda else tensor, arguments)
    shapes = each(torch.Generator, lambda _: None, each(torch.device, lambda _: torch.device("meta"), shapes))
    placed = _placed(operator, arguments, shapes, operator.call(shapes))
    places, targets = each(torch.Tensor, torch.clone, _places(arguments)), _targets(operator, arguments, placed)
    # The CUDA generator cannot be read during a capture.
    generator = _seeded(torch.initial_seed(), len(_graph_nodes), -1) if operator.is_random else None

    def node(_data: int) -> None:
        try:
            with as_a_kernel(), contextlib.closing(Windows()) as windows:
                mirrored, results = _compute(operator, places, generator, windows)
                _store(targets, _written(operator, mirrored) + tensors_in(results), windows)
        except Exception as error:  # noqa: BLE001 - the thread that replays raises it
            _graph_errors.append(error)

    _graph_nodes.append(HOST_FUNCTION(node))
    stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
    torch.cuda.check_error(host.client().cudaLaunchHostFunc(stream, _graph_nodes[-1], None))
    return placed


def submit(operator: Operator, arguments: Arguments) -> Any:
    return (_capture if torch.cuda.is_current_stream_capturing() else _run_now)(operator, arguments)


def awaiting_host_nodes(replay: Callable[[Any], None]) -> Callable[[Any], None]:
    """A host node needs Python's lock, so it must not be pending while any other call waits with that lock held."""

    @functools.wraps(replay)
    def replay_and_wait(graph: Any) -> None:
        replay(graph)
        if _graph_nodes:
            torch.cuda.current_stream().synchronize()
        if _graph_errors:
            first = _graph_errors[0]
            _graph_errors.clear()
            raise first

    return replay_and_wait
