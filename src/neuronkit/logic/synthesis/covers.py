"""Shallow networks for any function: a two-level cover, and a three-level table look-up.

The cover follows Espresso's expand and irredundant steps (Brayton et al., 1984). A row is expanded
into a cube, which is then widened into any threshold gate that covers more. Outputs share these
gates, and each is the or of some of them, or its opposite. This suits sums of products.

The look-up has about twice the square root of the table's size (compare Nechiporuk, 1964). The
first inputs pick a block of the table and the others a place in it. One gate recognises each block.
For each output, one gate per place fires if that place is picked and the block has a 1 there, and
a last gate collects these. This suits functions with no structure.
"""

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import accumulate
from operator import or_
from typing import NamedTuple

import numpy as np

from neuronkit.core.arrays import BoolArray
from neuronkit.logic.boolean_function import first_row, rows_where_set, unpacked
from neuronkit.logic.synthesis.context import Context
from neuronkit.logic.synthesis.netlist import MAX_NEURONS, Circuit, Gate, OnOff, Rows, gate_of
from neuronkit.logic.synthesis.threshold_gates import climbed

# Each gate is the best of this many cubes from random rows: a smaller cover for more time.
_SEEDS = 3
# The cubes spent on choosing whether to cover an output or its opposite.
_TRIAL_CUBES = 16
# A cover may run this far over the size to beat, since redundant terms are dropped at the end.
_OVERRUN = 1.5
# The terms from which a cover's size is forecast. Fewer give up sooner, and sometimes wrongly.
_RECENT_TERMS = 100


class _Term(NamedTuple):
    rows: Rows
    gate: Gate


def with_cover(context: Context, circuit: Circuit, most_gates: int) -> Circuit | None:
    """The circuit with its missing outputs added, or None if that takes far too many gates."""
    targets = circuit.unmet(context.targets)
    flips = [_is_simpler_negated(context, target) for target in targets]
    sides = [one.negated() if flip else one for one, flip in zip(targets, flips, strict=True)]
    left = {side: side.on for side in sides if side.on}
    terms: list[_Term] = []
    uncovered = [sum(map(int.bit_count, left.values()))]
    while left:
        size = len(circuit) + len(terms) + len(targets)
        if size > _OVERRUN * most_gates or size + _terms_to_go(uncovered) > _OVERRUN * MAX_NEURONS:
            return None
        term = _widened(context, _best_cube(context, left), left)
        terms.append(term)
        for side in _served(term.rows, left):
            left[side] &= ~term.rows
        left = {side: rows for side, rows in left.items() if rows}
        uncovered.append(sum(map(int.bit_count, left.values())))
    circuit = circuit.copy()
    for side, flip in zip(sides, flips, strict=True):
        signals = [
            _add_term(circuit, term, context.max_fan_in) for term in _irredundant(terms, side)
        ]
        gate = _and_or_tree(circuit, dict.fromkeys(signals, 1), context.max_fan_in, every=False)
        circuit.add(gate.negated() if flip else gate)
    return circuit


def _terms_to_go(uncovered: Sequence[int]) -> float:
    """At the recent rate. Later terms cover fewer rows, so the true number is larger."""
    if len(uncovered) <= _RECENT_TERMS:
        return 0
    return uncovered[-1] * _RECENT_TERMS / (uncovered[-1 - _RECENT_TERMS] - uncovered[-1])


def _is_simpler_negated(context: Context, target: OnOff) -> bool:
    """Whether a few cubes leave less of the off-set uncovered than of the on-set."""
    opposite = target.negated()
    left = {target: target.on, opposite: opposite.on}
    for _ in range(_TRIAL_CUBES):
        if all(left.values()):
            for side, rows in left.items():
                left[side] &= ~_expanded_cube(context, left, _random_row(context, rows)).rows
    return left[target].bit_count() > left[opposite].bit_count()


def _best_cube(context: Context, left: dict[OnOff, Rows]) -> _Term:
    rows = next(iter(left.values()))
    cubes = (_expanded_cube(context, left, _random_row(context, rows)) for _ in range(_SEEDS))
    return max(cubes, key=lambda cube: _gain(cube.rows, left))


def _random_row(context: Context, rows: Rows) -> int:
    start = int(context.random.integers(rows.bit_length()))
    return start + first_row(rows >> start)


def _expanded_cube(context: Context, left: dict[OnOff, Rows], row: int) -> _Term:
    """Expand a row into a cube, each time dropping the literal that covers most more."""
    left = {side: rows for side, rows in left.items() if rows >> row & 1}
    rows, gain, steps = 1 << row, len(left), [1 << place for place in range(context.n_inputs)]
    open_steps = context.random.permutation(steps).tolist()
    while open_steps:
        context.spend(len(open_steps) * (1 + len(left)) * (1000 + 2**context.n_inputs / 12))
        wider = {step: rows | (rows >> step if row & step else rows << step) for step in open_steps}
        gains = {step: _gain(cube, left) for step, cube in wider.items()}
        open_steps = [step for step in open_steps if gains[step] >= gain]
        if open_steps:
            best = max(open_steps, key=gains.__getitem__)
            rows, gain = wider[best], gains[best]
            open_steps.remove(best)
            steps.remove(best)
    inputs = rows_where_set(context.n_inputs)
    weights = {inputs[-step.bit_length()]: 1 if row & step else -1 for step in steps}
    return _Term(rows, Gate(weights, (row & sum(steps)).bit_count()))


