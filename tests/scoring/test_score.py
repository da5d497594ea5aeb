import json

import numpy as np
import pytest
import torch
from PIL import Image
from skimage.data import astronaut

from helpers import save_picture, scenery
from medaug_monai import InputError, score
from medaug_monai.scoring.features import Features


@pytest.fixture(scope="module")
def dinov2():
    try:
        return Features.dinov2()
    except InputError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    folder = tmp_path_factory.mktemp("real")
    for number in range(8):
        save_picture(folder / f"{number}.png", scenery(number))
    return folder


def test_the_features_are_those_of_the_makers_network(dinov2):
    from transformers import Dinov2Model

    upright = torch.from_numpy(astronaut()[:224, 100:324] / np.float32(255)).permute(2, 0, 1)
    mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    theirs = Dinov2Model.from_pretrained("facebook/dinov2-small")((upright[None] - mean) / deviation).pooler_output
    np.testing.assert_allclose(dinov2([upright.mT.numpy()]), theirs.detach(), atol=2e-3)


def test_flipped_turned_and_recompressed_copies_are_listed_beside_their_sources(dinov2, real, medaug, tmp_path):
    made = tmp_path / "made"
    save_picture(made / "<i>flipped.png", scenery(1)[:, ::-1])
    save_picture(made / "resaved.jpg", np.rot90(scenery(2)), quality=40)
    Image.fromarray(scenery(3)).rotate(25, Image.Resampling.BILINEAR).save(made / "turned.png")
    for number in range(20, 25):
        save_picture(made / f"new{number}.png", scenery(number))
    assert medaug(f"score {real} made out") == 0
    results, page = json.loads((tmp_path / "out/results.json").read_text()), (tmp_path / "out/report.html").read_text()
    assert results["copies"] == ["<i>flipped.png", "resaved.jpg", "turned.png"]
    assert [copy["real"] for copy in results["copied"]] == ["1.png", "2.png", "3.png"]
    assert not results["collapsed"]
    assert "&lt;i&gt;flipped.png" in page
    assert "<i>" not in page
    assert 'src="http' not in page


def test_a_generator_of_one_image_has_collapsed(dinov2, real, tmp_path):
    for number in range(5):
        save_picture(tmp_path / f"made/{number}.png", scenery(30))
    results = score(real, tmp_path / "made", tmp_path / "out")
    assert (results["collapsed"], results["copies"], results["recall"]) == (True, [], 0)


def translations(folder, pictures, times):
    """Each input gives nearly the same picture every time, under the names that `generate` gives."""
    for number, picture in enumerate(pictures):
        for copy in range(times):
            save_picture(folder / f"scan{number}_synth{copy:03}.png", picture + np.uint8(copy))
    return folder


def test_inputs_translated_twice_are_no_collapse(dinov2, real, tmp_path):
    pictures = [scenery(number) for number in range(20, 25)]
    once, twice = (score(real, translations(tmp_path / f"{n}", pictures, n), tmp_path / "out") for n in (1, 2))
    assert (twice["collapsed"], twice["synthetic_images"], twice["distinct_inputs"]) == (False, 10, 5)
    for name in ("spread", "spacing", "recall"):
        assert twice[name] == pytest.approx(once[name], abs=1e-3)


@pytest.mark.parametrize(("inputs", "collapsed", "said"), [(4, True, "have collapsed"), (1, False, "would not show")])
def test_one_picture_is_a_collapse_only_if_the_inputs_differed(dinov2, real, tmp_path, inputs, collapsed, said):
    results = score(real, translations(tmp_path / "made", [scenery(30)] * inputs, 4 // inputs), tmp_path / "out")
    assert results["collapsed"] == collapsed
    assert said in results["sentence"]


def test_other_results_are_never_replaced(real, tmp_path):
    (tmp_path / "results.json").write_text('{"verdict": "helped"}')
    with pytest.raises(InputError, match="other results"):
        score(real, real, tmp_path)


def test_too_few_images_are_refused(real, tmp_path):
    with pytest.raises(InputError, match="SYNTHETIC takes from 4"):
        score(real, real / "0.png", tmp_path)
