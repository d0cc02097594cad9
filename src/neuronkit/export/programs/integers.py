"""A network with the same decisions in whole numbers, for hardware."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

import msgspec

from neuronkit.core.columns import NumberColumn
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.features import Band, Feature, Number
from neuronkit.core.inputs import Inputs
from neuronkit.core.layers import Fatigue, Layer
from neuronkit.core.naming import number_text
from neuronkit.core.network import Network

MOST_DECIMALS = 6
_LARGEST = 2**52
_ROUNDING = {"above": math.floor, "at_least": math.ceil, "below": math.ceil, "at_most": math.floor}


@dataclass(frozen=True)
class WholeNetwork:
    """Each number column is given times its scale, and the last sums come out times `sum_scale`."""

    network: Network
    column_scales: dict[str, int]
    sum_scale: int


def whole_network(network: Network) -> WholeNetwork:
    inputs = network.inputs
    own: dict[str, list[Feature]] = {name: [] for name in inputs.specs}
    for feature in inputs.features:
        own[feature.column].append(feature)
    scales = {
        spec.name: _column_scale(spec, own[spec.name])
        for spec in inputs.columns
        if isinstance(spec, NumberColumn)
    }
    features = [_whole_feature(one, scales.get(one.column, 1)) for one in inputs.features]
    layers, scale = [], 1
    for layer, _, tolerance in network.stages:
        competes = layer is network.layers[-1] and len(network.readout.labels) > 2
        whole, scale = _whole_layer(layer, tolerance, competes=competes)
        layers.append(whole)
    whole_inputs = Inputs(inputs.columns, features, inputs.order)
    return WholeNetwork(
        Network(whole_inputs, tuple(layers), network.readout, network.kind), scales, scale
    )


def scaled(value: float, scale: int) -> Decimal:
    product = Decimal(number_text(value)) * scale
    if abs(product) >= _LARGEST:
        raise _refusal(f"{number_text(value)} is too large")
    return product


def _decimals(values: Iterable[float]) -> int:
    return max(
        (-int(Decimal(number_text(value)).as_tuple().exponent) for value in values), default=0
    )


def _column_scale(spec: NumberColumn, features: list[Feature]) -> int:
    if any(isinstance(feature, Number) for feature in features):
        return 1
    cuts = [cut for band in features if isinstance(band, Band) for _, cut in band.bounds]
    return int(10 ** min(_decimals([*cuts, spec.low or 0, spec.high or 0]), MOST_DECIMALS))


def _whole_feature(feature: Feature, scale: int) -> Feature:
    if isinstance(feature, Number) and (feature.blank or 0) % 1:
        raise _refusal(f'a blank in "{feature.column}" counts as {feature.blank}')
    if not isinstance(feature, Band):
        return feature
    bounds = {
        side: rounded(scaled(getattr(feature, side), scale))
        for side, rounded in _ROUNDING.items()
        if getattr(feature, side) is not None
    }
    return msgspec.structs.replace(feature, **bounds)


def _whole_layer(layer: Layer, tolerance: float, *, competes: bool) -> tuple[Layer, int]:
    """A threshold that is only compared with can be rounded up. All else must scale exactly."""
    if layer.activation != "step":
        raise _refusal(f'"{layer.units[0]}" is a {layer.activation} unit')
    fatigue = msgspec.structs.astuple(layer.fatigue) if layer.fatigue else ()
    thresholds = layer.thresholds.tolist()
    exact = {*layer.weights.ravel().tolist(), *fatigue, *thresholds * (competes or bool(fatigue))}
    decimals = _decimals(exact)
    # Without a tolerance, the model's own ties depend on how doubles round these decimals.
    rounds = any(value * 2**MOST_DECIMALS % 1 for value in exact) and (competes or not tolerance)
    if decimals > MOST_DECIMALS or rounds or tolerance > 1e-9:
        raise _refusal(f'the weights of "{layer.units[0]}" are neither whole nor typed decimals')
    scale = 10**decimals
    whole = Layer(
        layer.units,
        layer.sources,
        [[scaled(weight, scale) for weight in unit] for unit in layer.weights.tolist()],  # type: ignore[arg-type]
        [math.ceil(scaled(threshold, scale)) for threshold in thresholds],
        tolerance=0,
        vetoes=layer.vetoes,
        delays=layer.delays,
        fatigue=Fatigue(*(float(scaled(part, scale)) for part in fatigue)) if fatigue else None,
    )
    return whole, scale


def _refusal(reason: str) -> NeuronkitError:
    return NeuronkitError(
        f"Verilog takes step units on whole numbers, but {reason}. Export this model to c."
    )
