import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import save_file

from medaug_monai import DiffAugment, PerceptualLoss, gradient_penalty
from medaug_monai.learning.pretrained import resnet


def test_the_gradient_penalty_and_its_own_gradient():
    weights = torch.full((1, 4, 4), 0.75, requires_grad=True)  # a slope of 3
    penalty = gradient_penalty(lambda x: (x * weights).sum((1, 2, 3)), *torch.rand(2, 5, 1, 4, 4), torch.rand(5))
    penalty.backward()
    assert penalty.item() == pytest.approx((3 - 1) ** 2)
    np.testing.assert_allclose(weights.grad, 2 * (3 - 1) * 0.75 / 3, rtol=1e-5)


@given(st.integers(0, 999))
def test_diffaugment_moves_a_mask_with_its_image_and_never_recolours_it(seed):
    mask = (torch.rand(3, 1, 16, 20) > 0.5).float()
    pictures = torch.cat([mask, mask], 1).requires_grad_()
    alter = DiffAugment(np.random.default_rng(seed), 3, ["colour", "shift", "cutout"], slice(1))
    altered = alter(pictures)
    assert torch.equal(altered, alter(pictures))
    assert altered[:, 1].unique().tolist() == [0, 1]
    assert not torch.equal(altered[:, 1:], mask)
    for image, moved in altered:
        assert len(image[moved == 1].unique()) == 1
        assert image[moved == 1][0] != 1
    assert torch.autograd.grad(altered[:, 0].sum(), pictures)[0][:, 0].any()


def test_the_perceptual_loss_moves_only_the_fake(tmp_path):
    save_file(resnet("resnet18").state_dict(), tmp_path / "model.safetensors")
    loss = PerceptualLoss(3, str(tmp_path / "model.safetensors"))
    fake, real = (torch.rand(1, 1, 32, 32, requires_grad=True) for _ in range(2))
    loss(fake, real).backward()
    assert loss(real, real) == 0
    assert fake.grad.any()
    assert real.grad is None
