"""The results of predicting a number."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import FloatArray
from neuronkit.core.network import Network
from neuronkit.core.readout import Outcome
from neuronkit.data.targets import Target
from neuronkit.evaluation.metrics import Estimate, Influenced, normal_interval, weighted_mean
from neuronkit.evaluation.predictions import Predictions
from neuronkit.evaluation.results import Measure, Results


@dataclass(frozen=True)
class NumberResults(Results):
    """How near the estimates were.

    Attributes
    ----------
    root_mean_squared_error, mean_absolute_error : in the target's units.
    r_squared : the share of the variance that is explained. None if the target does not vary.
    baseline : the root mean squared error of always predicting the mean.
    """

    root_mean_squared_error: float
    mean_absolute_error: float
    r_squared: float | None
    baseline: float

    headline = "R²"
    methods = "Root mean squared error, mean absolute error and R²."

    @staticmethod
    def predict(network: Network, outcome: Outcome, truth: NDArray[Any]) -> dict[str, Any]:
        estimates, zeros = network.answers(outcome).astype(np.float64), np.zeros(len(truth))
        errors = estimates - truth
        return {
            "scores": outcome.sums[:, 0].round(9) if network.is_card else zeros,
            "values": {
                "expected": estimates,
                "absolute": abs(errors),
                "squared": errors**2,
                "rounding": zeros,
            },
        }

    @classmethod
    def of(cls, found: Predictions, target: Target, unanswered: int) -> Self:
        values, weights = found.values, found.sample.weights
        squared, absolute, variance = (
            float(np.average(one, weights=weights))
            for one in (values["squared"], values["absolute"], _deviations(found))
        )
        r_squared = 1 - squared / variance if variance else None
        errors = math.sqrt(squared), absolute, r_squared, math.sqrt(variance)
        return cls(found.sample.n_rows, unanswered, *errors)

    @staticmethod
    def compared(found: Predictions) -> NDArray[Any]:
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

    def measures(self) -> list[Measure]:
        baseline = f"always guessing the mean: {self.baseline:.4g}"
        measures = [
            Measure("root mean squared error", f"{self.root_mean_squared_error:.4g}", "", baseline),
            Measure("mean absolute error", f"{self.mean_absolute_error:.4g}"),
        ]
        if self.r_squared is not None:
            measures.append(Measure("R²", f"{self.r_squared:.3f}"))
        return [one._replace(panel="errors") for one in measures]

    @property
    def beats_chance(self) -> bool:
        return self.root_mean_squared_error < self.baseline


def _deviations(found: Predictions) -> FloatArray:
    """Squared distances from the mean, with what condensing rounded away."""
    shifted = found.truth - found.truth[0]  # Exactly 0 if the target does not vary.
    mean = np.average(shifted, weights=found.sample.weights)
    return np.asarray((shifted - mean) ** 2 + found.values.get("rounding", 0))
