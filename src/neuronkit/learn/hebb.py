"""Hebb's rule: in one pass, add each row times its answer of +1 or -1 to the weights."""

from dataclasses import dataclass

import numpy as np

from neuronkit.core.arrays import Matrix
from neuronkit.core.forward import run_matrix
from neuronkit.core.naming import counted
from neuronkit.core.network import Network
from neuronkit.data.dataset import Dataset
from neuronkit.learn.design import Moments, Scaling, column_moments, design_matrix
from neuronkit.learn.perceptron.training import step_network


@dataclass(frozen=True)
class HebbFit:
    """`errors` counts the training rows that the finished model gets wrong."""

    network: Network
    errors: int
    notes: tuple[str, ...]


def learn_hebb(dataset: Dataset) -> HebbFit:
    """The rule needs inputs on both sides of 0, so 0 and 1 are read as -1 and +1."""
    inputs, matrix = design_matrix(dataset, dense=True)
    matrix = np.ascontiguousarray(matrix)
    weights = dataset.row_weights
    counts = weights > 0
    scaling = _bipolar(matrix if counts.all() else matrix[counts], column_moments(matrix, weights))
    classes = [1] if len(dataset.labels) == 2 else np.arange(len(dataset.labels))
    targets = np.where(np.equal.outer(classes, dataset.answers), weights, -weights)
    learned = (targets @ (matrix - scaling.centres)) * scaling.factors
    network = step_network(inputs, dataset.readout(), *scaling.fold(learned, targets.sum(axis=1)))
    wrong = network.classes(run_matrix(network, matrix)) != dataset.answers
    errors = int(np.count_nonzero(wrong & counts))
    note = (
        f"Hebb's rule gets {errors:,} of {counted(int(counts.sum()), 'training row')} wrong. "
        "It never corrects a mistake; a perceptron does."
    )
    return HebbFit(network, errors, (note,) if errors else ())


def _bipolar(matrix: Matrix, moments: Moments) -> Scaling:
    """A column of two values becomes -1 and +1, and any other is scaled as for a perceptron."""
    low, high = matrix.min(axis=0).astype(np.float64), matrix.max(axis=0).astype(np.float64)
    two_valued = ((matrix == low) | (matrix == high)).all(axis=0) & (low < high)
    usual = moments.scaling()
    return Scaling(
        np.where(two_valued, (low + high) / 2, usual.centres),
        np.divide(2, high - low, out=usual.factors, where=two_valued),
    )
