"""What a unit gives for its weighted sum minus its threshold. All are safe at extreme inputs."""

from collections.abc import Callable
from typing import Literal, TypeAlias

import numpy as np

from neuronkit.core.arrays import FloatArray

Activation: TypeAlias = Literal[
    "step", "sigmoid", "tanh", "relu", "leaky_relu", "identity", "softmax"
]
LEAK = 0.01


def step(margins: FloatArray) -> FloatArray:
    return np.greater_equal(margins, 0).astype(np.float64)


def sigmoid(margins: FloatArray) -> FloatArray:
    # The largest exponent that does not overflow.
    return np.asarray(1 / (1 + np.exp(np.minimum(np.negative(margins), 709.0))))


def softmax(margins: FloatArray) -> FloatArray:
    powers = np.exp(margins - np.max(margins, axis=-1, keepdims=True))
    shares: FloatArray = powers / powers.sum(axis=-1, keepdims=True)
    return shares


ACTIVATIONS: dict[Activation, Callable[[FloatArray], FloatArray]] = {
    "step": step,
    "sigmoid": sigmoid,
    "tanh": np.tanh,
    "relu": lambda margins: np.maximum(margins, 0.0),
    "leaky_relu": lambda margins: np.maximum(margins, LEAK * margins),
    "identity": lambda margins: margins,
    "softmax": softmax,
}


def activate_in_place(activation: Activation, margins: FloatArray) -> FloatArray:
    """As `ACTIVATIONS`, but the usual hidden units reuse the array, which halves their time."""
    if activation == "relu":
        return np.maximum(margins, 0.0, out=margins)
    return np.tanh(margins, margins) if activation == "tanh" else ACTIVATIONS[activation](margins)
