"""A perceptron part-way through learning."""

import copy
from collections.abc import Callable, Sequence

import numpy as np

from neuronkit.core.arrays import FloatArray, IntArray, Matrix, is_sparse
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.forward import as_typed
from neuronkit.core.inputs import Inputs
from neuronkit.core.layers import Layer
from neuronkit.core.naming import counted
from neuronkit.core.network import Network
from neuronkit.core.readout import Label, Quantity
from neuronkit.kernels.layout import read_only
from neuronkit.kernels.perceptron_rule import Rule
from neuronkit.kernels.shuffling import RUN_LENGTH, fill_orders, fill_runs, shuffled_rows
from neuronkit.learn.perceptron.settings import PerceptronSettings
from neuronkit.learn.perceptron.units import Batch, Units, WeightsAndLags, layout_for
from neuronkit.learn.scaling import UNWEIGHTED, Scaling

# Multiplications in one kernel call, which is how often Ctrl-C and progress get a turn.
WORK_AT_ONCE = 1 << 26
_WORK_PER_VISIT = 256
# Jumping to each row of a large table costs more than learning from it, so neighbours go together.
LEAST_ROWS_IN_RUNS = 1 << 15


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

    def __init__(self, settings: PerceptronSettings, scaling: Scaling, n_classes: int) -> None:
        self.settings, self.scaling = settings, scaling
        self.n_units = 1 if n_classes == 2 else n_classes
        self.passes = self.visits = 0
        # Weights and lags on scaled inputs, until the first batch shows which layout they need.
        self._units: Units | WeightsAndLags
        start = starting_weights(settings, self.n_units, len(scaling.centres))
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
        """Make the present weights the average too, because they get every row right."""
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
            weights, tolerance = by_hand(weights, self.settings.learning_rate), None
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
) -> Network:
    """One layer of step units: one for two labels, and otherwise one for each."""
    assert isinstance(readout, Label)
    names = [readout.target] if len(weights) == 1 else list(map(str, readout.labels))
    layer = Layer(names, np.arange(len(inputs)), weights, thresholds, tolerance=tolerance)
    return Network(inputs, (layer,), readout, "perceptron")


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


def starting_weights(settings: PerceptronSettings, n_units: int, width: int) -> FloatArray:
    shape = (n_units, width + 1)
    if isinstance(settings.start, str):
        if settings.start == "zeros":
            return np.zeros(shape)
        return np.random.default_rng(settings.seed % 2**63).standard_normal(shape) * 0.01
    if len(settings.start) != width + 1:
        raise NeuronkitError(
            f"start has {counted(len(settings.start), 'number')}, but needs {width + 1}: "
            "a weight for each input, and then the bias."
        )
    return np.tile(np.array(settings.start, float), (n_units, 1))


def by_hand(values: FloatArray, rate: float) -> FloatArray:
    """Round off what repeated adding left behind: 0.1 + 0.1 + 0.1 is 0.3."""
    return as_typed(values, 1000 * (abs(values) + rate))
