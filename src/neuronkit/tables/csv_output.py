"""Write cells as CSV that a spreadsheet can open without running any of it."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from types import SimpleNamespace
from typing import IO, TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from neuronkit.tables.numerals import is_number
from neuronkit.tables.storage import (
    BareCells,
    Cells,
    NumberCells,
    PolarsCells,
    TextCells,
    polars_works,
)
from neuronkit.tables.table import FORMULA_START

if TYPE_CHECKING:
    import polars as pl

    from neuronkit.tables.sheets import StoredRow

_FORMULA_START = f"^{FORMULA_START}"
_FORMULA = re.compile(_FORMULA_START)
# The csv module writes this many cells in less time than polars takes to import.
_FEW_CELLS = 300_000


class Rows(NamedTuple):
    """A batch to write: the table's `own` columns and the `added` ones."""

    own: list[Cells]
    added: list[Cells]
    lines: "pl.Series | None"  # the own cells as a text file with this delimiter had them
    stored: "Callable[[], list[StoredRow]] | None"  # the own cells as a sheet had them


def write_text(
    stream: IO[bytes],
    headers: Sequence[str],
    batches: Iterable[Rows],
    delimiter: str,
    decimal_comma: bool,
    raw: bool,
) -> int:
    """Returns how many cells got an apostrophe."""
    n_guarded = 0 if raw else sum(map(_is_formula, headers))
    _write_rows(stream, [headers if raw else list(map(_guarded_text, headers))], delimiter)
    for own, added, lines, _ in batches:
        columns = [*own, *added]
        if not raw:
            guarded = list(map(_guarded, columns))
            columns, counts = [cells for cells, _ in guarded], [count for _, count in guarded]
            n_guarded += sum(counts)
            if any(counts[: len(own)]):
                lines = None
        large = len(columns[0]) * len(columns) > _FEW_CELLS and polars_works()
        if lines is not None:
            quoted = [_quoted(cells, delimiter) for cells in columns[len(own) :]]
            _write_with_polars(
                stream, [PolarsCells(lines), *quoted], delimiter, decimal_comma, "never"
            )
        elif large or isinstance(columns[0], PolarsCells | BareCells):
            _write_with_polars(stream, columns, delimiter, decimal_comma, "necessary")
        else:
            texts = [_texts(cells, decimal_comma) for cells in columns]
            _write_rows(stream, zip(*texts, strict=True), delimiter)
    return n_guarded


def _is_formula(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not is_number(text)


def _guarded_text(text: str) -> str:
    return f"'{text}" if _is_formula(text) else text


def _guarded(cells: Cells) -> tuple[Cells, int]:
    if cells.kind in {"number", "date"} or isinstance(cells, BareCells):
        return cells, 0
    if isinstance(cells, PolarsCells) and _harmless(cells):
        return cells, 0
    cells = cells.distinct()
    formulas = np.array(list(map(_is_formula, cells.texts)), bool)
    if not formulas.any():
        return cells, 0
    guarded = TextCells(cells.codes, list(map(_guarded_text, cells.texts)))
    return guarded, int(formulas[cells.codes].sum())


def _harmless(cells: PolarsCells) -> bool:
    """Clear a large column without a look at each cell from Python."""
    import polars as pl

    if cells.series.dtype != pl.String:
        return cells.series.dtype == pl.Boolean
    numeric = is_number(str(cells.series.first()))
    if numeric and cells.bare_numbers.is_finite().sum() == cells.series.count():
        return True
    suspects = cells.series.filter(cells.series.str.contains(_FORMULA_START))
    suspects = suspects.filter(~suspects.str.contains(r"^ *[-+][0-9]+([.,][0-9]+)?$"))
    return not any(map(_is_formula, suspects.unique()))


def _texts(cells: Cells, decimal_comma: bool) -> list[str]:
    texts = cells.distinct().to_list()
    comma = decimal_comma and cells.kind == "number"
    return [text.replace(".", ",") for text in texts] if comma else texts


def _quoted(cells: Cells, delimiter: str) -> Cells:
    if cells.kind == "number":
        return cells
    cells = cells.distinct()
    lines = _lines(([text] if text else [] for text in cells.texts), delimiter)
    return TextCells(cells.codes, lines)


def _write_rows(stream: IO[bytes], rows: Iterable[Sequence[str]], delimiter: str) -> None:
    stream.write("".join(line + "\n" for line in _lines(rows, delimiter)).encode())


def _lines(rows: Iterable[Sequence[str]], delimiter: str) -> list[str]:
    # The csv module quotes a cell with a CR in it only while its lines end in CR LF.
    lines: list[str] = []
    csv.writer(SimpleNamespace(write=lines.append), delimiter=delimiter).writerows(rows)
    return [line[:-2] for line in lines]


def _write_with_polars(
    stream: IO[bytes],
    columns: list[Cells],
    delimiter: str,
    decimal_comma: bool,
    quoting: Literal["never", "necessary"],
) -> None:
    import polars as pl

    frame = pl.DataFrame(
        {str(position): _series(cells, decimal_comma) for position, cells in enumerate(columns)}
    )
    # By way of memory, so that a full disk or a closed pipe raises Python's own error.
    text = io.BytesIO()
    frame.write_csv(text, include_header=False, separator=delimiter, quote_style=quoting)
    stream.write(text.getbuffer())


def _series(cells: Cells, decimal_comma: bool) -> "pl.Series":
    """Spelled as `_texts` would."""
    import polars as pl

    if isinstance(cells, NumberCells) and cells.values.dtype.kind == "f":
        numbers = cells.to_series()
        if abs(cells.values).max(initial=0) < 1e6 and (cells.values == cells.values.round()).all():
            return numbers.cast(pl.Int32).cast(pl.String)  # A card's totals, three times sooner.
        texts = numbers.cast(pl.String).str.strip_suffix(".0")
        return texts.str.replace(".", ",", literal=True) if decimal_comma else texts
    flat = not isinstance(cells, PolarsCells) or cells.is_flat
    return (cells if flat else cells.distinct()).to_series()
