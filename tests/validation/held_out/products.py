"""Triton kernels that multiply matrices."""

import triton
import triton.language as tl


@triton.jit
def tile_of(tile, rows, columns):
    """Walks eight rows of tiles at a time, so that neighbours share their factors."""
    band = tile // (8 * columns)
    height = min(rows - band * 8, 8)
    inside = tile % (8 * columns)
    return band * 8 + inside % height, inside // height


@triton.jit
def product(a, b, bias, out, m, n, k, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr, FORM: tl.constexpr):
    down, across = tile_of(tl.program_id(0), m // M, n // N)
    rows, columns, depth = down * M + tl.arange(0, M), across * N + tl.arange(0, N), tl.arange(0, K)
    batch = tl.program_id(1)
    a, b, out = a + batch * m * k, b + batch * n * k, out + batch * m * n
    if FORM == "gradient":
        left, left_step = a + rows[:, None] + depth[None, :] * m, K * m
        right, right_step = b + depth[:, None] * n + columns[None, :], K * n
    else:
        left, left_step = a + rows[:, None] * k + depth[None, :], K
        right, right_step = b + depth[:, None] + columns[None, :] * k, K
    total = tl.zeros((M, N), tl.int32 if FORM == "integer" else tl.float32)
    for _ in range(0, k, K):
        total = tl.dot(tl.load(left), tl.load(right), total, out_dtype=total.dtype)
        left += left_step
        right += right_step
    if FORM == "gelu":
        total += tl.load(bias + columns)[None, :]
        total *= 0.5 + 0.5 * tl.erf(total * 0.70710678)
    tl.store(out + rows[:, None] * n + columns[None, :], total.to(out.dtype.element_ty))


@triton.jit
def persistent_product(a, b, out, m, n, k, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr):
    left = tl.make_tensor_descriptor(a, [m, k], [k, 1], [M, K])
    right = tl.make_tensor_descriptor(b, [n, k], [k, 1], [N, K])
    result = tl.make_tensor_descriptor(out, [m, n], [n, 1], [M, N])
    for tile in tl.range(tl.program_id(0), m // M * (n // N), tl.num_programs(0), flatten=True):
        down, across = tile_of(tile, m // M, n // N)
        total = tl.zeros((M, N), tl.float32)
        for step in range(0, k, K):
            total = tl.dot(left.load([down * M, step]), right.load([across * N, step]).T, total)
        result.store([down * M, across * N], total.to(out.dtype.element_ty))


@triton.jit
def bulk_product(a, b, out, m, n, k, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr, SPECIALIZED: tl.constexpr):
    left = tl.make_tensor_descriptor(a, [m, k], [k, 1], [M, K])
    right = tl.make_tensor_descriptor(b, [n, k], [k, 1], [N, K])
    result = tl.make_tensor_descriptor(out, [m, n], [n, 1], [M, N])
    down, across = tile_of(tl.program_id(0), m // M, n // N)
    total = tl.zeros((M, N), tl.float32)
    for step in tl.range(0, k // K, warp_specialize=SPECIALIZED):
        total = tl.dot(left.load([down * M, step * K]), right.load([across * N, step * K]).T, total)
    result.store([down * M, across * N], total.to(out.dtype.element_ty))


@triton.jit
def gated_product(x, gates, ups, out, n, k, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr):
    rows, columns = tl.program_id(0) * M + tl.arange(0, M), tl.program_id(1) * N + tl.arange(0, N)
    gate, up = tl.zeros((M, N), tl.float32), tl.zeros((M, N), tl.float32)
    for step in range(0, k, K):
        depth = step + tl.arange(0, K)
        left, weights = tl.load(x + rows[:, None] * k + depth[None, :]), depth[:, None] + columns[None, :] * k
        gate = tl.dot(left, tl.load(gates + weights), gate)
        up = tl.dot(left, tl.load(ups + weights), up)
    tl.store(out + rows[:, None] * n + columns[None, :], (gate * tl.sigmoid(gate) * up).to(tl.bfloat16))


@triton.jit
def four_bit_product(packed, scales, x, out, m, k, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr):
    """Two weights lie in a byte, and each K of them share a scale."""
    rows, tokens = tl.program_id(0) * M + tl.arange(0, M), tl.program_id(1) * N + tl.arange(0, N)
    total = tl.zeros((M, N), tl.float32)
    for step in range(k // K):
        pairs = tl.load(packed + rows[:, None] * (k // 2) + (step * (K // 2) + tl.arange(0, K // 2))[None, :])
        weights = tl.interleave(pairs & 15, pairs >> 4).to(tl.float16) - 8
        weights *= tl.load(scales + step * m + rows)[:, None]
        total = tl.dot(weights, tl.load(x + (step * K + tl.arange(0, K))[:, None] + tokens[None, :] * k), total)
    tl.store(out + rows[:, None] + tokens[None, :] * m, total.to(tl.float16))


@triton.jit
def scaled_product(a, b, row_scales, tile_scales, out, m, n, k, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr):
    down, across = tile_of(tl.program_id(0), m // M, n // N)
    rows, columns = down * M + tl.arange(0, M), across * N + tl.arange(0, N)
    total = tl.zeros((M, N), tl.float32)
    for step in range(k // K):
        depth = step * K + tl.arange(0, K)
        left = tl.load(a + rows[:, None] * k + depth[None, :]).to(tl.float8e4nv, bitcast=True)
        right = tl.load(b + depth[:, None] + columns[None, :] * k).to(tl.float8e4nv, bitcast=True)
        scale = tl.load(row_scales + step * m + rows) * tl.load(tile_scales + step * (n // N) + across)
        total += tl.dot(left, right) * scale[:, None]
    tl.store(out + rows[:, None] * n + columns[None, :], total.to(tl.bfloat16))


@triton.jit
def expert_product(x, tokens, weights, out, experts, n, k, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr):
    rows, columns = tl.program_id(1) * M + tl.arange(0, M), tl.program_id(0) * N + tl.arange(0, N)
    depth = tl.arange(0, K)
    left = x + tl.load(tokens + rows)[:, None] * k + depth[None, :]
    right = weights + tl.program_id(1) * experts // tl.num_programs(1) * n * k + depth[:, None] + columns[None, :] * k
    total = tl.zeros((M, N), tl.float32)
    for step in range(0, k, K):
        total = tl.dot(tl.load(left + step), tl.load(right + step), total)
    tl.store(out + rows[:, None] * n + columns[None, :], total.to(tl.bfloat16))


@triton.jit
def convolution(image, filters, out, side, channels, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr):
    """Three by three, with the channels innermost."""
    pixels, outputs = tl.program_id(0) * M + tl.arange(0, M), tl.program_id(1) * N + tl.arange(0, N)
    x, y = pixels % side, pixels // side % side
    total = tl.zeros((M, N), tl.float32)
    for step in range(9 * (channels // K)):
        tap, depth = step % 9, step // 9 * K + tl.arange(0, K)
        dx, dy = tap % 3 - 1, tap // 3 - 1
        inside = (x + dx >= 0) & (x + dx < side) & (y + dy >= 0) & (y + dy < side)
        left = tl.load(image + (pixels + dy * side + dx)[:, None] * channels + depth[None, :], inside[:, None], 0)
        total = tl.dot(left, tl.load(filters + (outputs[None, :] * 9 + tap) * channels + depth[:, None]), total)
    tl.store(out + pixels[:, None] * channels + outputs[None, :], tl.maximum(total, 0).to(tl.float16))
