import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from medaug_monai import Form, InputError
from medaug_monai.learning.labels import classes_of, distinct, label_codes, to_indices, to_values


@given(st.sets(st.integers(-5, 70_000), min_size=2, max_size=9) | st.just({0, 255}))
def test_any_values_come_back(values):
    label = np.resize(sorted(values), (1, 4, 5))
    classes = classes_of([distinct(label_codes(label))])
    np.testing.assert_array_equal(to_values(to_indices(label_codes(label), classes), classes), label)


def test_each_colour_is_a_class():
    label = np.uint8([[[0, 0, 0], [255, 0, 0], [0, 255, 0], [9, 9, 9]]]).T
    classes = classes_of([distinct(label_codes(label))])
    indices = to_indices(label_codes(label), classes)
    assert (indices[0, 0], len(np.unique(indices))) == (0, 4)
    np.testing.assert_array_equal(to_values(indices, classes), label)


def test_binary_masks_agree_whatever_marks_them():
    assert classes_of([[0, 1], [0, 255], [0]]) == (0, 1)
    assert classes_of([[0, 1, 255], [0, 1]]) == (0, 1, 255)
    assert to_indices(np.uint8([[0, 255]]), (0, 1)).tolist() == [[0, 1]]
    with pytest.raises(InputError, match="classes"):
        to_indices(np.uint8([[0, 255]]), (0, 1, 2))


@pytest.mark.parametrize("label", [np.arange(256, dtype=np.uint8).reshape(1, 16, 16), np.float32([[[0, 0.5]]])])
def test_a_soft_mask_is_refused(label):
    with pytest.raises(InputError, match=r"soft|whole"):
        distinct(label_codes(label))


@pytest.mark.parametrize(("dtype", "scale"), [("uint8", 1), ("float32", 1), ("float64", 1 / 255), ("uint16", 257)])
def test_an_image_means_the_same_on_any_usual_scale(dtype, scale):
    form = Form(channels=3, dtype="uint8", low=0, high=255, classes=(0, 1), has_surround=False, aspect=1)
    image = np.array([[[0, 51, 204]]]) * scale
    np.testing.assert_allclose(form.to_unit(image.astype(dtype)), [[[0, 0.2, 0.8]]] * 3, atol=1e-6)
