"""Multiplies an image by a smooth field, which is never held in memory."""

import numpy as np

from medaug_monai import kernel, working_type

from .intrinsics import expm1, stored

f32 = np.float32
LARGEST_LOG_GAIN = 5
_CHUNK = 2048


@kernel
def _scale(values: np.ndarray, weights: np.ndarray, basis: np.ndarray, pivots: np.ndarray, result: np.ndarray) -> None:
    excess = np.empty(_CHUNK, f32)
    for start in range(0, values.shape[2], _CHUNK):
        run, count = slice(start, start + _CHUNK), min(_CHUNK, values.shape[2] - start)
        for row in range(values.shape[1]):
            for term in range(len(basis)):
                weight, part = weights[row, term], basis[term, run]
                for i in range(count):
                    excess[i] = (excess[i] if term else f32(0)) + weight * part[i]
            for i in range(count):
                excess[i] = expm1(excess[i])
            for channel in range(len(values)):
                source, target, pivot = values[channel, row, run], result[channel, row, run], pivots[channel]
                for i in range(count):
                    target[i] = stored(source[i] + (source[i] - pivot) * excess[i], result)


def scaled(values: np.ndarray, weights: np.ndarray, basis: np.ndarray, pivot: float | np.ndarray) -> np.ndarray:
    """`pivot + (values - pivot) * exp(weights @ basis)`, with one pivot or one for each channel.

    `weights` is shaped (first spatial axis, terms), and `basis` (terms, other axes...).
    """
    shape, result = (*values.shape[:2], -1), np.empty_like(values)
    weights, basis = np.ascontiguousarray(weights, f32), np.ascontiguousarray(basis, f32).reshape(len(basis), -1)
    pivots = np.full(len(values), pivot, working_type(values.dtype))
    _scale(values.reshape(shape), weights, basis, pivots, result.reshape(shape))
    return result
