import json
import re
import sqlite3
from contextlib import closing
from itertools import product

import duckdb
import psycopg
import pytest
from export.models import AT_ONCE, LARGE, layered, rows_for, single
from export.oracle import as_people_type, assert_agrees, own_results

from neuronkit.core.columns import NumberColumn, TextColumn
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.features import Band, OneOf
from neuronkit.core.inputs import Inputs
from neuronkit.core.readout import Label, Quantity
from neuronkit.export.formats import export
from neuronkit.export.sql.cleaning import _is_plain_number
from neuronkit.export.sql.pieces import BREAK

ENGINES = ("sqlite", "duckdb", "postgresql")
ERRORS = (sqlite3.Error, duckdb.Error, psycopg.Error)


def quoted(text, mark):
    return mark + text.replace(mark, mark * 2) + mark


class Database:
    def __init__(self, engine, connection, dialect):
        self.engine, self.connection, self.dialect = engine, connection, dialect

    def load(self, rows, types, table="data"):
        self.connection.execute(f"DROP TABLE IF EXISTS {table}")
        columns = ", ".join(f"{quoted(name, chr(34))} {types[name]}" for name in rows[0])
        self.connection.execute(f"CREATE TABLE {table} ({columns})")
        if self.engine == "sqlite":
            insert = f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})"
            self.connection.executemany(insert, [list(row.values()) for row in rows])
            return
        lines = (
            ", ".join("NULL" if cell is None else quoted(str(cell), "'") for cell in row.values())
            for row in rows
        )
        self.connection.execute(f"INSERT INTO {table} VALUES ({'), ('.join(lines)})")

    def score(self, network, **options):
        query = export(network, "sql", dialect=self.dialect, **options)
        cursor = self.connection.execute(query)
        return [column[0] for column in cursor.description], cursor.fetchall()

    def check(self, network, rows, types, **options):
        self.load(rows, types, **options)
        _, found = self.score(network, **options)
        width = len(next(filter(None, own_results(network, rows))))
        results = [None if set(row[-width:]) == {None} else row[-width:] for row in found]
        labels = getattr(network.readout, "labels", ())
        mixed = len(set(map(type, labels))) > 1
        assert_agrees(network, rows, results, label=str if mixed else lambda label: label)


@pytest.fixture(
    scope="module",
    params=[(engine, dialect) for engine in ENGINES for dialect in (None, engine)],
    ids=lambda param: param[0] + ("" if param[1] else "-portable"),
)
def database(request):
    engine, dialect = request.param
    if engine == "postgresql":
        yield Database(engine, request.getfixturevalue("postgresql"), dialect)
        return
    connection = sqlite3.connect(":memory:") if engine == "sqlite" else duckdb.connect()
    yield Database(engine, connection, dialect)
    connection.close()


def natural_types(network):
    text = {spec.name for spec in network.inputs.columns if isinstance(spec, TextColumn)}
    return {name: "TEXT" if name in text else "DOUBLE PRECISION" for name in network.inputs.order}


@pytest.mark.parametrize("name", AT_ONCE)
def test_gives_the_models_own_results(database, name):
    network = AT_ONCE[name]
    database.check(network, rows_for(network, 60), natural_types(network))


@pytest.mark.parametrize("name", ["scorecard", "checklist", "awkward_card", "mlp_regression"])
def test_reads_a_table_loaded_as_text(database, name):
    network = AT_ONCE[name]
    rows = as_people_type(rows_for(network, 60))
    database.check(network, rows, dict.fromkeys(rows[0], "TEXT"))


@pytest.mark.parametrize("name", ["lenders_card", "edited_card", "awkward_card"])
def test_reasons(database, name):
    network = AT_ONCE[name]
    rows = rows_for(network, 20)
    database.load(rows, natural_types(network))
    names, found = database.score(network, reasons=3)
    assert names[-3:] == ["reason_1", "reason_2", "reason_3"]
    expected = network.reasons({name: [row[name] for row in rows] for name in rows[0]})
    assert [list(row[-3:]) for row in found] == expected.tolist()


def test_reads_integers_reals_booleans_and_declared_blanks(database):
    types = {"age": "INTEGER", "Blood sugar": "REAL", "region": "VARCHAR(20)"}
    types |= {"smoker": "BOOLEAN", "class": "NUMERIC(5, 2)"}
    rows = [
        (50, 0.7, "Withheld", True, 1.0),
        (49, 6.35, "na", False, 2.5),
        (65, 999.0, "none", None, 10),
        (None, 0.8, "n/a", True, None),
    ]
    database.check(
        AT_ONCE["scorecard"], [dict(zip(types, row, strict=True)) for row in rows], types
    )


