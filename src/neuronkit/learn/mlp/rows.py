"""Telling a function to be memorised from a sample to generalise from, and splitting a sample."""

from dataclasses import replace

import numpy as np

from neuronkit.core.arrays import Matrix, is_sparse
from neuronkit.data.dataset import Dataset
from neuronkit.learn.mlp.batches import Rows

# With no more different rows than this, none can be spared for testing.
FEW_ROWS = 20
MOST_HELD_OUT = 20_000
_GLANCE_ROWS = 100
_MOST_MERGED_VALUES = 1 << 20


def as_lookup_table(dataset: Dataset) -> Dataset | None:
    """A truth table or a handful of different rows, with repeats merged into row weights.

    Any other dataset gives None. Its data must be a matrix.
    """
    matrix: Matrix = dataset.data
    n_rows, width = matrix.shape
    used = np.arange(n_rows) if dataset.weights is None else np.flatnonzero(dataset.weights)
    if len(used) * width > _MOST_MERGED_VALUES:
        return None
    glance = dataset.take(used[:: max(1, len(used) // _GLANCE_ROWS)])
    if len(used) != 2 ** min(width, 62) and len(set(map(bytes, _cells(glance)))) > FEW_ROWS:
        return None
    dataset = dataset.take(used)
    cells, groups = np.unique(_cells(dataset), axis=0, return_inverse=True)
    inputs, answers = cells[:, :-1], cells[:, -1].astype(dataset.answers.dtype)
    two_valued = ((inputs == inputs.min(axis=0)) | (inputs == inputs.max(axis=0))).all()
    complete = two_valued and len(cells) == 2**width == len(np.unique(inputs, axis=0))
    if len(cells) > FEW_ROWS and not complete:
        return None
    weights = np.bincount(groups, dataset.weights).astype(np.float64)
    return replace(dataset, data=inputs, answers=answers, weights=weights)


def splits(rows: Rows, parts: int, count: int, seed: int) -> list[tuple[Rows, Rows]]:
    """`count` pairs of rows to learn from and to test on, alike in their spread of answers."""
    shuffled = np.random.default_rng(seed % 2**63).permutation(len(rows))
    ranked = shuffled[np.argsort(rows.answers[rows.used[shuffled]], kind="stable")]
    stride = max(parts, len(rows) // MOST_HELD_OUT)
    pairs = []
    for part in range(count):
        held = np.zeros(len(rows), bool)
        held[ranked[(stride // 2 + part) % stride :: stride]] = True
        pairs.append((rows.only(np.flatnonzero(~held)), rows.only(np.flatnonzero(held))))
    return pairs


def _cells(dataset: Dataset) -> Matrix:
    matrix: Matrix = dataset.data
    dense = matrix.toarray() if is_sparse(matrix) else matrix
    return np.column_stack([dense, dataset.answers.astype(np.float64)])
