"""The least whole weights that separate rows of 0s and 1s."""

from typing import NamedTuple

import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray, Matrix
from neuronkit.logic.margin_program import Conflict, MarginProgram, Plane


class WholeNeuron(NamedTuple):
    weights: IntArray
    threshold: int


def least_weights(rows: BoolArray, fires: BoolArray) -> WholeNeuron | Conflict | None:
    """The neuron with the least sum of |weight|, checked on all rows. None if the solver fails."""
    if fires.all() or not fires.any():
        return with_threshold(np.zeros(rows.shape[1]), rows, fires)
    with MarginProgram(rows.astype(np.float64), fires) as program:
        found = program.solve()
        if not isinstance(found, Plane):
            return found
        # Fractional weights set a floor, so whole ones that reach it are the least.
        floor = np.ceil(abs(found.weights).sum() - 1e-4)
        neuron = with_threshold(found.weights, program.rows, fires)
        if neuron is not None and abs(neuron.weights).sum() <= floor:
            return neuron
        program.require_whole_numbers()
        found = program.solve()
        return with_threshold(found.weights, rows, fires) if isinstance(found, Plane) else None


def with_threshold(weights: FloatArray, rows: Matrix, fires: BoolArray) -> WholeNeuron | None:
    """The rounded weights and the threshold nearest 0 that gets every row right, if one does."""
    weights = np.rint(weights)
    sums = rows @ weights  # Whole numbers of this size add up exactly in floating point.
    lowest, highest = sums[~fires].max(initial=-np.inf) + 1, sums[fires].min(initial=np.inf)
    if lowest > highest:
        return None
    return WholeNeuron(weights.astype(np.int64), int(min(max(0, lowest), highest)))
