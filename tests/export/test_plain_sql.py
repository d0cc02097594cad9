"""The plain query is run on four engines, and parsed in the dialects that have none here."""

import sqlite3
from contextlib import closing
from decimal import Decimal

import duckdb
import pytest
import sqlglot
from export.models import AT_ONCE, rows_for, single
from export.oracle import own_results
from sqlglot import exp

from neuronkit.core.columns import TextColumn
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.features import OneOf
from neuronkit.export.formats import export
from neuronkit.export.sql.query import PLAIN_DIALECTS

CARDS = ["scorecard", "lenders_card", "edited_card", "checklist", "awkward_card", "genotypes"]
CARDS += ["graded_card", "number_card", "number_card_without_table", "survival_card"]


class Database:
    def __init__(self, engine, cursor, dialect):
        self.engine, self.cursor, self.dialect = engine, cursor, dialect

    def score(self, network, rows, types, **options):
        mark = "`" if self.engine == "mariadb" else '"'
        names = (mark + name.replace(mark, mark * 2) + mark for name in types)
        columns = ", ".join(map(" ".join, zip(names, types.values(), strict=True)))
        self.cursor.execute("DROP TABLE IF EXISTS data")
        self.cursor.execute(f"CREATE TABLE data (line INTEGER, {columns})")
        slots = ", ".join(["?" if self.engine in ("sqlite", "duckdb") else "%s"] * (len(types) + 1))
        values = [[at, *(row[name] for name in types)] for at, row in enumerate(rows)]
        self.cursor.executemany(f"INSERT INTO data VALUES ({slots})", values)
        self.cursor.execute(export(network, "sql", plain=True, dialect=self.dialect, **options))
        headings = [column[0] for column in self.cursor.description]
        found = [
            dict(zip(headings, map(_plain, row), strict=True)) for row in self.cursor.fetchall()
        ]
        return sorted(found, key=lambda row: row["line"])


def _plain(value):
    return float(value) if isinstance(value, Decimal) else value


@pytest.fixture(
    scope="module",
    params=["sqlite", "duckdb", "postgresql", "mariadb", "sqlite-", "duckdb-", "postgresql-"],
)
def database(request):
    """A dash stands for the query with no dialect."""
    engine = request.param.rstrip("-")
    dialect = engine if engine == request.param else None
    if engine in ("postgresql", "mariadb"):
        yield Database(engine, request.getfixturevalue(engine).cursor(), dialect)
        return
    with closing(sqlite3.connect(":memory:") if engine == "sqlite" else duckdb.connect()) as own:
        yield Database(engine, own.cursor(), dialect)


@pytest.mark.parametrize("name", CARDS)
def test_gives_the_models_own_results_and_reasons(database, name):
    network = AT_ONCE[name]
    rows = rows_for(network, 40)
    types = {
        spec.name: "TEXT" if isinstance(spec, TextColumn) else "DOUBLE PRECISION"
        for spec in network.inputs.columns
    }
    found = database.score(network, rows, types, reasons=2)
    reasons = network.reasons({name: [row[name] for row in rows] for name in rows[0]}, 2).tolist()
    for row, own, why in zip(found, own_results(network, rows), reasons, strict=True):
        row["total"] = row.get("total_2", row["total"])
        assert row.get("prediction") == (own and own.get("prediction"))
        for name in (output.name for output in network.outputs if output.name != "prediction"):
            assert row[name] == (own and pytest.approx(own[name], rel=1e-5))
        assert [row["reason_1"], row["reason_2"]] == why


def test_a_cell_of_several_answers(database):
    tick = TextColumn(
        "q: 2", ("no", "yes"), tick=True, listed_in="q", answer="2", blank_is_answer=True
    )
    card = single([tick], [(OneOf("q: 2", ("yes",)), 1)], 1, kind="checklist")
    rows = [{"q": cell} for cell in ("2", "1,2", "2; 3", "12", "1,20", None)]
    assert [row["total"] for row in database.score(card, rows, {"q": "TEXT"})] == [1, 1, 1, 0, 0, 0]


def test_codes_booleans_and_untidy_text(database):
    columns = [
        TextColumn("grade", ("1", "2", "10")),
        TextColumn("owner", ("no", "yes")),
        TextColumn("ward", ("ICU", "North"), missing=("Withheld",)),
    ]
    lines = [(OneOf("grade", ("2", "10")), 1), (OneOf("owner", ("yes",)), 2)]
    lines += [(OneOf("ward", ("ICU",)), 4), (OneOf("ward", (), blank=True), 8)]
    types = {"grade": "INTEGER", "owner": "BOOLEAN", "ward": "VARCHAR(20)"}
    cells = [(10, True, " icu "), (1, False, "withheld"), (2, None, ""), (None, True, "NORTH")]
    rows = [dict(zip(types, row, strict=True)) for row in [*cells, (None, None, " ")]]
    found = database.score(single(columns, lines, 5, kind="checklist"), rows, types)
    assert [row["total"] for row in found] == [7, 8, 9, 2, None]


def test_a_view_over_it_finds_one_row_by_its_key():
    network = AT_ONCE["lenders_card"]
    columns = ", ".join(f'"{name}"' for name in network.inputs.specs)
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE data (id INTEGER PRIMARY KEY, {columns})")
        database.execute(f"CREATE VIEW scored AS {export(network, 'sql', plain=True, reasons=3)}")
        plan = database.execute("EXPLAIN QUERY PLAN SELECT * FROM scored WHERE id = 7").fetchall()
    assert [step[-1] for step in plan] == ["SEARCH t USING INTEGER PRIMARY KEY (rowid=?)"]


@pytest.mark.parametrize("dialect", ["sqlserver", "bigquery", "snowflake", "spark", "oracle"])
def test_other_dialects_parse_and_keep_the_users_text(dialect):
    network = AT_ONCE["awkward_card"]
    query = export(network, "sql", plain=True, dialect=dialect, reasons=1, table="bank.loans")
    tree = sqlglot.parse_one(query, read=PLAIN_DIALECTS[dialect])
    texts = {node.name for node in tree.find_all(exp.Literal, exp.National)}
    assert {*network.readout.labels, *network.inputs.specs} <= texts
    spelt = {"oracle": '"BANK"."LOANS" t', "sqlserver": "N'Größe É'", "bigquery": "`bank`.`loans`"}
    assert spelt.get(dialect, "") in query


def test_says_what_it_cannot_do():
    with pytest.raises(NeuronkitError, match="Plain SQL is for a card"):
        export(AT_ONCE["perceptron"], "sql", plain=True)
    with pytest.raises(NeuronkitError, match="Only plain SQL has the mysql dialect"):
        export(AT_ONCE["scorecard"], "sql", dialect="mysql")
    with pytest.raises(NeuronkitError, match='Did you mean "snowflake"'):
        export(AT_ONCE["scorecard"], "sql", plain=True, dialect="snowflak")
