"""Binning: a table's columns as small whole numbers, from which a card's bands are made."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import FloatArray, IntArray, as_decimals
from neuronkit.core.columns import Categories, Column, Columns
from neuronkit.core.inputs import row_count
from neuronkit.core.naming import category_key
from neuronkit.kernels.additive import DOWN, FREE, UNORDERED, UP, Bins, count_rows
from neuronkit.kernels.cuts import assign_bins, quantile_cuts, rate_roughness
from neuronkit.learn.cards.controls import Controls
from neuronkit.tables.meanings import numbered_order

# A column gets the square root of the rows as candidate cuts, within these bounds. More place a
# true step more exactly, but the search takes time in their square.
FEWEST_CUTS, MOST_CUTS = 20, 63
# Rarer categories than these share a bin.
MAX_CATEGORY_BINS = 100
# Numbered categories may be grades, or codes in no order, so the data are left to decide.
_NUMBERED_ORDERLY = 0.5
_SHAPES = {None: FREE, "up": UP, "down": DOWN}


@dataclass(frozen=True)
class BinnedTable:
    """`cuts` lie between a number column's bins, after which each `special` code has one.

    `category_bins` give each category's bin.
    `orderly` is each column's prior probability that neighbouring bins have similar effects.
    """

    columns: Columns
    names: tuple[str, ...]
    cuts: Mapping[str, FloatArray]
    special: Mapping[str, Sequence[float]]
    category_bins: Mapping[str, IntArray]
    orderly: FloatArray
    weights: FloatArray
    bins: Bins

    def codes_of(self, name: str, column: Column) -> IntArray:
        """The bins of other rows of a column. A category that these rows lack gets -1."""
        known = self.columns[name]
        if not (isinstance(known, Categories) and isinstance(column, Categories)):
            return number_bins(np.asarray(column), self.cuts[name], self.special.get(name, ()))
        bins = dict(zip(known.keys, self.category_bins[name].tolist(), strict=True))
        blank = self.bins.counts[self.names.index(name)]
        return np.array([*(bins.get(key, -1) for key in column.keys), blank])[column.codes]

    def without_rows(self) -> "BinnedTable":
        """Only what `codes_of` needs, so that keeping it does not keep the table in memory."""
        none = np.arange(0)
        columns = {name: column[none] for name, column in self.columns.items()}
        bins = self.bins._replace(codes=self.bins.codes[:, none])
        return replace(self, columns=columns, weights=np.zeros(0), bins=bins)


def bin_table(
    columns: Columns,
    weights: FloatArray | None,
    controls: Controls,
    chosen: Mapping[str, FloatArray] | None = None,
) -> BinnedTable:
    """A number column is cut at the user's cuts, or else those `chosen`, or else its quantiles."""
    given = {**(chosen or {}), **controls.own_cuts}
    n_rows = row_count(columns)
    codes = np.empty((len(columns), n_rows), np.uint8)
    cuts, category_bins, counts, shapes, orderly = {}, {}, [], [], []
    total = n_rows if weights is None else weights.sum()
    n_cuts = min(max(int(total**0.5), FEWEST_CUTS), MOST_CUTS)
    for (name, column), line in zip(columns.items(), codes, strict=True):
        if isinstance(column, Categories):
            groups = controls.category_groups(name)
            category_bins[name], count, curve_prior = (
                _bin_groups(column, groups, line)
                if groups
                else _bin_categories(column, weights, line)
            )
            shape = _SHAPES[controls.directions.get(name)] if curve_prior == 1 else UNORDERED
        else:
            values, special = np.array(as_decimals(column)), controls.special.get(name, ())
            ordinary = without_codes(values, special)
            if name in controls.own_cuts:
                cuts[name] = np.array(controls.own_cuts[name])
            elif chosen and name in chosen:
                own, low, high = chosen[name], np.fmin.reduce(ordinary), np.fmax.reduce(ordinary)
                cuts[name] = own[(low < own) & (own <= high)]
            else:
                cuts[name] = candidate_cuts(ordinary, n_cuts, weights)
            _assign(values, cuts[name], special, line)
            count, curve_prior = len(cuts[name]) + 1 + len(special), 1.0
            shape = _SHAPES[controls.directions.get(name)]
        orderly.append(curve_prior)
        shapes.append(shape)
        counts.append(count)
    weights = np.ones(n_rows) if weights is None else np.array(weights)
    rows = np.zeros((len(counts), max(counts) + 1))
    count_rows(codes, weights, rows)
    roughness = np.zeros_like(rows)
    for name, of_cuts in zip(columns, roughness, strict=True):
        if name in cuts and name not in given:
            rate_roughness(cuts[name], of_cuts)
    fixed = np.array([name in controls.bands for name in columns])
    specials = np.array([len(controls.special.get(name, ())) for name in columns], np.int64)
    costs = np.zeros(len(counts))
    bins = Bins(codes, np.array(counts), specials, np.array(shapes), fixed, rows, roughness, costs)
    return BinnedTable(
        columns,
        tuple(columns),
        cuts,
        controls.special,
        category_bins,
        np.array(orderly),
        weights,
        bins,
    )


