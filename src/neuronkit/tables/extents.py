"""How far an .xlsx sheet reaches. Its reader lays out every cell up to the last filled one."""

import io
import re
import zipfile
import zlib
from contextlib import suppress
from xml.etree import ElementTree

from neuronkit.core.errors import NeuronkitError, setting

# A sheet that spans more cells than this must have one in a hundred filled.
MOST_SPARSE_CELLS = 5_000_000
_FILLED_CELL = re.compile(
    rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Za-z]+)(\d{1,10})["'][^<>]*(?<!/)>"""
)
_STATED_CORNER = re.compile(rb'dimension ref="\w+:([A-Z]+)(\d+)"')
_HEAD_BYTES = 4096


def require_compact(name: str, content: bytes, title: str) -> None:
    """Refuse a sheet that a stray cell stretches over more memory than there may be."""
    # Whatever is not a sound .xlsx is for the reader to judge.
    with (
        suppress(zipfile.BadZipFile, zlib.error, KeyError, RuntimeError, ElementTree.ParseError),
        zipfile.ZipFile(io.BytesIO(content)) as book,
        book.open(_sheet_path(book, title)) as sheet,
    ):
        head = sheet.read(_HEAD_BYTES)
        stated = _STATED_CORNER.search(head)
        if stated and _column_number(stated[1]) * int(stated[2]) <= MOST_SPARSE_CELLS:
            return
        letters, row, n_filled = _extent(head + sheet.read())
        if _column_number(letters) * row > max(MOST_SPARSE_CELLS, 100 * n_filled):
            raise NeuronkitError(
                f'{name}, sheet "{title}" reaches to column {letters.decode()} and row {row}, but '
                f"is nearly empty. The limit for such a sheet is {MOST_SPARSE_CELLS:,} cells.\n"
                f"Delete the stray cells out there, or name another with {setting('sheet')}."
            )


def area(sheet: bytes) -> int:
    """How many cells the reader would lay out for a sheet's XML."""
    letters, row, _ = _extent(sheet)
    return _column_number(letters) * row


def _extent(sheet: bytes) -> tuple[bytes, int, int]:
    """The last filled column and row in a sheet's XML, and how many cells are filled."""
    letters, rows, n_filled = {b""}, {b"0"}, 0
    for cell in _FILLED_CELL.finditer(sheet):
        letters.add(cell[1])
        rows.add(cell[2])
        n_filled += 1
    return max(letters, key=_column_number), max(map(int, rows)), n_filled


def _column_number(letters: bytes) -> int:
    return sum(26**place * (letter & 31) for place, letter in enumerate(letters[:-8:-1]))


def _sheet_path(book: zipfile.ZipFile, title: str) -> str:
    links = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
    targets = {link.attrib["Id"]: link.attrib["Target"] for link in links}
    sheets = ElementTree.fromstring(book.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    target = {
        sheet.attrib["name"]: targets[link]
        for sheet in sheets
        for attribute, link in sheet.items()
        if attribute.endswith("}id")
    }[title]
    return target[1:] if target.startswith("/") else f"xl/{target}"
