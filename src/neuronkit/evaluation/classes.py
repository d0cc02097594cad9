"""The results of predicting a class: error rates and, for two classes, ranking and calibration."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.docstrings import composed
from neuronkit.core.errors import setting
from neuronkit.core.network import Network
from neuronkit.core.outputs import Outcome
from neuronkit.core.readout import LabelValue
from neuronkit.data.targets import Target
from neuronkit.evaluation import metrics
from neuronkit.evaluation.metrics import Curve, Estimate, Influenced, rate
from neuronkit.evaluation.predictions import Predictions
from neuronkit.evaluation.results import Measure, Results, direction
from neuronkit.evaluation.sections import count_text, interval_text, records
from neuronkit.evaluation.totals import Observed, observed_in
from neuronkit.explain.text import Section, chance_text, percent, short

MOST_CONFUSION_CLASSES = 12
_RISK_BINS, _ROWS_PER_BIN = 10, 20
_MOST_CUTOFFS = 100
# A decision curve takes even steps up to the first of these that few risks exceed.
_CURVE_ENDS, _CURVE_STEPS = (0.001, 0.005, 0.01, 0.05, 0.1, 0.2, 0.5, 1.0), 20
_RANKING, _ERRORS = "ranking and calibration", "error rates"
# Each figure's ideal, and what the risks are if it is under or over that.
_CALIBRATION = {
    "calibration slope": (1, "extreme", "timid"),
    "calibration intercept": (0, "high", "low"),
    "observed/expected": (1, "high", "low"),
}


@dataclass(frozen=True)
class NetBenefit:
    """A point of the decision curve: acting on the `model`'s risks from `risk` up, or on all."""

    risk: float
    model: Estimate
    treat_all: float

    def cells(self) -> dict[str, str]:
        digits = 3 if self.risk >= 0.01 else 5
        return {
            "act from a risk of": f"{self.risk * 100:g}%",
            "net benefit": f"{self.model.value:z.{digits}f}",
            "95% interval": interval_text(self.model, f"{{:z.{digits}f}}".format),
            "acting on all": f"{self.treat_all:z.{digits}f}",
        }


@dataclass(frozen=True)
class Cutoff:
    """What would happen if this total, and every riskier one, were flagged."""

    total: float
    flagged: Estimate | None
    sensitivity: Estimate | None
    specificity: Estimate | None
    ppv: Estimate | None
    npv: Estimate | None

    def cells(self) -> dict[str, str]:
        rates = {
            "flagged": self.flagged,
            "sensitivity": self.sensitivity,
            "specificity": self.specificity,
            "PPV": self.ppv,
            "NPV": self.npv,
        }
        return {"total": short(self.total)} | {
            name: f"{chance_text(one.value)} ({interval_text(one, chance_text)})" if one else "-"
            for name, one in rates.items()
        }


