"""Compiles a Triton kernel on a machine with no GPU, and writes its PTX, its arrays and a launch file.

    pip install triton numpy
    python3 triton_to_launch.py FOLDER
    warpsight run FOLDER/softmax.toml

As it stands, it exports the softmax below. For a kernel of your own, import `export` and call it likewise.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

POINTERS = {
    "float16": "*fp16", "float32": "*fp32", "float64": "*fp64", "bool": "*i1",
    "int8": "*i8", "int16": "*i16", "int32": "*i32", "int64": "*i64",
    "uint8": "*u8", "uint16": "*u16", "uint32": "*u32", "uint64": "*u64",
}  # fmt: skip


@dataclass(frozen=True)
class Descriptor:
    """Stands for Triton's `TensorDescriptor.from_tensor`, which needs a tensor on a GPU."""

    array: np.ndarray[Any, Any]
    block_shape: Sequence[int]
    padding: str = "zero"


def type_of(value: Any) -> str:
    if isinstance(value, Descriptor):
        return f"tensordesc<{type_of(value.array).removeprefix('*')}{list(value.block_shape)}>"
    if isinstance(value, np.ndarray):
        return POINTERS[value.dtype.name]
    if isinstance(value, float):
        return "fp32"
    return "i32" if -(2**31) <= value < 2**31 else "i64"


def is_multiple_of_16(value: Any) -> bool:
    """Triton's own launcher passes this on, and the compiler needs it to use vector loads."""
    return isinstance(value, np.ndarray) or (isinstance(value, int) and value % 16 == 0)


def registers_of(cubin: bytes) -> int:
    """How many the assembler gave each thread, which decides how many blocks fit on an SM."""
    with tempfile.NamedTemporaryFile(suffix=".cubin") as file:
        file.write(cubin)
        file.flush()
        usage = subprocess.check_output([triton.knobs.nvidia.cuobjdump.path, "-res-usage", file.name], text=True)
    return max(int(count) for count in re.findall(r"REG:(\d+)", usage))


def describe(name: str, descriptor: Descriptor, layout: Mapping[str, Any] | None) -> tuple[list[str], list[Any]]:
    """A descriptor's tensor map, and the arguments that it becomes. On a GPU with no TMA it has no `layout` or map."""
    shape = descriptor.array.shape
    extent = [*shape, *(int(np.prod(shape[axis + 1 :])) for axis in range(len(shape)))]
    if layout is None:
        return [], [name, *extent, int(descriptor.padding == "nan"), *extent]
    swizzle = (0, 32, 64, 128)[layout["swizzle"]]
    keys = f'buffer = "{name}", box = {list(layout["block_size"])}, swizzle = {swizzle}, padding = "{descriptor.padding}"'
    return [f'"{name}.map" = {{ {keys} }}'], [f"{name}.map", *extent]


def export(
    kernel: Any,
    grid: Sequence[int],
    arguments: Mapping[str, Any],
    folder: Path,
    architecture: int = 90,
    **options: Any,
) -> Path:
    """Writes `folder/KERNEL.toml`, whose run saves each array as `NAME_after.npy`.

    `arguments` has a NumPy array, a `Descriptor` or a number for each parameter, constants included. `options` are
    Triton's, such as `num_warps`.
    """
    constants = {parameter.name: arguments[parameter.name] for parameter in kernel.params if parameter.is_constexpr}
    values = {name: arguments[name] for name in kernel.arg_names if name not in constants}
    signature = {name: type_of(values[name]) if name in values else "constexpr" for name in kernel.arg_names}
    hints = {
        (index,): [["tt.divisibility", 16]]
        for index, name in enumerate(kernel.arg_names)
        if is_multiple_of_16(values.get(name))
    }
    source = ASTSource(kernel, signature, constants, hints)
    compiled = triton.compile(source, target=GPUTarget("cuda", architecture, 32), options=options)
    name, ptx, needs = compiled.metadata.name, compiled.asm["ptx"], compiled.metadata

    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.ptx").write_text(ptx)
    lines = [f"# The Triton kernel {name}", f'ptx = "{name}.ptx"', "", "[buffers]"]
    listed: list[Any] = []
    maps: list[str] = []
    layouts = iter(getattr(needs, "tensordesc_meta", None) or [])
    for key, value in values.items():
        array = value.array if isinstance(value, Descriptor) else value
        if isinstance(value, Descriptor):
            entries, parts = describe(key, value, next(layouts, None))
            maps += entries
            listed += parts
        else:
            listed.append(key if isinstance(value, np.ndarray) else value)
        if isinstance(array, np.ndarray):
            np.save(folder / f"{key}.npy", np.ascontiguousarray(array))
            lines.append(f'{key} = {{ load = "{key}.npy", save = "{key}_after.npy" }}')

    # Triton adds parameters of its own: scratch memory, of which most kernels need none.
    blocks = [grid[0] * needs.num_ctas, *grid[1:]]
    if scratch_bytes := needs.global_scratch_size * int(np.prod(blocks)):
        lines.append(f'triton_scratch = {{ type = "u8", count = {scratch_bytes} }}')
        listed.append("triton_scratch")
    declaration = ptx.partition(f".entry {name}")[2].partition(")")[0]
    listed += [0] * (declaration.count(".param") - len(listed))

    if maps:
        lines += ["", "[tensor_maps]", *maps]
    lines += ["", "[[launch]]", f"grid = {blocks}", f"block = [{32 * needs.num_warps}]"]
    lines += [f"cluster = [{needs.num_ctas}]", f"shared_bytes = {needs.shared}"]
    lines += [f"registers = {registers_of(compiled.asm['cubin'])}", f"args = {json.dumps(listed)}"]
    launch_file = folder / f"{name}.toml"
    launch_file.write_text("\n".join(lines) + "\n")
    return launch_file


def softmax(x: tl.tensor, out: tl.tensor, columns: tl.tensor, BLOCK: tl.constexpr) -> None:
    offsets = tl.program_id(0) * columns + tl.arange(0, BLOCK)
    inside = tl.arange(0, BLOCK) < columns
    row = tl.load(x + offsets, mask=inside, other=-float("inf"))
    powers = tl.exp(row - tl.max(row, axis=0))
    tl.store(out + offsets, powers / tl.sum(powers, axis=0), mask=inside)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    rows = np.random.default_rng(1).random((512, 1008), dtype=np.float32)
    example = {"x": rows, "out": np.zeros_like(rows), "columns": rows.shape[1], "BLOCK": 1024}
    print(export(triton.jit(softmax), [len(rows)], example, Path(sys.argv[1]), num_warps=4))
