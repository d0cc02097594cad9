"""What an export gives back for a row, under the same names in every target."""

from dataclasses import replace
from itertools import pairwise

from neuronkit.core.network import Network
from neuronkit.core.readout import Bits, Label, LabelValue, RiskTable
from neuronkit.export.steps import Arithmetic, Step, Units, adds_points, has_whole_points
from neuronkit.export.syntax import Syntax


def labels_of(network: Network) -> tuple[LabelValue, ...]:
    return network.readout.labels if isinstance(network.readout, Label) else ()


def result_steps(arithmetic: Arithmetic, last: Units) -> list[Step]:
    """The results, the prediction first. Each has its name as its `title`."""
    network = arithmetic.network
    if isinstance(network.readout, Bits):
        results = _outputs(arithmetic, network.readout, last)
    elif not isinstance(network.readout, Label):
        results = [Step("prediction", last.outputs[0])]
    elif len(network.readout.labels) == 2:
        results = _two_labels(arithmetic, last)
    else:
        results = _many_labels(arithmetic, last)
    return [replace(step, title=step.title or step.name) for step in results]


def _outputs(arithmetic: Arithmetic, readout: Bits, last: Units) -> list[Step]:
    network = arithmetic.network
    values = last.outputs if network.chained else [arithmetic.signals[at] for at in readout.signals]
    # A logic network's inputs count as bits, but one that is also an output is passed on as given.
    bits = [network.is_bit[at] and at >= len(network.inputs) for at in readout.signals]
    steps = [
        Step(f"output{number}", value, name, "bit" if bit else "number")
        for number, (name, value, bit) in enumerate(zip(readout.names, values, bits, strict=True))
    ]
    if len(steps) > 1:
        return steps
    total = [Step("total", last.sums[0])] if network.n_neurons == 1 else []
    return [Step("prediction", steps[0].expression, kind=steps[0].kind), *total]


def _two_labels(arithmetic: Arithmetic, last: Units) -> list[Step]:
    network, syntax = arithmetic.network, arithmetic.syntax
    layer, total = network.layers[-1], last.sums[0]
    if layer.activation == "step" and not adds_points(network):
        positive = f"{last.outputs[0]} {syntax.EQUAL} 1"
    else:
        positive = f"{total} >= {syntax.number(layer.thresholds[0])}"
    label = syntax.choose([(positive, syntax.label(1))], syntax.label(0))
    steps = [Step("prediction", label, kind="label")]
    if network.n_neurons == 1:
        steps.append(Step("total", total))
    if layer.activation == "sigmoid":
        steps.append(Step("probability", last.outputs[0]))
    elif network.risks:
        steps.append(Step("risk", _risk(network, network.risks, total, syntax)))
    return steps


def _many_labels(arithmetic: Arithmetic, last: Units) -> list[Step]:
    syntax, activation = arithmetic.syntax, arithmetic.network.layers[-1].activation
    best = arithmetic.add("best", "margin", syntax.largest(last.margins))
    *cases, (_, otherwise) = [
        (f"{margin} >= {best}", syntax.label(position))
        for position, margin in enumerate(last.margins)
    ]
    prediction = Step("prediction", syntax.choose(cases, otherwise), kind="label")
    if activation not in ("softmax", "sigmoid"):
        return [prediction, Step("score", best)]
    share = syntax.largest(last.outputs)
    if activation == "sigmoid":
        share = f"({share}) / ({syntax.weighted_sum([(1.0, output) for output in last.outputs])})"
    return [prediction, Step("probability", share)]


def _risk(network: Network, table: RiskTable, total: str, syntax: Syntax) -> str:
    """The table's entries, joined by straight lines wherever a total can fall between two."""
    whole = has_whole_points(network)
    cases = [(f"{total} <= {syntax.number(table.totals[0])}", syntax.number(table.risks[0]))]
    for (low, below), (high, risk) in pairwise(zip(table.totals, table.risks, strict=True)):
        value = syntax.number(risk)
        if not (whole and high == low + 1 and high % 1 == 0):
            slope = syntax.number((risk - below) / (high - low))
            value += f" + {slope} * ({syntax.minus(total, high)})"
        cases.append((f"{total} <= {syntax.number(high)}", value))
    highest = syntax.number(table.risks[-1])
    return syntax.choose(cases[:-1] if cases[-1][1] == highest else cases, highest)
