"""Post-training quantisation: a learned network as 8- or 16-bit weights and 32-bit sums.

Every signal becomes an unsigned level, `origin + step × level`, with a scale for each unit
(Jacob et al., 2018). Sums turn back into levels by shifts alone, since a small processor multiplies
32-bit numbers slowly. `QuantisedNetwork.run` is the reference that the C and the Verilog match bit
for bit.
"""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import BoolArray, FloatArray
from neuronkit.core.columns import Columns, NumberColumn
from neuronkit.core.features import Number
from neuronkit.core.inputs import Inputs
from neuronkit.core.layers import ACTIVATIONS, Layer
from neuronkit.core.network import Network
from neuronkit.export.programs.integers import (
    FixedPoint,
    column_formats,
    known_values,
    whole_inputs,
)

Integers: TypeAlias = NDArray[np.int64]

# What a blank number is on its way in. No column's format reaches it.
BLANK = -(2**40)
# The slope of a leaky unit, 0.01, as a sum of right shifts: 0.01001.
LEAK_SHIFTS = (7, 9, 12)
# A curve is looked up by a position of this many bits.
POSITION_BITS = 16

# Room beyond the range seen, as a share of it. More clips fewer new rows, and coarsens each level.
_HEADROOM = 0.25
# A result's levels cost nothing, so it gets far more room.
_RESULT_HEADROOM, _RESULT_TOP = 8.0, 2**24 - 1
# A sum, and the ends that it is clamped to, each stay within this, so differences fit 32 bits.
_SUM_LIMIT = 2**29
# For each width: the tanh table's intervals as a power of two, and how far from 0 it reaches.
_CURVES = {8: (6, 4.0), 16: (8, 6.0)}
_CURVE_DECIMALS = 4


@dataclass(frozen=True)
class Rescale:
    """Turns integers into levels: clamp to `low` and `high`, subtract `low`, and shift.

    Attributes
    ----------
    low, high : ndarray of int
        The ends for each signal.
    shift : ndarray of int
        Bits to the right; a negative shift goes left.
    low_clips, high_clips : bool
        Whether passing that end loses something. It does not where the activation is flat.

    Examples
    --------
    >>> ends = np.array([0]), np.array([1023])
    >>> Rescale(*ends, np.array([2])).levels(np.array([[-5], [9], [4000]])).ravel().tolist()
    [0, 2, 255]
    """

    low: Integers
    high: Integers
    shift: Integers
    low_clips: bool = True
    high_clips: bool = True

    def levels(self, values: Integers) -> Integers:
        above = np.clip(values, self.low, self.high) - self.low
        return np.asarray(above >> np.maximum(self.shift, 0) << np.maximum(-self.shift, 0))

    def clips(self, values: Integers) -> BoolArray:
        return (values < self.low) & self.low_clips | (values > self.high) & self.high_clips


@dataclass(frozen=True)
class QuantisedLayer:
    """Sums of levels, and the steps that turn them into the next levels.

    Attributes
    ----------
    weights, biases : ndarray of int
        A row of weights and a bias for each unit.
    rescale : Rescale or None
        None in a classifier's last layer, whose sums are compared as they are.
    leaky : bool
        Whether a negative sum is first shrunk by `LEAK_SHIFTS`.
    curve : ndarray of int or None
        Rising levels at evenly spaced positions, to interpolate between after `rescale`.
    """

    weights: Integers
    biases: Integers
    rescale: Rescale | None = None
    leaky: bool = False
    curve: Integers | None = None

    @property
    def fraction_bits(self) -> int:
        """The low bits of a position, which tell how far it is between two points of the curve."""
        assert self.curve is not None
        return POSITION_BITS - (len(self.curve) - 1).bit_length() + 1

    def run(self, levels: Integers) -> tuple[Integers, BoolArray]:
        """The outputs, and which rows had one clipped."""
        # Doubles hold these sums exactly, and multiply far faster than NumPy's integers.
        sums = (levels.astype(float) @ self.weights.T.astype(float)).astype(np.int64) + self.biases
        if self.rescale is None:
            return sums, np.zeros(len(sums), bool)
        if self.leaky:
            sums = np.where(sums < 0, -sum(-sums >> shift for shift in LEAK_SHIFTS), sums)
        outputs = self.rescale.levels(sums)
        if self.curve is not None:
            bits = self.fraction_bits
            at, fraction = outputs >> bits, outputs & (2**bits - 1)
            rise = np.diff(self.curve)[at] * fraction + 2 ** (bits - 1)
            outputs = self.curve[at] + (rise >> bits)
        return outputs, np.asarray(self.rescale.clips(sums).any(axis=1))


