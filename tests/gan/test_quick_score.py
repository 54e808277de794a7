import torch

from isl_lightning.gan.quick_score import energy_distance


def test_energy_distance_is_zero_only_for_the_same_distribution():
    torch.manual_seed(0)
    real, same = torch.randn(2, 400, 16).double()
    assert abs(energy_distance(same, real)) < 0.02
    for wrong in (same + 0.5, same * 0.3, same[:1].expand_as(same)):  # shifted, blurred, collapsed
        assert energy_distance(wrong, real) > 0.4
