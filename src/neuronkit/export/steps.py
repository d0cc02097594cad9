"""A network as straight-line arithmetic: named steps, in the syntax of any language."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from neuronkit.core.features import Number
from neuronkit.core.layers import Layer
from neuronkit.core.network import CARDS, Network
from neuronkit.export.lookups import column_points, input_values
from neuronkit.export.spelling import Identifiers
from neuronkit.export.syntax import Syntax

# Up to this many weights, arithmetic reads better written out than as arrays and loops.
_MOST_WRITTEN_OUT = 24
WORD = r"\b[a-z]\w*"


@dataclass(frozen=True)
class Step:
    """`title` is the user's own name for it, where it has one."""

    name: str
    expression: str
    title: str = ""
    kind: Literal["number", "bit", "label"] = "number"

    @property
    def reads(self) -> set[str]:
        return words_in(self.expression)


class Units(NamedTuple):
    """What to call a layer's weighted sums, those minus the thresholds, and its outputs."""

    sums: Sequence[str]
    margins: Sequence[str]
    outputs: Sequence[str]


def words_in(code: str) -> set[str]:
    return set(re.findall(WORD, code))


def adds_points(network: Network) -> bool:
    """Whether the total is plainly a sum of points, one term for each column."""
    banded = not any(isinstance(feature, Number) for feature in network.inputs.features)
    return network.kind in CARDS and banded and not network.tolerances[0]


def has_whole_points(network: Network) -> bool:
    return adds_points(network) and not (network.weights % 1).any()


def suits_loops(network: Network) -> bool:
    """Whether the network is plain matrices, one after another, and not tiny."""
    if network.kind in CARDS or network.runs_in_time or not network.chained:
        return False
    plain = not any(network.tolerances) and all(layer.vetoes is None for layer in network.layers)
    sizes = [layer.weights.size for layer in network.layers]
    return plain and all(sizes) and (network.kind == "mlp" or sum(sizes) > _MOST_WRITTEN_OUT)


class Arithmetic:
    """Steps in the order they must run. `signals` holds each signal's name once it has one."""

    def __init__(self, network: Network, syntax: Syntax) -> None:
        self.network, self.syntax = network, syntax
        self.steps: list[Step] = []
        self.signals: list[str] = []
        self.sums: dict[int, str] = {}
        self._names = Identifiers(*syntax.reserved)

    @cached_property
    def stems(self) -> list[str]:
        """An identifier for each signal, by which its past is kept."""
        names = Identifiers()
        return [names.make(name, "{}") for name in self.network.signal_names]

    def add(self, title: str, role: str, expression: str, *, bit: bool = False) -> str:
        name = self._names.make(title, f"{{}}_{role}")
        self.steps.append(Step(name, expression, title, "bit" if bit else "number"))
        return name

    def needed_for(self, code: Iterable[str]) -> list[Step]:
        """The steps without those that nothing in `code` depends on."""
        wanted, kept = words_in(" ".join(code)), []
        for step in reversed(self.steps):
            if step.name in wanted:
                wanted |= step.reads
                kept.append(step)
        return kept[::-1]

    def input_values(self) -> list[str]:
        return input_values(self.network.inputs, self.syntax)

    def write_out(self, *, name_inputs: bool = True) -> Units:
        """Add the whole network, unit by unit, and give its last layer."""
        if adds_points(self.network):
            return self._card()
        inputs = self.network.inputs
        for feature, name, value in zip(
            inputs.features, inputs.names, self.input_values(), strict=True
        ):
            if name_inputs and value != self.syntax.cell(inputs.specs[feature.column]):
                value = self.add(name, "in", value, bit=not isinstance(feature, Number))
            self.signals.append(value)
        last = Units([], [], [])
        for layer, span, tolerance in self.network.stages:
            last = self._layer(layer, span.start, tolerance)
            self.signals += last.outputs
            self.sums.update(enumerate(last.sums, span.start))
        return last

    def _card(self) -> Units:
        network, terms = self.network, []
        features, weights = network.inputs.features, network.weights
        for spec in network.inputs.columns:
            own = [at for at, feature in enumerate(features) if feature.column == spec.name]
            points = column_points(spec, [features[at] for at in own], weights[own], self.syntax)
            terms.append((1.0, self.add(spec.name, "points", points)))
        total = self.add("card", "total", self.syntax.weighted_sum(terms))
        return Units([total], [], [])

    def _layer(self, layer: Layer, start: int, tolerance: float) -> Units:
        syntax = self.syntax
        delays = np.zeros(len(layer.sources), int) if layer.delays is None else layer.delays
        sources = [
            syntax.earlier(self.stems[signal], delay) if delay else self.signals[signal]
            for signal, delay in zip(layer.sources.tolist(), delays.tolist(), strict=True)
        ]
        sums, margins, outputs = [], [], []
        for unit, name in enumerate(layer.units):
            used = np.flatnonzero(layer.weights[unit])
            terms = [(float(layer.weights[unit, at]), sources[at]) for at in used]
            total = self.add(name, "sum", syntax.weighted_sum(terms))
            threshold = float(layer.thresholds[unit])
            sums.append(total)
            margins.append(self.add(name, "margin", syntax.minus(total, threshold)))
            if layer.activation == "step":
                limit = syntax.number(threshold)
                if layer.fatigue:
                    limit = f"({limit} + {syntax.tiredness(self.stems[start + unit])})"
                vetoes = [] if layer.vetoes is None else np.flatnonzero(layer.vetoes[unit]).tolist()
                conditions = [
                    self._reaches(name, total, limit, terms, tolerance),
                    *(f"{sources[at]} {syntax.EQUAL} 0" for at in vetoes),
                ]
                fires = syntax.bit(syntax.all_of(conditions))
                outputs.append(self.add(name, "fires", fires, bit=True))
            elif layer.activation != "softmax":
                output = syntax.activation(layer.activation, margins[-1])
                outputs.append(self.add(name, "out", output))
        return Units(sums, margins, outputs or self.softmax(layer, margins))

    def _reaches(
        self, name: str, total: str, limit: str, terms: list[tuple[float, str]], tolerance: float
    ) -> str:
        syntax = self.syntax
        if not tolerance or not terms:
            return f"{total} >= {limit}"
        sizes = [(abs(weight), syntax.ABSOLUTE.format(value)) for weight, value in terms]
        slack = self.add(
            name, "rounding", f"{syntax.number(tolerance)} * ({syntax.weighted_sum(sizes)})"
        )
        return f"{total} - {limit} + {slack} >= 0"

    def softmax(self, layer: Layer, margins: Sequence[str]) -> list[str]:
        syntax = self.syntax
        top = self.add("largest", "margin", syntax.largest(margins))
        powers = [
            self.add(name, "power", syntax.exp(f"{margin} - {top}"))
            for name, margin in zip(layer.units, margins, strict=True)
        ]
        whole = self.add("all", "powers", syntax.weighted_sum([(1.0, power) for power in powers]))
        return [
            self.add(name, "out", f"{power} / {whole}")
            for name, power in zip(layer.units, powers, strict=True)
        ]
