"""Decide, once and before learning, which columns are numbers, categories or of no use."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from neuronkit.core.arrays import FloatArray
from neuronkit.core.columns import POOLED, Categories, Column, ColumnSpec, NumberColumn, TextColumn
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.naming import category_key
from neuronkit.tables.cells import read_categories
from neuronkit.tables.lookalikes import Lists, code_lists
from neuronkit.tables.meanings import Declared, Typed, interpreted, several_answers
from neuronkit.tables.numerals import (
    SECONDS_IN,
    Scan,
    is_number,
    scan_column,
    scan_numbers,
    training_numbers,
    unit_of,
)
from neuronkit.tables.screening import (
    DATE,
    IDENTIFIER,
    UNREPEATED,
    are_dates_and_day_numbers,
    holds_codes,
    lack_of_variety,
    reason_to_leave_out,
)
from neuronkit.tables.storage import TextCells
from neuronkit.tables.table import Table, shortened

# Up to this many distinct numbers may be codes, as in 0, 1, 2, 3+.
FEW_VALUES = 10
_TOP_ROWS = 1_000


@dataclass(frozen=True)
class TypedColumns:
    """The usable columns with their meanings, and the reason for each that is left out."""

    columns: dict[str, Column] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    meanings: dict[str, ColumnSpec] = field(default_factory=dict)

    def add(
        self, name: str, found: Typed | str, declared: Declared, cases: FloatArray | None
    ) -> None:
        """Take a typed column by what it means, or the reason to leave it out."""
        if isinstance(found, str):
            self.left_out[name] = found
            return
        for meaning, column in interpreted(found, declared, cases):
            if isinstance(column, Categories) and column.names == (POOLED,):
                self.left_out[meaning.name] = UNREPEATED
            elif reason := lack_of_variety(column):
                self.left_out[meaning.name] = reason
            else:
                self.columns[meaning.name], self.meanings[meaning.name] = column, meaning


def infer_columns(
    table: Table, exclude: Iterable[str] = (), categorical: Iterable[str] = ()
) -> TypedColumns:
    """Type each column that is not excluded. A `categorical` one is kept whatever it holds."""
    declared, typed = declared_for(table, Declared(tuple(categorical))), TypedColumns()
    for name, found in type_columns(table, exclude, declared).items():
        typed.add(name, found, declared, None)
    return typed


def declared_for(table: Table, declared: Declared) -> Declared:
    """In the table's own spelling, and with the orders that its own types give."""
    own = {name: table.order(name) for name in table.names if table.order(name)}
    order = own | {table.find(name): levels for name, levels in declared.order.items()}
    order |= {name: levels for name, levels in own.items() if not order[name]}
    special = {
        table.find(name): np.ravel(codes).tolist() for name, codes in declared.special.items()
    }
    return Declared([*map(table.find, declared.categorical)], order, special)


def type_columns(
    table: Table, exclude: Iterable[str], declared: Declared
) -> dict[str, Typed | str]:
    return {name: type_column(table, name, declared) for name in wanted_columns(table, exclude)}


def wanted_columns(table: Table, exclude: Iterable[str]) -> list[str]:
    excluded = set(map(table.find, exclude))
    return [name for name in table.names if name not in excluded]


