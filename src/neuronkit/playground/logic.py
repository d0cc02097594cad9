"""The Logic view: the smallest network for a truth table, and nets that run in time."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

import numpy as np

from neuronkit.core.arrays import FloatArray
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.forward import all_signals
from neuronkit.core.model_file import dumps
from neuronkit.core.naming import counted, find_name
from neuronkit.core.network import Network
from neuronkit.explain.geometry import lay_out
from neuronkit.explain.text import short
from neuronkit.explain.words import rule, unit_lines
from neuronkit.learn.registry import Status, stage
from neuronkit.logic.boolean_function import BooleanFunction, input_rows
from neuronkit.logic.expressions import parse_expression
from neuronkit.logic.minimal import minimal_neuron
from neuronkit.logic.nets_in_time import EXAMPLES
from neuronkit.logic.proof import Proof
from neuronkit.logic.synthesis.search import synthesis_of
from neuronkit.playground import limits

_EFFORT = 0.1
_MOST_NEURONS_DRAWN = 16
_TICKS_SHOWN = 12


@dataclass(frozen=True)
class TruthTable:
    """`cells` has a list for each output, with None where either answer will do."""

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    cells: list[list[Literal[0, 1] | None]]


@dataclass(frozen=True)
class LogicAsked:
    source: str | TruthTable


def truth_table(asked: LogicAsked, status: Status) -> TruthTable:
    function = _function(asked.source)
    cells = function.values.astype(int).astype(object)
    cells[~function.care] = None
    return TruthTable(function.input_names, function.output_names, cells.tolist())


def solve(asked: LogicAsked, status: Status) -> dict[str, Any]:
    function = _function(asked.source)
    verdicts = [minimal_neuron(function.output(at)) for at in range(function.n_outputs)]
    network = verdicts[0].neuron if len(verdicts) == 1 else None
    if network is None:
        found = synthesis_of(function, effort=_EFFORT, progress=stage(status, "Searching"))
        network = found.network
    rows = input_rows(function.n_inputs).astype(float)
    return {
        "signals": all_signals(network, rows)[1].astype(int),
        "neurons": network.n_neurons,
        "remark": network.remark or "No whole weights of a smaller total size will do.",
        "proof": next((shown_proof(verdict.proof) for verdict in verdicts if verdict.proof), None),
        **shown(network),
        "model": dumps(network),
    }


def _function(source: str | TruthTable) -> BooleanFunction:
    if isinstance(source, str):
        function = parse_expression(source)
        _require_small(function.n_inputs, function.n_outputs)
        return function
    _require_small(len(source.inputs), len(source.outputs))
    if any(len(column) != 2 ** len(source.inputs) for column in source.cells):
        raise NeuronkitError(f"The table needs {counted(2 ** len(source.inputs), 'row')}.")
    cells = np.array(source.cells, float)
    return BooleanFunction(source.inputs, source.outputs, cells == 1, ~np.isnan(cells))


def _require_small(n_inputs: int, n_outputs: int) -> None:
    limits.require_at_most(limits.LOGIC_INPUTS, n_inputs, "inputs to a truth table")
    limits.require_at_most(limits.LOGIC_OUTPUTS, n_outputs, "outputs of a truth table")


def _lesson(title: str, story: str, *pulses: tuple[int, ...]) -> dict[str, Any]:
    spikes = [[int(tick in ticks) for tick in range(_TICKS_SHOWN)] for ticks in pulses]
    return {"title": title, "story": story, "spikes": spikes}


LESSONS = {
    "delay": _lesson("Delay", "The output repeats the input, one tick later.", (1, 4, 5, 9)),
    "disjunction": _lesson("Or", "Either input fires it a tick later.", (1, 8), (4, 8)),
    "conjunction": _lesson("And", "The inputs must spike on the same tick.", (1, 8), (4, 8)),
    "and-not": _lesson("Veto", "A spike from b silences the neuron outright.", (1, 8), (4, 8)),
    "temporal-summation": _lesson(
        "Summation", "Only two spikes in a row are enough: one meets the other's echo.", (1, 5, 6)
    ),
    "heat-illusion": _lesson(
        "Heat illusion",
        "From McCulloch and Pitts (1943): a brief cold touch feels hot, a longer one cold.",
        (),
        (1, 6, 7, 8, 9, 10, 11),
    ),
    "memory-loop": _lesson(
        "Memory", "Once set, the neuron keeps itself firing until it is reset.", (1, 9), (6,)
    ),
    "binary-counter": _lesson("Counter", "Three bits count the pulses.", (1, 3, 4, 6, 8, 9, 11)),
    "fatigue": _lesson(
        "Fatigue", "Firing raises the threshold, and rest lowers it again.", tuple(range(1, 11))
    ),
}


@dataclass(frozen=True)
class TimeAsked:
    """`spikes` has a list for each input, with an entry for each tick."""

    net: str
    spikes: list[list[Literal[0, 1]]]


def simulate(asked: TimeAsked, status: Status) -> dict[str, Any]:
    network = EXAMPLES[find_name(asked.net, EXAMPLES, "net")]()
    lengths = set(map(len, asked.spikes))
    if len(asked.spikes) != len(network.inputs) or len(lengths) > 1:
        rows = counted(len(network.inputs), "row")
        raise NeuronkitError(f"This net needs {rows} of spikes, of one length.")
    limits.require_at_most(limits.TICKS, max(lengths), "ticks")
    simulation = network.simulate(list(zip(*asked.spikes, strict=True)))
    at_rest = [np.zeros(len(network.inputs)), *(layer.thresholds for layer in network.layers)]
    raised = (np.concatenate(at_rest) + simulation.tiredness).astype(object)
    raised[:, : len(network.inputs)] = None
    return {
        "signals": simulation.signals,
        "thresholds": raised,
        **shown(network),
        "model": dumps(network),
    }


def shown(network: Network) -> dict[str, Any]:
    """The network in words and, unless it would be a tangle, as a diagram."""
    lines = unit_lines(network, None).splitlines()
    if not set(network.output_names) <= set(network.signal_names[len(network.inputs) :]):
        lines.append(rule(network))
    return {
        "words": [line.strip() for line in lines],
        "diagram": _diagram(network) if network.n_neurons <= _MOST_NEURONS_DRAWN else None,
    }


def _diagram(network: Network) -> dict[str, Any]:
    """A place is (column, height). A link has a place of its own in each column that it passes."""
    wiring = lay_out(network)
    home, rows = wiring.home, wiring.rows
    outputs = list(zip(network.output_signals, network.output_names, strict=True))
    thresholds = [float(value) for layer in network.layers for value in layer.thresholds]
    signals = zip(network.signal_names, [None] * len(network.inputs) + thresholds, strict=True)
    return {
        "nodes": [
            {
                "name": name,
                "place": (home[at], rows[home[at]][at]),
                "threshold": threshold,
                "outputs": [output for signal, output in outputs if signal == at],
            }
            for at, (name, threshold) in enumerate(signals)
        ],
        "links": [
            {
                **vars(link),
                "via": [
                    (column, rows[column][link.source])
                    for column in range(home[link.source] + 1, home[link.target])
                ],
            }
            for link in wiring.links
        ],
    }


def shown_proof(proof: Proof) -> dict[str, Any]:
    """`sides` and `averages` each give the quiet rows and then the firing ones."""
    sides = [np.flatnonzero(np.equal(proof.fires, fires)).tolist() for fires in (False, True)]
    return {
        "target": proof.target,
        "rows": proof.rows,
        "point": proof.point,
        "sides": [proof.points[side] for side in sides],
        "averages": [_average(proof, side) for side in sides],
    }


def _average(proof: Proof, side: list[int]) -> str:
    if len(side) == 1:
        return f"There is a point at {_place(proof.point)}."
    terms = (f"{_share(proof.weights[at])} × {_place(proof.points[at])}" for at in side)
    numbers = [*proof.point, *proof.points[side].flat]
    exact = all(float(short(value, 3)) == value for value in numbers)
    exact &= all(Fraction(_share(proof.weights[at])) == proof.weights[at] for at in side)
    return f"{' + '.join(terms)} {'=' if exact else '≈'} {_place(proof.point)}"


def _share(weight: Fraction) -> str:
    return str(weight) if weight.denominator < 100 else f"{float(weight):.3g}"


def _place(values: FloatArray) -> str:
    return f"({', '.join(short(value, 3) for value in values)})"
