"""The losses that a card can be fitted under, apart from the solver, as skglm's datafits are.

A loss is a named tuple of arrays, so that a kernel can take it whole and call its `derivatives`.
The reference model and the card search know nothing else of the outcome.
"""

import math
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numba import types
from numba.extending import overload_method

from neuronkit.core.arrays import FloatArray, IntArray

# Keeps the logarithm of a prediction finite when the classes are separable.
_TINY = 1e-300
# More steps bring the cut points nearer their best in each sweep, and each is a pass over the rows.
_PROFILE_STEPS = 4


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


class OrdinalLoss(NamedTuple):
    """Ordered classes under proportional odds (McCullagh, 1980). Make one with `of`.

    A grade's log likelihood is a sum over the one or two cut points beside it. `beside` has each
    row's weight at each [cut point, row], `above` its weight above the lowest grade, and `sizes`
    each grade's weight. `cut_odds` are the exponentials of the cut points.
    """

    beside: FloatArray
    above: FloatArray
    sizes: FloatArray
    weights: FloatArray
    cut_odds: FloatArray
    multiplicative: bool = True

    @classmethod
    def of(cls, grades: IntArray, weights: FloatArray) -> Self:
        """`grades` count from 0, and each must have some weight."""
        sizes = np.bincount(grades, weights).astype(np.float64)
        cuts, below = np.arange(len(sizes) - 1)[:, None], sizes.cumsum()[:-1]
        beside = weights * ((grades == cuts) | (grades == cuts + 1))
        cut_odds = below / sizes[:0:-1].cumsum()[::-1]
        return cls(beside, weights * (grades > 0), sizes, weights, cut_odds)

    def derivatives(
        self, predictions: FloatArray, start: int, gradients: FloatArray, hessians: FloatArray
    ) -> None:
        odds, above = predictions[start:], self.above[start:]
        for row in range(len(gradients)):
            gradients[row], hessians[row] = -above[row], 0.0
        for cut in range(len(self.cut_odds)):
            cut_odds, weights = self.cut_odds[cut], self.beside[cut, start:]
            for row in range(len(gradients)):
                higher = odds[row] / (odds[row] + cut_odds)
                gradients[row] += weights[row] * higher
                hessians[row] += weights[row] * higher * (1 - higher)

    def value(self, predictions: FloatArray) -> float:
        loss = -total(self.above, np.log(predictions + _TINY))
        for weights, cut_odds in zip(self.beside, self.cut_odds, strict=True):
            loss += total(weights, np.log(predictions + cut_odds))
        return loss - total(self.sizes[:-1], np.log(np.diff(self.cut_odds, prepend=0)))

    def intercept(self) -> float:
        """Newton's method, from the cut point nearest the median."""
        beside, cuts = self.sizes[:-1] + self.sizes[1:], np.log(self.cut_odds)
        score = float(cuts[abs(self.sizes.cumsum()[:-1] - self.sizes.sum() / 2).argmin()])
        for _ in range(50):
            higher = probabilities(np.exp(score - cuts))
            step = (self.sizes[1:].sum() - beside @ higher) / (beside @ (higher - higher**2))
            score += max(-1.0, min(1.0, step))
            if abs(step) < 1e-9:
                break
        return score

    def information(self) -> float:
        """Whitehead's (1993) formula."""
        return float(self.sizes.sum() * (1 - ((self.sizes / self.sizes.sum()) ** 3).sum()) / 3)

    def profiled(self, predictions: FloatArray) -> Self:
        """Minorise-maximise steps (Hunter and Lange, 2002), which keep the cut points in order."""
        cut_odds = self.cut_odds
        for _ in range(_PROFILE_STEPS):
            pairs = zip(self.beside, cut_odds, strict=True)
            slopes = np.array([total(own, 1 / (predictions + odds)) for own, odds in pairs])
            cut_odds = (self.sizes[:-1] / slopes[::-1].cumsum()[::-1]).cumsum()
        return self._replace(cut_odds=cut_odds)

    def distilled(self, predictions: FloatArray, trust: float) -> Self:
        at_least = np.ones((len(self.sizes) + 1, len(predictions)))
        at_least[1:-1], at_least[-1] = probabilities(predictions / self.cut_odds[:, None]), 0
        at_least *= (1 - trust) * self.weights
        return self._replace(
            beside=at_least[:-2] - at_least[2:] + trust * self.beside,
            above=at_least[1] + trust * self.above,
            sizes=trust * self.sizes - np.diff(at_least.sum(axis=1)),
        )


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
        return float(self.weights.sum())  # With only an intercept, the variance is 1.

    def profiled(self, predictions: FloatArray) -> Self:
        # One pseudo-row at the prior variance of 1 keeps an exact fit's variance above 0.
        squares = total(self.weights, (predictions - self.targets) ** 2)
        return self._replace(variance=float((squares + 1) / (self.weights.sum() + 1)))

    def distilled(self, predictions: FloatArray, trust: float) -> Self:
        return self._replace(targets=predictions + trust * (self.targets - predictions))
