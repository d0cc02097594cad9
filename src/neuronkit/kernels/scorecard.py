"""Fitting the bands of a set of columns together, and rating the columns left out."""

from typing import NamedTuple

import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray
from neuronkit.kernels.bands import Limits, propose_bands
from neuronkit.kernels.binned import Bins, newton_terms, replace_effects
from neuronkit.kernels.compiling import kernel


class Draft(NamedTuple):
    """A card in the making.

    `effects` [column, bin] add up to each row's log `odds`; an unused column's are all equal.
    `gains` [column, cuts] is what that many cuts are worth, and `cuts` is how many a column has.
    """

    effects: FloatArray
    odds: FloatArray
    gains: FloatArray
    cuts: IntArray


@kernel()
def refit_columns(
    bins: Bins, limits: Limits, draft: Draft, columns: IntArray, change: bool
) -> float:
    """Update each column's gains. With `change`, also give each in turn its best bands.

    Return roughly how far the loss fell.
    """
    n_columns, width = draft.effects.shape
    all_terms, proposals = np.empty((n_columns, width, 2)), np.empty((draft.gains.shape[1], width))
    if not change:
        newton_terms(bins, columns, draft.effects, draft.odds, all_terms)
    fall = 0.0
    for place in range(len(columns)):
        column = columns[place]
        effects, gains, terms = draft.effects[column], draft.gains[column], all_terms[column]
        if change:
            newton_terms(bins, columns[place : place + 1], draft.effects, draft.odds, all_terms)
        propose_bands(bins, column, terms, limits, gains, proposals)
        if not change:
            continue
        cuts = draft.cuts[column]
        while gains[cuts] == -np.inf:
            cuts -= 1
        for code in range(bins.counts[column] + 1):
            old, new = effects[code], proposals[cuts, code]
            fall += (new - old) * (terms[code, 0] - terms[code, 1] * (new + old) / 2)
        replace_effects(bins, column, effects, proposals[cuts], draft.odds)
    return fall


@kernel()
def share_cuts(
    gains: FloatArray, columns: IntArray, required: BoolArray, cuts: IntArray, worth: FloatArray
) -> None:
    """Share out `len(worth) - 1` cuts among the columns, as a knapsack.

    `worth[budget]` becomes the gain from each smaller budget. A required column keeps one cut.
    """
    taken = np.empty((len(columns), len(worth)), np.int64)
    for budget in range(len(worth)):
        worth[budget] = 0.0
    for place in range(len(columns)):
        column = columns[place]
        for budget in range(len(worth) - 1, -1, -1):
            top, taken[place, budget] = -np.inf if required[column] else worth[budget], 0
            for count in range(1, min(budget + 1, gains.shape[1])):
                gain = 0.0 if count == 1 and gains[column, 1] == -np.inf else gains[column, count]
                if worth[budget - count] + gain > top + 1e-9:
                    top, taken[place, budget] = worth[budget - count] + gain, count
            worth[budget] = top
    budget = len(worth) - 1
    for place in range(len(columns) - 1, -1, -1):
        cuts[columns[place]] = taken[place, budget]
        budget -= taken[place, budget]


@kernel()
def best_newcomer(gains: FloatArray, columns: IntArray, worth: FloatArray, least: float) -> int:
    """The column that adds most to a card of this `worth`, net of the cuts it takes.

    It is -1 if none adds more than `least`.
    """
    top, best = worth[-1] + least, -1
    for column in columns:
        for count in range(1, gains.shape[1]):
            if gains[column, count] + worth[-1 - count] > top + 1e-9:
                top, best = gains[column, count] + worth[-1 - count], column
    return best
