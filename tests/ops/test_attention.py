import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from experiments.benchmarks import plain
from isl_lightning.ops import attention_blocks as module
from isl_lightning.ops.attention import attention
from tests.helpers import DEVICES


def inputs(batch, queries, keys, dtype=torch.float64, device="cpu"):
    torch.manual_seed(0)
    shapes = [(queries, 3), (keys, 3), (keys, 5)]
    return [torch.randn(batch, *s).to(device, dtype).requires_grad_() for s in shapes]


def derivatives(function, tensors):
    out = function(*tensors)
    first = torch.autograd.grad(out.sin().sum(), tensors, create_graph=True)
    second = torch.autograd.grad(sum(gradient.square().sum() for gradient in first), tensors)
    return [out, *first, *second]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("block", [1, 30, 200, 2**20])  # part of a row up to several images
@pytest.mark.parametrize("shape", [(3, 11, 11), (5, 13, 4), (1, 1, 1)])
def test_matches_the_plain_formula_up_to_second_derivatives(monkeypatch, device, block, shape):
    monkeypatch.setattr(module, "CPU_BLOCK", block)
    monkeypatch.setattr(module, "GPU_BLOCK", block)
    monkeypatch.setattr(module, "FEWEST_ROWS", 5)
    monkeypatch.setattr(module, "THIN", 4)  # between the widths of the keys and the values
    tensors = inputs(*shape, device=device)
    expected = derivatives(plain.attention, tensors)
    torch.testing.assert_close(derivatives(attention, tensors), expected, rtol=1e-11, atol=1e-11)


def test_matches_finite_differences():
    assert torch.autograd.gradcheck(attention, inputs(2, 5, 4))
    assert torch.autograd.gradgradcheck(attention, inputs(2, 5, 4))


def test_large_scores_do_not_overflow():
    q, k, v = inputs(1, 6, 6, torch.float32)
    assert all(t.isfinite().all() for t in derivatives(attention, [q * 100, k * 100, v]))


@pytest.mark.parametrize("device", DEVICES)
def test_bfloat16_is_close(device):
    tensors = inputs(2, 64, 64, torch.float32, device)
    with torch.autocast(device, torch.bfloat16):
        found = derivatives(attention, tensors)
    assert found[0].dtype == torch.bfloat16
    for ours, exact in zip(found, derivatives(plain.attention, tensors), strict=True):
        assert (ours - exact).norm() < 0.05 * exact.norm()


def test_no_pass_makes_the_whole_map(monkeypatch):
    sizes = []

    class Record(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            result = function(*args, **kwargs or {})
            sizes.append(result.numel() if isinstance(result, torch.Tensor) else 0)
            return result

    monkeypatch.setattr(module, "CPU_BLOCK", 4096)
    with Record():
        derivatives(attention, inputs(1, 256, 256))
    assert max(sizes) == 4096
