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
from neuronkit.tables.storage import FILLER
from neuronkit.tables.table import Table, shortened

_MOST_FOOTER_ROWS = 20
_FOOTER = re.compile(
    r"(?P<remark>(sources?|notes?) ?:|# \w+ \w+)|[#*†©`\x1a]|\(?[\d,]+ (rows?|records?)\b"
    r"|(generated|exported|printed|created|downloaded|end of|page \d)\b",
    re.IGNORECASE,
)
_SUMMARY = re.compile(
    r"((grand|sub|column) ?)?(totals?|totale|totaal|sum|summe|somme|suma|gesamt\w*|all"
    r"|average|avg|mean|mittelwert|moyenne)\b.*",
    re.IGNORECASE,
)


def trimmed(table: Table, options: ReadOptions, *, first: bool, last: bool) -> Table:
    """The rows of data in one batch of a file."""
    wanted = np.ones(table.n_rows, bool)
    if options.skip_rows:
        wanted &= ~np.isin(table.row_numbers, options.skip_rows)
    # Under a header such as 0, 1, 2 the same cells may well be data.
    if len(table.names) > 1 and not all(map(is_number, table.headers)):
        wanted[_rows_equal_to(table, [header.strip(FILLER) for header in table.headers])] = False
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
    taken = table.take(rows).columns
    columns = (taken[at].distinct().to_list() for at in range(len(table.names)))
    return [tuple(map(str.strip, row)) for row in zip(*columns, strict=True)]


def _footer_length(table: Table, rows: IntArray) -> int:
    """Lines of words under the table. A last row that only has a name in it is no footer."""
    if len(table.names) < 2 or len(rows) < 2:
        return 0
    if np.isfinite(table.columns[0].take(rows[-1:]).plain_numbers(".")).all():
        return 0
    rows = rows[-_MOST_FOOTER_ROWS:]
    texts, numbers = _texts(table, rows), table.row_numbers[rows]
    length = 0
    for index in range(len(rows) - 1, 0, -1):
        line, *rest = texts[index]
        marked = _FOOTER.match(line) if line[:1] != texts[0][0][:1] else None
        # A remark's own commas may have split it over several cells.
        if not line or is_number(line) or (any(rest) and not (marked and marked["remark"])):
            break
        set_apart = numbers[index] > numbers[index - 1] + 1
        sentence = line.count(" ") > max(2, 2 * texts[0][0].count(" "))
        if marked or sentence or (set_apart and len(table.names) > 2):
            length = len(rows) - index
    return length


def _refuse_totals(table: Table, rows: IntArray, whole: bool) -> None:
    """Check the last three rows, the earliest first, since Total may be followed by Average."""
    ends = range(max(2, len(rows) - 3), len(rows))
    for end, texts in zip(ends, _texts(table, rows[ends.start :]), strict=True):
        numbers = [at for at, text in enumerate(texts) if is_number(text)]
        words = [at for at, text in enumerate(texts) if text.strip(FILLER) and not is_number(text)]
        if len(words) == 1 and _SUMMARY.fullmatch(label := texts[words[0]]):
            if table.columns[words[0]].equal_to(label).sum() > 1:
                continue  # a category, such as the grade "Average"
            agreeing = [_sums_up(table, at, rows[: end + 1], whole, True) for at in numbers]
            totals = 2 * sum(agreeing) >= len(numbers) > 0
        elif not words and end == len(rows) - 1:
            telling = len(numbers) < len(texts) or (len(numbers) > 1 and end >= 10)
            totals = telling and all(_sums_up(table, at, rows, whole, False) for at in numbers)
        else:
            continue
        if totals and numbers:
            position = (words or numbers)[0]
            raise NeuronkitError(
                f'{table.place(rows[end], table.names[position])}: "{shortened(texts[position])}" '
                "is in a row that sums up the rows above it.\n"
                f"Delete the row, or pass --skip-row {table.row_numbers[rows[end]]}."
            )


def _sums_up(table: Table, position: int, rows: IntArray, whole: bool, labelled: bool) -> bool:
    """Whether the last of the rows holds the total of the others or, if labelled, their mean."""
    column = scan_numbers(table, table.columns[position]).values[rows]
    values, claimed = column[:-1][~np.isnan(column[:-1])], float(column[-1])
    # Fewer values than these add up to the last by chance, as in a truth table.
    if np.count_nonzero(values) < (2 if labelled else 3) or claimed == 0:
        return False
    total = float(values.sum())
    if not whole and claimed >= total > 100 * values.max() > 0:
        return True  # the rest of the total is in the earlier batches
    if not labelled:
        return len(values) > 3 and math.isclose(claimed, total, rel_tol=1e-4)
    over_subtotals, mean = total / 2, total / len(values)
    return any(
        math.isclose(claimed, value, rel_tol=0.01) for value in (total, over_subtotals, mean)
    )
