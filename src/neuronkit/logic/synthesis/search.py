"""A small network of integer threshold neurons for any Boolean function of a few inputs."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import counted
from neuronkit.core.network import Network
from neuronkit.logic.boolean_function import BooleanFunction, input_rows
from neuronkit.logic.farkas import exact_proof
from neuronkit.logic.margin_program import Conflict, solve_margins
from neuronkit.logic.sources import as_function
from neuronkit.logic.synthesis.context import Context, Progress
from neuronkit.logic.synthesis.covers import with_cover, with_lookup
from neuronkit.logic.synthesis.decision_diagram import merge, with_diagram
from neuronkit.logic.synthesis.local_search import growing, shrinking
from neuronkit.logic.synthesis.netlist import MAX_WEIGHT, Circuit, OnOff, targets_of
from neuronkit.logic.synthesis.threshold_gates import PartialCircuit, reduce_weights
from neuronkit.logic.synthesis.weighted_sums import find_pattern, polynomial_circuit

# Each signal is a whole truth table, so this bounds memory as well as time.
MAX_NEURONS = 3000
# Budgets of work, which trade time for neurons. Those for growing and shrinking scale with effort.
_STAGE_WORK = 3e9
_COVERING = 9e9
_GROWING = 6e9
_SHRINKING = 6e9
# Restarts in a row that may fail, per input and gate. More find little and cost small functions.
_RESTARTS = 0.5
# Other methods beat a longer polynomial, and a fit over a larger circuit takes too long.
_MOST_TERMS = 500
_LARGEST_SHRUNK = 500
# Past this many missing outputs times signals, the lower bound gives up one neuron to save time.
_LARGEST_PROOF = 600


@dataclass(frozen=True)
class Synthesis:
    """No network for the function within the fan-in limit has under `lower_bound` neurons."""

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
    targets = list(dict.fromkeys(targets_of(function)))
    # No neuron of any network on the way could read this many, so it stands for no limit.
    fan_in = min(int(max_fan_in or 2 * MAX_NEURONS), 2 * MAX_NEURONS)
    context = Context(function.n_inputs, targets, fan_in, int(most_work(effort)), progress)
    search = Search(context)
    search.run(effort)
    if search.best is None:
        raise NeuronkitError(
            f"No network of up to {MAX_NEURONS:,} neurons was found, and that is the limit. "
            f"Ask for fewer outputs at a time{', or allow a larger fan-in' if max_fan_in else ''}."
        )
    with context.budget(_STAGE_WORK):
        reduce_weights(context, search.best)
    circuit, bound = search.best.swept(targets), search.bound
    network = circuit.network(function, _remark(len(circuit), bound, max_fan_in))
    given = network.run(input_rows(function.n_inputs)).outputs.T
    if ((given != function.values) & function.care).any() or network.fan_in > fan_in:
        raise RuntimeError("The network failed its check. This is a fault in neuronkit.")
    return Synthesis(network, len(circuit) == bound, bound)


def _remark(size: int, bound: int, max_fan_in: int | None) -> str:
    rival = f"network with a fan-in of up to {max_fan_in}" if max_fan_in else "network"
    if size == bound:
        return f"Checked on every input. Proven minimal: no {rival} has fewer neurons."
    least = counted(bound, "neuron")
    return f"Checked on every input. Not proven minimal: any {rival} needs at least {least}."


def most_work(effort: float) -> float:
    """Enough for a search in which most stages use all that they may."""
    return 5 * _STAGE_WORK + _COVERING + effort * (_GROWING + _SHRINKING)


class Search:
    """`best` is the smallest circuit so far within the limits, and `bound` a floor for its size."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.best: Circuit | None = None
        self.methods = {with_diagram: _STAGE_WORK, with_lookup: _STAGE_WORK, with_cover: _COVERING}
        settled = PartialCircuit(context, Circuit(context.n_inputs))
        with context.budget(_STAGE_WORK):
            settled.add_single_gates()
        self.settled, self.bound = settled.circuit, lower_bound(settled)

    @property
    def most_gates(self) -> int:
        """The largest size that would be an improvement."""
        return MAX_NEURONS if self.best is None else len(self.best) - 1

    @property
    def done(self) -> bool:
        return self.most_gates < self.bound

    def run(self, effort: float) -> None:
        context = self.context
        self._offer(self.settled)
        for digits in (context.targets, context.targets[::-1]):
            if not self.done:
                self._offer(polynomial_circuit(context, digits, min(self.most_gates, _MOST_TERMS)))
        if self.done:
            return
        seeded = self._with_patterns()
        self._offer(seeded)
        if _looks_random(context, seeded):
            self._offer(with_lookup(context, seeded, self.most_gates))
            if self.best is None and context.max_fan_in < MAX_NEURONS:
                self.methods = {with_diagram: _STAGE_WORK}
                self._complete(seeded)
            return
        self._complete(seeded)
        starts = [seeded, self.settled] if len(seeded) > len(self.settled) else [seeded]
        for start in starts:
            self._grow(start, effort * _GROWING / len(starts))
        if self.best is not None and len(self.best) <= _LARGEST_SHRUNK:
            # Small functions have few circuits to find, so their search gives up soon.
            patience = round(effort * _RESTARTS * context.n_inputs * len(self.best))
            with context.budget(effort * _SHRINKING * min(1, 2**context.n_inputs / 128)):
                smaller = shrinking(context, self.best, patience)
                while not self.done and (found := next(smaller, None)) is not None:
                    self._offer(found)

    def _offer(self, circuit: Circuit | None) -> None:
        if circuit is None or circuit.unmet(self.context.targets):
            return
        circuit = circuit.swept(self.context.targets)
        if len(circuit) <= self.most_gates and self._is_allowed(circuit):
            self.best = circuit

    def _is_allowed(self, circuit: Circuit) -> bool:
        return circuit.fan_in <= self.context.max_fan_in and circuit.largest_weight <= MAX_WEIGHT

    def _with_patterns(self) -> Circuit:
        context, seeded = self.context, self.settled
        with context.budget(_STAGE_WORK):
            for target in context.targets:
                pattern = find_pattern(context, target) if seeded.unmet([target]) else None
                if pattern and pattern.size <= context.n_inputs:
                    extended = seeded.copy()
                    pattern.add_to(extended, context.max_fan_in)
                    seeded = extended if self._is_allowed(extended) else seeded
        return seeded

    def _complete(self, start: Circuit) -> None:
        """Add the missing outputs by each of the methods that need no search."""
        for method, work in self.methods.copy().items():
            if self.done or not start.unmet(self.context.targets):
                return
            # One that runs out of work is not tried again.
            circuit, self.methods[method] = None, 0
            with self.context.budget(work):
                circuit = method(self.context, start, self.most_gates)
                self.methods[method] = work
            if circuit is not None:
                with self.context.budget(_STAGE_WORK / 2):
                    merge(self.context, circuit)
                self._offer(circuit)

    def _grow(self, start: Circuit, work: float) -> None:
        if self.done:
            return
        grown, targets = start, self.context.targets
        with self.context.budget(work):
            for circuit in growing(self.context, start, self.most_gates):
                grown = circuit
        self._offer(grown)
        if len(grown.unmet(targets)) < len(start.unmet(targets)):
            self._complete(grown.swept(targets))


