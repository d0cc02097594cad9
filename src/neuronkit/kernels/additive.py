"""Backfitting of additive models on binned columns (Hastie and Tibshirani, 1990).

Each step replaces the loss, near one column's effects, by a weighted least-squares problem.
"""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray
from neuronkit.kernels.compiling import kernel
from neuronkit.kernels.losses import Loss

# What a column's effect may do from one bin to the next.
DOWN, FREE, UP, UNORDERED = -1, 0, 1, 2
# The longest Newton step of a bin's effect. Longer ones converge sooner, but can overshoot.
_LONGEST_STEP = 2.0
_BLOCK = 1024
# Prior variances of a column's effect on the score, from nothing to decisive.
VARIANCES = (1e-6, 0.01, 0.04, 0.16, 0.64, 2.56)
_TINY = 1e-9


class Bins(NamedTuple):
    """`codes` is [column, row]. A column has `counts` bins, then one more for its blanks.

    The last `specials` of the `counts` hold special codes, which stand outside the order.
    `rows` is the weight in each [column, bin], and `roughness` how far from round the cut above
    it is. A column must save its `entry_costs` to be on a card. In a `fixed` one, the user has
    made each bin a band.
    """

    codes: NDArray[np.uint8]
    counts: IntArray
    specials: IntArray
    shapes: IntArray
    fixed: BoolArray
    rows: FloatArray
    roughness: FloatArray
    entry_costs: FloatArray

    @classmethod
    def empty(cls) -> Self:
        """Of the types that kernels are compiled for."""
        whole, table = np.empty(0, np.int64), np.empty((0, 0))
        codes, fixed = np.empty((0, 0), np.uint8), np.empty(0, bool)
        return cls(codes, whole, whole, whole, fixed, table, table, np.empty(0))


@kernel()
def count_rows(codes: NDArray[np.uint8], weights: FloatArray, rows: FloatArray) -> None:
    """Add each row's weight to its [column, bin] in `rows`."""
    for column in range(len(codes)):
        for row in range(len(weights)):
            rows[column, codes[column, row]] += weights[row]


def null_predictions(loss: Loss, n_rows: int) -> FloatArray:
    """The predictions of the model with only an intercept."""
    return np.full(n_rows, math.exp(loss.intercept()) if loss.multiplicative else loss.intercept())


@kernel()
def newton_terms(
    bins: Bins,
    loss: Loss,
    columns: IntArray,
    effects: FloatArray,
    predictions: FloatArray,
    terms: FloatArray,
) -> None:
    """Describe the loss near each column's effects as a weighted least-squares problem.

    `terms[column, bin]` becomes (moment, weight). The weight is the bin's summed Hessian, and
    the moment is that times the working response, so the best effect is moment / weight.
    """
    # Rows take turns among four pairs of sums, so that a run in one bin does not wait on itself.
    lanes = np.zeros((len(columns), 8 * effects.shape[1]))
    gradients, hessians = np.empty(_BLOCK), np.empty(_BLOCK)
    for start in range(0, len(predictions), _BLOCK):
        loss.derivatives(predictions, start, gradients[: len(predictions) - start], hessians)
        for place in range(len(columns)):
            codes, sums = bins.codes[columns[place], start : start + _BLOCK], lanes[place]
            for row in range(len(codes)):
                lane, gradient, hessian = 8 * codes[row] + (row & 3), gradients[row], hessians[row]
                sums[lane] += gradient
                sums[lane + 4] += hessian
    for place in range(len(columns)):
        column = columns[place]
        for code in range(bins.counts[column] + 1):
            gradient = weight = 0.0
            for first in range(8 * code, 8 * code + 4):
                gradient += lanes[place, first]
                weight += lanes[place, first + 4]
            weight = max(weight, abs(gradient) / _LONGEST_STEP)
            terms[column, code, 0] = weight * effects[column, code] - gradient
            terms[column, code, 1] = weight


@kernel()
def replace_effects(
    codes: NDArray[np.uint8],
    effects: FloatArray,
    proposed: FloatArray,
    predictions: FloatArray,
    multiplicative: bool,
) -> None:
    """Give a column's bins new effects, and keep each row's prediction in step."""
    steps = np.empty(len(proposed))
    for code in range(len(proposed)):
        step = proposed[code] - effects[code]
        steps[code], effects[code] = math.exp(step) if multiplicative else step, proposed[code]
    if multiplicative:
        for row in range(len(predictions)):
            predictions[row] *= steps[codes[row]]
    else:
        for row in range(len(predictions)):
            predictions[row] += steps[codes[row]]


