"""The losses that a card can be fitted under, apart from the solver, as skglm's datafits are.

A loss is a named tuple of arrays, so that a kernel can take it whole and call its `derivatives`.
The reference model and the card search know nothing else of the outcome.
"""

import math
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numba import types
from numba.extending import overload_method

from neuronkit.core.arrays import FloatArray

# Keeps the logarithm of a prediction finite when the classes are separable.
_TINY = 1e-300


class Loss(Protocol):
    """A negative log likelihood, summed over rows, of one score for each row.

    The methods take `predictions`: the scores, or their exponentials if the loss is
    `multiplicative`. Keeping odds or hazard ratios saves an `exp` for each row in every pass.
    """

    @property
    def multiplicative(self) -> bool: ...

    def derivatives(
        self, predictions: FloatArray, start: int, gradients: FloatArray, hessians: FloatArray
    ) -> None:
        """Fill in both derivatives by the score, for the rows from `start`. Numba compiles it."""

    def value(self, predictions: FloatArray) -> float:
        """The loss, up to a constant."""

    def intercept(self) -> float:
        """The best score to give every row."""

    def information(self) -> float:
        """The summed Hessian at the intercept: how much evidence the table holds."""

    def profiled(self, predictions: FloatArray) -> Self:
        """With its own parameters, such as a variance or a baseline hazard, fitted again."""

    def distilled(self, predictions: FloatArray, trust: float) -> Self:
        """The expected loss if a share `1 - trust` of the outcomes came from these predictions."""


def _derivatives(self: Any, predictions: Any, start: Any, gradients: Any, hessians: Any) -> Any:
    """Numba calls this with types, and compiles the method that it returns."""
    return self.instance_class.derivatives


# Not strict, because Numba would want the same annotations on both functions.
overload_method(
    types.BaseNamedTuple, "derivatives", strict=False, jit_options={"error_model": "numpy"}
)(_derivatives)


def probabilities(odds: FloatArray) -> FloatArray:
    return odds / (1 + odds)


def total(weights: FloatArray, values: FloatArray) -> float:
    """A dot product that does not wake BLAS's threads, which costs more than a small search."""
    return float(np.einsum("i,i", weights, values))


class LogLoss(NamedTuple):
    """Two classes. A score is a logit, and a target is 0, 1 or a probability."""

    targets: FloatArray
    weights: FloatArray
    multiplicative: bool = True

    def derivatives(
        self, predictions: FloatArray, start: int, gradients: FloatArray, hessians: FloatArray
    ) -> None:
        odds, targets, weights = predictions[start:], self.targets[start:], self.weights[start:]
        for row in range(len(gradients)):
            against = 1 / (1 + odds[row])
            gradients[row] = weights[row] * (odds[row] * against - targets[row])
            hessians[row] = weights[row] * odds[row] * against * against

    def value(self, predictions: FloatArray) -> float:
        losses = np.log(1 + predictions)
        losses -= self.targets * np.log(predictions + _TINY)
        return total(self.weights, losses)

    def intercept(self) -> float:
        positives = total(self.weights, self.targets)
        return math.log(positives / (self.weights.sum() - positives))

    def information(self) -> float:
        positives = total(self.weights, self.targets)
        return float(positives * (1 - positives / self.weights.sum()))

    def profiled(self, predictions: FloatArray) -> Self:
        return self

    def distilled(self, predictions: FloatArray, trust: float) -> Self:
        soft = probabilities(predictions)
        return self._replace(targets=soft + trust * (self.targets - soft))


class SquaredError(NamedTuple):
    """A number with Gaussian noise of this `variance`. Standardise the targets first."""

    targets: FloatArray
    weights: FloatArray
    variance: float = 1.0
    multiplicative: bool = False

    def derivatives(
        self, predictions: FloatArray, start: int, gradients: FloatArray, hessians: FloatArray
    ) -> None:
        for row in range(len(gradients)):
            hessians[row] = self.weights[start + row] / self.variance
            gradients[row] = hessians[row] * (predictions[start + row] - self.targets[start + row])

    def value(self, predictions: FloatArray) -> float:
        return total(self.weights, (predictions - self.targets) ** 2) / (2 * self.variance)

    def intercept(self) -> float:
        return float(np.average(self.targets, weights=self.weights))

    def information(self) -> float:
        return float(self.weights.sum() / self.variance)

    def profiled(self, predictions: FloatArray) -> Self:
        # One pseudo-row at the prior variance of 1 keeps an exact fit's variance above 0.
        squares = total(self.weights, (predictions - self.targets) ** 2)
        return self._replace(variance=float((squares + 1) / (self.weights.sum() + 1)))

    def distilled(self, predictions: FloatArray, trust: float) -> Self:
        return self._replace(targets=predictions + trust * (self.targets - predictions))