def test_booleans_are_bits(database):
    network = AT_ONCE["logic"]
    rows = [{name: bool(bit) for name, bit in row.items()} for row in rows_for(network, 9)]
    types = dict.fromkeys(rows[0], "BOOLEAN")
    if (database.engine, database.dialect) == ("postgresql", None):
        with pytest.raises(psycopg.Error, match="cannot cast type boolean"):
            database.check(network, rows, types)
    else:
        database.check(network, rows, types)


AGE = single([NumberColumn("age", 0, 99)], [(Band("age", at_least=5), 1)], 1, kind="checklist")
NOT_NUMBERS = "4O|12 kg|1,5|1.2.3|1..2|--5|+-5|2020-01-05|e5|1e|1e+|5-|+|-.|0x10|inf|1_0"
NOT_NUMBERS += "|%|yes|inf0|1e1e1|1 2|0b1|1d5|.e5|..5|.-5|5e1.0|9z|x5|5x|1e--1|- or --"


def test_a_cell_that_is_no_number_is_an_error(database):
    for text in NOT_NUMBERS.split("|"):
        database.load([{"age": "7"}, {"age": text}], {"age": "TEXT"})
        with pytest.raises(ERRORS) as error:
            database.score(AGE)
        if database.dialect:
            assert f"Not a number in age: {text.lower()}" in str(error.value)


def test_every_plain_spelling_of_a_number(database):
    texts = ["7", "+7", "-7", "7.", ".7", "-.7e2", "07", "0.7E+1", "70e-1", "unknown", "\\N"]
    database.check(AGE, [{"age": text} for text in texts], {"age": "TEXT"})


def test_a_misspelt_column_is_an_error(database):
    for network, name in ((AGE, "agee"), (_colour(), "color")):
        database.load([{name: "7"}], {name: "TEXT"})
        with pytest.raises(ERRORS, match=r"(?i)column"):
            database.score(network)


def _colour():
    known = TextColumn("colour", ("café noir", "a b"))
    return single([known], [(OneOf("colour", known.categories), 1)], 1, kind="checklist")


def test_categories_that_are_nearly_known(database):
    texts = ["cafe\u0301 NOIR", "\ufeffCAFÉ \r\n noir", "cafe noir", "ab", "a~ b", "a ~b", "a_b"]
    texts += ["A\u3000B", "a\u202f b"]
    database.check(_colour(), [{"colour": text} for text in texts], {"colour": "TEXT"})


def test_invisible_marks_do_not_count_in_a_single_word(database):
    known = TextColumn("code", ("a1", "b2"))
    card = single([known], [(OneOf("code", ("a1",)), 1)], 1, kind="checklist")
    texts = ["\ufeffA1\r", "a\u200b1", "\u00a0 a1\t", "a 1", "\u3000", "\t?", "na or nan", "na|nan"]
    database.check(card, [{"code": text} for text in texts], {"code": "TEXT"})


@pytest.mark.parametrize("dialect", [None, *ENGINES])
def test_every_character_of_the_query_can_be_seen(dialect):
    query = export(AT_ONCE["scorecard"], "sql", dialect=dialect)
    for line in query.split("\n"):
        assert line.isprintable()
        assert line.startswith("--") or line.count("'") % 2 == 0


@pytest.mark.parametrize("table", ["cells", "numbered", "spellings", "answer", '"Q1. results"'])
def test_keeps_the_tables_columns_whatever_they_are_called(database, table):
    row = {"total": 99, "tab": 1, "source": 2, "age_cell": 0, "blanks": 3, "age": 7}
    database.load([row], dict.fromkeys(row, "INTEGER"), table)
    names, found = database.score(AGE, table=table)
    numbered = database.dialect in (None, "sqlite")
    assert names[:-1] == ["neuronkit_row"] * numbered + [*row, "prediction"]
    assert list(found[0]) == [1] * numbered + [*row.values(), "yes", 1]


def test_a_result_never_takes_the_name_of_a_training_column(database):
    network = single([NumberColumn("Total")], [(Band("Total", at_least=5), 3)], 1)
    database.load([{"Total": 7}], {"Total": "INTEGER"})
    names, found = database.score(network)
    assert dict(zip(names[-3:], found[0][-3:], strict=True)) == {
        "Total": 7,
        "prediction": "yes",
        "total_2": 3,
    }


