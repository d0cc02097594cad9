"""The results of predicting a time to an event, where some rows are censored.

An answer is the time of the event, or minus the time of censoring. At a tie the event comes first.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.core.docstrings import composed
from neuronkit.core.naming import counted, number_text
from neuronkit.core.network import Network
from neuronkit.core.outputs import Outcome
from neuronkit.data.follow_up import event_by, free_at
from neuronkit.data.targets import EventTarget, Target
from neuronkit.evaluation import metrics
from neuronkit.evaluation.classes import (
    calibration_measure,
    figure_measure,
    risk_bins,
    share_measure,
)
from neuronkit.evaluation.metrics import Estimate, Influenced, Sample
from neuronkit.evaluation.predictions import Predictions
from neuronkit.evaluation.results import Measure, Results
from neuronkit.evaluation.totals import Observed, SurvivalCurve
from neuronkit.explain.text import chance_text, rounded
from neuronkit.kernels.risk_sets import at_risk, weight_outscored

# A curve is read at this many even steps between two ticks, so that it shows no row's own time.
_STEPS_PER_TICK = 10
_FEW_FOLLOWED = 10


@dataclass(frozen=True)
class AtHorizon:
    """How well the event by one time was foretold. A figure that the rows do not define is None.

    Attributes
    ----------
    horizon, followed : float, int
        The time, and the rows known to be free of the event then.
    observed, expected : Estimate, float
        The Kaplan-Meier risk, and the card's mean risk.
    auc : Estimate
        The chance that a row with the event by then outscores one without.
    observed_over_expected, calibration_slope, brier, calibration
        As for two classes.

    Examples
    --------
    >>> from neuronkit import fit_table
    >>> table = {"stage": [1, 2] * 20, "died": [0, 1] * 20, "years": [5, 1, 4, 2] * 10}
    >>> fit_table(table, "died", time="years", horizons=[3]).training.horizons[0].followed
    20
    """

    horizon: float
    followed: int
    observed: Estimate | None = None
    auc: Estimate | None = None
    expected: float | None = None
    observed_over_expected: Estimate | None = None
    calibration_slope: Estimate | None = None
    brier: Estimate | None = None
    calibration: tuple[Observed, ...] = ()

    def measures(self, unit: str, brief: bool) -> list[Measure]:
        """The calibration is in the short output only if `brief`."""
        by = f"by {number_text(self.horizon)} {unit}".strip()
        if not self.followed:
            return [Measure(f"risk {by}", "-", gloss="no row is followed this long")]
        ratio, slope = self.observed_over_expected, self.calibration_slope
        return [
            *share_measure(
                f"risk {by}", self.observed, f"{self.followed:,} still followed", by, False
            ),
            *figure_measure(f"AUC {by}", self.auc, 3, "chance: 0.5", panel=by),
            *calibration_measure("observed/expected", ratio, brief, by, by),
            *calibration_measure("calibration slope", slope, brief, by, by),
            *figure_measure(f"Brier score {by}", self.brier, 3, "perfect: 0", False),
        ]


@composed()
@dataclass(frozen=True)
class SurvivalResults(Results):
    """How well the order of events, and the risk by each horizon, were foretold.

    Attributes
    ----------
    events : int
        The rows whose event was seen.
    harrell_c : Estimate
        Of the pairs whose order of events is known, the share that the totals get right.
    uno_c : Estimate
        The same up to the last horizon, weighted so that censoring does not affect it.
    horizons, unit : tuple of AtHorizon, str
        The figures at each horizon, and the unit of time if it is known.

    Examples
    --------
    >>> from neuronkit import fit_table
    >>> table = {"stage": [1, 2] * 20, "died": [0, 1] * 20, "years": [5, 1, 4, 2] * 10}
    >>> fit_table(table, "died", time="years").training.events
    20
    """

    events: int
    harrell_c: Estimate | None
    uno_c: Estimate | None
    horizons: tuple[AtHorizon, ...]
    unit: str

    headline, foretold, charts = "Harrell's C", "risk", "survival.html.jinja"
    methods = (
        "Harrell's C, and Uno's C up to the last horizon. At each horizon: the Kaplan-Meier risk, "
        "observed over expected and a calibration plot; and with inverse probability of censoring "
        "weights, the cumulative/dynamic AUC, calibration slope and Brier score."
    )

    @staticmethod
    def predict(network: Network, outcome: Outcome, truth: NDArray[Any]) -> dict[str, Any]:
        horizons, values = network.readout.horizons, {}
        if network.table:
            risks = (network.output_values(one, outcome) for one in network.table.outputs)
            values = dict(zip(map(str, horizons), risks, strict=True))
            values["expected"] = values[str(_middle(horizons))]
        return {"scores": outcome.sums[:, 0].round(9), "values": values, "horizons": horizons}

    @classmethod
    def of(cls, found: Predictions, target: Target, unanswered: int) -> Self:
        assert isinstance(target, EventTarget)
        found = found.compact()
        answers, sample = found.truth, found.sample
        boosts = 1 / uncensored(answers, sample.weights)
        late = boosts**2 * (answers <= found.horizons[-1])
        harrell, uno = (
            (share := concordance(found.scores, answers, sample, found.folds, by))
            and metrics.share_interval(share, sample)
            for by in (None, late)
        )
        horizons = tuple(_at_horizon(found, horizon, boosts) for horizon in found.horizons)
        events = sample[answers >= 0].n_rows
        return cls(sample.n_rows, unanswered, events, harrell, uno, horizons, target.unit)

    @staticmethod
    def headline_of(found: Predictions, compared: NDArray[Any]) -> Influenced | None:
        return concordance(compared, found.truth, found.sample, found.folds)

    @staticmethod
    def observed(found: Predictions) -> Estimate:
        """The risk by the middle horizon. If no row is followed so long, it could be any higher."""
        horizon, sample = _middle(found.horizons), found.sample
        risk, free = (
            kaplan_meier(found.truth, sample.weights, horizon),
            free_at(found.truth, horizon),
        )
        if 0 < risk.value < 1:
            share = metrics.share_interval(risk, sample)
            return share if free.any() else replace(share, high=1.0)
        known = free | event_by(found.truth, horizon)
        return metrics.rate(~free, sample, known) or Estimate(0.0, 0.0, 1.0)

    @staticmethod
    def curve(found: Predictions) -> SurvivalCurve:
        answers, last = found.truth, found.horizons[-1]
        # Ticks fall on the horizons, then on whole years of days, then on the fewest digits.
        n_ticks = min(
            (5, 4, 6, 3),
            key=lambda n: (
                sum(rounded(one * n / last) % 1 > 0 for one in found.horizons),
                last / n % 365 > 0,
                len(f"{last / n:g}".strip("0.")),
            ),
        )
        grid = list(map(rounded, np.linspace(0, last, n_ticks * _STEPS_PER_TICK + 1)))
        times, _, events, rows = _life_table(answers, found.sample.weights)
        hazards, sample = np.minimum(events / rows, 1), found.sample
        size = sample.independent_rows / sample.inflation
        free = np.append(1, (1 - hazards).cumprod())
        # Greenwood's (1926) variance over the share's square, as the rows that would give it.
        spread = np.append(0, (hazards / (1 - hazards + 1e-12) * rows[0] / rows / size).cumsum())
        worth = np.where(free % 1, (1 - free) / (free * spread + 1e-300), size)
        shown = [time for time in grid if time <= times[-1] or not free[-1]]
        ticks = grid[::_STEPS_PER_TICK]
        return SurvivalCurve(
            tuple(shown),
            tuple(
                metrics.wilson(free.item(at), worth[at])
                for at in times.searchsorted(shown, "right")
            ),
            tuple(ticks),
            tuple(sample[abs(answers) >= tick].n_rows for tick in ticks),
        )

    @staticmethod
    def shown(outcome: float) -> str:
        return chance_text(outcome)

    @property
    def when(self) -> str:
        middle = _middle(tuple(one.horizon for one in self.horizons))
        return f"by {number_text(middle)} {self.unit}".strip()

    @property
    def telling_rows(self) -> int:
        return self.events

    def outcome_lines(self, readout: Any) -> list[str]:
        return [
            f"Event: {readout.target} = {readout.event} ({counted(self.events, 'row')}), timed by "
            f"{readout.time}. Censored: {counted(self.rows - self.events, 'row')}."
        ]

    def measures(self) -> list[Measure]:
        middle = _middle(tuple(one.horizon for one in self.horizons))
        return [
            *figure_measure("Harrell's C", self.harrell_c, 3, "chance: 0.5", panel="ranking"),
            *figure_measure("Uno's C", self.uno_c, 3, "allows for censoring", panel="ranking"),
            *(one for at in self.horizons for one in at.measures(self.unit, at.horizon == middle)),
        ]

    @property
    def beats_chance(self) -> bool:
        return bool(self.harrell_c and self.harrell_c.low > 0.5)

    def cautions(self) -> list[str]:
        return super().cautions() + [
            f"Only {counted(one.followed, 'row')} stayed free of the event and in the study until "
            f"{number_text(one.horizon)}, so the risks by then are unsure. Use an earlier horizon."
            for one in self.horizons
            if one.followed < _FEW_FOLLOWED
        ]

    def doubts(self) -> list[str]:
        if any(one.followed for one in self.horizons):
            return super().doubts()
        return [
            *super().doubts(),
            "No row is followed as long as any horizon, so the risks cannot be judged, and each "
            "observed one is only a least value. Check that the times are in the card's unit.",
        ]


def concordance(
    scores: FloatArray,
    answers: FloatArray,
    sample: Sample,
    folds: IntArray | None = None,
    boosts: FloatArray | None = None,
) -> Influenced | None:
    """Harrell's C (Harrell and others, 1982), from pairs within a fold. None without a pair.

    With `boosts`, a pair counts by that of its earlier row, as in Uno and others (2011). The
    influence values are those of a ratio of U-statistics (Hoeffding, 1948).
    """
    if not (answers >= 0).any():
        return None
    weights, (right, pairs) = sample.weights, np.zeros((2, len(scores)))
    leads = (answers >= 0) * (1.0 if boosts is None else boosts)
    keys = 2 * np.unique(abs(answers), return_inverse=True)[1] + (answers < 0)
    order = np.argsort(-keys)
    for rows in (
        [order] if folds is None else [order[folds[order] == at] for at in np.unique(folds)]
    ):
        ranks, shares = np.unique(scores[rows], return_inverse=True)[1], weights[rows]
        shares, (others, beaten) = shares / shares.sum(), np.empty((2, len(rows)))
        weight_outscored(keys[rows], ranks, shares, others, beaten)
        right[rows], pairs[rows] = leads[rows] * beaten, leads[rows] * others
        # Then each row as the later one of its pairs.
        rows, shares = rows[::-1], shares[::-1]
        weight_outscored(
            -keys[rows], ranks.max() - ranks[::-1], shares * leads[rows], others, beaten
        )
        right[rows] += beaten
        pairs[rows] += others
    if not (all_pairs := (weights * pairs).sum()):
        return None
    value = float(np.clip((weights * right).sum() / all_pairs, 0, 1))
    return Influenced(value, 2 * weights * (right - value * pairs) / all_pairs)


def kaplan_meier(answers: FloatArray, weights: FloatArray, horizon: float) -> Influenced:
    """The risk by a time (Kaplan and Meier, 1958). Its variance comes out as Greenwood's."""
    times, ranks, events, rows = _life_table(answers, weights)
    hazards = np.minimum(events / rows, 1) * (times <= horizon)
    free, left = float((1 - hazards).prod()), np.where(hazards < 1, rows * (1 - hazards), np.inf)
    surprises = event_by(answers, horizon) / left[ranks] - (hazards / left).cumsum()[ranks]
    return Influenced(1 - free, free * weights * surprises)


