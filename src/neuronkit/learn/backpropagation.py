"""Gradient descent on a hand-wired network, with every step kept for a student to check.

Backpropagation is that of Rumelhart, Hinton and Williams (1986). On one identity unit it is the
delta rule of ADALINE (Widrow and Hoff, 1960). It runs in doubles, so that its numbers agree with
a calculator's; `learn.mlp` is the fast learner for real data.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np

from neuronkit.core.arrays import FloatArray
from neuronkit.core.cases import Cases, as_cases, is_frame
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.layers import ACTIVATIONS, LEAK, Activation
from neuronkit.core.naming import counted, listed, number_text
from neuronkit.core.network import Network
from neuronkit.data.targets import model_target
from neuronkit.explain.text import abridged_table
from neuronkit.learn.registry import Progress, is_count, is_size, require_settings
from neuronkit.tables.cells import input_columns
from neuronkit.tables.frames import frame_table
from neuronkit.tables.table import Table

Loss: TypeAlias = Literal["squared", "cross-entropy"]

# The trace keeps the first steps, up to about this many numbers (8 MB).
MAX_TRACE_VALUES = 1 << 20
# Unless the whole trace is asked for, it prints this many steps, rows of a batch and table lines.
STEPS_SHOWN, ROWS_SHOWN, LINES_SHOWN = 8, 8, 40

# From the loss's derivative by a layer's outputs, and those outputs, to its derivative by the sums.
_DELTAS: dict[Activation, Callable[[FloatArray, FloatArray], FloatArray]] = {
    "identity": lambda errors, outputs: errors,
    "sigmoid": lambda errors, outputs: errors * outputs * (1 - outputs),
    "tanh": lambda errors, outputs: errors * (1 - outputs * outputs),
    "relu": lambda errors, outputs: errors * (outputs > 0),
    "leaky_relu": lambda errors, outputs: errors * np.where(outputs > 0, 1, LEAK),
    "softmax": lambda errors, outputs: (
        outputs * (errors - (errors * outputs).sum(1, keepdims=True))
    ),
}


@dataclass(frozen=True, eq=False, repr=False)
class GradientStep:
    """One update of the weights. It prints as its working.

    Values by name are numbers for one row, and arrays with an entry per row for a batch.

    Attributes
    ----------
    epoch, rows : int, range
        The epoch, and the rows that the step learned from, counted from 1.
    loss : float
        The loss of those rows before the step.
    sums : dict
        Each unit's weighted sum, with its bias.
    outputs : dict
        Each unit's output, and each input.
    deltas : dict
        The derivative of the loss by each unit's sum.
    gradients, bias_gradients : dict
        Its derivative by each weight, as `[unit][source]`, and each bias.
    weights, biases : dict
        Their values after the step, in the same form.

    Examples
    --------
    >>> from neuronkit import MCPNeuron
    >>> unit = MCPNeuron([0], threshold=0, activation="identity")
    >>> backpropagate(unit, [2], [1]).trace[0].gradients
    {'output': {'x1': -2.0}}
    """

    epoch: int
    rows: range
    loss: float
    _descent: "_Descent"
    # Sums, outputs and deltas, each with a row per row and a column per signal.
    _signals: FloatArray
    # The parameters before the step, their gradients, and the parameters after it.
    _parameters: FloatArray

    @property
    def sums(self) -> dict[str, Any]:
        return self._by_signal(0, len(self._descent.start.inputs))

    @property
    def outputs(self) -> dict[str, Any]:
        return self._by_signal(1, 0)

    @property
    def deltas(self) -> dict[str, Any]:
        return self._by_signal(2, len(self._descent.start.inputs))

    @property
    def gradients(self) -> dict[str, dict[str, float]]:
        return self._descent.weights_by_name(self._parameters[1])

    @property
    def bias_gradients(self) -> dict[str, float]:
        return self._descent.biases_by_name(self._parameters[1])

    @property
    def weights(self) -> dict[str, dict[str, float]]:
        return self._descent.weights_by_name(self._parameters[2])

    @property
    def biases(self) -> dict[str, float]:
        return self._descent.biases_by_name(self._parameters[2])

    def __repr__(self) -> str:
        return self.text()

    def text(self, whole: bool = False) -> str:
        """The forward and backward pass of each row, and then the changes of the weights."""
        most_rows, most_lines = (None, None) if whole else (ROWS_SHOWN, LINES_SHOWN)
        parts = [self._row_text(at, most_lines) for at in range(len(self.rows))[:most_rows]]
        if hidden := len(self.rows) - len(parts):
            parts.append(f"... and {counted(hidden, 'more row')}")
        old, gradients, new = map(self._descent.weights_by_name, self._parameters)
        biases = list(map(self._descent.biases_by_name, self._parameters))
        lines: list[list[object]] = []
        for unit, sources in old.items():
            lines += ([unit, at, sources[at], gradients[unit][at], new[unit][at]] for at in sources)
            if not self._descent.settings.fixed_biases:
                lines.append([unit, "(bias)", *(values[unit] for values in biases)])
        table = _table(["unit", "from", "weight", "gradient", "new weight"], lines, most_lines)
        over = f" over {counted(len(self.rows), 'row')}" if len(self.rows) > 1 else ""
        return "\n".join([*parts, f"Loss {_shown(self.loss)}{over}", table])

    def _row_text(self, at: int, most: int | None) -> str:
        network, row = self._descent.start, self.rows[at]
        names, n_inputs = network.signal_names, len(network.inputs)
        sums, outputs, deltas = self._signals[:, at]
        targets = dict(zip(network.output_signals, self._descent.targets[row - 1], strict=True))
        given = [
            f"{names[signal]} = {_shown(outputs[signal])}" for signal in range(n_inputs)[:most]
        ]
        lines = [
            [names[signal], sums[signal], outputs[signal], targets.get(signal, ""), deltas[signal]]
            for signal in range(n_inputs, len(names))
        ]
        heading = f"Epoch {self.epoch}, row {row}: {', '.join(given)}"
        heading += ", ..." if len(given) < n_inputs else ""
        return f"{heading}\n{_table(['unit', 'sum', 'output', 'target', 'delta'], lines, most)}"

    def _by_signal(self, part: int, first: int) -> dict[str, Any]:
        values = self._signals[part, :, first:].T
        columns = values[:, 0].tolist() if len(self.rows) == 1 else values
        return dict(zip(self._descent.start.signal_names[first:], columns, strict=True))


@dataclass(frozen=True, eq=False, repr=False)
class GradientTrace:
    """A sequence of `GradientStep`. It keeps the first steps of the `total_steps` of a long run."""

    steps: Sequence[GradientStep]
    total_steps: int

    def __len__(self) -> int:
        return len(self.steps)

    def __getitem__(self, at: int) -> GradientStep:
        return self.steps[at]

    def __repr__(self) -> str:
        return self.text()

    def text(self, whole: bool = False) -> str:
        """The working of the first few steps or, if `whole`, of all that were kept."""
        parts = [step.text(whole) for step in self.steps[: None if whole else STEPS_SHOWN]]
        if hidden := self.total_steps - len(parts):
            parts.append(f"... and {counted(hidden, 'more step')}")
        return "\n\n".join(parts)


@dataclass(frozen=True, repr=False)
class Backpropagation:
    """What `backpropagate` returns. It prints as its trace and its summary.

    Attributes
    ----------
    network : Network
        The network with its new weights.
    trace : sequence of GradientStep
        Each step's sums, outputs, deltas, gradients and new weights.
        ``trace.text(whole=True)`` has all the steps that were kept.
    history : list of float
        For each epoch, the summed loss of the rows as they were met.
    loss : float
        The summed loss of the rows under the new weights.
    summary : str
        That loss in words.

    Examples
    --------
    >>> from neuronkit import MCPNeuron
    >>> unit = MCPNeuron([0], threshold=0, activation="identity")
    >>> backpropagate(unit, [2], [1]).summary
    'After 1 epoch the loss is 0.125.'
    """

    network: Network
    trace: GradientTrace
    history: list[float]
    loss: float

    @property
    def summary(self) -> str:
        return f"After {counted(len(self.history), 'epoch')} the loss is {_shown(self.loss)}."

    def __repr__(self) -> str:
        return f"{self.trace}\n\n{self.summary}"


@dataclass(frozen=True)
class _Settings:
    learning_rate: float
    epochs: int
    loss: Loss
    fixed_biases: bool

    def __post_init__(self) -> None:
        rules = {
            "learning_rate": (is_size(self.learning_rate) and self.learning_rate > 0, "above 0"),
            "epochs": (is_count(self.epochs), "a whole number from 1"),
            "loss": (self.loss in ("squared", "cross-entropy"), '"squared" or "cross-entropy"'),
        }
        require_settings(self, rules)


def backpropagate(
    network: Network,
    rows: Any,
    targets: Any,
    learning_rate: float = 0.1,
    epochs: int = 1,
    *,
    batch: bool = False,
    loss: Loss = "squared",
    fixed_biases: bool = False,
    progress: Progress | None = None,
) -> Backpropagation:
    """Train a network of smooth units from its present weights, by plain gradient descent.

    Each weight loses the learning rate times its gradient. Nothing is scaled or shuffled, and only
    the paths that the network has are trained, those with a weight of 0 among them.

    Parameters
    ----------
    network : Network
        Any network without step units or delays. It is left as it is.
    rows : data frame, dict, matrix or list
        One row of inputs or several, in any form that `Network.predict` takes.
    targets : data frame, dict, matrix or list
        For each row, what each output should be, in the outputs' order or by their names. For a
        model that chooses a class, the labels. If `rows` came from `read_table`, a list of its
        columns, or None for those named as the outputs are.
    learning_rate : float, default 0.1
        The size of a step.
    epochs : int, default 1
        Passes over the rows.
    batch : bool, default False
        Take one step in each epoch, on the sum of the rows' gradients, not one for each row.
        For their mean, divide the rate by the number of rows.
    loss : {"squared", "cross-entropy"}, default "squared"
        "squared" is half the summed squared error. "cross-entropy" needs sigmoid or softmax
        outputs, and targets from 0 to 1.
    fixed_biases : bool, default False
        Train only the weights.
    progress : callable, optional
        Called after each epoch with the epochs done and their total. It may raise.

    Returns
    -------
    Backpropagation

    Examples
    --------
    >>> from neuronkit import MCPNeuron
    >>> adaline = MCPNeuron([0, 0], threshold=0, activation="identity")
    >>> result = backpropagate(adaline, [[1, 1], [1, -1], [-1, 1], [-1, -1]], [1, -1, -1, -1])
    >>> result.network.weights.round(4).tolist(), round(result.network.bias, 4)
    ([0.1779, 0.1559], -0.1979)
    >>> result.trace[0].deltas
    {'output': -1.0}
    """
    settings = _Settings(learning_rate, epochs, loss, fixed_biases)
    _require_trainable(network, loss)
    if isinstance(rows, Table):
        cases = Cases(input_columns(rows, network.inputs), None)
        targets = _read_targets(network, rows, targets or ())
    else:
        cases = as_cases(rows, network.inputs, nan_is_blank=False)
    inputs = cases.encoded(network.inputs)
    if not len(inputs):
        raise NeuronkitError("There are no rows to learn from.")
    descent = _Descent(network, inputs, _target_matrix(network, targets, len(inputs)), settings)
    size = len(inputs) if batch else 1
    step_values = 3 * (size * network.layer_starts[-1] + len(descent.parameters))
    steps: list[GradientStep] = []
    history: list[float] = []
    with np.errstate(all="ignore"):
        for epoch in range(1, epochs + 1):
            history.append(0.0)
            for first in range(0, len(inputs), size):
                signals, step_loss = descent.differentiate(slice(first, first + size))
                history[-1] += step_loss
                updated = descent.parameters - learning_rate * descent.gradients
                updated = _on_paper(updated, descent.parameters)
                if len(steps) * step_values < MAX_TRACE_VALUES:
                    kept = np.array([descent.parameters, descent.gradients, updated])
                    numbers = range(first + 1, first + size + 1)
                    steps.append(GradientStep(epoch, numbers, step_loss, descent, signals, kept))
                descent.parameters[:] = updated
            if not np.isfinite(history[-1] + descent.parameters.sum()):
                raise NeuronkitError(
                    f"The numbers grew too large to hold in epoch {epoch:,}. "
                    f"Lower {setting('learning_rate')}, or scale the inputs down."
                )
            if progress:
                progress(epoch, epochs)
        _, final_loss = descent.differentiate(slice(None))
    trace = GradientTrace(steps, epochs * len(inputs) // size)
    return Backpropagation(descent.network(), trace, history, final_loss)


def _read_targets(network: Network, table: Table, columns: Sequence[str] = ()) -> Any:
    """The `targets` in a table: in these columns, or in those named as the outputs are."""
    labelled = bool(network.readout.labels)
    needed = 1 if labelled else len(network.output_signals)
    if columns and len(columns) != needed:
        raise NeuronkitError(
            f"The network needs {counted(needed, 'target column')}, but got {len(columns)}."
        )
    found = []
    for output, name in enumerate(columns or [""] * needed):
        target = model_target(network, name, output)
        answers, known = target.read(table)
        if not known.all():
            place = table.place(int(known.argmin()), table.find(target.name))
            raise NeuronkitError(f"{place}: the target is blank. Fill it in, or remove the row.")
        found.append(np.array(target.labels, object)[answers] if labelled else answers)
    return np.column_stack(found)


class _Descent:
    """The parameters as one flat array, which each layer's weights and biases are views of."""

    def __init__(
        self, start: Network, inputs: FloatArray, targets: FloatArray, settings: _Settings
    ) -> None:
        if settings.loss == "cross-entropy" and ((targets < 0) | (targets > 1)).any():
            raise NeuronkitError("Cross-entropy needs targets from 0 to 1. Use squared error.")
        self.start, self.inputs, self.targets, self.settings = start, inputs, targets, settings
        blocks = [np.column_stack([layer.weights, -layer.thresholds]) for layer in start.layers]
        self.parameters = np.concatenate([block.ravel() for block in blocks]) + 0.0
        self.gradients, self._trained = np.zeros((2, len(self.parameters)))
        for layer, (weights, biases) in zip(start.layers, self._split(self._trained), strict=True):
            weights[:], biases[:] = layer.trainable, not settings.fixed_biases
        self._layers = list(
            zip(
                start.stages, self._split(self.parameters), self._split(self.gradients), strict=True
            )
        )
        # A product with this takes values from the outputs to their signals' places.
        self._spread = np.equal.outer(start.output_signals, range(start.layer_starts[-1])) + 0.0

    def differentiate(self, rows: slice) -> tuple[FloatArray, float]:
        """Fill in `gradients`, and give the rows' sums, outputs and deltas, and their loss."""
        inputs, targets = self.inputs[rows], self.targets[rows]
        signals = np.zeros((3, len(inputs), self._spread.shape[1]))
        sums, outputs, deltas = signals[0], signals[1], signals[2]
        outputs[:, : inputs.shape[1]] = inputs
        read = []
        for (layer, span, _), (weights, biases), _ in self._layers:
            read.append(outputs.take(layer.sources, axis=1))
            sizes = abs(read[-1]) @ abs(weights.T)
            sums[:, span] = totals = _on_paper(read[-1] @ weights.T + biases, sizes)
            outputs[:, span] = ACTIVATIONS[layer.activation](totals)

        if self.settings.loss == "squared":
            misses = _on_paper(outputs.take(self.start.output_signals, axis=1) - targets, targets)
            errors, loss = misses @ self._spread, 0.5 * np.vdot(misses, misses)
        else:
            errors, loss = np.zeros_like(sums), self._cross_entropy(signals, targets)

        for (layer, span, _), (weights, _), (by_weight, by_bias) in reversed(self._layers):
            own = deltas[:, span]
            own += _DELTAS[layer.activation](errors[:, span], outputs[:, span])
            errors[:, layer.sources] += own @ weights
            by_weight[:], by_bias[:] = own.T @ read.pop(), own.sum(axis=0)
        self.gradients *= self._trained
        return signals, float(loss)

    def _cross_entropy(self, signals: FloatArray, targets: FloatArray) -> Any:
        """The loss, and its part of the deltas, both from the sums: the outputs may round to 0."""
        wanted, counts, loss = targets @ self._spread, self._spread.sum(axis=0), 0.0
        for layer, span, _ in self.start.stages:
            (sums, outputs, deltas), own = signals[:, :, span], wanted[:, span]
            if layer.activation == "sigmoid":
                loss += (counts[span] * np.logaddexp(0, sums) - own * sums).sum()
                deltas += counts[span] * outputs - own
            elif layer.activation == "softmax":
                loss += (own * (np.logaddexp.reduce(sums, axis=1, keepdims=True) - sums)).sum()
                deltas += own.sum(axis=1, keepdims=True) * outputs - own
        return loss

    def network(self) -> Network:
        layers = tuple(
            replace(layer, weights=weights, thresholds=0.0 - biases)
            for (layer, _, _), (weights, biases), _ in self._layers
        )
        return Network(self.start.inputs, layers, self.start.readout, self.start.kind)

    def weights_by_name(self, flat: FloatArray) -> dict[str, dict[str, float]]:
        names, named = self.start.signal_names, {}
        for (layer, span, _), (weights, _) in zip(
            self.start.stages, self._split(flat), strict=True
        ):
            for unit, own, paths in zip(names[span], weights, layer.trainable, strict=True):
                sources = (names[signal] for signal in layer.sources[paths])
                named[unit] = dict(zip(sources, own[paths].tolist(), strict=True))
        return named

    def biases_by_name(self, flat: FloatArray) -> dict[str, float]:
        biases = np.concatenate([biases for _, biases in self._split(flat)]).tolist()
        return dict(zip(self.start.signal_names[len(self.start.inputs) :], biases, strict=True))

    def _split(self, flat: FloatArray) -> Iterator[tuple[FloatArray, FloatArray]]:
        for layer in self.start.layers:
            size = layer.weights.size + len(layer.units)
            block, flat = flat[:size].reshape(len(layer.units), -1), flat[size:]
            yield block[:, :-1], block[:, -1]


