"""A network of two- and three-input gates for any function: its binary decision diagram."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from neuronkit.logic.synthesis.circuit import Circuit, Gate, Rows, Target
from neuronkit.logic.synthesis.workbench import Workbench

# Past this many tables on a level, the remaining inputs keep their order.
_WIDEST = 200
# Merging often leaves a diagram this many times smaller.
_MERGES_AWAY = 3


class _TooLarge(Exception):
    pass


def with_diagram(bench: Workbench, circuit: Circuit, most_gates: int) -> Circuit | None:
    """The circuit with its missing outputs added, or None if that takes far too many gates.

    A few orders of the inputs are tried.
    """
    best, forward = None, tuple(range(bench.n_inputs))
    plain = [forward, forward[::-1]]
    tables = [_completed(bench.n_inputs, target) for target in circuit.unmet(bench.targets)]
    orders = [*(_narrow_order(bench.n_inputs, tables, order) for order in plain), *plain]
    most_gates = min(_MERGES_AWAY * most_gates, most_gates + 2000)
    for order in dict.fromkeys(orders):
        diagram = _Diagram(bench, circuit.copy(), order, most_gates)
        try:
            for table in tables:
                diagram.output(table)
        except _TooLarge:
            continue
        best, most_gates = diagram.circuit, len(diagram.circuit) - 1
    return best


class _Diagram(NamedTuple):
    """Tables are built in either polarity, since a negative weight reads a signal's opposite."""

    bench: Workbench
    circuit: Circuit
    order: Sequence[int]
    most_gates: int

    def output(self, table: Rows) -> None:
        self._build(table, 0)
        if table and self._opposite(table):
            self.circuit.add(Gate({self._opposite(table): -1}, 0), table)
        else:
            self.circuit.add(Gate({}, int(not table)), table)

    def _build(self, table: Rows, level: int) -> None:
        """Afterwards the circuit has the table or its opposite, unless it is constant."""
        circuit, opposite = self.circuit, self._opposite(table)
        if not table or not opposite or table in circuit or opposite in circuit:
            return
        low, high = _halves(circuit, table, self.order[level])
        self._build(low, level + 1)
        self._build(high, level + 1)
        is_set = circuit.inputs[self.order[level]]
        if high & ~low:
            self._choose(table, is_set, high, low)
        elif low != high:
            self._choose(table, self._opposite(is_set), low, high)

    def _choose(self, table: Rows, switch: Rows, high: Rows, low: Rows) -> None:
        """The table is `high` where the switch is 1, and `low` elsewhere."""
        never_falls, reads_three = not low & ~high, self.bench.max_fan_in > 2
        if not low:
            self._add(table, {switch: 1, high: 1}, 2)
        elif not self._opposite(high):
            self._add(table, {switch: 1, low: 1}, 1)
        elif never_falls and reads_three:
            self._add(table, {switch: 1, high: 1, low: 2}, 2)
        else:
            upper, is_off = (
                self._add(switch & high, {switch: 1, high: 1}, 2),
                self._opposite(switch),
            )
            if reads_three:
                self._add(table, {upper: 2, is_off: 1, low: 1}, 2)
            else:
                lower = low if never_falls else self._add(is_off & low, {is_off: 1, low: 1}, 2)
                self._add(table, {upper: 1, lower: 1}, 1)

    def _add(self, table: Rows, weights: dict[Rows, int], threshold: int) -> Rows:
        """A source that the circuit lacks is read through its opposite."""
        if self._opposite(table) in self.circuit:
            return table
        self.bench.spend(10_000 + 2**self.bench.n_inputs)
        for source in [source for source in weights if source not in self.circuit]:
            threshold -= weights[source]
            weights[self._opposite(source)] = -weights.pop(source)
        self.circuit.add(Gate(weights, threshold), table)
        if len(self.circuit) > self.most_gates:
            raise _TooLarge
        return table

    def _opposite(self, table: Rows) -> Rows:
        return self.circuit.all_rows ^ table


def _halves(circuit: Circuit, table: Rows, at: int) -> tuple[Rows, Rows]:
    """The table with one input held at 0, and with it held at 1."""
    step = 1 << (circuit.n_inputs - 1 - at)
    high = table & circuit.inputs[at]
    low = table ^ high
    return low | low << step, high | high >> step


def _completed(n_inputs: int, target: Target) -> Rows:
    """Don't-cares are spent on ignoring inputs. Those left over become 0."""
    circuit = Circuit(n_inputs)
    for at in range(n_inputs):
        on, off = (low | high for low, high in (_halves(circuit, rows, at) for rows in target))
        if not on & off:
            target = Target(on, off)
    return target.on


def _narrow_order(n_inputs: int, tables: Iterable[Rows], order: Sequence[int]) -> tuple[int, ...]:
    """At each level, the input that leaves the fewest different tables."""
    circuit, level, left, chosen = Circuit(n_inputs), set(tables), list(order), []
    while left and len(level) <= _WIDEST:
        below = {
            at: {
                min(half, circuit.all_rows ^ half)
                for table in level
                for half in _halves(circuit, table, at)
            }
            for at in left
        }
        chosen.append(min(left, key=lambda at: len(below[at] - {0})))
        left.remove(chosen[-1])
        level = below[chosen[-1]]
    return (*chosen, *left)
