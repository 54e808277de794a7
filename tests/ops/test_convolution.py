import pytest
import torch
import torch.nn.functional as F
from torch.utils.flop_counter import FlopCounterMode

from isl_lightning.ops import convolution
from isl_lightning.ops.convolution import Convolution
from tests.helpers import DEVICES


def plain(x, weight, bias, resampling):
    x = F.interpolate(x, scale_factor=2.0) if resampling == "up" else x
    y = F.conv2d(x, weight, bias, padding="same")
    return F.avg_pool2d(y, 2) if resampling == "down" else y


def ours(x, weight, bias, resampling):
    return Convolution(weight, bias, resampling)(x)


def inputs(channels, side, dtype=torch.float64, device="cpu"):
    torch.manual_seed(0)
    shapes = [(3, channels, side, 2 * side), (channels + 1, channels, 3, 3), (channels + 1,)]
    scales = [1, (9 * channels) ** -0.5, 1]
    return [
        (s * torch.randn(n)).to(device, dtype).requires_grad_()
        for n, s in zip(shapes, scales, strict=True)
    ]


def derivatives(function, tensors, resampling):
    """As in a step with a gradient penalty."""
    y = function(*tensors, resampling)
    (slope,) = torch.autograd.grad(y.sin().sum(), tensors[0], create_graph=True)
    return [y, slope, *torch.autograd.grad(slope.square().sum() + y.square().sum(), tensors)]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("side", [4, 6, 8])
@pytest.mark.parametrize("fewest", [1, 1000], ids=["winograd", "direct"])
@pytest.mark.parametrize("resampling", ["same", "up", "down"])
def test_matches_the_plain_layers_up_to_second_derivatives(
    monkeypatch, resampling, fewest, side, device
):
    monkeypatch.setattr(convolution, "FEWEST_CHANNELS", fewest)
    monkeypatch.setattr(convolution, "FEWEST_TILES", 1)
    tensors = inputs(2, side, device=device)
    found, expected = (derivatives(f, tensors, resampling) for f in (ours, plain))
    torch.testing.assert_close(found, expected, rtol=1e-10, atol=1e-10)


@pytest.mark.parametrize("resampling", ["same", "up", "down"])
def test_winograd_in_float32_is_within_2e_5_and_saves_most_of_the_products(resampling):
    exact = derivatives(plain, inputs(256, 8), resampling)
    with FlopCounterMode(display=False) as fast:
        found = derivatives(ours, inputs(256, 8, torch.float32), resampling)
    for value, expected in zip(found, exact, strict=True):
        assert (value - expected).norm() < 2e-5 * expected.norm()
    # Six passes: three forwards or transposed, one more for the input, and two for the weights.
    pixels = 3 * 8 * 16 * (4 if resampling == "up" else 1)
    assert fast.get_total_flops() < 6 * (2 * 9 * 256 * 257 * pixels) / 2.8


def test_the_penaltys_first_pass_computes_no_weight_gradient(monkeypatch):
    monkeypatch.delattr(convolution._Direct, "weight_gradient")
    x, weight, bias = inputs(2, 4)
    (slope,) = torch.autograd.grad(ours(x, weight, bias, "down").sum(), x, create_graph=True)
    assert slope.shape == x.shape
