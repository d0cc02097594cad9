"""Where a card may split a column."""

import numpy as np

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.core.columns import Categories
from neuronkit.kernels.cuts import quantile_cuts


def candidate_cuts(values: FloatArray, count: int, weights: FloatArray | None = None) -> FloatArray:
    """At most `count` rising round numbers, near evenly spaced quantiles, for `value >= cut`.

    Each has observed values on both sides. A column with few values is cut at every gap.
    """
    if weights is None:
        ordered, weights = np.sort(values), np.ones(len(values))
    else:
        rows = np.argsort(values)
        rows = rows[weights[rows] > 0]
        ordered, weights = values[rows], weights[rows]
    cuts = np.empty(count)
    return cuts[: quantile_cuts(ordered, weights, cuts)]


def categories_by_rate(
    column: Categories, answers: IntArray, weights: FloatArray | None = None
) -> IntArray:
    """The codes that occur, from the lowest share of positive rows to the highest.

    Each category gets two imagined rows at the overall rate, so that one row is not an extreme.
    """
    cells = np.bincount(2 * (column.codes + 1) + answers, weights, 2 * len(column.names) + 2)
    positives, rows = cells[3::2], cells[2::2] + cells[3::2]
    present = np.flatnonzero(rows)
    rates = (positives + 2 * cells[1::2].sum() / cells.sum()) / (rows + 2)
    return present[np.argsort(rates[present], kind="stable")]
