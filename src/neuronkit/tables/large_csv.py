"""A regular block of a large text file, parsed by polars, with its lines kept as they were.

Columns of bare numbers are parsed straight to floats, and their text is made only on demand.
A writer can pass the lines through instead of spelling each cell again.
"""

import csv
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import polars as pl

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.tables.layout import Grid, Row
from neuronkit.tables.storage import BareCells, Cells, PolarsCells, TextCells
from neuronkit.tables.table import Table

# The csv module splits this many lines sooner than polars hands over each column.
_FEW_LINES = 200
# A wrong guess that a column holds numbers costs only a second parsing of one block.
_ROWS_TO_GUESS_BY, _BARE_NUMBERS = 5, re.compile(r"[-+.0-9eE]*")


class BlockParser:
    """Parses the blocks of one file, and learns which of its columns hold bare numbers."""

    def __init__(self, grid: Grid, top_rows: Sequence[Row]) -> None:
        self._grid, self.delimiter, self.n_fields = grid, grid.empty.delimiter, grid.n_fields
        full = [row for row in top_rows[:_ROWS_TO_GUESS_BY] if len(row) == grid.n_fields]
        marks = grid.options.decimal or grid.empty.likely_marks
        # The fields that have been bare numbers, and not asked for as text, so far.
        self.numeric = {
            position
            for position, cells in enumerate(zip(*full, strict=True))
            if "," not in marks and _BARE_NUMBERS.fullmatch("".join(cells))
        }

    def batch(self, text: str, n_read: int, keep_lines: bool) -> tuple[Table, int] | None:
        """The rows and the last one's number; None if ragged, oddly quoted or ending in CR."""
        if not text or ("\r" in text and re.search(r"\r(?!\n)", text)):
            return None
        grid, content = self._grid, text.encode()
        try:
            if keep_lines and len(grid.layout.positions) == grid.n_fields > 1:
                lined = self._line_columns(content)
                if lined and not lined.has_short_rows():
                    last = n_read + len(lined.lines)
                    numbers = np.arange(n_read + 1, last + 1)
                    return replace(grid.empty, columns=lined, row_numbers=numbers), last
            if not self._well_quoted(text):
                return None
            frame = self.texts(content)
        except pl.exceptions.PolarsError:
            return None
        margins = set(range(grid.n_fields)).difference(grid.layout.positions)
        if any(frame.to_series(position).count() for position in margins):
            return None
        last = n_read + frame.height
        numbers = np.arange(n_read + 1, last + 1)
        if self._lacks_delimiters(frame, text):  # harmless if the short rows are empty lines
            filled = frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
            frame, numbers = frame.filter(filled), numbers[filled.to_numpy()]
            only_delimiters = re.search(rf"^{re.escape(self.delimiter)}+\r?$", text, re.MULTILINE)
            if only_delimiters or self._lacks_delimiters(frame, text):
                return None
        columns = [PolarsCells(frame.to_series(position)) for position in grid.layout.positions]
        return replace(grid.empty, columns=columns, row_numbers=numbers), last

    def _lacks_delimiters(self, frame: pl.DataFrame, text: str) -> bool:
        """polars pads a short row or an empty line silently, so count the delimiters."""
        if self.n_fields == 1 or not frame.to_series(self.n_fields - 1).has_nulls():
            return False
        n_delimiters = text.count(self.delimiter)
        if '"' in text:
            inside = pl.all().str.count_matches(self.delimiter, literal=True).sum()
            n_delimiters -= sum(frame.select(inside).row(0))
        return n_delimiters != frame.height * (self.n_fields - 1)

    def texts(self, content: bytes) -> pl.DataFrame:
        return self._parsed(content, set())

    def _line_columns(self, content: bytes) -> "LineColumns | None":
        """None unless each line is one well-quoted row."""
        whole = {"line": pl.String}
        lines = pl.read_csv(
            content, has_header=False, separator="\0", quote_char=None, schema=whole
        )["line"].fill_null("")
        if b'"' in content and not lines.str.contains(f"^{self._row_pattern}$").all():
            return None
        numeric = sorted(self.numeric)  # a copy, as another thread may be asking for text
        try:
            frame = self._parsed(content, set(numeric))
        except pl.exceptions.ComputeError:
            frame = self.texts(content)
            floats = frame.select(pl.nth(numeric).cast(pl.Float64, strict=False))
        else:
            floats = frame[:, numeric]
        if frame.height != len(lines):
            return None
        values = floats.to_numpy(order="fortran").T if numeric else np.empty((0, len(lines)))
        empty = np.array(frame.null_count().row(0))[numeric]
        bare = np.count_nonzero(~np.isfinite(values), axis=1) == empty
        if not bare.all():
            self.numeric.difference_update(np.array(numeric)[~bare].tolist())
            return self._line_columns(content)
        texts = {at: frame.to_series(at) for at in set(range(self.n_fields)).difference(numeric)}
        return LineColumns(self, lines, dict(zip(numeric, values, strict=True)), texts)

    def _well_quoted(self, text: str) -> bool:
        """polars takes a stray quotation mark for the start of a cell, and can lose rows to it."""
        rows = rf"\A(?:{self._row_pattern}\r?\n)*{self._row_pattern}\z"
        return '"' not in text or bool(pl.Series([text]).str.contains(rows).item())

    @cached_property
    def _row_pattern(self) -> str:
        mark = rf"\x{ord(self.delimiter):02x}"
        cell = rf'(?:"(?:[^"]|"")*"|[^"\n{mark}]*)'
        return rf"{cell}(?:{mark}{cell})*"

    def _parsed(self, content: bytes, numeric: set[int]) -> pl.DataFrame:
        number, text = pl.Float64(), pl.String()
        schema = {str(at): number if at in numeric else text for at in range(self.n_fields)}
        return pl.read_csv(content, has_header=False, separator=self.delimiter, schema=schema)


