"""SQL that reads a cell as the model would, whatever type its column was loaded as."""

from collections.abc import Iterable
from itertools import chain, count
from typing import Literal, TypeAlias

from neuronkit.core.columns import NumberColumn, TextColumn
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import number_text
from neuronkit.export import cells
from neuronkit.export.layout import packed
from neuronkit.export.syntax import Case

Dialect: TypeAlias = Literal["sqlite", "duckdb", "postgresql"]

# Lines of SQL are kept apart by this until the end, since a quoted name may hold a line break.
BREAK = "\0"
_DIGITS = "'0123456789'"
_UNPRINTABLE = cells.SPACES | cells.INVISIBLE
_PLAIN_NUMBER = "'^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)(e[-+]?[0-9]+)?$'"
# SQLite's parser takes about 25 nested calls.
_MOST_REPLACEMENTS = 12


def quoted(text: str, mark: str = "'") -> str:
    if BREAK in text:
        raise NeuronkitError(f"SQL cannot hold the NUL character in {text!r}. Rename it.")
    return mark + text.replace(mark, mark * 2) + mark


def number(value: float) -> str:
    """With an exponent, DuckDB takes a long number as a double, and not as a decimal to round."""
    text = number_text(value)
    return f"{text}e0" if len(text) > 7 and "e" not in text else text


def case(cases: Iterable[Case], otherwise: str) -> str:
    lines = [*(f"WHEN {test} THEN {value}" for test, value in cases), f"ELSE {otherwise}"]
    if len(lines) == 1:
        return otherwise
    if sum(map(len, lines)) < 60:
        return f"CASE {' '.join(lines)} END"
    return f"CASE{indented(BREAK + BREAK.join(lines))}{BREAK}END"


def indented(code: str) -> str:
    return code.replace(BREAK, BREAK + "  ")


def one_of(cell: str, texts: Iterable[str]) -> str:
    first, *rest = map(quoted, texts)
    if not rest:
        return f"{cell} = {first}"
    lines = packed([f"{text}," for text in (first, *rest)], 72)
    return f"{cell} IN ({indented(BREAK.join(lines))[:-1]})"


def runs_in_sqlite(dialect: Dialect | None) -> bool:
    return dialect in (None, "sqlite")


def spellings() -> list[str]:
    """The columns of a one-row table, for SQL that can use no regular expression."""
    blanks = "".join(f"|{text}" for text in cells.NUMBER_BLANKS)
    return [
        f"{quoted(blanks + '|')} AS blanks",
        *(f"{quoted(letter)} AS {name}" for letter, name in _UNPRINTABLE.items()),
    ]


def as_text(cell: str) -> str:
    return f"lower(trim(CAST({cell} AS TEXT)))"


def as_double(value: str) -> str:
    return f"CAST({value} AS DOUBLE PRECISION)"


def read_number(spec: NumberColumn, cell: str, text: str, dialect: Dialect | None) -> str:
    """A double, NULL for a blank, or an error. `text` is `as_text(cell)` or a name for it.

    By way of its text, a REAL 0.1 is 0.1. But SQLite's text for a number has only 15 digits.
    """
    if runs_in_sqlite(dialect):
        blank = f"replace(spelling.blanks, '|' || {text} || '|', '') <> spelling.blanks"
        cases = [(_is_plain_number(text), as_double(cell)), (f"{text} IS NULL OR {blank}", "NULL")]
        if dialect:
            cases.insert(0, (f"typeof({cell}) IN ('integer', 'real')", as_double(cell)))
        else:
            cases.insert(0, (_casts_strictly(text), as_double(text)))
    else:
        blank = one_of(f"coalesce({text}, '')", cells.NUMBER_BLANKS)
        cases = [(f"{text} ~ {_PLAIN_NUMBER}", as_double(text)), (blank, "NULL")]
    if spec.missing:
        cases.append((one_of(text, cells.own_blanks(spec)), "NULL"))
    if truths := cells.truths(spec):
        cases += [
            (one_of(text, [word for word in truths if truths[word] == truth]), str(truth))
            for truth in (1, 0)
        ]
    value = case(cases, _failure(f"{quoted(f'Not a number in {spec.name}: ')} || {text}", dialect))
    for code in cells.blank_numbers(spec):
        value = f"nullif({value}, {number(code)})"
    return value


