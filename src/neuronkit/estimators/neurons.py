"""The classifiers of one layer for scikit-learn: perceptron, Hebb's rule and MP neuron."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

from sklearn.exceptions import ConvergenceWarning

from neuronkit.core.arrays import FloatArray
from neuronkit.core.docstrings import composed
from neuronkit.core.errors import NeuronkitWarning
from neuronkit.core.readout import LabelValue
from neuronkit.data.dataset import Dataset
from neuronkit.estimators.base import NetworkClassifier, also_one_row
from neuronkit.learn.hebb import HebbSettings, learn_hebb
from neuronkit.learn.mp_neuron import MPNeuronSettings, learn_mp_neuron
from neuronkit.learn.perceptron.learner import PerceptronFit, continue_perceptron, learn_perceptron
from neuronkit.learn.perceptron.training import TEXTBOOK, ClassWeight, PerceptronSettings, Start


class LinearClassifier(NetworkClassifier):
    """A classifier of one layer, with a unit for each class, or one unit for two.

    Attributes
    ----------
    coef_, intercept_ : ndarray
        A row of weights and a bias for each unit, on raw values. Two classes have one unit, and
        these point towards `classes_[1]`, whichever class `network_` fires for.
    weights_, bias_ : ndarray, float
        The same, as a plain vector and number for two classes.
    """

    scale: bool
    start: Start

    def _positive(self) -> LabelValue | None:
        """An exercise fires for `classes_[1]`, so that `start`, `trace_` and `weights_` agree."""
        on_paper = not self.scale or not isinstance(self.start, str)
        return self.classes_.tolist()[-1] if on_paper and self.positive is None else self.positive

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

    @also_one_row
    def decision_function(self, X: Any) -> FloatArray:
        """Each unit's sum with its bias. Of two classes, it is above 0 for `classes_[1]`."""
        return self._margins(X)


class NotConvergedWarning(NeuronkitWarning, ConvergenceWarning):
    """Training ended with rows still wrong that more epochs might put right."""


@composed()
class Perceptron(LinearClassifier):
    """The perceptron (Rosenblatt, 1958), with defaults that work on raw and on noisy data.

    Parameters
    ----------
    learning_rate : float, default 0.1
        The size of a correction. From a start at zero it only scales the weights.
    epochs : int, default 100
        The most passes over the rows. Training stops at the first that needs no correction.
    patience : int, "auto" or None, default "auto"
        Stop after this many epochs in which the errors hardly fell. None never does. "auto" is None
        below 10,000 rows, and otherwise 3, or 12 if few errors are left.
    shuffle : bool, default True
        Take the rows in a new order in each epoch.
    random_state : int, default 0
        The seed of the shuffling and of a random start. The model does not depend on the cores.
    scale : bool, default True
        Learn on columns of a common size. The fitted weights always apply to raw values.
    average : bool, default True
        Unless an epoch is clean, keep the average of the weights instead of the last.
    margin : float or None, default 0
        Correct a row until its sum is more than this far on the right side. None is the textbook's
        test, in which a sum of exactly 0 fires.
    multiclass : {"joint", "one-vs-rest"}, default "joint"
        "joint" corrects the right class and its best rival; "one-vs-rest" trains each class's unit
        by itself.
    class_weight : "balanced" or dict, optional
        "balanced", or a weight for each label. It multiplies the corrections.
    start : str or list of float, default "zeros"
        "zeros", "random" (normal × 0.01), or a list of the weights and then the bias.
    trace : bool, default False
        Keep every step in `trace_`. It needs `scale` and `average` off, as in `textbook`.
    positive : label, optional
        Of two classes, the one that the neuron fires for. Without scaling, or from a typed start,
        the default is the later label; otherwise it is the one that `fit_table` chooses.

    Attributes
    ----------
    history_ : list of int
        The rows that needed a correction in each epoch.
    n_iter_, converged_, summary_ : int, bool, str
        The epochs run, whether the last was clean, and both in words.
    trace_ : Trace or None
        The steps of the textbook rule, on two classes and dense rows.

    Examples
    --------
    >>> model = Perceptron().fit([[0, 0], [0, 1], [1, 0], [1, 1]], [1, 1, 1, 0])
    >>> model.predict([[0, 1], [1, 1]]).tolist(), model.decision_function([0, 0]) > 0
    ([1, 0], True)
    >>> model.partial_fit([[2, 2]], [0]).predict([2, 2])
    0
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
        trace: bool = False,
        positive: LabelValue | None = None,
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
        self.trace = trace
        self.positive = positive

    @classmethod
    def textbook(cls, learning_rate: float = 0.1, epochs: int = 100, **changes: Any) -> Self:
        """The classroom rule, unchanged. Once it is fitted, print `trace_` to see every step.

        Parameters
        ----------
        learning_rate, epochs, **changes
            Any parameters of `Perceptron`, such as an exercise's `start`.

        Examples
        --------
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
        """Make one pass over a batch, and return the estimator.

        Parameters
        ----------
        X, y, sample_weight
            As in `fit`.
        classes : array-like, optional
            All the labels, if the first batch may lack some.
        """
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


