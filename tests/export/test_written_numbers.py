"""Percentages, limits, thousands marks and listed answers, in the exports that read text."""

import csv
import runpy
import sqlite3
from pathlib import Path

import duckdb
import psycopg
import pytest

from neuronkit import NeuronkitError, fit_table

DATA = Path(__file__).parent.parent / "faults" / "data"
ERRORS = (ValueError, sqlite3.Error, duckdb.Error, psycopg.Error)


def fitted(name):
    with (DATA / f"{name}.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    return fit_table(DATA / f"{name}.csv", list(rows[0])[-1], validate=False).network, rows


@pytest.fixture(params=["python", "sqlite", "duckdb", "postgresql", "sqlite-own", "duckdb-own"])
def predict(request, tmp_path):
    """Runs an export on rows of text."""
    engine, _, own = request.param.partition("-")

    def by_python(network, rows):
        network.export("python", tmp_path / "model.py")
        return list(map(runpy.run_path(tmp_path / "model.py")["predict"], rows))

    def by_sql(network, rows, **options):
        connect = {"sqlite": lambda: sqlite3.connect(":memory:"), "duckdb": duckdb.connect}
        database = connect.get(engine, lambda: request.getfixturevalue("postgresql"))()
        database.execute("DROP TABLE IF EXISTS data")
        database.execute(
            f"""CREATE TABLE data ({", ".join(f'"{name}" TEXT' for name in rows[0])})"""
        )
        lines = (", ".join(f"'{cell}'" for cell in row.values()) for row in rows)
        database.execute(f"INSERT INTO data VALUES ({'), ('.join(lines)})")
        cursor = database.execute(network.export("sql", dialect=engine if own else None, **options))
        place = [column[0] for column in cursor.description].index("prediction")
        return [row[place] for row in cursor.fetchall()]

    return by_python if engine == "python" else by_sql


@pytest.mark.parametrize("name", ["percent", "lab-limits", "infinite", "several-answers", "ticks"])
def test_the_training_file_gets_the_models_own_answers(name, predict):
    network, rows = fitted(name)
    expected = network.predict({key: [row[key] for row in rows] for key in rows[0]})
    assert predict(network, rows) == expected.tolist()


@pytest.mark.parametrize(
    ("name", "cell"), [("percent", {"utilisation": "5.0"}), ("lab-limits", {"d_dimer": "<3"})]
)
def test_what_the_model_refuses_is_refused(name, cell, predict):
    network, rows = fitted(name)
    with pytest.raises(ERRORS):
        predict(network, [rows[0] | cell])


def test_a_thousands_point_is_never_read_as_a_decimal_point(predict, tmp_path):
    rows = "".join(f"{n}.500,00;{'ab'[n > 10]}\n" for n in range(1, 21))
    (tmp_path / "t.csv").write_text(f"amount;kind\n{rows}")
    card = fit_table(tmp_path / "t.csv", "kind").network
    assert predict(card, [{"amount": "12500"}, {"amount": "12.5"}]) == ["b", "a"]
    try:
        found = predict(card, [{"amount": "12.500"}])
    except ERRORS:
        found = "refused"
    assert found in (["b"], "refused")


def test_plain_sql_reads_listed_answers():
    network, rows = fitted("several-answers")
    table = duckdb.read_csv(DATA / "several-answers.csv")
    found = table.query("data", network.export("sql", plain=True, dialect="duckdb"))
    expected = network.predict({key: [row[key] for row in rows] for key in rows[0]})
    assert [label for (label,) in found.select("prediction").fetchall()] == expected.tolist()


def test_a_cell_among_yes_and_no_is_read_whatever_the_other_rows_hold(predict):
    network = fit_table(
        {"smoker": ["yes", "no", "no"] * 20, "ill": ["b", "a", "a"] * 20}, "ill"
    ).network
    for cells in (["1", "0", "9"], ["yes", "1", "2"], ["Y", "N", "U"], ["1"]):
        expected = ["b" if cell in ("1", "yes", "Y") else "a" for cell in cells]
        assert network.predict({"smoker": cells}).tolist() == expected
        assert predict(network, [{"smoker": cell} for cell in cells]) == expected
    for cells in ([1, 2], ["F", "M"], [0, 1, 2, 3]):
        with pytest.raises(NeuronkitError, match=r'column "smoker": .* could mean either answer'):
            network.predict({"smoker": cells})
