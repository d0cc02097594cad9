"""The Neuron view: one neuron, set by hand."""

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
from neuronkit.explain.geometry import Box, boundary, sliced
from neuronkit.playground import limits

Typed: TypeAlias = Annotated[float, Meta(ge=-1e6, le=1e6)]
Count: TypeAlias = Annotated[int, Meta(ge=0, le=9)]
_MARGIN = 0.5


@dataclass(frozen=True)
class Input:
    """It takes the whole numbers from 0 to `most`."""

    name: str
    weight: Typed
    value: Count = 1
    most: Count = 1


@dataclass(frozen=True)
class NeuronAsked:
    """`axes` are the two inputs that the plane shows."""

    inputs: Annotated[tuple[Input, ...], Meta(min_length=1)]
    threshold: Typed
    axes: tuple[Count, Count] = (0, 1)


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
    limits.require_at_most(limits.NEURON_INPUTS, len(asked.inputs), "inputs to a neuron")
    signal_numbers([one.name for one in asked.inputs])
    if asked.axes[0] == asked.axes[1] or max(asked.axes) >= max(2, len(asked.inputs)):
        raise NeuronkitError("The plane needs two different inputs as its axes.")
    # A lone input is drawn against a second one, which is always 0.
    inputs = asked.inputs if len(asked.inputs) > 1 else (*asked.inputs, Input("", 0, 0, 0))
    across, up = (inputs[axis].most for axis in asked.axes)
    box = Box(-_MARGIN, across + _MARGIN, -_MARGIN, up + _MARGIN)
    held = tuple(one.value for one in inputs)
    weights, threshold = [one.weight for one in inputs], asked.threshold
    neuron = MCPNeuron({one.name: one.weight for one in asked.inputs}, threshold)
    rows = _rows(held, asked.axes, across, up)
    sums, outputs = shown_signals(neuron, rows[:, : len(asked.inputs)])
    total, output = sums[:, -1].tolist(), outputs[:, -1].tolist()
    return {
        "sum": total[0],
        "fires": bool(output[0]),
        "model": dumps(neuron),
        "box": box,
        "boundary": boundary(*sliced(weights, threshold, asked.axes, held), box)._asdict(),
        "points": list(zip(rows.tolist(), total, output, strict=True))[1:],
    }


def _rows(held: tuple[int, ...], axes: tuple[int, int], across: int, up: int) -> FloatArray:
    """The present inputs, and then the plane's whole points."""
    rows = np.full((1 + (across + 1) * (up + 1), len(held)), held, np.float64)
    rows[1:, axes] = list(product(range(across + 1), range(up + 1)))
    return rows
