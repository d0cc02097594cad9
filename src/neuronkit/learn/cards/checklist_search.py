"""The items that a checklist may use, and the branch and bound that finds the cheapest list."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray
from neuronkit.core.columns import Categories, Column, Columns, blanks
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.features import Band, Blank, OneOf
from neuronkit.core.inputs import row_count
from neuronkit.data.dataset import Dataset, lookalike_groups
from neuronkit.kernels.bits import Words, pack_rows
from neuronkit.kernels.branch_and_bound import Objective, PackedItems, Stack, descend
from neuronkit.learn.cards.binning import (
    candidate_cuts,
    categories_by_rate,
    number_bins,
    without_codes,
)
from neuronkit.learn.cards.controls import Controls
from neuronkit.learn.registry import Progress

Item = Band | OneOf | Blank

# Each column offers its deciles, and the best of a fine grid. More items fit the training rows
# better, but overfit them and slow the proof.
EVEN_CUTS = 9
FINE_CUTS = 200
# Rarer blanks than this say too little to justify an item's "or blank".
COMMON_BLANKS = 0.05
# Words of work between two looks at Ctrl-C and the progress bar.
SLICE = 20_000_000
# Costs closer than this share of the largest possible cost are ties.
TIE = 1e-11
# The proof may use this share of the work. If it fails, the rest goes to proving lower bounds.
PROOF_SHARE = 2 / 3
# Those bounds, as shares of the best cost. A lower one prunes more, so is quicker to prove.
BOUNDS = (0.2, 0.35, 0.5, 0.6, 0.7, 0.8, 0.9)
# What a call from Python costs, in words.
CALL_OVERHEAD = 50_000


@dataclass(frozen=True)
class Candidates:
    items: list[Item]
    packed: PackedItems


def candidate_items(dataset: Dataset, controls: Controls) -> Candidates:
    """Each allowed column's items, without those that hold always, never or just as another."""
    columns, positive = dataset.columns(), dataset.answers == 1
    weights, row_weights = dataset.weights, dataset.row_weights
    layout = _Layout(positive, row_weights)
    items: list[Item] = []
    harms: list[Words] = []
    counts, gaps = [], []
    for name in dict.fromkeys([*controls.required, *controls.allowed(columns)]):
        offered = _column_items(name, columns[name], positive, weights, controls)
        distinct = layout.distinct_harms(offered, columns[name])
        if not distinct and name in controls.required:
            raise NeuronkitError(
                f'"{name}" is required, but it has no cut or category that splits the rows.'
            )
        if distinct:
            items += distinct
            harms += distinct.values()
            counts.append(len(distinct))
            gaps.append(layout.rows_where(dataset.unanswered(name)))
    if not items:
        raise NeuronkitError("No allowed column has a cut or a category that splits the rows.")
    laid_out = np.where(layout.order >= 0, row_weights[layout.order], 0.0).reshape(-1, 64)
    packed = PackedItems(
        harms=np.array(harms),
        columns=np.repeat(np.arange(len(counts), dtype=np.int64), counts),
        blanks=np.array(gaps),
        required_columns=len(controls.required),
        positive_words=-(-int(positive.sum()) // 64),
        floors=laid_out[:, 0].copy(),
        heavier=pack_rows((laid_out > laid_out[:, :1]).ravel()),
        weights=laid_out,
    )
    return Candidates(items, packed)


def item_groups(columns: Columns, items: Sequence[Item], controls: Controls) -> IntArray:
    """A number for each row, the same only for rows that no item can tell apart."""
    cuts: dict[str, set[float]] = {item.column: set() for item in items}
    for item in items:
        if isinstance(item, Band):
            cuts[item.column].update(cut for _, cut in item.bounds)

    codes = (
        column.codes + 1
        if isinstance(column := columns[name], Categories)
        else number_bins(column, at, controls.special.get(name, ()))
        for name, at in cuts.items()
    )
    return lookalike_groups(codes, row_count(columns))


class _Layout:
    """Rows by class, then by weight, so that a word's rows weigh about the same. -1 pads."""

    def __init__(self, positive: BoolArray, weights: FloatArray) -> None:
        by_weight = np.argsort(weights, kind="stable")
        classes = by_weight[positive[by_weight]], by_weight[~positive[by_weight]]
        self.order = np.concatenate(
            [np.pad(rows, (0, -len(rows) % 64), constant_values=-1) for rows in classes]
        )
        self._present = pack_rows(self.order >= 0)
        self._positive = pack_rows(positive[self.order]) & self._present

    def distinct_harms(self, items: Sequence[Item], column: Column) -> dict[Item, Words]:
        values = column[self.order]
        seen = {self._present.tobytes(), bytes(self._present.nbytes)}
        distinct = {}
        for item in items:
            holds = pack_rows(_holds(item, values)) & self._present
            if holds.tobytes() not in seen:
                seen.add(holds.tobytes())
                distinct[item] = holds ^ self._positive
        return distinct

    def rows_where(self, holds: BoolArray) -> Words:
        return pack_rows(holds[self.order]) & self._present


def _holds(item: Item, values: Column) -> BoolArray:
    match item, values:
        case OneOf() as group, Categories() as text:
            members = set(group.categories)
            chosen = [name in members for name in text.names]
            return np.array([*chosen, group.blank])[text.codes]
        case Band() as band, np.ndarray() as numbers:
            return band.encode(numbers)
    return blanks(values)


def _column_items(
    name: str, column: Column, positive: BoolArray, weights: FloatArray | None, controls: Controls
) -> list[Item]:
    blank_share = np.average(blanks(column), weights=weights)
    with_blank = (False, True) if blank_share >= COMMON_BLANKS else (False,)
    direction = controls.directions.get(name)
    if isinstance(column, Categories):
        groups = (
            _runs(column, weights, direction)
            if column.ordered
            else _category_groups(column, positive, weights)
        )
        chosen = [OneOf(name, group, blank) for blank in with_blank for group in groups]
        return [*chosen] if direction else [*chosen, Blank(name)]
    special = controls.special.get(name, ())
    cuts = controls.cuts.get(name) or _cuts(without_codes(column, special), positive, weights)
    bands: list[Band] = []
    for blank in with_blank:
        bands += [Band(name, at_least=cut, blank=blank) for cut in cuts if direction != "down"]
        bands += [Band(name, below=cut, blank=blank) for cut in cuts if direction != "up"]
    is_free = direction is None and name not in controls.cuts
    bands += [Band(name)] if is_free else []
    items: list[Item] = [band.but(other_than=tuple(special)) for band in bands]
    items += [Band(name, at_least=code, at_most=code) for code in special]
    return [*items, Blank(name)] if is_free else items


def _runs(
    column: Categories, weights: FloatArray | None, direction: str | None
) -> list[tuple[str, ...]]:
    """The ordered categories from some level up, and those under it."""
    ranks = np.where(column.codes < 0, np.nan, column.codes)
    starts = np.ceil(candidate_cuts(ranks, 2 * EVEN_CUTS, weights)).astype(int).tolist()
    higher = [column.names[start:] for start in starts if direction != "down"]
    return higher + [column.names[:start] for start in starts if direction != "up"]


def _cuts(values: FloatArray, positive: BoolArray, weights: FloatArray | None) -> list[float]:
    """Round numbers near the deciles, and the one that alone best tells the classes apart."""
    cuts = set(candidate_cuts(values, EVEN_CUTS, weights).tolist())
    fine = candidate_cuts(values, FINE_CUTS, weights)
    if len(fine) > EVEN_CUTS:
        cells = np.bincount(2 * number_bins(values, fine) + positive, weights, 2 * len(fine) + 4)
        running = cells.reshape(-1, 2)[:-1].cumsum(axis=0)
        sides = np.array([running[:-1], running[-1] - running[:-1]])
        impurity = (sides.prod(axis=2) / sides.sum(axis=2).clip(min=1e-300)).sum(axis=0)
        cuts.add(float(fine[impurity.argmin()]))
    return sorted(cuts)


def _category_groups(
    column: Categories, positive: BoolArray, weights: FloatArray | None
) -> list[tuple[str, ...]]:
    """Each category of a few, the riskiest so many of any number, and the rest beside each."""
    by_rate = categories_by_rate(column, positive.astype(np.intp), weights)
    sizes = np.bincount(column.codes + 1, weights, len(column.names) + 1)[1:][by_rate]
    ranks = np.arange(len(by_rate), dtype=np.float64)
    chosen = [ranks == rank for rank in ranks] if len(ranks) <= EVEN_CUTS + 1 else []
    chosen += [ranks >= cut for cut in candidate_cuts(ranks, EVEN_CUTS, sizes.astype(np.float64))]
    chosen += [*(~members for members in chosen), ranks >= 0]
    groups = (tuple(column.names[code] for code in np.sort(by_rate[members])) for members in chosen)
    return [group for group in dict.fromkeys(groups) if group]


@dataclass(frozen=True)
class Checklist:
    """Positive when at least `threshold` of `items` hold."""

    items: tuple[int, ...]
    threshold: int
    cost: float


NOTHING = Checklist((), 0, np.inf)


class ChecklistSearch:
    """A local search, then branch and bound (Land and Doig, 1960).

    After `run`, `best` is the cheapest list found and `finished` says whether that is proven.

    If it is not, no list costs less than `lower_bound`, and none made of only the first
    `columns_covered` columns is better than `best`.

    Work is counted in 64-row words, not seconds, so a result is the same on every machine.
    """

    def __init__(
        self,
        items: PackedItems,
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
        self.lower_bound = 0.0
        self.columns_covered = 0
        self._cut_off = False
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

    def run(self) -> Checklist:
        starts = self._grow()
        starts.sort(key=lambda start: start.cost)
        self._promote_columns(starts)
        for start in starts:
            self._consider(self._exchange(start, 2, self._proof_limit // 3))
        self.columns_covered = self._exhaust(np.inf, self._proof_limit)
        self.finished = not self._cut_off
        if not self.finished:
            self._consider(self._exchange(self.best, 1, None))
            self._raise_lower_bound()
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
        self.items = self.items._replace(
            columns=np.argsort(list(order))[columns], blanks=self.items.blanks[list(order)]
        )
        self._in_column_order = np.argsort(self.items.columns, kind="stable")

    def _exhaust(self, ceiling: float, limit: int) -> int:
        """Try every list under `ceiling` whose last column is the first not covered, and so on.

        Return how many columns were finished within the limit.
        """
        for last_column in range(self.columns_covered, len(self.items.blanks)):
            longest = min(self.max_items, last_column + 1)
            for size in range(max(1, self.items.required_columns), longest + 1):
                for threshold in range(1, size + 1):
                    bound = min(ceiling, self._to_beat(size))
                    self._consider(self._complete((), size, threshold, bound, limit, last_column))
                    if self._cut_off:
                        return last_column
        return len(self.items.blanks)

    def _raise_lower_bound(self) -> None:
        for ceiling in np.multiply(BOUNDS, self.best.cost).tolist():
            self._exhaust(ceiling, self.work_limit)
            if self._cut_off:
                return
            self.lower_bound = min(ceiling, self.best.cost)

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
        depth, lowered = 0 if bound >= 0 else -1, bound
        while depth >= 0 and (limit is None or self.work < limit):
            depth, lowered, work = descend(
                items, self.objective, stack, slots, required, depth, lowered, self._slack, SLICE
            )
            self.work += work + CALL_OVERHEAD + 8 * len(items.columns)
            if self.progress:
                self.progress(min(self.work, self.work_limit), self.work_limit)
        self._cut_off = depth >= 0
        if lowered == bound:
            return NOTHING
        return Checklist((*kept, *stack.best[:slots].tolist()), threshold, lowered + self._slack)
