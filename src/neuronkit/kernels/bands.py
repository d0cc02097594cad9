"""Grouping each column's bins into bands, and sharing a card's cuts among its columns.

The bands are the optimal segmentation by dynamic programming (Fisher, 1958).
"""

from typing import NamedTuple

import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray
from neuronkit.kernels.additive import FREE, UNORDERED, Bins, newton_terms, replace_effects
from neuronkit.kernels.compiling import kernel
from neuronkit.kernels.losses import Loss

_MOMENT, _WEIGHT, _ROWS, _ROUGHNESS = 0, 1, 2, 3
_TINY = 1e-12
# With fewer degrees of freedom, two columns can agree by chance.
_LEAST_FREEDOM = 20


class Limits(NamedTuple):
    """A cut must lower the summed loss by `cut_cost`, and a band must hold `min_rows`.

    With a `point` above 0, a column's effects differ by up to `max_points` whole multiples of it.
    Effects that change direction must also save `turn_cost` times the square of their turns.
    A band between two others, with under `sliver_rows`, must save `sliver_cost`.
    """

    max_cuts: int
    cut_cost: float
    min_rows: float
    max_points: int
    point: float
    turn_cost: float = 0.0
    sliver_rows: float = 1.0
    sliver_cost: float = 0.0


class Draft(NamedTuple):
    """A card in the making.

    `effects` [column, bin] add up to each row's score; an unused column's are all equal.
    `gains` [column, cuts] is what that many cuts are worth, and `cuts` is how many a column has.
    """

    effects: FloatArray
    predictions: FloatArray
    gains: FloatArray
    cuts: IntArray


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

    A band for blanks alone counts as a cut. So do all the special codes together, and all the
    bands of a fixed column. A gain is -inf where that many cuts cannot be made.
    """
    count, specials, fixed = bins.counts[column], bins.specials[column], bins.fixed[column]
    ordinary, most = count - specials, len(gains) - 1
    block_of, sums = np.empty(count + 1, np.int64), np.empty((count + 2, 4))
    n_blocks = _line_up(bins, column, terms, block_of, sums)
    starts = np.empty((most + 1, n_blocks + 1), np.int64)
    deepest = n_blocks - 1 if fixed else _split(sums, n_blocks, limits, starts)
    bands, band_of = np.empty((count + 2, 3)), np.empty(n_blocks, np.int64)
    moment, weight = 0.0, _TINY
    for code in range(count + 1):
        moment, weight = moment + terms[code, 0], weight + terms[code, 1]
    level = moment / weight
    for code in range(count + 1):
        proposals[0, code] = level
    for size in range(most + 1):
        gains[size] = -np.inf if size else 0.0
    for cuts in range(deepest if fixed else 0, deepest + 1):
        for alone in range(2 if bins.rows[column, count] >= limits.min_rows else 1):
            size = 1 if fixed else cuts + alone + min(specials, 1)
            if not 0 < size <= most:
                continue
            end, slivers = n_blocks, 0.0
            for band in range(cuts, -1, -1):
                start = band if fixed else starts[band, end]
                bands[band, 0] = sums[end, _MOMENT] - sums[start, _MOMENT] + _TINY * level
                bands[band, 1] = sums[end, _WEIGHT] - sums[start, _WEIGHT] + _TINY
                if 0 < band < cuts and sums[end, _ROWS] - sums[start, _ROWS] < limits.sliver_rows:
                    slivers += limits.sliver_cost
                for block in range(start, end):
                    band_of[block] = band
                end = start
            for code in range(ordinary, count + 1):
                band = cuts + 1 + code - ordinary
                bands[band, 0], bands[band, 1] = (
                    terms[code, 0] + _TINY * level,
                    terms[code, 1] + _TINY,
                )
            home = cuts + 1 + specials
            n_bands = home + alone
            if not alone:
                home = _nearest(bands, cuts + 1, terms[count, 0], terms[count, 1])
                bands[home, 0] += terms[count, 0]
                bands[home, 1] += terms[count, 1]
            gain = _set_effects(bands, n_bands, limits) - moment * level / 2
            gain -= bins.entry_costs[column] + limits.cut_cost * (size + fixed * alone)
            turns = _turns(bands, cuts, bins.shapes[column])
            if turns == np.inf:
                continue
            if not fixed:
                gain -= limits.turn_cost * (turns * turns) + slivers
            if gain > gains[size]:
                gains[size] = gain
                for code in range(ordinary):
                    proposals[size, code] = bands[band_of[block_of[code]], 2]
                for code in range(ordinary, count):
                    proposals[size, code] = bands[cuts + 1 + code - ordinary, 2]
                proposals[size, count] = bands[home, 2]


@kernel()
def _line_up(
    bins: Bins, column: int, terms: FloatArray, block_of: IntArray, sums: FloatArray
) -> int:
    """Put the bins in a line of blocks that may be cut anywhere, with running `sums`.

    Categories are sorted by their best effect. Under a direction, adjacent violators are pooled.
    """
    count, shape = bins.counts[column] - bins.specials[column], bins.shapes[column]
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
    sums[0, _MOMENT] = sums[0, _WEIGHT] = sums[0, _ROWS] = sums[0, _ROUGHNESS] = 0.0
    end = 0
    for place in range(count):
        code = order[place]
        moment, weight = sums[end, _MOMENT] + terms[code, 0], sums[end, _WEIGHT] + terms[code, 1]
        rows = sums[end, _ROWS] + bins.rows[column, code]
        if end == 0 or bins.rows[column, code] > 0:
            end += 1
        while end > 1 and shape != FREE and shape != UNORDERED:
            last = (moment - sums[end - 1, _MOMENT]) * (
                sums[end - 1, _WEIGHT] - sums[end - 2, _WEIGHT]
            )
            before = (sums[end - 1, _MOMENT] - sums[end - 2, _MOMENT]) * (
                weight - sums[end - 1, _WEIGHT]
            )
            if shape * (last - before) > 0:
                break
            end -= 1
        sums[end, _MOMENT], sums[end, _WEIGHT], sums[end, _ROWS] = moment, weight, rows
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
    best, scores = np.empty(starts.shape), np.empty(n_blocks + 1)
    for cuts in range(len(starts)):
        for end in range(n_blocks + 1):
            best[cuts, end], starts[cuts, end] = -np.inf, 0
    # Each band is offered to all of its possible ends at once, which vectorises. Unsigned indices
    # spare the check for negative ones, which would stop that.
    first = wide = 1
    stop = np.uint64(n_blocks + 1)
    for start in range(n_blocks):
        moment, weight, rows = sums[start, _MOMENT], sums[start, _WEIGHT], sums[start, _ROWS]
        first, wide = max(first, start + 1), max(wide, start + 1)
        while first <= n_blocks and sums[first, _ROWS] - rows < limits.min_rows:
            first += 1
        while wide < n_blocks and sums[wide, _ROWS] - rows < limits.sliver_rows:
            wide += 1
        rough = 2 * limits.cut_cost * sums[start, _ROUGHNESS]
        for place in range(np.uint64(first), stop):
            gap = sums[place, _MOMENT] - moment
            scores[place] = gap * gap / (sums[place, _WEIGHT] - weight + _TINY) - rough
        # The first and the last band are no slivers: a rare extreme is often what matters.
        for end in range(first, wide if start else 0):
            scores[end] -= 2 * limits.sliver_cost
        for cuts in range(min(start, 1), min(start + 1, len(starts))):
            before = best[cuts - 1, start] if start else 0.0
            for place in range(np.uint64(first), stop):
                score, top, chosen = before + scores[place], best[cuts, place], starts[cuts, place]
                best[cuts, place] = score if score > top else top
                starts[cuts, place] = start if score > top else chosen
    deepest = len(starts) - 1
    while deepest and not starts[deepest, n_blocks]:
        deepest -= 1
    return deepest


@kernel(inline=True)
def _nearest(bands: FloatArray, n_bands: int, moment: float, weight: float) -> int:
    """The band that loses least by taking in the blanks."""
    least, nearest = np.inf, 0
    for band in range(n_bands):
        apart = bands[band, 0] / bands[band, 1] - moment / (weight + _TINY)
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
    """`bands[band]` is (moment, weight, effect). Set the effects, and return the fall in loss."""
    top, weight, lowest, highest = 0.0, 0.0, np.inf, -np.inf
    for band in range(n_bands):
        bands[band, 2] = bands[band, 0] / bands[band, 1]
        top += bands[band, 0] * bands[band, 2] / 2
        weight += bands[band, 1]
        lowest, highest = min(lowest, bands[band, 2]), max(highest, bands[band, 2])
    if not limits.point:
        return top
    # The effect of 0 points is free, so try 16 offsets of the grid of points.
    overhang = max(0.0, highest - lowest - limits.max_points * limits.point)
    least, best_floor, best_shift = np.inf, 0.0, 0.0
    for slide in range(16):
        floor = lowest + (overhang + limits.point) * slide / 16 - limits.point / 2
        errors = squares = 0.0
        for band in range(n_bands):
            error = bands[band, 2] - _on_grid(bands[band, 2], floor, limits)
            errors += bands[band, 1] * error
            squares += bands[band, 1] * error * error
        if squares - errors * errors / weight < least:
            least, best_floor, best_shift = (
                squares - errors * errors / weight,
                floor,
                errors / weight,
            )
    for band in range(n_bands):
        bands[band, 2] = _on_grid(bands[band, 2], best_floor, limits) + best_shift
    return top - least / 2


@kernel(inline=True)
def _on_grid(effect: float, floor: float, limits: Limits) -> float:
    points = np.floor((effect - floor) / limits.point + 0.5)
    return float(floor + limits.point * min(max(points, 0.0), limits.max_points))


@kernel()
def refit_columns(
    bins: Bins, loss: Loss, limits: Limits, draft: Draft, columns: IntArray, change: bool
) -> float:
    """Update each column's gains. With `change`, also give each in turn its best bands.

    Return roughly how far the loss fell.
    """
    n_columns, width = draft.effects.shape
    all_terms, proposals = np.empty((n_columns, width, 2)), np.empty((draft.gains.shape[1], width))
    if not change:
        newton_terms(bins, loss, columns, draft.effects, draft.predictions, all_terms)
    fall = 0.0
    for place in range(len(columns)):
        column = columns[place]
        effects, gains, terms = draft.effects[column], draft.gains[column], all_terms[column]
        if change:
            newton_terms(
                bins, loss, columns[place : place + 1], draft.effects, draft.predictions, all_terms
            )
        propose_bands(bins, column, terms, limits, gains, proposals)
        if not change:
            continue
        cuts = draft.cuts[column]
        while gains[cuts] == -np.inf:
            cuts -= 1
        for code in range(bins.counts[column] + 1):
            old, new = effects[code], proposals[cuts, code]
            fall += (new - old) * (terms[code, 0] - terms[code, 1] * (new + old) / 2)
        proposed = proposals[cuts, : bins.counts[column] + 1]
        replace_effects(
            bins.codes[column], effects, proposed, draft.predictions, loss.multiplicative
        )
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


@kernel()
def redundancy(bins: Bins, weights: FloatArray, first: int, second: int) -> float:
    """The share of the second column's variation that the first explains, adjusted for chance.

    It is the correlation ratio of the second's bin numbers or, if those have no order, Goodman
    and Kruskal's (1954) tau. Rows that are blank in either column are left out.
    """
    n_first, n_second = bins.counts[first], bins.counts[second]
    cells = np.zeros((n_first + 1, n_second + 1))
    for row in range(len(weights)):
        cells[bins.codes[first, row], bins.codes[second, row]] += weights[row]
    # The last line of cells, the first column's blanks, is reused for the second's margin.
    for code in range(n_second):
        cells[n_first, code] = 0.0
    within = freedom = 0.0
    for group in range(n_first + 1):
        rows = squares = mean = second_moment = 0.0
        for code in range(n_second):
            cell = cells[group, code]
            rows, squares = rows + cell, squares + cell * cell
            mean, second_moment = mean + cell * code, second_moment + cell * code * code
            cells[n_first, code] += cell * (group < n_first)
        if rows <= 1:
            continue
        unordered = bins.shapes[second] == UNORDERED
        variation = rows - squares / rows if unordered else second_moment - mean * mean / rows
        if group < n_first:
            within, freedom = within + variation, freedom + rows - 1
        elif variation > 1e-9 and freedom >= _LEAST_FREEDOM:
            return 1 - (within / freedom) / (variation / (rows - 1))
    return 0.0
