import io
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from neuronkit import load


def read(text):
    return pd.read_csv(io.StringIO(text), keep_default_na=False, dtype=str)


@pytest.fixture
def card(neuronkit, patients):
    patients.to_csv("patients.csv", index=False)
    neuronkit("fit", "patients.csv", "--target", "state", "--max-columns", 2, "-o", "card.json")
    return load("card.json")


@pytest.mark.parametrize(
    ("name", "target"), [("and", "y"), ("or", "y"), ("nand", "y"), ("theatres", "preferred")]
)
def test_default_fit_gets_tiny_clean_tables_right(neuronkit, name, target):
    neuronkit("sample", name, "-o", "t.csv")
    printed = neuronkit("fit", "t.csv", "--target", target, "-o", "m.json").out
    scored = read(neuronkit("predict", "m.json", "t.csv").out)
    assert list(scored.prediction) == list(scored[target])
    assert printed.startswith("Scorecard")
    assert "Validation was skipped" in printed


def test_theatre_recipe(neuronkit):
    neuronkit("sample", "theatres", "-o", "t.csv")
    neuronkit(
        "fit",
        "t.csv",
        "--target",
        "preferred",
        "--model",
        "mp-neuron",
        "--weights",
        "1,1,0,1",
        "-o",
        "m.json",
    )
    assert (load("m.json").weights.tolist(), load("m.json").threshold) == ([1, 1, 0, 1], 2)


@pytest.mark.parametrize(
    ("name", "target"), [("iris", "species"), ("wine", "cultivar"), ("digits", "digit")]
)
def test_more_classes_get_a_perceptron(neuronkit, name, target):
    neuronkit("sample", name, "-o", "t.csv")
    result = json.loads(neuronkit("fit", "t.csv", "--target", target, "--json").out)
    assert result["model"]["kind"] == "perceptron"
    assert result["held_out"]["accuracy"]["value"] > 0.9


@pytest.mark.parametrize("model", ["scorecard", "checklist", "mp-neuron", "perceptron", "mlp"])
def test_every_model_predicts_from_a_file_as_from_a_frame(neuronkit, patients, model):
    patients.loc[::9, "age"] = None
    patients.to_csv("t.csv", index=False)
    printed = neuronkit("fit", "t.csv", "--target", "state", "--model", model, "-o", "m.json").out
    scored = read(neuronkit("predict", "m.json", "t.csv").out)
    assert list(scored.prediction) == [label or "" for label in load("m.json").predict(patients)]
    assert "Positive class: state = ill" in printed
    assert "majority baseline" in printed
    assert neuronkit("show", "m.json").out.splitlines()[0] in printed
    answered = scored[scored.prediction != ""]
    results = json.loads(neuronkit("evaluate", "m.json", "t.csv", "--json").out)["results"]
    assert results["accuracy"]["value"] == pytest.approx(
        (answered.prediction == answered.state).mean()
    )


def test_predict_notes_what_it_had_to_guess(neuronkit, card):
    Path("new.csv").write_text("id,SMOKER,Age\n01,YES,80\n02,pipe,\n03,no,800\n04,,?\n=5,no,40\n")
    done = neuronkit("predict", "card.json", "new.csv", "--points")
    scored = read(done.out)
    assert list(scored.note) == [
        "",
        "age is blank; smoker is a new category",
        "age is far outside the training range",
        "no prediction; age is blank; smoker is blank",
        "",
    ]
    assert list(scored.id) == ["01", "02", "03", "04", "'=5"]
    assert list(scored.loc[3, ["prediction", "total", "risk"]]) == ["", "", ""]
    assert int(scored.total[0]) == int(scored["age points"][0]) + int(scored["smoker points"][0])
    assert float(scored.risk[0]) == pytest.approx(
        card.predict_proba({"age": 80, "smoker": "yes"})[1], abs=1e-6
    )
    for count in ("blank: age (2), smoker (1)", "No prediction for 1 row", "1 formula-like cell"):
        assert count in done.err


def test_a_users_own_blank_is_remembered(neuronkit, patients):
    patients.loc[::9, "age"] = 999
    patients.to_csv("t.csv", index=False)
    neuronkit("fit", "t.csv", "--target", "state", "--missing", 999, "-o", "m.json")
    assert read(neuronkit("predict", "m.json", "t.csv").out).note[0] == "age is blank"


