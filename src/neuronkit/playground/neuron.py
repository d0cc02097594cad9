"""The Neuron view: one neuron, set by hand."""

import math
from dataclasses import dataclass
from itertools import product
from typing import Annotated, Any, TypeAlias

import numpy as np
from msgspec import Meta

from neuronkit.core import gates
from neuronkit.core.arrays import FloatArray
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.forward import shown_signals
from neuronkit.core.model_file import dumps
from neuronkit.core.network import Network
from neuronkit.core.wiring import MCPNeuron, signal_numbers
from neuronkit.explain.arithmetic import Term, UnitArithmetic
from neuronkit.explain.geometry import Box, boundary, sliced
from neuronkit.learn.registry import Status
from neuronkit.playground import limits

Typed: TypeAlias = Annotated[float, Meta(ge=-1e6, le=1e6)]
Count: TypeAlias = Annotated[int, Meta(ge=0, le=9)]
Pair: TypeAlias = tuple[Typed, Typed]
_DRAGGED_DECIMALS = 2
_MARGIN = 0.5


@dataclass(frozen=True)
class Input:
    """It takes the whole numbers from 0 to `most`."""

    name: str
    weight: Typed
    value: Count = 1
    most: Count = 1


@dataclass(frozen=True)
class Drag:
    """Move the line to pass through `to`. With a `pivot`, it turns about that point."""

    to: Pair
    pivot: Pair | None = None
    # Whether the neuron fires to the left of the way from `pivot` to `to`.
    left: bool = True


@dataclass(frozen=True)
class NeuronAsked:
    """`axes` are the two inputs that the plane shows."""

    inputs: Annotated[tuple[Input, ...], Meta(min_length=1)]
    threshold: Typed
    axes: tuple[Count, Count] = (0, 1)
    drag: Drag | None = None


def _gate(gate: Network, story: str) -> dict[str, Any]:
    inputs = list(map(Input, gate.inputs.names, gate.weights.tolist()))
    return {"inputs": inputs, "threshold": gate.threshold, "story": story}


PRESETS = {
    "AND": _gate(gates.AND(), "AND fires only when both inputs are on: 1 + 1 just reaches 2."),
    "OR": _gate(gates.OR(), "OR has the same weights as AND. Only its threshold is lower."),
    "NOT": _gate(gates.NOT(), "NOT fires by itself, until its negative weight holds it back."),
    "NAND": _gate(gates.NAND(), "NAND fires unless both inputs hold it back together."),
    "NOR": _gate(gates.NOR(), "NOR fires only while both inputs are off."),
    "Majority": _gate(gates.majority(), "Any two of the three inputs carry the vote."),
    "Bouncer": {
        "inputs": [Input("guests", 1, 2, 4), Input("vips", 2, 1, 3), Input("police", -2, 0)],
        "threshold": 3,
        "story": "A bouncer opens the door for three guests. A VIP counts double, and the police "
        "count against.",
    },
    "Weather": {
        "inputs": [Input("temperature", 0, 3, 4), Input("humidity", 1, 2, 4)],
        "threshold": 2,
        "story": "Will it rain? Temperature has weight 0, so only humidity matters and the line "
        "lies flat.",
    },
}


def picture(asked: NeuronAsked) -> dict[str, Any]:
    """The neuron at work on the present inputs, and on each whole point of the plane."""
    _check(asked)
    # A lone input is drawn against a second one, which is always 0.
    inputs = asked.inputs if len(asked.inputs) > 1 else (*asked.inputs, Input("", 0, 0, 0))
    across, up = (inputs[axis].most for axis in asked.axes)
    box = Box(-_MARGIN, across + _MARGIN, -_MARGIN, up + _MARGIN)
    held = tuple(one.value for one in inputs)
    weights, threshold = [one.weight for one in inputs], asked.threshold
    if asked.drag:
        weights, threshold = _dragged(weights, asked.drag, asked.axes, held)
    count, rows = len(asked.inputs), _rows(held, asked.axes, across, up)
    sums, outputs = shown_signals(_neuron(asked, weights[:count], threshold), rows[:, :count])
    total, output = sums[:, -1].tolist(), outputs[:, -1].tolist()
    terms = tuple(map(Term, (one.name for one in asked.inputs), weights, held))
    return {
        "weights": weights[:count],
        "threshold": threshold,
        "sum": total[0],
        "fires": bool(output[0]),
        "working": str(UnitArithmetic("output", terms, total[0], threshold, "step", (), output[0])),
        "box": box,
        "boundary": boundary(*sliced(weights, threshold, asked.axes, held), box)._asdict(),
        "points": list(zip(rows.tolist(), total, output, strict=True))[1:],
    }


def model(asked: NeuronAsked, status: Status) -> str:
    _check(asked)
    return dumps(_neuron(asked, [one.weight for one in asked.inputs], asked.threshold))


def _check(asked: NeuronAsked) -> None:
    limits.require_at_most(limits.NEURON_INPUTS, len(asked.inputs), "inputs to a neuron")
    signal_numbers([one.name for one in asked.inputs])
    if asked.axes[0] == asked.axes[1] or max(asked.axes) >= max(2, len(asked.inputs)):
        raise NeuronkitError("The plane needs two different inputs as its axes.")


def _neuron(asked: NeuronAsked, weights: list[float], threshold: float) -> Network:
    names = [one.name for one in asked.inputs]
    return MCPNeuron(dict(zip(names, weights, strict=True)), threshold)


def _rows(held: tuple[int, ...], axes: tuple[int, int], across: int, up: int) -> FloatArray:
    """The present inputs, and then the plane's whole points."""
    rows = np.full((1 + (across + 1) * (up + 1), len(held)), held, np.float64)
    rows[1:, axes] = list(product(range(across + 1), range(up + 1)))
    return rows


def _dragged(
    weights: list[float], drag: Drag, axes: tuple[int, int], held: tuple[int, ...]
) -> tuple[list[float], float]:
    weights, through = list(weights), list[float](held)
    if drag.pivot and (length := math.dist(drag.pivot, drag.to)):
        size = math.hypot(*(weights[axis] for axis in axes)) * (1 if drag.left else -1) / length
        normal = drag.pivot[1] - drag.to[1], drag.to[0] - drag.pivot[0]
        for axis, part in zip(axes, normal, strict=True):
            weights[axis] = round(size * part, _DRAGGED_DECIMALS) + 0.0
    through[axes[0]], through[axes[1]] = drag.pivot or drag.to
    return weights, round(float(np.dot(weights, through)), _DRAGGED_DECIMALS) + 0.0
