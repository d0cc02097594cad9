"""Write a table's own columns, unchanged, followed by new ones."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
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
from neuronkit.tables.text_output import write_text

# NaN, None and the code -1 are written as empty cells.
Added: TypeAlias = Mapping[str, Categories | NDArray[Any] | Sequence[Any]]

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
    columns = _counted(chain([first], remaining), written)
    delimiter = _delimiter(own.delimiter, suffix)
    comma = own.marks == {","} and delimiter != ","
    del first, added
    if destination is None or destination == "-":
        sys.stdout.flush()
        written.n_guarded = write_text(sys.stdout.buffer, headers, columns, delimiter, comma, raw)
        sys.stdout.buffer.flush()
        return written
    with replacing(destination) as path:
        if suffix == ".xlsx":
            write_workbook(path, headers, columns, own.marks)
        elif suffix in {".parquet", ".pq"}:
            write_parquet(path, made_unique([*own.names, *headers[len(own.names) :]]), columns)
        else:
            with path.open("wb") as stream:
                written.n_guarded = write_text(stream, headers, columns, delimiter, comma, raw)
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


def _counted(batches: Iterable[tuple[Table, Added]], written: Written) -> Iterator[list[Cells]]:
    for table, added in batches:
        written.n_rows += table.n_rows
        own = [table.columns[position] for position in range(len(table.names))]
        yield [*own, *map(_added_cells, added.values())]


def _added_cells(column: Categories | NDArray[Any] | Sequence[Any]) -> Cells:
    if isinstance(column, Categories):
        blank = len(column.names)
        return TextCells(np.where(column.codes < 0, blank, column.codes), [*column.names, ""])
    return array_cells(column)
