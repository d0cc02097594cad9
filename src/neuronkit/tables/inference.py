"""Decide, once and before learning, which columns are numbers, categories or of no use."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from neuronkit.core.columns import Column
from neuronkit.core.errors import setting
from neuronkit.tables.cells import read_categories
from neuronkit.tables.numerals import Scan, certain_numbers, is_number, scan_numbers
from neuronkit.tables.screening import DATE, lack_of_variety, reason_to_leave_out
from neuronkit.tables.storage import TextCells
from neuronkit.tables.table import Table, shortened

# Up to this many distinct numbers may be codes, as in 0, 1, 2, 3+.
FEW_VALUES = 10
_TOP_ROWS = 1_000


@dataclass(frozen=True)
class TypedColumns:
    columns: dict[str, Column]
    left_out: dict[str, str]  # the reason for each


def infer_columns(
    table: Table, exclude: Iterable[str] = (), categorical: Iterable[str] = ()
) -> TypedColumns:
    """Type each column that is not excluded. A `categorical` one is kept whatever it holds."""
    typed = TypedColumns({}, {})
    for name, forced in wanted_columns(table, exclude, categorical).items():
        found = type_column(table, name, forced)
        if isinstance(found, str):
            typed.left_out[name] = found
        elif reason := lack_of_variety(found):
            typed.left_out[name] = reason
        else:
            typed.columns[name] = found
    return typed


def wanted_columns(
    table: Table, exclude: Iterable[str], categorical: Iterable[str]
) -> dict[str, bool]:
    """The names to type, each with whether the user calls it categorical."""
    excluded, forced = set(map(table.find, exclude)), set(map(table.find, categorical))
    return {name: name in forced for name in table.names if name not in excluded}


def type_column(
    table: Table, name: str, categorical: bool = False, in_file_order: bool = True
) -> Column | str:
    """A typed column, or the reason to leave it out. In file order, the top rows may tell it."""
    if categorical:
        return read_categories(table, name)
    cells, header = table.cells(name), table.headers[table.position(name)]
    if cells.kind == "date":
        return DATE
    if in_file_order and cells.kind == "text" and (reason := _early_reason(table, name, header)):
        return reason
    wordy = isinstance(cells, TextCells) and not any(map(is_number, cells.texts))
    if cells.kind != "category" and not wordy:
        scan = scan_numbers(table, cells)
        if cells.kind == "number" or _holds_numbers(scan):
            reason = reason_to_leave_out(header, scan.values)
            return reason or certain_numbers(table, name, scan, category_fix(table, name))
    column = read_categories(table, name)
    return reason_to_leave_out(header, column) or column


def _early_reason(table: Table, name: str, header: str) -> str | None:
    """Spares tidying and sorting a million identifiers or dates only to leave them out."""
    if table.n_rows < 10 * _TOP_ROWS:
        return None
    top = table.only(name).take(np.arange(_TOP_ROWS))
    if _holds_numbers(scan_numbers(top, top.cells(name))):
        return None
    reason = reason_to_leave_out(header, read_categories(top, name))
    if reason is None or reason == DATE:
        return reason
    return reason if len(table.cells(name).distinct().texts) > table.n_rows / 2 else None


def _holds_numbers(scan: Scan) -> bool:
    """Whether the strays are slips in a column of numbers, rather than categories."""
    n_strays, words = len(scan.stray_rows), scan.strays.texts
    if not n_strays:
        return not np.isnan(scan.values).all()
    if all(map(is_number, words)):
        return True
    numbers = scan.values[~np.isnan(scan.values)]
    share = n_strays / (n_strays + len(numbers))
    if len(words) > FEW_VALUES and share > 0.1:
        return False
    if len(np.unique(numbers)) > FEW_VALUES:
        return True
    return share < 0.02 or (share < 0.5 and len(words) == n_strays)


def category_fix(table: Table, name: str) -> str:
    if table.is_frame:
        return "If the column holds categories, give it a categorical dtype."
    return (
        f"If that word means unknown, pass it to {setting('missing')}; if the column holds "
        f"categories, pass {setting('categorical', [shortened(name)])}."
    )
