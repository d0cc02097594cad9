"""The Learn view's perceptron. Any step is found by learning again, which takes milliseconds."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from neuronkit.core.layers import Layer
from neuronkit.core.model_file import dumps
from neuronkit.core.network import Network
from neuronkit.explain.geometry import boundary
from neuronkit.learn.perceptron.learner import PerceptronFit, learn_perceptron
from neuronkit.learn.perceptron.trace import Step, Trace
from neuronkit.learn.perceptron.training import PerceptronSettings
from neuronkit.learn.registry import Status
from neuronkit.logic.separability import separable
from neuronkit.playground import limits
from neuronkit.playground.logic import shown_proof
from neuronkit.playground.points import Cloud

# What a trace of two inputs has room for.
_MOST_STEPS = 80_000


@dataclass(frozen=True)
class RunAsked:
    """`start` is the two weights and then the bias."""

    cloud: Cloud
    rate: float
    epochs: int
    start: tuple[float, float, float]


@dataclass(frozen=True)
class StepAsked(RunAsked):
    """Step 0 is before any learning."""

    step: Annotated[int, Meta(ge=0)]


def run(asked: RunAsked, status: Status) -> dict[str, Any]:
    """The course of learning as a whole, and whether any line could succeed."""
    fit, trace = _learned(asked)
    verdict = separable(asked.cloud.matrix, asked.cloud.answers, time_limit=5)
    return {
        "steps": len(trace),
        "updates": np.flatnonzero(trace.updates) + 1,
        "history": fit.history,
        "summary": fit.summary,
        "converged": fit.converged,
        "status": verdict.status,
        "proof": verdict.proof and shown_proof(verdict.proof),
    }


def step(asked: StepAsked, status: Status) -> dict[str, Any]:
    fit, trace = _learned(asked)
    cloud, at = asked.cloud, min(asked.step, len(trace))
    before, after = _weights_after(trace, max(at - 1, 0)), _weights_after(trace, at)
    network = _with_weights(fit.network, after)
    taken = trace[at - 1] if at else None
    return {
        **line_picture(before, after, cloud),
        "step": at,
        "epoch": taken.epoch if taken else 0,
        "point": taken and taken.row - 1,
        "weights": after,
        "wrong": cloud.missed_by(network),
        "working": taken and _working(taken, trace, before, asked.rate),
        "model": dumps(network),
    }


def line_picture(
    before: tuple[float, ...], after: tuple[float, ...], cloud: Cloud
) -> dict[str, Any]:
    """A neuron's line after a step, and the line before it if the step moved it."""
    return {
        "boundary": boundary(after[:2], -after[2], cloud.box)._asdict(),
        "earlier": boundary(before[:2], -before[2], cloud.box).line if before != after else [],
    }


def _learned(asked: RunAsked) -> tuple[PerceptronFit, Trace]:
    limits.require_at_most(limits.PERCEPTRON_EPOCHS, asked.epochs, "epochs of a perceptron")
    dataset = asked.cloud.dataset()
    settings = PerceptronSettings.textbook(
        learning_rate=asked.rate,
        epochs=min(asked.epochs, _MOST_STEPS // len(dataset)),
        start=asked.start,
    )
    fit = learn_perceptron(dataset, settings)
    assert fit.trace is not None
    return fit, fit.trace


def _weights_after(trace: Trace, steps: int) -> tuple[float, ...]:
    if not steps:
        return (*trace.start_weights, trace.start_bias)
    return (*trace[steps - 1].weights, trace[steps - 1].bias)


def _with_weights(network: Network, weights: tuple[float, ...]) -> Network:
    layer = network.neuron
    changed = Layer(layer.units, layer.sources, [weights[:2]], [0.0 - weights[2]])
    return replace(network, layers=(changed,))


def _working(taken: Step, trace: Trace, before: tuple[float, ...], rate: float) -> dict[str, Any]:
    return {
        "inputs": (*taken.inputs, 1),
        "before": before,
        "sum": taken.sum,
        "prediction": trace.classes.index(taken.prediction),
        "label": trace.classes.index(taken.label),
        "rate": rate,
        "update": taken.update,
    }
