"""Examples as the matrix of numbers that a perceptron or an MLP multiplies."""

from collections.abc import Mapping

import numpy as np

from neuronkit.core.arrays import Matrix
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.inputs import Inputs
from neuronkit.learn.examples import Examples

MAX_CELLS = 2_000_000_000
_CELLS_AT_ONCE = 1 << 19


def design_matrix(examples: Examples, inputs: Inputs | None = None) -> tuple[Inputs, Matrix]:
    """The inputs and their values. A bare matrix is returned as it came.

    Pass an earlier batch's `inputs` to encode this one in the same way.
    """
    if not isinstance(examples.data, Mapping):
        return Inputs.numbers(examples.data.shape[1]) if inputs is None else inputs, examples.data
    if inputs is None:
        inputs = Inputs.covering(examples.data, examples.order)
    if len(examples) * len(inputs) > MAX_CELLS:
        raise NeuronkitError(
            f"{len(examples):,} rows of {len(inputs):,} inputs pass the limit of {MAX_CELLS:,} "
            "values in memory. Leave out a column with many categories, or stream the table."
        )
    matrix = np.empty((len(examples), len(inputs)))
    batch = max(256, _CELLS_AT_ONCE // max(1, len(inputs)))
    for start in range(0, len(examples), batch):
        rows = slice(start, start + batch)
        matrix[rows] = inputs.encode(examples.data, rows)
    return inputs, matrix
