"""Which number format the heavy operations run in."""

import torch
from torch import Tensor


def has_fast_bfloat16(device: torch.device) -> bool:
    """Whether bfloat16 is native here. Where it is emulated, it is slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())


def autocast_inputs(*tensors: Tensor) -> tuple[Tensor, ...]:
    """Cast as autocast would, so that a custom function saves tensors of a single type."""
    device = tensors[0].device.type
    if not torch.is_autocast_enabled(device):
        return tensors
    return tuple(tensor.to(torch.get_autocast_dtype(device)) for tensor in tensors)


def widen(tensor: Tensor) -> Tensor:
    """At least float32, for sums and norms. float64 stays as it is."""
    return tensor.to(torch.promote_types(tensor.dtype, torch.float32))
