"""Risk sets of right-censored times: Cox's loss, baseline hazards, and counting ordered pairs."""

import math
from typing import NamedTuple, Self

import numpy as np

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.kernels.compiling import kernel
from neuronkit.kernels.losses import total


def at_risk(ranks: IntArray, weights: FloatArray) -> FloatArray:
    """For each rank of time, the weight of the rows that were followed at least that long."""
    return np.bincount(ranks, weights)[::-1].cumsum()[::-1].astype(np.float64)


class CoxLoss(NamedTuple):
    """Cox's (1972) partial likelihood, as a Poisson one with Breslow's (1974) baseline hazard.

    A score is a log hazard ratio, and a target is 1 for an event. `ranks` order the rows' times,
    and `exposures` are the cumulative baseline hazard at those. Once it is `profiled`, its
    gradients are the partial likelihood's, and no row's terms depend on another's.
    """

    targets: FloatArray
    weights: FloatArray
    ranks: IntArray
    exposures: FloatArray
    multiplicative: bool = True

    @classmethod
    def of(cls, answers: FloatArray, weights: FloatArray) -> Self:
        """From times that are negative where they are censored."""
        ranks, ones = np.unique(abs(answers), return_inverse=True)[1], np.ones(len(answers))
        return cls((answers >= 0).astype(np.float64), weights, ranks, ones).profiled(ones)

    def derivatives(
        self, predictions: FloatArray, start: int, gradients: FloatArray, hessians: FloatArray
    ) -> None:
        ratios, exposures = predictions[start:], self.exposures[start:]
        targets, weights = self.targets[start:], self.weights[start:]
        for row in range(len(gradients)):
            hessians[row] = weights[row] * exposures[row] * ratios[row]
            gradients[row] = hessians[row] - weights[row] * targets[row]

    def value(self, predictions: FloatArray) -> float:
        losses = self.exposures * predictions - self.targets * np.log(predictions)
        return total(self.weights, losses)

    def intercept(self) -> float:
        return math.log(self.information() / total(self.weights, self.exposures))

    def information(self) -> float:
        return total(self.weights, self.targets)

    def profiled(self, predictions: FloatArray) -> Self:
        events = np.bincount(self.ranks, self.weights * self.targets)
        hazards = events / at_risk(self.ranks, self.weights * predictions)
        return self._replace(exposures=hazards.cumsum()[self.ranks])

    def distilled(self, predictions: FloatArray, trust: float) -> Self:
        expected = self.exposures * predictions
        return self._replace(targets=expected + trust * (self.targets - expected))


@kernel()
def weight_outscored(
    keys: IntArray, ranks: IntArray, weights: FloatArray, later: FloatArray, lower: FloatArray
) -> None:
    """For rows by falling key: the weight with a higher key, and the part of it with a lower rank.

    A tie in rank counts as a half. A Fenwick (1994) tree over the ranks saves a loop over pairs.
    """
    size = ranks.max() + 1
    tree, tied, added, so_far = np.zeros(size + 1), np.zeros(size), 0, 0.0
    for row in range(len(keys)):
        while keys[added] > keys[row]:
            so_far += weights[added]
            tied[ranks[added]] += weights[added]
            node = ranks[added] + 1
            while node <= size:
                tree[node] += weights[added]
                node += node & -node
            added += 1
        later[row], lower[row], node = so_far, tied[ranks[row]] / 2, ranks[row]
        while node:
            lower[row] += tree[node]
            node -= node & -node
