"""What the inputs of a model need to know of typed columns that go by in batches."""

from dataclasses import dataclass, replace

import numpy as np

from neuronkit.core.arrays import IntArray
from neuronkit.core.columns import Categories, Column, Columns
from neuronkit.core.features import Number
from neuronkit.core.inputs import MAX_CATEGORY_INPUTS, Inputs
from neuronkit.data.dataset import Dataset
from neuronkit.tables.screening import lack_of_variety


class Summaries:
    def __init__(self, template: Dataset) -> None:
        self._template, columns = template, template.columns()
        self._summaries = {
            name: _CategorySummary(column.names, np.zeros(len(column.names), np.int64))
            if isinstance(column, Categories)
            else _NumberSummary()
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
    low: float = np.nan
    high: float = np.nan
    total: float = 0.0
    count: int = 0
    has_blanks: bool = False

    def add(self, column: Column) -> None:
        assert not isinstance(column, Categories)
        self.low = float(np.fmin.reduce(column, initial=self.low))
        self.high = float(np.fmax.reduce(column, initial=self.high))
        blank = np.isnan(column)
        given = column[~blank] if blank.any() else column
        self.total += float(given.sum())
        self.count += len(given)
        self.has_blanks |= len(given) < len(column)

    @property
    def mean(self) -> float:
        return float(f"{self.total / self.count:.12g}")

    def stand_in(self) -> Column:
        return np.array([self.low, self.high, *[np.nan] * self.has_blanks])


@dataclass
class _CategorySummary:
    names: tuple[str, ...]
    counts: IntArray
    has_blanks: bool = False

    def add(self, column: Column) -> None:
        assert isinstance(column, Categories)
        counts = column.counts()
        self.counts += counts
        self.has_blanks |= bool(counts.sum() < len(column))

    def stand_in(self) -> Column:
        """A short column whose commonest categories come in the same order."""
        ranks = np.argsort(np.argsort(-self.counts, kind="stable"))
        repeats = (MAX_CATEGORY_INPUTS + 1 - ranks).clip(1) * (self.counts > 0)
        codes = np.append(np.arange(len(repeats)).repeat(repeats), [-1] * self.has_blanks)
        return Categories(codes.astype(np.int32), self.names)
