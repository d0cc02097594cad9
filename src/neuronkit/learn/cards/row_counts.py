"""How many observations weighted rows are worth, which sets how far a card trusts them."""

from collections.abc import Iterable

import numpy as np

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.core.columns import Categories
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import listed
from neuronkit.learn.examples import Examples

# Resampling and merged duplicates give whole weights up to about this. Surveys give hundreds.
MOST_REPEATS = 10
_LARGEST_TALLY = 1e10


def two_classes(examples: Examples, model: str) -> Examples:
    """The rows that have any weight, which must hold both of two classes."""
    examples.require_two_classes(model)
    if not examples.class_weights().all():
        raise NeuronkitError(
            f"There is only one class, and {model} needs rows of both {listed(examples.labels)}."
        )
    if examples.weights is None or examples.weights.all():
        return examples
    return examples.take(np.flatnonzero(examples.weights))


def row_counts(examples: Examples) -> FloatArray | None:
    """The examples' weights as numbers of observations."""
    weights = examples.weights
    counts = as_counts(weights)
    if weights is None or counts is weights:
        return weights
    return weights if is_tally(examples, weights) else counts


def as_counts(weights: FloatArray | None) -> FloatArray | None:
    """Small whole weights count repeated rows. Others are scaled to Kish's effective rows."""
    if weights is None or _whole(weights, MOST_REPEATS):
        return weights
    shares = weights / weights.max()
    scaled: FloatArray = shares * (shares.sum() / np.square(shares).sum())
    return scaled


def lookalike_groups(columns: Iterable[IntArray], n_rows: int) -> IntArray:
    """A number for each row, the same only for rows with the same code, from 0, in every column."""
    groups = np.zeros(n_rows, np.int64)
    for codes in columns:
        groups = groups * (int(codes.max()) + 1) + codes
        if groups.max() >= 2**32:
            groups = np.unique(groups, return_inverse=True)[1]
            if groups.max() == n_rows - 1:
                return groups
    return np.unique(groups, return_inverse=True)[1]


def _whole(weights: FloatArray, most: float) -> bool:
    return bool(weights.max() <= most and not (weights % 1).any())


def is_tally(examples: Examples, weights: FloatArray) -> bool:
    """A tally has one row for each kind of case and outcome, and most cases go both ways."""
    if not _whole(weights, _LARGEST_TALLY):
        return False
    codes = (
        column.codes + 1
        if isinstance(column, Categories)
        else np.unique(column, return_inverse=True)[1]
        for column in examples.columns().values()
    )
    kinds = lookalike_groups(codes, len(examples))
    if np.bincount(2 * kinds + examples.answers).max() > 1:
        return False
    return bool(2 * weights[np.bincount(kinds)[kinds] == 2].sum() > weights.sum())
