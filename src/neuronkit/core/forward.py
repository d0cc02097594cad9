"""The forward pass: running rows through a network, at once or tick by tick."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray, Matrix, is_sparse, require_finite
from neuronkit.core.columns import Columns
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.layers import activate_in_place
from neuronkit.core.naming import find_name
from neuronkit.core.outputs import Outcome
from neuronkit.core.structure import Structure

if TYPE_CHECKING:
    from neuronkit.core.network import Network

# Rows go through in batches of about this many values, which stay in the processor's cache.
BATCH_VALUES = 1 << 16
# A batch of columns or sparse rows needs more to repay the work done once for each batch.
_COSTLY_BATCH_ROWS, _MOST_BATCH_VALUES = 4096, 1 << 22
# Float32 with a check pays on a matrix this large, if it settles this share of the rows.
_LEAST_FLOAT32_VALUES, _LEAST_CERTAIN = 1 << 18, 0.8
# Measuring short rows one by one is slow. More together loosen the bound on their rounding.
_VALUES_MEASURED_TOGETHER = 256
_FLOAT32_BATCH_VALUES = 1 << 19


def run_columns(network: Structure, columns: Columns) -> Outcome:
    """Run columns that are already typed and named as the model's are."""
    inputs, answered = network.inputs, network.inputs.answerable(columns)
    if not network.feeds_forward:
        return _run_wired(network, lambda rows: inputs.encode(columns, rows), answered)
    # Each category adds a fixed amount to each sum, so its 0/1 inputs need not be spelled out.
    amounts = [
        (lookup.lines(columns[name]), network.category_sums[name])
        for name, lookup in inputs.lookups.items()
    ]
    weights = network.layers[0].weights[:, list(inputs.numeric)].T

    def first_sums(rows: slice) -> FloatArray:
        sums = inputs.encode_numbers(columns, rows) @ weights
        for lines, added in amounts:
            sums += added[lines[rows]]
        return sums

    batch = _batch_rows(network.n_neurons + len(inputs.numeric), _COSTLY_BATCH_ROWS)
    return _run_forward(network, first_sums, answered, batch)


def run_matrix(network: Structure, matrix: Matrix) -> Outcome:
    """Run a matrix that has one column per input."""
    (n_rows, width), sparse = matrix.shape, is_sparse(matrix)
    answered = np.ones(n_rows, bool)

    def part(rows: slice) -> Matrix:
        # SciPy would copy even a slice of everything.
        return (matrix if rows == slice(None) else matrix[rows]).astype(np.float64, copy=False)

    try:
        if not network.feeds_forward:
            dense = (lambda rows: part(rows).toarray()) if sparse else part
            return _run_wired(network, dense, answered)
        copied = 0 if sparse or matrix.dtype == np.float64 else width
        batch = _batch_rows(network.n_neurons + copied, _COSTLY_BATCH_ROWS if sparse else 256)
        if len(network.layers) == 1 and not copied:
            batch = n_rows
        weights = network.layers[0].weights.T
        return _run_forward(network, lambda rows: part(rows) @ weights, answered, batch)
    except NeuronkitError:
        # NaN and infinity always reach the sums, which are quicker to check than the matrix.
        require_finite(matrix)
        raise


