"""An ONNX model, in doubles throughout: in float32, half of all decimal cuts change side."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from neuronkit.core.columns import NumberColumn, TextColumn
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.features import Band, Blank, Feature, Number, OneOf, category_keys
from neuronkit.core.layers import LEAK, Layer
from neuronkit.core.naming import made_unique
from neuronkit.core.network import Network
from neuronkit.core.outputs import Output
from neuronkit.core.readout import LabelValue
from neuronkit.export import cell_rules
from neuronkit.export.header import header_lines

try:
    import onnx
    from onnx import helper, numpy_helper
except ModuleNotFoundError:
    raise NeuronkitError(
        "An export to onnx needs the onnx package. Install it with: pip install onnx"
    ) from None

DOUBLE, INT64, BOOL, STRING = map(
    onnx.TensorProto.DataType.Value, ("DOUBLE", "INT64", "BOOL", "STRING")
)
# The oldest opset and IR version that will do. Regular expressions came with opset 20.
_FOR_NUMBERS, _FOR_TEXT = (17, 8), (20, 9)
_SECOND_AXIS = np.array([1], np.int64)


class Graph:
    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []

    def input(self, name: str, element: int, *width: int) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, element, ["n_rows", *width]))
        return name

    def output(self, name: str, value: str, element: int, *width: int) -> None:
        self._nodes.append(helper.make_node("Identity", [value], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, element, ["n_rows", *width]))

    def node(self, operator: str, *operands: str | ArrayLike, **attributes: Any) -> str:
        """Text is the name of an earlier value. Any other operand becomes a constant."""
        names = [one if isinstance(one, str) else self._constant(one) for one in operands]
        result = f"neuronkit/{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def doubles(self, value: str) -> str:
        return self.node("Cast", value, to=DOUBLE)

    def columns(self, matrix: str, places: Sequence[int]) -> str:
        return self.node("Gather", matrix, np.array(places, np.int64), axis=1)

    def side_by_side(self, matrices: Sequence[str]) -> str:
        return self.node("Concat", *matrices, axis=1) if matrices[1:] else matrices[0]

    def as_column(self, vector: str) -> str:
        return self.node("Unsqueeze", vector, _SECOND_AXIS)

    def as_vector(self, column: str) -> str:
        return self.node("Squeeze", column, _SECOND_AXIS)

    def row_sums(self, matrix: str) -> str:
        return self.node("ReduceSum", matrix, _SECOND_AXIS)

    def any_in_row(self, flags: str) -> str:
        return self.node("Greater", self.row_sums(self.doubles(flags)), 0.0)

    def serialized(self, description: str) -> bytes:
        has_text = any(node.op_type == "RegexFullMatch" for node in self._nodes)
        opset, version = _FOR_TEXT if has_text else _FOR_NUMBERS
        model = helper.make_model(
            helper.make_graph(self._nodes, "model", self._inputs, self._outputs, self._constants),
            opset_imports=[helper.make_opsetid("", opset)],
            ir_version=version,
            producer_name="neuronkit",
            doc_string=description,
        )
        return bytes(model.SerializeToString())

    def _constant(self, values: ArrayLike) -> str:
        name = f"neuronkit/constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(values), name))
        return name


MATRIX = "rows"
_SPACE = r"[\s\pZ]"
_INVISIBLE = r"[\x{200b}\x{feff}]"


class Encoded(NamedTuple):
    """A matrix of the inputs, and a column that is true where a row gets no prediction."""

    values: str
    refused: str


def encode(graph: Graph, network: Network) -> Encoded:
    inputs = network.inputs
    numbers = [spec for spec in inputs.columns if isinstance(spec, NumberColumn)]
    texts = [spec for spec in inputs.columns if isinstance(spec, TextColumn)]
    parts, order, blanks, refusals = [], [], [], []
    if numbers or not texts:
        matrix = _number_matrix(graph, network, numbers)
        blank = _blank_matrix(graph, matrix, numbers)
        places = {spec.name: at for at, spec in enumerate(numbers)}
        order = [at for at, feature in enumerate(inputs.features) if feature.column in places]
        features = [inputs.features[at] for at in order]
        parts.append(_number_features(graph, matrix, blank, features, places))
        blanks.append(blank)
        refusals.append(graph.node("IsInf", matrix))
        if inputs.needed:
            refusals.append(graph.columns(blank, sorted(places[name] for name in inputs.needed)))
    for spec in texts:
        cell = graph.as_column(graph.input(spec.name, STRING))
        blanks.append(_matches(graph, cell, cell_rules.text_blanks(spec)))
        for at, feature in enumerate(inputs.features):
            if feature.column == spec.name:
                parts.append(graph.doubles(_text_feature(graph, cell, blanks[-1], spec, feature)))
                order.append(at)
    if not inputs.answers_blank_rows:
        any_given = graph.any_in_row(graph.node("Not", graph.side_by_side(blanks)))
        refusals.append(graph.node("Not", any_given))
    if not refusals:
        refusals.append(graph.node("And", blanks[0], graph.node("Not", blanks[0])))
    values = graph.side_by_side(parts)
    if order != sorted(order):
        values = graph.columns(values, np.argsort(order).tolist())
    return Encoded(values, graph.any_in_row(graph.side_by_side(refusals)))


def _number_matrix(graph: Graph, network: Network, specs: list[NumberColumn]) -> str:
    if not cell_rules.takes_matrix(network):
        vectors = [graph.input(spec.name, DOUBLE) for spec in specs]
        return graph.side_by_side(list(map(graph.as_column, vectors)))
    places = {name: at for at, name in enumerate(network.inputs.order)}
    used = [places[spec.name] for spec in specs]
    matrix = graph.input(MATRIX, DOUBLE, len(places))
    return matrix if used == list(places.values()) else graph.columns(matrix, used)


def _blank_matrix(graph: Graph, matrix: str, specs: list[NumberColumn]) -> str:
    codes = [cell_rules.blank_numbers(spec) for spec in specs]
    return _or_among(graph, graph.node("IsNaN", matrix), matrix, codes)


def _or_among(graph: Graph, flags: str, matrix: str, codes: Sequence[Sequence[float]]) -> str:
    """The flags, also set where a column of the matrix holds one of its own codes."""
    for at in range(max(map(len, codes), default=0)):
        nth = np.array([own[at] if own[at:] else np.nan for own in codes])
        flags = graph.node("Or", flags, graph.node("Equal", matrix, nth))
    return flags


def _number_features(
    graph: Graph, matrix: str, blank: str, features: list[Feature], places: dict[str, int]
) -> str:
    """All at once: each is its column's value, or whether that lies in a closed interval."""
    sources = [places[feature.column] for feature in features]
    if sources != list(places.values()):
        matrix, blank = graph.columns(matrix, sources), graph.columns(blank, sources)
    as_it_is = np.array([isinstance(feature, Number) for feature in features], bool)
    raw = matrix
    if not as_it_is.all():
        lowest, highest = np.array(list(map(_interval, features))).T
        above = graph.node("GreaterOrEqual", matrix, lowest)
        within = graph.node("And", above, graph.node("LessOrEqual", matrix, highest))
        matrix = graph.node("Where", as_it_is, matrix, graph.doubles(within))
    if_blank = [1 if isinstance(one, Blank) else one.blank or 0 for one in features]
    if any(codes := [getattr(one, "other_than", ()) for one in features]):
        special = _or_among(graph, blank, raw, codes)
        matrix = graph.node("Where", special, np.array(if_blank, float) * as_it_is, matrix)
    return graph.node("Where", blank, np.array(if_blank, float), matrix)


