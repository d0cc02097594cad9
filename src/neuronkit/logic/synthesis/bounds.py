"""How few neurons any network for the function can have."""

import math

import numpy as np

from neuronkit.logic.balancing import exact_proof
from neuronkit.logic.margin_program import Conflict, MarginProgram
from neuronkit.logic.synthesis.circuit import Circuit, Target
from neuronkit.logic.synthesis.draft import Draft

# Above this many missing outputs times signals, the proof of a hidden neuron is not tried.
_LARGEST_PROOF = 600


def lower_bound(settled: Draft) -> int:
    """`settled` has only outputs, each one neuron over the inputs and the outputs before it."""
    bench = settled.bench
    # No neuron can give two of these, and no input can give one.
    apart: list[Target] = []
    for target in Circuit(bench.n_inputs).unmet(bench.targets):
        if all(target.on & other.off or target.off & other.on for other in apart):
            apart.append(target)
    # Each neuron brings at most fan-in - 1 more inputs to bear on an output.
    widest = max((sum(map(bool, target.edges(bench.n_inputs))) for target in apart), default=0)
    gathering = math.ceil((widest - 1) / (bench.max_fan_in - 1))
    return max(len(apart) + _needs_hidden_neuron(settled, apart), gathering)


def _needs_hidden_neuron(settled: Draft, apart: list[Target]) -> bool:
    """Were every neuron one of `apart`, the first missing one could read only what is built."""
    missing = [target for target in apart if target in settled.missing]
    built = [target for target in apart if target not in missing]
    if not missing or len(missing) * len(settled.fitter.signals) > _LARGEST_PROOF:
        return False
    # With don't-cares of its own, a built output could be another signal than the one tried.
    if any(target.on | target.off != settled.bench.cared for target in built):
        return False
    return all(_is_inseparable(settled, target) for target in missing)


def _is_inseparable(settled: Draft, target: Target) -> bool:
    """Checked in exact arithmetic."""
    signs = settled.bench.signs(target)
    rows, fires = settled.fitter.sources.bits[1:].T[signs != 0], signs[signs != 0] > 0
    with MarginProgram(rows.astype(np.float64), fires) as program:
        found = program.solve()
    names = tuple(map(str, range(rows.shape[1])))
    return isinstance(found, Conflict) and exact_proof(rows, fires, found.rows, names) is not None
