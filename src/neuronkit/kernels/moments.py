"""Weighted sums down the columns of a matrix.

Values are measured from an origin near the data, so a large offset costs no precision.
An empty `weights` stands for all ones.
"""

import numpy as np

from neuronkit.core.arrays import FloatArray, IntArray, Matrix
from neuronkit.kernels.compiling import kernel

ORIGIN, SUM, SQUARES, NONZERO = range(4)


@kernel()
def add_dense_moments(matrix: Matrix, weights: FloatArray, totals: FloatArray) -> None:
    """`totals` has a row for each of ORIGIN, SUM, SQUARES and NONZERO."""
    origins, sums = totals[ORIGIN], totals[SUM]
    squares, nonzero = totals[SQUARES], totals[NONZERO]
    for row in range(matrix.shape[0]):
        weight = weights[row] if len(weights) else 1.0
        for column in range(matrix.shape[1]):
            value = matrix[row, column]
            distance = value - origins[column]
            sums[column] += weight * distance
            squares[column] += weight * distance * distance
            nonzero[column] += weight if value != 0 else 0.0


@kernel()
def add_sparse_moments(
    values: Matrix, columns: IntArray, starts: IntArray, weights: FloatArray, totals: FloatArray
) -> None:
    """Zeros are left out. `totals` is transposed, so that a column's four share a cache line."""
    for row in range(len(starts) - 1):
        weight = weights[row] if len(weights) else 1.0
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            column, value = np.uint64(columns[entry]), values[entry]
            if value != 0:
                distance = value - totals[column, ORIGIN]
                totals[column, SUM] += weight * distance
                totals[column, SQUARES] += weight * distance * distance
                totals[column, NONZERO] += weight
