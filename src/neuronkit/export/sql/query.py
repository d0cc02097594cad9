"""One SELECT that scores a table where it lives, in SQLite, DuckDB or PostgreSQL."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, count
from typing import cast

from neuronkit.core.columns import ColumnSpec, TextColumn
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.inputs import Inputs
from neuronkit.core.naming import find_name
from neuronkit.core.network import Network
from neuronkit.core.readout import LabelValue
from neuronkit.export import cells
from neuronkit.export.header import header_lines
from neuronkit.export.lookups import unanswerable
from neuronkit.export.results import labels_of, result_steps
from neuronkit.export.spelling import Identifiers
from neuronkit.export.sql.assembly import ROW, assembled
from neuronkit.export.sql.reading import Dialect, runs_in_sqlite
from neuronkit.export.sql.stages import MOST_COLUMNS, ROOMY, model_stages, reading_stages
from neuronkit.export.sql.text import as_double, case, number, one_of, quoted
from neuronkit.export.steps import Arithmetic, Step, has_whole_points
from neuronkit.export.syntax import Case, Syntax

_ENGINES = {
    "portable": "SQLite 3.38, DuckDB 1.0 and PostgreSQL 12",
    "sqlite": "SQLite 3.35",
    "duckdb": "DuckDB 1.0",
    "postgresql": "PostgreSQL 12",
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


class _Sql(Syntax):
    AND, OR, EQUAL = " AND ", " OR ", "="
    ABSOLUTE = "abs({})"

    def __init__(self, network: Network) -> None:
        names = Identifiers()
        self.names = {name: names.make(name, "{}_cell") for name in network.inputs.specs}
        self.labels = labels_of(network)

    def cell(self, spec: ColumnSpec) -> str:
        return self.names[spec.name]

    def is_blank(self, spec: ColumnSpec) -> str:
        return f"{self.cell(spec)} IS NULL"

    def among(self, spec: TextColumn, codes: Sequence[int]) -> str:
        chosen, known = set(codes), cells.category_codes(spec)
        keys = (cells.folded(key) for key, code in known.items() if code in chosen)
        return one_of(self.cell(spec), keys)

    def label(self, position: int) -> str:
        label: LabelValue = self.labels[position]
        types = set(map(type, self.labels))
        if types == {bool}:
            return str(label).upper()
        if types == {int}:
            return str(label)
        return as_double(self.number(float(label))) if types <= {int, float} else quoted(str(label))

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


def to_sql(network: Network, *, table: str = "data", dialect: str | None = None) -> str:
    engine = cast(Dialect, find_name(dialect or "portable", _ENGINES, "dialect"))
    if engine != "postgresql":
        _require_distinct_names(network.inputs)
    syntax = _Sql(network)
    arithmetic = Arithmetic(network, syntax)
    results = result_steps(
        arithmetic, arithmetic.write_out(name_inputs=len(network.inputs) < ROOMY)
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
        reading_stages(network.inputs.columns, syntax.names, engine),
        model_stages(list(syntax.names.values()), steps, last),
        {
            title: f"CASE WHEN NOT answer.{too_blank} THEN answer.{name} END"
            for name, title in _titles(network, results).items()
        },
        table,
        engine,
        keeps_rows=keeps_rows,
    )
    header = header_lines(
        network, (step.title for step in results), *_usage(table, engine, keeps_rows)
    )
    return "".join(f"-- {line}".rstrip() + "\n" for line in header) + f"\n{query}"


def _require_distinct_names(inputs: Inputs) -> None:
    """SQLite and DuckDB would silently read one column for another, ASCII letter case aside."""
    first_of = {name.encode().lower(): name for name in reversed(inputs.order)}
    for name in inputs.specs:
        if (first := first_of[name.encode().lower()]) != name:
            raise NeuronkitError(
                f'SQLite and DuckDB take the columns "{first}" and "{name}" for one. '
                "Rename one of them, or use --dialect postgresql."
            )


def _titles(network: Network, results: list[Step]) -> dict[str, str]:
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
