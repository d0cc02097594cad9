"""The stored cells of a workbook's sheets: each one's value and its number format.

calamine is six times as fast as openpyxl, but gives no number formats and takes a formula with no
saved value for a blank. So the formats are looked up in the sheet's XML, and openpyxl reads only
a sheet with such a formula or with unusual XML.
"""

import datetime
import io
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import islice
from typing import Any, NamedTuple, TypeAlias
from xml.etree import ElementTree

from neuronkit.core.errors import NeuronkitError, setting

# A cell's value and its number format.
Stored: TypeAlias = tuple[Any, str]
StoredRow: TypeAlias = Sequence[Stored]

MOST_ROWS = 1_048_575
# A sheet that spans more cells than this must have one in a hundred filled.
MOST_SPARSE_CELLS = 5_000_000
GENERAL = "General"
# In place of a number format, for the two kinds of cell whose value only looks like text.
ERROR, FORMULA = "<error>", "<formula>"
ERRORS = ("#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!")
USUAL_FORMATS = {
    datetime.date: "yyyy-mm-dd",
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}
_EMPTY: Stored = (None, GENERAL)
# XlsxWriter gives every workbook this calcId, and every formula the saved value 0.
_XLSXWRITER_CALC_ID = 124519
# The built-in date formats of East Asian and Thai Excel (ECMA-376, 18.8.30). Neither library
# knows them, so both give such a date as its day number.
_LOCAL_DATE_IDS = {*range(27, 37), *range(50, 59), *range(71, 82)}
_LOCAL_DATE = "yyyy/m/d"
# Percentages, times and zero-padded codes.
_CHANGES_TEXT = re.compile(r'(?i)[%hs]|^[-0\\"]{2,}$')
_DATE_PART = re.compile(r"(?i)yy|dd|mm|h:")
_CELL = b'<c r="'
_UNSAVED_FORMULA = re.compile(
    rb'<c (?![^>]*t="str")[^>]*>\s*<f\b(?:[^>]*/>|[^>]*>[^<]*</f>)(?!\s*<v>[^<])'
)
# calamine rounds a whole number of 16 digits, and refuses an error that it does not know.
_ODD_VALUE = re.compile(
    rb"<v>(?:-?[0-9]{16,}<|(?!%b)#)" % "|".join(map(re.escape, ERRORS)).encode()
)


class SheetColumn(NamedTuple):
    values: list[Any]  # None for an empty cell
    forms: list[str]


@dataclass
class Sheet:
    title: str
    visible: bool
    # Takes whether to look up every number format, or only those that change a cell's text.
    read: Callable[[bool], list[SheetColumn]]

    @cached_property
    def columns(self) -> list[SheetColumn]:
        """Up to the last filled row and column, all of one length."""
        return self.read(False)


