"""Exact attention that is twice differentiable and whose memory is linear in the positions.

A gradient penalty differentiates the critic's backward pass, which PyTorch's fused attention
cannot do, and the plain formula keeps several N x N maps alive: 1 GiB each for one 128 px image.
Here every pass recomputes P = softmax(Q K^T) for one block of queries at a time. All quantities
are local to a query's row, apart from the sums into K and V.

Names: `dx` is the gradient of x in the first backward pass, and `gx` the cotangent of `dx`.
"""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from isl_lightning.ops.precision import autocast_inputs, widen

# Entries of P in one block. A CPU wants the block in its cache, a GPU wants few launches.
CPU_BLOCK = 2**20
GPU_BLOCK = 2**26

Rows = tuple[slice, slice]


def attention(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """softmax(Q K^T) V, for Q (batch, n, d), K (batch, m, d) and V (batch, m, c)."""
    inputs = autocast_inputs(queries, keys, values)
    out: Tensor = _Attention.apply(*(tensor.contiguous() for tensor in inputs))
    return out


def _blocks(q: Tensor, k: Tensor) -> Iterator[tuple[slice, Rows, Tensor]]:
    """Yield a range of images, a range of their queries, and those queries' rows of P."""
    batch, n, m = q.shape[0], q.shape[1], k.shape[1]
    size = CPU_BLOCK if q.is_cpu else GPU_BLOCK
    rows_at_once = max(1, min(n, size // m))
    images_at_once = max(1, size // (n * m))
    for first_image in range(0, batch, images_at_once):
        images = slice(first_image, first_image + images_at_once)
        for first_row in range(0, n, rows_at_once):
            rows = (images, slice(first_row, first_row + rows_at_once))
            yield images, rows, (q[rows] @ k[images].mT).softmax(-1).to(q.dtype)


def _centre(p: Tensor, x: Tensor) -> Tensor:
    """Subtract from each row of `x`, in place, its mean under `p`."""
    return x.sub_(torch.linalg.vecdot(p, x).unsqueeze(-1).to(x.dtype))


def _sum_like(tensor: Tensor) -> Tensor:
    """Zeros to add blocks into: bfloat16 would lose the small terms of a long sum."""
    return widen(torch.zeros_like(tensor))


class _Attention(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        out = q.new_empty(*q.shape[:2], v.shape[2])
        for images, rows, p in _blocks(q, k):
            out[rows] = p @ v[images]
        ctx.save_for_backward(q, k, v, out)
        return out

    @staticmethod
    def backward(ctx: Any, do: Tensor) -> Any:
        q, k, v, out = ctx.saved_tensors
        # `out` only shortens a sum. The second pass accounts for it through q, k and v.
        return _AttentionGradient.apply(q, k, v, do.contiguous(), out.detach())


class _AttentionGradient(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, q: Tensor, k: Tensor, v: Tensor, do: Tensor, out: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        d = (do * out).sum(-1, keepdim=True).to(q.dtype)  # the mean of dP under P
        dq, dk, dv = torch.empty_like(q), _sum_like(k), _sum_like(v)
        for images, rows, p in _blocks(q, k):
            ds = (do[rows] @ v[images].mT).sub_(d[rows]).mul_(p)
            dq[rows] = ds @ k[images]
            dk[images] += ds.mT @ q[rows]
            dv[images] += p.mT @ do[rows]
        ctx.save_for_backward(q, k, v, do, d)
        return dq, dk.to(k.dtype), dv.to(v.dtype)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gq: Tensor, gk: Tensor, gv: Tensor) -> tuple[Tensor | None, ...]:
        q, k, v, do, d = ctx.saved_tensors
        to_q, to_k, to_v, to_do = torch.empty_like(q), _sum_like(k), _sum_like(v), do.clone()
        left, right = torch.cat([gq, q], -1), torch.cat([k, gk], -1)
        for images, rows, p in _blocks(q, k):
            dp = (do[rows] @ v[images].mT).sub_(d[rows])
            w = _centre(p, left[rows] @ right[images].mT)  # gQ K^T + Q gK^T
            # The cotangent of P, up to a constant in each row, which the softmax ignores.
            b = (do[rows] @ gv[images].mT).addcmul_(w, dp)
            c, a, ds = _centre(p, b).mul_(p), w.mul_(p), dp.mul_(p)
            to_q[rows] = c @ k[images] + ds @ gk[images]
            to_k[images] += c.mT @ q[rows] + ds.mT @ gq[rows]
            to_v[images] += a.mT @ do[rows]
            to_do[rows] = a @ v[images] + p @ gv[images]
        return to_q, to_k.to(k.dtype), to_v.to(v.dtype), to_do, None
