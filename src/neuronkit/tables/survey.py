"""Type the columns of a table that comes in batches, by the rules for a whole one.

A file may be sorted, so one batch says little about a column. Until a column is plainly one of
numbers, its different cells are counted, and the rules then look at a miniature made from them.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.core.columns import Categories, Column, NumberColumn
from neuronkit.tables.inference import (
    TypedColumns,
    category_fix,
    declared_for,
    type_column,
    wanted_columns,
)
from neuronkit.tables.meanings import Declared, Typed
from neuronkit.tables.numerals import SECONDS_IN, scan_column, training_numbers
from neuronkit.tables.screening import DATE, IDENTIFIER, named_as_identifier
from neuronkit.tables.storage import Kind, TextCells
from neuronkit.tables.table import Table

# A column of one batch: floats, or positions among the column's different cells.
Compact: TypeAlias = NDArray[Any]

MOST_CATEGORIES = 100_000
TOO_MANY = f"more than {MOST_CATEGORIES:,} categories"
# More different numbers than this can be neither a few codes nor a short list of identifiers.
_MANY_VALUES = 32
_TOP_ROWS, _MINIATURE_ROWS = 200, 10_000


class Survey:
    """`add` every batch and keep what comes back; after `finish`, `typed` makes columns of it."""

    def __init__(self, exclude: Iterable[str] = (), declared: Declared | None = None) -> None:
        self._exclude, self._declared = tuple(exclude), declared or Declared()
        self._columns: dict[str, _SurveyedColumn] = {}
        self._has_rows = False
        self._typed = TypedColumns()

    def add(self, batch: Table) -> dict[str, Compact]:
        if not self._columns:
            self._declared = declared_for(batch, self._declared)
            wanted = wanted_columns(batch, self._exclude)
            self._columns = {name: _SurveyedColumn(name, self._declared) for name in wanted}
        top = None if self._has_rows else batch.take(np.arange(min(batch.n_rows, _TOP_ROWS)))
        self._has_rows |= batch.n_rows > 0
        parts = {name: column.add(batch, top) for name, column in self._columns.items()}
        return {name: part for name, part in parts.items() if part is not None}

    @property
    def possible_identifiers(self) -> list[str]:
        return [name for name, column in self._columns.items() if column.may_identify]

    def finish(self) -> TypedColumns:
        """What each different cell means, for each column that is kept.

        A column of many numbers may still turn out to be constant, once rows are left out.
        """
        for name, column in self._columns.items():
            found, counts = column.meanings()
            self._typed.add(name, found, self._declared, counts)
        return self._typed

    def typed(self, parts: Mapping[str, Compact]) -> dict[str, Column]:
        own = {name: parts[meaning.header] for name, meaning in self._typed.meanings.items()}
        return {
            name: part if part.dtype.kind == "f" else self._typed.columns[name][part]
            for name, part in own.items()
        }


class CellCounts:
    """The different cells of a column as they were written, how often, and where first."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.counts: IntArray = np.zeros(0, np.int64)
        self._codes: dict[str, int] = {}
        self._sources: list[str] = []
        self._rows: list[int] = []
        self._kind: Kind = "text"
        self._like: Table | None = None

    def __len__(self) -> int:
        return len(self._codes)

    def add(self, batch: Table) -> IntArray:
        """Each row's position among the different cells."""
        cells = batch.cells(self.name)
        if cells.kind in ("category", "duration"):
            self._kind = cells.kind
        if self._like is None or not batch.likely_marks <= self._like.likely_marks:
            marks = batch.likely_marks.union(self._like.likely_marks if self._like else ())
            self._like = replace(batch.only(self.name), columns=[], likely_marks=marks)
        distinct, before, known = cells.distinct(), len(self), self._codes
        places = np.array([known.setdefault(text, len(known)) for text in distinct.texts], np.int32)
        codes = places[distinct.codes]
        if len(self) > before:
            first = np.zeros(len(self), np.intp)
            first[codes[::-1]] = np.arange(len(codes))[::-1]
            self._rows += batch.row_numbers[first[before:]].tolist()
            self._sources += [batch.name] * (len(self) - before)
            self.counts = np.pad(self.counts, (0, len(self) - before))
        self.counts += np.bincount(codes, minlength=len(self))
        return codes

    def miniature(self) -> Table:
        """A table that starts with each different cell, and holds them in about their shares."""
        assert self._like is not None
        scale = min(1.0, max(_MINIATURE_ROWS, 10 * len(self)) / max(1, self.counts.sum()))
        each = np.arange(len(self))
        repeats = np.ceil(self.counts * scale).astype(np.intp).clip(1)
        codes = np.concatenate([each, each.repeat(repeats - 1)])
        return replace(
            self._like,
            columns=[TextCells(codes, list(self._codes), self._kind)],
            row_numbers=np.array(self._rows, np.int64)[codes],
            parts=(tuple(self._sources), codes),
        )