@composed()
@dataclass(frozen=True)
class ClassResults(Results):
    """How well labels were predicted.

    From `event_rate` on, a figure is None or empty with more than two classes, and where the rows
    do not define it.

    Attributes
    ----------
    labels : tuple
        The classes. Of two, the second is the positive one.
    accuracy, baseline : Estimate, float
        The share predicted rightly, and the commonest class's share.
    confusion : tuple of tuple of float
        ``confusion[true][predicted]``, by weight.
    event_rate : Estimate
        The share of positive rows.
    auc, gini, ks, roc : Estimate
        How well the classes are ranked. `roc` is the curve itself.
    sensitivity, specificity, precision, npv : Estimate
        At the model's threshold. Precision is the PPV.
    calibration_slope, calibration_intercept, observed_over_expected, brier : Estimate
        How true the risks are.
    calibration, decision_curve : tuple
        The observed rate in each tenth of the rows by risk; the net benefit of acting from each
        risk.

    Examples
    --------
    >>> from neuronkit import evaluate, gates
    >>> evaluate(gates.NOT(), {"x1": [0, 0, 1, 1], "y": [1, 1, 0, 1]}, "y").results.confusion
    ((1.0, 0.0), (1.0, 2.0))
    """

    labels: tuple[LabelValue, ...]
    accuracy: Estimate
    baseline: float
    confusion: tuple[tuple[float, ...], ...]
    event_rate: Estimate | None = None
    auc: Estimate | None = None
    gini: Estimate | None = None
    ks: Estimate | None = None
    sensitivity: Estimate | None = None
    specificity: Estimate | None = None
    precision: Estimate | None = None
    npv: Estimate | None = None
    calibration_slope: Estimate | None = None
    calibration_intercept: Estimate | None = None
    observed_over_expected: Estimate | None = None
    brier: Estimate | None = None
    roc: Curve | None = None
    calibration: tuple[Observed, ...] = ()
    decision_curve: tuple[NetBenefit, ...] = ()

    headline, foretold, charts = "accuracy", "risk", "classes.html.jinja"
    methods = "Accuracy with Wilson's interval, and the confusion matrix."

    @staticmethod
    def predict(network: Network, outcome: Outcome, truth: NDArray[Any]) -> dict[str, Any]:
        return {"scores": np.zeros(len(truth)), "decided": network.classes(outcome)}

    @classmethod
    def of(cls, found: Predictions, target: Target, unanswered: int) -> Self:
        size, sample = len(target.labels), found.sample
        cells = np.bincount(found.truth * size + found.decided, sample.weights, size**2)
        confusion = cells.reshape(size, size)
        accuracy = rate(found.truth == found.decided, sample)
        assert accuracy is not None
        baseline = float(confusion.sum(axis=1).max() / confusion.sum())
        table = tuple(map(tuple, confusion.tolist()))
        return cls(sample.n_rows, unanswered, target.labels, accuracy, baseline, table)

    @staticmethod
    def compared(found: Predictions) -> NDArray[Any]:
        return np.asarray(found.decided)

    @staticmethod
    def headline_of(found: Predictions, compared: NDArray[Any]) -> Influenced | None:
        return metrics.weighted_mean(compared == found.truth, found.sample.weights)

    @staticmethod
    def observed(found: Predictions) -> Estimate:
        share = rate(found.truth == 1, found.sample)
        assert share is not None
        return share

    def shown(self, outcome: float) -> str:
        return chance_text(outcome)

    def measures(self) -> list[Measure]:
        gloss = f"majority baseline: {_percent(self.baseline)}"
        return share_measure("accuracy", self.accuracy, gloss, panel=_ERRORS)

    def tables(self) -> list[Section]:
        return [self.confusion_section()]

    def confusion_section(self) -> Section:
        labels = list(map(str, self.labels))
        lines = list(zip(labels, self.confusion, strict=True))
        if len(labels) <= MOST_CONFUSION_CLASSES:
            rows = [[label, *map(count_text, row)] for label, row in lines]
            return Section("True class (down) against predicted (across)", ["", *labels], rows)
        rows = [
            [label, count_text(sum(row)), count_text(row[at])]
            for at, (label, row) in enumerate(lines)
        ]
        return Section("By class", ["class", "rows", "right"], rows)

    @property
    def beats_chance(self) -> bool:
        """Whether the interval of the AUC, or else of the accuracy, lies wholly above chance."""
        if self.auc:
            return self.auc.low > 0.5
        return self.accuracy.value == 1 or self.accuracy.low > self.baseline

    def cautions(self) -> list[str]:
        if self.auc and self.auc.high < 0.5:
            return ["This model did worse than chance on held-out rows. Do not use it."]
        return super().cautions()

    def doubts(self) -> list[str]:
        if self.auc and self.auc.high < 0.5:
            return [
                "On these rows the model is worse than chance. Check that the two classes, and the "
                "other columns, are coded as in training."
            ]
        return super().doubts()

    def exhaustive(self) -> Self:
        exact = Estimate(self.accuracy.value, self.accuracy.value, self.accuracy.value)
        known = self.rows, self.unanswered, self.labels, exact, self.baseline, self.confusion
        return type(self)(*known)


