"""Numbers as people write them: 1,234.5 or 1.234,5 or −3 or 45% or ($12.00)."""

import math
import re
from collections.abc import Iterable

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
