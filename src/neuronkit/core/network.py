"""The one model type. Every builder and learner makes a Network, and every consumer reads one."""

import os
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from neuronkit.core import forward
from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.core.atomic import write_whole
from neuronkit.core.cases import Cases, as_cases
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.layers import Layer
from neuronkit.core.naming import counted
from neuronkit.core.readout import (
    Label,
    Outcome,
    RiskTable,
    fingerprint,
)
from neuronkit.core.structure import Structure

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from neuronkit.explain.arithmetic import Explanation
    from neuronkit.explain.truth_table import TruthTable

CARDS = ("scorecard", "checklist")


class Network(Structure):
    """Inputs made from a table's columns, layers of units, and a readout.

    Methods that take `rows` accept a pandas or polars frame, a matrix, one row as a list, or a
    dictionary. One row gives one answer; several give an array.
    """

    # Answers

    def predict(self, rows: Any) -> Any:
        """Labels, numbers or bits. A row that is too blank to answer gets None."""
        cases = self._cases(rows)
        outcome = self._run(cases)
        answers = self.answers(outcome)
        if not outcome.answered.all():
            answers = answers.astype(object)
            answers[~outcome.answered] = None
        return _per_row(answers, cases)

    def predict_proba(self, rows: Any) -> Any:
        """The chance of each label. A row that is too blank to answer gets NaN."""
        cases = self._cases(rows)
        outcome = self._run(cases)
        chances = self.chances(outcome)
        if chances is None:
            raise NeuronkitError(
                "This card has no risks fitted to its present points. Recalibrate it on a table."
                if self.kind in CARDS
                else "This model decides without giving probabilities."
            )
        return _per_row(np.where(outcome.answered[:, None], chances, np.nan), cases)

    def activate(self, rows: Any) -> Any:
        """What the output units give: 0 or 1 for step units."""
        cases = self._cases(rows)
        outcome = forward.run_matrix(self, cases.encoded(self.inputs))
        return _per_row(self._output_values(outcome), cases)

    def weighted_sum(self, rows: Any) -> Any:
        """What the output units add up, before the threshold. Decimals add as they are typed."""
        cases = self._cases(rows)
        sums, _ = forward.shown_signals(self, cases.encoded(self.inputs))
        return _per_row(_whole_if_possible(_squeezed(sums[:, self.output_signals])), cases)

    def simulate(self, rows: Any) -> forward.Simulation:
        """Run one row of inputs per tick. A net with one input also takes a flat list."""
        if self.inputs.width == 1 and isinstance(rows, list | tuple | np.ndarray):
            rows = np.reshape(rows, (len(rows), -1 if len(rows) else 1))
        return forward.simulate(self, self._cases(rows).encoded(self.inputs))

    def run(self, rows: Any) -> Outcome:
        """The raw outcome, from which `answers`, `classes` and `chances` read."""
        return self._run(self._cases(rows))

    def answers(self, outcome: Outcome) -> NDArray[Any]:
        if not isinstance(self.readout, Label):
            return self._output_values(outcome)
        labels = self.readout.labels
        mixed = len({type(label) for label in labels}) > 1
        return np.array(labels, object if mixed else None)[self.classes(outcome)]

    def classes(self, outcome: Outcome) -> IntArray:
        """Each row's position among the readout's labels."""
        last = self.layers[-1]
        if len(last.units) > 1:
            return np.asarray((outcome.sums - last.thresholds).argmax(axis=1))
        if last.activation == "step":
            return outcome.fired().astype(np.intp)
        return np.asarray(outcome.sums[:, 0] >= last.thresholds[0], np.intp)

    def chances(self, outcome: Outcome) -> FloatArray | None:
        """One column per label, or None for a model that has no probabilities to give."""
        last = self.layers[-1]
        if not isinstance(self.readout, Label):
            return None
        if last.activation == "softmax":
            return outcome.outputs
        if last.activation == "sigmoid" and len(last.units) > 1:
            return np.asarray(outcome.outputs / outcome.outputs.sum(axis=1, keepdims=True))
        if last.activation == "sigmoid":
            positive = outcome.outputs[:, 0]
        elif self.risks:
            positive = self.risks.at(outcome.sums[:, 0])
        else:
            return None
        return np.column_stack([1 - positive, positive])

    def _cases(self, rows: Any) -> Cases:
        return as_cases(rows, self.inputs, nan_is_blank=self.kind in CARDS)

    def _run(self, cases: Cases) -> Outcome:
        if cases.columns is None:
            return forward.run_matrix(self, cases.matrix)
        return forward.run_columns(self, cases.columns)

    def _output_values(self, outcome: Outcome) -> NDArray[Any]:
        values = _squeezed(outcome.outputs)
        return _whole_if_possible(values) if self._output_bits else values

    # A single neuron

    @property
    def neuron(self) -> Layer:
        """The layer of a network that is one neuron."""
        if self.n_neurons != 1:
            raise NeuronkitError(f"This network has {self.n_neurons} neurons; see its layers.")
        return self.layers[0]

    @property
    def weights(self) -> FloatArray:
        """A single neuron's weights, one per input."""
        weights = np.zeros(self.layer_starts[-1])
        np.add.at(weights, self.neuron.sources, self.neuron.weights[0])
        return weights[:-1]

    @property
    def threshold(self) -> float:
        return float(self.neuron.thresholds[0])

    @property
    def bias(self) -> float:
        return 0.0 - self.threshold

    def step_function(self, total: ArrayLike) -> Any:
        """1 if a single neuron fires at this weighted sum, else 0."""
        sums = np.asarray(total, np.float64)
        if np.isnan(sums).any():
            raise NeuronkitError("The sum is NaN.")
        fires = (sums - self.threshold + self.tolerances[0] * abs(sums) >= 0).astype(np.int64)
        return fires if fires.ndim else int(fires)

    # Risks

    @cached_property
    def risks(self) -> RiskTable | None:
        """The risk table, unless there is none or the card was edited after it was fitted."""
        table = self.readout.risks if isinstance(self.readout, Label) else None
        return table if table and table.fitted_to == self._fingerprint() else None

    def with_risks(self, totals: ArrayLike, risks: ArrayLike) -> "Network":
        if not isinstance(self.readout, Label) or self.n_neurons != 1:
            raise NeuronkitError("Only a single neuron with two labels can have a risk table.")
        table = RiskTable(
            tuple(np.asarray(totals, float).tolist()),
            tuple(np.asarray(risks, float).tolist()),
            self._fingerprint(),
        )
        return replace(self, readout=msgspec.structs.replace(self.readout, risks=table))

    def _fingerprint(self) -> str:
        labels = self.readout.labels if isinstance(self.readout, Label) else ()
        return fingerprint(self.inputs.features, self.weights, labels)

    # Showing and keeping. These load their packages on first use.

    def explain(self, row: Any) -> "Explanation":
        """One row's arithmetic, unit by unit."""
        from neuronkit.explain.arithmetic import explain

        return explain(self, self._cases(row).encoded(self.inputs))

    def truth_table(self) -> "TruthTable":
        """The outputs for every row of 0s and 1s."""
        from neuronkit.explain.truth_table import truth_table

        return truth_table(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        from neuronkit.core.model_file import dumps

        write_whole(path, dumps(self))

    def export(
        self, to: str, path: str | os.PathLike[str] | None = None, **options: Any
    ) -> str | bytes:
        """The model as sql, xlsx, python, c, onnx, verilog or dot, also written to `path`."""
        from neuronkit.export.targets import export

        content = export(self, to, **options)
        if path is not None:
            write_whole(path, content)
        return content

    def plot(self, X: Any = None, y: Any = None, **options: Any) -> "Axes":
        """The figure that suits the network; with rows, its boundary. See `plot.draw`."""
        from neuronkit.plot.choice import draw

        return draw(self, X, y, **options)

    def _repr_html_(self) -> str:
        from neuronkit.explain.html import network_html

        return network_html(self)

    def __str__(self) -> str:
        from neuronkit.explain.words import describe

        return describe(self)

    def __repr__(self) -> str:
        sizes = f"{counted(len(self.inputs), 'input')}, {counted(self.n_neurons, 'neuron')}"
        return f"<Network ({self.kind}): {sizes}>"

    def __eq__(self, other: object) -> bool:
        from neuronkit.core.model_file import dumps

        return isinstance(other, Network) and dumps(self) == dumps(other)

    def __hash__(self) -> int:
        return hash((self.kind, self.layer_starts))


def _squeezed(values: FloatArray) -> FloatArray:
    return values[:, 0] if values.shape[1] == 1 else values


def _whole_if_possible(values: FloatArray) -> NDArray[Any]:
    whole = (abs(values) <= 2**53).all() and (values == np.rint(values)).all()
    return values.astype(np.int64) if whole else values


def _per_row(values: NDArray[Any], cases: Cases) -> Any:
    if not cases.single:
        return values
    return values[0] if values.ndim > 1 else values.item(0)
