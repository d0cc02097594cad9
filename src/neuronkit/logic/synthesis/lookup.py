"""A network for any function at all, of about twice the square root of its table's size.

The first inputs pick a block of the truth table and the others a place in the block. One neuron
recognises each kind of block. For each output, one neuron per place fires if that place is picked
and the block has a 1 there, and a last neuron collects these.
"""

from collections.abc import Sequence

import numpy as np

from neuronkit.core.arrays import BoolArray
from neuronkit.logic.cubes import unpacked
from neuronkit.logic.synthesis.circuit import Circuit, Gate, Rows, Target
from neuronkit.logic.synthesis.workbench import Workbench


def with_lookup(bench: Workbench, circuit: Circuit, most_gates: int) -> Circuit | None:
    """The circuit with its missing outputs added, or None if that takes too many gates."""
    if not (targets := circuit.unmet(bench.targets)):
        return circuit
    circuit = circuit.swept(bench.targets)
    size, n_first = _best_split(circuit.n_inputs, targets)
    if len(circuit) + size > most_gates:
        return None
    first, others = circuit.inputs[:n_first], circuit.inputs[n_first:]
    tables = _tables(circuit.n_inputs, targets, n_first)
    blocks = {
        block: circuit.add(*_recogniser(circuit, first, block))
        for block in np.flatnonzero(tables.any(axis=(0, 2))).tolist()
    }
    for target, table in zip(targets, tables, strict=True):
        places = []
        for place in np.flatnonzero(table.any(axis=0)).tolist():
            picked, rows = _recogniser(circuit, others, place)
            lit = {blocks[block]: 1 for block in np.flatnonzero(table[:, place]).tolist()}
            gate = Gate({**picked.weights, **lit}, picked.threshold + 1)
            places.append(circuit.add(gate, rows & target.on))
        circuit.add(Gate(dict.fromkeys(places, 1), 1), target.on)
    return circuit


def _recogniser(circuit: Circuit, inputs: Sequence[Rows], pattern: int) -> tuple[Gate, Rows]:
    weights, rows = {}, circuit.all_rows
    for place, signal in enumerate(reversed(inputs)):
        weights[signal] = 1 if pattern >> place & 1 else -1
        rows &= signal if pattern >> place & 1 else ~signal
    return Gate(weights, pattern.bit_count()), rows


def _tables(n_inputs: int, targets: Sequence[Target], n_first: int) -> BoolArray:
    """By target, block and place."""
    return unpacked([target.on for target in targets], n_inputs).reshape(
        len(targets), 2**n_first, -1
    )


def _best_split(n_inputs: int, targets: Sequence[Target]) -> tuple[int, int]:
    """The fewest neurons, and the number of first inputs that gives them."""
    whole = _tables(n_inputs, targets, n_inputs)
    sizes = []
    for n_first in range(n_inputs + 1):
        tables = whole.reshape(len(targets), 2**n_first, -1)
        count = tables.any(axis=(0, 2)).sum() + tables.any(axis=1).sum() + len(targets)
        sizes.append((int(count), n_first))
    return min(sizes)
