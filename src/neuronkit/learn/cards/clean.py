"""A table that follows a simple rule without exception gets that rule, with no shrinkage."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray
from neuronkit.kernels.binned import DOWN, UP, count_bins
from neuronkit.kernels.cuts import round_cut
from neuronkit.learn.cards.bins import BinnedTable, bin_table
from neuronkit.learn.cards.controls import Controls
from neuronkit.learn.cards.search import Candidate, CardSearch, Points

# Cards of the size found may outnumber the ways to deal out the labels by this factor. Beyond
# it, one of them would fit any labels; below 1, not even six rows could show a rule.
_LENIENCY = 1000
# Answers this far from 0 and 1 keep the log odds finite.
_DOUBT = 1e-4


def looks_clean(table: BinnedTable, chances: FloatArray) -> bool:
    """Whether the smooth model leaves so few rows out of order that an exact rule may exist."""
    positive, weights = table.answers > 0, table.bins.weights
    mixed = (chances >= chances[positive].min()) & (chances <= chances[~positive].max())
    return bool(weights @ mixed <= 30 + 0.1 * weights.sum())


def exact_card(
    table: BinnedTable, controls: Controls, search: CardSearch
) -> tuple[BinnedTable, Points] | None:
    """The card of fewest cuts found to get every row right, unless chance could explain it."""
    edges = {
        name: _with_class_edges(np.asarray(table.columns[name]), table.answers > 0, cuts)
        for name, cuts in table.cuts.items()
        if name not in controls.cuts
    }
    table = bin_table(table.columns, table.answers, table.bins.weights, controls, edges)
    bins = table.bins
    softened = _DOUBT + (1 - 2 * _DOUBT) * table.answers
    _, positives = count_bins(bins.codes, bins.rows.shape[1], bins.weights, softened)

    def attempt(max_cuts: int) -> Points | None:
        limits = search.limits._replace(max_cuts=max_cuts, cut_cost=0.01, min_rows=1e-9)
        sized = replace(search, bins=bins._replace(positives=positives), limits=limits, tried={})
        return _least_points(table, sized, sized.best())

    fewest = max(1, int(search.required.sum()))
    most = min(search.limits.max_cuts, _most_credible_cuts(table))
    if most < fewest or not (largest := attempt(most)):
        return None
    return table, next(filter(None, map(attempt, range(fewest, most))), largest)


def _with_class_edges(values: FloatArray, positive: BoolArray, cuts: FloatArray) -> FloatArray:
    """Add cuts where each class starts and ends, which is where an AND or an OR would cut."""
    levels = np.unique(values[~np.isnan(values)])
    if len(levels) - 1 <= len(cuts):
        return cuts
    gaps = set()
    for members in (values[positive], values[~positive]):
        gaps.add(int(levels.searchsorted(np.fmin.reduce(members))))
        gaps.add(int(levels.searchsorted(np.fmax.reduce(members))) + 1)
    gaps -= set(levels.searchsorted(cuts).tolist())
    added = [round_cut(levels[gap - 1], levels[gap]) for gap in gaps if 0 < gap < len(levels)]
    return np.sort(np.append(cuts, added))


def _most_credible_cuts(table: BinnedTable) -> int:
    bins = table.bins
    rows, positives = bins.rows[0].sum(), bins.positives[0].sum()
    candidates = int(np.count_nonzero(bins.rows)) - len(bins.rows)
    allowance = _log_choose(rows, positives) + math.log(_LENIENCY)
    cuts = 0
    while cuts < candidates and _log_choose(candidates, cuts + 1) <= allowance:
        cuts += 1
    return cuts


def _log_choose(total: float, chosen: float) -> float:
    return math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)


def _least_points(table: BinnedTable, search: CardSearch, card: Candidate) -> Points | None:
    """The smallest whole points with which the card's bands separate the classes, if any do."""
    bands = {
        column: np.unique(effects, return_inverse=True)[1]
        for column, effects in search.effects(card).items()
    }
    # Rows in the same bands have the same odds, so one row can stand for them all.
    _, examples, cell_of = np.unique(card.draft.odds, return_index=True, return_inverse=True)
    if not bands or (table.answers != table.answers[examples][cell_of]).any():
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
        solver.addConstr(total >= threshold if table.answers[row] else total <= threshold - 1)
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
