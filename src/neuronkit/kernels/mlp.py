"""Mini-batch training of a multilayer perceptron, on BLAS, in buffers the caller owns.

`widths` holds the number of inputs and then each layer's units. Parameters, gradients and moments
are flat arrays: every layer's weights [unit, source] in order, then every layer's biases.
If `inputs` has no columns, the first layer's sums and weight gradients are the caller's job.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.kernels.compiling import REORDER_SUMS, kernel
from neuronkit.kernels.mlp_units import (
    IDENTITY,
    ONE,
    ZERO,
    Singles,
    activate,
    apply_slopes,
    flush,
    sigmoid_loss,
    softmax_loss,
    squared_loss,
)

SQUARE_MEMORY = 0.999
SMALLEST_SQUARE = np.float32(1e-16)


class Model(NamedTuple):
    widths: IntArray
    activation: int
    regress: bool
    weight_count: int
    parameters: Singles


class Optimizer(NamedTuple):
    """The rate after n steps is `rate / sqrt(1 + n * cooling)`. `steps` holds n."""

    adam: bool
    rate: float
    cooling: float
    momentum: float
    weight_decay: float
    velocities: Singles
    squares: Singles
    steps: IntArray


class Workspace(NamedTuple):
    """One batch's outputs and errors, layer after layer, each as [unit, row]."""

    signals: Singles
    errors: Singles
    scratch: Singles
    gradients: Singles


@kernel()
def gather(
    matrix: NDArray[Any], rows: IntArray, centres: FloatArray, factors: FloatArray, out: Singles
) -> None:
    """Copy some rows, scaling them before they are rounded to float32."""
    for position in range(len(rows)):
        row = rows[position]
        for column in range(matrix.shape[1]):
            out[position, column] = (matrix[row, column] - centres[column]) * factors[column]


@kernel()
def block(flat: Singles, start: int, height: int, width: int) -> Singles:
    return flat[start : start + height * width].reshape((height, width))


@kernel()
def forward(model: Model, inputs: Singles, signals: Singles) -> int:
    """Fill in every layer's outputs, the last as bare sums, and return where the last starts."""
    rows, depth = len(inputs), len(model.widths) - 1
    weight_start, bias_start, start, end = 0, model.weight_count, 0, 0
    for layer in range(depth):
        sources, units = model.widths[layer], model.widths[layer + 1]
        weights = block(model.parameters, weight_start, units, sources)
        sums = block(signals, end, units, rows)
        if layer > 0:
            np.dot(weights, block(signals, start, sources, rows), sums)
        elif inputs.size:
            np.dot(weights, inputs.T, sums)
        activation = model.activation if layer + 1 < depth else IDENTITY
        activate(sums, model.parameters[bias_start:], activation)
        weight_start += units * sources
        bias_start += units
        start, end = end, end + units * rows
    return start


@kernel(fastmath=REORDER_SUMS)
def backward(model: Model, inputs: Singles, space: Workspace, start: int) -> None:
    """Turn the last layer's errors, which begin at `start`, into every parameter's gradient."""
    rows = len(inputs)
    weight_start, bias_start = model.weight_count, len(model.parameters)
    for layer in range(len(model.widths) - 2, -1, -1):
        sources, units = model.widths[layer], model.widths[layer + 1]
        weight_start -= units * sources
        bias_start -= units
        errors = block(space.errors, start, units, rows)
        for unit in range(units):
            total = ZERO
            for row in range(rows):
                total += errors[unit, row]
            space.gradients[bias_start + unit] = total
        gradients = block(space.gradients, weight_start, units, sources)
        if layer > 0:
            start -= sources * rows
            outputs = block(space.signals, start, sources, rows)
            earlier_errors = block(space.errors, start, sources, rows)
            np.dot(errors, outputs.T, gradients)
            np.dot(block(model.parameters, weight_start, units, sources).T, errors, earlier_errors)
            apply_slopes(earlier_errors, outputs, model.activation)
        elif inputs.size:
            np.dot(errors, inputs, gradients)


@kernel(fastmath=REORDER_SUMS)
def descend(model: Model, optimizer: Optimizer, gradients: Singles) -> None:
    """Take one step of Adam or of SGD with momentum, in a single pass over the parameters."""
    parameters, velocities, squares = model.parameters, optimizer.velocities, optimizer.squares
    step = optimizer.steps[0]
    optimizer.steps[0] = step + 1
    exact_rate = optimizer.rate / np.sqrt(1 + step * optimizer.cooling)
    if optimizer.adam:
        exact_rate *= np.sqrt(1 - SQUARE_MEMORY ** (step + 1.0))
        exact_rate *= (1 - optimizer.momentum) / (1 - optimizer.momentum ** (step + 1.0))
    rate, momentum = np.float32(exact_rate), np.float32(optimizer.momentum)
    decay, forgetting = np.float32(optimizer.weight_decay), np.float32(1 - SQUARE_MEMORY)
    for index in range(len(parameters)):
        pull = decay if index < model.weight_count else ZERO
        gradient = flush(gradients[index] + pull * parameters[index])
        velocity = flush(momentum * velocities[index] + gradient)
        velocities[index] = velocity
        spread = ONE
        if optimizer.adam:
            square = squares[index] + forgetting * (gradient * gradient - squares[index])
            square = SMALLEST_SQUARE if square < SMALLEST_SQUARE else square
            squares[index] = square
            spread = np.sqrt(square)
        parameters[index] = flush(parameters[index] - rate * velocity / spread)


@kernel()
def run_batches(
    model: Model,
    optimizer: Optimizer,
    space: Workspace,
    inputs: Singles,
    answers: Singles,
    weights: Singles,
    batch_size: int,
    learn: bool,
) -> float:
    """Return the rows' weighted sum of losses and, to `learn`, step after each batch."""
    loss = 0.0
    for first in range(0, len(inputs), batch_size):
        last = min(first + batch_size, len(inputs))
        batch, units = inputs[first:last], model.widths[-1]
        start = forward(model, batch, space.signals)
        sums = block(space.signals, start, units, last - first)
        errors = block(space.errors, start, units, last - first)
        if model.regress:
            loss += squared_loss(sums, answers[first:last], weights[first:last], errors)
        elif units == 1:
            loss += sigmoid_loss(sums, answers[first:last], weights[first:last], errors)
        else:
            loss += softmax_loss(
                sums, answers[first:last], weights[first:last], errors, space.scratch
            )
        if learn:
            backward(model, batch, space, start)
            descend(model, optimizer, space.gradients)
    return loss
