"""The perceptron's settings, and its weights part-way through learning.

Each kernel has its own layout of the weights. A layout is built from, and gives back, weights on
scaled inputs: a row per unit, with the bias last as the weight of an input 0 with the centre -1.
"""

import copy
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from neuronkit.core.arrays import FloatArray, IntArray, Matrix, is_sparse
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.forward import as_typed
from neuronkit.core.inputs import Inputs
from neuronkit.core.layers import Layer
from neuronkit.core.naming import counted, listed
from neuronkit.core.network import Network
from neuronkit.core.readout import Label, LabelValue, Quantity
from neuronkit.kernels.lanes import LANES, aligned_zeros
from neuronkit.kernels.perceptron_epochs import (
    Room,
    Rule,
    Schedule,
    UnitArrays,
    train_many_units,
    train_narrow,
    train_one_unit,
    train_sparse,
)
from neuronkit.kernels.rows import (
    RUN_LENGTH,
    fill_orders,
    fill_runs,
    read_only,
    shuffled_rows,
    sparse_rows,
)
from neuronkit.learn.design import MAX_WEIGHTS, UNWEIGHTED, Scaling
from neuronkit.learn.registry import is_count, is_size, require_settings

ClassWeight: TypeAlias = Mapping[LabelValue, float] | Literal["balanced"] | None
Start: TypeAlias = Literal["zeros", "random"] | Sequence[float]

TEXTBOOK: Mapping[str, Any] = {
    "patience": None,
    "shuffle": False,
    "scale": False,
    "average": False,
    "margin": None,
    "multiclass": "one-vs-rest",
    "start": "random",
    "trace": True,
}
# Text columns and classes multiply, so a small table can ask for gigabytes. At this many, a
# validated fit takes about 500 MB.
MAX_CATEGORY_WEIGHTS = 2_000_000
# Multiplications in one kernel call, which is how often Ctrl-C and progress get a turn.
WORK_AT_ONCE = 1 << 26
# The fixed cost of visiting a row, in multiplications.
_WORK_PER_VISIT = 256
# Jumping to each row of a large table costs more than learning from it, so neighbours go together.
LEAST_ROWS_IN_RUNS = 1 << 15


@dataclass(frozen=True, kw_only=True)
class PerceptronSettings:
    """`Perceptron` describes each of these."""

    learning_rate: float = 0.1
    epochs: int = 100
    patience: int | Literal["auto"] | None = "auto"
    shuffle: bool = True
    scale: bool = True
    average: bool = True
    margin: float | None = 0.0
    multiclass: Literal["joint", "one-vs-rest"] = "joint"
    class_weight: ClassWeight = None
    start: Start = "zeros"
    trace: bool = False
    seed: int = 0

    @staticmethod
    def textbook(**changes: Any) -> "PerceptronSettings":
        """The classroom rule: raw inputs, rows in order, a small random start, the last weights."""
        return PerceptronSettings(**{**TEXTBOOK, **changes})

    @property
    def is_textbook(self) -> bool:
        """Whether each step can be followed on paper, and so is traced."""
        return (self.trace or self.margin is None) and not self.scale and not self.average

    @property
    def typed_start(self) -> bool:
        """Whether the weights stay short decimals, so that a sum can tie with the threshold."""
        return self.is_textbook and not (isinstance(self.start, str) and self.start == "random")

    def __post_init__(self) -> None:
        rules = {
            **shared_rules(self),
            "epochs": (is_count(self.epochs), "a whole number from 1"),
            "patience": (
                self.patience in (None, "auto") or is_count(self.patience),
                'a whole number from 1, "auto" or None',
            ),
            "shuffle": (self.shuffle in (True, False), "True or False"),
            "trace": (self.trace in (True, False), "True or False"),
            "average": (self.average in (True, False), "True or False"),
            "margin": (self.margin is None or is_size(self.margin), "0 or more, or None"),
            "multiclass": (self.multiclass in ("joint", "one-vs-rest"), '"joint" or "one-vs-rest"'),
            "class_weight": (
                _is_class_weight(self.class_weight),
                '"balanced", or a weight of 0 or more for each label, such as {"yes": 5}',
            ),
        }
        require_settings(self, rules)


def shared_rules(settings: Any) -> dict[str, tuple[bool, str]]:
    """For `require_settings`: the checks that the perceptron and Hebb's rule have in common."""
    rate = settings.learning_rate
    return {
        "learning_rate": (is_size(rate) and 1e-12 <= rate <= 1e12, "from 1e-12 to 1e12"),
        "scale": (settings.scale in (True, False), "True or False"),
        "start": (_is_start(settings.start), '"zeros", "random", or the weights and then the bias'),
    }


