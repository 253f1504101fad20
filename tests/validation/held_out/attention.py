"""Triton kernels for kinds of attention. Each array is laid out as heads, tokens and features."""

import triton
import triton.language as tl


@triton.jit
def absorb(scores, values, top, mass, total):
    """One step of a softmax that is computed as its inputs arrive."""
    new_top = tl.maximum(top, tl.max(scores, 1))
    weights, fade = tl.exp2(scores - new_top[:, None]), tl.exp2(top - new_top)
    return new_top, mass * fade + tl.sum(weights, 1), tl.dot(weights.to(values.dtype), values, total * fade[:, None])


@triton.jit
def windowed_attention(q, k, v, out, tokens, window, M: tl.constexpr, N: tl.constexpr, D: tl.constexpr):
    """Four heads share their keys and values."""
    first, head, features = tl.program_id(0) * M, tl.program_id(1), tl.arange(0, D)
    rows = first + tl.arange(0, M)
    mine = (head * tokens + rows)[:, None] * D + features[None, :]
    queries = tl.load(q + mine)
    top, mass, total = tl.full((M,), -1e6, tl.float32), tl.zeros((M,), tl.float32), tl.zeros((M, D), tl.float32)
    for start in range(max(first - window, 0), first + M, N):
        columns = start + tl.arange(0, N)
        theirs = (head // 4 * tokens + columns)[:, None] * D + features[None, :]
        distance = rows[:, None] - columns[None, :]
        scores = tl.where((distance >= 0) & (distance < window), tl.dot(queries, tl.load(k + theirs).T) * 0.18, -1e9)
        top, mass, total = absorb(scores, tl.load(v + theirs), top, mass, total)
    tl.store(out + mine, (total / mass[:, None]).to(tl.bfloat16))


@triton.jit
def bulk_attention(q, k, v, out, tokens, M: tl.constexpr, N: tl.constexpr, D: tl.constexpr):
    all_rows, head = tl.num_programs(1) * tokens, tl.program_id(1) * tokens
    keys = tl.make_tensor_descriptor(k, [all_rows, D], [D, 1], [N, D])
    values = tl.make_tensor_descriptor(v, [all_rows, D], [D, 1], [N, D])
    mine = (head + tl.program_id(0) * M + tl.arange(0, M))[:, None] * D + tl.arange(0, D)[None, :]
    queries = tl.load(q + mine)
    top, mass, total = tl.full((M,), -1e6, tl.float32), tl.zeros((M,), tl.float32), tl.zeros((M, D), tl.float32)
    for start in range(head, head + tokens, N):
        scores = tl.dot(queries, keys.load([start, 0]).T) * 0.09
        top, mass, total = absorb(scores, values.load([start, 0]), top, mass, total)
    tl.store(out + mine, (total / mass[:, None]).to(tl.bfloat16))


@triton.jit
def attention_backward(q, k, v, grad, logs, deltas, dk, dv, tokens, M: tl.constexpr, N: tl.constexpr, D: tl.constexpr):
    head, features = tl.program_id(1) * tokens, tl.arange(0, D)
    mine = (head + tl.program_id(0) * N + tl.arange(0, N))[:, None] * D + features[None, :]
    keys, values = tl.load(k + mine), tl.load(v + mine)
    for_keys, for_values = tl.zeros((N, D), tl.float32), tl.zeros((N, D), tl.float32)
    for start in range(0, tokens, M):
        rows = head + start + tl.arange(0, M)
        theirs = rows[:, None] * D + features[None, :]
        queries, upstream = tl.load(q + theirs), tl.load(grad + theirs)
        weights = tl.exp2(tl.dot(keys, queries.T) * 0.18 - tl.load(logs + rows)[None, :])
        for_values = tl.dot(weights.to(tl.bfloat16), upstream, for_values)
        for_scores = weights * (tl.dot(values, upstream.T) - tl.load(deltas + rows)[None, :])
        for_keys = tl.dot(for_scores.to(tl.bfloat16), queries, for_keys)
    tl.store(dk + mine, for_keys.to(tl.bfloat16))
    tl.store(dv + mine, for_values.to(tl.bfloat16))


@triton.jit
def paged_decode(q, k, v, pages, out, page_count, M: tl.constexpr, N: tl.constexpr, D: tl.constexpr):
    """M heads of one token attend to a list of pages, each of N tokens."""
    sequence, features = tl.program_id(0), tl.arange(0, D)
    mine = (sequence * M + tl.arange(0, M))[:, None] * D + features[None, :]
    queries = tl.load(q + mine)
    top, mass, total = tl.full((M,), -1e6, tl.float32), tl.zeros((M,), tl.float32), tl.zeros((M, D), tl.float32)
    for index in range(page_count):
        theirs = (tl.load(pages + sequence * page_count + index) * N + tl.arange(0, N))[:, None] * D + features[None, :]
        top, mass, total = absorb(tl.dot(queries, tl.load(k + theirs).T) * 0.13, tl.load(v + theirs), top, mass, total)
    tl.store(out + mine, (total / mass[:, None]).to(tl.bfloat16))


@triton.jit
def linear_attention(q, k, v, out, tokens, M: tl.constexpr, D: tl.constexpr):
    steps = tl.arange(0, M)
    state = tl.zeros((D, D), tl.float32)
    for start in range(0, tokens, M):
        chunk = (tl.program_id(0) * tokens + start + steps)[:, None] * D + tl.arange(0, D)[None, :]
        queries, keys, values = tl.load(q + chunk), tl.load(k + chunk), tl.load(v + chunk)
        near = tl.where(steps[:, None] >= steps[None, :], tl.dot(queries, keys.T), 0).to(tl.bfloat16)
        tl.store(out + chunk, tl.dot(near, values, tl.dot(queries, state.to(tl.bfloat16))).to(tl.bfloat16))
        state = tl.dot(keys.T, values, state * 0.9)
