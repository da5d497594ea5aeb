"""The vector operations that kernels are written in, against NumPy's."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from medaug_monai.kernels.cpu import lanes
from medaug_monai.kernels.cpu.lanes import Array, Whole, steps, sweep, traced


def arithmetic(library, x):
    return library.where(x > 3, library.minimum(7 - x * x, x), library.maximum(x, 2) + 1)


def bits(library, x):
    return (x >> 3 ^ x << 2) & 0x5A | 1


def rounding(library, x):
    return library.rint(x / 2) + library.floor(library.sqrt(abs(x)))


@traced
def apply(formula, /, source: Array, target: Array, count: Whole):
    for at in steps(0, count, 16):
        target.store(at, formula(lanes, source.load(at, 16, count - at)), count - at)


@traced
def copy(source: Array, target: Array, count: Whole):
    for at, width in sweep(count, 32, 8):
        target.store(at, source.load(at, width))


CASES = [(arithmetic, "int16"), (arithmetic, "float32"), (bits, "uint8"), (bits, "int32"), (rounding, "float64")]


@pytest.mark.parametrize(("formula", "dtype"), CASES)
@given(st.integers(0, 70))
def test_operators_match_numpy_and_stop_at_the_end(formula, dtype, count):
    source, target = np.random.default_rng(count).integers(-99, 99, count).astype(dtype), np.full(90, 42, dtype)
    apply(formula)(source, target, count)
    np.testing.assert_array_equal(target, [*formula(np, source), *[42] * (90 - count)])


def test_a_sweep_covers_every_length_exactly():
    for count in range(80):
        target = np.zeros(90)
        copy()(np.ones(count, np.uint8), target, count)
        assert target.tolist() == [1] * count + [0] * (90 - count)


def test_numbas_bounds_checks_reach_these_kernels(tmp_path):
    script = "import numpy as np, test_lanes; test_lanes.copy()(np.ones(40), np.ones(39), 40)"
    settings = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    run = subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parent, env=settings, capture_output=True)
    assert b"IndexError" in run.stderr
