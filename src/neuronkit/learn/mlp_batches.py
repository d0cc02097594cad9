"""Passing rows through the MLP kernels a block at a time, so that no scaled copy is kept."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from neuronkit.core.arrays import IntArray, Matrix, is_sparse
from neuronkit.kernels.layout import read_only
from neuronkit.kernels.mlp import Model, Optimizer, Workspace, gather, run_batches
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
    size, width = min(batch_size, len(rows)), rows.matrix.shape[1]
    fitting = min(_VALUES_AT_ONCE // width, _PRODUCTS_AT_ONCE // model.weight_count)
    at_once = size * max(1, fitting // size)
    room = size * (len(model.parameters) - model.weight_count)
    space = Workspace(
        signals=np.empty(room, np.float32),
        errors=np.empty(room, np.float32),
        scratch=np.empty((2, size), np.float32),
        gradients=np.empty_like(model.parameters),
    )
    scaled = np.empty((min(at_once, len(rows)), width), np.float32)
    loss = total_weight = 0.0
    with (
        _one_blas_thread() if size * model.weight_count in _BETTER_ON_ONE_THREAD else nullcontext()
    ):
        for start in range(0, len(rows), at_once):
            block = rows.used[start : start + at_once]
            matrix, places = rows.matrix, block
            if is_sparse(matrix):
                matrix, places = (
                    by_row(matrix[block].toarray()),
                    np.arange(len(block), dtype=block.dtype),
                )
            gather(matrix, places, scaling.centres, scaling.factors, scaled)
            # Dividing by the full size keeps the rows of a short last batch from counting extra.
            weights = rows.weights[block] / np.float32(size)
            inputs, answers = scaled[: len(block)], rows.answers[block]
            loss += run_batches(model, optimizer, space, inputs, answers, weights, size, learn)
            total_weight += float(weights.sum(dtype=np.float64))
    return loss / total_weight


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    # The setting is process-wide. A fit that finds it at 1 leaves it alone, so that overlapping
    # fits cannot restore each other's 1, as they would with threadpool_limits.
    counts = [(library, library.num_threads) for library in _blas_libraries()]
    threaded = [(library, count) for library, count in counts if count > 1]
    try:
        for library, _ in threaded:
            library.set_num_threads(1)
        yield
    finally:
        for library, count in threaded:
            library.set_num_threads(count)


@cache
def _blas_libraries() -> list[Any]:
    import scipy.linalg.cython_blas  # noqa: F401  Numba's matrix products call this one.

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)
