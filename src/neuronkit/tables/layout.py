"""Rows of text to a table: find the header above the data, and the footers and totals below."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, zip_longest
from statistics import median_high

import numpy as np

from neuronkit.core.arrays import BoolArray, IntArray
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.naming import counted, listed, made_unique, text_key
from neuronkit.tables.lookalikes import code_lists
from neuronkit.tables.numerals import is_number, marks_shown, number_readings, scan_numbers
from neuronkit.tables.storage import FILLER, TextCells
from neuronkit.tables.table import ReadOptions, Table, shortened

Row = Sequence[str]

HEAD_ROWS = 200
_MOST_TITLE_ROWS = 50
_MOST_SAMPLED_CELLS = 20_000
_MOST_FOOTER_ROWS = 20
# In fewer rows than this, a column may have no blank by chance.
_ENOUGH_ROWS = 10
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


@dataclass(frozen=True)
class Layout:
    header_row: int  # from 1; the last, if it takes several; 0 if there is none
    headers: tuple[str, ...]
    positions: tuple[int, ...]  # of the table's columns within a row; an empty margin is not one
    notes: tuple[str, ...]

    @property
    def width(self) -> int:
        return self.positions[-1] + 1


def find_layout(name: str, head: Sequence[Row], options: ReadOptions) -> Layout:
    rows = [() if number in options.skip_rows else row for number, row in enumerate(head, 1)]
    if not any(map(n_filled, rows)):
        raise NeuronkitError(f"{name} is empty.")
    notes: tuple[str, ...] = ()
    header_row = options.header_row
    if header_row is None:
        top = next(number for number, row in enumerate(rows, 1) if n_filled(row))
        header_row = top if _survey_header(rows[top - 1 :]) else header_index(rows) + 1
        if not _survey_header(rows[header_row - 1 :]):
            _refuse_data_as_header(name, rows, header_row)
        if titles := [row for row in rows[: header_row - 1] if n_filled(row)]:
            notes = (
                f"{name}: took row {header_row} as the header and passed over "
                f"{counted(len(titles), 'row')} above it.",
            )
    elif header_row > len(rows) or (header_row and not n_filled(rows[header_row - 1])):
        raise NeuronkitError(f"{name}: row {header_row} is empty, so it cannot be the header.")
    header = rows[header_row - 1] if header_row else [""] * max(map(len, rows))
    if header_row and (survey := _survey_header(rows[header_row - 1 :])):
        header, n_rows = survey
        last = header_row + n_rows - 1
        notes += (f"{name}: took rows {header_row} to {last} as a survey's header.",)
        header_row = last
    if "Complete?" in header:  # REDCap ends each form with this, and labels may repeat too.
        header = _numbered_repeats(header)
    body = rows[header_row:]
    positions = tuple(
        position
        for position, cell in enumerate(header)
        if cell.strip() or any(_column(body, position))
    )
    headers = tuple(header[at] if header_row else f"column_{at + 1}" for at in positions)
    return Layout(header_row, headers, positions, notes)


def _survey_header(rows: Sequence[Row]) -> tuple[Row, int] | None:
    """The names in a header that takes several of these first rows, and how many it takes."""
    names, second, third = (*rows[:3], (), ())[:3]
    for n_rows, row in ((3, third), (2, second)):  # Qualtrics: names, questions and import IDs
        if any(cell.startswith('{"ImportId"') for cell in row):
            return names, n_rows
    if len(names) < 2 or len(second) < 2 or names == second:
        return None
    pairs = list(zip_longest(map(str.strip, names), map(str.strip, second), fillvalue=""))
    if _letters(names[0]) == "respondentid" and not second[0].strip():
        return _numbered_repeats(list(_questions_and_choices(pairs))), 2
    # A row of labels, as "Start Date" under StartDate, or "Record ID" under record_id.
    n_respelled = sum(
        len(_letters(own)) > 2 and _letters(own) == _letters(label) for own, label in pairs
    )
    if n_respelled > 1 and not any(map(is_number, second)):
        # In a column of ticks, each tick may be the column's own name.
        labels = n_filled(second) >= n_filled(names) and not _n_recurring(second, rows[2:])
        return (names, 2) if labels else None
    return None


def _questions_and_choices(pairs: Sequence[tuple[str, str]]) -> Iterator[str]:
    """SurveyMonkey writes a question once, over the columns of all its choices."""
    question = ""
    for above, choice in pairs:
        question = above or question
        only_answer = choice in {"", "Response", "Open-Ended Response"}
        yield above if only_answer else f"{question}: {choice}"


def _numbered_repeats(names: Row) -> Row:
    return [own and unique for own, unique in zip(names, made_unique(names), strict=True)]


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text)).lower()


def header_index(rows: Sequence[Row]) -> int:
    """The fullest row of names above the first row of data; failing that, that row itself."""
    filled = [index for index, row in enumerate(rows) if n_filled(row)]
    usual = median_high(n_filled(rows[index]) for index in filled)
    best, best_count = None, usual // 2
    for index in filled[:_MOST_TITLE_ROWS]:
        row, count = rows[index], n_filled(rows[index])
        if count <= best_count and not (count == best_count and _is_preamble(rows, best, index)):
            if count >= usual:
                break
        elif _could_be_names(row, rows[index + 1 :]):
            best, best_count = index, count
        elif count >= usual:
            return index if best is None or best_count < usual - 1 - usual // 4 else best
    return filled[0] if best is None else best


def likely_marks(body: Sequence[Row], delimiter: str) -> frozenset[str]:
    """The decimal marks that these rows show, or both if the delimiter casts doubt on that."""
    n_rows = _MOST_SAMPLED_CELLS // max(1, max(map(len, body), default=1))
    rows = body[: max(n_rows, 5)]
    shown = _marks_in(cell for row in rows for cell in row)
    if "," in shown:  # The comma in 1,2 may part two answers.
        columns = [(code_lists(set(cells)), cells) for cells in zip_longest(*rows, fillvalue="")]
        shown = _marks_in(cell for lists, cells in columns if not lists for cell in cells)
        if any(lists and not lists.given(shown) for lists, _ in columns):
            shown |= {","}
    doubtful = (delimiter == ";" and not shown) or (delimiter == "," and "," in shown)
    return frozenset(".,") if doubtful else shown


def _marks_in(cells: Iterable[str]) -> frozenset[str]:
    marked = {cell for cell in cells if "." in cell or "," in cell}
    return frozenset(marks_shown(map(number_readings, marked)))


def n_filled(row: Row) -> int:
    return sum(map(bool, map(str.strip, row)))


def _column(rows: Sequence[Row], position: int) -> list[str]:
    return [row[position].strip() for row in rows if position < len(row)]


def _is_preamble(rows: Sequence[Row], candidate: int | None, index: int) -> bool:
    """Whether a row of words as wide as the table is a title all the same."""
    if candidate is None:
        return False
    first = next(cell.strip() for cell in rows[candidate] if cell.strip())
    set_apart = not n_filled(rows[index - 1]) and any(map(is_number, _next_filled(rows, index)))
    return set_apart or first.endswith(":") or (first.startswith("# ") and len(first) > 20)


def _next_filled(rows: Sequence[Row], index: int) -> Row:
    return next((row for row in rows[index + 1 :] if n_filled(row)), ())


def _could_be_names(row: Row, below: Sequence[Row]) -> bool:
    return not any(map(is_number, row)) and 2 * _n_recurring(row, below) < n_filled(row)


def _n_recurring(row: Row, below: Sequence[Row]) -> int:
    """How many of a row's words come again in their own column, other than in a copy of the row."""
    others = [other for other in below[:50] if other != row]
    return sum(
        text_key(cell) in map(str.lower, _column(others, position))
        for position, cell in enumerate(row)
        if cell.strip() and not is_number(cell)
    )


