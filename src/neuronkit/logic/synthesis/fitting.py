"""Fitting one neuron to a target, over a given list of signals."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray
from neuronkit.kernels.bits import Words, pack_rows
from neuronkit.kernels.gate_fitting import SEPARATED, fit_margins
from neuronkit.logic.synthesis.circuit import Gate, Rows, Target, gate_of
from neuronkit.logic.synthesis.workbench import Workbench

_MOST_STEPS = 80
_BURST_WORK = 1e8


@dataclass(frozen=True)
class Fit:
    """The first weight is the bias. Signs and sums have an entry per sampled row."""

    loss: float
    weights: FloatArray
    signs: FloatArray
    sums: FloatArray

    @property
    def separates(self) -> bool:
        return self.loss < SEPARATED

    @property
    def whole(self) -> FloatArray:
        """The weights, scaled up until rounding them cannot use up a margin of 1/2."""
        return np.rint(self.weights * (np.count_nonzero(self.weights) + 1))

    def gate(self, signals: Sequence[Rows]) -> Gate:
        bias, *weights = self.whole.tolist()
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

    def __init__(self, bench: Workbench, signals: Iterable[Rows]) -> None:
        self.bench, self.signals = bench, list(signals)
        self._fits: dict[Target, Fit] = {}
        self._sources: Sources | None = None

    @property
    def sources(self) -> Sources:
        shape = (1 + len(self.signals), len(self.bench.rows))
        if self._sources is None or self._sources.bits.shape != shape:
            lines = [np.ones(shape[1], bool), *map(self.bench.line, self.signals)]
            self._sources = Sources.of(lines)
        return self._sources

    def fit_for(self, target: Target) -> Fit:
        last, sources = self._fits.get(target), self.sources
        if last is None or (len(last.weights), len(last.sums)) != sources.bits.shape:
            start = np.zeros(0) if last is None else last.weights
            last = self._fits[target] = fit(self.bench, sources, self.bench.signs(target), start)
        return last

    def gate_for(self, target: Target) -> tuple[Gate, Rows] | None:
        """A gate that meets the target on the whole table, with its signal."""
        while (found := self.fit_for(target)).separates:
            gate = found.gate(self.signals)
            signal = self.bench.fires(gate)
            if self.bench.confirms(target, signal):
                return gate, signal
        return None


def fit(bench: Workbench, sources: Sources, signs: FloatArray, start: FloatArray) -> Fit:
    """The best fit found within the fan-in limit. Weights missing from `start` begin at 0."""
    weights = np.zeros(len(sources.bits))
    weights[: len(start)] = start
    found = _newton(bench, sources, signs, weights)
    kept = np.arange(len(weights))
    while (excess := len(kept) - 1 - bench.max_fan_in) > 0:
        shares = sources.bits[kept].mean(axis=1)
        influence = abs(found.weights) * np.sqrt(shares * (1 - shares))
        influence[0] = np.inf
        stay = np.sort(np.argsort(influence, kind="stable")[1 + excess // 3 :])
        kept = kept[stay]
        narrower = Sources(sources.bits[kept], sources.words[kept])
        found = _newton(bench, narrower, signs, found.weights[stay])
    if len(kept) == len(weights):
        return found
    weights = np.zeros(len(weights))
    weights[kept] = found.weights
    return Fit(found.loss, weights, signs, found.sums)


def _newton(bench: Workbench, sources: Sources, signs: FloatArray, weights: FloatArray) -> Fit:
    n_signals, n_rows = sources.bits.shape
    row_work = 4 + n_signals * (0.4 + n_signals / 400)
    step_work = n_rows * row_work + n_signals**2 * (8 + n_signals / 30)
    # A large fit is done in short bursts, so that it can be interrupted.
    burst, sums = math.ceil(min(_MOST_STEPS, _BURST_WORK / step_work)), np.empty(len(signs))
    for _ in range(0, _MOST_STEPS, burst):
        loss, steps = fit_margins(*sources, signs, weights, sums, burst)
        bench.spend(15_000 + (steps + 0.5) * step_work)
        if steps < burst:
            break
    return Fit(loss, weights, signs, sums)