def number_bins(
    values: FloatArray, cuts: Collection[float] | FloatArray, special: Sequence[float] = ()
) -> IntArray:
    """How many of the cuts each value reaches. The special codes follow, and then a blank."""
    bins = np.empty(len(values), np.uint8)
    _assign(np.array(values, np.float64), np.array(sorted(cuts), np.float64), special, bins)
    return bins.astype(np.int64)


def without_codes(values: FloatArray, special: Sequence[float]) -> FloatArray:
    """With blanks in place of the special codes."""
    return np.where(np.isin(values, special), np.nan, values) if special else values


def _assign(
    values: FloatArray, cuts: FloatArray, special: Sequence[float], bins: NDArray[np.uint8]
) -> None:
    assign_bins(values, cuts, bins)
    if special:
        bins[np.isnan(values)] += len(special)
    for at, code in enumerate(special, len(cuts) + 1):
        bins[values == code] = at


def _bin_groups(
    column: Categories, groups: Sequence[Sequence[str]], codes: NDArray[np.uint8]
) -> tuple[IntArray, int, float]:
    """As `_bin_categories`, for the user's groups. The categories in none make one more."""
    places = {
        category_key(name, column.cased): at for at, group in enumerate(groups) for name in group
    }
    bins = np.array([places.get(key, len(groups)) for key in column.keys], np.intp)
    count = len(groups) + int((bins[column.counts() > 0] == len(groups)).any())
    bins[bins == count] = -1
    codes[:] = np.append(bins, count)[column.codes]
    in_order = column.ordered and (np.diff(bins) >= 0).all()
    return bins, count, 1.0 if in_order else 0.0


def _bin_categories(
    column: Categories, weights: FloatArray | None, codes: NDArray[np.uint8]
) -> tuple[IntArray, int, float]:
    """Fill `codes`. Return each category's bin, the number of bins, and how `orderly` they are."""
    shifted = np.add(column.codes, 1, dtype=np.intp)
    rows = np.bincount(shifted, weights, len(column.names) + 1)[1:]
    if column.ordered and rows.any():
        return _bin_levels(column, rows, codes)
    present = (-rows).argsort(kind="stable")[: np.count_nonzero(rows)]
    count = max(1, min(len(present), MAX_CATEGORY_BINS))
    ranked, orderly = _ranked(column, present) if count == len(present) else (present[:count], 0.0)
    bins = np.full(len(rows) + 1, count - 1, np.uint8)
    bins[0] = count
    bins[1:][ranked] = np.arange(len(ranked))
    bins.take(shifted, out=codes)
    return np.where(rows > 0, bins[1:].astype(np.intp), -1), count, orderly


def _bin_levels(
    column: Categories, rows: IntArray, codes: NDArray[np.uint8]
) -> tuple[IntArray, int, float]:
    """Ordered categories keep their order. One that these rows lack joins the nearest."""
    present = np.flatnonzero(rows)
    count = min(len(present), MAX_CATEGORY_BINS)
    nearest = ((present[1:] + present[:-1]) / 2).searchsorted(np.arange(len(rows)))
    bins = nearest * count // len(present)
    codes[:] = np.append(bins, count)[column.codes]
    return bins, count, 1.0


def _ranked(column: Categories, present: IntArray) -> tuple[IntArray, float]:
    names = [column.names[at] for at in present]
    if order := numbered_order(names):
        return present[order], _NUMBERED_ORDERLY
    return present, 0.0


def candidate_cuts(values: FloatArray, count: int, weights: FloatArray | None = None) -> FloatArray:
    """At most `count` rising round numbers, near evenly spaced quantiles, for `value >= cut`.

    Each has observed values on both sides. A column with few values is cut at every gap.
    """
    if weights is None:
        ordered, weights = np.sort(values), np.ones(len(values))
    else:
        rows = np.argsort(values)
        rows = rows[weights[rows] > 0]
        ordered, weights = values[rows], weights[rows]
    cuts = np.empty(count)
    return cuts[: quantile_cuts(ordered, weights, cuts)]


def categories_by_rate(
    column: Categories, answers: IntArray, weights: FloatArray | None = None
) -> IntArray:
    """The codes that occur, from the lowest share of positive rows to the highest.

    Each category gets two pseudo-rows at the overall rate, so that one row is not an extreme.
    """
    cells = np.bincount(2 * (column.codes + 1) + answers, weights, 2 * len(column.names) + 2)
    positives, rows = cells[3::2], cells[2::2] + cells[3::2]
    present = np.flatnonzero(rows)
    rates = (positives + 2 * cells[1::2].sum() / cells.sum()) / (rows + 2)
    return present[np.argsort(rates[present], kind="stable")]
