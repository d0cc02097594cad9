"""Numbers as people write them (1,234.5, 1.234,5, −3, 45%, ($12.00)), by cell and by column."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray
from neuronkit.core.columns import BEYOND, NumberColumn
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.naming import FULL_WIDTH, category_key, number_text
from neuronkit.tables.blanks import blanks_among_numbers
from neuronkit.tables.storage import Cells, TextCells
from neuronkit.tables.table import Table, shortened

CURRENCY = r"(?:(?:US|[ACR])?\$|[€£¥₹₩₽₺₪]|USD|EUR|GBP|CHF)"
_NUMERAL = re.compile(
    rf"'?(?P<open>\()?(?P<sign>[-+])? ?{CURRENCY}? ?(?P<inner_sign>-)?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?)(?:[eE](?P<exponent>[-+]?[0-9]{1,3}))?"
    rf" ?(?:(?P<percent>%)|{CURRENCY})?(?(open)\)|(?P<late_sign>-)?)"
)
_DIGITS = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}([,' ]\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}([.' ]\d{3})+)(,\d+)?"),
}
_TO_PLAIN = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}
_LOOKALIKES = (
    str.maketrans("−–’\u00a0\u202f\u2009", "--'   ", "\u200b\u200e\u200f\ufeff") | FULL_WIDTH
)
# Those who put these before an amount write a decimal point: $20,162 is no fraction.
_POINT_CURRENCY = re.compile(r"[-+( ]*((US|[AC])?\$|[£¥₹₩€]|USD|GBP)")
_LATE_MINUS = re.compile(r"\s*[0-9]+-\s*")
_LIMIT = re.compile(r"\s*([<>]=?|[≤≥])(.+)")
_INFINITY = re.compile(r"\s*([-−+]?)(inf|infinity|∞)\s*", re.IGNORECASE)
# Under a limit, measured values cannot be told apart. A limit may hide up to this share of them.
MOST_HIDDEN = 0.25
SECONDS_IN = {"days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1}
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
    if sum(bool(parts[sign]) for sign in ("open", "sign", "inner_sign", "late_sign")) > 1:
        return {}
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
    marks: frozenset[str] = frozenset()  # the decimal marks that text was read with
    is_styled: bool = False  # whether some number is more than digits and a decimal mark


def scan_numbers(
    table: Table, cells: Cells, missing: Collection[str] = (), usual_mark: str = "."
) -> Scan:
    """`missing` are the user's spellings of a blank. `usual_mark` settles any doubt."""
    marks = table.marks
    if len(marks) != 1 and usual_mark == ",":
        marks = frozenset(".,")
    is_text = cells.kind not in ("number", "duration")
    if len(marks) == 2 and is_text:
        top = cells.take(np.arange(min(len(cells), 100))).distinct()
        marks = frozenset(marks_shown(map(number_readings, top.texts))) or marks
    scan = None
    if not is_text or len(marks) < 2:
        scan = _scan_plain(cells, marks if is_text else frozenset(), missing)
    if scan is None:
        scan = _scan_styled(table, cells.distinct(), missing, usual_mark)
    if not missing:
        return scan
    codes = [value for text in missing for value in number_readings(text).values()]
    return replace(scan, values=np.where(np.isin(scan.values, codes), np.nan, scan.values))


def scan_column(table: Table, name: str, spec: NumberColumn | None = None) -> Scan:
    """One column, with its own spellings of a blank and decimal mark, and those of a model."""
    own = table.only(name)
    if spec is None:
        return scan_numbers(own, own.columns[0], own.missing)
    return scan_numbers(own, own.columns[0], own.missing + spec.missing, spec.decimal)


def unit_of(cells: Cells, scan: Scan) -> str:
    """Percent, a currency, or for durations the longest unit in which they are not fractions."""
    if cells.kind == "duration":
        typical = np.nanmedian(abs(scan.values)) if not np.isnan(scan.values).all() else 0
        return next((unit for unit, size in SECONDS_IN.items() if typical >= 2 * size), "seconds")
    if len(scan.percent_rows):
        return "%"
    if not scan.is_styled:
        return ""
    found = {sign for text in cells.distinct().texts for sign in re.findall(CURRENCY, text)}
    return found.pop() if len(found) == 1 else ""


class Limits(NamedTuple):
    """The rows that give only a bound: "<0.27" is `below`, and ">4" is `above`."""

    below: IntArray
    above: IntArray


def with_limits(scan: Scan, *, infinite: bool) -> tuple[Scan, Limits]:
    """Read limits of detection as the nearest value that they allow, and perhaps infinity."""
    if not len(scan.stray_rows):
        return scan, Limits(_NO_ROWS, _NO_ROWS)
    read = np.array([_limit(text, scan.marks, infinite) for text in scan.strays.texts])
    bounds, sides = read[scan.strays.codes].T
    values, left = scan.values.copy(), np.flatnonzero(np.isnan(bounds))
    values[scan.stray_rows] = bounds
    is_percent = np.array(["%" in text for text in scan.strays.texts])[scan.strays.codes]
    resolved = replace(
        scan,
        values=values,
        stray_rows=scan.stray_rows[left],
        strays=scan.strays.take(left),
        percent_rows=np.union1d(scan.percent_rows, scan.stray_rows[is_percent]),
    )
    return resolved, Limits(scan.stray_rows[sides < 0], scan.stray_rows[sides > 0])


