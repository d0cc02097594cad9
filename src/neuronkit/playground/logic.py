"""The Logic view: the smallest neuron or network for a truth table or an expression."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from neuronkit.core.errors import NeuronkitError
from neuronkit.core.forward import all_signals
from neuronkit.core.model_file import dumps
from neuronkit.core.naming import counted
from neuronkit.learn.registry import Status, stage
from neuronkit.logic.expressions import parse_expression
from neuronkit.logic.function import BooleanFunction, input_rows
from neuronkit.logic.minimal import minimal_neuron
from neuronkit.logic.synthesis.search import synthesis_of
from neuronkit.playground import limits
from neuronkit.playground.diagram import shown
from neuronkit.playground.proofs import shown_proof

_EFFORT = 0.1


@dataclass(frozen=True)
class TruthTable:
    """`cells` has a list for each output, with None where either answer will do."""

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    cells: list[list[Literal[0, 1] | None]]


@dataclass(frozen=True)
class LogicAsked:
    source: str | TruthTable


def solve(asked: LogicAsked, status: Status) -> dict[str, Any]:
    function = _function(asked.source)
    verdicts = [minimal_neuron(function.output(at)) for at in range(function.n_outputs)]
    network = verdicts[0].neuron if len(verdicts) == 1 else None
    if network is None:
        found = synthesis_of(function, effort=_EFFORT, progress=stage(status, "Searching"))
        network = found.network
    rows = input_rows(function.n_inputs).astype(np.uint8)
    cells = function.values.astype(int).astype(object)
    cells[~function.care] = None
    return {
        "table": TruthTable(function.input_names, function.output_names, cells.tolist()),
        "rows": rows,
        "signals": all_signals(network, rows.astype(float))[1].astype(int),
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
