"""Multilayer perceptrons for scikit-learn."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any, Literal, Self

import numpy as np

from neuronkit.core.arrays import FloatArray
from neuronkit.core.docstrings import composed
from neuronkit.core.layers import Activation
from neuronkit.data.dataset import Dataset
from neuronkit.estimators.base import (
    NetworkClassifier,
    NetworkEstimator,
    NetworkRegressor,
    also_one_row,
)
from neuronkit.learn.mlp.learner import MLPFit, continue_mlp, learn_mlp
from neuronkit.learn.mlp.training import MLPSettings


class _MLP(NetworkEstimator):
    """The parameters and the training that classes and numbers share.

    Attributes
    ----------
    coefs_, intercepts_ : list of ndarray
        Each layer's weights as [source, unit] and its biases, on raw values.
    loss_curve_ : list of float
        Each epoch's mean loss: log loss, or squared error divided by the target's variance.
    history_ : list of Epoch
        Each epoch's `loss` and `held_out_loss`.
    n_iter_, converged_ : int, bool
        The number of epochs, and whether the loss had stopped falling.
    weight_decay_ : float
        The decay that was used.
    training_ : object
        The optimiser's state, from which `partial_fit` goes on.
    """

    _takes_sparse = True

    def __init__(
        self,
        hidden_layer_sizes: int | Sequence[int] = (100,),
        activation: Activation = "relu",
        *,
        solver: Literal["adam", "sgd"] = "adam",
        learning_rate: float | None = None,
        momentum: float = 0.9,
        weight_decay: float | None = None,
        epochs: int | None = None,
        batch_size: int = 200,
        patience: int | Literal["auto"] | None = "auto",
        shuffle: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation
        self.solver = solver
        self.learning_rate = learning_rate
        self.momentum = momentum
        self.weight_decay = weight_decay
        self.epochs = epochs
        self.batch_size = batch_size
        self.patience = patience
        self.shuffle = shuffle
        self.random_state = random_state

    @property
    def loss_curve_(self) -> list[float]:
        return [epoch.loss for epoch in self.history_]

    @property
    def coefs_(self) -> list[FloatArray]:
        """Each layer's weights as [source, unit], on raw values."""
        *hidden, last = (layer.weights.T for layer in self.network_.layers)
        return [*hidden, last * self._direction()]

    @property
    def intercepts_(self) -> list[FloatArray]:
        *hidden, last = (-layer.thresholds for layer in self.network_.layers)
        return [*hidden, last * self._direction()]

    def _settings(self) -> MLPSettings:
        sizes: Any = self.hidden_layer_sizes
        given = {
            one.name: getattr(self, one.name) for one in fields(MLPSettings) if one.name != "seed"
        }
        given["hidden_layer_sizes"] = tuple(sizes) if np.iterable(sizes) else (sizes,)
        return MLPSettings(seed=self._seed(), **given)

    def _learn(self, dataset: Dataset) -> tuple[str, ...]:
        self._keep(fit := learn_mlp(dataset, self._settings()))
        return fit.notes

    def _learn_more(self, X: Any, y: Any, sample_weight: Any, **options: Any) -> Self:
        earlier = self._fit if self.__sklearn_is_fitted__() else None
        with self._all_or_nothing():
            dataset = self._dataset(X, y, sample_weight, reset=not earlier, **options)
            self._keep(continue_mlp(earlier, dataset, self._settings()))
        return self

    def _keep(self, fit: MLPFit) -> None:
        self._fit = fit
        self.network_, self.training_, self.history_ = fit.network, fit.training, list(fit.history)
        self.n_iter_, self.converged_ = len(fit.history), fit.converged
        self.weight_decay_ = fit.training.optimizer.weight_decay


@composed()
class MLPClassifier(_MLP, NetworkClassifier):
    """A multilayer perceptron that chooses a class. It scales its inputs itself.

    Parameters
    ----------
    hidden_layer_sizes : int or tuple of int, default (100,)
        The units in each hidden layer. ``()`` gives logistic or linear regression.
    activation : {"relu", "leaky_relu", "tanh", "sigmoid", "identity"}, default "relu"
        Of the hidden layers. The leak has a slope of 0.01.
    solver : {"adam", "sgd"}, default "adam"
        How a gradient becomes a step.
    learning_rate : float, optional
        A constant rate, apart from any winding down at the end. By default it starts at 1 / the
        most inputs of any unit, kept from 0.001 to 0.03, and is divided by √(1 + steps / 1000).
    momentum : float, default 0.9
        SGD's momentum, and Adam's β₁.
    weight_decay : float, optional
        Adds half this times the sum of the squared weights, on scaled data, to the mean loss. By
        default it suits the data, or is 0 if `epochs` is given.
    epochs : int, optional
        Passes over the rows. By default the data decides the whole course of training.
    batch_size : int, default 200
        Rows per step.
    patience : int, "auto" or None, default "auto"
        Hold out a tenth of the rows, and stop after this many epochs without progress on them.
        "auto" does so above 2,000 rows unless `epochs` is given; None never does.
    shuffle : bool, default True
        Take the rows in a new order in each epoch.
    random_state : int, default 0
        The seed of the starting weights, the order and the held-out rows.

    Examples
    --------
    >>> rows, xor = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> model = MLPClassifier(hidden_layer_sizes=(4,)).fit(rows, xor)
    >>> model.predict(rows).tolist(), model.partial_fit(rows, xor).predict_proba(rows).shape
    ([0, 1, 1, 0], (4, 2))
    """

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Make one pass over a batch, and return the estimator.

        Parameters
        ----------
        X, y, sample_weight
            As in `fit`.
        classes : array-like, optional
            All the labels, if the first batch may lack some.
        """
        return self._learn_more(X, y, sample_weight, classes=classes)

    @also_one_row
    def predict_proba(self, X: Any) -> FloatArray:
        """Each row's chances, with a column for each of `classes_`."""
        return self._probabilities(X)


@composed(MLPClassifier)
class MLPRegressor(_MLP, NetworkRegressor):
    """A multilayer perceptron that predicts a number. It scales its inputs and target itself.

    Parameters
    ----------
    hidden_layer_sizes, activation, solver, learning_rate, momentum, weight_decay
        As for `MLPClassifier`.
    epochs, batch_size, patience, shuffle, random_state
        As for `MLPClassifier`.

    Examples
    --------
    >>> model = MLPRegressor().fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 2])
    >>> model.predict([[1, 1]]).round(1).tolist(), model.partial_fit([[1, 1]], [2]) is model
    ([2.0], True)
    """

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Make one pass over a batch, and return the estimator.

        Parameters
        ----------
        X, y, sample_weight
            As in `fit`.
        """
        return self._learn_more(X, y, sample_weight)
