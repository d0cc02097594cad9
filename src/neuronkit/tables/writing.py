"""Write a table's own columns, unchanged, followed by new ones."""

import io
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.atomic import replacing
from neuronkit.core.columns import Categories
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import made_unique, text_key
from neuronkit.tables.csv_output import Rows, write_text
from neuronkit.tables.frames import array_cells
from neuronkit.tables.scratch import Pile
from neuronkit.tables.storage import Cells, TextCells, require_polars
from neuronkit.tables.table import Table

# NaN, None and the code -1 are written as empty cells.
Added: TypeAlias = Mapping[str, Categories | NDArray[Any] | Sequence[Any]]

_UNWRITABLE = {".xls", ".xlsm", ".xlsb", ".ods", ".json", ".gz", ".zip"}
_MOST_ROWS, _MOST_COLUMNS, _MOST_CHARACTERS = 1_048_575, 16_384, 32_767
# Leading zeros and more than 15 digits mark a code, which a spreadsheet's number would spoil.
_SAFE_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?(e[-+][0-9]{1,2})?")


@dataclass
class Written:
    n_rows: int = 0
    n_guarded: int = 0  # cells that got an apostrophe, so that a spreadsheet does not run them
    renamed: dict[str, str] = field(default_factory=dict)  # new columns whose name was taken


def write_batches(
    batches: Iterable[tuple[Table, Added]],
    destination: str | os.PathLike[str] | None = None,
    *,
    raw: bool = False,
) -> Written:
    """Write to standard output, or to a file that appears whole or not at all.

    The extension chooses among CSV, TSV, Parquet and xlsx. `raw` leaves formula-like text as it is.
    """
    suffix = Path(destination or "").suffix.lower()
    if suffix in _UNWRITABLE:
        raise NeuronkitError(
            f"Cannot write {destination}. End the name in .csv, .tsv, .parquet or .xlsx."
        )
    written = Written()
    remaining = iter(batches)
    first = next(remaining)
    own, added = first
    headers = [*own.headers, *_free_names(own, added, written)]
    delimiter = _delimiter(own.delimiter, suffix)
    rows = _counted(chain([first], remaining), delimiter, written)
    columns = ([*batch.own, *batch.added] for batch in rows)
    comma = own.marks == {","} and delimiter != ","
    marks, names = own.marks, made_unique([*own.names, *headers[len(own.names) :]])
    del first, own, added
    if destination is None or os.fspath(destination) == "-":
        sys.stdout.flush()
        written.n_guarded = write_text(sys.stdout.buffer, headers, rows, delimiter, comma, raw)
        sys.stdout.buffer.flush()
        return written
    with replacing(destination) as stream:
        if suffix == ".xlsx":
            write_workbook(stream, headers, columns, marks)
        elif suffix in {".parquet", ".pq"}:
            write_parquet(stream, names, columns)
        else:
            written.n_guarded = write_text(stream, headers, rows, delimiter, comma, raw)
    return written


def _delimiter(own: str, suffix: str) -> str:
    """Whoever saves with semicolons has a spreadsheet that expects them back."""
    if suffix in {".tsv", ".tab"}:
        return "\t"
    return own if own == ";" or (own in "\t|" and suffix != ".csv") else ","


def _free_names(table: Table, added: Added, written: Written) -> list[str]:
    taken = set(map(text_key, table.names))
    names = []
    for wanted in added:
        name, repeat = wanted, 1
        while text_key(name) in taken:
            repeat += 1
            name = written.renamed[wanted] = f"{wanted}_{repeat}"
        taken.add(text_key(name))
        names.append(name)
    return names


def _counted(
    batches: Iterable[tuple[Table, Added]], delimiter: str, written: Written
) -> Iterator[Rows]:
    for table, added in batches:
        written.n_rows += table.n_rows
        own = [table.columns[position] for position in range(len(table.names))]
        lines = getattr(table.columns, "lines", None) if table.delimiter == delimiter else None
        yield Rows(own, list(map(_added_cells, added.values())), lines)


def _added_cells(column: Categories | NDArray[Any] | Sequence[Any]) -> Cells:
    if isinstance(column, Categories):
        blank = len(column.names)
        return TextCells(np.where(column.codes < 0, blank, column.codes), [*column.names, ""])
    return array_cells(column)


def write_parquet(stream: IO[bytes], names: Sequence[str], batches: Iterable[list[Cells]]) -> None:
    require_polars("Writing Parquet")
    import polars as pl
    from polars.io.plugins import register_io_source

    # polars cannot append to a Parquet file, and a later batch may widen a column's type.
    with Pile() as pile:
        schemas: list[pl.DataFrame] = []
        for columns in batches:
            series = {name: cells.to_series() for name, cells in zip(names, columns, strict=True)}
            frame, content = pl.DataFrame(series), io.BytesIO()
            frame.write_ipc(content, compression="lz4")
            pile.push(content.getvalue())
            schemas = [pl.concat([*schemas, frame.clear()], how="vertical_relaxed")]
        schema = schemas[0].schema

        def frames(*_: object) -> Iterator[pl.DataFrame]:
            return (pl.read_ipc(content).cast(schema) for content in pile)

        with _as_os_error(pl.exceptions.ComputeError):
            register_io_source(frames, schema=schema).sink_parquet(stream)


def write_workbook(
    stream: IO[bytes], headers: Sequence[str], batches: Iterable[list[Cells]], marks: frozenset[str]
) -> None:
    """Text is stored as text, so it needs no apostrophe."""
    import xlsxwriter

    content = io.BytesIO()
    with (
        _as_os_error(xlsxwriter.exceptions.FileCreateError),
        xlsxwriter.Workbook(content, {"constant_memory": True}) as book,
    ):
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        for position, header in enumerate(headers):
            sheet.write_string(0, position, header, bold)
        for number, row in enumerate(_sheet_rows(batches, marks), 1):
            for position, value in enumerate(row):
                if isinstance(value, float):
                    sheet.write_number(number, position, value)
                elif value:
                    sheet.write_string(number, position, value)
    stream.write(content.getbuffer())


@contextmanager
def _as_os_error(wrapper: type[Exception]) -> Iterator[None]:
    """Both libraries wrap a full disk in an exception of their own."""
    try:
        yield
    except wrapper as error:
        raise OSError(str(error)) from error


def _sheet_rows(
    batches: Iterable[list[Cells]], marks: frozenset[str]
) -> Iterator[tuple[float | str, ...]]:
    n_rows = 0
    for columns in batches:
        n_rows += len(columns[0])
        _require(n_rows, _MOST_ROWS, "rows")
        _require(len(columns), _MOST_COLUMNS, "columns")
        yield from zip(*(_values(cells, marks) for cells in columns), strict=True)


def _values(cells: Cells, marks: frozenset[str]) -> list[float | str]:
    distinct = cells.distinct()
    _require(max(map(len, distinct.texts), default=0), _MOST_CHARACTERS, "characters in a cell")
    plain = [text.strip() for text in distinct.texts]
    if "," in marks and cells.kind != "number":
        point = "." if marks == {","} else ","
        plain = [text.replace(".", "?").replace(",", point) for text in plain]
    values = [
        float(number) if _SAFE_NUMBER.fullmatch(number) else text
        for number, text in zip(plain, distinct.texts, strict=True)
    ]
    return [values[code] for code in distinct.codes.tolist()]


def _require(count: int, most: int, what: str) -> None:
    if count > most:
        raise NeuronkitError(f"A workbook holds at most {most:,} {what}. Write CSV or Parquet.")
