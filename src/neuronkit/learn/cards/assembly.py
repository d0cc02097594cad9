"""From points per bin to the lines of a card, for any kind of outcome."""

import math
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray
from neuronkit.core.card import reachable_totals
from neuronkit.core.columns import Categories
from neuronkit.core.features import Band, Blank, Feature, OneOf
from neuronkit.core.inputs import Inputs
from neuronkit.core.layers import Layer
from neuronkit.core.network import Network
from neuronkit.core.readout import Readout
from neuronkit.data.dataset import Dataset
from neuronkit.kernels.additive import UNORDERED
from neuronkit.learn.cards.binning import BinnedTable
from neuronkit.learn.cards.scorecard_search import Points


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

    def network(self, readout: Readout, threshold: float = 0.0) -> Network:
        sources = range(len(self.weights))
        layer = Layer([readout.target], sources, [self.weights], [threshold], tolerance=0)
        return Network(self.inputs, (layer,), readout, "scorecard")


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
    return Assembly(inputs, weights, totals, *_scored_rows(table, points, inputs))


def _lines(
    table: BinnedTable, column: int, points: list[int], apart: FloatArray
) -> list[tuple[Feature, int]]:
    """A column's features and their points. `apart` is each bin's distance from the mean.

    What training never met, such as a blank or a new category, scores as the band nearest the mean.
    """
    name, bins = table.names[column], table.bins
    special = table.special.get(name, ())
    given = points[: -1 - len(special)]
    neutral = given[int(np.abs(apart[: len(given)] - 1e-9).argmin())]
    *of_codes, blank = (
        points[at] if bins.rows[column, at] else neutral for at in range(len(given), len(points))
    )
    # Bins with equal points share a line, if they are neighbours or have no order.
    line_of = list(accumulate((low != high for low, high in pairwise(given)), initial=0))
    if bins.fixed[column]:
        line_of = list(range(len(given)))
    elif bins.shapes[column] == UNORDERED:
        line_of = list(map(sorted(set(given)).index, given))
    starts = [line_of.index(line) for line in range(max(line_of) + 1)]
    worths = [given[start] for start in starts]
    for_blank = worths.index(blank) if blank in worths else None
    features: list[Feature]
    if isinstance(values := table.columns[name], Categories):
        members: list[list[str]] = [[] for _ in starts]
        for category, place in zip(values.names, table.category_bins[name].tolist(), strict=True):
            if place >= 0:
                members[line_of[place]].append(category)
        features = [
            OneOf(name, tuple(names), at == for_blank, at == worths.index(neutral))
            for at, names in enumerate(members)
        ]
    else:
        edges = [None, *(table.cuts[name][start - 1] for start in starts[1:]), None]
        features = [
            Band(name, at_least=low, below=high, blank=at == for_blank)
            for at, (low, high) in enumerate(pairwise(edges))
        ]
        features += [Band(name, at_least=code, at_most=code) for code in special]
    lines = list(zip(features, worths + of_codes, strict=True))
    return [*lines, (Blank(name), blank)] if for_blank is None else lines


def _scored_rows(table: BinnedTable, points: Points, inputs: Inputs) -> tuple[IntArray, BoolArray]:
    bins = table.bins
    scored, answered = (
        np.zeros(len(table.weights), np.intp),
        np.full(len(table.weights), inputs.answers_blank_rows),
    )
    for column, worth in points.items():
        scored += worth.take(bins.codes[column])
        answered |= bins.codes[column] != len(worth) - 1
    return scored, answered
