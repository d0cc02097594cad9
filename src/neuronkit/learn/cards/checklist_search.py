"""The local search and the branch and bound that find the cheapest checklist."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from neuronkit.core.arrays import IntArray
from neuronkit.kernels.branch_and_bound import Objective, PackedItems, Stack, descend
from neuronkit.kernels.column_sets import LARGEST_SET, BinnedItems, Groups, search_sets
from neuronkit.kernels.lanes import LANES, aligned_zeros
from neuronkit.learn.registry import Progress

# Words of work between two looks at Ctrl-C and the progress bar.
SLICE = 20_000_000
# Costs closer than this share of the largest possible cost are ties.
TIE = 1e-11
# After this share of the work, a proof that will not finish in time settles for a lower bound.
PROOF_SHARE = 1 / 3
# A lower bound prunes more, so is quicker to prove. It is divided by this power of how many times
# too slow the search is, at most once in each PACE_SHARE of the work. Larger steps overshoot.
BOUND_EXPONENT, PACE_SHARE = 0.05, 1 / 70
# It aims to finish within this share of the work, since a search that runs out proves no bound.
FINISH_SHARE = 0.9
# So many of the best first lists are improved before the proof; the others only if it fails.
EARLY_STARTS = 2
# Sets of columns handed to the kernel at once.
SETS_AT_ONCE = 4096
# They are dealt into this many shares, a thread each, however many cores there are, so that the
# result is the same. A share needs its own memory, so a table with more different rows gets one.
SHARES, MOST_SHARED_ROWS = 2, 50_000
# Until a search has done this much work, a fold's usual limit, threads cost more than they save.
LEAST_THREADED_WORK = 100_000_000
# What a call from Python costs, in words.
CALL_OVERHEAD = 50_000


@dataclass(frozen=True)
class Checklist:
    """Positive when at least `threshold` of `items` hold."""

    items: tuple[int, ...]
    threshold: int
    cost: float


NOTHING = Checklist((), 0, np.inf)


class _Share(NamedTuple):
    """Sets of columns, with what `search_sets` needs to go on through them."""

    groups: Groups
    sets: IntArray
    resume: tuple[int, int, float]


class ChecklistSearch:
    """A local search, then branch and bound (Land and Doig, 1960).

    After `run`, `best` is the cheapest list found and `finished` says whether that is proven.

    If it is not, no list costs less than `lower_bound`, and none made of only the first
    `columns_covered` columns is better than `best`.

    The proof goes through `binned`, whose bound is far tighter but needs each error to have a fixed
    price. Without it, and for very long lists, it uses the bits of `items`, like the local search.
    Work is counted in steps, not seconds, so a result is the same on every machine.
    """

    def __init__(
        self,
        items: PackedItems,
        binned: BinnedItems | None,
        objective: Objective,
        max_items: int,
        work_limit: int,
        progress: Progress | None = None,
    ) -> None:
        self.items = items
        self.objective = objective
        self.max_items = min(max_items, len(items.blanks))
        self.work_limit = work_limit
        self._proof_limit = int(PROOF_SHARE * work_limit)
        self.progress = progress
        self.work = 0
        self.best = NOTHING
        self.history: list[float] = []
        self.finished = False
        self.lower_bound = np.inf  # Until `run` ends, the bound that it is trying to prove.
        self.columns_covered = 0
        self._allowance = min(SLICE, 1 + int(PACE_SHARE * work_limit))
        self._sets_tried = 0.0  # Of the longest.
        self._pace_from, self._next_pace = (0, 0.0), self._proof_limit
        self._slack = TIE * objective.penalty
        count, words = items.harms.shape
        self._stack = Stack(
            within=np.zeros((self.max_items, self.max_items + 1, words), np.uint64),
            unanswered=np.zeros((self.max_items, words), np.uint64),
            candidates=np.zeros((self.max_items, count), np.int64),
            counts=np.zeros(self.max_items, np.int64),
            cursors=np.zeros(self.max_items, np.int64),
            best=np.zeros(self.max_items, np.int64),
        )
        self._in_column_order = np.argsort(items.columns, kind="stable")
        self._promoted = np.arange(len(items.blanks))
        self._sets = binned and _workspace(binned, objective, min(self.max_items, LARGEST_SET))
        self._threads = ThreadPoolExecutor(SHARES)

    def run(self) -> Checklist:
        starts = self._grow()
        starts.sort(key=lambda start: start.cost)
        self._promote_columns(starts)
        for start in starts[:EARLY_STARTS]:
            self._consider(self._exchange(start, 2, self._proof_limit // 2))
        with self._threads:
            self._exhaust()
        self.finished = self.lower_bound == np.inf
        self.lower_bound = min(self.lower_bound, self.best.cost)
        if not self.finished:
            for start in starts[EARLY_STARTS:]:
                self._consider(self._exchange(start, 2, self.work_limit))
            self._consider(self._exchange(self.best, 1, None))
        return self.best

    def _grow(self) -> list[Checklist]:
        """A good list of every size and threshold, each grown from the lists one item shorter."""
        grown: list[Checklist] = []
        shorter = [NOTHING]
        for size in range(1, self.max_items + 1):
            lists = []
            for threshold in range(1, size + 1):
                extended = [
                    self._complete(parent.items, size, threshold, np.inf, None)
                    for parent in shorter
                    if threshold - parent.threshold in (0, 1)
                ]
                start = min(extended, key=lambda checklist: checklist.cost)
                lists.append(self._exchange(start, 1, self._proof_limit))
            shorter = lists
            if size >= self.items.required_columns:
                grown += lists
        for checklist in grown:
            self._consider(checklist)
        return grown

    def _exchange(self, checklist: Checklist, count: int, limit: int | None) -> Checklist:
        """Replace `count` items by the best ones possible until that no longer helps."""
        size = len(checklist.items)
        tried: set[frozenset[int]] = set()
        while count < size and (limit is None or self.work < limit):
            choices = map(frozenset, combinations(checklist.items, size - count))
            kept = next((choice for choice in choices if choice not in tried), None)
            if kept is None:
                break
            tried.add(kept)
            bound = checklist.cost - self._slack
            better = self._complete(tuple(kept), size, checklist.threshold, bound, limit)
            checklist = better if better.items else checklist
        return checklist

    def _promote_columns(self, starts: Sequence[Checklist]) -> None:
        """Number the columns of the best lists first, so that a cut-off search has covered them."""
        columns = self.items.columns
        order = dict.fromkeys(range(self.items.required_columns))
        order |= dict.fromkeys(int(columns[item]) for start in starts for item in start.items)
        order |= dict.fromkeys(columns.tolist())
        self._promoted = np.array(list(order))
        self.items = self.items._replace(
            columns=np.argsort(self._promoted)[columns], blanks=self.items.blanks[self._promoted]
        )
        self._in_column_order = np.argsort(self.items.columns, kind="stable")

    def _exhaust(self) -> None:
        """Try every list whose last column is the first, then the second, and so on."""
        for last in range(len(self.items.blanks)):
            longest = min(self.max_items, last + 1)
            for size in range(max(1, self.items.required_columns), longest + 1):
                if self._sets and size <= LARGEST_SET:
                    self._search_sets(*self._sets, size, last)
                else:
                    for threshold in range(1, size + 1):
                        self._consider(
                            self._complete((), size, threshold, self._to_beat(size), None, last)
                        )
                if self.lower_bound == 0:
                    return
            self.columns_covered += self.lower_bound == np.inf

    def _keep_pace(self) -> bool:
        """Lower the bound if the rest would not be tried in time. False once it is given up."""
        if self.work >= self.work_limit:
            self.lower_bound = 0.0
        elif self.work >= self._next_pace:
            self._next_pace = self.work + int(PACE_SHARE * self.work_limit)
            required, (work, tried) = self.items.required_columns, self._pace_from
            sets = math.comb(len(self.items.blanks) - required, self.max_items - required)
            needed = (self.work - work) * (sets - self._sets_tried)
            left = max(FINISH_SHARE * self.work_limit - self.work, 0)
            behind = needed / max(left * (self._sets_tried - tried), 1)
            if behind > 1:
                divisor = min(behind + 0.2, 16) ** BOUND_EXPONENT  # Neither tiny nor huge.
                lowered = min(self.lower_bound, self.best.cost) / divisor
                self.lower_bound = lowered if lowered > self.best.cost / 20 else 0.0
                self._pace_from = self.work, self._sets_tried
        return self.lower_bound > 0

    def _search_sets(self, items: BinnedItems, rooms: list[Groups], size: int, last: int) -> None:
        """Try every set of `size` columns that holds the required ones and ends at `last`."""
        fixed = sorted({*range(self.items.required_columns), last})
        if len(fixed) > size or self._to_beat(size) < 0:
            return
        # Columns with the most bins are placed first, which leaves the fewest groups.
        by_bins = np.argsort(items.bin_counts, kind="stable")
        ranks = np.argsort(by_bins)[self._promoted]
        free = np.sort(ranks[self.items.required_columns : last]).tolist()
        chosen, rest = ranks[fixed].tolist(), combinations(free, size - len(fixed))
        for groups in rooms:
            groups.cursors[:] = 0
        while self.lower_bound > 0 and (batch := list(islice(rest, SETS_AT_ONCE))):
            sets = by_bins[np.sort([(*chosen, *others) for others in batch], axis=1)]
            shares = [
                _Share(groups, sets[at :: len(rooms)].copy(), (-1, size + 1, 0.0))
                for at, groups in enumerate(rooms[: len(sets)])
            ]
            while shares and self._keep_pace():
                shares = self._advance(items, shares, size)

    def _advance(self, items: BinnedItems, shares: list[_Share], size: int) -> list[_Share]:
        """One slice of work on each share, from the same bound. Returns those that go on."""
        always_no = float(items.misses.sum())
        bound = min(self.lower_bound, self._to_beat(size)) - always_no

        def search(share: _Share) -> tuple[tuple[int, int, float], float, int]:
            return search_sets(items, *share, bound, self._slack, self._allowance)

        each = self._threads.map if self.work > LEAST_THREADED_WORK and shares[1:] else map
        unfinished = []
        for share, (resume, lowered, work) in zip(shares, list(each(search, shares)), strict=True):
            self._spend(work, (resume[0] - max(share.resume[0], 0)) * (size == self.max_items))
            if lowered < bound:
                *found, threshold = share.groups.best[: size + 1].tolist()
                cost = lowered + self._slack + always_no
                self._consider(Checklist(tuple(found), threshold, cost))
            if resume[0] < len(share.sets):
                unfinished.append(share._replace(resume=resume))
        return unfinished

    def _spend(self, work: int, sets_tried: float) -> None:
        self._sets_tried += sets_tried
        self.work += work + CALL_OVERHEAD
        if self.progress:
            self.progress(min(self.work, self.work_limit), self.work_limit)

    def _consider(self, checklist: Checklist) -> None:
        if checklist.cost < self._to_beat(len(checklist.items)):
            self.best = checklist
            self.history.append(checklist.cost)

    def _to_beat(self, size: int) -> float:
        """A shorter list wins a tie."""
        return self.best.cost + (self._slack if size < len(self.best.items) else -self._slack)

    def _complete(
        self,
        kept: tuple[int, ...],
        size: int,
        threshold: int,
        bound: float,
        limit: int | None,
        last_column: int | None = None,
    ) -> Checklist:
        """The cheapest list of `size` that holds `kept` and costs under `bound`, or NOTHING."""
        items, stack, slots = self.items, self._stack, size - len(kept)
        within = stack.within[0]
        within[:] = 0
        within[size - threshold + 1 :, : items.positive_words] = ~np.uint64(0)
        within[threshold:, items.positive_words :] = ~np.uint64(0)
        for item in kept:
            within[:-1] |= within[1:] & items.harms[item]
        taken = items.columns[list(kept)]
        stack.unanswered[0] = np.bitwise_and.reduce(items.blanks[taken])
        candidates = self._in_column_order
        columns = items.columns[candidates]
        if last_column is None:
            candidates = candidates[(columns[:, None] != taken).all(axis=1)]
            stack.cursors[0], stack.counts[0] = 0, len(candidates)
        else:
            stack.cursors[0], stack.counts[0] = np.searchsorted(
                columns, [last_column, last_column + 1]
            )
        stack.candidates[0, : len(candidates)] = candidates
        required = items.required_columns - int((taken < items.required_columns).sum())
        depth, found, sets_per_item = 0 if bound >= 0 else -1, NOTHING, 0.0
        if last_column is not None and size == self.max_items > required:
            sets = math.comb(last_column - required, size - required - 1)
            sets_per_item = sets / size / (stack.counts[0] - stack.cursors[0])
        while depth >= 0 and (limit is None or self.work < limit):
            if last_column is not None:
                if not self._keep_pace():
                    break
                bound = min(bound, self.lower_bound)
            before = stack.cursors[0]
            depth, lowered, work = descend(
                items,
                self.objective,
                stack,
                slots,
                required,
                depth,
                bound,
                self._slack,
                SLICE if last_column is None else self._allowance,
            )
            self._spend(work + 8 * len(items.columns), (stack.cursors[0] - before) * sets_per_item)
            if lowered < bound:
                chosen, bound = (*kept, *stack.best[:slots].tolist()), lowered
                found = Checklist(chosen, threshold, lowered + self._slack)
        return found


def _workspace(
    items: BinnedItems, objective: Objective, size: int
) -> tuple[BinnedItems, list[Groups]]:
    """The items at the objective's prices, and room to search sets of up to `size` columns."""
    prices = np.array([[objective.false_alarm_cost], [objective.miss_cost]])
    costs = prices * [items.false_alarms, items.misses]
    # Single precision is a third faster, and exact for whole numbers under 2^24.
    dtype = np.float64 if (costs % 1).any() or costs.sum() >= 2**24 else np.float32
    widths, rows, levels = sorted(items.bin_counts.tolist())[-size:], costs.shape[1], size + 1
    most_groups = min(rows, math.prod(widths)) + 1
    most_keys = min(rows * widths[-1], math.prod(widths))
    rooms = [
        Groups(
            columns=np.full(levels, -1),
            counts=np.ones(levels, np.int64),
            keys=np.zeros((levels, rows), np.uint32),
            ranks=np.zeros((levels, most_keys), np.uint32),
            ends=np.zeros((levels, most_groups), np.uint32),
            bins=np.zeros((levels, most_groups), np.uint16),
            sums=np.zeros(most_keys),
            costs=aligned_zeros((levels, most_groups * LANES), dtype),
            bounds=np.zeros((levels, 2 * LANES), dtype),
            cursors=np.zeros(levels, np.int64),
            placed=np.zeros(levels, np.int64),
            best=np.zeros(levels, np.int64),
        )
        for _ in range(SHARES if rows <= MOST_SHARED_ROWS else 1)
    ]
    holds = aligned_zeros(items.holds.shape, dtype)
    holds[:] = items.holds
    return items._replace(holds=holds, false_alarms=costs[0], misses=costs[1]), rooms
