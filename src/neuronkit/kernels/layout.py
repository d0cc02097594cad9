"""One form for users' arrays, since Numba compiles again for each layout and read-only flag."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import IntArray, Matrix

# The values of a CSR matrix, their columns, and where each row starts.
SparseRows: TypeAlias = tuple[NDArray[Any], IntArray, IntArray]


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """A C-ordered view, or a copy if the array has another order."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def sparse_rows(matrix: Matrix) -> SparseRows:
    return read_only(matrix.data), read_only(matrix.indices), read_only(matrix.indptr)
