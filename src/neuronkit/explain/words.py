"""A network in words."""

import textwrap
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from neuronkit.core.arrays import IntArray
from neuronkit.core.columns import NumberColumn
from neuronkit.core.features import Band, Feature, Number, OneOf
from neuronkit.core.layers import Layer
from neuronkit.core.naming import counted
from neuronkit.core.network import CARDS, Network
from neuronkit.core.readout import Bits, Label, Quantity
from neuronkit.explain.card import CardLine, card_lines
from neuronkit.explain.numbers import percent, rounded, short
from neuronkit.explain.text_table import text_table

MOST_LINES = 40
_CONDITION_WIDTH = 56
_TITLES = {"mp-neuron": "MP neuron", "mlp": "Multilayer perceptron", "logic": "Threshold network"}


def describe(network: Network, most: int | None = MOST_LINES, *, risks: bool = True) -> str:
    """The model's title, its parts and its rule. Long lists stop at `most` lines."""
    if network.kind in CARDS:
        paragraphs = [_card_table(network), rule(network), _risk_text(network) if risks else ""]
    elif network.is_one_neuron:
        paragraphs = [_weight_table(network, most), rule(network)]
    elif len(network.layers) == 1 and isinstance(network.readout, Label) and network.chained:
        paragraphs = [_class_table(network, most), rule(network)]
    else:
        paragraphs = [unit_lines(network, most), rule(network)]
    return "\n\n".join(filter(None, [title(network), *paragraphs, network.remark]))


def title(network: Network) -> str:
    name, readout = _TITLES.get(network.kind, network.kind.capitalize()), network.readout
    if isinstance(readout, Bits):
        size = counted(len(network.inputs), "input")
        if network.is_one_neuron:
            return f"Neuron with {size}"
        name = "Net in time" if network.runs_in_time else name
        return f"{name}: {size}, {counted(network.n_neurons, 'neuron')}"
    if isinstance(readout, Label) and len(readout.labels) == 2:
        return f"{name} for {readout.target} = {readout.positive}"
    return f"{name} for {readout.target}"


def rule(network: Network) -> str:
    """How the units' sums become the answer."""
    readout = network.readout
    if isinstance(readout, Quantity):
        return f"The last unit's output is the predicted {readout.target}."
    if isinstance(readout, Bits):
        return _bits_rule(network, readout)
    if len(readout.labels) > 2:
        return f"Predict the {readout.target} whose sum minus threshold is largest."
    threshold = short(network.layers[-1].thresholds[0])
    if network.kind == "checklist" and (network.weights == 1).all():
        holds = f"at least {threshold} of these {len(network.inputs)} hold"
        holds = "this holds" if len(network.inputs) == 1 == network.threshold else holds
    elif network.kind in CARDS:
        holds = f"the total is {threshold} or more"
    elif network.n_neurons == 1:
        holds = f"the weighted sum is at least {threshold}"
    else:
        holds = f"the last unit's sum is at least {threshold}"
    return f"Predict {readout.target} = {readout.positive} if {holds}, else {readout.labels[0]}."


def _bits_rule(network: Network, readout: Bits) -> str:
    if not network.is_one_neuron:
        sources = (network.signal_names[signal] for signal in readout.signals)
        outputs = zip(readout.names, sources, strict=True)
        return "Outputs: " + ", ".join(a if a == b else f"{a} = {b}" for a, b in outputs)
    layer, threshold = network.neuron, short(network.threshold)
    if layer.activation != "step":
        return f"Gives {layer.activation}(weighted sum - threshold), with threshold {threshold}."
    return f"Fires when the weighted sum is at least {threshold}{_unless(network, layer, 0)}."


def _card_table(network: Network) -> str:
    rows = []
    for column, lines in groupby(card_lines(network), key=lambda line: line.column):
        first = column
        for line in lines:
            for text, points in _wrapped(line):
                rows.append([first, text, points])
                first = ""
    table = text_table(["column", "answer", "points"], rows, "  ")
    if network.kind == "checklist":
        table += "\n  Any other answer scores 0, blanks and new categories included."
    return table


def _wrapped(line: CardLine) -> Iterator[tuple[str, str]]:
    first, *rest = textwrap.wrap(
        line.condition, _CONDITION_WIDTH, subsequent_indent="  ", break_on_hyphens=False
    ) or [""]
    yield first, short(line.points)
    yield from ((text, "") for text in rest)


def _risk_text(network: Network) -> str:
    if network.risks is None:
        edited = isinstance(network.readout, Label) and network.readout.risks
        cause = "are withheld, since the card was edited" if edited else "have not been fitted"
        return f"Risks {cause}. Fit them on a table with `evaluate --recalibrate`."
    totals = ["total", *map(short, network.risks.totals)]
    risks = ["risk", *(percent(risk, 0) for risk in network.risks.risks)]
    width = max(map(len, totals[1:] + risks[1:])) + 1
    per_line = 72 // width
    return "\n\n".join(
        "\n".join(
            f"  {line[0]:<5}" + "".join(cell.rjust(width) for cell in line[at : at + per_line])
            for line in (totals, risks)
        )
        for at in range(1, len(totals), per_line)
    )


