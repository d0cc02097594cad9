"""The model file: versioned JSON that a person can read and edit."""

import json
import os
from collections.abc import Iterator
from functools import cache
from itertools import compress
from pathlib import Path
from typing import Any, get_args

import msgspec
import numpy as np

from neuronkit.core.card import check_card
from neuronkit.core.columns import Categories, Column, ColumnSpec, Record, TextColumn
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.features import Blank, Feature, OneOf
from neuronkit.core.inputs import Inputs
from neuronkit.core.layers import Activation, Fatigue, Layer
from neuronkit.core.naming import UNTICKED, category_key, tick_categories
from neuronkit.core.network import Network
from neuronkit.core.readout import Bits, TargetReadout
from neuronkit.core.structure import Kind
from neuronkit.core.wiring import Delayed, Neuron, bits_of, layer_of, signal_numbers

FORMAT = "neuronkit"
VERSION = 2
# A model that needs no more than these keys and types is saved as format 1.
_FORMAT_1_WORDS = {
    "above", "activation", "at_least", "at_most", "band", "below", "bits", "blank", "categories",
    "column", "columns", "delay", "delayed", "fatigue", "fitted_to", "format", "high", "inputs",
    "kind", "label", "labels", "layers", "low", "matrix_columns", "missing", "name", "number",
    "one_of", "outputs", "readout", "recovery", "remark", "rise", "risks", "shares", "source",
    "target", "text", "threshold", "tolerance", "totals", "units", "unseen", "version", "veto",
    "weight", "weights",
}  # fmt: skip
_fields = cache(msgspec.structs.fields)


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
    strict: bool = False
    bipolar: bool = False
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
    readout: _Bits | TargetReadout


def load(path: str | os.PathLike[str]) -> Network:
    """Open a model file of this release or an earlier one, as a `Network`.

    Parameters
    ----------
    path : str or path
        What `Network.save`, or a command's ``-o``, wrote.

    Examples
    --------
    >>> from neuronkit import gates
    >>> gates.AND().save("and.json")
    >>> load("and.json").predict([1, 1])
    1
    """
    return loads(Path(path).read_bytes(), os.fspath(path))


def dumps(network: Network) -> str:
    inputs, names, readout = network.inputs, network.signal_names, network.readout
    used = tuple(dict.fromkeys(spec.header for spec in inputs.columns))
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
                strict=layer.strict,
                bipolar=layer.bipolar,
                units=tuple(_units(layer, names[span], names)),
            )
            for layer, span, _ in network.stages
        ),
        readout=_Bits({name: names[at] for name, at in zip(*msgspec.structs.astuple(readout))})  # noqa: B905
        if isinstance(readout, Bits)
        else readout,
    )
    is_old = network.kind in get_args(Kind) and _fits_format_1(document)
    if is_old and _from_format_1(document) == document:
        document = document.but(version=1)
    return _layout(msgspec.to_builtins(document)) + "\n"


def loads(content: str | bytes, name: str = "The model") -> Network:
    try:
        document = json.loads(content, object_pairs_hook=_without_repeats, parse_constant=_refuse)
        _check_version(document)
        parsed = msgspec.convert(document, _File)
        return _network(_from_format_1(parsed) if parsed.version == 1 else parsed)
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
    if version not in (1, VERSION):
        newer = isinstance(version, int) and version > VERSION
        fix = "Upgrade neuronkit to open it." if newer else "It is damaged."
        raise NeuronkitError(
            f'The file has "version": {version}; this reads up to {VERSION}. {fix}'
        )


def _fits_format_1(value: object) -> bool:
    if isinstance(value, dict | tuple):
        parts = list(value.values() if isinstance(value, dict) else value)
        return not parts or not isinstance(parts[0], Record) or all(map(_fits_format_1, parts))
    if not isinstance(value, Record):
        return True
    used = {
        field.name: getattr(value, field.name)
        for field in _fields(type(value))
        if getattr(value, field.name) != field.default
    }
    tag = value.__struct_config__.tag
    known = used.keys() <= _FORMAT_1_WORDS and (tag is None or tag in _FORMAT_1_WORDS)
    return known and all(map(_fits_format_1, used.values()))


def _from_format_1(document: _File) -> _File:
    """Keep every answer, except those that came of not knowing what a column means."""
    features, specs = dict(document.inputs), list(document.columns)
    keys_of: dict[str, list[str]] = {spec.name: [] for spec in specs}
    for key, feature in features.items():
        keys_of.get(feature.column, []).append(key)
    with_blank_line = {f.column for f in features.values() if isinstance(f, Blank)}
    for at, spec in enumerate(specs):
        own = {key: features[key] for key in keys_of[spec.name]}
        if isinstance(spec, TextColumn):
            spec, own = _without_respellings(spec, own)
        if ticked := _only_value(spec):
            spec, own = _as_tick(spec, ticked, own)
        elif len(with_blank_line) == len(specs):
            spec = spec.but(blank_is_answer=True)
        specs[at] = spec
        features |= own
    return document.but(columns=tuple(specs), inputs=features)


def _without_respellings(
    spec: TextColumn, features: dict[str, Feature]
) -> tuple[TextColumn, dict[str, Feature]]:
    """Format 1 told "male." from "male". The plainest spelling keeps its place."""
    plainest = sorted(spec.categories, key=lambda name: (name.isascii(), -len(name)))
    kept = set({category_key(name): name for name in plainest}.values())
    dropped = set(spec.categories) - kept

    def without(record: Any) -> Any:
        names = tuple(name for name in record.categories if name not in dropped)
        return record.but(categories=names)

    return without(spec), {
        k: without(f) if isinstance(f, OneOf) else f for k, f in features.items()
    }


def _only_value(spec: ColumnSpec) -> str:
    """The mark of a column that training saw either ticked or blank."""
    if isinstance(spec, TextColumn):
        only = spec.categories[0] if len(spec.categories) == 1 else ""
        return "" if category_key(only) in UNTICKED else only
    return "1" if spec.low == spec.high == 1 else ""


def _as_tick(
    spec: ColumnSpec, ticked: str, features: dict[str, Feature]
) -> tuple[TextColumn, dict[str, Feature]]:
    """Each input keeps its values for a tick and for a blank, and "no" takes the blank's."""
    names = tick_categories(ticked)
    column: Column = np.array([np.nan, 1.0])
    if isinstance(spec, TextColumn):
        column = Categories(np.array([-1, 0]), (ticked,))
    values = Inputs([spec], features.values()).encode({spec.name: column})
    tick = TextColumn(spec.name, names, spec.missing, tick=True, blank_is_answer=True)
    return tick, {
        key: OneOf(spec.name, tuple(compress(names, held)), unseen=getattr(old, "unseen", held[1]))
        for (key, old), held in zip(features.items(), values.T.tolist(), strict=True)
    }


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
                **msgspec.structs.asdict(unit),
                activation=layer.activation,
                fatigue=layer.fatigue,
                strict=layer.strict,
                bipolar=layer.bipolar,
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
    # A weight of 0 is left out, unless it can be trained or that would drop its source.
    weighted = (layer.weights != 0) | layer.trainable | ~layer.connected.any(axis=0)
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
    if parts and (
        nested or (key in ("weights", "readout", "risks", "values") and brackets == "{}")
    ):
        return f"{brackets[0]}\n{inner}" + f",\n{inner}".join(parts) + f"\n{indent}{brackets[1]}"
    return brackets[0] + ", ".join(parts) + brackets[1]
