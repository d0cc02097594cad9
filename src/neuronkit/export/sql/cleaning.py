"""SQL that reads a cell as the model would, whatever type its column was loaded as.

What all columns share is written once, in a table of one row that goes by the name `spelling`.
"""

import json
import math
from collections.abc import Sequence
from itertools import chain, count
from typing import Literal, TypeAlias

from neuronkit.core.columns import BEYOND, NumberColumn, TextColumn
from neuronkit.core.naming import ANSWER_SEPARATORS, category_key
from neuronkit.export import cell_rules
from neuronkit.export.sql.pieces import (
    BREAK,
    as_double,
    case,
    indented,
    listing,
    number,
    one_of,
    quoted,
)
from neuronkit.export.syntax import Case, packed

Dialect: TypeAlias = Literal["portable", "sqlite", "duckdb", "postgresql"]

_DIGITS = "0123456789"
_PLAIN_NUMBER = "'^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)(e[-+]?[0-9]+)?$'"
# For the engines with regular expressions: what counts for nothing, and what counts as a space.
_PATTERNS = {
    "duckdb": (r"'[\x{200b}\x{feff}]'", r"'[\s\v\x85\pZ]+'"),
    "postgresql": (
        r"U&'[\200b\feff]'",
        r"U&'[[:space:]\0085\00a0\1680\2000-\200a\2028\2029\202f\205f\3000]+'",
    ),
}
_CHARACTERS = {
    "spaces": " " + "".join(cell_rules.SPACES),
    **{name: letter for letter, name in (cell_rules.INVISIBLE | cell_rules.SPACES).items()},
}
# SQLite's parser takes about 25 nested calls.
_MOST_REPLACEMENTS = 12


def runs_in_sqlite(dialect: Dialect) -> bool:
    return dialect in ("portable", "sqlite")


def spelling_table(used: set[str], dialect: Dialect) -> tuple[list[str], str]:
    """Those columns of `spelling` that are used, and its FROM clause."""
    columns = {
        "blanks": _word_list(cell_rules.TEXT_BLANKS, dialect),
        "number_blanks": _word_list(cell_rules.NUMBER_BLANKS, dialect),
        "in_sqlite": "CAST(TRUE AS TEXT) = '1'",
    }
    characters = {
        name: text for name, text in _CHARACTERS.items() if name in used and runs_in_sqlite(dialect)
    }
    for at, (name, text) in enumerate(characters.items()):
        codes = ", ".join(str(ord(letter)) for letter in text)
        columns[name] = f"char({codes})" if dialect == "sqlite" else f"escapes ->> {at}"
    tables = _escapes(list(characters.values())) if characters and dialect == "portable" else ""
    return [f"{value} AS {name}" for name, value in columns.items() if name in used], tables


def _escapes(texts: list[str]) -> str:
    """The engines share no chr() and no escapes in a literal, but they do share JSON's.

    The ELSE gives PostgreSQL the type, and serves its databases that know only ASCII.
    """
    in_ascii = [text.encode("ascii", "ignore").decode() for text in texts]
    every, few = (quoted(json.dumps(one)) for one in (texts, in_ascii))
    choice = case([("length('é') = 1", every)], f"CAST({few} AS JSON)")
    return f"FROM (SELECT {choice} AS escapes) AS list"


def _word_list(words: Sequence[str], dialect: Dialect) -> str:
    """SQLite has no arrays, so it gets text. A cell in lower case cannot hold the OR."""
    if not runs_in_sqlite(dialect):
        return f"ARRAY[{listing(map(quoted, words))}]"
    lines = packed([" OR ", *(f"{word} OR " for word in words)], 88, "")
    return f"{BREAK}  || ".join(map(quoted, lines))


def _is_blank(text: str, blanks: str, dialect: Dialect) -> str:
    """A subquery would be plainer, but DuckDB takes seconds to plan one for each column."""
    blanks = f"spelling.{blanks}"
    if runs_in_sqlite(dialect):
        return f"replace({blanks}, ' OR ' || {text} || ' OR ', '') <> {blanks}"
    return f"list_contains({blanks}, {text})" if dialect == "duckdb" else f"{text} = ANY({blanks})"


def as_text(cell: str, dialect: Dialect, *, collated: bool = True) -> str:
    """The cell as text in the C collation, whatever its column's or its database's.

    In a Turkish one the small form of I is not i, and a case-blind one has no pattern matching.
    """
    text = f"CAST({cell} AS TEXT)"
    if dialect == "sqlite" or not collated:
        return text
    # SQLite has no such collation, but does not look for one that stays inside a subquery.
    return f'(SELECT {text} COLLATE "C")' if dialect == "portable" else f'{text} COLLATE "C"'


