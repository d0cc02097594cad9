"""What the scikit-learn classes for cards share."""

from collections.abc import Mapping, Sequence
from typing import Any

from neuronkit.core.arrays import FloatArray
from neuronkit.estimators.base import NetworkClassifier
from neuronkit.learn.cards.controls import Controls, Direction
from neuronkit.learn.cards.decision import DecisionRule


class CardClassifier(NetworkClassifier):
    """A subclass's constructor stores these parameters, and its `_learn` sets `network_`."""

    required: Sequence[str] | None
    forbidden: Sequence[str] | None
    directions: Mapping[str, Direction] | None
    cuts: Mapping[str, Sequence[float]] | None
    false_positive_cost: float
    false_negative_cost: float
    min_sensitivity: float | None
    min_specificity: float | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = True
        return tags

    def predict_proba(self, X: Any) -> FloatArray:
        """The risk at each row's total, with a column for each of `classes_`."""
        return self._probabilities(X)

    def decision_function(self, X: Any) -> FloatArray:
        """Each row's total less the threshold, signed so that `classes_[1]` is above 0."""
        return self._margins(X)

    @property
    def coef_(self) -> FloatArray:
        """The points of each of `network_.inputs.names`, as one row."""
        return self._input_weights()

    @property
    def intercept_(self) -> FloatArray:
        return -self.network_.neuron.thresholds

    def _controls(self) -> Controls:
        required, forbidden = (
            () if names is None else names for names in (self.required, self.forbidden)
        )
        return Controls(required, forbidden, self.directions or {}, self.cuts or {})

    def _decision(self) -> DecisionRule:
        return DecisionRule(
            self.false_positive_cost,
            self.false_negative_cost,
            self.min_sensitivity,
            self.min_specificity,
        )