class TwoClassResults(ClassResults):
    """`ClassResults` with the figures that need a positive class."""

    headline = "AUC"
    methods = (
        "The AUC with DeLong's variance, Gini, Kolmogorov-Smirnov, and error rates with Wilson's "
        "intervals. For risks: calibration slope, intercept and plot, observed over expected, "
        "Brier score and net benefit."
    )

    @staticmethod
    def predict(network: Network, outcome: Outcome, truth: NDArray[Any]) -> dict[str, Any]:
        chances, sums = network.chances(outcome), outcome.sums[:, 0]
        scores = sums.round(9) if network.card else sums - network.layers[-1].thresholds[0]
        return {
            "scores": scores * direction(network),
            "decided": network.classes(outcome),
            "values": {} if chances is None else {"expected": chances[:, 1]},
        }

    @classmethod
    def of(cls, found: Predictions, target: Target, unanswered: int) -> Self:
        sample, risks = found.sample, found.expected
        positive, flagged = found.truth == 1, np.asarray(found.decided) == 1
        figures: dict[str, Any] = {
            "event_rate": rate(positive, sample),
            "sensitivity": rate(flagged, sample, positive),
            "specificity": rate(~flagged, sample, ~positive),
            "precision": rate(positive, sample, flagged),
            "npv": rate(~positive, sample, ~flagged),
        }
        if area := metrics.auc(found.scores, positive, sample, found.folds):
            # Risks, unlike totals, mean the same in every fold.
            ranking = found.scores if risks is None or found.folds is None else risks
            figures |= {
                "auc": area,
                "gini": Estimate(2 * area.value - 1, 2 * area.low - 1, 2 * area.high - 1),
                "ks": metrics.kolmogorov_smirnov(ranking, positive, sample),
                "roc": metrics.roc(ranking, positive, sample.weights),
            }
        if risks is not None:
            figures |= _risk_figures(found.compact())
        return replace(super().of(found, target, unanswered), **figures)

    @staticmethod
    def compared(found: Predictions) -> NDArray[Any]:
        return found.scores

    @staticmethod
    def headline_of(found: Predictions, compared: NDArray[Any]) -> Influenced | None:
        return metrics.auc_influence(compared, found.truth == 1, found.sample, found.folds)

    @staticmethod
    def cutoffs(found: Predictions, direction: int) -> tuple[Cutoff, ...]:
        positive, sample, scores = found.truth == 1, found.sample, np.unique(found.scores)
        if len(scores) > _MOST_CUTOFFS:
            spaced = scores[:: math.ceil(len(scores) / _MOST_CUTOFFS)]
            scores = np.union1d(spaced, np.sort(found.scores[np.asarray(found.decided) == 1])[:1])
        return tuple(
            Cutoff(
                score * direction + 0.0,
                rate(flagged := found.scores >= score, sample),
                rate(flagged, sample, positive),
                rate(~flagged, sample, ~positive),
                rate(positive, sample, flagged),
                rate(~positive, sample, ~flagged),
            )
            for score in scores.tolist()
        )

    @staticmethod
    def line_figures(lines: Sequence[Predictions]) -> list[dict[str, Any]]:
        """Weight of evidence is the log of a line's share of non-events over that of events.

        A line that lacks either gets half a row of each (Siddiqi, 2006; Haldane, 1956).
        """
        weights = np.array([np.bincount(one.truth, one.sample.weights, 2) for one in lines], float)
        events = [{"events": one.sample[one.truth == 1].n_rows} for one in lines]
        totals = weights.sum(axis=0)
        if not totals.all():
            return [dict(one) for one in events]
        half_row = totals.sum() / sum(one.sample.n_rows for one in lines) / 2
        lacking = (weights == 0).any(axis=1, keepdims=True)
        shares = (weights + half_row * lacking) / totals
        evidence = np.log(shares[:, 0] / shares[:, 1])
        information = (shares[:, 0] - shares[:, 1]) * evidence
        return [
            {**own, "weight_of_evidence": float(woe), "information_value": float(value)}
            if len(line)
            else own
            for line, own, woe, value in zip(lines, events, evidence, information, strict=True)
        ]

    def measures(self) -> list[Measure]:
        slope, ratio = self.calibration_slope, self.observed_over_expected
        intercept, share = self.calibration_intercept, sum(self.confusion[1])
        share /= sum(map(sum, self.confusion))
        flat = f"one risk for all: {share * (1 - share):.3g}"
        return [
            *share_measure(
                "event rate", self.event_rate, "of the rows are positive", _RANKING, False
            ),
            *figure_measure("AUC", self.auc, 3, "chance: 0.5", panel=_RANKING),
            *figure_measure("Gini", self.gini, 3, "twice the AUC, less 1", brief=False),
            *figure_measure("KS", self.ks, 3, "the widest gap between the classes", brief=False),
            *share_measure(
                "sensitivity", self.sensitivity, "of the positive rows are caught", _ERRORS
            ),
            *share_measure(
                "specificity", self.specificity, "of the negative rows are cleared", _ERRORS
            ),
            *share_measure(
                "precision", self.precision, "of the positive predictions are right", _ERRORS
            ),
            *share_measure(
                "NPV", self.npv, "of the negative predictions are right", _ERRORS, False
            ),
            *(one._replace(panel="") for one in super().measures()),
            *calibration_measure("calibration slope", slope, True, _RANKING),
            *calibration_measure("calibration intercept", intercept, False),
            *calibration_measure("observed/expected", ratio, False, _RANKING),
            *figure_measure(
                "Brier score", self.brier, 3 if 0.02 < share < 0.98 else 5, flat, False
            ),
        ]

    def tables(self) -> list[Section]:
        heading = "Decision curve: net benefit per row, where acting on none gives 0"
        return [*super().tables(), *records(heading, [one.cells() for one in self.decision_curve])]

    def cautions(self) -> list[str]:
        if self.beats_chance and self.sensitivity and not self.sensitivity.value:
            return [
                f"At this threshold no held-out {self.labels[1]} row is caught. For a card, set "
                f"{setting('min_sensitivity')} or the cost of a miss."
            ]
        return super().cautions()


