"""One SELECT that scores a table where it lives, in SQLite, DuckDB or PostgreSQL."""

import csv
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, count
from typing import NamedTuple, cast

from neuronkit.core.columns import ColumnSpec, TextColumn
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.inputs import Inputs
from neuronkit.core.naming import find_name
from neuronkit.core.network import Network
from neuronkit.core.readout import LabelValue
from neuronkit.export import cell_rules
from neuronkit.export.header import header_lines
from neuronkit.export.sql.cleaning import (
    Dialect,
    as_text,
    read_category,
    read_number,
    runs_in_sqlite,
    spelling_table,
)
from neuronkit.export.sql.pieces import (
    BREAK,
    as_double,
    case,
    commented,
    indented,
    number,
    one_of,
    quoted,
    quoted_name,
    select,
)
from neuronkit.export.steps import Arithmetic, Step, has_whole_points, result_steps, unanswerable
from neuronkit.export.syntax import Case, Identifiers, Syntax, wrapped

_ENGINES = {
    "portable": "SQLite 3.38, DuckDB 1.0 and PostgreSQL 12",
    "sqlite": "SQLite 3.35",
    "duckdb": "DuckDB 1.0",
    "postgresql": "PostgreSQL 12",
}
# The names that sqlglot gives them.
PLAIN_DIALECTS = {
    "sqlite": "sqlite",
    "duckdb": "duckdb",
    "postgresql": "postgres",
    "mysql": "mysql",
    "mariadb": "mysql",
    "sqlserver": "tsql",
    "bigquery": "bigquery",
    "snowflake": "snowflake",
    "spark": "spark",
    "oracle": "oracle",
}
_CELLS = (
    "A column may have any type, text included. NULL, '', '?', 'NA' and the like are blank. "
    "Letter case and spacing do not count in categories. A cell that should be a number and is "
    "not stops the query"
)
_PORTABLE = (
    '; SQLite then says "integer overflow". Export with --dialect for a query that is quicker, '
    "names such a cell, and in PostgreSQL takes a boolean for a number."
)


class SqlSyntax(Syntax):
    AND, OR, EQUAL = " AND ", " OR ", "="
    ABSOLUTE = "abs({})"

    def __init__(self, network: Network) -> None:
        names = Identifiers()
        self.names = {name: names.make(name, "{}_cell") for name in network.inputs.specs}
        self.labels = network.readout.labels

    def cell(self, spec: ColumnSpec) -> str:
        return self.names[spec.name]

    def is_blank(self, spec: ColumnSpec) -> str:
        return f"{self.cell(spec)} IS NULL"

    def among(self, spec: TextColumn, codes: Sequence[int]) -> str:
        chosen, known = set(codes), cell_rules.category_codes(spec)
        keys = (cell_rules.folded(key) for key, code in known.items() if code in chosen)
        return one_of(self.cell(spec), keys)

    def label(self, position: int) -> str:
        label: LabelValue = self.labels[position]
        types = set(map(type, self.labels))
        if types == {bool}:
            return str(label).upper()
        if types == {int}:
            return str(label)
        return as_double(self.number(float(label))) if types <= {int, float} else quoted(str(label))

    def text(self, text: str | None) -> str:
        return "NULL" if text is None else quoted(text)

    def number(self, value: float) -> str:
        return number(value)

    def choose(self, cases: Sequence[Case], otherwise: str) -> str:
        return case(cases, otherwise)

    def bit(self, condition: str) -> str:
        return case([(condition, "1")], "0")

    def exp(self, exponent: str) -> str:
        """PostgreSQL makes an error of a result too small or too large to hold."""
        limits = [(f"{exponent} < -500", "-500"), (f"{exponent} > 500", "500")]
        return f"exp({case(limits, exponent)})"


