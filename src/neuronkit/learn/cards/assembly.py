"""From points per bin to the lines of a card, for any kind of outcome."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray
from neuronkit.core.card import reachable_totals
from neuronkit.core.columns import Categories
from neuronkit.core.features import Band, Blank, Feature, OneOf
from neuronkit.core.inputs import Inputs
from neuronkit.data.dataset import Dataset
from neuronkit.kernels.additive import UNORDERED
from neuronkit.learn.cards.binning import BinnedTable
from neuronkit.learn.cards.search import Points


class Assembly(NamedTuple):
    """A card without its threshold or risks.

    `totals` are those that it can reach. `scored` is each training row's, and `answered` says
    whether the row gets a prediction.
    """

    inputs: Inputs
    weights: tuple[int, ...]
    totals: FloatArray
    scored: IntArray
    answered: BoolArray


def assemble(dataset: Dataset, table: BinnedTable, points: Points) -> Assembly:
    """The card's lines, with the column whose points vary most first."""
    divisor = math.gcd(*(worth for bins in points.values() for worth in bins.tolist())) or 1
    points = {column: bins // divisor for column, bins in points.items()}
    variances, lines = {}, {}
    for column, bins in points.items():
        rows = table.bins.rows[column, : len(bins)]
        apart = bins - bins @ rows / rows.sum()
        variances[column] = round(float(apart**2 @ rows), 6)
        lines[column] = _lines(table, column, bins.tolist(), apart)
    order = sorted(points, key=lambda column: (-variances[column], column))
    features, weights = zip(*(line for column in order for line in lines[column]), strict=True)
    specs = [dataset.spec(table.names[at], table.columns[table.names[at]]) for at in order]
    totals = reachable_totals(bins.tolist() for bins in points.values())
    inputs = Inputs(specs, features, dataset.order)
    return Assembly(inputs, weights, totals, *_scored_rows(table, points))


def _lines(
    table: BinnedTable, column: int, points: list[int], apart: FloatArray
) -> list[tuple[Feature, int]]:
    """A column's features and their points. `apart` is each bin's distance from the mean.

    What training never met, a blank or a new category, joins the band nearest the mean.
    """
    name, fixed = table.names[column], table.bins.fixed[column]
    *given, blank = points
    neutral = given[int(np.abs(apart[:-1] - 1e-9).argmin())]
    if not table.bins.rows[column, len(given)]:
        blank = neutral
    values = table.columns[name]
    if isinstance(values, Categories):
        bins, present = table.category_bins[name].tolist(), np.flatnonzero(values.counts()).tolist()
        ordered = table.bins.shapes[column] != UNORDERED
        # Bins with equal points share a line, unless the user has fixed the groups.
        line_of = list(range(len(given))) if fixed else given
        groups: dict[int, list[str]] = {
            line: [] for line in (line_of if ordered else sorted(line_of))
        }
        for code in sorted(present, key=bins.__getitem__) if ordered else present:
            groups[line_of[bins[code]]].append(values.names[code])
        worths = [given[line] if fixed else line for line in groups]
        for_blank = worths.index(blank) if blank in given else None
        lines: list[tuple[Feature, int]] = [
            (OneOf(name, tuple(names), at == for_blank, at == worths.index(neutral)), worths[at])
            for at, names in enumerate(groups.values())
        ]
    else:
        starts = [0, *(at for at in range(1, len(given)) if fixed or given[at] != given[at - 1])]
        edges = [None, *(table.cuts[name][at - 1] for at in starts[1:]), None]
        home = next((start for start in starts if given[start] == blank), None)
        lines = [
            (Band(name, at_least=low, below=high, blank=start == home), given[start])
            for start, (low, high) in zip(starts, pairwise(edges), strict=True)
        ]
    return lines if blank in given else [*lines, (Blank(name), blank)]


def _scored_rows(table: BinnedTable, points: Points) -> tuple[IntArray, BoolArray]:
    bins = table.bins
    scored, answered = np.zeros(len(table.weights), np.intp), np.zeros(len(table.weights), bool)
    for column, worth in points.items():
        scored += worth.take(bins.codes[column])
        answered |= bins.codes[column] != len(worth) - 1
    return scored, answered
