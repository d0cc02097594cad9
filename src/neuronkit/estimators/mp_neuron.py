"""The MP-neuron recipe as a scikit-learn classifier."""

from collections.abc import Mapping, Sequence
from typing import Any

from neuronkit.core.arrays import FloatArray
from neuronkit.core.readout import LabelValue
from neuronkit.estimators.base import NetworkClassifier
from neuronkit.learn.examples import Examples
from neuronkit.learn.mp_neuron import MPNeuronSettings, learn_mp_neuron


class MPNeuronClassifier(NetworkClassifier):
    """A McCulloch-Pitts neuron on 0/1 inputs, with the threshold of least error.

    Numbers become 1 above their mean. `weights` is a list in column order or a mapping by name;
    without it, each input weighs 1 or -1 by its direction. Print `work_` to see every step.

    >>> MPNeuronClassifier().fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1]).threshold_
    2.0
    """

    def __init__(
        self,
        weights: Sequence[float] | Mapping[str, float] | None = None,
        *,
        positive: LabelValue | None = None,
    ) -> None:
        self.weights = weights
        self.positive = positive

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _learn(self, examples: Examples) -> tuple[str, ...]:
        fit = learn_mp_neuron(examples, MPNeuronSettings(self.weights))
        self.network_ = fit.network
        self.work_ = fit.work
        self.history_ = fit.work.search
        self.weights_ = fit.network.weights
        self.threshold_ = fit.network.threshold
        return fit.notes

    def decision_function(self, X: Any) -> FloatArray:
        return self._margins(X)
