"""The Learn view's network with a hidden layer. A run is a reel of model files to page through."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from contourpy import contour_generator

from neuronkit.core.arrays import FloatArray
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.forward import all_signals
from neuronkit.core.layers import Activation
from neuronkit.core.model_file import dumps
from neuronkit.core.naming import counted
from neuronkit.core.network import Network
from neuronkit.data.dataset import Dataset
from neuronkit.explain.geometry import boundary, grid_points
from neuronkit.learn.mlp.learner import learn_mlp
from neuronkit.learn.mlp.training import MLPSettings, MLPTraining
from neuronkit.learn.registry import Status, stage
from neuronkit.playground import limits
from neuronkit.playground.files import sent_back
from neuronkit.playground.points import Cloud

_FRAMES = 100
_GRID = 80
_BATCH = 32
# Two units get stuck on XOR from three starts in four. Many points get fewer starts, to be quick.
_MOST_STARTS, _STEPS_FOR_ALL_STARTS = 30, 45_000


@dataclass(frozen=True)
class RunAsked:
    cloud: Cloud
    units: int
    activation: Activation
    rate: float
    epochs: int
    seed: int


@dataclass(frozen=True)
class EpochAsked:
    cloud: Cloud
    model: str


def run(asked: RunAsked, status: Status) -> dict[str, Any]:
    """The frames of each start worth watching, and a note on how learning ended."""
    limits.require_at_most(limits.HIDDEN_UNITS, asked.units, "hidden units")
    limits.require_at_most(limits.MLP_EPOCHS, asked.epochs, "epochs with a hidden layer")
    settings = MLPSettings(
        hidden_layer_sizes=(asked.units,),
        activation=asked.activation,
        learning_rate=asked.rate,
        epochs=asked.epochs,
        batch_size=_BATCH,
        seed=asked.seed * _MOST_STARTS,
    )
    dataset = asked.cloud.dataset()
    steps = asked.epochs * math.ceil(len(dataset) / _BATCH)
    most = min(_MOST_STARTS, math.ceil(_STEPS_FOR_ALL_STARTS / steps))
    starts = [replace(settings, seed=settings.seed + at) for at in range(most)]
    (*stuck, last), note = _worth_watching(asked.cloud, starts, status)
    reels = [_frames(dataset, one, 2 + _FRAMES // 2 // len(stuck), status) for one in stuck]
    return {"starts": [*reels, _frames(dataset, last, _FRAMES, status)], "note": note}


def _worth_watching(
    cloud: Cloud, starts: list[MLPSettings], status: Status
) -> tuple[list[MLPSettings], str]:
    """The starts up to the first that gets every point right. If none does, only the best."""
    if cloud.has_clash:
        return starts[:1], "Points of both classes share a place, so some must stay wrong."
    dataset, scores = cloud.dataset(), list[tuple[int, float]]()
    for number, start in enumerate(starts, 1):
        fit = learn_mlp(dataset, start, stage(status, f"Start {number}"))
        wrong = len(cloud.missed_by(fit.network))
        if not wrong:
            again = f"It gets stuck and starts again from new weights: {number} starts in all."
            return starts[:number], again if scores else "Its first start gets every point right."
        if not (scores or fit.converged):
            return [start], "It is still learning at the end. More epochs may help."
        scores.append((wrong, fit.history[-1].loss))
    linear = starts[0].activation == "identity"
    advice = "With no activation it is only a line." if linear else "More hidden units may help."
    note = f"The best of {counted(len(starts), 'start')} leaves points wrong. {advice}"
    return [starts[scores.index(min(scores))]], note


def _frames(
    dataset: Dataset, settings: MLPSettings, most: int, status: Status
) -> list[dict[str, Any]]:
    """The model as it learns, with the early epochs closest together."""
    assert settings.epochs
    training = MLPTraining.start(dataset, settings)
    rows, frames = training.rows(dataset), []
    for due in np.unique(np.ceil(np.linspace(0, 1, most + 1) ** 2 * settings.epochs)):
        status("Recording", training.passes / settings.epochs)
        while training.passes < due:
            training.learn_rows(rows)
        model = dumps(training.network())
        frames.append({"epoch": training.passes, "loss": training.loss_on(rows), "model": model})
    return frames


def epoch(asked: EpochAsked, status: Status) -> dict[str, Any]:
    network = sent_back(asked.model)
    limits.require_at_most(limits.HIDDEN_UNITS, network.n_neurons - 1, "hidden units")
    smooth = network.feeds_forward and network.gives_probabilities
    if not (smooth and len(network.inputs) == len(network.layers) == 2):
        raise NeuronkitError("This needs a network with two inputs and one hidden layer.")
    wrong = asked.cloud.missed_by(network)
    return {**network_picture(network, asked.cloud), "wrong": wrong, "model": asked.model}


def network_picture(network: Network, cloud: Cloud) -> dict[str, Any]:
    """What the output and each hidden unit give across the plane."""
    (hidden, last), box = network.layers, cloud.box
    grid = grid_points(box, _GRID)
    sums, outputs = all_signals(network, grid)
    margins = sums[:, -1] - last.thresholds[0]
    across, up = grid.T.reshape(2, _GRID, _GRID)
    return {
        "shades": _shades(2 * outputs[:, -1] - 1),
        "curves": contour_generator(across, up, margins.reshape(_GRID, _GRID)).lines(0),
        "units": [
            {
                "name": name,
                "line": boundary(hidden.weights[at], hidden.thresholds[at], box).line,
                "shades": _shades(values / (abs(values).max() or 1)),
                "vote": round(float(last.weights[0, at]), 2),
            }
            for at, (name, values) in enumerate(zip(hidden.units, outputs.T[2:], strict=False))
        ],
    }


def _shades(values: FloatArray) -> bytes:
    """From -1 to 1, as one byte a cell."""
    return np.rint((values + 1) * 127.5).astype(np.uint8).tobytes()