def training_numbers(
    table: Table, name: str, scan: Scan, other_fix: str, codes: Sequence[float]
) -> FloatArray:
    """Numbers to learn from. Values past a limit join it, so that no cut can fall beyond it.

    Those in `codes` may be special, so they stay as they are.
    """
    scan, limits = with_limits(scan, infinite=True)
    values = certain_numbers(table, name, scan, other_fix)
    for rows, side in ((limits.below, -1), (limits.above, 1)):
        if not len(rows):
            continue
        row = int(rows[(side * values[rows]).argmin()])
        # ">4" joins 4 itself, since no round cut lies between the two.
        bound = values[row] if side < 0 else float(f"{values[row]:.15g}")
        hidden = (side * values > side * bound) & ~np.isin(values, codes)
        values = np.where(hidden, bound, values)
        hidden[rows] = False
        if hidden.sum() > MOST_HIDDEN * np.count_nonzero(~np.isnan(values)):
            raise limit_error(table, name, row, "lies among the column's measured values")
    return values


def limit_error(table: Table, name: str, row: int, problem: str) -> NeuronkitError:
    text = shortened(table.text(row, table.position(name)))
    return NeuronkitError(
        f'{table.place(row, name)}: the limit "{text}" {problem}.\n'
        "Replace it with the number that should stand for it, or leave it empty."
    )


def _limit(text: str, marks: frozenset[str], infinite: bool) -> tuple[float, int]:
    """A cell's nearest value, or NaN, and on which side of that the true one lies."""
    if infinite and (parts := _INFINITY.fullmatch(text)):
        return -BEYOND if parts[1] in ("-", "−") else BEYOND, 0
    if not (parts := _LIMIT.fullmatch(text)):
        return np.nan, 0
    readings = number_readings(parts[2])
    bound = _value(text, readings, marks if len(readings) > 1 else frozenset(readings))
    side = -1 if parts[1][0] in "<≤" else 1
    return math.nextafter(bound, side * math.inf) if parts[1] in "<>" else bound, side


def certain_numbers(table: Table, name: str, scan: Scan, other_fix: str = "") -> FloatArray:
    """The numbers of a scan, or an error that names its first doubtful cell."""
    if len(scan.stray_rows):
        raise _stray_error(table, name, scan, other_fix)
    if len(scan.percent_rows):
        bare = (np.abs(scan.values) > 1) & (np.abs(scan.values) < BEYOND)
        bare[scan.percent_rows] = False
        if bare.any():
            row = int(bare.argmax())
            raise NeuronkitError(
                f"{table.place(row, name)}: {number_text(float(scan.values[row]))} has no percent "
                "sign, but other cells do, and 45% is read as 0.45.\n"
                "Write the whole column in one way."
            )
    return scan.values


def _scan_plain(cells: Cells, marks: frozenset[str], missing: Collection[str]) -> Scan | None:
    """The quick way, for bare numbers, blanks and words. None if some number is dressed up."""
    values = cells.plain_numbers("," if "," in marks else ".")
    odd = np.isinf(values) if cells.kind in ("number", "duration") else ~np.isfinite(values)
    if not odd.any():
        return Scan(values, _NO_ROWS, _NO_CELLS, _NO_ROWS, marks)
    rows = np.flatnonzero(odd)
    others = (cells if len(rows) == len(values) else cells.take(rows)).distinct()
    if any(map(number_readings, others.texts)):
        return None
    strays = np.flatnonzero(~_are_blank(missing, others.texts)[others.codes])
    return Scan(np.where(odd, np.nan, values), rows[strays], others.take(strays), _NO_ROWS, marks)


def _scan_styled(table: Table, cells: TextCells, missing: Collection[str], usual_mark: str) -> Scan:
    readings = [number_readings(text) for text in cells.texts]
    if any(
        found and text.rstrip().endswith("-")
        for text, found in zip(cells.texts, readings, strict=True)
    ):
        # Beside "1.5-", a "2-" is no grade either.
        readings = [
            found
            or (number_readings(f"-{text.strip()[:-1]}") if _LATE_MINUS.fullmatch(text) else {})
            for text, found in zip(cells.texts, readings, strict=True)
        ]
    shown = Counter(marks_shown(readings))
    marks = table.marks
    if shown and not table.decimal:
        marks = frozenset(max(".,", key=shown.__getitem__))
    elif len(marks) != 1 and usual_mark == ",":
        marks = frozenset(usual_mark)
    elif not marks and any(map(_POINT_CURRENCY.match, cells.texts)):
        marks = frozenset(".")
    distinct = np.array(
        [_value(text, found, marks) for text, found in zip(cells.texts, readings, strict=True)],
        np.float64,
    )
    unread = np.isnan(distinct)
    unread[unread] = ~_are_blank(missing, compress(cells.texts, unread.tolist()))
    strays = np.flatnonzero(unread[cells.codes])
    percent = np.array(["%" in text for text in cells.texts], bool)
    percent_rows = np.flatnonzero(percent[cells.codes])
    return Scan(distinct[cells.codes], strays, cells.take(strays), percent_rows, marks, True)


def _value(text: str, readings: Readings, marks: frozenset[str]) -> float:
    """With nothing to go by, 1.234 is what it is in any program, but 1,234 stays in doubt."""
    allowed = marks or ({".", ","} if "," in text else {"."})
    values = {readings[mark] for mark in allowed if mark in readings}
    return values.pop() if len(values) == 1 else np.nan


def _are_blank(missing: Collection[str], texts: Iterable[str]) -> BoolArray:
    blanks = blanks_among_numbers(missing)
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
    elif _INFINITY.fullmatch(text):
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
