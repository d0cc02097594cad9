"""A table as small whole numbers: the bins from which a scorecard's bands are made."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.core.columns import Categories, Columns
from neuronkit.kernels.binned import DOWN, FREE, UNORDERED, UP, Bins, count_bins
from neuronkit.kernels.cuts import assign_bins, rate_roughness
from neuronkit.learn.cards.controls import Controls
from neuronkit.learn.cards.cuts import candidate_cuts
from neuronkit.learn.cards.ranges import numbered_order, range_order

# A column gets the square root of the rows as candidate cuts, within these bounds.
FEWEST_CUTS, MOST_CUTS = 20, 63
# Rarer categories than these share a bin.
MAX_CATEGORY_BINS = 100
# Numbered categories may be grades, or codes in no order, so the data are left to decide.
_NUMBERED_ORDERLY = 0.5
_SHAPES = {None: FREE, "up": UP, "down": DOWN}


@dataclass(frozen=True)
class BinnedTable:
    """`cuts` lie between a number column's bins; `category_bins` give each category's bin.

    `orderly` is each column's prior chance that neighbouring bins have similar effects.
    """

    columns: Columns
    names: tuple[str, ...]
    cuts: Mapping[str, FloatArray]
    category_bins: Mapping[str, IntArray]
    orderly: FloatArray
    answers: FloatArray
    bins: Bins


def bin_table(
    columns: Columns,
    answers: FloatArray,
    weights: FloatArray | None,
    controls: Controls,
    chosen: Mapping[str, FloatArray] | None = None,
) -> BinnedTable:
    """A number column is cut at the user's cuts, or else those `chosen`, or else its quantiles."""
    given = {**(chosen or {}), **controls.cuts}
    codes = np.empty((len(columns), len(answers)), np.uint8)
    cuts, category_bins, counts, shapes, orderly = {}, {}, [], [], []
    total = len(answers) if weights is None else weights.sum()
    n_cuts = min(max(int(total**0.5), FEWEST_CUTS), MOST_CUTS)
    for (name, column), line in zip(columns.items(), codes, strict=True):
        if isinstance(column, Categories):
            category_bins[name], count, chance = _bin_categories(column, weights, line)
            shape = FREE if chance == 1 else UNORDERED
        else:
            values, own = np.array(column, np.float64), given.get(name)
            cuts[name] = candidate_cuts(values, n_cuts, weights) if own is None else np.array(own)
            assign_bins(values, cuts[name], line)
            count, chance = len(cuts[name]) + 1, 1.0
            shape = _SHAPES[controls.directions.get(name)]
        orderly.append(chance)
        shapes.append(shape)
        counts.append(count)
    weights = np.ones(len(answers)) if weights is None else np.array(weights)
    rows, positives = count_bins(codes, max(counts) + 1, weights, answers)
    roughness = np.zeros_like(rows)
    for name, line in zip(columns, roughness, strict=True):
        if name in cuts and name not in given:
            rate_roughness(cuts[name], line)
    bins = Bins(
        codes,
        weights,
        np.array(counts),
        np.array(shapes),
        rows,
        positives,
        roughness,
        np.zeros(len(counts)),
    )
    return BinnedTable(
        columns, tuple(columns), cuts, category_bins, np.array(orderly), answers, bins
    )


def _bin_categories(
    column: Categories, weights: FloatArray | None, codes: NDArray[np.uint8]
) -> tuple[IntArray, int, float]:
    """Fill `codes`. Return each category's bin, the number of bins, and how `orderly` they are."""
    shifted = np.add(column.codes, 1, dtype=np.intp)
    rows = np.bincount(shifted, weights, len(column.names) + 1)[1:]
    present = (-rows).argsort(kind="stable")[: np.count_nonzero(rows)]
    count = max(1, min(len(present), MAX_CATEGORY_BINS))
    ranked, orderly = _ranked(column, present) if count == len(present) else (present[:count], 0.0)
    bins = np.full(len(rows) + 1, count - 1, np.uint8)
    bins[0] = count
    bins[1:][ranked] = np.arange(len(ranked))
    bins.take(shifted, out=codes)
    return bins[1:], count, orderly


def _ranked(column: Categories, present: IntArray) -> tuple[IntArray, float]:
    names = [column.names[at] for at in present]
    if order := range_order(names):
        return present[order], 1.0
    if order := numbered_order(names):
        return present[order], _NUMBERED_ORDERLY
    return present, 0.0
