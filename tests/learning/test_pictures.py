import numpy as np
import pytest
from PIL import Image

from medaug_monai import Form
from medaug_monai.files.cases import find_cases
from medaug_monai.learning.pictures import Original, survey


@pytest.mark.parametrize(("labelled", "is_surround"), [(np.s_[20:30, 20:30], True), (np.s_[20:30, 45:55], False)])
def test_black_is_a_surround_only_where_nothing_is_labelled(tmp_path, labelled, is_surround):
    image, label = np.full((64, 64), 120, np.uint8), np.zeros((64, 64), np.uint8)
    image[:, 40:], label[labelled], label[0, 63] = 0, 255, 255
    for name, pixels in {"scan.png": image, "scan_mask.png": label}.items():
        Image.fromarray(pixels).save(tmp_path / name)
    cases = find_cases(tmp_path / "scan.png", tmp_path / "scan_mask.png")
    form = survey(cases)[0]
    inside = Original(cases[0]).field_of_view(form).T
    assert form.has_surround == is_surround == (not inside.all())
    assert inside[label > 0].all()


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
def test_any_bit_depth_looks_like_eight(bits):
    form = Form(channels=1, dtype="uint8", low=0, high=255, classes=(0, 1), has_surround=False, aspect=1)
    image = np.arange(200, dtype=np.uint16).reshape(1, 10, 20)
    np.testing.assert_allclose(form.to_unit(image << bits - 8), image / 255, atol=0.004)
