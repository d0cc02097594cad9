"""A network in words."""

import math
import textwrap
from typing import Literal

import numpy as np

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.core.card import Card
from neuronkit.core.columns import NumberColumn
from neuronkit.core.features import Feature, Number
from neuronkit.core.layers import Layer
from neuronkit.core.naming import amount_text, counted
from neuronkit.core.network import Network
from neuronkit.core.outputs import Output
from neuronkit.core.readout import Label
from neuronkit.explain.text import (
    abridged_table,
    chance_text,
    round_step,
    rounded,
    short,
    sum_text,
    text_table,
    the_rest,
)

Totals = Literal["all", "few", "none"]
MOST_LINES = 40
# A card's own totals are looked up one by one. A lender's scale is smooth, and is read between.
_MOST_TOTALS, _MOST_SCALED_TOTALS = 100, 40
_CONDITION_WIDTH = 56
# Odds that take more points than this to double are flat.
_MOST_DOUBLING = 100_000
# An MLP whose units read more than this is shown by its shape alone.
_MOST_TERMS = 8
_SHOW_ALL = " (`show --all` lists them)"
_TITLES = {
    "hebb": "Hebb net",
    "mp-neuron": "MP neuron",
    "mlp": "Multilayer perceptron",
    "logic": "Threshold network",
}


def describe(
    network: Network, most: int | None = MOST_LINES, *, totals: Totals = "all", zeros: bool = True
) -> str:
    """The model's title, its parts and its rule. Long lists stop at `most` lines.

    A card's table may show fewer `totals`, and its lines of no points, its `zeros`, may be hidden.
    """
    if card := network.card:
        paragraphs = [_card_table(card, zeros), rule(network), _totals_text(card, totals)]
    elif network.is_one_neuron:
        paragraphs = [_weight_table(network, most), rule(network)]
    elif len(network.layers) == 1 and network.readout.labels and network.chained:
        paragraphs = [_class_table(network, most), rule(network)]
    else:
        paragraphs = [unit_lines(network, most), rule(network)]
    return "\n\n".join(filter(None, [title(network), *paragraphs, network.remark]))


def title(network: Network) -> str:
    name = _TITLES.get(network.kind, network.kind.capitalize())
    if network.has_target:
        unit = network.outputs[0].unit
        return f"{name} for {network.readout.subject}{f' ({unit})' if unit.isalpha() else ''}"
    size = counted(len(network.inputs), "input")
    if network.is_one_neuron:
        return f"Neuron with {size}"
    name = "Net in time" if network.runs_in_time else name
    return f"{name}: {size}, {counted(network.n_neurons, 'neuron')}"


def rule(network: Network) -> str:
    """How the units' sums become the answer."""
    readout = network.readout
    if card := network.card:
        remarks = _threshold_remark(network, card) + _scale_remark(network)
        return _card_rule(card, readout.target) + remarks
    if not network.has_target:
        return _bits_rule(network)
    if not readout.labels:
        return f"The last unit's output is the predicted {readout.target}."
    if readout.n_units > 1:
        return f"Predict the {readout.target} whose sum minus threshold is largest."
    total = "the weighted sum" if network.n_neurons == 1 else "the last unit's sum"
    holds = f"{total} is at least {short(network.layers[-1].thresholds[0])}"
    return f"Predict {readout.subject} if {holds}, else {readout.labels[0]}."


def _card_rule(card: Card, target: str) -> str:
    if not card.thresholds:
        return "Add up the points, and look the total up in the table."
    lowest, *higher = card.labels
    if len(higher) > 1:
        first, *rungs = card.rungs
        if not rungs:
            return f"Predict {target} = {card.labels[first]} at every total."
        starts = [short(card.thresholds[rung - 1]) for rung in rungs]
        rest = ", ".join(
            f"{card.labels[at]} from {start}" for at, start in zip(rungs, starts, strict=True)
        )
        unused = [str(label) for at, label in enumerate(card.labels) if at not in card.rungs]
        text = f"Predict {target} = {card.labels[first]} if the total is under {starts[0]}, {rest}."
        return f"{text} No total predicts {' or '.join(unused)}." if unused else text
    threshold, lines = short(card.thresholds[0]), card.lines
    if card.direction < 0:
        return f"Predict {target} = {lowest} if the total is under {threshold}, else {higher[0]}."
    if not card.is_checklist or any(line.points != 1 for line in lines):
        holds = f"the total is {threshold} or more"
    elif len(lines) == 1 == card.thresholds[0]:
        holds = "this holds"
    else:
        holds = f"at least {threshold} of these {len(lines)} hold"
    return f"Predict {target} = {higher[0]} if {holds}, else {lowest}."


