"""Where things go in a figure: a neuron's line in a plane, and a network's diagram."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.core.network import Network
from neuronkit.explain.words import strongest_inputs


class Box(NamedTuple):
    """The part of the plane on show, in the order of matplotlib's `extent`."""

    left: float
    right: float
    bottom: float
    top: float

    @property
    def corners(self) -> FloatArray:
        left, right, bottom, top = self
        return _rows([(left, bottom), (right, bottom), (right, top), (left, top)])

    @staticmethod
    def around(points: ArrayLike, margin: float = 0.15) -> "Box":
        """A box that holds rows of (x, y), with this share of their spread to spare each side."""
        matrix = np.asarray(points, np.float64)
        low, high = matrix.min(axis=0), matrix.max(axis=0)
        spare = np.where(high > low, (high - low) * margin, np.maximum(abs(high) * margin, 1))
        (left, bottom), (right, top) = (low - spare).tolist(), (high + spare).tolist()
        return Box(left, right, bottom, top)


class Boundary(NamedTuple):
    """Rows of (x, y). `line` has two ends, or none if it misses the box.

    `firing` is the polygon in which the neuron fires: none of the box, part of it or all of it.
    """

    line: FloatArray
    firing: FloatArray


def boundary(weights: ArrayLike, threshold: float, box: Box) -> Boundary:
    """Where weights[0] × x + weights[1] × y meets the threshold, and where it is at least that."""
    return cut_polygon(weights, threshold, box.corners)


def cut_polygon(weights: ArrayLike, threshold: float, polygon: FloatArray) -> Boundary:
    """As `boundary`, within any convex polygon (Sutherland and Hodgman, 1974)."""
    (across, up), corners = np.asarray(weights, np.float64).tolist(), polygon.tolist()
    margins = [across * x + up * y - threshold for x, y in corners]
    line, firing = [], []
    for at, ((x, y), margin) in enumerate(zip(corners, margins, strict=True)):
        after = (at + 1) % len(corners)
        (next_x, next_y), next_margin = corners[after], margins[after]
        if margin >= 0:
            firing.append((x, y))
        if margin == 0:
            line.append((x, y))
        if min(margin, next_margin) < 0 < max(margin, next_margin):
            share = margin / (margin - next_margin)
            line.append((x + share * (next_x - x), y + share * (next_y - y)))
            firing.append(line[-1])
    return Boundary(_rows(line if len(line) == 2 else []), _rows(firing if len(firing) > 2 else []))


def sliced(
    weights: ArrayLike, threshold: float, axes: tuple[int, int], held: ArrayLike
) -> tuple[FloatArray, float]:
    """The two weights and the threshold that remain when the other inputs stay at `held`."""
    all_weights, others = np.asarray(weights, np.float64), np.array(held, np.float64)
    others[list(axes)] = 0
    return all_weights[list(axes)], float(threshold - all_weights @ others)


def grid_points(box: Box, size: int) -> FloatArray:
    """The centres of size × size cells, as rows of (x, y).

    Reshaped to (size, size), any answers for them are an image whose first row is the bottom.
    """
    centres = (np.arange(size) + 0.5) / size
    across = box.left + centres * (box.right - box.left)
    up = box.bottom + centres * (box.top - box.bottom)
    return np.column_stack([np.tile(across, size), np.repeat(up, size)])


def _rows(points: list[tuple[float, float]]) -> FloatArray:
    return np.array(points, np.float64).reshape(-1, 2)


# A fully connected layer is a blur past a dozen units; a circuit's can be followed for longer.
MOST_DENSE, MOST_SPARSE = 12, 128
_NODE_ROOM, _WIRE_ROOM = 1.0, 0.3
_SWEEPS = 3


@dataclass(frozen=True)
class Link:
    source: int
    target: int
    weight: float
    veto: bool
    delay: int


@dataclass(frozen=True)
class Wiring:
    """`rows[column][signal]` is the height of a signal's node or wire, with 0 in the middle.

    `home` is each shown signal's own column. The last column has the ends of the output wires.
    `sizes` counts each column's signals, shown or not.
    """

    home: dict[int, int]
    rows: list[dict[int, float]]
    links: list[Link]
    sizes: list[int]

    def hidden(self, column: int) -> int:
        return self.sizes[column] - sum(home == column for home in self.home.values())

    def is_forward(self, link: Link) -> bool:
        return self.home[link.source] < self.home[link.target]


