"""Growing and shrinking a circuit by adding, moving and removing hidden gates.

Growing is constructive, as in cascade-correlation (Fahlman and Lebiere, 1990). The outputs' fits
say what each row would gain if a hidden gate fired on it, coordinate ascent finds the gate that
collects the most gain, and the outputs are fitted again. Shrinking prunes one hidden gate and
moves the others to make up for it.

A "line" is one signal's values on the sampled rows. An output that others read keeps its right
values while its own fit is still wrong, so each fit can be judged apart from the rest.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray
from neuronkit.kernels.gate_fitting import add_up
from neuronkit.logic.synthesis.context import Context
from neuronkit.logic.synthesis.netlist import Circuit, OnOff, Rows, gate_of
from neuronkit.logic.synthesis.threshold_gates import (
    MarginFit,
    PartialCircuit,
    Sources,
    climbed,
    fit,
)

# Raising any of these four gives slightly smaller circuits per step, and fewer steps per budget.
_TRIES = 10  # candidates for a new hidden gate
_PATIENCE = 6  # rounds of moves that take less than 2% off the distance
_OUTPUTS_AT_ONCE = 4  # missing outputs that a new hidden gate is judged on
_REMOVAL_TRIALS = 5  # hidden gates tried, of which the least missed is removed
# A climb starts with its largest weight between these. Larger weights move finer but slower.
_COARSEST, _FINEST = 24, 128
# The shares of the remaining budget for one step, which trade its quality against finishing.
_STEP_SHARE, _POLISH_SHARE = 0.01, 0.1


class Trial(NamedTuple):
    """One state of the search. `hidden` has each movable line's weights, bias first."""

    hidden: Mapping[int, FloatArray]
    sources: Sources
    fits: Sequence[MarginFit]

    @property
    def distance(self) -> float:
        """Concave in each loss, so that finishing one output is worth more than easing several."""
        return sum(math.sqrt(found.loss) for found in self.fits if not found.separates)


