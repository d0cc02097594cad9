"""Write batches of cells as Parquet or as a workbook."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from neuronkit.core.errors import NeuronkitError
from neuronkit.tables.forking import require_polars
from neuronkit.tables.scratch import Pile
from neuronkit.tables.storage import Cells

_MOST_ROWS, _MOST_COLUMNS, _MOST_CHARACTERS = 1_048_575, 16_384, 32_767
# Leading zeros and more than 15 digits mark a code, which a spreadsheet's number would spoil.
_SAFE_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?(e[-+][0-9]{1,2})?")


def write_parquet(path: Path, names: Sequence[str], batches: Iterable[list[Cells]]) -> None:
    require_polars("Writing Parquet")
    import polars as pl
    from polars.io.plugins import register_io_source

    # polars cannot append to a Parquet file, and a later batch may widen a column's type.
    with Pile() as pile:
        schemas: list[pl.DataFrame] = []
        for columns in batches:
            series = {name: cells.to_series() for name, cells in zip(names, columns, strict=True)}
            frame, content = pl.DataFrame(series), io.BytesIO()
            frame.write_ipc(content, compression="lz4")
            pile.push(content.getvalue())
            schemas = [pl.concat([*schemas, frame.clear()], how="vertical_relaxed")]
        schema = schemas[0].schema

        def frames(*_: object) -> Iterator[pl.DataFrame]:
            return (pl.read_ipc(content).cast(schema) for content in pile)

        with _as_os_error(pl.exceptions.ComputeError), path.open("wb") as stream:
            register_io_source(frames, schema=schema).sink_parquet(stream)


def write_workbook(
    path: Path, headers: Sequence[str], batches: Iterable[list[Cells]], marks: frozenset[str]
) -> None:
    """Text is stored as text, so it needs no apostrophe."""
    import xlsxwriter

    content = io.BytesIO()
    with (
        _as_os_error(xlsxwriter.exceptions.FileCreateError),
        xlsxwriter.Workbook(content, {"constant_memory": True}) as book,
    ):
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        for position, header in enumerate(headers):
            sheet.write_string(0, position, header, bold)
        for number, row in enumerate(_sheet_rows(batches, marks), 1):
            for position, value in enumerate(row):
                if isinstance(value, float):
                    sheet.write_number(number, position, value)
                elif value:
                    sheet.write_string(number, position, value)
    path.write_bytes(content.getbuffer())


@contextmanager
def _as_os_error(wrapper: type[Exception]) -> Iterator[None]:
    """Both libraries wrap a full disk in an exception of their own."""
    try:
        yield
    except wrapper as error:
        raise OSError(str(error)) from error


def _sheet_rows(
    batches: Iterable[list[Cells]], marks: frozenset[str]
) -> Iterator[tuple[float | str, ...]]:
    n_rows = 0
    for columns in batches:
        n_rows += len(columns[0])
        _require(n_rows, _MOST_ROWS, "rows")
        _require(len(columns), _MOST_COLUMNS, "columns")
        yield from zip(*(_values(cells, marks) for cells in columns), strict=True)


def _values(cells: Cells, marks: frozenset[str]) -> list[float | str]:
    distinct = cells.distinct()
    _require(max(map(len, distinct.texts), default=0), _MOST_CHARACTERS, "characters in a cell")
    plain = [text.strip() for text in distinct.texts]
    if "," in marks and cells.kind != "number":
        point = "." if marks == {","} else ","
        plain = [text.replace(".", "?").replace(",", point) for text in plain]
    values = [
        float(number) if _SAFE_NUMBER.fullmatch(number) else text
        for number, text in zip(plain, distinct.texts, strict=True)
    ]
    return [values[code] for code in distinct.codes.tolist()]


def _require(count: int, most: int, what: str) -> None:
    if count > most:
        raise NeuronkitError(f"A workbook holds at most {most:,} {what}. Write CSV or Parquet.")
