"""Type the columns of a table that comes in batches, without keeping the batches."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from neuronkit.core.arrays import FloatArray
from neuronkit.core.columns import Categories, ColumnSpec, NumberColumn, TextColumn, blanks
from neuronkit.core.naming import category_key, number_text
from neuronkit.tables.cells import in_order, read_categories, read_numbers
from neuronkit.tables.inference import FEW_VALUES, category_fix, type_column, wanted_columns
from neuronkit.tables.scanning import certain_numbers, scan_numbers
from neuronkit.tables.screening import CONSTANT, EMPTY
from neuronkit.tables.table import Table

MOST_CATEGORIES = 100_000
_TOO_MANY = f"more than {MOST_CATEGORIES:,} categories"


class Survey:
    """`add` every batch, then read any of them with `model_columns(batch, survey.specs)`.

    A file may be sorted: a column that is blank or constant for millions of rows still counts.
    """

    def __init__(self, exclude: Iterable[str] = (), categorical: Iterable[str] = ()) -> None:
        self._exclude, self._categorical = tuple(exclude), tuple(categorical)
        self._tallies: dict[str, _Tally] = {}

    def add(self, batch: Table) -> None:
        for name, forced in wanted_columns(batch, self._exclude, self._categorical).items():
            self._tallies.setdefault(name, _Tally(name, forced)).add(batch)

    @property
    def specs(self) -> list[ColumnSpec]:
        verdicts = (tally.verdict() for tally in self._tallies.values())
        return [verdict for verdict in verdicts if not isinstance(verdict, str)]

    @property
    def left_out(self) -> dict[str, str]:
        verdicts = {name: tally.verdict() for name, tally in self._tallies.items()}
        return {name: verdict for name, verdict in verdicts.items() if isinstance(verdict, str)}


@dataclass
class _Tally:
    name: str
    categorical: bool
    reason: str | None = None
    has_blanks: bool = False
    numbers: set[float] = field(default_factory=set)  # all, if they are few; else some and the ends
    names: dict[str, str] = field(default_factory=dict)
    words: Table | None = None  # a row to point at, should the column turn out to be numbers

    def add(self, batch: Table) -> None:
        if self.reason or not batch.n_rows:
            return
        column = type_column(batch, self.name, self.categorical)
        if isinstance(column, str):
            if not self.numbers and not self.names:
                self.reason = column
                return
            # The earlier batches have spoken for the column.
            column = (read_categories if self.names else read_numbers)(batch, self.name)
        blank = blanks(column)
        self.has_blanks |= bool(blank.any())
        if isinstance(column, Categories):
            self.names = dict(zip(column.keys, column.names, strict=True)) | self.names
            if len(self.names) > MOST_CATEGORIES:
                self.reason = _TOO_MANY
            if self.words is None and not self.categorical:
                strays = scan_numbers(batch, batch.cells(self.name)).stray_rows
                self.words = batch.take(strays[:2]) if len(strays) else None
        elif not blank.all():
            self._add_numbers(column[~blank])
        if self.words is not None and len(self.numbers) > FEW_VALUES:
            scan = scan_numbers(self.words, self.words.cells(self.name))
            certain_numbers(self.words, self.name, scan, category_fix(self.words, self.name))

    def _add_numbers(self, values: FloatArray) -> None:
        if len(self.numbers) <= FEW_VALUES:
            self.numbers.update(np.unique(values)[: FEW_VALUES + 1].tolist())
        self.numbers.update((float(values.min()), float(values.max())))

    def verdict(self) -> ColumnSpec | str:
        if self.reason:
            return self.reason
        names = {category_key(text): text for text in map(number_text, self.numbers)} | self.names
        if not names:
            return EMPTY
        if len(names) == 1 and not self.has_blanks:
            return CONSTANT
        if self.numbers and self.words is None:
            return NumberColumn(self.name, min(self.numbers), max(self.numbers))
        return TextColumn(self.name, in_order(set(names.values())))