class Answers(NamedTuple):
    """What a quantised network gives, a row for each case.

    Attributes
    ----------
    outputs : ndarray of int
        The last layer's outputs, or a classifier's margins, times the network's `output_scale`.
    clipped : ndarray of bool
        Whether a value lay beyond the range that the network has levels for.
    """

    outputs: Integers
    clipped: BoolArray

    @property
    def classes(self) -> Integers:
        several = self.outputs.shape[1] > 1
        return np.asarray(self.outputs.argmax(axis=1) if several else self.outputs[:, 0] >= 0, int)


@dataclass(frozen=True)
class QuantisedNetwork:
    """A network of integers that comes close to a learned one.

    Attributes
    ----------
    inputs : Inputs
        The model's inputs, on columns in their formats. A blank number gives `BLANK`.
    formats : dict of str to FixedPoint
        For each column of numbers.
    bits : {8, 16}
        The width of a weight and of a level.
    rescale : Rescale
        From inputs to levels.
    blank_levels : ndarray of int
        Each input's level for a blank.
    layers : tuple of QuantisedLayer
    offsets : ndarray of int
        Added to the last layer's outputs.
    output_scale : float
        The outputs are the model's times this.

    Examples
    --------
    >>> from neuronkit import MCPNeuron
    >>> neuron = MCPNeuron({"a": 0.3}, 1, activation="identity")
    >>> quantised = quantise(neuron, {"a": np.arange(100.0)}, 16)
    >>> outputs = quantised.run({"a": np.array([50.0])}).outputs / quantised.output_scale
    >>> outputs.round(2).item()
    14.0
    """

    inputs: Inputs
    formats: dict[str, FixedPoint]
    bits: int
    rescale: Rescale
    blank_levels: Integers
    layers: tuple[QuantisedLayer, ...]
    offsets: Integers
    output_scale: float

    @property
    def largest_output(self) -> int:
        return 2 * _SUM_LIMIT + int(abs(self.offsets).max())

    def run(self, whole_columns: Columns) -> Answers:
        """The answers for columns that are already in their formats."""
        values = self.inputs.encode(whole_columns).clip(BLANK, -BLANK).astype(np.int64)
        blank = values == BLANK
        levels = np.where(blank, self.blank_levels, self.rescale.levels(values))
        clipped = np.asarray((self.rescale.clips(values) & ~blank).any(axis=1))
        for layer in self.layers:
            levels, own = layer.run(levels)
            clipped |= own
        return Answers(levels + self.offsets, clipped)


class _Grid(NamedTuple):
    """What the levels of some signals stand for, from 0 to `top`."""

    origin: FloatArray
    step: FloatArray
    top: int


def quantise(network: Network, columns: Columns, bits: int) -> QuantisedNetwork:
    """A chained network in integers, with the ranges that its signals take on these rows."""
    formats = column_formats(network.inputs, columns, exact=False)
    tops = [_top_level(len(layer.sources), bits) for layer in network.layers]
    rescale, blank_levels, grid = _input_levels(network, columns, formats, tops[0])
    signals, layers = network.inputs.encode(columns), []
    for layer, top in zip(network.layers, [*tops[1:], None], strict=True):
        sums = _Sums(layer, signals, grid, bits)
        if top is None and network.readout.labels:
            quantised, grid = sums.compared()
        elif layer.activation == "step":
            quantised, grid = sums.stepped()
        elif layer.activation in ("tanh", "sigmoid"):
            quantised, grid = sums.curved(top)
        else:
            quantised, grid = sums.straight(top)
        layers.append(quantised)
        signals = sums.outputs
    return QuantisedNetwork(
        whole_inputs(network.inputs, formats, BLANK),
        formats,
        bits,
        rescale,
        blank_levels,
        tuple(layers),
        _rounded(grid.origin / grid.step),
        float(f"{1 / grid.step[0]:.12g}"),
    )


