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
_EACH_DIGIT = "('0','1','2','3','4','5','6','7','8','9')"
_UNPRINTABLE = dict(
    zip(
        cells.SPACES + cells.INVISIBLE,
        ("tab", "line_feed", "carriage_return", "hard_space", "zero_space", "order_mark"),
        strict=True,
    )
)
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


def spellings() -> list[str]:
    """The columns of a one-row table that holds what every column's reading needs."""
    blanks = "".join(f"|{text}" for text in cells.NUMBER_BLANKS)
    return [
        f"{quoted(blanks + '|')} AS blanks",
        *(f"{quoted(letter)} AS {name}" for letter, name in _UNPRINTABLE.items()),
    ]


def as_text(cell: str) -> str:
    return f"lower(trim(CAST({cell} AS TEXT)))"


def read_number(spec: NumberColumn, cell: str, text: str, dialect: Dialect | None) -> str:
    """A double, NULL for a blank, or an error. `text` is `as_text(cell)` or a name for it."""
    value = as_double(text)
    if dialect in (None, "sqlite"):
        # SQLite's text for a number has only 15 digits. Elsewhere, the text makes a REAL 0.1 0.1.
        in_sqlite = [("CAST(TRUE AS TEXT) = '1'", as_double(cell))]
        value = as_double(cell) if dialect else case(in_sqlite, value)
    for code in cells.blank_numbers(spec):
        value = f"nullif({value}, {number(code)})"
    listed = f"replace(spelling.blanks, '|' || {text} || '|', '') <> spelling.blanks"
    cases = [(f"{text} IS NULL", "NULL"), (_is_plain_number(text), value), (listed, "NULL")]
    if spec.missing:
        cases.append((one_of(text, cells.own_blanks(spec)), "NULL"))
    if truths := cells.truths(spec):
        cases += [
            (one_of(text, [word for word in truths if truths[word] == truth]), str(truth))
            for truth in (1, 0)
        ]
    return case(cases, _failure(f"{quoted(f'Not a number in {spec.name}: ')} || {text}", dialect))


def as_double(value: str) -> str:
    return f"CAST({value} AS DOUBLE PRECISION)"


def _is_plain_number(text: str) -> str:
    """SQLite reads '12 kg' as 12 and 'abc' as 0, and has no regular expressions to stop it."""
    unsigned = f"ltrim({text}, '+-')"
    exponent = f"ltrim(ltrim(ltrim({unsigned}, {_DIGITS}), '.'), {_DIGITS})"
    return (
        f"rtrim({exponent}, {_DIGITS}){BREAK}"
        f"    IN ('', 'e', 'e-', 'e+') AND {text} NOT LIKE '%..%'{BREAK}"
        f"  AND substr(ltrim({unsigned}, '.'), 1, 1) IN {_EACH_DIGIT}{BREAK}"
        f"  AND length({text}) - length({unsigned}) < 2 AND rtrim({text}, 'e+-') = {text}{BREAK} "
    )


def _failure(message: str, dialect: Dialect | None) -> str:
    """A SELECT has no way to raise an error, so this makes one happen."""
    if dialect == "sqlite":
        return f"json_extract('0', {message})"
    # SQLite casts the message to 0, and then overflows.
    failed_cast = f"CAST({message} AS BIGINT)"
    return failed_cast if dialect else f"abs({failed_cast} - 9223372036854775807 - 1)"


def read_category(spec: TextColumn, cell: str, name: str) -> list[str]:
    """Expressions to apply in turn, to get a category's key or NULL.

    The first reads `cell`, and each later one reads the one before as `name`.
    """
    keys = cells.category_codes(spec)
    written = "".join([*keys, *cells.own_blanks(spec)])
    # Doubled spaces are found by marking each space with something that no category holds.
    mark = next(letter for letter in _marks() if letter not in written)
    swaps = [
        (f"spelling.{unprintable}", "' '" if letter in cells.SPACES else "''")
        for letter, unprintable in _UNPRINTABLE.items()
    ]
    swaps += [("' '", f"' {mark}'"), (f"'{mark} '", "''"), (f"' {mark}'", "' '")]
    # Only DuckDB is sure to know the small form of a letter beyond ASCII.
    swaps += [(quoted(old), quoted(new)) for old, new in cells.lower_cases([written]).items()]
    passes, text = [], f"CAST({cell} AS TEXT)"
    for start in range(0, len(swaps), _MOST_REPLACEMENTS):
        batch = swaps[start : start + _MOST_REPLACEMENTS]
        arguments = BREAK.join(packed((f"{old}, {new})," for old, new in batch), 80))[:-1]
        passes.append(indented(f"{'replace(' * len(batch)}{BREAK}{text},{BREAK}{arguments}"))
        text = name
    passes[-1] = f"lower(trim({passes[-1]}))"
    if any(key[-1:].isdigit() for key in [*keys, *cells.own_blanks(spec)]):
        unsigned = f"ltrim({name}, '-')"
        padded = f"{unsigned} LIKE '_%.%0' AND trim({unsigned}, {_DIGITS}) = '.'"
        passes.append(case([(padded, f"rtrim(rtrim({name}, '0'), '.')")], name))
    blanks = map(cells.folded, cells.text_blanks(spec))
    return [*passes, case([(one_of(name, blanks), "NULL")], name)]


def _marks() -> Iterable[str]:
    return chain("~^@`", map(chr, count(0x2190)))
