"""Read a sheet of an Excel or OpenDocument workbook."""

from collections.abc import Sequence
from dataclasses import replace

import fastexcel
import polars as pl

from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import find_name, listed, number_text
from neuronkit.tables.grids import Grid
from neuronkit.tables.layout import HEAD_ROWS
from neuronkit.tables.numerals import marks_shown, number_readings
from neuronkit.tables.options import ReadOptions
from neuronkit.tables.table import Table


def sheet_table(name: str, content: bytes, options: ReadOptions) -> Table:
    try:
        book = fastexcel.read_excel(content)
        title, texts = _chosen_sheet(name, book, options.sheet)
        numbers = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="float").to_polars()
    except fastexcel.FastExcelError:
        raise NeuronkitError(
            f"{name} cannot be opened as a workbook: it is damaged, locked by a password or "
            "something else.\nSave it again as .xlsx or CSV."
        ) from None
    notes: tuple[str, ...] = ()
    if len(book.sheet_names) > 1:
        notes = () if options.sheet else (f'{name}: read the sheet "{title}".',)
        name = f'{name}, sheet "{title}"'
    columns = [_cell_texts(*pair, options.decimal) for pair in zip(texts, numbers, strict=True)]
    rows = list(zip(*columns, strict=True))
    grid = Grid.under(name, rows[: HEAD_ROWS + (options.header_row or 0)], options, ",")
    table = grid.table(rows[grid.layout.header_row :], grid.layout.header_row)
    # A sheet's own numbers come with a point, and say nothing about a "1,234" typed as text.
    return replace(table, notes=notes + table.notes, likely_marks=frozenset())


def _chosen_sheet(
    name: str, book: fastexcel.ExcelReader, wanted: str | None
) -> tuple[str, pl.DataFrame]:
    """The sheet asked for, or else the only visible one that is shaped like a table."""
    titles: Sequence[str] = book.sheet_names
    if wanted is not None:
        if wanted not in titles and wanted.isdecimal() and 0 < int(wanted) <= len(titles):
            wanted = titles[int(wanted) - 1]
        titles = [find_name(wanted, titles, f"sheet in {name} named")]
    sheets = [
        book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string") for title in titles
    ]
    visible = [sheet for sheet in sheets if sheet.visible == "visible" and sheet.width]
    tables = [sheet for sheet in visible if sheet.width > 1 and sheet.height > 1] or visible
    if len(tables) > 1:
        raise NeuronkitError(
            f"{name} has tables on several sheets: {listed(sheet.name for sheet in tables)}.\n"
            f'Choose one, as in --sheet "{tables[0].name}".'
        )
    chosen = (tables or sheets)[0]
    return chosen.name, chosen.to_polars()


def _cell_texts(texts: pl.Series, numbers: pl.Series, decimal: str | None) -> list[str]:
    """A column as text, from fastexcel's two readings of it."""
    cells: list[str] = texts.str.strip_suffix(" 00:00:00").fill_null("").to_list()
    shown = texts.cast(pl.Float64, strict=False)
    rounded = (shown != numbers).fill_null(False)  # fastexcel's text stops at nine decimals
    for row, value in zip(rounded.arg_true(), numbers.filter(rounded), strict=True):
        cells[row] = number_text(value)
    typed = texts.filter(texts.str.contains(",", literal=True)).unique()
    if decimal == "," or (not decimal and "," in marks_shown(map(number_readings, typed))):
        # Beside a typed "2,5", the number 1.234 must not pass for a thousand and more.
        for row in shown.is_not_null().arg_true():
            cells[row] = cells[row].replace(".", ",")
    return cells
