"""The items that a checklist may use, and their rows as bits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray
from neuronkit.core.columns import Categories, Column, Columns, blanks
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.features import Band, Blank, OneOf
from neuronkit.core.inputs import row_count
from neuronkit.data.dataset import lookalike_groups
from neuronkit.kernels.bits import Words, pack_rows
from neuronkit.kernels.checklist import PackedItems
from neuronkit.kernels.cuts import assign_bins
from neuronkit.learn.cards.controls import Controls
from neuronkit.learn.cards.cuts import candidate_cuts, categories_by_rate

Item = Band | OneOf | Blank

EVEN_CUTS = 9
FINE_CUTS = 200
# Rarer blanks than this say too little to justify an item's "or blank".
COMMON_BLANKS = 0.05


@dataclass(frozen=True)
class Candidates:
    items: list[Item]
    packed: PackedItems


def candidate_items(
    columns: Columns, positive: BoolArray, weights: FloatArray | None, controls: Controls
) -> Candidates:
    """Each allowed column's items, without those that hold always, never or just as another."""
    row_weights = np.ones(len(positive)) if weights is None else weights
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
            gaps.append(layout.blank_rows(columns[name]))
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


def item_groups(columns: Columns, items: Sequence[Item]) -> IntArray:
    """A number for each row, the same only for rows that no item can tell apart."""
    cuts: dict[str, set[float]] = {item.column: set() for item in items}
    for item in items:
        if isinstance(item, Band):
            cuts[item.column].update(cut for _, cut in item.bounds)
    codes = (
        column.codes + 1 if isinstance(column := columns[name], Categories) else _bins(column, at)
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

    def blank_rows(self, column: Column) -> Words:
        return pack_rows(blanks(column)[self.order]) & self._present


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
    if isinstance(column, Categories):
        groups = _category_groups(column, positive, weights)
        chosen = [OneOf(name, group, blank) for blank in with_blank for group in groups]
        return [*chosen, Blank(name)]
    cuts = controls.cuts.get(name) or _cuts(column, positive, weights)
    direction = controls.directions.get(name)
    items: list[Item] = []
    for blank in with_blank:
        items += [Band(name, at_least=cut, blank=blank) for cut in cuts if direction != "down"]
        items += [Band(name, below=cut, blank=blank) for cut in cuts if direction != "up"]
    if direction is None and name not in controls.cuts:
        items += [Blank(name), Band(name)]
    return items


def _cuts(values: FloatArray, positive: BoolArray, weights: FloatArray | None) -> list[float]:
    """Round numbers near the deciles, and the one that alone best tells the classes apart."""
    cuts = set(candidate_cuts(values, EVEN_CUTS, weights).tolist())
    fine = candidate_cuts(values, FINE_CUTS, weights)
    if len(fine) > EVEN_CUTS:
        cells = np.bincount(2 * _bins(values, fine) + positive, weights, 2 * len(fine) + 4)
        running = cells.reshape(-1, 2)[:-1].cumsum(axis=0)
        sides = np.array([running[:-1], running[-1] - running[:-1]])
        impurity = (sides.prod(axis=2) / sides.sum(axis=2).clip(min=1e-300)).sum(axis=0)
        cuts.add(float(fine[impurity.argmin()]))
    return sorted(cuts)


def _bins(values: FloatArray, cuts: FloatArray | set[float]) -> IntArray:
    bins = np.empty(len(values), np.uint8)
    assign_bins(np.array(values), np.array(sorted(cuts), np.float64), bins)
    return bins.astype(np.int64)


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
