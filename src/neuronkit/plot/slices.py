"""The plane of two columns through a model's inputs, with every other column held still."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from neuronkit.core.arrays import FloatArray
from neuronkit.core.columns import Categories, Column, Columns, ColumnSpec, TextColumn, blanks
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.features import Band, Blank, Number
from neuronkit.core.forward import run_columns
from neuronkit.core.naming import find_name
from neuronkit.core.network import Network
from neuronkit.explain.arithmetic import bit_rows
from neuronkit.explain.text import short
from neuronkit.plot.style import clipped
from neuronkit.tables.cells import model_columns
from neuronkit.tables.frames import frame_table

_PROBES = 33
_MOST_STATED = 5
_MOST_STEPS = 12


@dataclass(frozen=True)
class Plane:
    """`held` has one row. Along an axis, categories lie at 0, 1, 2 and so on.

    A model of one column has one axis. `spread` is the rows, or else values that span each column.
    """

    network: Network
    axes: tuple[ColumnSpec, ...]
    held: Columns
    spread: Columns

    @staticmethod
    def through(
        network: Network,
        rows: Columns | None,
        columns: Sequence[str | int] | None,
        at: Mapping[str, Any] | None,
    ) -> "Plane":
        specs = network.inputs.specs
        if not specs:
            raise NeuronkitError("This model reads no column, so it has no boundary to draw.")
        spread = {
            name: _probes(network, spec) if not rows or blanks(rows[name]).all() else rows[name]
            for name, spec in specs.items()
        }
        held = {name: _typical(spread[name]) for name in specs}
        if rows is None:
            held |= {name: np.zeros(1) for name, spec in specs.items() if _is_bit(network, spec)}
        fixed = {find_name(name, specs, "column"): [value] for name, value in (at or {}).items()}
        if fixed:
            held |= model_columns(frame_table(fixed, "at"), [specs[name] for name in fixed])
        names = _named(network, columns) if columns else _strongest(network, spread, set(fixed))
        if both := set(names) & set(fixed):
            raise NeuronkitError(f'"{both.pop()}" is an axis, so it cannot be held at one value.')
        plane = Plane(network, tuple(specs[name] for name in names), held, spread)
        if not network.inputs.answerable(plane.columns_at(np.zeros((1, 2)))).all():
            raise NeuronkitError("This model has no rule for a blank. Hold each column at a value.")
        if rows is None and network.is_one_neuron and not network.has_target:
            return plane._through_the_boundary({*names, *fixed})
        return plane

    def _through_the_boundary(self, settled: set[str]) -> "Plane":
        """Turn on a wide gate's held inputs, one by one, until its corners differ."""
        plane = self
        for name, weight in zip(self.network.inputs.names, self.network.weights, strict=True):
            fires = run_columns(self.network, plane.columns_at(self.corners())).outputs > 0
            if fires.any() and not fires.all():
                return plane
            if name in self.held and name not in settled and (weight < 0) == fires.all():
                plane = replace(plane, held={**plane.held, name: np.ones(1)})
        fires = run_columns(self.network, plane.columns_at(self.corners())).outputs > 0
        return plane if fires.any() and not fires.all() else self

    def corners(self) -> FloatArray:
        """The rows of the axes' truth table."""
        return np.array(self.network.input_levels, np.float64)[bit_rows(len(self.axes))]

    def places(self, columns: Columns) -> FloatArray:
        """Rows of (x, y), with NaN for a blank or a new category."""
        places = np.zeros((len(columns[self.axes[0].name]), 2))
        for along, spec in zip(places.T, self.axes, strict=False):
            along[:] = _positions(spec, columns[spec.name])
        return places

    def columns_at(self, places: FloatArray) -> Columns:
        columns = {name: _repeated(value, len(places)) for name, value in self.held.items()}
        for along, spec in zip(places.T, self.axes, strict=False):
            if isinstance(spec, TextColumn):
                codes = np.rint(along).clip(0, len(spec.categories) - 1).astype(np.intp)
                columns[spec.name] = Categories(codes, spec.categories)
            else:
                columns[spec.name] = np.rint(along) if self.in_steps(spec) else along
        return columns

    def in_steps(self, spec: ColumnSpec) -> bool:
        """Whether each whole number on the axis gets a strip as wide as a category's.

        A veto is either 0 or not, which would otherwise leave it no width to be seen in.
        """
        values = self.spread[spec.name]
        if isinstance(values, Categories) or spec.name in self._vetoes:
            return True
        few = not np.nansum(values % 1) and np.nanmax(values) - np.nanmin(values) <= _MOST_STEPS
        return bool(few and _cuts(self.network, spec))

    def first_layer_lines(self) -> list[tuple[FloatArray, float]]:
        """Each first-layer unit's two weights and threshold, if its boundary here is straight."""
        inputs, names = self.network.inputs, {spec.name for spec in self.axes}
        features = [feature for feature in inputs.features if feature.column in names]
        straight = all(isinstance(feature, Number | Blank) for feature in features)
        numeric = not any(isinstance(spec, TextColumn) for spec in self.axes)
        if not (self.network.layers and straight and numeric) or self._vetoes:
            return []
        layer = self.network.layers[0]
        corners = inputs.encode(self.columns_at(np.array([[0.0, 0], [1, 0], [0, 1]])))
        corners = corners[:, layer.sources]
        slopes = layer.weights @ (corners[1:] - corners[0]).T
        thresholds = layer.thresholds - layer.weights @ corners[0]
        return list(zip(slopes, thresholds.tolist(), strict=True))

    def statement(self) -> str:
        """Where the slice is taken, or nothing if the plane is the whole model."""
        names = [name for name in self.held if all(name != spec.name for spec in self.axes)]
        stated = [
            f"{clipped(name, 24)}\xa0=\xa0{_text(self.held[name])}" for name in names[:_MOST_STATED]
        ]
        if len(names) > _MOST_STATED:
            stated.append(f"and {len(names) - _MOST_STATED:,} more held still")
        return f"Slice at {', '.join(stated)}." if stated else ""

    @property
    def _vetoes(self) -> set[str]:
        features = self.network.inputs.features
        return {
            features[source].column
            for layer in self.network.layers
            if layer.vetoes is not None
            for source in layer.sources[layer.vetoes.any(axis=0)]
            if source < len(features)
        }


