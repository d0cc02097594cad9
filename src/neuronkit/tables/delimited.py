"""Split a text file into batches of cells, a few megabytes at a time.

The csv module says what the cells are. polars takes over the large blocks that are regular
enough for the two to agree.
"""

import codecs
import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import TYPE_CHECKING

import numpy as np

from neuronkit.core.errors import NeuronkitError
from neuronkit.tables.delimiters import Dialect, find_dialect
from neuronkit.tables.forking import polars_works
from neuronkit.tables.grids import Grid
from neuronkit.tables.layout import HEAD_ROWS, Row
from neuronkit.tables.options import ReadOptions
from neuronkit.tables.storage import PolarsCells
from neuronkit.tables.table import Table

if TYPE_CHECKING:
    from neuronkit.tables.lines import BlockParser

BLOCK_BYTES = 4 << 20
# The csv module reads this much in less time than polars takes to import.
SMALL_BYTES = 512 << 10
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
# A wrong guess that a column holds numbers costs only a second parsing of one block.
_ROWS_TO_GUESS_BY, _BARE_NUMBERS = 5, re.compile(r"[-+.0-9eE]*")


def text_batches(
    name: str, stream: io.BufferedIOBase, options: ReadOptions, keep_lines: bool
) -> Iterator[Table]:
    """To `keep_lines` is quicker for batches that are used and let go one by one."""
    blocks = decoded_blocks(name, stream, options.encoding)
    text = next(blocks, "").removeprefix("\ufeff")
    if text.count("\0", 0, 100) > min(len(text), 100) // 10:
        raise NeuronkitError(
            f"{name} is not a CSV, TSV, Excel or Parquet table.\n"
            "If it is text, name its encoding, as in --encoding utf-16-le."
        )
    dialect, text = find_dialect(text, options.delimiter)
    head = list(islice(_Records(name, text, dialect, 0), HEAD_ROWS + (options.header_row or 0)))
    if not head and text:
        raise _open_quote(name, 1)
    grid = Grid.under(name, head, options, dialect.delimiter)
    n_read = grid.layout.header_row
    pending = _Records(name, text, dialect, 0).after(n_read)
    small = len(text) < SMALL_BYTES or not polars_works()
    parser = None if small or dialect.padded else _parser(grid, head[n_read:])
    for block in chain([""], blocks):
        text, pending = _whole_records(pending + block)
        regular = _regular_batch(text, parser, grid, n_read, keep_lines) if parser else None
        if regular is None:
            records = _Records(name, text + pending, dialect, n_read)
            batch = grid.table(list(records), n_read)
            n_read, pending = records.n_read, records.unfinished
        else:
            batch, n_read = regular
        yield batch
    if pending:
        records = _Records(name, pending, dialect, n_read)
        batch = grid.table(list(records), n_read)
        if records.unfinished:
            raise _open_quote(name, records.n_read + 1)
        yield batch


def decoded_blocks(name: str, stream: io.BufferedIOBase, encoding: str | None) -> Iterator[str]:
    """Text that ends at the end of a line. ASCII reads the same in any of the usual encodings."""
    decoder = codecs.getincrementaldecoder(encoding)() if encoding else None
    rest, n_lines = "", 0
    block = stream.read(BLOCK_BYTES)
    while block:
        ahead = stream.read(BLOCK_BYTES)
        if (
            len(ahead) < BLOCK_BYTES // 8
        ):  # the last block is never a scrap, so a footer has company
            block, ahead = block + ahead, b""
        if decoder is None and not block.isascii():
            encoding = _detect_encoding(block + ahead[:4])
            decoder = codecs.getincrementaldecoder(encoding)()
        try:
            text = rest + (decoder.decode(block, not ahead) if decoder else block.decode())
        except UnicodeError as error:
            line = n_lines + 1 + block.count(b"\n", 0, getattr(error, "start", 0))
            raise NeuronkitError(
                f"{name}, line {line}: this is not {encoding} text.\n"
                "Name the file's encoding with --encoding, or save it as UTF-8."
            ) from None
        end = (text.rfind("\n") + 1 or text.rfind("\r", 0, -1) + 1) if ahead else len(text)
        n_lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
        rest, block = text[end:], ahead
        if end:
            yield text[:end]


def _detect_encoding(block: bytes) -> str:
    import chardet

    start = int((np.frombuffer(block, np.uint8) > 127).argmax())
    sample = block[start : start + 100_000]
    return chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"] or "utf-8"


