"""The textbook rule step by step, for a student to check."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.core.naming import counted, number_text
from neuronkit.explain.text import text_table
from neuronkit.learn.perceptron.training import (
    Batch,
    PerceptronSettings,
    rounded_as_typed,
    rule_for,
    starting_weights,
    visiting_orders,
)

STEPS_SHOWN = 60
MAX_TRACE_VALUES = 1 << 19


@dataclass(frozen=True)
class Step:
    """One row's turn. `epoch` and `row` count from 1; `weights` and `bias` are the new ones.

    `sum` includes the bias, and `update` is learning rate × (label − prediction).
    """

    epoch: int
    row: int
    inputs: tuple[float, ...]
    sum: float
    prediction: int
    label: int
    update: float
    weights: tuple[float, ...]
    bias: float


@dataclass(frozen=True, eq=False, repr=False)
class Trace:
    """A sequence of `Step`, held as arrays with an entry per step.

    It keeps the first steps of a long fit; `total_steps` says how many there were.
    """

    names: tuple[str, ...]
    start_weights: tuple[float, ...]
    start_bias: float
    total_steps: int
    epochs: IntArray
    rows: IntArray
    inputs: FloatArray
    sums: FloatArray
    predictions: IntArray
    labels: IntArray
    updates: FloatArray
    weights: FloatArray
    biases: FloatArray

    def __len__(self) -> int:
        return len(self.sums)

    def __getitem__(self, at: int) -> Step:
        return Step(
            int(self.epochs[at]),
            int(self.rows[at]),
            tuple(self.inputs[at].tolist()),
            float(self.sums[at]),
            int(self.predictions[at]),
            int(self.labels[at]),
            float(self.updates[at]),
            tuple(self.weights[at].tolist()),
            float(self.biases[at]),
        )

    def __iter__(self) -> Iterator[Step]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        return self.text()

    def text(self, whole: bool = False) -> str:
        """The table of steps. Unless it is `whole`, the middle of a long one is left out."""
        header = ["epoch", "row", *self.names, "sum", "prediction", "label", "update"]
        before = len(header)
        header += [*(f"w({name})" for name in self.names), "bias"]
        lines = [[*[""] * before, *map(_shown, (*self.start_weights, self.start_bias))]]
        places, half = range(len(self)), STEPS_SHOWN // 2
        if whole or len(self) <= STEPS_SHOWN:
            lines += map(self._line, places)
        else:
            lines += map(self._line, places[:half])
            lines += [["...", *[""] * (len(header) - 1)], *map(self._line, places[-half:])]
        table = text_table(header, lines)
        if len(self) < self.total_steps:
            table += f"\nThe trace ends after {len(self):,} of {counted(self.total_steps, 'step')}."
        return table

    def _line(self, at: int) -> list[str]:
        step = self[at]
        numbers = (*step.inputs, step.sum, step.prediction, step.label, step.update, *step.weights)
        return [str(step.epoch), str(step.row), *map(_shown, (*numbers, step.bias))]


def room_for_sums(settings: PerceptronSettings, batch: Batch) -> FloatArray:
    """Where the kernel records the sum of each step that the trace will keep."""
    most = max(STEPS_SHOWN, MAX_TRACE_VALUES // (batch.matrix.shape[1] + 4))
    return np.empty(min(most, settings.epochs * batch.n_visits))


def retrace(
    settings: PerceptronSettings, batch: Batch, names: tuple[str, ...], sums: FloatArray, steps: int
) -> Trace:
    """Everything else about a step follows from the sum that the kernel found."""
    sums, rate = sums[:steps], settings.learning_rate
    epochs, visits = np.divmod(np.arange(len(sums)), batch.n_visits)
    orders = visiting_orders(settings, batch, 0, int(epochs[-1]) + 1)
    rows = orders[epochs % len(orders), visits].astype(np.intp)
    inputs, labels = batch.matrix[rows].astype(np.float64), batch.answers[rows]
    sums = np.where(abs(sums) <= rule_for(settings, 1, batch.weights).rounding, 0.0, sums)
    predictions = (sums >= 0).astype(np.int32)
    updates = rate * (labels - predictions) * (batch.weights[rows] if len(batch.weights) else 1.0)
    changes = updates[:, None] * np.column_stack([inputs, np.ones(len(rows))])
    weights = np.vstack([starting_weights(settings, 1, len(names)), changes]).cumsum(axis=0)
    if settings.typed_start:
        weights, sums = rounded_as_typed(weights, rate), rounded_as_typed(sums, rate)
    return Trace(
        names=names,
        start_weights=tuple(weights[0, :-1].tolist()),
        start_bias=float(weights[0, -1]),
        total_steps=steps,
        epochs=epochs + 1,
        rows=rows + 1,
        inputs=inputs,
        sums=sums,
        predictions=predictions,
        labels=labels,
        updates=updates,
        weights=weights[1:, :-1],
        biases=weights[1:, -1],
    )


def _shown(value: float) -> str:
    """Six decimals, or six significant digits of a number that they would hide."""
    return number_text(round(value, 6) if abs(value) >= 1e-4 else float(f"{value:.6g}"))
