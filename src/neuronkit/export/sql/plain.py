"""A card as a bare CASE query on typed columns, short enough to review, in many dialects."""

import re
from collections.abc import Sequence

import sqlglot
from sqlglot import exp

from neuronkit.core.columns import ColumnSpec, NumberColumn, TextColumn
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.features import Number
from neuronkit.core.naming import ANSWER_SEPARATORS, category_key, find_name, number_text
from neuronkit.core.network import Network
from neuronkit.explain.text import rounded
from neuronkit.export import cell_rules
from neuronkit.export.header import blank_rule, comment_lines, opening
from neuronkit.export.sql.pieces import BREAK, case, commented, quoted, quoted_name
from neuronkit.export.sql.query import PLAIN_DIALECTS, SqlSyntax, result_titles, table_parts
from neuronkit.export.steps import Arithmetic, Step, Units, result_steps, unanswerable
from neuronkit.export.syntax import Identifiers
from neuronkit.tables.cells import TRUTH

_EXPECTS = (
    "Numbers must be in columns of integers, decimals or doubles. A blank must be NULL, or '' in "
    "text. Spaces at the ends do not count in categories, nor does letter case under LOWER. "
    "Risks are given to six digits."
)
# These store a name that was not quoted in capitals, and then only match it so.
_CAPITALS = ("oracle", "snowflake")
# The usual collations of these ignore letter case.
_WITH_CASE = {"mysql": "CAST({} AS BINARY)", "tsql": "{} COLLATE Latin1_General_BIN2"}
_NUMERAL = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")


class _Plain(SqlSyntax):
    """Written as PostgreSQL, which sqlglot then translates."""

    engine = ""

    def cell(self, spec: ColumnSpec) -> str:
        return f"t.{quoted_name(spec.header)}"

    def is_blank(self, spec: ColumnSpec) -> str:
        tests = [f"{self.cell(spec)} IS NULL"]
        if isinstance(spec, NumberColumn):
            tests += [
                f"{self.cell(spec)} = {self.number(n)}" for n in cell_rules.blank_numbers(spec)
            ]
        elif _is_coded(spec):
            tests += [f"{self.cell(spec)} = {n}" for n in spec.missing if _NUMERAL.fullmatch(n)]
        else:
            tests.append(self._text_in(spec, ["", *spec.missing]))
        return f"({self.any_of(tests)})" if tests[1:] else tests[0]

    def among(self, spec: TextColumn, codes: Sequence[int]) -> str:
        if spec.listed_in:
            answers = f"',' || LOWER({self.cell(spec)}) || ','"
            for old in (*ANSWER_SEPARATORS[1:], ", "):
                answers = f"REPLACE({answers}, {quoted(old)}, ',')"
            # Engines share no function that finds one text in another.
            without = f"REPLACE({answers}, {quoted(f',{spec.answer.lower()},')}, ',')"
            return self.any_of([f"{without} {'<>' if code else '='} {answers}" for code in codes])
        names = [spec.categories[code] for code in codes]
        if _is_coded(spec):
            return f"{self.cell(spec)} IN ({', '.join(names)})"
        if _is_yes_or_no(spec):
            names = [key for key, code in cell_rules.category_codes(spec).items() if code in codes]
        exact = [name for name in names if category_key(name) in spec.cased]
        if not exact:
            return self._text_in(spec, names)
        cell = _WITH_CASE.get(self.engine, "{}").format(f"TRIM({self.cell(spec)})")
        tests = [f"{cell} IN ({', '.join(map(quoted, exact))})"]
        if others := [name for name in names if name not in exact]:
            return f"({self.any_of([*tests, self._text_in(spec, others)])})"
        return tests[0]

    def _text_in(self, spec: TextColumn, names: Sequence[str]) -> str:
        cell = f"CAST({self.cell(spec)} AS VARCHAR(99))" if _is_yes_or_no(spec) else self.cell(spec)
        spellings = [quoted(name.lower()) for name in names]
        # Engines and locales differ on the small forms of these, so the database is asked for its.
        spellings += [
            f"LOWER({quoted(name)})"
            for name in names
            if any(letter == "I" or (letter.isupper() and not letter.isascii()) for letter in name)
        ]
        test = f"IN ({', '.join(spellings)})" if spellings[1:] else f"= {spellings[0]}"
        return f"LOWER(TRIM({cell})) {test}"

    def table_entry(self, value: float) -> str:
        return number_text(rounded(value))

    def label(self, position: int) -> str:
        label = self.labels[position]
        return self.number(label) if isinstance(label, float) else super().label(position)


