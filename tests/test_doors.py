"""Each kind of target gives one model, whichever way the table comes in."""

import numpy as np
import polars as pl
import pytest

import neuronkit as kit
from neuronkit.core.model_file import dumps, loads
from neuronkit.playground import card_view
from neuronkit.playground.files import TableFile

pytestmark = pytest.mark.filterwarnings("ignore::neuronkit.NeuronkitWarning")

WARDS = ["south", "north", "east"]
# The target, the options of `fit_table`, and the estimator that stands for them.
JOBS = {
    "scorecard": ("state", {}, kit.ScorecardClassifier()),
    "checklist": ("state", {"model": "checklist"}, kit.ChecklistClassifier()),
    "mp-neuron": ("state", {"model": "mp-neuron"}, kit.MPNeuronClassifier()),
    "perceptron": ("state", {"model": "perceptron"}, kit.Perceptron()),
    "hebb": ("state", {"model": "hebb"}, kit.HebbClassifier()),
    "classes": ("ward", {}, kit.Perceptron()),
    "mlp": ("ward", {"model": "mlp", "epochs": 3}, kit.MLPClassifier(epochs=3)),
    "grades": (
        "ward",
        {"order": {"ward": WARDS}},
        kit.OrdinalScorecardClassifier(order={"ward": WARDS}),
    ),
    "estimates": ("age", {"regress": True, "model": "scorecard"}, kit.ScorecardRegressor()),
    "number": ("weight", {"regress": True, "epochs": 3}, kit.MLPRegressor(epochs=3)),
}


def as_arguments(options):
    for name, value in options.items():
        if isinstance(value, dict):
            yield from (f"--{name}={key}={','.join(own)}" for key, own in value.items())
            continue
        yield from [f"--{name}"] if value is True else [f"--{name}", value]


def without_matrix_columns(network):
    """An estimator also remembers the columns that it does not use, to take a bare matrix."""
    return [line for line in dumps(network).splitlines() if '"matrix_columns"' not in line]


@pytest.mark.parametrize(("target", "options", "estimator"), JOBS.values(), ids=JOBS)
def test_every_door_gives_the_same_model(target, options, estimator, patients, neuronkit):
    patients.to_csv("t.csv", index=False)
    patients.to_parquet("t.parquet")
    patients.to_excel("t.xlsx", index=False)
    sources = [patients, pl.from_pandas(patients), "t.csv", "t.parquet", "t.xlsx"]
    first, *others = (kit.fit_table(source, target, **options) for source in sources)
    assert [other.network for other in others] == [first.network] * len(others)
    assert [other.held_out for other in others] == [first.held_out] * len(others)

    neuronkit("fit", "t.csv", "--target", target, "-o", "m.json", *as_arguments(options))
    assert kit.load("m.json") == first.network

    estimator.fit(patients.drop(columns=target), patients[target])
    assert without_matrix_columns(estimator.network_) == without_matrix_columns(first.network)


def test_every_door_gives_the_same_card_of_time_to_event(patients, neuronkit):
    X, days = patients.drop(columns="state"), np.random.default_rng(0).exponential(size=400)
    y = patients[["state"]].assign(days=np.ceil(days * 1e5 / patients.age))
    table, options = X.join(y), {"time": "days", "positive": "ill", "horizons": [365, 730]}
    table.to_csv("t.csv", index=False)
    table.to_parquet("t.parquet")
    table.to_excel("t.xlsx", index=False)
    sources = [table, pl.from_pandas(table), "t.csv", "t.parquet", "t.xlsx"]
    first, *others = (kit.fit_table(source, "state", **options) for source in sources)
    assert [(one.network, one.held_out) for one in others] == [(first.network, first.held_out)] * 4

    arguments = "--time", "days", "--positive", "ill", "--horizon", 730, "--horizon", 365
    neuronkit("fit", "t.csv", "--target", "state", "-o", "m.json", *arguments)
    assert kit.load("m.json") == first.network

    estimator = kit.SurvivalScorecard(horizons=[365, 730], positive="ill").fit(X, y)
    assert without_matrix_columns(estimator.network_) == without_matrix_columns(first.network)


