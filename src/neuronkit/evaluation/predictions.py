"""A model's answers beside the true ones, in a form that stays small for any number of rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray
from neuronkit.evaluation.metrics import Sample

# Past this many different scores, condensing pools neighbouring ones.
MOST_EXACT_SCORES = 100_000
_ROWS_BEFORE_CONDENSING = 400_000
# Random sets of whole groups are as independent as the groups, so they give the same variance.
_GROUP_SETS, _SCORES_PER_SET = 256, 1000
# A column with no more values than this, such as a card's total, is never pooled.
_FEW_VALUES = 64
# What tells entries apart. Those that agree in all of these can be merged.
_KEYS = ("truth", "answered", "scores", "decided", "rival", "folds")


@dataclass(frozen=True)
class Predictions:
    """An entry for each row, or for several like rows. It serves every kind of target.

    Attributes
    ----------
    truth : the answers, coded as the target says. An answer may be several numbers.
    answered : False where the row was too blank to predict, and the rest means nothing.
    sample : the entries' weights and groups.
    scores : what ranks the rows, rising with the outcome. For a card, see `direction`.
    decided : each predicted label's position, if the model predicts labels.
    values : further figures, which merging averages. "expected" is the outcome that the model
        foretells, such as a risk. Unlike a score, it means the same in every fold.
    rival : another model's scores for the same rows.
    folds : which fold's model made each prediction.
    horizons : for times to an event, those that the risks are for.
    """

    truth: NDArray[Any]
    answered: BoolArray
    sample: Sample
    scores: NDArray[Any]
    decided: IntArray | None = None
    values: dict[str, FloatArray] = field(default_factory=dict)
    rival: NDArray[Any] | None = None
    folds: IntArray | None = None
    horizons: tuple[float, ...] = ()

    def __len__(self) -> int:
        return len(self.truth)

    def __getitem__(self, rows: BoolArray | IntArray) -> "Predictions":
        return replace(
            self,
            sample=self.sample[rows],
            values={name: column[rows] for name, column in self.values.items()},
            **{name: column[rows] for name, column in self._keys().items()},
        )

    @property
    def expected(self) -> FloatArray | None:
        return self.values.get("expected")

    def usable(self) -> "Predictions":
        """The entries that got an answer and have some weight."""
        rows = self.answered & (self.sample.weights > 0)
        return self if rows.all() else self[rows]

    @staticmethod
    def joined(parts: Sequence["Predictions"]) -> "Predictions":
        first, samples = parts[0], [part.sample for part in parts]
        if len(parts) == 1:
            return first
        sample = replace(first.sample, weights=np.concatenate([one.weights for one in samples]))
        if sample.groups is not None:
            sample = replace(sample, groups=np.concatenate([one.groups for one in samples]))
        if any(one.counts is not None for one in samples):
            sample = replace(sample, counts=np.concatenate([one.cases for one in samples]))
        if any(one.squares is not None for one in samples):
            squares = np.concatenate([one.squared_shares for one in samples])
            sample = replace(sample, squares=squares)
        shared = [name for name in first.values if all(name in part.values for part in parts)]
        return replace(
            first,
            sample=sample,
            horizons=first.horizons,
            values={name: np.concatenate([part.values[name] for part in parts]) for name in shared},
            **{
                name: np.concatenate([getattr(part, name) for part in parts])
                for name in first._keys()
            },
        )

    def condensed(self, most_scores: int) -> "Predictions":
        """One entry for all the rows that agree. Many groups, or many scores, are pooled first.

        Where true numbers are pooled, the value "rounding" keeps the variance that they lose.
        """
        found = self if self.sample.weights.all() else self[self.sample.weights > 0]
        if not len(found):
            return found
        sample, values, groups = found.sample, dict(found.values), found.sample.groups
        keys = {name: own.reshape(len(found), -1).T.copy() for name, own in found._keys().items()}
        columns = [column for own in keys.values() for column in own]
        codes = list(map(_codes, columns))
        fine = [
            at
            for at, column in enumerate(columns)
            if column.dtype.kind == "f" and codes[at].max() >= _FEW_VALUES
        ]
        if groups is not None:
            groups, most_scores = groups % _GROUP_SETS, min(most_scores, _SCORES_PER_SET)
            codes.append(groups)
        for at, column in enumerate(columns):
            if column.dtype.kind == "f" and at not in fine:
                most_scores //= codes[at].max() + 1  # Each of its values has pools of its own.
        levels = max(_FEW_VALUES, int(most_scores ** (1 / max(1, len(fine)))))
        for at in fine:
            if codes[at].max() >= levels:
                pools = _pooled(columns[at], codes[at], sample.weights, levels, self.horizons)
                codes[at], columns[at][:] = pools
        if "rounding" in values:
            values["rounding"] = values["rounding"] + (keys["truth"][0] - found.truth) ** 2
        cells = codes[0]
        for own in codes[1:]:
            size = int(own.max()) + 1
            cells = (_codes(cells) if cells.max() * size > len(cells) else cells) * size + own
        cells = _codes(cells)
        chosen = np.empty(cells.max() + 1, np.intp)
        chosen[cells] = np.arange(len(cells))

        def summed(own: FloatArray) -> FloatArray:
            return np.bincount(cells, own).astype(np.float64)

        weights = summed(sample.weights)
        shares = sample.weights / weights[cells]
        counts, squares = summed(sample.cases), summed(shares**2 * sample.squared_shares)
        groups = None if groups is None else groups[chosen]

        def mean(own: FloatArray) -> FloatArray:
            """Exact where a cell's values are equal, so that tied risks stay tied."""
            base = own[chosen]
            return base + summed(shares * (own - base[cells]))

        return replace(
            found,
            sample=Sample(weights, groups, counts, squares, sample.inflation),
            values={name: mean(own) for name, own in values.items()},
            **{
                name: own.T[chosen].reshape(-1, *getattr(found, name).shape[1:])
                for name, own in keys.items()
            },
        )

    def compact(self) -> "Predictions":
        """Condensed if there are so many entries that it saves time and loses next to nothing."""
        return self.condensed(MOST_EXACT_SCORES) if len(self) > MOST_EXACT_SCORES // 5 else self

    def _keys(self) -> dict[str, Any]:
        return {name: own for name in _KEYS if (own := getattr(self, name)) is not None}


