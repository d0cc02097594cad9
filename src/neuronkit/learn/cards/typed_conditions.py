"""Read the conditions of a published card as people write them."""

import re
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum

from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import MISSING, text_key

INFINITY = Decimal("Infinity")


@dataclass(frozen=True)
class Span:
    """A stretch of numbers. Decimals remember how many places were written."""

    low: Decimal = -INFINITY
    high: Decimal = INFINITY
    has_low: bool = False
    has_high: bool = False

    @property
    def empty(self) -> bool:
        return self.low > self.high or (
            self.low == self.high and not (self.has_low and self.has_high)
        )


class Special(Enum):
    BLANK = "blank"
    OTHERWISE = "otherwise"


# A string is a category, or a single number in a column that has spans.
Alternative = Span | Special | str

NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)"
SPECIAL_WORDS = {
    **dict.fromkeys(["blank", "empty", "missing"], Special.BLANK),
    **dict.fromkeys(["otherwise", "else", "anything else"], Special.OTHERWISE),
}
SYMBOLS = str.maketrans({"≥": ">=", "⩾": ">=", "≤": "<=", "⩽": "<=", "−": "-", "–": "-", "—": "-"})
PHRASES = [
    (rf"({NUMBER}) ?(?:\+|(?:or|and) (?:more|over|above|higher|older|greater|up))", r">= \1"),
    (rf"({NUMBER}) (?:or|and) (?:less|fewer|under|below|lower|younger)", r"<= \1"),
    (rf"(?:at least|=>) ?({NUMBER})", r">= \1"),
    (rf"(?:at most|up to|=<) ?({NUMBER})", r"<= \1"),
    (rf"(?:over|above|more than|greater than) ({NUMBER})", r"> \1"),
    (rf"(?:under|below|less than|fewer than) ({NUMBER})", r"< \1"),
    (rf"between ({NUMBER}) and ({NUMBER})", r"\1 to \2"),
]
ONE_END = re.compile(rf"([<>])(=?) ?({NUMBER})")
TWO_ENDS = re.compile(rf"(?:from )?(>=?)? ?({NUMBER}) ?(-|to|and(?= ?<)) ?(<=?)? ?({NUMBER})")
LOOKS_LIKE_A_SPAN = re.compile(r"[<>=≠]|\d ?(?:-|to|\.\.) ?-?\d")
# Quoted text, or anything up to the next comma or semicolon.
LIST_ENTRY = re.compile(r"""\s*(?:["“](.*?)["”]|'(.*?)')\s*(?:[,;]|$)|([^,;]+)""")


def read_condition(text: str) -> list[Alternative]:
    """The alternatives that `text` lists; the condition holds when any of them does."""
    alternatives: list[Alternative] = []
    if re.search(r"\d,\d", re.sub(r"""(["'“]).*?["'”]""", "", text)):
        raise NeuronkitError(
            f'the comma in "{text}" could mark decimals, thousands or a list.\n'
            "Write decimals with a point, thousands without a mark, and a list as 1, 2."
        )
    for double_quoted, single_quoted, bare in LIST_ENTRY.findall(text):
        if quoted := (double_quoted or single_quoted).strip():
            alternatives.append(Special.BLANK if text_key(quoted) in MISSING else quoted)
        elif bare.strip():
            alternatives += _read_entry(" ".join(bare.split()).removeprefix("or "))
    if not alternatives:
        raise NeuronkitError(
            "the condition is empty.\nWrite one, such as >= 75, 65 to 74, yes, blank or otherwise."
        )
    return alternatives


def _read_entry(entry: str) -> list[Alternative]:
    plain = text_key(entry).translate(SYMBOLS)
    for phrase, symbols in PHRASES:
        plain = re.sub(rf"(?<![\w.]){phrase}", symbols, plain)
    parts = [_read_part(part) for part in plain.split(" or ")]
    understood = [part for part in parts if part is not None]
    if len(understood) == len(parts):
        return understood
    if LOOKS_LIKE_A_SPAN.search(plain):
        raise NeuronkitError(
            f'cannot read "{entry}" as a range of numbers.\n'
            "Write it like >= 75, < 90 or 65 to 74, without units or the column's name. "
            f'If it is a category, put it in quotes: "{entry}".'
        )
    if len(parts) > 1:
        raise NeuronkitError(
            f'"{entry}" could be one category or several.\n'
            "Put commas between several, or quotes around one."
        )
    return [entry]


def _read_part(part: str) -> Alternative | None:
    if part in SPECIAL_WORDS:
        return SPECIAL_WORDS[part]
    if part in MISSING:
        return Special.BLANK
    if match := re.fullmatch(rf"=* ?({NUMBER})", part):
        return match[1]
    if match := ONE_END.fullmatch(part):
        side, equal, number = match.groups()
        if side == ">":
            return Span(low=Decimal(number), has_low=bool(equal))
        return Span(high=Decimal(number), has_high=bool(equal))
    if match := TWO_ENDS.fullmatch(part):
        low_sign, low, _, high_sign, high = match.groups()
        span = Span(Decimal(low), Decimal(high), low_sign != ">", high_sign != "<")
        if span.empty:
            raise NeuronkitError(f'no number is in "{part}".\nWrite the smaller end first.')
        return span
    return None
