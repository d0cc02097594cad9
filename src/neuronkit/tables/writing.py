"""Write a table's own columns, unchanged, followed by new ones."""

import codecs
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.atomic import replacing
from neuronkit.core.columns import Categories
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import made_unique, text_key
from neuronkit.tables.csv_output import Rows, write_text
from neuronkit.tables.frames import array_cells
from neuronkit.tables.scratch import needing_room
from neuronkit.tables.sheets import StoredRow
from neuronkit.tables.storage import Cells, TextCells, require_polars
from neuronkit.tables.table import Table
from neuronkit.tables.workbooks import stored_rows, write_workbook

# NaN, None and the code -1 are written as empty cells.
Added: TypeAlias = Mapping[str, Categories | NDArray[Any] | Sequence[Any]]

# This many waiting batches are joined into one file, to stay under the limit on open files.
_MOST_OPEN_PARTS = 64
_UNWRITABLE = {".xls", ".xlsm", ".xlsb", ".ods", ".json", ".gz", ".zip"}
_UNWRITABLE |= {".sav", ".zsav", ".dta", ".sas7bdat", ".xpt", ".feather", ".arrow"}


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

    Parameters
    ----------
    batches : iterable of (Table, mapping)
        Each batch of a table, with the columns to add to it by name.
    destination : str or path, optional
        Its extension chooses among CSV, TSV, Parquet and xlsx. Standard output by default.
    raw : bool
        Put no apostrophe before text that a spreadsheet would run as a formula.

    Returns
    -------
    Written
        `n_rows`, `n_guarded` apostrophes, and the new columns that were `renamed`.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from neuronkit.tables.frames import frame_table
    >>> batch = frame_table({"age": [54, 61]}), {"risk": [0.1, 0.4]}
    >>> with TemporaryDirectory() as folder:
    ...     write_batches([batch], f"{folder}/scored.csv").n_rows
    2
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
    comma = own.marks == {","} and delimiter != ","
    marks, names = own.marks, made_unique([*own.names, *headers[len(own.names) :]])
    bom = codecs.BOM_UTF8 if own.has_bom else b""
    del first, own, added
    if destination is None or os.fspath(destination) == "-":
        sys.stdout.flush()
        sys.stdout.buffer.write(bom)
        written.n_guarded = write_text(sys.stdout.buffer, headers, rows, delimiter, comma, raw)
        sys.stdout.buffer.flush()
        return written
    with replacing(destination) as stream:
        if suffix == ".xlsx":
            write_workbook(stream, headers, _sheet_rows(rows, marks))
        elif suffix in {".parquet", ".pq"}:
            _write_parquet(stream, names, rows)
        else:
            stream.write(bom)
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
        stored = getattr(table.columns, "stored_rows", None)
        yield Rows(own, list(map(_added_cells, added.values())), lines, stored)


def _added_cells(column: Categories | NDArray[Any] | Sequence[Any]) -> Cells:
    if isinstance(column, Categories):
        blank = len(column.names)
        return TextCells(np.where(column.codes < 0, blank, column.codes), [*column.names, ""])
    return array_cells(column)


def _write_parquet(stream: IO[bytes], names: Sequence[str], batches: Iterable[Rows]) -> None:
    """polars cannot append, and a later batch may widen a type, so the batches wait on disk."""
    require_polars("Writing Parquet")
    import polars as pl

    def join(parts: list[IO[bytes]], into: IO[bytes]) -> None:
        for part in parts:
            part.seek(0)
        frames = [pl.scan_parquet(part) for part in parts]
        pl.concat(frames, how="vertical_relaxed", parallel=False).sink_parquet(into)
        while parts:
            parts.pop().close()

    joined: list[IO[bytes]] = []
    recent: list[IO[bytes]] = []
    try:
        for batch in batches:
            series = [cells.to_series() for cells in (*batch.own, *batch.added)]
            frame = pl.DataFrame(dict(zip(names, series, strict=True)))
            with needing_room(), _as_os_error(pl.exceptions.ComputeError):
                recent.append(TemporaryFile())  # noqa: SIM115
                frame.write_parquet(recent[-1], compression="lz4", statistics=False)
                if len(recent) == _MOST_OPEN_PARTS:
                    joined.append(TemporaryFile())  # noqa: SIM115
                    join(recent, joined[-1])
        with _as_os_error(pl.exceptions.ComputeError):
            join(joined + recent, stream)
    finally:  # An ExitStack would hold on to every closed part.
        for part in joined + recent:
            with suppress(OSError):
                part.close()


@contextmanager
def _as_os_error(wrapper: type[Exception]) -> Iterator[None]:
    """polars wraps a full disk in an exception of its own."""
    try:
        yield
    except wrapper as error:
        raise OSError(None, str(error).rpartition("IO error: ")[2]) from error


def _sheet_rows(batches: Iterable[Rows], marks: frozenset[str]) -> Iterator[StoredRow]:
    for batch in batches:
        own = batch.stored() if batch.stored else stored_rows(batch.own, marks)
        added = stored_rows(batch.added, frozenset()) if batch.added else [()] * len(own)
        yield from ((*left, *right) for left, right in zip(own, added, strict=True))