class LineColumns:
    def __init__(
        self,
        parser: BlockParser,
        lines: pl.Series,
        numbers: Mapping[int, FloatArray],
        texts: Mapping[int, pl.Series],
    ) -> None:
        self.lines, self._parser, self._numbers, self._texts = lines, parser, numbers, texts
        late = _LateTexts(parser, lines)
        self._cells: dict[int, Cells] = {at: PolarsCells(text) for at, text in texts.items()}
        for at, values in numbers.items():
            self._cells[at] = BareCells(values, partial(late.cells, at))

    def __getitem__(self, position: int) -> Cells:
        return self._cells[position]

    def take(self, rows: IntArray) -> "LineColumns":
        numbers = {at: values[rows] for at, values in self._numbers.items()}
        lines, *texts = pl.DataFrame([self.lines, *self._texts.values()])[rows]
        return LineColumns(self._parser, lines, numbers, dict(zip(self._texts, texts, strict=True)))

    def has_short_rows(self) -> bool:
        """Whether a line whose last cell is empty has too few delimiters."""
        last = self._parser.n_fields - 1
        if last in self._texts:
            rows = self._texts[last].is_null()
        else:
            rows = pl.Series(np.isnan(self._numbers[last]))
        unquoted = self.lines.filter(rows).str.replace_all('"[^"]*"', "")
        return bool((unquoted.str.count_matches(self._parser.delimiter, literal=True) < last).any())


class _LateTexts:
    def __init__(self, parser: BlockParser, lines: pl.Series) -> None:
        self._parser, self._lines = parser, lines

    def cells(self, position: int) -> Cells:
        if len(self._lines) <= _FEW_LINES:
            return TextCells.of([row[position] if row else "" for row in self._rows])
        self._parser.numeric.discard(position)
        return PolarsCells(self._frame.to_series(position))

    @cached_property
    def _rows(self) -> Sequence[Sequence[str]]:
        return list(csv.reader(self._lines.to_list(), delimiter=self._parser.delimiter))

    @cached_property
    def _frame(self) -> pl.DataFrame:
        return self._parser.texts(f"{self._lines.str.join(chr(10)).item()}\n".encode())
