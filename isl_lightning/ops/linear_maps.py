"""Derivatives of a layer that is linear in its input, written as that layer and its transpose.

A gradient penalty differentiates a backward pass. Autograd's own second derivative of a
convolution swaps the batch and channel axes and convolves with a kernel the size of the image,
which is slow on every device. Here each derivative is one of three ordinary operations.
"""

from typing import Any, Protocol

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable


class LinearMap(Protocol):
    """y = W x. It holds the weights in whatever form suits it, outside the graph."""

    weight: Tensor  # in the graph

    def apply(self, x: Tensor, transposed: bool) -> Tensor: ...

    def output_shape(self, x: Tensor, transposed: bool) -> tuple[int, ...]: ...

    def weight_gradient(self, x: Tensor, dy: Tensor) -> Tensor: ...


def apply_map(layer: LinearMap, x: Tensor, transposed: bool = False) -> Tensor:
    """Twice differentiable, in all that a gradient penalty needs."""
    if not torch.is_grad_enabled():
        return layer.apply(x, transposed)
    tap = (
        _Tap.apply(layer.weight, layer, x.detach(), transposed)
        if layer.weight.requires_grad
        else None
    )
    y: Tensor = _Map.apply(x, tap, layer, transposed)
    return y


class _Map(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, x: Tensor, tap: Tensor | None, layer: LinearMap, transposed: bool
    ) -> Tensor:
        ctx.layer, ctx.transposed = layer, transposed
        return layer.apply(x, transposed)

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor | None, ...]:
        wants_dx, has_tap, *_ = ctx.needs_input_grad
        dx = apply_map(ctx.layer, dy, not ctx.transposed) if wants_dx else None
        return dx, dy if has_tap else None, None, None


class _Tap(torch.autograd.Function):
    """The weights' gradient, as a node of its own that is handed dy.

    Autograd skips it when only the input's gradient is asked for, as in the penalty's first pass.
    """

    @staticmethod
    def forward(ctx: Any, weight: Tensor, layer: LinearMap, x: Tensor, transposed: bool) -> Tensor:
        ctx.layer, ctx.transposed = layer, transposed
        ctx.save_for_backward(x)
        return x.new_zeros(()).expand(layer.output_shape(x, transposed))

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor | None, ...]:
        (x,) = ctx.saved_tensors
        return (
            ctx.layer.weight_gradient(*((dy, x) if ctx.transposed else (x, dy))),
            None,
            None,
            None,
        )
