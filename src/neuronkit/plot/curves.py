"""Charts over epochs, thresholds or ticks: learning curves, activations and spike rasters."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from neuronkit.core.arrays import FloatArray
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.forward import Simulation, run_columns, shown_signals, simulate
from neuronkit.core.layers import ACTIVATIONS
from neuronkit.core.naming import counted, find_name
from neuronkit.core.network import Network
from neuronkit.evaluation.metrics import weight_by_score
from neuronkit.explain.text import percent
from neuronkit.explain.words import title
from neuronkit.logic.nets_in_time import simulate_table
from neuronkit.plot.style import (
    FAINT,
    FIRING,
    INK,
    MUTED,
    QUIET,
    chart_axes,
    figure_number,
    heading,
    legend,
    look_of,
    plain,
    round_ticks,
)
from neuronkit.plot.subjects import class_names, network_of, read_rows
from neuronkit.tables.cells import input_columns
from neuronkit.tables.reading import ReadOptions, read_table
from neuronkit.tables.table import Table

_MOST_MARKERS = 40
_USUAL_ACTIVATIONS = ("step", "sigmoid", "tanh", "relu")
_DASHES = ("-", "--", "-.", ":", (0, (6, 1.5)), (0, (4, 1, 1, 1, 1, 1)))
_MOST_SIGNALS = 60
_MOST_VECTOR_SPIKES = 5000


def history(model: Any, *, ax: Axes | None = None) -> Axes:
    """A perceptron's errors or an MLP's loss in each epoch, from an estimator or a fit.

    Parameters
    ----------
    model : estimator or FitResult
        A fitted one. A model file has no history.
    ax : Axes, optional
        The axes to draw on.

    Examples
    --------
    >>> from neuronkit import Perceptron
    >>> model = Perceptron.textbook().fit([[0], [1]], [0, 1])
    >>> history(model).get_ylabel()
    'rows corrected'
    """
    network, epochs = network_of(model), learned(model, "history")
    if network.kind not in ("perceptron", "hebb", "mlp") or not epochs:
        raise NeuronkitError(
            "Only a perceptron or an MLP that was just fitted has a history of epochs. "
            "Pass the estimator, or the result of fit_table."
        )
    ax, numbers = chart_axes(ax), np.arange(1, len(epochs) + 1)
    ax.set_xlabel("epoch")
    round_ticks(ax.xaxis)
    ax.grid(axis="y", color=FAINT, linewidth=0.6)
    if network.kind != "mlp":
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
    ax.set_ylabel("log loss" if network.readout.labels else "squared error, scaled")
    if 0 < losses.min() < losses.max() / 100:
        ax.set_yscale("log")
    else:
        ax.set_ylim(bottom=0)
    ending = f"{losses[-1]:.3g} on the training rows after {counted(len(epochs), 'epoch')}."
    heading(ax, "Loss in each epoch", ending)
    return ax


def thresholds(model: Any, X: Any = None, y: Any = None, *, ax: Axes | None = None) -> Axes:
    """The share of wrong rows at every threshold. A fitted MP neuron needs no rows.

    Parameters
    ----------
    model : Network, estimator or FitResult
        One with one yes-or-no output.
    X, y : optional
        Rows, and their true answers or the name of the column that holds them.
    ax : Axes, optional
        The axes to draw on.

    Examples
    --------
    >>> from neuronkit import gates
    >>> thresholds(gates.AND(), [[0, 1], [1, 1]], [0, 1]).get_xlabel()
    'threshold'
    """
    network, work = network_of(model), learned(model, "work")
    if X is None and work is not None:
        cuts, errors = work.search.thresholds, work.search.errors
    else:
        cuts, errors = _errors_by_threshold(network, X, y)
    chosen = float(network.layers[-1].thresholds[-1])
    strict = network.layers[-1].strict
    if strict:  # A threshold now decides as the next sum above it does, so the curve moves left.
        cuts = np.append(cuts[0] - (cuts[-1] - cuts[-2]), cuts[:-1])
    place = np.searchsorted(cuts, chosen, "right") - 1 if strict else np.searchsorted(cuts, chosen)
    error = errors[np.clip(place, 0, len(cuts) - 1)]
    ax = chart_axes(ax)
    # A threshold between two sums decides as the higher of them does.
    _line(ax, cuts, errors, 1, drawstyle="steps-post" if strict else "steps-pre")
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
    """The curves of these activations, or of those that a model uses.

    Parameters
    ----------
    names : str, list or Network
        The name of an activation, a list of them, or a model.
    ax : Axes, optional
        The axes to draw on.

    Examples
    --------
    >>> len(activations(["relu", "tanh"]).lines)
    2
    """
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


def raster(model: Any, X: Any = None, *, ax: Axes | None = None) -> Axes:
    """A line for each input and neuron, with a spike at each tick on which it is not 0.

    A spike's height is its share of the signal's largest value.

    Parameters
    ----------
    model : Network, estimator or FitResult
        A network, usually one with delays or fatigue.
    X : matrix, data frame or path
        The inputs, a row for each tick, or the path of a table of them.
    ax : Axes, optional
        The axes to draw on.

    Examples
    --------
    >>> from neuronkit import gates
    >>> raster(gates.NOT(), [0, 1, 0]).get_xlabel()
    'tick'
    """
    network = network_of(model)
    if X is None:
        raise NeuronkitError("A raster needs inputs to run, with a row for each tick.")
    if isinstance(X, str | os.PathLike):
        X = read_table(X, ReadOptions(keep_blank_rows=True))
    if isinstance(X, Table):
        table, _ = simulate_table(network, X)
        columns = input_columns(table, network.inputs)
        run = simulate(network, network.inputs.encode(columns))
    else:
        run = network.simulate(X)
    n_inputs, outputs = len(network.inputs), set(network.output_signals)
    by_interest = sorted(range(len(run.names)), key=lambda at: (at not in outputs, at))
    shown = sorted(by_interest[:_MOST_SIGNALS], key=lambda at: (at >= n_inputs, at in outputs, at))
    ax = chart_axes(ax, 6.6, 1.7 + len(shown) * (0.34 if len(shown) < 16 else 0.17))
    ticks = len(run.signals)
    width = float(np.clip(150 / max(ticks, 1), 0.4, 6))
    roles = {"input": MUTED, "neuron": "#56B4E9", "output": FIRING}
    used: dict[str, str] = {}
    for row, signal in enumerate(shown):
        role = "input" if signal < n_inputs else "output" if signal in outputs else "neuron"
        used[role] = roles[role]
        _spikes(ax, run, signal, row, roles[role], width)
    ax.set_yticks(range(len(shown)), [plain(run.names[signal], 30) for signal in shown])
    ax.set(xlabel="tick", xlim=(-0.6, max(ticks, 1) - 0.4), ylim=(len(shown) - 0.4, -0.6))
    round_ticks(ax.xaxis)
    ax.grid(axis="x", color=FAINT, linewidth=0.5)
    ax.tick_params("y", length=0, labelcolor=INK)
    ax.spines["left"].set_visible(False)
    hidden = len(run.names) - len(shown)
    heading(ax, title(network), f"{hidden:,} more signals are not shown." if hidden else "")
    if (run.signals < 0).any():
        used["negative"] = QUIET
    legend(ax, [(Line2D([], [], c=colour, lw=5), role) for role, colour in used.items()])
    return ax


def _spikes(ax: Axes, run: Simulation, signal: int, row: int, colour: str, width: float) -> None:
    values = run.signals[:, signal]
    ticks = np.flatnonzero(values)
    heights = 0.36 * abs(values[ticks]) / (abs(values).max(initial=0) or 1)
    ax.axhline(row, color=FAINT, linewidth=0.8, zorder=1)
    for own, shade in ((values[ticks] > 0, colour), (values[ticks] < 0, QUIET)):
        spikes = ax.vlines(ticks[own], row - heights[own], row + heights[own], shade, lw=width)
        spikes.set(gid=f"signal {signal}", rasterized=len(ticks) > _MOST_VECTOR_SPIKES)
