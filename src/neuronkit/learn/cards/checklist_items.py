"""The items that a checklist may use, laid out as the two searches need them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray
from neuronkit.core.columns import Categories, Column, blanks
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.features import Band, Blank, OneOf
from neuronkit.data.dataset import Dataset, lookalike_groups
from neuronkit.kernels.bits import Words, pack_rows
from neuronkit.kernels.branch_and_bound import PackedItems
from neuronkit.kernels.column_sets import BinnedItems
from neuronkit.kernels.lanes import LANES
from neuronkit.learn.cards.binning import (
    candidate_cuts,
    categories_by_rate,
    number_bins,
    without_codes,
)
from neuronkit.learn.cards.controls import Controls

Item = Band | OneOf | Blank

# Each column offers its deciles, and the best of a fine grid. More items fit the training rows
# better, but overfit them and slow the proof.
EVEN_CUTS = 9
FINE_CUTS = 200
# Rarer blanks than this say too little to justify an item's "or blank".
COMMON_BLANKS = 0.05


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


def binned_items(dataset: Dataset, items: Sequence[Item], controls: Controls) -> BinnedItems:
    """The same items for `search_sets`. Rows that none tells apart are merged; errors cost 1."""
    by_column: dict[str, dict[int, Item]] = {}
    for number, item in enumerate(items):
        by_column.setdefault(item.column, {})[number] = item
    bins, tables = zip(
        *(_item_bins(dataset, name, [*own.values()], controls) for name, own in by_column.items()),
        strict=True,
    )
    blocks, bin_counts = -(-max(map(len, tables)) // LANES), [table.shape[1] for table in tables]
    holds = np.zeros((len(tables), blocks, max(bin_counts), LANES))
    choices = np.full((len(tables), blocks, 2 * LANES), -1)
    for column, (own, table) in enumerate(zip(by_column.values(), tables, strict=True)):
        used, lane_of = np.bincount(bins[column]) > 0, dict[bytes, int]()
        for number, ticks in zip(own, table, strict=True):
            opposite = lane_of.get((~ticks[used]).tobytes())
            if opposite is None:
                block, lane = divmod(lane_of.setdefault(ticks[used].tobytes(), len(lane_of)), LANES)
                choices[column, block, lane], holds[column, block, : len(ticks), lane] = (
                    number,
                    ticks,
                )
            else:
                choices[column, opposite // LANES, LANES + opposite % LANES] = number
    groups = lookalike_groups(bins, len(dataset))
    by_class = np.array(
        [np.bincount(groups, dataset.row_weights * (dataset.answers == c)) for c in (0, 1)]
    )
    merged = np.array(bins).take(_one_row_each(groups), axis=1)
    return BinnedItems(merged, np.array(bin_counts), holds, choices, *by_class)


def _item_bins(
    dataset: Dataset, name: str, items: Sequence[Item], controls: Controls
) -> tuple[NDArray[np.uint16], BoolArray]:
    """Each row's bin, and whether each item holds in each bin. Bin 0 is for unanswered rows."""
    column = dataset.columns()[name]
    if isinstance(column, Categories):
        codes: IntArray = column.codes.astype(np.int64) + 1
    else:
        cuts = {cut for item in items if isinstance(item, Band) for _, cut in item.bounds}
        codes = number_bins(column, cuts, controls.special.get(name, ()))
    rows = _one_row_each(codes)
    ticks, answered = (
        np.array([_holds(item, column[rows]) for item in items]),
        ~dataset.unanswered(name)[rows],
    )
    bins = (lookalike_groups(ticks, len(rows)) + 1) * answered
    table = np.zeros((len(items), bins.max() + 1), bool)
    table[:, bins] = ticks
    return bins.astype(np.uint16)[codes], table


def _one_row_each(codes: IntArray) -> IntArray:
    """A row with each code. Row 0 stands in for a code that none has."""
    rows = np.zeros(codes.max() + 1, np.int64)
    rows[codes] = np.arange(len(codes))
    return rows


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
