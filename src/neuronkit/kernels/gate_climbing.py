"""The neuron whose firing collects the most gain, by coordinate ascent over whole weights."""

import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray
from neuronkit.kernels.compiling import kernel

# Larger weights place a plane more finely, but each visit scans every possible sum.
LARGEST_CLIMBED = 256
# Cuts may lie this far outside the sums, which leaves later weights room to be finer.
_ROOM = 8
_TIE = 1e-9


@kernel()
def climb(
    bits: BoolArray,
    gains: FloatArray,
    weights: IntArray,
    order: IntArray,
    chances: FloatArray,
    most_sources: int,
    largest_weight: int,
) -> int:
    """Improve `weights`, of which the first is the bias. Returns the work done.

    The neuron fires where its sum is at least 0. Each visit gives one signal's weight and the
    bias their best values together: the rows where that signal is 0 and those where it is 1 each
    take their own best cut, and the weight is the distance between the two cuts. `chances`, one
    per visit, choose among equally good cuts. The search ends when visits stop paying.
    """
    n_signals, n_rows = bits.shape
    sums = np.zeros(n_rows, np.int64)
    n_sources = 0
    for signal in range(1, n_signals):
        n_sources += weights[signal] != 0
        _add(sums, bits[signal], weights[signal])
    best, idle, work = -np.inf, 0, 0
    for visit in range(len(chances)):
        signal = order[visit % len(order)]
        line, weight = bits[signal], weights[signal]
        idle += 1
        if idle > 1.5 * len(order):
            break
        if weight == 0 and n_sources >= most_sources:
            continue
        _add(sums, line, -weight)
        lowest = highest = sums[0]
        for row in range(n_rows):
            lowest, highest = min(lowest, sums[row]), max(highest, sums[row])
        lowest -= _ROOM
        collected = _collected(sums, line, gains, lowest, highest + _ROOM)
        work += n_rows + collected.size
        quiet_cut, quiet_gain = _best_cut(collected[0], chances[visit])
        lit_cut, lit_gain = _best_cut(collected[1], chances[-1 - visit])
        shared_cut, shared_gain = _best_cut(collected[2], chances[visit])
        if shared_gain > quiet_gain + lit_gain - _TIE:
            quiet_cut = lit_cut = shared_cut
        if abs(quiet_cut - lit_cut) <= largest_weight:
            n_sources += int(quiet_cut != lit_cut) - int(weight != 0)
            weights[signal], weights[0] = quiet_cut - lit_cut, -(quiet_cut + lowest)
            if quiet_gain + lit_gain > best + _TIE:
                best, idle = quiet_gain + lit_gain, 0
        _add(sums, line, weights[signal])
    return work


@kernel()
def _add(sums: IntArray, line: BoolArray, weight: int) -> None:
    if weight != 0:
        for row in range(len(sums)):
            sums[row] += weight if line[row] else 0


@kernel()
def _collected(
    sums: IntArray, line: BoolArray, gains: FloatArray, lowest: int, highest: int
) -> FloatArray:
    """The gain at or above each cut: of the rows where `line` is 0, where it is 1, and of all."""
    collected = np.zeros((3, highest - lowest + 1))
    for row in range(len(sums)):
        collected[np.uint64(line[row]), np.uint64(sums[row] - lowest)] += gains[row]
    quiet = lit = 0.0
    for cut in range(highest - lowest, -1, -1):
        quiet += collected[0, cut]
        lit += collected[1, cut]
        collected[0, cut], collected[1, cut], collected[2, cut] = quiet, lit, quiet + lit
    return collected


@kernel()
def _best_cut(collected: FloatArray, chance: float) -> tuple[int, float]:
    first = 0
    best = collected[0]
    for cut in range(len(collected)):
        if collected[cut] > best + _TIE:
            first, best = cut, collected[cut]
    end = first + 1
    while end < len(collected) and collected[end] > best - _TIE:
        end += 1
    return first + int(chance * (end - first)), best
