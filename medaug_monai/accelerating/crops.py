"""Converters for MONAI's crops."""

from typing import Any

from monai import transforms as monai

from .conversion import Context, Conversion, converts, require, sizes


def _crop(cropper: Any) -> dict[str, Any]:
    shares = isinstance(cropper, monai.RandScaleCrop)
    size, largest = (cropper.roi_scale, cropper.max_roi_scale) if shares else (cropper.roi_size, cropper.max_roi_size)
    largest = sizes(largest) if cropper.random_size else None
    return {"size": sizes(size), "largest": largest, "shares": shares, "centred": not cropper.random_center}


@converts(monai.RandSpatialCropd, monai.RandScaleCropd)
def _rand_spatial_crop(transform: Any, context: Context) -> Conversion:
    return Conversion("monai_crop", _crop(transform.cropper))


@converts(monai.RandSpatialCropSamplesd)
def _rand_spatial_crop_samples(transform: Any, context: Context) -> Conversion:
    return Conversion("monai_crop", _crop(transform.cropper.cropper) | {"count": transform.cropper.num_samples})


@converts(monai.CenterSpatialCropd)
def _center_spatial_crop(transform: Any, context: Context) -> Conversion:
    return Conversion("monai_crop", {"size": sizes(transform.cropper.roi_size), "centred": True})


def _label_crop(transform: Any, index_keys: list[Any], **arguments: Any) -> Conversion:
    cropper, label, image = transform.cropper, transform.label_key, transform.image_key
    for name, key in {"label_key": label, "image_key": image}.items():
        require(key is None or key in transform.keys, f"its {name}, {key!r}, is not among the keys that it crops")
    arguments |= {"label": str(label), "image": None if image is None else str(image), "count": cropper.num_samples}
    arguments |= {"size": sizes(cropper.spatial_size), "allow_smaller": cropper.allow_smaller}
    arguments |= {"threshold": cropper.image_threshold, "index_keys": [] if None in index_keys else index_keys}
    return Conversion("monai_label_crop", arguments, drops=tuple(key for key in index_keys if key is not None))


@converts(monai.RandCropByPosNegLabeld)
def _rand_crop_by_pos_neg_label(transform: Any, context: Context) -> Conversion:
    positive = transform.cropper.pos_ratio
    return _label_crop(transform, [transform.bg_indices_key, transform.fg_indices_key], ratios=[1 - positive, positive])


@converts(monai.RandCropByLabelClassesd)
def _rand_crop_by_label_classes(transform: Any, context: Context) -> Conversion:
    cropper = transform.cropper
    require(not cropper.max_samples_per_class, "max_samples_per_class draws from a fixed subset of the voxels")
    ratios = None if cropper.ratios is None else list(cropper.ratios)
    return _label_crop(transform, [transform.indices_key], by_class=True, classes=cropper.num_classes, ratios=ratios)
