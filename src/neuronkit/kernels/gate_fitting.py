"""How near rows of 0s and 1s come to being separable: finite Newton (Mangasarian, 2002).

The loss is the squared hinge: the sum of each row's squared shortfall from a margin of 1. It
reaches 0 if a neuron separates the rows. If none does, the shortfalls left over mark the rows that
are in the way. `bits` has a line per signal and an entry per row.
"""

import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray
from neuronkit.kernels.bits import Words, popcount
from neuronkit.kernels.compiling import REORDER_SUMS, kernel

# Below this loss, every row has a margin above 1/2.
SEPARATED = 0.25
# Keeps the equations solvable where signals coincide on the rows that fall short.
_RIDGE = 1e-7
# Steps end once the next would gain less than this share of the loss. Smaller is slower.
_SETTLED = 2e-3


@kernel(fastmath=REORDER_SUMS)
def add_up(bits: BoolArray, weights: FloatArray, sums: FloatArray) -> None:
    for row in range(len(sums)):
        sums[row] = 0.0
    for signal in range(len(weights)):
        weight, line = weights[signal], bits[signal]
        if weight != 0.0:
            for row in range(len(sums)):
                sums[row] += weight if line[row] else 0.0


@kernel(fastmath=REORDER_SUMS)
def fit_margins(
    bits: BoolArray,
    words: Words,
    signs: FloatArray,
    weights: FloatArray,
    sums: FloatArray,
    most_steps: int,
    bound: float,
) -> tuple[float, int]:
    """Improve `weights` and fill in `sums`. Returns the loss and the number of steps taken.

    `words` is `bits` packed. A row's sign is 1 to fire, -1 to stay quiet and 0 for either.
    Each weight but the first stays within ±`bound`, by projection (Bertsekas, 1982).
    """
    n_signals, n_rows = bits.shape
    pulls, changes, step = np.empty(n_rows), np.empty(n_rows), np.empty(n_signals)
    short = np.empty(words.shape[1], np.uint64)
    curvature = np.empty((n_signals, n_signals))
    add_up(bits, weights, sums)
    steps = 0
    while True:
        loss = _find_shortfalls(signs, sums, pulls, short)
        if loss < SEPARATED or steps == most_steps:
            return loss, steps
        steps += 1
        for signal in range(n_signals):
            pull, line = 0.0, bits[signal]
            for row in range(n_rows):
                pull += pulls[row] if line[row] else 0.0
            step[signal] = pull
        _count_overlaps(words, short, curvature)
        _hold_at_bound(weights, bound, step, curvature)
        if _solve(curvature, step) < _SETTLED * loss:
            return loss, steps
        add_up(bits, step, changes)
        length = _best_length(signs, sums, changes)
        for signal in range(n_signals):
            weights[signal] += length * step[signal]
        for row in range(n_rows):
            sums[row] += length * changes[row]
        if _clip(weights, bound):
            add_up(bits, weights, sums)


@kernel()
def _hold_at_bound(weights: FloatArray, bound: float, pulls: FloatArray, lower: FloatArray) -> None:
    """Leave out of the step each weight that is at its bound and is pulled further."""
    for signal in range(1, len(weights)):
        if abs(weights[signal]) >= bound and pulls[signal] * weights[signal] > 0.0:
            for other in range(len(weights)):
                lower[signal, other] = lower[other, signal] = 0.0
            lower[signal, signal], pulls[signal] = 1.0, 0.0


@kernel()
def _clip(weights: FloatArray, bound: float) -> bool:
    """Returns whether any weight changed."""
    changed = False
    for signal in range(1, len(weights)):
        if abs(weights[signal]) > bound:
            weights[signal] = bound if weights[signal] > 0.0 else -bound
            changed = True
    return changed


@kernel(fastmath=REORDER_SUMS)
def _find_shortfalls(signs: FloatArray, sums: FloatArray, pulls: FloatArray, short: Words) -> float:
    loss = 0.0
    for row in range(len(signs)):
        pulls[row] = signs[row] * max(0.0, 1.0 - signs[row] * sums[row])
        loss += pulls[row] * pulls[row]
    for word in range(len(short)):
        flags = np.uint64(0)
        own_signs, own_sums = signs[64 * word :], sums[64 * word :]
        for row in range(min(64, len(own_signs))):
            # Rows just past the margin count too, or the next step would undo them.
            counts = (own_signs[row] != 0.0) & (own_signs[row] * own_sums[row] < 1.001)
            flags |= np.uint64(counts) << np.uint64(row)
        short[word] = flags
    return loss


@kernel()
def _count_overlaps(words: Words, short: Words, overlaps: FloatArray) -> None:
    """For each pair of signals, in the lower triangle: the short rows on which both are 1."""
    for first in range(len(words)):
        for second in range(first + 1):
            count = 0
            for word in range(len(short)):
                count += popcount(words[first, word] & words[second, word] & short[word])
            overlaps[first, second] = count


@kernel(fastmath=REORDER_SUMS)
def _solve(lower: FloatArray, vector: FloatArray) -> float:
    """Cholesky's method, in place. Returns the loss that the full step is expected to remove."""
    gain = 0.0
    for line in range(len(vector)):
        for column in range(line + 1):
            rest = lower[line, column]
            for earlier in range(column):
                rest -= lower[line, earlier] * lower[column, earlier]
            if column < line:
                lower[line, column] = rest * lower[column, column]
            else:
                lower[line, line] = 1.0 / np.sqrt(max(rest, 0.0) + _RIDGE)
        rest = vector[line]
        for earlier in range(line):
            rest -= lower[line, earlier] * vector[earlier]
        vector[line] = rest * lower[line, line]
        gain += vector[line] * vector[line]
    for line in range(len(vector) - 1, -1, -1):
        solved = vector[line] = vector[line] * lower[line, line]
        for earlier in range(line):
            vector[earlier] -= lower[line, earlier] * solved
    return gain


@kernel(fastmath=REORDER_SUMS)
def _best_length(signs: FloatArray, sums: FloatArray, changes: FloatArray) -> float:
    """How far along the step the loss is least."""
    low, length, high = 0.0, 1.0, 4.0
    for _ in range(12):
        descent = curvature = 0.0
        for row in range(len(signs)):
            rate = signs[row] * changes[row]
            shortfall = max(0.0, 1.0 - signs[row] * sums[row] - length * rate)
            descent += shortfall * rate
            curvature += rate * rate if shortfall > 0.0 else 0.0
        if abs(descent) <= 0.02 * length * curvature:
            break
        low, high = (length, high) if descent > 0.0 else (low, length)
        length += descent / curvature
        if not low < length < high:
            length = (low + high) / 2
    return length
