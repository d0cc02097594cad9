"""Outputs that are a pattern along one weighted sum of the inputs.

Symmetric functions are, and so is any one bit of a sum. Each repeat of the pattern is taken off
the sum by long division, one neuron per binary digit. Then each stretch of 1s costs one neuron.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, product
from typing import NamedTuple, TypeAlias

import numpy as np

from neuronkit.core.arrays import IntArray
from neuronkit.logic.cubes import packed, unpacked
from neuronkit.logic.synthesis.circuit import Circuit, Gate, Rows, Target, gate_of
from neuronkit.logic.synthesis.digits import LEAST_COUNTING_FAN_IN, add_counting, add_division
from neuronkit.logic.synthesis.workbench import Workbench

# Some inputs, by position, each turned on (1) or off (-1).
_Move: TypeAlias = Mapping[int, int]
_PERIODS = sorted({*range(2, 257), *(2**power for power in range(17))})


class Pattern(NamedTuple):
    """The answer flips at each change, as the sum less `lowest` goes round the period."""

    weights: Mapping[Rows, int]
    lowest: int
    n_levels: int
    period: int
    starts_on: bool
    changes: Sequence[int]

    @property
    def size(self) -> int:
        return ((self.n_levels - 1) // self.period).bit_length() + len(self.changes) // 2 + 1

    def add_to(self, circuit: Circuit, max_fan_in: int) -> None:
        """A sum that is too wide is first counted out in binary, which may be too wide still."""
        if not LEAST_COUNTING_FAN_IN <= max_fan_in < len(self.weights) + self.size - 1:
            return self._add(circuit)
        n_levels = self.period if self.period.bit_count() == 1 else self.n_levels
        n_digits = (n_levels - 1).bit_length()
        digits = add_counting(circuit, self.weights, -self.lowest, n_digits, max_fan_in)
        weights = gate_of(digits, [1 << place for place in range(n_digits)], 0).weights
        return self._replace(weights=weights, lowest=0, n_levels=n_levels)._add(circuit)

    def _add(self, circuit: Circuit) -> None:
        _, rest = add_division(circuit, self.weights, self.lowest, self.n_levels, self.period)
        rises = [*self.changes[::2], self.period]
        # Passing the end of a stretch sets the sum back, so that the next begins where it began.
        falls = [circuit.add(Gate(rest, self.lowest + fall)) for fall in self.changes[1::2]]
        setbacks = -np.diff(rises)[: len(falls)]
        gate = gate_of([*rest, *falls], [*rest.values(), *setbacks], self.lowest + rises[0])
        circuit.add(gate.negated() if self.starts_on else gate)


def find_pattern(bench: Workbench, target: Target) -> Pattern | None:
    """The cheapest over a few sums: the one its symmetries imply, and the inputs as a number."""
    circuit = Circuit(bench.n_inputs)
    bench.spend(2e6 + 400 * 2**bench.n_inputs)
    weights, place = _implied_weights(circuit, target)
    patterns = (
        pattern
        for line in (weights, place, np.where(place, place.max() // place.clip(1), 0))
        for pattern in _patterns(circuit, gate_of(circuit.inputs, line, 0).weights, target)
    )
    return min(patterns, key=lambda pattern: pattern.size, default=None)


def _patterns(circuit: Circuit, weights: Mapping[Rows, int], target: Target) -> Iterator[Pattern]:
    if sum(map(abs, weights.values())) >= 2**circuit.n_inputs:
        return
    sums = circuit.sums(weights).astype(np.int64)
    lowest, n_levels = int(sums.min()), int(np.ptp(sums)) + 1
    on, off = (
        np.bincount(sums[rows] - lowest, minlength=n_levels) > 0
        for rows in unpacked(target, circuit.n_inputs)
    )
    if (on & off).any():
        return
    on_levels, off_levels = packed(on), packed(off)
    for period in [n_levels, *_PERIODS]:
        if (
            period > n_levels
            or on_levels & off_levels >> period
            or off_levels & on_levels >> period
        ):
            continue
        ons, offs = (np.bincount(np.flatnonzero(at) % period, minlength=period) for at in (on, off))
        known = np.flatnonzero(ons + offs)
        if len(known) and not (ons * offs).any():
            answers = ons[known] > 0
            changes = known[1:][np.diff(answers)].tolist()
            yield Pattern(weights, lowest, n_levels, period, bool(answers[0]), changes)


def _implied_weights(circuit: Circuit, target: Target) -> tuple[IntArray, IntArray]:
    """Weights under which the moves that never change the answer do not change the sum either.

    Swapping two inputs makes their weights equal, and a carry makes one the sum of two others.
    The second result gives the inputs that matter their place values in a binary number.
    """
    used = [at for at, edges in enumerate(target.edges(circuit.n_inputs)) if edges]
    place = np.zeros(circuit.n_inputs, np.int64)
    place[used] = 1 << np.arange(len(used))
    # Its lines span the weights that are still possible.
    basis = np.eye(circuit.n_inputs, dtype=np.int64)[used]
    pairs, triples = list(combinations(used, 2)), combinations(used, 3)
    swaps, joint = (
        [move for one, other in pairs if _is_idle(circuit, target, move := {one: 1, other: sign})]
        for sign in (-1, 1)
    )
    carries = (
        dict(zip(triple, (1, *signs), strict=True))
        for triple in (triples if swaps or joint else ())
        for signs in product((1, -1), repeat=2)
    )
    for moves in (swaps, carries, joint):
        for move in moves:
            if len(basis) < 2:
                break
            changes = basis[:, list(move)] @ list(move.values())
            if changes.any() and _is_idle(circuit, target, move):
                pivot = np.flatnonzero(changes)[0]
                lines = np.delete(
                    basis * changes[pivot] - np.outer(changes, basis[pivot]), pivot, 0
                )
                if lines[:, used].any(axis=0).all():
                    basis = lines // np.gcd.reduce(lines, axis=1, keepdims=True)
    weights = basis.sum(axis=0)
    return weights if weights.sum() >= 0 else -weights, place


def _is_idle(circuit: Circuit, target: Target, move: _Move) -> bool:
    starts, distance = circuit.all_rows, 0
    for at, direction in move.items():
        starts &= circuit.inputs[at] ^ circuit.all_rows if direction > 0 else circuit.inputs[at]
        distance += direction << (circuit.n_inputs - 1 - at)
    # A move's first input is its most significant and turns on, so the distance is positive.
    return not starts & (target.on & target.off >> distance | target.off & target.on >> distance)
