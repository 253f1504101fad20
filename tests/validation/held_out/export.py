#!/usr/bin/env python3
"""Compiles this folder's Triton kernels for an H100, and writes their PTX and launch files: export.py FOLDER [NAME...]

It needs Triton, and no GPU. Another version of Triton or ptxas gives other code, which must be measured anew.
"""

import json
import math
import os
import sys
from dataclasses import dataclass
from pathlib import Path

os.environ["TRITON_DISABLE_LINE_INFO"] = "1"
sys.path.append(str(Path(__file__).resolve().parents[3] / "samples" / "python"))

import attention
import products
import rows
import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from triton_to_launch import registers_of

POINTERS = {"f16": "*fp16", "bf16": "*bf16", "f32": "*fp32", "s32": "*i32", "s8": "*i8", "u8": "*u8"}


@dataclass
class Buffer:
    type: str
    count: tuple
    range: tuple | None = None


def noise(kind, *count, within=(-1, 1)):
    return Buffer(kind, count, within)


def zeros(kind, *count):
    return Buffer(kind, count)


def product(kind, m, n, k, tile, form="plain", batches=1, result=None, within=(-1, 1), **options):
    factors = [noise(kind, batches, m, k, within=within), noise(kind, batches, n, k, within=within)]
    arguments = [*factors, noise("f32", n), zeros(result or kind, batches, m, n), m, n, k, *tile, form]
    return products.product, [m // tile[0] * (n // tile[1]), batches], arguments, options


def bulk(kernel, m, n, k, tile, *constants, blocks=None, **options):
    arguments = [noise("bf16", m, k), noise("bf16", n, k), zeros("bf16", m, n), m, n, k, *tile, *constants]
    return kernel, [blocks or m // tile[0] * (n // tile[1])], arguments, options


def heads(number, *count):
    return [noise("bf16", *count)] * number


def finite_fp8(*count):
    return noise("u8", *count, within=(0, 80))


# fmt: off
LAUNCHES = {
    "product_256x128": product("bf16", 2048, 2048, 1024, (256, 128, 64), num_warps=8, num_stages=4),
    "product_64x64": product("f16", 1024, 1024, 1536, (64, 64, 64), num_stages=5),
    "weight_gradient": product("bf16", 1024, 1536, 2048, (128, 128, 64), "gradient", num_warps=8, num_stages=4),
    "product_tf32": product("f32", 1024, 2048, 768, (128, 128, 32), num_warps=8, num_stages=4),
    "product_int8": product("s8", 2048, 2048, 1536, (128, 128, 128), "integer", result="s32", within=(-127, 127)),
    "product_gelu": product("f16", 1536, 3072, 512, (128, 64, 64), "gelu"),
    "product_batched": product("bf16", 512, 512, 128, (64, 128, 64), batches=24),
    "persistent_product": bulk(products.persistent_product, 2048, 3072, 768, (128, 128, 64), blocks=132, num_stages=4),
    "cluster_product": bulk(products.bulk_product, 2048, 2048, 1024, (256, 256, 64), False, num_warps=8, num_ctas=2),
    "specialized_product": bulk(products.bulk_product, 2048, 2048, 1024, (128, 256, 64), True),
    "gated_product": (products.gated_product, [8, 16], [
        noise("bf16", 1024, 1024), *heads(2, 2048, 1024), zeros("bf16", 1024, 2048), 2048, 1024, 128, 128, 64,
    ], {"num_warps": 8}),
    "four_bit_product": (products.four_bit_product, [128, 1], [
        noise("u8", 8192, 2048, within=(0, 255)), noise("f16", 32, 8192), noise("f16", 32, 4096),
        zeros("f16", 32, 8192), 8192, 4096, 64, 32, 128,
    ], {"num_stages": 4}),
    "scaled_fp8_product": (products.scaled_product, [256], [
        finite_fp8(1024, 2048), finite_fp8(2048, 2048), noise("f32", 16, 1024), noise("f32", 16, 16),
        zeros("bf16", 1024, 2048), 1024, 2048, 2048, 64, 128, 128,
    ], {}),
    "expert_product": (products.expert_product, [8, 32], [
        noise("bf16", 1024, 1024), noise("s32", 2048, within=(0, 1023)), noise("bf16", 8, 1024, 1024),
        zeros("bf16", 2048, 1024), 8, 1024, 1024, 64, 128, 64,
    ], {"num_stages": 4}),
    "convolution": (products.convolution, [128, 1], [
        noise("f16", 16, 32, 32, 128), noise("f16", 128, 9, 128), zeros("f16", 16, 32, 32, 128), 32, 128, 128, 128, 64,
    ], {"num_warps": 8}),
    "windowed_attention": (attention.windowed_attention, [32, 16], [
        *heads(1, 16, 2048, 64), *heads(2, 4, 2048, 64), zeros("bf16", 16, 2048, 64), 2048, 256, 64, 64, 64,
    ], {}),
    "attention_256_tma": (attention.bulk_attention, [4, 32], [
        *heads(3, 32, 512, 256), zeros("bf16", 32, 512, 256), 512, 128, 64, 256,
    ], {"num_warps": 8, "num_stages": 2}),
    "attention_backward": (attention.attention_backward, [6, 20], [
        *heads(4, 20, 768, 64), *[noise("f32", 20, 768, within=(8, 9))] * 2, *[zeros("bf16", 20, 768, 64)] * 2,
        768, 64, 128, 64,
    ], {"num_warps": 8}),
    "paged_decode": (attention.paged_decode, [256], [
        *heads(1, 256, 16, 128), *heads(2, 4096, 32, 128), noise("s32", 256, 8, within=(0, 4095)),
        zeros("bf16", 256, 16, 128), 8, 16, 32, 128,
    ], {}),
    "linear_attention": (attention.linear_attention, [96], [
        *heads(3, 96, 768, 64), zeros("bf16", 96, 768, 64), 768, 64, 64,
    ], {}),
    "norm_backward": (rows.norm_backward, [528], [
        *heads(2, 2048, 2048), noise("bf16", 2048), zeros("bf16", 2048, 2048), zeros("f32", 2048), 2048, 2048,
    ], {"num_warps": 8}),
    "add_and_quantize": (rows.add_and_quantize, [2048], [
        *heads(2, 2048, 4096), zeros("u8", 2048, 4096), zeros("f32", 2048), 4096,
    ], {"num_warps": 8}),
    "gated_backward": (rows.gated_backward, [6144], [*heads(3, 6144, 1024), 1024], {}),
    "dropout": (rows.dropout, [4096], [noise("f16", 4096, 1024), zeros("f16", 4096, 1024), 7, 1024], {}),
    "recurrence": (rows.recurrence, [2048], [*[noise("f32", 2048, 2048)] * 2, zeros("f32", 2048, 2048), 2048], {}),
    "sort_rows": (rows.sort_rows, [1024], [noise("f32", 8192, 128), zeros("f32", 8192, 128), 8, 128], {}),
    "transpose_tma": (rows.bulk_transpose, [48, 8], [noise("f16", 3072, 3072), zeros("f16", 3072, 3072), 3072, 64], {}),
}
# fmt: on


def buffer_line(name, buffer, seed):
    fill = f', fill = "random", range = {list(buffer.range)}, seed = {seed}' if buffer.range else ""
    return f'{name} = {{ type = "{buffer.type}", count = {list(buffer.count)}{fill} }}'


def export(folder, name, kernel, grid, arguments, options):
    given = dict(zip(kernel.arg_names, arguments, strict=True))
    constants = {parameter.name: given[parameter.name] for parameter in kernel.params if parameter.is_constexpr}
    values = {key: value for key, value in given.items() if key not in constants}
    buffers = {key: value for key, value in values.items() if isinstance(value, Buffer)}
    signature = {
        key: "constexpr" if key in constants else POINTERS[buffers[key].type] if key in buffers else "i32"
        for key in given
    }
    aligned = [key for key, value in values.items() if key in buffers or value % 16 == 0]
    hints = {(kernel.arg_names.index(key),): [["tt.divisibility", 16]] for key in aligned}
    source = ASTSource(kernel, signature, constants, hints)
    compiled = triton.compile(source, target=GPUTarget("cuda", 90, 32), options=options)
    needs = compiled.metadata

    blocks = [grid[0] * needs.num_ctas, *grid[1:]]
    listed = [key if key in buffers else value for key, value in values.items()]
    if needs.global_scratch_size:
        buffers["scratch"] = zeros("u8", needs.global_scratch_size * math.prod(blocks))
    listed += ["scratch" if "scratch" in buffers else 0, 0]
    lines = [f'ptx = "{name}.ptx"', "", "[buffers]"]
    lines += [buffer_line(key, buffer, seed) for seed, (key, buffer) in enumerate(buffers.items(), 1)]
    lines += ["", "[[launch]]", f'kernel = "{needs.name}"', f"grid = {blocks}", f"block = [{32 * needs.num_warps}]"]
    lines += [f"cluster = [{needs.num_ctas}]"] if needs.num_ctas > 1 else []
    lines += [f"shared_bytes = {needs.shared}", f"registers = {registers_of(compiled.asm['cubin'])}"]
    (folder / f"{name}.toml").write_text("\n".join([*lines, f"args = {json.dumps(listed)}", ""]))
    (folder / f"{name}.ptx").write_text(compiled.asm["ptx"])


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    for chosen in sys.argv[2:] or LAUNCHES:
        export(Path(sys.argv[1]), chosen, *LAUNCHES[chosen])