def _is_coded(spec: TextColumn) -> bool:
    """Categories such as 1, 2 and 10, which a typed table holds as numbers."""
    return all(map(_NUMERAL.fullmatch, spec.categories)) and bool(spec.categories)


def _is_yes_or_no(spec: TextColumn) -> bool:
    """A typed table may hold these as booleans, as bits or as words."""
    return TRUTH.keys() <= cell_rules.category_codes(spec).keys()


def plain_query(network: Network, table: str, dialect: str | None, reasons: int) -> str:
    """Each stage adds its columns in front of the last one's.

    If the table has a column of the same name, SQLite then reads the new one, and the rest object.
    """
    card = network.card
    if card is None or any(isinstance(feature, Number) for feature in network.inputs.features):
        raise NeuronkitError(
            f"Plain SQL is for a card of bands and categories. Leave out {setting('plain')}."
        )
    engine = PLAIN_DIALECTS[find_name(dialect, PLAIN_DIALECTS, "dialect")] if dialect else ""
    syntax = _Plain(network)
    syntax.engine = engine
    syntax.reserved = [name.lower() for name in network.inputs.order]
    arithmetic = Arithmetic(network, syntax)
    total = arithmetic.add_points(card)
    if not card.has_whole_points:
        total = f"ROUND({total}, 9)"
    if too_blank := unanswerable(network.inputs, syntax):
        total = case([(too_blank, "NULL")], total)
    stages = {"points": list(arithmetic.steps)}
    titles = result_titles(network, [Step("total", "", "total")])
    stages["totals"] = [Step(titles["total"], total)]
    results = result_steps(arithmetic, Units([titles["total"]], [], []), reasons)
    stages["ranks"] = [step for step in arithmetic.steps if step.name.endswith("_rank")]
    stages["totals"] += [step for step in arithmetic.steps if step.name.endswith("_lost")]
    titles = result_titles(network, results)
    answers = [
        f"{_if_answered(titles['total'], step.expression)} AS {quoted_name(titles[step.name])}"
        for step in results
        if step.name != "total"
    ]
    parts = table_parts(table)
    source, names, clauses = ".".join(map(quoted_name, parts)), Identifiers(parts[-1].lower()), []
    for stage, steps in stages.items():
        if steps:
            name = names.make(stage, "{}")
            columns = ", ".join(f"{step.expression} AS {step.name}" for step in steps)
            clauses.append(f"{name} AS (SELECT {columns}, t.* FROM {source} AS t)")
            source = name
    query = f"WITH {', '.join(clauses)} SELECT {', '.join(answers)}, t.* FROM {source} AS t"
    header = comment_lines([opening(network), [f"{_EXPECTS} {blank_rule(network)}"]])
    return f"{commented(header)}\n{_translated(query.replace(BREAK, ' '), engine)};\n"


def _if_answered(total: str, expression: str) -> str:
    """A first case for the row with no total, which would otherwise fall to the ELSE."""
    if expression.startswith("CASE"):
        return f"CASE WHEN {total} IS NULL THEN NULL {expression.removeprefix('CASE')}"
    return f"CASE WHEN {total} IS NOT NULL THEN {expression} END"


def _translated(query: str, engine: str) -> str:
    tree = sqlglot.parse_one(query, read="postgres")
    for name in tree.find_all(exp.Identifier):
        if (
            engine in _CAPITALS
            and name.quoted
            and re.fullmatch(r"[A-Za-z]\w*", name.name, re.ASCII)
        ):
            name.set("this", name.name.upper())
        # Older releases of sqlglot would indent a name's second line.
        name.set("this", name.name.replace("\n", sqlglot.Generator.SENTINEL_LINE_BREAK))
    for text in list(tree.find_all(exp.Literal)):
        # Without its N, SQL Server would put a literal in the database's code page.
        if engine == "tsql" and not text.name.isascii():
            text.replace(exp.National(this=text.name))
    for choice in tree.find_all(exp.If):
        choice.set("this", choice.this.unnest())
    laid_out: str = tree.sql(engine, pretty=True, unsupported_level=sqlglot.ErrorLevel.RAISE)
    if "\n" in query:
        return laid_out  # The break is inside a name, and must stay.
    laid_out = re.sub(r"\(\n +(.*)\n +\)", r"(\1)", laid_out)
    return re.sub(r"(?m)^( +WHEN .*)\n +(THEN .*)$", r"\1 \2", laid_out)
