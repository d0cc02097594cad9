"""Split a text file into batches of cells, a few megabytes at a time.

The csv module says what the cells are. polars takes over the large blocks that are regular
enough for the two to agree.
"""

import codecs
import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress, islice
from operator import not_

import numpy as np

from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.tables.layout import HEAD_ROWS, Grid, Row, header_index, n_filled
from neuronkit.tables.numerals import is_number
from neuronkit.tables.storage import polars_works
from neuronkit.tables.table import ReadOptions, Table

BLOCK_BYTES = 4 << 20
# The csv module reads this much in less time than polars takes to import.
SMALL_BYTES = 512 << 10
_DECLARATION = re.compile(r'"?sep=([\t -~])"?[^\w\r\n]*(?=[\r\n])', re.IGNORECASE)
_SAMPLE_ROWS, _SNIFFED_CHARACTERS = 60, 20_000
_MARKUP = {
    "JSON": re.compile(r'\s*(\{\s*["}]|\[\s*[\[{"\]])'),
    "a web page (HTML)": re.compile(
        r"\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|head|body|meta|table|div)[\s>]", re.IGNORECASE
    ),
    "XML": re.compile(r"\s*<\?xml\s"),
}
_SENTENCE_END = re.compile(r"[^\W\d_]{2}[.!?](\s|$)")
_TIGHT_DELIMITER = re.compile(r"[\t|]|[,;][^\s\d]|\D[,;]\d")


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    padded: bool  # spaces after a delimiter are not part of the cell, as in `1, "a, b"`


def text_batches(
    name: str, stream: io.BufferedIOBase, options: ReadOptions, keep_lines: bool
) -> Iterator[Table]:
    """To `keep_lines` is quicker for batches that are used and let go one by one."""
    blocks = decoded_blocks(name, stream, options.encoding)
    text = next(blocks, "")
    # These codecs take the byte-order mark off themselves.
    encoding = codecs.lookup(options.encoding or "utf-8").name
    has_bom = text.startswith("\ufeff") or encoding in {"utf-8-sig", "utf-16", "utf-32"}
    text = text.removeprefix("\ufeff")
    _refuse_other_text(name, text[:_SNIFFED_CHARACTERS], options)
    dialect, text = find_dialect(text, options.delimiter)
    head = list(islice(_Records(name, text, dialect, 0), HEAD_ROWS + (options.header_row or 0)))
    if not head and text:
        raise _open_quote(name, 1)
    head = _with_row_names(head, text, dialect)
    grid = Grid.under(name, head, options, dialect.delimiter)
    grid = replace(grid, empty=replace(grid.empty, has_bom=has_bom))
    n_read = grid.layout.header_row
    pending = _Records(name, text, dialect, 0).after(n_read)
    parser = None
    if len(text) >= SMALL_BYTES and not dialect.padded and polars_works():
        from neuronkit.tables.large_csv import BlockParser

        parser = BlockParser(grid, head[n_read:])
    for block in chain([""], blocks):
        text, pending = _whole_records(pending + block)
        regular = parser.batch(text, n_read, keep_lines) if parser else None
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


def not_a_table(name: str, kind: str) -> NeuronkitError:
    return NeuronkitError(
        f"{name} is {kind}, which neuronkit does not read.\n"
        "Save the table as CSV, .xlsx or Parquet."
    )


def _refuse_other_text(name: str, top: str, options: ReadOptions) -> None:
    if top.count("\0", 0, 100) > min(len(top), 100) // 10:
        raise NeuronkitError(
            f"{name} is not a table in any format that neuronkit reads.\n"
            f"If it is text, name its encoding, as in {setting('encoding', 'utf-16-le')}."
        )
    if options.delimiter or options.header_row is not None:
        return
    for kind, start in _MARKUP.items():
        if start.match(top):
            raise not_a_table(name, kind)
    if _is_prose([line for line in top.splitlines() if line.strip()]):
        raise NeuronkitError(
            f"{name} looks like prose, not like a table with a row of column names.\n"
            f"If it is a table, pass {setting('delimiter')}."
        )


def _is_prose(lines: list[str]) -> bool:
    """Mostly long lines with sentences in them, and no run of rows under a wordy title."""
    tight = [bool(_TIGHT_DELIMITER.search(line)) for line in lines]
    wordy = [line for line in compress(lines, map(not_, tight)) if len(line.split()) > 5]
    n_sentences = sum(bool(_SENTENCE_END.search(line)) for line in wordy)
    if 2 * len(wordy) <= len(lines) or 10 * n_sentences < len(wordy):
        return False
    if any(all(tight[start : start + 3]) for start in range(len(lines) - 2)):
        return False
    if _SENTENCE_END.search(lines[0]):
        return True
    # A table split by ", " or by spaces has as many cells in each row as in its header.
    commas = [line.count(",") + line.count(";") for line in lines]
    return not (0 < commas[0] <= min(commas) or len({len(line.split()) for line in lines}) == 1)


