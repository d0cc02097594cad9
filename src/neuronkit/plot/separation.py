"""What `separable` finds: the margin between two classes, or the proof that there is none."""

import math
from collections import defaultdict
from fractions import Fraction
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from neuronkit.core.arrays import FloatArray
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.network import Network
from neuronkit.explain import geometry
from neuronkit.explain.geometry import Box
from neuronkit.logic.proof import Proof, Verdict
from neuronkit.plot.boundaries import MOST_POINTS
from neuronkit.plot.style import (
    INK,
    MUTED,
    chart_axes,
    dot_area,
    dots,
    heading,
    hide_height,
    legend,
    look_of,
    plain,
    round_ticks,
)
from neuronkit.plot.subjects import class_names, legend_names, network_of, read_rows

_MOST_LABELLED = 12
_MOST_CANDIDATES = 12


def margin(model: Any, X: Any = None, y: Any = None, *, ax: Axes | None = None) -> Axes:
    """The widest margin between two classes, and the most corrections that a perceptron needs.

    From zero, it makes at most (R / M)² corrections (Novikoff, 1962). With the bias as the weight
    of a constant input of 1, R is the length of the longest row, and M the widest margin.

    Parameters
    ----------
    model : Verdict or Network
        The verdict of `separable`, or any neuron that gets every row right.
    X, y : optional
        The rows, and their true answers or the name of the column that holds them.
    ax : Axes, optional
        The axes to draw on.

    Examples
    --------
    >>> from neuronkit import separable
    >>> rows, answers = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1]
    >>> margin(separable(rows, answers), rows, answers).get_title()
    'At most 51 corrections'
    """
    network, points, signs = _separated_rows(model, X, y)
    signed = signs[:, None] * np.column_stack([points, np.ones(len(points))])
    weights = _widest_margin(signed, np.append(network.weights, network.bias))
    leads, radius = signed @ weights, np.linalg.norm(signed, axis=1).max()
    least = leads.min()
    # Rounding must not take a bound that is a whole number down to the one below.
    bound = math.floor((radius / least) ** 2 * (1 + 1e-9))
    note = f"A perceptron that starts from zero makes at most (R/M)² = ({radius:.4g}/"
    note += f"{least:.4g})² corrections. The longest row R and the margin M count the bias as an "
    note += "input of 1."

    slopes, bias, labels = weights[:-1], weights[-1], list(map(plain, network.inputs.names))
    width = least / np.linalg.norm(slopes)
    if len(slopes) != 2:
        points, labels = _edge_on(points, slopes, bias), ["distance from the boundary", "along it"]
        slopes, bias = np.array([np.linalg.norm(slopes), 0]), 0.0
    ax, box = chart_axes(ax, 5.8, 5.6), Box.around(points, 0.4 if len(points) <= 8 else 0.08)
    keys: list[tuple[Artist, str]] = []
    shown = np.random.default_rng(0).permutation(len(points))[:MOST_POINTS]
    size = dot_area(len(shown))
    for side in (1, 0):
        (colour, marker), own = look_of(side), points[shown[(signs[shown] > 0) == side]]
        marks = dots(ax, own, size, colour, marker=marker, edgecolors="white", lw=0.4, zorder=3)
        keys.append((marks, legend_names(network)[side]))
    nearest = points[leads <= least * (1 + 1e-6)][:MOST_POINTS]
    keys.append((dots(ax, nearest, size * 3.2, "none", edgecolors=INK, zorder=4), "nearest rows"))
    ax.plot(*geometry.boundary(slopes, -bias, box).line.T, c=INK, lw=1.6, gid="boundary")
    for level in (-least, least):
        (edge,) = ax.plot(*geometry.boundary(slopes, level - bias, box).line.T, "--", c=MUTED, lw=1)
    keys.append((edge, f"{width:.3g} from the boundary"))
    ax.axis(box)
    ax.set(xlabel=labels[0], ylabel=labels[1])
    if len(shown) < len(points):
        note += f" {len(shown):,} of {len(points):,} rows are drawn."
    count = f"{bound:,}" if bound < 10**12 else f"{bound * 1.005:.3g}"
    heading(ax, f"At most {count} correction{'' if bound == 1 else 's'}", note)
    legend(ax, keys)
    return ax


def _separated_rows(model: Any, X: Any, y: Any) -> tuple[Network, FloatArray, FloatArray]:
    """The neuron, its inputs in each row that has an answer, and those answers as -1 and +1."""
    if isinstance(model, Verdict) and not model:
        raise NeuronkitError(
            "No neuron separates these rows, so there is no margin. Draw the proof."
        )
    network = network_of(model)
    if not network.is_one_neuron or len(class_names(network)) != 2:
        raise NeuronkitError("A margin needs one neuron that tells two classes apart.")
    rows = None if X is None else read_rows(network, X, y)
    if rows is None or rows.truth is None:
        raise NeuronkitError("A margin needs rows with their true answers.")
    known = network.inputs.answerable(rows.columns) & ~np.isnan(rows.truth)
    signs = 2 * rows.truth[known] - 1
    if len(np.unique(signs)) < 2:
        raise NeuronkitError("A margin needs rows of both classes.")
    return network, network.inputs.encode(rows.columns)[known], signs


