"""One row's arithmetic, as a student would write it."""

from dataclasses import dataclass

import numpy as np

from neuronkit.core.arrays import FloatArray
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.forward import run_matrix, shown_signals
from neuronkit.core.layers import Activation
from neuronkit.core.network import CARDS, Network
from neuronkit.core.readout import Bits
from neuronkit.explain.card import card_lines
from neuronkit.explain.numbers import factor, percent, short
from neuronkit.explain.text_table import text_table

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
            relation = "is at least" if self.output else "is below"
            verdict = f"{total} {relation} the threshold {threshold}, so {self.name} = "
            verdict += short(self.output)
        else:
            margin = f"{total} - {factor(self.threshold)}"
            verdict = f"{self.name} = {self.activation}({margin}) = {short(self.output)}"
        return f"sum = {' + '.join(products) or '0'} = {total}\n{verdict}"


@dataclass(frozen=True, repr=False)
class Explanation:
    """Each unit's arithmetic in order, and the whole as text."""

    units: tuple[UnitArithmetic, ...]
    text: str

    def __repr__(self) -> str:
        return self.text


def explain(network: Network, encoded: FloatArray) -> Explanation:
    if len(encoded) != 1:
        raise NeuronkitError(f"explain takes one row, but got {len(encoded)}.")
    units = _units(network, encoded)
    if network.kind in CARDS:
        lines = _card_text(network, encoded[0], units[0])
    else:
        values = zip(network.inputs.names[:MAX_TERMS], encoded[0], strict=False)
        lines = [", ".join(f"{name} = {short(value)}" for name, value in values), *map(str, units)]
    if not isinstance(network.readout, Bits):
        answer = network.answers(run_matrix(network, encoded)).item()
        shown = short(answer) if isinstance(answer, float) else answer
        lines.append(f"Prediction: {network.readout.target} = {shown}")
    return Explanation(units, "\n".join(lines))


def _units(network: Network, encoded: FloatArray) -> tuple[UnitArithmetic, ...]:
    (sums,), (outputs,) = shown_signals(network, encoded)
    names, units = network.signal_names, []
    for layer, span, _ in network.stages:
        # A lone neuron's zero weights are part of the lesson; in a layer they are no paths.
        shown = layer.connected | (len(layer.units) == 1)
        for unit, signal in enumerate(range(span.start, span.stop)):
            paths = zip(layer.sources[shown[unit]], layer.weights[unit, shown[unit]], strict=True)
            vetoing = [] if layer.vetoes is None else layer.sources[layer.vetoes[unit]].tolist()
            units.append(
                UnitArithmetic(
                    names[signal],
                    tuple(Term(names[at], float(w), float(outputs[at])) for at, w in paths),
                    float(sums[signal]),
                    float(layer.thresholds[unit]),
                    layer.activation,
                    tuple(names[at] for at in vetoing if outputs[at]),
                    float(outputs[signal]),
                )
            )
    return tuple(units)


def _card_text(network: Network, values: FloatArray, unit: UnitArithmetic) -> list[str]:
    rows = [
        [line.column, line.condition, short(line.points * values[line.input])]
        for line in card_lines(network)
        if values[line.input] or network.kind == "checklist"
    ]
    relation = "at least" if unit.output else "below"
    lines = [
        text_table(["column", "answer", "points"], rows),
        f"Total {short(unit.total)}, {relation} the threshold {short(unit.threshold)}.",
    ]
    if network.risks:
        lines.append(f"Risk {percent(network.risks.at(np.array([unit.total]))[0])}.")
    return lines
