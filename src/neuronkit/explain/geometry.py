"""A neuron as a line in the plane of two inputs, and a network as a grid over that plane."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from neuronkit.core.arrays import FloatArray


class Box(NamedTuple):
    """The part of the plane on show, in the order of matplotlib's `extent`."""

    left: float
    right: float
    bottom: float
    top: float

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
    across, up = np.asarray(weights, np.float64).tolist()
    left, right, bottom, top = box
    corners = [(left, bottom), (right, bottom), (right, top), (left, top)]
    margins = [across * x + up * y - threshold for x, y in corners]
    line, firing = [], []
    for at, ((x, y), margin) in enumerate(zip(corners, margins, strict=True)):
        (next_x, next_y), next_margin = corners[at - 3], margins[at - 3]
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