def to_sql(
    network: Network,
    *,
    table: str = "data",
    dialect: str | None = None,
    plain: bool = False,
    reasons: int = 0,
) -> str:
    if plain:
        from neuronkit.export.sql.plain import plain_query

        if dialect != "postgresql":
            _require_distinct_names(network.inputs)
        return plain_query(network, table, dialect, reasons)
    if dialect and dialect.lower() in PLAIN_DIALECTS.keys() - _ENGINES.keys():
        raise NeuronkitError(
            f"Only plain SQL has the {dialect} dialect. Add {setting('plain', True)}."
        )
    engine = cast(Dialect, find_name(dialect or "portable", _ENGINES, "dialect"))
    if engine != "postgresql":
        _require_distinct_names(network.inputs)
    syntax = SqlSyntax(network)
    arithmetic = Arithmetic(network, syntax)
    results = result_steps(
        arithmetic, arithmetic.write_out(name_inputs=len(network.inputs) < ROOMY), reasons
    )
    too_blank = arithmetic.add("too", "blank", unanswerable(network.inputs, syntax) or "FALSE")
    last = [Step(too_blank, too_blank), *(_typed(network, step) for step in results)]
    steps = arithmetic.needed_for(step.expression for step in last)
    if any((layer.weights % 1).any() for layer in network.layers):
        # Each engine multiplies an integer by a decimal in its own way, so bits become doubles.
        steps = [
            replace(step, expression=as_double(step.expression)) if step.kind == "bit" else step
            for step in steps
        ]
    keeps_rows = len(network.inputs.columns) + len(results) < MOST_COLUMNS
    query = assembled(
        reading_stages(network.inputs, syntax.names, engine),
        model_stages(list(syntax.names.values()), steps, last),
        {
            title: f"CASE WHEN NOT answer.{too_blank} THEN answer.{name} END"
            for name, title in result_titles(network, results).items()
        },
        table,
        engine,
        keeps_rows=keeps_rows,
    )
    header = header_lines(
        network, (step.title for step in results), *_usage(table, engine, keeps_rows)
    )
    return f"{commented(header)}\n{query}"


def _require_distinct_names(inputs: Inputs) -> None:
    """SQLite and DuckDB would silently read one column for another, ASCII letter case aside."""
    first_of = {name.encode().lower(): name for name in reversed(inputs.order)}
    for name in (spec.header for spec in inputs.columns):
        if (first := first_of[name.encode().lower()]) != name:
            raise NeuronkitError(
                f'SQLite and DuckDB take the columns "{first}" and "{name}" for one. '
                f"Rename one of them, or use {setting('dialect', 'postgresql')}."
            )


def result_titles(network: Network, results: list[Step]) -> dict[str, str]:
    """A result is numbered if the training table had a column of its name, in any letter case."""
    taken, titles = {name.lower() for name in network.inputs.order}, {}
    for step in results:
        numbered = (f"{step.title}_{number}" for number in count(2))
        title = next(one for one in chain([step.title], numbered) if one.lower() not in taken)
        taken.add(title.lower())
        titles[step.name] = title
    return titles


def _typed(network: Network, result: Step) -> Step:
    if result.kind == "label" or (result.name == "total" and has_whole_points(network)):
        return result
    kind = "INTEGER" if result.kind == "bit" else "DOUBLE PRECISION"
    return replace(result, expression=f"CAST({result.expression} AS {kind})")


def _usage(table: str, dialect: Dialect, keeps_rows: bool) -> list[str]:
    if not keeps_rows:
        gives = "only the results, as there is no room for its own columns"
    elif runs_in_sqlite(dialect):
        gives = f"each row's number ({ROW}), its own columns and then the results"
    else:
        gives = "its own columns and then the results"
    return [
        f"Runs on {_ENGINES[dialect]}, or later. Reads the table {table} and returns {gives}.",
        _CELLS + (_PORTABLE if dialect == "portable" else "."),
    ]


# A SELECT can have 2,000 columns in SQLite, and a few more than ROOMY in PostgreSQL.
MOST_COLUMNS, ROOMY = 2000, 1600
# DuckDB takes 0.1 s to plan this many, and far longer for more. A number read in the wrong
# collation can only stop the query, so a wider portable one does without.
_MOST_SUBQUERIES = 64
_STAGE_NAMES = {"in": "inputs", "out": "outputs", "sum": "sums", "margin": "margins"}


class Stage(NamedTuple):
    name: str
    columns: list[str]


def reading_stages(inputs: Inputs, names: Mapping[str, str], dialect: Dialect) -> list[Stage]:
    """After the last of these, every cell is a double, a category's key or NULL."""
    passes = {
        names[spec.name]: _passes(spec, names[spec.name], dialect, inputs)
        for spec in inputs.columns
    }
    depth = max(map(len, passes.values()), default=1)
    return [
        Stage(
            "cells" if at == depth - 1 else "texts",
            [item for name, own in passes.items() for item in (own[at] if own[at:] else [name])],
        )
        for at in range(depth)
    ]


