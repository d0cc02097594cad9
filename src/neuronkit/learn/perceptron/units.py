"""A perceptron's weights, laid out for the kernel that trains them.

Each layout is built from, and gives back, weights on scaled inputs: a row per unit, the bias last.
The bias is the weight of an input that is always 0 and has the centre -1. `lags` adds up each
correction times the square of its visit's number, which is all that averaging needs.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from neuronkit.core.arrays import FloatArray, IntArray, Matrix, is_sparse
from neuronkit.kernels.lanes import LANES
from neuronkit.kernels.layout import sparse_rows
from neuronkit.kernels.perceptron_dense import train_many_units, train_one_unit
from neuronkit.kernels.perceptron_narrow import train_narrow
from neuronkit.kernels.perceptron_rule import Room, Schedule, UnitArrays
from neuronkit.kernels.perceptron_sparse import train_sparse
from neuronkit.learn.scaling import Scaling

_CACHE_LINE = 64


WeightsAndLags: TypeAlias = tuple[FloatArray, FloatArray]


class Batch(NamedTuple):
    """Checked rows, as the kernels take them. Empty `weights` stand for all ones.

    A pass makes `n_visits`, one for each row that has any weight.
    """

    matrix: Matrix
    answers: IntArray
    weights: FloatArray
    n_visits: int


class DenseUnits:
    def __init__(self, weights: FloatArray, lags: FloatArray, scaling: Scaling, dtype: DTypeLike):
        self.size = weights.shape[1]
        padded = -(-self.size // LANES) * LANES
        self.centres, self.factors = _with_bias(scaling, padded)
        self.weights = _in_lanes(weights, padded, dtype)
        self.lags = _in_lanes(lags, padded, np.float64)
        self.inputs = _in_lanes(weights[:1], padded, dtype)[0]
        # A trace puts its array here, and training fills it from the front.
        self.unrecorded_sums = np.empty(0)

    def on_scaled_inputs(self) -> WeightsAndLags:
        return self.weights[:, : self.size].astype(np.float64), self.lags[:, : self.size].copy()

    def train(self, batch: Batch, schedule: Schedule) -> int:
        rows, units = batch[:3], _arrays(self)
        if len(self.weights) > 1:
            room = _room(len(self.weights), self.weights)
            return train_many_units(rows, schedule, units, self.inputs, room)
        epochs = train_one_unit(rows, schedule, units, self.inputs, self.unrecorded_sums)
        self.unrecorded_sums = self.unrecorded_sums[epochs * schedule[0].shape[1] :]
        return epochs


class NarrowUnits:
    def __init__(self, weights: FloatArray, lags: FloatArray, scaling: Scaling, dtype: DTypeLike):
        self.centres, self.factors = _with_bias(scaling, weights.shape[1])
        self.weights = _in_lanes(weights.T, LANES, dtype)
        self.lags = _in_lanes(lags.T, LANES, np.float64)
        self.identity = np.eye(len(weights), LANES, dtype=dtype)

    def on_scaled_inputs(self) -> WeightsAndLags:
        n_units = len(self.identity)
        return self.weights.T[:n_units].astype(np.float64), self.lags.T[:n_units].copy()

    def train(self, batch: Batch, schedule: Schedule) -> int:
        room = _room(len(self.identity), self.weights)
        return train_narrow(batch[:3], schedule, _arrays(self), self.identity, room)


class SparseUnits:
    def __init__(self, weights: FloatArray, lags: FloatArray, scaling: Scaling, dtype: DTypeLike):
        """These weights apply to unscaled values, so they ignore `dtype` and stay doubles."""
        self.centres, self.factors = _with_bias(scaling, weights.shape[1])
        self.weights = np.multiply(weights.T, self.factors[:, None], order="C")
        self.lags = np.multiply(lags.T, self.factors[:, None], order="C")
        self.centred = self.centres.nonzero()[0]
        self.offsets = np.zeros(len(weights) + LANES)
        terms = self.centres[self.centred, None] * self.weights[self.centred]
        self.offsets[: len(weights)] = -terms.sum(axis=0)

    def on_scaled_inputs(self) -> WeightsAndLags:
        return self.weights.T / self.factors, self.lags.T / self.factors

    def train(self, batch: Batch, schedule: Schedule) -> int:
        rows = (sparse_rows(batch.matrix), batch.answers, batch.weights)
        room = _room(self.weights.shape[1], self.weights)
        return train_sparse(rows, schedule, _arrays(self), self.centred, self.offsets, room)


Units: TypeAlias = DenseUnits | NarrowUnits | SparseUnits


def layout_for(matrix: Matrix, n_units: int) -> type[Units]:
    if is_sparse(matrix):
        return SparseUnits
    return NarrowUnits if 1 < n_units <= LANES and matrix.shape[1] < LANES else DenseUnits


def _arrays(units: Units) -> UnitArrays:
    return units.centres, units.factors, units.weights, units.lags


def _room(n_units: int, weights: NDArray[Any]) -> Room:
    return np.empty(n_units + LANES, weights.dtype), np.zeros((n_units, 2), np.intp)


def _with_bias(scaling: Scaling, length: int) -> FloatArray:
    """A row of centres and a row of factors."""
    width = len(scaling.centres)
    both = _in_lanes(np.array([scaling.centres, scaling.factors]), length, np.float64)
    both[:, width] = -1.0, 1.0
    return both


def _in_lanes(values: FloatArray, length: int, dtype: DTypeLike) -> NDArray[Any]:
    """The rows padded with zeros, from the start of a cache line, where wide loads are fastest."""
    size = len(values) * length
    room = np.zeros(size + LANES, dtype)
    start = -room.ctypes.data % _CACHE_LINE // room.itemsize
    padded = room[start : start + size].reshape(-1, length)
    padded[:, : values.shape[1]] = values
    return padded
