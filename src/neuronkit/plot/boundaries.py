"""The decision boundary of any model, with rows drawn over it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from neuronkit.core.arrays import FloatArray
from neuronkit.core.columns import TextColumn
from neuronkit.core.forward import require_no_time, run_columns
from neuronkit.core.naming import counted, find_name
from neuronkit.core.network import Network
from neuronkit.core.readout import Bits
from neuronkit.explain.arithmetic import bit_rows
from neuronkit.explain.geometry import Box
from neuronkit.explain.words import title
from neuronkit.plot.planes import Plane
from neuronkit.plot.regions import answers_of, shade_classes, shade_quantity
from neuronkit.plot.style import (
    INK,
    chart_axes,
    clipped,
    dots,
    figure_number,
    heading,
    legend,
    look_of,
    plain,
    round_ticks,
)
from neuronkit.plot.subjects import Rows, answer_name, class_names, network_of, read_rows

MOST_POINTS = 1000
_MOST_IN_LEGEND = 20
_MOST_CATEGORY_TICKS = 24


def boundary(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    columns: Sequence[str | int] | None = None,
    at: Mapping[str, Any] | None = None,
    output: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Shade where the model gives each answer, draw the rows of X, and ring the wrong ones.

    `columns` are the axes, by default the two that matter most. The others are held `at` the
    values given, or else at their median or commonest category. `output` picks one of several.
    """
    network = network_of(model)
    require_no_time(network)
    place = _output_place(network, output)
    given = None if X is None else read_rows(network, X, y, place)
    rows = given and given.sample(MOST_POINTS)
    plane = Plane.through(network, rows.columns if rows else None, columns, at)
    box, classes = _box(plane, fixed=rows is not None), class_names(network, place)
    rows = rows or _truth_table_rows(plane)
    ax = chart_axes(ax, 5.8, 5.4 if len(plane.axes) == 2 or not classes else 3.0)
    if classes:
        regions, keys = shade_classes(ax, plane, box, place, rows)
        keys = _class_points(ax, plane, rows, place, regions) + keys
    else:
        keys = shade_quantity(ax, plane, box, place, rows)
    _label_axes(ax, plane, box, has_height=len(plane.axes) == 2 or not classes)
    notes = [_equation(plane), plane.statement(), _row_note(plane, given, rows)]
    name = f": {answer_name(network, place)}" * (len(network.output_signals) > 1 and _bits(network))
    heading(ax, title(network) + name, " ".join(filter(None, notes)))
    legend(ax, keys, below=34 + 42 * _slanted(plane))
    return ax


def _bits(network: Network) -> bool:
    return isinstance(network.readout, Bits)


def _output_place(network: Network, output: str | None) -> int:
    names = network.output_names if _bits(network) else (network.answer_name,)
    return 0 if output is None else names.index(find_name(output, names, "output"))


def _truth_table_rows(plane: Plane) -> Rows | None:
    if not (_bits(plane.network) and plane.network.inputs.plain):
        return None
    corners = bit_rows(len(plane.axes)).astype(np.float64)
    return Rows(plane.columns_at(corners))


def _box(plane: Plane, fixed: bool) -> Box:
    """Around the rows. With none, it also takes in the nearest part of a single neuron's line."""
    ends = np.zeros((2, 2))
    for along, spec in zip(ends.T, plane.axes, strict=False):
        if isinstance(spec, TextColumn):
            along[:] = 0, len(spec.categories) - 1
        else:
            values = np.asarray(plane.spread[spec.name])
            along[:] = np.nanmin(values), np.nanmax(values)
    if not fixed and plane.network.n_neurons == 1:
        for weights, threshold in plane.first_layer_lines():
            margins = (weights * ends).min(axis=0).sum(), (weights * ends).max(axis=0).sum()
            if weights.any() and not margins[0] <= threshold <= margins[1]:
                direction = weights * np.ptp(ends, axis=0).clip(1e-9) ** 2
                centre = ends.mean(axis=0)
                nearest = centre + direction * (threshold - weights @ centre) / (
                    weights @ direction
                )
                ends = np.vstack([ends, nearest])
    few = all(len(plane.spread[spec.name]) <= 8 for spec in plane.axes)
    sides = list(Box.around(ends, 0.4 if few else 0.06))
    for axis, spec in enumerate(plane.axes):
        if plane.in_steps(spec):
            sides[2 * axis : 2 * axis + 2] = ends[0, axis] - 0.5, ends[1, axis] + 0.5
    return Box(*sides)


