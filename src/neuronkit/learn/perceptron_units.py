"""A perceptron's weights, laid out for the kernel that trains them on dense or sparse rows.

Both layouts are built from, and give back, weights on scaled inputs: a row per unit, the bias last.
The bias is the weight of an input that is always 0 and has the centre -1. `lags` adds up each
correction times the square of its visit's number, which is all that averaging needs.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from neuronkit.core.arrays import FloatArray, IntArray, Matrix
from neuronkit.kernels.lanes import LANES
from neuronkit.kernels.perceptron_dense import train_many_units, train_one_unit
from neuronkit.kernels.perceptron_rule import Rule
from neuronkit.kernels.perceptron_sparse import train_sparse
from neuronkit.learn.scaling import Scaling

_CACHE_LINE = 64


# The order of visits, the rule, the visits so far, and room for each epoch's errors.
Schedule = tuple[IntArray, Rule, float, IntArray]


class Batch(NamedTuple):
    """Checked rows, as the kernels take them. Empty `weights` stand for all ones.

    A pass makes `n_visits`, one for each row that has any weight.
    """

    matrix: Matrix
    answers: IntArray
    weights: FloatArray
    n_visits: int

    @property
    def rows(self) -> tuple[Matrix, IntArray, FloatArray]:
        return self.matrix, self.answers, self.weights


class DenseUnits:
    def __init__(self, weights: FloatArray, lags: FloatArray, scaling: Scaling, single: bool):
        """With `single`, many units work in float32, which is safe only for scaled inputs."""
        n_units, self.size = weights.shape
        padded = -(-self.size // LANES) * LANES
        doubles = _aligned_zeros(2 + n_units, padded, np.float64)
        self.centres, self.factors, self.lags = doubles[0], doubles[1], doubles[2:]
        working = _aligned_zeros(1 + n_units, padded, np.float32 if single else np.float64)
        self.inputs, self.weights = working[0], working[1:]
        _place_scaling(scaling, self.centres, self.factors)
        self.weights[:, : self.size], self.lags[:, : self.size] = weights, lags
        # A trace puts its array here, and training fills it from the front.
        self.unrecorded_sums = np.empty(0)

    def on_scaled_inputs(self) -> tuple[FloatArray, FloatArray]:
        return self.weights[:, : self.size].astype(np.float64), self.lags[:, : self.size].copy()

    def train(self, batch: Batch, schedule: Schedule) -> int:
        own = (self.centres, self.factors, self.weights, self.lags)
        if len(self.weights) > 1:
            return train_many_units(*batch.rows, *schedule, *own, self.inputs)
        epochs = train_one_unit(*batch.rows, *schedule, *own, self.unrecorded_sums)
        self.unrecorded_sums = self.unrecorded_sums[epochs * schedule[0].shape[1] :]
        return epochs


class SparseUnits:
    def __init__(self, weights: FloatArray, lags: FloatArray, scaling: Scaling):
        n_units, size = weights.shape
        self.centres, self.factors = np.empty(size), np.empty(size)
        _place_scaling(scaling, self.centres, self.factors)
        self.weights = np.multiply(weights.T, self.factors[:, None], order="C")
        self.lags = np.multiply(lags.T, self.factors[:, None], order="C")
        self.centred = self.centres.nonzero()[0]
        self.offsets = np.zeros(n_units + LANES)
        self.offsets[:n_units] = -self.centres[self.centred] @ self.weights[self.centred]

    def on_scaled_inputs(self) -> tuple[FloatArray, FloatArray]:
        return self.weights.T / self.factors, self.lags.T / self.factors

    def train(self, batch: Batch, schedule: Schedule) -> int:
        rows = (batch.matrix.data, batch.matrix.indices, batch.matrix.indptr)
        own = (self.centres, self.factors, self.weights, self.lags, self.centred, self.offsets)
        return train_sparse(rows, batch.answers, batch.weights, *schedule, *own)


def _place_scaling(scaling: Scaling, centres: FloatArray, factors: FloatArray) -> None:
    width = len(scaling.centres)
    centres[:width], factors[:width] = scaling.centres, scaling.factors
    centres[width], factors[width] = -1.0, 1.0


def _aligned_zeros(n_rows: int, length: int, dtype: DTypeLike) -> NDArray[Any]:
    """Rows that start on a cache line, where a wide load is twice as fast."""
    room = np.zeros(n_rows * length + LANES, dtype)
    start = -room.ctypes.data % _CACHE_LINE // room.itemsize
    return room[start : start + n_rows * length].reshape(n_rows, length)
