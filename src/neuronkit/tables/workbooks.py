"""Read a sheet of a workbook as text, and write its cells back as they were stored."""

import datetime
import io
import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache, lru_cache
from itertools import dropwhile, islice
from typing import IO, Any

from neuronkit.core.arrays import IntArray
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.naming import find_name, listed, number_text
from neuronkit.tables.layout import HEAD_ROWS, Grid
from neuronkit.tables.lookalikes import code_lists
from neuronkit.tables.numerals import marks_shown, number_readings
from neuronkit.tables.sheets import (
    ERROR,
    ERRORS,
    FORMULA,
    GENERAL,
    MOST_ROWS,
    USUAL_FORMATS,
    Sheet,
    SheetColumn,
    Stored,
    StoredRow,
    column_letters,
    workbook_sheets,
)
from neuronkit.tables.storage import Cells
from neuronkit.tables.table import ReadOptions, Table

_MOST_COLUMNS, _MOST_CHARACTERS = 16_384, 32_767
_FORMAT_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
_ZERO_PADDED = re.compile(r"0(-?0)+")
# Leading zeros and more than 15 digits mark a code, which a spreadsheet's number would spoil.
_SAFE_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?(e[-+][0-9]{1,2})?")


@dataclass(frozen=True)
class SheetColumns:
    """A sheet's columns as text, and as they were stored, of which the table has these `rows`."""

    cells: Sequence[Cells]
    stored: Callable[[], list[SheetColumn]]
    rows: IntArray

    def __getitem__(self, position: int) -> Cells:
        return self.cells[position]

    def take(self, rows: IntArray) -> "SheetColumns":
        return SheetColumns(
            [cells.take(rows) for cells in self.cells], self.stored, self.rows[rows]
        )

    def stored_rows(self) -> list[StoredRow]:
        stored = self.stored()
        return [
            [(values[row], forms[row]) for values, forms in stored] for row in self.rows.tolist()
        ]


def sheet_table(name: str, content: bytes, options: ReadOptions, is_xlsx: bool) -> Table:
    """One sheet, with percentages as `45%` and zero-padded numbers as the sheet shows them."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about features that hold no cells
            sheets = workbook_sheets(name, content, is_xlsx)
            sheet = _chosen_sheet(name, sheets, options.sheet)
            columns = sheet.columns
    except (NeuronkitError, MemoryError):
        raise
    except Exception:  # The readers let through whatever their zip and XML parsers raise.
        raise damaged_workbook(name) from None
    notes: tuple[str, ...] = ()
    if len(sheets) > 1:
        notes = () if options.sheet else (f'{name}: read the sheet "{sheet.title}".',)
        name = f'{name}, sheet "{sheet.title}"'
    _refuse_unsaved_formulas(name, columns, options)
    marks = [options.decimal or _decimal_mark(column) for column in columns]
    rows = list(zip(*map(_texts, columns, marks), strict=True))
    grid = Grid.under(name, rows[: HEAD_ROWS + (options.header_row or 0)], options, ",")
    positions, n_above = grid.layout.positions, grid.layout.header_row
    table = grid.table(rows[n_above:], n_above)
    cells = [table.columns[at] for at in range(len(positions))]

    def stored() -> list[SheetColumn]:
        formatted = sheet.read(True)
        return [formatted[at] for at in positions]

    own_marks = zip(table.names, (marks[at] for at in positions), strict=True)
    return replace(
        table,
        columns=SheetColumns(cells, stored, table.row_numbers - 1),
        notes=notes + table.notes,
        likely_marks=frozenset(".," if "," in marks else ""),
        column_marks={column: mark for column, mark in own_marks if mark},
    )


def damaged_workbook(name: str) -> NeuronkitError:
    return NeuronkitError(
        f"{name} cannot be opened as a workbook: it is damaged, locked by a password or "
        "something else.\nSave it again as .xlsx or CSV."
    )


def _chosen_sheet(name: str, sheets: Sequence[Sheet], wanted: str | None) -> Sheet:
    """The sheet asked for, or else the only visible one that is shaped like a table."""
    titles = [sheet.title for sheet in sheets]
    if wanted is not None:
        if wanted not in titles and wanted.isdecimal() and 0 < int(wanted) <= len(titles):
            return sheets[int(wanted) - 1]
        return sheets[titles.index(find_name(wanted, titles, f"sheet in {name} named"))]
    filled = [sheet for sheet in sheets if sheet.visible and sheet.columns]
    tables = [sheet for sheet in filled if _is_table(sheet.columns)] or filled
    if len(tables) > 1:
        raise NeuronkitError(
            f"{name} has tables on several sheets: {listed(sheet.title for sheet in tables)}.\n"
            f"Choose one, as in {setting('sheet', tables[0].title)}."
        )
    return (tables or sheets)[0]


def _is_table(columns: Sequence[SheetColumn]) -> bool:
    rows = zip(*(column.values for column in columns), strict=True)
    return len(list(islice((row for row in rows if len(row) - row.count(None) > 1), 2))) == 2


def _refuse_unsaved_formulas(
    name: str, columns: Sequence[SheetColumn], options: ReadOptions
) -> None:
    places = [
        (number, position)
        for position, column in enumerate(columns, 1)
        if FORMULA in column.forms
        for number, form in enumerate(column.forms, 1)
        if form == FORMULA and number not in options.skip_rows
    ]
    if places:
        number, position = min(places)
        raise NeuronkitError(
            f"{name}, cell {column_letters(position)}{number}: the formula has no "
            "saved value, as when a program wrote the file.\n"
            "Open it in a spreadsheet, recalculate it and save it."
        )


def _decimal_mark(column: SheetColumn) -> str | None:
    """Beside a typed "2,5", the stored 1.234 is spelled 1,234, so as not to pass for 1234."""
    values = set(column.values)
    typed = [value for value in values if isinstance(value, str) and "," in value]
    readings = [reading for reading in map(number_readings, typed) if reading]
    if "," in marks_shown(readings):
        # The header and any title are above the first number.
        cells = dropwhile(lambda text: not text[:1].isdigit(), _texts(column, "."))
        return "." if code_lists(set(cells)).given(set()) else ","
    has_fractions = any(isinstance(value, float) and value % 1 for value in values)
    return "." if has_fractions and not readings else None


def _texts(column: SheetColumn, mark: str | None) -> list[str]:
    """Each different cell is spelled once."""
    values, forms = column
    if len(set(forms[1:])) > 1 or bool in map(type, values):  # True would pass for 1.
        spelled = cache(lambda value, form, _: _text(value, form, mark or "."))
        return list(map(spelled, values, forms, map(type, values)))
    texts = {value: _text(value, forms[-1], mark or ".") for value in set(values[1:])}
    return [_text(values[0], forms[0], mark or "."), *map(texts.__getitem__, values[1:])]


def _text(value: Any, form: str, mark: str) -> str:
    """Numbers keep all their digits, and dates are ISO 8601."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        text = str(value) if isinstance(value, int) else number_text(value)
        return (text if form == GENERAL else _formatted(text, form)).replace(".", mark)
    if isinstance(value, datetime.datetime):
        whole_day = value.time() == datetime.time()
        return str(value.date() if whole_day else value)
    with_seconds = "s" in _FORMAT_LITERAL.sub("", form).lower()
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(abs(value.total_seconds()), 60)
        sign = "-" if value < datetime.timedelta() else ""
        clock = f"{sign}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
        value = clock.removesuffix(".000")
    return str(value) if with_seconds else str(value).removesuffix(":00")


