"""Type the columns of a table that comes in batches, by the rules for a whole one.

A file may be sorted, so one batch says little about a column. Until a column is plainly one of
numbers, its different cells are counted, and the rules then look at a miniature made from them.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import IntArray
from neuronkit.core.columns import Categories, Column
from neuronkit.tables.inference import TypedColumns, category_fix, type_column, wanted_columns
from neuronkit.tables.numerals import certain_numbers, scan_numbers
from neuronkit.tables.screening import DATE, IDENTIFIER, lack_of_variety, named_as_identifier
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

    def __init__(self, exclude: Iterable[str] = (), categorical: Iterable[str] = ()) -> None:
        self._exclude, self._categorical = tuple(exclude), tuple(categorical)
        self._columns: dict[str, _SurveyedColumn] = {}
        self._has_rows = False
        self._meanings = TypedColumns({}, {})

    def add(self, batch: Table) -> dict[str, Compact]:
        if not self._columns:
            wanted = wanted_columns(batch, self._exclude, self._categorical).items()
            self._columns = {name: _SurveyedColumn(name, forced) for name, forced in wanted}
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
            found = column.meanings()
            if isinstance(found, str):
                self._meanings.left_out[name] = found
            else:
                self._meanings.columns[name] = found
        return self._meanings

    def typed(self, parts: Mapping[str, Compact]) -> dict[str, Column]:
        return {
            name: parts[name] if parts[name].dtype.kind == "f" else meanings[parts[name]]
            for name, meanings in self._meanings.columns.items()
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
        if cells.kind == "category":
            self._kind = cells.kind
        if self._like is None or not batch.likely_marks <= self._like.likely_marks:
            marks = batch.likely_marks.union(self._like.likely_marks if self._like else ())
            headers = (batch.headers[batch.position(self.name)],)
            self._like = replace(batch, headers=headers, columns=[], likely_marks=marks)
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
    def __init__(self, name: str, categorical: bool) -> None:
        self.name, self.categorical = name, categorical
        self.may_identify = not categorical and named_as_identifier(name)
        self._cells = CellCounts(name)
        self._reason: str | None = None
        # Once it is plainly a column of numbers, those of the cells that were counted till then.
        self._numbers: Column | None = None
        self._look_again_at = _MANY_VALUES

    def add(self, batch: Table, top: Table | None) -> Compact | None:
        """The first batch comes with its `top` rows."""
        if self._reason or not batch.n_rows:
            return None
        if self._numbers is not None:
            scan = scan_numbers(batch, batch.cells(self.name))
            return certain_numbers(batch, self.name, scan, category_fix(batch, self.name))
        if top and self._is_telling(top):
            found = type_column(batch, self.name, in_file_order=False)
            if isinstance(found, np.ndarray):
                self._numbers = found[:0]
                return found
            if found == DATE:
                self._reason = DATE
                return None
        codes = self._cells.add(batch)
        if len(self._cells) > self._look_again_at:
            self._look()
        return codes

    def meanings(self) -> Column | str:
        if self._reason:
            return self._reason
        if self._numbers is not None:
            return self._numbers
        found = self._typed_miniature()
        if isinstance(found, str):
            return found
        return lack_of_variety(found) or found[: len(self._cells)]

    def _is_telling(self, top: Table) -> bool:
        """Whether a first batch may settle the matter, which spares counting its cells."""
        cells = top.cells(self.name)
        if self.categorical or self.may_identify:
            return False
        return cells.kind in {"number", "date"} or len(cells.distinct().texts) > _MANY_VALUES

    def _look(self) -> None:
        found, self._look_again_at = self._typed_miniature(), MOST_CATEGORIES
        if not isinstance(found, str | Categories):
            self._numbers = found[: len(self._cells)]
            return
        self.may_identify |= found == IDENTIFIER
        if found == DATE or len(self._cells) > MOST_CATEGORIES:
            self._reason = found if isinstance(found, str) else TOO_MANY
            self._cells = CellCounts(self.name)

    def _typed_miniature(self) -> Column | str:
        miniature = self._cells.miniature()
        return type_column(miniature, miniature.names[0], self.categorical, in_file_order=False)
