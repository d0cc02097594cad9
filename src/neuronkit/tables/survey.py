"""Type the columns of a table that comes in batches, by the rules for a whole one.

A file may be sorted, so one batch says little about a column. Until a column is plainly one of
numbers, its different cells are counted, and the rules then look at a miniature made from them.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.core.columns import BEYOND, Categories, Column, NumberColumn
from neuronkit.core.errors import NeuronkitError
from neuronkit.tables.inference import (
    TypedColumns,
    category_fix,
    declared_for,
    type_column,
    wanted_columns,
)
from neuronkit.tables.meanings import SENTINELS, Declared, Typed
from neuronkit.tables.numerals import (
    MOST_HIDDEN,
    SECONDS_IN,
    limit_error,
    scan_column,
    training_numbers,
    with_limits,
)
from neuronkit.tables.screening import DATE, IDENTIFIER, named_as_identifier
from neuronkit.tables.storage import Kind, TextCells
from neuronkit.tables.table import Table

# A column of one batch: floats, or positions among the column's different cells.
Compact: TypeAlias = NDArray[Any]

MOST_CATEGORIES = 100_000
TOO_MANY = f"more than {MOST_CATEGORIES:,} categories"
# More different numbers than this can be neither a few codes nor a short list of identifiers.
_MANY_VALUES = 32
_CODES = np.append(SENTINELS, [-BEYOND, BEYOND])
_TOP_ROWS, _MINIATURE_ROWS = 200, 10_000


class Survey:
    """`add` every batch and keep what comes back; after `finish`, `column` makes columns of it."""

    def __init__(self, exclude: Iterable[str] = (), declared: Declared | None = None) -> None:
        self._found: dict[str, Typed | str] = {}
        self._exclude, self.declared = tuple(exclude), declared or Declared()
        self._columns: dict[str, _SurveyedColumn] = {}
        self._n_rows = 0

    def add(self, batch: Table, weights: FloatArray | None = None) -> dict[str, Compact]:
        if not self._columns:
            self.declared = declared_for(batch, self.declared)
            wanted = wanted_columns(batch, self._exclude)
            self._columns = {name: _SurveyedColumn(name, self.declared) for name in wanted}
        top = None if self._n_rows else batch.take(np.arange(min(batch.n_rows, _TOP_ROWS)))
        self._n_rows += batch.n_rows
        parts = {name: column.add(batch, top, weights) for name, column in self._columns.items()}
        return {name: part for name, part in parts.items() if part is not None}

    @property
    def possible_identifiers(self) -> list[str]:
        return [name for name, column in self._columns.items() if column.may_identify]

    def finish(self, kept: Iterable[Mapping[str, Compact]]) -> dict[str, Typed | str]:
        """As `type_columns`, with the values of each column's different cells for its rows."""
        limited = {name: column for name, column in self._columns.items() if column.doubt}
        for parts in kept if limited else ():
            for name, column in limited.items():
                if (part := parts[name]).dtype.kind == "f":
                    column.n_hidden += int(np.sum(abs(column.limited(part) - part) > 0))
        for column in limited.values():
            if column.doubt and column.n_hidden > MOST_HIDDEN * self._n_rows:
                raise column.doubt
        self._found = {name: column.found() for name, column in self._columns.items()}
        return self._found

    def interpreted(self, as_counts: bool = False, people: Iterable[str] = ()) -> TypedColumns:
        """A column of many numbers may still turn out to be constant, once rows are left out."""
        typed = TypedColumns()
        for name, found in (self._found | dict.fromkeys(people, IDENTIFIER)).items():
            typed.add(name, found, self.declared, self._columns[name].cases[int(as_counts)])
        return typed

    def column(self, header: str, cells: Column, part: Compact) -> Column:
        """A batch's rows. `cells` is what `finish` or `interpreted` gave for its column."""
        return self._columns[header].limited(part) if part.dtype.kind == "f" else cells[part]