def risk_bins(found: Predictions, kind: type[Results]) -> tuple[Observed, ...]:
    """What was observed in each tenth of the rows, by what was expected."""
    bins = max(1, min(_RISK_BINS, found.sample.n_rows // _ROWS_PER_BIN))
    places = np.searchsorted(_quantiles(found, np.arange(1, bins) / bins), found.values["expected"])
    return tuple(observed_in(found[places == place], kind) for place in np.unique(places))


def _quantiles(found: Predictions, shares: Any) -> Any:
    order = np.argsort(risks := found.values["expected"])
    running = found.sample.weights[order].cumsum()
    return risks[order][np.searchsorted(running, running[-1] * (shares - 1e-12))]


def _risk_figures(found: Predictions) -> dict[str, Any]:
    risks, positive, sample = found.values["expected"], found.truth == 1, found.sample
    highest = _quantiles(found, 0.99)
    end = next(end for end in _CURVE_ENDS if end >= highest)
    share = metrics.weighted_mean(positive, sample.weights).value
    return {
        "calibration_slope": metrics.calibration_slope(risks, positive, sample),
        "calibration_intercept": metrics.calibration_intercept(risks, positive, sample),
        "observed_over_expected": metrics.observed_over_expected(risks, positive, sample),
        "brier": metrics.brier(risks, positive, sample),
        "calibration": risk_bins(found, TwoClassResults),
        "decision_curve": tuple(
            NetBenefit(
                risk,
                metrics.net_benefit(risks >= risk, positive, sample, risk),
                share - (1 - share) * risk / (1 - risk),
            )
            for risk in (round(end * step / _CURVE_STEPS, 9) for step in range(1, _CURVE_STEPS))
        ),
    }


def share_measure(
    name: str, found: Estimate | None, gloss: str, panel: str, brief: bool = True
) -> list[Measure]:
    if found is None:
        return []
    return [
        Measure(name, _percent(found.value), interval_text(found, _percent), gloss, brief, panel)
    ]


def calibration_measure(
    name: str, found: Estimate | None, brief: bool, panel: str = "", when: str = ""
) -> list[Measure]:
    """The gloss says what is wrong with the risks only if the interval misses the ideal."""
    ideal, if_under, if_over = _CALIBRATION[name]
    gloss = f"ideal: {ideal}"
    if found and not round(found.low, 2) <= ideal <= round(found.high, 2):
        gloss += f"; risks too {if_under if found.value < ideal else if_over}"
    return figure_measure(f"{name} {when}".strip(), found, 2, gloss, brief, panel)


def _percent(share: float) -> str:
    return chance_text(share) if 0 < min(share, 1 - share) < 0.001 else percent(share)


def figure_measure(
    name: str, found: Estimate | None, digits: int, gloss: str, brief: bool = True, panel: str = ""
) -> list[Measure]:
    if found is None:
        return []
    shown = f"{{:z.{digits}f}}".format
    return [Measure(name, shown(found.value), interval_text(found, shown), gloss, brief, panel)]
