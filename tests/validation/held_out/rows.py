"""Triton kernels that use no tensor core."""

import triton
import triton.language as tl


@triton.jit
def norm_backward(x, grad, weight, dx, dweight, rows, N: tl.constexpr):
    columns = tl.arange(0, N)
    gain, for_gain = tl.load(weight + columns).to(tl.float32), tl.zeros((N,), tl.float32)
    for row in range(tl.program_id(0), rows, tl.num_programs(0)):
        values = tl.load(x + row * N + columns).to(tl.float32)
        upstream = tl.load(grad + row * N + columns).to(tl.float32)
        centred = values - tl.sum(values) / N
        inverse = tl.rsqrt(tl.sum(centred * centred) / N + 1e-5)
        normal, scaled = centred * inverse, upstream * gain
        for_input = (scaled - normal * (tl.sum(normal * scaled) / N) - tl.sum(scaled) / N) * inverse
        tl.store(dx + row * N + columns, for_input.to(tl.bfloat16))
        for_gain += upstream * normal
    tl.atomic_add(dweight + columns, for_gain, sem="relaxed")


@triton.jit
def add_and_quantize(x, residual, out, scales, N: tl.constexpr):
    row = tl.program_id(0) * N + tl.arange(0, N)
    values = tl.load(x + row).to(tl.float32) + tl.load(residual + row).to(tl.float32)
    tl.store(residual + row, values.to(tl.bfloat16))
    scale = tl.max(tl.abs(values)) / 448
    tl.store(scales + tl.program_id(0), scale)
    tl.store(out + row, (values / scale).to(tl.float8e4nv).to(tl.uint8, bitcast=True))


@triton.jit
def gated_backward(gates, ups, grad, N: tl.constexpr):
    at = tl.program_id(0) * N + tl.arange(0, N)
    gate, up, upstream = tl.load(gates + at).to(tl.float32), tl.load(ups + at), tl.load(grad + at)
    opening = tl.sigmoid(gate)
    tl.store(gates + at, (upstream * up * opening * (1 + gate * (1 - opening))).to(tl.bfloat16))
    tl.store(ups + at, (upstream * gate * opening).to(tl.bfloat16))


@triton.jit
def dropout(x, out, seed, N: tl.constexpr):
    at = tl.program_id(0) * N + tl.arange(0, N)
    tl.store(out + at, tl.where(tl.rand(seed, at) > 0.1, tl.load(x + at) / 0.9, 0).to(tl.float16))


@triton.jit
def chain(earlier_fade, earlier_sum, fade, value):
    return earlier_fade * fade, earlier_sum * fade + value


@triton.jit
def recurrence(fades, x, out, N: tl.constexpr):
    at = tl.program_id(0) * N + tl.arange(0, N)
    _, states = tl.associative_scan((tl.load(fades + at), tl.load(x + at)), 0, chain)
    tl.store(out + at, states)


@triton.jit
def sort_rows(x, out, M: tl.constexpr, N: tl.constexpr):
    at = (tl.program_id(0) * M + tl.arange(0, M))[:, None] * N + tl.arange(0, N)[None, :]
    tl.store(out + at, tl.sort(tl.load(x + at), descending=True))


@triton.jit
def bulk_transpose(x, out, side, N: tl.constexpr):
    source = tl.make_tensor_descriptor(x, [side, side], [side, 1], [N, N])
    target = tl.make_tensor_descriptor(out, [side, side], [side, 1], [N, N])
    for column in tl.range(tl.program_id(1) * N, side, tl.num_programs(1) * N, num_stages=3):
        target.store([column, tl.program_id(0) * N], source.load([tl.program_id(0) * N, column]).T)