def _top_level(fan_in: int, bits: int) -> int:
    """Levels and weights share what a 32-bit sum leaves after the additions."""
    return int(2 ** min(bits, (33 - fan_in.bit_length()) // 2) - 1)


def _input_levels(
    network: Network, columns: Columns, formats: dict[str, FixedPoint], top: int
) -> tuple[Rescale, Integers, _Grid]:
    inputs = network.inputs
    least, most = np.zeros(len(inputs)), np.ones(len(inputs))
    scales, fills = np.ones(len(inputs)), np.zeros(len(inputs))
    for at, feature in enumerate(inputs.features):
        spec = inputs.specs[feature.column]
        if isinstance(feature, Number) and isinstance(spec, NumberColumn):
            known = known_values(spec, columns)
            if feature.blank is not None:
                known = np.append(known, feature.blank)
            scales[at] = formats[spec.name].scale
            least[at], most[at], fills[at] = known.min(), known.max(), feature.blank or 0
    least, most = np.rint(least * scales), np.rint(most * scales)
    room = np.floor(_HEADROOM * (most - least)) + (most == least)
    # What was never negative starts no lower than 0, and the C skips a level of 0.
    start = np.where(least >= 0, np.maximum(least - room, 0), least - room)
    shift = np.ceil(np.log2((most + room - start) / top))

    # A left shift only evens out the weights. Where they are small anyway, range is worth more.
    sizes = abs(network.layers[0].weights) * 2**shift / scales
    shares = sizes / np.maximum(sizes.max(axis=1, keepdims=True, initial=0), 1e-300)
    spare = np.floor(-np.log2(np.maximum(shares.max(axis=0), 2.0**-16)))
    shift = np.where(shift < 0, np.minimum(shift + spare, 0), shift)

    grid = _Grid(start / scales, 2**shift / scales, top)
    blank_levels = _rounded(((fills - grid.origin) / grid.step).clip(0, top))
    return _rescale(start, shift, top), blank_levels, grid


class _Sums:
    """One layer's margins as weighted sums of levels, to be scaled as its activation needs.

    A `top` of None marks the last layer, whose levels are results in a power of ten.
    """

    def __init__(self, layer: Layer, signals: FloatArray, grid: _Grid, bits: int) -> None:
        self.activation, self.bits, self.top = layer.activation, bits, grid.top
        self.weights = layer.weights * grid.step
        self.biases = layer.weights @ grid.origin - layer.thresholds
        self.margins = signals @ layer.weights.T - layer.thresholds
        self.outputs = layer.respond(signals, 0)[1]
        self.mean_levels = (signals.mean(axis=0) - grid.origin) / grid.step

    def compared(self) -> tuple[QuantisedLayer, _Grid]:
        """Margins that compete need one scale."""
        scale = np.full_like(self.biases, float(f"{self._finest(0).min() * 0.99:.3g}"))
        return QuantisedLayer(*self._scaled(scale)), _Grid(0 * scale, 1 / scale, 0)

    def stepped(self) -> tuple[QuantisedLayer, _Grid]:
        zeros = np.zeros(len(self.biases), np.int64)
        rescale = Rescale(zeros - 1, zeros, zeros, low_clips=False, high_clips=False)
        layer = QuantisedLayer(*self._scaled(self._finest(0)), rescale)
        return layer, _Grid(np.zeros(len(zeros)), np.ones(len(zeros)), 1)

    def curved(self, top: int | None) -> tuple[QuantisedLayer, _Grid]:
        intervals, reach = _CURVES[self.bits]
        reach, lowest = (reach, -1.0) if self.activation == "tanh" else (2 * reach, 0.0)
        step = 10.0**-_CURVE_DECIMALS if top is None else (1 - lowest) / top
        heights = ACTIVATIONS[self.activation](np.linspace(-reach, reach, 2**intervals + 1))
        scale, shift = self._shifted(2 * reach / 2**POSITION_BITS, reach, POSITION_BITS - 1)
        rescale = _rescale(-reach * scale, shift, 2**POSITION_BITS - 1, False, False)
        curve = _rounded((heights - lowest) / step)
        ones = np.ones_like(scale)
        grid = _Grid(lowest * ones, step * ones, int(curve[-1]))
        return QuantisedLayer(*self._scaled(scale), rescale, curve=curve), grid

    def straight(self, top: int | None) -> tuple[QuantisedLayer, _Grid]:
        """ReLU, leaky and identity units, which work alike at any scale."""
        relu, leaky = self.activation == "relu", self.activation == "leaky_relu"
        spread = np.ptp(self.margins, axis=0)
        spread = np.where(spread > 0, spread, np.maximum(abs(self.margins[0]), 1e-6))
        room = spread * (_HEADROOM if top else _RESULT_HEADROOM)
        least = self.margins.min(axis=0) - room
        if relu or leaky:
            least = ACTIVATIONS[self.activation](np.minimum(least, 0))
        span = self.outputs.max(axis=0) + room - least
        if top is None:
            top = _RESULT_TOP
            step = np.full_like(span, 10 ** np.ceil(np.log10(2 * span.max() / top)))
            least = np.floor(least / step) * step
        else:
            step = None
        if self.activation == "identity":
            # A target such as 1,000,000 ± 10 would otherwise spend the sum on its offset.
            self.biases, start = self.biases - least, 0 * least
        else:
            start = least
        if step is None:
            scale = self._finest(2 * span)
            shift = np.maximum(np.ceil(np.log2(span * scale / top)), 1 - top.bit_length())
            step = 2**shift / scale
        else:
            scale, shift = self._shifted(step, step * top, top.bit_length() - 1)
        rescale = _rescale(start * scale, shift, top, not relu)
        return QuantisedLayer(*self._scaled(scale), rescale, leaky), _Grid(least, step, top)

    def _finest(self, ends: FloatArray | float) -> FloatArray:
        """The most that each margin can be scaled by, for its weights, sum and `ends` to fit."""
        sizes = abs(self.weights)
        reach = np.maximum(sizes.sum(axis=1) * self.top + abs(self.biases), ends)
        by_weight = sizes.max(axis=1, initial=0) / (2 ** (self.bits - 1) - 1)
        coarsest = np.maximum(by_weight, reach / _SUM_LIMIT)
        return np.asarray(1 / np.where(coarsest > 0, coarsest, 1))

    def _shifted(
        self, step: FloatArray | float, ends: FloatArray | float, most_left: int
    ) -> tuple[FloatArray, FloatArray]:
        """The finest scale from which a shift leads to levels of this step, and that shift."""
        finest = self._finest(ends)
        shift = np.maximum(np.floor(np.log2(finest * step)), -most_left)
        return np.minimum(2**shift / step, finest), shift

    def _scaled(self, scale: FloatArray) -> tuple[Integers, Integers]:
        """The bias takes up the mean error of rounding the weights (Nagel et al., 2019)."""
        exact = self.weights * scale[:, None]
        weights = _rounded(exact)
        error = (exact - weights) @ self.mean_levels.clip(0, self.top)
        return weights, _rounded(self.biases * scale + error)


def _rescale(
    start: FloatArray, shift: FloatArray, top: int, low_clips: bool = True, high_clips: bool = True
) -> Rescale:
    """Level 0 is at `start`. The low end is half a level below, so that a shift rounds."""
    low = _rounded(start - np.floor(2**shift / 2))
    high = low + _rounded(np.ceil((top + 1) * 2**shift)) - 1
    return Rescale(low, high, _rounded(shift), low_clips, high_clips)


def _rounded(values: FloatArray) -> Integers:
    return np.asarray(np.rint(values), np.int64)