def _refuse_data_as_header(name: str, rows: Sequence[Row], number: int) -> None:
    header, body = rows[number - 1], [row for row in rows[number : number + 50] if n_filled(row)]
    numbers = [cell.strip() for cell in header if is_number(cell)]
    # Survey tools tick a choice by repeating its name, which says nothing against the header.
    n_ticks = sum(
        set(map(text_key, _column(body, position))) == {"", text_key(cell)}
        for position, cell in enumerate(header)
        if cell.strip() and not is_number(cell)
    )
    n_recurring = _n_recurring(header, body) - n_ticks
    if numbers:
        names_numbers = any(
            len(cell.strip()) > 3 or (cell.strip().isalnum() and cell.strip() != "NA")
            for position, cell in enumerate(header)
            if not is_number(cell) and any(map(is_number, _column(body, position)))
        )
        if names_numbers or (_are_labels(numbers) and not n_recurring):
            return
    elif 2 * n_recurring <= n_filled(header):
        return
    raise NeuronkitError(
        f"{name}, row {number}: {listed(map(shortened, header), most=4)} looks like data, not like "
        f"column names.\nAdd a row of names, or pass {setting('header_row', 0)} to call them "
        "column_1, column_2 and so on. "
        f"If these are the names, pass {setting('header_row', number)}."
    )