class CellCounts:
    """The different cells of a column as they were written, how often, and where first."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.counts: IntArray = np.zeros(0, np.int64)
        self.weights: FloatArray = np.zeros(0)
        self._codes: dict[str, int] = {}
        self._sources: list[str] = []
        self._rows: list[int] = []
        self._kind: Kind = "text"
        self._order: tuple[str, ...] = ()
        self._like: Table | None = None

    def __len__(self) -> int:
        return len(self._codes)

    def add(self, batch: Table, weights: FloatArray | None = None) -> IntArray:
        """Each row's position among the different cells."""
        cells = batch.cells(self.name)
        if cells.kind in ("category", "duration"):
            self._kind, self._order = cells.kind, cells.order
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
            self.weights = np.pad(self.weights, (0, len(self) - before))
        self.counts += np.bincount(codes, minlength=len(self))
        if weights is not None:
            self.weights += np.bincount(codes, weights, len(self))
        return codes

    def miniature(self) -> Table:
        """A table that starts with each different cell, and holds them in about their shares."""
        scale = min(1.0, max(_MINIATURE_ROWS, 10 * len(self)) / max(1, self.counts.sum()))
        each = np.arange(len(self))
        repeats = np.ceil(self.counts * scale).astype(np.intp).clip(1)
        return self.table(np.concatenate([each, each.repeat(repeats - 1)]))

    def table(self, codes: IntArray) -> Table:
        """These of the different cells, each with the place where it was first met."""
        assert self._like is not None
        return replace(
            self._like,
            columns=[TextCells(codes, list(self._codes), self._kind, self._order)],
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
        # From then on: its limits of detection, possible codes by rows and weight, and other ends.
        self._limits, self._ends = [-np.inf, np.inf], np.full(2, np.nan)
        self._codes: defaultdict[float, FloatArray] = defaultdict(lambda: np.zeros(2))
        # What to say if the tightest limit hides too many measured values of other batches.
        self.doubt: NeuronkitError | None = None
        self.n_hidden, self._percent_signs = 0, set[bool]()

    def add(self, batch: Table, top: Table | None, weights: FloatArray | None) -> Compact | None:
        """The first batch comes with its `top` rows."""
        if top and self._is_telling(top):
            found = type_column(batch, self.name, self._declared, in_file_order=False)
            if found == DATE:
                self._reason = DATE
            elif isinstance(found, Typed) and _has_many_numbers(found.column):
                self._numbers = Typed(found.meaning, np.zeros(0))
        if self._reason or not batch.n_rows:
            return None
        if self._numbers is not None:
            values = self._read(batch)
            self._note_ends(values, weights)
            return values
        codes = self._cells.add(batch, weights)
        if len(self._cells) > self._look_again_at:
            self._look()
        return codes

    def found(self) -> Typed | str:
        """A value for each different cell. Many numbers add their codes and their ends."""
        found = self._reason or self._numbers or self._typed_miniature()
        if isinstance(found, str):
            return found
        each = found.column[: len(self._cells)]
        if self._numbers:
            each = self.limited(np.concatenate([np.asarray(each), [*self._codes], self._ends]))
        return Typed(found.meaning, each)

    @property
    def cases(self) -> FloatArray:
        """The rows, and the weight, that each value from `found` stands for."""
        more = [*self._codes.values(), *np.zeros((2 if self._numbers else 0, 2))]
        return np.column_stack([[self._cells.counts, self._cells.weights], *more])

    def limited(self, values: FloatArray) -> FloatArray:
        """Values past any batch's limit of detection join it, as in `training_numbers`."""
        if not np.isfinite(self._limits).any():
            return values
        is_code = np.isin(values, self._declared.possible_codes(self.name))
        return np.where(is_code, values, values.clip(self._limits[0], self._limits[1]))

    def _read(self, table: Table) -> FloatArray:
        assert self._numbers
        meaning = self._numbers.meaning
        assert isinstance(meaning, NumberColumn)
        scan = scan_column(table, self.name, meaning)
        fix, codes = category_fix(table, self.name), self._declared.possible_codes(self.name)
        values = training_numbers(table, self.name, scan, fix, codes)
        if len(scan.stray_rows):
            meaning = meaning.but(open_ended=True)
            for end, rows in enumerate(with_limits(scan, infinite=True)[1]):
                self.n_hidden -= len(rows)
                if len(rows) and (values[rows[0]] - self._limits[end]) * (0.5 - end) > 0:
                    self._limits[end], problem = values[rows[0]], "lies among the measured values"
                    self.doubt = limit_error(table, self.name, int(rows[0]), problem)
        if (signed := bool(len(scan.percent_rows))) or (abs(scan.values[:_TOP_ROWS]) > 1).any():
            self._percent_signs.add(signed)
        if len(self._percent_signs) > 1:
            raise NeuronkitError(
                f"{table.place(0, self.name)}: percent signs start or stop about here, and 45% is "
                "read as 0.45.\nWrite the whole column in one way."
            )
        self._numbers = Typed(meaning.but(unit="%") if signed else meaning, self._numbers.column)
        return values / SECONDS_IN[meaning.unit] if meaning.unit in SECONDS_IN else values

    def _note_ends(self, values: FloatArray, weights: FloatArray | None) -> None:
        """A special code lies beyond all other values, so it is at an end of any batch."""
        if np.fmin.reduce(values) in _CODES or np.fmax.reduce(values) in _CODES:
            is_code = np.isin(values, _CODES)
            for code in np.unique(values[is_code]).tolist():
                rows = values == code
                self._codes[code] += [rows.sum(), 0 if weights is None else weights @ rows]
            values = values[~is_code]
        low, high = self._ends
        self._ends[:] = np.fmin.reduce(values, initial=low), np.fmax.reduce(values, initial=high)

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
            self._read(self._cells.miniature())  # For its limits of detection.
            return
        self.may_identify |= found == IDENTIFIER
        if found == DATE or len(self._cells) > MOST_CATEGORIES:
            self._reason = found if isinstance(found, str) else TOO_MANY
            self._cells = CellCounts(self.name)

    def _typed_miniature(self) -> Typed | str:
        return type_column(self._cells.miniature(), self.name, self._declared, in_file_order=False)


def _has_many_numbers(column: Column) -> bool:
    """A column that is constant so far must go on being counted: it may be a tick box."""
    return isinstance(column, np.ndarray) and np.fmin.reduce(column) < np.fmax.reduce(column)
