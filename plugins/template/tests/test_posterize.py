import numpy as np

from medaug_monai import RandPosterized, check_transform


def test_conforms():
    check_transform("posterize")


def test_rounds_to_the_levels():
    image = np.array([[[0, 20, 30, 70, 100]]], np.float32)
    result = RandPosterized("image", levels=3, prob=1)({"image": image})
    assert result["image"].tolist() == [[[0, 0, 50, 50, 100]]]
