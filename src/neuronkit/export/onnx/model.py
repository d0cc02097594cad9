"""An ONNX model, in doubles throughout: in float32, half of all decimal cuts change side."""

from typing import NamedTuple

import numpy as np

from neuronkit.core.layers import LEAK, Layer
from neuronkit.core.naming import made_unique
from neuronkit.core.network import Network
from neuronkit.core.readout import Bits, Label, LabelValue, RiskTable
from neuronkit.export import cells
from neuronkit.export.header import header_lines
from neuronkit.export.onnx.graph import BOOL, DOUBLE, INT64, STRING, Graph
from neuronkit.export.onnx.inputs import MATRIX, encode
from neuronkit.export.results import labels_of

_OPERATORS = {"sigmoid": "Sigmoid", "tanh": "Tanh", "relu": "Relu", "softmax": "Softmax"}
_REFUSED = (
    "The output `answered` is false where a row gets no prediction. The other outputs then hold "
    "NaN, empty text or a whole number that is no label."
)


class _Units(NamedTuple):
    sums: str
    margins: str
    outputs: str


def to_onnx(network: Network) -> bytes:
    graph = Graph()
    encoded = encode(graph, network)
    signals, last = [encoded.values], _Units(*[encoded.values] * 3)
    for layer, _, tolerance in network.stages:
        if network.chained:
            sources = signals[-1]
        else:
            sources = graph.columns(graph.side_by_side(signals), layer.sources.tolist())
        last = _layer(graph, layer, sources, tolerance)
        signals.append(last.outputs)
    overflowed = graph.any_in_row(graph.node("IsNaN", graph.node("Sub", last.sums, last.sums)))
    refused = graph.node("Or", encoded.refused, overflowed)
    if isinstance(network.readout, Label):
        position, numbers = _classify(graph, network, last)
    else:
        position, numbers = None, _outputs(graph, network, signals, last)
    results = ["prediction"] * bool(position) + list(numbers)
    given = [MATRIX] if cells.takes_matrix(network) else list(network.inputs.specs)
    names = iter(made_unique([*given, *results, "answered", "probabilities"])[len(given) :])
    if position:
        labels, element = _labels(labels_of(network))
        position = graph.node("Where", refused, np.int64(len(labels) - 1), position)
        graph.output(next(names), graph.node("Gather", labels, graph.as_vector(position)), element)
    for value in numbers.values():
        graph.output(
            next(names), graph.as_vector(graph.node("Where", refused, np.nan, value)), DOUBLE
        )
    graph.output(next(names), graph.as_vector(graph.node("Not", refused)), BOOL)
    if len(labels_of(network)) > 2 and "probability" in numbers:
        chances = graph.node("Where", refused, np.nan, _shares(graph, last.outputs))
        graph.output(next(names), chances, DOUBLE, len(labels_of(network)))
    return graph.serialized("\n".join(header_lines(network, results, _usage(network), _REFUSED)))


def _layer(graph: Graph, layer: Layer, sources: str, tolerance: float) -> _Units:
    sums = graph.node("MatMul", sources, layer.weights.T)
    margins = graph.node("Sub", sums, layer.thresholds)
    outputs = margins
    if layer.activation in _OPERATORS:
        outputs = graph.node(_OPERATORS[layer.activation], margins)
    elif layer.activation == "leaky_relu":
        # The LeakyRelu operator holds its slope as a float32.
        outputs = graph.node("Max", margins, graph.node("Mul", margins, LEAK))
    elif layer.activation == "step":
        if tolerance:
            slack = graph.node(
                "MatMul", graph.node("Abs", sources), tolerance * abs(layer.weights).T
            )
            outputs = graph.node("Add", margins, slack)
        fires = graph.node("GreaterOrEqual", outputs, 0.0)
        if layer.vetoes is not None:
            vetoes = graph.node("MatMul", graph.node("Abs", sources), layer.vetoes.T.astype(float))
            fires = graph.node("And", fires, graph.node("LessOrEqual", vetoes, 0.0))
        outputs = graph.doubles(fires)
    return _Units(sums, margins, outputs)


def _outputs(graph: Graph, network: Network, signals: list[str], last: _Units) -> dict[str, str]:
    if not isinstance(network.readout, Bits):
        return {"prediction": last.outputs}
    every = graph.side_by_side(signals)
    values = [graph.columns(every, [signal]) for signal in network.output_signals]
    if values[1:]:
        return dict(zip(network.output_names, values, strict=True))
    return {"prediction": values[0]} | ({"total": last.sums} if network.n_neurons == 1 else {})


def _classify(graph: Graph, network: Network, last: _Units) -> tuple[str, dict[str, str]]:
    """The position of each row's label, and the results that are numbers."""
    activation = network.layers[-1].activation
    if len(labels_of(network)) > 2:
        position = graph.node("ArgMax", last.margins, axis=1)
        if activation in ("softmax", "sigmoid"):
            name, values = "probability", _shares(graph, last.outputs)
        else:
            name, values = "score", last.margins
        return position, {name: graph.node("GatherElements", values, position, axis=1)}
    fires = (
        last.outputs if activation == "step" else graph.node("GreaterOrEqual", last.margins, 0.0)
    )
    numbers = {"total": last.sums} if network.n_neurons == 1 else {}
    if activation == "sigmoid":
        numbers["probability"] = last.outputs
    elif network.risks:
        numbers["risk"] = _risk(graph, network.risks, last.sums)
    return graph.node("Cast", fires, to=INT64), numbers


def _shares(graph: Graph, outputs: str) -> str:
    return graph.node("Div", outputs, graph.row_sums(outputs))


def _risk(graph: Graph, table: RiskTable, total: str) -> str:
    """Start from the highest entry at or below the total, and follow the line to the next."""
    totals, risks = np.array(table.totals), np.array(table.risks)
    total = graph.node("Max", total, totals[0])
    passed = graph.doubles(graph.node("GreaterOrEqual", total, totals))
    count = graph.node("Max", graph.row_sums(passed), 1.0)
    entry = graph.node("Cast", graph.node("Sub", count, 1.0), to=INT64)
    slopes = np.append(np.diff(risks) / np.diff(totals), 0.0)
    start, risk, slope = (graph.node("Gather", one, entry) for one in (totals, risks, slopes))
    return graph.node("Add", risk, graph.node("Mul", slope, graph.node("Sub", total, start)))


def _labels(labels: tuple[LabelValue, ...]) -> tuple[np.ndarray, int]:
    """The labels, then what stands for no prediction. True and false are 1 and 0."""
    numbers = [label for label in labels if not isinstance(label, str)]
    if len(numbers) < len(labels):
        return np.array([*map(str, labels), ""], object), STRING
    if all(isinstance(label, int) for label in labels):
        return np.array([*numbers, min(0, *numbers) - 1], np.int64), INT64
    return np.array([*numbers, np.nan]), DOUBLE


def _usage(network: Network) -> str:
    if cells.takes_matrix(network):
        order = network.inputs.order
        return (
            f"The input `{MATRIX}` is a matrix of doubles, with NaN for a blank. Its columns are "
            f"the {len(order):,} of training, used or not: {', '.join(order)}."
        )
    return (
        "Each column is an input of its own: a vector of doubles with NaN for a blank, or of text "
        "with '' for a blank. Letter case and spacing do not count in categories."
    )
