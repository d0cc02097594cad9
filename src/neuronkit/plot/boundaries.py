"""The decision boundary of any model, with rows drawn over it."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, Normalize, to_rgb
from matplotlib.patches import Patch

from neuronkit.core.arrays import BoolArray, FloatArray
from neuronkit.core.columns import TextColumn
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.forward import require_no_time, run_columns
from neuronkit.core.naming import counted
from neuronkit.core.network import Network
from neuronkit.core.outputs import Outcome
from neuronkit.explain import geometry
from neuronkit.explain.geometry import Box
from neuronkit.explain.words import title
from neuronkit.plot.cubes import cube, fits_a_cube
from neuronkit.plot.slices import Plane
from neuronkit.plot.style import (
    FIRING,
    INK,
    MUTED,
    QUIET,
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
from neuronkit.plot.subjects import (
    Rows,
    answer_name,
    answers_of,
    class_names,
    firing_rule,
    legend_names,
    network_of,
    output_place,
    read_rows,
)

MOST_POINTS = 1000
_MOST_IN_LEGEND = 20
_MOST_CATEGORY_TICKS = 24
# Signals computed to shade one figure: more gives a finer grid and a slower drawing.
_GRID_VALUES = 10_000_000
_SHADING = "_shading"
_MOST_HIDDEN_LINES = 8
_HALF_A_LETTER = 0.012  # as a share of the axes' width
_LOW_TO_HIGH = LinearSegmentedColormap.from_list("low to high", [QUIET, "#F7F7F7", FIRING])


def boundary(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    columns: Sequence[str | int] | None = None,
    at: Mapping[str, Any] | None = None,
    output: str | None = None,
    xlim: tuple[float, float] | None = None,
    ylim: tuple[float, float] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Shade where the model gives each answer, draw the rows of X, and ring the wrong ones.

    The shading follows the axes if they are widened or panned later. A gate of three inputs with
    no other argument is drawn as its `cube`.

    Parameters
    ----------
    model : Network, estimator or FitResult
        What to draw.
    X, y : optional
        Rows to draw, and their true answers or the name of the column that holds them.
    columns : list, optional
        The axes, by name or position. By default, the two that matter most.
    at : dict, optional
        Values for the other columns. By default, their medians or commonest categories.
    output : str, optional
        One of several outputs, by name.
    xlim, ylim : tuple of float, optional
        The range of each axis. By default, that of the rows.
    ax : Axes, optional
        The axes to draw on.

    Examples
    --------
    >>> from neuronkit import gates
    >>> boundary(gates.AND(), xlim=(-2, 3), ylim=(-2, 3)).get_title()
    'Neuron with 2 inputs'
    """
    network = network_of(model)
    require_no_time(network)
    place = output_place(network, output)
    sliced = any(option is not None for option in (X, columns, at, xlim, ylim))
    if not sliced and not network.has_target and fits_a_cube(network, place):
        return cube(network, output=output, ax=ax)
    given = None if X is None else read_rows(network, X, y, place)
    rows = given and given.sample(MOST_POINTS)
    plane = Plane.through(network, rows.columns if rows else None, columns, at)
    around, classes = _box(plane, fixed=rows is not None), class_names(network, place)
    box = Box(*_range("xlim", xlim, around[:2]), *_range("ylim", ylim, around[2:]))
    rows = rows or _truth_table_rows(plane)
    has_height = len(plane.axes) == 2 or not classes
    ax = chart_axes(ax, 5.8, 5.4 if has_height else 3.0)
    if classes:
        regions, keys = _shade_classes(ax, plane, box, place, rows)
        keys = _class_points(ax, plane, rows, place, regions) + keys
        repaint: Callable[[Box], object] = partial(
            _shade_classes, ax, plane, output=place, rows=rows
        )
    else:
        keys, repaint = _shade_quantity(ax, plane, box, place, rows)
    _label_axes(ax, plane, box, has_height)
    if ylim is not None:
        ax.set_ylim(box.bottom, box.top)
    _follow_limits(ax, repaint)
    notes = [_equation(plane), plane.statement(), _row_note(plane, given, rows)]
    several = not network.has_target and len(network.output_signals) > 1
    name = f": {answer_name(network, place)}" if several else ""
    heading(ax, title(network) + name, " ".join(filter(None, notes)))
    legend(ax, keys, below=76 if _slanted(plane) else 34)
    return ax


