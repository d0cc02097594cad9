"""The ways a table holds the cells of a column, just as they came.

Frames and small files stay in NumPy and Python: polars takes longer to import than such a file
takes to read, and its threads do not survive a fork.
"""

import math
import os
import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray, as_decimals
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import number_text

if TYPE_CHECKING:
    import polars as pl

# What the source says that a column holds. Only "text" is left to guess about. A duration is
# read as its number of seconds.
Kind: TypeAlias = Literal["text", "number", "category", "date", "duration"]

# A row of nothing else is empty or a ruled line.
FILLER = " \t\u00a0-"
# Python finds the distinct values among this many sooner than polars plans the query.
_FEW_ROWS = 5_000
_PATIENCE_SECONDS = 1.0
_FORKED_WITHOUT_EXEC = 0x40  # among a Linux process's flags
_first_process = os.getpid()


@dataclass(frozen=True)
class TextCells:
    """Row i holds `texts[codes[i]]`, and some row holds each text."""

    codes: IntArray
    texts: Sequence[str]
    kind: Kind = "text"
    order: tuple[str, ...] = ()  # every level, used or not, if the source declares them in order

    @classmethod
    def of(cls, cells: Sequence[str], kind: Kind = "text") -> "TextCells":
        texts = list(dict.fromkeys(cells))
        code_of = dict(zip(texts, range(len(texts)), strict=True))
        return cls(np.fromiter(map(code_of.__getitem__, cells), np.int64, len(cells)), texts, kind)

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: IntArray) -> "TextCells":
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        return replace(self, codes=codes, texts=[self.texts[code] for code in used.tolist()])

    def distinct(self) -> "TextCells":
        return self

    def plain_numbers(self, mark: str) -> FloatArray:
        """The cells that are bare numbers with this decimal mark, and NaN for the others."""
        texts: Iterable[str] = self.texts
        if mark == ",":
            texts = (text.replace(".", "?").replace(",", ".") for text in texts)
        return np.array([_plain_number(text) for text in texts], np.float64)[self.codes]

    def equal_to(self, text: str) -> BoolArray:
        """Where a cell is this text, spaces and dashes around it aside."""
        return np.array([own.strip(FILLER) == text for own in self.texts], bool)[self.codes]

    def to_list(self) -> list[str]:
        return [self.texts[code] for code in self.codes.tolist()]

    def to_series(self) -> "pl.Series":
        import polars as pl

        dtype = pl.Enum(self.order) if self.order else pl.String
        return pl.Series([text or None for text in self.texts], dtype=dtype).gather(self.codes)


@dataclass(frozen=True)
class NumberCells:
    """Integers, floats, dates or seconds, never copied from the frame that holds them."""

    values: NDArray[Any]
    kind: Kind = "number"
    order = ()

    @classmethod
    def of(cls, values: NDArray[Any]) -> "NumberCells":
        if values.dtype.kind == "m":
            return cls(values / np.timedelta64(1, "s"), "duration")
        return cls(values, "date" if values.dtype.kind == "M" else "number")

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: IntArray) -> "NumberCells":
        return NumberCells(self.values[rows], self.kind)

    def distinct(self) -> TextCells:
        values, codes = np.unique(self.values, return_inverse=True)
        return TextCells(codes, list(map(cell_text, values)))

    def plain_numbers(self, mark: str) -> FloatArray:
        if self.kind == "date":
            return np.full(len(self), np.nan)
        return as_decimals(self.values)

    def equal_to(self, text: str) -> BoolArray:
        return self.distinct().equal_to(text)

    def to_series(self) -> "pl.Series":
        import polars as pl

        return pl.Series(self.values, nan_to_null=True)


@dataclass(frozen=True)
class PolarsCells:
    """A column of a large text file or of a Parquet file."""

    series: "pl.Series"

    @cached_property
    def kind(self) -> Kind:
        return polars_kind(self.series)

    @property
    def order(self) -> tuple[str, ...]:
        import polars as pl

        dtype = self.series.dtype
        return tuple(dtype.categories) if isinstance(dtype, pl.Enum) else ()

    @property
    def is_flat(self) -> bool:
        """Whether polars can spell the cells as text."""
        import polars as pl

        dtype = self.series.dtype
        return not dtype.is_nested() and dtype not in (pl.Binary, pl.Duration)

    @cached_property
    def bare_numbers(self) -> "pl.Series":
        """Null wherever a cell is no bare number. Kept, since reading and writing both ask."""
        return _as_floats(self.series)

    def __len__(self) -> int:
        return len(self.series)

    def take(self, rows: IntArray) -> "PolarsCells":
        return PolarsCells(self.series.gather(rows))

    def distinct(self) -> TextCells:
        import polars as pl

        if self.series.dtype.is_float() or self.kind == "duration":
            return NumberCells.of(self.series.to_numpy()).distinct()
        if not self.is_flat:
            return TextCells.of([cell_text(cell) for cell in self.series.to_list()])
        cells = self.series.cast(pl.String)
        if len(cells) < _FEW_ROWS:
            return TextCells.of([text or "" for text in cells.to_list()])
        cells = cells.fill_null("")
        texts = cells.unique()
        codes = cells.cast(pl.Enum(texts)).to_physical().to_numpy().astype(np.int64)
        return TextCells(codes, texts.to_list())

    def plain_numbers(self, mark: str) -> FloatArray:
        import polars as pl

        cells = self.series
        if cells.dtype != pl.String:
            if self.kind == "duration":
                return NumberCells.of(cells.to_numpy()).values
            if self.kind != "number":
                return self.distinct().plain_numbers(mark)
            if cells.dtype.is_decimal():  # by way of text, to get the nearest float
                return cells.cast(pl.String).cast(pl.Float64).to_numpy()
            return NumberCells(cells.to_numpy()).plain_numbers(mark)
        if mark == ".":
            return self.bare_numbers.to_numpy()
        cells = cells.str.replace(".", "?", literal=True).str.replace(",", ".", literal=True)
        return _as_floats(cells).to_numpy()

    def equal_to(self, text: str) -> BoolArray:
        return (self.series.str.strip_chars(FILLER) == text).fill_null(not text).to_numpy()

    def to_series(self) -> "pl.Series":
        return self.series