@composed(Perceptron)
class HebbClassifier(LinearClassifier):
    """Weights that add up input × answer over the rows, with answers of +1 and -1.

    Parameters
    ----------
    learning_rate : float, default 1
        Multiplies each row. From a start at zero it only scales the weights.
    scale : bool, default True
        Count a column of two values as -1 and +1, and bring any other to a common size.
    start, random_state, positive
        As for `Perceptron`.

    Attributes
    ----------
    history_ : list of int
        One count: the training rows that the model gets wrong.
    trace_ : Trace or None
        The steps of the textbook rule, on two classes.

    Examples
    --------
    >>> model = HebbClassifier().fit([[-1, -1], [-1, 1], [1, -1], [1, 1]], [-1, -1, -1, 1])
    >>> model.weights_.tolist(), model.bias_
    ([2.0, 2.0], -2.0)
    """

    def __init__(
        self,
        learning_rate: float = 1.0,
        *,
        scale: bool = True,
        start: Start = "zeros",
        random_state: Any = 0,
        positive: LabelValue | None = None,
    ) -> None:
        self.learning_rate = learning_rate
        self.scale = scale
        self.start = start
        self.random_state = random_state
        self.positive = positive

    @classmethod
    def textbook(cls, learning_rate: float = 1.0, **changes: Any) -> Self:
        """The rule on the inputs as they are given. Once it is fitted, print `trace_`.

        Parameters
        ----------
        learning_rate, **changes
            Any parameters of `HebbClassifier`.

        Examples
        --------
        >>> HebbClassifier.textbook().fit([[1, 1], [1, -1]], [1, -1]).trace_[1].weights
        (0.0, 2.0)
        """
        return cls(learning_rate, **{"scale": False, **changes})

    def _learn(self, dataset: Dataset) -> tuple[str, ...]:
        settings = HebbSettings(
            learning_rate=self.learning_rate, scale=self.scale, start=self.start, seed=self._seed()
        )
        fit = learn_hebb(dataset, settings)
        self.network_, self.history_, self.trace_ = fit.network, [fit.errors], fit.trace
        return fit.notes


@composed()
class MPNeuronClassifier(NetworkClassifier):
    """A McCulloch-Pitts neuron on 0/1 inputs, with the threshold of least error.

    Numbers become 1 above their mean.

    Parameters
    ----------
    weights : list or dict, optional
        In column order, or by name. By default each input weighs 1 or -1, by its direction.
    positive : label, optional
        The class that the neuron fires for.

    Attributes
    ----------
    weights_, threshold_ : ndarray, float
        The weight of each 0/1 input, and the chosen threshold.
    work_ : MPNeuronWork
        The working, which prints every step.
    history_ : ThresholdSearch
        The `thresholds` that were tried, with their `errors` and mean `differences`.

    Examples
    --------
    >>> model = MPNeuronClassifier().fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1])
    >>> model.threshold_, model.decision_function([0, 0])
    (2.0, -2.0)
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

    @also_one_row
    def decision_function(self, X: Any) -> FloatArray:
        """Each row's sum less the threshold, signed so that `classes_[1]` is above 0."""
        return self._margins(X)
