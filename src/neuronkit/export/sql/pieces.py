"""Pieces of SQL that every engine spells the same way."""

from collections.abc import Iterable

from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import number_text
from neuronkit.export.syntax import Case, packed

# Lines of SQL are kept apart by this until the end, since a quoted name may hold a line break.
BREAK = "\0"


def quoted(text: str, mark: str = "'") -> str:
    if BREAK in text:
        raise NeuronkitError(f"SQL cannot hold the NUL character in {text!r}. Rename it.")
    return mark + text.replace(mark, mark * 2) + mark


def quoted_name(name: str) -> str:
    return quoted(name, '"')


def number(value: float) -> str:
    """With an exponent, DuckDB takes a long number as a double, and not as a decimal to round."""
    text = number_text(value)
    return f"{text}e0" if len(text) > 7 and "e" not in text else text


def as_double(value: str) -> str:
    return f"CAST({value} AS DOUBLE PRECISION)"


def case(cases: Iterable[Case], otherwise: str) -> str:
    lines = [*(f"WHEN {test} THEN {value}" for test, value in cases), f"ELSE {otherwise}"]
    if len(lines) == 1:
        return otherwise
    if sum(map(len, lines)) < 60:
        return f"CASE {' '.join(lines)} END"
    if len(lines) == 2 and BREAK not in "".join(lines):
        return f"CASE {lines[0]}{BREAK}  {lines[1]} END"
    return f"CASE{indented(BREAK + BREAK.join(lines))}{BREAK}END"


def one_of(value: str, texts: Iterable[str]) -> str:
    first, *rest = map(quoted, texts)
    return f"{value} IN ({listing([first, *rest])})" if rest else f"{value} = {first}"


def listing(items: Iterable[str]) -> str:
    return indented(BREAK.join(packed((f"{item}," for item in items), 80))).removesuffix(",")


def commented(lines: Iterable[str]) -> str:
    return "".join(f"-- {line}".rstrip() + "\n" for line in lines)


def indented(code: str) -> str:
    return code.replace(BREAK, BREAK + "  ")


def select(columns: list[str], tables: str = "") -> str:
    """Columns that are only passed on come first, side by side. The rest get a line each."""
    bare = [column for column in columns if column.isidentifier()]
    lines = [one for one in columns if not one.isidentifier()]
    if bare:
        lines.insert(0, listing(bare))
    body = indented((" " if bare else BREAK) + f",{BREAK}".join(lines))
    return f"SELECT{body}{BREAK + tables if tables else ''}"
