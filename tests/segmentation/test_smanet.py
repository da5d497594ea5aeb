import copy

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from sklearn import metrics

from medaug_monai import Form, InputError, SMANet
from medaug_monai.generative.bundle import Bundle
from medaug_monai.jobs.demonstrating import retina
from medaug_monai.learning.pretrained import resnet
from medaug_monai.segmentation.inference import Segmenter
from medaug_monai.segmentation.metrics import auc, dice, scores_of
from medaug_monai.segmentation.training import SegmenterSettings

FORM = Form(channels=3, dtype="uint8", low=0, high=255, classes=(0, 1), has_surround=False, aspect=1)


@pytest.mark.parametrize(("encoder", "channels", "classes"), [("small", 1, 5), ("resnet18", 4, 2), ("resnet50", 3, 3)])
def test_any_shape_gives_logits_that_train_every_weight(encoder, channels, classes):
    network = SMANet(channels, classes, encoder, width=8, patch=32)
    logits = network(torch.rand(2, channels, 45, 38))
    logits.square().mean().backward()
    assert logits.shape == (2, classes, 45, 38)
    assert [name for name, weight in network.named_parameters() if not weight.grad.any()] == []


@pytest.mark.parametrize("width", [2, 3, 4, 7, 12])
def test_narrow_networks_get_the_gradients_of_double_precision(width):
    torch.manual_seed(width)
    images, networks = torch.rand(2, 3, 32, 32), [SMANet(width=width, patch=32).to(memory_format=torch.channels_last)]
    networks.append(copy.deepcopy(networks[0]).double())
    for network in networks:
        network(images.to(network.classify.weight.dtype)).square().mean().backward()
    single, double = (network.encoder.layer2[0].downsample[0].weight.grad for network in networks)
    assert (single - double).norm() < 0.05 * double.norm()


@pytest.mark.parametrize("side", [157, 158, 159])
def test_a_windows_size_does_not_displace_the_prediction(side):
    network, image = Bundle.named("retina_two_stage").segmenter()._network.cpu(), retina(768)[0][300:460, 200:360]
    images = torch.from_numpy(image.T / np.float32(255))[None]
    whole, cut = (network(images[..., :end, :end]).argmax(1)[0, 80:140, 80:140].numpy() > 0 for end in (160, side))
    assert whole.any()
    assert dice(whole, cut) > 0.98


def test_a_pretrained_encoder_gets_the_files_weights(tmp_path):
    weights = resnet("resnet18").state_dict()
    save_file(weights | {"fc.bias": torch.zeros(1000)}, tmp_path / "model.safetensors")
    settings = {"pretrained": True, "weights": str(tmp_path / "model.safetensors")}
    loaded = SegmenterSettings(encoder="resnet18", **settings).untrained(FORM).encoder.state_dict()
    assert all(torch.equal(loaded[name], weights[name]) for name in weights)
    with pytest.raises(InputError, match="resnet50"):
        SegmenterSettings(encoder="resnet50", **settings).untrained(FORM)


@pytest.mark.parametrize("shape", [(40, 33), (700, 1300)])
@pytest.mark.parametrize("average_mirrors", [False, True])
def test_windows_join_without_a_seam(shape, average_mirrors):
    image = np.random.default_rng(0).random((3, *shape), np.float32)
    joined = Segmenter(torch.nn.Identity(), min(shape), average_mirrors)(image)
    np.testing.assert_allclose(joined, torch.from_numpy(image).softmax(0), atol=1e-5)


@pytest.mark.parametrize("decimals", [2, 7])
def test_auc_over_four_million_pixels_is_scikit_learns(decimals):
    rng = np.random.default_rng(0)
    truth = rng.random(4_000_000) < 0.1
    scores = (rng.standard_normal(truth.size, np.float32) + 2 * truth).round(decimals)
    assert auc(scores, truth) == pytest.approx(metrics.roc_auc_score(truth, scores), abs=1e-10)


def test_scores_count_only_the_field_of_view():
    rng = np.random.default_rng(0)
    truth, inside = rng.integers(3, size=(30, 40)), rng.random((30, 40)) < 0.6
    chances = (
        torch.from_numpy(rng.random((3, 30, 40)) + 0.4 * (np.arange(3)[:, None, None] == truth)).softmax(0).numpy()
    )
    predicted = chances.argmax(0)[inside]
    assert scores_of(chances, truth, inside) == pytest.approx(
        {
            "auc": np.mean([metrics.roc_auc_score(truth[inside] == k, chances[k][inside]) for k in (1, 2)]),
            "auc_all_pixels": np.mean([metrics.roc_auc_score(truth.ravel() == k, chances[k].ravel()) for k in (1, 2)]),
            "dice": metrics.f1_score(truth[inside], predicted, labels=[1, 2], average="macro"),
            "accuracy": metrics.accuracy_score(truth[inside], predicted),
        }
    )
