"""The textbook perceptron and Hebb's rule step by step, for a student to check."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.core.naming import counted, number_text
from neuronkit.core.readout import LabelValue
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
# The first steps are kept, up to this many numbers. More would slow a large fit.
MAX_TRACE_VALUES = 1 << 19
# In `Trace.predictions`, a sum within the margin.
UNDECIDED = -1
NO_TRACE = "There is no trace: only the textbook rule keeps one, on two classes and dense rows."


@dataclass(frozen=True)
class Step:
    """One row's turn in a `Trace`.

    Attributes
    ----------
    epoch, row : int
        Counted from 1.
    inputs, sum : tuple of float, float
        The row, and its weighted sum with the bias.
    prediction, label : label
        As the user gave the labels. Within a margin the prediction is None.
    update : float
        Each weight gains this times its input.
    weights, bias : tuple of float, float
        After the step.

    Examples
    --------
    >>> from neuronkit import Perceptron
    >>> trace = Perceptron.textbook(1, start="zeros").fit([[0], [1]], [0, 1]).trace_
    >>> trace[0].update, trace[0].bias
    (-1.0, -1.0)
    """

    epoch: int
    row: int
    inputs: tuple[float, ...]
    sum: float
    prediction: LabelValue | None
    label: LabelValue
    update: float
    weights: tuple[float, ...]
    bias: float


@dataclass(frozen=True, eq=False, repr=False)
class Trace:
    """A sequence of `Step`, which prints as a table. It keeps the first steps of a long fit.

    Attributes
    ----------
    names, classes : tuple
        The inputs and the labels.
    corrects : bool
        False for Hebb's rule, which never reads its predictions, and so prints without them.
    start_weights, start_bias : tuple of float, float
        Before the first step.
    total_steps : int
        How many steps there were.
    epochs, rows, inputs, sums, predictions, labels, updates, weights, biases : ndarray
        An entry for each step. Predictions and labels are positions in `classes`.

    Examples
    --------
    >>> from neuronkit import Perceptron
    >>> trace = Perceptron.textbook(1, start="zeros").fit([[0], [1]], [0, 1]).trace_
    >>> trace.text(whole=True).split()[:3]
    ['epoch', 'row', 'x1']
    """

    names: tuple[str, ...]
    classes: tuple[LabelValue, ...]
    corrects: bool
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
            None if self.predictions[at] == UNDECIDED else self.classes[self.predictions[at]],
            self.classes[self.labels[at]],
            float(self.updates[at]),
            tuple(self.weights[at].tolist()),
            float(self.biases[at]),
        )

    def __iter__(self) -> Iterator[Step]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        return self.text()

    def text(self, whole: bool = False) -> str:
        """The table of steps.

        Parameters
        ----------
        whole : bool, default False
            Whether to keep the middle of a long table.
        """
        judged = ["sum", "prediction"] if self.corrects else []
        header = ["epoch", "row", *self.names, *judged, "label", "update"]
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
        # Books with labels of -1 and +1 write 0 for a sum within the margin.
        neither = "0" if set(self.classes) == {-1, 1} else "neither"
        prediction = neither if step.prediction is None else str(step.prediction)
        return [
            *(str(step.epoch), str(step.row), *map(_shown, step.inputs)),
            *((_shown(step.sum), prediction) if self.corrects else ()),
            *(str(step.label), *map(_shown, (step.update, *step.weights, step.bias))),
        ]


def room_for_sums(settings: PerceptronSettings, batch: Batch) -> FloatArray:
    """Where the kernel records the sum of each step that the trace will keep."""
    return np.empty(min(_most_steps(batch), settings.epochs * batch.n_visits))


def retrace(
    settings: PerceptronSettings,
    batch: Batch,
    names: tuple[str, ...],
    classes: Sequence[LabelValue],
    sums: FloatArray,
    steps: int,
) -> Trace:
    """A perceptron's steps, all of which follow from the sums that the kernel found."""
    sums, rate, rule = sums[:steps], settings.learning_rate, rule_for(settings, 1, batch.weights)
    epochs, visits = np.divmod(np.arange(len(sums)), batch.n_visits)
    orders = visiting_orders(settings, batch, 0, int(epochs[-1]) + 1)
    rows = orders[epochs % len(orders), visits].astype(np.intp)
    predictions = np.select([sums > rule.on_above, -sums > rule.off_below], [1, 0], UNDECIDED)
    rates = rate * (predictions != batch.answers[rows])
    start = starting_weights(settings.start, settings.seed, 1, len(names))[0]
    trace = _trace(
        batch, names, classes, start, rows, rates, rate if settings.typed_start else None
    )
    sums = np.where(abs(sums) <= rule.rounding, 0.0, sums)
    sums = rounded_as_typed(sums, rate) if settings.typed_start else sums
    return replace(
        trace,
        corrects=True,
        total_steps=steps,
        epochs=epochs + 1,
        sums=sums,
        predictions=predictions,
    )


def hebb_trace(
    batch: Batch,
    names: tuple[str, ...],
    classes: Sequence[LabelValue],
    start: FloatArray,
    rate: float,
) -> Trace:
    """The steps of Hebb's rule, in which every row is added or subtracted once."""
    rows = np.flatnonzero(batch.weights) if len(batch.weights) else np.arange(batch.n_visits)
    return _trace(batch, names, classes, start, rows[: _most_steps(batch)], rate, rate)


def _trace(
    batch: Batch,
    names: tuple[str, ...],
    classes: Sequence[LabelValue],
    start: FloatArray,
    rows: IntArray,
    rates: FloatArray | float,
    typed_rate: float | None,
) -> Trace:
    """One epoch that adds each of `rows` times its rate, or subtracts it for the first class."""
    labels = batch.answers[rows]
    inputs = np.column_stack([batch.matrix[rows], np.ones(len(rows))])
    updates = rates * (2 * labels - 1) * (batch.weights[rows] if len(batch.weights) else 1.0) + 0.0
    weights = np.vstack([start, updates[:, None] * inputs]).cumsum(axis=0)
    if typed_rate:
        weights = rounded_as_typed(weights, typed_rate)
    sums = np.einsum("si,si->s", inputs, weights[:-1])
    return Trace(
        names=names,
        classes=tuple(classes),
        corrects=False,
        start_weights=tuple(weights[0, :-1].tolist()),
        start_bias=float(weights[0, -1]),
        total_steps=batch.n_visits,
        epochs=np.ones(len(rows), int),
        rows=rows + 1,
        inputs=inputs[:, :-1],
        sums=sums,
        predictions=(sums >= 0).astype(int),
        labels=labels,
        updates=updates,
        weights=weights[1:, :-1],
        biases=weights[1:, -1],
    )


def _most_steps(batch: Batch) -> int:
    return max(STEPS_SHOWN, MAX_TRACE_VALUES // int(batch.matrix.shape[1] + 4))


def _shown(value: float) -> str:
    """Six decimals, or six significant digits of a number that they would hide."""
    return number_text(round(value, 6) if abs(value) >= 1e-4 else float(f"{value:.6g}"))
