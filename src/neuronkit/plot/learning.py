"""A GIF of the textbook perceptron learning."""

import os
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.animation import PillowWriter
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuronkit.core.atomic import write_whole
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.inputs import Inputs
from neuronkit.core.layers import Layer
from neuronkit.core.naming import counted
from neuronkit.core.network import Network
from neuronkit.core.readout import Label
from neuronkit.plot.boundaries import boundary
from neuronkit.plot.curves import learned
from neuronkit.plot.slices import Plane
from neuronkit.plot.style import INK, dots, figure_number, heading
from neuronkit.plot.subjects import network_of

if TYPE_CHECKING:
    from neuronkit.learn.perceptron.trace import Trace

MOST_FRAMES = 40
_FRAMES_PER_SECOND, _FRAMES_AT_THE_END = 2, 6


def learning_gif(
    model: Any, path: str | os.PathLike[str], *, columns: Sequence[str | int] | None = None
) -> Path:
    """Write a frame for each correction, or for 40 spread evenly over a longer run."""
    trace: Trace | None = learned(model, "trace")
    readout = network_of(model).readout
    if trace is None or not isinstance(readout, Label):
        raise NeuronkitError(
            "Only Perceptron.textbook(), fitted to two classes, keeps the steps to animate."
        )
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


def _neuron(trace: "Trace", readout: Label, step: int) -> Network:
    """The neuron after this step, or for -1 before any."""
    weights = trace.start_weights if step < 0 else trace.weights[step]
    bias = trace.start_bias if step < 0 else trace.biases[step]
    layer = Layer(["output"], np.arange(len(weights)), [weights], [-bias])
    return Network(Inputs.numbers(trace.names), (layer,), readout, "perceptron")


def _describe(ax: Axes, trace: "Trace", step: int, plane: Plane) -> None:
    assert isinstance(plane.network.readout, Label)
    neuron = _neuron(trace, plane.network.readout, min(step, len(trace) - 1))
    weights = ", ".join(map(figure_number, neuron.weights[:4])) + ", …" * (len(trace.names) > 4)
    note = f"Weights {weights}; bias {figure_number(neuron.bias)}. {plane.statement()}"
    epochs = int(trace.epochs[-1])
    if step < 0:
        title = "Before learning"
    elif step < len(trace):
        title = f"Epoch {trace.epochs[step]}: corrected for row {trace.rows[step]}"
        row = dict(zip(trace.names, trace.inputs[step][:, None], strict=True))
        dots(ax, plane.places(row), 620, "none", marker="D", edgecolors=INK, linestyle=":")
    elif len(trace) < trace.total_steps:
        title = f"The trace ends in epoch {epochs:,}"
    elif trace.updates[trace.epochs == epochs].any():
        title = f"Not converged after {counted(epochs, 'epoch')}"
    else:
        title = f"Converged after {counted(epochs, 'epoch')}"
    for text in list(ax.texts):
        text.remove()
    heading(ax, title, note)
