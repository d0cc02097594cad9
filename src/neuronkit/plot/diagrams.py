"""A network as a diagram, with its weights, thresholds, vetoes and delays."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle

from neuronkit.core.arrays import FloatArray
from neuronkit.core.layers import Layer
from neuronkit.core.naming import counted
from neuronkit.core.network import Network
from neuronkit.core.readout import Bits, Label
from neuronkit.explain.geometry import Wiring, lay_out
from neuronkit.explain.words import title
from neuronkit.plot.links import MOST_LABELLED, draw_links
from neuronkit.plot.sheets import LETTER, Sheet
from neuronkit.plot.style import INK, MUTED, clipped, figure_number, legend
from neuronkit.plot.subjects import network_of

_NAME_SIZE, _NAME_LENGTH = 9.5, 30
_OUTPUT_GAP = 0.75


@dataclass(frozen=True)
class _Spacing:
    """In inches. Without `lettered`, neurons are too small to hold their thresholds."""

    column: float
    row: float
    radius: float
    lettered: bool = True


def diagram(model: Any, *, ax: Axes | None = None) -> Axes:
    """Inputs on the left, outputs on the right. A wide layer shows a dozen of its units."""
    network = network_of(model)
    wiring = lay_out(network)
    spacing, ends = _spacing(network, wiring), _output_names(network)
    names = [clipped(network.signal_names[signal], _NAME_LENGTH) for signal in wiring.rows[0]]
    left = max(0.7, _width(names) + 0.25)
    across = left + spacing.column * np.arange(len(wiring.rows))
    across[-1] += _OUTPUT_GAP - spacing.column
    half = max(row for column in wiring.rows for row in column.values()) * spacing.row
    top = spacing.radius + 0.25 + 0.35 * network.runs_in_time
    captioned = not spacing.lettered or any(map(wiring.hidden, range(len(wiring.rows))))
    width, height = across[-1] + _width(list(ends.values())) + 0.2, 2 * half + top + 0.45
    height += 0.4 * captioned
    sheet = Sheet.on(ax, max(width, 4.2), height, title(network), _note(network, spacing), foot=0.4)
    across += max(0, 4.2 - width) / 2
    places = [
        {signal: np.array([x, top + half + row * spacing.row]) for signal, row in column.items()}
        for x, column in zip(across, wiring.rows, strict=True)
    ]
    keys = draw_links(sheet, wiring, places, spacing.radius, lettered=spacing.lettered)
    for signal, name in zip(wiring.rows[0], names, strict=True):
        x, y = places[0][signal]
        sheet.ax.add_artist(Circle((x, y), 0.05, color=INK, zorder=3))
        sheet.write(x - 0.13, y, name, _NAME_SIZE, ha="right")
    for layer, span, _ in network.stages:
        for signal in filter(wiring.home.__contains__, range(span.start, span.stop)):
            place = places[wiring.home[signal]][signal]
            _neuron(sheet, network, layer, signal - span.start, place, spacing)
            name = network.signal_names[signal]
            if spacing.lettered and signal not in ends:
                below = place[1] + spacing.radius + 0.09
                sheet.write(place[0], below, clipped(name, 14), 7.5, color=MUTED)
    for signal, (x, y) in places[-1].items():
        sheet.ax.plot(x - 0.03, y, ">", color=MUTED, markersize=5 * sheet.scale)
        sheet.write(x + 0.1, y, ends[signal], _NAME_SIZE, ha="left")
    for column, x in enumerate(across[:-1]):
        if not spacing.lettered or wiring.hidden(column):
            caption = _caption(network, wiring, column)
            sheet.write(x, height - 0.3, caption, 8.5, color=MUTED, va="center")
    legend(sheet.ax, keys, below=0)
    return sheet.ax


def _spacing(network: Network, wiring: Wiring) -> _Spacing:
    if network.n_neurons == 1:
        return _Spacing(*((2.0, 0.7) if len(wiring.links) < 7 else (3.2, 0.3)), 0.29)
    busiest = max(Counter(wiring.home[link.target] for link in wiring.links).values(), default=0)
    if len(wiring.links) <= MOST_LABELLED:
        return _Spacing(max(1.8, 0.3 * min(busiest, 15)), 0.95, 0.27)
    if network.chained and network.kind != "logic":
        return _Spacing(2.0, 0.32, 0.1, lettered=False)
    return _Spacing(min(4.5, 0.85 + busiest / 25), 0.62, 0.19)


def _width(names: list[str]) -> float:
    return max(map(len, names), default=0) * _NAME_SIZE * LETTER


def _output_names(network: Network) -> dict[int, str]:
    readout, names = network.readout, network.output_names
    if isinstance(readout, Label):
        two = len(readout.labels) == 2
        names = (
            (f"{readout.target} = {readout.positive}",) if two else tuple(map(str, readout.labels))
        )
    elif not isinstance(readout, Bits):
        names = (readout.target,)
    ends: dict[int, list[str]] = {}
    for signal, name in zip(network.output_signals, names, strict=True):
        ends.setdefault(signal, []).append(name)
    return {signal: clipped(", ".join(own), _NAME_LENGTH) for signal, own in ends.items()}


def _competes(network: Network, layer: Layer) -> bool:
    """With several classes the largest sum wins, and no unit fires by itself."""
    return (
        isinstance(network.readout, Label) and layer is network.layers[-1] and len(layer.units) > 1
    )


def _neuron(
    sheet: Sheet, network: Network, layer: Layer, unit: int, place: FloatArray, spacing: _Spacing
) -> None:
    x, y = place
    outline = {"facecolor": "#F4F6F9", "edgecolor": INK, "linewidth": 1.2 * sheet.scale}
    sheet.ax.add_artist(Circle((x, y), spacing.radius, zorder=3, **outline))
    if not spacing.lettered:
        return
    threshold = layer.thresholds[unit]
    if layer.activation == "step" and not _competes(network, layer):
        lines = [f"≥ {figure_number(threshold)}"]
    else:
        kind = "sum" if layer.activation == "step" else layer.activation.replace("_relu", "")
        lines = [kind, "+" * int(threshold <= 0) + figure_number(-threshold)]
    size = min(10.0, 1.65 * spacing.radius / LETTER / max(*map(len, lines), 3 * len(lines)))
    sheet.write(x, y, "\n".join(lines), size, va="center", zorder=4)
    if layer.fatigue:
        rise, recovery = map(figure_number, (layer.fatigue.rise, layer.fatigue.recovery))
        words = f"tires by {rise}, recovers by {recovery}"
        sheet.write(x, y - spacing.radius - 0.1, words, 7.5, color=MUTED)


def _caption(network: Network, wiring: Wiring, column: int) -> str:
    noun = "input" if column == 0 else "unit"
    if column and network.chained:
        noun = f"{network.layers[column - 1].activation} unit"
    size, hidden = wiring.sizes[column], wiring.hidden(column)
    return counted(size, noun) + f"\n({size - hidden} shown)" * bool(hidden)


def _note(network: Network, spacing: _Spacing) -> str:
    if not spacing.lettered:
        return "A thicker line is a larger weight within its layer."
    if network.layers and _competes(network, network.layers[-1]):
        return "Each circle adds its bias to the weighted sum. The largest output wins."
    if all(layer.activation == "step" for layer in network.layers):
        return "A neuron fires when its sum reaches its threshold."
    return "Each circle shows its activation and its bias."
