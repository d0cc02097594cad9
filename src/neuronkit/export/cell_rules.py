"""What each spelling of a cell means to a model, as tables that an export can carry."""

import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache

from neuronkit.core.columns import ColumnSpec, NumberColumn, TextColumn
from neuronkit.core.inputs import Inputs
from neuronkit.core.naming import FULL_WIDTH, MISSING, category_key
from neuronkit.core.network import Network
from neuronkit.tables.blanks import blanks_among_numbers
from neuronkit.tables.cells import TRUTH, codes_by_key
from neuronkit.tables.numerals import number_readings

# Characters that count as a space, and those that count for nothing.
SPACES = {
    "\t": "tab",
    "\n": "line_feed",
    "\r": "carriage_return",
    "\u00a0": "hard_space",
    "\u2002": "en_space",
    "\u2003": "em_space",
    "\u2009": "thin_space",
    "\u200a": "hair_space",
    "\u202f": "narrow_space",
    "\u3000": "wide_space",
}
INVISIBLE = {"\u200b": "zero_space", "\ufeff": "order_mark"}
NUMBER_BLANKS = tuple(sorted({*blanks_among_numbers(()), "n.a.", "n.d."}))
TEXT_BLANKS = tuple(sorted(MISSING))


@lru_cache(maxsize=8)  # Each of a column's inputs asks, and there may be thousands.
def category_codes(spec: TextColumn) -> Mapping[str, int]:
    """Each key that names a category, with its position."""
    codes = codes_by_key(spec)
    # Some systems store an accent apart from its letter.
    return codes | {unicodedata.normalize("NFD", key): code for key, code in codes.items()}


def cased_keys(spec: TextColumn) -> list[str]:
    """The keys of the categories that a cell must match in letter case too."""
    return [key for key in category_codes(spec) if key.lower() in spec.cased]


def own_blanks(spec: ColumnSpec) -> list[str]:
    """The keys that the user declared blank for this column."""
    return sorted(set(map(category_key, spec.missing)))


def text_blanks(spec: TextColumn) -> list[str]:
    known = category_codes(spec)
    return sorted(key for key in {*TEXT_BLANKS, *own_blanks(spec)} if key not in known)


def blank_numbers(spec: NumberColumn) -> list[float]:
    """Numbers such as 999 that the user declared blank."""
    readings = map(number_readings, spec.missing)
    return sorted({reading["."] for reading in readings if "." in reading})


def truths(spec: NumberColumn) -> dict[str, float]:
    """The words that stand for 0 and 1, if the column may be one of bits."""
    if {spec.low, spec.high} <= {None, 0, 1}:
        return {word: truth for word, truth in TRUTH.items() if word.isalpha()}
    return {}


def lower_cases(keys: Iterable[str]) -> dict[str, str]:
    """The capitals beyond ASCII that these keys can be written with, and their small letters."""
    letters = {letter for key in keys for letter in key.lower() if not letter.isascii()}
    pairs = {small.upper(): small for small in sorted(letters) if small.upper().lower() == small}
    if "\u0307" in letters:
        pairs["\u0130"] = "\u0130".lower()
    if not letters.isdisjoint("\u03c2\u03c3"):
        # A capital sigma has two small forms, so both are compared as the first.
        pairs |= dict.fromkeys("\u03a3\u03c2", "\u03c3")
    return {capital: small for capital, small in pairs.items() if capital != small}


def full_widths(keys: Iterable[str], *, keep_case: bool = False) -> dict[str, str]:
    """The full-width characters that these keys can be written with, and their plain forms."""
    used = set("".join(keys) if keep_case else "".join(keys).lower())
    plain = {chr(wide): chr(narrow) for wide, narrow in FULL_WIDTH.items()}
    if not keep_case:
        plain = {wide: letter.lower() for wide, letter in plain.items()}
    return {wide: letter for wide, letter in plain.items() if letter in used}


def end_cuts(spec: NumberColumn, inputs: Inputs) -> tuple[float, float] | None:
    """Where a card's end bands begin, for a column that has limits of detection.

    "<x" is in the lowest band up to the first number, and ">x" in the highest from the second.
    """
    cuts = [cut for _, cut in inputs.cuts.get(spec.name, ()) if cut not in spec.special]
    return (min(cuts), max(cuts)) if cuts and spec.open_ended else None


def has_thousands_points(spec: NumberColumn) -> bool:
    """Whether text such as 12.500 would mean twelve and a half thousand."""
    return spec.decimal == "," and max(abs(spec.low or 0), abs(spec.high or 0)) >= 1000


def folded(key: str) -> str:
    """A key as it is after the replacements of `lower_cases`."""
    return key.replace("\u03c2", "\u03c3")


def row_layout(network: Network) -> tuple[str, ...]:
    """The columns of a row given by position: the training matrix's, or else those in use."""
    return network.inputs.order if takes_matrix(network) else tuple(network.inputs.specs)


def takes_matrix(network: Network) -> bool:
    columns = network.inputs.columns
    numeric = all(isinstance(spec, NumberColumn) for spec in columns)
    return not columns or (numeric and not network.card)


def is_decimal(key: str) -> bool:
    """Whether zeros after a decimal point leave this key the same."""
    return category_key(padded(key)) == key


def padded(key: str) -> str:
    return key + ("0" if "." in key else ".0")
