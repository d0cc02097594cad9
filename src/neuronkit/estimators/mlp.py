"""Multilayer perceptrons for scikit-learn."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any, Literal, Self

import numpy as np

from neuronkit.core.arrays import FloatArray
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


class MLPClassifier(_MLP, NetworkClassifier):
    """A multilayer perceptron that chooses a class. It scales its inputs itself.

    Parameters
    ----------
    hidden_layer_sizes : the number of units in each hidden layer.
    activation : "relu", "leaky_relu", "tanh", "sigmoid" or "identity", for the hidden layers.
    solver : "adam" or "sgd".
    learning_rate : a constant rate. None suits it to the widest layer and lowers it slowly.
    momentum : SGD's momentum, and Adam's first decay rate.
    weight_decay : adds half this times the squared weights to the mean loss. None suits it to
        the data, unless `epochs` is given.
    epochs : passes over the rows. None suits the whole course of training to the data.
    batch_size : rows per step.
    patience : hold out a tenth of the rows, and stop after this many epochs without progress on
        them. "auto" does so above 2,000 rows unless `epochs` is given; None never does.
    shuffle : take the rows in a new order in each epoch.
    random_state : the seed of the starting weights and of all shuffling.

    Attributes
    ----------
    network_ : the `Network`, to print, save, plot or export.
    coefs_, intercepts_ : each layer's weights as [source, unit] and its biases, on raw values.
    loss_curve_ : each epoch's mean loss.
    history_ : each epoch's `loss` and `held_out_loss`.
    n_iter_, converged_ : the number of epochs, and whether the loss had stopped falling.
    weight_decay_ : the decay that was used.
    training_ : the optimiser's state, from which `partial_fit` goes on.

    Examples
    --------
    >>> rows = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> MLPClassifier(hidden_layer_sizes=(4,)).fit(rows, [0, 1, 1, 0]).predict(rows).tolist()
    [0, 1, 1, 0]
    """

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """One pass over a batch. Give `classes` if the first batch may lack some."""
        return self._learn_more(X, y, sample_weight, classes=classes)

    @also_one_row
    def predict_proba(self, X: Any) -> FloatArray:
        return self._probabilities(X)


class MLPRegressor(_MLP, NetworkRegressor):
    """A multilayer perceptron that predicts a number.

    Its parameters and attributes are those of `MLPClassifier`.

    Examples
    --------
    >>> model = MLPRegressor().fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 2])
    >>> model.predict([[1, 1]]).round(1).tolist()
    [2.0]
    """

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """One pass over a batch."""
        return self._learn_more(X, y, sample_weight)
