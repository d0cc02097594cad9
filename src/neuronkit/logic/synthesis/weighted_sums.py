"""Outputs that are read off one weighted sum: periodic patterns, and digits of a polynomial.

Long division takes one gate per binary digit of a sum (Kautz, 1961). A symmetric function, or one
bit of an addition, is a pattern along a sum of the inputs: its period is divided out, and each
interval of 1s then costs one gate (Minnick, 1961). The outputs of a multiplier are the digits of a
short polynomial, with one gate per product term. For one output that is its Reed-Muller form.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, product
from typing import NamedTuple, TypeAlias

import numpy as np

from neuronkit.core.arrays import IntArray
from neuronkit.logic.boolean_function import packed, unpacked
from neuronkit.logic.synthesis.context import Context
from neuronkit.logic.synthesis.netlist import MAX_WEIGHT, Circuit, Gate, OnOff, Rows, gate_of

Weights: TypeAlias = Mapping[Rows, int]
# Some inputs, by position, each turned on (1) or off (-1).
_Move: TypeAlias = Mapping[int, int]
# The periods tried. Each costs a pass over the sums, and long odd ones are rare.
_PERIODS = sorted({*range(2, 257), *(2**power for power in range(17))})


def _add_division(
    circuit: Circuit, weights: Weights, lowest: int, n_levels: int, divisor: int
) -> tuple[list[Rows], Weights]:
    """The digits of (sum - lowest) // divisor, lowest first, and the weights of what is left.

    This is long division: each digit is one neuron, which reads the sum and the digits above it.
    """
    digits: list[Rows] = []
    for place in reversed(range(((n_levels - 1) // divisor).bit_length())):
        digits.insert(0, circuit.add(Gate(weights, lowest + (divisor << place))))
        terms = [*weights, digits[0]], [*weights.values(), -(divisor << place)]
        weights = gate_of(*terms, 0).weights
    return digits, weights


def _counter_size(context: Context, fan_in: int, largest_weight: int) -> int:
    """The terms per parallel counter, where dividing a sum directly would pass the limits.

    0 if it would not, or if the limits rule out even a half adder.
    """
    if fan_in <= context.max_fan_in and largest_weight <= context.max_weight:
        return 0
    # A counter's lowest digit reads its terms and its higher digits.
    counts = range(2, min(64, 2 << context.max_weight.bit_length() - 1))
    return max((n for n in counts if n + n.bit_length() - 1 <= context.max_fan_in), default=0)


def _add_counting(
    circuit: Circuit, weights: Weights, constant: int, n_digits: int, most_terms: int
) -> list[Rows]:
    """The lowest digits of sum + constant, by parallel counters in columns (Dadda, 1965)."""
    # A term is a signal and a sign. -1 stands for the signal's opposite, and 0 for a constant 1.
    constant += sum(weight for weight in weights.values() if weight < 0)
    terms = [(signal, 1 if weight > 0 else -1, abs(weight)) for signal, weight in weights.items()]
    columns = [
        [(signal, sign) for signal, sign, size in [*terms, (0, 0, constant)] if size >> place & 1]
        for place in range(n_digits)
    ]
    for place, column in enumerate(columns):
        while len(column) > 1 or (column and column[0][1] < 1):
            signals, signs = zip(*column[:most_terms], strict=True)
            del column[:most_terms]
            group, lowest = gate_of(signals, signs, 0).weights, signs.count(1) - len(signs)
            digits, _ = _add_division(circuit, group, lowest, len(signs) + 1, 1)
            for higher, digit in zip(columns[place:], digits, strict=False):
                higher.append((digit, 1))
    return [column[0][0] if column else circuit.add(Gate({}, 1)) for column in columns]


class Pattern(NamedTuple):
    """A function of (sum - `lowest`) modulo `period`, which flips at each of `changes`."""

    weights: Mapping[Rows, int]
    lowest: int
    n_levels: int
    period: int
    starts_on: bool
    changes: Sequence[int]

    @property
    def size(self) -> int:
        return ((self.n_levels - 1) // self.period).bit_length() + len(self.changes) // 2 + 1

    def add_to(self, circuit: Circuit, context: Context) -> None:
        """A sum past the limits is first counted in binary. The caller checks the result."""
        top_digit = 1 << ((self.n_levels - 1) // self.period).bit_length() >> 1
        largest = max([self.period * top_digit, *map(abs, self.weights.values())])
        if not (counter := _counter_size(context, len(self.weights) + self.size - 1, largest)):
            return self._add(circuit)
        n_levels = self.period if self.period.bit_count() == 1 else self.n_levels
        n_digits = (n_levels - 1).bit_length()
        digits = _add_counting(circuit, self.weights, -self.lowest, n_digits, counter)
        weights = gate_of(digits, [1 << place for place in range(n_digits)], 0).weights
        return self._replace(weights=weights, lowest=0, n_levels=n_levels)._add(circuit)

    def _add(self, circuit: Circuit) -> None:
        _, rest = _add_division(circuit, self.weights, self.lowest, self.n_levels, self.period)
        rises = [*self.changes[::2], self.period]
        # Passing the end of a stretch sets the sum back, so that the next begins where it began.
        falls = [circuit.add(Gate(rest, self.lowest + fall)) for fall in self.changes[1::2]]
        setbacks = -np.diff(rises)[: len(falls)]
        gate = gate_of([*rest, *falls], [*rest.values(), *setbacks], self.lowest + rises[0])
        circuit.add(gate.negated() if self.starts_on else gate)


def find_patterns(context: Context, target: OnOff) -> list[Pattern]:
    """Smallest first, along the sum that its symmetries imply and the inputs as a number."""
    circuit = Circuit(context.n_inputs)
    context.spend(2e6 + 400 * 2**context.n_inputs)
    weights, place = _implied_weights(circuit, target)
    patterns = (
        pattern
        for line in (weights, place, np.where(place, place.max() // place.clip(1), 0))
        for pattern in _patterns(circuit, gate_of(circuit.inputs, line, 0).weights, target)
    )
    return sorted(patterns, key=lambda pattern: pattern.size)


def _patterns(circuit: Circuit, weights: Mapping[Rows, int], target: OnOff) -> Iterator[Pattern]:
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


def _implied_weights(circuit: Circuit, target: OnOff) -> tuple[IntArray, IntArray]:
    """Weights under which the moves that never change the answer do not change the sum either.

    Swapping two inputs makes their weights equal, and a carry makes one the sum of two others.
    The second result gives the inputs that matter their place values in a binary number.
    """
    used = [
        at
        for at, sensitive_rows in enumerate(target.sensitive_rows(circuit.n_inputs))
        if sensitive_rows
    ]
    place = np.zeros(circuit.n_inputs, np.int64)
    place[used] = 1 << np.arange(len(used))
    # Its lines span the weights that are still possible.
    basis = np.eye(circuit.n_inputs, dtype=np.int64)[used]
    pairs, triples = list(combinations(used, 2)), combinations(used, 3)
    swaps, joint = (
        [
            move
            for one, other in pairs
            if _is_symmetry(circuit, target, move := {one: 1, other: sign})
        ]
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
            if changes.any() and _is_symmetry(circuit, target, move):
                pivot = np.flatnonzero(changes)[0]
                lines = np.delete(
                    basis * changes[pivot] - np.outer(changes, basis[pivot]), pivot, 0
                )
                if lines[:, used].any(axis=0).all():
                    basis = lines // np.gcd.reduce(lines, axis=1, keepdims=True)
    weights = basis.sum(axis=0)
    return weights if weights.sum() >= 0 else -weights, place


def _is_symmetry(circuit: Circuit, target: OnOff, move: _Move) -> bool:
    """Whether making the move never changes the target's answer."""
    starts, distance = circuit.all_rows, 0
    for at, direction in move.items():
        starts &= circuit.inputs[at] ^ circuit.all_rows if direction > 0 else circuit.inputs[at]
        distance += direction << (circuit.n_inputs - 1 - at)
    # A move's first input is its most significant and turns on, so the distance is positive.
    return not starts & (target.on & target.off >> distance | target.off & target.on >> distance)