def read_number(
    spec: NumberColumn, cell: str, text: str, dialect: Dialect, ends: tuple[float, float] | None
) -> str:
    """A double, NULL for a blank, or an error. `text` is the cell's, trimmed and in lower case.

    By way of its text, a REAL 0.1 is 0.1. But SQLite's text for a number has only 15 digits.
    `ends` are the column's `cell_rules.end_cuts`.
    """
    plain, value = _is_plain_number(text), as_double(text)
    tested = value
    if dialect == "portable":
        value = case([("spelling.in_sqlite", as_double(cell))], value)
    elif dialect == "sqlite":
        plain = f"typeof({cell}) IN ('integer', 'real'){BREAK}  OR {plain}"
        tested = value = as_double(cell)
    else:
        plain = f"{text} ~ {_PLAIN_NUMBER}"
    # 1e999 is spelt as a number, but is cast to infinity, which 0 does not cancel.
    finite = f"CASE WHEN {plain}{BREAK}  THEN 0 * {tested} = 0{_misread(spec, text, tested)} END"
    cases = [(f"{finite}{BREAK} ", indented(value)), *_styled(spec, text, ends)]
    cases.append((_is_blank(text, "number_blanks", dialect), "NULL"))
    if spec.missing:
        cases.append((one_of(text, cell_rules.own_blanks(spec)), "NULL"))
    if truths := cell_rules.truths(spec):
        cases += [
            (one_of(text, [word for word in truths if truths[word] == truth]), str(truth))
            for truth in (1, 0)
        ]
    value = case(cases, _failure(f"{quoted(f'Not a number in {spec.name}: ')} || {text}", dialect))
    for code in cell_rules.blank_numbers(spec):
        value = f"nullif({value}, {number(code)})"
    return value


def _misread(spec: NumberColumn, text: str, value: str) -> str:
    """More tests, which stop at a bare 5 among percentages and at 12.500 for 12500."""
    tests = ""
    if spec.largest_fraction < math.inf:
        allowed = [f"abs({value}) <= {number(spec.largest_fraction)}"]
        allowed += [
            f"{value} = {number(n)}" for n in (*spec.special, *cell_rules.blank_numbers(spec))
        ]
        tests += f"{BREAK}  AND ({' OR '.join(allowed)})"
    if cell_rules.has_thousands_points(spec):
        tests += (
            f"{BREAK}  AND NOT ({text} LIKE '%.___' AND abs({value}) >= 1 AND abs({value}) < 1000)"
        )
    return tests


def _styled(spec: NumberColumn, text: str, ends: tuple[float, float] | None) -> list[Case]:
    """Percentages and limits of detection, for a column that had them in training."""
    cases = []
    if spec.unit == "%":
        digits = f"rtrim({text}, '% ')"
        test = f"{digits} <> {text} AND {_is_plain_number(digits)}"
        cases.append((test, as_double(f"{digits} || 'e-2'")))
    if ends:
        digits = f"ltrim(substr({text}, 2))"
        for sign, cut, beyond in (("<", ends[0], -BEYOND), (">", ends[1], BEYOND)):
            is_limit = f"{text} LIKE '{sign}%' AND {_is_plain_number(digits)}"
            past = (
                f"CASE WHEN {is_limit}{BREAK}  THEN {as_double(digits)} {sign}= {number(cut)} END"
            )
            words = ["-inf", "-infinity"] if beyond < 0 else ["inf", "infinity"]
            cases += [(past, number(beyond)), (one_of(text, words), number(beyond))]
    return cases


def _is_plain_number(text: str) -> str:
    """SQLite reads '12 kg' as 12 and 'abc' as 0, and has no regular expressions to stop it."""
    exponent = f"ltrim(substr({text}, 2), '.{_DIGITS}')"
    return (
        f"ltrim({text}, '+-.') BETWEEN '0' AND '9z' AND {text} NOT LIKE '%.%.%'{BREAK}"
        f"  AND rtrim({exponent}, '{_DIGITS}'){BREAK}"
        f"    IN ('', 'e', 'e+', 'e-') AND rtrim({text}, 'e+-') = {text}"
    )


def _failure(message: str, dialect: Dialect) -> str:
    """A SELECT has no way to raise an error, so this makes one happen, unless the cell is NULL."""
    if dialect == "sqlite":
        return f"json_extract('0', {message})"
    failed_cast = f"CAST({message} AS BIGINT)"
    # SQLite casts the message to 0, and then overflows.
    return f"abs({failed_cast} - {2**63 - 1} - 1)" if dialect == "portable" else failed_cast