@pytest.mark.parametrize("model", ["scorecard", "checklist"])
def test_the_playground_gives_the_same_card(model, patients):
    file = TableFile("t.csv", patients.to_csv(index=False).encode())
    shown = card_view.fit(card_view.CardAsked(file, "state", model, size=3), lambda *_: None)
    size = {"max_columns" if model == "scorecard" else "max_items": 3}
    expected = kit.fit_table(patients, "state", model=model, validate=False, **size)
    assert loads(shown["model"]) == expected.network


@pytest.mark.parametrize(("bad", "good"), [("bad", "good"), ("died", "survived"), ("yes", "no")])
def test_every_door_protects_the_same_class(bad, good, patients):
    X, y = patients.drop(columns="state"), patients.state.map({"ill": bad, "well": good})
    model = kit.ScorecardClassifier(min_sensitivity=0.9).fit(X, y)
    assert model.network_.readout.positive == bad
    assert np.mean(model.predict(X)[y == bad] == bad) >= 0.9
    assert kit.separable(X, y).proof.labels == (good, bad)

    assert model.classes_.tolist() == sorted([bad, good])
    second = model.predict(X) == model.classes_[1]
    assert ((model.decision_function(X) > 0) == second).all()
    assert model.predict_proba(X)[second, 1].min() > model.predict_proba(X)[~second, 1].max()


def test_a_perceptrons_coefficients_point_towards_the_second_class(patients):
    X = patients[["age", "weight"]].to_numpy()
    model = kit.Perceptron().fit(X, patients.state)
    assert model.network_.readout.positive == model.classes_[0] == "ill"
    assert X @ model.coef_[0] + model.intercept_[0] == pytest.approx(model.decision_function(X))


@pytest.mark.parametrize("model", ["scorecard", "checklist"])
@pytest.mark.parametrize("seed", range(3))
def test_a_tally_gives_the_card_and_figures_of_its_rows(model, seed, patients):
    rows = patients.assign(age=patients.age // 20).drop(columns="weight")
    rows = rows.sample(600, replace=True, random_state=seed)
    tally = rows.value_counts().reset_index()
    by_row = kit.fit_table(rows, "state", model=model, seed=seed)
    counted = kit.fit_table(tally, "state", model=model, seed=seed, row_weight="count")
    assert counted.network.weights.tolist() == by_row.network.weights.tolist()
    assert counted.network.inputs.features == by_row.network.inputs.features
    assert counted.facts.class_rows == by_row.facts.class_rows
    for measure in ("auc", "sensitivity", "accuracy"):
        expected = vars(getattr(by_row.held_out, measure))
        assert vars(getattr(counted.held_out, measure)) == pytest.approx(expected)
    assert "read as counts" in str(counted)


def test_sampling_weights_have_no_cliff_at_whole_numbers(patients):
    tables = (patients.assign(w=np.where(patients.state == "ill", 1, n)) for n in (10, 10.001))
    whole, near = (kit.fit_table(table, "state", row_weight="w") for table in tables)
    assert whole.network.weights.tolist() == near.network.weights.tolist()
    assert whole.held_out.auc.low == pytest.approx(near.held_out.auc.low, abs=1e-3)
    assert "read as sampling weights" in str(whole)


def test_each_door_spells_a_setting_its_own_way(patients, neuronkit):
    with pytest.raises(kit.NeuronkitError, match=r"^min_sensitivity is 2"):
        kit.fit_table(patients, "state", min_sensitivity=2)
    patients.to_csv("t.csv", index=False)
    failed = neuronkit("fit", "t.csv", "--target", "state", "--min-sensitivity", 2, fails=True)
    assert "--min-sensitivity is 2" in failed.err
