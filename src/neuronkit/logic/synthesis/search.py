"""A small network of integer threshold neurons for any Boolean function of a few inputs."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import counted
from neuronkit.core.network import Network
from neuronkit.logic.function import BooleanFunction, input_rows
from neuronkit.logic.sources import as_function
from neuronkit.logic.synthesis.bounds import lower_bound
from neuronkit.logic.synthesis.circuit import Circuit, targets_of
from neuronkit.logic.synthesis.diagram import diagram_circuit
from neuronkit.logic.synthesis.draft import Draft
from neuronkit.logic.synthesis.growth import grow, smaller_circuits
from neuronkit.logic.synthesis.lookup import add_lookup, lookup_size
from neuronkit.logic.synthesis.patterns import find_pattern
from neuronkit.logic.synthesis.polynomials import polynomial_circuit
from neuronkit.logic.synthesis.tidying import tidy
from neuronkit.logic.synthesis.workbench import OutOfWork, Progress, Workbench

MAX_NEURONS = 3000
# Allowances of work, in units of very roughly a nanosecond.
_SETTLING = 4e9
_STRUCTURE = 2e9
_GROWING = 15e9
_SHRINKING = 5e9
_TIDYING = 4e9


@dataclass(frozen=True)
class Synthesis:
    """No network for the function, within the fan-in limit, has fewer than `lower_bound` neurons."""

    network: Network
    proven_minimal: bool
    lower_bound: int


def synthesize(
    source: Any,
    *,
    inputs: Sequence[str] | None = None,
    outputs: Sequence[str] | None = None,
    max_fan_in: int | None = None,
    effort: float = 1.0,
    progress: Progress | None = None,
) -> Network:
    """A network for an expression, a truth table, a Python function, or a table, PLA or BLIF file.

    It is checked on every input, and its `remark` says whether it is proven minimal. No neuron
    reads more than `max_fan_in` signals. `effort` scales how long the search may go on.

    >>> synthesize("a xor b").n_neurons
    2
    """
    function = as_function(source, inputs, outputs)
    return synthesis_of(function, max_fan_in=max_fan_in, effort=effort, progress=progress).network


def synthesis_of(
    function: BooleanFunction,
    *,
    max_fan_in: int | None = None,
    effort: float = 1.0,
    progress: Progress | None = None,
) -> Synthesis:
    """As `synthesize`, with what is proven about the network's size."""
    if max_fan_in is not None and (not isinstance(max_fan_in, int | np.integer) or max_fan_in < 2):
        raise NeuronkitError(
            f"The fan-in limit must be a whole number from 2 up, not {max_fan_in!r}."
        )
    if not isinstance(effort, int | float | np.number) or not 0 < effort <= 1000:
        raise NeuronkitError(f"The effort must be above 0 and at most 1,000, not {effort!r}.")
    most_work = _SETTLING + _STRUCTURE + effort * (_GROWING + _SHRINKING) + _TIDYING
    targets = list(dict.fromkeys(targets_of(function)))
    fan_in = int(max_fan_in or 2 * MAX_NEURONS)
    bench = Workbench(function.n_inputs, targets, fan_in, int(most_work), progress)
    circuit, bound = _search(bench, effort)
    bench.allow(_TIDYING)
    with suppress(OutOfWork):
        tidy(bench, circuit)
    circuit = circuit.swept(targets)
    network = circuit.network(function, _remark(len(circuit), bound))
    given = network.run(input_rows(function.n_inputs)).outputs.T
    if ((given != function.values) & function.care).any() or network.fan_in > fan_in:
        raise RuntimeError("The network failed its check. This is a fault in neuronkit.")
    return Synthesis(network, len(circuit) == bound, bound)


def _search(bench: Workbench, effort: float) -> tuple[Circuit, int]:
    settled = Draft(bench, Circuit(bench.n_inputs))
    bench.allow(_SETTLING)
    with suppress(OutOfWork):
        settled.settle()
    bound = lower_bound(settled)
    best = None

    def size() -> int:
        return MAX_NEURONS + 1 if best is None else len(best)

    def offer(circuit: Circuit | None) -> None:
        nonlocal best
        if circuit is not None and len(swept := circuit.swept(bench.targets)) < size():
            if all(len(gate.weights) <= bench.max_fan_in for gate in swept.gates.values()):
                best = swept

    offer(_completed(bench, settled.circuit.copy()))
    if bench.max_fan_in < MAX_NEURONS:
        offer(diagram_circuit(bench, bench.targets, size() - 1))
    for digits in (bench.targets, bench.targets[::-1]):
        if size() > bound:
            offer(polynomial_circuit(bench.n_inputs, digits, size() - 1))
    seeded = settled.circuit.copy()
    bench.allow(_STRUCTURE)
    with suppress(OutOfWork):
        for target in settled.missing:
            if seeded.unmet([target]):
                pattern = find_pattern(bench, target)
                if pattern and pattern.size <= bench.n_inputs:
                    pattern.add_to(seeded)
    starts = [seeded] if len(seeded) > len(settled.circuit) else []
    for start in [*starts, settled.circuit]:
        if size() > bound:
            bench.allow(effort * _GROWING / (1 + len(starts)))
            with suppress(OutOfWork):
                grow(Draft(bench, start), size() - 1)
            offer(_completed(bench, start))
    if best is None:
        raise NeuronkitError(
            f"No network of up to {MAX_NEURONS:,} neurons, the limit, was found. Ask for fewer outputs at a time, or allow a larger fan-in."
        )
    bench.allow(effort * _SHRINKING)
    with suppress(OutOfWork):
        smaller = smaller_circuits(bench, best, int(effort * 100))
        while size() > bound and (found := next(smaller, None)):
            best = found
    return best, bound


def _completed(bench: Workbench, circuit: Circuit) -> Circuit | None:
    missing = circuit.unmet(bench.targets)
    circuit = circuit.swept(bench.targets)
    if len(circuit) + lookup_size(bench.n_inputs, missing) > MAX_NEURONS:
        return None
    add_lookup(circuit, missing)
    return circuit


def _remark(size: int, bound: int) -> str:
    if size == bound:
        return "Checked on every input. Proven minimal: no network has fewer neurons."
    return f"Checked on every input. Not proven minimal: any network needs {counted(bound, 'neuron')} or more."