def read_category(
    spec: TextColumn, cell: str, name: str, dialect: Dialect, *, keep_case: bool = False
) -> list[str]:
    """Expressions to apply in turn, to get a category's key or NULL.

    The first reads `cell`, and each later one reads the one before as `name`.
    """
    known = cell_rules.category_codes(spec).keys()
    keys = [category_key(spec.answer)] if spec.listed_in else [*known, *cell_rules.own_blanks(spec)]
    keys = cell_rules.cased_keys(spec) if keep_case else [*keys, *spec.cased]
    text, swaps, ends = as_text(cell, dialect), [], ""
    if runs_in_sqlite(dialect):
        swaps = [(f"spelling.{mark}", "''") for mark in cell_rules.INVISIBLE.values()]
        if " " in "".join(keys) or spec.listed_in:
            swaps += _space_swaps("".join(keys))
        else:
            ends = ", spelling.spaces"
    else:
        invisible, spaces = _PATTERNS[dialect]
        text = f"regexp_replace(regexp_replace({text},{BREAK}  {invisible}, '', 'g'),"
        text += f"{BREAK}  {spaces}, ' ', 'g')"
    wide = cell_rules.full_widths(
        [*keys, *ANSWER_SEPARATORS] if spec.listed_in else keys, keep_case=keep_case
    )
    if runs_in_sqlite(dialect):
        swaps += [(quoted(old), quoted(new)) for old, new in wide.items()]
    elif wide:
        text = (
            f"translate({text},{BREAK}  {quoted(''.join(wide))}, {quoted(''.join(wide.values()))})"
        )
    # Whether `lower` knows letters beyond ASCII depends on the engine and its locale.
    if not keep_case:
        swaps += [(quoted(old), quoted(new)) for old, new in cell_rules.lower_cases(keys).items()]
    passes = [] if swaps else [text]
    for start in range(0, len(swaps), _MOST_REPLACEMENTS):
        batch = [f"{old}, {new})" for old, new in swaps[start : start + _MOST_REPLACEMENTS]]
        opening = "replace(" * len(batch) + (BREAK if len(batch) > 4 else "")
        passes.append(indented(f"{opening}{text},{BREAK}") + listing(batch))
        text = name
    passes[-1] = f"trim({passes[-1]}{ends})" if keep_case else f"lower(trim({passes[-1]}{ends}))"
    if spec.listed_in:
        return [*passes, *_listed(name, cell_rules.folded(keys[0]))]
    if keep_case:  # Its key in lower case has already been found.
        return [*passes, f"rtrim({name}, '.')"]
    last_letter = f"substr({name}, length({name}) - 1, 1)"
    has_stop = f"{name} LIKE '%_.' AND {last_letter} >= 'a'"
    passes.append(case([(has_stop, f"rtrim({name}, '.')")], name))
    if any(map(cell_rules.is_decimal, keys)):
        unsigned = f"ltrim({name}, '-')"
        padded = f"{name} LIKE '%.%0' AND {unsigned} NOT LIKE '.%'{BREAK}"
        padded += f"  AND trim({unsigned}, '{_DIGITS}') = '.'"
        passes.append(case([(padded, f"rtrim(rtrim({name}, '0'), '.')")], name))
    cases = [(_is_blank(name, "blanks", dialect), "NULL")]
    if not_blank := sorted(known & cell_rules.TEXT_BLANKS):
        cases.insert(0, (one_of(name, not_blank), name))
    if own := [cell_rules.folded(key) for key in cell_rules.own_blanks(spec) if key not in known]:
        cases.append((one_of(name, own), "NULL"))
    return [*passes, case(cases, name)]


def _listed(name: str, key: str) -> list[str]:
    """Passes that give 'yes' where a list such as 'cough, fever' has this answer, else 'no'."""
    answers = f"',' || coalesce({name}, '') || ','"
    for old in (*ANSWER_SEPARATORS[1:], " ,", ", ", ".,"):
        answers = f"replace({answers}, {quoted(old)}, ',')"
    has_it = f"replace({name}, {quoted(f',{key},')}, '') <> {name}"
    return [answers, case([(has_it, "'yes'")], "'no'")]


def _space_swaps(written: str) -> list[tuple[str, str]]:
    """Runs of spaces are found by marking each space with something that no category holds."""
    marks = chain("~^@`", map(chr, count(0x2190)))
    mark = next(letter for letter in marks if letter not in written)
    swaps = [(f"spelling.{name}", "' '") for name in cell_rules.SPACES.values()]
    return [*swaps, ("' '", f"' {mark}'"), (f"'{mark} '", "''"), (f"' {mark}'", "' '")]