def _widest_margin(signed: FloatArray, own: FloatArray) -> FloatArray:
    """The unit vector whose least product with a row is largest.

    This is least distance programming, by non-negative least squares (Lawson and Hanson, 1974).
    The neuron's `own` weights stand in where badly scaled rows defeat it; their bound holds too.
    """
    from scipy.optimize import nnls

    system = np.vstack([signed.T, np.ones(len(signed))])
    shares, _ = nnls(system, np.eye(1, len(system), len(system) - 1)[0])
    # Solving again on the nearest rows alone avoids the cancellation in their weighted sum.
    nearest = signed[shares > 0]
    candidates = [np.linalg.lstsq(nearest, np.ones(len(nearest)))[0], own]
    units = [one / (np.linalg.norm(one) or 1) for one in candidates]
    best = max(units, key=lambda unit: float((signed @ unit).min()))
    if (signed @ best).min() <= 0:
        raise NeuronkitError("No margin was found. `separable` tells whether these rows have one.")
    return np.asarray(best)


def _edge_on(points: FloatArray, slopes: FloatArray, bias: float) -> FloatArray:
    """Each row's distance from the plane, and its place along the plane's widest spread."""
    length = np.linalg.norm(slopes)
    distances = (points @ slopes + bias) / length
    flat = points - np.outer(distances, slopes / length)
    flat -= flat.mean(axis=0)
    along = flat @ np.linalg.svd(flat[:MOST_POINTS], full_matrices=False)[2][0]
    return np.column_stack([distances, along if len(slopes) > 1 else np.zeros(len(points))])


def proof(verdict: Verdict | Proof, *, ax: Axes | None = None) -> Axes:
    """Rows of each class, joined to the weighted average that the classes share.

    With more than two inputs it shows two, in which the averages meet as they do in all.

    Parameters
    ----------
    verdict : Verdict or Proof
        What `separable` or `minimal_neuron` gave, or its proof.
    ax : Axes, optional
        The axes to draw on.

    Examples
    --------
    >>> from neuronkit import separable
    >>> proof(separable([[0], [1], [2]], [0, 1, 0])).get_title()
    'No single neuron can do this'
    """
    found = verdict.proof if isinstance(verdict, Verdict) else verdict
    if not isinstance(found, Proof):
        raise NeuronkitError(
            "There is no proof to draw. `separable` and `minimal_neuron` give one when no neuron "
            "can do the job; when one can, draw its boundary."
        )
    axes = _clearest_axes(found.points)
    padding = 2 - len(axes)
    places = np.pad(found.points[:, axes], [(0, 0), (0, padding)])
    shared, fires = np.pad(found.point[axes], (0, padding)), np.array(found.fires)
    ax = chart_axes(ax, 5.8, 3.2 if padding else 5.4)
    keys: list[tuple[Artist, str]] = []
    for side in (1, 0):
        (colour, marker), own = look_of(side), places[fires == side]
        spokes = [[place, shared] for place in own]
        ax.add_collection(LineCollection(spokes, colors=colour, linestyles="-" if side else "--"))
        # A quiet row is the larger, so that it shows from under a firing one in the same place.
        size = (80 if side else 130) / (1 if len(places) <= _MOST_LABELLED else 3)
        marks = dots(ax, own, size, colour, marker=marker, edgecolors="white", zorder=3 + side)
        keys.append((marks, f"{found.target} = {found.labels[side]}"))
    if len(places) <= _MOST_LABELLED:
        _label_shares(ax, found, places, shared[1])
    star = dots(ax, shared, 170, INK, marker="*", edgecolors="white", lw=0.6, zorder=5)
    ax.axis(Box.around(places, 0.3))
    for axis, column in zip((ax.xaxis, ax.yaxis), axes, strict=False):
        axis.set_label_text(plain(found.input_names[column]))
        round_ticks(axis, whole=not (found.points[:, column] % 1).any())
    if padding:
        hide_height(ax)
    note = "With these weights, the rows of each class average to the star. A neuron would have to "
    note += "fire there and be quiet there."
    if len(found.input_names) > 2:
        note += f" The averages meet in all {len(found.input_names):,} inputs; two are shown."
    heading(ax, "No single neuron can do this", note)
    legend(ax, [*keys, (star, "shared average")])
    return ax


def _clearest_axes(points: FloatArray) -> list[int]:
    """The two inputs in which the fewest rows hide each other."""

    def distinct(columns: list[int]) -> int:
        return len(np.unique(points[:, columns], axis=0))

    varied = sorted(range(points.shape[1]), key=lambda at: -distinct([at]))[:_MOST_CANDIDATES]
    pairs = [[first, second] for first in varied for second in varied if first < second]
    return max(pairs, key=distinct, default=varied)


def _label_shares(ax: Axes, found: Proof, places: FloatArray, middle: float) -> None:
    """A label goes on the side away from the star, unless both classes need one there."""
    summed: dict[tuple[float, float, bool], Fraction] = defaultdict(Fraction)
    for (x, y), fires, share in zip(places.tolist(), found.fires, found.weights, strict=True):
        summed[x, y, fires] += share
    for (x, y, fires), share in summed.items():
        above = fires if (x, y, not fires) in summed else y >= middle
        text = str(share) if share.denominator < 100 else f"{float(share):.2g}"
        offset = (0, 14 if above else -15)
        ax.annotate(text, (x, y), offset, textcoords="offset points", ha="center", va="center")