def test_an_edited_card_has_no_risks_until_recalibrated(neuronkit, card):
    document = json.loads(Path("card.json").read_text())
    weights = document["layers"][0]["units"][0]["weights"]
    weights[max(weights, key=weights.get)] += 3
    Path("card.json").write_text(json.dumps(document))
    assert "risk" not in read(neuronkit("predict", "card.json", "patients.csv").out)
    assert "--recalibrate" in neuronkit("evaluate", "card.json", "patients.csv").err
    neuronkit("evaluate", "card.json", "patients.csv", "--recalibrate")
    scored = read(neuronkit("predict", "card.recalibrated.json", "patients.csv").out)
    assert scored.risk.astype(float).mean() == pytest.approx(
        (scored.state == "ill").mean(), abs=0.01
    )
    assert json.loads(Path("card.json").read_text()) == document


def test_controls_reach_the_card(neuronkit, card):
    controls = "--require weight --forbid smoker --cuts age=50,70 --direction weight=up"
    controls += " --min-sensitivity 0.9"
    printed = neuronkit(
        "fit", "patients.csv", "--target", "state", *controls.split(), "-o", "m.json", "--json"
    )
    inputs = load("m.json").inputs
    assert "weight" in inputs.specs
    assert "smoker" not in inputs.specs
    assert {cut for band in inputs.features if band.column == "age" for _, cut in band.bounds} <= {
        50,
        70,
    }
    assert json.loads(printed.out)["training"]["sensitivity"]["value"] >= 0.9


@pytest.mark.parametrize(
    "command",
    [
        "fit patients.csv --target state -o patients.csv",
        "fit pat*.csv --target state -o link.csv",
        "predict card.json patients.csv -o ./patients.csv",
        "predict card.json patients.csv -o card.json",
        "evaluate card.json patients.csv --recalibrate -o card.json",
    ],
)
def test_no_command_overwrites_its_input(neuronkit, card, command):
    Path("link.csv").symlink_to("patients.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert "is an input" in neuronkit(*command.split(), fails=True).err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("show nothing.json", "nothing.json: No such file"),
        ("show patients.csv", "not a model file"),
        ("fit patients.csv --target state -o nowhere/m.json", "no folder nowhere"),
        ("fit patients.csv --target state --model scorcard", 'Did you mean "scorecard"'),
        ("fit patients.csv --target state --cuts age", "COLUMN=50,65"),
        ("evaluate card.json patients.csv --target ward", "not one of the model's classes"),
        ("neuron --weights 1,x --threshold 1", '"x" is not a number'),
        ("neuron --weights 1,1 --threshold 1 --input 1,1,1", "takes 2 inputs, but got 3"),
        ("fit patients.csv --target state -o -", "cannot go to standard output"),
        ("fit patients.csv --target state --report -", "cannot go to standard output"),
        ("fit patients.csv --target state --min-sensitivity 80", "--min-sensitivity is 80"),
        ("fit patients.csv --target state --hidden 3", "--hidden is not an option"),
        ("fit patients.csv --target state --model mlp --hidden 0", '--hidden: "0"'),
        ("fit patients.csv --target state --sizes --no-validate", "leave out --no-validate"),
        ("fit patients.csv --target age --regress --positive 1", "no --positive"),
        ("fit patients.csv --target state --group State", "is the target"),
        ("fit patients.csv --target state --ignore age --require Age", "left out (ignored)"),
        ("sample irs", 'Did you mean "iris"'),
    ],
)
def test_a_mistake_is_one_message(neuronkit, card, command, message):
    done = neuronkit(*command.split(), fails=True)
    assert message in done.err
    assert not done.out


@pytest.mark.parametrize("command", ["predict card.json patients.csv", "sample iris"])
def test_a_dash_is_standard_output(neuronkit, card, command):
    dashed = neuronkit(*command.split(), "-o", "-")
    assert dashed.out.count("\n") > 150
    assert dashed == neuronkit(*command.split())
    assert not Path("-").exists()


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("--help", {"numpy", "numba", "sklearn"}),
        ("show card.json", {"numba", "sklearn", "matplotlib"}),
        ("predict card.json -", {"numba", "sklearn", "pandas"}),
        ("export card.json --to sql", {"numba", "sklearn"}),
        ("fit - --target state", {"sklearn", "pandas", "matplotlib"}),
    ],
)
def test_commands_load_only_what_they_need(card, command, unwanted):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "neuronkit", *command.split()],
        input=Path("patients.csv").read_text(),
        capture_output=True,
        text=True,
        check=True,
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & unwanted


def test_help_lists_options_under_their_topics(neuronkit):
    sections = (part.partition(":\n") for part in neuronkit("fit", "--help").out.split("\n\n"))
    topics = {heading: text for heading, _, text in sections}
    assert "--target COLUMN" in topics["Options"]
    assert "--min-sensitivity" in topics["A card's threshold"]
    assert "--stream / --no-stream" in topics["Large tables"]
    assert "--skip-row ROW" in topics["Reading the table"]
