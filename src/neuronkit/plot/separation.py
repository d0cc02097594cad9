"""The proof that no line separates two classes."""

from collections import defaultdict
from fractions import Fraction

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from neuronkit.core.arrays import FloatArray
from neuronkit.core.errors import NeuronkitError
from neuronkit.explain.geometry import Box
from neuronkit.logic.proof import Proof, Verdict
from neuronkit.plot.style import (
    INK,
    chart_axes,
    dots,
    heading,
    hide_height,
    legend,
    look_of,
    plain,
    round_ticks,
)

_MOST_LABELLED = 12
_MOST_CANDIDATES = 12


def proof(verdict: Verdict | Proof, *, ax: Axes | None = None) -> Axes:
    """Rows of each class, joined to the weighted average that the classes share.

    With more than two inputs it shows two, in which the averages meet as they do in all.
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
