"""An MLP's first layer on a batch of sparse rows, one stored value at a time."""

from typing import TypeAlias

import numpy as np

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.kernels.compiling import kernel
from neuronkit.kernels.layout import SparseRows
from neuronkit.kernels.mlp_units import ZERO, Singles

# Each value's row in the batch, its column, and the value.
Entries: TypeAlias = tuple[IntArray, IntArray, Singles]


@kernel()
def gather_entries(
    matrix: SparseRows,
    rows: IntArray,
    centred: IntArray,
    centres: FloatArray,
    factors: FloatArray,
    places: IntArray,
    scaled: Singles,
) -> int:
    """List and count these rows' scaled values. `places` has a line of rows and one of columns."""
    values, columns, starts = matrix
    held, count = np.zeros(len(centres)), 0
    for position, row in enumerate(rows):
        for entry in range(starts[row], starts[row + 1]):
            column = columns[entry]
            if centres[column]:
                held[column] += values[entry]
            else:
                places[0, count], places[1, count] = position, column
                scaled[count] = values[entry] * factors[column]
                count += 1
        # A centred column has a value in every row, and is centred before it is rounded.
        for filled in centred:
            places[0, count], places[1, count] = position, filled
            scaled[count] = (held[filled] - centres[filled]) * factors[filled]
            held[filled] = 0
            count += 1
    return count


@kernel()
def multiply_entries(
    left: Singles, inner: IntArray, values: Singles, outer: IntArray, product: Singles
) -> None:
    """`left` times the matrix that has each of `values` in row `inner` and column `outer`."""
    for unit in range(len(product)):
        for place in range(product.shape[1]):
            product[unit, place] = ZERO
        for entry in range(len(values)):
            product[unit, outer[entry]] += left[unit, inner[entry]] * values[entry]
