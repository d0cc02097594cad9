"""Branch and bound over the checklists that use one set of columns, for every M at once.

Rows that agree on all the columns still to be placed form a group. Whatever items those columns
supply, the same number of them hold throughout a group, so it costs at least its cheapest such
number. This is the equivalent-points bound (Angelino and others, 2018), taken afresh at each node.
Placing an item merges groups, so deeper nodes are both cheaper and more tightly bounded.

At level k, the set's first k columns are still to be placed. Lane s of a group is what its rows
cost, beyond always answering "no", if s more items hold and a total of `size` means "yes". So at
level 0, where one group is left, lane s is the list with M = size - s.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.kernels.compiling import kernel
from neuronkit.kernels.lanes import LANES, add_product, load, minimum, store, total, zeros

LARGEST_SET = LANES // 2


class BinnedItems(NamedTuple):
    """Distinct rows, as the bins that each column's items tell apart. Bin 0 gets no answer."""

    bins: NDArray[np.uint16]  # [column, row]
    bin_counts: IntArray  # [column]
    holds: NDArray[Any]  # [column, block, bin, lane]: 1 where the lane's item holds
    choices: IntArray  # [column, block, 2 × lane]: those items, then their opposites; or -1
    false_alarms: FloatArray  # [row]: the cost of answering "yes"
    misses: FloatArray  # [row]: the cost of answering "no"


class Groups(NamedTuple):
    """A search that can be left and resumed. A group's children are its bins in the next column."""

    columns: IntArray  # [level]: the set
    counts: IntArray  # [level]: how many groups there are
    keys: NDArray[np.uint32]  # [level, row]: the row's parent group and bin, as one number
    ranks: NDArray[np.uint32]  # [level, key]: the group
    ends: NDArray[np.uint32]  # [level, group]: where its children end
    bins: NDArray[np.uint16]  # [level, child]
    sums: FloatArray  # [key]
    costs: NDArray[Any]  # [level, group × lane]
    bounds: NDArray[Any]  # [level, 2 × lane]: of one block of choices
    cursors: IntArray  # [level]: the next choice to try
    placed: IntArray  # [level]: the item
    best: IntArray  # [level]: the best items so far, then M


@kernel()
def regroup(
    items: BinnedItems, groups: Groups, columns: IntArray, bound: float
) -> tuple[int, float, int]:
    """Start on a set. Return the level to go on from, the cost of unanswered rows and the work."""
    bins, bin_counts, _, _, false_alarms, misses = items
    keys, ranks, sums, costs = groups.keys, groups.ranks, groups.sums, groups.costs
    size, rows, work, shared, unanswered = len(columns), len(misses), 500, True, True
    for level in range(size):
        column, parents = columns[level], groups.counts[level]
        shared &= groups.columns[level] == column and level < size - 1
        if not shared:
            width, count = bin_counts[column], 0
            groups.columns[level], groups.columns[level + 1] = column, -1
            for key in range(parents * width):
                ranks[level + 1, key], sums[key] = 0, 0.0
            for row in range(rows):
                place = np.uint32(ranks[level, keys[level, row]] * width + bins[column, row])
                keys[level + 1, row], ranks[level + 1, place] = place, 1
                sums[place] += false_alarms[row] - misses[row]
            for parent in range(parents):
                for code in range(width):
                    key = parent * width + code
                    groups.bins[level, count], sums[count] = code, sums[key]
                    count, ranks[level + 1, key] = count + ranks[level + 1, key], count
                groups.ends[level, parent] = count
            groups.counts[level + 1] = count
            work += 4 * rows + 2 * parents * width
        unanswered &= groups.bins[level, 0] == 0
    extra = least = 0.0
    if unanswered:  # Group 0 is wrong whatever the list says.
        sums[0] = 0.0
        for row in range(rows):
            extra += false_alarms[row] * (ranks[size, keys[size, row]] == 0)
    for group in range(groups.counts[size]):
        least += sums[group] * (sums[group] < 0)
    if extra + least >= bound:
        return size + 1, extra, work
    for group in range(groups.counts[size]):
        for lane in range(LANES):
            costs[size, group * LANES + lane] = sums[group] * (lane >= size)
    return size, extra, work + 8 * groups.counts[size]