@kernel()
def smooth_columns(
    bins: Bins,
    loss: Loss,
    orderly: FloatArray,
    columns: IntArray,
    rate: float,
    prior: FloatArray,
    posteriors: FloatArray,
    effects: FloatArray,
    predictions: FloatArray,
) -> None:
    """Move each column's effects by `rate` of the way to their posterior mean.

    `orderly` is the prior probability that a column's bins lie on a curve and are not mere groups.
    `prior` weighs the `VARIANCES`; each column's posterior over them goes in `posteriors`.
    """
    width = effects.shape[1]
    all_terms, fits = np.empty((len(effects), width, 2)), np.empty((len(VARIANCES), width))
    proposed, work = np.empty(width), np.empty((6, width))
    for place in range(len(columns)):
        column = columns[place]
        count, posterior, terms = bins.counts[column], posteriors[column], all_terms[column]
        newton_terms(bins, loss, columns[place : place + 1], effects, predictions, all_terms)
        ordinary = count - bins.specials[column]
        _place_bins(bins.rows[column], effects[column], ordinary, work)
        top = -np.inf
        for size in range(len(VARIANCES)):
            curve_prior = orderly[column] if ordinary > 1 else 0.0
            posterior[size] = _fit_either(
                terms, ordinary, VARIANCES[size], curve_prior, work, fits[size]
            )
            for code in range(ordinary, count + 1):
                posterior[size] += _fit_apart(terms, code, VARIANCES[size], fits[size])
            top = max(top, posterior[size])
        total = 0.0
        for size in range(len(VARIANCES)):
            posterior[size] = prior[size] * math.exp(posterior[size] - top)
            total += posterior[size]
        for code in range(count + 1):
            proposed[code] = (1 - rate) * effects[column, code]
        for size in range(len(VARIANCES)):
            posterior[size] /= total
            for code in range(count + 1):
                proposed[code] += rate * posterior[size] * fits[size, code]
        replace_effects(
            bins.codes[column],
            effects[column],
            proposed[: count + 1],
            predictions,
            loss.multiplicative,
        )


@kernel()
def _place_bins(rows: FloatArray, effects: FloatArray, count: int, work: FloatArray) -> None:
    """Put each bin's rank, as roughly a normal score, in `work[0]`; its last jump in `work[1]`."""
    total = below = 0.0
    for code in range(count):
        total += rows[code] + 0.5
    for code in range(count):
        middle = below + (rows[code] + 0.5) / 2
        work[0, code] = math.log(middle / (total - middle)) / 1.7
        jump = effects[code + 1] - effects[code]
        work[1, code] = jump * jump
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
    """Average the curve and the groups by their posteriors; return the log evidence."""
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
    """Fit a trend plus a random walk, by the Thomas algorithm; return the log evidence.

    Where the curve already jumps, the walk is loosened, so that a true step stays sharp.
    """
    places, jumps, carried, moments, trends = work[0], work[1], work[2], work[3], work[4]
    weight = moment = trend = explained = slope_moment = 0.0
    slope_weight, stiffening = 1 / variance, 1.0
    for code in range(count):
        weight += terms[code, 1] + _TINY
        moment += terms[code, 0]
        trend += terms[code, 1] * places[code]
        stiffness = 0.0
        if code < count - 1:
            stiffness = 1 / (variance * (places[code + 1] - places[code]) + 0.5 * jumps[code])
        inverse = 1 / (weight + stiffness)
        carried[code], moments[code], trends[code] = (
            stiffness * inverse,
            moment * inverse,
            trend * inverse,
        )
        explained += moment * moments[code]
        slope_moment += terms[code, 0] * places[code] - trend * moments[code]
        slope_weight += terms[code, 1] * (places[code] * places[code]) - trend * trends[code]
        stiffening *= carried[code] if stiffness else inverse
        weight, moment, trend = (
            weight * carried[code],
            moment * carried[code],
            trend * carried[code],
        )
    slope, walk = slope_moment / slope_weight, 0.0
    for code in range(count - 1, -1, -1):
        walk = moments[code] - slope * trends[code] + carried[code] * walk
        fit[code] = walk + slope * places[code]
    spread = math.log(stiffening / (variance * slope_weight) + 1e-300)
    return float(explained + slope * slope_moment + spread) / 2


@kernel()
def _fit_groups(terms: FloatArray, count: int, variance: float, fit: FloatArray) -> float:
    """Shrink unordered bins towards their common level; return the log evidence."""
    moment, weight, evidence = 0.0, _TINY, 0.0
    for code in range(count):
        fit[code] = 1 / (1 + variance * terms[code, 1])
        moment += fit[code] * terms[code, 0]
        weight += fit[code] * terms[code, 1]
        evidence += variance * fit[code] * (terms[code, 0] * terms[code, 0]) + math.log(fit[code])
    level = moment / weight
    for code in range(count):
        fit[code] = level + variance * fit[code] * (terms[code, 0] - level * terms[code, 1])
    return float(evidence + level * moment - math.log(weight)) / 2


@kernel()
def _fit_apart(terms: FloatArray, count: int, variance: float, fit: FloatArray) -> float:
    """Shrink bin `count`, of blanks or a code, towards those before it; return the log evidence."""
    moment, weight = 0.0, _TINY
    for code in range(count):
        moment += terms[code, 0]
        weight += terms[code, 1]
    share = terms[count, 1] / (weight + terms[count, 1])
    residual = terms[count, 0] - share * (moment + terms[count, 0])
    kept = variance / (1 + variance * weight * share)
    level = (moment + terms[count, 0]) / (weight + terms[count, 1]) - share * kept * residual
    for code in range(count):
        fit[code] += level - moment / weight
    fit[count] = level + kept * residual
    return float(kept * (residual * residual) + math.log(kept / variance)) / 2
