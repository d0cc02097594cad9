"""Two layers: each output is the or of some gates, or its opposite. Outputs share those gates.

Each gate starts as a single row, grows into an and of inputs, and is then bent into any threshold
gate that takes in more rows. This suits large functions that were written as sums of products.
"""

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import accumulate
from operator import or_
from typing import NamedTuple

import numpy as np

from neuronkit.logic.cubes import first_row, rows_where_set, unpacked
from neuronkit.logic.synthesis.circuit import Circuit, Gate, Rows, Target, gate_of
from neuronkit.logic.synthesis.moves import climbed
from neuronkit.logic.synthesis.workbench import Workbench

# Each gate is the best of this many grown from random rows.
_SEEDS = 3
_TRIAL_CUBES = 16
# Terms that turn out to be needless are dropped at the end, so a cover may run over at first.
_OVERRUN = 1.5


class _Term(NamedTuple):
    rows: Rows
    gate: Gate


def with_cover(bench: Workbench, circuit: Circuit, most_gates: int) -> Circuit | None:
    """The circuit with its missing outputs added, or None if that takes far too many gates."""
    targets = circuit.unmet(bench.targets)
    flips = [_is_simpler_negated(bench, target) for target in targets]
    sides = [
        Target(target.off, target.on) if flip else target
        for target, flip in zip(targets, flips, strict=True)
    ]
    left = {side: side.on for side in sides if side.on}
    terms: list[_Term] = []
    while left:
        if len(circuit) + len(terms) + len(targets) > _OVERRUN * most_gates:
            return None
        term = _widened(bench, _best_cube(bench, left), left)
        terms.append(term)
        for side in _served(term.rows, left):
            left[side] &= ~term.rows
        left = {side: rows for side, rows in left.items() if rows}
    circuit = circuit.copy()
    for side, flip in zip(sides, flips, strict=True):
        signals = [_add_term(circuit, term, bench.max_fan_in) for term in _needed(terms, side)]
        gate = _joined(circuit, dict.fromkeys(signals, 1), bench.max_fan_in, every=False)
        circuit.add(gate.negated() if flip else gate)
    return circuit


def _is_simpler_negated(bench: Workbench, target: Target) -> bool:
    """Covers both sides in step, until one is done or it is plain which is ahead."""
    opposite = Target(target.off, target.on)
    left = {target: target.on, opposite: opposite.on}
    for _ in range(_TRIAL_CUBES):
        if all(left.values()):
            for side, rows in left.items():
                left[side] &= ~_cube(bench, left, _random_row(bench, rows)).rows
    return left[target].bit_count() > left[opposite].bit_count()


def _best_cube(bench: Workbench, left: dict[Target, Rows]) -> _Term:
    rows = next(iter(left.values()))
    cubes = (_cube(bench, left, _random_row(bench, rows)) for _ in range(_SEEDS))
    return max(cubes, key=lambda cube: _gain(cube.rows, left))


def _random_row(bench: Workbench, rows: Rows) -> int:
    start = int(bench.random.integers(rows.bit_length()))
    return start + first_row(rows >> start)


def _cube(bench: Workbench, left: dict[Target, Rows], row: int) -> _Term:
    """Drop the conditions on inputs one by one, each time the one that gains most."""
    left = {side: rows for side, rows in left.items() if rows >> row & 1}
    rows, gain, steps = 1 << row, len(left), [1 << place for place in range(bench.n_inputs)]
    open_steps = bench.random.permutation(steps).tolist()
    while open_steps:
        bench.spend(len(open_steps) * (1 + len(left)) * (1000 + 2**bench.n_inputs / 12))
        wider = {step: rows | (rows >> step if row & step else rows << step) for step in open_steps}
        gains = {step: _gain(cube, left) for step, cube in wider.items()}
        open_steps = [step for step in open_steps if gains[step] >= gain]
        if open_steps:
            best = max(open_steps, key=gains.__getitem__)
            rows, gain = wider[best], gains[best]
            open_steps.remove(best)
            steps.remove(best)
    inputs = rows_where_set(bench.n_inputs)
    weights = {inputs[-step.bit_length()]: 1 if row & step else -1 for step in steps}
    return _Term(rows, Gate(weights, (row & sum(steps)).bit_count()))


def _served(rows: Rows, left: dict[Target, Rows]) -> list[Target]:
    return [side for side in left if not rows & side.off]


def _gain(rows: Rows, left: dict[Target, Rows]) -> int:
    return sum((rows & left[side]).bit_count() for side in _served(rows, left))


def _widened(bench: Workbench, cube: _Term, left: dict[Target, Rows]) -> _Term:
    if len(cube.gate.weights) > bench.max_fan_in:
        return cube
    served = [side for side in _served(cube.rows, left) if cube.rows & left[side]]
    wanted = reduce(or_, (left[side] for side in served))
    barred = reduce(or_, (side.off for side in served))
    inputs = rows_where_set(bench.n_inputs)
    bits = unpacked([wanted, barred, *inputs], bench.n_inputs)
    gains = np.where(bits[1], -(2.0**bench.n_inputs), bits[0])
    start = np.array([0, *(8.0 * cube.gate.weights.get(signal, 0) for signal in inputs)])
    bias, *weights = climbed(bench, bits[1:], gains, start, np.arange(1, len(start))).tolist()
    gate = gate_of(inputs, weights, -bias)
    return max(cube, _Term(bench.fires(gate), gate), key=lambda term: _gain(term.rows, left))


def _needed(terms: Sequence[_Term], side: Target) -> list[_Term]:
    """The terms that fit this side, less those whose rows the others cover."""
    usable = [term for term in terms if term.rows & side.on and not term.rows & side.off]
    earlier = list(accumulate((term.rows for term in usable), or_, initial=0))
    needed, covered = [], 0
    for at in reversed(range(len(usable))):
        if side.on & ~(earlier[at] | covered):
            needed.append(usable[at])
            covered |= usable[at].rows
    return needed


def _add_term(circuit: Circuit, term: _Term, max_fan_in: int) -> Rows:
    """Only a plain and can be too wide."""
    if len(term.gate.weights) > max_fan_in and term.rows not in circuit:
        return circuit.add(_joined(circuit, term.gate.weights, max_fan_in, every=True), term.rows)
    return circuit.add(term.gate, term.rows)


def _joined(circuit: Circuit, signs: Mapping[Rows, int], max_fan_in: int, *, every: bool) -> Gate:
    """The and, or the or, of signals and their opposites. A tree is added where it is too wide."""
    items = list(signs.items())
    while True:
        group, items = dict(items[:max_fan_in]), items[max_fan_in:]
        n_opposites = list(group.values()).count(-1)
        gate = Gate(group, (len(group) if every else 1) - n_opposites)
        if not items:
            return gate
        items.append((circuit.add(gate), 1))
