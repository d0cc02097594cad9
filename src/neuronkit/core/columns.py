"""A table's columns in memory, and what a model remembers of each."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import msgspec
import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray
from neuronkit.core.naming import category_key


@dataclass(frozen=True, eq=False)
class Categories:
    """A text column: each row's position in `names`, or -1 for a blank."""

    codes: IntArray
    names: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: IntArray | BoolArray | slice) -> "Categories":
        return Categories(self.codes[rows], self.names)

    @cached_property
    def keys(self) -> tuple[str, ...]:
        return tuple(map(category_key, self.names))

    def counts(self) -> IntArray:
        """Rows per name. After a selection of rows, some may be zero."""
        return np.bincount(self.codes + 1, minlength=len(self.names) + 1)[1:]


# In a column of numbers, NaN is a blank.
Column: TypeAlias = FloatArray | Categories
Columns: TypeAlias = Mapping[str, Column]


class Record(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Plain immutable data that goes into the model file as it is."""


class NumberColumn(Record, frozen=True, tag="number"):
    """A column of numbers, with the range seen in training if there was any.

    In both kinds of column, `missing` holds the user's own spellings of a blank, such as 999.
    """

    name: str
    low: float | None = None
    high: float | None = None
    missing: tuple[str, ...] = ()


class TextColumn(Record, frozen=True, tag="text"):
    """A column of categories, with those seen in training."""

    name: str
    categories: tuple[str, ...]
    missing: tuple[str, ...] = ()


ColumnSpec: TypeAlias = NumberColumn | TextColumn


def blanks(column: Column) -> BoolArray:
    return column.codes < 0 if isinstance(column, Categories) else np.isnan(column)


def spec_of(name: str, column: Column) -> ColumnSpec:
    """What a model should remember of a training column."""
    if isinstance(column, Categories):
        return TextColumn(name, tuple(column.names[at] for at in np.flatnonzero(column.counts())))
    low, high = (float(end.reduce(column, initial=np.nan)) for end in (np.fmin, np.fmax))
    return NumberColumn(name) if np.isnan(low) else NumberColumn(name, low, high)
