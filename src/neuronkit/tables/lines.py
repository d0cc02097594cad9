"""A regular block of a large text file, parsed by polars, with its lines kept as they were.

Columns of bare numbers are parsed straight to floats, and their text is made only on demand.
A writer can pass the lines through instead of spelling each cell again.
"""

import csv
from collections.abc import Mapping, Sequence
from functools import cached_property, partial

import numpy as np
import polars as pl

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.tables.storage import BareCells, Cells, PolarsCells, TextCells

# The csv module splits this many lines sooner than polars hands over each column.
_FEW_LINES = 200


class BlockParser:
    """`numeric` holds the fields that have been bare numbers, and not asked for as text, so far."""

    def __init__(self, delimiter: str, n_fields: int, numeric: set[int]) -> None:
        self.delimiter, self.n_fields, self.numeric = delimiter, n_fields, numeric

    def texts(self, content: bytes) -> pl.DataFrame:
        return self._parsed(content, set())

    def columns(self, content: bytes) -> "LineColumns | None":
        """None unless each line is one well-quoted row."""
        lines = pl.read_lines(content).to_series()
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
            return self.columns(content)
        texts = {at: frame.to_series(at) for at in set(range(self.n_fields)).difference(numeric)}
        return LineColumns(self, lines, dict(zip(numeric, values, strict=True)), texts)

    def well_quoted(self, text: str) -> bool:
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
        """polars pads a short row or an empty line without a word, but the delimiters tell."""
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