def _threshold_remark(network: Network, card: Card) -> str:
    """What a reader would not expect: a threshold at the base rate, or out of reach."""
    if card.positive is None or not card.adds_exactly:
        return ""
    flagged = np.array([card.flags(total) for total in card.totals])
    if not flagged.any():
        return f"\nNo total reaches that, so it never predicts {card.positive}."
    if not (network.risks and isinstance(network.readout, Label) and network.readout.shares):
        return ""
    risks, shares = network.risks.at(card.totals), network.readout.shares
    if (flagged == (risks > shares[1])).all() and np.where(flagged, risks < 0.5, risks > 0.5).any():
        return f"\nThat is where the risk passes the base rate of {chance_text(shares[1])}."
    return ""


def _scale_remark(network: Network) -> str:
    """The odds that a lender's points were made to stand for, and any that they stand for now."""
    if (scale := network.readout.scale) is None:
        return ""
    score = short(scale.base_score)
    text = (
        f"\nHigher is safer. As scaled, {score} points are odds of {short(scale.base_odds)} to 1 "
        f"against {network.readout.subject}.\nEvery {short(scale.pdo)} more double the odds."
    )
    if not (scale.recalibrated and network.risks and network.risks.totals[1:]):
        return text
    slope, intercept = network.risks.log_odds_line()
    if -slope * _MOST_DOUBLING <= math.log(2):
        return f"{text}\nAs recalibrated, the points tell next to nothing of the odds."
    odds = short(rounded(math.exp(-intercept - slope * scale.base_score), 2))
    return (
        f"{text}\nAs recalibrated, {score} points are odds of {odds} to 1, "
        f"and every {-math.log(2) / slope:.0f} more double them."
    )


def _bits_rule(network: Network) -> str:
    if not network.is_one_neuron:
        sources = (network.signal_names[signal] for signal in network.output_signals)
        outputs = zip(network.output_names, sources, strict=True)
        return "Outputs: " + ", ".join(a if a == b else f"{a} = {b}" for a, b in outputs)
    layer, threshold = network.neuron, short(network.threshold)
    if layer.activation != "step":
        return f"Gives {layer.activation}(weighted sum - threshold), with threshold {threshold}."
    holds = f"the weighted sum is {'above' if layer.strict else 'at least'} {threshold}"
    if layer.bipolar:
        return f"Gives 1 when {holds}, and otherwise -1."
    return f"Fires when {holds}{_unless(network, layer, 0)}."


def footnotes(card: Card) -> list[str]:
    """What stands under the lines of a card, in every display."""
    if card.is_checklist:
        return ["Any other answer scores 0, blanks and new categories included."]
    if any(line.starred != line.condition for line in card.lines):
        return ["* Also for a blank or a new category that has no line of its own."]
    return []


def table_rows(card: Card, totals: FloatArray | None = None) -> list[list[str]]:
    """The card's table as text: "total" and the totals, then each output's name and values."""
    if card.table is None:
        return []
    table = card.table
    totals = shown_totals(card) if totals is None else totals
    rows = [
        [output.name, *(shown(output, value) for value in table.at(output, totals))]
        for output in table.outputs
    ]
    return [["total", *map(short, totals)], *rows]


def shown_totals(card: Card) -> FloatArray:
    """The totals of the card's table; of a long one, only those at a round step."""
    totals = np.array(card.table.totals if card.table else ())
    most = _MOST_TOTALS if card.direction > 0 else _MOST_SCALED_TOTALS
    if len(totals) <= most:
        return totals
    step = round_step((totals[-1] - totals[0]) / (most / 2))
    between = step * np.arange(np.ceil(totals[0] / step), totals[-1] / step)
    return np.unique(np.round([totals[0], *between, totals[-1]], 9))


def shown(output: Output, value: float) -> str:
    """An entry of a card's table."""
    if output.is_chance:
        return chance_text(value)
    return amount_text(value, output.unit, lambda size: short(size, 4))


def why_no_table(card: Card) -> str:
    cause = "are withheld, since the card was edited" if card.was_edited else "have not been fitted"
    values = "Risks" if card.positive is not None else "The values at each total"
    return f"{values} {cause}. Fit them on a table with `evaluate --recalibrate`."


def _card_table(card: Card, zeros: bool) -> str:
    # On a lender's scale every line scores, so none is left out.
    rows, has_star, zeros = [], False, zeros or card.direction < 0
    for item in card.items:
        # Beside "anything else", a category that was left out would seem to belong to it.
        whole = zeros or any(
            line.points and "anything else" in line.condition for line in item.lines
        )
        lines = [line for line in item.lines if whole or line.points]
        has_star |= any(line.starred != line.condition for line in lines)
        for line in lines:
            first, *more = textwrap.wrap(
                line.starred, _CONDITION_WIDTH, subsequent_indent="  ", break_on_hyphens=False
            ) or [""]
            rows.append([item.name if line is lines[0] else "", first, short(line.points)])
            rows += [["", text, ""] for text in more]
    headings = ["column", "answer", "points"]
    if not (zeros or all(line.points for line in card.lines)):
        headings[1] = "answer (any other scores 0)"
    notes = footnotes(card) if zeros or has_star or card.is_checklist else []
    return "\n  ".join([text_table(headings, rows, "  "), *notes])


