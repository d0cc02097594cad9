"""A network of two- and three-input gates from a binary decision diagram, and collapsing it.

The diagram is reduced and ordered (Bryant, 1986), with complemented edges. Collapsing then folds
each hidden gate into its fan-outs wherever they remain threshold functions.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from neuronkit.logic.boolean_function import unpacked
from neuronkit.logic.synthesis.context import Context
from neuronkit.logic.synthesis.netlist import Circuit, Gate, OnOff, Rows
from neuronkit.logic.synthesis.threshold_gates import Sources, fit

# Past this many nodes on a level, the remaining inputs keep their order: quicker, perhaps larger.
_WIDEST = 200
# A diagram may be this many times the size to beat, since collapsing often removes that much.
_MERGES_AWAY = 3
# A gate with more neighbours is not collapsed. Each further source doubles the rows of a fit.
_MOST_SOURCES = 16
_MOST_READERS = 8


class _TooLarge(Exception):
    pass


def with_diagram(context: Context, circuit: Circuit, most_gates: int) -> Circuit | None:
    """The circuit with its missing outputs added, or None if that takes far too many gates.

    A few orders of the inputs are tried.
    """
    best, forward = None, tuple(range(context.n_inputs))
    plain = [forward, forward[::-1]]
    tables = [_completed(context.n_inputs, target) for target in circuit.unmet(context.targets)]
    orders = [*(_greedy_order(context.n_inputs, tables, order) for order in plain), *plain]
    most_gates = min(_MERGES_AWAY * most_gates, most_gates + 2000)
    for order in dict.fromkeys(orders):
        diagram = _Diagram(context, circuit.copy(), order, most_gates)
        try:
            for table in tables:
                diagram.output(table)
        except _TooLarge:
            continue
        best, most_gates = diagram.circuit, len(diagram.circuit) - 1
    return best


class _Diagram(NamedTuple):
    """Tables are built in either polarity, since a negative weight reads a signal's opposite."""

    context: Context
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
        low, high = _cofactors(circuit, table, self.order[level])
        self._build(low, level + 1)
        self._build(high, level + 1)
        is_set = circuit.inputs[self.order[level]]
        if high & ~low:
            self._choose(table, is_set, high, low)
        elif low != high:
            self._choose(table, self._opposite(is_set), low, high)

    def _choose(self, table: Rows, switch: Rows, high: Rows, low: Rows) -> None:
        """The table is `high` where the switch is 1, and `low` elsewhere."""
        never_falls = not low & ~high
        reads_three = self.context.max_fan_in >= 3 and self.context.max_weight >= 2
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
        self.context.spend(10_000 + 2**self.context.n_inputs)
        for source in [source for source in weights if source not in self.circuit]:
            threshold -= weights[source]
            weights[self._opposite(source)] = -weights.pop(source)
        self.circuit.add(Gate(weights, threshold), table)
        if len(self.circuit) > self.most_gates:
            raise _TooLarge
        return table

    def _opposite(self, table: Rows) -> Rows:
        return self.circuit.all_rows ^ table


def _cofactors(circuit: Circuit, table: Rows, at: int) -> tuple[Rows, Rows]:
    """The table with one input held at 0, and with it held at 1."""
    step = 1 << (circuit.n_inputs - 1 - at)
    high = table & circuit.inputs[at]
    low = table ^ high
    return low | low << step, high | high >> step


def _completed(n_inputs: int, target: OnOff) -> Rows:
    """A full table for the target. Don't-cares drop inputs where they can, and are else 0."""
    circuit = Circuit(n_inputs)
    for at in range(n_inputs):
        on, off = (low | high for low, high in (_cofactors(circuit, rows, at) for rows in target))
        if not on & off:
            target = OnOff(on, off)
    return target.on