def test_two_thousand_weights_of_categories(database):
    network = LARGE["many_categories"]
    database.check(network, rows_for(network, 5), natural_types(network))


def test_a_postgresql_database_with_no_encoding(postgresql):
    postgresql.execute("CREATE DATABASE plain ENCODING 'SQL_ASCII' TEMPLATE template0")
    known = TextColumn("place", ("città", "sea"))
    card = single([known], [(OneOf("place", known.categories), 1)], 1, kind="checklist")
    rows = [{"place": text} for text in ("città", " SEA\r", "land", "?")]
    with psycopg.connect(postgresql.info.dsn, dbname="plain", autocommit=True) as connection:
        Database("postgresql", connection, None).check(card, rows, {"place": "TEXT"})
        with pytest.raises(psycopg.Error, match="SQL_ASCII"):
            Database("postgresql", connection, "postgresql").score(card)


@pytest.mark.parametrize("dialect", [None, "postgresql"])
def test_postgresql_collations_change_no_answer(postgresql, dialect):
    name = f"turkish_{dialect}".lower()
    postgresql.execute(
        f"CREATE DATABASE {name} LOCALE_PROVIDER icu ICU_LOCALE 'tr' TEMPLATE template0"
    )
    columns = [TextColumn("ward", ("ICU", "café", "Iş\u0131k", "clinic")), NumberColumn("age")]
    lines = [(OneOf("ward", (ward,)), 2**at) for at, ward in enumerate(columns[0].categories)]
    card = single(columns, [*lines, (Band("age", at_least=5), 16)], 1, kind="checklist")
    wards = ("ICU", "icu", "CLINIC", "CAFÉ", "cafe", "Iş\u0131k", "#DIV/0!")
    rows = [{"ward": ward, "age": age} for ward in wards for age in ("7", "#DIV/0!", "1E0")]
    with psycopg.connect(postgresql.info.dsn, dbname=name, autocommit=True) as connection:
        connection.execute(
            "CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level1', "
            "deterministic = false)"
        )
        for kind in ("TEXT", "TEXT COLLATE blind"):
            Database("postgresql", connection, dialect).check(
                card, rows, dict.fromkeys(rows[0], kind)
            )


def test_a_number_too_large_for_a_double_is_an_error(database):
    for text in ("1e999", "-1e999", "9" * 400):
        database.load([{"age": text}], {"age": "TEXT"})
        with pytest.raises(ERRORS):
            database.score(AGE)
    database.check(AGE, [{"age": "1e308"}, {"age": "-1e308"}], {"age": "TEXT"})


def test_two_thousand_columns():
    network = LARGE["wide"]
    database = Database("sqlite", sqlite3.connect(":memory:"), None)
    database.check(network, rows_for(network, 5), natural_types(network))
    database.connection.close()


def test_says_what_it_cannot_do():
    too_wide = layered(Inputs.numbers(1), [2100, 1], ["relu", "identity"], Quantity("y"))
    with pytest.raises(NeuronkitError, match=r"at most 2,000 .* dialect='duckdb'"):
        export(too_wide, "sql")
    with pytest.raises(NeuronkitError, match='Did you mean "postgresql"'):
        export(AGE, "sql", dialect="postgres")
    with pytest.raises(NeuronkitError, match="not a table's name"):
        export(AGE, "sql", table="")
    twins = layered(Inputs.numbers(["a", "A"]), [1], ["identity"], Quantity("y"))
    with pytest.raises(NeuronkitError, match='"a" and "A" for one'):
        export(twins, "sql")
    with pytest.raises(NeuronkitError, match="NUL"):
        export(layered(Inputs.numbers(1), [1], ["step"], Label("y", ("a", "b\0"))), "sql")


def test_sqlite_takes_exactly_the_plain_numbers():
    texts = ["".join(text) for size in range(6) for text in product("09.e+- x", repeat=size)]
    plain = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?")
    with closing(sqlite3.connect(":memory:")) as database:
        query = f"SELECT value FROM json_each(?) WHERE {_is_plain_number('value')}"
        taken = database.execute(query.replace(BREAK, " "), [json.dumps(texts)]).fetchall()
    assert [text for (text,) in taken] == list(filter(plain.fullmatch, texts))