def _whole_records(text: str) -> tuple[str, str]:
    """Split off the last lines if a quoted cell opens there and runs on into the next block."""
    if '"' not in text or text.count('"') % 2 == 0:
        return text, ""
    end, n_quotes = len(text), 0
    while n_quotes % 2 == 0:
        start = text.rfind("\n", 0, text.rfind('"', 0, end)) + 1
        end, n_quotes = start, n_quotes + text.count('"', start, end)
    return (text[:end], text[end:]) if len(text) - end < 100_000 else (text, "")


def _parser(grid: Grid, top_rows: Sequence[Row]) -> "BlockParser":
    from neuronkit.tables.lines import BlockParser

    full = [row for row in top_rows[:_ROWS_TO_GUESS_BY] if len(row) == grid.n_fields]
    marks = grid.options.decimal or grid.empty.likely_marks
    numeric = {
        position
        for position, cells in enumerate(zip(*full, strict=True))
        if "," not in marks and _BARE_NUMBERS.fullmatch("".join(cells))
    }
    return BlockParser(grid.empty.delimiter, grid.n_fields, numeric)


def _regular_batch(
    text: str, parser: "BlockParser", grid: Grid, n_read: int, keep_lines: bool
) -> tuple[Table, int] | None:
    """The rows and the last one's number; None if they are ragged, oddly quoted or end in CR."""
    import polars as pl

    if not text or ("\r" in text and re.search(r"\r(?!\n)", text)):
        return None
    content, delimiter = text.encode(), parser.delimiter
    try:
        if keep_lines and len(grid.layout.positions) == grid.n_fields > 1:
            lined = parser.columns(content)
            if lined and not lined.has_short_rows():
                last = n_read + len(lined.lines)
                numbers = np.arange(n_read + 1, last + 1)
                return replace(grid.empty, columns=lined, row_numbers=numbers), last
        if not parser.well_quoted(text):
            return None
        frame = parser.texts(content)
    except pl.exceptions.PolarsError:
        return None
    margins = set(range(grid.n_fields)).difference(grid.layout.positions)
    if any(frame.to_series(position).count() for position in margins):
        return None
    last = n_read + frame.height
    numbers = np.arange(n_read + 1, last + 1)
    # polars pads a short row or an empty line without a word, but the delimiters tell.
    if grid.n_fields > 1 and frame.to_series(grid.n_fields - 1).has_nulls():
        n_delimiters = text.count(delimiter)
        if '"' in text:
            inside = pl.all().str.count_matches(delimiter, literal=True).sum()
            n_delimiters -= sum(frame.select(inside).row(0))
        if n_delimiters != frame.height * (grid.n_fields - 1):
            filled = frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
            frame, numbers = frame.filter(filled), numbers[filled.to_numpy()]
            only_delimiters = re.search(rf"^{re.escape(delimiter)}+\r?$", text, re.MULTILINE)
            if only_delimiters or n_delimiters != frame.height * (grid.n_fields - 1):
                return None
    columns = [PolarsCells(frame.to_series(position)) for position in grid.layout.positions]
    return replace(grid.empty, columns=columns, row_numbers=numbers), last


def _open_quote(name: str, number: int) -> NeuronkitError:
    return NeuronkitError(
        f"{name}, row {number}: a cell opens with a quotation mark that is not closed, or is over "
        f"the limit of {csv.field_size_limit():,} characters.\n"
        'Close or remove the mark. Inside a quoted cell, write " as "".'
    )


class _Records:
    """The rows in a text. Reading stops at a quote that is still open at the end."""

    def __init__(self, name: str, text: str, dialect: Dialect, n_read: int) -> None:
        self._name, self._dialect = name, dialect
        self._lines = io.StringIO(text, newline="")
        self.n_read = n_read
        self.unfinished = ""

    def __iter__(self) -> Iterator[Row]:
        record: list[str] = []
        reader = self._reader(self._remembered(record), strict=True)
        while True:
            record.clear()
            try:
                row = next(reader)
            except StopIteration:
                return
            except csv.Error as error:
                if "end of data" in str(error):
                    self.unfinished = "".join(record)
                    return
                if len(record) > 1 or "limit" in str(error):
                    raise _open_quote(self._name, self.n_read + 1) from None
                row = next(self._reader(iter(record), strict=False))  # as in `"a" ,b`
            self.n_read += 1
            yield row

    def after(self, n_rows: int) -> str:
        """The text that follows the first rows."""
        list(islice(self, n_rows))
        return self._lines.read()

    def _remembered(self, record: list[str]) -> Iterator[str]:
        for line in self._lines:
            record.append(line)
            yield line

    def _reader(self, lines: Iterator[str], strict: bool) -> Iterator[Sequence[str]]:
        dialect = self._dialect
        return csv.reader(
            lines, delimiter=dialect.delimiter, skipinitialspace=dialect.padded, strict=strict
        )
