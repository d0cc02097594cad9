"""Rows under the header that are not data: empty ones, repeated headers, footers and totals."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from neuronkit.core.arrays import IntArray
from neuronkit.core.errors import NeuronkitError
from neuronkit.tables.numerals import is_number
from neuronkit.tables.options import ReadOptions
from neuronkit.tables.scanning import scan_numbers
from neuronkit.tables.table import Table, shortened

_MOST_FOOTER_ROWS = 20
_FOOTER = re.compile(
    r"[#*†©]|\(?[\d,]+ (rows?|records?)\b|(sources?|notes?) ?:"
    r"|(generated|exported|printed|created|downloaded|end of|page \d)\b",
    re.IGNORECASE,
)
_SUMMARY = re.compile(
    r"((grand|sub|column) ?)?(totals?|totale|totaal|sum|summe|somme|suma|gesamt\w*|all"
    r"|average|avg|mean|mittelwert|moyenne)\b\W*",
    re.IGNORECASE,
)


def trimmed(table: Table, options: ReadOptions, *, first: bool, last: bool) -> Table:
    """The rows of data in one batch of a file."""
    wanted = np.ones(table.n_rows, bool)
    if options.skip_rows:
        wanted &= ~np.isin(table.row_numbers, options.skip_rows)
    if len(table.names) > 1:
        wanted[_rows_equal_to(table, [header.strip() for header in table.headers])] = False
    filled = wanted.copy()
    filled[_rows_equal_to(table, [""] * len(table.names))] = False
    if last:
        rows = np.flatnonzero(filled)
        footer = rows[len(rows) - _footer_length(table, rows) :]
        if len(footer):
            wanted[footer[0] :] = filled[footer[0] :] = False
            note = f"{table.place(footer[0])}: passed over a footer, from here to the end."
            table = replace(table, notes=(*table.notes, note))
        _refuse_totals(table, np.flatnonzero(filled), whole=first)
    kept = wanted if options.keep_blank_rows else filled
    return table if kept.all() else table.take(kept)


def _rows_equal_to(table: Table, texts: Sequence[str]) -> IntArray:
    rows = np.flatnonzero(table.columns[0].equal_to(texts[0]))
    for position in range(1, len(texts)):
        if not len(rows):
            break
        rows = rows[table.columns[position].take(rows).equal_to(texts[position])]
    return rows


def _texts(table: Table, rows: IntArray) -> list[tuple[str, ...]]:
    columns = (table.columns[at].take(rows).distinct().to_list() for at in range(len(table.names)))
    return [tuple(map(str.strip, row)) for row in zip(*columns, strict=True)]


def _footer_length(table: Table, rows: IntArray) -> int:
    """Lines of words under the table. A last row that only has a name in it is no footer."""
    if len(table.names) < 2 or len(rows) < 2:
        return 0
    rows = rows[-_MOST_FOOTER_ROWS:]
    texts, numbers = _texts(table, rows), table.row_numbers[rows]
    length = 0
    for index in range(len(rows) - 1, 0, -1):
        line, *rest = texts[index]
        marked = bool(_FOOTER.match(line)) and line[:1] != texts[0][0][:1]
        n_more = sum(map(bool, rest))
        if not line or is_number(line) or (n_more and not (marked and " " in line and n_more < 3)):
            break
        set_apart = numbers[index] > numbers[index - 1] + 1
        sentence = line.count(" ") > max(2, 2 * max(row[0].count(" ") for row in texts[:1]))
        if marked or sentence or (set_apart and len(table.names) > 2):
            length = len(rows) - index
    return length


def _refuse_totals(table: Table, rows: IntArray, whole: bool) -> None:
    """Check the last three rows, the earliest first, since Total may be followed by Average."""
    ends = range(max(2, len(rows) - 3), len(rows))
    for end, texts in zip(ends, _texts(table, rows[ends.start :]), strict=True):
        words = [text for text in texts if text and not is_number(text) and text not in "-–—"]
        labelled = len(words) == 1 and _SUMMARY.fullmatch(words[0])
        if not labelled and (words or end < len(rows) - 1):
            continue
        if labelled and table.columns[texts.index(words[0])].equal_to(words[0]).sum() > 1:
            continue
        agreeing = (
            _sums_up(table, position, rows[:end], rows[end], bool(labelled), whole)
            for position, text in enumerate(texts)
            if is_number(text)
        )
        position = next((at for at, text in enumerate(texts) if is_number(text)), None)
        if position is not None and (any(agreeing) if labelled else all(agreeing)):
            position = texts.index(words[0]) if labelled else position
            raise NeuronkitError(
                f'{table.place(rows[end], table.names[position])}: "{shortened(texts[position])}" '
                "starts a row that sums up the rows above it.\n"
                f"Delete the row, or pass --skip-row {table.row_numbers[rows[end]]}."
            )


def _sums_up(
    table: Table, position: int, above: IntArray, row: int, labelled: bool, whole: bool
) -> bool:
    """Without a label it takes an exact sum of many values, which no truth table has by chance."""
    column = scan_numbers(table, table.columns[position]).values
    values, claimed = column[above][~np.isnan(column[above])], float(column[row])
    if len(values) < 2 or (not labelled and np.count_nonzero(values) < 3):
        return False
    total = float(values.sum())
    if not whole:  # the earlier batches are gone, and they could only have added to the total
        return labelled or (claimed >= total > 100 * values.max() > 0)
    if labelled:
        return claimed > values.max() or any(
            math.isclose(claimed, value, rel_tol=0.01) for value in (total, total / len(values))
        )
    return len(values) > 3 and claimed != 0 and math.isclose(claimed, total, rel_tol=1e-4)
