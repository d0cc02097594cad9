"""Outputs that are the binary digits of a short polynomial of the inputs, as a product's are.

Each term that multiplies inputs is one neuron, and long division gives the digits. For a single
output, the polynomial is its exclusive-or of ands.
"""

from collections.abc import Sequence

import numpy as np

from neuronkit.logic.cubes import unpacked
from neuronkit.logic.synthesis.circuit import MAX_WEIGHT, Circuit, Gate, Target
from neuronkit.logic.synthesis.digits import LEAST_COUNTING_FAN_IN, add_counting, add_division
from neuronkit.logic.synthesis.workbench import Workbench


def polynomial_circuit(
    bench: Workbench, digits: Sequence[Target], most_gates: int
) -> Circuit | None:
    """`digits` come lowest first. None if the circuit would have too many gates."""
    n_inputs, modulus = bench.n_inputs, 2 ** len(digits)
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
    if LEAST_COUNTING_FAN_IN <= bench.max_fan_in < len(weights) + len(digits) - 1:
        add_counting(circuit, weights, constant, len(digits), bench.max_fan_in)
        return circuit
    sums = circuit.sums(weights)
    lowest = int(sums.min()) - (int(sums.min()) + constant) % modulus
    add_division(circuit, weights, lowest, max(int(sums.max()) - lowest + 1, modulus), 1)
    return circuit
