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
from typing import IO

import numpy as np

from neuronkit.core.errors import NeuronkitError
from neuronkit.tables.delimiters import Dialect, find_dialect
from neuronkit.tables.grids import Grid
from neuronkit.tables.layout import HEAD_ROWS, Row
from neuronkit.tables.options import ReadOptions
from neuronkit.tables.storage import PolarsCells
from neuronkit.tables.table import Table

BLOCK_BYTES = 8 << 20
# The csv module reads this much in less time than polars takes to import.
SMALL_BYTES = 512 << 10
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")


def text_batches(name: str, stream: IO[bytes], options: ReadOptions) -> Iterator[Table]:
    blocks = _decoded_blocks(name, stream, options.encoding)
    first = next(blocks, "")
    if "\0" in first[:1000]:
        raise NeuronkitError(
            f"{name} is not a CSV, TSV, Excel or Parquet table.\n"
            "If it is text, name its encoding, as in --encoding utf-16-le."
        )
    dialect, first = find_dialect(first.removeprefix("\ufeff"), options.delimiter)
    head = _Records(name, first, dialect, 0)
    rows = list(islice(head, HEAD_ROWS + (options.header_row or 0)))
    while head.unfinished and (more := next(blocks, None)):  # a quoted cell crosses the block's end
        first += more
        head = _Records(name, first, dialect, 0)
        rows = list(islice(head, HEAD_ROWS + (options.header_row or 0)))
    head.require_finished()
    grid = Grid.under(name, rows, options, dialect.delimiter)
    n_read = grid.layout.header_row
    head = _Records(name, first, dialect, 0)
    pending = first[head.length_of(n_read) :]
    small = len(first) < SMALL_BYTES
    del first, head
    for block in chain([""], blocks):
        text, pending = _whole_records(pending + block)
        batch = None if small else _regular_batch(text, dialect, grid, n_read)
        if batch is None:
            records = _Records(name, text + pending, dialect, n_read)
            batch = grid.table(list(records), n_read)
            n_read, pending = records.n_read, records.unfinished
        else:
            n_read += batch.n_rows
        yield batch
    if pending:
        records = _Records(name, pending, dialect, n_read)
        batch = grid.table(list(records), n_read)
        records.require_finished()
        yield batch


def _decoded_blocks(name: str, stream: IO[bytes], encoding: str | None) -> Iterator[str]:
    """Text that ends at the end of a line. ASCII reads the same in any of the usual encodings."""
    decoder = codecs.getincrementaldecoder(encoding)() if encoding else None
    rest, n_lines = "", 0
    block = stream.read(BLOCK_BYTES)
    while block:
        ahead = stream.read(BLOCK_BYTES)
        if len(ahead) < BLOCK_BYTES:  # the last block is never a scrap, so a footer has company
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


def _regular_batch(text: str, dialect: Dialect, grid: Grid, n_read: int) -> Table | None:
    """The rows by way of polars; None if they are ragged, oddly quoted or end in a lone CR."""
    import polars as pl

    if dialect.padded or not text or ("\r" in text and re.search(r"\r(?!\n)", text)):
        return None
    try:
        frame = pl.read_csv(
            text.encode(),
            has_header=False,
            separator=dialect.delimiter,
            schema={str(position): pl.String for position in range(grid.n_fields)},
        )
    except pl.exceptions.PolarsError:
        return None
    columns = frame.get_columns()
    margins = set(range(grid.n_fields)).difference(grid.layout.positions)
    if any(columns[position].count() for position in margins):
        return None
    if columns[-1].has_nulls():  # polars pads a short row without a word
        n_delimiters = text.count(dialect.delimiter)
        if '"' in text:
            inside = pl.all().str.count_matches(dialect.delimiter, literal=True).sum()
            n_delimiters -= sum(frame.select(inside).row(0))
        if n_delimiters != frame.height * (grid.n_fields - 1):
            return None
    return replace(
        grid.empty,
        columns=[PolarsCells(columns[position]) for position in grid.layout.positions],
        row_numbers=np.arange(n_read + 1, n_read + 1 + frame.height),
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
                    raise self._open_quote() from None
                row = next(self._reader(iter(record), strict=False))  # as in `"a" ,b`
            self.n_read += 1
            yield row

    def length_of(self, n_rows: int) -> int:
        """The number of characters in the first rows."""
        list(islice(self, n_rows))
        return self._lines.tell()

    def require_finished(self) -> None:
        if self.unfinished:
            raise self._open_quote()

    def _remembered(self, record: list[str]) -> Iterator[str]:
        for line in self._lines:
            record.append(line)
            yield line

    def _reader(self, lines: Iterator[str], strict: bool) -> Iterator[Sequence[str]]:
        dialect = self._dialect
        return csv.reader(
            lines, delimiter=dialect.delimiter, skipinitialspace=dialect.padded, strict=strict
        )

    def _open_quote(self) -> NeuronkitError:
        return NeuronkitError(
            f"{self._name}, row {self.n_read + 1}: a cell opens with a quotation mark that is not "
            f"closed, or is over the limit of {csv.field_size_limit():,} characters.\n"
            'Close or remove the mark. Inside a quoted cell, write " as "".'
        )
