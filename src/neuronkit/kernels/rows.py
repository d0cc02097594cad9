"""Passes over the rows of a matrix: their layout in memory, column moments and shuffling."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import FloatArray, IntArray, Matrix
from neuronkit.kernels.compiling import kernel

# The values of a CSR matrix, their columns, and where each row starts.
SparseRows: TypeAlias = tuple[NDArray[Any], IntArray, IntArray]
ORIGIN, SUM, SQUARES, NONZERO = range(4)
# Neighbouring rows that are shuffled as one: longer runs read faster and mix less.
RUN_LENGTH = 8
# The constants of the SplitMix64 generator (Steele, Lea and Flood, 2014).
_STRIDE = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIXER = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MIXER = np.uint64(0x94D049BB133111EB)
_HALF = np.uint64(32)


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """A C-ordered view or copy. Numba compiles again for each layout and read-only flag."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def sparse_rows(matrix: Matrix) -> SparseRows:
    return read_only(matrix.data), read_only(matrix.indices), read_only(matrix.indptr)


@kernel()
def add_dense_moments(matrix: Matrix, weights: FloatArray, totals: FloatArray) -> None:
    """Weighted sums down each column. Empty `weights` stand for all ones.

    `totals` has a row for each of ORIGIN, SUM, SQUARES and NONZERO. Values are measured from an
    origin near the data, so a large offset costs no precision.
    """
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


def shuffled_rows(n_rows: int, seed: int, epoch: int) -> IntArray:
    """The numbers below `n_rows` as uint32, in an order set by the seed and epoch alone."""
    orders = np.empty((1, n_rows), np.uint32)
    fill_orders(orders, int(seed) % 2**63, epoch)
    return orders.reshape(n_rows)


@kernel()
def fill_orders(orders: IntArray, seed: int, first_epoch: int) -> None:
    """Fill each row of `orders` with one epoch's permutation, by inside-out Fisher-Yates."""
    for epoch in range(orders.shape[0]):
        counter = _mixed(_mixed(np.uint64(seed)) + np.uint64(first_epoch + epoch))
        for row in range(orders.shape[1]):
            counter += _STRIDE
            place = ((_mixed(counter) >> _HALF) * np.uint64(row + 1)) >> _HALF
            orders[epoch, row] = orders[epoch, place]
            orders[epoch, place] = row


@kernel()
def fill_runs(order: IntArray, runs: IntArray) -> None:
    """List the rows of `runs`, each RUN_LENGTH rows long, and then the few that are left over."""
    for place in range(len(runs)):
        for offset in range(RUN_LENGTH):
            order[place * RUN_LENGTH + offset] = runs[place] * RUN_LENGTH + offset
    for row in range(len(runs) * RUN_LENGTH, len(order)):
        order[row] = row


@kernel(inline=True)
def _mixed(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST_MIXER
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND_MIXER
    return bits ^ (bits >> np.uint64(31))