class MovableCircuit:
    """A circuit whose hidden gates can move, and whose outputs are then fitted afresh."""

    def __init__(
        self,
        context: Context,
        circuit: Circuit,
        hidden_gates: Iterable[Rows],
        refitted: Iterable[Rows] = (),
        missing: Iterable[OnOff] = (),
    ) -> None:
        """Each reader of `hidden_gates` is one of them or `refitted`. The missing read all."""
        self.context, self.circuit = context, circuit
        self.lines = {signal: line for line, signal in enumerate(circuit, 1)}
        self.places = [self.lines[signal] for signal in refitted]
        self.targets = [*map(context.same_as, refitted), *missing]
        hidden = {self.lines[signal]: self._weights_of(signal) for signal in hidden_gates}
        self.levels = self._levels({*hidden, *self.places})
        self.state = self._sampled(hidden, [np.zeros(0)] * len(self.targets))

    @property
    def n_lines(self) -> int:
        return len(self.state.sources.bits)

    @property
    def live_lines(self) -> list[int]:
        """The movable lines that read something."""
        return [line for line, weights in self.state.hidden.items() if weights[1:].any()]

    def readable(self, line: int) -> IntArray:
        """The fixed lines that this one may read. Reading a movable one would tie their moves."""
        lines = np.array([other for other in range(1, line) if other not in self.state.hidden], int)
        if not self.levels:
            return lines
        levels = self._line_levels(line + 1)
        return np.compress(levels[lines] < levels[line], lines)

    def silenced(self, line: int) -> Trial:
        """The state with one movable line always 0, and read by nothing."""
        hidden = {other: _unread(line, weights) for other, weights in self.state.hidden.items()}
        starts = [_unread(line, found.weights) for found in self.state.fits]
        never = np.append(-1.0, np.zeros(line - 1))
        return self._refitted(hidden | {line: never}, starts, line)

    def trial(self, line: int, weights: FloatArray) -> Trial:
        """The state with one line's weights changed, or with a new line at the end."""
        hidden, bits = {**self.state.hidden, line: weights}, self.state.sources.bits
        if line < len(bits) and np.array_equal(_fired(bits, weights), bits[line]):
            return self.state._replace(hidden=hidden)
        return self._refitted(hidden, [found.weights for found in self.state.fits], line)

    def to_circuit(self) -> Circuit | None:
        """The circuit, with the outputs whose fits separate.

        None if one of them is wrong outside the sample, which then takes in some of those rows.
        """
        circuit, signals = Circuit(self.context.n_inputs), list(self.circuit.inputs)
        old_gates = list(self.circuit.gates.items())
        for line in range(len(signals) + 1, self.n_lines + 1):
            due = [at for at, count in enumerate(self._counts(self.n_lines)) if count == line]
            for at in due:
                if self.state.fits[at].separates:
                    gate = self.state.fits[at].gate(signals[: line - 1])
                    signal = self.context.fires(gate)
                    if not self.context.verify(self.targets[at], signal):
                        starts = [found.weights for found in self.state.fits]
                        self.state = self._sampled(self.state.hidden, starts)
                        return None
                    signals.append(circuit.add(gate, signal))
            if line in self.state.hidden:
                weights = self.state.hidden[line]
                gate = gate_of(signals, weights[1:].tolist(), -weights[0])
                signals.append(circuit.add(gate, self.context.fires(gate)))
            elif not due and line < self.n_lines:
                signal, gate = old_gates[line - 1 - circuit.n_inputs]
                signals.append(circuit.add(gate, signal))
        return circuit

    def _refitted(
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
        self.context.spend(30_000 + bits.size / 4 + 1000 * len(hidden))
        sources, counts = Sources.of(bits), self._counts(len(bits))
        fits = [
            self._fit(at, sources.first(counts[at]), old.signs, starts[at])
            if counts[at] > line
            else old
            for at, old in enumerate(self.state.fits)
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
        bits = np.ones((max([len(self.lines), *hidden]) + 1, len(self.context.rows)), bool)
        for signal, line in self.lines.items():
            bits[line] = self.context.line(signal)
        for line, weights in hidden.items():
            bits[line] = _fired(bits, weights)
        sources, counts = Sources.of(bits), self._counts(len(bits))
        fits = [
            self._fit(at, sources.first(counts[at]), self.context.signs(target), starts[at])
            for at, target in enumerate(self.targets)
        ]
        return Trial(hidden, sources, fits)

    def _fit(self, at: int, sources: Sources, signs: FloatArray, start: FloatArray) -> MarginFit:
        """The fit of target `at`, over the lines on a lower level than its own."""
        readable = None
        if max_depth := self.context.limits.max_depth:
            level = self.levels[self.places[at]] if at < len(self.places) else max_depth
            readable = self._line_levels(len(sources.bits)) < level
        return fit(self.context, sources, signs, start, readable)

    def _levels(self, changing: set[int]) -> list[int]:
        """Under a depth limit, a level for each line. Reading only lower levels keeps to the limit.

        A fixed gate's level is its depth. One that may change is scheduled as late as possible,
        which leaves it the most to read.
        """
        if not (max_depth := self.context.limits.max_depth):
            return []
        levels = [0, *self.circuit.depths().values()]
        latest = dict.fromkeys(self.circuit, max_depth)
        for signal, gate in reversed(self.circuit.gates.items()):
            if (line := self.lines[signal]) in changing:
                levels[line] = latest[signal]
            for source in gate.weights:
                latest[source] = min(latest[source], levels[line] - 1)
        return levels

    def _line_levels(self, n_lines: int) -> IntArray:
        """A new hidden gate is one level below the limit."""
        new = [(self.context.limits.max_depth or 0) - 1] * n_lines
        return np.array([*self.levels, *new][:n_lines])


def _fired(bits: BoolArray, weights: FloatArray) -> BoolArray:
    sums = np.empty(bits.shape[1])
    add_up(bits, weights, sums)
    return sums >= 0


def _unread(line: int, weights: FloatArray) -> FloatArray:
    return np.where(np.arange(len(weights)) == line, 0.0, weights)


def add_hidden(movable: MovableCircuit, most_work: float) -> None:
    end, trials = movable.context.work + most_work, [_new_hidden(movable)]
    while len(trials) < _TRIES and movable.context.work < end:
        trials.append(_new_hidden(movable))
    movable.state = min(trials, key=lambda trial: trial.distance)


def polish(movable: MovableCircuit, most_work: float) -> None:
    """Move the hidden neurons in turn, for as long as that helps."""
    end, idle, mark = movable.context.work + most_work, 0, movable.state.distance
    while idle < _PATIENCE:
        for line in movable.context.random.permutation(movable.live_lines).tolist():
            if movable.context.work > end or not movable.state.distance:
                return
            trial = _moved(movable, line)
            if trial.distance <= movable.state.distance:
                movable.state = trial
        idle += 1
        if movable.state.distance < 0.98 * mark:
            idle, mark = 0, movable.state.distance


def _new_hidden(movable: MovableCircuit) -> Trial:
    """A candidate gate for one random output, which is assumed to give it a random weight."""
    context, random, bits = movable.context, movable.context.random, movable.state.sources.bits
    focus = movable.state.fits[int(random.integers(len(movable.state.fits)))]
    reach, share = (-1) ** random.integers(2) * 2 ** random.uniform(-2, 2), random.random()
    gains = _losses(focus, -reach * share) - _losses(focus, reach * (1 - share))
    readable, start = movable.readable(len(bits)), np.zeros(len(bits))
    if random.random() < 0.5:
        # Around one row that stands to gain,
        row, inputs = np.argmax(gains * random.random(len(gains))), slice(1, 1 + context.n_inputs)
        start[inputs] = np.where(bits[inputs, row], 8, -8)
    else:
        # or parallel to the output's own plane.
        start[readable] = focus.weights[readable] * (-1) ** random.integers(2)
        start *= _COARSEST / (abs(start).max() + 1e-9)
    start[np.argsort(abs(start) + random.random(len(start)))[: -context.max_fan_in]] = 0
    return movable.trial(len(bits), climbed(context, bits, gains, start, readable))


def _moved(movable: MovableCircuit, line: int) -> Trial:
    context, state = movable.context, movable.state
    # Under its full weight, a neuron's present rows nearly always look best, and it stays put.
    damping = context.random.uniform(0.1, 0.8)
    fires, gains = state.sources.bits[line], np.zeros(len(context.rows))
    for found in state.fits:
        if len(found.weights) > line and (reach := found.weights[line] * damping):
            change = _losses(found, -reach * fires) - _losses(found, reach * ~fires)
            gains += change / np.sqrt(found.loss + 2)
    weights = state.hidden[line]
    readable = np.union1d(movable.readable(line), 1 + np.flatnonzero(weights[1:]))
    largest = abs(weights[1:]).max()
    scale = 2 if largest < _COARSEST else min(1, _FINEST / largest)
    return movable.trial(
        line, climbed(context, state.sources.bits, gains, weights * scale, readable)
    )


def _losses(found: MarginFit, shift: float | FloatArray) -> FloatArray:
    losses: FloatArray = np.maximum(0, 1 - found.signs * (found.sums + shift)) ** 2
    return losses


def growing(context: Context, circuit: Circuit, most_gates: int) -> Iterator[Circuit]:
    """The circuit after each new output. It ends early if it would pass `most_gates`."""
    partial = PartialCircuit(context, circuit.copy())
    while True:
        partial.add_single_gates()
        yield partial.circuit
        room = most_gates - len(partial.circuit) - len(partial.missing)
        if not partial.missing or room <= 0:
            return
        nearness = {
            target: partial.fit_for(target).loss * context.random.lognormal(sigma=0.5)
            for target in partial.missing
        }
        nearest = sorted(nearness, key=nearness.__getitem__)[:_OUTPUTS_AT_ONCE]
        grown = _with_one_more(MovableCircuit(context, partial.circuit, [], missing=nearest), room)
        if grown is None:
            return
        partial = PartialCircuit(context, grown)


def _with_one_more(movable: MovableCircuit, room: int) -> Circuit | None:
    context = movable.context
    while True:
        step_work = _STEP_SHARE * (context.stop_at - context.work)
        if any(found.separates for found in movable.state.fits):
            if (grown := movable.to_circuit()) is not None:
                return grown if context.limits.allow(grown) else None
        elif len(movable.state.hidden) < room:
            add_hidden(movable, step_work)
        else:
            return None
        polish(movable, step_work)


def shrinking(context: Context, circuit: Circuit, patience: int) -> Iterator[Circuit]:
    """Ever smaller circuits, until `patience` restarts in a row have failed.

    A restart of equal size is accepted too, so that the search can cross plateaus.
    """
    trial: Circuit | None = circuit
    failures = 0
    while failures <= patience and circuit.hidden(context.targets):
        failures += 1
        while trial is not None:
            if len(trial) < len(circuit):
                failures = 0
                yield trial
            circuit = min(trial, circuit, key=len)
            trial = _without_one(context, trial)
        trial = _regrown(context, circuit)


def _without_one(context: Context, circuit: Circuit) -> Circuit | None:
    """With one hidden neuron gone, and the others moved to make up for it."""
    if not (hidden := circuit.hidden(context.targets)):
        return None
    signals = list(circuit.gates)
    outputs = [signal for signal in signals[signals.index(hidden[0]) :] if signal not in hidden]
    movable = MovableCircuit(context, circuit, hidden, outputs)
    lines = context.random.permutation(list(movable.state.hidden))[:_REMOVAL_TRIALS].tolist()
    movable.state = min(map(movable.silenced, lines), key=lambda trial: trial.distance)
    while True:
        polish(movable, _POLISH_SHARE * (context.stop_at - context.work))
        if movable.state.distance:
            return None
        if (found := movable.to_circuit()) is not None:
            found = found.swept(context.targets)
            return found if len(found) < len(circuit) and context.limits.allow(found) else None


def _regrown(context: Context, circuit: Circuit) -> Circuit | None:
    """A restart: one hidden gate and all that depends on it are removed and grown again."""
    if not (hidden := circuit.hidden(context.targets)):
        return None
    lost, kept = {hidden[context.random.integers(len(hidden))]}, Circuit(context.n_inputs)
    for signal, gate in circuit.gates.items():
        if signal in lost or not lost.isdisjoint(gate.weights):
            lost.add(signal)
        else:
            kept.add(gate, signal)
    if context.random.random() < 0.5:
        kept = kept.swept(context.targets)
    *_, grown = growing(context, kept, len(circuit) + 1)
    return None if grown.unmet(context.targets) else grown.swept(context.targets)
