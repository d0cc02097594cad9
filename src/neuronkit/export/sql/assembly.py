"""Stages put together as one query, which gives the table's columns and then the results."""

import csv
import re
from collections.abc import Mapping

from neuronkit.core.errors import NeuronkitError
from neuronkit.export.spelling import Identifiers
from neuronkit.export.sql.reading import Dialect, runs_in_sqlite, spelling_table
from neuronkit.export.sql.stages import MOST_COLUMNS, Stage
from neuronkit.export.sql.text import BREAK, indented, quoted_name, select

ROW = "neuronkit_row"
_READ = """\
Part 1 of 2: cleaning. Each cell becomes a number, a category in lower case, or NULL if blank.
A number's spelling is tested before its cast, and the ELSE after that fails on purpose."""
_SCORE = "Part 2 of 2: scoring. All of the model's points, weights and cuts are here."


def assembled(
    reading: list[Stage],
    model: list[Stage],
    results: Mapping[str, str],
    table: str,
    dialect: Dialect,
    *,
    keeps_rows: bool,
) -> str:
    """`results` has an expression on the last stage, called `answer`, for each title."""
    _check_width(max(len(stage.columns) for stage in reading + model) + keeps_rows, dialect)
    parts = _table_parts(table)
    source = ".".join(map(quoted_name, parts))
    names = Identifiers(parts[-1].lower())  # A stage of the same name would hide the table.
    spellings, numbered = names.make("spellings", "{}"), names.make("numbered", "{}")
    clauses = []
    if used := {name for stage in reading for name in _spellings_used(stage)}:
        clauses.append(_clause(spellings, select(*spelling_table(used, dialect)), stored=True))
    columns = [f"{value} AS {quoted_name(title)}" for title, value in results.items()]
    row, join = f"the_table AS {ROW}", ""
    if keeps_rows and runs_in_sqlite(dialect):
        # SQLite can neither carry a row as one value nor drop a column from *, so the results are
        # joined back by a number that stays.
        numbering = f"SELECT row_number() OVER () AS {ROW}, * FROM {source}"
        clauses.append(_clause(numbered, numbering, stored=True))
        source, row = numbered, ROW
        join = f" JOIN {numbered} USING ({ROW}){BREAK}ORDER BY {numbered}.{ROW}"
        columns.insert(0, f"{numbered}.*")
    elif keeps_rows:
        columns.insert(0, f"({ROW}).*" if dialect == "postgresql" else f"{ROW}.*")
    before = f"{source} AS the_table"
    for stage in reading + model:
        name = names.make(stage.name, "{}")
        tables = f"FROM {before}" + f", {spellings} AS spelling" * bool(_spellings_used(stage))
        # Unfenced, a stage is copied into each place that reads it, and that multiplies.
        tables += " OFFSET 0" * (dialect == "postgresql")
        body = select([row] * keeps_rows + stage.columns or ["1"], tables)
        clauses.append(_clause(name, body, stored=runs_in_sqlite(dialect)))
        before, row = name, ROW
    clauses[0] = _banner(_READ) + clauses[0]
    clauses[-len(model)] = _banner(_SCORE) + clauses[-len(model)]
    final = select(columns, f"FROM {before} AS answer{join}")
    text = f"WITH{BREAK * 2}" + f",{BREAK * 2}".join(clauses) + f"{BREAK * 2}{final};{BREAK}"
    return text.replace(BREAK, "\n")


def _spellings_used(stage: Stage) -> set[str]:
    return set(re.findall(r"\bspelling\.(\w+)", " ".join(stage.columns)))


def _clause(name: str, body: str, *, stored: bool) -> str:
    return f"{name} AS{' MATERIALIZED' * stored} ({indented(BREAK + body)}{BREAK})"


def _banner(text: str) -> str:
    rule = "=" * 93
    return "".join(f"-- {line}{BREAK}" for line in (rule, *text.splitlines(), rule))


def _table_parts(table: str) -> list[str]:
    """`clinic.patients` is a table in a schema, and `"2024.q1"` is one name."""
    parts = next(csv.reader([table], delimiter="."), []) if table.isprintable() else []
    if not parts or not all(parts):
        raise NeuronkitError(f"{table!r} is not a table's name. Give NAME or SCHEMA.NAME.")
    return parts


def _check_width(width: int, dialect: Dialect) -> None:
    if width > MOST_COLUMNS and dialect != "duckdb":
        raise NeuronkitError(
            f"This model needs {width:,} values side by side, and a SELECT holds at most "
            f"{MOST_COLUMNS:,} in SQLite and fewer in PostgreSQL. Use --dialect duckdb."
        )
