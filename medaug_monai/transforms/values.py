"""Unwraps a sample's values into layers once, and wraps the results back as they came."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import torch
from monai.data import MetaTensor
from monai.data.utils import to_affine_nd
from monai.utils import LazyAttr, MetaKeys

from ..errors import InputError
from ..kernels import Array
from ..plan.grid import Grid, Matrix, moved_origin
from ..plan.layer import Layer
from . import itk_images
from .roles import Key

_ARRAYS, _AFFINE = (np.ndarray, torch.Tensor), MetaKeys.AFFINE
_HALVES, _MASK = (torch.float16, torch.bfloat16), np.dtype(bool)
# Within it a MetaTensor is read as a plain tensor; each of its attributes otherwise takes a trip through Python.
_as_plain_tensors = torch._C.DisableTorchFunctionSubclass


@cache
def _working_dtype(dtype: np.dtype | torch.dtype) -> Any:
    """What the kernels take in its place, or None."""
    if isinstance(dtype, torch.dtype):
        is_plain = str(dtype).startswith(("torch.float32", "torch.float64", "torch.int", "torch.uint", "torch.bool"))
        return torch.float32 if dtype in _HALVES else dtype if is_plain else None
    if dtype.kind not in "fiub" or dtype.itemsize > 8:
        return None
    return np.dtype(np.float32) if dtype.name == "float16" else np.dtype(dtype.name)


def _bare_array(key: Key, value: Any, is_label: bool) -> Array:
    """An ndarray for anything on the CPU, in a dtype that the kernels take."""
    if not isinstance(value, _ARRAYS) or value.ndim not in (3, 4) or 0 in value.shape:
        found = f"shape {tuple(value.shape)}" if hasattr(value, "shape") else f"a {type(value).__name__}"
        raise InputError(
            f"{key!r} must be a channel-first 2D or 3D array, such as (1, 256, 256), but is {found}; "
            "LoadImaged(..., ensure_channel_first=True) gives one"
        )
    dtype = _working_dtype(value.dtype)
    is_mask = dtype is torch.bool or dtype is _MASK
    if dtype is None or (is_mask and not is_label):
        advice = "; if it is a mask, name it in label_keys" if is_mask else ""
        name = str(value.dtype).removeprefix("torch.")
        raise InputError(f"{key!r} has dtype {name}, which cannot be augmented{advice}")
    if isinstance(value, np.ndarray):
        return np.asarray(value, dtype)
    value = value if dtype is value.dtype else value.to(dtype)
    return value.as_subclass(torch.Tensor).detach() if stays_in_torch(value) else _on_host(value)


def _on_host(tensor: torch.Tensor) -> np.ndarray:
    return tensor.numpy(force=tensor.requires_grad or not tensor.is_cpu)


def stays_in_torch(tensor: torch.Tensor) -> bool:
    return not tensor.is_cpu


def _affine(value: MetaTensor) -> Matrix | None:
    affine = value.meta.get(_AFFINE)
    return (
        None if affine is None else np.asarray(_on_host(affine) if isinstance(affine, torch.Tensor) else affine, float)
    )


def to_layer(key: Key, value: Any, is_label: bool) -> Layer:
    """MONAI's pending lazy operations become the layer's lead, so they cost no resample of their own."""
    if not isinstance(value, MetaTensor):
        is_itk = not isinstance(value, _ARRAYS) and itk_images.is_itk_image(value)
        voxels, affine = itk_images.unwrap(repr(key), value) if is_itk else (value, None)
        array = _bare_array(key, voxels, is_label)
        return Layer(str(key), array, Grid.of(array.shape[1:], affine), is_label)
    with _as_plain_tensors():
        array, affine = _bare_array(key, value, is_label), _affine(value)
    if affine is not None and affine.ndim != 2:
        raise InputError(f"{key!r} is a batch; transforms take one sample at a time")
    if not value.pending_operations:
        return Layer(str(key), array, Grid.of(array.shape[1:], affine), is_label)
    lead = np.eye(array.ndim)
    for operation in value.pending_operations:
        lead = lead @ to_affine_nd(array.ndim - 1, np.asarray(operation[LazyAttr.AFFINE], float))
    affine = None if affine is None else affine @ to_affine_nd(len(affine) - 1, lead)
    return Layer(str(key), array, Grid.of([int(size) for size in value.peek_pending_shape()], affine), is_label, lead)


def shared_grid(layers: Sequence[Layer], must_agree: bool) -> Grid:
    """The first image's grid. A value without geometry of its own (no affine, or MONAI's stand-in) is put on it."""
    located = [layer for layer in layers if layer.grid.affine is not None] or layers
    first = next((layer for layer in located if not layer.is_label), located[0])
    for layer in layers:
        if layer.grid is first.grid:
            continue
        same_shape, affine = layer.grid.shape == first.grid.shape, layer.grid.affine
        if same_shape and (affine is None or (layer.is_label and np.array_equal(affine, np.eye(len(affine))))):
            layer.grid = first.grid
        elif must_agree and not first.grid.coincides(layer.grid):
            raise InputError(
                f"{first.name!r} {first.grid.shape} and {layer.name!r} {layer.grid.shape} are on different grids"
                f"{': their affines differ' if same_shape else ''}; resample one first, as ResampleToMatchd does"
            )
    return first.grid


def like(original: Any, array: Array, origin: np.ndarray) -> Any:
    """`array` in the container and dtype of `original`, whose meta and history are copied and never written to."""
    if isinstance(original, np.ndarray):
        return array.astype(original.dtype, copy=False)
    if not isinstance(original, torch.Tensor):
        return itk_images.wrap(original, np.asarray(array), origin)
    tensor = torch.from_numpy(array) if isinstance(array, np.ndarray) else array
    with _as_plain_tensors():
        tensor = tensor if tensor.dtype is original.dtype else tensor.to(original.dtype)
    if not isinstance(original, MetaTensor):
        return tensor
    result, pending = tensor.as_subclass(MetaTensor), original.pending_operations
    result.__dict__.update(original.__dict__)
    result.meta = meta = dict(original.meta)
    result.applied_operations = [*original.applied_operations, *map(dict, pending)]
    result.clear_pending_operations()
    affine = original.peek_pending_affine().numpy() if pending else _affine(original)
    if affine is not None:
        meta[_AFFINE] = torch.from_numpy(moved_origin(affine, origin) if any(origin.tolist()) else affine.copy())
    return result


def present_keys(data: Mapping[Any, Any], keys: Sequence[Key], allow_missing: bool) -> list[Key]:
    if not isinstance(data, Mapping):
        raise InputError(f"a dictionary transform takes a dictionary, not a {type(data).__name__}")
    missing = [key for key in keys if key not in data]
    if missing and not allow_missing:
        raise KeyError(f"the sample has no {missing[0]!r}, and allow_missing_keys is False")
    return [key for key in keys if key in data]