def _looks_random(context: Context, circuit: Circuit) -> bool:
    """On a large table that does not compress, searching is a waste of time."""
    missing = circuit.unmet(context.targets)
    data = b"".join(target.on.to_bytes(2**context.n_inputs // 8 + 1) for target in missing[:64])
    return context.n_inputs >= 13 and len(zlib.compress(data)) > 0.9 * len(data) > 0


def lower_bound(settled: PartialCircuit) -> int:
    """The fewest neurons that any network can have. `settled` has only single-gate outputs."""
    context = settled.context
    # No neuron can give two of these, and no input can give one.
    apart: list[OnOff] = []
    for target in Circuit(context.n_inputs).unmet(context.targets):
        if all(target.on & other.off or target.off & other.on for other in apart):
            apart.append(target)
    # Each neuron brings at most fan-in - 1 more inputs to bear on an output.
    widest = max((target.support_size(context.n_inputs) for target in apart), default=0)
    gathering = math.ceil((widest - 1) / (context.max_fan_in - 1))
    return max(len(apart) + _needs_hidden_neuron(settled, apart), gathering)


def _needs_hidden_neuron(settled: PartialCircuit, apart: list[OnOff]) -> bool:
    """Whether there is a proof that the outputs `apart` cannot be the only neurons.

    If they were, the first missing one would be a gate over the inputs and those already built.
    """
    missing = [target for target in apart if target in settled.missing]
    built = [target for target in apart if target not in missing]
    if not missing or len(missing) * len(settled.fitter.signals) > _LARGEST_PROOF:
        return False
    # With don't-cares of its own, a built output could be another signal than the one tried.
    if any(target.on | target.off != settled.context.cared for target in built):
        return False
    return all(_is_inseparable(settled, target) for target in missing)


def _is_inseparable(settled: PartialCircuit, target: OnOff) -> bool:
    """Checked in exact arithmetic."""
    signs = settled.context.signs(target)
    rows, fires = settled.fitter.sources.bits[1:].T[signs != 0], signs[signs != 0] > 0
    found = solve_margins(rows.astype(np.float64), fires)
    names = tuple(map(str, range(rows.shape[1])))
    return isinstance(found, Conflict) and exact_proof(rows, fires, found.rows, names) is not None
