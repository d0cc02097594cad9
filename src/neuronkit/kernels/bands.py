"""The best ways to group one column's bins into bands, by dynamic programming."""

from typing import NamedTuple

import numpy as np

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.kernels.binned import FREE, UNORDERED, Bins
from neuronkit.kernels.compiling import kernel

_PULL, _WEIGHT, _ROWS, _ROUGHNESS = 0, 1, 2, 3
_TINY = 1e-12
# Points that rise and then fall, or fall and then rise, cost this many cuts.
_TURN_COST = 10


class Limits(NamedTuple):
    """A cut must lower the summed log loss by `cut_cost`, and a band must hold `min_rows`.

    With a `point` above 0, a column's effects differ by up to `max_points` whole multiples of it.
    """

    max_cuts: int
    cut_cost: float
    min_rows: float
    max_points: int
    point: float


@kernel()
def propose_bands(
    bins: Bins,
    column: int,
    terms: FloatArray,
    limits: Limits,
    gains: FloatArray,
    proposals: FloatArray,
) -> None:
    """For each number of cuts, the best effect of every bin and what it gains over no cuts.

    A band for blanks alone counts as a cut. A gain is -inf where that many cuts cannot be made.
    """
    count, most = bins.counts[column], len(gains) - 1
    block_of, sums = np.empty(count + 1, np.int64), np.empty((count + 2, 4))
    n_blocks = _line_up(bins, column, terms, block_of, sums)
    starts = np.empty((most + 1, n_blocks + 1), np.int64)
    deepest = _split(sums, n_blocks, limits, starts)
    bands, band_of = np.empty((most + 2, 3)), np.empty(n_blocks, np.int64)
    blank_pull, blank_weight = terms[count, 0], terms[count, 1]
    for cuts in range(most + 1):
        gains[cuts] = -np.inf
    for cuts in range(deepest + 1):
        for alone in range(2 if bins.rows[column, count] >= limits.min_rows and cuts < most else 1):
            end = n_blocks
            for band in range(cuts, -1, -1):
                start = starts[band, end]
                bands[band, 0] = sums[end, _PULL] - sums[start, _PULL]
                bands[band, 1] = sums[end, _WEIGHT] - sums[start, _WEIGHT] + _TINY
                for block in range(start, end):
                    band_of[block] = band
                end = start
            n_bands = cuts + alone + 1
            bands[cuts + 1, 0], bands[cuts + 1, 1] = 0.0, _TINY
            home = cuts + 1 if alone else _nearest(bands, n_bands, blank_pull, blank_weight)
            bands[home, 0] += blank_pull
            bands[home, 1] += blank_weight
            gain = _set_effects(bands, n_bands, limits) - limits.cut_cost * (n_bands - 1)
            gain -= _TURN_COST * limits.cut_cost * _turns(bands, cuts, bins.shapes[column])
            if gain > gains[n_bands - 1]:
                gains[n_bands - 1] = gain
                for code in range(count):
                    proposals[n_bands - 1, code] = bands[band_of[block_of[code]], 2]
                proposals[n_bands - 1, count] = bands[home, 2]
    for cuts in range(most, -1, -1):
        gains[cuts] -= gains[0] + (bins.entry_costs[column] if cuts else 0.0)


@kernel()
def _line_up(
    bins: Bins, column: int, terms: FloatArray, block_of: IntArray, sums: FloatArray
) -> int:
    """Put the bins in a line of blocks that may be cut anywhere, with running `sums`.

    Categories are sorted by the effect they want. Bins that go against a direction are pooled.
    """
    count, shape = bins.counts[column], bins.shapes[column]
    order = np.empty(count, np.int64)
    for code in range(count):
        place = code
        while place and shape == UNORDERED:
            other = order[place - 1]
            if terms[other, 0] * terms[code, 1] <= terms[code, 0] * terms[other, 1]:
                break
            order[place] = other
            place -= 1
        order[place] = code
    sums[0, _PULL] = sums[0, _WEIGHT] = sums[0, _ROWS] = sums[0, _ROUGHNESS] = 0.0
    end = 0
    for place in range(count):
        code = order[place]
        pull, weight = sums[end, _PULL] + terms[code, 0], sums[end, _WEIGHT] + terms[code, 1]
        rows = sums[end, _ROWS] + bins.rows[column, code]
        if end == 0 or bins.rows[column, code] > 0:
            end += 1
        while end > 1 and shape != FREE and shape != UNORDERED:
            last = (pull - sums[end - 1, _PULL]) * (sums[end - 1, _WEIGHT] - sums[end - 2, _WEIGHT])
            before = (sums[end - 1, _PULL] - sums[end - 2, _PULL]) * (
                weight - sums[end - 1, _WEIGHT]
            )
            if shape * (last - before) > 0:
                break
            end -= 1
        sums[end, _PULL], sums[end, _WEIGHT], sums[end, _ROWS] = pull, weight, rows
        sums[end, _ROUGHNESS] = bins.roughness[column, code]
        block_of[code] = end - 1
    for place in range(count - 2, -1, -1):
        block_of[order[place]] = min(block_of[order[place]], block_of[order[place + 1]])
    return end


