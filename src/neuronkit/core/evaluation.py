"""Running rows through a network."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray, Matrix, is_sparse, require_finite
from neuronkit.core.columns import Columns
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.readout import Outcome

if TYPE_CHECKING:
    from neuronkit.core.network import Network

# Rows go through in batches of about this many values, so memory does not grow with the table.
BATCH_VALUES = 1 << 19


def run_columns(network: "Network", columns: Columns) -> Outcome:
    """Run columns that are already typed and named as the model's are."""
    answered = network.inputs.answerable(columns)
    outcome = _run(network, lambda rows: network.inputs.encode(columns, rows), answered)
    _require_no_overflow(outcome)
    return outcome


def run_matrix(network: "Network", matrix: Matrix) -> Outcome:
    """Run a matrix that has one column per input."""
    outcome = _run(network, matrix.__getitem__, np.ones(matrix.shape[0], bool), is_sparse(matrix))
    # NaN and infinity always reach the sums of a one-layer network, which are quicker to check.
    if not (len(network.layers) == 1 and network.chained and np.isfinite(outcome.sums).all()):
        require_finite(matrix)
        _require_no_overflow(outcome)
    return outcome


def all_signals(network: "Network", encoded: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The weighted sum and the output of every signal. An input is its own sum."""
    _require_no_time(network)
    sums = np.empty((len(encoded), network.layer_starts[-1]), order="F")
    outputs = np.empty_like(sums)
    sums[:, : encoded.shape[1]] = outputs[:, : encoded.shape[1]] = encoded
    for layer, span, tolerance in network.stages:
        sums[:, span], outputs[:, span] = layer.respond(outputs[:, layer.sources], tolerance)
    return sums, outputs


def shown_signals(network: "Network", encoded: FloatArray) -> tuple[FloatArray, FloatArray]:
    """As `all_signals`, with the sums of typed numbers as a person would get them."""
    sums, outputs = all_signals(network, encoded)
    for layer, span, tolerance in network.stages:
        if tolerance:
            exact = sums[:, span]
            sizes = abs(outputs[:, layer.sources]) @ abs(layer.weights).T
            fires = exact - layer.thresholds + tolerance * sizes >= 0
            rounded = as_typed(exact, sizes)
            # Rounding must leave each sum on the side of the threshold that the unit chose.
            quiet = np.where(rounded < layer.thresholds, rounded, exact)
            sums[:, span] = np.where(fires, np.maximum(rounded, layer.thresholds), quiet)
    return sums, outputs


def as_typed(sums: FloatArray, sizes: FloatArray) -> FloatArray:
    """Round off what adding terms of this total size left behind: 0.7 + 0.1 is 0.8."""
    with np.errstate(divide="ignore"):
        scale = 10.0 ** np.clip(14 - np.floor(np.log10(sizes)), 0, 300)
    rounded: FloatArray = np.round(sums * scale) / scale + 0.0
    return rounded


def _run(
    network: "Network", encode: Callable[[slice], Matrix], answered: BoolArray, sparse: bool = False
) -> Outcome:
    _require_no_time(network)
    stays_sparse = sparse and network.chained
    width = network.layer_starts[-1] - (len(network.inputs) if stays_sparse else 0)
    batch = max(64, BATCH_VALUES // width)
    with np.errstate(over="ignore", invalid="ignore"):
        if len(answered) <= batch:
            return Outcome(*_propagate(network, encode(slice(None))), answered)
        sums = np.empty((len(answered), len(network.output_signals)))
        outputs = np.empty_like(sums)
        for start in range(0, len(answered), batch):
            rows = slice(start, start + batch)
            sums[rows], outputs[rows] = _propagate(network, encode(rows))
    return Outcome(sums, outputs, answered)


def _propagate(network: "Network", values: Matrix) -> tuple[FloatArray, FloatArray]:
    if not network.chained:
        sums, outputs = all_signals(network, values.toarray() if is_sparse(values) else values)
        return sums[:, network.output_signals], outputs[:, network.output_signals]
    values = values.astype(np.float64, copy=False)
    for layer, _, tolerance in network.stages:
        sums, values = layer.respond(values, tolerance)
    return sums, values


def _require_no_time(network: "Network") -> None:
    if network.runs_in_time:
        raise NeuronkitError(
            "This network has delays or fatigue, so its answer depends on earlier rows. "
            "Use simulate, which takes one row per tick."
        )


def _require_no_overflow(outcome: Outcome) -> None:
    finite = np.isfinite(outcome.sums)
    if not finite.all():
        row = int(finite.all(axis=1).argmin()) + 1
        raise NeuronkitError(f"The values of case {row} are too large to add up.")