def _class_points(
    ax: Axes, plane: Plane, rows: Rows | None, output: int, regions: dict[int, Artist]
) -> list[tuple[Artist, str]]:
    """Draw the rows, and give the legend's entry for each class in sight."""
    network, keys, rings = plane.network, dict(regions), []
    if rows is not None:
        outcome = run_columns(network, rows.columns)
        predicted = np.where(outcome.answered, answers_of(network, outcome, output), np.nan)
        truth = predicted if rows.truth is None else rows.truth
        places = _jittered(plane, plane.places(rows.columns))
        drawn = np.isfinite(places).all(axis=1) & ~np.isnan(truth)
        size = float(np.clip(420 / np.sqrt(len(rows)), 14, 110))
        for place in np.unique(truth[drawn]).astype(int).tolist():
            colour, marker = look_of(place)
            edge = {"edgecolors": "white", "linewidths": size / 110}
            points = places[drawn & (truth == place)]
            keys[place] = dots(ax, points, size, colour, marker=marker, zorder=3, **edge)
        wrong = drawn & outcome.answered & (predicted != truth)
        if wrong.any():
            ring = {"edgecolors": INK, "linewidths": 0.3 + size**0.5 / 9}
            marks = dots(ax, places[wrong], size * 3.2, "none", zorder=4, gid="wrong", **ring)
            rings.append((marks, f"wrong ({wrong.sum():,} of {drawn.sum():,})"))
    names = ("quiet (0)", "fires (1)") if _bits(network) else class_names(network)
    if len(names) == 2 and not _bits(network):
        names = tuple(f"{clipped(network.answer_name, 16)} = {name}" for name in names)
    shown = sorted(keys, reverse=len(names) == 2) if len(keys) <= _MOST_IN_LEGEND else []
    return [*((keys[place], names[place]) for place in shown), *rings]


def _jittered(plane: Plane, places: FloatArray) -> FloatArray:
    """Rows of one category, or on a model's only axis, would hide each other."""
    loose = [plane.in_steps(spec) * 0.36 for spec in plane.axes] + [0.7]
    shifts = np.random.default_rng(0).uniform(-1, 1, places.shape) * loose[:2]
    return places + shifts if len(places) > 8 else places


def _slanted(plane: Plane) -> bool:
    across = plane.axes[0]
    return isinstance(across, TextColumn) and sum(map(len, across.categories)) > 36


def _label_axes(ax: Axes, plane: Plane, box: Box, has_height: bool) -> None:
    ax.set_xlim(box.left, box.right)
    if len(plane.axes) == 2 or not has_height:
        ax.set_ylim(box.bottom, box.top)
    if not has_height:
        ax.set_yticks([])
        ax.spines["left"].set_visible(False)
    for axis, spec in zip((ax.xaxis, ax.yaxis), plane.axes, strict=False):
        axis.set_label_text(plain(spec.name))
        values = plane.spread[spec.name]
        if isinstance(spec, TextColumn):
            step = -(-len(spec.categories) // _MOST_CATEGORY_TICKS)
            names = [plain(name, 20) for name in spec.categories[::step]]
            axis.set_ticks(range(0, len(spec.categories), step), names)
        elif isinstance(values, np.ndarray) and not np.nansum(values % 1):
            round_ticks(axis)
    if _slanted(plane):
        ax.tick_params("x", labelrotation=30, labelrotation_mode="xtick", labelsize=8)


def _equation(plane: Plane) -> str:
    """A typed neuron's rule in this plane. A learned one's numbers are too long to help."""
    network, lines = plane.network, plane.first_layer_lines()
    if not (network.is_one_neuron and lines and _bits(network) and class_names(network)):
        return ""
    ((weights, threshold),) = lines
    terms = [
        f"{'−' if weight < 0 else '+'} {f'{figure_number(abs(weight))} × ' * int(abs(weight) != 1)}"
        + clipped(spec.name, 20)
        for weight, spec in zip(weights, plane.axes, strict=False)
        if weight
    ]
    total = " ".join(terms).removeprefix("+ ") or "0"
    total = "−" + total[2:] if total.startswith("− ") else total
    return f"Fires where {total} ≥ {figure_number(threshold)}."


def _row_note(plane: Plane, given: Rows | None, rows: Rows | None) -> str:
    if given is None or rows is None:
        return ""
    notes = []
    if plane.statement() and rows.truth is not None:
        notes.append("Each row is judged on all its own values.")
    if rows.truth is None:
        notes.append("Points show the model's own answers.")
    if len(rows) < len(given):
        notes.append(f"A sample of {len(rows):,} of {len(given):,} rows.")
    if hidden := int(np.isnan(plane.places(rows.columns)).any(axis=1).sum()):
        notes.append(f"Not drawn: {counted(hidden, 'row')} with a blank or new value on an axis.")
    return " ".join(notes)