def _are_labels(numbers: list[str]) -> bool:
    """Whether numbers name columns: 0, 1, 2 from pandas, years, or evenly spaced wavelengths."""
    if not all(number.isascii() and number.isdigit() for number in numbers):
        return False
    values = list(map(int, numbers))
    steps = {after - before for before, after in pairwise(values)}
    if min(steps, default=1) < 1:
        return False
    years = len(values) > 1 and values[0] >= 1900 and values[-1] <= 2100
    return years or (len(steps) == 1 and (len(values) > 3 or values[:2] == [0, 1]))


@dataclass(frozen=True)
class Grid:
    layout: Layout
    options: ReadOptions
    n_fields: int  # in a regular row, empty margins included
    empty: Table  # what all batches share

    @classmethod
    def under(cls, name: str, head: Sequence[Row], options: ReadOptions, delimiter: str) -> "Grid":
        """The grid that the first rows of a file lay down."""
        layout = find_layout(name, head, options)
        body = head[layout.header_row :]
        empty = Table(
            name,
            layout.headers,
            [],
            np.arange(0),
            likely_marks=likely_marks(body, delimiter),
            delimiter=delimiter,
            notes=layout.notes,
        )
        return cls(layout, options, max(layout.width, len(body[0]) if body else 0), empty)

    def table(self, rows: Sequence[Row], n_before: int) -> Table:
        """The rows that follow the file's first `n_before`."""
        positions, width = self.layout.positions, self.layout.width
        margins = sorted(set(range(width)).difference(positions))
        numbers, kept, short = [], [], []
        for number, row in enumerate(rows, n_before + 1):
            if len(row) != width or margins:
                if number in self.options.skip_rows or (
                    len(row) < 2 <= width and not n_filled(row)
                ):
                    continue
                if 1 < len(row) < width and n_filled(row) > 1:
                    short.append(number)
                row = self._fitted(row, number, margins)
            numbers.append(number)
            kept.append(row)
        columns = list(zip(*kept, strict=True)) if kept else [()] * width
        notes = self.empty.notes
        if short:
            notes += (
                f"{self.empty.name}: {counted(len(short), 'row')} ended early, the first being "
                f"row {short[0]}. The cells at the end were read as blank.",
            )
        return replace(
            self.empty,
            columns=[TextCells.of(columns[position]) for position in positions],
            row_numbers=np.array(numbers, np.int64),
            notes=notes,
        )

    def _fitted(self, row: Row, number: int, margins: list[int]) -> Row:
        width = self.layout.width
        padded = [*row, *[""] * (width - len(row))]
        for position in (*margins, *range(width, len(row))):
            if padded[position].strip():
                raise NeuronkitError(
                    f"{self.empty.name}, row {number}: cell {position + 1}, "
                    f'"{shortened(row[position])}", is under none of the '
                    f"{counted(len(self.layout.positions), 'column name')} in row "
                    f"{self.layout.header_row}.\nName its column, or put quotes around a cell that "
                    f"holds the delimiter. See also {setting('header_row')}, "
                    f"{setting('delimiter')} and {setting('skip_rows')}."
                )
        return padded[:width]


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
        if options.keep_blank_rows:
            table = replace(table, n_cleared=int(wanted[_end_of_cases(table, filled) :].sum()))
    kept = wanted if options.keep_blank_rows else filled
    return table if kept.all() else table.take(kept)


def _end_of_cases(table: Table, filled: BoolArray) -> int:
    """A spreadsheet saves cleared rows under its table as `,,,`.

    They could be cases only if each column has blanks above them too, as tick boxes do.
    """
    rows = np.flatnonzero(filled)
    if len(rows) < _ENOUGH_ROWS or rows[-1] == table.n_rows - 1:
        return table.n_rows
    has_gaps = (table.columns[at].equal_to("")[rows].any() for at in range(len(table.names)))
    return table.n_rows if all(has_gaps) else int(rows[-1]) + 1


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
            position, number = (words or numbers)[0], int(table.row_numbers[rows[end]])
            raise NeuronkitError(
                f'{table.place(rows[end], table.names[position])}: "{shortened(texts[position])}" '
                "is in a row that sums up the rows above it.\n"
                f"Delete the row, or pass {setting('skip_rows', [number])}."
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
