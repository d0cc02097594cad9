"""The Learn view's delta rule and backpropagation: plain gradient descent, a point at a time."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np
from msgspec import Meta

from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.inputs import Inputs
from neuronkit.core.layers import Activation, Layer
from neuronkit.core.model_file import dumps
from neuronkit.core.network import Network
from neuronkit.core.readout import Quantity
from neuronkit.learn.backpropagation import Backpropagation, GradientStep, backpropagate
from neuronkit.learn.registry import Status
from neuronkit.playground import limits
from neuronkit.playground.hidden_layer import network_picture
from neuronkit.playground.perceptron import line_picture
from neuronkit.playground.points import Cloud

# Two weights and then the bias.
Unit: TypeAlias = tuple[float, float, float]

# A run stops here, after a second or two.
_MOST_STEPS = 20_000
# It also stops at this loss, while the numbers that overshoot can still be shown.
_DIVERGED = 1e12


@dataclass(frozen=True)
class Start:
    """`units` is one unit, or two hidden units and then the output."""

    cloud: Cloud
    units: Annotated[list[Unit], Meta(min_length=1, max_length=3)]
    activation: Literal["identity", "sigmoid"]
    rate: float

    def __post_init__(self) -> None:
        if len(self.units) == 2:
            raise NeuronkitError("Give one unit, or two hidden units and an output.")

    @property
    def targets(self) -> list[int]:
        """ADALINE aims at -1 and 1, so that either kind of output decides at a sum of 0."""
        quiet = -1 if self.activation == "identity" else 0
        return [point[2] or quiet for point in self.cloud.points]


@dataclass(frozen=True)
class RunAsked(Start):
    epochs: Annotated[int, Meta(ge=1)]


@dataclass(frozen=True)
class StepAsked(Start):
    """`units` began this `epoch`, of which so many `points` have been met."""

    epoch: int
    points: Annotated[int, Meta(ge=0)]


def run(asked: RunAsked, status: Status) -> dict[str, Any]:
    """Each epoch's loss, and the weights that it began with."""
    limits.require_at_most(limits.DESCENT_EPOCHS, asked.epochs, "epochs of gradient descent")
    count = len(asked.cloud.dataset())
    epochs, starts, history = min(asked.epochs, _MOST_STEPS // count), [asked.units], []
    for epoch in range(epochs):
        status("Learning", epoch / epochs)
        result = _learned(asked, starts[-1], count)
        history += result.history
        starts.append(_units_of(result.network))
        if result.loss > _DIVERGED:
            break
    note = None
    if result.loss > 2 * history[0]:
        note = f"The loss grows, because each step overshoots. Lower {setting('learning_rate')}."
    elif epochs < asked.epochs:
        note = f"It stops after {epochs:,} epochs, at the limit of {_MOST_STEPS:,} steps."
    return {"history": history, "starts": starts[:-1], "note": note}


def step(asked: StepAsked, status: Status) -> dict[str, Any]:
    """The model after a step, and the numbers that led there."""
    cloud, dataset = asked.cloud, asked.cloud.dataset()
    met, before, after, working = min(asked.points, len(dataset)), asked.units, asked.units, None
    if met:
        earlier = _learned(asked, asked.units, met - 1).network if met > 1 else None
        before = _units_of(earlier) if earlier else asked.units
        result = _learned(asked, before, met, first=met - 1)
        after = _units_of(result.network)
        working = {"rate": asked.rate, "target": asked.targets[met - 1]}
        working |= _working(result.trace[0], before)
    # ADALINE learns from its sum, but answers by that sum's sign.
    layers = _layers(after, "step" if asked.activation == "identity" else "sigmoid")
    readout = dataset.target.readout(dataset.class_weights())
    lone = len(after) == 1
    model = Network(dataset.covering_inputs(), layers, readout, "neuron" if lone else "mlp")
    return {
        **(line_picture(before[0], after[0], cloud) if lone else network_picture(model, cloud)),
        "epoch": asked.epoch,
        "point": met - 1 if met else None,
        "activation": asked.activation,
        "weights": after,
        "working": working,
        "wrong": cloud.missed_by(model),
        "model": dumps(model),
    }


def _learned(asked: Start, units: list[Unit], stop: int, first: int = 0) -> Backpropagation:
    network = Network(Inputs.numbers(2), _layers(units, asked.activation), Quantity("y"), "mlp")
    rows, targets = asked.cloud.matrix[first:stop], asked.targets[first:stop]
    return backpropagate(network, rows, targets, asked.rate)


def _layers(units: list[Unit], activation: Activation) -> tuple[Layer, ...]:
    def layer(names: list[str], sources: list[int], own: list[Unit]) -> Layer:
        matrix = np.array(own)
        return Layer(names, sources, matrix[:, :2], 0.0 - matrix[:, 2], activation, tolerance=0)

    if len(units) == 1:
        return (layer(["output"], [0, 1], units),)
    return layer(["h1", "h2"], [0, 1], units[:2]), layer(["output"], [2, 3], units[2:])


def _units_of(network: Network) -> list[Unit]:
    return [
        (first, second, 0.0 - threshold)
        for layer in network.layers
        for (first, second), threshold in zip(
            layer.weights.tolist(), layer.thresholds.tolist(), strict=True
        )
    ]


def _working(taken: GradientStep, before: list[Unit]) -> dict[str, Any]:
    units = [
        {
            "inputs": [*(taken.outputs[source] for source in gradients), 1],
            "before": weights,
            "sum": taken.sums[name],
            "output": taken.outputs[name],
            "delta": taken.deltas[name],
            "gradients": [*gradients.values(), taken.bias_gradients[name]],
        }
        for (name, gradients), weights in zip(taken.gradients.items(), before, strict=True)
    ]
    return {"loss": taken.loss, "units": units}
