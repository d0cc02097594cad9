"""What happened at each total of a card, and in the few risk groups that pool its totals."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.core.network import Network
from neuronkit.core.outputs import Outcome
from neuronkit.core.readout import LabelValue
from neuronkit.evaluation.metrics import Estimate, Sample
from neuronkit.evaluation.predictions import Predictions
from neuronkit.evaluation.results import Results, direction
from neuronkit.evaluation.sections import interval_text
from neuronkit.explain.text import chance_text, percent, round_step, short

# Cox's (1957) four groups lose the least information about a normal score.
_GROUP_ENDS = (0.164, 0.5, 0.836)
# With no more totals than this, as on a checklist, each is a group of its own.
_FEW_TOTALS = 6
# A threshold with less than this share of the rows on one side makes no group.
_LEAST_GROUP = 0.01

# More totals than this, as on a lender's scale, are listed in half as many bands.
_MOST_LISTED_TOTALS = 80

Shown = Callable[[float], str]


@dataclass(frozen=True)
class Observed:
    """What happened to the rows with one total, or with about one risk.

    `rate` is the share of positive rows, or the mean of a number. `risk` is what was foretold.
    Where a card has too many totals to list, these rows have those from `total` to `last_total`.
    """

    rows: int
    rate: Estimate
    risk: float | None
    total: float | None = None
    last_total: float | None = None

    def cells(self, shown: Shown, foretold: str) -> dict[str, str]:
        return {
            **({} if self.total is None else {"total": _span(self.total, self.last_total)}),
            "rows": f"{self.rows:,}",
            "observed": shown(self.rate.value),
            "95% interval": interval_text(self.rate, shown),
            **({} if self.risk is None else {f"card's {foretold}": shown(self.risk)}),
        }


@dataclass(frozen=True)
class SurvivalCurve:
    """The Kaplan-Meier share `free` of the event at round `times`, and rows `at_risk` at `ticks`.

    It stops where the rows' follow-up does.
    """

    times: tuple[float, ...]
    free: tuple[Estimate, ...]
    ticks: tuple[float, ...]
    at_risk: tuple[int, ...]

    def cells(self) -> dict[str, str]:
        free = {at: chance_text(one.value) for at, one in zip(self.times, self.free, strict=True)}
        pairs = zip(self.ticks, self.at_risk, strict=True)
        return {short(tick): f"{free.get(tick, '-')} ({rows:,})" for tick, rows in pairs}


@dataclass(frozen=True)
class RiskGroup:
    """The totals from `low` to `high`, their `share` of the rows, and what happened to those.

    `prediction` is None if the totals differ in it, and `observed` if no row has them.
    """

    low: float
    high: float
    share: float
    prediction: LabelValue | None
    observed: Observed | None
    curve: SurvivalCurve | None = None

    @property
    def span(self) -> str:
        return _span(self.low, self.high)

    def cells(self, shown: Shown, foretold: str) -> dict[str, str]:
        return {
            "total": self.span,
            **({} if self.prediction is None else {"predicts": str(self.prediction)}),
            "share": percent(self.share, 0),
            **(self.observed.cells(shown, foretold) if self.observed else {"rows": "0"}),
        }


def observed_in(found: Predictions, kind: type[Results], total: float | None = None) -> Observed:
    expected = found.expected
    risk = None if expected is None else float(np.average(expected, weights=found.sample.weights))
    return Observed(found.sample.n_rows, kind.observed(found), risk, total)


def by_total(card: Network, found: Predictions, kind: type[Results]) -> tuple[Observed, ...]:
    """What was observed at each total that some row scored."""
    totals = found.scores * direction(card) + 0.0
    distinct = np.unique(totals)
    if len(distinct) <= _MOST_LISTED_TOTALS:
        return tuple(observed_in(found[totals == one], kind, one) for one in distinct.tolist())
    bands = totals // round_step(2 * np.ptp(distinct) / _MOST_LISTED_TOTALS)
    return tuple(
        replace(
            observed_in(found[rows], kind, float(totals[rows].min())),
            last_total=float(totals[rows].max()),
        )
        for rows in (bands == band for band in np.unique(bands))
    )


def at_totals(
    card: Network, totals: FloatArray, like: Predictions, kind: type[Results]
) -> Predictions:
    """The card's predictions at these totals. The answers are those of `like`, in turn."""
    truth, answered = like.truth[np.arange(len(totals)) % len(like)], np.ones(len(totals), bool)
    made = kind.predict(card, Outcome(totals[:, None], answered, card.layers[-1]), truth)
    return Predictions(truth, answered, Sample(np.ones(len(totals))), **made)


