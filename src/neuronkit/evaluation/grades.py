"""The results of predicting ordered classes: ranking, agreement, and each grade's calibration."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.core.docstrings import composed
from neuronkit.core.network import Network
from neuronkit.core.outputs import Outcome
from neuronkit.core.readout import LabelValue
from neuronkit.data.targets import Target
from neuronkit.evaluation import metrics
from neuronkit.evaluation.classes import ClassResults, figure_measure, risk_bins
from neuronkit.evaluation.metrics import Estimate, Influenced, Sample
from neuronkit.evaluation.predictions import Predictions
from neuronkit.evaluation.results import Measure
from neuronkit.evaluation.sections import interval_text, records
from neuronkit.evaluation.totals import Observed
from neuronkit.explain.text import Section, chance_text


@dataclass(frozen=True)
class GradeCalibration:
    """How well one grade's chances held.

    Attributes
    ----------
    observed, expected : its share of the rows, and their mean chance of it.
    slope : the calibration slope of those chances. None where the rows do not define it.
    calibration : the observed share in each tenth of the rows, by that chance.
    """

    grade: LabelValue
    observed: Estimate
    expected: float
    slope: Estimate | None
    calibration: tuple[Observed, ...]

    def cells(self) -> dict[str, str]:
        slope, shown = self.slope, "{:z.2f}".format
        return {
            "grade": str(self.grade),
            "card's chance": chance_text(self.expected),
            "observed": chance_text(self.observed.value),
            "95% interval": interval_text(self.observed, chance_text),
            "slope": f"{shown(slope.value)} ({interval_text(slope, shown)})" if slope else "-",
        }


@composed()
@dataclass(frozen=True)
class GradeResults(ClassResults):
    """`ClassResults` with the figures that need an order.

    Attributes
    ----------
    concordance : Estimate
        The chance that, of two rows of different grades, the higher has the higher total.
    weighted_kappa : Estimate
        Agreement beyond chance, where an error counts by its squared size in grades.
    grades : tuple
        Each grade's `GradeCalibration`, if the card has a table.

    Examples
    --------
    >>> from neuronkit import fit_table
    >>> table = {"dose": [1, 2, 3] * 30, "pain": ["low", "medium", "high"] * 30}
    >>> fit_table(table, "pain", order={"pain": None}).training.concordance.value
    1.0
    """

    concordance: Estimate | None = None
    weighted_kappa: Estimate | None = None
    grades: tuple[GradeCalibration, ...] = ()

    headline, charts = "concordance", "grades.html.jinja"
    groups = "Groups of totals"
    methods = (
        "Concordance over pairs of different grades, and Cohen's kappa with quadratic weights, "
        "with intervals from their influence values. Each grade's calibration. A mean rank "
        "counts the grades from the lowest as 1, 2, 3 and so on."
    )

    @staticmethod
    def predict(network: Network, outcome: Outcome, truth: NDArray[Any]) -> dict[str, Any]:
        values = {}
        if (chances := network.chances(outcome)) is not None:
            values = {f"chance {grade}": own for grade, own in enumerate(chances.T)}
            values["expected"] = 1 + chances @ np.arange(chances.shape[1])
        scores = outcome.sums[:, 0].round(9)
        return {"scores": scores, "decided": network.classes(outcome), "values": values}

    @classmethod
    def of(cls, found: Predictions, target: Target, unanswered: int) -> Self:
        sample, ranking = found.sample, cls.headline_of(found, found.scores)
        kappa = weighted_kappa(found.truth, np.asarray(found.decided), sample.weights)
        labels, compact = target.labels if found.values else (), found.compact()
        return replace(
            super().of(found, target, unanswered),
            concordance=ranking and metrics.share_interval(ranking, sample),
            weighted_kappa=kappa and _at_most_1(metrics.normal_interval(kappa, sample)),
            grades=tuple(_calibration(compact, *grade) for grade in enumerate(labels)),
        )

    @staticmethod
    def compared(found: Predictions) -> NDArray[Any]:
        return found.scores

    @staticmethod
    def headline_of(found: Predictions, compared: NDArray[Any]) -> Influenced | None:
        return concordance(compared, found.truth, found.sample, found.folds)

    @staticmethod
    def observed(found: Predictions) -> Estimate:
        mean = metrics.weighted_mean(found.truth + 1.0, found.sample.weights)
        return metrics.normal_interval(mean, found.sample)

    def _scale(self) -> tuple[float, float] | None:
        """The first grade and the step, if the grades are evenly rising numbers."""
        numbers = [label for label in self.labels if not isinstance(label, str)]
        steps = np.unique(np.diff(numbers).round(9))
        return (numbers[0], steps[0]) if len(steps) == 1 and steps[0] > 0 else None

    @property
    def foretold(self) -> str:  # type: ignore[override]
        return "mean grade" if self._scale() else "mean rank"

    def shown(self, outcome: float) -> str:
        first, step = self._scale() or (1, 1)
        return f"{first + (outcome - 1) * step:.2f}"

    def measures(self) -> list[Measure]:
        measures = [
            *figure_measure("concordance", self.concordance, 3, "chance: 0.5"),
            *figure_measure("weighted kappa", self.weighted_kappa, 3, "chance: 0"),
            *super().measures(),
        ]
        return [one._replace(panel="ranking and agreement") for one in measures]

    def tables(self) -> list[Section]:
        cells = [one.cells() for one in self.grades]
        return [*super().tables(), *records("Calibration of each grade", cells)]

    @property
    def beats_chance(self) -> bool:
        return bool(self.concordance and self.concordance.low > 0.5)


def concordance(
    scores: FloatArray, grades: IntArray, sample: Sample, folds: IntArray | None = None
) -> Influenced | None:
    """Of the pairs of different grades, the share that the scores put in order; a tie is half.

    Rows are paired only within a fold. The influence values are those of a ratio of U-statistics
    (Hoeffding, 1948). None without such a pair.
    """
    weights, (right, pairs) = sample.weights, np.zeros((2, len(scores)))
    for rows in [slice(None)] if folds is None else [folds == at for at in np.unique(folds)]:
        ranks, own = np.unique(scores[rows], return_inverse=True)[1], grades[rows]
        shares = weights[rows] / weights[rows].sum()
        gaps, others = np.zeros(len(own)), np.zeros(len(own))
        for grade in np.flatnonzero(np.bincount(own)):
            at_rank = np.bincount(ranks, shares * (own == grade))
            under_less_over = 2 * at_rank.cumsum() - at_rank - at_rank.sum()
            gaps += np.sign(own - grade) * under_less_over[ranks]
            others += (own != grade) * at_rank.sum()
        right[rows], pairs[rows] = (others + gaps) / 2, others
    if not (all_pairs := (weights * pairs).sum()):
        return None
    value = float(np.clip((weights * right).sum() / all_pairs, 0, 1))
    return Influenced(value, 2 * weights * (right - value * pairs) / all_pairs)


def weighted_kappa(truth: IntArray, decided: IntArray, weights: FloatArray) -> Influenced | None:
    """Cohen's (1968) kappa with quadratic weights. None if every grade on both sides is one."""
    if not (np.ptp(truth) or (truth != decided).any()):
        return None
    true, said = (float(np.average(one, weights=weights)) for one in (truth, decided))
    misses = metrics.weighted_mean(np.square(truth - decided).astype(np.float64), weights)
    # Each row's mean squared distance from the other side, less a constant.
    apart = metrics.weighted_mean((truth - said) ** 2 + (decided - true) ** 2, weights)
    by_chance = apart.value - (true - said) ** 2
    ratio = misses.value / by_chance
    return Influenced(1 - ratio, (ratio * apart.influence - misses.influence) / by_chance)


def _at_most_1(found: Estimate) -> Estimate:
    return replace(found, high=min(1.0, found.high))


def _calibration(found: Predictions, grade: int, label: LabelValue) -> GradeCalibration:
    chances, holds, sample = found.values[f"chance {grade}"], found.truth == grade, found.sample
    alone = replace(found, truth=holds.astype(np.intp), values={"expected": chances})
    return GradeCalibration(
        label,
        ClassResults.observed(alone),
        metrics.weighted_mean(chances, sample.weights).value,
        metrics.calibration_slope(chances, holds, sample),
        risk_bins(alone, ClassResults),
    )