def type_column(
    table: Table, name: str, declared: Declared, in_file_order: bool = True
) -> Typed | str:
    """A typed column, or the reason to leave it out. In file order, the top rows may tell it."""
    cells, header = table.cells(name), table.headers[table.position(name)]
    missing = table.blanks_of(name)
    if name in declared.categorical or declared.order.get(name):
        column = read_categories(table, name, levels=declared.order.get(name) or ())
        return Typed(TextColumn(name, (), missing), column)
    if cells.kind == "date":
        return DATE
    trusted = name in declared.order or name in declared.special
    may_hurry = in_file_order and cells.kind == "text" and not trusted
    if may_hurry and (reason := _early_reason(table, name, header)):
        return reason
    wordy = isinstance(cells, TextCells) and not any(map(is_number, cells.texts))
    if cells.kind != "category" and not wordy:
        scan = scan_column(table, name)
        if len(scan.stray_rows) and are_dates_and_day_numbers(scan.values, scan.strays.texts):
            return DATE
        is_typed = cells.kind in ("number", "duration")
        if is_typed or (_holds_numbers(scan) and (trusted or not _lists_codes(table, name, scan))):
            reason = None if trusted else reason_to_leave_out(header, scan.values)
            if reason or trusted or not holds_codes(header, scan.values):
                return reason or _typed_numbers(table, name, scan, declared)
    column = read_categories(table, name)
    reason = None if trusted else reason_to_leave_out(header, column)
    if reason and (reason in (DATE, IDENTIFIER) or not several_answers(column)):
        return reason
    return Typed(TextColumn(name, (), missing), column)


def unmatched_blanks(table: Table, wanted: Iterable[str]) -> list[str]:
    """Those of the user's spellings of a blank that no cell of this table has."""

    def is_in(name: str, text: str) -> bool:
        cells = table.cells(name)
        if is_number(text) and cells.kind in ("text", "number"):
            given = scan_numbers(table, cells, ()).values
            return bool(
                np.isnan(scan_numbers(table, cells, (text,)).values[~np.isnan(given)]).any()
            )
        return category_key(text) in map(category_key, cells.distinct().texts)

    def matches(entry: str) -> bool:
        column, text = table.blank_entry(entry)
        return any(is_in(name, text) for name in ([column] if column else table.names))

    return [entry for entry in wanted if not matches(entry)]


def category_fix(table: Table, name: str) -> str:
    if table.is_frame:
        return "If the column holds categories, give it a categorical dtype."
    return (
        f"If that word means unknown, pass it to {setting('missing')}; if the column holds "
        f"categories, pass {setting('categorical', [shortened(name)])}."
    )


def _typed_numbers(table: Table, name: str, scan: Scan, declared: Declared) -> Typed:
    values = training_numbers(
        table, name, scan, category_fix(table, name), declared.possible_codes(name)
    )
    unit = unit_of(table.cells(name), scan)
    meaning = NumberColumn(
        name,
        missing=table.blanks_of(name),
        unit=unit,
        open_ended=bool(len(scan.stray_rows)),
        decimal="," if scan.marks == {","} else ".",
    )
    return Typed(meaning, values / SECONDS_IN[unit] if unit in SECONDS_IN else values)


def _early_reason(table: Table, name: str, header: str) -> str | None:
    """Spares tidying and sorting a million identifiers or dates only to leave them out."""
    cells = table.cells(name)
    if len(cells.texts if isinstance(cells, TextCells) else cells) < 10 * _TOP_ROWS:
        return None
    top = table.only(name).take(np.arange(_TOP_ROWS))
    if _holds_numbers(scan_column(top, name)):
        return None
    column = read_categories(top, name)
    reason = reason_to_leave_out(header, column)
    if reason is None or reason == DATE:
        return reason
    distinct = len(cells.distinct().texts) > table.n_rows / 2
    return reason if distinct and not several_answers(column) else None


def _lists_codes(table: Table, name: str, scan: Scan) -> bool:
    """Whether 1,2 stands for the answers 1 and 2 to a "tick all that apply" question."""
    cells = table.cells(name)
    if not (len(scan.stray_rows) or ("," in scan.marks and (scan.values % 1 > 0).any())):
        return False
    if np.fmax.reduce(scan.values) >= 100 or not (lists := code_lists(cells.distinct().texts)):
        return False
    if lists == Lists.LIKELY and table.delimiter == ";" and len(table.marks) == 2:
        row = int((scan.values % 1 > 0).argmax())
        raise NeuronkitError(
            f'{table.place(row, name)}: "{table.text(row, table.position(name))}" could be a '
            f"decimal or two answers.\nName the file's decimal mark: {setting('decimal', 'comma')} "
            f"for the first, {setting('decimal', 'point')} for the second."
        )
    return lists.given(table.only(name).marks)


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
