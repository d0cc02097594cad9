"""A network of three inputs as the cube of its truth table, cut by its neurons' planes."""

from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from neuronkit.core.arrays import FloatArray
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.forward import run_matrix
from neuronkit.core.network import Network
from neuronkit.explain.arithmetic import bit_rows
from neuronkit.explain.words import title
from neuronkit.plot.style import (
    INK,
    MUTED,
    chart_axes,
    dots,
    figure_number,
    heading,
    legend,
    look_of,
    plain,
    point_label,
)
from neuronkit.plot.subjects import (
    answers_of,
    class_names,
    firing_rule,
    legend_names,
    network_of,
    output_place,
)

_MOST_PLANES = 4
_CORNERS = bit_rows(3).astype(np.float64)
_EDGES = [(a, b) for a, b in combinations(range(8), 2) if (a ^ b).bit_count() == 1]
# An oblique view: where a step across, up and away goes on the page.
_VIEW = np.array([[1, 0], [0, 1], [0.46, 0.34]])


def cube(model: Any, *, output: str | None = None, ax: Axes | None = None) -> Axes:
    """The eight rows of a three-input truth table, and the plane of each first-layer neuron.

    Parameters
    ----------
    model : Network, estimator or FitResult
        One with three numeric inputs and two answers.
    output : str, optional
        One of several outputs, by name.
    ax : Axes, optional
        Ordinary two-dimensional axes to draw on.

    Examples
    --------
    >>> from neuronkit import gates
    >>> cube(gates.majority(3)).get_title()
    'Neuron with 3 inputs'
    """
    network = network_of(model)
    place = output_place(network, output)
    if not fits_a_cube(network, place):
        raise NeuronkitError("A cube needs a model of three numbers, with one of two answers.")
    low, high = network.input_levels
    rows = low + (high - low) * _CORNERS
    answers = answers_of(network, run_matrix(network, rows), place)
    # The third input runs away from the viewer or towards them, whichever shows more of a plane.
    first = np.zeros(3)
    first[network.layers[0].sources] = network.layers[0].weights[0]
    towards = bool(first[2] * (first[:2] @ _VIEW[2]) > 0)
    corners = abs(_CORNERS - [0, 0, towards])
    ax, places, hidden = chart_axes(ax, 5.4, 5.4), corners @ _VIEW, 0 if towards else 1
    for edge in _EDGES:
        ax.plot(*places[list(edge)].T, ":" if hidden in edge else "-", c=MUTED, lw=1)
    planes, note = _draw_planes(ax, network, rows, places)
    keys = []
    for answer, name in reversed(list(enumerate(legend_names(network, place)))):
        colour, marker = look_of(answer)
        look = {"marker": marker, "edgecolors": "white", "zorder": 4}
        keys.append((dots(ax, places[answers == answer], 150, colour, **look), name))
    for row, (x, y), (across, up, _) in zip(rows, places, _CORNERS, strict=True):
        text, offset = ", ".join(map(figure_number, row)), (6 if across else -6, 13 if up else -14)
        point_label(ax, f"({text})", (x, y), offset)
    label_places = [(0.5, -0.09, 0), (-0.09, 0.5, 90), (1.29, 0.1, 36.5)]
    for name, (x, y, angle) in zip(network.inputs.names, label_places, strict=True):
        text = f"← {plain(name, 12)}" if towards and x > 1 else f"{plain(name, 12)} →"
        ax.text(x, y, text, rotation=angle, ha="center", va="center", c=INK)
    ax.set(xlim=(-0.4, 1.85), ylim=(-0.2, 1.55), aspect="equal")
    ax.set_axis_off()
    heading(ax, title(network), note)
    legend(ax, keys + planes, below=0)
    return ax


def fits_a_cube(network: Network, output: int = 0) -> bool:
    numbers = len(network.inputs) == len(network.inputs.numeric) == len(network.inputs.specs) == 3
    steady = bool(network.layers) and not network.runs_in_time and not network.card
    return numbers and steady and len(class_names(network, output)) == 2


def _draw_planes(
    ax: Axes, network: Network, rows: FloatArray, places: FloatArray
) -> tuple[list[tuple[Artist, str]], str]:
    """The legend's entries, and a note on what the planes show."""
    layer, moved = network.layers[0], []
    keys: list[tuple[Artist, str]] = []
    if layer.vetoes is not None or len(layer.units) > _MOST_PLANES:
        return [], "No plane is drawn for a veto, or for over four first-layer neurons."
    sums = rows[:, layer.sources] @ layer.weights.T
    fires = layer.respond(rows[:, layer.sources], network.tolerances[0])[1] > 0
    for unit, (own, level) in enumerate(zip(sums.T, layer.thresholds, strict=True)):
        side = fires[:, unit] if layer.activation == "step" else own >= level
        if side.all() or not side.any():
            continue
        # A plane through a corner would not show which side that corner is on.
        if np.isclose(own, level).any():
            level = (own[side].min() + own[~side].max()) / 2
            moved.append(figure_number(level))
        colour = INK if network.n_neurons == 1 else look_of(unit + 2).colour
        outline = _section(places, own - level)
        (patch,) = ax.fill(*outline.T, fc=to_rgba(colour, 0.16), ec=colour, lw=1.4, gid="plane")
        keys.append((patch, "plane" if network.n_neurons == 1 else layer.units[unit]))
    notes = []
    if network.is_one_neuron and not network.has_target:
        notes.append(firing_rule(network, network.weights, network.inputs.names, network.threshold))
    if moved:
        notes.append(f"Drawn at a sum of {' and '.join(moved)}, midway between the corners.")
    if not keys:
        notes.append("No plane passes between the corners.")
    return keys, " ".join(notes)


def _section(places: FloatArray, margins: FloatArray) -> FloatArray:
    """The polygon in which a plane cuts the cube, from each corner's margin above the plane."""
    points = np.array(
        [
            places[a] + (places[b] - places[a]) * margins[a] / (margins[a] - margins[b])
            for a, b in _EDGES
            if (margins[a] > 0) != (margins[b] > 0)
        ]
    )
    across, up = (points - points.mean(axis=0)).T
    return np.asarray(points[np.argsort(np.arctan2(up, across))])
