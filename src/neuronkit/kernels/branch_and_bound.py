"""Branch and bound over checklists, 64 rows to a machine word.

An item *harms* a row when it pushes the row towards the wrong answer: it holds for a negative row
or fails for a positive one. With "at least M of N", a negative row is wrong after M harms and a
positive row after N - M + 1. Harms only add up, so the rows that part of a list already gets wrong
bound the cost of every way to finish it. A row that is blank in all of a list's columns gets no
answer, so it counts as wrong too.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import FloatArray
from neuronkit.kernels.bits import Words, popcount
from neuronkit.kernels.compiling import REORDER_SUMS, kernel

# What one pass over the rows costs before its first word, in words.
PASS_OVERHEAD = 8


class PackedItems(NamedTuple):
    """Candidate items as bits. Positive rows fill the first `positive_words` words."""

    harms: Words  # [item, word]
    columns: NDArray[np.int64]  # [item]: numbered so that the required columns come first
    blanks: Words  # [column, word]
    required_columns: int
    positive_words: int
    floors: FloatArray  # [word]: the least weight of the word's rows
    heavier: Words  # [word]: the rows that weigh more than the floor
    weights: FloatArray  # [word, bit]


class Objective(NamedTuple):
    """The price of errors. Errors past a cap cost `penalty` each and once more for passing it."""

    miss_cost: float
    false_alarm_cost: float
    most_misses: float
    most_false_alarms: float
    penalty: float


class Stack(NamedTuple):
    """A depth-first search that can be left and resumed. Depth is the number of items placed."""

    within: Words  # [depth, harms, word]: the rows that so many more harms would make wrong
    unanswered: Words  # [depth, word]: the rows that are blank in every column so far
    candidates: NDArray[np.int64]  # [depth, place]: items in rising order of column
    counts: NDArray[np.int64]  # [depth]: how many candidates there are
    cursors: NDArray[np.int64]  # [depth]: the place of the next candidate to try
    best: NDArray[np.int64]  # [depth]: the best items so far


@kernel(inline=True)
def price(objective: Objective, misses: float, false_alarms: float) -> float:
    """Never falls as either kind of error grows, so it turns bounds on errors into a bound."""
    cost = objective.miss_cost * misses + objective.false_alarm_cost * false_alarms
    excess = max(misses - objective.most_misses, 0.0)
    excess += max(false_alarms - objective.most_false_alarms, 0.0)
    return cost + objective.penalty * (1.0 + excess) if excess > 0.0 else cost


@kernel(fastmath=REORDER_SUMS, inline=True)
def least_errors(
    harms: Words, floors: FloatArray, within: Words, depth: int, item: int, start: int, stop: int
) -> float:
    """At least this much weight is wrong in a span of words once `item` is added."""
    errors = 0.0
    # Unsigned indices spare the check for negative ones, which would stop vectorising.
    for word in range(np.uint64(start), np.uint64(stop)):
        wrong = within[depth, 0, word] | (within[depth, 1, word] & harms[item, word])
        errors += floors[word] * popcount(wrong)
    return errors


@kernel()
def exact_errors(
    items: PackedItems, stack: Stack, depth: int, item: int, start: int, stop: int
) -> tuple[float, int]:
    """The weight that is wrong if `item` is the last, and how many rows were weighed singly."""
    within, column = stack.within, items.columns[item]
    errors, weighed = 0.0, 0
    for word in range(start, stop):
        wrong = within[depth, 0, word] | (within[depth, 1, word] & items.harms[item, word])
        wrong |= stack.unanswered[depth, word] & items.blanks[column, word]
        errors += items.floors[word] * popcount(wrong & ~items.heavier[word])
        wrong &= items.heavier[word]
        while wrong:
            below_lowest = ~wrong & (wrong - np.uint64(1))
            errors += items.weights[word, popcount(below_lowest)]
            wrong &= wrong - np.uint64(1)
            weighed += 1
    return errors, weighed


@kernel(fastmath=REORDER_SUMS)
def descend(
    items: PackedItems,
    objective: Objective,
    stack: Stack,
    slots: int,
    required: int,
    depth: int,
    bound: float,
    slack: float,
    allowance: int,
) -> tuple[int, float, int]:
    """Fill `slots` places at a cost below `bound`, taking columns in falling order.

    The last `required` places go to required columns. A find is written to `stack.best` and
    lowers the bound to `slack` below its cost. Returns after about `allowance` words of work with
    the depth to resume from (-1 when finished), the bound and the work done.
    """
    harms, columns, floors, split = items.harms, items.columns, items.floors, items.positive_words
    within, unanswered, candidates, counts, cursors, best = stack
    blanks, words = items.blanks, harms.shape[1]
    pass_work = words + PASS_OVERHEAD
    work = 0
    while depth >= 0 and work < allowance:
        if cursors[depth] >= counts[depth]:
            depth -= 1
            continue
        item = candidates[depth, cursors[depth]]
        cursors[depth] += 1
        left = slots - depth - 1
        if left < required and columns[item] >= items.required_columns:
            depth -= 1
        elif left == 0:
            work += pass_work
            misses = least_errors(harms, floors, within, depth, item, 0, split)
            false_alarms = least_errors(harms, floors, within, depth, item, split, words)
            if price(objective, misses, false_alarms) >= bound:
                continue
            misses, positives = exact_errors(items, stack, depth, item, 0, split)
            false_alarms, negatives = exact_errors(items, stack, depth, item, split, words)
            work += 4 * (pass_work + positives + negatives)
            if price(objective, misses, false_alarms) < bound:
                bound = price(objective, misses, false_alarms) - slack
                for level in range(slots):
                    best[level] = candidates[level, cursors[level] - 1]
        elif columns[item] >= left:
            below = depth + 1
            for level in range(left + 1):
                for word in range(words):
                    harmed = within[depth, level + 1, word] & harms[item, word]
                    within[below, level, word] = within[depth, level, word] | harmed
            for word in range(words):
                unanswered[below, word] = unanswered[depth, word] & blanks[columns[item], word]
            # An item that alone takes the cost to the bound is dropped for the whole subtree.
            count = place = 0
            while columns[candidates[depth, place]] < columns[item]:
                other = candidates[depth, place]
                misses = least_errors(harms, floors, within, below, other, 0, split)
                false_alarms = least_errors(harms, floors, within, below, other, split, words)
                candidates[below, count] = other
                count += price(objective, misses, false_alarms) < bound
                place += 1
            work += (left + 1 + place) * pass_work
            counts[below], cursors[below], depth = count, 0, below
    return depth, bound, work
