"""What the inputs of a model need to know of typed columns that go by in batches."""

from dataclasses import dataclass, field, replace

import numpy as np

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.core.columns import BEYOND, FEWEST_CASES, Categories, Column, Columns, blanks
from neuronkit.core.features import Number
from neuronkit.core.inputs import MAX_CATEGORY_INPUTS, Inputs
from neuronkit.data.dataset import Dataset

_SAMPLED_VALUES = 20_000


class Summaries:
    def __init__(self, template: Dataset) -> None:
        columns = template.columns()
        self._summaries = {
            name: _CategorySummary(column, np.zeros(len(column.names), np.int64))
            if isinstance(column, Categories)
            else _NumberSummary(getattr(template.meanings[name], "special", ()))
            for name, column in columns.items()
        }

        self._n_blanks = dict.fromkeys(columns, 0.0)

    def add(self, dataset: Dataset) -> None:
        for name, column in dataset.columns().items():
            blank = blanks(column)
            self._summaries[name].add(column[~blank] if blank.any() else column)
            self._n_blanks[name] += float(
                blank.sum() if dataset.cases is None else dataset.cases @ blank
            )

    def stand_ins(self) -> dict[str, Column]:
        """Short columns that get the same specs and inputs as the whole ones."""
        return {
            name: summary.stand_in(int(min(self._n_blanks[name], FEWEST_CASES)))
            for name, summary in self._summaries.items()
        }

    def inputs(self, stand_ins: Dataset) -> Inputs:
        inputs = stand_ins.covering_inputs()
        features = [
            Number(feature.column, summary.mean)
            if isinstance(feature, Number)
            and isinstance(summary := self._summaries[feature.column], _NumberSummary)
            else feature
            for feature in inputs.features
        ]
        return Inputs(inputs.columns, features)


def most_inputs(columns: Columns) -> int:
    """About how many inputs these columns can need."""
    return sum(
        min(len(column.names), MAX_CATEGORY_INPUTS) + 1 if isinstance(column, Categories) else 1
        for column in columns.values()
    )


@dataclass
class _NumberSummary:
    """`kept` has the two extremes and the least whole value, which an even `sample` may miss."""

    special: tuple[float, ...]
    kept: list[float] = field(default_factory=list)
    sample: FloatArray = field(default_factory=lambda: np.zeros(0))
    stride: int = 1
    total: float = 0.0
    count: int = 0
    infinite: float = 0.0

    def add(self, column: Column) -> None:
        assert not isinstance(column, Categories)
        given = column[~np.isin(column, self.special)] if self.special else column
        if len(given) and abs(given).max() >= BEYOND:
            self.infinite, given = BEYOND, given[abs(given) < BEYOND]
        if not len(given):
            return
        self.total += float(given.sum())
        self.count += len(given)
        fraction = given[abs(given - np.rint(given)).argmax()]
        seen = [*self.kept, given.min(), given.max(), fraction]
        self.kept = [min(seen), max(seen), max(seen, key=lambda value: value % 1)]
        self.sample = np.append(self.sample, given[:: self.stride])
        while len(self.sample) > _SAMPLED_VALUES:
            self.sample, self.stride = self.sample[::2], 2 * self.stride

    @property
    def mean(self) -> float:
        return float(f"{self.total / max(self.count, 1):.12g}")

    def stand_in(self, n_blanks: int) -> Column:
        odd = [*self.special, *filter(None, [self.infinite]), *[np.nan] * n_blanks]
        return np.concatenate([self.kept, self.sample, odd])


@dataclass
class _CategorySummary:
    like: Categories
    counts: IntArray

    def add(self, column: Column) -> None:
        assert isinstance(column, Categories)
        self.counts += column.counts()

    def stand_in(self, n_blanks: int) -> Column:
        """A short column whose commonest categories come in the same order."""
        ranks = np.argsort(np.argsort(-self.counts, kind="stable"))
        repeats = (MAX_CATEGORY_INPUTS + 1 - ranks).clip(1) * (self.counts > 0)
        codes = np.append(np.arange(len(repeats)).repeat(repeats), [-1] * n_blanks)
        return replace(self.like, codes=codes.astype(np.int32))