def uncensored(answers: FloatArray, weights: FloatArray) -> FloatArray:
    """For each row, the Kaplan-Meier chance of not being censored before its time."""
    _, ranks, events, rows = _life_table(answers, weights)
    return np.append(1, (rows[1:] / (rows - events)[:-1]).cumprod())[ranks]


def _life_table(
    answers: FloatArray, weights: FloatArray
) -> tuple[FloatArray, IntArray, FloatArray, FloatArray]:
    """The distinct times, each row's rank among them, and the events and rows at risk at each."""
    times, ranks = np.unique(abs(answers), return_inverse=True)
    events = np.bincount(ranks, weights * (answers >= 0)).astype(np.float64)
    return times, ranks, events, at_risk(ranks, weights)


def _at_horizon(found: Predictions, horizon: float, boosts: FloatArray) -> AtHorizon:
    """Rows whose outcome is known by then stand in for the others (Graf and others, 1999)."""
    free, ill = free_at(found.truth, horizon), event_by(found.truth, horizon)
    if not free.any():
        return AtHorizon(horizon, 0)
    alone, known = replace(found, horizons=(horizon,)), free | ill
    boosts = np.where(free, boosts[abs(found.truth) >= horizon].min(), boosts)[known]
    sample, folds = found.sample[known], None if found.folds is None else found.folds[known]
    sample = replace(sample, weights=sample.weights * boosts)
    area = metrics.auc(found.scores[known], ill[known], sample, folds)
    figures = horizon, found.sample[free].n_rows, SurvivalResults.observed(alone), area
    if (risks := found.values.get(str(horizon))) is None:
        return AtHorizon(*figures)
    observed = kaplan_meier(found.truth, found.sample.weights, horizon)
    expected = metrics.weighted_mean(risks, found.sample.weights)
    ratio = observed.value / (expected.value or np.inf)
    influence = (observed.influence - ratio * expected.influence) / (expected.value or np.inf)
    return AtHorizon(
        *figures,
        expected.value,
        metrics.log_interval(Influenced(ratio, influence), found.sample),
        metrics.calibration_slope(risks[known], ill[known], sample),
        metrics.brier(risks[known], ill[known], sample),
        risk_bins(replace(alone, values={"expected": risks}), SurvivalResults),
    )


def _middle(horizons: tuple[float, ...]) -> float:
    """The horizon of the tables that have room for one."""
    return horizons[len(horizons) // 2]
