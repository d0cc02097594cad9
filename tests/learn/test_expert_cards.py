import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from neuronkit import (
    ChecklistClassifier,
    NeuronkitError,
    ScorecardClassifier,
    card,
    fit_table,
    load,
    recalibrate,
    refit,
    stability,
)
from neuronkit.core.card import check_card
from neuronkit.core.outputs import LenderScale
from neuronkit.data.preparing import Roles, prepare
from neuronkit.learn.cards.refitting import learn_points
from neuronkit.tables.frames import frame_table


@pytest.fixture(scope="module")
def visits():
    """Invented rows, whose logit steps up at ages 60 and 75, in two wards and for blank doses."""
    random = np.random.default_rng(0)
    age, ward = random.integers(20, 90, 6000), random.choice(list("ABCDE"), 6000)
    dose = np.where(random.random(6000) < 0.2, np.nan, random.integers(0, 50, 6000))
    logits = 1.0 * (age >= 60) + (age >= 75) + 0.7 * np.isin(ward, ["A", "D"]) + np.isnan(dose) - 2
    ill = np.where(logits + random.logistic(size=6000) > 0, "yes", "no")
    noise = random.integers(0, 9, 6000)
    return pd.DataFrame({"age": age, "ward": ward, "dose": dose, "noise": noise, "ill": ill})


def item(network, name):
    return next(one for one in network.card.items if one.name == name)


def test_fixed_bands_are_the_lines_of_the_card_through_every_door(visits):
    cuts = [25, 30, 40, 50, 60, 61, 75, 85]
    bands = {"AGE": cuts, "ward": [["a", "D"], "B"], "noise": [4]}
    result = fit_table(visits, "ill", bands=bands)
    network = result.network
    check_card(network)
    assert [band.at_least for band in item(network, "age").features] == [None, *cuts]
    assert item(network, "age").weights[4] < item(network, "age").weights[6]
    groups = [group.categories for group in item(network, "ward").features]
    assert groups == [("A", "D"), ("B",), ("C", "E")]
    assert item(network, "noise").weights.tolist() == [0, 0]
    assert any('"noise" earns no points' in note for note in result.notes)
    assert "dose" in network.inputs.specs
    assert result.held_out.auc.value > 0.68
    with pytest.warns(UserWarning, match="earns no points"):
        model = ScorecardClassifier(bands=bands).fit(visits.drop(columns="ill"), visits["ill"])
    assert model.network_.card.lines == network.card.lines


def test_fixed_groups_of_ordered_categories_take_a_direction(visits):
    controls = {"order": {"ward": list("ABCDE")}, "directions": {"ward": "down"}}
    network = fit_table(
        visits, "ill", bands={"ward": ["A", ["B", "C"], "D", "E"]}, **controls
    ).network
    assert len(item(network, "ward").weights) == 4
    assert (np.diff(item(network, "ward").weights) <= 0).all()
    with pytest.raises(NeuronkitError, match="in order"):
        fit_table(visits, "ill", bands={"ward": [["A", "D"]]}, **controls)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"bands": {"ward": [["A", "Z"]]}}, 'names "Z"'),
        ({"bands": {"ward": [["A", "B"], "a"]}}, "twice"),
        ({"bands": {"ward": [[]]}}, "none empty"),
        ({"bands": {"ward": [1, 2]}}, "holds categories"),
        ({"bands": {"age": [["old"]]}}, "holds numbers"),
        ({"bands": {"age": [50]}, "cuts": {"age": [60]}}, "Give one"),
        ({"bands": {"age": [50]}, "forbidden": ["age"]}, "forbidden"),
        ({"bands": {"age": [50]}, "model": "checklist"}, "A checklist has no"),
        ({"prevalence": 1}, "between 0 and 1"),
    ],
)
def test_bad_bands_are_named(visits, settings, message):
    with pytest.raises(NeuronkitError, match=message):
        fit_table(visits, "ill", **settings)


def test_a_refit_keeps_the_lines_and_agrees_with_logistic_regression(visits):
    guess = card(
        {
            "age": {"< 60": 5, "60 to <75": 1, "75 to <120": 0, ">= 120": 3},
            "ward": {"A, D": 1, "B": 4},
            "dose": {">= 25": 2, "blank": 0},
        },
        threshold=4,
        target="ill",
    )
    dataset = prepare(frame_table(visits), Roles("ill"))[0]
    fit = learn_points(guess, dataset)
    network, lines = fit.network, guess.inputs.encode(dataset.columns())
    check_card(network)
    assert network.inputs.features == guess.inputs.features
    peer = LogisticRegression(C=1e4, max_iter=1000).fit(lines, visits["ill"])
    risks = network.predict_proba(visits)[:, 1]
    assert np.abs(risks - peer.predict_proba(lines)[:, 1]).mean() < 0.015
    assert ((network.predict(visits) == "yes") == (risks > 0.5)).all()
    assert any("120 or more" in note for note in fit.notes)


