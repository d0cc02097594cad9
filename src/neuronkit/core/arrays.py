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