def _with_row_names(head: list[Row], text: str, dialect: Dialect) -> list[Row]:
    """R's write.table starts each row with a name, and gives that column no cell in the header.

    With commas and no quotes, an extra cell is more likely a stray comma, and stays an error.
    """
    header, body = head[:1], [row for row in head[1:] if row]
    if not body or not header[0] or any(len(row) != len(header[0]) + 1 for row in body):
        return head
    as_r_writes = dialect.delimiter in " \t" or bool(re.match(r'".*[\r\n]+"', text))
    distinct = len({row[0] for row in body}) == len(body)
    if as_r_writes and distinct and any(row[-1].strip() for row in body):
        return [["", *header[0]], *head[1:]]
    return head


def decoded_blocks(name: str, stream: io.BufferedIOBase, encoding: str | None) -> Iterator[str]:
    """The text, in blocks that end at the end of a line."""
    encoding = encoding or "utf-8"
    decoder = codecs.getincrementaldecoder(encoding)()
    rest, n_lines = "", 0
    block = stream.read(BLOCK_BYTES)
    while block:
        ahead = stream.read(BLOCK_BYTES)
        # The last block is never a scrap, so that a footer is seen with the rows above it.
        if len(ahead) < BLOCK_BYTES // 8:
            block, ahead = block + ahead, b""
        try:
            text = rest + decoder.decode(block, final=not ahead)
        except UnicodeError as error:
            line = n_lines + 1 + block.count(b"\n", 0, getattr(error, "start", 0))
            raise NeuronkitError(
                f"{name}, line {line}: this is not {encoding} text.\n"
                f"Save it as UTF-8, or name its encoding: {setting('encoding', 'cp1252')} for "
                f"Excel's plain CSV in Western Europe and the Americas, or "
                f"{setting('encoding', 'utf-16')} for its Unicode Text."
            ) from None
        end = (text.rfind("\n") + 1 or text.rfind("\r", 0, -1) + 1) if ahead else len(text)
        n_lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
        rest, block = text[end:], ahead
        if end:
            yield text[:end]


def _whole_records(text: str) -> tuple[str, str]:
    """Split off the last lines if a quoted cell opens there and runs on into the next block."""
    if '"' not in text or text.count('"') % 2 == 0:
        return text, ""
    end, n_quotes = len(text), 0
    while n_quotes % 2 == 0:
        start = text.rfind("\n", 0, text.rfind('"', 0, end)) + 1
        end, n_quotes = start, n_quotes + text.count('"', start, end)
    return (text[:end], text[end:]) if len(text) - end < 100_000 else (text, "")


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


def find_dialect(text: str, delimiter: str | None) -> tuple[Dialect, str]:
    """The dialect, and the text with Excel's `sep=;` line left empty."""
    if declared := _DECLARATION.match(text):
        delimiter, text = delimiter or declared[1], text[declared.end() :]
    return _dialect(text, delimiter or _likeliest_delimiter(text)), text


def _dialect(text: str, delimiter: str) -> Dialect:
    padded_quote = re.compile(re.escape(delimiter) + r' +"[^"]')
    return Dialect(delimiter, delimiter == " " or bool(padded_quote.search(text, 0, 100_000)))


def _likeliest_delimiter(text: str) -> str:
    lines = list(islice(io.StringIO(text[:1_000_000], None), _SAMPLE_ROWS))
    sample = "".join(lines)
    filled = [line.strip() for line in lines if line.strip()]
    one_name = bool(filled) and set(filled[0]).isdisjoint("\t;|,")
    if one_name and "," in sample and all(map(is_number, filled[1:])):
        return ";"  # one column with decimal commas
    # On a tie the comma loses, since it also turns up inside numbers and names.
    fits = {mark: _fit(_split(sample, mark)) for mark in "\t;|," if mark in sample}
    best = max(fits, key=fits.__getitem__, default=",")
    if fits.get(best, 0) > 0:
        return best
    rows = _split("\n".join(filled), " ")
    widths = {len(row) for row in rows[1:] or rows}
    if len(widths) != 1 or min(widths) < 2:
        return ","
    # R's write.table quotes its names, and leaves the first column without one.
    quoted = '" "' in filled[0] or (filled[0][0] == '"' and len(rows[0]) < min(widths))
    named = len(rows[0]) in widths or (len(rows[0]) + 1 in widths and (quoted or len(rows[0]) > 1))
    return " " if named and (quoted or any(map(is_number, rows[-1]))) else ","


def _split(sample: str, delimiter: str) -> list[Row]:
    try:
        return list(csv.reader(io.StringIO(sample), delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return []


def _fit(rows: list[Row]) -> int:
    """The rows that fit under the header, less those that the delimiter fails to split."""
    if not any(map(n_filled, rows)):
        return 0
    table = [row for row in rows[header_index(rows) :] if n_filled(row)]
    width = len(table[0])
    if width < 2:
        return 0
    return sum(2 if 1 < len(row) <= width else -2 if len(row) == 1 else 1 for row in table)
