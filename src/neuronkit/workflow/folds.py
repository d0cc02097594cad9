"""Dealing rows into folds."""

import numpy as np

from neuronkit.core.arrays import IntArray
from neuronkit.core.naming import counted
from neuronkit.learn.examples import Examples

FOLDS = 5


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
