"""Read a sheet of an Excel or OpenDocument workbook."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import fastexcel
import polars as pl

from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.naming import find_name, listed, number_text
from neuronkit.tables.extents import require_compact
from neuronkit.tables.layout import HEAD_ROWS, Grid
from neuronkit.tables.numerals import marks_shown, number_readings
from neuronkit.tables.table import ReadOptions, Table


def sheet_table(name: str, content: bytes, options: ReadOptions) -> Table:
    try:
        book = fastexcel.read_excel(content)
        title, texts = _chosen_sheet(name, content, book, options.sheet)
        numbers = _load(book, title, "float").to_polars()
        columns = [_exact_texts(*pair) for pair in zip(texts, numbers, strict=True)]
        commas = [options.decimal == "," or _shows_decimal_comma(column) for column in texts]
        if any(commas) and options.decimal != ".":
            # Beside a typed "2,5", the number 1.234 must not pass for a thousand and more.
            # Only cells that are stored as numbers can be read as booleans.
            stored = _load(book, title, "boolean").to_polars()
            for cells, truths in compress(zip(columns, stored, strict=True), commas):
                for row in truths.is_not_null().arg_true():
                    cells[row] = cells[row].replace(".", ",")
    except fastexcel.FastExcelError:
        raise NeuronkitError(
            f"{name} cannot be opened as a workbook: it is damaged, locked by a password or "
            "something else.\nSave it again as .xlsx or CSV."
        ) from None
    notes: tuple[str, ...] = ()
    if len(book.sheet_names) > 1:
        notes = () if options.sheet else (f'{name}: read the sheet "{title}".',)
        name = f'{name}, sheet "{title}"'
    rows = list(zip(*columns, strict=True))
    grid = Grid.under(name, rows[: HEAD_ROWS + (options.header_row or 0)], options, ",")
    table = grid.table(rows[grid.layout.header_row :], grid.layout.header_row)
    # A sheet's own numbers come with a point, and say nothing about a "1,234" typed as text.
    marks = frozenset(".," if any(commas) else "")
    return replace(table, notes=notes + table.notes, likely_marks=marks)


def _load(book: fastexcel.ExcelReader, title: str, dtype: fastexcel.DType) -> fastexcel.ExcelSheet:
    return book.load_sheet(title, header_row=None, skip_rows=0, dtypes=dtype)


def _chosen_sheet(
    name: str, content: bytes, book: fastexcel.ExcelReader, wanted: str | None
) -> tuple[str, pl.DataFrame]:
    """The sheet asked for, or else the only visible one that is shaped like a table."""
    titles: Sequence[str] = book.sheet_names
    if wanted is not None:
        if wanted not in titles and wanted.isdecimal() and 0 < int(wanted) <= len(titles):
            wanted = titles[int(wanted) - 1]
        titles = [find_name(wanted, titles, f"sheet in {name} named")]
    for title in titles:
        require_compact(name, content, title)
    sheets = [_load(book, title, "string") for title in titles]
    visible = [sheet for sheet in sheets if sheet.visible == "visible" and sheet.width]
    tables = [sheet for sheet in visible if sheet.width > 1 and sheet.height > 1] or visible
    if len(tables) > 1:
        raise NeuronkitError(
            f"{name} has tables on several sheets: {listed(sheet.name for sheet in tables)}.\n"
            f"Choose one, as in {setting('sheet', tables[0].name)}."
        )
    chosen = (tables or sheets)[0]
    return chosen.name, chosen.to_polars()


def _exact_texts(texts: pl.Series, numbers: pl.Series) -> list[str]:
    """fastexcel's text of a number stops at nine decimals, so put the rest back."""
    cells: list[str] = texts.str.strip_suffix(" 00:00:00").fill_null("").to_list()
    rounded = (texts.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    for row, value in zip(rounded.arg_true(), numbers.filter(rounded), strict=True):
        cells[row] = number_text(value)
    return cells


def _shows_decimal_comma(texts: pl.Series) -> bool:
    return "," in marks_shown(map(number_readings, texts.filter(texts.str.contains(",")).unique()))
