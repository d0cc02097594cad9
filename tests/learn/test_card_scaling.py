"""Points to double the odds, on invented patients and on random cards."""

import itertools
import json
import math
import re

import numpy as np
import pytest
import statsmodels.api as sm
from export.models import single

from neuronkit import ScorecardClassifier, fit_table, load, recalibrate
from neuronkit.core.columns import NumberColumn
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.features import Band
from neuronkit.learn.cards.scaling import Scaling

ROWS = np.array(list(itertools.product(range(3), repeat=6)), float)


def random_card(seed, slope):
    """Six columns of three bands, whose log odds are exactly slope × total - 4."""
    random = np.random.default_rng(seed)
    names, edges = "abcdef", list(itertools.pairwise([None, 1, 2, None]))
    lines = [
        (Band(name, at_least=low, below=high), points)
        for name in names
        for (low, high), points in zip(edges, random.permutation(7), strict=False)
    ]
    network = single(list(map(NumberColumn, names)), lines, 18)
    totals = network.card.totals
    return network.with_risks(totals, 1 / (1 + np.exp(4 - slope * totals)))


@pytest.mark.parametrize(("pdo", "score", "odds"), [(20, 600, 50), (40, 500, 1), (50, 700, 19)])
def test_a_total_stands_for_the_odds_that_the_formula_gives(pdo, score, odds):
    for seed in range(10):
        plain = random_card(seed, 0.27)
        scaled = Scaling(pdo, score, odds).applied(plain)
        risks = plain.predict_proba(ROWS)[:, 1]
        exact = score + pdo * np.log2((1 - risks) / risks / odds)
        # Half a point of rounding for each column, and 2% of the way from the middle.
        assert (
            abs(scaled.weighted_sum(ROWS) - exact) <= 3.5 + 0.02 * abs(exact - exact.mean())
        ).all()
        assert scaled.predict_proba(ROWS)[:, 1] == pytest.approx(risks, rel=0.1)
        assert (scaled.predict(ROWS) == plain.predict(ROWS)).all()


def test_where_rounding_must_change_a_decision_it_errs_on_the_side_asked_for():
    plain = random_card(0, 0.1)
    before = plain.predict(ROWS) == "yes"
    more, fewer = (
        Scaling(pdo=5).applied(plain, keep_specificity=keep).predict(ROWS) == "yes"
        for keep in (False, True)
    )
    assert (more >= before).all()
    assert (fewer <= before).all()
    assert fewer.sum() < before.sum() < more.sum()


def test_every_door_gives_the_same_scaled_card(neuronkit, patients):
    patients.to_csv("patients.csv", index=False)
    scale = {"pdo": 30, "base_score": 500, "base_odds": 10}
    options = ["--pdo", 30, "--base-score", 500, "--base-odds", 10]
    out = neuronkit("fit", "patients.csv", "--target", "state", *options, "-o", "card.json").out
    assert "Predict state = ill if the total is under" in out
    result, plain = fit_table(patients, "state", **scale), fit_table(patients, "state")
    rows = patients.drop(columns="state")
    estimator = ScorecardClassifier(**scale).fit(rows, patients["state"])
    totals = load("card.json").weighted_sum(rows)
    assert totals.tolist() == result.network.weighted_sum(rows).tolist()
    assert totals.tolist() == estimator.network_.weighted_sum(rows).tolist()
    assert estimator.predict(rows).tolist() == plain.network.predict(rows).tolist()
    assert (
        (estimator.decision_function(rows) > 0)
        == (estimator.predict(rows) == estimator.classes_[1])
    ).all()
    assert result.held_out.auc.value == pytest.approx(plain.held_out.auc.value, abs=0.01)
    assert result.held_out.sensitivity.value == plain.held_out.sensitivity.value


def test_new_rows_bear_the_scale_out():
    random = np.random.default_rng(0)
    rows = random.normal(size=(40_000, 3))
    bad = rows @ [1.0, -0.7, 0.4] - 2 > random.logistic(size=len(rows))
    model = ScorecardClassifier(pdo=30, base_score=500, base_odds=10).fit(rows[::2], bad[::2])
    totals = model.network_.weighted_sum(rows[1::2])
    intercept, slope = sm.Logit(~bad[1::2], sm.add_constant(totals - 500)).fit(disp=0).params
    assert (math.log(2) / slope, math.exp(intercept)) == pytest.approx((30, 10), rel=0.08)


def test_a_recalibrated_card_states_the_odds_that_now_hold():
    random = np.random.default_rng(0)
    rows = random.normal(size=(40_000, 3))
    worth, luck = rows @ [1.0, -0.7, 0.4], random.logistic(size=len(rows))
    table = dict(zip("abc", rows.T, strict=True))
    card = fit_table(table | {"bad": worth - 2 > luck}, "bad", pdo=20, validate=False).network
    for slope, shift in ((1, -1), (0.5, -2)):
        bad = slope * worth + shift > luck
        card = recalibrate(card, table | {"bad": bad})[0]
        above = sm.add_constant(card.weighted_sum(table) - 600)
        intercept, rise = sm.Logit(~bad, above).fit(disp=0).params
        (now,) = re.findall(r"As recalibrated, 600 .* of (\S+) to 1, and every (\d+)", str(card))
        expected = [math.exp(intercept), math.log(2) / rise]
        assert list(map(float, now)) == pytest.approx(expected, rel=0.12)


def test_a_scaled_card_is_evaluated_and_recalibrated_the_right_way_up(neuronkit, patients):
    patients.to_csv("patients.csv", index=False)
    found = {}
    for name, scale in (("plain", {}), ("scaled", {"pdo": 20})):
        fit_table(patients, "state", **scale).network.save("card.json")
        out = neuronkit("evaluate", "card.json", "patients.csv", "--json").out
        neuronkit("evaluate", "card.json", "patients.csv", "--recalibrate", "-o", "again.json")
        found[name] = json.loads(out), load("again.json").predict_proba(patients)
    (plain, plain_risks), (scaled, scaled_risks) = found.values()
    for measure in ("auc", "sensitivity", "specificity"):
        assert scaled["results"][measure] == pytest.approx(plain["results"][measure], abs=0.005)
    assert scaled_risks == pytest.approx(plain_risks, abs=0.02)
    assert min(line["total"] for line in scaled["totals"]) > 300


@pytest.mark.parametrize(
    "option", [{"pdo": 0}, {"pdo": "20"}, {"base_odds": 0}, {"base_score": math.inf}]
)
def test_a_scale_that_means_nothing_is_refused(option):
    with pytest.raises(NeuronkitError, match=next(iter(option))):
        Scaling(**option)
