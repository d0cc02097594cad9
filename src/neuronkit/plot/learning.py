"""The textbook perceptron learning: as a path through weight space, and as a GIF."""

import os
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.animation import PillowWriter
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuronkit.core.arrays import FloatArray
from neuronkit.core.atomic import write_whole
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.inputs import Inputs
from neuronkit.core.layers import Layer
from neuronkit.core.naming import counted, find_name, made_unique
from neuronkit.core.network import Network
from neuronkit.core.readout import Readout
from neuronkit.explain import geometry
from neuronkit.explain.geometry import Box
from neuronkit.plot.boundaries import boundary
from neuronkit.plot.curves import learned
from neuronkit.plot.slices import Plane
from neuronkit.plot.style import (
    FAINT,
    FIRING,
    INK,
    QUIET,
    chart_axes,
    clipped,
    dots,
    figure_number,
    heading,
    legend,
    plain,
    point_label,
    round_ticks,
)
from neuronkit.plot.subjects import network_of

if TYPE_CHECKING:
    from neuronkit.learn.perceptron.trace import Trace

MOST_FRAMES = 40
# Past these, arrows and the rows' lines would hide the path.
_MOST_ARROWS, _MOST_ROW_LINES = 40, 12
_FRAMES_PER_SECOND, _FRAMES_AT_THE_END = 2, 6


def weight_path(
    model: Any, *, columns: Sequence[str | int] | None = None, ax: Axes | None = None
) -> Axes:
    """Each correction as an arrow in the plane of two weights, with the region of solutions.

    Parameters
    ----------
    model : estimator
        `Perceptron.textbook()` or `HebbClassifier.textbook()`, fitted to two classes.
    columns : list, optional
        Two inputs, by name or position, whose weights are the axes; one may be "bias". By default
        they are the first two. The region is that of the other weights' last values.
    ax : Axes, optional
        The axes to draw on.

    Examples
    --------
    >>> from neuronkit import Perceptron
    >>> model = Perceptron.textbook(start="zeros").fit([[0, 0], [0, 1], [1, 0]], [0, 1, 1])
    >>> weight_path(model, columns=["x1", "bias"]).get_ylabel()
    'bias'
    """
    trace = _trace_of(model)
    names = made_unique([*trace.names, "bias"])
    wanted = [names[at] if at in range(len(names)) else str(at) for at in columns or (0, 1)]  # type: ignore[index]
    axes = [names.index(find_name(name, names, "weight")) for name in wanted]
    if len(set(axes)) != 2 or len(axes) != 2:
        raise NeuronkitError("Name two different weights for the axes.")
    steps = np.column_stack([trace.weights, trace.biases])[trace.updates != 0]
    weights = np.vstack([[*trace.start_weights, trace.start_bias], steps])
    path, ax = weights[:, axes], chart_axes(ax, 5.8, 5.4)
    box = Box.around(path, 0.6 if len(path) <= _MOST_ARROWS else 0.15)
    keys = _shade_solutions(ax, trace, weights[-1], axes, box)
    if len(path) <= _MOST_ARROWS:
        _draw_arrows(ax, path)
    else:
        ax.plot(*path.T, c=INK, lw=0.7)
    start = dots(ax, path[0], 90, "white", edgecolors=INK, zorder=3, gid="start")
    end = dots(ax, path[-1], 220, QUIET, marker="*", edgecolors=INK, lw=0.6, zorder=4, gid="end")
    ax.axis(box)
    for axis, at in zip((ax.xaxis, ax.yaxis), axes, strict=True):
        axis.set_label_text("bias" if at == len(trace.names) else f"weight of {plain(names[at])}")
        round_ticks(axis, whole=not (weights[:, at] % 1).any())
    note = f"{counted(len(steps), 'change')} of the weights"
    note += f" in the first {len(trace):,} steps." if len(trace) < trace.total_steps else "."
    if others := [at for at in range(len(names)) if at not in axes]:
        held = (
            f"{clipped(names[at], 20)}\xa0=\xa0{figure_number(weights[-1, at])}" for at in others
        )
        last = next(held) if len(others) == 1 else "the other weights' last values"
        note += (
            f" Solutions are those with {last}." if keys else f" None here solves it with {last}."
        )
    heading(ax, "The path through weight space", note)
    legend(ax, [(start, "start"), (end, "end"), *keys])
    return ax


def _shade_solutions(
    ax: Axes, trace: "Trace", weights: FloatArray, axes: list[int], box: Box
) -> list[tuple[Artist, str]]:
    """Each row allows half of the plane. The solutions are what all of them allow."""
    first = trace.epochs == 1
    rows = np.column_stack([trace.inputs[first], np.ones(first.sum())])
    signed = np.unique(rows * (2 * trace.labels[first, None] - 1), axis=0)
    rest = np.delete(signed, axes, axis=1) @ np.delete(weights, axes)
    region = box.corners
    for slopes, offset, sign in zip(signed[:, axes], rest, signed[:, -1], strict=True):
        if sign < 0 and not offset and not slopes.any():  # Its sum is always 0, which fires.
            region = region[:0]
        if len(signed) <= _MOST_ROW_LINES:
            ax.plot(*geometry.boundary(slopes, -offset, box).line.T, c=FAINT, lw=1, zorder=1.5)
        region = geometry.cut_polygon(slopes, -offset, region).firing
    if not len(region):
        return []
    (patch,) = ax.fill(*region.T, color=FIRING, alpha=0.17, linewidth=0, gid="solutions")
    return [(patch, "every row right")]