def test_a_checklist_has_no_points_to_refit(visits):
    dataset = prepare(frame_table(visits), Roles("ill"))[0]
    model = ChecklistClassifier(max_items=1).fit(visits[["age"]], visits["ill"])
    with pytest.raises(NeuronkitError, match="Only a scorecard"):
        learn_points(model.network_, dataset)


def test_refit_reports_held_out_results_and_the_old_cards(visits):
    guess = card({"age": {"< 60": 1}, "ward": {"A, D": 1}}, threshold=1, target="ill")
    network, evaluation = refit(guess, visits, min_sensitivity=0.7)
    assert evaluation.before.auc.value < 0.5 < evaluation.results.auc.value
    assert evaluation.results.sensitivity.value > 0.7
    assert evaluation.network == network
    assert evaluation.warnings[-1].endswith(f"as it was has {evaluation.before.auc.value:.3f}.")
    assert stability(network, visits)[0].psi < 1e-3


def test_the_commands_fix_bands_and_refit(visits, neuronkit, tmp_path):
    table, model = str(tmp_path / "visits.csv"), tmp_path / "card.json"
    visits.to_csv(table, index=False)
    bands = ["--bands", "age=30,60", "--bands", "ward=A,D|B", "--prevalence", "0.05"]
    neuronkit("fit", table, "--target", "ill", *bands, "-o", model)
    given = {"bands": {"age": [30, 60], "ward": [["A", "D"], ["B"]]}, "prevalence": 0.05}
    assert load(model).card.lines == fit_table(visits, "ill", **given).network.card.lines
    assert load(model).readout.shares[1] == pytest.approx(0.05)
    assert "held-out AUC is" in neuronkit("evaluate", model, table, "--refit").out
    assert load(tmp_path / "card.refitted.json") == refit(model, table)[0]


def test_a_refit_never_turns_a_lenders_scale_upside_down(visits):
    scaled = fit_table(visits, "ill", pdo=40, bands={"age": [60, 75]}, validate=False).network
    assert (np.diff(item(scaled, "age").weights) < 0).all()
    refitted, evaluation = refit(scaled, visits)
    assert (np.diff(item(refitted, "age").weights) < 0).all()
    assert refitted.readout.scale == scaled.readout.scale
    assert evaluation.results.auc.value == pytest.approx(evaluation.before.auc.value, abs=0.01)
    risks = refitted.predict_proba(visits)[:, 1]
    on_scale = 600 + 40 * np.log2((1 - risks) / risks / 50)
    assert np.abs(refitted.weighted_sum(visits) - on_scale).mean() < 8
    assert "500 points are odds of 50" in str(refit(scaled, visits, base_score=500)[0])


def test_a_lenders_scale_is_data_that_no_remark_changes(visits, tmp_path):
    scale = {"pdo": 40, "base_score": 500, "base_odds": 0.00005}
    path = tmp_path / "card.json"
    fit_table(visits, "ill", validate=False, **scale).save(path)
    saved = json.loads(path.read_text())
    assert saved["readout"]["scale"] == scale
    remark = "As scaled, 900 points are odds of 2 to 1 against ill,\nand every 10 more double them."
    path.write_text(json.dumps(saved | {"remark": remark}))
    recalibrated = recalibrate(path, visits)[0]
    assert recalibrated.remark == remark
    assert "As recalibrated, 500 points" in str(recalibrated)
    refitted = refit(recalibrated, visits)[0]
    assert refitted.readout.scale == LenderScale(**scale)
    assert "As recalibrated" not in str(refitted)


def test_a_refit_takes_the_decision_options_and_weights_its_results(visits, neuronkit):
    visits.to_csv("t.csv", index=False)
    card({"age": {">= 60": 1}, "ward": {"B": 1}}, threshold=1, target="ill").save("m.json")
    network, evaluation = refit("m.json", "t.csv", prevalence=0.05, min_sensitivity=0.7)
    assert evaluation.results.event_rate.value == pytest.approx(0.05)
    assert evaluation.before.event_rate.value == pytest.approx(0.05)
    assert evaluation.results.observed_over_expected.value == pytest.approx(1, abs=0.05)
    options = ["--prevalence", "0.05", "--min-sensitivity", "0.7"]
    neuronkit("evaluate", "m.json", "t.csv", "--refit", *options)
    assert load("m.refitted.json") == network


def test_a_long_scaled_card_prints_every_line(visits):
    bands = {"age": list(range(35, 85, 4)), "dose": [10, 15, 20, 25, 30]}
    result = fit_table(visits, "ill", pdo=20, bands=bands, validate=False)
    printed = str(result).split("\n\n")[1].splitlines()
    points = [float(row.split()[-1]) for row in printed[1:] if "Also for" not in row]
    assert points == [line.points for line in result.network.card.lines]
