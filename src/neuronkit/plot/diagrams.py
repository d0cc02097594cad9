"""A network as a diagram, with its weights, thresholds, vetoes and delays."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Circle

from neuronkit.core.arrays import FloatArray
from neuronkit.core.layers import Layer
from neuronkit.core.naming import counted
from neuronkit.core.network import Network
from neuronkit.explain.geometry import Link, Wiring, lay_out
from neuronkit.explain.words import title
from neuronkit.plot.style import (
    FIRING,
    INK,
    LETTER,
    MUTED,
    QUIET,
    Sheet,
    clipped,
    figure_number,
    legend,
)
from neuronkit.plot.subjects import network_of

_NAME_SIZE, _NAME_LENGTH = 9.5, 30
_OUTPUT_GAP = 0.75
# Past this many links a weight of 1 or -1 goes without saying, and past the next all do.
MOST_LABELLED, _MOST_WITH_ANY_LABEL = 40, 600
_ALONG = np.linspace(0, 1, 41)[:, None]
_LABEL_SPOTS = [20, 23, 17, 26, 14, 29, 11, 32, 8, 6]
_KINDS = {
    "excites": (FIRING, "solid"),
    "inhibits": (QUIET, (0, (3.2, 1.2))),
    "vetoes": (INK, "solid"),
}
_TEXT_COLOURS = {"excites": FIRING, "inhibits": "#8F5F00", "vetoes": INK}


@dataclass(frozen=True)
class _Spacing:
    """In inches. Without `lettered`, neurons are too small to hold their thresholds."""

    column: float
    row: float
    radius: float
    lettered: bool = True


def diagram(model: Any, *, ax: Axes | None = None) -> Axes:
    """Inputs on the left, outputs on the right. A wide layer shows a dozen of its units.

    Parameters
    ----------
    model : Network, estimator or FitResult
        What to draw.
    ax : Axes, optional
        The axes to draw on.

    Examples
    --------
    >>> from neuronkit import gates
    >>> diagram(gates.AND()).get_title()
    'Neuron with 2 inputs'
    """
    network = network_of(model)
    wiring = lay_out(network)
    spacing, ends = _spacing(network, wiring), _output_names(network)
    names = [clipped(network.signal_names[signal], _NAME_LENGTH) for signal in wiring.rows[0]]
    left = max(0.7, _width(names) + 0.25)
    across = left + spacing.column * np.arange(len(wiring.rows))
    across[-1] += _OUTPUT_GAP - spacing.column
    half = max(row for column in wiring.rows for row in column.values()) * spacing.row
    top = spacing.radius + 0.25 + (0.35 if network.runs_in_time else 0)
    captioned = not spacing.lettered or any(map(wiring.hidden, range(len(wiring.rows))))
    width, height = across[-1] + _width(list(ends.values())) + 0.2, 2 * half + top + 0.45
    if captioned:
        height += 0.4
    sheet = Sheet.on(ax, max(width, 4.2), height, title(network), _note(network, spacing), foot=0.4)
    across += max(0, 4.2 - width) / 2
    places = [
        {signal: np.array([x, top + half + row * spacing.row]) for signal, row in column.items()}
        for x, column in zip(across, wiring.rows, strict=True)
    ]
    keys = _draw_links(sheet, wiring, places, spacing.radius, lettered=spacing.lettered)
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
    if network.is_dense:
        return _Spacing(2.0, 0.32, 0.1, lettered=False)
    return _Spacing(min(4.5, 0.85 + busiest / 25), 0.62, 0.19)


def _width(names: list[str]) -> float:
    return max(map(len, names), default=0) * _NAME_SIZE * LETTER


def _output_names(network: Network) -> dict[int, str]:
    readout, names = network.readout, network.output_names
    if readout.n_units > 1:
        names = tuple(map(str, readout.labels))
    elif network.has_target:
        names = (readout.subject,)
    ends: dict[int, list[str]] = {}
    for signal, name in zip(network.output_signals, names, strict=True):
        ends.setdefault(signal, []).append(name)
    return {signal: clipped(", ".join(own), _NAME_LENGTH) for signal, own in ends.items()}


def _competes(network: Network, layer: Layer) -> bool:
    """With several classes the largest sum wins, and no unit fires by itself."""
    return network.readout.n_units > 1 and layer is network.layers[-1]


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
        lines = [f"{'>' if layer.strict else '≥'} {figure_number(threshold)}"]
    else:
        kind = "sum" if layer.activation == "step" else layer.activation.replace("_relu", "")
        lines = [kind, ("+" if threshold <= 0 else "") + figure_number(-threshold)]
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
    return counted(size, noun) + (f"\n({size - hidden} shown)" if hidden else "")


def _note(network: Network, spacing: _Spacing) -> str:
    if not spacing.lettered:
        return "A thicker line is a larger weight within its layer."
    if network.layers and _competes(network, network.layers[-1]):
        return "Each circle adds its bias to the weighted sum. The largest output wins."
    if all(layer.activation == "step" for layer in network.layers):
        verb = (
            "meets the test in its circle"
            if any(one.strict for one in network.layers)
            else "reaches its threshold"
        )
        quiet = " A bipolar one gives −1 when quiet." if network.is_bipolar.any() else ""
        return f"A neuron fires when its sum {verb}.{quiet}"
    return "Each circle shows its activation and its bias."


def _draw_links(
    sheet: Sheet, wiring: Wiring, places: list[dict[int, FloatArray]], radius: float, lettered: bool
) -> list[tuple[Artist, str]]:
    """Draw them all, and give the legend's entries."""
    wires = [
        _wire(places[column - 1][signal], place)
        for column in range(1, len(places))
        for signal, place in places[column].items()
        if wiring.home[signal] < column
    ]
    sheet.ax.add_collection(LineCollection(wires, colors=MUTED, linewidths=sheet.scale, zorder=1))
    links, paths = wiring.links, _paths(wiring, places, radius)
    kinds = [_kind(link) for link in links]
    taps = [path[0] for link, path in zip(links, paths, strict=True) if wiring.is_forward(link)]
    sheet.ax.plot(*np.reshape(taps, (-1, 2)).T, "o", c=MUTED, ms=3 * sheet.scale, zorder=2.5)
    few = len(links) <= MOST_LABELLED
    strengths = _strengths(wiring, by_column=not lettered)
    widths = ((0.9 if few else 0.6 if lettered else 0.2) + 1.4 * strengths) * sheet.scale
    keys: list[tuple[Artist, str]] = []
    for kind, (colour, dashes) in _KINDS.items():
        if own := [at for at, one in enumerate(kinds) if one == kind]:
            lines = LineCollection([paths[at] for at in own], gid=kind, zorder=2)
            lines.set(
                color=colour, linestyle=dashes, linewidth=widths[own], alpha=1 if few else 0.75
            )
            sheet.ax.add_collection(lines)
            marker = "o" if kind == "vetoes" else ""
            keys.append((Line2D([], [], c=colour, ls=dashes, marker=marker, mfc="white"), kind))
    for link, path, kind in zip(links, paths, kinds, strict=True):
        if link.veto:
            sheet.ax.plot(*path[-1], "o", c=INK, mfc="white", ms=7 * sheet.scale, zorder=5)
        elif few or not wiring.is_forward(link):
            head = {"arrowstyle": "-|>", "color": _KINDS[kind][0], "shrinkA": 0, "shrinkB": 0}
            head["mutation_scale"] = 11 * sheet.scale
            sheet.ax.annotate("", tuple(path[-1]), tuple(path[-2]), arrowprops=head, zorder=2)
    if lettered and len(links) <= _MOST_WITH_ANY_LABEL:
        _label(sheet, links, paths, few)
    if lettered and not few and len(links) <= _MOST_WITH_ANY_LABEL:
        keys.append((Line2D([], [], linestyle="none"), "no number: weight 1 or −1"))
    return keys


