"""Small weights for a finished circuit."""

import numpy as np

from neuronkit.logic.cubes import unpacked
from neuronkit.logic.margin_program import MarginProgram, Plane
from neuronkit.logic.synthesis.circuit import Circuit, Gate, Target, gate_of
from neuronkit.logic.synthesis.workbench import Workbench

# Wider gates are only scaled down, which is far quicker than their linear program.
_WIDEST_PROGRAM = 80
_SCALES = sorted({*range(1, 9), *(round(1.25**power) for power in range(9, 100))})


def tidy(bench: Workbench, circuit: Circuit) -> None:
    """Gates may change on rows that nothing needs, so their signals become mere names."""
    needs = dict.fromkeys(circuit, 0)
    for target in bench.targets:
        if (signal := circuit.signal_for(target)) is not None:
            needs[signal] |= target.on | target.off
    for signal, gate in reversed(circuit.gates.items()):
        if max(map(abs, gate.weights.values()), default=0) > 1:
            needed = Target(needs[signal] & signal, needs[signal] & ~signal)
            gate = circuit.gates[signal] = _lighter(bench, gate, needed)
        for source in gate.weights:
            needs[source] |= needs[signal]


def _lighter(bench: Workbench, gate: Gate, target: Target) -> Gate:
    if not target.on or not target.off:
        return Gate({}, int(not target.on))
    sources = list(gate.weights)
    on, off = unpacked(target, bench.n_inputs)
    rows = unpacked(sources, bench.n_inputs).compress(on | off, axis=1).T.astype(np.float64)
    fires = on[on | off]
    bench.spend(30 * rows.size + 300 * min(len(sources), _WIDEST_PROGRAM) ** 3)
    weights = np.array(list(gate.weights.values()), np.float64)
    direction = weights / abs(weights).max()
    if len(sources) <= _WIDEST_PROGRAM:
        with MarginProgram(rows, fires) as program:
            if isinstance(plane := program.solve(), Plane):
                direction = plane.weights
    for scale in _SCALES:
        whole = np.rint(direction * scale)
        if abs(whole).sum() >= abs(weights).sum():
            break
        sums = rows @ whole
        lowest, highest = sums[~fires].max() + 1, sums[fires].min()
        if lowest <= highest:
            return gate_of(sources, whole, np.clip(0, lowest, highest))
    return gate
