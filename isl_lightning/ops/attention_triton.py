"""The passes of `attention` as Triton kernels, which keep each block of P in registers.

A program owns one block of queries or of keys, and walks over the blocks of the other. So no sum
needs atomics, and the results do not vary between runs. `TRITON_INTERPRET=1` runs them on a CPU.
"""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor


def forward(q: Tensor, k: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
    out, lse = q.new_empty(*q.shape[:2], v.shape[2]), q.new_empty(q.shape[:2], dtype=torch.float32)
    _launch(_forward, q, q, k, v, out, lse)
    return out, lse


def backward(
    q: Tensor, k: Tensor, v: Tensor, do: Tensor, lse: Tensor, d: Tensor
) -> tuple[Tensor, ...]:
    dq, dk, dv = map(torch.empty_like, (q, k, v))
    _launch(_backward, q, q, k, v, do, lse, d, dq, dv, BY_QUERY=True)
    _launch(_backward, k, q, k, v, do, lse, d, dk, dv, BY_QUERY=False)
    return dq, dk, dv


def second(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    do: Tensor,
    lse: Tensor,
    d: Tensor,
    gq: Tensor,
    gk: Tensor,
    gv: Tensor,
) -> tuple[Tensor, ...]:
    to_q, to_k, to_v, to_do, mean_w, mean_b = map(torch.empty_like, (q, k, v, do, d, d))
    given = (q, k, v, do, lse, d, gq, gk, gv, mean_w, mean_b)
    _launch(_second, q, *given, to_q, to_do, BY_QUERY=True, MEANS=True)
    _launch(_second, q, *given, to_q, to_do, BY_QUERY=True, MEANS=False)
    _launch(_second, k, *given, to_k, to_v, BY_QUERY=False, MEANS=False)
    return to_q, to_k, to_v, to_do


def settings(q: Tensor, k: Tensor, v: Tensor) -> dict[str, int]:
    """Blocks that fit in the 99 KiB of shared memory that every GPU since Ampere has."""
    narrow, wide = (max(16, triton.next_power_of_2(x.shape[2])) for x in (q, v))
    row_bytes = max(narrow, wide) * v.dtype.itemsize**2 // 2  # a float32 is split in two
    block = 64 if row_bytes <= 256 else 32 if row_bytes <= 512 else 16
    sizes = {"N": q.shape[1], "M": k.shape[1], "D": q.shape[2], "C": v.shape[2]}
    tuning = {
        "num_warps": 8 if block * wide >= 8192 else 4,
        "num_stages": 2 if row_bytes <= 512 else 1,
    }
    return {**sizes, "NARROW": narrow, "WIDE": wide, "BLOCK": block, **tuning}


def _launch(kernel: Any, owned: Tensor, *tensors: Tensor, **mode: bool) -> None:
    """One program for each block of `owned`'s positions in each image."""
    chosen = settings(*tensors[:3])
    with torch.cuda.device_of(owned):
        kernel[triton.cdiv(owned.shape[1], chosen["BLOCK"]), len(owned)](*tensors, **chosen, **mode)


@triton.jit
def _places(
    tensor: tl.tensor,
    rows: tl.tensor,
    COUNT: tl.constexpr,
    WIDTH: tl.constexpr,
    PADDED: tl.constexpr,
) -> Any:
    """Where these rows of this program's image are, and which of those places exist."""
    columns = tl.arange(0, PADDED)[None, :]
    image = tensor + tl.program_id(1).to(tl.int64) * (COUNT * WIDTH)
    return image + (rows[:, None] * WIDTH + columns), (rows[:, None] < COUNT) & (columns < WIDTH)


@triton.jit
def _load(
    tensor: tl.tensor,
    rows: tl.tensor,
    COUNT: tl.constexpr,
    WIDTH: tl.constexpr,
    PADDED: tl.constexpr,
) -> Any:
    places, exist = _places(tensor, rows, COUNT, WIDTH, PADDED)
    return tl.load(places, exist, 0.0)


@triton.jit
def _store(
    tensor: tl.tensor, rows: tl.tensor, COUNT: tl.constexpr, WIDTH: tl.constexpr, block: tl.tensor
) -> None:
    places, exist = _places(tensor, rows, COUNT, WIDTH, block.shape[1])
    tl.store(places, block.to(tensor.dtype.element_ty), exist)


@triton.jit
def _dot(left: tl.tensor, right: tl.tensor) -> Any:
    """In the inputs' format, summed in float32. Three TF32 products make a float32 one."""
    return tl.dot(left.to(right.dtype), right, input_precision="tf32x3")


@triton.jit
def _scores(q: tl.tensor, k: tl.tensor, keys: tl.tensor, M: tl.constexpr) -> Any:
    return tl.where(keys[None, :] < M, _dot(q, tl.trans(k)), float("-inf"))


@triton.jit
def _forward(
    Q: tl.tensor, K: tl.tensor, V: tl.tensor, OUT: tl.tensor, LSE: tl.tensor,
    N: tl.constexpr, M: tl.constexpr, D: tl.constexpr, C: tl.constexpr,
    NARROW: tl.constexpr, WIDE: tl.constexpr, BLOCK: tl.constexpr,
) -> None:  # fmt: skip
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    q, top = _load(Q, i, N, D, NARROW), tl.full((BLOCK, 1), float("-inf"), tl.float32)
    total, out = tl.zeros((BLOCK, 1), tl.float32), tl.zeros((BLOCK, WIDE), tl.float32)
    for start in range(0, M, BLOCK):
        j = start + tl.arange(0, BLOCK)
        scores = _scores(q, _load(K, j, M, D, NARROW), j, M)
        higher = tl.maximum(top, tl.max(scores, 1, keep_dims=True))
        weights, rescale = tl.exp(scores - higher), tl.exp(top - higher)
        out = out * rescale + _dot(weights, _load(V, j, M, C, WIDE))
        top, total = higher, total * rescale + tl.sum(weights, 1, keep_dims=True)
    _store(OUT, i, N, C, out / total)
    _store(LSE, i, N, 1, top + tl.log(total))


@triton.jit
def _backward(
    Q: tl.tensor, K: tl.tensor, V: tl.tensor, DO: tl.tensor, LSE: tl.tensor, MEAN_DP: tl.tensor,
    DQ_OR_DK: tl.tensor, DV: tl.tensor,
    N: tl.constexpr, M: tl.constexpr, D: tl.constexpr, C: tl.constexpr,
    NARROW: tl.constexpr, WIDE: tl.constexpr, BLOCK: tl.constexpr, BY_QUERY: tl.constexpr,
) -> None:  # fmt: skip
    own = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    narrow, wide = tl.zeros((BLOCK, NARROW), tl.float32), tl.zeros((BLOCK, WIDE), tl.float32)
    for start in range(0, M if BY_QUERY else N, BLOCK):
        i = own if BY_QUERY else start + tl.arange(0, BLOCK)
        j = start + tl.arange(0, BLOCK) if BY_QUERY else own
        q, k, do = _load(Q, i, N, D, NARROW), _load(K, j, M, D, NARROW), _load(DO, i, N, C, WIDE)
        p = tl.exp(_scores(q, k, j, M) - _load(LSE, i, N, 1, 1))
        ds = p * (_dot(do, tl.trans(_load(V, j, M, C, WIDE))) - _load(MEAN_DP, i, N, 1, 1))
        if BY_QUERY:
            narrow += _dot(ds, k)
        else:
            narrow += _dot(tl.trans(ds), q)
            wide += _dot(tl.trans(p), do)
    _store(DQ_OR_DK, own, N if BY_QUERY else M, D, narrow)
    if not BY_QUERY:
        _store(DV, own, M, C, wide)


@triton.jit
def _second(
    Q: tl.tensor, K: tl.tensor, V: tl.tensor, DO: tl.tensor, LSE: tl.tensor, MEAN_DP: tl.tensor,
    GQ: tl.tensor, GK: tl.tensor, GV: tl.tensor, MEAN_W: tl.tensor, MEAN_B: tl.tensor,
    TO_Q_OR_K: tl.tensor, TO_DO_OR_V: tl.tensor,
    N: tl.constexpr, M: tl.constexpr, D: tl.constexpr, C: tl.constexpr,
    NARROW: tl.constexpr, WIDE: tl.constexpr, BLOCK: tl.constexpr,
    BY_QUERY: tl.constexpr, MEANS: tl.constexpr,
) -> None:  # fmt: skip
    """With `MEANS`, only the means of W and B under P, which the other two modes then read."""
    own = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    narrow, wide = tl.zeros((BLOCK, NARROW), tl.float32), tl.zeros((BLOCK, WIDE), tl.float32)
    mean_w, mean_b = tl.zeros((BLOCK, 1), tl.float32), tl.zeros((BLOCK, 1), tl.float32)
    for start in range(0, M if BY_QUERY else N, BLOCK):
        i = own if BY_QUERY else start + tl.arange(0, BLOCK)
        j = start + tl.arange(0, BLOCK) if BY_QUERY else own
        q, gq, do = _load(Q, i, N, D, NARROW), _load(GQ, i, N, D, NARROW), _load(DO, i, N, C, WIDE)
        k, gk = _load(K, j, M, D, NARROW), _load(GK, j, M, D, NARROW)
        v, gv = _load(V, j, M, C, WIDE), _load(GV, j, M, C, WIDE)
        p = tl.exp(_scores(q, k, j, M) - _load(LSE, i, N, 1, 1))
        dp = _dot(do, tl.trans(v)) - _load(MEAN_DP, i, N, 1, 1)
        w, b = _dot(gq, tl.trans(k)) + _dot(q, tl.trans(gk)), _dot(do, tl.trans(gv))
        if MEANS:  # W need not be centred here, as dP' has a mean of 0
            mean_w += tl.sum(p * w, 1, keep_dims=True)
            mean_b += tl.sum(p * (b + w * dp), 1, keep_dims=True)
        else:
            w -= _load(MEAN_W, i, N, 1, 1)
            c, a, ds = p * (b + w * dp - _load(MEAN_B, i, N, 1, 1)), p * w, p * dp
            if BY_QUERY:
                narrow += _dot(c, k) + _dot(ds, gk)
                wide += _dot(a, v) + _dot(p, gv)
            else:
                narrow += _dot(tl.trans(c), q) + _dot(tl.trans(ds), gq)
                wide += _dot(tl.trans(a), do)
    if MEANS:
        _store(MEAN_W, own, N, 1, mean_w)
        _store(MEAN_B, own, N, 1, mean_b)
    else:
        _store(TO_Q_OR_K, own, N if BY_QUERY else M, D, narrow)
        _store(TO_DO_OR_V, own, N if BY_QUERY else M, C, wide)
