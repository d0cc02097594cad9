"""Working shown as a student would write it: one row's arithmetic, and a truth table."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.core.card import Card
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.forward import run_matrix, shown_signals
from neuronkit.core.layers import Activation
from neuronkit.core.naming import amount_text
from neuronkit.core.network import Network
from neuronkit.explain.text import factor, short, text_table
from neuronkit.explain.words import shown

MAX_TERMS = 16


@dataclass(frozen=True)
class Term:
    source: str
    weight: float
    value: float


@dataclass(frozen=True)
class UnitArithmetic:
    name: str
    terms: tuple[Term, ...]
    total: float
    threshold: float
    activation: Activation
    vetoed_by: tuple[str, ...]
    output: float
    strict: bool = False

    def __str__(self) -> str:
        products = [f"{factor(t.weight)} × {factor(t.value)}" for t in self.terms[:MAX_TERMS]]
        if len(self.terms) > MAX_TERMS:
            products.append(f"{len(self.terms) - MAX_TERMS:,} more terms")
        total, threshold = short(self.total), short(self.threshold)
        if total == threshold and self.total != self.threshold:
            total, threshold = repr(self.total), repr(self.threshold)
        if self.vetoed_by:
            verdict = f"{', '.join(self.vetoed_by)} vetoes it, so {self.name} = 0"
        elif self.activation == "step":
            on, off = ("is above", "is not above") if self.strict else ("is at least", "is below")
            relation = on if self.output > 0 else off
            verdict = f"{total} {relation} the threshold {threshold}, so {self.name} = "
            verdict += short(self.output)
        else:
            margin = f"{total} - {factor(self.threshold)}"
            verdict = f"{self.name} = {self.activation}({margin}) = {short(self.output)}"
        return f"sum = {' + '.join(products) or '0'} = {total}\n{verdict}"


@dataclass(frozen=True, repr=False)
class Explanation:
    """One row's arithmetic, from `Network.explain`. It prints as its `text`.

    Attributes
    ----------
    units : tuple
        In order, each unit's `name`, `terms`, `total`, `threshold` and `output`.
    text : str
        The whole in words.

    Examples
    --------
    >>> from neuronkit import gates
    >>> gates.AND().explain([1, 0]).units[0].total
    1.0
    """

    units: tuple[UnitArithmetic, ...]
    text: str

    def __repr__(self) -> str:
        return self.text


def explain(network: Network, encoded: FloatArray) -> Explanation:
    if len(encoded) != 1:
        raise NeuronkitError(f"explain takes one row, but got {len(encoded)}.")
    units = _units(network, encoded)
    if network.card:
        lines = _card_text(network.card, encoded[0], units[0].total)
    else:
        values = zip(network.inputs.names[:MAX_TERMS], encoded[0], strict=False)
        lines = [", ".join(f"{name} = {short(value)}" for name, value in values), *map(str, units)]
    # A card that gives no prediction has said all with its total and its table.
    if network.has_target and network.outputs[0].source != "sum":
        answer = network.answers(run_matrix(network, encoded)).item()
        unit = network.outputs[0].unit
        text = amount_text(answer, unit, short) if isinstance(answer, float) else answer
        lines.append(f"Prediction: {network.readout.target} = {text}")
    return Explanation(units, "\n".join(lines))


def _units(network: Network, encoded: FloatArray) -> tuple[UnitArithmetic, ...]:
    (sums,), (outputs,) = shown_signals(network, encoded)
    names, units = network.signal_names, []
    for layer, span, _ in network.stages:
        # A lone neuron's zero weights are part of the lesson; in a layer they are no paths.
        drawn = layer.connected | (len(layer.units) == 1)
        for unit, signal in enumerate(range(span.start, span.stop)):
            paths = zip(layer.sources[drawn[unit]], layer.weights[unit, drawn[unit]], strict=True)
            vetoing = layer.sources[layer.vetoing(unit)]
            units.append(
                UnitArithmetic(
                    names[signal],
                    tuple(Term(names[at], float(w), float(outputs[at])) for at, w in paths),
                    float(sums[signal]),
                    float(layer.thresholds[unit]),
                    layer.activation,
                    tuple(names[at] for at in vetoing if outputs[at]),
                    float(outputs[signal]),
                    layer.strict,
                )
            )
    return tuple(units)


def _card_text(card: Card, values: FloatArray, total: float) -> list[str]:
    rows = [
        [line.column, line.in_full, short(line.points * values[line.input])]
        for line in card.lines
        if values[line.input] or card.is_checklist
    ]
    rung, verdict = card.rung(total), ""
    if rung:
        verdict = f", at least the threshold {short(card.thresholds[rung - 1])}"
    elif card.thresholds:
        verdict = f", below the threshold {short(card.thresholds[0])}"
    lines = [text_table(["column", "answer", "points"], rows), f"Total {short(total)}{verdict}."]
    if table := card.table:
        for output in (one for one in table.outputs if one.name != "prediction"):
            value = table.at(output, np.array([total]))[0]
            name = output.name.replace("risk_", "risk by ", 1).replace("chance_", "chance of ", 1)
            colon = "" if name == output.name else ":"
            lines.append(f"{name[0].upper()}{name[1:]}{colon} {shown(output, value)}.")
    return lines


MAX_INPUTS = 20
MAX_PRINTED_ROWS = 256


@dataclass(frozen=True, repr=False)
class TruthTable:
    """Iterating gives `(inputs, output)` for each row, in binary counting order.

    Attributes
    ----------
    network : Network
        Whose table it is.
    inputs, outputs : ndarray
        The rows, and what the network gives for each.

    Examples
    --------
    >>> from neuronkit import gates
    >>> gates.AND().truth_table().outputs.tolist()
    [0, 0, 0, 1]
    """

    network: Network
    inputs: IntArray
    outputs: NDArray[Any]

    def __len__(self) -> int:
        return len(self.inputs)

    def __iter__(self) -> Iterator[tuple[tuple[int, ...], Any]]:
        return zip(map(tuple, self.inputs.tolist()), self.outputs.tolist(), strict=True)

    def __repr__(self) -> str:
        network, inputs = self.network, self.inputs[:MAX_PRINTED_ROWS]
        header, parts = list(network.inputs.names), [inputs.astype(float)]
        if network.n_neurons == 1:
            header.append("sum")
            parts.append(shown_signals(network, parts[0])[0][:, -1:])
        outputs = self.outputs[: len(inputs)].reshape(len(inputs), -1)
        header += network.output_names if outputs.shape[1] > 1 else [network.answer_name]
        rows = [
            [*map(short, numbers), *(short(a) if isinstance(a, float) else a for a in answers)]
            for numbers, answers in zip(np.hstack(parts), outputs.tolist(), strict=True)
        ]
        rest = len(self) - len(inputs)
        return text_table(header, rows) + (f"\n... and {rest:,} more rows" if rest else "")


def bit_rows(width: int) -> IntArray:
    """All rows of this many bits in counting order, the first bit the most significant."""
    return np.indices((2,) * width, np.int8).reshape(width, 2**width).T


def truth_table(network: Network) -> TruthTable:
    width = len(network.inputs)
    if width > MAX_INPUTS:
        raise NeuronkitError(
            f"A truth table is limited to {MAX_INPUTS} inputs, and this network has {width}."
        )
    inputs = np.array(network.input_levels, np.int8)[bit_rows(width)]
    return TruthTable(network, inputs, network.answers(run_matrix(network, inputs)))
