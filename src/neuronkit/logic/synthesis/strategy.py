"""The order in which the methods are tried, and how much work each may take."""

import zlib

from neuronkit.logic.synthesis.bounds import lower_bound
from neuronkit.logic.synthesis.circuit import MAX_WEIGHT, Circuit
from neuronkit.logic.synthesis.cover import with_cover
from neuronkit.logic.synthesis.diagram import with_diagram
from neuronkit.logic.synthesis.draft import Draft
from neuronkit.logic.synthesis.growth import growing
from neuronkit.logic.synthesis.lookup import with_lookup
from neuronkit.logic.synthesis.merging import merge
from neuronkit.logic.synthesis.patterns import find_pattern
from neuronkit.logic.synthesis.polynomials import polynomial_circuit
from neuronkit.logic.synthesis.shrinking import shrinking
from neuronkit.logic.synthesis.workbench import Workbench

MAX_NEURONS = 3000
# Allowances of work. Those for growing and shrinking scale with the effort.
STAGE_WORK = 3e9
_COVERING = 9e9
_GROWING = 6e9
_SHRINKING = 6e9
# Per input and gate: how many fresh starts in a row may fail.
_FRESH_STARTS = 0.5
# Other methods beat a longer polynomial, and a fit over a larger circuit takes too long.
_MOST_TERMS = 500
_LARGEST_SHRUNK = 500


def most_work(effort: float) -> float:
    """Enough for a search in which most stages use all that they may."""
    return 5 * STAGE_WORK + _COVERING + effort * (_GROWING + _SHRINKING)


class Search:
    """`best` is the smallest circuit so far within the limits, and `bound` a floor for its size."""

    def __init__(self, bench: Workbench) -> None:
        self.bench = bench
        self.best: Circuit | None = None
        self.methods = {with_diagram: STAGE_WORK, with_lookup: STAGE_WORK, with_cover: _COVERING}
        settled = Draft(bench, Circuit(bench.n_inputs))
        with bench.allowing(STAGE_WORK):
            settled.settle()
        self.settled, self.bound = settled.circuit, lower_bound(settled)

    @property
    def most_gates(self) -> int:
        """The largest size that would be an improvement."""
        return MAX_NEURONS if self.best is None else len(self.best) - 1

    @property
    def done(self) -> bool:
        return self.most_gates < self.bound

    def run(self, effort: float) -> None:
        bench = self.bench
        self._offer(self.settled)
        for digits in (bench.targets, bench.targets[::-1]):
            if not self.done:
                self._offer(polynomial_circuit(bench, digits, min(self.most_gates, _MOST_TERMS)))
        if self.done:
            return
        seeded = self._with_patterns()
        self._offer(seeded)
        if _looks_random(bench, seeded):
            self._offer(with_lookup(bench, seeded, self.most_gates))
            if self.best is None and bench.max_fan_in < MAX_NEURONS:
                self.methods = {with_diagram: STAGE_WORK}
                self._complete(seeded)
            return
        self._complete(seeded)
        starts = [seeded, self.settled] if len(seeded) > len(self.settled) else [seeded]
        for start in starts:
            self._grow(start, effort * _GROWING / len(starts))
        if self.best is not None and len(self.best) <= _LARGEST_SHRUNK:
            # Small functions have few circuits to find, so their search gives up soon.
            patience = round(effort * _FRESH_STARTS * bench.n_inputs * len(self.best))
            with bench.allowing(effort * _SHRINKING * min(1, 2**bench.n_inputs / 128)):
                smaller = shrinking(bench, self.best, patience)
                while not self.done and (found := next(smaller, None)) is not None:
                    self._offer(found)

    def _offer(self, circuit: Circuit | None) -> None:
        if circuit is None or circuit.unmet(self.bench.targets):
            return
        circuit = circuit.swept(self.bench.targets)
        if len(circuit) <= self.most_gates and self._is_allowed(circuit):
            self.best = circuit

    def _is_allowed(self, circuit: Circuit) -> bool:
        return circuit.fan_in <= self.bench.max_fan_in and circuit.largest_weight <= MAX_WEIGHT

    def _with_patterns(self) -> Circuit:
        bench, seeded = self.bench, self.settled
        with bench.allowing(STAGE_WORK):
            for target in bench.targets:
                pattern = find_pattern(bench, target) if seeded.unmet([target]) else None
                if pattern and pattern.size <= bench.n_inputs:
                    extended = seeded.copy()
                    pattern.add_to(extended, bench.max_fan_in)
                    seeded = extended if self._is_allowed(extended) else seeded
        return seeded

    def _complete(self, start: Circuit) -> None:
        """Add the missing outputs by each of the methods that need no search."""
        for method, work in self.methods.copy().items():
            if self.done or not start.unmet(self.bench.targets):
                return
            # One that runs out of work is not tried again.
            circuit, self.methods[method] = None, 0
            with self.bench.allowing(work):
                circuit = method(self.bench, start, self.most_gates)
                self.methods[method] = work
            if circuit is not None:
                with self.bench.allowing(STAGE_WORK / 2):
                    merge(self.bench, circuit)
                self._offer(circuit)

    def _grow(self, start: Circuit, work: float) -> None:
        if self.done:
            return
        grown, targets = start, self.bench.targets
        with self.bench.allowing(work):
            for circuit in growing(self.bench, start, self.most_gates):
                grown = circuit
        self._offer(grown)
        if len(grown.unmet(targets)) < len(start.unmet(targets)):
            self._complete(grown.swept(targets))


def _looks_random(bench: Workbench, circuit: Circuit) -> bool:
    """On a large table that does not compress, searching is a waste of time."""
    missing = circuit.unmet(bench.targets)
    data = b"".join(target.on.to_bytes(2**bench.n_inputs // 8 + 1) for target in missing[:64])
    return bench.n_inputs >= 13 and len(zlib.compress(data)) > 0.9 * len(data) > 0
