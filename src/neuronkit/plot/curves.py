"""Line charts: learning by epoch, error against threshold, and the activations."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from neuronkit.core.arrays import FloatArray
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.forward import run_columns, shown_signals
from neuronkit.core.layers import ACTIVATIONS
from neuronkit.core.naming import counted, find_name
from neuronkit.core.network import Network
from neuronkit.core.readout import Label
from neuronkit.evaluation.metrics import weight_by_score
from neuronkit.explain.text import percent
from neuronkit.plot.style import (
    FAINT,
    FIRING,
    INK,
    QUIET,
    chart_axes,
    figure_number,
    heading,
    legend,
    look_of,
    round_ticks,
)
from neuronkit.plot.subjects import class_names, network_of, read_rows

_MOST_MARKERS = 40
_USUAL_ACTIVATIONS = ("step", "sigmoid", "tanh", "relu")
_DASHES = ("-", "--", "-.", ":", (0, (6, 1.5)), (0, (4, 1, 1, 1, 1, 1)))


def history(model: Any, *, ax: Axes | None = None) -> Axes:
    """A perceptron's errors or an MLP's loss in each epoch, from an estimator or a fit."""
    network, epochs = network_of(model), learned(model, "history")
    if network.kind not in ("perceptron", "mlp") or not epochs:
        raise NeuronkitError(
            "Only a perceptron or an MLP that was just fitted has a history of epochs. "
            "Pass the estimator, or the result of fit_table."
        )
    ax, numbers = chart_axes(ax), np.arange(1, len(epochs) + 1)
    ax.set_xlabel("epoch")
    round_ticks(ax.xaxis)
    ax.grid(axis="y", color=FAINT, linewidth=0.6)
    if network.kind == "perceptron":
        _line(ax, numbers, np.array(epochs), 1)
        ax.set(ylabel="rows corrected", ylim=np.array([-0.05, 1.08]) * max(*epochs, 1))
        round_ticks(ax.yaxis)
        ending = f"{counted(epochs[-1], 'error')} in the last of {counted(len(epochs), 'epoch')}."
        heading(ax, "Errors in each epoch", ending)
        return ax
    losses, held_out = np.array(epochs, np.float64).T
    keys = [(_line(ax, numbers, losses, 1), "training rows")]
    if np.isfinite(held_out).any():
        legend(ax, [*keys, (_line(ax, numbers, held_out, 0), "held-out rows")])
    ax.set_ylabel("log loss" if isinstance(network.readout, Label) else "squared error, scaled")
    if 0 < losses.min() < losses.max() / 100:
        ax.set_yscale("log")
    else:
        ax.set_ylim(bottom=0)
    ending = f"{losses[-1]:.3g} on the training rows after {counted(len(epochs), 'epoch')}."
    heading(ax, "Loss in each epoch", ending)
    return ax


def thresholds(model: Any, X: Any = None, y: Any = None, *, ax: Axes | None = None) -> Axes:
    """The share of wrong rows at every threshold. A fitted MP neuron needs no rows."""
    network, work = network_of(model), learned(model, "work")
    if X is None and work is not None:
        cuts, errors = work.search.thresholds, work.search.errors
    else:
        cuts, errors = _errors_by_threshold(network, X, y)
    chosen = float(network.layers[-1].thresholds[-1])
    error = errors[min(int(np.searchsorted(cuts, chosen)), len(cuts) - 1)]
    ax = chart_axes(ax)
    # A threshold between two sums decides as the higher of them does.
    _line(ax, cuts, errors, 1, drawstyle="steps-pre")
    ring = ax.scatter(chosen, error, 190, "none", edgecolors=INK, clip_on=False, zorder=4)
    ax.set(
        xlabel="threshold", ylabel="rows wrong", ylim=np.array([-0.07, 1.08]) * (errors.max() or 1)
    )
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    round_ticks(ax.xaxis, whole=not (cuts % 1).any())
    ax.grid(axis="y", color=FAINT, linewidth=0.6)
    heading(ax, "Error against threshold", "For 0/1 answers, this is the mean squared error.")
    legend(ax, [(ring, f"threshold {figure_number(chosen)}: {percent(error)} wrong")])
    return ax


def activations(names: Any = _USUAL_ACTIVATIONS, *, ax: Axes | None = None) -> Axes:
    """The curves of these activations, or of those that a model uses."""
    if not isinstance(names, Sequence):
        # Between two classes, softmax is the sigmoid.
        used = (
            layer.activation.replace("softmax", "sigmoid") for layer in network_of(names).layers
        )
        names = list(dict.fromkeys(used))
    curves = {name: curve for name, curve in ACTIVATIONS.items() if name != "softmax"}
    wanted = [names] if isinstance(names, str) else names
    ax, keys = chart_axes(ax), []
    margins = np.concatenate([np.linspace(-4, -1e-9, 200), [np.nan], np.linspace(0, 4, 200)])
    for at, name in enumerate(find_name(one, curves, "activation") for one in wanted):
        outputs = np.where(np.isnan(margins), np.nan, curves[name](margins))  # type: ignore[index]
        colour = look_of(at ^ (at < 2)).colour
        (line,) = ax.plot(margins, outputs, color=colour, linewidth=2, linestyle=_DASHES[at % 6])
        keys.append((line, name))
        if name == "step":
            ax.scatter([0, 0], [1, 0], 36, [colour, "white"], edgecolors=colour, zorder=3)
    ax.set(xlabel="weighted sum − threshold", ylabel="output", xlim=(-4, 4), ylim=(-1.25, 2.1))
    ax.set_yticks([-1, 0, 1, 2])
    ax.grid(color=FAINT, linewidth=0.6)
    heading(ax, "Activations")
    legend(ax, keys)
    return ax


def learned(model: Any, name: str) -> Any:
    """What an estimator, a fit or the result of `fit_table` keeps under this name."""
    holders = ((model, f"{name}_"), (model, name), (getattr(model, "fit", None), name))
    return next((getattr(holder, key) for holder, key in holders if hasattr(holder, key)), None)


def _line(ax: Axes, across: Any, up: FloatArray, place: int, **options: Any) -> Artist:
    marker = look_of(place).marker if len(up) <= _MOST_MARKERS else ""
    look: dict[str, Any] = {"color": FIRING} if place else {"color": QUIET, "linestyle": "--"}
    return ax.plot(across, up, marker=marker, markersize=5, clip_on=False, **look, **options)[0]


def _errors_by_threshold(network: Network, X: Any, y: Any) -> tuple[FloatArray, FloatArray]:
    one_output = network.layers and network.output_signals == [network.layer_starts[-1] - 1]
    if not one_output or len(class_names(network)) != 2 or network.layers[-1].vetoes is not None:
        raise NeuronkitError("Error against threshold needs one yes-or-no output, with no veto.")
    rows = None if X is None else read_rows(network, X, y)
    if rows is None or rows.truth is None:
        raise NeuronkitError("Error against threshold needs rows with their true answers.")
    outcome = run_columns(network, rows.columns)
    judged, sums = outcome.answered & ~np.isnan(rows.truth), outcome.sums[:, 0]
    if not judged.any():
        raise NeuronkitError("No row has both a true answer and a prediction.")
    if network.tolerances[-1]:
        sums = shown_signals(network, network.inputs.encode(rows.columns))[0][:, -1]
    sums, positive = sums[judged], rows.truth[judged] == 1
    _, positives, negatives = weight_by_score(sums, positive, np.ones(len(sums)))
    wrong = np.append(0, positives.cumsum()) + negatives.sum() - np.append(0, negatives.cumsum())
    cuts = np.unique(sums)
    cuts = np.append(cuts, cuts[-1] + ((np.ptp(cuts) / 50 or 1) if (cuts % 1).any() else 1))
    return cuts, wrong / len(sums)