def lay_out(network: Network) -> Wiring:
    """A column for each depth, with few crossings, by barycentres (Sugiyama et al., 1981).

    A signal that is read further on runs through the columns between as a wire of its own, so that
    no connection passes behind a neuron.
    """
    depths = _depths(network)
    home = {signal: int(depths[signal]) for signal in _shown(network, depths)}
    links = _links(network, home)
    last = int(depths.max(initial=0)) + 1
    reach = home | {signal: last for signal in network.output_signals if signal in home}
    feeds: dict[int, list[int]] = defaultdict(list)
    for link in links:
        if home[link.source] < home[link.target]:
            reach[link.source] = max(reach[link.source], home[link.target] - 1)
            feeds[link.target].append(link.source)
    columns = [
        [signal for signal in home if home[signal] <= column <= reach[signal]]
        for column in range(last + 1)
    ]
    if not network.chained and len(columns[0]) > 4:
        columns[0].sort(key=reach.__getitem__)
    rows = _arranged(columns, home, feeds, reorder=not network.chained)
    return Wiring(home, rows, links, np.bincount(depths, minlength=last + 1).tolist())


def _depths(network: Network) -> IntArray:
    """A delayed link from an earlier unit still reads best from left to right."""
    depths = np.zeros(network.layer_starts[-1], np.intp)
    for number, (layer, span, _) in enumerate(network.stages, 1):
        if network.chained:
            depths[span] = number
            continue
        for signal, connected in enumerate(layer.connected, span.start):
            sources = layer.sources[connected]
            depths[signal] = 1 + depths[sources[sources < signal]].max(initial=0)
    return depths


def _shown(network: Network, depths: IntArray) -> list[int]:
    most = MOST_SPARSE
    if network.is_dense:
        most = 2 * MOST_DENSE if network.n_neurons == 1 else MOST_DENSE
    shown: list[int] = []
    for column in range(int(depths.max(initial=0)) + 1):
        signals: IntArray = np.flatnonzero(depths == column)
        if len(signals) > most + 2:
            ranked = column == 0 and network.layers
            signals = strongest_inputs(network, most) if ranked else signals[:most]
        shown += signals.tolist()
    return shown


def _links(network: Network, home: dict[int, int]) -> list[Link]:
    shown = np.zeros(network.layer_starts[-1], bool)
    shown[list(home)] = True
    links = []
    for layer, span, _ in network.stages:
        visible = layer.connected & shown[span, None] & shown[layer.sources]
        links += [
            Link(
                int(layer.sources[at]),
                span.start + unit,
                float(layer.weights[unit, at]),
                layer.vetoes is not None and bool(layer.vetoes[unit, at]),
                layer.delay(at),
            )
            for unit, at in np.argwhere(visible).tolist()
        ]
    return links


def _arranged(
    columns: list[list[int]], home: dict[int, int], feeds: dict[int, list[int]], reorder: bool
) -> list[dict[int, float]]:
    """Sweep to and fro, sorting each column by the mean height of what it is joined to."""
    rows = [_spaced(signals, column, home) for column, signals in enumerate(columns)]
    forth = [(column, column - 1) for column in range(1, len(columns) - 1)]
    back = [(column, column + 1) for column in range(len(columns) - 3, -1, -1)]
    for column, beside in (forth + back) * _SWEEPS + forth if reorder else ():
        later = max(column, beside)
        pulls: dict[int, list[float]] = defaultdict(list)
        for signal in columns[later]:
            for source in feeds[signal] if home[signal] == later else [signal]:
                own, other = (signal, source) if column == later else (source, signal)
                pulls[own].append(rows[beside][other])
        wanted = {signal: fmean(pulls[signal] or [row]) for signal, row in rows[column].items()}
        rows[column] = _spaced(sorted(wanted, key=wanted.__getitem__), column, home)
    if reorder and len(rows[0]) > 1 and rows[1]:
        # Inputs spread as far as the next column does, but no further apart than neurons.
        stretch = max(rows[1].values()) / max(rows[0].values()) if len(rows[0]) > 3 else 1
        rows[0] = {
            one: row * float(np.clip(stretch, _WIRE_ROOM, 1)) for one, row in rows[0].items()
        }
    return [*rows[:-1], {signal: rows[-2][signal] for signal in columns[-1]}]


def _spaced(signals: list[int], column: int, home: dict[int, int]) -> dict[int, float]:
    room = np.array([_NODE_ROOM if home[signal] == column else _WIRE_ROOM for signal in signals])
    return dict(zip(signals, (room.cumsum() - room / 2 - room.sum() / 2).tolist(), strict=True))
