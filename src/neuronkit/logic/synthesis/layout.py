"""A circuit whose hidden neurons can move, and whose outputs are fitted to them afresh.

Each signal is a line of bits over the sampled rows. An output that others read keeps its right
values while its own fit is still wrong, so every fit can be judged apart from the rest.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray
from neuronkit.kernels.gate_fitting import add_up
from neuronkit.logic.synthesis.circuit import Circuit, Rows, Target, gate_of
from neuronkit.logic.synthesis.fitting import Fit, Sources, fit
from neuronkit.logic.synthesis.workbench import Workbench


class Trial(NamedTuple):
    """`hidden` has each movable line's weights. A fit reads as many lines as it has weights."""

    hidden: Mapping[int, FloatArray]
    sources: Sources
    fits: Sequence[Fit]

    @property
    def distance(self) -> float:
        """Concave in each loss, so that finishing one output is worth more than easing several."""
        return sum(math.sqrt(found.loss) for found in self.fits if not found.separates)


class Layout:
    def __init__(
        self,
        bench: Workbench,
        circuit: Circuit,
        movable: Iterable[Rows],
        refitted: Iterable[Rows] = (),
        missing: Iterable[Target] = (),
    ) -> None:
        """Whatever reads a `movable` gate is movable or `refitted`. The missing read every line."""
        self.bench, self.circuit = bench, circuit
        self.lines = {signal: line for line, signal in enumerate(circuit, 1)}
        self.places = [self.lines[signal] for signal in refitted]
        self.targets = [*map(bench.same_as, refitted), *missing]
        hidden = {self.lines[signal]: self._weights_of(signal) for signal in movable}
        starts = [np.zeros(0)] * len(self.targets)
        self.state = self._sampled(hidden, starts)

    @property
    def n_lines(self) -> int:
        return len(self.state.sources.bits)

    @property
    def live_lines(self) -> list[int]:
        """The movable lines that read something."""
        return [line for line, weights in self.state.hidden.items() if weights[1:].any()]

    def silenced(self, line: int) -> Trial:
        """The state with one movable line always 0, and read by nothing."""
        hidden = {other: _unread(line, weights) for other, weights in self.state.hidden.items()}
        starts = [_unread(line, found.weights) for found in self.state.fits]
        never = np.append(-1.0, np.zeros(line - 1))
        return self._judged(hidden | {line: never}, starts, line)

    def trial(self, line: int, weights: FloatArray) -> Trial:
        """The state with one line's weights changed, or with a new line at the end."""
        hidden, bits = {**self.state.hidden, line: weights}, self.state.sources.bits
        if line < len(bits) and np.array_equal(_fired(bits, weights), bits[line]):
            return self.state._replace(hidden=hidden)
        return self._judged(hidden, [found.weights for found in self.state.fits], line)

    def realised(self) -> Circuit | None:
        """The circuit, with the outputs whose fits separate.

        None if one of them is wrong outside the sample, which then takes in some of those rows.
        """
        circuit, signals = Circuit(self.bench.n_inputs), list(self.circuit.inputs)
        old_gates = list(self.circuit.gates.items())
        for line in range(len(signals) + 1, self.n_lines + 1):
            due = [at for at, count in enumerate(self._counts(self.n_lines)) if count == line]
            for at in due:
                if self.state.fits[at].separates:
                    gate = self.state.fits[at].gate(signals[: line - 1])
                    signal = self.bench.fires(gate)
                    if not self.bench.confirms(self.targets[at], signal):
                        starts = [found.weights for found in self.state.fits]
                        self.state = self._sampled(self.state.hidden, starts)
                        return None
                    signals.append(circuit.add(gate, signal))
            if line in self.state.hidden:
                weights = self.state.hidden[line]
                gate = gate_of(signals, weights[1:].tolist(), -weights[0])
                signals.append(circuit.add(gate, self.bench.fires(gate)))
            elif not due and line < self.n_lines:
                signal, gate = old_gates[line - 1 - circuit.n_inputs]
                signals.append(circuit.add(gate, signal))
        return circuit

    def _judged(
        self, hidden: Mapping[int, FloatArray], starts: Sequence[FloatArray], line: int
    ) -> Trial:
        """The state brought up to date from `line` on."""
        old_bits = self.state.sources.bits
        bits = np.empty((max(line + 1, len(old_bits)), old_bits.shape[1]), bool)
        bits[: len(old_bits)] = old_bits
        changed: list[int] = []
        for later, weights in hidden.items():
            if later == line or (later > line and self.state.hidden[later][changed].any()):
                bits[later] = _fired(bits, weights)
                changed.append(later)
        self.bench.spend(30_000 + bits.size / 4 + 1000 * len(hidden))
        sources = Sources.of(bits)
        fits = [
            fit(self.bench, sources.first(count), old.signs, start) if count > line else old
            for count, old, start in zip(
                self._counts(len(bits)), self.state.fits, starts, strict=True
            )
        ]
        return Trial(hidden, sources, fits)

    def _counts(self, n_lines: int) -> list[int]:
        """How many lines each target's fit reads."""
        return self.places + [n_lines] * (len(self.targets) - len(self.places))

    def _weights_of(self, signal: Rows) -> FloatArray:
        gate, weights = self.circuit.gates[signal], np.zeros(self.lines[signal])
        weights[0] = -gate.threshold
        weights[[self.lines[source] for source in gate.weights]] = list(gate.weights.values())
        return weights

    def _sampled(self, hidden: Mapping[int, FloatArray], starts: Sequence[FloatArray]) -> Trial:
        bits = np.ones((max([len(self.lines), *hidden]) + 1, len(self.bench.rows)), bool)
        for signal, line in self.lines.items():
            bits[line] = self.bench.line(signal)
        for line, weights in hidden.items():
            bits[line] = _fired(bits, weights)
        sources = Sources.of(bits)
        fits = [
            fit(self.bench, sources.first(count), self.bench.signs(target), start)
            for count, target, start in zip(
                self._counts(len(bits)), self.targets, starts, strict=True
            )
        ]
        return Trial(hidden, sources, fits)


def _fired(bits: BoolArray, weights: FloatArray) -> BoolArray:
    sums = np.empty(bits.shape[1])
    add_up(bits, weights, sums)
    return sums >= 0


def _unread(line: int, weights: FloatArray) -> FloatArray:
    return np.where(np.arange(len(weights)) == line, 0.0, weights)