def _range(name: str, given: Any, default: Sequence[float]) -> Sequence[float]:
    if given is None:
        return default
    numbers = np.shape(given) == (2,) and all(isinstance(end, Real) for end in given)
    if not (numbers and -np.inf < given[0] < given[1] < np.inf):
        raise NeuronkitError(f"{setting(name)} is {given!r}. Give a low end and a higher one.")
    return float(given[0]), float(given[1])


def _follow_limits(ax: Axes, repaint: Callable[[Box], object]) -> None:
    def limits() -> Box:
        return Box(*sorted(ax.get_xlim()), *sorted(ax.get_ylim()))

    painted = limits()

    def follow(_: Axes) -> None:
        nonlocal painted
        if limits() != painted:
            painted = limits()
            repaint(painted)

    ax.callbacks.connect("xlim_changed", follow)
    ax.callbacks.connect("ylim_changed", follow)


def _truth_table_rows(plane: Plane) -> Rows | None:
    if plane.network.has_target or not plane.network.inputs.plain:
        return None
    return Rows(plane.columns_at(plane.corners()))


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
        size = dot_area(len(rows))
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
    names = legend_names(network, output)
    shown = sorted(keys, reverse=len(names) == 2) if len(keys) <= _MOST_IN_LEGEND else []
    return [*((keys[place], names[place]) for place in shown), *rings]


def _jittered(plane: Plane, places: FloatArray) -> FloatArray:
    """Rows of one category, or on a model's only axis, would hide each other."""
    loose = [0.36 if plane.in_steps(spec) else 0 for spec in plane.axes] + [0.7]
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
        hide_height(ax)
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
    if network.has_target or not (network.is_one_neuron and lines and class_names(network)):
        return ""
    ((weights, threshold),) = lines
    return firing_rule(network, weights, [spec.name for spec in plane.axes], threshold)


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


def _shade_classes(
    ax: Axes, plane: Plane, box: Box, output: int, rows: Rows | None
) -> tuple[dict[int, Artist], list[tuple[Artist, str]]]:
    """A swatch for each class that has a region, and the legend's entries for any lines.

    It replaces any earlier shading of these axes.
    """
    for artist in ax.get_children():
        if artist.get_label() == _SHADING:
            artist.remove()
    before = set(ax.get_children())
    found = _paint_classes(ax, plane, box, output, rows)
    for artist in set(ax.get_children()) - before:
        # A label that starts with an underscore stays out of the user's own legend.
        artist.set(label=_SHADING, zorder=artist.get_zorder() / 10)
    return found


def _paint_classes(
    ax: Axes, plane: Plane, box: Box, output: int, rows: Rows | None
) -> tuple[dict[int, Artist], list[tuple[Artist, str]]]:
    lines = plane.first_layer_lines()
    if lines and plane.network.is_one_neuron:
        found = geometry.boundary(*lines[0], box)
        ax.fill_between(box[:2], *box[2:], color=_tint(0), linewidth=0, zorder=0)
        ax.fill(*found.firing.T, color=_tint(1), linewidth=0, gid="firing")
        ax.plot(*found.line.T, color=INK, linewidth=1.6, gid="boundary")
        return {place: _swatch(place) for place in (0, 1)}, []
    across, up, outcome = _grid(plane, box)
    answers = answers_of(plane.network, outcome, output).astype(np.intp)
    # Contours of the winner's lead, unlike those of its number, are smooth between grid points.
    lead, present = _lead(plane.network, outcome, output), np.unique(answers).tolist()
    names = class_names(plane.network, output)
    taken = plane.places(rows.columns) if rows else np.empty((0, 2))
    for place in present:
        field = np.where(answers == place, lead, -lead).reshape(len(up), len(across))
        ax.contourf(across, up, field, [0, np.inf], colors=[_tint(place)]).set_gid(f"class {place}")
        if len(present) > 1:
            ax.contour(across, up, field, [0], colors=INK, linewidths=1.1)
        if len(names) > 2:
            _name_region(ax, box, field > 0, taken[np.isfinite(taken).all(axis=1)], names[place])
    keys: list[tuple[Artist, str]] = []
    if len(plane.network.layers) > 1 and len(lines) <= _MOST_HIDDEN_LINES:
        for weights, threshold in lines:
            ends = geometry.boundary(weights, threshold, box).line
            if len(ends):
                keys[:] = [(ax.plot(*ends.T, "--", color=MUTED, lw=0.9)[0], "first-layer units")]
    return {place: _swatch(place) for place in present}, keys


