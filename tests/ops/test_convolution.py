import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st

from isl_lightning.ops.convolution import conv_downsample, upsample_conv


@given(st.integers(1, 4), st.integers(1, 4), st.sampled_from([2, 4, 6]))
def test_fused_convolutions_equal_their_two_steps(inputs, outputs, side):
    torch.manual_seed(0)
    x = torch.randn(2, inputs, side, side).double()
    weight, bias = torch.randn(outputs, inputs, 3, 3).double(), torch.randn(outputs).double()
    up = F.conv2d(F.interpolate(x, scale_factor=2), weight, bias, padding=1)
    down = F.avg_pool2d(F.conv2d(x, weight, bias, padding=1), 2)
    torch.testing.assert_close(upsample_conv(x, weight, bias), up)
    torch.testing.assert_close(conv_downsample(x, weight, bias), down)
