"""Hebb's rule (Hebb, 1949): one pass adds each row times its answer, +1 or -1, to the weights."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from neuronkit.core.arrays import FloatArray, Matrix, is_sparse
from neuronkit.core.forward import run_matrix
from neuronkit.core.naming import counted
from neuronkit.data.dataset import Dataset
from neuronkit.learn.design import Moments, Scaling, column_moments, design_matrix
from neuronkit.learn.perceptron.trace import NO_TRACE, Trace, hebb_trace
from neuronkit.learn.perceptron.training import (
    Start,
    as_batch,
    rounded_as_typed,
    shared_rules,
    starting_weights,
    step_network,
    unit_count,
)
from neuronkit.learn.registry import Fit, Learner, Progress, require_settings


@dataclass(frozen=True, kw_only=True)
class HebbSettings:
    """`HebbClassifier` describes each of these."""

    learning_rate: float = 1.0
    scale: bool = True
    start: Start = "zeros"
    seed: int = 0

    def __post_init__(self) -> None:
        require_settings(self, shared_rules(self))


@dataclass(frozen=True)
class HebbFit(Fit):
    """`errors` counts the training rows that the finished model gets wrong.

    Only the rule on unscaled inputs, with two classes and dense rows, leaves a `trace`.
    """

    errors: int
    trace: Trace | None

    def working(self, every_step: bool) -> Trace | str | None:
        return (self.trace or NO_TRACE) if every_step else None


class HebbLearner(Learner[HebbSettings]):
    name, targets, settings_type = "hebb", ("binary", "multiclass"), HebbSettings
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {"textbook": {"scale": False}}

    def learn(self, dataset: Dataset, progress: Progress | None = None) -> HebbFit:
        return learn_hebb(dataset, self.settings)


def learn_hebb(dataset: Dataset, settings: HebbSettings) -> HebbFit:
    """The rule needs inputs on both sides of 0, so scaling reads 0 and 1 as -1 and +1."""
    inputs, matrix = design_matrix(dataset)
    n_units, rate = unit_count(inputs, len(dataset.labels)), settings.learning_rate
    batch = as_batch(matrix, dataset.answers, dataset.weights)
    matrix, counts = batch.matrix, dataset.row_weights > 0
    moments, scaling = column_moments(matrix, dataset.weights), Scaling.identity(len(inputs))
    if settings.scale:
        scaling = _bipolar(matrix if counts.all() else matrix[counts], moments)
    # A unit adds the rows of its class and subtracts all others.
    totals = _class_sums(matrix, dataset, scaling)
    start = starting_weights(settings.start, settings.seed, n_units, len(inputs))
    weights = start + rate * (2 * totals - totals.sum(axis=0))[-n_units:]
    trace = None
    if not settings.scale:
        weights = rounded_as_typed(weights, rate)
        if n_units == 1 and not is_sparse(matrix):
            trace = hebb_trace(batch, inputs.names, dataset.labels, start[0], rate)
    folded = scaling.fold(weights[:, :-1], weights[:, -1])
    tolerance = 0.0 if settings.scale else None
    network = step_network(inputs, dataset.readout(), *folded, tolerance, "hebb")
    wrong = network.classes(run_matrix(network, matrix)) != dataset.answers
    errors = int(np.count_nonzero(wrong & counts))
    note = (
        f"Hebb's rule gets {errors:,} of {counted(batch.n_visits, 'training row')} wrong. "
        "It never corrects a mistake; a perceptron does."
    )
    return HebbFit(network, errors, trace, notes=(note,) if errors else ())


def _class_sums(matrix: Matrix, dataset: Dataset, scaling: Scaling) -> FloatArray:
    """For each class, the weighted sum of its scaled rows, and then its weight."""
    shape, sizes = (len(dataset.labels), len(dataset)), dataset.class_weights()
    members = sparse.csr_array((dataset.row_weights, (dataset.answers, np.arange(shape[1]))), shape)
    if is_sparse(matrix):
        centred = (members @ matrix).toarray() - np.outer(sizes, scaling.centres)
    else:
        centred = members @ (matrix - scaling.centres)
    return np.column_stack([centred * scaling.factors, sizes])


def _bipolar(matrix: Matrix, moments: Moments) -> Scaling:
    """A column of two values becomes -1 and +1, and any other is scaled as for a perceptron."""
    ends = matrix.min(axis=0), matrix.max(axis=0)
    low, high = np.array(
        [end.toarray().ravel() for end in ends] if is_sparse(matrix) else ends, float
    )
    if is_sparse(matrix):
        values, columns = matrix.data, matrix.indices
        between = (low < 0) & (high > 0) & (moments.densities < 1 - 1e-10)
        between[columns[(low[columns] < values) & (values < high[columns])]] = True
    else:
        between = ((low < matrix) & (matrix < high)).any(axis=0)
    two_valued, usual = ~between & (low < high), moments.scaling()
    return Scaling(
        np.where(two_valued, (low + high) / 2, usual.centres),
        np.divide(2, high - low, out=usual.factors, where=two_valued),
    )
