"""Numbers as people write them (1,234.5, 1.234,5, −3, 45%, ($12.00)), by cell and by column."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress

import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.naming import category_key, number_text
from neuronkit.tables.blanks import blanks_among_numbers
from neuronkit.tables.storage import Cells, TextCells
from neuronkit.tables.table import Table, shortened

_CURRENCY = r"(?:(?:US|[ACR])?\$|[€£¥₹₩₽₺₪]|USD|EUR|GBP|CHF)"
_NUMERAL = re.compile(
    rf"'?(?P<open>\()?(?P<sign>[-+])? ?{_CURRENCY}? ?(?P<inner_sign>-)?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?)(?:[eE](?P<exponent>[-+]?[0-9]{1,3}))?"
    rf" ?(?:(?P<percent>%)|{_CURRENCY})?(?(open)\)|(?P<late_sign>-)?)"
)
_DIGITS = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}([,' ]\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}([.' ]\d{3})+)(,\d+)?"),
}
_TO_PLAIN = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}
_LOOKALIKES = str.maketrans("−–’\u00a0\u202f\u2009", "--'   ", "\u200b\u200e\u200f\ufeff") | {
    wide: wide - 0xFEE0
    for wide in range(0xFF01, 0xFF1A)  # full-width digits and signs
}
_NO_ROWS = np.empty(0, np.int64)
_NO_CELLS = TextCells(_NO_ROWS, ())
_MARK_NAMES = {".": "point", ",": "comma"}

Readings = dict[str, float]


def number_readings(text: str) -> Readings:
    """The value of a cell under each decimal mark that it allows; empty if it is no number.

    "1.5" allows only the point and "1,5" only the comma. "1,234" allows both, with two values.
    """
    parts = _NUMERAL.fullmatch((text if text.isascii() else text.translate(_LOOKALIKES)).strip())
    if parts is None:
        return {}
    digits = parts["digits"]
    if parts["late_sign"] and digits.isdigit():
        return {}  # "3-" is a grade or an open range; only amounts such as "3.00-" end in a minus
    negative = parts["open"] or parts["inner_sign"] or parts["late_sign"] or parts["sign"] == "-"
    # Shifting the exponent, unlike dividing by 100, reads 0.7% as exactly the float 0.007.
    exponent = int(parts["exponent"] or 0) - (2 if parts["percent"] else 0)
    readings = {}
    for mark, pattern in _DIGITS.items():
        if pattern.fullmatch(digits):
            value = float(f"{digits.translate(_TO_PLAIN[mark])}e{exponent}")
            if math.isfinite(value):
                readings[mark] = -value if negative else value
    return readings


def is_number(text: str) -> bool:
    return bool(number_readings(text))


def marks_shown(readings: Iterable[Readings]) -> list[str]:
    """The decimal mark of each cell that allows only one."""
    return [mark for reading in readings if len(reading) == 1 for mark in reading]


@dataclass(frozen=True)
class Scan:
    values: FloatArray  # NaN at blanks and at strays
    stray_rows: IntArray  # the cells that are neither blank nor a certain number
    strays: TextCells
    percent_rows: IntArray


def scan_numbers(table: Table, cells: Cells) -> Scan:
    marks = table.marks
    if len(marks) == 2 and cells.kind != "number":
        top = cells.take(np.arange(min(len(cells), 100))).distinct()
        marks = frozenset(marks_shown(map(number_readings, top.texts))) or marks
    scan = None
    if cells.kind == "number" or len(marks) < 2:
        scan = _scan_plain(table, cells, "," if "," in marks else ".")
    if scan is None:
        scan = _scan_styled(table, cells.distinct())
    if not table.missing:
        return scan
    codes = [value for text in table.missing for value in number_readings(text).values()]
    values = np.where(np.isin(scan.values, codes), np.nan, scan.values)
    return Scan(values, scan.stray_rows, scan.strays, scan.percent_rows)


def certain_numbers(table: Table, name: str, scan: Scan, other_fix: str = "") -> FloatArray:
    """The numbers of a scan, or an error that names its first doubtful cell."""
    if len(scan.stray_rows):
        raise _stray_error(table, name, scan, other_fix)
    if len(scan.percent_rows):
        bare = np.abs(scan.values) > 1
        bare[scan.percent_rows] = False
        if bare.any():
            row = int(bare.argmax())
            raise NeuronkitError(
                f"{table.place(row, name)}: {number_text(float(scan.values[row]))} has no percent "
                "sign, but other cells do, and 45% is read as 0.45.\n"
                "Write the whole column in one way."
            )
    return scan.values


def _scan_plain(table: Table, cells: Cells, mark: str) -> Scan | None:
    """The quick way, for bare numbers, blanks and words. None if some number is dressed up."""
    values = cells.plain_numbers(mark)
    odd = np.isinf(values) if cells.kind == "number" else ~np.isfinite(values)
    if not odd.any():
        return Scan(values, _NO_ROWS, _NO_CELLS, _NO_ROWS)
    rows = np.flatnonzero(odd)
    others = (cells if len(rows) == len(values) else cells.take(rows)).distinct()
    if any(map(number_readings, others.texts)):
        return None
    strays = np.flatnonzero(~_are_blank(table, others.texts)[others.codes])
    return Scan(np.where(odd, np.nan, values), rows[strays], others.take(strays), _NO_ROWS)


def _scan_styled(table: Table, cells: TextCells) -> Scan:
    readings = [number_readings(text) for text in cells.texts]
    shown = Counter(marks_shown(readings))
    marks = table.marks
    if shown and not table.decimal:
        marks = frozenset(max(".,", key=shown.__getitem__))
    distinct = np.array(
        [_value(text, found, marks) for text, found in zip(cells.texts, readings, strict=True)],
        np.float64,
    )
    unread = np.isnan(distinct)
    unread[unread] = ~_are_blank(table, compress(cells.texts, unread.tolist()))
    strays = np.flatnonzero(unread[cells.codes])
    percent = np.array(["%" in text for text in cells.texts], bool)
    return Scan(
        distinct[cells.codes], strays, cells.take(strays), np.flatnonzero(percent[cells.codes])
    )


def _value(text: str, readings: Readings, marks: frozenset[str]) -> float:
    """With nothing to go by, 1.234 is what it is in any program, but 1,234 stays in doubt."""
    allowed = marks or ({".", ","} if "," in text else {"."})
    values = {readings[mark] for mark in allowed if mark in readings}
    return values.pop() if len(values) == 1 else np.nan


def _are_blank(table: Table, texts: Iterable[str]) -> BoolArray:
    blanks = blanks_among_numbers(table.missing)
    return np.array([category_key(text) in blanks for text in texts], bool)


def _starts_with_words(table: Table) -> bool:
    cells = (table.text(0, position) for position in range(len(table.names)))
    return not table.is_frame and table.n_rows > 1 and not any(map(number_readings, cells))


def _stray_error(table: Table, name: str, scan: Scan, other_fix: str) -> NeuronkitError:
    row = int(scan.stray_rows[0])
    text = shortened(scan.strays.texts[scan.strays.codes[0]])
    readings = number_readings(text)
    fix = "Correct the cell, or leave it empty if the value is unknown."
    if len(readings) == 2:
        problem = f"could be {number_text(readings['.'])} or {number_text(readings[','])}"
        fix = (
            f"Name the decimal mark: {setting('decimal', 'point')} for the first, "
            f"{setting('decimal', 'comma')} for the second."
        )
        if table.is_frame:
            fix = "Convert the column to numbers first."
    elif readings:
        problem = f"has a decimal {_MARK_NAMES[next(iter(readings))]}, unlike the rest"
    elif text.lower().lstrip("+-") in {"inf", "infinity", "∞"}:
        problem = "is not a finite number"
    else:
        problem = "is not a number"
        if text[0] in "<>≤≥":
            fix = "Replace it with the number that should stand for it, or leave it empty."
        if row == 0 and _starts_with_words(table):
            number = int(table.row_numbers[0])
            fix += (
                f"\nIf the row holds units, pass {setting('skip_rows', [number])}; "
                f"if it holds the column names, {setting('header_row', number)}."
            )
        elif other_fix:
            fix += f"\n{other_fix}"
    return NeuronkitError(f'{table.place(row, name)}: "{text}" {problem}.\n{fix}')
