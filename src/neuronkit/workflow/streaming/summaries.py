"""What the inputs of a model need to know of typed columns that go by in batches."""

from dataclasses import dataclass, field, replace

import numpy as np

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.core.columns import FEWEST_CASES, Categories, Column, Columns
from neuronkit.core.features import Number
from neuronkit.core.inputs import MAX_CATEGORY_INPUTS, Inputs
from neuronkit.data.dataset import Dataset
from neuronkit.tables.screening import lack_of_variety

_SAMPLED_VALUES = 20_000


class Summaries:
    def __init__(self, template: Dataset) -> None:
        self._template, columns = template, template.columns()
        self._summaries = {
            name: _CategorySummary(column, np.zeros(len(column.names), np.int64))
            if isinstance(column, Categories)
            else _NumberSummary(getattr(template.meanings[name], "special", ()))
            for name, column in columns.items()
        }

    def add(self, columns: Columns) -> None:
        for name, summary in self._summaries.items():
            summary.add(columns[name])

    def inputs(self) -> tuple[Inputs, dict[str, str]]:
        """Those that the whole columns would get, and the reasons for the columns that get none."""
        stand_ins = {name: summary.stand_in() for name, summary in self._summaries.items()}
        reasons = {name: lack_of_variety(column) for name, column in stand_ins.items()}
        varied = {name: stand_ins[name] for name in reasons if not reasons[name]}
        inputs = replace(self._template, data=varied).covering_inputs()
        features = [
            Number(feature.column, summary.mean)
            if isinstance(feature, Number)
            and isinstance(summary := self._summaries[feature.column], _NumberSummary)
            else feature
            for feature in inputs.features
        ]
        left_out = {name: reason for name, reason in reasons.items() if reason}
        return Inputs(inputs.columns, features), left_out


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
    n_blanks: int = 0

    def add(self, column: Column) -> None:
        assert not isinstance(column, Categories)
        blank = np.isnan(column)
        self.n_blanks += int(blank.sum())
        unusual = blank | np.isin(column, self.special) if self.special else blank
        given = column[~unusual] if unusual.any() else column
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

    def stand_in(self) -> Column:
        blanks = np.full(min(self.n_blanks, FEWEST_CASES), np.nan)
        return np.concatenate([self.kept, self.sample, blanks])


@dataclass
class _CategorySummary:
    like: Categories
    counts: IntArray
    n_blanks: int = 0

    def add(self, column: Column) -> None:
        assert isinstance(column, Categories)
        counts = column.counts()
        self.counts += counts
        self.n_blanks += len(column) - int(counts.sum())

    def stand_in(self) -> Column:
        """A short column whose commonest categories come in the same order."""
        ranks = np.argsort(np.argsort(-self.counts, kind="stable"))
        repeats = (MAX_CATEGORY_INPUTS + 1 - ranks).clip(1) * (self.counts > 0)
        blanks = [-1] * min(self.n_blanks, FEWEST_CASES)
        codes = np.append(np.arange(len(repeats)).repeat(repeats), blanks)
        return replace(self.like, codes=codes.astype(np.int32))
