"""Running rows through a network."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from neuronkit.core.activations import ACTIVATIONS
from neuronkit.core.arrays import BoolArray, FloatArray, Matrix, is_sparse, require_finite
from neuronkit.core.columns import Columns
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.readout import Outcome

if TYPE_CHECKING:
    from neuronkit.core.network import Network

# Rows go through in batches of about this many values, so memory does not grow with the table.
BATCH_VALUES = 1 << 18
# A wide table needs more rows than that to repay the work done once for each column.
_BATCH_ROWS = 4096


def run_columns(network: "Network", columns: Columns) -> Outcome:
    """Run columns that are already typed and named as the model's are."""
    inputs, answered = network.inputs, network.inputs.answerable(columns)
    if not (inputs.lookups and _only_sums_matter(network)):
        return _run(
            network,
            lambda rows: _propagate(network, inputs.encode(columns, rows)),
            answered,
            len(inputs),
        )
    # Each category adds a fixed amount to each sum, so its 0/1 inputs need not be spelled out.
    first = network.layers[0]
    amounts = [
        (lookup.lines(columns[name]), network.category_sums[name])
        for name, lookup in inputs.lookups.items()
    ]
    weights = first.weights[:, list(inputs.numeric)].T

    def propagate(rows: slice) -> tuple[FloatArray, FloatArray]:
        sums = inputs.encode_numbers(columns, rows) @ weights
        for lines, added in amounts:
            sums += added[lines[rows]]
        return _onward(network, sums, ACTIVATIONS[first.activation](sums - first.thresholds))

    return _run(network, propagate, answered, len(inputs.numeric))


def run_matrix(network: "Network", matrix: Matrix) -> Outcome:
    """Run a matrix that has one column per input."""
    in_place = _only_sums_matter(network) and (is_sparse(matrix) or matrix.dtype == np.float64)
    answered = np.ones(matrix.shape[0], bool)
    try:
        copied = 0 if in_place else matrix.shape[1]
        return _run(network, lambda rows: _propagate(network, matrix[rows]), answered, copied)
    except NeuronkitError:
        # NaN and infinity always reach the sums, which are quicker to check than the matrix.
        require_finite(matrix)
        raise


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


def _only_sums_matter(network: "Network") -> bool:
    """Only the first layer reads the inputs, and it needs nothing of them but its sums."""
    return network.chained and not network.tolerances[0] and network.layers[0].vetoes is None


def _run(
    network: "Network",
    propagate: Callable[[slice], tuple[FloatArray, FloatArray]],
    answered: BoolArray,
    inputs_copied: int,
) -> Outcome:
    _require_no_time(network)
    width = max(1, network.n_neurons + inputs_copied)
    batch = max(BATCH_VALUES // width, min(_BATCH_ROWS, 16 * BATCH_VALUES // width), 1)
    with np.errstate(over="ignore", invalid="ignore"):
        if len(answered) <= batch:
            return Outcome(*propagate(slice(None)), answered)
        sums = np.empty((len(answered), len(network.output_signals)))
        outputs = np.empty_like(sums)
        for start in range(0, len(answered), batch):
            rows = slice(start, start + batch)
            sums[rows], outputs[rows] = propagate(rows)
    return Outcome(sums, outputs, answered)


def _propagate(network: "Network", values: Matrix) -> tuple[FloatArray, FloatArray]:
    if not network.chained:
        sums, outputs = all_signals(network, values.toarray() if is_sparse(values) else values)
        return _finite(sums)[:, network.output_signals], outputs[:, network.output_signals]
    values = values.astype(np.float64, copy=False)
    return _onward(network, *network.layers[0].respond(values, network.tolerances[0]))


def _onward(
    network: "Network", sums: FloatArray, outputs: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """From the first layer's results to the last's."""
    _finite(sums)
    for layer, _, tolerance in network.stages[1:]:
        sums, outputs = layer.respond(outputs, tolerance)
        _finite(sums)
    return sums, outputs


def _finite(sums: FloatArray) -> FloatArray:
    if not np.isfinite(sums).all():
        raise NeuronkitError("The values of a row are too large to add up.")
    return sums


def _require_no_time(network: "Network") -> None:
    if network.runs_in_time:
        raise NeuronkitError(
            "This network has delays or fatigue, so its answer depends on earlier rows. "
            "Use simulate, which takes one row per tick."
        )
