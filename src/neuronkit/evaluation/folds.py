"""Stratified, grouped folds that depend on what the rows hold, and not on their order."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.core.columns import Categories
from neuronkit.core.naming import counted
from neuronkit.data.dataset import Dataset, every_mix
from neuronkit.data.targets import Target

FOLDS = 5
# Repeats matter from this share of the rows, and are copies if chance gives fewer pairs than this.
_LEAST_REPEATS, _PAIRS_BY_CHANCE = 0.01, 0.001
_MOST_COPIES = 50
# A tally of more cases than this is split by drawing counts, without dealing each case.
_MOST_DEALT_CASES = 10_000_000


def deal_folds(dataset: Dataset, seed: int) -> tuple[Dataset, IntArray, IntArray]:
    """The rows, each one's fold, and its place in `dataset`.

    Strata are spread evenly, and a group is never split. A row of a tally stands for several
    cases, so it comes back once for each fold that gets some.
    """
    random = np.random.default_rng(seed)
    strata = dataset.target.strata(dataset.answers)
    rarity = np.bincount(strata, _cases(dataset)).argsort(kind="stable").argsort()[strata]
    if dataset.groups is not None:
        folds = _deal_groups(dataset.groups, rarity, _cases(dataset), random)
        return dataset, folds, np.arange(len(dataset))
    rows = np.argsort(row_hashes(dataset))
    if dataset.weighting == "sampling":
        folds = np.empty(len(rows), np.intp)
        folds[rows] = _deal(rarity[rows], random)
        return dataset, folds, np.arange(len(dataset))
    cases = _cases(dataset)
    if cases.sum() > _MOST_DEALT_CASES:
        shares = random.multinomial(cases, [1 / FOLDS] * FOLDS).ravel()
    else:
        rows = rows.repeat(cases[rows])
        shares = np.bincount(rows * FOLDS + _deal(rarity[rows], random))
    rows, folds = np.divmod(np.flatnonzero(shares), FOLDS)
    return replace(dataset.take(rows), weights=shares[shares > 0].astype(np.float64)), folds, rows


def copied_rows(dataset: Dataset) -> IntArray | None:
    """A group for each row and its copies, if rows repeat that are too detailed to do so by chance.

    A copy in another fold would let a model pass its test from memory.
    """
    hashes = row_hashes(dataset)
    n_distinct = 1 + np.count_nonzero(np.diff(np.sort(hashes)))
    if 1 - n_distinct / _cases(dataset).sum() < _LEAST_REPEATS:
        return None
    _, originals, groups = np.unique(hashes, return_index=True, return_inverse=True)
    pairs = len(originals) ** 2 / 2
    return groups if _seldom_alike(dataset.take(originals), _PAIRS_BY_CHANCE / pairs) else None


class CopyDraw:
    """Draws rows of a long table by what they hold, so that a row's copies are drawn with it.

    `sample` shows which rows repeat by nature: all of a coarse table's, or else the very common.
    """

    def __init__(self, sample: Dataset, n_rows: int, random: np.random.Generator) -> None:
        is_tally = sample.weighting == "counts"  # Its counts are of different cases.
        self._is_detailed = not is_tally and _seldom_alike(sample, _LEAST_REPEATS / n_rows)
        hashes, counts = np.unique(row_hashes(sample), return_counts=True)
        self._common = hashes[counts > _MOST_COPIES]
        self._random = random
        # Multiply-shift hashing (Dietzfelbinger and others, 1997).
        self._multiplier = np.uint64(random.spawn(1)[0].bit_generator.random_raw() | 1)

    def cases(self, dataset: Dataset, share: float) -> FloatArray:
        """How many of each row's cases are drawn. A row of a tally may give only some."""
        cases = _cases(dataset)
        drawn = self._random.binomial(cases, share)
        if self._is_detailed:
            hashes = row_hashes(dataset)
            whole = hashes * self._multiplier < share * 2.0**64
            drawn = np.where(np.isin(hashes, self._common), drawn, whole)
        return np.asarray(drawn, np.float64)


def _seldom_alike(dataset: Dataset, chance: float) -> bool:
    """Whether two rows of independent cells are the same with less than this chance."""
    alike = 1.0
    for column in _cells(dataset):
        shares = np.unique(column, return_counts=True)[1] / len(column)
        alike *= float(shares @ shares)
        if alike < chance:
            return True
    return False


