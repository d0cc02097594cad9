"""A row in whole numbers, and networks that make the very same decisions from it."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import pairwise
from typing import Literal, TypeAlias, cast

import msgspec
import numpy as np

from neuronkit.core.arrays import FloatArray
from neuronkit.core.columns import Categories, Columns, NumberColumn
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.features import Band, Feature, Number
from neuronkit.core.inputs import Inputs
from neuronkit.core.layers import Fatigue, Layer
from neuronkit.core.naming import number_text
from neuronkit.core.network import Network
from neuronkit.core.outputs import Output
from neuronkit.core.readout import BaseReadout, LabelValue, Readout
from neuronkit.export import cell_rules

Rounding: TypeAlias = Literal["down", "up", "nearest"]

MOST_DECIMALS = 6
# Decimals that no cut needs are kept while a column stays below this, well within 32 bits.
_ROOMY = 2**27
_LARGEST = 2**52
# Decimals that keep a quantity such as 0.3 from being rounded to a special code such as 0.
_BESIDE_A_CODE = 3
# A value that is only compared with cuts can be clamped, so one this large widens no type.
_FAR_PAST_ANY_CUT = 1e12
# A chance is given in steps of 0.01%, and a card's other outputs to five digits.
_TABLE_DECIMALS = 4
_EXACT_ACTIVATIONS = ("step", "relu", "identity")
_CUT_ROUNDING = {
    "above": math.floor,
    "at_least": math.ceil,
    "below": math.ceil,
    "at_most": math.floor,
}


class InexactError(NeuronkitError):
    """Says why whole numbers cannot give a network's very decisions."""


@dataclass(frozen=True)
class FixedPoint:
    """How a column of numbers is passed as integers.

    Attributes
    ----------
    decimals : int
        A value is multiplied by ten to this power.
    rounding : {"down", "up", "nearest"}
        What to do with any decimals that remain. Down or up keeps every value on its side of the
        column's cuts.
    largest : float
        The size of the largest value known, in a cut, a code, training or the given rows.

    Examples
    --------
    >>> FixedPoint(2, "down", 9.5).whole(np.array([6.35, 6.349, -0.001])).tolist()
    [635.0, 634.0, -1.0]
    """

    decimals: int
    rounding: Rounding
    largest: float

    @property
    def scale(self) -> float:
        return 10.0**self.decimals

    @property
    def words(self) -> str:
        times = f"times {number_text(self.scale)}, " if self.decimals else ""
        return f"{times}rounded {'to the nearest' if self.rounding == 'nearest' else self.rounding}"

    def whole(self, values: FloatArray) -> FloatArray:
        """The integers to pass. A blank stays NaN."""
        nearest: FloatArray = np.rint(values * self.scale)
        if self.rounding == "down":
            return nearest - (nearest / self.scale > values)
        return nearest + (nearest / self.scale < values) if self.rounding == "up" else nearest


class _WholeCardReadout(BaseReadout, frozen=True):
    """A card's readout on scaled totals. `WholeNetwork.tables` take the place of its table."""

    own: Readout
    thresholds: tuple[float, ...]
    positions: tuple[int, ...]
    results: tuple[Output, ...]

    @property
    def labels(self) -> tuple[LabelValue, ...]:
        return self.own.labels

    def ladder(self, threshold: float) -> tuple[tuple[float, ...], tuple[int, ...]]:
        return self.thresholds, self.positions

    def outputs(self, network: Network) -> list[Output]:
        return list(self.results)