def workbook_sheets(name: str, content: bytes, is_xlsx: bool) -> list[Sheet]:
    """The sheets of an .xlsx, .xls, .xlsb or .ods file. Each is read when it is first asked for."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    xlsx = _Xlsx(name, content, book) if is_xlsx else None

    def read(title: str, every_format: bool) -> list[SheetColumn]:
        return xlsx.columns(title, every_format) if xlsx else _calamine_columns(book, title)

    return [
        Sheet(one.name, one.visible == SheetVisibleEnum.Visible, partial(read, one.name))
        for one in book.sheets_metadata
        if one.typ == SheetTypeEnum.WorkSheet
    ]


def column_letters(number: int) -> str:
    from openpyxl.utils import get_column_letter

    return str(get_column_letter(number))


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _calamine_columns(book: Any, title: str) -> list[SheetColumn]:
    from python_calamine import CellError

    rows = book.get_sheet_by_name(title, load_merged_cells=False).to_python(
        False, preserve_errors=True, empty_as_none=True
    )
    columns = []
    for values in map(list, zip(*rows, strict=True)):
        forms = [GENERAL] * len(values)
        if not {CellError, *USUAL_FORMATS}.isdisjoint(map(type, values)):
            for at, value in enumerate(values):
                forms[at] = USUAL_FORMATS.get(type(value), GENERAL)
                if isinstance(value, CellError):
                    values[at], forms[at] = value.value, ERROR
        columns.append(SheetColumn(values, forms))
    return columns


class _Xlsx:
    def __init__(self, name: str, content: bytes, book: Any) -> None:
        self._name, self._content, self._book = name, content, book
        self._archive = zipfile.ZipFile(io.BytesIO(content))
        self._about = self._part("xl/workbook.xml")
        self._links = self._part("xl/_rels/workbook.xml.rels")

    def columns(self, title: str, every_format: bool) -> list[SheetColumn]:
        sheet = next(one for one in self._about.iterfind(".//{*}sheet") if one.get("name") == title)
        link = next(value for key, value in sheet.items() if key.endswith("}id"))
        xml = self._archive.read(next(_path(one) for one in self._links if one.get("Id") == link))
        if not self._suits_calamine(xml):
            return self._openpyxl_columns(title)
        try:
            columns = _calamine_columns(self._book, title)
        except OverflowError:  # a number that is far too large for its date format
            return self._openpyxl_columns(title)
        if formats := {
            style: form
            for style, form in self._formats.items()
            if every_format or form is _LOCAL_DATE or _CHANGES_TEXT.search(form)
        }:
            self._add_formats(columns, xml, formats)
        return columns

    def _part(self, path: str) -> ElementTree.Element:
        return ElementTree.fromstring(self._archive.read(path))

    def _attribute(self, element: str, attribute: str) -> str | None:
        found = self._about.find(f"{{*}}{element}")
        return None if found is None else found.get(attribute)

    @property
    def _is_by_xlsxwriter(self) -> bool:
        return self._attribute("calcPr", "calcId") == str(_XLSXWRITER_CALC_ID)

    def _suits_calamine(self, xml: bytes) -> bool:
        """Whether every cell starts with its place, and none needs openpyxl."""
        n_cells = xml.count(_CELL)
        if not n_cells or n_cells != xml.count(b"<c ") or b"<c>" in xml or _ODD_VALUE.search(xml):
            return False
        if b"</f>" in xml and (self._is_by_xlsxwriter or _UNSAVED_FORMULA.search(xml)):
            return False
        # It reads a date before 1900, which is a negative number, as a time of day.
        dates = [style for style, form in self._formats.items() if _DATE_PART.search(form)]
        if dates and re.search(rb' s="(?:%b)"[^>]*><v>-' % b"|".join(dates), xml):
            return False
        # calamine lays out every cell of the span, so a stray one far away could fill the memory.
        last = re.compile(rb"[A-Z]+([0-9]+)").match(xml, xml.rfind(_CELL) + len(_CELL))
        if not last or re.search(rb'<c r="[A-Z]+[0-9]{%d}' % (len(last[1]) + 1), xml):
            return False
        width = max(map(_column_number, {b"Z", *re.findall(rb'<c r="([A-Z]{2,})', xml)}))
        return width * int(last[1]) <= max(MOST_SPARSE_CELLS, 100 * xml.count(b"</c>"))

    @cached_property
    def _formats(self) -> dict[bytes, str]:
        """The number format of each style that has one."""
        paths = [_path(one) for one in self._links if one.attrib["Type"].endswith("/styles")]
        styles = self._part(paths[0]) if paths else ElementTree.Element("none")
        own = {
            int(one.attrib["numFmtId"]): one.attrib["formatCode"]
            for one in styles.iterfind("{*}numFmts/{*}numFmt")
        }
        ids = [int(one.get("numFmtId", 0)) for one in styles.iterfind("{*}cellXfs/{*}xf")]
        known = dict.fromkeys(_LOCAL_DATE_IDS, _LOCAL_DATE) | own
        if set(ids) - known.keys() - {0}:
            from openpyxl.styles.numbers import BUILTIN_FORMATS

            known = BUILTIN_FORMATS | known
        forms = {b"%d" % at: known.get(number, GENERAL) for at, number in enumerate(ids)}
        return {style: form for style, form in forms.items() if form != GENERAL}

    def _add_formats(
        self, columns: list[SheetColumn], xml: bytes, formats: dict[bytes, str]
    ) -> None:
        place = cache(_column_number)
        pattern = rb'<c r="([A-Z]+)([0-9]+)"[^>]*? s="(%b)"' % b"|".join(formats)
        found = re.findall(pattern, xml)
        if b"0" in formats:  # A cell that names no style has the first.
            plain = re.findall(rb'<c r="([A-Z]+)([0-9]+)"(?![^>]* s=)', xml)
            found += [(letters, number, b"0") for letters, number in plain]
        width, height = len(columns), len(columns[0].values) if columns else 0
        for letters, number, style in found:
            column, row = place(letters) - 1, int(number) - 1
            if column >= width or row >= height:
                continue
            values, forms = columns[column]
            if values[row] is not None and forms[row] != ERROR:
                forms[row] = form = formats[style]
                if form is _LOCAL_DATE and isinstance(values[row], float):
                    values[row] = self._date(values[row])

    def _date(self, day_number: float) -> Any:
        from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

        from_1904 = self._attribute("workbookPr", "date1904") in ("1", "true")
        return from_excel(day_number, MAC_EPOCH if from_1904 else WINDOWS_EPOCH)

    def _openpyxl_columns(self, title: str) -> list[SheetColumn]:
        rows = self._filled(title, self._openpyxl_rows(title, saved_values=False))
        if any(form == FORMULA for row in rows for _, form in row):
            # A formula that stays one has no saved value.
            values = [
                [
                    own if saved is _EMPTY else saved
                    for own, saved in zip(row, others + [_EMPTY] * len(row), strict=False)
                ]
                for row, others in zip(rows, self._openpyxl_rows(title, True), strict=False)
            ]
            results = {
                saved[0]
                for row, others in zip(rows, values, strict=True)
                for own, saved in zip(row, others, strict=True)
                if own[1] == FORMULA
            }
            rows = rows if results == {0} and self._is_by_xlsxwriter else values
        return [
            SheetColumn([value for value, _ in cells], [form for _, form in cells])
            for cells in zip(*rows, strict=True)
        ]

    def _openpyxl_rows(self, title: str, saved_values: bool) -> Iterator[list[Stored]]:
        import openpyxl

        source = io.BytesIO(self._content)
        book = openpyxl.load_workbook(source, True, data_only=saved_values, keep_links=False)
        sheet = book[title]
        sheet.reset_dimensions()  # Some programs state a wrong size.
        return ([_stored(cell) for cell in row] for row in sheet.iter_rows())

    def _filled(self, title: str, given: Iterable[list[Stored]]) -> list[list[Stored]]:
        rows: list[list[Stored]] = []
        height = width = n_filled = 0
        for row in islice(given, MOST_ROWS + 1):
            filled = [at for at, (value, _) in enumerate(row) if value is not None]
            rows.append(row[: filled[-1] + 1] if filled else [])
            if filled:
                height, width = len(rows), max(width, filled[-1] + 1)
                n_filled += len(filled)
            if height * width > max(MOST_SPARSE_CELLS, 100 * n_filled):
                raise NeuronkitError(
                    f'{self._name}, sheet "{title}" reaches to column {column_letters(width)} '
                    f"and row {height}, but is nearly empty. The limit for such a sheet is "
                    f"{MOST_SPARSE_CELLS:,} cells.\nDelete the stray cells out there, or name "
                    f"another sheet with {setting('sheet')}."
                )
        return [row + [_EMPTY] * (width - len(row)) for row in rows[:height]]


def _path(link: ElementTree.Element) -> str:
    target = link.attrib["Target"]
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _stored(cell: Any) -> Stored:
    value, kind = cell.value, cell.data_type
    if value is None:
        return ("", GENERAL) if kind == "str" else _EMPTY  # "str" is a formula that gave ""
    return value, ERROR if kind == "e" else FORMULA if kind == "f" else cell.number_format