def _is_bit(network: Network, spec: ColumnSpec) -> bool:
    """A column with no range on record, such as a gate's, is taken to run from 0 to 1."""
    return not isinstance(spec, TextColumn) and spec.low is None and not _cuts(network, spec)


def _cuts(network: Network, spec: ColumnSpec) -> list[float]:
    if network.inputs.plain:
        return []
    bands = [one for one in network.inputs.features if isinstance(one, Band)]
    return [cut for band in bands if band.column == spec.name for _, cut in band.bounds]


def _probes(network: Network, spec: ColumnSpec) -> Column:
    if isinstance(spec, TextColumn):
        return Categories(np.arange(len(spec.categories)), spec.categories)
    if spec.low is not None and spec.high is not None and not network.is_bipolar.any():
        return np.linspace(spec.low, spec.high, _PROBES)
    if cuts := _cuts(network, spec):
        spare = (max(cuts) - min(cuts)) / 2 or abs(cuts[0]) / 4 or 1
        return np.linspace(min(cuts) - spare, max(cuts) + spare, _PROBES)
    return np.array(network.input_levels, np.float64)


def _typical(column: Column) -> Column:
    """The commonest category, or the median as it will be printed."""
    if isinstance(column, Categories):
        return Categories(column.counts().argmax(0, keepdims=True), column.names)
    middle = np.nanquantile(column, 0.5, method="lower")
    spread = np.nanmax(column) - np.nanmin(column)
    return np.round([middle], 3 - int(np.floor(np.log10(spread)))) if spread else np.array([middle])


def _named(network: Network, columns: Sequence[str | int]) -> list[str]:
    order = network.inputs.order
    wanted = [columns] if isinstance(columns, str) else columns
    names = [order[one] if one in range(len(order)) else str(one) for one in wanted]  # type: ignore[index]
    names = [find_name(name, network.inputs.specs, "column in use called") for name in names]
    if len(names) > 2 or len(set(names)) < len(names):
        raise NeuronkitError("Name one column, or two different ones, for the axes.")
    return names


def _strongest(network: Network, spread: Columns, fixed: set[str]) -> list[str]:
    """The two columns that move the units' sums the most, in the model's order."""
    inputs = network.inputs
    weights = np.zeros(network.layer_starts[-1])
    for layer in network.layers:
        np.add.at(weights, layer.sources, abs(layer.weights).sum(axis=0))
    longest = max(map(len, spread.values()))
    cycled = {name: column[np.arange(longest) % len(column)] for name, column in spread.items()}
    moves = weights[: len(inputs)] * inputs.encode(cycled).std(axis=0)
    reach = dict.fromkeys(inputs.specs, 0.0)
    for feature, move in zip(inputs.features, moves, strict=True):
        reach[feature.column] = math.hypot(reach[feature.column], move)
    free = [name for name in reach if name not in fixed] or list(reach)
    chosen = sorted(free, key=lambda name: -reach[name])[:2]
    return [name for name in free if name in chosen]


def _positions(spec: ColumnSpec, column: Column) -> FloatArray:
    if not isinstance(column, Categories):
        return column
    assert isinstance(spec, TextColumn)
    places = {spec.key(name): place for place, name in enumerate(spec.categories)}
    found = (places.get(spec.key(name), np.nan) for name in column.names)
    return np.array([*found, np.nan])[column.codes]


def _repeated(value: Column, count: int) -> Column:
    if isinstance(value, Categories):
        return Categories(np.broadcast_to(value.codes, count), value.names)
    return np.broadcast_to(value, count)


def _text(value: Column) -> str:
    if blanks(value)[0]:
        return "blank"
    if isinstance(value, Categories):
        return clipped(value.names[value.codes[0]], 24)
    return short(value[0])
