"""The results of predicting a number."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import FloatArray
from neuronkit.core.docstrings import composed
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.naming import amount_text
from neuronkit.core.network import Network
from neuronkit.core.outputs import Outcome
from neuronkit.core.readout import RANGE_COVERAGE
from neuronkit.data.targets import NumberTarget, Target
from neuronkit.evaluation.classes import figure_measure, risk_bins, share_measure
from neuronkit.evaluation.metrics import (
    Estimate,
    Influenced,
    log_interval,
    normal_interval,
    share_interval,
    weighted_mean,
)
from neuronkit.evaluation.predictions import Predictions
from neuronkit.evaluation.results import Measure, Results
from neuronkit.evaluation.sections import interval_text
from neuronkit.evaluation.totals import Observed
from neuronkit.explain.text import round_step


@composed()
@dataclass(frozen=True)
class NumberResults(Results):
    """How near the estimates were.

    Attributes
    ----------
    root_mean_squared_error, mean_absolute_error : float
        In the target's units.
    r_squared : float or None
        The share of the variance that is explained. None if the target does not vary.
    baseline : float
        The root mean squared error of always predicting the mean.
    intervals : dict
        "r_squared" and "mean_absolute_error" again, each as an `Estimate`.
    coverage : Estimate or None
        For a card, the share of the rows that fell within their range.
    calibration : tuple
        For a card, the observed mean in each tenth of the rows, by estimate.
    unit : str
        The target's currency, or "%" if the figures are fractions, which print as percentages.

    Examples
    --------
    >>> from neuronkit import fit_table
    >>> rents = {"rooms": [1, 1, 2, 2] * 50, "rent": [480, 520, 760, 840] * 50}
    >>> round(fit_table(rents, "rent", model="scorecard", regress=True).training.r_squared, 1)
    1.0
    """

    root_mean_squared_error: float
    mean_absolute_error: float
    r_squared: float | None
    baseline: float
    intervals: dict[str, Estimate] = field(default_factory=dict)
    coverage: Estimate | None = None
    calibration: tuple[Observed, ...] = ()
    unit: str = ""

    headline, groups, charts = "R²", "Groups of totals", "quantities.html.jinja"
    compares_totals = brief_groups = False
    methods = (
        "Root mean squared error, mean absolute error and R², with intervals from their influence "
        "values. For a card, the share of rows within its range."
    )

    @staticmethod
    def predict(network: Network, outcome: Outcome, truth: NDArray[Any]) -> dict[str, Any]:
        zeros = np.zeros(len(truth))
        values = {"rounding": zeros}
        if network.table or not network.card:
            estimates = network.answers(outcome).astype(np.float64)
            errors = estimates - truth
            values |= {"expected": estimates, "absolute": abs(errors), "squared": errors**2}
        if network.table:
            low, high = (network.output_values(end, outcome) for end in network.table.outputs[1:])
            values["covered"] = ((low <= truth) & (truth <= high)).astype(np.float64)
        scores = outcome.sums[:, 0].round(9) if network.card else zeros
        return {"scores": scores, "values": values}

    @classmethod
    def of(cls, found: Predictions, target: Target, unanswered: int) -> Self:
        values, sample, squares = found.values, found.sample, cls.compared(found)
        squared, absolute, spread = (
            weighted_mean(one, sample.weights)
            for one in (squares, values["absolute"], _deviations(found))
        )
        intervals, r_squared = {"mean_absolute_error": log_interval(absolute, sample)}, None
        if explained := cls.headline_of(found, squares):
            r_squared = explained.value
            left = log_interval(Influenced(1 - r_squared, explained.influence), sample)
            intervals["r_squared"] = Estimate(r_squared, 1 - left.high, 1 - left.low)
        errors = math.sqrt(squared.value), absolute.value, r_squared, math.sqrt(spread.value)
        unit = target.unit if isinstance(target, NumberTarget) else ""
        results = cls(sample.n_rows, unanswered, *errors, intervals, unit=unit)
        if "covered" not in values:
            return results
        coverage = share_interval(weighted_mean(values["covered"], sample.weights), sample)
        return replace(results, coverage=coverage, calibration=risk_bins(found.compact(), cls))

    @staticmethod
    def compared(found: Predictions) -> NDArray[Any]:
        if "squared" not in found.values:
            raise NeuronkitError(
                "This card has no estimates for its present points. Fit them with "
                f"{setting('recalibrate', True)}."
            )
        return found.values["squared"]

    @staticmethod
    def compared_smooth(scores: FloatArray, truth: NDArray[Any]) -> NDArray[Any]:
        return np.asarray((scores - truth) ** 2)

    @staticmethod
    def headline_of(found: Predictions, compared: NDArray[Any]) -> Influenced | None:
        errors = weighted_mean(compared, found.sample.weights)
        spread = weighted_mean(_deviations(found), found.sample.weights)
        if not spread.value:
            return None
        ratio = errors.value / spread.value
        return Influenced(1 - ratio, (ratio * spread.influence - errors.influence) / spread.value)

    @staticmethod
    def observed(found: Predictions) -> Estimate:
        return normal_interval(weighted_mean(found.truth, found.sample.weights), found.sample)

    def shown(self, outcome: float) -> str:
        return amount_text(outcome, self.unit, super().shown)

    def measures(self) -> list[Measure]:
        shown, absolute = self.shown, self.intervals["mean_absolute_error"]
        baseline = f"always guessing the mean: {shown(self.baseline)}"
        inside = f"of the rows are within their range; aim: {RANGE_COVERAGE:.0%}"
        measures = [
            Measure("root mean squared error", shown(self.root_mean_squared_error), "", baseline),
            Measure("mean absolute error", shown(absolute.value), interval_text(absolute, shown)),
            *figure_measure("R²", self.intervals.get("r_squared"), 3, ""),
            *share_measure("range coverage", self.coverage, inside, ""),
        ]
        return [one._replace(panel="errors") for one in measures]

    @staticmethod
    def round_axis(low: float, high: float) -> tuple[float, float]:
        """For the report: a round start and a round step, five of which reach past `high`."""
        step = round_step((high - low) / 4 or 1.0, (1, 2, 2.5, 5, 10))
        return math.floor(low / step) * step, step

    def exhaustive(self) -> Self:
        exact = {name: Estimate(*[one.value] * 3) for name, one in self.intervals.items()}
        return replace(self, intervals=exact, coverage=None, calibration=())

    @property
    def beats_chance(self) -> bool:
        return self.root_mean_squared_error < self.baseline


def _deviations(found: Predictions) -> FloatArray:
    """Squared distances from the mean, with what condensing rounded away."""
    shifted = found.truth - found.truth[0]  # Exactly 0 if the target does not vary.
    mean = np.average(shifted, weights=found.sample.weights)
    return np.asarray((shifted - mean) ** 2 + found.values.get("rounding", 0))
