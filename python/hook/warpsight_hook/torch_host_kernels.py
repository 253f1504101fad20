"""For the operators whose CUDA kernel has no twin for the CPU, or one that takes or gives something else."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import torch

from .torch_host_memory import CPU, each, on_meta, unfilled_like

if TYPE_CHECKING:
    from .torch_host_operator import Operator

Arguments = dict[str, Any]


def _precise(tensor: torch.Tensor) -> torch.Tensor:
    return tensor if tensor.dtype == torch.float64 else tensor.float()


def _deliver(result: torch.Tensor, out: torch.Tensor | None) -> torch.Tensor:
    return result if out is None else out.resize_(result.shape).copy_(result)


def softmax(operator: Operator, given: Arguments) -> Any:
    if given["half_to_float"]:
        given = {**given, "self": given["self"].float(), "half_to_float": False}
    return operator.call(given)


def softmax_backward(operator: Operator, given: Arguments) -> Any:
    gradient, output = given["grad_output"], given["output"]
    result = getattr(torch.ops.aten, operator.name)(gradient, output, given["dim"], gradient.dtype)
    return _deliver(result.to(given["input_dtype"]), given.get("grad_input", given.get("out")))


def convolution(operator: Operator, given: Arguments) -> Any:
    """With no cuDNN, compiled code counts on contiguous results."""
    return each(torch.Tensor, torch.Tensor.contiguous, operator.call(given))


def product_of_another_type(operator: Operator, given: Arguments) -> Any:
    operands = {name: value for name, value in given.items() if name not in ("out_dtype", "out")}
    factors = [_precise(value) for value in operands.values() if isinstance(value, torch.Tensor)]
    scalars = {name: operands[name] for name in ("alpha", "beta") if name in operands}
    return _deliver(getattr(torch, operator.name)(*factors, **scalars).to(given["out_dtype"]), given.get("out"))


def scaled_product(_operator: Operator, given: Arguments) -> Any:
    def scaled(matrix: torch.Tensor, scale: torch.Tensor) -> torch.Tensor:
        if scale.dtype != torch.float32 or (scale.numel() > 1 and 1 not in scale.shape):
            raise NotImplementedError("Warpsight cannot compute _scaled_mm with a scale for each block on the host")
        return matrix.float() * scale

    result = scaled(given["self"], given["scale_a"]) @ scaled(given["mat2"], given["scale_b"])
    if given["bias"] is not None:
        result += given["bias"]
    dtype = given["out_dtype"] or given["self"].dtype
    if dtype.itemsize == 1:
        result *= 1 if given["scale_result"] is None else given["scale_result"]
        result.clamp_(torch.finfo(dtype).min, torch.finfo(dtype).max)
    return _deliver(result.to(dtype), given.get("out"))


def _kept(shape: torch.Size, dropped_share: float, generator: torch.Generator) -> torch.Tensor:
    return torch.rand(shape, generator=generator, dtype=torch.float32, device=CPU) >= dropped_share


def dropout(_operator: Operator, given: Arguments) -> Any:
    values, share = given["input"], 0 if given["train"] is False else given["p"]
    kept = torch.empty_like(values, dtype=torch.bool).copy_(_kept(values.shape, share, given["generator"]))
    return values * kept * (1 / (1 - share) if share < 1 else 0), kept


class Attention:
    """What the forward and the backward pass of flash and memory-efficient attention share."""

    def __init__(self, operator: Operator, given: Arguments, seed: int) -> None:
        # The shapes and strides are the real kernel's, which compiled code checks.
        self.results = each(torch.Tensor, unfilled_like, operator.call(each(torch.Tensor, on_meta, given)))
        self.query = _precise(given["query"])
        self.group = self.query.shape[1] // given["key"].shape[1]
        self.key, self.value = (_precise(given[name]).repeat_interleave(self.group, 1) for name in ("key", "value"))
        self.scale = self.query.shape[-1] ** -0.5 if given["scale"] is None else given["scale"]
        scores = self.query @ self.key.mT * self.scale
        if given.get("attn_bias") is not None:
            scores += given["attn_bias"]
        if given["is_causal"]:
            rows, columns = scores.shape[-2:]
            diagonal = columns - rows if "flash" in operator.name else 0
            scores.masked_fill_(torch.ones(rows, columns, dtype=torch.bool, device=CPU).triu(diagonal + 1), -torch.inf)
        self.log_sums = scores.logsumexp(-1)
        self.weights = scores.softmax(-1).masked_fill_(self.log_sums.isneginf()[..., None], 0)
        share = given["dropout_p"]
        self.kept = _kept(scores.shape, share, torch.Generator().manual_seed(seed)) / (1 - share) if share else 1


def attention(operator: Operator, given: Arguments) -> Any:
    seed = int(torch.randint(2**31, (), generator=given["generator"], device=CPU))
    shared = Attention(operator, given, seed)
    output, log_sums = shared.results[:2]
    output.copy_((shared.weights * shared.kept) @ shared.value)
    if log_sums.numel() > 0:  # Its rows may be padded.
        log_sums.fill_(torch.inf)[..., : output.shape[2]] = shared.log_sums
    shared.results[6 if "flash" in operator.name else 2].view(torch.int64).fill_(seed)
    return shared.results


def attention_backward(operator: Operator, given: Arguments) -> Any:
    seed = int(given["philox_seed"].view(torch.int64).flatten()[0]) if given["dropout_p"] else 0
    shared = Attention(operator, given, seed)
    of_output = _precise(given["grad_out"] if "grad_out" in given else given["grad_out_"])
    of_weights = of_output @ shared.value.mT * shared.kept
    of_scores = shared.weights * (of_weights - (shared.weights * of_weights).sum(-1, keepdim=True))
    of_key, of_value = of_scores.mT @ shared.query * shared.scale, (shared.weights * shared.kept).mT @ of_output
    by_group = (gradient.unflatten(1, (-1, shared.group)).sum(2) for gradient in (of_key, of_value))
    for result, gradient in zip(shared.results, (of_scores @ shared.key * shared.scale, *by_group, of_scores)):
        if result is not None:
            result.copy_(gradient.sum_to_size(result.shape))
    return shared.results


def _biased(given: Arguments, side: str) -> torch.Tensor:
    gates, bias = given[f"{side}_gates"], given[f"{side}_bias"]
    return gates if bias is None else gates + bias


def lstm_cell(_operator: Operator, given: Arguments) -> Any:
    admit, forget, candidate, emit = (_biased(given, "input") + _biased(given, "hidden")).chunk(4, 1)
    admit, forget, candidate, emit = gates = admit.sigmoid(), forget.sigmoid(), candidate.tanh(), emit.sigmoid()
    cell = forget * given["cx"] + admit * candidate
    return emit * cell.tanh(), cell, torch.cat(gates, 1)


def lstm_cell_backward(_operator: Operator, given: Arguments) -> Any:
    admit, forget, candidate, emit = given["workspace"].chunk(4, 1)
    of_hidden, of_cell = (0 if given[name] is None else given[name] for name in ("grad_hy", "grad_cy"))
    squashed = given["cy"].tanh()
    of_cell = of_cell + of_hidden * emit * (1 - squashed**2)
    parts = (
        of_cell * candidate * admit * (1 - admit),
        of_cell * given["cx"] * forget * (1 - forget),
        of_cell * admit * (1 - candidate**2),
        of_hidden * squashed * emit * (1 - emit),
    )
    of_gates = torch.cat(parts, 1)
    return of_gates, of_cell * forget, of_gates.sum(0) if given["has_bias"] else None


def gru_cell(_operator: Operator, given: Arguments) -> Any:
    inputs, hiddens = _biased(given, "input").chunk(3, 1), _biased(given, "hidden").chunk(3, 1)
    reset, keep = (inputs[0] + hiddens[0]).sigmoid(), (inputs[1] + hiddens[1]).sigmoid()
    candidate = (inputs[2] + reset * hiddens[2]).tanh()
    return candidate + keep * (given["hx"] - candidate), torch.cat((reset, keep, candidate, given["hx"], hiddens[2]), 1)


def gru_cell_backward(_operator: Operator, given: Arguments) -> Any:
    reset, keep, candidate, earlier, from_hidden = given["workspace"].chunk(5, 1)
    of_candidate = given["grad_hy"] * (1 - keep) * (1 - candidate**2)
    of_reset = of_candidate * from_hidden * reset * (1 - reset)
    of_keep = given["grad_hy"] * (earlier - candidate) * keep * (1 - keep)
    of_gates = [torch.cat((of_reset, of_keep, last), 1) for last in (of_candidate, of_candidate * reset)]
    return (*of_gates, given["grad_hy"] * keep, *(side.sum(0) if given["has_bias"] else None for side in of_gates))


# By an operator's name, or by that and an overload's.
SUBSTITUTES: dict[str, Callable[[Operator, Arguments], Any]] = {
    "_softmax": softmax,
    "_log_softmax": softmax,
    "_softmax_backward_data": softmax_backward,
    "_log_softmax_backward_data": softmax_backward,
    "convolution": convolution,
    "convolution_backward": convolution,
    **{
        f"{name}.{overload}": product_of_another_type
        for name in ("mm", "addmm", "bmm", "baddbmm")
        for overload in ("dtype", "dtype_out")
    },
    "_scaled_mm": scaled_product,
    "native_dropout": dropout,
    "_scaled_dot_product_flash_attention.": attention,
    "_scaled_dot_product_efficient_attention": attention,
    "_scaled_dot_product_flash_attention_backward": attention_backward,
    "_scaled_dot_product_efficient_attention_backward": attention_backward,
    "_thnn_fused_lstm_cell": lstm_cell,
    "_thnn_fused_lstm_cell_backward_impl": lstm_cell_backward,
    "_thnn_fused_gru_cell": gru_cell,
    "_thnn_fused_gru_cell_backward": gru_cell_backward,
}
