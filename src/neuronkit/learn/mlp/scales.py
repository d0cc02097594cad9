"""The sizes of an MLP's inputs, target and row weights."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neuronkit.core.arrays import Matrix
from neuronkit.core.errors import NeuronkitError
from neuronkit.data.dataset import Dataset
from neuronkit.learn.scaling import Moments, Scaling, column_moments

LARGEST_TARGET = 1e150


@dataclass(frozen=True, eq=False)
class Scales:
    """Those of several chunks add up with `+`. Classes have no `target_moments`."""

    n_rows: int
    input_moments: Moments
    target_moments: Moments | None

    @staticmethod
    def of(matrix: Matrix, dataset: Dataset) -> "Scales":
        """Measure a dataset, given its design matrix. This refuses NaN and infinity."""
        weights, target = dataset.weights, None
        if not dataset.labels:
            if not np.abs(dataset.answers).max() < LARGEST_TARGET:
                raise NeuronkitError(
                    f'Every value of "{dataset.target.name}" must be below {LARGEST_TARGET}.'
                )
            target = column_moments(dataset.answers.astype(np.float64)[:, None], weights)
        n_rows = len(dataset) if weights is None else int(np.count_nonzero(weights))
        return Scales(n_rows, column_moments(matrix, weights), target)

    def __add__(self, other: "Scales") -> "Scales":
        target = self.target_moments
        if target and other.target_moments:
            target += other.target_moments
        return Scales(self.n_rows + other.n_rows, self.input_moments + other.input_moments, target)

    @cached_property
    def inputs(self) -> Scaling:
        return self.input_moments.scaling()

    @property
    def target_centre(self) -> float:
        return float(self.target_moments.means[0]) if self.target_moments else 0.0

    @property
    def target_spread(self) -> float:
        variance = float(self.target_moments.variances[0]) if self.target_moments else 1.0
        return float(np.sqrt(variance)) or abs(self.target_centre) or 1.0

    @property
    def row_weight(self) -> float:
        return self.input_moments.weight / self.n_rows

    def resembles(self, other: "Scales") -> bool:
        """Whether every spread is within a factor of two of the other's."""
        ratios = np.append(
            self.inputs.factors / other.inputs.factors, self.target_spread / other.target_spread
        )
        return bool(((ratios > 0.5) & (ratios < 2)).all())
