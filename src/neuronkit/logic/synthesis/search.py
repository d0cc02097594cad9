"""A small network of integer threshold neurons for any Boolean function of a few inputs."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.naming import counted
from neuronkit.core.network import Network
from neuronkit.logic.boolean_function import BooleanFunction, input_rows
from neuronkit.logic.farkas import exact_proof
from neuronkit.logic.margin_program import Conflict, solve_margins
from neuronkit.logic.minimal import minimal_neuron
from neuronkit.logic.sources import as_function
from neuronkit.logic.synthesis.context import Context, Limits, Progress
from neuronkit.logic.synthesis.covers import with_cover, with_lookup
from neuronkit.logic.synthesis.decision_diagram import merge, with_diagram
from neuronkit.logic.synthesis.local_search import growing, shrinking
from neuronkit.logic.synthesis.netlist import MAX_NEURONS, Circuit, OnOff, targets_of
from neuronkit.logic.synthesis.threshold_gates import PartialCircuit, reduce_weights
from neuronkit.logic.synthesis.weighted_sums import find_patterns, polynomial_circuit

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
# Randomness is judged on this many outputs, and only from this many bits of entropy in each.
# Lower values refuse sooner, but may pass over a function that search could build.
_COMPRESSED_OUTPUTS, _LEAST_NOISE = 64, 7000
# A diagram or a cover of noise takes a gate for about 8 bits, so past this neither is tried.
_MOST_NOISE = 10 * MAX_NEURONS


@dataclass(frozen=True)
class Synthesis:
    """A synthesized network, with what is proven about its size.

    Attributes
    ----------
    network : Network
        The network, checked on every input.
    proven_minimal : bool
        Whether it has exactly `lower_bound` neurons.
    lower_bound : int
        No network for the function within the limits has fewer neurons.

    Examples
    --------
    >>> found = synthesis_of(as_function("a xor b"))
    >>> found.network.n_neurons, found.lower_bound, found.proven_minimal
    (2, 2, True)
    """

    network: Network
    proven_minimal: bool
    lower_bound: int


def synthesize(
    source: Any,
    *,
    inputs: Sequence[str] | None = None,
    outputs: Sequence[str] | None = None,
    max_fan_in: int | None = None,
    max_depth: int | None = None,
    max_weight: int | None = None,
    effort: float = 1.0,
    progress: Progress | None = None,
) -> Network:
    """Build a small network of threshold neurons with whole weights for a Boolean function.

    Only the number of neurons is minimised. A limit that the network would meet anyway changes
    nothing.

    Parameters
    ----------
    source : str, path, sequence, mapping, data frame, callable or Network
        A function of up to 16 inputs: an expression, a truth table, a Python function, or a
        table, PLA or BLIF file.
    inputs : sequence of str, optional
        Names or orders the inputs, or picks a table's input columns.
    outputs : sequence of str, optional
        The outputs to build. A PLA or BLIF file may have more than 16 inputs if these read at
        most 16.
    max_fan_in : int, optional
        The most signals that one neuron may read, from 2 up.
    max_depth : int, optional
        The most neurons on a path from an input to an output, from 1 up.
    max_weight : int, optional
        The largest size of a weight, from 1 up. Thresholds are not limited.
    effort : float, default 1.0
        Scales how long the search for a smaller network goes on, up to 1,000.
    progress : callable, optional
        Called as ``progress(done, total)``. It may raise to cancel the search.

    Returns
    -------
    Network
        Checked on every input. Its `remark` says whether it is proven minimal.

    Raises
    ------
    NeuronkitError
        If no network of up to 3,000 neurons is found within the limits. The message says whether
        it is proven that none exists.

    Examples
    --------
    >>> synthesize("a xor b").n_neurons
    2
    >>> synthesize("a xor b", max_weight=1).n_neurons
    3
    """
    return synthesis_of(
        as_function(source, inputs, outputs),
        max_fan_in=max_fan_in,
        max_depth=max_depth,
        max_weight=max_weight,
        effort=effort,
        progress=progress,
    ).network


def synthesis_of(
    function: BooleanFunction,
    *,
    max_fan_in: int | None = None,
    max_depth: int | None = None,
    max_weight: int | None = None,
    effort: float = 1.0,
    progress: Progress | None = None,
) -> Synthesis:
    """Synthesize a network, and say what is proven about its size.

    Parameters
    ----------
    function : BooleanFunction
        From `as_function` or `parse_expression`.
    max_fan_in, max_depth, max_weight, effort, progress
        As for `synthesize`.

    Returns
    -------
    Synthesis

    Examples
    --------
    >>> synthesis_of(as_function("a & b & c & d"), max_fan_in=2).lower_bound
    3
    """
    limits = Limits(max_fan_in, max_depth, max_weight)
    limits.check()
    if not isinstance(effort, int | float | np.number) or not 0 < effort <= 1000:
        raise NeuronkitError(
            f"{setting('effort')} must be above 0 and at most 1,000, not {effort!r}."
        )
    _refuse_the_impossible(function, limits)
    searches = _Searches(function, limits, effort, progress)
    if (circuit := searches.best_within(limits)) is None:
        raise NeuronkitError(_not_found(limits, function.n_outputs))
    bound = searches.bound
    network = circuit.network(function, _remark(len(circuit), bound, limits))
    given = network.run(input_rows(function.n_inputs)).outputs.T
    if ((given != function.values) & function.care).any() or not limits.allow(network):
        raise RuntimeError("The network failed its check. This is a fault in neuronkit.")
    return Synthesis(network, len(circuit) == bound, bound)


def _refuse_the_impossible(function: BooleanFunction, limits: Limits) -> None:
    if limits.max_depth is None:
        return
    fan_in, depth = limits.max_fan_in, min(limits.max_depth, function.n_inputs)
    for at, target in enumerate(targets_of(function)):
        name, support = function.output_names[at], target.support_size(function.n_inputs)
        if fan_in and support > (reach := int(fan_in) ** int(depth)):
            raise NeuronkitError(
                f'No network with {limits} exists: "{name}" depends on {support} inputs, and only '
                f"{reach} can reach it. Raise {setting('max_depth')} or {setting('max_fan_in')}."
            )
        if depth == 1 and minimal_neuron(function.output(at)).proof:
            raise NeuronkitError(
                f'No network of depth 1 exists, since no single neuron computes "{name}". '
                f"Raise {setting('max_depth')}."
            )


def _not_found(limits: Limits, n_outputs: int) -> str:
    size = f"No network of up to {MAX_NEURONS:,} neurons was found"
    if not limits.given:
        return f"{size}, and that is the limit. Pick fewer outputs with {setting('outputs')}."
    fix = f"Raise {' or '.join(map(setting, limits.given))}"
    if n_outputs > 1:
        fix += f", or pick fewer outputs with {setting('outputs')}"
    return f"{size} with {limits}, though one may exist. {fix}."


def _remark(size: int, bound: int, limits: Limits) -> str:
    rival = f"network with {limits}" if limits.given else "network"
    if size == bound:
        return f"Checked on every input. Proven minimal: no {rival} has fewer neurons."
    least = counted(bound, "neuron")
    return f"Checked on every input. Not proven minimal: any {rival} needs at least {least}."


class _Searches:
    """The searches under each subset of the limits, loosest first.

    A limit changes the path of a heuristic search even where the best network is well within it.
    So a search under a limit is run only if the results without it break it.
    """

    def __init__(
        self, function: BooleanFunction, limits: Limits, effort: float, progress: Progress | None
    ) -> None:
        self.n_inputs, self.effort, self.progress = function.n_inputs, effort, progress
        self.targets = list(dict.fromkeys(targets_of(function)))
        self.results: dict[Limits, Circuit | None] = {}
        self.optional = list(limits.given)
        if (limits.max_fan_in or math.inf) <= self.n_inputs and _is_noise(
            self.n_inputs, self.targets
        ):
            # Its unlimited networks always have wide gates, so there is no need to build them.
            self.optional.remove("max_fan_in")
        # Enough for a search in which most stages use all that they may.
        self.work_each = int(5 * _STAGE_WORK + _COVERING + effort * (_GROWING + _SHRINKING))
        self.n_searched = 0
        self.bound = _gathering_bound(self.n_inputs, self.targets, limits)

    def best_within(self, limits: Limits) -> Circuit | None:
        if limits not in self.results:
            names = [name for name in self.optional if name in limits.given]
            looser = [self.best_within(limits.without(name)) for name in names]
            found = [circuit for circuit in looser if circuit is not None]
            if allowed := list(filter(limits.allow, found)):
                best = min(allowed, key=lambda one: (len(one), one.depth, one.largest_weight))
                self.results[limits] = best
            else:
                # Where every looser search failed, a tighter one is not worth the wait.
                self.results[limits] = self._search(limits) if found or not looser else None
        return self.results[limits]

    def _search(self, limits: Limits) -> Circuit | None:
        context = Context(self.n_inputs, self.targets, limits, self.work_each, self._report)
        search = _Search(context)
        search.run(self.effort)
        self.bound = max(self.bound, search.bound)
        if search.best is not None:
            with context.budget(_STAGE_WORK):
                reduce_weights(context, search.best)
        self.n_searched += 1
        return None if search.best is None else search.best.swept(self.targets)

    def _report(self, done: int, total: int) -> None:
        if self.progress:
            self.progress(self.n_searched * total + done, total << len(self.optional))


class _Search:
    """`best` is the smallest circuit so far within the limits, and `bound` a floor for its size."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.best: Circuit | None = None
        self.methods = {with_diagram: _STAGE_WORK, with_lookup: _STAGE_WORK, with_cover: _COVERING}
        settled = PartialCircuit(context, Circuit(context.n_inputs))
        with context.budget(_STAGE_WORK):
            settled.add_single_gates()
        self.settled, self.bound = settled.circuit, _lower_bound(settled)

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
        if context.limits.max_depth == 1:
            return
        for digits in (context.targets, context.targets[::-1]):
            if not self.done:
                self._offer(polynomial_circuit(context, digits, min(self.most_gates, _MOST_TERMS)))
        if self.done:
            return
        seeded = self._with_patterns()
        self._offer(seeded)
        if any(
            _is_noise(context.n_inputs, [one], _MOST_NOISE) for one in seeded.unmet(context.targets)
        ):
            self._offer(with_lookup(context, seeded, self.most_gates))
            if self.best is None:
                return
        if _looks_random(context, seeded):
            self._offer(with_lookup(context, seeded, self.most_gates))
            if self.best is None and context.limits.given:
                # A look-up is wide and three deep. A diagram is narrow, and a cover shallow.
                method = with_cover if context.limits.max_depth else with_diagram
                self.methods = {method: self.methods[method]}
                self._complete(seeded)
            return
        self._complete(seeded)
        if self.best is None and context.limits.max_depth and len(seeded):
            # A gate that is already there may be too deep for the gates that would reuse it.
            self._complete(Circuit(context.n_inputs))
        if self.best is None and _is_noise(context.n_inputs, context.targets):
            return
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
        if len(circuit) <= self.most_gates and self.context.limits.allow(circuit):
            self.best = circuit

    def _with_patterns(self) -> Circuit:
        context, limits, seeded = self.context, self.context.limits, self.settled
        with context.budget(_STAGE_WORK):
            for target in context.targets:
                patterns = find_patterns(context, target) if seeded.unmet([target]) else []
                # A longer period takes more gates, but fewer levels and smaller weights.
                tried = patterns if limits.max_depth or limits.max_weight else patterns[:1]
                circuits = []
                for pattern in tried:
                    if pattern.size <= context.n_inputs:
                        context.spend(pattern.size * context.n_inputs * 2**context.n_inputs)
                        circuits.append(seeded.copy())
                        pattern.add_to(circuits[-1], context)
                seeded = min(filter(limits.allow, circuits), key=len, default=seeded)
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
    """Whether the missing outputs are large tables that do not compress, where search is futile."""
    missing = circuit.unmet(context.targets)[:_COMPRESSED_OUTPUTS]
    size = len(missing) * 2**context.n_inputs
    return (
        size > 0
        and context.n_inputs >= 13
        and _compressed_bits(context.n_inputs, missing) > 0.9 * size
    )


