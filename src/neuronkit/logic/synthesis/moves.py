"""Adding and moving hidden neurons, so that the outputs come nearer to being one neuron each.

The outputs' fits say what each row would gain if a hidden neuron fired on it. A local search
finds the neuron that collects the most gain, the outputs are fitted again, and so on in turn.
"""

import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray
from neuronkit.kernels.gate_climbing import climb
from neuronkit.logic.synthesis.fitting import Fit
from neuronkit.logic.synthesis.layout import Layout, Trial
from neuronkit.logic.synthesis.workbench import Workbench

_TRIES = 10
_SWEEPS = 6
# The largest weight from which a local search starts is brought to between these.
_COARSEST, _FINEST = 24, 128
# A polish ends after this many rounds of moves that take less than 2% off the distance.
_PATIENCE = 6


def add_hidden(layout: Layout, most_work: float) -> None:
    end, trials = layout.bench.work + most_work, [_new_hidden(layout)]
    while len(trials) < _TRIES and layout.bench.work < end:
        trials.append(_new_hidden(layout))
    layout.state = min(trials, key=lambda trial: trial.distance)


def polish(layout: Layout, most_work: float) -> None:
    """Move the hidden neurons in turn, for as long as that helps."""
    end, idle, mark = layout.bench.work + most_work, 0, layout.state.distance
    while idle < _PATIENCE:
        for line in layout.bench.random.permutation(layout.live_lines).tolist():
            if layout.bench.work > end or not layout.state.distance:
                return
            trial = _moved(layout, line)
            if trial.distance <= layout.state.distance:
                layout.state = trial
        idle += 1
        if layout.state.distance < 0.98 * mark:
            idle, mark = 0, layout.state.distance


def _new_hidden(layout: Layout) -> Trial:
    """It is sought for one output, to which it would matter by a random amount."""
    bench, random, bits = layout.bench, layout.bench.random, layout.state.sources.bits
    focus = layout.state.fits[int(random.integers(len(layout.state.fits)))]
    reach, share = (-1) ** random.integers(2) * 2 ** random.uniform(-2, 2), random.random()
    gains = _losses(focus, -reach * share) - _losses(focus, reach * (1 - share))
    readable, start = _readable(layout, len(bits)), np.zeros(len(bits))
    if random.random() < 0.5:
        # Around one row that stands to gain,
        row, inputs = np.argmax(gains * random.random(len(gains))), slice(1, 1 + bench.n_inputs)
        start[inputs] = np.where(bits[inputs, row], 8, -8)
    else:
        # or parallel to the output's own plane.
        start[readable] = focus.weights[readable] * (-1) ** random.integers(2)
        start *= _COARSEST / (abs(start).max() + 1e-9)
    start[np.argsort(abs(start) + random.random(len(start)))[: -bench.max_fan_in]] = 0
    return layout.trial(len(bits), climbed(bench, bits, gains, start, readable))


def _moved(layout: Layout, line: int) -> Trial:
    bench, state = layout.bench, layout.state
    # Under its full weight, a neuron's present rows nearly always look best, and it stays put.
    damping = bench.random.uniform(0.1, 0.8)
    fires, gains = state.sources.bits[line], np.zeros(len(bench.rows))
    for found in state.fits:
        if len(found.weights) > line and (reach := found.weights[line] * damping):
            change = _losses(found, -reach * fires) - _losses(found, reach * ~fires)
            gains += change / np.sqrt(found.loss + 2)
    weights = state.hidden[line]
    readable = np.union1d(_readable(layout, line), 1 + np.flatnonzero(weights[1:]))
    largest = abs(weights[1:]).max()
    scale = 2 if largest < _COARSEST else min(1, _FINEST / largest)
    return layout.trial(line, climbed(bench, state.sources.bits, gains, weights * scale, readable))


def _readable(layout: Layout, line: int) -> IntArray:
    """A neuron that read another movable one would be shifted by that one's moves."""
    return np.array([other for other in range(1, line) if other not in layout.state.hidden])


def _losses(found: Fit, shift: float | FloatArray) -> FloatArray:
    losses: FloatArray = np.maximum(0, 1 - found.signs * (found.sums + shift)) ** 2
    return losses


def climbed(
    bench: Workbench, bits: BoolArray, gains: FloatArray, start: FloatArray, readable: IntArray
) -> FloatArray:
    """The weights, bias first, of a neuron near `start` whose firing collects much gain."""
    rows, weights = np.flatnonzero(gains), np.rint(start).astype(np.int64)
    bits = bits[: len(start)].take(rows, axis=1)
    order, chances = (
        bench.random.permutation(readable),
        bench.random.random(_SWEEPS * len(readable)),
    )
    work = climb(bits, gains[rows], weights, order, chances, bench.max_fan_in) if len(rows) else 0
    bench.spend(60_000 + 2 * work + bits.size)
    return weights.astype(np.float64)