def _greedy_order(n_inputs: int, tables: Iterable[Rows], order: Sequence[int]) -> tuple[int, ...]:
    """A variable order: at each level, the input that leaves the fewest distinct cofactors."""
    circuit, level, left, chosen = Circuit(n_inputs), set(tables), list(order), []
    while left and len(level) <= _WIDEST:
        below = {
            at: {
                min(half, circuit.all_rows ^ half)
                for table in level
                for half in _cofactors(circuit, table, at)
            }
            for at in left
        }
        chosen.append(min(left, key=lambda at: len(below[at] - {0})))
        left.remove(chosen[-1])
        level = below[chosen[-1]]
    return (*chosen, *left)


def merge(context: Context, circuit: Circuit) -> None:
    """Collapse gates into their fan-outs, in place. It stays correct if the budget runs out."""
    fanouts, size = _Fanouts(context, circuit), -1
    while size != len(circuit):
        size = len(circuit)
        for hidden in circuit.hidden(context.targets):
            fanouts.fold(fanouts.places[hidden])


class _Fanouts:
    """Each gate's sources and readers, by position, which hashes far quicker than a table."""

    def __init__(self, context: Context, circuit: Circuit) -> None:
        self.context, self.gates, self.signals = context, circuit.gates, list(circuit)
        self.places = {signal: place for place, signal in enumerate(circuit)}
        # A gate may come to read one of a lower rank. Ranking by depth never deepens the circuit.
        ranks = circuit.depths() if context.limits.max_depth else self.places
        self.ranks = list(ranks.values())
        self.sources: dict[int, set[int]] = defaultdict(set)
        self.readers: dict[int, set[int]] = defaultdict(set)
        for signal, gate in circuit.gates.items():
            self._connect(self.places[signal], gate)

    def fold(self, hidden: int) -> None:
        """Remove the gate, if each of its readers can do without it."""
        if len(self.readers[hidden]) > _MOST_READERS:
            return
        replacements = {}
        for reader in sorted(self.readers[hidden]):
            if (gate := self._bypassing(hidden, reader)) is None:
                return
            replacements[reader] = gate
        for reader, gate in replacements.items():
            self.gates[self.signals[reader]] = gate
            self._connect(reader, gate)
        self._connect(hidden, Gate({}, 0))
        del self.gates[self.signals[hidden]]

    def _bypassing(self, hidden: int, reader: int) -> Gate | None:
        sources = (self.sources[reader] | self.sources[hidden]) - {hidden}
        if len(sources) > _MOST_SOURCES:
            return None
        # Earlier gates that read only these sources may stand in for the hidden one.
        others = set().union(*(self.readers[source] for source in sources)) - sources - {hidden}
        earlier = (
            other for other in others if other < reader and self.ranks[other] < self.ranks[reader]
        )
        siblings = [other for other in earlier if self.sources[other] <= sources]
        self.context.spend(150 * len(others))
        nearby = [*sorted(sources), *sorted(siblings)][:_MOST_SOURCES]
        return _gate_over(self.context, [self.signals[at] for at in nearby], self.signals[reader])

    def _connect(self, place: int, gate: Gate) -> None:
        for source in self.sources[place]:
            self.readers[source].remove(place)
        self.sources[place] = {self.places[source] for source in gate.weights}
        for source in self.sources[place]:
            self.readers[source].add(place)


def _gate_over(context: Context, sources: Sequence[Rows], signal: Rows) -> Gate | None:
    """The signal is a function of the sources, so one row stands for all that look the same."""
    context.spend(100_000 + 2**context.n_inputs * (8 + len(sources)))
    places = np.arange(len(sources))
    codes = Circuit(context.n_inputs).sums(dict(zip(sources, (1 << places).tolist(), strict=True)))
    signs = np.zeros(2 ** len(sources))
    signs[codes.astype(np.intp)] = 2.0 * unpacked([signal], context.n_inputs)[0] - 1
    seen = np.flatnonzero(signs)
    bits = np.vstack([np.ones(len(seen), bool), (seen >> places[:, None] & 1).astype(bool)])
    found = fit(context, Sources.of(bits), signs[seen], np.zeros(0))
    return found.gate(sources) if found.separates else None
