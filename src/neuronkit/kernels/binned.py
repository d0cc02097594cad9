"""Passes over a table of bins, for models that add up one effect per column."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.kernels.compiling import kernel

# What a column's effect may do from one bin to the next.
DOWN, FREE, UP, UNORDERED = -1, 0, 1, 2
# No Newton step moves a bin's log odds further than this.
_LONGEST_STEP = 2.0
_BLOCK = 1024


class Bins(NamedTuple):
    """`codes` is [column, row]. A column has `counts` bins, then one more for its blanks.

    `rows` and `positives` are the weight in each [column, bin]. `roughness` says how far from
    round the cut above a bin is, and `entry_costs` what a column must save to be on a card.
    """

    codes: NDArray[np.uint8]
    weights: FloatArray
    counts: IntArray
    shapes: IntArray
    rows: FloatArray
    positives: FloatArray
    roughness: FloatArray
    entry_costs: FloatArray


def count_bins(
    codes: NDArray[np.uint8], width: int, weights: FloatArray, answers: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """The rows and the positive rows of each bin. An answer may be a chance."""
    rows, positives = np.zeros((2, len(codes), width))
    _count_bins(codes, weights, answers, rows, positives)
    return rows, positives


@kernel()
def _count_bins(
    codes: NDArray[np.uint8],
    weights: FloatArray,
    answers: FloatArray,
    rows: FloatArray,
    positives: FloatArray,
) -> None:
    for column in range(len(codes)):
        for row in range(len(weights)):
            code = codes[column, row]
            rows[column, code] += weights[row]
            positives[column, code] += weights[row] * answers[row]


@kernel()
def newton_terms(
    bins: Bins, columns: IntArray, effects: FloatArray, odds: FloatArray, terms: FloatArray
) -> None:
    """Describe the loss near each column's effects as a weighted least-squares problem.

    `terms[column, bin]` becomes (pull, weight): the bin would like an effect of pull / weight.
    """
    # Rows take turns among four pairs of sums, so that a run in one bin does not wait on itself.
    lanes = np.zeros((len(columns), 8 * effects.shape[1]))
    expected, variances = np.empty(_BLOCK), np.empty(_BLOCK)
    for start in range(0, len(odds), _BLOCK):
        block, weights = odds[start : start + _BLOCK], bins.weights[start : start + _BLOCK]
        for row in range(len(block)):
            against = 1 / (1 + block[row])
            expected[row] = weights[row] * block[row] * against
            variances[row] = expected[row] * against
        for place in range(len(columns)):
            codes, sums = bins.codes[columns[place], start : start + _BLOCK], lanes[place]
            for row in range(len(codes)):
                lane, chance, variance = 8 * codes[row] + (row & 3), expected[row], variances[row]
                sums[lane] += chance
                sums[lane + 4] += variance
    for place in range(len(columns)):
        column = columns[place]
        for code in range(bins.counts[column] + 1):
            error, weight = bins.positives[column, code], 0.0
            for first in range(8 * code, 8 * code + 4):
                error -= lanes[place, first]
                weight += lanes[place, first + 4]
            weight = max(weight, abs(error) / _LONGEST_STEP)
            terms[column, code, 0] = error + weight * effects[column, code]
            terms[column, code, 1] = weight


@kernel()
def replace_effects(
    bins: Bins, column: int, effects: FloatArray, proposed: FloatArray, odds: FloatArray
) -> None:
    """Give a column new effects, and keep each row's odds in step."""
    codes, factors = bins.codes[column], np.empty(len(effects))
    for code in range(bins.counts[column] + 1):
        factors[code] = math.exp(proposed[code] - effects[code])
        effects[code] = proposed[code]
    for row in range(len(odds)):
        odds[row] *= factors[codes[row]]


@kernel()
def log_loss(bins: Bins, effects: FloatArray, odds: FloatArray) -> float:
    """The summed log loss of the model whose `effects` [column, bin] give these odds."""
    loss, product = 0.0, 1.0
    for row in range(len(odds)):
        if bins.weights[row] == 1 and product < 1e100:
            product *= 1 + odds[row]  # Far quicker than a logarithm per row.
        else:
            loss += bins.weights[row] * math.log(1 + odds[row]) + math.log(product)
            product = 1.0
    for column in range(len(effects)):
        for code in range(bins.counts[column] + 1):
            loss -= bins.positives[column, code] * effects[column, code]
    return loss + math.log(product)
