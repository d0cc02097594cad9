"""Neurons that give the binary digits of a weighted sum of signals."""

from collections.abc import Mapping
from typing import TypeAlias

from neuronkit.logic.synthesis.circuit import Circuit, Gate, Rows, gate_of

Weights: TypeAlias = Mapping[Rows, int]
# Adding two signals takes neurons that read three.
LEAST_COUNTING_FAN_IN = 3


def add_division(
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


def add_counting(
    circuit: Circuit, weights: Weights, constant: int, n_digits: int, max_fan_in: int
) -> list[Rows]:
    """The lowest digits of sum + constant, by narrow neurons that add up column by column."""
    most_terms = max(
        count for count in range(2, 64) if count + count.bit_length() - 1 <= max_fan_in
    )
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
            digits, _ = add_division(circuit, group, lowest, len(signs) + 1, 1)
            for higher, digit in zip(columns[place:], digits, strict=False):
                higher.append((digit, 1))
    return [column[0][0] if column else circuit.add(Gate({}, 1)) for column in columns]