def _is_noise(n_inputs: int, targets: Sequence[OnOff], least_bits: float = _LEAST_NOISE) -> bool:
    """Whether full tables, each with this much entropy, compress no better than biased coins."""
    n_rows, targets = 2**n_inputs, targets[:_COMPRESSED_OUTPUTS]
    if any((target.on | target.off).bit_count() < n_rows for target in targets):
        return False
    counts = [rows.bit_count() for target in targets for rows in target if rows]
    entropy = sum(count * math.log2(n_rows / count) for count in counts)
    return (
        entropy > least_bits * len(targets) and _compressed_bits(n_inputs, targets) > 0.9 * entropy
    )


def _compressed_bits(n_inputs: int, targets: Sequence[OnOff]) -> int:
    data = b"".join(target.on.to_bytes(2**n_inputs // 8 + 1) for target in targets)
    return 8 * len(zlib.compress(data))


def _gathering_bound(n_inputs: int, targets: Sequence[OnOff], limits: Limits) -> int:
    """Each neuron brings at most fan-in - 1 more inputs to bear on an output."""
    if limits.max_fan_in is None:
        return 0
    widest = max((target.support_size(n_inputs) for target in targets), default=0)
    return max(0, math.ceil((widest - 1) / (limits.max_fan_in - 1)))


def _lower_bound(settled: PartialCircuit) -> int:
    """The fewest neurons that any network can have. `settled` has only single-gate outputs."""
    context = settled.context
    # No neuron can give two of these, and no input can give one.
    apart: list[OnOff] = []
    for target in Circuit(context.n_inputs).unmet(context.targets):
        if all(target.on & other.off or target.off & other.on for other in apart):
            apart.append(target)
    gathering = _gathering_bound(context.n_inputs, apart, context.limits)
    return max(len(apart) + _needs_hidden_neuron(settled, apart), gathering)


def _needs_hidden_neuron(settled: PartialCircuit, apart: list[OnOff]) -> bool:
    """Whether there is a proof that the outputs `apart` cannot be the only neurons.

    If they were, the first missing one would be a gate over the inputs and those already built.
    """
    missing = [target for target in apart if target in settled.missing]
    built = [target for target in apart if target not in missing]
    if not missing or len(missing) * (len(settled.sources.bits) - 1) > _LARGEST_PROOF:
        return False
    # With don't-cares of its own, a built output could be another signal than the one tried.
    if any(target.on | target.off != settled.context.cared for target in built):
        return False
    return all(_is_inseparable(settled, target) for target in missing)


def _is_inseparable(settled: PartialCircuit, target: OnOff) -> bool:
    """Checked in exact arithmetic."""
    signs = settled.context.signs(target)
    rows, fires = settled.sources.bits[1:].T[signs != 0], signs[signs != 0] > 0
    found = solve_margins(rows.astype(np.float64), fires)
    names = tuple(map(str, range(rows.shape[1])))
    return isinstance(found, Conflict) and exact_proof(rows, fires, found.rows, names) is not None
