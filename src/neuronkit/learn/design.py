"""A dataset as the matrix of numbers that a perceptron or an MLP multiplies."""

from collections.abc import Mapping

import numpy as np

from neuronkit.core.arrays import Matrix
from neuronkit.core.columns import Columns
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.inputs import Inputs
from neuronkit.data.dataset import Dataset

MAX_CELLS = 2_000_000_000
_CELLS_AT_ONCE = 1 << 19
# A large table with this many inputs per column is mostly the zeros of its categories.
_SPARSE_FROM_CELLS, _SPARSE_FROM_INPUTS_PER_COLUMN = 1 << 22, 10


def design_matrix(
    dataset: Dataset, inputs: Inputs | None = None, *, dense: bool = False
) -> tuple[Inputs, Matrix]:
    """The inputs and their values. A bare matrix is returned as it came.

    Pass an earlier batch's `inputs` to encode this one in the same way.
    """
    if not isinstance(dataset.data, Mapping):
        return Inputs.numbers(dataset.data.shape[1]) if inputs is None else inputs, dataset.data
    if inputs is None:
        inputs = dataset.covering_inputs()
    cells, filled = len(dataset) * len(inputs), len(inputs.numeric) + len(inputs.lookups)
    mostly_zeros = len(inputs) >= _SPARSE_FROM_INPUTS_PER_COLUMN * filled
    if cells >= _SPARSE_FROM_CELLS and mostly_zeros and not dense:
        return inputs, _sparse_matrix(inputs, dataset.data)
    if cells > MAX_CELLS:
        raise NeuronkitError(
            f"{len(dataset):,} rows of {len(inputs):,} inputs pass the limit of {MAX_CELLS:,} "
            "values in memory. Leave out some columns, or stream the table."
        )
    matrix = np.empty((len(dataset), len(inputs)))
    batch = max(256, _CELLS_AT_ONCE // max(1, len(inputs)))
    for start in range(0, len(dataset), batch):
        rows = slice(start, start + batch)
        matrix[rows] = inputs.encode(dataset.data, rows)
    return inputs, matrix


def _sparse_matrix(inputs: Inputs, columns: Columns) -> Matrix:
    from scipy import sparse

    blocks = [sparse.csr_array(inputs.encode_numbers(columns, slice(None)))]
    places = list(inputs.numeric)
    for name, lookup in inputs.lookups.items():
        blocks.append(sparse.csr_array(lookup.values, dtype=float)[lookup.lines(columns[name])])
        places += lookup.inputs
    return sparse.hstack(blocks, "csr")[:, np.argsort(places)]
