"""The spikes of a net in time."""

import os
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from neuronkit.core.errors import NeuronkitError
from neuronkit.core.forward import Simulation, simulate
from neuronkit.explain.words import title
from neuronkit.logic.nets_in_time import simulate_table
from neuronkit.plot.style import (
    FAINT,
    FIRING,
    INK,
    MUTED,
    QUIET,
    chart_axes,
    heading,
    legend,
    plain,
    round_ticks,
)
from neuronkit.plot.subjects import network_of
from neuronkit.tables.cells import model_columns
from neuronkit.tables.reading import ReadOptions, read_table
from neuronkit.tables.table import Table

_MOST_SIGNALS = 60
_MOST_VECTOR_SPIKES = 5000


def raster(model: Any, X: Any = None, *, ax: Axes | None = None) -> Axes:
    """A line for each input and neuron, with a spike at each tick on which it is not 0.

    X has a row per tick. A spike's height is its share of the signal's largest value.
    """
    network = network_of(model)
    if X is None:
        raise NeuronkitError("A raster needs inputs to run, with a row for each tick.")
    if isinstance(X, str | os.PathLike):
        X = read_table(X, ReadOptions(keep_blank_rows=True))
    if isinstance(X, Table):
        table, _ = simulate_table(network, X)
        columns = model_columns(table, network.inputs.columns) or {"": np.zeros(table.n_rows)}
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
    heading(ax, title(network), f"{hidden:,} more signals are not shown." * bool(hidden))
    keys: list[tuple[Artist, str]] = [(Line2D([], [], c=c, lw=5), role) for role, c in used.items()]
    legend(ax, keys + [(Line2D([], [], c=QUIET, lw=5), "negative")] * bool((run.signals < 0).any()))
    return ax


def _spikes(ax: Axes, run: Simulation, signal: int, row: int, colour: str, width: float) -> None:
    values = run.signals[:, signal]
    ticks = np.flatnonzero(values)
    heights = 0.36 * abs(values[ticks]) / (abs(values).max(initial=0) or 1)
    ax.axhline(row, color=FAINT, linewidth=0.8, zorder=1)
    for own, shade in ((values[ticks] > 0, colour), (values[ticks] < 0, QUIET)):
        spikes = ax.vlines(ticks[own], row - heights[own], row + heights[own], shade, lw=width)
        spikes.set(gid=f"signal {signal}", rasterized=len(ticks) > _MOST_VECTOR_SPIKES)
