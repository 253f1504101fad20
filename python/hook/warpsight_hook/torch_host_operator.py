"""Gives, from CPU tensors, what one of PyTorch's operators gives for CUDA tensors."""

from __future__ import annotations

import re
from typing import Any

import torch

from .torch_host_kernels import SUBSTITUTES, Arguments
from .torch_host_memory import CPU, each, tensors_in

# A GPU does the sums of these two kinds in single precision, where the CPU's kernels for narrow types may not.
PRODUCTS = re.compile(r"(add|addb|b|baddb)?mm_?|(add)?mv_?|v?dot|convolution(_backward)?")
SUMS = re.compile(r".*((layer|batch|group|rms)_norm|avg_pool|upsample|grid_sampler|_loss|embedding_(bag|dense)|col2im)")
# These take indices, lengths or scalars from the host on a card too.
MIXES_DEVICES = re.compile(r"index(_put_?)?$|_index_put_|_unsafe_|_foreach_|_fused_|_nested_|.*(ctc_loss|attention)")
LACKS_TYPE = re.compile(r"(?i)not implemented for|unsupported (d|scalar ?)?type|(n't|not) support")


def _wider(dtype: torch.dtype) -> torch.dtype:
    if dtype.is_floating_point and dtype.itemsize < 4:
        return torch.float32
    return torch.complex64 if dtype == torch.complex32 else dtype


class Operator:
    """One overload, such as `aten::add.out`. Its arguments go by name."""

    def __init__(self, qualified_name: str) -> None:
        self.name, _, overload = qualified_name.removeprefix("aten::").partition(".")
        self.overload = getattr(getattr(torch.ops.aten, self.name), overload or "default")
        formals = self.overload._schema.arguments
        self.written = [formal.name for formal in formals if formal.alias_info and formal.alias_info.is_write]
        self.outputs = [formal.name for formal in formals if formal.kwarg_only and formal.name in self.written]
        self._formals = formals
        self._substitute = SUBSTITUTES.get(f"{self.name}.{overload}") or SUBSTITUTES.get(self.name)
        self.is_random = torch.Tag.nondeterministic_seeded in self.overload.tags
        self._takes_generator = any(formal.name == "generator" for formal in formals)
        self._has_cpu_kernel = torch._C._dispatch_has_computed_kernel_for_dispatch_key(qualified_name, "CPU")

    def by_name(self, positional: tuple[Any, ...], named: Arguments) -> Arguments:
        arguments = {formal.name: formal.default_value for formal in self._formals if formal.has_default_value()}
        arguments.update(zip((formal.name for formal in self._formals), positional), **named)
        self._check_devices(arguments)
        if not torch._C._should_allow_numbers_as_tensors(self.name):
            self._wrap_numbers(arguments)
        return arguments

    def _check_devices(self, arguments: Arguments) -> None:
        if self.name == "copy_" or MIXES_DEVICES.match(self.name):
            return
        for name, value in arguments.items():
            if any(tensor.is_cpu and tensor.dim() > 0 and tensor.numel() > 0 for tensor in tensors_in(value)):
                raise RuntimeError(
                    f"Expected all tensors to be on the same device, but `{name}` of {self.name} is on the cpu"
                )

    def _wrap_numbers(self, arguments: Arguments) -> None:
        """The 2 of `x % 2` is a tensor inside PyTorch, but reaches us as a number."""
        for formal in self._formals:
            number = arguments[formal.name]
            if isinstance(number, (int, float, complex)) and str(formal.type) in ("Tensor", "Optional[Tensor]"):
                others = [other for other in tensors_in(arguments) if other.dtype != torch.bool] or tensors_in(
                    arguments
                )
                arguments[formal.name] = torch.tensor(number, dtype=torch.result_type(others[0], number), device=CPU)

    def call(self, arguments: Arguments, function: Any = None) -> Any:
        """Calls the overload itself, or a function with its signature."""
        positional = [arguments[formal.name] for formal in self._formals if not formal.kwarg_only]
        named = {formal.name: arguments[formal.name] for formal in self._formals if formal.kwarg_only}
        return (function or self.overload)(*positional, **named)

    def compute(self, arguments: Arguments, generator: torch.Generator | None) -> Any:
        arguments = each(torch.device, lambda _: CPU, arguments)
        if self._takes_generator or (self._substitute and self.is_random):
            arguments["generator"] = generator
        is_narrow = any(_wider(tensor.dtype) != tensor.dtype for tensor in tensors_in(arguments))
        if is_narrow and PRODUCTS.fullmatch(self.name):
            self._check_one_type(arguments)
            return self._compute_widened(arguments)
        if is_narrow and SUMS.match(self.name):
            return self._compute_widened(arguments)
        try:
            return self._compute_as_given(arguments)
        except RuntimeError as error:
            if not is_narrow or not LACKS_TYPE.search(str(error)):
                raise
        return self._compute_widened(arguments)

    def _check_one_type(self, arguments: Arguments) -> None:
        """Widening would hide the mistake."""
        types = {str(tensor.dtype) for tensor in tensors_in(arguments)}
        if len(types) > 1 and "out_dtype" not in arguments:
            raise RuntimeError(f"{self.name} expected its tensors to have the same dtype, but got {sorted(types)}")

    def _compute_as_given(self, arguments: Arguments) -> Any:
        if self._substitute:
            return self._substitute(self, arguments)
        if self._has_cpu_kernel:
            return self.call(arguments)
        if self.overload in torch._decomp.decomposition_table:
            return self.call(arguments, torch._decomp.decomposition_table[self.overload])
        raise NotImplementedError(
            f"Warpsight cannot compute {self.overload} on the host, and this PyTorch has no PTX to simulate. "
            "conda-forge's build has: see docs/pytorch.md"
        )

    def _compute_widened(self, arguments: Arguments) -> Any:
        wide = each(torch.Tensor, lambda tensor: tensor.to(_wider(tensor.dtype)), arguments)
        results = self._compute_as_given(wide)
        written = {}
        for name in self.written:
            for given, widened in zip(tensors_in(arguments[name]), tensors_in(wide[name])):
                written[id(widened)] = given
                if widened is not given:
                    (given if given.shape == widened.shape else given.resize_(widened.shape)).copy_(widened)
        narrow = next(tensor.dtype for tensor in tensors_in(arguments) if _wider(tensor.dtype) != tensor.dtype)
        real = torch.float16 if narrow == torch.complex32 else narrow
        narrower = {torch.float32: real, torch.complex64: torch.complex32 if real == torch.float16 else torch.complex64}
        if arguments.get("dtype") or arguments.get("out_dtype"):
            narrower = {}

        def narrowed(result: torch.Tensor) -> torch.Tensor:
            return written[id(result)] if id(result) in written else result.to(narrower.get(result.dtype, result.dtype))

        if "_norm" in self.name and isinstance(results, tuple) and not self.outputs:
            # A mean and a deviation stay wide, and so do the gradients of weights that were given so.
            weight = arguments.get("weight")
            if not self.name.endswith("backward") or (weight is not None and weight.dtype != narrow):
                return (each(torch.Tensor, narrowed, results[0]), *results[1:])
        return each(torch.Tensor, narrowed, results)