def _interval(feature: Feature) -> tuple[float, float]:
    if not isinstance(feature, Band):
        return np.inf, -np.inf
    lowest, highest = -np.inf, np.inf
    for sign, cut in feature.bounds:
        if sign.startswith(">"):
            lowest = cut if sign == ">=" else np.nextafter(cut, np.inf)
        else:
            highest = cut if sign == "<=" else np.nextafter(cut, -np.inf)
    return lowest, highest


def _text_feature(graph: Graph, cell: str, blank: str, spec: TextColumn, feature: Feature) -> str:
    if not isinstance(feature, OneOf):
        return blank
    known = cell_rules.category_codes(spec)
    chosen = {known[key] for key in category_keys(feature.categories, spec.cased)}
    # With `unseen`, it is shorter to say what does not count.
    keys = [key for key, code in known.items() if (code in chosen) != feature.unseen]
    if feature.blank != feature.unseen:
        keys += cell_rules.text_blanks(spec)
    listed = _matches(graph, cell, keys, spec.cased)
    return graph.node("Not", listed) if feature.unseen else listed


def _matches(graph: Graph, cell: str, keys: Iterable[str], cased: Sequence[str] = ()) -> str:
    margin = f"(?:{_SPACE}|{_INVISIBLE})*"
    patterns = (
        f"(?-i:{_pattern(key, True)})" if key.lower() in cased else _pattern(key) for key in keys
    )
    options = "|".join(patterns) or r"[^\s\S]"
    return graph.node("RegexFullMatch", cell, pattern=f"(?i){margin}(?:{options}){margin}")


def _pattern(key: str, keep_case: bool = False) -> str:
    if cell_rules.is_decimal(key):
        return key.replace(".", r"\.") + ("0*" if "." in key else r"(?:\.0+)?")
    words = (
        "".join(_either_width(letter, keep_case) for letter in word) for word in key.split(" ")
    )
    # The one capital whose small form is two characters.
    dotted = _either_width("i") + r"\x{307}"
    pattern = f"{_SPACE}+".join(words).replace(dotted, rf"(?:{dotted}|\x{{130}})")
    return pattern + r"\.?" if key[-1:].isalpha() else pattern


