"""Work out what separates the cells of a text file."""

import csv
import io
import re
from dataclasses import dataclass
from itertools import islice

from neuronkit.tables.layout import Row, header_index, n_filled
from neuronkit.tables.numerals import is_number

_DECLARATION = re.compile(r'"?sep=([\t -~])"?[^\w\r\n]*(?=[\r\n])', re.IGNORECASE)
_SAMPLE_ROWS = 60


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    padded: bool  # spaces after a delimiter are not part of the cell, as in `1, "a, b"`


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
    rows = [line.split() for line in filled]
    spaced = len({len(row) for row in rows}) == 1 and len(rows[0]) > 1
    return " " if spaced and any(map(is_number, rows[-1])) else ","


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
