"""Converters for MONAI's spatial transforms."""

from typing import Any

import numpy as np
from monai import transforms as monai

from .conversion import Context, Conversion, converts, ordered, require, sizes

NEAREST = ("nearest", "nearest-exact", "0")
LINEAR = ("linear", "bilinear", "trilinear", "area", "1")
_PADDINGS = {
    **dict.fromkeys(["zeros", "constant", "grid-constant"], "zeros"),
    **dict.fromkeys(["border", "edge", "replicate", "nearest"], "border"),
    **dict.fromkeys(["reflection", "symmetric", "grid-mirror"], "reflection"),
}


def _by_key(transform: Any, context: Context, argument: str) -> dict[Any, str]:
    pairs = zip(transform.keys, getattr(transform, argument), strict=True)
    return {key: str(context.overrides.get(key, {}).get(argument, own)).lower() for key, own in pairs}


def _resampling(name: str, arguments: dict[str, Any], transform: Any, context: Context) -> Conversion:
    """Adds the transform's probability, interpolation and padding."""
    modes, paddings = _by_key(transform, context, "mode"), _by_key(transform, context, "padding_mode")
    images = {key: mode for key, mode in modes.items() if key not in context.labels}
    for mode in images.values():
        require(mode in NEAREST + LINEAR, f"mode={mode!r}: only linear and nearest interpolation are converted")
    for padding in paddings.values():
        require(padding in _PADDINGS, f"padding_mode={padding!r} has no counterpart")
    padding, *others = {_PADDINGS[padding] for padding in paddings.values()}
    require(not others, "its keys have different padding modes, and one resample has one")
    nearest = [str(key) for key, mode in images.items() if mode in NEAREST]
    blended = [key for key, mode in modes.items() if key in context.labels and mode not in NEAREST]
    notes = [f"{key!r} is a label, so it is no longer interpolated" for key in blended]
    notes += ["area averaging becomes linear interpolation"] * ("area" in images.values())
    arguments |= {"prob": transform.prob, "padding": padding, "nearest": nearest}
    return Conversion(name, arguments, gives_floats=True, notes=notes)


def _affine(inner: Any) -> dict[str, Any]:
    """MONAI skips a range of None, so the next one takes its axis."""
    arguments: dict[str, Any] = {"size": sizes(inner.spatial_size)}
    for name in ("rotate", "shear", "translate", "scale"):
        ranges = [bounds for bounds in getattr(inner.rand_affine_grid, f"{name}_range") if bounds is not None]
        arguments[name] = [ordered(bounds) if np.ndim(bounds) else float(bounds) for bounds in ranges]
    return arguments


@converts(monai.RandAffined)
def _rand_affine(transform: Any, context: Context) -> Conversion:
    return _resampling("monai_affine", _affine(transform.rand_affine), transform, context)


@converts(monai.RandRotated)
def _rand_rotate(transform: Any, context: Context) -> Conversion:
    inner = transform.rand_rotate
    require(inner.keep_size, "keep_size=False sizes the result for a turn in voxels, and ours is in millimetres")
    rotate = [ordered(bounds) for bounds in (inner.range_x, inner.range_y, inner.range_z)]
    return _resampling("monai_affine", {"rotate": rotate}, transform, context)


@converts(monai.Rand2DElasticd)
def _rand_2d_elastic(transform: Any, context: Context) -> Conversion:
    inner = transform.rand_2d_elastic
    field = {"spacing": sizes(inner.deform_grid.spacing), "magnitude": ordered(inner.deform_grid.magnitude)}
    return _resampling("monai_elastic", _affine(inner) | field, transform, context)


@converts(monai.Rand3DElasticd)
def _rand_3d_elastic(transform: Any, context: Context) -> Conversion:
    inner = transform.rand_3d_elastic
    field = {"sigma": ordered(inner.sigma_range), "magnitude": ordered(inner.magnitude_range)}
    return _resampling("monai_elastic", _affine(inner) | field, transform, context)


@converts(monai.RandZoomd)
def _rand_zoom(transform: Any, context: Context) -> Conversion:
    inner, modes = transform.rand_zoom, _by_key(transform, context, "mode")
    require(not inner.kwargs, f"it pads with {', '.join(inner.kwargs)}")
    zoom = [ordered(bounds) for bounds in zip(inner.min_zoom, inner.max_zoom, strict=True)]
    averages = any(mode == "area" and key not in context.labels for key, mode in modes.items())
    require(not averages or np.min(zoom) >= 0.5, "below a zoom of 0.5, mode='area' smooths more than a resample")
    corners = {bool(on) for key, on in zip(modes, transform.align_corners, strict=True) if modes[key] not in NEAREST}
    require(len(corners) < 2, "its keys differ in align_corners, and all keys move together")
    arguments = {"zoom": zoom, "keep_size": inner.keep_size, "align_corners": any(corners)}
    return _resampling("monai_zoom", arguments, transform, context)


@converts(monai.RandFlipd)
def _rand_flip(transform: Any, context: Context) -> Conversion:
    return Conversion("mirror", {"axes": transform.flipper.spatial_axis, "choose": "all", "prob": transform.prob})


@converts(monai.RandAxisFlipd)
def _rand_axis_flip(transform: Any, context: Context) -> Conversion:
    return Conversion("mirror", {"choose": "one", "prob": transform.prob})


@converts(monai.RandRotate90d)
def _rand_rotate90(transform: Any, context: Context) -> Conversion:
    arguments = {"most_turns": transform.max_k, "axes": transform.spatial_axes, "prob": transform.prob}
    return Conversion("monai_rotate90", arguments)
