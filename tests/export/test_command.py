import csv
import io
import runpy
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from export.models import AT_ONCE, IN_TIME

from neuronkit.core.errors import NeuronkitError
from neuronkit.export.formats import FORMATS, export


@pytest.fixture
def card(neuronkit):
    AT_ONCE["scorecard"].save("card.json")
    return "card.json"


@pytest.mark.parametrize("to", ["sql", "python", "c", "verilog", "dot"])
def test_prints_text_and_names_the_format_by_suffix(neuronkit, card, to):
    path = Path(f"model{FORMATS[to].suffix}")
    neuronkit("export", card, "-o", path)
    assert path.read_bytes() == export(AT_ONCE["scorecard"], to).encode()
    assert (
        neuronkit("export", card, "--to", to).out.splitlines()
        == path.read_text("utf-8").splitlines()
    )


@pytest.mark.parametrize("to", ["sql", "python", "c", "verilog"])
def test_the_header_shows_the_card_and_what_it_expects(to):
    header = " ".join(export(AT_ONCE["scorecard"], to).split())
    assert "age 2 50 to under 65" in header
    assert "age: a number, 18 to 95 in training" in header
    assert "all of these columns are blank gets no prediction" in header


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Choose a format with --to"),
        (["--to", "pyton"], 'Did you mean "python"'),
        (["--to", "c", "--table", "x"], 'An export to c has no option "table"'),
        (["--to", "sql", "-o", "card.json"], "is an input of this command"),
    ],
)
def test_mistakes_lose_nothing(neuronkit, card, arguments, message):
    before = Path(card).read_bytes()
    assert message in neuronkit("export", card, *arguments, fails=True).err
    assert Path(card).read_bytes() == before


@pytest.mark.parametrize("to", ["sql", "xlsx", "onnx"])
def test_a_net_in_time_needs_a_target_with_memory(to):
    with pytest.raises(NeuronkitError, match="Export it to python, c or verilog"):
        export(IN_TIME["memory"], to)


def test_loads_no_heavy_library(card):
    script = (
        "import sys, neuronkit\n"
        f"for to in {FORMATS.keys() - {'blif'}}: neuronkit.load('card.json').export(to)\n"
        "neuronkit.MCPNeuron([1, 1], 2).export('blif')\n"
        "print(*{'numba', 'sklearn', 'polars', 'pandas', 'scipy'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []


@pytest.mark.parametrize("model", ["scorecard", "mp-neuron"])
def test_a_fitted_model_scores_its_csv_as_predict_does(neuronkit, patients, model):
    patients.loc[::7, "age"] = None
    patients.to_csv("patients.csv", index=False)
    neuronkit("fit", "patients.csv", "--target", "state", "--model", model, "-o", "model.json")
    predicted = csv.DictReader(io.StringIO(neuronkit("predict", "model.json", "patients.csv").out))
    wanted = [row["prediction"] for row in predicted]
    assert set(wanted) == {"ill", "well"}
    rows = list(csv.DictReader(Path("patients.csv").read_text().splitlines()))

    neuronkit("export", "model.json", "-o", "model.py")
    assert list(map(runpy.run_path("model.py")["predict"], rows)) == wanted

    query = neuronkit("export", "model.json", "--to", "sql", "--table", "main.patients").out
    with closing(sqlite3.connect(":memory:")) as database:
        database.row_factory = sqlite3.Row
        database.execute(f"CREATE TABLE patients ({', '.join(rows[0])})")
        database.executemany(f"INSERT INTO patients VALUES (:{', :'.join(rows[0])})", rows)
        assert [row["prediction"] for row in database.execute(query)] == wanted
