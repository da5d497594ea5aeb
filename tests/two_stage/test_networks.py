import numpy as np
import pytest
import torch

from medaug_monai import Form, resized
from medaug_plugins.pggan import networks
from medaug_plugins.pggan.layers import Equalised, doubled, pixel_norm, with_minibatch_deviation
from medaug_plugins.pggan.settings import PgganSettings
from medaug_plugins.pix2pixhd.generator import _cut
from medaug_plugins.two_stage.two_stage import TwoStage

SMALL = PgganSettings(latent=8, widest=8, whole=32, detail_width=4)


@pytest.fixture
def generator():
    torch.manual_seed(0)
    generator = networks.ProgressiveGenerator(SMALL, 128, 1, 4).requires_grad_(False)
    generator.mean.fill_(0.5)
    generator.spread.fill_(0.05)
    for detail in generator.details:
        detail.leave.weight.normal_()
    return generator


def draw(generator, *arguments):
    return generator(np.random.default_rng(0), 4, *arguments)


@pytest.mark.parametrize("level", range(1, 6))
def test_each_level_fades_in_from_the_one_below(generator, level):
    old, new = doubled(draw(generator, level - 1)), draw(generator, level)
    assert new.shape == (4, 5, 4 << level, 4 << level)
    assert not torch.allclose(old, new, atol=1e-3)
    torch.testing.assert_close(draw(generator, level - 0.75), 0.75 * old + 0.25 * new)


@pytest.mark.parametrize("level", range(1, 4))
def test_the_critic_grows_without_a_jump(generator, level):
    critic, maps = networks.ProgressiveCritic(SMALL, 3, 5), draw(generator, level - 1)
    blocky = maps.repeat_interleave(2, 2).repeat_interleave(2, 3)
    torch.testing.assert_close(critic(blocky, level - 1 + 1e-6), critic(maps, level - 1), atol=1e-4, rtol=0)


@pytest.mark.parametrize("corner", [(0, 96), (37, 50)])
def test_a_training_crop_is_that_part_of_the_whole(generator, monkeypatch, corner):
    monkeypatch.setattr(networks, "normal", lambda rng, *shape, like: torch.ones(shape))
    box = tuple(slice(start, start + 32) for start in corner)
    torch.testing.assert_close(draw(generator, 5, box), draw(generator, 5)[..., box[0], box[1]])


def test_the_layers_follow_their_formulas():
    torch.manual_seed(0)
    features, layer = 3 * torch.randn(8, 64, 6, 6), Equalised(64, 64, 1)
    assert layer.weight.std().item() == pytest.approx(1, abs=0.05)
    assert layer(features).std().item() == pytest.approx(3 * 2**0.5, rel=0.05)
    torch.testing.assert_close(pixel_norm(features), 8 * torch.nn.functional.normalize(features))
    features[4:] = features[4]
    deviations = with_minibatch_deviation(features)[:, -1, 0, 0]
    np.testing.assert_allclose(deviations, [features[:4].numpy().std(0).mean()] * 4 + [0] * 4, atol=1e-3)


def test_the_enhancer_sees_the_global_features_under_its_crop():
    small = torch.rand(2, 3, 16, 16)
    whole, cut = resized(small, (128, 128)), _cut(small, torch.tensor([[5, 96], [40, 0]]), 32, 128, 32)
    torch.testing.assert_close(cut, torch.stack([whole[0, :, 5:37, 96:], whole[1, :, 40:72, :32]]))


def test_the_paper_configuration_has_the_papers_size():
    family = TwoStage.from_layers(TwoStage.configurations["paper"])
    form = Form(channels=3, dtype="uint8", low=0, high=255, classes=(0, 1), has_surround=True, aspect=1)
    with torch.device("meta"):
        synthesiser = family.synthesiser(form)
        regions = synthesiser.labels.sample(np.random.default_rng(0), 1)[1]
        images = synthesiser.render(np.random.default_rng(0), regions)
    assert (images.shape, regions.shape) == ((1, 3, 1024, 1024), (1, 1024, 1024))
    millions = [sum(weight.numel() for weight in part.parameters()) / 1e6 for part in synthesiser.children()]
    assert millions == pytest.approx([183, 23.1], rel=0.01)
