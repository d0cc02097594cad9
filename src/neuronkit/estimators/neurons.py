"""The classifiers of one layer for scikit-learn: perceptron, Hebb's rule and MP neuron."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

from sklearn.exceptions import ConvergenceWarning

from neuronkit.core.arrays import FloatArray
from neuronkit.core.errors import NeuronkitWarning
from neuronkit.core.readout import LabelValue
from neuronkit.data.dataset import Dataset
from neuronkit.estimators.base import NetworkClassifier
from neuronkit.learn.hebb import learn_hebb
from neuronkit.learn.mp_neuron import MPNeuronSettings, learn_mp_neuron
from neuronkit.learn.perceptron.learner import PerceptronFit, continue_perceptron, learn_perceptron
from neuronkit.learn.perceptron.training import TEXTBOOK, ClassWeight, PerceptronSettings, Start


class LinearClassifier(NetworkClassifier):
    """`coef_` and `intercept_` have scikit-learn's shapes, with a row per unit.

    Of two classes they point towards `classes_[1]`, whichever class `network_` fires for.
    `weights_` and `bias_` are the same numbers, as a plain vector and number for two classes.
    """

    @property
    def coef_(self) -> FloatArray:
        return self._input_weights() * self._direction() + 0.0

    @property
    def intercept_(self) -> FloatArray:
        return 0.0 - self.network_.layers[0].thresholds * self._direction()

    @property
    def weights_(self) -> FloatArray:
        return self.coef_[0] if len(self.classes_) == 2 else self.coef_

    @property
    def bias_(self) -> float | FloatArray:
        return float(self.intercept_[0]) if len(self.classes_) == 2 else self.intercept_

    def decision_function(self, X: Any) -> FloatArray:
        return self._margins(X)


class NotConvergedWarning(NeuronkitWarning, ConvergenceWarning):
    """Training ended with rows still wrong that more epochs might put right."""


class Perceptron(LinearClassifier):
    """Rosenblatt's perceptron, with defaults that work on raw and on noisy data.

    >>> rows = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> Perceptron().fit(rows, [1, 1, 1, 0]).predict(rows).tolist()
    [1, 1, 1, 0]

    Parameters
    ----------
    learning_rate : the size of a correction. From a start at zero it only scales the weights.
    epochs : the most passes over the rows. Training stops at the first that needs no correction.
    patience : stop after this many epochs in which the errors hardly fell. None never does.
        "auto" is None below 10,000 rows, and otherwise 3, or 12 if few errors are left.
    shuffle : take the rows in a new order in each epoch.
    random_state : the seed of the shuffling and of a random start.
    scale : learn on columns of a common size. The fitted weights always apply to raw values.
    average : unless an epoch is clean, keep the average of the weights instead of the last.
    margin : correct a row until its sum is more than this far on the right side. None is the
        textbook's test, in which a sum of exactly 0 fires.
    multiclass : "joint" corrects the right class and its best rival; "one-vs-rest" trains each
        class's unit by itself.
    class_weight : "balanced", or a weight for each label. It multiplies the corrections.
    start : "zeros", "random" (normal × 0.01), or a list of the weights and then the bias.
    """

    _takes_sparse = True
    _note_category = NotConvergedWarning

    def __init__(
        self,
        learning_rate: float = 0.1,
        epochs: int = 100,
        *,
        patience: int | Literal["auto"] | None = "auto",
        shuffle: bool = True,
        random_state: Any = 0,
        scale: bool = True,
        average: bool = True,
        margin: float | None = 0.0,
        multiclass: Literal["joint", "one-vs-rest"] = "joint",
        class_weight: ClassWeight = None,
        start: Start = "zeros",
    ) -> None:
        self.learning_rate = learning_rate
        self.epochs = epochs
        self.patience = patience
        self.shuffle = shuffle
        self.random_state = random_state
        self.scale = scale
        self.average = average
        self.margin = margin
        self.multiclass = multiclass
        self.class_weight = class_weight
        self.start = start

    @classmethod
    def textbook(cls, learning_rate: float = 0.1, epochs: int = 100, **changes: Any) -> Self:
        """The classroom rule, unchanged. Once it is fitted, print `trace_` to see every step.

        >>> rows = [[0, 0], [0, 1], [1, 0], [1, 1]]
        >>> model = Perceptron.textbook(start="zeros").fit(rows, [0, 1, 1, 1])
        >>> model.summary_, model.weights_.tolist(), model.bias_
        ('Converged after 4 epochs.', [0.1, 0.1], -0.1)
        """
        return cls(learning_rate, epochs, **{**TEXTBOOK, **changes})

    def _learn(self, dataset: Dataset) -> tuple[str, ...]:
        self._keep(learn_perceptron(dataset, self._settings()))
        return self._fit.notes

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """One pass over a batch. Give `classes` if the first batch may lack some."""
        settings, first = self._settings(), not self.__sklearn_is_fitted__()
        with self._all_or_nothing():
            dataset = self._dataset(X, y, sample_weight, classes=classes, reset=first)
            self._keep(continue_perceptron(None if first else self._fit, dataset, settings))
        return self

    def _keep(self, fit: PerceptronFit) -> None:
        self._fit = fit
        self.network_, self.trace_, self.summary_ = fit.network, fit.trace, fit.summary
        self.history_, self.n_iter_ = fit.history, len(fit.history)
        self.converged_ = fit.converged

    def _settings(self) -> PerceptronSettings:
        shared = PerceptronSettings.__dataclass_fields__.keys() - {"seed"}
        return PerceptronSettings(
            seed=self._seed(), **{name: getattr(self, name) for name in shared}
        )


class HebbClassifier(LinearClassifier):
    """Weights that add up input × answer over the rows, with answers of +1 and -1.

    A column of two values counts as -1 and +1. The fitted weights apply to raw values.

    >>> model = HebbClassifier().fit([[-1, -1], [-1, 1], [1, -1], [1, 1]], [-1, -1, -1, 1])
    >>> model.weights_.tolist(), model.bias_
    ([2.0, 2.0], -2.0)
    """

    def _learn(self, dataset: Dataset) -> tuple[str, ...]:
        fit = learn_hebb(dataset)
        self.network_, self.history_ = fit.network, [fit.errors]
        return fit.notes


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

    def _learn(self, dataset: Dataset) -> tuple[str, ...]:
        fit = learn_mp_neuron(dataset, MPNeuronSettings(self.weights))
        self.network_ = fit.network
        self.work_ = fit.work
        self.history_ = fit.work.search
        self.weights_ = fit.network.weights
        self.threshold_ = fit.network.threshold
        return fit.notes

    def decision_function(self, X: Any) -> FloatArray:
        return self._margins(X)