def _shade_quantity(
    ax: Axes, plane: Plane, box: Box, output: int, rows: Rows | None
) -> tuple[list[tuple[Artist, str]], Callable[[Box], None]]:
    """A curve over one column, or a map over two, with the rows at their true values if known.

    It gives the legend's entries, and a function that draws the model again in another box.
    """
    network, drawn = plane.network, plane.network.outputs[output]
    name = "total" if drawn.source == "sum" else plain(answer_name(network, output))
    places, truth = np.empty((0, 2)), np.empty(0)
    if rows is not None:
        own = network.output_values(drawn, run_columns(network, rows.columns))
        places, truth = plane.places(rows.columns), own if rows.truth is None else rows.truth

    def values_in(box: Box) -> tuple[FloatArray, FloatArray]:
        across, up, outcome = _grid(plane, box)
        return across, network.output_values(drawn, outcome).reshape(len(up), len(across))

    across, values = values_in(box)
    if len(plane.axes) == 1:
        ax.set_ylabel(name)
        (curve,) = ax.plot(across, values[0], c=FIRING, lw=2)
        marks = ax.scatter(places[:, 0], truth, 14, QUIET, marker="s", linewidths=0)

        def redraw_curve(box: Box) -> None:
            across, values = values_in(box)
            curve.set_data(across, values[0])

        return [(curve, "model"), *([] if rows is None else [(marks, "rows")])], redraw_curve

    colours: dict[str, Any] = {"cmap": _LOW_TO_HIGH, "norm": Normalize()}
    image = ax.imshow(values, extent=box, origin="lower", aspect="auto", **colours)

    def show(box: Box, values: FloatArray) -> None:
        both = np.append(values, truth)
        image.set(data=values, extent=box, clim=(np.nanmin(both), np.nanmax(both)))

    show(box, values)
    dots(ax, places, 80 if len(places) <= 8 else 18, truth, edgecolors=INK, lw=0.5, **colours)
    ax.figure.colorbar(image, ax=ax, label=name, aspect=30)
    return [], lambda box: show(box, values_in(box)[1])


def _grid(plane: Plane, box: Box) -> tuple[FloatArray, FloatArray, Outcome]:
    size = int(np.clip(np.sqrt(_GRID_VALUES / plane.network.layer_starts[-1]), 40, 400))
    # Half a cell more on each side puts the outer centres on the box's edges.
    outer = Box.around(np.reshape(box, (2, 2)).T, 0.5 / (size - 1))
    places = geometry.grid_points(outer, size)
    # Rounding would fray a line that runs through the grid's own points.
    places[:, 0] += (box.right - box.left) * 1e-7
    outcome = run_columns(plane.network, plane.columns_at(places))
    return places[:size, 0], places[::size, 1], outcome


def _lead(network: Network, outcome: Outcome, output: int) -> FloatArray:
    """How far the answer is from changing; the same everywhere if it changes in jumps."""
    jumps = any(layer.activation == "step" for layer in network.layers[:-1])
    if jumps or not network.readout.labels or network.card:
        return np.ones(len(outcome.sums))
    margins = outcome.sums - network.layers[-1].thresholds
    if margins.shape[1] > 1:
        margins = np.diff(np.partition(margins, -2, axis=1)[:, -2:])
    return np.asarray(abs(margins[:, output]) + 1e-12)


def _name_region(ax: Axes, box: Box, inside: BoolArray, taken: FloatArray, name: str) -> None:
    """Pale tints are hard to tell apart, so a region is named in its emptiest part."""
    from scipy.ndimage import distance_transform_edt

    sides = np.reshape(box, (2, 2))
    crowded, _, _ = np.histogram2d(taken[:, 0], taken[:, 1], bins=len(inside), range=sides)
    # A name is wider than it is tall.
    room = distance_transform_edt(np.pad(inside & (crowded.T == 0), 1), sampling=(3, 1))[1:-1, 1:-1]
    if room.max() > len(inside) * _HALF_A_LETTER * (len(plain(name, 16)) + 1):
        x, y = geometry.grid_points(box, len(inside))[room.argmax()]
        ax.text(x, y, plain(name, 16), weight="bold", color=MUTED, ha="center", va="center")


def _tint(place: int) -> tuple[float, float, float]:
    red, green, blue = (1 - (1 - part) * 0.17 for part in to_rgb(look_of(place).colour))
    return red, green, blue


def _swatch(place: int) -> Patch:
    return Patch(facecolor=_tint(place), edgecolor=look_of(place).colour)
