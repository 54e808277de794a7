"""Run by test_attention_triton.py in a process of its own, as Triton reads its mode at import."""

import json
import sys

import torch
import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

from experiments.benchmarks import plain
from isl_lightning.ops import attention_triton
from isl_lightning.ops.attention import attention


def derivatives(function, tensors):
    tensors = [tensor.requires_grad_() for tensor in tensors]
    out = function(*tensors)
    first = torch.autograd.grad(out.sin().sum(), tensors, create_graph=True)
    return [out, *first, *torch.autograd.grad(sum(g.square().sum() for g in first), tensors)]


def error(device, dtype, batch, n, m, narrow, wide):
    """The largest relative error of the output and its derivatives, against float64."""
    torch.manual_seed(0)
    shapes = [(n, narrow, narrow**-0.5), (m, narrow, 1), (m, wide, 1)]
    tensors = [
        (s * torch.randn(batch, *shape)).to(device, getattr(torch, dtype)) for *shape, s in shapes
    ]
    exact = derivatives(plain.attention, [tensor.double() for tensor in tensors])
    found = derivatives(lambda *qkv: attention(*qkv, attention_triton), tensors)
    return max(((a - b).norm() / b.norm()).item() for a, b in zip(found, exact, strict=True))


def shared_memory(capability, dtype, side, channels):
    """Compile every kernel for a GPU that need not be there. Gives the most bytes needed."""
    needs = []

    def compile_only(kernel, owned, *tensors, **mode):
        constants = attention_triton.settings(*tensors[:3]) | mode
        options = {name: constants.pop(name) for name in ("num_warps", "num_stages")}
        kinds = ["*bf16" if tensor.dtype == torch.bfloat16 else "*fp32" for tensor in tensors]
        signature = dict(zip(kernel.arg_names, kinds + ["constexpr"] * len(constants), strict=True))
        aligned = {(index,): [["tt.divisibility", 16]] for index in range(len(tensors))}
        source = ASTSource(kernel, signature, constants, aligned)
        needs.append(
            triton.compile(source, GPUTarget("cuda", capability, 32), options).metadata.shared
        )

    attention_triton._launch = compile_only
    widths = (channels // 8, channels // 8, channels)
    tensors = [torch.zeros(1, side**2, width, dtype=getattr(torch, dtype)) for width in widths]
    derivatives(lambda *qkv: attention(*qkv, attention_triton), tensors)
    return max(needs)


if __name__ == "__main__":
    print(json.dumps([globals()[sys.argv[1]](*case) for case in json.loads(sys.argv[2])]))
