"""Layers of units, and the activation that turns a unit's sum into its output."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray, Matrix
from neuronkit.core.columns import Record
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import listed

Activation: TypeAlias = Literal[
    "step", "sigmoid", "tanh", "relu", "leaky_relu", "identity", "softmax"
]
LEAK = 0.01


def step(margins: FloatArray) -> FloatArray:
    return np.greater_equal(margins, 0).astype(np.float64)


def sigmoid(margins: FloatArray) -> FloatArray:
    # The largest exponent that does not overflow.
    return np.asarray(1 / (1 + np.exp(np.minimum(np.negative(margins), 709.0))))


def softmax(margins: FloatArray) -> FloatArray:
    powers = np.exp(margins - np.max(margins, axis=-1, keepdims=True))
    shares: FloatArray = powers / powers.sum(axis=-1, keepdims=True)
    return shares


ACTIVATIONS: dict[Activation, Callable[[FloatArray], FloatArray]] = {
    "step": step,
    "sigmoid": sigmoid,
    "tanh": np.tanh,
    "relu": lambda margins: np.maximum(margins, 0.0),
    "leaky_relu": lambda margins: np.maximum(margins, LEAK * margins),
    "identity": lambda margins: margins,
    "softmax": softmax,
}


def activate_in_place(activation: Activation, margins: FloatArray) -> FloatArray:
    """As `ACTIVATIONS`, but the usual hidden units reuse the array, which halves their time."""
    if activation == "relu":
        # Against a single zero, NumPy does not use vector instructions.
        return np.maximum(margins, np.zeros_like(margins), out=margins)
    return np.tanh(margins, margins) if activation == "tanh" else ACTIVATIONS[activation](margins)


MAX_DELAY = 100_000


class Fatigue(Record, frozen=True):
    """Firing raises a unit's threshold by `rise`; each quiet tick takes `recovery` off again.

    Parameters
    ----------
    rise, recovery : float
        Amounts of 0 or more. The threshold never falls below its own value.

    Examples
    --------
    >>> from neuronkit import Neuron, wire
    >>> tiring = Neuron("out", {"a": 1}, threshold=1, fatigue=Fatigue(rise=1, recovery=1))
    >>> wire(["a"], [tiring]).simulate([1, 1, 1])["out"].tolist()
    [1, 0, 1]
    """

    rise: float
    recovery: float

    def __post_init__(self) -> None:
        if not (0 <= self.rise < np.inf and 0 <= self.recovery < np.inf):
            raise NeuronkitError("Fatigue's rise and recovery must be finite and not negative.")


@dataclass(frozen=True, eq=False, init=False)
class Layer:
    """`sources` index the network's signals: its inputs, then its units in order.

    `weights` and `vetoes` have a row per unit and a column per source. A source is read
    `delays` ticks late. A vetoing source that is not 0 silences the unit, whatever its sum.

    A step unit fires when sum + tolerance × (the sum of the terms' sizes) ≥ threshold.
    Learners pass 0. None stands for numbers typed by a person; see `Network.tolerances`.

    A `strict` one fires when sum - tolerance × (the same) > threshold. A `bipolar` one gives -1
    where another gives 0.

    `trainable` marks the paths of smooth units, by default all. A path with a weight of 0 differs
    from no path only in that backpropagation may change it.
    """

    units: tuple[str, ...]
    sources: IntArray
    weights: FloatArray
    thresholds: FloatArray
    activation: Activation
    tolerance: float | None
    vetoes: BoolArray | None
    delays: IntArray | None
    fatigue: Fatigue | None
    trainable: BoolArray
    strict: bool
    bipolar: bool

    def __init__(
        self,
        units: Sequence[str],
        sources: ArrayLike,
        weights: ArrayLike,
        thresholds: ArrayLike,
        activation: Activation = "step",
        tolerance: float | None = None,
        vetoes: ArrayLike | None = None,
        delays: ArrayLike | None = None,
        fatigue: Fatigue | None = None,
        trainable: ArrayLike = True,
        strict: bool = False,
        bipolar: bool = False,
    ) -> None:
        vars(self).update(
            units=tuple(units),
            sources=_frozen(sources, np.intp),
            weights=_frozen(weights, np.float64),
            thresholds=_frozen(thresholds, np.float64),
            activation=activation,
            tolerance=None if tolerance is None else float(tolerance),
            vetoes=_frozen(vetoes, np.bool_) if vetoes is not None and np.any(vetoes) else None,
            delays=_frozen(delays, np.intp) if delays is not None and np.any(delays) else None,
            fatigue=fatigue,
            strict=bool(strict),
            bipolar=bool(bipolar),
        )
        self._check()
        paths = _frozen(trainable if activation != "step" else False, np.bool_)
        # `dataclasses.replace` may change the shape of a fully connected layer.
        mask = paths if paths.any() and not paths.all() else paths.any()
        vars(self)["trainable"] = np.broadcast_to(mask, self.weights.shape)

    @property
    def connected(self) -> BoolArray:
        """Which sources can affect which units."""
        weighted: BoolArray = self.weights != 0
        return weighted if self.vetoes is None else weighted | self.vetoes

    @property
    def plain(self) -> bool:
        """Whether its outputs are just `ACTIVATIONS` of the sums minus the thresholds."""
        return self.vetoes is None and not self.strict and not self.bipolar

    @property
    def relation(self) -> str:
        """How a firing unit's sum compares with its threshold."""
        return ">" if self.strict else ">="

    def delay(self, at: int) -> int:
        """How many ticks late the source at this position is read."""
        return 0 if self.delays is None else int(self.delays[at])

    def vetoing(self, unit: int) -> list[int]:
        """The positions among `sources` of those that can veto this unit."""
        return [] if self.vetoes is None else np.flatnonzero(self.vetoes[unit]).tolist()

    def step(self, margins: FloatArray, rounding: FloatArray | float = 0.0) -> FloatArray:
        """Step units' outputs. A margin within `rounding` of 0 is a tie with the threshold."""
        fires = margins - rounding > 0 if self.strict else margins + rounding >= 0
        return np.where(fires, 1.0, -1.0) if self.bipolar else np.asarray(fires, np.float64)

    def respond(
        self, values: Matrix, tolerance: float, tiredness: FloatArray | None = None
    ) -> tuple[FloatArray, FloatArray]:
        """The units' weighted sums and outputs, from rows of their sources' values."""
        sums = values @ self.weights.T
        margins = sums - (self.thresholds if tiredness is None else self.thresholds + tiredness)
        if self.activation != "step":
            return sums, ACTIVATIONS[self.activation](margins)
        rounding = tolerance * (abs(values) @ np.abs(self.weights).T) if tolerance else 0.0
        outputs = self.step(margins, rounding)
        if self.vetoes is not None:
            outputs[(values != 0) @ self.vetoes.T] = 0.0
        return sums, outputs

    def _check(self) -> None:
        shape = (len(self.units), len(self.sources))
        problem = None
        if not self.units or self.weights.shape != shape or self.thresholds.shape != shape[:1]:
            problem = "each unit needs one threshold and one weight per source"
        elif not (np.isfinite(self.weights).all() and np.isfinite(self.thresholds).all()):
            problem = "weights and thresholds must be finite numbers"
        elif self.activation not in ACTIVATIONS:
            problem = f'the activation "{self.activation}" is not one of {listed(ACTIVATIONS)}'
        elif self.activation != "step" and (self.vetoes is not None or self.fatigue):
            problem = "only step units can have vetoes or fatigue"
        elif self.activation != "step" and not self.plain:
            problem = "only step units can be strict or bipolar"
        elif self.tolerance is not None and not 0 <= self.tolerance < 1:
            problem = "the tolerance must be at least 0 and below 1"
        elif self.delays is not None and (self.delays.min() < 0 or self.delays.max() > MAX_DELAY):
            problem = f"a delay must be from 0 to {MAX_DELAY:,} ticks"
        if problem:
            raise NeuronkitError(f"Unit {listed(self.units, most=3)}: {problem}.")


def check_sources(layers: Sequence[Layer], starts: Sequence[int]) -> None:
    """Within a tick, a layer reads only what comes before it. With a delay it may read anything."""
    for layer, start in zip(layers, starts, strict=False):
        end = start if layer.delays is None else np.where(layer.delays, starts[-1], start)
        if ((layer.sources < 0) | (layer.sources >= end)).any():
            raise NeuronkitError(
                f'The layer of "{layer.units[0]}" reads itself or a later one with no delay.'
            )


def check_conventions(layers: Sequence[Layer], has_target: bool) -> None:
    """Vetoes and memory take 0 for silence, and a target's readout has its own rule for ties."""
    if has_target and any(layer.strict or layer.bipolar for layer in layers):
        raise NeuronkitError("Only a network whose readout is bits can be strict or bipolar.")
    if any(layer.bipolar for layer in layers) and any(
        layer.vetoes is not None or layer.delays is not None or layer.fatigue for layer in layers
    ):
        raise NeuronkitError(
            "A bipolar neuron is never 0, so its network can have no vetoes, delays or fatigue."
        )


def _frozen(values: ArrayLike, dtype: DTypeLike) -> NDArray[Any]:
    # Products take the weights transposed, and SciPy would copy them from any other order.
    array = np.array(values, dtype, order="F")
    array.flags.writeable = False
    return array
