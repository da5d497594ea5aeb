"""A record's geometry as an ITK transform, which takes a point of the augmented sample to its place in the source."""

import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk

from ..errors import InputError
from ..files.cases import Location
from ..files.itk import LPS_TO_RAS
from ..files.writing import write_whole
from ..kernels.operations import Sampling
from ..plan.grid import Grid, Matrix
from ..plan.moves import Window, shift_matrix
from ..transforms import itk_images
from ..transforms.records import Record

_SUFFIXES = (".h5", ".tfm", ".txt")


def _recorded_space(grid: Grid) -> Matrix:
    """As `Grid.world`, in LPS. Without an affine, an index is its own point, as in a new ITK image."""
    if grid.affine is None:
        return grid.world
    if grid.ndim == 2 and np.array_equal(grid.affine, np.eye(4)):
        raise InputError(
            "the record's affine is MONAI's stand-in for a picture, which does not tell where ITK places it; "
            "pass the picture's file as source"
        )
    return LPS_TO_RAS[:3, :3] @ grid.world


def _source_space(source: Any, grid: Grid) -> tuple[Matrix, int]:
    """Where ITK places the source, as `Grid.world`, and how many axes it gives it."""
    if not itk_images.is_itk_image(source):
        try:
            source = sitk.ReadImage(Path(source).expanduser())
        except (RuntimeError, TypeError) as error:
            raise InputError(f"source: {source!r:.200} is neither an ITK image nor a file that ITK reads") from error
    shape = itk_images.shape_of(source)
    if shape not in (grid.shape, (*grid.shape, 1)[:3]):
        raise InputError(f"source: the record is for a sample of shape {grid.shape}, not {shape}")
    return Grid(grid.shape, itk_images.lps_affine(source)).world, len(shape)


def _square(world: Matrix, dimension: int) -> Matrix:
    """The homogeneous affine in `dimension` axes. A picture in 3D gains its normal as a third axis."""
    axes, affine = world.shape[1] - 1, np.eye(dimension + 1)
    affine[:-1, :axes], affine[:-1, -1] = world[:dimension, :-1], world[:dimension, -1]
    if axes < dimension:
        normal = np.cross(world[:, 0], world[:, 1])
        affine[:-1, 2] = normal / np.linalg.norm(normal)
    elif dimension == 2 and np.abs(world[2, :-1]).max() > 1e-4 * np.abs(world[:, :-1]).max():
        raise InputError("this 2D sample lies tilted in 3D, which a 2D transform cannot say; pass as_3d=True")
    return affine


def _displacement(sampling: Sampling, offsets: np.ndarray, target: Matrix) -> sitk.Transform:
    """To be applied before the matrix. Both libraries interpolate a lattice linearly, so ours is taken as it is."""
    axes, dimension = len(sampling.shape), len(target) - 1
    into_points = target[:-1, :axes] @ np.linalg.inv(sampling.matrix[:, :-1])
    vectors = offsets.T @ into_points.T
    field = sitk.GetImageFromArray(vectors[None] if axes < dimension else vectors, isVector=True)
    spacing = np.linalg.norm(target[:-1, :-1], axis=0)
    field.SetSpacing((spacing * (*sampling.steps, 1)[:dimension]).tolist())
    field.SetDirection((target[:-1, :-1] / spacing).ravel().tolist())
    field.SetOrigin(target[:-1, -1].tolist())
    return sitk.DisplacementFieldTransform(field)


def _warn_of_omissions(record: Record) -> None:
    route = record.route()
    omissions = {
        f"the swap of the labels {route.swaps}": route.swaps,
        "the blanked border": any(isinstance(move, Window) for move in route.moves),
        "the new or rearranged anatomy": any(step.replaces_labels for step, _ in record.steps),
    }
    if omitted := [name for name, occurs in omissions.items() if occurs]:
        warnings.warn(f"an ITK transform only moves points, so it leaves out {' and '.join(omitted)}", stacklevel=3)


def itk_transform(record: str | dict[str, Any], source: Any = None, as_3d: bool = False) -> sitk.Transform:
    """All of a record's geometry, in ITK's resampling convention and LPS millimetres.

    It is an affine transform, or after an elastic step the composite of one with a displacement field. Resampling the
    source through it, onto the augmented sample's grid, gives that sample without its intensity changes.

    Args:
        source: The sample's file or ITK image, for a picture whose record does not say where ITK places it.
        as_3d: Gives a 2D sample a 3D transform that keeps its plane.
    """
    parsed = Record.parse(record)
    grid, route = parsed.grid, parsed.route()
    world, dimension = (_recorded_space(grid), grid.ndim) if source is None else _source_space(source, grid)
    dimension = 3 if as_3d else dimension
    placed, sampling = _square(world, dimension), route.sampling()
    _warn_of_omissions(parsed)

    own = [*range(grid.ndim), dimension]
    pull, shift = np.eye(dimension + 1), np.eye(dimension + 1)
    pull[np.ix_(own[:-1], own)], shift[np.ix_(own, own)] = sampling.matrix, shift_matrix(route.origin)
    target = placed @ shift
    matrix = placed @ pull @ np.linalg.inv(target)
    affine = sitk.AffineTransform(matrix[:-1, :-1].ravel().tolist(), matrix[:-1, -1].tolist())
    if sampling.offsets is None:
        return affine
    return sitk.CompositeTransform([affine, _displacement(sampling, sampling.offsets, target)])  # the last acts first


def export_transform(
    record: str | dict[str, Any], file: Location, source: Any = None, as_3d: bool = False, overwrite: bool = False
) -> Path:
    """Writes `itk_transform(record, source, as_3d)` as an `.h5` file, or as text in a `.tfm` or `.txt` file."""
    path = Path(file).expanduser()
    if path.suffix not in _SUFFIXES:
        raise InputError(f"{path} must end in one of {', '.join(_SUFFIXES)}")
    if path.exists() and not overwrite:
        raise InputError(f"{path} already exists; pass overwrite=True to replace it")
    with tempfile.TemporaryDirectory() as folder:  # SimpleITK writes only to files, and not atomically
        written = Path(folder, f"transform{path.suffix}")
        sitk.WriteTransform(itk_transform(record, source, as_3d), written)
        write_whole(path, written.read_bytes())
    return path
