"""Passing rows through the MLP kernels a block at a time, so that no scaled copy is kept."""

import math
from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np

from neuronkit.core.arrays import IntArray, Matrix, is_sparse
from neuronkit.kernels.blas import one_blas_thread
from neuronkit.kernels.mlp_batches import (
    Entries,
    Model,
    Optimizer,
    Singles,
    Workspace,
    backward,
    descend,
    gather,
    gather_entries,
    multiply_entries,
    run_batches,
)
from neuronkit.kernels.rows import read_only, sparse_rows
from neuronkit.learn.design import Scaling

# A kernel call gets few enough rows that they stay in cache and Ctrl-C is answered.
_VALUES_AT_ONCE = 1 << 15
_PRODUCTS_AT_ONCE = 1 << 28
# Products per batch at which BLAS would start threads that gain little on an idle machine and
# lose several times over on a busy one.
_BETTER_ON_ONE_THREAD = range(1 << 18, 1 << 23)
# In a fuller sparse matrix, BLAS multiplies the zeros faster than a loop can skip them.
_MOST_BY_ENTRY = 0.04


@dataclass(frozen=True)
class Rows:
    """A dataset as the kernels take it. Only the rows listed in `used` count."""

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
    room = size * (len(model.parameters) - model.weight_count)
    space = Workspace(
        signals=np.empty(room, np.float32),
        errors=np.empty(room, np.float32),
        scratch=np.empty((2, size), np.float32),
        gradients=np.empty_like(model.parameters),
    )
    by_entry = is_sparse(rows.matrix) and _filled_share(rows.matrix, scaling) < _MOST_BY_ENTRY
    fitting = min(_VALUES_AT_ONCE // width, _PRODUCTS_AT_ONCE // model.weight_count)
    at_once = size if by_entry else size * max(1, fitting // size)
    scaled = np.empty((min(at_once, len(rows)), 0 if by_entry else width), np.float32)
    loss = total_weight = 0.0
    one_thread = by_entry or size * model.weight_count in _BETTER_ON_ONE_THREAD
    with one_blas_thread() if one_thread else nullcontext():
        for start in range(0, len(rows), at_once):
            block = rows.used[start : start + at_once]
            # Dividing by the full size keeps the rows of a short last batch from counting extra.
            weights = rows.weights[block] / np.float32(size)
            batch = (scaled[: len(block)], rows.answers[block], weights)
            if by_entry:
                entries = _scaled_entries(rows.matrix, block, scaling)
                loss += _run_entries(model, optimizer, space, entries, batch, learn)
            else:
                _scale_rows(rows.matrix, block, scaling, scaled)
                loss += run_batches(model, optimizer, space, *batch, size, learn)
            total_weight += float(weights.sum(dtype=np.float64))
    return loss / total_weight


def _scale_rows(matrix: Matrix, block: IntArray, scaling: Scaling, scaled: Singles) -> None:
    if is_sparse(matrix):
        matrix, block = read_only(matrix[block].toarray()), np.arange(len(block), dtype=block.dtype)
    gather(matrix, block, scaling.centres, scaling.factors, scaled)


def _filled_share(matrix: Matrix, scaling: Scaling) -> float:
    """Centring fills in a column's zeros."""
    return float(matrix.nnz / math.prod(matrix.shape) + np.mean(scaling.centres != 0))


def _scaled_entries(matrix: Matrix, block: IntArray, scaling: Scaling) -> Entries:
    (centred,) = scaling.centres.nonzero()
    most = int((matrix.indptr[block + 1] - matrix.indptr[block]).sum()) + len(block) * len(centred)
    places, values = np.empty((2, most), np.uint32), np.empty(most, np.float32)
    count = gather_entries(
        sparse_rows(matrix), block, centred, scaling.centres, scaling.factors, places, values
    )
    return places[0, :count], places[1, :count], values[:count]


def _run_entries(
    model: Model,
    optimizer: Optimizer,
    space: Workspace,
    entries: Entries,
    batch: tuple[Singles, Singles, Singles],
    learn: bool,
) -> float:
    """One batch whose inputs have no columns, since the first layer's products are made here."""
    (rows, columns, values), size, (width, units) = entries, len(batch[0]), model.widths[:2]
    weights = model.parameters[: units * width].reshape(units, width)
    sums = space.signals[: units * size].reshape(units, size)
    multiply_entries(weights, columns, values, rows, sums)
    loss = run_batches(model, optimizer, space, *batch, size, False)
    if learn:
        backward(model, batch[0], space, size * int(model.widths[1:-1].sum()))
        errors = space.errors[: units * size].reshape(units, size)
        gradients = space.gradients[: units * width].reshape(units, width)
        multiply_entries(errors, rows, values, columns, gradients)
        descend(model, optimizer, space.gradients)
    return loss
