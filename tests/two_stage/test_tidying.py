import torch

from medaug_plugins.two_stage.tidying import within_aperture, without_specks


def test_only_small_islands_go():
    regions = torch.zeros(2, 12, 12, dtype=torch.uint8)
    regions[0, range(6), range(6)] = 1  # a thin diagonal line is one island
    regions[1, :3, :3] = 2
    expected = regions.clone()
    regions[0, 9, 2:7], regions[1, 3, :2] = 1, 1
    assert torch.equal(without_specks(regions, 6), expected)


def test_a_shared_aperture_replaces_the_drawn_one_and_a_varying_one_does_not():
    regions, usual = torch.tensor([[[2, 2, 2, 1]] * 2 + [[1, 1, 0, 1]] * 2], dtype=torch.uint8), torch.zeros(1, 4, 4)
    usual[..., 0] = 1
    assert within_aperture(regions, usual, 2).tolist() == [[[2, 0, 0, 1]] * 2 + [[2, 1, 0, 1]] * 2]
    usual[..., 1] = 0.4
    assert torch.equal(within_aperture(regions, usual, 2), regions)