@lru_cache(maxsize=256)
def _shown_as(form: str) -> str:
    """The part of a number format that counts: "%", a pattern of zeros, or nothing."""
    if "%" in _FORMAT_LITERAL.sub("", form):
        return "%"
    pattern = form.replace("\\", "").replace('"', "")
    return pattern if _ZERO_PADDED.fullmatch(pattern) else ""


def _formatted(number: str, form: str) -> str:
    if (pattern := _shown_as(form)) == "%":
        return f"{Decimal(number).scaleb(2):f}%"
    if not (pattern and number.isdigit()):
        return number
    extra = max(0, len(number) - pattern.count("0"))
    digits = iter(number[extra:].zfill(pattern.count("0")))
    return number[:extra] + "".join(next(digits) if place == "0" else place for place in pattern)


def stored_rows(columns: Sequence[Cells], marks: frozenset[str]) -> list[StoredRow]:
    """Cells that came from no sheet: plain numbers as numbers, and the rest as text."""
    return list(zip(*(_stored_column(cells, marks) for cells in columns), strict=True))


def _stored_column(cells: Cells, marks: frozenset[str]) -> list[Stored]:
    distinct = cells.distinct()
    _require(max(map(len, distinct.texts), default=0), _MOST_CHARACTERS, "characters in a cell")
    plain = [text.strip() for text in distinct.texts]
    if "," in marks and cells.kind != "number" and not code_lists(plain).given(marks):
        point = "." if marks == {","} else ","
        plain = [text.replace(".", "?").replace(",", point) for text in plain]
    values = [
        (float(number) if _SAFE_NUMBER.fullmatch(number) else text or None, GENERAL)
        for number, text in zip(plain, distinct.texts, strict=True)
    ]
    return [values[code] for code in distinct.codes.tolist()]


def write_workbook(stream: IO[bytes], headers: Sequence[str], rows: Iterable[StoredRow]) -> None:
    """Text is stored as text, so it needs no apostrophe."""
    import xlsxwriter

    _require(len(headers), _MOST_COLUMNS, "columns")
    content = io.BytesIO()
    # XlsxWriter's other modes keep the rows in named files, which a kill would leave behind.
    book = xlsxwriter.Workbook(content, {"in_memory": True, "use_zip64": True})
    sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
    style = cache(lambda form: None if form == GENERAL else book.add_format({"num_format": form}))
    sheet.freeze_panes(1, 0)
    for position, header in enumerate(headers):
        sheet.write_string(0, position, header, bold)
    for number, row in enumerate(rows, 1):
        _require(number, MOST_ROWS, "rows")
        for position, (value, form) in enumerate(row):
            if form == ERROR and value in ERRORS:
                sheet.write_formula(number, position, f"={value}", None, value)
            elif isinstance(value, str):
                sheet.write_string(number, position, value, None if form == ERROR else style(form))
            elif value is not None:
                sheet.write(number, position, value, style(form))
                if number == 1 and type(value) in USUAL_FORMATS:  # Too narrow, it shows ####.
                    sheet.set_column(position, position, len(str(value)))
    book.close()
    stream.write(content.getbuffer())


def _require(count: int, most: int, what: str) -> None:
    if count > most:
        raise NeuronkitError(f"A workbook holds at most {most:,} {what}. Write CSV or Parquet.")
