"""Fitting one threshold gate over given signals, and reducing a finished gate's weights.

A fit minimises the squared hinge loss by the finite Newton method (Mangasarian, 2002). Unlike a
linear program, it also says how far from separable a target is, which guides the local search.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray
from neuronkit.kernels.bits import Words, pack_rows
from neuronkit.kernels.gate_climbing import climb
from neuronkit.kernels.gate_fitting import SEPARATED, fit_margins
from neuronkit.logic.boolean_function import unpacked
from neuronkit.logic.margin_program import Plane, solve_margins, with_threshold
from neuronkit.logic.synthesis.context import Context
from neuronkit.logic.synthesis.netlist import Circuit, Gate, OnOff, Rows, gate_of

# Passes of coordinate ascent over a gate's sources: a better gate for more time.
_SWEEPS = 6

# Newton steps in one fit. More rarely change the verdict, and cost time on hopeless targets.
_MOST_STEPS = 80
# The work between chances to interrupt a fit.
_BURST_WORK = 1e8
# Wider gates are only scaled down: larger weights, but far quicker than their linear program.
_WIDEST_PROGRAM = 80
# Multiples of a fractional solution to try rounding. A finer grid gives slightly smaller weights.
_SCALES = sorted({*range(1, 9), *(round(1.25**power) for power in range(9, 100))})


@dataclass(frozen=True)
class MarginFit:
    """The first weight is the bias. Signs and sums have an entry per sampled row."""

    loss: float
    weights: FloatArray
    signs: FloatArray
    sums: FloatArray

    @property
    def separates(self) -> bool:
        return self.loss < SEPARATED

    def gate(self, signals: Sequence[Rows]) -> Gate:
        """The weights are scaled up until rounding them cannot use up a margin of 1/2."""
        bias, *weights = np.rint(self.weights * (np.count_nonzero(self.weights) + 1)).tolist()
        return gate_of(signals, weights, -bias)


class Sources(NamedTuple):
    """Signals on the sampled rows, after a first line of 1s for the bias."""

    bits: BoolArray
    words: Words

    @classmethod
    def of(cls, lines: Sequence[BoolArray] | BoolArray) -> "Sources":
        bits = np.ascontiguousarray(lines)
        return cls(bits, pack_rows(bits))

    def first(self, count: int) -> "Sources":
        return Sources(self.bits[:count], self.words[:count])


class Fitter:
    """Fits targets over a list of signals, which may grow. Each fit resumes from the last."""

    def __init__(self, context: Context, signals: Iterable[Rows]) -> None:
        self.context, self.signals = context, list(signals)
        self._fits: dict[OnOff, MarginFit] = {}
        self._sources: Sources | None = None

    @property
    def sources(self) -> Sources:
        shape = (1 + len(self.signals), len(self.context.rows))
        if self._sources is None or self._sources.bits.shape != shape:
            lines = [np.ones(shape[1], bool), *map(self.context.line, self.signals)]
            self._sources = Sources.of(lines)
        return self._sources

    def fit_for(self, target: OnOff) -> MarginFit:
        last, sources = self._fits.get(target), self.sources
        if last is None or (len(last.weights), len(last.sums)) != sources.bits.shape:
            start = np.zeros(0) if last is None else last.weights
            last = self._fits[target] = fit(
                self.context, sources, self.context.signs(target), start
            )
        return last

    def gate_for(self, target: OnOff) -> tuple[Gate, Rows] | None:
        """A gate that meets the target on the whole table, with its signal."""
        while (found := self.fit_for(target)).separates:
            gate = found.gate(self.signals)
            signal = self.context.fires(gate)
            if self.context.verify(target, signal):
                return gate, signal
        return None


def fit(context: Context, sources: Sources, signs: FloatArray, start: FloatArray) -> MarginFit:
    """The best fit found within the fan-in limit. Weights missing from `start` begin at 0.

    The least influential sources are dropped by backward elimination.
    """
    weights = np.zeros(len(sources.bits))
    weights[: len(start)] = start
    found = _newton(context, sources, signs, weights)
    kept = np.arange(len(weights))
    while (excess := len(kept) - 1 - context.max_fan_in) > 0:
        shares = sources.bits[kept].mean(axis=1)
        influence = abs(found.weights) * np.sqrt(shares * (1 - shares))
        influence[0] = np.inf
        stay = np.sort(np.argsort(influence, kind="stable")[1 + excess // 3 :])
        kept = kept[stay]
        narrower = Sources(sources.bits[kept], sources.words[kept])
        found = _newton(context, narrower, signs, found.weights[stay])
    if len(kept) == len(weights):
        return found
    weights = np.zeros(len(weights))
    weights[kept] = found.weights
    return MarginFit(found.loss, weights, signs, found.sums)


def _newton(
    context: Context, sources: Sources, signs: FloatArray, weights: FloatArray
) -> MarginFit:
    n_signals, n_rows = sources.bits.shape
    row_work = 4 + n_signals * (0.4 + n_signals / 400)
    step_work = n_rows * row_work + n_signals**2 * (8 + n_signals / 30)
    # A large fit is done in short bursts, so that it can be interrupted.
    burst, sums = math.ceil(min(_MOST_STEPS, _BURST_WORK / step_work)), np.empty(len(signs))
    for _ in range(0, _MOST_STEPS, burst):
        loss, steps = fit_margins(*sources, signs, weights, sums, burst)
        context.spend(15_000 + (steps + 0.5) * step_work)
        if steps < burst:
            break
    return MarginFit(loss, weights, signs, sums)


def climbed(
    context: Context, bits: BoolArray, gains: FloatArray, start: FloatArray, readable: IntArray
) -> FloatArray:
    """The weights, bias first, of a neuron near `start` whose firing collects much gain."""
    rows, weights = np.flatnonzero(gains), np.rint(start).astype(np.int64)
    bits = bits[: len(start)].take(rows, axis=1)
    order, chances = (
        context.random.permutation(readable),
        context.random.random(_SWEEPS * len(readable)),
    )
    work = climb(bits, gains[rows], weights, order, chances, context.max_fan_in) if len(rows) else 0
    context.spend(60_000 + 2 * work + bits.size)
    return weights.astype(np.float64)


class PartialCircuit:
    """A circuit that may not give every output yet, with a fit for each missing one."""

    def __init__(self, context: Context, circuit: Circuit) -> None:
        self.context, self.circuit = context, circuit
        self.missing = circuit.unmet(context.targets)
        self.fitter = Fitter(context, circuit)

    def add_single_gates(self) -> None:
        """Add each output that is one gate over the signals so far, until no more are."""
        size = -1
        while size != len(self.circuit):
            size = len(self.circuit)
            # A whole layer is fitted before any of it is added, which keeps the circuit shallow.
            layer = {target: self.fitter.gate_for(target) for target in self.missing}
            for target, found in layer.items():
                if found and target in self.missing:
                    self._add(*found)

    def _add(self, gate: Gate, signal: Rows) -> None:
        self.fitter.signals.append(self.circuit.add(gate, signal))
        self.missing = [target for target in self.missing if not target.met_by(signal)]


def reduce_weights(context: Context, circuit: Circuit) -> None:
    """Lower each gate's weights in place, from the outputs back.

    A gate may change on don't-care rows, so afterwards its key is a name and no longer its table.
    """
    needs = dict.fromkeys(circuit, 0)
    for target in context.targets:
        if (signal := circuit.signal_for(target)) is not None:
            needs[signal] |= target.on | target.off
    for signal, gate in reversed(circuit.gates.items()):
        if max(map(abs, gate.weights.values()), default=0) > 1:
            needed = OnOff(needs[signal] & signal, needs[signal] & ~signal)
            gate = circuit.gates[signal] = _with_smaller_weights(context, gate, needed)
        for source in gate.weights:
            needs[source] |= needs[signal]


def _with_smaller_weights(context: Context, gate: Gate, target: OnOff) -> Gate:
    if not target.on or not target.off:
        return Gate({}, int(not target.on))
    sources = list(gate.weights)
    on, off = unpacked(target, context.n_inputs)
    rows = unpacked(sources, context.n_inputs).compress(on | off, axis=1).T.astype(np.float64)
    fires = on[on | off]
    context.spend(30 * rows.size + 300 * min(len(sources), _WIDEST_PROGRAM) ** 3)
    weights = np.array(list(gate.weights.values()), np.float64)
    direction = weights / abs(weights).max()
    if len(sources) <= _WIDEST_PROGRAM and isinstance(plane := solve_margins(rows, fires), Plane):
        direction = plane.weights
    for scale in _SCALES:
        whole = np.rint(direction * scale)
        if abs(whole).sum() >= abs(weights).sum():
            break
        if neuron := with_threshold(whole, rows, fires):
            return gate_of(sources, *neuron)
    return gate