class _SurveyedColumn:
    def __init__(self, name: str, declared: Declared) -> None:
        self.name, self._declared = name, declared
        self.categorical = name in declared.categorical or bool(declared.order.get(name))
        self.may_identify = not self.categorical and named_as_identifier(name)
        self._cells = CellCounts(name)
        self._reason: str | None = None
        # Once it is plainly a column of numbers, those of the cells that were seen till then.
        self._numbers: Typed | None = None
        self._look_again_at = _MANY_VALUES

    def add(self, batch: Table, top: Table | None) -> Compact | None:
        """The first batch comes with its `top` rows."""
        if self._reason or not batch.n_rows:
            return None
        if self._numbers is not None:
            meaning = self._numbers.meaning
            assert isinstance(meaning, NumberColumn)
            scan, fix = scan_column(batch, self.name, meaning), category_fix(batch, self.name)
            values = training_numbers(batch, self.name, scan, fix)
            return values / SECONDS_IN[meaning.unit] if meaning.unit in SECONDS_IN else values
        if top and self._is_telling(top):
            found = type_column(batch, self.name, self._declared, in_file_order=False)
            if found == DATE:
                self._reason = DATE
                return None
            if isinstance(found, Typed) and _has_many_numbers(found.column):
                self._numbers = found
                return np.asarray(found.column)
        codes = self._cells.add(batch)
        if len(self._cells) > self._look_again_at:
            self._look()
        return codes

    def meanings(self) -> tuple[Typed | str, FloatArray | None]:
        """What the different cells hold, and how many rows have each if they were all counted."""
        if found := self._reason or self._numbers:
            return found, None
        found = self._typed_miniature()
        if isinstance(found, str):
            return found, None
        each = Typed(found.meaning, found.column[: len(self._cells)])
        return each, self._cells.counts.astype(np.float64)

    def _is_telling(self, top: Table) -> bool:
        """Whether a first batch may settle the matter, which spares counting its cells."""
        cells = top.cells(self.name)
        if self.categorical or self.may_identify:
            return False
        return (
            cells.kind in {"number", "date", "duration"}
            or len(cells.distinct().texts) > _MANY_VALUES
        )

    def _look(self) -> None:
        found, self._look_again_at = self._typed_miniature(), MOST_CATEGORIES
        if isinstance(found, Typed) and not isinstance(found.column, Categories):
            self._numbers = found
            return
        self.may_identify |= found == IDENTIFIER
        if found == DATE or len(self._cells) > MOST_CATEGORIES:
            self._reason = found if isinstance(found, str) else TOO_MANY
            self._cells = CellCounts(self.name)

    def _typed_miniature(self) -> Typed | str:
        miniature = replace(self._cells.miniature(), headers=(self.name,))
        return type_column(miniature, self.name, self._declared, in_file_order=False)


def _has_many_numbers(column: Column) -> bool:
    """A column that is constant so far must go on being counted: it may be a tick box."""
    return isinstance(column, np.ndarray) and np.fmin.reduce(column) < np.fmax.reduce(column)
