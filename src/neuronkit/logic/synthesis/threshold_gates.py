"""Fitting one threshold gate over given signals, and reducing a finished gate's weights.

A fit minimises the squared hinge loss by the finite Newton method (Mangasarian, 2002). Unlike a
linear program, it also says how far from separable a target is, which guides the local search.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray
from neuronkit.kernels.bits import Words, pack_rows
from neuronkit.kernels.gate_climbing import LARGEST_CLIMBED, climb
from neuronkit.kernels.gate_fitting import SEPARATED, add_up, fit_margins
from neuronkit.logic.boolean_function import unpacked
from neuronkit.logic.margin_program import Plane, solve_margins, with_threshold
from neuronkit.logic.synthesis.context import Context
from neuronkit.logic.synthesis.netlist import Circuit, Gate, OnOff, Rows, gate_of

# Passes of coordinate ascent over a gate's sources: a better gate for more time.
_SWEEPS = 6
# Under a weight limit, each largest weight below this is tried. More would slow every fit.
_SMALL_WEIGHTS = 8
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
    """The first weight is the bias. Signs and sums have an entry per sampled row.

    Under a weight limit, `whole` has the whole weights that a separating fit stands for.
    """

    loss: float
    weights: FloatArray
    signs: FloatArray
    sums: FloatArray
    whole: FloatArray | None = None

    @property
    def separates(self) -> bool:
        return self.loss < SEPARATED

    def gate(self, signals: Sequence[Rows]) -> Gate:
        # Scaled up this far, rounding cannot use up a margin of 1/2.
        scale = np.count_nonzero(self.weights) + 1
        whole = np.rint(self.weights * scale) if self.whole is None else self.whole
        return gate_of(signals, whole[1:].tolist(), -whole[0])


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

    def only(self, lines: IntArray) -> "Sources":
        return (
            self if len(lines) == len(self.bits) else Sources(self.bits[lines], self.words[lines])
        )


def fit(
    context: Context,
    sources: Sources,
    signs: FloatArray,
    start: FloatArray,
    readable: BoolArray | None = None,
) -> MarginFit:
    """The best fit found over the `readable` lines, within the fan-in and weight limits.

    Weights missing from `start` begin at 0. Past the fan-in limit, the least influential sources
    are dropped by backward elimination.
    """
    weights = np.zeros(len(sources.bits))
    weights[: len(start)] = start
    kept = np.arange(len(weights)) if readable is None else np.flatnonzero(readable)
    found = _newton(context, sources.only(kept), signs, weights[kept])
    while (excess := len(kept) - 1 - context.max_fan_in) > 0:
        shares = sources.bits[kept].mean(axis=1)
        influence = abs(found.weights) * np.sqrt(shares * (1 - shares))
        influence[0] = np.inf
        stay = np.sort(np.argsort(influence, kind="stable")[1 + excess // 3 :])
        kept = kept[stay]
        found = _newton(context, sources.only(kept), signs, found.weights[stay])
    if len(kept) < len(weights):
        weights = np.zeros(len(weights))
        weights[kept] = found.weights
        found = MarginFit(found.loss, weights, signs, found.sums)
    if found.separates and context.limits.max_weight:
        return _in_whole_weights(context, sources.bits, found, kept[1:])
    return found


def _in_whole_weights(
    context: Context, bits: BoolArray, found: MarginFit, readable: IntArray
) -> MarginFit:
    """Round a separating fit into the weight limit, and repair it by coordinate ascent.

    It still separates only if the whole weights get every row right.
    """
    signs, sums = found.signs, np.empty(len(found.signs))
    on, off = signs > 0, signs < 0
    direction = found.weights / (abs(found.weights[1:]).max(initial=0) or 1)
    direction[0] = 0
    for scale in (*range(1, min(context.max_weight, _SMALL_WEIGHTS)), context.max_weight):
        context.spend(10_000 + bits.size / 2)
        whole = np.rint(direction * scale)
        add_up(bits, whole, sums)
        if (quiet := sums[off].max(initial=-abs(whole).sum() - 1)) < sums[on].min(initial=np.inf):
            whole[0] = -quiet - 1
            break
    else:
        whole = climbed(context, bits, signs, whole, readable)
    add_up(bits, whole, sums)
    n_wrong = np.count_nonzero(on & (sums < 0) | off & (sums >= 0))
    # Doubled and shifted, whole sums of 0 and -1 have the fit's margins of 1.
    weights = 2 * whole
    weights[0] += 1
    return MarginFit(SEPARATED * n_wrong, weights, signs, 2 * sums + 1, whole)


def _newton(
    context: Context, sources: Sources, signs: FloatArray, weights: FloatArray
) -> MarginFit:
    n_signals, n_rows = sources.bits.shape
    row_work = 4 + n_signals * (0.4 + n_signals / 400)
    step_work = n_rows * row_work + n_signals**2 * (8 + n_signals / 30)
    # A large fit is done in short bursts, so that it can be interrupted.
    burst, sums = math.ceil(min(_MOST_STEPS, _BURST_WORK / step_work)), np.empty(len(signs))
    # Whole weights leave a gap of 1 between the classes, and a fit one of 2.
    bound = 2.0 * context.max_weight if context.limits.max_weight else np.inf
    for _ in range(0, _MOST_STEPS, burst):
        loss, steps = fit_margins(*sources, signs, weights, sums, burst, bound)
        context.spend(15_000 + (steps + 0.5) * step_work)
        if steps < burst:
            break
    return MarginFit(loss, weights, signs, sums)


def climbed(
    context: Context, bits: BoolArray, gains: FloatArray, start: FloatArray, readable: IntArray
) -> FloatArray:
    """The weights, bias first, of a gate near `start` whose firing collects much gain."""
    random, largest = context.random, min(context.max_weight, LARGEST_CLIMBED)
    shrink = largest / float(abs(start[1:]).max(initial=largest))
    rows, weights = np.flatnonzero(gains), np.rint(start * shrink).astype(np.int64)
    bits = bits[: len(start)].take(rows, axis=1)
    order, chances = random.permutation(readable), random.random(_SWEEPS * len(readable))
    work = 0
    if len(rows):
        work = climb(bits, gains[rows], weights, order, chances, context.max_fan_in, largest)
    context.spend(60_000 + 2 * work + bits.size)
    return weights.astype(np.float64)


class PartialCircuit:
    """A circuit that may not give every output yet, with a fit for each missing one."""

    def __init__(self, context: Context, circuit: Circuit) -> None:
        self.context, self.circuit = context, circuit
        self.missing = circuit.unmet(context.targets)
        self._fits: dict[OnOff, MarginFit] = {}
        self._sources: Sources | None = None

    @property
    def sources(self) -> Sources:
        shape = (1 + self.circuit.n_inputs + len(self.circuit), len(self.context.rows))
        if self._sources is None or self._sources.bits.shape != shape:
            lines = [np.ones(shape[1], bool), *map(self.context.line, self.circuit)]
            self._sources = Sources.of(lines)
        return self._sources

    def fit_for(self, target: OnOff) -> MarginFit:
        """Each fit resumes from the last, once the circuit or the sample has grown."""
        context, last, sources = self.context, self._fits.get(target), self.sources
        if last is None or (len(last.weights), len(last.sums)) != sources.bits.shape:
            start, readable = np.zeros(0) if last is None else last.weights, None
            if max_depth := context.limits.max_depth:
                readable = np.array([0, *self.circuit.depths().values()]) < max_depth
            last = self._fits[target] = fit(
                context, sources, context.signs(target), start, readable
            )
        return last

    def add_single_gates(self) -> None:
        """Add each output that is one gate over the signals so far, until no more are."""
        size = -1
        while size != len(self.circuit):
            size = len(self.circuit)
            # A whole layer is fitted before any of it is added, which keeps the circuit shallow.
            layer = {target: self._gate_for(target) for target in self.missing}
            for target, found in layer.items():
                if found and target in self.missing:
                    signal = self.circuit.add(*found)
                    self.missing = [other for other in self.missing if not other.met_by(signal)]

    def _gate_for(self, target: OnOff) -> tuple[Gate, Rows] | None:
        """A gate that meets the target on the whole table, with its signal."""
        while (found := self.fit_for(target)).separates:
            gate = found.gate(list(self.circuit))
            signal = self.context.fires(gate)
            if self.context.verify(target, signal):
                return gate, signal
        return None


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
        if abs(whole).sum() >= abs(weights).sum() or abs(whole).max() > context.max_weight:
            break
        if neuron := with_threshold(whole, rows, fires):
            return gate_of(sources, *neuron)
    return gate