def _kind(link: Link) -> str:
    return "vetoes" if link.veto else "excites" if link.weight > 0 else "inhibits"


def _strengths(wiring: Wiring, by_column: bool) -> FloatArray:
    """Each weight's size beside the largest of all, or the largest that enters its column."""
    sizes = np.array([abs(link.weight) for link in wiring.links])
    columns = np.array([wiring.home[link.target] * by_column for link in wiring.links], np.intp)
    largest = np.full(len(wiring.rows), 1e-300)
    np.maximum.at(largest, columns, sizes)
    return np.asarray(sizes / largest[columns])


def _wire(start: FloatArray, end: FloatArray) -> FloatArray:
    eased = np.hstack([_ALONG, _ALONG**2 * (3 - 2 * _ALONG)])
    return np.asarray(start + (end - start) * eased)


def _paths(wiring: Wiring, places: list[dict[int, FloatArray]], radius: float) -> list[FloatArray]:
    """Each link as a curve that ends on its target's rim. Repeats of a link bow apart."""
    paths, repeats = [], Counter[tuple[int, int]]()
    for link in wiring.links:
        column, forward = wiring.home[link.target], wiring.is_forward(link)
        end = places[column][link.target]
        start = places[column - 1 if forward else wiring.home[link.source]][link.source]
        repeat = repeats[link.source, link.target]
        repeats[link.source, link.target] += 1
        if link.source == link.target:
            size = radius * (0.95 + 0.4 * repeat)
            angles = np.pi * (0.5 - 2 * np.linspace(0, 1, 200))
            rim = size * np.column_stack([np.cos(angles), np.sin(angles) - 1])
            curve = end + rim - [0, radius * 0.4]
        else:
            bow = 0.3 * ((repeat + 1) // 2) * (-1) ** repeat if forward else 0.55 + 0.25 * repeat
            along = np.linspace(0, 1, 200)[:, None]
            normal = (end - start)[::-1] * [-1, 1] / np.hypot(*(end - start))
            curve = start + (end - start) * along + normal * bow * 4 * along * (1 - along)
        curve = curve[np.hypot(*(curve - end).T) >= radius + 0.045 * link.veto + 0.01]
        paths.append(curve[np.rint(_ALONG[:, 0] * (len(curve) - 1)).astype(int)])
    return paths


def _label(sheet: Sheet, links: list[Link], paths: list[FloatArray], few: bool) -> None:
    """Each label takes the spot on its line that is clearest of other lines and labels."""
    taken = [np.full(2, np.inf)]
    fans_in = len(links) >= 7 and len({link.target for link in links}) == 1
    for at, (link, path) in enumerate(zip(links, paths, strict=True)):
        words = (
            [] if link.veto or (not few and abs(link.weight) == 1) else [figure_number(link.weight)]
        )
        if link.delay:
            words.append(f"t−{link.delay}")
        if not words:
            continue
        others = np.vstack([taken[0], *paths[:at], *paths[at + 1 :]])
        # Where many lines fan in to one neuron, they are furthest apart at their sources.
        spots = path[[7] if fans_in else _LABEL_SPOTS]
        text = ", ".join(words)
        size = np.array([len(text) * 0.04 + 0.05, 0.09]) * (1 if few else 0.8)
        room = 4 * _clearance(spots, np.array(taken), 2 * size) + _clearance(spots, others, size)
        taken.append(spots[room.argmax()])
        backing = {"boxstyle": "round,pad=0.12", "facecolor": "white", "edgecolor": "none"}
        colour = _TEXT_COLOURS[_kind(link)]
        x, y = taken[-1]
        sheet.write(x, y, text, 9 if few else 7, color=colour, bbox=backing)


def _clearance(spots: FloatArray, others: FloatArray, size: FloatArray) -> FloatArray:
    """1 for a spot with nothing within this far across and up, and less the nearer anything is."""
    return np.asarray((abs(spots[:, None] - others) / size).max(axis=2).min(axis=1, initial=1))
