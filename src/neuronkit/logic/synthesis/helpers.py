"""Finding the hidden neuron that brings the missing outputs nearest to being one neuron each.

The outputs' fits say what each row would gain if a new neuron fired on it. A local search finds
the neuron that collects the most gain, the outputs are fitted again with it, and so on in turn.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray
from neuronkit.kernels.gate_climbing import climb
from neuronkit.logic.synthesis.circuit import Gate, Target, gate_of
from neuronkit.logic.synthesis.draft import Draft, distance_of, weight_of
from neuronkit.logic.synthesis.fitting import Fit, Sources, fit

_SWEEPS = 8
_MOST_TURNS = 4
_STARTS = 2
_READS_NEURONS = 0.5
_BOOST = 1.5
_KINDS = "zbf"
_SCALE = 16


class _Candidate(NamedTuple):
    weights: IntArray
    fits: list[Fit]
    distance: float


def best_helper(draft: Draft, targets: Sequence[Target], tries: int) -> Gate:
    fits = [draft.fitter.fit_for(target) for target in targets]
    best = min((_candidate(draft, fits) for _ in range(tries)), key=lambda found: found.distance)
    return gate_of(
        draft.fitter.signals[: len(best.weights) - 1], best.weights[1:].tolist(), -best.weights[0]
    )


def _candidate(draft: Draft, fits: Sequence[Fit]) -> _Candidate:
    random = draft.bench.random
    focus = fits[random.integers(len(fits))]
    reach = random.choice([-1, 1]) * 2 ** random.uniform(0, 3)
    share = random.random()
    gains = _losses(focus, -reach * share) - _losses(focus, reach * (1 - share))
    n_signals = len(draft.fitter.sources.bits)
    n_readable = n_signals if random.random() < _READS_NEURONS else 1 + draft.circuit.n_inputs
    climbs = (
        _climbed(draft, gains, _start(draft, focus, gains, n_readable)) for _ in range(_STARTS)
    )
    _, weights = max(climbs, key=lambda climbed: climbed[0])
    best = _judged(draft, weights, fits)
    for _ in range(_MOST_TURNS):
        line = _line(draft, best.weights)
        _, weights = _climbed(draft, _gains(best.fits, line), best.weights.copy())
        if np.array_equal(line, _line(draft, weights)):
            break
        found = _judged(draft, weights, best.fits)
        if found.distance >= best.distance:
            break
        best = found
    return best


def _start(draft: Draft, focus: Fit, gains: FloatArray, n_readable: int) -> IntArray:
    bench, bits = draft.bench, draft.fitter.sources.bits[:n_readable]
    weights = np.zeros(n_readable)
    kind = _KINDS[bench.random.integers(len(_KINDS))]
    if kind == "b":
        row = np.argmax(gains * bench.random.random(len(gains)))
        n = 1 + draft.circuit.n_inputs
        weights[:n] = 2 * bits[:n, row] - 1.0
    elif kind == "f":
        weights = focus.weights[:n_readable] * bench.random.choice([-1, 1])
    elif kind == "n":
        weights = fit(
            bench,
            Sources.of(bits),
            np.sign(gains) * (abs(gains) > bench.random.random(len(gains)) * abs(gains).max()),
            weights,
        ).weights
    weights[0] = 0
    weights[np.argsort(abs(weights))[: max(0, n_readable - bench.max_fan_in)]] = 0
    return np.rint(weights * (_SCALE if kind != "b" else 8) / (abs(weights).max() + 1e-9)).astype(
        np.int64
    )


def _gains(fits: Sequence[Fit], line: BoolArray) -> FloatArray:
    """What each row gains by the helper's firing, for the fits that read it last."""
    gains = np.zeros(len(line))
    for found in fits:
        reach = found.weights[-1] * _BOOST
        change = _losses(found, -reach * line) - _losses(found, reach * ~line)
        gains += change * (weight_of(found.loss + 1) / (found.loss + 1))
    return gains


def _losses(found: Fit, shift: float | FloatArray) -> FloatArray:
    losses: FloatArray = np.maximum(0, 1 - found.signs * (found.sums + shift)) ** 2
    return losses


def _climbed(draft: Draft, gains: FloatArray, weights: IntArray) -> tuple[float, IntArray]:
    bench = draft.bench
    rows = np.flatnonzero(gains)
    if not len(rows):
        return 0.0, weights
    bits = draft.fitter.sources.bits[: len(weights)].take(rows, axis=1)
    visits = np.tile(1 + bench.random.permutation(len(weights) - 1), _SWEEPS)
    chances = bench.random.random(len(visits))
    gain, work = climb(bits, gains[rows], weights, visits, chances, bench.max_fan_in)
    bench.spend(60_000 + 2.5 * work + bits.size)
    return gain, weights


def _line(draft: Draft, weights: IntArray) -> BoolArray:
    read = np.flatnonzero(weights)
    fires: BoolArray = weights[read].astype(np.float32) @ draft.fitter.sources.bits[read] >= 0
    return fires


def _judged(draft: Draft, weights: IntArray, fits: Sequence[Fit]) -> _Candidate:
    sources = draft.fitter.sources.plus(_line(draft, weights))
    refits = [fit(draft.bench, sources, found.signs, found.weights) for found in fits]
    return _Candidate(weights, refits, distance_of(refits))
