import pytest
import torch
from torch import nn

from isl_lightning.ops.muon import Muon, orthogonalise


@pytest.mark.parametrize("shape", [(8, 72), (40, 6)])
def test_orthogonalising_keeps_the_directions_and_levels_their_lengths(shape):
    torch.manual_seed(0)
    u, _, v = torch.linalg.svd(torch.randn(shape), full_matrices=False)
    lengths = u.T @ orthogonalise(u * torch.logspace(0, -1.5, min(shape)) @ v) @ v.T
    torch.testing.assert_close(lengths, lengths.diag().diag(), atol=1e-3, rtol=0)
    assert 0.65 < lengths.diag().min() <= lengths.diag().max() < 1.25


def test_a_zero_gradient_moves_nothing():
    assert not orthogonalise(torch.zeros(5, 9)).any()


def test_it_follows_pytorchs_muon_on_a_kernel_and_adam_on_the_rest():
    torch.manual_seed(0)
    kernel, bias, unused, flat, other = (
        nn.Parameter(torch.zeros(shape)) for shape in [(6, 4, 3, 3), 6, (6, 6), (6, 36), 6]
    )
    optimizers = [
        Muon([kernel, unused], [bias], 0.1, (0.7, 0.99)),
        torch.optim.Muon([flat], 0.1 * 36**0.5, weight_decay=0, momentum=0.7),
        torch.optim.Adam([other], 0.1, (0.7, 0.99)),
    ]
    for _ in range(3):
        flat.grad, other.grad = torch.randn(6, 36), torch.randn(6)
        kernel.grad, bias.grad = flat.grad.view_as(kernel).clone(), other.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    torch.testing.assert_close(kernel.flatten(1), flat, atol=0.03, rtol=0)  # theirs is in bfloat16
    torch.testing.assert_close(bias, other)
    assert not unused.any()
