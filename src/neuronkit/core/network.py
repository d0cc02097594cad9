"""The one model type. Every builder and learner makes a Network, and every consumer reads one."""

import os
import warnings
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from neuronkit.core import forward
from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.core.atomic import write_whole
from neuronkit.core.card import Card, card_for_reasons
from neuronkit.core.cases import Cases, as_cases
from neuronkit.core.drift import check_rows
from neuronkit.core.errors import NeuronkitError, NeuronkitWarning
from neuronkit.core.layers import Layer
from neuronkit.core.naming import counted
from neuronkit.core.outputs import ByTotal, Outcome, Output, RiskTable, TotalTable, fingerprint
from neuronkit.core.readout import Label, Survival, TableReadout
from neuronkit.core.structure import Structure

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from neuronkit.explain.arithmetic import Explanation, TruthTable


class Network(Structure):
    """Inputs made from a table's columns, layers of units, and a readout. It never changes.

    Every builder and learner returns one. Print it to read the model in words.

    Attributes
    ----------
    inputs : Inputs
        The columns that it reads, and how each input comes from one. `inputs.names` names them.
    layers : tuple of Layer
        Its units, with their weights and thresholds.
    readout : Readout
        How the units become an answer. It has the `target` and any `labels`.
    kind, remark : str
        The builder or learner that made it, and a note that is printed under it.
    outputs : tuple of Output
        The columns of results that `predict` on a table and every export give.
    card : Card or None
        For a scorecard or a checklist, its items, lines and totals.
    weights, threshold, bias : ndarray, float, float
        Of a single neuron or a card. The bias is minus the threshold.
    n_neurons, depth, fan_in, largest_weight : int, int, int, float
        Its neurons, the most on one path, the most signals that one reads, and the largest size of
        a weight.

    Examples
    --------
    >>> from neuronkit import MLPClassifier, card, gates, nets_in_time
    >>> stroke = card({"age": {">= 75": 2}, "smoker": {"yes": 1}}, threshold=2)
    >>> case = {"age": 80, "smoker": "no"}
    >>> stroke.predict(case), stroke.weighted_sum(case), stroke.reasons(case).tolist()
    ('yes', 2, ['age', None])
    >>> stroke.save("stroke.json")
    >>> query, axes = stroke.export("sql", plain=True), stroke.plot()
    >>> gates.OR().activate([0, 1]), gates.OR().step_function(0.5), list(gates.NOT().truth_table())
    (1, 0, [((0,), 1), ((1,), 0)])
    >>> gates.NOT().explain([1])
    x1 = 1
    sum = (-1) × 1 = -1
    -1 is below the threshold 0, so output = 0
    >>> nets_in_time.delay().simulate([1, 0, 0])["out"].tolist()
    [0, 1, 0]
    >>> MLPClassifier().fit([[0], [1]], ["no", "yes"]).network_.predict_proba([1]).round().tolist()
    [0.0, 1.0]
    """

    # Answers

    def predict(self, rows: Any) -> Any:
        """Labels, numbers or bits. A row that is too blank to answer gets None.

        Parameters
        ----------
        rows : data frame, dict, matrix or list
            Named columns match by name. One row gives one answer, and several an array. In a bare
            matrix, NaN is a blank for a card and an error for any other model.
        """
        if self.card and self.card.threshold_caution:
            warnings.warn(self.card.threshold_caution, NeuronkitWarning, stacklevel=2)
        cases = self._cases(rows)
        outcome = self._run(cases)
        answers = self.answers(outcome)
        if not outcome.answered.all():
            answers = answers.astype(object)
            answers[~outcome.answered] = None
        return _per_row(answers, cases)

    def predict_proba(self, rows: Any) -> Any:
        """The chance of each of `readout.labels`, from a card or an MLP. NaN if too blank.

        Parameters
        ----------
        rows
            As in `predict`.
        """
        cases = self._cases(rows)
        outcome = self._run(cases)
        chances = self.chances(outcome)
        if chances is None and self.table:
            raise NeuronkitError("This card has no labels. Read its table with output_values.")
        if chances is None:
            raise NeuronkitError(
                f"This card has no {self.readout.foretells} fitted to its present points. "
                "Recalibrate it on a table."
                if self.is_card
                else "This model decides without giving probabilities."
            )
        return _per_row(np.where(outcome.answered[:, None], chances, np.nan), cases)

    def activate(self, rows: Any) -> Any:
        """What the output units give: 0 or 1 for step units.

        Parameters
        ----------
        rows
            As in `predict`.
        """
        cases = self._cases(rows)
        outcome = forward.run_matrix(self, cases.encoded(self.inputs))
        return _per_row(self._output_values(outcome), cases)

    def weighted_sum(self, rows: Any) -> Any:
        """What the output units add up, before the threshold. Decimals add as they are typed.

        Parameters
        ----------
        rows
            As in `predict`.
        """
        cases = self._cases(rows)
        sums, _ = forward.shown_signals(self, cases.encoded(self.inputs))
        return _per_row(_whole_if_possible(_squeezed(sums[:, self.output_signals])), cases)

    def reasons(self, rows: Any, count: int = 3) -> Any:
        """The columns of a card that count most against each row, as for an adverse action notice.

        Parameters
        ----------
        rows
            As in `predict`.
        count : int, default 3
            How many to give. There are no more than the card has columns.

        Returns
        -------
        ndarray of str
            Columns' names, by how far the row's points are from the column's safest. None fills
            the places of columns at their safest, and a row that gets no prediction.
        """
        card, cases = card_for_reasons(self), self._cases(rows)
        assert cases.columns is not None
        places = card.reasons(cases.columns, count)
        places[~self.inputs.answerable(cases.columns)] = -1
        return _per_row(np.array([*(item.name for item in card.items), None])[places], cases)

    def simulate(self, rows: Any) -> forward.Simulation:
        """Run afresh for some ticks, and return the `Simulation` of every signal.

        Parameters
        ----------
        rows
            As in `predict`, with a row for each tick. A net with one input also takes a flat list.
        """
        if self.inputs.width == 1 and isinstance(rows, list | tuple | np.ndarray):
            rows = np.reshape(rows, (len(rows), -1 if len(rows) else 1))
        return forward.simulate(self, self._cases(rows).encoded(self.inputs))

    def run(self, rows: Any) -> Outcome:
        """The raw outcome, from which `answers`, `classes` and `chances` read."""
        return self._run(self._cases(rows, stop_on_drift=False))

    def answers(self, outcome: Outcome) -> NDArray[Any]:
        """Each row's prediction."""
        labels = self.readout.labels
        if labels:
            mixed = len({type(label) for label in labels}) > 1
            return np.array(labels, object if mixed else None)[self.classes(outcome)]
        if self.outputs[0].source == "table" or isinstance(self.readout, Survival):
            return self.output_values(self.outputs[0], outcome)
        if self.is_card:
            raise NeuronkitError(
                "This card has no table for its present points, so it gives only totals. "
                "Fit one with `evaluate --recalibrate`."
            )
        return self._output_values(outcome)

    def classes(self, outcome: Outcome) -> IntArray:
        """Each row's position among the readout's labels."""
        last = self.layers[-1]
        if len(last.units) > 1:
            return np.asarray((outcome.sums - last.thresholds).argmax(axis=1))
        thresholds, positions = self.readout.ladder(float(last.thresholds[0]))
        if len(thresholds) > 1:
            rungs = np.searchsorted(thresholds, outcome.sums[:, 0], "right")
        elif last.activation == "step":
            rungs = outcome.fired().astype(np.intp)
        else:
            rungs = np.asarray(outcome.sums[:, 0] >= last.thresholds[0], np.intp)
        return np.array(positions)[rungs] if positions and positions[0] else rungs

    def chances(self, outcome: Outcome) -> FloatArray | None:
        """One column per label, or None for a model that has no probabilities to give."""
        if not self.gives_probabilities:
            return self.readout.probabilities(outcome.sums[:, 0]) if self.table else None
        outputs = outcome.outputs
        if self.layers[-1].activation == "softmax":
            return outputs
        if outputs.shape[1] > 1:
            return np.asarray(outputs / outputs.sum(axis=1, keepdims=True))
        return np.column_stack([1 - outputs[:, 0], outputs[:, 0]])

    @cached_property
    def outputs(self) -> tuple[Output, ...]:
        """The columns of results that `predict` and every export give, the prediction first."""
        return tuple(self.readout.outputs(self))

    def output_values(self, output: Output, outcome: Outcome) -> NDArray[Any]:
        """One of `outputs` for each row. A label comes as its position."""
        match output.source:
            case "label":
                return self.classes(outcome)
            case "signal":
                return outcome.outputs[:, output.place]
            case "sum":
                return outcome.sums[:, 0]
            case "margin":
                return np.asarray((outcome.sums - self.layers[-1].thresholds).max(axis=1))
            case "probability":
                chances = self.chances(outcome)
                assert chances is not None
                return chances[:, 1] if chances.shape[1] == 2 else chances.max(axis=1)
            case "table":
                assert self.table is not None
                return self.table.at(output, outcome.sums[:, 0])

    def _cases(self, rows: Any, *, stop_on_drift: bool = True) -> Cases:
        cases = as_cases(rows, self.inputs, nan_is_blank=self.is_card)
        check_rows(self.inputs, cases.columns, cases.matrix, stop=stop_on_drift)
        return cases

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
        """1 if a single neuron fires at this weighted sum, else 0, or -1 if it is bipolar.

        Parameters
        ----------
        total : float or array-like
            The sum, or several.
        """
        sums = np.asarray(total, np.float64)
        if np.isnan(sums).any():
            raise NeuronkitError("The sum is NaN.")
        fires = self.neuron.step(sums - self.threshold, self.tolerances[0] * abs(sums)).astype(int)
        return fires if fires.ndim else int(fires)

    # A card

    @cached_property
    def card(self) -> Card | None:
        """A scorecard's or a checklist's items and totals. None for any other model."""
        return Card(self) if self.is_card else None

    @cached_property
    def table(self) -> TotalTable | None:
        """The outputs at each total, unless there are none or an edit has outdated them."""
        table = self.readout.table
        return table if table and table.fitted_to == self.fingerprint() else None

    @property
    def risks(self) -> RiskTable | None:
        """The `table` of a card with two labels, as the model file holds it."""
        return self.readout.risks if isinstance(self.readout, Label) and self.table else None

    def with_risks(self, totals: ArrayLike, risks: ArrayLike) -> "Network":
        if not isinstance(self.readout, Label) or self.n_neurons != 1:
            raise NeuronkitError("Only a single neuron with two labels can have a risk table.")
        table = RiskTable(
            tuple(np.asarray(totals, float).tolist()),
            tuple(np.asarray(risks, float).tolist()),
            self.fingerprint(),
        )
        return replace(self, readout=msgspec.structs.replace(self.readout, risks=table))

    def with_table(self, totals: ArrayLike, values: ArrayLike) -> "Network":
        """The card with a table for its present points. `values` has a row for each output."""
        rows = np.asarray(values, float)
        if not isinstance(self.readout, TableReadout):
            return self.with_risks(totals, rows[0])
        names = [output.name for output in self.readout.tabled()]
        table = ByTotal(
            tuple(np.asarray(totals, float).tolist()),
            dict(zip(names, map(tuple, rows.tolist()), strict=True)),
            self.fingerprint(),
        )
        return replace(self, readout=self.readout.but(by_total=table))

    def fingerprint(self) -> str:
        """Stands for what a card's totals mean, which a table is fitted to."""
        return self._fingerprint

    @cached_property
    def _fingerprint(self) -> str:
        return fingerprint(self.inputs.features, self.weights, self.readout.labels)

    # Showing and keeping. These load their packages on first use.

    def explain(self, row: Any) -> "Explanation":
        """One row's arithmetic, unit by unit, as an `Explanation`.

        Parameters
        ----------
        row
            As in `predict`.
        """
        from neuronkit.explain.arithmetic import explain

        return explain(self, self._cases(row).encoded(self.inputs))

    def truth_table(self) -> "TruthTable":
        """The `TruthTable` of every row of 0s and 1s, for up to 20 inputs."""
        from neuronkit.explain.arithmetic import truth_table

        return truth_table(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file, which `load` and every command open.

        Parameters
        ----------
        path : str or path
            The JSON file. It appears whole or not at all.
        """
        from neuronkit.core.model_file import dumps

        write_whole(path, dumps(self))

    def export(
        self, to: str, path: str | os.PathLike[str] | None = None, **options: Any
    ) -> str | bytes:
        """Return the model in another language: bytes for xlsx and onnx, and otherwise text.

        Parameters
        ----------
        to : {"sql", "xlsx", "python", "c", "onnx", "verilog", "blif", "dot"}
            The format.
        path : str or path, optional
            A file to write it to as well.
        **options
            Those of `neuronkit export`: `table`, `dialect` and `plain` for sql; `reasons` for sql,
            python and xlsx; `name` for c, verilog and blif; `integer` for c. Integer c and verilog
            take typical `rows`, `bits`, and a `report` function that is told the agreement.
        """
        from neuronkit.export.formats import export

        content = export(self, to, **options)
        if path is not None:
            write_whole(path, content)
        return content

    def plot(self, X: Any = None, y: Any = None, **options: Any) -> "Axes":
        """Draw the figure that suits the network, or with rows its boundary. Return the axes.

        Parameters
        ----------
        X, y, **options
            As in `neuronkit.plot.draw`.
        """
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
