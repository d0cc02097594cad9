"""The part of an ONNX graph that turns columns into a network's inputs."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from neuronkit.core.columns import NumberColumn, TextColumn
from neuronkit.core.features import Band, Blank, Feature, Number, OneOf, category_keys
from neuronkit.core.network import Network
from neuronkit.export import cells
from neuronkit.export.onnx.graph import DOUBLE, STRING, Graph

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
        blank = _number_blanks(graph, matrix, numbers)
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
        blanks.append(_matches(graph, cell, cells.text_blanks(spec)))
        for at, feature in enumerate(inputs.features):
            if feature.column == spec.name:
                parts.append(graph.doubles(_text_feature(graph, cell, blanks[-1], spec, feature)))
                order.append(at)
    if inputs.columns:
        any_given = graph.any_in_row(graph.node("Not", graph.side_by_side(blanks)))
        refusals.append(graph.node("Not", any_given))
    values = graph.side_by_side(parts)
    if order != sorted(order):
        values = graph.columns(values, np.argsort(order).tolist())
    return Encoded(values, graph.any_in_row(graph.side_by_side(refusals)))


def _number_matrix(graph: Graph, network: Network, specs: list[NumberColumn]) -> str:
    if not cells.takes_matrix(network):
        vectors = [graph.input(spec.name, DOUBLE) for spec in specs]
        return graph.side_by_side(list(map(graph.as_column, vectors)))
    places = {name: at for at, name in enumerate(network.inputs.order)}
    used = [places[spec.name] for spec in specs]
    matrix = graph.input(MATRIX, DOUBLE, len(places))
    return matrix if used == list(places.values()) else graph.columns(matrix, used)


def _number_blanks(graph: Graph, matrix: str, specs: list[NumberColumn]) -> str:
    blank = graph.node("IsNaN", matrix)
    codes = [cells.blank_numbers(spec) for spec in specs]
    for at in range(max(map(len, codes), default=0)):
        nth = np.array([own[at] if own[at:] else np.nan for own in codes])
        blank = graph.node("Or", blank, graph.node("Equal", matrix, nth))
    return blank


def _number_features(
    graph: Graph, matrix: str, blank: str, features: list[Feature], places: dict[str, int]
) -> str:
    """All at once: each is its column's value, or whether that lies in a closed interval."""
    sources = [places[feature.column] for feature in features]
    if sources != list(places.values()):
        matrix, blank = graph.columns(matrix, sources), graph.columns(blank, sources)
    as_it_is = np.array([isinstance(feature, Number) for feature in features], bool)
    if not as_it_is.all():
        lowest, highest = np.array(list(map(_interval, features))).T
        above = graph.node("GreaterOrEqual", matrix, lowest)
        within = graph.node("And", above, graph.node("LessOrEqual", matrix, highest))
        matrix = graph.node("Where", as_it_is, matrix, graph.doubles(within))
    if_blank = [1 if isinstance(one, Blank) else one.blank or 0 for one in features]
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
    known = cells.category_codes(spec)
    chosen = {known[key] for key in category_keys(feature.categories)}
    # With `unseen`, it is shorter to say what does not count.
    keys = [key for key, code in known.items() if (code in chosen) != feature.unseen]
    keys += cells.text_blanks(spec) * (feature.blank != feature.unseen)
    listed = _matches(graph, cell, keys)
    return graph.node("Not", listed) if feature.unseen else listed


def _matches(graph: Graph, cell: str, keys: Iterable[str]) -> str:
    margin = f"(?:{_SPACE}|{_INVISIBLE})*"
    options = "|".join(map(_pattern, keys)) or r"[^\s\S]"
    return graph.node("RegexFullMatch", cell, pattern=f"(?i){margin}(?:{options}){margin}")


def _pattern(key: str) -> str:
    if cells.is_decimal(key):
        return key.replace(".", r"\.") + ("0*" if "." in key else r"(?:\.0+)?")
    words = (re.sub(r"[^a-z0-9]", _escaped, word) for word in key.split(" "))
    # The one capital whose small form is two characters.
    return f"{_SPACE}+".join(words).replace(r"i\x{307}", r"(?:i\x{307}|\x{130})")


def _escaped(letter: re.Match[str]) -> str:
    return rf"\x{{{ord(letter[0]):x}}}"
