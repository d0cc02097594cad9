"""The model file: versioned JSON that a person can read and edit."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from neuronkit.core.card import check_card
from neuronkit.core.columns import ColumnSpec, Record
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.features import Feature
from neuronkit.core.inputs import Inputs
from neuronkit.core.layers import Activation, Fatigue, Layer
from neuronkit.core.network import Network
from neuronkit.core.readout import Bits, Label, Quantity
from neuronkit.core.wiring import Delayed, Neuron, bits_of, layer_of, signal_numbers

FORMAT = "neuronkit"
VERSION = 1


class _Unit(Record, frozen=True):
    name: str
    threshold: float
    weights: dict[str, float] = msgspec.field(default_factory=dict)
    veto: tuple[str, ...] = ()
    delayed: tuple[Delayed, ...] = ()


class _Layer(Record, frozen=True, kw_only=True):
    activation: Activation
    tolerance: float | None = None
    fatigue: Fatigue | None = None
    units: tuple[_Unit, ...]


class _Bits(Record, frozen=True, tag="bits"):
    outputs: dict[str, str]


class _File(Record, frozen=True, kw_only=True):
    format: str
    version: int
    kind: str
    remark: str = ""
    columns: tuple[ColumnSpec, ...]
    matrix_columns: tuple[str, ...] | None = None
    inputs: dict[str, Feature]
    layers: tuple[_Layer, ...]
    readout: _Bits | Label | Quantity


def load(path: str | os.PathLike[str]) -> Network:
    """Open a model file."""
    return loads(Path(path).read_bytes(), os.fspath(path))


def dumps(network: Network) -> str:
    inputs, names, readout = network.inputs, network.signal_names, network.readout
    used = tuple(inputs.specs)
    document = _File(
        format=FORMAT,
        version=VERSION,
        kind=network.kind,
        remark=network.remark,
        columns=inputs.columns,
        matrix_columns=None if inputs.order == used else inputs.order,
        inputs=dict(zip(inputs.names, inputs.features, strict=True)),
        layers=tuple(
            _Layer(
                activation=layer.activation,
                tolerance=layer.tolerance,
                fatigue=layer.fatigue,
                units=tuple(_units(layer, names[span], names)),
            )
            for layer, span, _ in network.stages
        ),
        readout=_Bits({name: names[at] for name, at in zip(*msgspec.structs.astuple(readout))})  # noqa: B905
        if isinstance(readout, Bits)
        else readout,
    )
    return _layout(msgspec.to_builtins(document)) + "\n"


def loads(content: str | bytes, name: str = "The model") -> Network:
    try:
        document = json.loads(content, object_pairs_hook=_without_repeats, parse_constant=_refuse)
        _check_version(document)
        return _network(msgspec.convert(document, _File))
    except json.JSONDecodeError as error:
        raise NeuronkitError(
            f"{name}, line {error.lineno}, column {error.colno}: {error.msg.removesuffix(' at')}.\n"
            "This is not a model file, or it is damaged."
        ) from None
    except (UnicodeDecodeError, RecursionError):
        raise NeuronkitError(f"{name} is not a model file: it is not UTF-8 JSON.") from None
    except (ValueError, OverflowError, msgspec.ValidationError) as error:
        raise NeuronkitError(f"{name}: {error}") from None


def _check_version(document: object) -> None:
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise NeuronkitError(f'This is not a model file: it lacks "format": "{FORMAT}".')
    version = document.get("version")
    if version != VERSION:
        newer = isinstance(version, int) and version > VERSION
        fix = "Upgrade neuronkit to open it." if newer else "It is damaged."
        raise NeuronkitError(f'The file has "version": {version}; this reads {VERSION}. {fix}')


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise NeuronkitError(f'"{key}" appears twice in one object. Remove one.')
        members[key] = value
    return members


def _refuse(constant: str) -> None:
    raise NeuronkitError(f"{constant} is not a finite number.")


def _network(document: _File) -> Network:
    units = (unit.name for layer in document.layers for unit in layer.units)
    signals = signal_numbers([*document.inputs, *units])
    layers = []
    for layer in document.layers:
        if not layer.units:
            raise NeuronkitError("A layer has no units.")
        neurons = [
            Neuron(
                **msgspec.structs.asdict(unit), activation=layer.activation, fatigue=layer.fatigue
            )
            for unit in layer.units
        ]
        layers.append(layer_of(neurons, signals, layer.tolerance))
    readout = document.readout
    network = Network(
        Inputs(document.columns, document.inputs.values(), document.matrix_columns),
        tuple(layers),
        bits_of(readout.outputs, signals) if isinstance(readout, _Bits) else readout,
        document.kind,
        document.remark,
    )
    check_card(network)
    return network


def _units(layer: Layer, own: tuple[str, ...], names: tuple[str, ...]) -> Iterator[_Unit]:
    vetoes = np.zeros(layer.weights.shape, bool) if layer.vetoes is None else layer.vetoes
    delays = np.zeros(len(layer.sources), int) if layer.delays is None else layer.delays
    # A weight of 0 is left out, unless that would drop its source from the layer.
    weighted = (layer.weights != 0) | ~layer.connected.any(axis=0)
    sources = [names[source] for source in layer.sources]
    for unit, name in enumerate(own):
        weights = layer.weights[unit].tolist()
        now, later = delays == 0, (delays > 0) & (weighted[unit] | vetoes[unit])
        yield _Unit(
            name,
            float(layer.thresholds[unit]),
            {sources[at]: weights[at] for at in np.flatnonzero(weighted[unit] & now)},
            tuple(sources[at] for at in np.flatnonzero(vetoes[unit] & now)),
            tuple(
                Delayed(sources[at], weights[at], int(delays[at]), bool(vetoes[unit, at]))
                for at in np.flatnonzero(later)
            ),
        )


def _layout(value: Any, indent: str = "", key: str = "") -> str:
    """JSON with one column, input or weight to a line, and whole numbers without a point."""
    if isinstance(value, float) and key != "labels":
        return str(int(value)) if value.is_integer() and abs(value) < 2**53 else repr(value)
    inner = indent + "  "
    if isinstance(value, dict):
        brackets, children = "{}", value.values()
        parts = [f"{_layout(name)}: {_layout(child, inner, name)}" for name, child in value.items()]
    elif isinstance(value, list | tuple):
        brackets, children = "[]", value  # type: ignore[assignment]
        parts = [_layout(child, inner, key) for child in value]
    else:
        return json.dumps(value, ensure_ascii=False, allow_nan=False)
    nested = any(
        isinstance(child, dict) or "\n" in part for child, part in zip(children, parts, strict=True)
    )
    if parts and (nested or (key in ("weights", "readout", "risks") and brackets == "{}")):
        return f"{brackets[0]}\n{inner}" + f",\n{inner}".join(parts) + f"\n{indent}{brackets[1]}"
    return brackets[0] + ", ".join(parts) + brackets[1]