def _served(rows: Rows, left: dict[OnOff, Rows]) -> list[OnOff]:
    return [side for side in left if not rows & side.off]


def _gain(rows: Rows, left: dict[OnOff, Rows]) -> int:
    return sum((rows & left[side]).bit_count() for side in _served(rows, left))


def _widened(context: Context, cube: _Term, left: dict[OnOff, Rows]) -> _Term:
    if len(cube.gate.weights) > context.max_fan_in:
        return cube
    served = [side for side in _served(cube.rows, left) if cube.rows & left[side]]
    wanted = reduce(or_, (left[side] for side in served))
    barred = reduce(or_, (side.off for side in served))
    inputs = rows_where_set(context.n_inputs)
    bits = unpacked([wanted, barred, *inputs], context.n_inputs)
    gains = np.where(bits[1], -(2.0**context.n_inputs), bits[0])
    start = np.array([0, *(8.0 * cube.gate.weights.get(signal, 0) for signal in inputs)])
    bias, *weights = climbed(context, bits[1:], gains, start, np.arange(1, len(start))).tolist()
    gate = gate_of(inputs, weights, -bias)
    return max(cube, _Term(context.fires(gate), gate), key=lambda term: _gain(term.rows, left))


def _irredundant(terms: Sequence[_Term], side: OnOff) -> list[_Term]:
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
    """A term past the fan-in limit is always a plain and, so it can be split into a tree."""
    if len(term.gate.weights) > max_fan_in and term.rows not in circuit:
        return circuit.add(
            _and_or_tree(circuit, term.gate.weights, max_fan_in, every=True), term.rows
        )
    return circuit.add(term.gate, term.rows)


def _and_or_tree(
    circuit: Circuit, signs: Mapping[Rows, int], max_fan_in: int, *, every: bool
) -> Gate:
    """The and, or the or, of signals and their opposites. A tree is added where it is too wide."""
    items = list(signs.items())
    while True:
        group, items = dict(items[:max_fan_in]), items[max_fan_in:]
        n_opposites = list(group.values()).count(-1)
        gate = Gate(group, (len(group) if every else 1) - n_opposites)
        if not items:
            return gate
        items.append((circuit.add(gate), 1))


def with_lookup(context: Context, circuit: Circuit, most_gates: int) -> Circuit | None:
    """The circuit with its missing outputs added, or None if that takes too many gates."""
    if not (targets := circuit.unmet(context.targets)):
        return circuit
    circuit = circuit.swept(context.targets)
    size, n_first = _best_split(circuit.n_inputs, targets)
    if len(circuit) + size > most_gates:
        return None
    first, others = circuit.inputs[:n_first], circuit.inputs[n_first:]
    tables = _tables(circuit.n_inputs, targets, n_first)
    blocks = {
        block: circuit.add(*_minterm(circuit, first, block))
        for block in np.flatnonzero(tables.any(axis=(0, 2))).tolist()
    }
    for target, table in zip(targets, tables, strict=True):
        places = []
        for place in np.flatnonzero(table.any(axis=0)).tolist():
            picked, rows = _minterm(circuit, others, place)
            lit = {blocks[block]: 1 for block in np.flatnonzero(table[:, place]).tolist()}
            gate = Gate({**picked.weights, **lit}, picked.threshold + 1)
            places.append(circuit.add(gate, rows & target.on))
        circuit.add(Gate(dict.fromkeys(places, 1), 1), target.on)
    return circuit


def _minterm(circuit: Circuit, inputs: Sequence[Rows], pattern: int) -> tuple[Gate, Rows]:
    weights, rows = {}, circuit.all_rows
    for place, signal in enumerate(reversed(inputs)):
        weights[signal] = 1 if pattern >> place & 1 else -1
        rows &= signal if pattern >> place & 1 else ~signal
    return Gate(weights, pattern.bit_count()), rows


def _tables(n_inputs: int, targets: Sequence[OnOff], n_first: int) -> BoolArray:
    """The on-sets as an array, indexed by target, block and place."""
    return unpacked([target.on for target in targets], n_inputs).reshape(
        len(targets), 2**n_first, -1
    )


def _best_split(n_inputs: int, targets: Sequence[OnOff]) -> tuple[int, int]:
    """The fewest neurons, and the number of first inputs that gives them."""
    whole = _tables(n_inputs, targets, n_inputs)
    sizes = []
    for n_first in range(n_inputs + 1):
        tables = whole.reshape(len(targets), 2**n_first, -1)
        count = tables.any(axis=(0, 2)).sum() + tables.any(axis=1).sum() + len(targets)
        sizes.append((int(count), n_first))
    return min(sizes)