@dataclass(frozen=True)
class WholeNetwork:
    """A network with whole weights, which gives exactly the model's answers.

    Attributes
    ----------
    network : Network
        Reads each column of numbers in its format.
    formats : dict of str to FixedPoint
        For each column of numbers.
    scales : dict of str to int
        Each result that is a number is the model's times this.
    tables : dict of str to dict of int to int
        Each output of a card's table, at rising totals. Straight lines join them.

    Examples
    --------
    >>> from neuronkit import MCPNeuron
    >>> whole = whole_network(MCPNeuron([0.7, 0.1], 0.8))
    >>> whole.network.weights.tolist(), whole.network.threshold, whole.scales["total"]
    ([7.0, 1.0], 8.0, 10)
    """

    network: Network
    formats: dict[str, FixedPoint]
    scales: dict[str, int]
    tables: dict[str, dict[int, int]]

    @property
    def inputs(self) -> Inputs:
        return self.network.inputs

    def largest_sum(self, largest_value: int) -> int:
        """A bound on everything that is worked out, from inputs up to this size."""
        network = self.network
        sizes = [
            max(largest_value, abs(one.blank or 0)) if isinstance(one, Number) else 1
            for one in self.inputs.features
        ]
        signals = np.array(sizes + [1] * network.n_neurons, float)
        bounds = [signals.max(initial=1)]
        for layer, span, _ in network.stages:
            sums = abs(layer.weights) @ signals[layer.sources] + abs(layer.thresholds)
            if layer.activation != "step":
                signals[span] = sums
            if layer.fatigue:
                # A unit tires only by firing, so its tiredness stays within one rise of its sum.
                sums = 2 * sums + 2 * layer.fatigue.rise + layer.fatigue.recovery
            bounds.append(sums.max())
        if network.card:
            bounds += map(abs, network.card.thresholds)
        for table in self.tables.values():
            bounds += map(abs, (*table, *table.values()))
            for (low, below), (high, above) in pairwise(table.items()):
                bounds.append((high - low) * (abs(above - below) + 1))
        return int(max(bounds) * (1 + 1e-12))


def whole_network(network: Network, columns: Columns | None = None) -> WholeNetwork:
    """The network in whole numbers, or `InexactError`. `columns` show what decimals to expect."""
    for layer in network.layers:
        if layer.activation not in (("step",) if network.runs_in_time else _EXACT_ACTIVATIONS):
            raise InexactError(f'"{layer.units[0]}" has the activation {layer.activation}')
    # The weights come first, as the likelier reason for a learned model to be inexact.
    own_decimals = [_layer_decimals(network, layer, slack) for layer, _, slack in network.stages]
    formats = column_formats(network.inputs, columns or {}, exact=True)
    decimals = [
        formats[one.column].decimals if isinstance(one, Number) else 0
        for one in network.inputs.features
    ]
    decimals += [0] * network.n_neurons
    layers, sum_decimals = [], 0
    for (layer, span, _), own in zip(network.stages, own_decimals, strict=True):
        sources = [decimals[source] for source in layer.sources.tolist()]
        sum_decimals = own + max(sources, default=0)
        layers.append(_whole_layer(layer, sources, sum_decimals))
        if layer.activation != "step":
            decimals[span] = [sum_decimals] * len(layer.units)
    scales, tables = {}, {}
    for output in network.outputs:
        if output.source == "table":
            scales[output.name], tables[output.name] = _whole_table(network, output, sum_decimals)
        elif output.source == "signal":
            scales[output.name] = 10 ** decimals[network.output_signals[output.place]]
        elif output.source != "label":
            scales[output.name] = 10**sum_decimals
    inputs, readout = whole_inputs(network.inputs, formats), _whole_readout(network, sum_decimals)
    whole = Network(inputs, tuple(layers), readout, network.kind)
    return WholeNetwork(whole, formats, scales, tables)


def single_precision_limit(network: Network) -> int:
    """The largest whole input for which 32-bit floats give the model's answers, or else 0."""
    try:
        whole = whole_network(network)
    except InexactError:
        return 0
    unscaled = all(
        np.array_equal(own.weights, other.weights) and not own.fatigue
        for own, other in zip(network.layers, whole.network.layers, strict=True)
    )
    # A strict threshold must keep its floor, which is the ceiling of its negative.
    signed = (-layer.thresholds if layer.strict else layer.thresholds for layer in network.layers)
    thresholds = [value for own in signed for value in own.tolist()]
    cuts = [
        cut for one in network.inputs.features if isinstance(one, Band) for _, cut in one.bounds
    ]
    # Rounding to 32 bits must not move a threshold past a whole number, nor a cut at all.
    kept = all(math.ceil(np.float32(value)) == math.ceil(value) for value in thresholds)
    kept &= all(float(np.float32(cut)) == cut for cut in cuts)
    return 2**24 // whole.largest_sum(1) if unscaled and kept else 0


def _whole_readout(network: Network, decimals: int) -> Readout:
    if not network.card:
        return network.readout
    thresholds, positions = network.readout.ladder(network.threshold)
    whole = tuple(math.ceil(scaled(threshold, decimals)) for threshold in thresholds)
    results = tuple(output for output in network.outputs if output.source != "table")
    return cast(Readout, _WholeCardReadout(network.readout, whole, positions, results))


