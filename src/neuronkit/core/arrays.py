"""Array types, and the checks on a bare matrix of numbers."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.errors import NeuronkitError

FloatArray: TypeAlias = NDArray[np.float64]
IntArray: TypeAlias = NDArray[np.integer[Any]]
BoolArray: TypeAlias = NDArray[np.bool_]
# A two-dimensional NumPy array or a SciPy CSR matrix, which has no type information.
Matrix: TypeAlias = Any

_VALUES_IN_CACHE = 1 << 13
_POWERS_OF_TEN = np.array([float(f"1e{power}") for power in range(50)])


def is_sparse(data: object) -> bool:
    """Recognise a SciPy sparse matrix without importing SciPy."""
    return hasattr(data, "tocsr")


def require_finite(matrix: Matrix, *, allow_nan: bool = False) -> None:
    """Refuse NaN and infinity, naming the first place that holds one."""
    values = matrix.data if is_sparse(matrix) else matrix
    bad = np.isinf(values) if allow_nan else ~np.isfinite(values)
    if not bad.any():
        return
    first = int(bad.argmax())
    if is_sparse(matrix):
        row, column = np.searchsorted(matrix.indptr, first, "right") - 1, matrix.indices[first]
    else:
        row, column = divmod(first, matrix.shape[1])
    if np.isnan(values.flat[first]):
        raise NeuronkitError(
            f"X[{row}, {column}] is NaN. Fill it in, or pass a data frame, where it is a blank."
        )
    raise NeuronkitError(f"X[{row}, {column}] is infinity. Every value must be a finite number.")


def as_decimals(values: NDArray[Any]) -> FloatArray:
    """Doubles in which a float32 is the decimal that it prints as: 1.02, not 1.0199999809."""
    if values.dtype != np.float32:
        return np.asarray(values, np.float64)
    doubles = np.array(values, np.float64, order="C")
    flat = doubles.reshape(-1)
    with np.errstate(all="ignore"):
        for start in range(0, len(flat), _VALUES_IN_CACHE):
            _shorten(flat[start : start + _VALUES_IN_CACHE])
    return doubles


def _shorten(values: FloatArray) -> None:
    """Give each value the fewest digits that are still the same float32. Six always survive."""
    singles = values.astype(np.float32)
    places = np.fmin(np.fmax(5 - np.floor(np.log10(abs(values))), -40), 45).astype(np.intp)
    left = np.flatnonzero(np.isfinite(singles))
    for extra in range(4):
        shifts, exact = places.take(left) + extra, values.take(left)
        up, down = (_POWERS_OF_TEN.take(power, mode="clip") for power in (shifts, -shifts))
        rounded = np.rint(exact * up / down) * down / up
        fits = rounded.astype(np.float32) == singles.take(left)
        values[left.compress(fits)] = rounded.compress(fits)
        left = left.compress(~fits)