@dataclass(frozen=True)
class BareCells:
    """Cells of a text file that are all empty or finite numbers with a decimal point."""

    values: FloatArray
    spelled: Callable[[], "Cells"]
    kind: Kind = "text"
    order = ()

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: IntArray) -> "BareCells":
        return BareCells(self.values[rows], lambda: self.spelled().take(rows))

    def distinct(self) -> TextCells:
        if len(self) and np.isnan(self.values).all():
            return TextCells(np.zeros(len(self), np.int64), [""])
        return self.spelled().distinct()

    def plain_numbers(self, mark: str) -> FloatArray:
        return self.values if mark == "." else self.spelled().plain_numbers(mark)

    def equal_to(self, text: str) -> BoolArray:
        if math.isnan(_plain_number(text)):
            return np.isnan(self.values) & (not text)
        return self.spelled().equal_to(text)

    def to_series(self) -> "pl.Series":
        return self.spelled().to_series()


Cells: TypeAlias = TextCells | NumberCells | PolarsCells | BareCells


def polars_kind(series: "pl.Series") -> Kind:
    import polars as pl

    dtype = series.dtype
    if dtype.is_numeric():
        return "number"
    if dtype.is_temporal():
        return "duration" if dtype == pl.Duration else "date"
    return "category" if isinstance(dtype, pl.Categorical | pl.Enum) else "text"


def cell_text(cell: object) -> str:
    """A Python value as a CSV file would spell it."""
    if isinstance(cell, str):
        return str(cell)
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if isinstance(cell, timedelta):
        return number_text(cell.total_seconds())
    if isinstance(cell, float | np.floating):
        # By way of str(), a float32 keeps its short spelling.
        return "" if math.isnan(cell) else number_text(float(str(cell)))
    text = str(cell)
    return "" if cell is None or text in {"NaT", "<NA>"} else text


def join_cells(parts: Sequence[Cells]) -> Cells:
    """One column from consecutive batches of it."""
    if not polars_works():
        return TextCells.of([text for part in parts for text in part.distinct().to_list()])
    import polars as pl

    series = [part.to_series() for part in parts]
    if len({part.dtype for part in series}) > 1:
        series = [part.cast(pl.String) for part in series]
    return PolarsCells(pl.concat(series))


def _as_floats(texts: "pl.Series") -> "pl.Series":
    import polars as pl

    numbers = texts.cast(pl.Float64, strict=False)
    if numbers.null_count() > texts.null_count():
        return texts.str.strip_chars().cast(pl.Float64, strict=False)
    return numbers


def _plain_number(text: str) -> float:
    if not text or "_" in text:  # float() would read 1_0 as ten
        return math.nan
    try:
        return float(text)
    except ValueError:
        return math.nan


def polars_works() -> bool:
    """False in a child forked after polars has run, where its next call would never return."""
    return _answer(os.getpid()).is_set()


def require_polars(doing: str) -> None:
    if not polars_works():
        raise NeuronkitError(
            f"{doing} needs polars, whose threads did not survive the fork of this process.\n"
            'Start workers with multiprocessing.get_context("spawn"), or do this before forking.'
        )


@cache
def _answer(process: int) -> threading.Event:
    """polars does not say whether it has started its threads, so it is given a tiny job."""
    answered = threading.Event()
    if "polars" in sys.modules and (process != _first_process or _forked_before_import()):
        threading.Thread(target=_tiny_job, args=[answered], daemon=True).start()
        answered.wait(_PATIENCE_SECONDS)
    else:
        answered.set()
    return answered


def _tiny_job(answered: threading.Event) -> None:
    import polars as pl

    pl.read_csv(b"cell\n1\n").to_series().cast(pl.String).str.strip_chars()
    answered.set()


def _forked_before_import() -> bool:
    with suppress(OSError):
        flags = Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[6]
        return bool(int(flags) & _FORKED_WITHOUT_EXEC)
    return False