@kernel()
def search_sets(
    items: BinnedItems,
    groups: Groups,
    sets: IntArray,
    resume: tuple[int, int, float],
    bound: float,
    slack: float,
    allowance: int,
) -> tuple[tuple[int, int, float], float, int]:
    """Look for a list that costs, beyond always answering "no", less than `bound`.

    A find is written to `groups.best` and lowers the bound to `slack` below its cost. Returns after
    about `allowance` work with where to resume, the bound and the work done. `resume` is the set
    (`len(sets)` when finished), the level (over the size between sets) and the set's extra cost.
    """
    (at, level, extra), size = resume, sets.shape[1]
    holds, choices = items.holds, items.choices
    columns, counts, _, _, ends, bins, _, costs, bounds, cursors, placed, best = groups
    stride, blocks, zero, work = costs.shape[1], choices.shape[1], zeros(costs), 0
    while work < allowance:
        if level > size:
            if (at := at + 1) == len(sets):
                break
            level, extra, spent = regroup(items, groups, sets[at], bound)
            work += spent
            continue
        below, block, choice = (
            level - 1,
            cursors[level] // (2 * LANES),
            cursors[level] % (2 * LANES),
        )
        column = columns[below]
        if block == blocks or choices[column, block, 0] < 0:
            cursors[level], level = 0, level + 1
            continue
        table = (column * blocks + block) * holds.shape[2] * LANES
        if choice == 0:  # Bound a whole block of items, and their opposites.
            items_bound = opposites_bound = zero
            start = np.uint32(0)
            for parent in range(counts[below]):
                least, opposite_least, end, held = zero, zero, ends[below, parent], total(zero)
                for lane in range(below, size):
                    change, failed, held = zero, total(zero), total(zero)
                    for group in range(start, end):
                        place = np.uint64(group * LANES + lane)
                        off, on = costs[level, place], costs[level, place + np.uint64(1)]
                        ticks = load(holds, table + bins[below, group] * LANES)
                        change = add_product(change, ticks, on - off)
                        failed, held = failed + off, held + on
                    least = minimum(add_product(change, failed, 1), least)
                    opposite = add_product(add_product(zero, held, 1), change, -1)
                    opposite_least = minimum(opposite, opposite_least)
                items_bound = add_product(items_bound, minimum(least, held), 1)
                opposites_bound = add_product(opposites_bound, minimum(opposite_least, held), 1)
                start = end
            store(bounds, 2 * level * LANES, items_bound)
            store(bounds, (2 * level + 1) * LANES, opposites_bound)
            work += 2 * (size - below) * (counts[level] + 2 * counts[below]) + 100
        while choice < 2 * LANES and (
            extra + bounds[level, choice] >= bound or choices[column, block, choice] < 0
        ):
            choice += 1
        if choice == 2 * LANES:
            cursors[level] = (block + 1) * 2 * LANES
            continue
        cursors[level], placed[below] = (
            block * 2 * LANES + choice + 1,
            choices[column, block, choice],
        )
        start, side, own = np.uint32(0), choice // LANES, np.uint64(choice % LANES)
        for parent in range(counts[below]):
            merged, end = zero, ends[below, parent]
            for group in range(start, end):
                ticked = holds[column, block, bins[below, group], own] != side
                merged = add_product(
                    merged, load(costs, level * stride + group * LANES + ticked), 1
                )
            store(costs, below * stride + parent * LANES, merged)
            start = end
        work += 3 * counts[level] + 100
        if below > 0:
            level = below
            continue
        for threshold in range(1, size + 1):
            if extra + costs[0, size - threshold] < bound:
                bound, best[size] = extra + costs[0, size - threshold] - slack, threshold
                for depth in range(size):
                    best[depth] = placed[depth]
    return (at, level, extra), bound, work