def _whole_table(network: Network, output: Output, decimals: int) -> tuple[int, dict[int, int]]:
    """The output's scale, and its scaled value at the whole totals on each side of each entry."""
    assert network.table is not None
    digits = _TABLE_DECIMALS
    if not output.is_chance:
        size = max(map(abs, output.values)) or 1
        digits = max(digits - math.floor(math.log10(size)), 0)
    entries = [scaled(total, decimals) for total in network.table.totals]
    totals = sorted({*map(math.floor, entries), *map(math.ceil, entries)})
    values = network.table.at(output, np.array(totals) / 10**decimals) * 10**digits
    return 10**digits, dict(zip(totals, map(round, values.tolist()), strict=True))


def column_formats(inputs: Inputs, columns: Columns, *, exact: bool) -> dict[str, FixedPoint]:
    """A format for each column of numbers. If `exact`, what stands for a blank must fit it too."""
    own: dict[str, list[Feature]] = {name: [] for name in inputs.specs}
    for feature in inputs.features:
        own[feature.column].append(feature)
    return {
        spec.name: _column_format(spec, own[spec.name], known_values(spec, columns), exact=exact)
        for spec in inputs.columns
        if isinstance(spec, NumberColumn)
    }


def known_values(spec: NumberColumn, columns: Columns) -> FloatArray:
    """The column's quantities in the given rows, and the ends of its range in training."""
    given = columns.get(spec.name, np.empty(0))
    assert not isinstance(given, Categories)
    ends = [end for end in (spec.low, spec.high) if end is not None]
    quantities = given[~(np.isnan(given) | np.isin(given, spec.special))]
    return np.append(quantities, np.rint(ends) if spec.whole else ends)


def _column_format(
    spec: NumberColumn, features: list[Feature], known: FloatArray, *, exact: bool
) -> FixedPoint:
    bands = (one for one in features if isinstance(one, Band))
    bounds = [(sign, cut) for band in bands for sign, cut in band.bounds]
    numbers = [feature for feature in features if isinstance(feature, Number)]
    fills = [number.blank for number in numbers if number.blank is not None]
    cuts, codes = [*(cut for _, cut in bounds), *spec.special], cell_rules.blank_numbers(spec)
    if not numbers:
        known = known[abs(known) < _FAR_PAST_ANY_CUT]
    largest = float(abs(np.concatenate([known, cuts, codes, fills])).max(initial=0))
    # Six decimals can always be had, and more where the numbers are tiny.
    most = max(MOST_DECIMALS, _roomy_decimals(max(map(abs, cuts), default=0) or largest))
    for_cuts, wanted = min(_decimals(cuts), most), _decimals_seen(known)
    if spec.special and not spec.whole:
        wanted = max(wanted, _BESIDE_A_CODE)
    if exact and numbers:
        if _decimals(fills) > most:
            raise InexactError(f'a blank in "{spec.name}" counts as {fills[0]}')
        return FixedPoint(max(min(wanted, most), for_cuts, _decimals(fills)), "nearest", largest)
    if numbers and (span := np.ptp(known) if len(known) else 0):
        # More than 65,536 steps across the range would only be shifted away.
        wanted = min(wanted, max(math.ceil(math.log10(2**16 / span)), 0))
    elif not numbers:
        wanted = min(wanted, MOST_DECIMALS)
    decimals = min(wanted, _roomy_decimals(largest))
    if cuts or not numbers:
        decimals = max(decimals, for_cuts)
    own_lines = [(sign, code) for code in spec.special for sign in (">=", "<=")]
    signs = {sign for sign, _ in (Counter(bounds) - Counter(own_lines))}
    rounding: Rounding = "nearest"
    if signs and not numbers and _decimals(cuts) <= decimals:
        rounding = "down" if signs <= {">=", "<"} else "up" if signs <= {">", "<="} else rounding
    return FixedPoint(decimals, rounding, largest)


def _roomy_decimals(size: float) -> int:
    return math.floor(math.log10(_ROOMY / max(size, 1e-30))) if size else 0


