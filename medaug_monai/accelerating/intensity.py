"""Converters for MONAI's intensity transforms."""

from typing import Any

import numpy as np
from monai import transforms as monai
from monai.utils import get_equivalent_dtype

from .conversion import Context, Conversion, converts, ordered, require


def _step(name: str, transform: Any, dtype: Any, **arguments: Any) -> Conversion:
    """`dtype` is what MONAI's converts to; None keeps the input's."""
    is_single = dtype is not None and np.dtype(get_equivalent_dtype(dtype, np.ndarray)) == np.float32
    require(is_single or dtype is None, "it converts to another dtype than float32")
    arguments |= {"keys": transform.keys, "prob": getattr(transform, "prob", 1)}
    return Conversion(name, arguments, gives_floats=is_single)


def _filter(name: str, transform: Any, approx: str, **arguments: Any) -> Conversion:
    require(approx.lower() == "erf", f"approx={approx!r} is another kernel")
    conversion = _step(name, transform, np.float32, **arguments)
    conversion.notes.append("edge voxels repeat outwards, where MONAI's filter meets zeros")
    return conversion


def _std(noise: Any) -> list[float]:
    return [0 if noise.sample_std else noise.std, noise.std]


@converts(monai.RandGaussianNoised)
def _rand_gaussian_noise(transform: Any, context: Context) -> Conversion:
    noise = transform.rand_gaussian_noise
    return _step("monai_noise", transform, noise.dtype, std=_std(noise), mean=noise.mean)


@converts(monai.RandRicianNoised)
def _rand_rician_noise(transform: Any, context: Context) -> Conversion:
    noise = transform.rand_rician_noise
    require(not noise.channel_wise, "with channel_wise=True, each channel has its own standard deviation")
    require(len(transform.keys) == 1 or not noise.sample_std, "each of its keys draws its own standard deviation")
    require(np.array_equal(noise.mean, 0), "its mean is not 0")
    return _step("monai_noise", transform, noise.dtype, kind="rician", std=_std(noise), relative=noise.relative)


@converts(monai.RandGaussianSmoothd)
def _rand_gaussian_smooth(transform: Any, context: Context) -> Conversion:
    smooth = transform.rand_smooth
    sigma = [ordered(getattr(smooth, f"sigma_{axis}")) for axis in "xyz"]
    return _filter("monai_smooth", transform, smooth.approx, sigma=sigma)


@converts(monai.RandGaussianSharpend)
def _rand_gaussian_sharpen(transform: Any, context: Context) -> Conversion:
    sharpen = transform.rand_sharpen
    first, second = ([getattr(sharpen, f"sigma{number}_{axis}") for axis in "xyz"] for number in (1, 2))
    sigmas = {"first": list(map(ordered, first)), "second": [ordered(np.ravel(bounds)) for bounds in second]}
    towards = [np.ndim(bounds) == 0 for bounds in second]
    alpha = ordered(sharpen.alpha)
    return _filter("monai_sharpen", transform, sharpen.approx, **sigmas, towards_first=towards, alpha=alpha)


@converts(monai.RandShiftIntensityd)
def _rand_shift_intensity(transform: Any, context: Context) -> Conversion:
    require(not any(transform.factor_key), "factor_key scales the offset by an entry of the meta data")
    shifter = transform.shifter
    return _step("monai_shift", transform, None, offset=shifter.offsets, per_channel=shifter.channel_wise)


@converts(monai.RandStdShiftIntensityd)
def _rand_std_shift_intensity(transform: Any, context: Context) -> Conversion:
    shifter = transform.shifter
    over = "channel" if shifter.channel_wise else "image"
    return _step(
        "monai_shift", transform, shifter.dtype, offset=shifter.factors, times_std=over, nonzero=shifter.nonzero
    )


@converts(monai.RandScaleIntensityd)
def _rand_scale_intensity(transform: Any, context: Context) -> Conversion:
    scaler = transform.scaler
    return _step("monai_scale", transform, scaler.dtype, factor=scaler.factors, per_channel=scaler.channel_wise)


@converts(monai.RandScaleIntensityFixedMeand)
def _rand_scale_intensity_fixed_mean(transform: Any, context: Context) -> Conversion:
    scaler = transform.scaler
    require(not (scaler.channel_wise and scaler.preserve_range), "it clips each channel to a range of its own")
    conversion = _rand_scale_intensity(transform, context)
    conversion.arguments |= {"fixed_mean": scaler.fixed_mean, "keep_range": scaler.preserve_range}
    return conversion


@converts(monai.RandAdjustContrastd)
def _rand_adjust_contrast(transform: Any, context: Context) -> Conversion:
    adjuster = transform.adjuster
    options = {"inverted": adjuster.invert_image, "keep_moments": adjuster.retain_stats}
    return _step("monai_gamma", transform, np.float32, gamma=adjuster.gamma, **options)


@converts(monai.NormalizeIntensityd)
def _normalize_intensity(transform: Any, context: Context) -> Conversion:
    normalizer = transform.normalizer
    arguments = {"nonzero": normalizer.nonzero, "per_channel": normalizer.channel_wise}
    for name in ("subtrahend", "divisor"):
        if (given := getattr(normalizer, name)) is not None:
            require(np.ndim(given) == normalizer.channel_wise, f"its {name} differs from voxel to voxel")
            arguments[name] = np.ravel(given).tolist()
    conversion = _step("monai_normalize", transform, normalizer.dtype, **arguments)
    conversion.notes.append("Invertd does not undo it")
    return conversion
