"""A threshold network under construction, in which a signal is identified by its truth table.

This is functional hashing (Mishchenko et al., 2005): two gates that compute the same function are
one gate, and any signal that agrees with an output gives that output.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from neuronkit.core.arrays import FloatArray
from neuronkit.core.naming import made_unique
from neuronkit.core.network import Network
from neuronkit.core.wiring import Neuron, wire
from neuronkit.kernels.gate_fitting import add_up
from neuronkit.logic.boolean_function import BooleanFunction, packed, rows_where_set, unpacked

# Bit r stands for row r of the truth table.
Rows: TypeAlias = int
# Thousands of such weights still add up exactly in a double.
MAX_WEIGHT = 2**32
# Each signal is a whole truth table, so this bounds memory as well as time.
MAX_NEURONS = 3000


class OnOff(NamedTuple):
    """An incompletely specified function: its on-set and its off-set of rows."""

    on: Rows
    off: Rows

    def met_by(self, signal: Rows) -> bool:
        return not signal & self.off and signal & self.on == self.on

    def sensitive_rows(self, n_inputs: int) -> list[Rows]:
        """For each input, its Boolean difference: the rows where flipping it flips the answer."""
        found = []
        for at, is_set in enumerate(rows_where_set(n_inputs)):
            step = 1 << (n_inputs - 1 - at)
            lower = self.on & (self.off & is_set) >> step | self.off & (self.on & is_set) >> step
            found.append(lower | lower << step)
        return found

    def support_size(self, n_inputs: int) -> int:
        """How many inputs the answer certainly depends on."""
        return sum(map(bool, self.sensitive_rows(n_inputs)))

    def negated(self) -> "OnOff":
        return OnOff(self.off, self.on)


class Gate(NamedTuple):
    weights: Mapping[Rows, int]
    threshold: int

    def negated(self) -> "Gate":
        return Gate(
            {source: -weight for source, weight in self.weights.items()}, 1 - self.threshold
        )


def targets_of(function: BooleanFunction) -> list[OnOff]:
    lines = zip(function.values, function.care, strict=True)
    return [OnOff(packed(values), packed(care & ~values)) for values, care in lines]


class Circuit:
    """Gates keyed by their signals, in topological order."""

    def __init__(self, n_inputs: int, gates: Mapping[Rows, Gate] | None = None) -> None:
        self.n_inputs = n_inputs
        self.inputs = rows_where_set(n_inputs)
        self.all_rows: Rows = (1 << 2**n_inputs) - 1
        self.gates = dict(gates or {})

    def __len__(self) -> int:
        return len(self.gates)

    def __iter__(self) -> Iterator[Rows]:
        yield from self.inputs
        yield from self.gates

    def __contains__(self, signal: Rows) -> bool:
        return signal in self.gates or signal in self.inputs

    @property
    def fan_in(self) -> int:
        return max((len(gate.weights) for gate in self.gates.values()), default=0)

    @property
    def largest_weight(self) -> int:
        sizes = (abs(weight) for gate in self.gates.values() for weight in gate.weights.values())
        return max(sizes, default=0)

    @property
    def depth(self) -> int:
        return max(self.depths().values(), default=0)

    def depths(self) -> dict[Rows, int]:
        """For each signal in order, the most gates on a path to it."""
        depths = dict.fromkeys(self.inputs, 0)
        for signal, gate in self.gates.items():
            depths[signal] = 1 + max(map(depths.__getitem__, gate.weights), default=0)
        return depths

    def copy(self) -> "Circuit":
        return Circuit(self.n_inputs, self.gates)

    def signal_for(self, target: OnOff) -> Rows | None:
        if target.on | target.off == self.all_rows:
            return target.on if target.on in self else None
        return next(filter(target.met_by, self), None)

    def unmet(self, targets: Iterable[OnOff]) -> list[OnOff]:
        return [target for target in dict.fromkeys(targets) if self.signal_for(target) is None]

    def hidden(self, targets: Iterable[OnOff]) -> list[Rows]:
        """The gates that give no output."""
        outputs = set(map(self.signal_for, targets))
        return [signal for signal in self.gates if signal not in outputs]

    def sums(self, weights: Mapping[Rows, int]) -> FloatArray:
        sums = np.zeros(2**self.n_inputs)
        if weights:
            sizes = np.array(list(weights.values()), np.float64)
            add_up(unpacked(list(weights), self.n_inputs), sizes, sums)
        return sums

    def fires(self, gate: Gate) -> Rows:
        return packed(self.sums(gate.weights) >= gate.threshold)

    def add(self, gate: Gate, signal: Rows | None = None) -> Rows:
        """Pass the gate's signal if it is known, to save working it out."""
        signal = self.fires(gate) if signal is None else signal
        if signal not in self:
            self.gates[signal] = gate
        return signal

    def swept(self, targets: Iterable[OnOff]) -> "Circuit":
        """Without the gates on which no target depends."""
        needed = set(map(self.signal_for, targets))
        for signal, gate in reversed(self.gates.items()):
            if signal in needed:
                needed.update(gate.weights)
        kept = {signal: gate for signal, gate in self.gates.items() if signal in needed}
        return Circuit(self.n_inputs, kept)

    def network(self, function: BooleanFunction, remark: str) -> Network:
        """A neuron takes the name of the first output that it gives. The rest are h1, h2, ..."""
        signals = list(map(self.signal_for, targets_of(function)))
        outputs = list(zip(function.output_names, signals, strict=True))
        wanted = {signal: name for name, signal in reversed(outputs) if signal in self.gates}
        hidden = [signal for signal in self.gates if signal not in wanted]
        wanted |= {signal: f"h{number}" for number, signal in enumerate(hidden, 1)}
        unique = made_unique([*function.input_names, *wanted.values()])
        names: dict[Rows | None, str] = dict(zip([*self.inputs, *wanted], unique, strict=True))
        neurons = [
            Neuron(names[signal], {names[source]: weights[source] for source in weights}, threshold)
            if weights
            else Neuron(names[signal], threshold=int(not signal))
            for signal, (weights, threshold) in self.gates.items()
        ]
        named = {name: names[signal] for name, signal in outputs}
        return wire(function.input_names, neurons, named, kind="logic", remark=remark)


def gate_of(sources: Sequence[Rows], weights: Iterable[float], threshold: float) -> Gate:
    """The weights are whole already. A source that comes twice gets the sum of its weights."""
    totals: dict[Rows, int] = {}
    for source, weight in zip(sources, weights, strict=True):
        if weight:
            totals[source] = totals.get(source, 0) + int(weight)
    return Gate({source: total for source, total in totals.items() if total}, int(threshold))