def _draw_arrows(ax: Axes, path: FloatArray) -> None:
    """Arrows bend, so that a step and its reverse both show. Points list their changes' numbers."""
    look = {"arrowstyle": "-|>", "color": INK, "connectionstyle": "arc3,rad=0.13", "shrinkB": 5}
    for start, end in set(pairwise(map(tuple, path.tolist()))):
        if start != end:
            ax.annotate("", end, start, arrowprops=look)
    dots(ax, path, 14, INK, zorder=3)
    for place in np.unique(path[1:], axis=0):
        numbers = np.flatnonzero((path[1:] == place).all(axis=1)) + 1
        text = clipped(", ".join(map(str, numbers)), 16)
        point_label(ax, text, tuple(place), (9, 10))


def _trace_of(model: Any) -> "Trace":
    network_of(model)  # It says so if the model is not fitted.
    trace: Trace | None = learned(model, "trace")
    if trace is None:
        raise NeuronkitError(
            "Only Perceptron.textbook() and HebbClassifier.textbook(), fitted to two classes, "
            "keep the steps to draw."
        )
    return trace


def learning_gif(
    model: Any, path: str | os.PathLike[str], *, columns: Sequence[str | int] | None = None
) -> Path:
    """Write a frame for each correction, or for 40 spread evenly over a longer run.

    Parameters
    ----------
    model : estimator
        `Perceptron.textbook()` or `HebbClassifier.textbook()`, fitted to two classes.
    path : str or path
        The file to write, which is also returned.
    columns : list, optional
        The inputs for the axes, by name or position. By default, the two that matter most.

    Examples
    --------
    >>> from neuronkit import Perceptron
    >>> model = Perceptron.textbook().fit([[0], [1]], [0, 1])
    >>> learning_gif(model, "learning.gif").name
    'learning.gif'
    """
    trace, readout = _trace_of(model), network_of(model).readout
    if Path(path).suffix.lower() != ".gif":
        raise NeuronkitError(f"{path} must end in .gif.")
    corrections = np.flatnonzero(trace.updates)
    kept = np.linspace(0, len(corrections) - 1, min(len(corrections), MOST_FRAMES)).round()
    first_epoch = trace.epochs == 1
    X, y = trace.inputs[first_epoch], np.array(readout.labels, object)[trace.labels[first_epoch]]
    last = _neuron(trace, readout, len(trace) - 1)
    plane = Plane.through(last, dict(zip(trace.names, X.T, strict=True)), columns, None)
    names = [spec.name for spec in plane.axes]
    # Fixed margins, since a layout engine would shift the axes from frame to frame.
    figure = Figure((5.6, 5.4))
    ax = figure.add_axes((0.14, 0.2, 0.81, 0.63))
    writer = PillowWriter(_FRAMES_PER_SECOND)
    with TemporaryDirectory() as folder:
        made = Path(folder, "frames.gif")  # The writer takes a name, not a stream.
        with writer.saving(figure, made, dpi=90):
            for step in [-1, *corrections[kept.astype(int)].tolist(), len(trace)]:
                ax.clear()
                boundary(
                    _neuron(trace, readout, min(step, len(trace) - 1)), X, y, columns=names, ax=ax
                )
                _describe(ax, trace, step, plane)
                for _ in range(_FRAMES_AT_THE_END if step == len(trace) else 1):
                    writer.grab_frame()
        write_whole(path, made.read_bytes())
    return Path(path)


def _neuron(trace: "Trace", readout: Readout, step: int) -> Network:
    """The neuron after this step, or for -1 before any."""
    weights = trace.start_weights if step < 0 else trace.weights[step]
    bias = trace.start_bias if step < 0 else trace.biases[step]
    layer = Layer(["output"], np.arange(len(weights)), [weights], [-bias])
    return Network(Inputs.numbers(trace.names), (layer,), readout, "perceptron")


def _describe(ax: Axes, trace: "Trace", step: int, plane: Plane) -> None:
    neuron = _neuron(trace, plane.network.readout, min(step, len(trace) - 1))
    weights = ", ".join(map(figure_number, neuron.weights[:4]))
    if len(trace.names) > 4:
        weights += ", …"
    note = f"Weights {weights}; bias {figure_number(neuron.bias)}. {plane.statement()}"
    epochs = int(trace.epochs[-1])
    if step < 0:
        title = "Before learning"
    elif step < len(trace):
        done = "corrected for" if trace.corrects else "added"
        title = f"Epoch {trace.epochs[step]}: {done} row {trace.rows[step]}"
        row = dict(zip(trace.names, trace.inputs[step][:, None], strict=True))
        dots(ax, plane.places(row), 620, "none", marker="D", edgecolors=INK, linestyle=":")
    elif len(trace) < trace.total_steps:
        title = f"The trace ends in epoch {epochs:,}"
    elif not trace.corrects:
        title = "After one pass"
    elif trace.updates[trace.epochs == epochs].any():
        title = f"Not converged after {counted(epochs, 'epoch')}"
    else:
        title = f"Converged after {counted(epochs, 'epoch')}"
    for text in list(ax.texts):
        text.remove()
    heading(ax, title, note)
