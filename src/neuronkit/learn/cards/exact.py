"""A table that follows a simple rule without exception gets that rule, with no shrinkage."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray, as_decimals
from neuronkit.kernels.additive import DOWN, UNORDERED, UP, count_rows
from neuronkit.kernels.bands import Limits
from neuronkit.kernels.cuts import cut_between
from neuronkit.kernels.losses import LogLoss, probabilities
from neuronkit.learn.cards.binning import BinnedTable, bin_table
from neuronkit.learn.cards.controls import Controls
from neuronkit.learn.cards.scorecard_search import Candidate, CardSearch, Points

# Among enough cards, one fits any labels. So an exact card is believed only if the possible
# labellings are 20 times the cards of its size, and those cards number at most a million times
# the tenth root of the labellings, since strong columns make luck easier.
_LUCK, _FEW_CARDS, _ROOT = 1 / 20, 1e6, 10
# A worked example is too short to rule out luck, and a truth table leaves no new row to get wrong.
_EXAMPLE_ROWS, _LENIENT_LUCK = 16, 1e3
# Answers this far from 0 and 1 keep the logits finite.
_DOUBT = 1e-4
# A table within these bounds gets several tries at each size of card.
_FEW_ROWS, _FEW_COLUMNS, _TRIES = 200, 50, 8
_FEW_VALUES = 101


def looks_clean(table: BinnedTable, answers: FloatArray, odds: FloatArray) -> bool:
    """Whether the reference model leaves so few rows out of order that an exact rule may exist."""
    positive, weights = answers > 0, table.weights
    mixed = (odds >= odds[positive].min()) & (odds <= odds[~positive].max())
    return bool(weights[mixed].sum() <= 30 + 0.25 * weights.sum())


def exact_card(
    table: BinnedTable, answers: FloatArray, controls: Controls, search: CardSearch
) -> tuple[BinnedTable, Points] | None:
    """The card of fewest cuts found to get every row right, unless chance could explain it."""
    edges = {
        name: _with_class_edges(as_decimals(np.asarray(table.columns[name])), answers > 0, cuts)
        for name, cuts in table.cuts.items()
        if name not in controls.own_cuts
    }
    table = bin_table(table.columns, table.weights, controls, edges)
    softened = _DOUBT + (1 - 2 * _DOUBT) * answers
    small = len(answers) <= _FEW_ROWS and len(table.names) <= _FEW_COLUMNS

    def attempt(max_cuts: int) -> Points | None:
        limits = Limits(max_cuts, 0.01, 1e-9, search.limits.max_points, 0.0, turn_cost=0.1)
        weights = table.weights
        for _ in range(_TRIES if small else 1):
            bins = table.bins._replace(rows=np.zeros_like(table.bins.rows))
            count_rows(bins.codes, weights, bins.rows)
            loss = LogLoss(softened, weights)
            sized = replace(search, bins=bins, loss=loss, limits=limits, tried={})
            card = sized.best()
            if points := _least_points(table, answers, sized, card):
                return points
            # Rows that are still wrong count for more next time, as in boosting.
            weights = weights * (1 + 2 * np.abs(answers - probabilities(card.draft.predictions)))
        return None

    fewest = max(1, int(search.required.sum()))
    most = min(search.limits.max_cuts, int(table.bins.counts.sum()))
    while most and _spare_evidence(table, answers, most) < 0:
        most -= 1
    largest = attempt(most) if most >= fewest else None
    # A small card can succeed where a large one went astray, but each try takes time.
    if not largest and not small:
        return None
    points = next(filter(None, map(attempt, range(fewest, most))), largest)
    return (table, points) if points and _credible(table, answers, points) else None


def _with_class_edges(values: FloatArray, positive: BoolArray, cuts: FloatArray) -> FloatArray:
    """Add cuts where each class starts and ends, which is where an AND or an OR would cut.

    A column with few values is cut at every gap.
    """
    levels = np.unique(values[~np.isnan(values)])
    if len(levels) <= _FEW_VALUES:
        return np.array([cut_between(levels, gap - 1, gap) for gap in range(1, len(levels))])
    gaps = set()
    for members in (values[positive], values[~positive]):
        gaps.add(int(levels.searchsorted(np.fmin.reduce(members))))
        gaps.add(int(levels.searchsorted(np.fmax.reduce(members))) + 1)
    gaps -= set(levels.searchsorted(cuts).tolist())
    added = [cut_between(levels, gap - 1, gap) for gap in gaps if 0 < gap < len(levels)]
    return np.sort(np.append(cuts, added))


def _spare_evidence(table: BinnedTable, answers: FloatArray, cuts: int) -> float:
    """The log of the most cards that may be searched, less that of the ways to choose the cuts."""
    bins = table.bins
    candidates = int(np.count_nonzero(bins.rows)) - len(bins.rows)
    rows = bins.rows[0].sum()
    labellings = _log_choose(rows, float((table.weights * answers).sum()))
    luck = _LENIENT_LUCK if _is_example(table) else _LUCK
    allowed = min(math.log(luck) + labellings, math.log(_FEW_CARDS) + labellings / _ROOT)
    return allowed - _log_choose(candidates, min(cuts, candidates // 2))


def _is_example(table: BinnedTable) -> bool:
    """Whether the table is a worked example, or as full as a truth table."""
    rows = table.bins.rows
    candidates = np.count_nonzero(rows) - len(rows)
    return bool(rows[0].sum() <= _EXAMPLE_ROWS or candidates <= math.log2(2 * rows[0].sum()))


def _credible(table: BinnedTable, answers: FloatArray, points: Points) -> bool:
    """Count the ways to choose the points and to group the categories, beside the cuts."""
    cuts, choices = 0, 0.0
    for column, worth in points.items():
        if table.bins.shapes[column] == UNORDERED:
            groups = len(set(worth[:-1].tolist()))
            choices += (len(worth) - 1 - groups) * math.log(groups)
        cuts += len(set(worth[table.bins.rows[column, : len(worth)] > 0].tolist())) - 1
    if not _is_example(table):
        choices += cuts * math.log(max(worth.max() for worth in points.values()))
    return choices <= _spare_evidence(table, answers, cuts)


def _log_choose(total: float, chosen: float) -> float:
    return math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)


def _least_points(
    table: BinnedTable, answers: FloatArray, search: CardSearch, card: Candidate
) -> Points | None:
    """The smallest whole points with which the card's bands separate the classes, if any do."""
    bands = {
        column: np.unique(effects, return_inverse=True)[1]
        for column, effects in search.effects(card).items()
    }
    # Rows in the same bands have the same odds, so one row can stand for them all.
    _, examples, cell_of = np.unique(card.draft.predictions, return_index=True, return_inverse=True)
    if not bands or (answers != answers[examples][cell_of]).any():
        return None
    import highspy

    solver = highspy.Highs()
    solver.silent()
    solver.setOptionValue("mip_max_nodes", 1000)
    worth = {
        column: [solver.addIntegral(0, search.limits.max_points, 1) for _ in range(band.max() + 1)]
        for column, band in bands.items()
    }
    threshold = solver.addIntegral(1)
    for row in examples:
        total = solver.qsum(
            worth[at][band[table.bins.codes[at, row]]] for at, band in bands.items()
        )
        solver.addConstr(total >= threshold if answers[row] else total <= threshold - 1)
    for column, points in worth.items():
        if search.required[column]:
            solver.addConstr(points[-1] >= points[0] + 1)
        if table.bins.shapes[column] in (UP, DOWN):
            for lower, higher in pairwise(points):
                solver.addConstr(higher >= lower)
    solver.run()
    if not solver.getSolution().value_valid:
        return None
    solved = {at: np.rint(solver.vals(worth[at])).astype(np.int64)[bands[at]] for at in bands}
    return {at: points - points.min() for at, points in solved.items() if np.ptp(points)}
