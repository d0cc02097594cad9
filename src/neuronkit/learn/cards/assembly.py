"""From points per bin to a scorecard with its bands, risks and threshold."""

import math
from itertools import pairwise

import numpy as np

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.core.columns import Categories
from neuronkit.core.features import Band, Blank, Feature, OneOf
from neuronkit.core.inputs import Inputs
from neuronkit.core.layers import Layer
from neuronkit.core.network import Network
from neuronkit.data.dataset import Dataset
from neuronkit.kernels.binned import UNORDERED
from neuronkit.learn.cards.bins import BinnedTable
from neuronkit.learn.cards.calibration import (
    answered_counts,
    fit_risks,
    reachable_totals,
    rows_by_total,
)
from neuronkit.learn.cards.decision import DecisionRule
from neuronkit.learn.cards.search import Points


def assemble(
    dataset: Dataset,
    table: BinnedTable,
    points: Points,
    expected: FloatArray,
    decision: DecisionRule,
) -> tuple[Network, float]:
    """The card, its weightiest column first, and the mean log loss of its risks in training.

    The risks are fitted to each row's `expected` answer.
    """
    divisor = math.gcd(*(worth for bins in points.values() for worth in bins.tolist())) or 1
    points = {column: bins // divisor for column, bins in points.items()}
    sways, lines = {}, {}
    for column, bins in points.items():
        rows = table.bins.rows[column, : len(bins)]
        apart = bins - bins @ rows / rows.sum()
        sways[column] = round(float(apart**2 @ rows), 6)
        lines[column] = _lines(table, column, bins.tolist(), apart)
    order = sorted(points, key=lambda column: (-sways[column], column))
    features, weights = zip(*(line for column in order for line in lines[column]), strict=True)

    totals = reachable_totals(bins.tolist() for bins in points.values())
    scored, counts = _scored_rows(table, points)
    risks = fit_risks(totals, *rows_by_total(totals, scored, expected, counts))
    positives, negatives = rows_by_total(totals, scored, table.answers, counts)
    threshold = decision.threshold(totals, risks, positives, negatives)
    loss = -(positives @ np.log(risks) + negatives @ np.log1p(-risks))

    specs = [dataset.spec(table.names[at], table.columns[table.names[at]]) for at in order]
    inputs = Inputs(specs, features, dataset.order)
    layer = Layer([dataset.target.name], range(len(weights)), [weights], [threshold], tolerance=0)
    network = Network(inputs, (layer,), dataset.readout(), "scorecard")
    return network.with_risks(totals, risks), float(loss / (positives + negatives).sum())


def _lines(
    table: BinnedTable, column: int, points: list[int], apart: FloatArray
) -> list[tuple[Feature, int]]:
    """A column's features and their points. `apart` is each bin's distance from the mean.

    What training never met, a blank or a new category, joins the band nearest the mean.
    """
    name = table.names[column]
    *given, blank = points
    neutral = given[int(np.abs(apart[:-1] - 1e-9).argmin())]
    if not table.bins.rows[column, len(given)]:
        blank = neutral
    values = table.columns[name]
    if isinstance(values, Categories):
        bins, present = table.category_bins[name].tolist(), np.flatnonzero(values.counts()).tolist()
        ordered = table.bins.shapes[column] != UNORDERED
        groups: dict[int, list[str]] = {
            worth: [] for worth in (given if ordered else sorted(given))
        }
        for code in sorted(present, key=bins.__getitem__) if ordered else present:
            groups[given[bins[code]]].append(values.names[code])
        lines: list[tuple[Feature, int]] = [
            (OneOf(name, tuple(names), worth == blank, worth == neutral), worth)
            for worth, names in groups.items()
        ]
    else:
        starts = [0, *(at for at in range(1, len(given)) if given[at] != given[at - 1])]
        edges = [None, *(table.cuts[name][at - 1] for at in starts[1:]), None]
        home = next((start for start in starts if given[start] == blank), None)
        lines = [
            (Band(name, at_least=low, below=high, blank=start == home), given[start])
            for start, (low, high) in zip(starts, pairwise(edges), strict=True)
        ]
    return lines if blank in given else [*lines, (Blank(name), blank)]


def _scored_rows(table: BinnedTable, points: Points) -> tuple[IntArray, FloatArray]:
    """Each row's total, and how much it counts towards the risks."""
    bins = table.bins
    scored, answered = np.zeros(len(table.answers), np.intp), np.zeros(len(table.answers), bool)
    for column, worth in points.items():
        scored += worth.take(bins.codes[column])
        answered |= bins.codes[column] != len(worth) - 1
    return scored, answered_counts(answered, table.answers, bins.weights)