class Tally:
    """Batches of predictions, added up in memory that does not grow.

    One of many tallies takes only a `share` of the usual room.
    """

    def __init__(self, share: float = 1.0) -> None:
        self._share, self._waiting = share, 0
        self._parts: list[Predictions] = []

    def add(self, part: Predictions) -> None:
        if self._waiting > self._share * _ROWS_BEFORE_CONDENSING:
            most_scores = int(self._share * MOST_EXACT_SCORES)
            self._parts, self._waiting = [Predictions.joined(self._parts).condensed(most_scores)], 0
        self._parts.append(part)
        self._waiting += len(part)

    def total(self) -> Predictions:
        found = Predictions.joined(self._parts)
        if found.sample.squares is None or found.sample.groups is None:
            return found
        # The last batches' groups join the sets that their earlier rows are in.
        return replace(
            found, sample=replace(found.sample, groups=found.sample.groups % _GROUP_SETS)
        )


def tally(parts: Iterable[Predictions]) -> Predictions:
    found = Tally()
    for part in parts:
        found.add(part)
    return found.total()


def _codes(column: NDArray[Any]) -> IntArray:
    """Each value's rank among the distinct ones. Small whole numbers are counted, not sorted."""
    if column.dtype.kind == "b":
        return np.asarray(column ^ column.all(), np.intp)
    low = column.min()
    if float(column.max()) - float(low) <= len(column) and (
        column.dtype.kind != "f" or (column == np.rint(column)).all()
    ):
        whole = (column - low if low else column).astype(np.intp, copy=False)
        seen = np.bincount(whole) > 0
        return whole if seen.all() else np.asarray(seen.cumsum() - 1)[whole]
    return np.unique(column, return_inverse=True)[1]


def _pooled(
    column: FloatArray, ranks: IntArray, weights: FloatArray, levels: int, horizons: Sequence[float]
) -> tuple[IntArray, FloatArray]:
    """Each value's pool of about equal weight, and that pool's mean."""
    by_rank = np.bincount(ranks, weights)
    pools = _codes(((by_rank.cumsum() - by_rank / 2) * (levels / by_rank.sum())).astype(np.intp))
    pools = pools[ranks]
    if horizons:  # No pool may mix events with censored rows, or reach across a horizon.
        edges = np.sort([*horizons, *np.negative(horizons), -np.finfo(float).tiny])
        pools = _codes(pools + edges.searchsorted(column))
    base = np.empty(pools.max() + 1)
    base[pools] = column  # Measured from one of them, equal values stay exactly as they are.
    shifts = np.bincount(pools, weights * (column - base[pools])) / np.bincount(pools, weights)
    return pools, (base + shifts)[pools]
