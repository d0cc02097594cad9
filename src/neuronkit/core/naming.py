"""How names are compared, and how names and numbers are spelled."""

import difflib
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable

from neuronkit.core.errors import NeuronkitError

# The text_key of each usual way to write "no value".
MISSING = frozenset(
    {"", "?", "-", "--", "–", "—", ".", "na", "n/a", "n.a", "#n/a", "<na>", "nan", "null", "\\n"}
    | {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)
# Each of these stands for any other of its kind, in a column that holds only yes and no.
YES, NO = ("1", "true", "t", "yes", "y"), ("0", "false", "f", "no", "n")
# A tick box also takes these.
TICKED = (*YES, "x", "✓", "✔", "☑", "☒", "√", "checked", "ticked", "selected")
UNTICKED = (*NO, "☐", "unchecked", "unticked", "not selected")
# Between the answers of a cell that lists several.
ANSWER_SEPARATORS = ",;|"
# Full-width letters, digits and signs, with the plain ones that they stand for.
FULL_WIDTH = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}
_PADDED_DECIMAL = re.compile(r"(-?[0-9]+)(?:\.0+|(\.[0-9]*[1-9])0+)")


def text_key(text: str) -> str:
    """The form in which headers are compared: spacing and letter case do not count."""
    return " ".join(text.split()).lower()


def category_key(text: str, cased: Collection[str] = ()) -> str:
    """The form in which categories are compared. Letter case counts only under a `cased` key."""
    key = text.lower()
    if not (key.isalnum() and key.isascii()):
        key = cased_key(key)
    return cased_key(text) if key in cased else key


def shared_keys(names: Iterable[str]) -> tuple[str, ...]:
    """The keys that several of these names share, such as "aa" for AA and Aa."""
    keys = [key.lower() for key in set(map(cased_key, names))]
    if len(set(keys)) == len(keys):
        return ()
    return tuple(sorted(key for key, count in Counter(keys).items() if count > 1))


def cased_key(text: str) -> str:
    """Without spacing, full width, a decimal's trailing zeros, or a full stop after a word."""
    key = " ".join((text if text.isascii() else text.translate(FULL_WIDTH)).split())
    if key[-1:] == "." and key[-2:-1].isalpha():
        return key[:-1]
    padded = key[-1:] == "0" and _PADDED_DECIMAL.fullmatch(key)
    return padded[1] + (padded[2] or "") if padded else key


def number_text(value: float) -> str:
    """The shortest text that reads back as exactly this number: 2, 0.1, 1e-07."""
    return repr(float(value) + 0.0).removesuffix(".0")


def amount_text(value: float, unit: str, plain: Callable[[float], str] = number_text) -> str:
    """With its percent or currency sign: 45% for 0.45, or -$3. A unit in letters is left out."""
    if unit == "%":
        return f"{plain(float(f'{value * 100:.15g}'))}%"
    return f"{'-' if value < 0 else ''}{'' if unit.isalpha() else unit}{plain(abs(value))}"


def find_name(wanted: str, names: Iterable[str], what: str) -> str:
    """The name that the user means by `wanted`, or an error that offers the nearest."""
    known = list(names)
    if wanted in known:
        return wanted
    by_key = {category_key(name): name for name in known}
    if category_key(wanted) in by_key:
        return by_key[category_key(wanted)]
    nearest = difflib.get_close_matches(text_key(wanted), by_key, n=1)
    hint = f'Did you mean "{by_key[nearest[0]]}"?' if nearest else f"Choose from {listed(known)}."
    raise NeuronkitError(f'There is no {what} "{wanted}". {hint}')


def listed(names: Iterable[object], most: int = 12) -> str:
    """Quote names for a message, abbreviating a long list."""
    quoted = [f'"{name}"' for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """`1 row`, `1,200 rows`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def made_unique(names: Iterable[str]) -> tuple[str, ...]:
    """Number each repeat of an earlier name."""
    unique: dict[str, None] = {}
    for name in names:
        candidate, repeat = name, 1
        while candidate in unique:
            repeat += 1
            candidate = f"{name} ({repeat})"
        unique[candidate] = None
    return tuple(unique)


def tick_categories(ticked: str) -> tuple[str, str]:
    """The names of an unticked box and of a ticked one, given the mark that ticks it."""
    return {"1": "0", "true": "false"}.get(category_key(ticked), "no"), ticked


def listed_answers(cell: str) -> dict[str, str]:
    """The answers in a cell such as "Cough, Fever", each under its key."""
    answers = (answer.strip() for answer in re.split(f"[{ANSWER_SEPARATORS}]", cell))
    return {category_key(answer): answer for answer in answers if answer}
