"""The one model type. Every builder and learner makes a Network, and every consumer reads one."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from neuronkit.core import evaluation, ticks
from neuronkit.core.arrays import BoolArray, FloatArray, IntArray
from neuronkit.core.atomic import write_whole
from neuronkit.core.cases import Cases, as_cases
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.features import Number
from neuronkit.core.inputs import Inputs
from neuronkit.core.layers import Layer, check_sources
from neuronkit.core.naming import counted, made_unique
from neuronkit.core.readout import (
    Bits,
    Label,
    Outcome,
    Readout,
    RiskTable,
    check_readout,
    fingerprint,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from neuronkit.explain.arithmetic import Explanation
    from neuronkit.explain.truth_table import TruthTable

# What made a network. It chooses the wording, and whether NaN in a bare matrix is a blank.
Kind: TypeAlias = Literal[
    "neuron", "network", "logic", "mp-neuron", "perceptron", "mlp", "scorecard", "checklist"
]
CARDS = ("scorecard", "checklist")


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """Inputs made from a table's columns, layers of units, and a readout.

    Methods that take `rows` accept a pandas or polars frame, a matrix, one row as a list, or a
    dictionary. One row gives one answer; several give an array.
    """

    inputs: Inputs
    layers: tuple[Layer, ...]
    readout: Readout
    kind: Kind = "network"
    remark: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "layers", tuple(self.layers))
        check_sources(self.layers, self.layer_starts)
        check_readout(self.readout, self.layers, self.layer_starts[-1])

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
        outcome = evaluation.run_matrix(self, cases.encoded(self.inputs))
        return _per_row(self._output_values(outcome), cases)

    def weighted_sum(self, rows: Any) -> Any:
        """What the output units add up, before the threshold. Decimals add as they are typed."""
        cases = self._cases(rows)
        sums, _ = evaluation.shown_signals(self, cases.encoded(self.inputs))
        return _per_row(_whole_if_possible(_squeezed(sums[:, self.output_signals])), cases)

    def simulate(self, rows: Any) -> ticks.Simulation:
        """Run one row of inputs per tick. A net with one input also takes a flat list."""
        if self.inputs.width == 1 and isinstance(rows, list | tuple | np.ndarray):
            rows = np.reshape(rows, (len(rows), -1 if len(rows) else 1))
        return ticks.simulate(self, self._cases(rows).encoded(self.inputs))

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
            return outcome.outputs[:, 0].astype(np.intp)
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
            return evaluation.run_matrix(self, cases.matrix)
        return evaluation.run_columns(self, cases.columns)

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

    # Structure

    @cached_property
    def layer_starts(self) -> tuple[int, ...]:
        """The signal index of each layer's first unit, then the number of signals."""
        sizes = (len(layer.units) for layer in self.layers)
        return tuple(accumulate(sizes, initial=len(self.inputs)))

    @cached_property
    def signal_names(self) -> tuple[str, ...]:
        units = (unit for layer in self.layers for unit in layer.units)
        return made_unique((*self.inputs.names, *units))

    @cached_property
    def output_signals(self) -> list[int]:
        if isinstance(self.readout, Bits):
            return list(self.readout.signals)
        return list(range(*self.layer_starts[-2:]))

    @property
    def output_names(self) -> tuple[str, ...]:
        return self.readout.names if isinstance(self.readout, Bits) else self.layers[-1].units

    @property
    def answer_name(self) -> str:
        """What a single answer is called."""
        return self.readout.names[0] if isinstance(self.readout, Bits) else self.readout.target

    @cached_property
    def is_bit(self) -> BoolArray:
        """Which signals are always 0 or 1. The inputs of a logic network are meant to be."""
        inputs = [self.kind == "logic" or not isinstance(f, Number) for f in self.inputs.features]
        units = [layer.activation == "step" for layer in self.layers for _ in layer.units]
        return np.array(inputs + units, bool)

    @cached_property
    def _output_bits(self) -> bool:
        return bool(self.is_bit[self.output_signals].all())

    @cached_property
    def tolerances(self) -> tuple[float, ...]:
        """Each layer's tolerance. For typed numbers it is the most that rounding can lose."""
        return tuple(map(self._tolerance, self.layers))

    def _tolerance(self, layer: Layer) -> float:
        if layer.activation != "step":
            return 0.0
        if layer.tolerance is not None:
            return layer.tolerance
        whole = not (layer.weights % 1).any() and not layer.fatigue
        exact = whole and self.is_bit[layer.sources].all()
        return 0.0 if exact else (len(layer.sources) + 3) * 2.0**-53

    @cached_property
    def stages(self) -> list[tuple[Layer, slice, float]]:
        """Each layer with its units' place among the signals, and its tolerance."""
        spans = map(slice, self.layer_starts, self.layer_starts[1:])
        return list(zip(self.layers, spans, self.tolerances, strict=True))

    @cached_property
    def chained(self) -> bool:
        """Each layer reads exactly the one before it, and the last layer is the output."""
        starts = (0, *self.layer_starts)
        return (
            self.output_signals == list(range(*starts[-2:]))
            and all(
                np.array_equal(layer.sources, np.arange(starts[at], starts[at + 1]))
                for at, layer in enumerate(self.layers)
            )
            and bool(self.layers)
        )

    @cached_property
    def category_sums(self) -> dict[str, FloatArray]:
        """In a chained network, what each line of a text column's lookup adds to the first sums."""
        weights, lookups = self.layers[0].weights, self.inputs.lookups.items()
        return {name: lookup.values @ weights[:, lookup.inputs].T for name, lookup in lookups}

    @cached_property
    def runs_in_time(self) -> bool:
        return any(layer.delays is not None or layer.fatigue for layer in self.layers)

    @property
    def n_neurons(self) -> int:
        return self.layer_starts[-1] - len(self.inputs)

    @property
    def depth(self) -> int:
        """The most neurons on a path from an input to an output within one tick."""
        depths = np.zeros(self.layer_starts[-1], int)
        for layer, span, _ in self.stages:
            now = layer.connected if layer.delays is None else layer.connected & (layer.delays == 0)
            depths[span] = 1 + (now * depths[layer.sources]).max(axis=1, initial=0)
        return int(depths[self.output_signals].max())

    @property
    def fan_in(self) -> int:
        return max((int(layer.connected.sum(axis=1).max()) for layer in self.layers), default=0)

    @property
    def largest_weight(self) -> float:
        return max((float(abs(layer.weights).max(initial=0)) for layer in self.layers), default=0)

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
