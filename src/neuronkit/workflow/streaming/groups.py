"""Groups of rows, known by a hash of their name since the names may not fit in memory."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import BoolArray, IntArray
from neuronkit.core.naming import MISSING, category_key
from neuronkit.tables.forking import require_polars
from neuronkit.tables.table import Table
from neuronkit.workflow.folds import FOLDS

Hashes: TypeAlias = NDArray[np.int64]

# A hash fits a float exactly, so it can be stored beside the row's numbers.
HASHES = 1 << 53
MOST_COUNTED = 1 << 17
_ENOUGH_GROUPS = 100


def group_hashes(batch: Table, name: str, seed: int, random: np.random.Generator) -> Hashes:
    """Letter case, spacing and 1.0 for 1 do not count. A row that names no group is its own."""
    require_polars("Streaming grouped rows")
    import polars as pl

    blank = sorted(MISSING | set(map(category_key, batch.missing)))
    texts = batch.cells(name).to_series().cast(pl.String).fill_null("")
    keys = texts.str.strip_chars().str.to_lowercase().str.replace_all(r"\s+", " ")
    keys = keys.str.replace(r"\.0+$", "")
    hashes: Hashes = (keys.hash(seed).to_numpy() % HASHES).astype(np.int64)
    return np.where(keys.is_in(blank).to_numpy(), lone_hashes(len(hashes), random), hashes)


def lone_hashes(n_rows: int, random: np.random.Generator) -> Hashes:
    return random.integers(HASHES, size=n_rows)


class Census:
    """The rows in each group or, of very many groups, in those with the lowest hashes."""

    def __init__(self) -> None:
        self._below = HASHES
        self._hashes: Hashes = np.zeros(0, np.int64)
        self._sizes: IntArray = np.zeros(0, np.int64)

    def add(self, hashes: Hashes) -> None:
        new = hashes[hashes < self._below]
        found, places = np.unique(np.append(self._hashes, new), return_inverse=True)
        sizes = np.bincount(places, np.append(self._sizes, np.ones(len(new)))).astype(np.int64)
        if len(found) > MOST_COUNTED:
            self._below = int(found[MOST_COUNTED])
        self._hashes, self._sizes = found[:MOST_COUNTED], sizes[:MOST_COUNTED]

    @property
    def n_groups(self) -> int:
        return len(self._hashes) * HASHES // self._below

    @property
    def has_repeats(self) -> bool:
        return bool((self._sizes > 1).any())

    def held_out(self, hashes: Hashes, share: float) -> BoolArray:
        """Whole groups with about this share of the rows, and enough of them to judge by."""
        if self._below < HASHES:
            return hashes < share * HASHES
        small = self._sizes <= self._sizes.sum() / FOLDS
        running = self._sizes[small].cumsum()
        enough = min(_ENOUGH_GROUPS, max(2, self.n_groups // FOLDS))
        count = max(enough, int(np.searchsorted(running, share * self._sizes.sum())))
        return np.isin(hashes, self._hashes[small][:count])
