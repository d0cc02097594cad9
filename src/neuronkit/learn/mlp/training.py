"""The MLP's settings, and its weights and optimiser part-way through learning."""

import copy
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import numpy as np

from neuronkit.core.arrays import require_finite
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.inputs import Inputs
from neuronkit.core.layers import Activation, Layer
from neuronkit.core.naming import listed
from neuronkit.core.network import Network
from neuronkit.core.readout import Label, Quantity
from neuronkit.data.dataset import Dataset
from neuronkit.kernels.mlp_batches import HIDDEN_ACTIVATIONS, Model, Optimizer, Singles
from neuronkit.kernels.rows import shuffled_rows
from neuronkit.learn.design import MAX_WEIGHTS, Scales, design_matrix
from neuronkit.learn.mlp.batches import Rows, by_row, run_rows
from neuronkit.learn.registry import is_count, is_size, require_settings

SOLVERS = ("adam", "sgd")
# The default learning rate has fallen by a factor of √2 after this many steps.
COOLING_STEPS = 1000


@dataclass(frozen=True, kw_only=True)
class MLPSettings:
    """`MLPClassifier` describes each of these. None leaves a number to suit the data."""

    hidden_layer_sizes: tuple[int, ...] = (100,)
    activation: Activation = "relu"
    solver: Literal["adam", "sgd"] = "adam"
    learning_rate: float | None = None
    momentum: float = 0.9
    weight_decay: float | None = None
    epochs: int | None = None
    batch_size: int = 200
    patience: int | Literal["auto"] | None = "auto"
    shuffle: bool = True
    seed: int = 0

    def __post_init__(self) -> None:
        sizes, rate, decay = self.hidden_layer_sizes, self.learning_rate, self.weight_decay
        rules = {
            "hidden_layer_sizes": (
                isinstance(sizes, tuple) and all(map(is_count, sizes)),
                "a number of units for each hidden layer, such as (100,) or (32, 16)",
            ),
            "activation": (
                self.activation in HIDDEN_ACTIVATIONS,
                f"one of {listed(HIDDEN_ACTIVATIONS)}",
            ),
            "solver": (self.solver in SOLVERS, f"one of {listed(SOLVERS)}"),
            "learning_rate": (rate is None or (is_size(rate) and rate > 0), "above 0"),
            "momentum": (is_size(self.momentum, below=1), "at least 0 and below 1"),
            "weight_decay": (decay is None or is_size(decay), "0 or more"),
            "epochs": (self.epochs is None or is_count(self.epochs), "a whole number from 1"),
            "batch_size": (is_count(self.batch_size), "a whole number from 1"),
            "shuffle": (self.shuffle in (True, False), "True or False"),
            "patience": (
                self.patience in (None, "auto") or is_count(self.patience),
                'a whole number from 1, "auto" or None',
            ),
        }
        require_settings(self, rules)


