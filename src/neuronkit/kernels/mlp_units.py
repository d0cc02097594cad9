"""Activations, losses and their slopes in float32, written so that the loops vectorise.

Blocks are indexed [unit, row]: every inner loop then runs along the batch, however few the units.
"""

import numpy as np
from numpy.typing import NDArray

from neuronkit.core import layers
from neuronkit.kernels.compiling import REORDER_SUMS, kernel

Singles = NDArray[np.float32]

HIDDEN_ACTIVATIONS = ("relu", "leaky_relu", "tanh", "sigmoid", "identity")
RELU, LEAKY_RELU, TANH, SIGMOID, IDENTITY = range(len(HIDDEN_ACTIVATIONS))

# A bare literal would widen the arithmetic to float64 and halve the speed.
ZERO, ONE, TWO = np.float32(0), np.float32(1), np.float32(2)
LEAK = np.float32(layers.LEAK)
# Its square is still a normal float32. Denormal arithmetic is many times slower.
NEGLIGIBLE = np.float32(1e-18)


@kernel(fastmath=REORDER_SUMS)
def flush(value: np.float32) -> np.float32:
    """Round a negligible number to zero. NaN passes through, so divergence stays visible."""
    return ZERO if abs(value) < NEGLIGIBLE else value


@kernel(fastmath=frozenset({"contract"}))
def bounded_exp(exponent: np.float32) -> np.float32:
    """exp of the exponent clipped to ±30. Calling the C library would stop vectorisation."""
    limit = np.float32(30)
    exponent = -limit if exponent < -limit else exponent
    exponent = limit if exponent > limit else exponent
    doublings = np.floor(exponent * np.float32(1.442695041) + np.float32(0.5))
    rest = exponent - doublings * np.float32(0.6931471806)
    series = np.float32(1 / 120) + rest * np.float32(1 / 720)
    series = np.float32(1 / 24) + rest * series
    series = np.float32(1 / 6) + rest * series
    series = np.float32(1 / 2) + rest * series
    series = ONE + rest * (ONE + rest * series)
    power_of_two = np.int32((np.int32(doublings) + 127) << 23).view(np.float32)
    return np.float32(series * power_of_two)


@kernel(fastmath=REORDER_SUMS)
def activate(sums: Singles, biases: Singles, activation: int) -> None:
    """Turn weighted sums into the units' outputs, in place."""
    rows = sums.shape[1]
    leak = ZERO if activation == RELU else LEAK if activation == LEAKY_RELU else ONE
    # tanh(x) = 2 sigmoid(2x) - 1
    stretch = TWO if activation == TANH else ONE
    for unit in range(sums.shape[0]):
        bias = biases[unit]
        if activation == TANH or activation == SIGMOID:  # noqa: SIM109
            for row in range(rows):
                decay = bounded_exp(-stretch * (sums[unit, row] + bias))
                sums[unit, row] = stretch / (ONE + decay) - (stretch - ONE)
        else:
            for row in range(rows):
                total = sums[unit, row] + bias
                sums[unit, row] = total * leak if total < ZERO else total


@kernel(fastmath=REORDER_SUMS)
def apply_slopes(errors: Singles, outputs: Singles, activation: int) -> None:
    """Carry errors back through an activation, whose slope follows from its output."""
    rows = errors.shape[1]
    leak = ZERO if activation == RELU else LEAK if activation == LEAKY_RELU else ONE
    lowest = -ONE if activation == TANH else ZERO
    for unit in range(errors.shape[0]):
        if activation == TANH or activation == SIGMOID:  # noqa: SIM109
            for row in range(rows):
                output = outputs[unit, row]
                errors[unit, row] = flush(errors[unit, row] * (output - lowest) * (ONE - output))
        else:
            for row in range(rows):
                errors[unit, row] *= ONE if outputs[unit, row] > ZERO else leak


@kernel(fastmath=REORDER_SUMS)
def squared_loss(sums: Singles, answers: Singles, weights: Singles, errors: Singles) -> float:
    """The weighted sum of squared errors. Each loss leaves its gradient in `errors`."""
    loss = 0.0
    for row in range(sums.shape[1]):
        miss = sums[0, row] - answers[row]
        errors[0, row] = TWO * weights[row] * miss
        loss += weights[row] * miss * miss
    return loss


@kernel(fastmath=REORDER_SUMS)
def sigmoid_loss(sums: Singles, answers: Singles, weights: Singles, errors: Singles) -> float:
    """The weighted log loss of one sigmoid unit against answers of 0 and 1."""
    loss = 0.0
    for row in range(sums.shape[1]):
        sign = TWO * answers[row] - ONE
        margin = sign * sums[0, row]
        decay = bounded_exp(-abs(margin))
        wrong_share = (decay if margin > ZERO else ONE) / (ONE + decay)
        errors[0, row] = -sign * weights[row] * wrong_share
        loss += weights[row] * (np.log(ONE + decay) - (ZERO if margin > ZERO else margin))
    return loss


@kernel(fastmath=REORDER_SUMS)
def softmax_loss(
    sums: Singles, answers: Singles, weights: Singles, errors: Singles, scratch: Singles
) -> float:
    """The weighted log loss of a softmax layer against class numbers."""
    units, rows = sums.shape
    for row in range(rows):
        scratch[0, row] = sums[0, row]
        scratch[1, row] = ZERO
    for unit in range(1, units):
        for row in range(rows):
            largest = scratch[0, row]
            scratch[0, row] = sums[unit, row] if sums[unit, row] > largest else largest
    for unit in range(units):
        for row in range(rows):
            share = bounded_exp(sums[unit, row] - scratch[0, row])
            errors[unit, row] = share
            scratch[1, row] += share
    for unit in range(units):
        for row in range(rows):
            errors[unit, row] *= weights[row] / scratch[1, row]
    loss = 0.0
    for row in range(rows):
        answer = int(answers[row])
        errors[answer, row] -= weights[row]
        loss += weights[row] * (np.log(scratch[1, row]) + (scratch[0, row] - sums[answer, row]))
    return loss