def distinct_rows(dataset: Dataset, most: int) -> Dataset:
    """A tally of up to `most` kinds of row, shared among the strata and picked by content alone."""
    _, firsts, kinds = np.unique(row_hashes(dataset), return_index=True, return_inverse=True)
    strata = dataset.target.strata(dataset.answers)[firsts]
    present = np.unique(strata)
    room = max(1, most // len(present))
    picked = np.concatenate([np.flatnonzero(strata == one)[:room] for one in present])
    cases = np.bincount(kinds, _cases(dataset)).astype(np.float64)[picked]
    return replace(dataset.take(firsts[picked]), weights=cases, weighting="counts", groups=None)


def is_truth_table(dataset: Dataset) -> bool:
    """Whether the rows are every mix of some two-valued columns, once each."""
    has_the_rows = dataset.weights is None and len(dataset) == 2 ** len(dataset.columns())
    return has_the_rows and every_mix(dataset, 2) == len(dataset)


def why_not_validate(dataset: Dataset) -> str:
    """Every fold needs a row of every class, or with groups, a group that has one."""
    strata, size = dataset.target.strata(dataset.answers), max(1, len(dataset.labels))
    size = max(size, strata.max() + 1)
    if dataset.groups is None:
        return too_few(dataset.target, np.bincount(strata, _cases(dataset), size), "row")
    members = np.unique(dataset.groups, return_inverse=True)[1]
    counts = np.bincount(np.unique(members * size + strata) % size, minlength=size)
    return too_few(dataset.target, counts, "group")


def too_few(target: Target, counts: NDArray[np.number], unit: str) -> str:
    """Why strata of these sizes cannot be validated, or nothing if they can."""
    fewest = int(counts.min())
    if target.kind == "survival":  # A table need have no censored row.
        seen = f"an event is seen in only {counted(int(counts[-1]), unit)}"
        return "" if counts[-1] >= 2 * FOLDS else seen
    if not target.labels:
        return "" if fewest >= 2 * FOLDS else f"the table has only {counted(fewest, unit)}"
    # A rare grade is learned from its neighbours, so ordered classes need only two common ones.
    if (np.sort(counts)[-2] if target.kind == "ordered" else fewest) >= FOLDS:
        return ""
    rarest = target.labels[int(counts.argmin())]
    return (
        f"{target.name} = {rarest} has only {counted(fewest, unit)}, and each class needs {FOLDS}"
    )


def _deal(ranks: IntArray, random: np.random.Generator) -> IntArray:
    """Shuffle, sort by rank, and deal in turn."""
    shuffled = random.permutation(len(ranks))
    folds = np.empty(len(ranks), np.intp)
    folds[shuffled[np.argsort(ranks[shuffled], kind="stable")]] = np.arange(len(ranks)) % FOLDS
    return folds


def _deal_groups(
    groups: IntArray, rarity: IntArray, cases: IntArray, random: np.random.Generator
) -> IntArray:
    """Groups are ranked by the rarest stratum that they hold, and then the largest come first."""
    members = np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(members, cases).astype(np.int64)
    rarest = np.full(len(sizes), rarity.max())
    np.minimum.at(rarest, members, rarity)
    return _deal(rarest * (sizes.max() + 1) - sizes, random)[members]


def _cases(dataset: Dataset) -> IntArray:
    if dataset.weighting == "counts":
        return dataset.row_weights.astype(np.int64)
    return np.ones(len(dataset), np.int64)


def _cells(dataset: Dataset) -> list[NDArray[np.number]]:
    columns = dataset.columns()
    return [
        column.codes if isinstance(column, Categories) else column
        for column in (*map(columns.__getitem__, sorted(columns)), dataset.answers)
    ]


def row_hashes(dataset: Dataset) -> NDArray[np.uint64]:
    hashes = np.zeros(len(dataset), np.uint64)
    for column in _cells(dataset):
        hashes ^= (column + 0.0).view(np.uint64)
        hashes ^= hashes >> 32
        hashes *= 0x9E3779B97F4A7C15  # Fibonacci hashing: 2**64 over the golden ratio.
    return hashes