class MLPTraining:
    """Weights and optimiser state, which can be pickled, fed chunks, and read as a `Network`.

    It does one pass per call and decides nothing: `epochs` and `patience` are the caller's
    business. Each `attempt` draws other starting weights from the same seed.
    """

    def __init__(
        self,
        settings: MLPSettings,
        inputs: Inputs,
        readout: Label | Quantity,
        scales: Scales,
        attempt: int = 0,
    ) -> None:
        self.settings, self.inputs, self.readout, self.scales = settings, inputs, readout, scales
        self.passes = 0
        self.model = _empty_model(settings, len(inputs), readout)
        self.optimizer = _optimizer(settings, self.model)
        random = np.random.default_rng([settings.seed % 2**63, attempt])
        gain = 2 if settings.activation == "sigmoid" else 1  # It is a tanh stretched by 2.
        for weights, biases in self._layers():
            # The uniform range of He et al. (2015). Random biases spread the units over the data.
            reach = gain * math.sqrt(6 / weights.shape[1])
            for values in (weights, biases):
                values[:] = reach * (2 * random.random(values.shape, np.float32) - 1)
        # Small output weights leave less of the random start in the function between the rows.
        weights *= 0.1
        biases[:] = 0

    @staticmethod
    def start(dataset: Dataset, settings: MLPSettings) -> "MLPTraining":
        """Take the inputs, labels and scales from this dataset, without learning yet."""
        inputs, matrix = design_matrix(dataset)
        return MLPTraining(settings, inputs, dataset.readout(), Scales.of(matrix, dataset))

    def learn(self, dataset: Dataset) -> float:
        """Make one pass over a chunk, and return its mean loss along the way."""
        return self.learn_rows(self._checked_rows(dataset))

    def loss(self, dataset: Dataset) -> float:
        """Log loss or, for a quantity, mean squared error over the target's variance."""
        return self.loss_on(self._checked_rows(dataset))

    def network(self) -> Network:
        """The present weights, with all scaling folded in."""
        layers, start = [], 0
        for depth, (scaled_weights, biases) in enumerate(self._layers(), 1):
            weights, thresholds = scaled_weights.astype(np.float64), -biases.astype(np.float64)
            if depth == 1:
                weights, thresholds = self.scales.inputs.fold(weights, -thresholds)
            if depth <= len(self.settings.hidden_layer_sizes):
                prefix = "h" if len(self.settings.hidden_layer_sizes) == 1 else f"h{depth}_"
                names = [f"{prefix}{number}" for number in range(1, len(weights) + 1)]
                activation = self.settings.activation
            else:
                names, activation = _output_units(self.readout)
                weights = weights * self.scales.target_spread
                thresholds = thresholds * self.scales.target_spread - self.scales.target_centre
            sources = np.arange(start, start + weights.shape[1])
            layers.append(Layer(names, sources, weights, thresholds, activation, tolerance=0))
            start += len(sources)
        return Network(self.inputs, tuple(layers), self.readout, kind="mlp")

    def copy(self) -> "MLPTraining":
        twin = copy.copy(self)
        twin.model, twin.optimizer = copy.deepcopy((self.model, self.optimizer))
        return twin

    def retune(self, settings: MLPSettings) -> None:
        """Go on with another learning rate, weight decay, momentum or batch size."""
        for name in ("hidden_layer_sizes", "activation", "solver"):
            if getattr(settings, name) != getattr(self.settings, name):
                raise NeuronkitError(
                    f"{setting(name)} cannot change in mid-training. Start a new fit."
                )
        if settings.weight_decay is None:
            settings = replace(settings, weight_decay=self.settings.weight_decay)
        old, self.settings = self.optimizer, settings
        self.optimizer = _optimizer(settings, self.model)._replace(
            velocities=old.velocities, squares=old.squares, steps=old.steps
        )

    def rows(self, dataset: Dataset) -> Rows:
        """Prepare a finite dataset once, for many calls of `learn_rows` and `loss_on`."""
        _, matrix = design_matrix(dataset, self.inputs)
        answers = (dataset.answers - self.scales.target_centre) / self.scales.target_spread
        weights = np.ones(len(dataset), np.float32)
        if dataset.weights is not None:
            weights[:] = dataset.weights / self.scales.row_weight
        used = np.arange(len(dataset), dtype=np.uint32)[weights > 0]
        return Rows(by_row(matrix), answers.astype(np.float32), weights, used)

    def learn_rows(self, rows: Rows) -> float:
        if self.settings.shuffle and len(rows) > self.settings.batch_size:
            rows = rows.only(shuffled_rows(len(rows), self.settings.seed, self.passes))
        self.passes += 1
        loss = self._run(rows, learn=True)
        if not (math.isfinite(loss) and np.isfinite(self.model.parameters).all()):
            raise self.divergence()
        return loss

    def loss_on(self, rows: Rows) -> float:
        return self._run(rows, learn=False)

    def divergence(self) -> NeuronkitError:
        return NeuronkitError(
            f"Training diverged in epoch {self.passes}: the learning rate of "
            f"{self.optimizer.rate:.3g} is too high for these rows. "
            f"Try {setting('learning_rate', float(f'{min(self.optimizer.rate / 10, 0.01):.1g}'))}."
        )

    def _checked_rows(self, dataset: Dataset) -> Rows:
        rows = self.rows(dataset)
        require_finite(rows.matrix)
        return rows

    def _run(self, rows: Rows, learn: bool) -> float:
        if not len(rows):
            return 0.0
        size = int(self.settings.batch_size)
        return run_rows(self.model, self.optimizer, self.scales.inputs, rows, size, learn)

    def _layers(self) -> Iterator[tuple[Singles, Singles]]:
        """Views of each layer's weights and biases."""
        weights, biases = np.split(self.model.parameters, [self.model.weight_count])
        for sources, units in pairwise(self.model.widths):
            yield weights[: units * sources].reshape(units, sources), biases[:units]
            weights, biases = weights[units * sources :], biases[units:]


def _output_units(readout: Label | Quantity) -> tuple[list[str], Activation]:
    if not readout.labels:
        return [readout.target], "identity"
    if len(readout.labels) == 2:
        return [readout.target], "sigmoid"
    return [str(label) for label in readout.labels], "softmax"


def _empty_model(settings: MLPSettings, n_inputs: int, readout: Label | Quantity) -> Model:
    if not n_inputs:
        raise NeuronkitError("Every column is blank, so there is nothing to learn from.")
    widths = (n_inputs, *map(int, settings.hidden_layer_sizes), len(_output_units(readout)[0]))
    weight_count = sum(sources * units for sources, units in pairwise(widths))
    if weight_count > MAX_WEIGHTS:
        raise NeuronkitError(
            f"These layers need {weight_count:,} weights, and the limit is {MAX_WEIGHTS:,}. "
            "Use fewer hidden units or fewer inputs."
        )
    return Model(
        widths=np.array(widths),
        activation=HIDDEN_ACTIVATIONS.index(settings.activation),
        regress=not readout.labels,
        weight_count=weight_count,
        parameters=np.zeros(weight_count + sum(widths[1:]), np.float32),
    )


def _optimizer(settings: MLPSettings, model: Model) -> Optimizer:
    # Adam moves each weight by about the rate, so a sum moves in proportion to its terms.
    suited_rate = min(max(1 / int(model.widths[:-1].max()), 0.001), 0.03)
    return Optimizer(
        adam=settings.solver == "adam",
        rate=float(settings.learning_rate or suited_rate),
        cooling=0.0 if settings.learning_rate else 1 / COOLING_STEPS,
        momentum=float(settings.momentum),
        weight_decay=float(settings.weight_decay or 0),
        velocities=np.zeros_like(model.parameters),
        squares=np.zeros_like(model.parameters),
        steps=np.zeros(1, np.int64),
    )