def _on_paper(sums: FloatArray, sizes: FloatArray) -> FloatArray:
    """Terms of these sizes that cancel, as in 0.1 + 0.2 - 0.3, give 0. A ReLU's slope needs it."""
    return np.where(abs(sums) < 1e-15 * abs(sizes), 0.0, sums)


def _require_trainable(network: Network, loss: Loss) -> None:
    if not isinstance(network, Network) or not network.layers:
        raise NeuronkitError("Pass a Network of neurons, such as `wire` or `MCPNeuron` makes.")
    if network.runs_in_time:
        raise NeuronkitError("Backpropagation cannot train a network with delays or fatigue.")
    activations = [""] * len(network.inputs)
    for layer in network.layers:
        if layer.activation not in _DELTAS:
            raise NeuronkitError(
                f'"{layer.units[0]}" is a step unit, which has no gradient to follow. '
                f"Give it {setting('activation', 'sigmoid')}, or train a perceptron."
            )
        activations += [layer.activation] * len(layer.units)
    for name, signal in zip(network.output_names, network.output_signals, strict=True):
        if loss == "cross-entropy" and activations[signal] not in ("sigmoid", "softmax"):
            raise NeuronkitError(
                f'Cross-entropy needs sigmoid or softmax outputs, and "{name}" is neither. '
                f"Use {setting('loss', 'squared')}."
            )