def on_scale_of(
    card: Network, totals: FloatArray, held_out: Predictions, kind: type[Results]
) -> Predictions:
    """Held-out predictions, each with that one of the final card's `totals` that says the same.

    Each fold's card has points of its own. A row takes the total with the same prediction and
    the nearest risk, which does not depend on the row's own answer.
    """
    scale = at_totals(card, totals[:: direction(card)], held_out, kind)
    scores, expected = np.zeros(len(held_out)), held_out.values["expected"]
    decided, own = (
        np.zeros(len(one), np.intp) if one.decided is None else one.decided
        for one in (held_out, scale)
    )
    for label in np.unique(decided):
        alike = scale[own == label] if label in own else scale
        risks, rows = alike.values["expected"], decided == label
        scores[rows] = alike.scores[np.searchsorted((risks[1:] + risks[:-1]) / 2, expected[rows])]
    return replace(held_out, scores=scores, folds=None)


def risk_groups(
    network: Network,
    totals: FloatArray,
    shares: FloatArray,
    found: Predictions,
    kind: type[Results],
) -> tuple[RiskGroup, ...]:
    """`totals` and their `shares` of some population decide the groups, and `found` fills them."""
    card = network.card
    assert card is not None
    starts = _group_starts(totals, shares, card.thresholds, card.totals)
    reachable = np.union1d(card.totals, totals)
    places = np.searchsorted(starts, found.scores * direction(network), "right")
    weights, groups = found.sample.weights, []
    for place, (start, end) in enumerate(pairwise([-np.inf, *starts, np.inf])):
        low, high = reachable[(reachable >= start) & (reachable < end)][[0, -1]].tolist()
        same = card.labels and card.rung(low) == card.rung(high)
        rows = places == place
        groups.append(
            RiskGroup(
                low,
                high,
                float(weights[rows].sum() / weights.sum()),
                card.labels[card.rung(low)] if same else None,
                observed_in(found[rows], kind) if rows.any() else None,
                kind.curve(found[rows]) if rows.any() else None,
            )
        )
    return tuple(groups)


def nearest_cuts(shares: FloatArray, wanted: FloatArray) -> IntArray:
    """For each wanted share, the position that has most nearly that share before it."""
    before = shares.cumsum()[:-1] / shares.sum()
    if not len(before):
        return np.zeros(0, np.intp)
    return np.unique(1 + abs(before[:, None] - wanted).round(9).argmin(axis=0))


def _span(low: float, high: float | None) -> str:
    return short(low) if high is None or high == low else f"{short(low)} to {short(high)}"


def _group_starts(
    totals: FloatArray, shares: FloatArray, thresholds: tuple[float, ...], reachable: FloatArray
) -> FloatArray:
    """The lowest total of each group but the first. A threshold replaces the cut nearest to it."""
    if len(totals) <= _FEW_TOTALS:
        starts = totals[1:].copy()
        for threshold in thresholds:
            if totals[0] < threshold <= totals[-1]:
                starts[np.searchsorted(starts, threshold)] = threshold
        return starts
    wanted, kept = list(_GROUP_ENDS), []
    for threshold in thresholds:
        below = shares[totals < threshold].sum() / shares.sum()
        if _LEAST_GROUP <= below <= 1 - _LEAST_GROUP:
            kept.append(reachable[np.searchsorted(reachable, threshold)])
            if wanted:
                wanted.pop(int(abs(np.array(wanted) - below).argmin()))
    return np.union1d(totals[nearest_cuts(shares, np.array(wanted))], kept)
