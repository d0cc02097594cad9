"""A query as a chain of common table expressions, each of which reads the one before."""

import csv
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from neuronkit.core.columns import ColumnSpec, TextColumn
from neuronkit.core.errors import NeuronkitError
from neuronkit.export.layout import packed, wrapped
from neuronkit.export.spelling import Identifiers
from neuronkit.export.sql import reading as sql_cells
from neuronkit.export.sql.reading import BREAK, Dialect, indented, quoted, runs_in_sqlite
from neuronkit.export.steps import Step

ROW = "neuronkit_row"
# A SELECT can have 2,000 columns in SQLite, and a few more than ROOMY in PostgreSQL.
MOST_COLUMNS, ROOMY = 2000, 1600


class Stage(NamedTuple):
    name: str
    columns: list[str]
    remark: str = ""


def reading(
    specs: Sequence[ColumnSpec], names: Mapping[str, str], dialect: Dialect | None
) -> list[Stage]:
    """After the last of these stages, every cell is a double, a category's key or NULL."""
    passes = {
        names[spec.name]: _passes(spec, names[spec.name], dialect, 2 * len(specs) < ROOMY)
        for spec in specs
    }
    depth = max(map(len, passes.values()), default=1)
    return [
        Stage(
            "cells" if at == depth - 1 else "texts",
            [item for name, own in passes.items() for item in (own[at] if own[at:] else [name])],
            "Read each cell as the model does, whatever its type." * (at == 0),
        )
        for at in range(depth)
    ]


def _passes(spec: ColumnSpec, name: str, dialect: Dialect | None, roomy: bool) -> list[list[str]]:
    # Without the table's name, SQLite takes a misspelt "column" for a piece of text.
    cell = "the_table." + quoted(spec.name, '"')
    if isinstance(spec, TextColumn):
        return [
            [f"{text} AS {name}"] for text in sql_cells.read_category(spec, cell, name, dialect)
        ]
    if not roomy:
        return [
            [f"{sql_cells.read_number(spec, cell, sql_cells.as_text(cell), dialect)} AS {name}"]
        ]
    text = name.removesuffix("cell") + "text"
    return [
        [f"{sql_cells.as_text(cell)} AS {text}", f"{cell} AS {name}"],
        [f"{sql_cells.read_number(spec, name, text, dialect)} AS {name}"],
    ]


def arithmetic(cells: list[str], steps: list[Step], answers: list[Step]) -> list[Stage]:
    """Each step comes as early as it can, and is carried along until it is last read."""
    levels = dict.fromkeys(cells, 0)
    for step in steps:
        levels[step.name] = 1 + max((levels.get(name, 0) for name in step.reads), default=0)
    by_level: list[list[Step]] = [[] for _ in range(max(levels.values()))]
    for step in steps:
        by_level[levels[step.name] - 1].append(step)
    stages = [Stage("answers", list(map(_column, answers)))]
    wanted = {name for step in answers for name in step.reads if name in levels}
    for own in reversed(by_level):
        wanted -= {step.name for step in own}
        role = own[0].name.rpartition("_")[2]
        stages.append(Stage(_STAGE_NAMES.get(role, role), [*map(_column, own), *sorted(wanted)]))
        wanted |= {name for step in own for name in step.reads if name in levels}
    return [stages[-1]._replace(remark="The model itself."), *stages[-2::-1]]


_STAGE_NAMES = {"in": "inputs", "out": "outputs", "sum": "sums", "margin": "margins"}


def _column(step: Step) -> str:
    lines = step.expression.split(BREAK)
    lines = [line if "'" in line or len(line) < 90 else _wrapped(line) for line in lines]
    return f"{BREAK.join(lines)} AS {step.name}"


def _wrapped(line: str) -> str:
    indent = line[: -len(line.lstrip())]
    return indent + f"{BREAK}  {indent}".join(wrapped(line))