@kernel()
def _split(sums: FloatArray, n_blocks: int, limits: Limits, starts: IntArray) -> int:
    """Fill `starts[cuts, end]`: where the last band starts in the best split of `end` blocks.

    Return the most cuts that leave every band enough rows.
    """
    best, scores = np.empty(starts.shape), np.empty(n_blocks)
    usable = deepest = 0
    for end in range(1, n_blocks + 1):
        while usable < end and sums[end, _ROWS] - sums[usable, _ROWS] >= limits.min_rows:
            usable += 1
        for start in range(usable):
            pull = sums[end, _PULL] - sums[start, _PULL]
            scores[start] = pull * pull / (sums[end, _WEIGHT] - sums[start, _WEIGHT] + _TINY)
            scores[start] -= 2 * limits.cut_cost * sums[start, _ROUGHNESS]
        best[0, end], starts[0, end] = scores[0] if usable else -np.inf, 0
        for cuts in range(1, len(starts)):
            top, chosen = -np.inf, 0
            for start in range(cuts, usable):
                score = best[cuts - 1, start] + scores[start]
                if score > top:
                    top, chosen = score, start
            best[cuts, end], starts[cuts, end] = top, chosen
            if chosen and end == n_blocks:
                deepest = cuts
    return deepest


@kernel(inline=True)
def _nearest(bands: FloatArray, n_bands: int, pull: float, weight: float) -> int:
    """The band that loses least by taking in the blanks."""
    least, nearest = np.inf, 0
    for band in range(n_bands):
        apart = bands[band, 0] / bands[band, 1] - pull / (weight + _TINY)
        loss = apart * apart * bands[band, 1] / (bands[band, 1] + weight)
        if loss < least:
            least, nearest = loss, band
    return nearest


@kernel(inline=True)
def _turns(bands: FloatArray, cuts: int, shape: int) -> float:
    """How often the effects change direction; infinity if they go against the column's own."""
    turns = heading = 0.0
    for band in range(0 if shape == UNORDERED else cuts):
        rise = bands[band + 1, 2] - bands[band, 2]
        if shape * rise < 0:  # Taking in the blanks can lift a band past its neighbour.
            return np.inf
        turns += rise * heading < 0
        heading = rise if rise else heading
    return turns


@kernel()
def _set_effects(bands: FloatArray, n_bands: int, limits: Limits) -> float:
    """`bands[band]` is (pull, weight, effect). Set the effects, and return the fall in loss."""
    top, weight, lowest, highest = 0.0, 0.0, np.inf, -np.inf
    for band in range(n_bands):
        bands[band, 2] = bands[band, 0] / bands[band, 1]
        top += bands[band, 0] * bands[band, 2] / 2
        weight += bands[band, 1]
        lowest, highest = min(lowest, bands[band, 2]), max(highest, bands[band, 2])
    if not limits.point:
        return top
    # The effect of 0 points is free, so slide the ladder of points over the wanted effects.
    overhang = max(0.0, highest - lowest - limits.max_points * limits.point)
    least, best_floor, best_shift = np.inf, 0.0, 0.0
    for slide in range(16):
        floor = lowest + (overhang + limits.point) * slide / 16 - limits.point / 2
        errors = squares = 0.0
        for band in range(n_bands):
            error = bands[band, 2] - _on_ladder(bands[band, 2], floor, limits)
            errors += bands[band, 1] * error
            squares += bands[band, 1] * error * error
        if squares - errors * errors / weight < least:
            least, best_floor, best_shift = (
                squares - errors * errors / weight,
                floor,
                errors / weight,
            )
    for band in range(n_bands):
        bands[band, 2] = _on_ladder(bands[band, 2], best_floor, limits) + best_shift
    return top - least / 2


@kernel(inline=True)
def _on_ladder(effect: float, floor: float, limits: Limits) -> float:
    points = np.floor((effect - floor) / limits.point + 0.5)
    return float(floor + limits.point * min(max(points, 0.0), limits.max_points))
