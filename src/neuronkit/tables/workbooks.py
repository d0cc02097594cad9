"""Read a sheet of a workbook as text, and write its cells back as they were stored."""

import datetime
import io
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache, cached_property, partial
from itertools import islice
from typing import IO, Any, TypeAlias

from neuronkit.core.arrays import IntArray
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.naming import find_name, listed, number_text
from neuronkit.tables.layout import HEAD_ROWS, Grid
from neuronkit.tables.numerals import marks_shown, number_readings
from neuronkit.tables.storage import Cells
from neuronkit.tables.table import ReadOptions, Table

# A cell's value and its number format.
Stored: TypeAlias = tuple[Any, str]
StoredRow: TypeAlias = Sequence[Stored]

MOST_ROWS, _MOST_COLUMNS, _MOST_CHARACTERS = 1_048_575, 16_384, 32_767
# A sheet that spans more cells than this must have one in a hundred filled.
MOST_SPARSE_CELLS = 5_000_000
_GENERAL = "General"
# In place of a number format, for the two kinds of cell whose value only looks like text.
_ERROR, _FORMULA = "<error>", "<formula>"
_EMPTY: Stored = (None, _GENERAL)
_WRITABLE_ERRORS = {"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}
# XlsxWriter gives every workbook this calcId, and every formula the saved value 0.
_XLSXWRITER_CALC_ID = 124519
_USUAL_FORMATS = {
    datetime.date: "yyyy-mm-dd",
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}
_FORMAT_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
_ZERO_PADDED = re.compile(r"0(-?0)+")
# Leading zeros and more than 15 digits mark a code, which a spreadsheet's number would spoil.
_SAFE_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?(e[-+][0-9]{1,2})?")


@dataclass(frozen=True)
class SheetColumns:
    """A sheet's columns as text, with its rows as they were stored."""

    cells: Sequence[Cells]
    stored: Sequence[StoredRow]

    def __getitem__(self, position: int) -> Cells:
        return self.cells[position]

    def take(self, rows: IntArray) -> "SheetColumns":
        stored = [self.stored[row] for row in rows.tolist()]
        return SheetColumns([cells.take(rows) for cells in self.cells], stored)


@dataclass
class _Sheet:
    title: str
    visible: bool
    read: Callable[[], Iterable[StoredRow]]
    file_name: str

    @cached_property
    def rows(self) -> list[StoredRow]:
        """Up to the last filled row and column, all of one length."""
        rows: list[list[Stored]] = []
        height = width = n_filled = 0
        for row in islice(self.read(), MOST_ROWS + 1):
            filled = [at for at, (value, _) in enumerate(row) if value is not None]
            rows.append(list(row[: filled[-1] + 1]) if filled else [])
            if filled:
                height, width = len(rows), max(width, filled[-1] + 1)
                n_filled += len(filled)
            if height * width > max(MOST_SPARSE_CELLS, 100 * n_filled):
                raise NeuronkitError(
                    f'{self.file_name}, sheet "{self.title}" reaches to column {_letters(width)} '
                    f"and row {height}, but is nearly empty. The limit for such a sheet is "
                    f"{MOST_SPARSE_CELLS:,} cells.\nDelete the stray cells out there, or name "
                    f"another sheet with {setting('sheet')}."
                )
        return [row + [_EMPTY] * (width - len(row)) for row in rows[:height]]


def sheet_table(name: str, content: bytes, options: ReadOptions, is_xlsx: bool) -> Table:
    """One sheet, with percentages as `45%` and zero-padded numbers as the sheet shows them."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about features that hold no cells
            sheets = (_xlsx_sheets if is_xlsx else _other_sheets)(name, content)
            sheet = _chosen_sheet(name, sheets, options.sheet)
            stored = sheet.rows
    except (NeuronkitError, MemoryError):
        raise
    except Exception:  # openpyxl lets through whatever its zip and XML parsers raise.
        raise damaged_workbook(name) from None
    notes: tuple[str, ...] = ()
    if len(sheets) > 1:
        notes = () if options.sheet else (f'{name}: read the sheet "{sheet.title}".',)
        name = f'{name}, sheet "{sheet.title}"'
    _refuse_unsaved_formulas(name, stored, options)
    columns = list(zip(*stored, strict=True))
    marks = [options.decimal or _decimal_mark(column) for column in columns]
    rows = list(zip(*map(_texts, columns, marks), strict=True))
    grid = Grid.under(name, rows[: HEAD_ROWS + (options.header_row or 0)], options, ",")
    positions, n_above = grid.layout.positions, grid.layout.header_row
    table = grid.table(rows[n_above:], n_above)
    kept = [[stored[number - 1][at] for at in positions] for number in table.row_numbers.tolist()]
    own_marks = zip(table.names, (marks[at] for at in positions), strict=True)
    return replace(
        table,
        columns=SheetColumns([table.columns[at] for at in range(len(positions))], kept),
        notes=notes + table.notes,
        likely_marks=frozenset(".," if "," in marks else ""),
        column_marks={column: mark for column, mark in own_marks if mark},
    )


def damaged_workbook(name: str) -> NeuronkitError:
    return NeuronkitError(
        f"{name} cannot be opened as a workbook: it is damaged, locked by a password or "
        "something else.\nSave it again as .xlsx or CSV."
    )


def _xlsx_sheets(name: str, content: bytes) -> list[_Sheet]:
    """openpyxl is slower than calamine, but gives number formats and tells formulas apart."""
    import openpyxl

    @cache
    def book(saved_values: bool) -> Any:
        source = io.BytesIO(content)
        return openpyxl.load_workbook(source, True, data_only=saved_values, keep_links=False)

    def cells(title: str, saved_values: bool) -> Iterator[list[Stored]]:
        sheet = book(saved_values)[title]
        sheet.reset_dimensions()  # Some programs state a wrong size.
        return ([_stored(cell) for cell in row] for row in sheet.iter_rows())

    def read(title: str) -> list[StoredRow]:
        rows = _Sheet(title, True, lambda: cells(title, False), name).rows
        if not any(form == _FORMULA for row in rows for _, form in row):
            return rows
        # A formula that stays one has no saved value.
        values = [
            [
                own if saved is _EMPTY else saved
                for own, saved in zip(row, others + [_EMPTY] * len(row), strict=False)
            ]
            for row, others in zip(rows, cells(title, True), strict=False)
        ]
        results = {
            saved[0]
            for row, others in zip(rows, values, strict=True)
            for own, saved in zip(row, others, strict=True)
            if own[1] == _FORMULA
        }
        calc_id = getattr(book(True).calculation, "calcId", None)
        return rows if results == {0} and calc_id == _XLSXWRITER_CALC_ID else list(values)

    return [
        _Sheet(sheet.title, sheet.sheet_state == "visible", partial(read, sheet.title), name)
        for sheet in book(False).worksheets
    ]


def _stored(cell: Any) -> Stored:
    value, kind = cell.value, cell.data_type
    if value is None:
        return ("", _GENERAL) if kind == "str" else _EMPTY  # "str" is a formula that gave ""
    return value, _ERROR if kind == "e" else _FORMULA if kind == "f" else cell.number_format


def _other_sheets(name: str, content: bytes) -> list[_Sheet]:
    """.xls, .xlsb and .ods."""
    from python_calamine import CalamineWorkbook, CellError, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(content))

    def stored(value: object) -> Stored:
        if isinstance(value, CellError):
            return value.value, _ERROR
        return value, _USUAL_FORMATS.get(type(value), _GENERAL)

    def read(title: str) -> Iterator[StoredRow]:
        sheet = book.get_sheet_by_name(title)
        for row in sheet.to_python(False, preserve_errors=True, empty_as_none=True):
            yield list(map(stored, row))

    return [
        _Sheet(one.name, one.visible == SheetVisibleEnum.Visible, partial(read, one.name), name)
        for one in book.sheets_metadata
    ]


def _chosen_sheet(name: str, sheets: Sequence[_Sheet], wanted: str | None) -> _Sheet:
    """The sheet asked for, or else the only visible one that is shaped like a table."""
    titles = [sheet.title for sheet in sheets]
    if wanted is not None:
        if wanted not in titles and wanted.isdecimal() and 0 < int(wanted) <= len(titles):
            return sheets[int(wanted) - 1]
        return sheets[titles.index(find_name(wanted, titles, f"sheet in {name} named"))]
    filled = [sheet for sheet in sheets if sheet.visible and sheet.rows]
    tables = [sheet for sheet in filled if _is_table(sheet.rows)] or filled
    if len(tables) > 1:
        raise NeuronkitError(
            f"{name} has tables on several sheets: {listed(sheet.title for sheet in tables)}.\n"
            f"Choose one, as in {setting('sheet', tables[0].title)}."
        )
    return (tables or sheets)[0]


def _is_table(rows: Sequence[StoredRow]) -> bool:
    wide_rows = (row for row in rows if sum(value is not None for value, _ in row) > 1)
    return len(list(islice(wide_rows, 2))) == 2


def _refuse_unsaved_formulas(name: str, rows: Sequence[StoredRow], options: ReadOptions) -> None:
    for number, row in enumerate(rows, 1):
        formats = [form for _, form in row]
        if _FORMULA in formats and number not in options.skip_rows:
            raise NeuronkitError(
                f"{name}, cell {_letters(formats.index(_FORMULA) + 1)}{number}: the formula has no "
                "saved value, as when a program wrote the file.\n"
                "Open it in a spreadsheet, recalculate it and save it."
            )


def _letters(column_number: int) -> str:
    from openpyxl.utils import get_column_letter

    return str(get_column_letter(column_number))


def _decimal_mark(column: Sequence[Stored]) -> str | None:
    """Beside a typed "2,5", the stored 1.234 is spelled 1,234, so as not to pass for 1234."""
    typed = {value for value, _ in column if isinstance(value, str) and "," in value}
    readings = [reading for reading in map(number_readings, typed) if reading]
    if "," in marks_shown(readings):
        return ","
    has_fractions = any(isinstance(value, float) and value % 1 for value, _ in column)
    return "." if has_fractions and not readings else None


def _texts(column: Sequence[Stored], mark: str | None) -> list[str]:
    return [_text(value, form, mark or ".") for value, form in column]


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
        return (text if form == _GENERAL else _formatted(text, form)).replace(".", mark)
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


def _formatted(number: str, form: str) -> str:
    if "%" in _FORMAT_LITERAL.sub("", form):
        return f"{Decimal(number).scaleb(2):f}%"
    pattern = form.replace("\\", "").replace('"', "")
    if not (_ZERO_PADDED.fullmatch(pattern) and number.isdigit()):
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
    if "," in marks and cells.kind != "number":
        point = "." if marks == {","} else ","
        plain = [text.replace(".", "?").replace(",", point) for text in plain]
    values = [
        (float(number) if _SAFE_NUMBER.fullmatch(number) else text or None, _GENERAL)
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
    style = cache(lambda form: None if form == _GENERAL else book.add_format({"num_format": form}))
    sheet.freeze_panes(1, 0)
    for position, header in enumerate(headers):
        sheet.write_string(0, position, header, bold)
    for number, row in enumerate(rows, 1):
        _require(number, MOST_ROWS, "rows")
        for position, (value, form) in enumerate(row):
            if form == _ERROR and value in _WRITABLE_ERRORS:
                sheet.write_formula(number, position, f"={value}", None, value)
            elif isinstance(value, str):
                sheet.write_string(number, position, value, None if form == _ERROR else style(form))
            elif value is not None:
                sheet.write(number, position, value, style(form))
                if number == 1 and type(value) in _USUAL_FORMATS:  # Too narrow, it shows ####.
                    sheet.set_column(position, position, len(str(value)))
    book.close()
    stream.write(content.getbuffer())


def _require(count: int, most: int, what: str) -> None:
    if count > most:
        raise NeuronkitError(f"A workbook holds at most {most:,} {what}. Write CSV or Parquet.")
