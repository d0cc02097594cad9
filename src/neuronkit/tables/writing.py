"""Write a table's own columns, unchanged, followed by new ones."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.atomic import replacing
from neuronkit.core.columns import Categories
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import made_unique, text_key
from neuronkit.tables.frames import array_cells
from neuronkit.tables.sinks import write_parquet, write_workbook
from neuronkit.tables.storage import Cells, TextCells
from neuronkit.tables.table import Table
from neuronkit.tables.text_output import Rows, write_text

# NaN, None and the code -1 are written as empty cells.
Added: TypeAlias = Mapping[str, Categories | NDArray[Any] | Sequence[Any]]

_OWN_FILES = Path("/proc/self/fd")
_UNWRITABLE = {".xls", ".xlsm", ".xlsb", ".ods", ".json", ".gz", ".zip"}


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
    with _whole_or_not_at_all(destination) as path:
        if suffix == ".xlsx":
            write_workbook(path, headers, columns, marks)
        elif suffix in {".parquet", ".pq"}:
            write_parquet(path, names, columns)
        else:
            with path.open("wb") as stream:
                written.n_guarded = write_text(stream, headers, rows, delimiter, comma, raw)
    return written


@contextmanager
def _whole_or_not_at_all(destination: str | os.PathLike[str]) -> Iterator[Path]:
    try:
        with replacing(destination) as named, _unnamed_until_written(named) as path:
            yield path
    except OSError as error:
        if error.strerror and not error.filename:
            error.filename = os.fspath(destination)
        raise


@contextmanager
def _unnamed_until_written(path: Path) -> Iterator[Path]:
    """On Linux a file can do without a name while it is written, so no kill leaves it behind."""
    descriptor, mode = None, path.stat().st_mode
    if sys.platform == "linux" and stat.S_ISREG(mode) and _OWN_FILES.is_dir():
        with suppress(OSError):
            descriptor = os.open(path.parent, os.O_TMPFILE | os.O_RDWR, stat.S_IMODE(mode))
    if descriptor is None:
        yield path
        return
    with ExitStack() as descriptors:
        descriptors.callback(os.close, descriptor)
        descriptors.callback(os.close, folder := os.open(_OWN_FILES, os.O_RDONLY))
        path.unlink()
        yield _OWN_FILES / str(descriptor)
        os.fchmod(descriptor, stat.S_IMODE(mode))
        os.fsync(descriptor)
        os.link(str(descriptor), path, src_dir_fd=folder)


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
