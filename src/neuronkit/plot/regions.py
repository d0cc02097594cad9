"""Shading a plane by what a model answers there."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgb
from matplotlib.patches import Patch

from neuronkit.core.arrays import BoolArray, FloatArray
from neuronkit.core.forward import run_columns
from neuronkit.core.network import CARDS, Network
from neuronkit.core.readout import Label, Outcome
from neuronkit.explain import geometry
from neuronkit.explain.geometry import Box
from neuronkit.plot.planes import Plane
from neuronkit.plot.style import FIRING, INK, MUTED, QUIET, dots, look_of, plain
from neuronkit.plot.subjects import Rows, answer_name, class_names

_GRID_VALUES = 10_000_000
_MOST_HIDDEN_LINES = 8
_HALF_A_LETTER = 0.012  # as a share of the axes' width
_LOW_TO_HIGH = LinearSegmentedColormap.from_list("low to high", [QUIET, "#F7F7F7", FIRING])


def answers_of(network: Network, outcome: Outcome, output: int) -> FloatArray:
    """Each row's position among the classes, or its quantity."""
    if isinstance(network.readout, Label):
        return network.classes(outcome).astype(np.float64)
    return outcome.outputs[:, output]


def shade_classes(
    ax: Axes, plane: Plane, box: Box, output: int, rows: Rows | None
) -> tuple[dict[int, Artist], list[tuple[Artist, str]]]:
    """A swatch for each class that has a region, and the legend's entries for any lines."""
    lines = plane.first_layer_lines()
    if lines and plane.network.is_one_neuron:
        found = geometry.boundary(*lines[0], box)
        ax.set_facecolor(_tint(0))
        ax.fill(*found.firing.T, color=_tint(1), linewidth=0, gid="firing")
        ax.plot(*found.line.T, color=INK, linewidth=1.6, gid="boundary")
        return {place: _swatch(place) for place in (0, 1)}, []
    across, up, outcome = _grid(plane, box)
    answers = answers_of(plane.network, outcome, output).astype(np.intp)
    # Contours of the winner's lead, unlike those of its number, are smooth between grid points.
    lead, present = _lead(plane.network, outcome, output), np.unique(answers).tolist()
    names = class_names(plane.network, output)
    taken = plane.places(rows.columns) if rows else np.empty((0, 2))
    for place in present:
        field = np.where(answers == place, lead, -lead).reshape(len(up), len(across))
        ax.contourf(across, up, field, [0, np.inf], colors=[_tint(place)]).set_gid(f"class {place}")
        if len(present) > 1:
            ax.contour(across, up, field, [0], colors=INK, linewidths=1.1)
        if len(names) > 2:
            _name_region(ax, box, field > 0, taken[np.isfinite(taken).all(axis=1)], names[place])
    keys: list[tuple[Artist, str]] = []
    if len(plane.network.layers) > 1 and len(lines) <= _MOST_HIDDEN_LINES:
        for weights, threshold in lines:
            ends = geometry.boundary(weights, threshold, box).line
            if len(ends):
                keys[:] = [(ax.plot(*ends.T, "--", color=MUTED, lw=0.9)[0], "first-layer units")]
    return {place: _swatch(place) for place in present}, keys


def shade_quantity(
    ax: Axes, plane: Plane, box: Box, output: int, rows: Rows | None
) -> list[tuple[Artist, str]]:
    """A curve over one column, or a map over two. Rows show their true values, if known."""
    across, up, outcome = _grid(plane, box)
    values = outcome.outputs[:, output].reshape(len(up), len(across))
    name = plain(answer_name(plane.network, output))
    places, truth = np.empty((0, 2)), np.empty(0)
    if rows is not None:
        own = run_columns(plane.network, rows.columns).outputs[:, output]
        places, truth = plane.places(rows.columns), own if rows.truth is None else rows.truth
    if len(plane.axes) == 1:
        ax.set_ylabel(name)
        keys: list[tuple[Artist, str]] = [(ax.plot(across, values[0], c=FIRING, lw=2)[0], "model")]
        marks = ax.scatter(places[:, 0], truth, 14, QUIET, marker="s", linewidths=0)
        return keys + [(marks, "rows")] * (rows is not None)
    both = np.append(values, truth)
    colours: dict[str, Any] = {
        "cmap": _LOW_TO_HIGH,
        "vmin": np.nanmin(both),
        "vmax": np.nanmax(both),
    }
    image = ax.imshow(values, extent=box, origin="lower", aspect="auto", **colours)
    size = 80 if len(places) <= 8 else 18
    dots(ax, places, size, truth, edgecolors=INK, linewidths=0.5, **colours)
    ax.figure.colorbar(image, ax=ax, label=name, aspect=30)
    return []


def _grid(plane: Plane, box: Box) -> tuple[FloatArray, FloatArray, Outcome]:
    size = int(np.clip(np.sqrt(_GRID_VALUES / plane.network.layer_starts[-1]), 40, 400))
    # Half a cell more on each side puts the outer centres on the box's edges.
    outer = Box.around(np.reshape(box, (2, 2)).T, 0.5 / (size - 1))
    places = geometry.grid_points(outer, size)
    # Rounding would fray a line that runs through the grid's own points.
    places[:, 0] += (box.right - box.left) * 1e-7
    outcome = run_columns(plane.network, plane.columns_at(places))
    return places[:size, 0], places[::size, 1], outcome


def _lead(network: Network, outcome: Outcome, output: int) -> FloatArray:
    """How far the answer is from changing; the same everywhere if it changes in jumps."""
    jumps = any(layer.activation == "step" for layer in network.layers[:-1])
    if jumps or not isinstance(network.readout, Label) or network.kind in CARDS:
        return np.ones(len(outcome.sums))
    margins = outcome.sums - network.layers[-1].thresholds
    if margins.shape[1] > 1:
        margins = np.diff(np.partition(margins, -2, axis=1)[:, -2:])
    return np.asarray(abs(margins[:, output]) + 1e-12)


def _name_region(ax: Axes, box: Box, inside: BoolArray, taken: FloatArray, name: str) -> None:
    """Pale tints are hard to tell apart, so a region is named in its emptiest part."""
    from scipy.ndimage import distance_transform_edt

    sides = np.reshape(box, (2, 2))
    crowded, _, _ = np.histogram2d(taken[:, 0], taken[:, 1], bins=len(inside), range=sides)
    # A name is wider than it is tall.
    room = distance_transform_edt(np.pad(inside & (crowded.T == 0), 1), sampling=(3, 1))[1:-1, 1:-1]
    if room.max() > len(inside) * _HALF_A_LETTER * (len(plain(name, 16)) + 1):
        x, y = geometry.grid_points(box, len(inside))[room.argmax()]
        ax.text(x, y, plain(name, 16), weight="bold", color=MUTED, ha="center", va="center")


def _tint(place: int) -> tuple[float, float, float]:
    red, green, blue = (1 - (1 - part) * 0.17 for part in to_rgb(look_of(place).colour))
    return red, green, blue


def _swatch(place: int) -> Patch:
    return Patch(facecolor=_tint(place), edgecolor=look_of(place).colour)
