"""A smooth effect for every column, shrunk as far as the evidence for it allows."""

import math

import numpy as np

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.kernels.binned import Bins, newton_terms, replace_effects
from neuronkit.kernels.compiling import kernel

# Prior variances of a column's effect on the log odds, from nothing to decisive.
VARIANCES = (1e-6, 0.01, 0.04, 0.16, 0.64, 2.56)
_TINY = 1e-9


@kernel()
def smooth_columns(
    bins: Bins,
    orderly: FloatArray,
    columns: IntArray,
    rate: float,
    prior: FloatArray,
    beliefs: FloatArray,
    effects: FloatArray,
    odds: FloatArray,
) -> None:
    """Move each column's effects by `rate` of the way to their posterior mean.

    `orderly` is the prior chance that a column's bins lie on a curve and are not mere groups.
    `prior` weighs the `VARIANCES`; each column's posterior over them goes in `beliefs`.
    """
    width = effects.shape[1]
    all_terms, fits = np.empty((len(effects), width, 2)), np.empty((len(VARIANCES), width))
    proposed, work = np.empty(width), np.empty((6, width))
    for place in range(len(columns)):
        column = columns[place]
        count, belief, terms = bins.counts[column], beliefs[column], all_terms[column]
        newton_terms(bins, columns[place : place + 1], effects, odds, all_terms)
        _place_bins(bins.rows[column], effects[column], count, work)
        top = -np.inf
        for size in range(len(VARIANCES)):
            chance = orderly[column] if count > 1 else 0.0
            belief[size] = _fit_either(terms, count, VARIANCES[size], chance, work, fits[size])
            belief[size] += _fit_blank(terms, count, VARIANCES[size], fits[size])
            top = max(top, belief[size])
        total = 0.0
        for size in range(len(VARIANCES)):
            belief[size] = prior[size] * math.exp(belief[size] - top)
            total += belief[size]
        for code in range(count + 1):
            proposed[code] = (1 - rate) * effects[column, code]
        for size in range(len(VARIANCES)):
            belief[size] /= total
            for code in range(count + 1):
                proposed[code] += rate * belief[size] * fits[size, code]
        replace_effects(bins, column, effects[column], proposed, odds)


@kernel()
def _place_bins(rows: FloatArray, effects: FloatArray, count: int, work: FloatArray) -> None:
    """Put each bin's rank, as roughly a normal score, in `work[0]`; its last jump in `work[1]`."""
    total = below = 0.0
    for code in range(count):
        total += rows[code] + 0.5
    for code in range(count):
        middle = below + (rows[code] + 0.5) / 2
        work[0, code] = math.log(middle / (total - middle)) / 1.7
        work[1, code] = (effects[code + 1] - effects[code]) ** 2
        below += rows[code] + 0.5


@kernel()
def _fit_either(
    terms: FloatArray,
    count: int,
    variance: float,
    orderly: float,
    work: FloatArray,
    fit: FloatArray,
) -> float:
    """Average the curve and the groups by their posterior chances; return the log evidence."""
    if orderly == 0:
        return _fit_groups(terms, count, 2 * variance, fit)
    as_curve = _fit_curve(terms, count, variance, work, fit) + math.log(orderly)
    if orderly == 1:
        return as_curve
    grouped = work[5]
    as_groups = _fit_groups(terms, count, 2 * variance, grouped) + math.log(1 - orderly)
    evidence = max(as_curve, as_groups) + math.log(1 + math.exp(-abs(as_curve - as_groups)))
    for code in range(count):
        fit[code] += math.exp(as_groups - evidence) * (grouped[code] - fit[code])
    return evidence


@kernel()
def _fit_curve(
    terms: FloatArray, count: int, variance: float, work: FloatArray, fit: FloatArray
) -> float:
    """Fit a trend plus a random walk, by tridiagonal elimination; return the log evidence.

    Where the curve already jumps, the walk is loosened, so that a true step stays sharp.
    """
    places, jumps, carried, pulls, trends = work[0], work[1], work[2], work[3], work[4]
    weight = pull = trend = explained = slope_pull = 0.0
    slope_weight, stiffening = 1 / variance, 1.0
    for code in range(count):
        weight += terms[code, 1] + _TINY
        pull += terms[code, 0]
        trend += terms[code, 1] * places[code]
        stiffness = 0.0
        if code < count - 1:
            stiffness = 1 / (variance * (places[code + 1] - places[code]) + 0.5 * jumps[code])
        inverse = 1 / (weight + stiffness)
        carried[code], pulls[code], trends[code] = (
            stiffness * inverse,
            pull * inverse,
            trend * inverse,
        )
        explained += pull * pulls[code]
        slope_pull += terms[code, 0] * places[code] - trend * pulls[code]
        slope_weight += terms[code, 1] * places[code] ** 2 - trend * trends[code]
        stiffening *= carried[code] if stiffness else inverse
        weight, pull, trend = weight * carried[code], pull * carried[code], trend * carried[code]
    slope, walk = slope_pull / slope_weight, 0.0
    for code in range(count - 1, -1, -1):
        walk = pulls[code] - slope * trends[code] + carried[code] * walk
        fit[code] = walk + slope * places[code]
    spread = math.log(stiffening / (variance * slope_weight) + 1e-300)
    return float(explained + slope * slope_pull + spread) / 2


@kernel()
def _fit_groups(terms: FloatArray, count: int, variance: float, fit: FloatArray) -> float:
    """Shrink unordered bins towards their common level; return the log evidence."""
    pull, weight, evidence = 0.0, _TINY, 0.0
    for code in range(count):
        fit[code] = 1 / (1 + variance * terms[code, 1])
        pull += fit[code] * terms[code, 0]
        weight += fit[code] * terms[code, 1]
        evidence += variance * fit[code] * terms[code, 0] ** 2 + math.log(fit[code])
    level = pull / weight
    for code in range(count):
        fit[code] = level + variance * fit[code] * (terms[code, 0] - level * terms[code, 1])
    return float(evidence + level * pull - math.log(weight)) / 2


@kernel()
def _fit_blank(terms: FloatArray, count: int, variance: float, fit: FloatArray) -> float:
    """Shrink the blanks towards the column's other rows; return the log evidence."""
    pull, weight = 0.0, _TINY
    for code in range(count):
        pull += terms[code, 0]
        weight += terms[code, 1]
    share = terms[count, 1] / (weight + terms[count, 1])
    surprise = terms[count, 0] - share * (pull + terms[count, 0])
    kept = variance / (1 + variance * weight * share)
    level = (pull + terms[count, 0]) / (weight + terms[count, 1]) - share * kept * surprise
    for code in range(count):
        fit[code] += level - pull / weight
    fit[count] = level + kept * surprise
    return float(kept * surprise**2 + math.log(kept / variance)) / 2
