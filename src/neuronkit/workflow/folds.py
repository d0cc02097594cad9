"""Dealing rows into folds."""

import numpy as np

from neuronkit.core.arrays import IntArray
from neuronkit.core.columns import Categories
from neuronkit.core.naming import counted
from neuronkit.learn.examples import Examples

FOLDS = 5
# Repeats matter from this share of the rows, and are copies if chance gives fewer pairs than this.
_LEAST_REPEATS, _PAIRS_BY_CHANCE = 0.01, 0.001


def copied_rows(examples: Examples) -> IntArray | None:
    """A group for each row and its copies, if rows repeat that are too detailed to do so by chance.

    A copy in another fold would let a model pass its test from memory.
    """
    columns = [
        column.codes if isinstance(column, Categories) else column
        for column in (*examples.columns().values(), examples.answers)
    ]
    hashes = np.zeros(len(examples), np.uint64)
    for column in columns:
        hashes ^= column.astype(np.float64).view(np.uint64)
        hashes ^= hashes >> 32
        hashes *= 0x9E3779B97F4A7C15
    if np.mean(np.diff(np.sort(hashes), prepend=0) == 0) < _LEAST_REPEATS:
        return None
    _, originals, groups = np.unique(hashes, return_index=True, return_inverse=True)
    pairs = len(originals) ** 2 / 2
    for column in columns:
        shares = np.unique(column[originals], return_counts=True)[1] / len(originals)
        pairs *= float(shares @ shares)
        if pairs < _PAIRS_BY_CHANCE:
            return groups
    return None


def why_not_validate(examples: Examples, groups: IntArray | None) -> str | None:
    """Every fold needs a row of every class, or with groups, a group that has one."""
    unit = "row" if groups is None else "group"
    members = np.arange(len(examples)) if groups is None else groups
    if not examples.labels:
        count = len(np.unique(members))
        return None if count >= 2 * FOLDS else f"the table has only {counted(count, unit)}"
    size = len(examples.labels)
    counts = np.bincount(np.unique(members * size + examples.answers) % size, minlength=size)
    if counts.min() >= FOLDS:
        return None
    rarest = examples.labels[int(counts.argmin())]
    return (
        f"{examples.target} = {rarest} has only {counted(int(counts.min()), unit)}, "
        f"and each class needs {FOLDS}"
    )


def deal_folds(examples: Examples, groups: IntArray | None, seed: int) -> IntArray:
    """Each row's fold. Classes are spread evenly, and a group is never split.

    Groups are shuffled, sorted by the rarest class that they hold and by size, and dealt in turn.
    """
    members = (
        np.arange(len(examples)) if groups is None else np.unique(groups, return_inverse=True)[1]
    )
    sizes = np.bincount(members)
    rarest = np.full(len(sizes), len(examples.labels))
    if examples.labels:
        rarity = np.argsort(np.argsort(np.bincount(examples.answers), kind="stable"))
        np.minimum.at(rarest, members, rarity[examples.answers])
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    order = shuffled[np.lexsort((-sizes[shuffled], rarest[shuffled]))]
    folds = np.empty(len(sizes), np.intp)
    folds[order] = np.arange(len(sizes)) % FOLDS
    return folds[members]