def _either_width(letter: str, keep_case: bool = False) -> str:
    forms = [letter, *cell_rules.full_widths(letter, keep_case=keep_case)]
    escaped = "".join(
        one if one.isascii() and one.isalnum() else rf"\x{{{ord(one):x}}}" for one in forms
    )
    return f"[{escaped}]" if forms[1:] else escaped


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
    results, labels = [output.name for output in network.outputs], network.readout.labels
    given = [MATRIX] if cell_rules.takes_matrix(network) else list(network.inputs.specs)
    names = iter(made_unique([*given, *results, "answered", "probabilities"])[len(given) :])
    for output in network.outputs:
        value = _result(graph, network, output, signals, last)
        if output.source == "label":
            choices, element = _labels(labels)
            position = graph.as_vector(graph.node("Where", refused, np.int64(len(labels)), value))
            graph.output(next(names), graph.node("Gather", choices, position), element)
        else:
            value = graph.node("Where", refused, np.nan, value)
            graph.output(next(names), graph.as_vector(value), DOUBLE)
    graph.output(next(names), graph.as_vector(graph.node("Not", refused)), BOOL)
    if len(labels) > 2 and network.gives_probabilities:
        chances = graph.node("Where", refused, np.nan, _shares(graph, last.outputs))
        graph.output(next(names), chances, DOUBLE, len(labels))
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
            outputs = graph.node("Sub" if layer.strict else "Add", margins, slack)
        fires = graph.node("Greater" if layer.strict else "GreaterOrEqual", outputs, 0.0)
        if layer.vetoes is not None:
            vetoes = graph.node("MatMul", graph.node("Abs", sources), layer.vetoes.T.astype(float))
            fires = graph.node("And", fires, graph.node("LessOrEqual", vetoes, 0.0))
        outputs = graph.node("Where", fires, 1.0, -1.0) if layer.bipolar else graph.doubles(fires)
    return _Units(sums, margins, outputs)


def _result(
    graph: Graph, network: Network, output: Output, signals: list[str], last: _Units
) -> str:
    """A column of one output's values. A label comes as its position."""
    match output.source:
        case "label":
            return _position(graph, network, last)
        case "signal" if network.has_target:
            return last.outputs
        case "signal":
            signal = network.output_signals[output.place]
            return graph.columns(graph.side_by_side(signals), [signal])
        case "sum":
            return last.sums
        case "probability" if network.readout.n_units == 1:
            return last.outputs
        case "probability" | "margin":
            values = last.margins if output.source == "margin" else _shares(graph, last.outputs)
            return graph.node("GatherElements", values, _position(graph, network, last), axis=1)
        case "table":
            assert network.table is not None
            return _looked_up(graph, network.table.totals, output.values, last.sums)


def _position(graph: Graph, network: Network, last: _Units) -> str:
    layer = network.layers[-1]
    if len(layer.units) > 1:
        return graph.node("ArgMax", last.margins, axis=1)
    thresholds, positions = network.readout.ladder(float(layer.thresholds[0]))
    rungs = last.outputs
    if layer.activation != "step" or len(thresholds) > 1:
        reached = graph.node("GreaterOrEqual", last.sums, np.array(thresholds))
        rungs = graph.row_sums(graph.doubles(reached))
    return graph.node("Gather", np.array(positions, np.int64), graph.node("Cast", rungs, to=INT64))


def _shares(graph: Graph, outputs: str) -> str:
    return graph.node("Div", outputs, graph.row_sums(outputs))


def _looked_up(graph: Graph, entries: Sequence[float], values: Sequence[float], total: str) -> str:
    """Start from the highest entry at or below the total, and follow the line to the next."""
    totals = np.array(entries, float)
    total = graph.node("Max", total, totals[0])
    passed = graph.doubles(graph.node("GreaterOrEqual", total, totals))
    count = graph.node("Max", graph.row_sums(passed), 1.0)
    entry = graph.node("Cast", graph.node("Sub", count, 1.0), to=INT64)
    slopes = np.append(np.diff(values) / np.diff(totals), 0.0)
    start, value, slope = (
        graph.node("Gather", one, entry) for one in (totals, np.array(values, float), slopes)
    )
    return graph.node("Add", value, graph.node("Mul", slope, graph.node("Sub", total, start)))


def _labels(labels: tuple[LabelValue, ...]) -> tuple[np.ndarray, int]:
    """The labels, then what stands for no prediction. True and false are 1 and 0."""
    numbers = [label for label in labels if not isinstance(label, str)]
    if len(numbers) < len(labels):
        return np.array([*map(str, labels), ""], object), STRING
    if all(isinstance(label, int) for label in labels):
        return np.array([*numbers, min(0, *numbers) - 1], np.int64), INT64
    return np.array([*numbers, np.nan]), DOUBLE


def _usage(network: Network) -> str:
    if cell_rules.takes_matrix(network):
        order = network.inputs.order
        return (
            f"The input `{MATRIX}` is a matrix of doubles, with NaN for a blank. Its columns are "
            f"the {len(order):,} of training, used or not: {', '.join(order)}."
        )
    return (
        "Each column is an input of its own: a vector of doubles with NaN for a blank, or of text "
        "with '' for a blank. Letter case and spacing do not count in categories."
    )
