"""The smooth model of all columns whose chances a scorecard is fitted to, in place of 0s and 1s."""

from collections.abc import Callable

import numpy as np

from neuronkit.core.arrays import FloatArray
from neuronkit.kernels.binned import UNORDERED, Bins, count_bins
from neuronkit.kernels.smoothing import VARIANCES, smooth_columns
from neuronkit.learn.cards.bins import BinnedTable

# Short steps keep the first column from taking the credit for those that resemble it.
_RATES = (0.25, 0.35, 0.5, 0.7)
# Imagined columns of each of the `VARIANCES`: most real effects are small.
_IMAGINED = np.array([1, 2, 2, 1, 0.25, 0.05]) / 3
# A cut and a column must be worth these shares of all that the columns explain.
_CUT_COST, _COLUMN_COST = 0.001, 0.003
# The answers' share of a very large table's targets.
_MOST_TRUST = 0.8
# The summed variance of 2,400 evenly split rows.
_HALF_LARGE = 600
_CELLS_AT_ONCE = 20_000_000


def smoothed_chances(table: BinnedTable, tick: Callable[[], None]) -> FloatArray:
    """Each row's chance under an additive model whose shrinkage is learned from the table."""
    bins = table.bins
    n_columns, n_rows = bins.codes.shape
    positives = bins.positives[0].sum()
    odds = np.full(n_rows, positives / (bins.rows[0].sum() - positives))
    effects, beliefs = np.zeros_like(bins.rows), np.zeros((n_columns, len(VARIANCES)))
    prior, batch = _IMAGINED, max(1, _CELLS_AT_ONCE // n_rows)
    for rate in _RATES:
        for first in range(0, n_columns, batch):
            tick()
            columns = np.arange(first, min(first + batch, n_columns))
            smooth_columns(bins, table.orderly, columns, rate, prior, beliefs, effects, odds)
        prior = _learned_prior(beliefs / prior, prior)
    chances: FloatArray = odds / (1 + odds)
    return chances


def _learned_prior(likelihoods: FloatArray, prior: FloatArray) -> FloatArray:
    """Expectation-maximisation: if most columns are noise, the next is likely to be, too.

    It takes more rounds to find the few real columns of a wide table.
    """
    for _ in range(1 + min(len(likelihoods) // 20, 50)):
        shares = likelihoods * prior
        prior = _IMAGINED + (shares / shares.sum(axis=1, keepdims=True)).sum(axis=0)
    return prior


def fitting_targets(table: BinnedTable, chances: FloatArray) -> tuple[Bins, float]:
    """The bins with the chances that a card should give as their positives, and a cut's cost.

    A large table speaks for itself, so its answers are mixed back in. Their noise raises the
    costs by what chance alone would gain from a cut, or from grouping many categories.
    """
    bins, weights = table.bins, table.bins.weights
    rows = weights.sum()
    trust = _MOST_TRUST * _largeness(bins)
    targets = chances + trust * (table.answers - chances)
    _, positives = count_bins(bins.codes, bins.rows.shape[1], weights, targets)
    # A dot product here would wake BLAS's threads, which costs more than the whole search.
    explained = rows * _entropy((weights * chances).sum() / rows)
    explained = max(1.0, explained - (weights * _entropy(chances)).sum())
    groupings = np.where(bins.shapes == UNORDERED, bins.counts / 2, 0)
    entry_costs = _COLUMN_COST * explained + trust**2 * groupings
    cut_cost = max(_CUT_COST * explained, trust**2)
    return bins._replace(positives=positives, entry_costs=entry_costs), float(cut_cost)


def expected_answers(table: BinnedTable, chances: FloatArray) -> FloatArray:
    """What to fit a card's risks to.

    A small table's answers flatter the card that was chosen by them, and would make its risks too
    extreme. The chances alone would make them about as much too timid.
    """
    return chances + (1 + _largeness(table.bins)) / 2 * (table.answers - chances)


def _largeness(bins: Bins) -> float:
    """From 0, for a table with few rows of its rarer class, to 1."""
    rows, positives = bins.rows[0].sum(), bins.positives[0].sum()
    return float(1 / (1 + (_HALF_LARGE / (positives * (1 - positives / rows))) ** 2))


def _entropy(chances: FloatArray) -> FloatArray:
    inside = chances * (1 - 2e-12) + 1e-12
    entropy: FloatArray = -inside * np.log(inside) - (1 - inside) * np.log(1 - inside)
    return entropy
