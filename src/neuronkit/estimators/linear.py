"""What the classifiers of one layer show of their weights."""

from typing import Any

from neuronkit.core.arrays import FloatArray
from neuronkit.estimators.base import NetworkClassifier


class LinearClassifier(NetworkClassifier):
    """`coef_` and `intercept_` have scikit-learn's shapes, with a row per unit.

    `weights_` and `bias_` are the same numbers, as a plain vector and number for two classes.
    """

    @property
    def coef_(self) -> FloatArray:
        return self._input_weights()

    @property
    def intercept_(self) -> FloatArray:
        return 0.0 - self.network_.layers[0].thresholds

    @property
    def weights_(self) -> FloatArray:
        return self.coef_[0] if len(self.classes_) == 2 else self.coef_

    @property
    def bias_(self) -> float | FloatArray:
        return self.network_.bias if len(self.classes_) == 2 else self.intercept_

    def decision_function(self, X: Any) -> FloatArray:
        return self._margins(X)
