"""A network as straight-line arithmetic: named steps, in the syntax of any language."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from neuronkit.core.arrays import FloatArray
from neuronkit.core.card import Card, Item, card_for_reasons
from neuronkit.core.columns import ColumnSpec, TextColumn
from neuronkit.core.features import Feature, Number
from neuronkit.core.inputs import Inputs
from neuronkit.core.layers import Layer
from neuronkit.core.network import Network
from neuronkit.core.outputs import Output
from neuronkit.export.syntax import Identifiers, Syntax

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
    is_chance: bool = False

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


def has_whole_points(network: Network) -> bool:
    return network.card is not None and network.card.has_whole_points


def suits_loops(network: Network) -> bool:
    """Whether the network is plain matrices, one after another, and not tiny."""
    if network.card or not network.feeds_forward:
        return False
    sizes = [layer.weights.size for layer in network.layers]
    return all(sizes) and (network.is_mlp or sum(sizes) > _MOST_WRITTEN_OUT)


class Arithmetic:
    """Steps in the order they must run. `signals` holds each signal's name once it has one."""

    def __init__(self, network: Network, syntax: Syntax) -> None:
        self.network, self.syntax = network, syntax
        self.steps: list[Step] = []
        self.signals: list[str] = []
        self.points: list[str] = []
        self.best_margin = ""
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

    def add_points(self, card: Card) -> str:
        """Add what each item scores, and give the sum of those steps."""
        for item in card.items:
            self.points.append(self.add(item.name, "points", item_points(item, self.syntax)))
        return self.syntax.sum_of(self.points)

    def write_out(self, *, name_inputs: bool = True) -> Units:
        """Add the whole network, unit by unit, and give its last layer."""
        if (card := self.network.card) and card.adds_exactly:
            return Units([self.add("card", "total", self.add_points(card))], [], [])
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

    def _layer(self, layer: Layer, start: int, tolerance: float) -> Units:
        syntax = self.syntax
        sources = [
            syntax.earlier(self.stems[signal], delay)
            if (delay := layer.delay(at))
            else self.signals[signal]
            for at, signal in enumerate(layer.sources.tolist())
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
                conditions = [
                    self._reaches(layer, name, total, limit, terms, tolerance),
                    *(f"{sources[at]} {syntax.EQUAL} 0" for at in layer.vetoing(unit)),
                ]
                test = syntax.all_of(conditions)
                fires = syntax.choose([(test, "1")], "-1") if layer.bipolar else syntax.bit(test)
                outputs.append(self.add(name, "fires", fires, bit=not layer.bipolar))
            elif layer.activation != "softmax":
                output = syntax.activation(layer.activation, margins[-1])
                outputs.append(self.add(name, "out", output))
        return Units(sums, margins, outputs or self.softmax(layer, margins))

    def _reaches(
        self,
        layer: Layer,
        name: str,
        total: str,
        limit: str,
        terms: list[tuple[float, str]],
        tolerance: float,
    ) -> str:
        syntax = self.syntax
        if not tolerance or not terms:
            return f"{total} {layer.relation} {limit}"
        sizes = [(abs(weight), syntax.ABSOLUTE.format(value)) for weight, value in terms]
        slack = self.add(
            name, "rounding", f"{syntax.number(tolerance)} * ({syntax.weighted_sum(sizes)})"
        )
        return f"{total} - {limit} {'-' if layer.strict else '+'} {slack} {layer.relation} 0"

    def softmax(self, layer: Layer, margins: Sequence[str]) -> list[str]:
        syntax = self.syntax
        top = self.add("largest", "margin", syntax.largest(margins))
        powers = [
            self.add(name, "power", syntax.exp(f"{margin} - {top}"))
            for name, margin in zip(layer.units, margins, strict=True)
        ]
        whole = self.add("all", "powers", syntax.sum_of(powers))
        return [
            self.add(name, "out", f"{power} / {whole}")
            for name, power in zip(layer.units, powers, strict=True)
        ]


def unanswerable(inputs: Inputs, syntax: Syntax) -> str | None:
    """The condition under which a row gets no prediction, as in `Inputs.answerable`."""
    if needed := [spec for spec in inputs.columns if spec.name in inputs.needed]:
        return syntax.any_of(list(map(syntax.is_blank, needed)))
    if inputs.answers_blank_rows:
        return None
    return syntax.all_of(list(map(syntax.is_blank, inputs.columns)))


def input_values(inputs: Inputs, syntax: Syntax) -> list[str]:
    values = {
        at: _number_input(inputs.specs[feature.column], feature, syntax)
        for at, feature in inputs.numeric.items()
    }
    for name, lookup in inputs.lookups.items():
        spec = inputs.specs[name]
        assert isinstance(spec, TextColumn)
        met = lookup.values[lookup.lines(Item(spec, [], np.ones(0)).probes)]
        for at, holds in zip(lookup.inputs, met.T, strict=True):
            values[at] = _by_category(spec, holds.astype(float), syntax)
    return [values[at] for at in range(len(inputs))]


def item_points(item: Item, syntax: Syntax, scores: FloatArray | None = None) -> str:
    """What one column scores, as a list of cases. `scores` has a value for each of its probes."""
    spec = item.spec
    scores = item.met(item.probes) @ item.weights if scores is None else scores
    if isinstance(spec, TextColumn):
        return _by_category(spec, scores, syntax)
    *points, blank = scores.tolist()
    cases = [
        (f"{syntax.cell(spec)} {sign} {syntax.number(cut)}", syntax.number(here))
        for (cut, sign), here, above in zip(item.cuts, points, points[1:], strict=False)
        if here != above
    ]
    if_blank = (syntax.is_blank(spec), syntax.number(blank))
    return syntax.choose([if_blank, *cases], syntax.number(points[-1]))


def _number_input(spec: ColumnSpec, feature: Feature, syntax: Syntax) -> str:
    if not isinstance(feature, Number):
        return item_points(Item(spec, [feature], np.ones(1)), syntax)
    if feature.blank is None:
        return syntax.cell(spec)
    cell, fill = syntax.cell(spec), syntax.number(feature.blank)
    codes = (f"{cell} {syntax.EQUAL} {syntax.number(code)}" for code in feature.other_than)
    return syntax.choose([(test, fill) for test in (syntax.is_blank(spec), *codes)], cell)


def _by_category(spec: TextColumn, scores: FloatArray, syntax: Syntax) -> str:
    """`scores` has a value for each of `Item.probes`."""
    unseen, blank = scores[-2:].tolist()
    groups: dict[float, list[int]] = {}
    for code in np.flatnonzero(scores[:-2] != unseen).tolist():
        groups.setdefault(float(scores[code]), []).append(code)
    cases = [(syntax.among(spec, codes), syntax.number(points)) for points, codes in groups.items()]
    if_blank = (syntax.is_blank(spec), syntax.number(blank))
    return syntax.choose([if_blank, *cases], syntax.number(unseen))


_PLAIN_NAMES = ("prediction", "total", "risk", "probability", "score")


def result_steps(arithmetic: Arithmetic, last: Units, reasons: int = 0) -> list[Step]:
    """A step for each of `Network.outputs`, then for each reason. Its `title` is its heading."""
    network, steps = arithmetic.network, []
    several_signals = network.outputs[-1].place > 0
    for at, output in enumerate(network.outputs):
        # Any other name may be the user's text, which is no identifier.
        name = output.name if output.name in _PLAIN_NAMES and not several_signals else f"output{at}"
        step = Step(
            name, _result(arithmetic, output, last), output.name, is_chance=output.is_chance
        )
        signal = network.output_signals[output.place]
        if output.source == "label":
            step = replace(step, kind="label")
        # A logic network's inputs count as bits, but one that is an output is passed on as given.
        elif output.source == "signal" and network.is_bit[signal] and signal >= len(network.inputs):
            step = replace(step, kind="number" if network.has_target else "bit")
        steps.append(step)
    return steps + _reason_steps(arithmetic, reasons) if reasons else steps


def _reason_steps(arithmetic: Arithmetic, count: int) -> list[Step]:
    """As `Card.reasons`: an item's rank is 1 and the number of items that come before it."""
    card, syntax = card_for_reasons(arithmetic.network), arithmetic.syntax
    lost = []
    for at, item in enumerate(card.items):
        if not card.has_whole_points:
            # Decimals are subtracted here, so that the export's own rounding breaks no tie.
            amount = item_points(item, syntax, card.lost(item, item.points(item.probes)))
        elif card.direction > 0:
            amount = syntax.minus(arithmetic.points[at], item.choices[0])
        else:
            amount = f"{syntax.number(item.choices[-1])} - {arithmetic.points[at]}"
        lost.append(arithmetic.add(item.name, "lost", amount))
    ranks = []
    for at, (item, own) in enumerate(zip(card.items, lost, strict=True)):
        ahead = [f"{other} >= {own}" for other in lost[:at]]
        ahead += [f"{other} > {own}" for other in lost[at + 1 :]]
        rank = syntax.sum_of(["1", *map(syntax.bit, ahead)])
        ranks.append(arithmetic.add(item.name, "rank", syntax.choose([(f"{own} > 0", rank)], "0")))
    names, nothing = [syntax.text(item.name) for item in card.items], syntax.text(None)
    steps = []
    for place, heading in enumerate(card.reason_names(count), 1):
        tests = (f"{rank} {syntax.EQUAL} {place}" for rank in ranks)
        reason = syntax.choose(list(zip(tests, names, strict=True)), nothing)
        steps.append(Step(heading, reason, heading, "label"))
    return steps


def _result(arithmetic: Arithmetic, output: Output, last: Units) -> str:
    network, syntax = arithmetic.network, arithmetic.syntax
    match output.source:
        case "label":
            return _winner(arithmetic, last) if last.sums[1:] else _rung(network, last, syntax)
        case "signal" if network.chained:
            return last.outputs[output.place]
        case "signal":
            return arithmetic.signals[network.output_signals[output.place]]
        case "sum":
            return last.sums[0]
        case "margin":
            return arithmetic.best_margin
        case "probability":
            share = syntax.largest(last.outputs)
            if network.layers[-1].activation == "softmax" or not last.outputs[1:]:
                return share
            return f"({share}) / ({syntax.sum_of(last.outputs)})"
        case "table":
            return _looked_up(network, output, last.sums[0], syntax)


def _rung(network: Network, last: Units, syntax: Syntax) -> str:
    """The label of the highest threshold that the one output unit's sum reaches."""
    layer = network.layers[-1]
    thresholds, positions = network.readout.ladder(float(layer.thresholds[0]))
    reached = [f"{last.sums[0]} >= {syntax.number(threshold)}" for threshold in thresholds]
    if layer.activation == "step" and last.outputs and len(thresholds) == 1:
        reached = [f"{last.outputs[0]} {syntax.EQUAL} 1"]
    lowest, *higher = map(syntax.label, positions)
    return syntax.choose(list(zip(reached, higher, strict=True))[::-1], lowest)


def _winner(arithmetic: Arithmetic, last: Units) -> str:
    syntax = arithmetic.syntax
    best = arithmetic.best_margin = arithmetic.add("best", "margin", syntax.largest(last.margins))
    *cases, (_, otherwise) = [
        (f"{margin} >= {best}", syntax.label(position))
        for position, margin in enumerate(last.margins)
    ]
    return syntax.choose(cases, otherwise)


def _looked_up(network: Network, output: Output, total: str, syntax: Syntax) -> str:
    """The table's entries, joined by straight lines wherever a total can fall between two."""
    assert network.table is not None
    whole, totals, values = has_whole_points(network), network.table.totals, output.values
    cases = [(f"{total} <= {syntax.number(totals[0])}", syntax.table_entry(values[0]))]
    for (low, below), (high, above) in pairwise(zip(totals, values, strict=True)):
        value = syntax.table_entry(above)
        if not (whole and high == low + 1 and high % 1 == 0):
            slope = (above - below) / (high - low)
            sign, size = "-" if slope < 0 else "+", syntax.table_entry(abs(slope))
            value += f" {sign} {size} * ({syntax.minus(total, high)})"
        cases.append((f"{total} <= {syntax.number(high)}", value))
    highest = syntax.table_entry(values[-1])
    return syntax.choose(cases[:-1] if cases[-1][1] == highest else cases, highest)
