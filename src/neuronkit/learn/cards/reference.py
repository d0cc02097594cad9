"""The smooth model of all columns whose chances a scorecard is fitted to, in place of 0s and 1s."""

from collections.abc import Callable

import numpy as np

from neuronkit.core.arrays import FloatArray
from neuronkit.kernels.binned import Bins
from neuronkit.kernels.smoothing import VARIANCES, smooth_columns
from neuronkit.learn.cards.bins import BinnedTable

# Short steps keep the first column from taking the credit for those that resemble it.
_RATES = (0.25, 0.35, 0.5, 0.7)
# Imagined columns of each of the `VARIANCES`: most real effects are small.
_IMAGINED = np.array([1, 2, 2, 1, 0.25, 0.05]) / 3
# A cut must be worth this share of all that the columns explain.
_CUT_COST = 0.001
# The answers' share of the targets rises towards a limit. It is half way at this summed variance,
# which 2,400 evenly split rows have.
_MOST_TRUST, _HALF_TRUST = 0.8, 600
_CELLS_AT_ONCE = 20_000_000


def smoothed_chances(bins: Bins, tick: Callable[[], None]) -> FloatArray:
    """Each row's chance under an additive model whose shrinkage is learned from the table."""
    n_columns, n_rows = bins.codes.shape
    positives = bins.positives[0].sum()
    odds = np.full(n_rows, positives / (bins.rows[0].sum() - positives))
    effects, beliefs = np.zeros_like(bins.rows), np.zeros((n_columns, len(VARIANCES)))
    prior, batch = _IMAGINED, max(1, _CELLS_AT_ONCE // n_rows)
    for rate in _RATES:
        for first in range(0, n_columns, batch):
            tick()
            columns = np.arange(first, min(first + batch, n_columns))
            smooth_columns(bins, columns, rate, prior, beliefs, effects, odds)
        # If most columns are noise, the next is likely to be, too.
        prior = _IMAGINED + beliefs.sum(axis=0)
    chances: FloatArray = odds / (1 + odds)
    return chances


def fitting_targets(table: BinnedTable, chances: FloatArray) -> tuple[FloatArray, float]:
    """The chances that a card should give the rows, and the log loss that a cut must save.

    A large table speaks for itself, so its answers are mixed back in. Their noise makes a cut
    cost more: up to 1, as in Akaike's criterion.
    """
    weights = table.bins.weights
    rows = weights.sum()
    rate = table.bins.positives[0].sum() / rows
    trust = _MOST_TRUST / (1 + (_HALF_TRUST / (rows * rate * (1 - rate))) ** 2)
    # A dot product here would wake BLAS's threads, which costs more than the whole search.
    explained = rows * _entropy((weights * chances).sum() / rows)
    explained -= (weights * _entropy(chances)).sum()
    cut_cost = max(_CUT_COST * explained, _CUT_COST + trust**2)
    return chances + trust * (table.answers - chances), float(cut_cost)


def _entropy(chances: FloatArray) -> FloatArray:
    inside = chances * (1 - 2e-12) + 1e-12
    entropy: FloatArray = -inside * np.log(inside) - (1 - inside) * np.log(1 - inside)
    return entropy
