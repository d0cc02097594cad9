"""A Graphviz diagram: every neuron and connection, or a box a layer where those would be a blur."""

from collections.abc import Iterator

import numpy as np

from neuronkit.core.card import condition
from neuronkit.core.layers import Layer
from neuronkit.core.naming import counted
from neuronkit.core.network import Network
from neuronkit.explain.text import short
from neuronkit.explain.words import blank_rule, rule, title
from neuronkit.export.syntax import comment_text, one_line

MOST_CONNECTIONS = 600
_MOST_LABELLED = 80
_LONGEST_LINE = 100
_EXCITES, _INHIBITS = "#1f5fa8", "#b3401e"


def to_dot(network: Network) -> str:
    connections = sum(int(layer.connected.sum()) for layer in network.layers)
    if connections > MOST_CONNECTIONS:
        body = list(_layers(network))
    else:
        body = list(_neurons(network, labelled=connections <= _MOST_LABELLED))
    lines = [
        f"graph [rankdir=LR, fontname=Helvetica, labelloc=t, label={_label(title(network))}];",
        "node [fontname=Helvetica, fontsize=11];",
        "edge [fontname=Helvetica, fontsize=10];",
        *body,
    ]
    return (
        f"// {comment_text(title(network))}, exported by neuronkit.\n"
        f"// {comment_text(rule(network))}\n"
        "// Draw it with: dot -Tsvg model.dot -o model.svg\n"
        "// Blue excites and red inhibits. A ring is a veto, and a dashed path has a delay.\n"
        "digraph network {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"
    )


def _neurons(network: Network, *, labelled: bool) -> Iterator[str]:
    drawn = []
    for at, feature in enumerate(network.inputs.features):
        if network.card:
            label = _label(feature.column, condition(feature, network.inputs.specs[feature.column]))
        else:
            label = _label(network.inputs.names[at], blank_rule(feature))
        # A line that scores nothing would only float beside the diagram.
        if not network.card or network.weights[at]:
            drawn.append(f"s{at};")
            yield f"s{at} [shape=box, style=rounded, label={label}];"
    yield f"{{rank=source; {' '.join(drawn)}}}"
    for layer, span, _ in network.stages:
        for unit, name in enumerate(layer.units):
            yield f"s{span.start + unit} [label={_label(name, *_behaviour(layer, unit))}];"
            for at in np.flatnonzero(layer.connected[unit]).tolist():
                for look in _paths(layer, unit, at, labelled=labelled):
                    yield f"s{layer.sources[at]} -> s{span.start + unit} [{look}];"
    several = not network.has_target
    names = network.output_names if several else (network.answer_name,)
    for at, name in enumerate(names):
        yield f"output{at} [shape=plaintext, label={_label(name)}];"
    for at, signal in enumerate(network.output_signals):
        yield f"s{signal} -> output{at if several else 0};"


def _behaviour(layer: Layer, unit: int) -> Iterator[str]:
    threshold = layer.thresholds[unit]
    if layer.activation == "step":
        yield f"{'>' if layer.strict else '≥'} {short(threshold, 3)}"
        if layer.bipolar:
            yield "gives ±1"
    else:
        yield f"{layer.activation}, bias {short(-threshold, 3)}"
    if layer.fatigue:
        yield f"tires by {short(layer.fatigue.rise)}, recovers by {short(layer.fatigue.recovery)}"


def _paths(layer: Layer, unit: int, at: int, *, labelled: bool) -> Iterator[str]:
    weight, delay = layer.weights[unit, at], layer.delay(at)
    late, style = (f"after {counted(delay, 'tick')}", ", style=dashed") if delay else ("", "")
    if weight:
        colour = _EXCITES if weight > 0 else _INHIBITS
        width = 0.5 + 1.5 * abs(weight) / abs(layer.weights).max()
        label = _label(short(weight, 3) if labelled else "", late)
        yield f'label={label}, color="{colour}", penwidth={width:.1f}{style}'
    if at in layer.vetoing(unit):
        yield f'label={_label("veto", late)}, color="{_INHIBITS}", arrowhead=odot{style}'


def _layers(network: Network) -> Iterator[str]:
    inputs = counted(len(network.inputs), "input")
    yield f"layer0 [shape=box, style=rounded, label={_label(inputs)}];"
    for number, layer in enumerate(network.layers, 1):
        units = counted(len(layer.units), f"{layer.activation} unit")
        yield f"layer{number} [shape=box, label={_label(units)}];"
        homes = np.searchsorted(network.layer_starts, layer.sources, "right")
        for home, count in enumerate(np.bincount(homes, layer.connected.sum(axis=0))):
            if count:
                label = _label(counted(int(count), "connection"))
                yield f"layer{home} -> layer{number} [label={label}];"
    outputs = 1 if network.has_target else len(network.output_names)
    answer = network.answer_name if outputs == 1 else counted(outputs, "output")
    yield f"output [shape=plaintext, label={_label(answer)}];"
    for home in np.unique(np.searchsorted(network.layer_starts, network.output_signals, "right")):
        yield f"layer{home} -> output;"


def _label(*lines: str) -> str:
    cut = (line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}…" for line in lines)
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(one_line(line).translate(escapes) for line in cut if line) + '"'