def blank_rule(feature: Feature) -> str:
    """What an input is for a blank or a new category, where that is not plain 0."""
    if isinstance(feature, Number):
        return "" if feature.blank is None else f"blank counts as {short(rounded(feature.blank))}"
    also = ["blank"] * (isinstance(feature, Band | OneOf) and feature.blank)
    also += ["new"] * (isinstance(feature, OneOf) and feature.unseen)
    return f"also if {' or '.join(also)}" if also else ""


def strongest_inputs(network: Network, most: int | None) -> IntArray:
    """The inputs that can move the first layer's sums furthest, in their own order."""
    layer, features = network.layers[0], network.inputs.features
    reach = np.zeros(network.layer_starts[-1])
    reach[layer.sources] = abs(layer.weights).max(axis=0)
    for at, feature in enumerate(features):
        spec = network.inputs.specs[feature.column]
        if isinstance(feature, Number) and isinstance(spec, NumberColumn):
            reach[at] *= 1 if spec.low is None or spec.high is None else spec.high - spec.low
    return np.sort(np.argsort(-reach[: len(features)], kind="stable")[:most])


def _weight_table(network: Network, most: int | None) -> str:
    inputs, weights = network.inputs, network.weights
    shown = strongest_inputs(network, most)
    rows = [[inputs.names[at], short(weights[at]), blank_rule(inputs.features[at])] for at in shown]
    return text_table(["input", "weight", ""], rows, "  ") + _rest(
        len(inputs) - len(shown), "input"
    )


def _class_table(network: Network, most: int | None) -> str:
    layer, names = network.layers[0], network.inputs.names
    shown = strongest_inputs(network, most and most // 2)
    rows = [[names[at], *(short(weight, 4) for weight in layer.weights[:, at])] for at in shown]
    rows.append(["(threshold)", *(short(threshold, 4) for threshold in layer.thresholds)])
    return text_table(["input", *layer.units], rows, "  ") + _rest(len(names) - len(shown), "input")


def unit_lines(network: Network, most: int | None) -> str:
    if network.kind == "mlp" and most is not None and network.fan_in > 8:
        sizes = [f"  {counted(len(network.inputs), 'input')}"]
        sizes += [
            f"  {counted(len(one.units), f'{one.activation} unit')}" for one in network.layers
        ]
        return "\n".join(sizes)
    units = [
        (layer, unit, span.start + unit)
        for layer, span, _ in network.stages
        for unit in range(len(layer.units))
    ]
    lines = [_unit_line(network, *unit) for unit in units[:most]]
    return "\n".join(lines) + _rest(len(units) - len(lines), "neuron")


def _unit_line(network: Network, layer: Layer, unit: int, signal: int) -> str:
    terms = [
        _term(layer.weights[unit, at], _source(network, layer, int(at)))
        for at in np.flatnonzero(layer.weights[unit])
    ]
    name, threshold = network.signal_names[signal], layer.thresholds[unit]
    if layer.activation != "step":
        terms.append(f"{'-' if threshold > 0 else '+'} {short(abs(threshold))}")
    total = " ".join(terms).removeprefix("+ ") or "0"
    total = "-" + total[2:] if total.startswith("- ") else total
    if layer.activation != "step":
        return f"  {name} = {layer.activation}({total})"
    if not layer.connected[unit].any() and not layer.fatigue:
        return f"  {name} is always {int(threshold <= 0)}"
    line = f"  {name} fires if {total} >= {short(threshold)}{_unless(network, layer, unit)}"
    if layer.fatigue:
        rise, recovery = short(layer.fatigue.rise), short(layer.fatigue.recovery)
        line += f"; firing raises its threshold by {rise}, a quiet tick lowers it by {recovery}"
    return line


def _term(weight: float, source: str) -> str:
    factor = "" if abs(weight) == 1 else f"{short(abs(weight))} × "
    return f"{'-' if weight < 0 else '+'} {factor}{source}"


def _source(network: Network, layer: Layer, at: int) -> str:
    name = network.signal_names[layer.sources[at]]
    name = f"[{name}]" if " " in name else name
    return name if layer.delays is None or not layer.delays[at] else f"{name}(t-{layer.delays[at]})"


def _unless(network: Network, layer: Layer, unit: int) -> str:
    places = [] if layer.vetoes is None else np.flatnonzero(layer.vetoes[unit]).tolist()
    vetoes = " or ".join(_source(network, layer, at) for at in places)
    return f", unless {vetoes} vetoes it" if vetoes else ""


def _rest(count: int, noun: str) -> str:
    return (
        f"\n  ... and {counted(count, f'more {noun}')} (`show --all` lists them)" if count else ""
    )