def _totals_text(card: Card, totals: Totals) -> str:
    if totals == "none":
        return ""
    if not (rows := table_rows(card)):
        return why_no_table(card)
    margin = max(len(row[0]) for row in rows)
    width = max(len(cell) for row in rows for cell in row[1:]) + 1
    per_line = max((77 - margin) // width, 1)
    hidden = max(len(rows[0]) - 1 - per_line, 0) if totals == "few" else 0
    kept = np.linspace(1, len(rows[0]) - 1, len(rows[0]) - 1 - hidden).round().astype(int)
    rows = [[row[at] for at in (0, *kept)] for row in rows]
    strips = (
        "\n".join(
            f"  {row[0]:<{margin}}" + "".join(cell.rjust(width) for cell in row[at : at + per_line])
            for row in rows
        )
        for at in range(1, len(rows[0]), per_line)
    )
    return "\n\n".join(strips) + the_rest(hidden, "total", " (`show` lists them)")


def blank_rule(feature: Feature) -> str:
    """What an input is for a blank or a new category, where that is not plain 0."""
    if isinstance(feature, Number):
        return "" if feature.blank is None else f"blank counts as {short(rounded(feature.blank))}"
    rules = {"blank": getattr(feature, "blank", False), "new": getattr(feature, "unseen", False)}
    also = [word for word, holds in rules.items() if holds]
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
    strongest = strongest_inputs(network, most)
    rows = [
        [inputs.names[at], short(weights[at]), blank_rule(inputs.features[at])] for at in strongest
    ]
    return abridged_table(["input", "weight", ""], rows, len(inputs), "input", _SHOW_ALL)


def _class_table(network: Network, most: int | None) -> str:
    layer, names = network.layers[0], network.inputs.names
    strongest = strongest_inputs(network, most and most // 2)
    rows = [[names[at], *(short(weight, 4) for weight in layer.weights[:, at])] for at in strongest]
    rows.append(["(threshold)", *(short(threshold, 4) for threshold in layer.thresholds)])
    return abridged_table(["input", *layer.units], rows, len(names) + 1, "input", _SHOW_ALL)


def outline(network: Network) -> list[str]:
    """The number of inputs and of each layer's units, if there are too many weights to read."""
    if not network.is_mlp or network.fan_in <= _MOST_TERMS:
        return []
    sizes = (counted(len(one.units), f"{one.activation} unit") for one in network.layers)
    return [counted(len(network.inputs), "input"), *sizes]


def unit_lines(network: Network, most: int | None) -> str:
    if most is not None and (sizes := outline(network)):
        return "\n".join(f"  {size}" for size in sizes)
    units = [
        (layer, unit, span.start + unit)
        for layer, span, _ in network.stages
        for unit in range(len(layer.units))
    ]
    lines = [_unit_line(network, *unit) for unit in units[:most]]
    return "\n".join(lines) + the_rest(len(units) - len(lines), "neuron", _SHOW_ALL)


def _unit_line(network: Network, layer: Layer, unit: int, signal: int) -> str:
    used = np.flatnonzero(layer.weights[unit]).tolist()
    terms = [(layer.weights[unit, at], _source(network, layer, at)) for at in used]
    name, threshold, total = network.signal_names[signal], layer.thresholds[unit], sum_text(terms)
    if layer.activation != "step":
        biased = f"{total} {'-' if threshold > 0 else '+'} {short(abs(threshold))}"
        return f"  {name} = {layer.activation}({biased if terms else short(-threshold)})"
    if not layer.connected[unit].any() and not layer.fatigue:
        return f"  {name} is always {int(layer.step(-threshold))}"
    holds = f"{total} {layer.relation} {short(threshold)}"
    if layer.bipolar:
        return f"  {name} is 1 if {holds}, else -1"
    line = f"  {name} fires if {holds}{_unless(network, layer, unit)}"
    if layer.fatigue:
        rise, recovery = short(layer.fatigue.rise), short(layer.fatigue.recovery)
        line += f"; firing raises its threshold by {rise}, a quiet tick lowers it by {recovery}"
    return line


def _source(network: Network, layer: Layer, at: int) -> str:
    name = network.signal_names[layer.sources[at]]
    name = f"[{name}]" if " " in name else name
    return f"{name}(t-{layer.delay(at)})" if layer.delay(at) else name


def _unless(network: Network, layer: Layer, unit: int) -> str:
    vetoes = " or ".join(_source(network, layer, at) for at in layer.vetoing(unit))
    return f", unless {vetoes} vetoes it" if vetoes else ""
