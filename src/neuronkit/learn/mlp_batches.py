"""Passing rows through the MLP kernels a block at a time, so that no scaled copy is kept."""

import math
from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np

from neuronkit.core.arrays import IntArray, Matrix, is_sparse
from neuronkit.kernels.blas import one_blas_thread
from neuronkit.kernels.layout import read_only
from neuronkit.kernels.mlp import (
    Model,
    Optimizer,
    Workspace,
    backward,
    descend,
    gather,
    run_batches,
)
from neuronkit.kernels.mlp_units import Singles
from neuronkit.learn.scaling import Scaling

# A kernel call gets few enough rows that they stay in cache and Ctrl-C is answered.
_VALUES_AT_ONCE = 1 << 15
_PRODUCTS_AT_ONCE = 1 << 28
# Products per batch at which BLAS would start threads that gain little on an idle machine and
# lose several times over on a busy one.
_BETTER_ON_ONE_THREAD = range(1 << 18, 1 << 23)


@dataclass(frozen=True)
class Rows:
    """Examples as the kernels take them. Only the rows listed in `used` count."""

    matrix: Matrix
    answers: Singles
    weights: Singles
    used: IntArray

    def __len__(self) -> int:
        return len(self.used)

    def only(self, positions: IntArray) -> "Rows":
        return Rows(self.matrix, self.answers, self.weights, self.used[positions])


def by_row(matrix: Matrix) -> Matrix:
    """The matrix in the one layout that `gather` is compiled for, unless it is large and sparse."""
    if is_sparse(matrix):
        if math.prod(matrix.shape) > _VALUES_AT_ONCE:
            return matrix
        matrix = matrix.toarray()
    return read_only(matrix)


def run_rows(
    model: Model, optimizer: Optimizer, scaling: Scaling, rows: Rows, batch_size: int, learn: bool
) -> float:
    """The rows' mean loss. To `learn`, a step follows each batch."""
    import scipy.linalg.cython_blas  # noqa: F401  Numba's BLAS, which must be loaded to be limited.

    size, width = min(batch_size, len(rows)), rows.matrix.shape[1]
    fitting = min(_VALUES_AT_ONCE // width, _PRODUCTS_AT_ONCE // model.weight_count)
    at_once = size * max(1, fitting // size)
    room = size * (len(model.parameters) - model.weight_count)
    space = Workspace(
        signals=np.empty(room, np.float32),
        errors=np.empty(room, np.float32),
        scratch=np.empty((2, size), np.float32),
        gradients=np.zeros_like(model.parameters),
    )
    sparse = is_sparse(rows.matrix)
    # The share of the columns in which a batch has a value is at most this.
    mostly_empty = sparse and size * rows.matrix.nnz < math.prod(rows.matrix.shape)
    at_once = size if mostly_empty else at_once
    scaled = np.empty((0 if mostly_empty else min(at_once, len(rows)), width), np.float32)
    loss = total_weight = 0.0
    one_thread = mostly_empty or size * model.weight_count in _BETTER_ON_ONE_THREAD
    with one_blas_thread() if one_thread else nullcontext():
        for start in range(0, len(rows), at_once):
            block = rows.used[start : start + at_once]
            # Dividing by the full size keeps the rows of a short last batch from counting extra.
            weights, answers = rows.weights[block] / np.float32(size), rows.answers[block]
            total_weight += float(weights.sum(dtype=np.float64))
            if mostly_empty:
                batch = Rows(rows.matrix[block], answers, weights, block)
                loss += _run_filled_columns(model, optimizer, space, scaling, batch, learn)
                continue
            inputs = scaled[: len(block)]
            if sparse:
                _scale_sparse(rows.matrix[block], scaling, inputs)
            else:
                gather(rows.matrix, block, scaling.centres, scaling.factors, inputs)
            loss += run_batches(model, optimizer, space, inputs, answers, weights, size, learn)
    return loss / total_weight


def _scale_sparse(matrix: Matrix, scaling: Scaling, scaled: Singles) -> None:
    every_row = np.arange(len(scaled), dtype=np.uint32)
    gather(read_only(matrix.toarray()), every_row, scaling.centres, scaling.factors, scaled)


def _run_filled_columns(
    model: Model, optimizer: Optimizer, space: Workspace, scaling: Scaling, batch: Rows, learn: bool
) -> float:
    """One batch, through the network without the inputs that are 0 in all of its rows.

    `space.gradients` is all zeros before and after.
    """
    filled = scaling.centres != 0
    filled[batch.matrix.indices] = filled[0] = True
    (columns,), (width, units) = filled.nonzero(), model.widths[:2]
    inputs = np.empty((len(batch), len(columns)), np.float32)
    own_scaling = Scaling(scaling.centres[columns], scaling.factors[columns])
    _scale_sparse(batch.matrix[:, columns], own_scaling, inputs)
    first_layer = np.add.outer(np.arange(units) * width, columns)
    kept = np.append(first_layer, np.arange(units * width, len(model.parameters)))
    narrow = model._replace(
        widths=np.append(len(columns), model.widths[1:]),
        weight_count=model.weight_count - (len(model.parameters) - len(kept)),
        parameters=model.parameters.take(kept),
    )
    own = space._replace(gradients=np.empty_like(narrow.parameters))
    size = len(batch)
    loss = run_batches(narrow, optimizer, own, inputs, batch.answers, batch.weights, size, False)
    if learn:
        backward(narrow, inputs, own, size * int(model.widths[1:-1].sum()))
        space.gradients[kept] = own.gradients
        descend(model, optimizer, space.gradients)
        space.gradients[:] = 0
    return loss
