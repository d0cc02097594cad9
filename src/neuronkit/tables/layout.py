"""Find the header among the first rows of a file, and with it the shape of the table."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_high

from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import counted, listed, text_key
from neuronkit.tables.numerals import is_number, marks_shown, number_readings
from neuronkit.tables.options import ReadOptions
from neuronkit.tables.table import shortened

Row = Sequence[str]

HEAD_ROWS = 200
_MOST_TITLE_ROWS = 50
_MOST_SAMPLED_CELLS = 20_000


@dataclass(frozen=True)
class Layout:
    header_row: int  # from 1; 0 if there is none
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
        header_row = header_index(rows) + 1
        _refuse_data_as_header(name, rows, header_row)
        if titles := [row for row in rows[: header_row - 1] if n_filled(row)]:
            notes = (
                f"{name}: took row {header_row} as the header and passed over "
                f"{counted(len(titles), 'row')} above it.",
            )
    elif header_row > len(rows) or (header_row and not n_filled(rows[header_row - 1])):
        raise NeuronkitError(f"{name}: row {header_row} is empty, so it cannot be the header.")
    body = rows[header_row:]
    header = rows[header_row - 1] if header_row else [""] * max(map(len, body))
    positions = tuple(
        position
        for position, cell in enumerate(header)
        if cell.strip() or any(_column(body, position))
    )
    headers = tuple(header[at] if header_row else f"column_{at + 1}" for at in positions)
    return Layout(header_row, headers, positions, notes)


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
    cells = {cell for row in body[: max(n_rows, 5)] for cell in row if "." in cell or "," in cell}
    shown = frozenset(marks_shown(map(number_readings, cells)))
    doubtful = (delimiter == ";" and not shown) or (delimiter == "," and "," in shown)
    return frozenset(".,") if doubtful else shown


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
    n_recurring = _n_recurring(header, body)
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
        "column names.\nAdd a row of names, or pass --header-row 0 to call them column_1, "
        f"column_2 and so on. If these are the names, pass --header-row {number}."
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