def _decimals_seen(values: FloatArray) -> int:
    """The decimals that data was written with, even if it was then stored in 32 bits."""
    for decimals in range(40):
        shifted = values.clip(-_LARGEST, _LARGEST) * 10.0**decimals
        error = abs(shifted - np.rint(shifted))
        if (error <= abs(shifted) * 2.0**-23).all():
            break
    return decimals


def _decimals(values: Iterable[float]) -> int:
    exponents = (int(Decimal(number_text(value)).as_tuple().exponent) for value in values)
    return -min((0, *exponents))


def scaled(value: float, decimals: int) -> Decimal:
    """The number as it is written, times a power of ten."""
    product = Decimal(number_text(value)).scaleb(decimals)
    if abs(product) >= _LARGEST:
        raise InexactError(f"{number_text(value)} is too large")
    return product


def whole_inputs(
    inputs: Inputs, formats: Mapping[str, FixedPoint], blank: float | None = None
) -> Inputs:
    """The inputs with cuts in their columns' formats. `blank` replaces what a blank counts as."""

    def codes(column: str, own: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(float(round(scaled(code, formats[column].decimals))) for code in own)

    def whole(feature: Feature) -> Feature:
        if not isinstance(feature, Number | Band):
            return feature
        decimals = formats[feature.column].decimals
        changes: dict[str, object] = {"other_than": codes(feature.column, feature.other_than)}
        if isinstance(feature, Band):
            for side, rounded in _CUT_ROUNDING.items():
                if (cut := getattr(feature, side)) is not None:
                    changes[side] = rounded(scaled(cut, decimals))
        elif feature.blank is not None:
            changes["blank"] = blank or float(scaled(feature.blank, decimals))
        return feature.but(**changes)

    specs = [
        spec.but(special=codes(spec.name, spec.special)) if isinstance(spec, NumberColumn) else spec
        for spec in inputs.columns
    ]
    return Inputs(specs, map(whole, inputs.features), inputs.order)


def whole_columns(columns: Columns, formats: Mapping[str, FixedPoint]) -> Columns:
    """The columns as a program passes them, though with NaN for a blank."""
    return {
        name: column
        if isinstance(column, Categories) or name not in formats
        else formats[name].whole(column)
        for name, column in columns.items()
    }


def blank_codes(spec: NumberColumn, own: FixedPoint) -> list[int]:
    """The integers that mean a blank in this column, such as 999 times its scale."""
    codes = (scaled(code, own.decimals) for code in cell_rules.blank_numbers(spec))
    return [int(code) for code in codes if not code % 1]


def _layer_decimals(network: Network, layer: Layer, tolerance: float) -> int:
    """A threshold that is only compared with can be rounded up. All else must scale exactly."""
    fatigue = msgspec.structs.astuple(layer.fatigue) if layer.fatigue else ()
    last, labels = layer is network.layers[-1], network.readout.labels
    competes = last and len(layer.units) > 1 and bool(labels)
    exact = {*layer.weights.ravel().tolist(), *fatigue}
    if competes or fatigue or layer.activation != "step":
        exact.update(layer.thresholds.tolist())
    # Without a tolerance, the model's own ties depend on how doubles round these decimals.
    ties = competes or (not tolerance and (layer.activation == "step" or (last and labels)))
    rounds = ties and any(value * 2**MOST_DECIMALS % 1 for value in exact)
    if rounds or tolerance > 1e-9 or (decimals := _decimals(exact)) > MOST_DECIMALS:
        raise InexactError(
            f'the weights of "{layer.units[0]}" are neither whole nor typed decimals'
        )
    return decimals


def _whole_layer(layer: Layer, source_decimals: list[int], decimals: int) -> Layer:
    """The layer with sums of this many decimals."""
    weights = [
        [
            float(scaled(weight, decimals - own))
            for weight, own in zip(unit, source_decimals, strict=True)
        ]
        for unit in layer.weights.tolist()
    ]
    limits = (scaled(value, decimals) for value in layer.thresholds.tolist())
    thresholds = [math.floor(one) + 1 if layer.strict else math.ceil(one) for one in limits]
    fatigue = msgspec.structs.astuple(layer.fatigue) if layer.fatigue else ()
    return replace(
        layer,
        weights=np.array(weights),
        thresholds=np.array(thresholds),
        tolerance=0,
        strict=False,
        fatigue=Fatigue(*(float(scaled(part, decimals)) for part in fatigue)) if fatigue else None,
    )
