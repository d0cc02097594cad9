"""Round numbers at which to cut a column, and the bin that each value falls in."""

import math

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import FloatArray
from neuronkit.kernels.compiling import kernel

# A gap is huge at this many times the span of the nearer half of the values beside it.
_HUGE_GAP = 8


@kernel()
def round_cut(low: float, high: float) -> float:
    """The roundest number above `low` and at most `high`, as near their middle as it can be.

    `high` itself is used only if the two are neighbours on a round grid, as 3 and 4 are.
    """
    middle = low / 2 + high / 2
    coarsest = math.ceil(math.log10(max(abs(low), abs(high))))
    for exponent in range(min(coarsest, 308), max(coarsest - 16, -308), -1):
        # Dividing by a whole power of ten gives the same double as reading the decimal.
        power = math.pow(10.0, float(abs(exponent)))
        times, over = (power, 1.0) if exponent >= 0 else (1.0, power)
        for digit in (5.0, 1.0):
            steps = np.floor(middle / times * over / digit + 0.5)
            cut = steps * digit * times / over
            if low < cut < high:
                return float(cut + 0.0)
            for top in (steps, steps + 1):
                if top * digit * times / over == high and (top - 1) * digit * times / over == low:
                    return high + 0.0
    return high + 0.0


@kernel()
def cut_between(levels: FloatArray, first: int, last: int) -> float:
    """A round cut above the `first` of a column's rising distinct values, and at most the `last`.

    Across a huge gap, as to a code like 99999999, it stays near the side with more values.
    """
    low = levels[first]
    high = levels[last] if last == first + 1 else np.nextafter(levels[last], np.inf)
    if first + 1 >= len(levels) - last:
        reach = low - levels[first // 2]
        if low < low + reach and low + _HUGE_GAP * reach < high:
            high = low + reach
    else:
        reach = levels[(last + len(levels)) // 2] - levels[last]
        if low + _HUGE_GAP * reach < high and high - reach < high:
            low = high - reach
    return float(min(round_cut(low, high), levels[last]))


@kernel()
def quantile_cuts(ordered: FloatArray, weights: FloatArray, cuts: FloatArray) -> int:
    """Fill `cuts` with round numbers that split the sorted values evenly; return how many.

    A column with few different values is cut at every gap. Blanks are sorted last.
    """
    levels, reached = np.empty(len(ordered)), np.empty(len(ordered))
    n_levels, total = 0, 0.0
    for row in range(len(ordered)):
        if math.isnan(ordered[row]):
            break
        n_levels += row == 0 or ordered[row] != ordered[row - 1]
        total += weights[row]
        levels[n_levels - 1], reached[n_levels - 1] = ordered[row], total
    every_gap = n_levels - 1 <= len(cuts)
    step = total / (len(cuts) + 1)
    n_cuts = gap = 0
    while gap < n_levels - 1 and n_cuts < len(cuts):
        # The gaps nearest one quantile make a window, and the roundest number in it is the cut.
        first, quantile = gap, np.floor(reached[gap] / step + 0.5)
        while not every_gap and gap < n_levels - 2 and reached[gap + 1] < (quantile + 0.5) * step:
            gap += 1
        gap += 1
        if every_gap or 0 < quantile <= len(cuts):
            cuts[n_cuts] = cut_between(levels[:n_levels], first, gap)
            n_cuts += 1
    return n_cuts


@kernel()
def assign_bins(values: FloatArray, cuts: FloatArray, codes: NDArray[np.uint8]) -> None:
    """A value's bin is the number of cuts that it reaches. Blanks get the bin after the last."""
    for start in range(0, len(values), 1024):
        block, bins = values[start : start + 1024], codes[start : start + 1024]
        for row in range(len(block)):
            bins[row] = len(cuts) + 1 if math.isnan(block[row]) else 0
        for cut in cuts:
            for row in range(len(block)):
                bins[row] += block[row] >= cut


@kernel()
def rate_roughness(cuts: FloatArray, roughness: FloatArray) -> None:
    """How many decimal digits finer each cut is than an eighth of the span of them all."""
    if len(cuts) < 2:
        return
    span = cuts[-1] / 8 - cuts[0] / 8
    for place in range(len(cuts)):
        unit = math.pow(10.0, np.ceil(math.log10(span)))
        for finer in range(6):
            steps = cuts[place] / unit
            if abs(steps - np.floor(steps + 0.5)) < 1e-6:
                break
            unit /= 5 if finer % 2 else 2
        roughness[place] = math.log10(span / unit) if unit < span else 0.0