def polynomial_circuit(
    context: Context, digits: Sequence[OnOff], most_gates: int
) -> Circuit | None:
    """`digits` are the outputs, lowest first. None if that takes too many gates."""
    n_inputs, modulus = context.n_inputs, 2 ** len(digits)
    if modulus * most_gates > MAX_WEIGHT:
        return None
    lines = unpacked([digit.on for digit in digits], n_inputs)
    factors = (1 << np.arange(len(digits))) @ lines
    # The Möbius transform: afterwards, entry r multiplies the inputs that are 1 in row r.
    for place in range(n_inputs):
        halves = factors.reshape(-1, 2, 1 << place)
        halves[:, 1] -= halves[:, 0]
    factors %= modulus
    constant, factors[0] = int(factors[0]), 0
    factors[factors > modulus // 2] -= modulus
    terms = np.flatnonzero(factors)
    if np.count_nonzero(terms & (terms - 1)) + len(digits) > most_gates:
        return None
    circuit, weights = Circuit(n_inputs), {}
    for term in terms.tolist():
        inputs = [signal for at, signal in enumerate(reversed(circuit.inputs)) if term >> at & 1]
        weights[circuit.add(Gate(dict.fromkeys(inputs, 1), len(inputs)))] = int(factors[term])
    sums = circuit.sums(weights)
    lowest = int(sums.min()) - (int(sums.min()) + constant) % modulus
    n_levels = max(int(sums.max()) - lowest + 1, modulus)
    top_digit = 1 << (n_levels - 1).bit_length() >> 1
    if counter := _counter_size(context, len(weights) + len(digits) - 1, top_digit):
        _add_counting(circuit, weights, constant, len(digits), counter)
    else:
        _add_division(circuit, weights, lowest, n_levels, 1)
    return circuit
