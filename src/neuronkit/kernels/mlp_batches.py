"""Mini-batch backpropagation (Rumelhart, Hinton and Williams, 1986) in float32, on BLAS.

`widths` holds the number of inputs and then each layer's units. Parameters, gradients and moments
are flat arrays: every layer's weights [unit, source] in order, then every layer's biases. Blocks
are indexed [unit, row], so that every inner loop runs along the batch and vectorises.

If `inputs` has no columns, the rows are sparse: the caller makes the first layer's sums and weight
gradients with `multiply_entries`.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from neuronkit.core import layers
from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.kernels.compiling import REORDER_SUMS, kernel
from neuronkit.kernels.rows import SparseRows

Singles = NDArray[np.float32]

HIDDEN_ACTIVATIONS = ("relu", "leaky_relu", "tanh", "sigmoid", "identity")
RELU, LEAKY_RELU, TANH, SIGMOID, IDENTITY = range(len(HIDDEN_ACTIVATIONS))

# A bare literal would widen the arithmetic to float64 and halve the speed.
ZERO, ONE, TWO = np.float32(0), np.float32(1), np.float32(2)
LEAK = np.float32(layers.LEAK)
# Its square is still a normal float32. Denormal arithmetic is many times slower.
NEGLIGIBLE = np.float32(1e-18)
# Adam's second decay rate, and the square of its epsilon.
BETA_2 = 0.999
EPSILON_SQUARED = np.float32(1e-16)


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
def apply_derivatives(errors: Singles, outputs: Singles, activation: int) -> None:
    """Carry errors back through an activation, whose derivative follows from its output."""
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
            apply_derivatives(earlier_errors, outputs, model.activation)
        elif inputs.size:
            np.dot(errors, inputs, gradients)


@kernel(fastmath=REORDER_SUMS)
def descend(model: Model, optimizer: Optimizer, gradients: Singles) -> None:
    """One step of Adam (Kingma and Ba, 2015) or of SGD with momentum, in a single pass."""
    parameters, velocities, squares = model.parameters, optimizer.velocities, optimizer.squares
    step = optimizer.steps[0]
    optimizer.steps[0] = step + 1
    exact_rate = optimizer.rate / np.sqrt(1 + step * optimizer.cooling)
    if optimizer.adam:
        exact_rate *= np.sqrt(1 - BETA_2 ** (step + 1.0))
        exact_rate *= (1 - optimizer.momentum) / (1 - optimizer.momentum ** (step + 1.0))
    rate, momentum = np.float32(exact_rate), np.float32(optimizer.momentum)
    decay, forgetting = np.float32(optimizer.weight_decay), np.float32(1 - BETA_2)
    for index in range(len(parameters)):
        penalty = decay if index < model.weight_count else ZERO
        gradient = flush(gradients[index] + penalty * parameters[index])
        velocity = flush(momentum * velocities[index] + gradient)
        velocities[index] = velocity
        spread = ONE
        if optimizer.adam:
            square = squares[index] + forgetting * (gradient * gradient - squares[index])
            square = EPSILON_SQUARED if square < EPSILON_SQUARED else square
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


# Each value's row in the batch, its column, and the value.
Entries: TypeAlias = tuple[IntArray, IntArray, Singles]


@kernel()
def gather_entries(
    matrix: SparseRows,
    rows: IntArray,
    centred: IntArray,
    centres: FloatArray,
    factors: FloatArray,
    places: IntArray,
    scaled: Singles,
) -> int:
    """List and count these rows' scaled values. `places` has a line of rows and one of columns."""
    values, columns, starts = matrix
    held, count = np.zeros(len(centres)), 0
    for position, row in enumerate(rows):
        for entry in range(starts[row], starts[row + 1]):
            column = columns[entry]
            if centres[column]:
                held[column] += values[entry]
            else:
                places[0, count], places[1, count] = position, column
                scaled[count] = values[entry] * factors[column]
                count += 1
        # A centred column has a value in every row, and is centred before it is rounded.
        for filled in centred:
            places[0, count], places[1, count] = position, filled
            scaled[count] = (held[filled] - centres[filled]) * factors[filled]
            held[filled] = 0
            count += 1
    return count


@kernel()
def multiply_entries(
    left: Singles, inner: IntArray, values: Singles, outer: IntArray, product: Singles
) -> None:
    """`left` times the matrix that has each of `values` in row `inner` and column `outer`."""
    for unit in range(len(product)):
        for place in range(product.shape[1]):
            product[unit, place] = ZERO
        for entry in range(len(values)):
            product[unit, outer[entry]] += left[unit, inner[entry]] * values[entry]