def _casts_strictly(text: str) -> str:
    """Outside SQLite, where true is not 1, a cast refuses what is no number. That is far quicker.

    It would still take inf, 0x10, +-5 and 1_0.
    """
    return (
        f"CAST(TRUE AS TEXT) <> '1' AND substr({text}, length({text})) BETWEEN '0' AND '9'{BREAK}"
        f"  AND {text} NOT LIKE '%x%' AND {text} NOT LIKE '+%'{BREAK}"
        f"  AND replace({text}, '_', '') = {text}"
    )


def _is_plain_number(text: str) -> str:
    """SQLite reads '12 kg' as 12 and 'abc' as 0, and has no regular expressions to stop it."""
    unsigned = f"ltrim({text}, '+-')"
    return (
        f"rtrim(ltrim(ltrim(ltrim({unsigned}, {_DIGITS}), '.'), {_DIGITS}),{BREAK}"
        f"    {_DIGITS}) IN ('', 'e', 'e-', 'e+') AND {text} NOT LIKE '%..%'{BREAK}"
        f"  AND substr(ltrim({unsigned}, '.'), 1, 1) BETWEEN '0' AND '9'{BREAK}"
        f"  AND length({text}) - length({unsigned}) < 2{BREAK}"
        f"  AND rtrim({text}, 'e+-') = {text}"
    )


def _failure(message: str, dialect: Dialect | None) -> str:
    """A SELECT has no way to raise an error, so this makes one happen."""
    if dialect == "sqlite":
        return f"json_extract('0', {message})"
    # SQLite casts the message to 0, and then overflows.
    failed_cast = f"CAST({message} AS BIGINT)"
    return failed_cast if dialect else f"abs({failed_cast} - 9223372036854775807 - 1)"


def read_category(spec: TextColumn, cell: str, name: str, dialect: Dialect | None) -> list[str]:
    """Expressions to apply in turn, to get a category's key or NULL.

    The first reads `cell`, and each later one reads the one before as `name`.
    """
    keys = [*cells.category_codes(spec), *cells.own_blanks(spec)]
    text, swaps = f"CAST({cell} AS TEXT)", []
    if runs_in_sqlite(dialect):
        swaps = _space_swaps("".join(keys))
    else:
        spaces = " || ".join(f"chr({ord(letter)})" for letter in cells.SPACES)
        for letter in cells.INVISIBLE:
            text = f"replace({text}, chr({ord(letter)}), '')"
        text = f"regexp_replace({BREAK}  {text},{BREAK}  '[' || {spaces} || ' ]+', ' ', 'g')"
    # Whether `lower` knows letters beyond ASCII depends on the engine and its locale.
    swaps += [(quoted(old), quoted(new)) for old, new in cells.lower_cases(keys).items()]
    passes = [] if swaps else [text]
    for start in range(0, len(swaps), _MOST_REPLACEMENTS):
        batch = swaps[start : start + _MOST_REPLACEMENTS]
        arguments = BREAK.join(packed((f"{old}, {new})," for old, new in batch), 80))[:-1]
        passes.append(indented(f"{'replace(' * len(batch)}{BREAK}{text},{BREAK}{arguments}"))
        text = name
    passes[-1] = f"lower(trim({passes[-1]}))"
    if any(map(cells.is_decimal, keys)):
        unsigned = f"ltrim({name}, '-')"
        padded = f"{name} LIKE '%.%0' AND {unsigned} NOT LIKE '.%'{BREAK}"
        padded += f"  AND trim({unsigned}, {_DIGITS}) = '.'"
        passes.append(case([(padded, f"rtrim(rtrim({name}, '0'), '.')")], name))
    blanks = map(cells.folded, cells.text_blanks(spec))
    return [*passes, case([(one_of(name, blanks), "NULL")], name)]


def _space_swaps(written: str) -> list[tuple[str, str]]:
    """Runs of spaces are found by marking each space with something that no category holds."""
    marks = chain("~^@`", map(chr, count(0x2190)))
    mark = next(letter for letter in marks if letter not in written)
    swaps = [
        (f"spelling.{name}", "' '" if letter in cells.SPACES else "''")
        for letter, name in _UNPRINTABLE.items()
    ]
    return [*swaps, ("' '", f"' {mark}'"), (f"'{mark} '", "''"), (f"' {mark}'", "' '")]