def query(
    stages: list[Stage],
    added: Mapping[str, str],
    table: str,
    dialect: Dialect | None,
    *,
    keeps_rows: bool,
) -> str:
    """`added` gives the title of each column of the last stage."""
    _check_width(max(len(stage.columns) for stage in stages) + keeps_rows, dialect)
    parts = _table_parts(table)
    source = ".".join(quoted(part, '"') for part in parts)
    names = Identifiers(parts[-1].lower())  # A stage of the same name would hide the table.
    spellings, numbered = names.make("spellings", "{}"), names.make("numbered", "{}")
    clauses = [_clause(f"{spellings} AS", sql_cells.spellings(), "")] * runs_in_sqlite(dialect)
    row = f"the_table AS {ROW}"
    if keeps_rows and runs_in_sqlite(dialect):
        # SQLite cannot carry a whole row as one value, so its results are joined back by number.
        numbering = [f"row_number() OVER () AS {ROW}", "*"]
        clauses.append(_clause(f"{numbered} AS MATERIALIZED", numbering, f"FROM {source}"))
        source, row = numbered, f"the_table.{ROW}"
    before = f"{source} AS the_table"
    for stage in stages:
        name = names.make(stage.name, "{}")
        spelt = runs_in_sqlite(dialect) and any("spelling." in one for one in stage.columns)
        tables = f"FROM {before}" + f", {spellings} AS spelling" * spelt
        # Unfenced, a stage is copied into each place that reads it, and that multiplies.
        opening = f"-- {stage.remark}{BREAK}" * bool(stage.remark) + f"{name} AS"
        opening += " MATERIALIZED" * runs_in_sqlite(dialect)
        tables += " OFFSET 0" * (dialect == "postgresql")
        clauses.append(_clause(opening, [row] * keeps_rows + stage.columns or ["1"], tables))
        before, row = name, ROW
    columns = [f"{before}.{name} AS " + quoted(title, '"') for name, title in added.items()]
    if keeps_rows and runs_in_sqlite(dialect):
        join = f"FROM {numbered} JOIN {before} USING ({ROW}){BREAK}ORDER BY {numbered}.{ROW}"
        final = _select([f"{numbered}.*", *columns], join)
    else:
        whole_row = f"({ROW}).*" if dialect == "postgresql" else f"{ROW}.*"
        final = _select([whole_row] * keeps_rows + columns, f"FROM {before}")
    text = f"WITH{BREAK}" + f",{BREAK * 2}".join(clauses) + f"{BREAK * 2}{final};{BREAK}"
    return text.replace(BREAK, "\n")


def _clause(opening: str, columns: list[str], tables: str) -> str:
    return f"{opening} ({indented(BREAK + _select(columns, tables))}{BREAK})"


def _select(columns: list[str], tables: str) -> str:
    carried = packed((f"{column}," for column in columns[1:] if column.isidentifier()), 88)
    lines = [f"{column}," for column in columns[1:] if not column.isidentifier()]
    listing = BREAK.join([f"{columns[0]},", *carried, *lines])[:-1]
    return f"SELECT{indented(BREAK + listing)}{BREAK if tables else ''}{tables}"


def _table_parts(table: str) -> list[str]:
    """`clinic.patients` is a table in a schema, and `"2024.q1"` is one name."""
    parts = next(csv.reader([table], delimiter="."), []) if table.isprintable() else []
    if not parts or not all(parts):
        raise NeuronkitError(f"{table!r} is not a table's name. Give NAME or SCHEMA.NAME.")
    return parts


def _check_width(width: int, dialect: Dialect | None) -> None:
    if width > MOST_COLUMNS and dialect != "duckdb":
        raise NeuronkitError(
            f"This model needs {width:,} values side by side, and a SELECT holds at most "
            f"{MOST_COLUMNS:,} in SQLite and fewer in PostgreSQL. Use --dialect duckdb."
        )