def _passes(spec: ColumnSpec, name: str, dialect: Dialect, inputs: Inputs) -> list[list[str]]:
    # Without the table's name, SQLite takes a misspelt "column" for a piece of text.
    cell = f"the_table.{quoted_name(spec.header)}"
    if isinstance(spec, TextColumn):
        passes = [[f"{text} AS {name}"] for text in read_category(spec, cell, name, dialect)]
        if not spec.cased:
            return passes
        cased = name.removesuffix("cell") + "cased"
        exact = read_category(spec, cell, cased, dialect, keep_case=True)
        for at, own in enumerate(passes):
            own.append(f"{exact[at]} AS {cased}" if exact[at:] else cased)
        is_cased = one_of(name, map(cell_rules.folded, spec.cased))
        return [*passes, [f"{case([(is_cased, cased)], name)} AS {name}"]]
    n_columns, ends = len(inputs.columns), cell_rules.end_cuts(spec, inputs)
    collated = dialect != "portable" or n_columns <= _MOST_SUBQUERIES
    lowered = f"lower(trim({as_text(cell, dialect, collated=collated)}))"
    if 2 * n_columns >= ROOMY:
        return [[f"{read_number(spec, cell, lowered, dialect, ends)} AS {name}"]]
    text = name.removesuffix("cell") + "text"
    return [
        [f"{lowered} AS {text}", f"{cell} AS {name}"],
        [f"{read_number(spec, name, text, dialect, ends)} AS {name}"],
    ]


def model_stages(cells: list[str], steps: list[Step], results: list[Step]) -> list[Stage]:
    """Each step comes as early as it can, and is carried along until it is last read."""
    levels = dict.fromkeys(cells, 0)
    for step in steps:
        levels[step.name] = 1 + max((levels.get(name, 0) for name in step.reads), default=0)
    by_level: list[list[Step]] = [[] for _ in range(max(levels.values()))]
    for step in steps:
        by_level[levels[step.name] - 1].append(step)
    stages = [Stage("results", list(map(_column, results)))]
    wanted = {name for step in results for name in step.reads if name in levels}
    for own in reversed(by_level):
        wanted -= {step.name for step in own}
        role = own[0].name.rpartition("_")[2]
        stages.append(Stage(_STAGE_NAMES.get(role, role), [*map(_column, own), *sorted(wanted)]))
        wanted |= {name for step in own for name in step.reads if name in levels}
    return stages[::-1]


def _column(step: Step) -> str:
    if step.expression == step.name:
        return step.name
    lines = step.expression.split(BREAK)
    lines = [line if "'" in line or len(line) < 90 else _wrapped(line) for line in lines]
    return f"{BREAK.join(lines)} AS {step.name}"


def _wrapped(line: str) -> str:
    indent = line[: -len(line.lstrip())]
    return indent + f"{BREAK}  {indent}".join(wrapped(line))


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
    parts = table_parts(table)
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
        tables = f"FROM {before}" + (f", {spellings} AS spelling" if _spellings_used(stage) else "")
        # Unfenced, a stage is copied into each place that reads it, and that multiplies.
        if dialect == "postgresql":
            tables += " OFFSET 0"
        body = select([row, *stage.columns] if keeps_rows else stage.columns or ["1"], tables)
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
    return f"{name} AS{' MATERIALIZED' if stored else ''} ({indented(BREAK + body)}{BREAK})"


def _banner(text: str) -> str:
    rule = "=" * 93
    return commented([rule, *text.splitlines(), rule])


def table_parts(table: str) -> list[str]:
    """`clinic.patients` is a table in a schema, and `"2024.q1"` is one name."""
    parts = next(csv.reader([table], delimiter="."), []) if table.isprintable() else []
    if not parts or not all(parts):
        raise NeuronkitError(f"{table!r} is not a table's name. Give NAME or SCHEMA.NAME.")
    return parts


def _check_width(width: int, dialect: Dialect) -> None:
    if width > MOST_COLUMNS and dialect != "duckdb":
        raise NeuronkitError(
            f"This model needs {width:,} values side by side, and a SELECT holds at most "
            f"{MOST_COLUMNS:,} in SQLite and fewer in PostgreSQL. "
            f"Use {setting('dialect', 'duckdb')}."
        )
