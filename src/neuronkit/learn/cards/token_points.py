"""One point for a column that the user requires, although the data would leave it out."""

import numpy as np

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.core.errors import NeuronkitError
from neuronkit.kernels.binned import DOWN, UNORDERED, UP
from neuronkit.learn.cards.bins import BinnedTable


def token_point(table: BinnedTable, column: int, odds: FloatArray, min_rows: float) -> IntArray:
    """1 for the bins, on one side of one cut, where the card with these `odds` most falls short."""
    bins = table.bins
    count, shape = bins.counts[column], bins.shapes[column]
    errors = bins.weights * (table.answers - odds / (1 + odds))
    shortfall, rows = (
        np.bincount(bins.codes[column], errors, count + 1),
        bins.rows[column, : count + 1],
    )
    ranks = np.arange(count + 1)
    if shape == UNORDERED:
        ranks[:count] = np.argsort(np.argsort(shortfall[:count] / (rows[:count] + 1)))
    above = (ranks >= np.arange(1, count)[:, None]) & (ranks < count)
    sides = {UP: [above], DOWN: [~above]}.get(shape, [above, ~above])
    choices = np.vstack([*sides, ranks == count])
    inside = choices @ rows
    smaller = np.minimum(inside, ~choices @ rows)
    if not smaller.any():
        raise NeuronkitError(
            f'"{table.names[column]}" is required, but no cut of it has rows on both sides.'
        )
    usable = np.flatnonzero(smaller >= min(min_rows, smaller.max()))
    merit = (choices @ shortfall)[usable] / np.sqrt(smaller[usable])
    points: IntArray = choices[usable[merit.argmax()]].astype(np.int64)
    return points