def _target_matrix(network: Network, targets: Any, n_rows: int) -> FloatArray:
    """A row for each row, and a column for each output unit."""
    n_outputs = len(network.output_signals)
    if is_frame(targets) or isinstance(targets, Mapping):
        if isinstance(targets, Mapping):
            targets = {name: np.ravel(values) for name, values in targets.items()}
        targets = _read_targets(network, frame_table(targets, "targets"))
    if network.readout.labels:
        target = model_target(network)
        answers, known = target.read(frame_table({target.name: np.ravel(targets)}, "targets"))
        one_hot = np.eye(len(target.labels))[answers, -n_outputs:]
        targets = np.where(known[:, None], one_hot, np.nan)
    try:
        matrix = np.array(targets, np.float64)
    except (TypeError, ValueError):
        raise NeuronkitError("The targets must be numbers, as many for each row.") from None
    if matrix.ndim < 2 and 1 in (n_rows, n_outputs) and matrix.size == n_rows * n_outputs:
        matrix = matrix.reshape(n_rows, n_outputs)
    if matrix.shape != (n_rows, n_outputs):
        raise NeuronkitError(
            f"Each of {counted(n_rows, 'row')} needs a target for {listed(network.output_names)}, "
            f"but the targets have the shape {matrix.shape}."
        )
    if not (finite := np.isfinite(matrix).all(axis=1)).all():
        raise NeuronkitError(f"The target of row {finite.argmin() + 1} is blank or infinite.")
    return matrix


def _table(header: Sequence[str], lines: Sequence[Sequence[object]], most: int | None) -> str:
    cells = [
        [_shown(one) if isinstance(one, float) else one for one in row] for row in lines[:most]
    ]
    return abridged_table(header, cells, len(lines), "line")


def _shown(value: float) -> str:
    """Eight decimals, or four significant digits of a number that they would hide."""
    return number_text(round(value, 8) if abs(value) >= 1e-5 else float(f"{value + 0.0:.4g}"))