def _is_class_weight(value: object) -> bool:
    if value is None or isinstance(value, str):
        return value in (None, "balanced")
    return isinstance(value, Mapping) and all(map(is_size, value.values()))


def _is_start(value: Any) -> bool:
    if isinstance(value, str):
        return value in ("zeros", "random")
    return hasattr(value, "__len__") and all(
        isinstance(number, Real) and math.isfinite(number) for number in value
    )


WeightsAndLags: TypeAlias = tuple[FloatArray, FloatArray]


class Batch(NamedTuple):
    """Checked rows, as the kernels take them. Empty `weights` stand for all ones.

    A pass makes `n_visits`, one for each row that has any weight.
    """

    matrix: Matrix
    answers: IntArray
    weights: FloatArray
    n_visits: int


class DenseUnits:
    def __init__(self, weights: FloatArray, lags: FloatArray, scaling: Scaling, dtype: DTypeLike):
        self.size = weights.shape[1]
        padded = -(-self.size // LANES) * LANES
        self.centres, self.factors = _with_bias(scaling, padded)
        self.weights = _in_lanes(weights, padded, dtype)
        self.lags = _in_lanes(lags, padded, np.float64)
        self.inputs = _in_lanes(weights[:1], padded, dtype)[0]
        # A trace puts its array here, and training fills it from the front.
        self.unrecorded_sums = np.empty(0)

    def on_scaled_inputs(self) -> WeightsAndLags:
        return self.weights[:, : self.size].astype(np.float64), self.lags[:, : self.size].copy()

    def train(self, batch: Batch, schedule: Schedule) -> int:
        rows, units = batch[:3], _arrays(self)
        if len(self.weights) > 1:
            room = _room(len(self.weights), self.weights)
            return train_many_units(rows, schedule, units, self.inputs, room)
        epochs = train_one_unit(rows, schedule, units, self.inputs, self.unrecorded_sums)
        self.unrecorded_sums = self.unrecorded_sums[epochs * schedule[0].shape[1] :]
        return epochs


class NarrowUnits:
    def __init__(self, weights: FloatArray, lags: FloatArray, scaling: Scaling, dtype: DTypeLike):
        self.centres, self.factors = _with_bias(scaling, weights.shape[1])
        self.weights = _in_lanes(weights.T, LANES, dtype)
        self.lags = _in_lanes(lags.T, LANES, np.float64)
        self.identity = np.eye(len(weights), LANES, dtype=dtype)

    def on_scaled_inputs(self) -> WeightsAndLags:
        n_units = len(self.identity)
        return self.weights.T[:n_units].astype(np.float64), self.lags.T[:n_units].copy()

    def train(self, batch: Batch, schedule: Schedule) -> int:
        room = _room(len(self.identity), self.weights)
        return train_narrow(batch[:3], schedule, _arrays(self), self.identity, room)


class SparseUnits:
    def __init__(self, weights: FloatArray, lags: FloatArray, scaling: Scaling, dtype: DTypeLike):
        """These weights apply to unscaled values, so they ignore `dtype` and stay doubles."""
        self.centres, self.factors = _with_bias(scaling, weights.shape[1])
        self.weights = np.multiply(weights.T, self.factors[:, None], order="C")
        self.lags = np.multiply(lags.T, self.factors[:, None], order="C")
        self.centred = self.centres.nonzero()[0]
        self.offsets = np.zeros(len(weights) + LANES)
        terms = self.centres[self.centred, None] * self.weights[self.centred]
        self.offsets[: len(weights)] = -terms.sum(axis=0)

    def on_scaled_inputs(self) -> WeightsAndLags:
        return self.weights.T / self.factors, self.lags.T / self.factors

    def train(self, batch: Batch, schedule: Schedule) -> int:
        rows = (sparse_rows(batch.matrix), batch.answers, batch.weights)
        room = _room(self.weights.shape[1], self.weights)
        return train_sparse(rows, schedule, _arrays(self), self.centred, self.offsets, room)


Units: TypeAlias = DenseUnits | NarrowUnits | SparseUnits


def layout_for(matrix: Matrix, n_units: int) -> type[Units]:
    if is_sparse(matrix):
        return SparseUnits
    return NarrowUnits if 1 < n_units <= LANES and matrix.shape[1] < LANES else DenseUnits


def _arrays(units: Units) -> UnitArrays:
    return units.centres, units.factors, units.weights, units.lags


def _room(n_units: int, weights: NDArray[Any]) -> Room:
    return np.empty(n_units + LANES, weights.dtype), np.zeros((n_units, 2), np.intp)


def _with_bias(scaling: Scaling, length: int) -> FloatArray:
    """A row of centres and a row of factors."""
    width = len(scaling.centres)
    both = _in_lanes(np.array([scaling.centres, scaling.factors]), length, np.float64)
    both[:, width] = -1.0, 1.0
    return both


def _in_lanes(values: FloatArray, length: int, dtype: DTypeLike) -> NDArray[Any]:
    """The rows padded with zeros."""
    padded = aligned_zeros((len(values), length), dtype)
    padded[:, : values.shape[1]] = values
    return padded


def as_batch(matrix: Matrix, answers: IntArray, weights: FloatArray | None = None) -> Batch:
    """Finite rows, and answers that are positions among the labels, in the kernels' layout."""
    return Batch(
        matrix if is_sparse(matrix) else read_only(matrix),
        answers.astype(np.int32),
        UNWEIGHTED if weights is None else np.require(weights, np.float64, ["C", "W"]),
        len(answers) if weights is None else int(np.count_nonzero(weights)),
    )


class PerceptronState:
    """All that learning carries from one batch to the next. It pickles, and holds no rows.

    Give it batches with `train`, merge copies that saw different rows with `mixed`, and read
    the result with `network`.
    """

    def __init__(self, settings: PerceptronSettings, scaling: Scaling, n_units: int) -> None:
        self.settings, self.scaling, self.n_units = settings, scaling, n_units
        self.passes = self.visits = 0
        # Weights and lags on scaled inputs, until the first batch shows which layout they need.
        self._units: Units | WeightsAndLags
        start = starting_weights(settings.start, settings.seed, self.n_units, len(scaling.centres))
        self._units = (start, np.zeros(start.shape))

    def train(
        self,
        batch: Batch,
        epochs: int = 1,
        progress: Callable[[], None] | None = None,
    ) -> list[int]:
        """Pass over the rows `epochs` times, or until a pass is clean, and count their errors.

        `progress` is called many times a second, and can read `visits`.
        """
        units = self.laid_out(batch.matrix)
        rule = rule_for(self.settings, self.n_units, batch.weights)
        n_rows = batch.n_visits
        row_size = batch.matrix.size // max(1, len(batch.answers))
        at_once = max(1, WORK_AT_ONCE // (row_size * self.n_units + _WORK_PER_VISIT))
        history: list[int] = []
        while len(history) < epochs and (not history or history[-1]):
            # Small data runs many epochs in a call, and large data one epoch in many calls.
            errors = np.zeros(min(epochs - len(history), max(1, at_once // max(1, n_rows))), int)
            orders = visiting_orders(self.settings, batch, self.passes, len(errors))
            found, done = np.zeros_like(errors), 1
            for start in range(0, n_rows, at_once):
                part = orders[:, start : start + at_once]
                done = units.train(batch, (part, rule, float(self.visits), found))
                errors += found
                self.visits += done * part.shape[1]
                if progress:
                    progress()
            self.passes += done
            history += errors[:done].tolist()
        return history

    def laid_out(self, matrix: Matrix) -> Units:
        """The weights in the layout that trains on this kind of matrix."""
        layout = layout_for(matrix, self.n_units)
        if not isinstance(self._units, layout):
            # Many units are bound by arithmetic, and scaled inputs need no more than float32.
            dtype = np.float32 if self.settings.scale and self.n_units > 1 else np.float64
            self._units = layout(*self._weights_and_lags(), self.scaling, dtype)
        return self._units

    def rescale(self, scaling: Scaling) -> None:
        """Keep the weights, and scale the inputs differently from now on."""
        self._units, self.scaling = self._weights_and_lags(), scaling

    def settle(self) -> None:
        """Drop the average in favour of the present weights, after an epoch with no errors."""
        if not isinstance(self._units, tuple):
            self._units.lags[:] = 0

    @staticmethod
    def mixed(states: "Sequence[PerceptronState]") -> "PerceptronState":
        """The mean of states that share their settings and scaling, each by its visits."""
        shares = np.array([max(1, state.visits) for state in states], float)
        shares /= shares.sum()
        merged = copy.copy(states[0])
        merged.passes = max(state.passes for state in states)
        merged.visits = round(float(shares @ [state.visits for state in states]))
        weights, lags = map(np.zeros_like, merged._weights_and_lags())
        for share, state in zip(shares, states, strict=True):
            own_weights, own_lags = state._weights_and_lags()
            weights += share * own_weights
            lags += share * (merged.visits / max(1, state.visits)) ** 2 * own_lags
        merged._units = (weights, lags)
        return merged

    def network(self, inputs: Inputs, readout: Label | Quantity) -> Network:
        """The model so far, on raw inputs. An average weighs each visit by its number."""
        weights = self._kept_weights()
        if not np.isfinite(weights).all():
            raise NeuronkitError("The weights grew too large to hold. Scale the inputs down.")
        tolerance: float | None = 0.0
        if self.settings.typed_start:
            weights, tolerance = rounded_as_typed(weights, self.settings.learning_rate), None
        elif self.settings.scale and self.n_units == 1:
            # Corrections that cancel leave a residue, which would print as a weight of 2e-18.
            weights = np.where(abs(weights) < 1e-12 * abs(weights).max(), 0.0, weights)
        folded = self.scaling.fold(weights[:, :-1], weights[:, -1])
        return step_network(inputs, readout, *folded, tolerance)

    def _kept_weights(self) -> FloatArray:
        weights, lags = self._weights_and_lags()
        if not self.settings.average or not self.visits:
            return weights
        average = lags / -(float(self.visits) ** 2)
        average += weights
        return average

    def _weights_and_lags(self) -> WeightsAndLags:
        return self._units if isinstance(self._units, tuple) else self._units.on_scaled_inputs()


def step_network(
    inputs: Inputs,
    readout: Label | Quantity,
    weights: FloatArray,
    thresholds: FloatArray,
    tolerance: float | None = 0.0,
    kind: str = "perceptron",
) -> Network:
    """One layer of step units: one for two labels, and otherwise one for each."""
    names = [readout.target] if len(weights) == 1 else list(map(str, readout.labels))
    layer = Layer(names, np.arange(len(inputs)), weights, thresholds, tolerance=tolerance)
    return Network(inputs, (layer,), readout, kind)


def visiting_orders(
    settings: PerceptronSettings, batch: Batch, first_pass: int, n_passes: int
) -> IntArray:
    """The rows of each pass, or of all passes if they are alike. Rows of no weight are left out."""
    n_rows = batch.n_visits
    if not settings.shuffle:
        orders = np.arange(n_rows, dtype=np.uint32)[None]
    elif n_rows < LEAST_ROWS_IN_RUNS:
        orders = np.empty((n_passes, n_rows), np.uint32)
        fill_orders(orders, settings.seed % 2**63, first_pass)
    else:
        orders = np.empty((n_passes, n_rows), np.uint32)
        for number, order in enumerate(orders, first_pass):
            fill_runs(order, shuffled_rows(n_rows // RUN_LENGTH, settings.seed, number))
    if n_rows < len(batch.answers):
        return batch.weights.nonzero()[0].astype(np.uint32)[orders]
    return orders


def rule_for(settings: PerceptronSettings, n_units: int, row_weights: FloatArray) -> Rule:
    """A sum that differs from the margin only by rounding counts as on it."""
    rate = float(settings.learning_rate)
    step = rate * float(row_weights.mean()) if len(row_weights) else rate
    joint = n_units > 1 and settings.multiclass == "joint"
    rounding = step * (1e-4 if settings.scale else 1e-10)
    if settings.margin is None and not joint:
        return Rule(rate, -rounding, rounding, rounding, False)
    least = float(settings.margin or 0) + rounding
    return Rule(rate, least, least, rounding, joint)


def unit_count(inputs: Inputs, n_classes: int) -> int:
    """The units of a one-layer classifier. It refuses a layer too large to learn in memory."""
    n_units = 1 if n_classes == 2 else n_classes
    texts = {} if inputs.plain else {name: len(one.inputs) for name, one in inputs.lookups.items()}
    if (needed := sum(texts.values()) * n_units) > MAX_CATEGORY_WEIGHTS:
        widest = sorted(texts, key=lambda name: -texts[name])
        raise NeuronkitError(
            f"{n_classes:,} classes and the {sum(texts.values()):,} categories of the text columns "
            f"need {needed:,} weights, and the limit is {MAX_CATEGORY_WEIGHTS:,}.\n"
            f"Merge some classes, or leave out the columns with the most: {listed(widest, most=3)}."
        )
    if (needed := len(inputs) * n_units) > MAX_WEIGHTS:
        raise NeuronkitError(
            f"{n_classes:,} classes and {len(inputs):,} inputs need {needed:,} weights, and the "
            f"limit is {MAX_WEIGHTS:,}. Use fewer inputs, or merge some classes."
        )
    return n_units


def starting_weights(start: Start, seed: int, n_units: int, width: int) -> FloatArray:
    shape = (n_units, width + 1)
    if isinstance(start, str):
        if start == "zeros":
            return np.zeros(shape)
        return np.random.default_rng(seed % 2**63).standard_normal(shape) * 0.01
    if len(start) != width + 1:
        raise NeuronkitError(
            f"{setting('start')} has {counted(len(start), 'number')}, but needs {width + 1}: "
            "a weight for each input, and then the bias."
        )
    return np.tile(np.array(start, float), (n_units, 1))


def rounded_as_typed(values: FloatArray, rate: float) -> FloatArray:
    """Round off what repeated adding left behind: 0.1 + 0.1 + 0.1 is 0.3."""
    return as_typed(values, 1000 * (abs(values) + rate))
