"""The lines of a diagram: wires, weighted connections, vetoes and loops."""

from collections import Counter

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from neuronkit.core.arrays import FloatArray
from neuronkit.explain.geometry import Link, Wiring
from neuronkit.plot.sheets import Sheet
from neuronkit.plot.style import FIRING, INK, MUTED, QUIET, figure_number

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


def draw_links(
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
        words += [f"t−{link.delay}"] * bool(link.delay)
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
