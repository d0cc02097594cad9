"""Examples as the matrix of numbers that a perceptron or an MLP multiplies."""

from collections.abc import Mapping

import numpy as np

from neuronkit.core.arrays import Matrix
from neuronkit.core.columns import Columns
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.inputs import Inputs
from neuronkit.learn.examples import Examples

MAX_CELLS = 2_000_000_000
_CELLS_AT_ONCE = 1 << 19
# A large table with this many inputs per column is mostly the zeros of its categories.
_SPARSE_FROM_CELLS, _SPARSE_FROM_INPUTS_PER_COLUMN = 1 << 22, 10


def design_matrix(
    examples: Examples, inputs: Inputs | None = None, *, dense: bool = False
) -> tuple[Inputs, Matrix]:
    """The inputs and their values. A bare matrix is returned as it came.

    Pass an earlier batch's `inputs` to encode this one in the same way.
    """
    if not isinstance(examples.data, Mapping):
        return Inputs.numbers(examples.data.shape[1]) if inputs is None else inputs, examples.data
    if inputs is None:
        inputs = Inputs.covering(examples.data, examples.order)
    cells, filled = len(examples) * len(inputs), len(inputs.numeric) + len(inputs.lookups)
    mostly_zeros = len(inputs) >= _SPARSE_FROM_INPUTS_PER_COLUMN * filled
    if cells >= _SPARSE_FROM_CELLS and mostly_zeros and not dense:
        return inputs, _sparse_matrix(inputs, examples.data)
    if cells > MAX_CELLS:
        raise NeuronkitError(
            f"{len(examples):,} rows of {len(inputs):,} inputs pass the limit of {MAX_CELLS:,} "
            "values in memory. Leave out some columns, or stream the table."
        )
    matrix = np.empty((len(examples), len(inputs)))
    batch = max(256, _CELLS_AT_ONCE // max(1, len(inputs)))
    for start in range(0, len(examples), batch):
        rows = slice(start, start + batch)
        matrix[rows] = inputs.encode(examples.data, rows)
    return inputs, matrix


def _sparse_matrix(inputs: Inputs, columns: Columns) -> Matrix:
    from scipy import sparse

    blocks = [sparse.csr_array(inputs.encode_numbers(columns, slice(None)))]
    places = list(inputs.numeric)
    for name, lookup in inputs.lookups.items():
        blocks.append(sparse.csr_array(lookup.values, dtype=float)[lookup.lines(columns[name])])
        places += lookup.inputs
    return sparse.hstack(blocks, "csr")[:, np.argsort(places)]