def float32_classes(network: "Network", matrix: Matrix) -> IntArray | None:
    """The very classes that doubles give, found mostly in float32. None if that would not pay.

    Rows that are too close to call, by a bound on the rounding, are worked out again in doubles.
    """
    dense = isinstance(matrix, np.ndarray) and matrix.dtype == np.float32
    if not dense or matrix.size < _LEAST_FLOAT32_VALUES:
        return None
    smooth = all(layer.activation not in ("step", "softmax") for layer in network.layers[:-1])
    if not (smooth and network.feeds_forward and network.inputs.plain) or network.card:
        return None
    # Columns with large offsets leave many rows in doubt, which a sample shows.
    _, certain = _float32_pass(network, matrix[:: max(1, len(matrix) // 256)])
    if certain.mean() < _LEAST_CERTAIN:
        return None
    classes, certain = _float32_pass(network, matrix)
    doubtful = np.flatnonzero(~certain)
    rows = matrix[doubtful]
    if not np.isfinite(rows).all():
        return None
    classes[doubtful] = network.classes(run_matrix(network, rows))
    return classes


def _float32_pass(network: Structure, matrix: Matrix) -> tuple[IntArray, BoolArray]:
    """Each row's class, and whether rounding cannot have changed it."""
    (n_rows, width), n_units = matrix.shape, len(network.layers[-1].units)
    classes, certain = np.empty(n_rows, np.intp), np.empty(n_rows, bool)
    batch = min(n_rows, 64 * max(1, _FLOAT32_BATCH_VALUES // max(width, network.n_neurons) // 64))
    together = 1 << (_VALUES_MEASURED_TOGETHER // width).bit_length()
    tally = np.array([np.ones(n_units), np.arange(n_units)], np.float32)
    with np.errstate(all="ignore"):
        (slope, offset), largest = _float32_error(network)
        *inner, last = [one.weights.T.astype(np.float32, order="C") for one in network.layers]
        last_thresholds = network.layers[-1].thresholds.astype(np.float32)
        # NumPy is slow to broadcast along short rows, so the thresholds are repeated for each.
        hidden = [
            (one.activation, weights, np.tile(one.thresholds.astype(np.float32), (batch, 1)))
            for one, weights in zip(network.layers, inner, strict=False)
        ]
        for start in range(0, n_rows, batch):
            rows = slice(start, start + batch)
            values = matrix[rows]
            # No row is longer than a run of rows that holds it. Squares of tiny values are lost.
            runs = values.reshape(-1, width * math.gcd(len(values), together))
            length = np.sqrt(float(np.vecdot(runs, runs).max())) + 1e-15
            error = np.float32(length * slope + offset if (length + 1) * largest < 1e37 else np.nan)
            for activation, weights, thresholds in hidden:
                values = values @ weights
                values -= thresholds[: len(values)]
                values = activate_in_place(activation, values)
            margins = np.subtract((values @ last).T, last_thresholds[:, None], order="C")
            if n_units == 1:
                classes[rows], certain[rows] = margins[0] > 0, abs(margins[0]) > error
            else:
                count, classes[rows] = tally @ (margins >= margins.max(axis=0) - 2 * error)
                certain[rows] = count == 1
    return classes, certain


def _float32_error(network: Structure) -> tuple[FloatArray, float]:
    """The most that float32 moves a last sum, as a slope on the row's length and an offset.

    A sum of n terms errs by at most about n × 2⁻²⁴ of their sizes (Higham, 2002, section 3.1), and
    no activation here magnifies an error. Also gives the largest coefficient of any sum's size.
    """
    sizes = errors = np.empty((0, 2))
    largest = 0.0
    for layer in network.layers:
        weights = abs(layer.weights) + 1e-30  # Smaller ones lose digits to underflow.
        if len(sizes):
            sizes, errors = weights @ (sizes + errors), weights @ errors
        else:
            sizes = np.outer(np.linalg.norm(weights, axis=1), [1, 0])
            errors = np.zeros_like(sizes)
        sizes[:, 1] += abs(layer.thresholds) + (1 if layer.activation == "sigmoid" else 1e-30)
        # The 16 covers rounding the weights, the activation, and this bound itself.
        share = (len(layer.sources) + 16) * 2.0**-24
        errors = errors + sizes * np.expm1(2 * share) / 2
        largest = max(largest, sizes.max(), weights.max())
    return errors.max(axis=0), largest


def all_signals(network: Structure, encoded: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The weighted sum and the output of every signal. An input is its own sum."""
    require_no_time(network)
    sums = np.empty((len(encoded), network.layer_starts[-1]), order="F")
    outputs = np.empty_like(sums)
    sums[:, : encoded.shape[1]] = outputs[:, : encoded.shape[1]] = encoded
    for layer, span, tolerance in network.stages:
        sums[:, span], outputs[:, span] = layer.respond(outputs[:, layer.sources], tolerance)
    return sums, outputs


def shown_signals(network: Structure, encoded: FloatArray) -> tuple[FloatArray, FloatArray]:
    """As `all_signals`, with the sums of typed numbers as a person would get them."""
    sums, outputs = all_signals(network, encoded)
    for layer, span, tolerance in network.stages:
        if tolerance:
            exact = sums[:, span]
            sizes = abs(outputs[:, layer.sources]) @ abs(layer.weights).T
            fires = layer.step(exact - layer.thresholds, tolerance * sizes) > 0
            rounded = as_typed(exact, sizes)
            # Rounding must leave each sum on the side of the threshold that the unit chose.
            if layer.strict:
                above = np.where(rounded > layer.thresholds, rounded, exact)
                below = np.minimum(rounded, layer.thresholds)
            else:
                above = np.maximum(rounded, layer.thresholds)
                below = np.where(rounded < layer.thresholds, rounded, exact)
            sums[:, span] = np.where(fires, above, below)
    return sums, outputs


def as_typed(sums: FloatArray, sizes: FloatArray) -> FloatArray:
    """Round off what adding terms of this total size left behind: 0.7 + 0.1 is 0.8."""
    with np.errstate(divide="ignore"):
        scale = 10.0 ** np.clip(14 - np.floor(np.log10(sizes)), 0, 300)
    rounded: FloatArray = np.round(sums * scale) / scale + 0.0
    return rounded


def _run_forward(
    network: Structure, first_sums: Callable[[slice], FloatArray], answered: BoolArray, batch: int
) -> Outcome:
    """Each layer needs only the sums of the one before, which it overwrites as it goes."""

    def last_sums(rows: slice) -> FloatArray:
        sums = first_sums(rows)
        for hidden, following in pairwise(network.layers):
            # A bad input spoils every sum of its row, and only a step would hide an overflow.
            _finite(sums if hidden.activation == "step" else sums[:, 0])
            sums -= hidden.thresholds
            sums = activate_in_place(hidden.activation, sums) @ following.weights.T
        return _finite(sums)

    return Outcome(_in_batches(last_sums, len(answered), batch), answered, network.layers[-1])


def _run_wired(
    network: Structure, encode: Callable[[slice], FloatArray], answered: BoolArray
) -> Outcome:
    def sums_and_outputs(rows: slice) -> FloatArray:
        sums, outputs = all_signals(network, encode(rows))
        chosen = network.output_signals
        return np.hstack([_finite(sums)[:, chosen], outputs[:, chosen]])

    batch = _batch_rows(network.layer_starts[-1], _COSTLY_BATCH_ROWS)
    both, count = _in_batches(sums_and_outputs, len(answered), batch), len(network.output_signals)
    return Outcome(both[:, :count], answered, both[:, count:])


def _batch_rows(width: int, least: int) -> int:
    return max(BATCH_VALUES // width, min(least, _MOST_BATCH_VALUES // width), 1)


def _in_batches(compute: Callable[[slice], FloatArray], n_rows: int, batch: int) -> FloatArray:
    with np.errstate(over="ignore", invalid="ignore"):
        if n_rows <= batch:
            return compute(slice(None))
        first = compute(slice(batch))
        results = np.empty((n_rows, first.shape[1]))
        results[:batch] = first
        for start in range(batch, n_rows, batch):
            results[start : start + batch] = compute(slice(start, start + batch))
    return results


def _finite(sums: FloatArray) -> FloatArray:
    if not np.isfinite(sums).all():
        raise NeuronkitError("The values of a row are too large to add up.")
    return sums


def require_no_time(network: Structure) -> None:
    if network.runs_in_time:
        raise NeuronkitError(
            "This network has delays or fatigue, so its answer depends on earlier rows. "
            "Use simulate, which takes one row per tick."
        )


@dataclass(frozen=True)
class Simulation:
    """Every signal at every tick. ``simulation["heat"]`` is one signal or output over time.

    Attributes
    ----------
    names, output_names : tuple of str
        Of all the inputs and neurons, and of the outputs.
    signals, outputs : ndarray
        A row for each tick, and a column for each of those names.
    tiredness : ndarray
        How far fatigue had raised each signal's threshold when the tick began.

    Examples
    --------
    >>> from neuronkit import nets_in_time
    >>> nets_in_time.delay(2).simulate([1, 0, 0])["out"].tolist()
    [0, 0, 1]
    """

    names: tuple[str, ...]
    signals: FloatArray
    output_names: tuple[str, ...]
    outputs: FloatArray
    tiredness: FloatArray

    def __getitem__(self, name: str) -> FloatArray:
        if name in self.output_names:
            return self.outputs[:, self.output_names.index(name)]
        return self.signals[:, self.names.index(find_name(name, self.names, "signal"))]


def simulate(network: Structure, encoded: FloatArray) -> Simulation:
    """Before the first tick every signal is 0 and no unit is tired."""
    ticks, n_inputs = encoded.shape
    # Row 0 is all of the time before the start.
    history = np.zeros((ticks + 1, network.layer_starts[-1]))
    history[1:, :n_inputs] = encoded
    tiredness = np.zeros(history.shape)
    with np.errstate(over="ignore", invalid="ignore"):
        for now in range(1, ticks + 1):
            for layer, span, tolerance in network.stages:
                when = now if layer.delays is None else np.maximum(now - layer.delays, 0)
                tired = tiredness[now - 1, span] if layer.fatigue else None
                _, history[now, span] = layer.respond(
                    history[when, layer.sources], tolerance, tired
                )
                if layer.fatigue and tired is not None:
                    rise, recovery = layer.fatigue.rise, layer.fatigue.recovery
                    after = tired + np.where(history[now, span], rise, -recovery)
                    tiredness[now, span] = np.maximum(as_typed(after, tired + rise + recovery), 0.0)
    signals = history[1:]
    if not np.isfinite(signals).all():
        tick = int(np.isfinite(signals).all(axis=1).argmin())
        raise NeuronkitError(f"At tick {tick} a signal grows too large to compute.")
    if (
        all(layer.activation == "step" for layer in network.layers)
        and np.isin(encoded, network.input_levels).all()
    ):
        signals = signals.astype(np.int64)
    outputs = signals[:, network.output_signals]
    return Simulation(network.signal_names, signals, network.output_names, outputs, tiredness[:-1])
