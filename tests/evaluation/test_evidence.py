"""The tables of `fit` and `evaluate`, against the same figures worked out row by row."""

import json
import tracemalloc
from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2, entropy, norm
from sklearn.metrics import precision_score, r2_score, recall_score, roc_auc_score

from neuronkit import (
    MCPNeuron,
    NeuronkitError,
    card,
    evaluate,
    fit_table,
    load,
    recalibrate,
    stability,
)
from neuronkit.data.preparing import Roles, prepare
from neuronkit.evaluation import predictions
from neuronkit.explain.text import chance_text
from neuronkit.learn.cards.scaling import Scaling
from neuronkit.tables.frames import frame_table


def people(rows, seed, older=0):
    """Invented people."""
    random = np.random.default_rng(seed)
    age, smoker = random.integers(30, 90, rows) + older, random.random(rows) < 0.4
    ill = (age - 65) / 12 + 1.5 * smoker + random.logistic(size=rows) > 1
    return pd.DataFrame(
        {
            "age": age,
            "smoker": np.where(smoker, "yes", "no"),
            "sex": random.choice(["f", "m"], rows),
            "ill": ill * 1,
        }
    )


@pytest.fixture(scope="module")
def fitted():
    return fit_table(people(1500, 0), "ill")


@pytest.fixture(scope="module")
def model(fitted):
    return fitted.network


@pytest.fixture
def cohort():
    return people(900, 1, older=8)


def age_card(points=1, labels=(0, 1)):
    bands = {"< 50": 0, "50 to <70": points, ">= 70": 2 * points}
    return card({"age": bands}, threshold=points, target="ill", labels=labels)


def numbers_in(found):
    """Every number of an evaluation's JSON, in order."""
    if isinstance(found, dict):
        found = list(found.values())
    if isinstance(found, list | tuple):
        return [number for part in found for number in numbers_in(part)]
    return [found] if isinstance(found, int | float) else []


def in_batches(table, size):
    return (frame_table(table[start : start + size]) for start in range(0, len(table), size))


def test_cutoffs_and_net_benefit_under_weights(model, cohort):
    weights = np.random.default_rng(0).uniform(0.5, 3, len(cohort))
    found, y = evaluate(model, cohort.assign(w=weights), row_weight="w"), cohort.ill.to_numpy()
    totals, risks = model.weighted_sum(cohort), model.predict_proba(cohort)[:, 1]
    assert [one.total for one in found.cutoffs] == sorted(set(totals))
    for one in found.cutoffs[1:]:
        flagged = totals >= one.total
        rates = one.sensitivity, one.specificity, one.ppv, one.npv
        assert [rate.value for rate in rates] == pytest.approx(
            [
                score(y, flagged, pos_label=label, sample_weight=weights)
                for score in (recall_score, precision_score)
                for label in (1, 0)
            ]
        )
        assert one.flagged.value == pytest.approx(np.average(flagged, weights=weights))
        assert one.total != model.threshold or one.npv == found.results.npv
    assert len(found.results.decision_curve) == 19
    for point in found.results.decision_curve:
        worth = weights * np.where(y, 1, -point.risk / (1 - point.risk)) / weights.sum()
        assert point.model.value == pytest.approx(worth[risks >= point.risk].sum())
        assert point.treat_all == pytest.approx(worth.sum())
    assert found.results.gini.value == pytest.approx(
        2 * roc_auc_score(y, totals, sample_weight=weights) - 1
    )


def test_lines_have_their_weight_of_evidence(cohort):
    lines = evaluate(age_card(), cohort).lines[:3]
    counts = pd.crosstab(np.searchsorted([50, 70], cohort.age, "right"), cohort.ill)
    good, bad = (counts[label] / counts[label].sum() for label in (0, 1))
    assert [(one.rows, one.events) for one in lines] == [(a + b, b) for a, b in counts.to_numpy()]
    assert [one.weight_of_evidence for one in lines] == pytest.approx(list(np.log(good / bad)))
    jeffreys = entropy(good, bad) + entropy(bad, good)
    assert sum(one.information_value for one in lines) == pytest.approx(jeffreys)


def test_a_line_with_no_rows_or_no_events_has_finite_figures():
    table = {"age": [40] * 10 + [60] * 10, "ill": [0] * 15 + [1] * 5}
    found = evaluate(age_card(), table)
    assert found.lines[0].weight_of_evidence == pytest.approx(np.log(10.5 / 15 / (0.5 / 5)))
    assert (found.lines[2].rate, found.lines[2].information_value) == (None, None)
    json.dumps(found.as_json(), allow_nan=False)


def test_risk_groups_share_out_the_totals_and_stay_put(fitted, model, cohort):
    groups, totals = evaluate(model, cohort).risk_groups, model.weighted_sum(cohort)
    assert [astuple(one)[:2] for one in groups] == [astuple(one)[:2] for one in fitted.risk_groups]
    assert 3 <= len(groups) <= 6
    assert model.threshold in [one.low for one in groups]
    assert sum(one.observed.rows for one in groups) == len(cohort)
    for one in groups:
        inside = (totals >= one.low) & (totals <= one.high)
        assert one.observed.rate.value == pytest.approx(cohort.ill[inside].mean())
        assert {one.prediction} == set(model.predict(cohort[inside]))


def test_a_fits_risk_groups_and_cutoffs_are_held_out():
    random = np.random.default_rng(3)
    table = pd.DataFrame(random.normal(size=(300, 40))).add_prefix("x")
    table["y"] = table.x0 + table.x1 / 2 + random.logistic(size=300) > 0
    table["y"] *= 1
    result = fit_table(table, "y")
    flagged = [one.observed for one in result.risk_groups if one.prediction and one.observed]
    precision = np.average([one.rate.value for one in flagged], weights=[o.rows for o in flagged])
    assert precision == pytest.approx(result.held_out.precision.value)
    assert precision < result.training.precision.value
    first = next(one for one in result.cutoffs if one.total >= result.network.threshold)
    assert first.sensitivity == result.held_out.sensitivity


def test_the_paired_test_is_delongs(model, cohort):
    found, ill = evaluate(model, cohort, against=age_card()).comparison, cohort.ill.to_numpy() == 1
    wins = np.array(
        [
            (1 + np.sign(scores[ill][:, None] - scores[~ill])) / 2
            for scores in (model.weighted_sum(cohort), age_card().weighted_sum(cohort))
        ]
    )
    covariance = np.cov(wins.mean(axis=2)) / ill.sum() + np.cov(wins.mean(axis=1)) / (~ill).sum()
    error = np.sqrt(np.array([1, -1]) @ covariance @ [1, -1])
    gap = wins[0].mean() - wins[1].mean()
    assert astuple(found.difference) == pytest.approx((gap, *norm.interval(0.95, gap, error)))
    assert found.p_value == pytest.approx(2 * norm.sf(abs(gap) / error))
    opposite = evaluate(model, cohort, against=age_card(-1, labels=(1, 0))).comparison
    assert opposite == found
    assert evaluate(model, cohort, against=model).comparison.p_value == 1


def test_models_are_compared_on_the_rows_that_both_answer(model, cohort):
    cohort["age"] = cohort.age.where(cohort.index >= 100)
    found, rest = evaluate(model, cohort, against=MCPNeuron({"age": 1}, 60)), cohort[100:]
    assert (found.results.rows, found.comparison.rows) == (900, 800)
    assert found.comparison.other_value == pytest.approx(roc_auc_score(rest.ill, rest.age))
    assert astuple(found.blanks["age"]) == (100, pytest.approx(1 / 9))
    with pytest.raises(NeuronkitError, match="needs a model of the same target"):
        evaluate(model, cohort, against=MCPNeuron({"age": 1}, 0, activation="identity"))


def test_numbers_are_compared_and_split_into_subgroups_too(cohort):
    cohort["y"] = cohort.age + np.random.default_rng(0).normal(0, 9, len(cohort))
    one, other = (MCPNeuron({"age": 1}, bias, activation="identity") for bias in (0, 5))
    found = evaluate(one, cohort, "y", by="sex", against=other)
    gap = r2_score(cohort.y, cohort.age) - r2_score(cohort.y, cohort.age - 5)
    assert found.comparison.difference.value == pytest.approx(gap)
    assert found.comparison.difference.low > 0
    men = cohort[cohort.sex == "m"]
    assert found.subgroups["sex"]["m"].r_squared == pytest.approx(r2_score(men.y, men.age))


def test_a_subgroup_has_the_results_of_its_own_rows(model, cohort):
    cohort.loc[:19, "sex"], cohort.loc[20:22, "sex"], cohort.loc[30:39, "ill"] = None, "x", None
    found = evaluate(model, cohort, by=["SEX", "age"]).subgroups
    assert list(found["sex"]) == ["f", "m", "(blank)"]  # Three people are too few to show.
    assert found["sex"]["f"] == evaluate(model, cohort[cohort.sex == "f"]).results
    youngest, *_ = found["age"]
    cut = float(youngest.removeprefix("under "))
    assert found["age"][youngest] == evaluate(model, cohort[cohort.age < cut]).results
    assert len(found["age"]) == 4
    with pytest.raises(NeuronkitError, match="over 50 different values"):
        evaluate(model, cohort.assign(who=[f"p{at}" for at in cohort.index]), by="who")


def test_a_tally_gives_all_the_evidence_of_its_rows():
    rows = people(2000, 2).eval("age = age // 10 * 10")
    tally = rows.value_counts().rename("n").reset_index()
    spelled_out, counted = (
        fit_table(rows, "ill", by="sex"),
        fit_table(tally, "ill", by="sex", row_weight="n"),
    )
    assert counted.network.readout.training == spelled_out.network.readout.training
    for name in ("held_out", "simplicity", "risk_groups", "cutoffs", "lines", "subgroups"):
        expected = numbers_in(spelled_out.as_json()[name])
        assert numbers_in(counted.as_json()[name]) == pytest.approx(expected, abs=1e-6), name


@pytest.mark.parametrize("roles", [{}, {"row_weight": "w"}, {"group": "who"}], ids=str)
def test_condensed_batches_give_all_the_evidence_of_the_whole(model, roles, monkeypatch):
    random = np.random.default_rng(0)
    table = people(6000, 3).assign(
        w=random.uniform(1, 3, 6000), who=random.integers(9000, size=6000)
    )
    options = {"by": "sex", "against": age_card(), **roles}
    whole = evaluate(model, table, **options)
    monkeypatch.setattr(predictions, "_ROWS_BEFORE_CONDENSING", 900)
    found = evaluate(model, in_batches(table, 500), **options)
    # Sets of groups estimate the same variance, but not to the digit.
    error = 0.02 if "group" in roles else 1e-7
    assert numbers_in(found.as_json()) == pytest.approx(numbers_in(whole.as_json()), abs=error)


def test_memory_does_not_grow_with_subgroups_lines_or_a_rival(model, monkeypatch):
    monkeypatch.setattr(predictions, "_ROWS_BEFORE_CONDENSING", 2000)
    batch, peaks = frame_table(people(2500, 5)), []
    for count in (3, 4, 40):
        tracemalloc.start()
        evaluate(model, iter([batch] * count), by=["sex", "age"], against=age_card())
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 36 * 2500 * 4  # half of one float for each further row


def test_psi_is_the_symmetric_divergence_from_training(model, cohort, tmp_path):
    model.save(tmp_path / "card.json")
    total, *columns = stability(tmp_path / "card.json", cohort.drop(columns="ill"))
    assert (total, *columns) == evaluate(model, cohort).stability
    training = people(1500, 0)
    starts = [float(band.split()[0]) for band in total.bands]
    then, now = (
        np.bincount(np.searchsorted(starts, model.weighted_sum(one), "right"))[1:]
        for one in (training, cohort)
    )
    assert total.psi == pytest.approx(entropy(then, now) + entropy(now, then), rel=1e-4)
    chance = chi2.ppf(0.95, len(then) - 1) * (1 / 1500 + 1 / 900)
    assert total.by_chance == pytest.approx(chance, rel=0.01)
    smoker = next(one for one in columns if one.column == "smoker")
    then, now = (one.smoker.value_counts().sort_index() for one in (training, cohort))
    assert smoker.psi == pytest.approx(entropy(then, now) + entropy(now, then), rel=1e-3)
    verdicts = {one.column: one.verdict for one in stability(model, people(900, 1, older=20))}
    assert (verdicts["age"], verdicts["smoker"]) == ("large shift", "stable")


def test_an_edit_withholds_the_psi_that_it_outdates(model, cohort, tmp_path):
    path = tmp_path / "card.json"
    model.save(path)
    document = json.loads(path.read_text())
    weights = document["layers"][0]["units"][0]["weights"]
    weights[next(iter(weights))] += 1
    path.write_text(json.dumps(document))
    assert {one.column for one in stability(path, cohort)} == set(model.inputs.specs)
    again, _ = recalibrate(path, cohort)
    assert [one.psi for one in stability(again, cohort)] == pytest.approx(
        [0] * (1 + len(model.inputs.specs)), abs=1e-6
    )
    assert recalibrate(model, cohort)[0].readout.training == model.readout.training
    with pytest.raises(NeuronkitError, match="does not hold its training rows' shares"):
        stability(age_card(), cohort)


def test_a_checklist_has_evidence_for_each_item(cohort):
    result = fit_table(cohort, "ill", model="checklist", max_items=2)
    met = result.network.inputs.encode(prepare(frame_table(cohort), Roles("ill")).dataset.data)
    assert sorted(one.rows for one in result.lines if one.points) == sorted(met.sum(axis=0))
    assert len(stability(result.network, cohort)) == 1 + len(result.network.inputs)
    assert result.simplicity.other_value > result.simplicity.value


def test_a_lenders_scale_changes_no_evidence(model, cohort):
    scaled = Scaling(pdo=20).applied(model)
    plain, found = evaluate(model, cohort), evaluate(scaled, cohort)
    assert found.results.auc.value == pytest.approx(plain.results.auc.value, abs=0.005)
    rates = [one.observed.rate.value for one in found.risk_groups]
    assert rates == sorted(rates, reverse=True)
    for one in found.cutoffs:
        flagged = scaled.weighted_sum(cohort) <= one.total
        assert one.sensitivity.value == pytest.approx(recall_score(cohort.ill, flagged))
    assert recalibrate(scaled, cohort)[1].results.observed_over_expected.value == pytest.approx(
        1, abs=0.01
    )


def test_the_price_of_simplicity_is_what_one_column_gives_up(fitted):
    small = fit_table(people(1500, 0), "ill", max_columns=1)
    assert small.simplicity.value == small.held_out.auc.value
    assert small.simplicity.other_value == fitted.simplicity.other_value
    assert small.simplicity.difference.high < -0.02 < fitted.simplicity.difference.low
    assert "Price of simplicity" in str(small)


def test_events_per_parameter(fitted, model):
    found, events = fitted.events_per_parameter, people(1500, 0).ill.sum()
    assert found.value == events / (len(model.inputs) - len(model.inputs.columns))
    assert found.per_candidate == events / (found.parameters + 3 - len(model.inputs.columns))


def test_a_truth_table_gets_no_auc_or_intervals():
    table = pd.DataFrame(np.indices([2] * 4).reshape(4, -1).T, columns=list("abcd"))
    table["y"] = table.sum(axis=1) >= 2
    result = fit_table(table, "y")
    assert (result.held_out, result.training.auc, result.cautions) == (None, None, [])
    assert result.training.accuracy.value == 1
    assert not any(word in result.text(True) for word in ("AUC", "interval"))
    assert fit_table(table[1:], "y").training.auc
    assert evaluate(result.network, table).results == result.training
    assert evaluate(result.network, pd.concat([table] * 2)).results.auc


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_the_unit_of_sampling_weights_does_not_matter(model, unit):
    table = people(21_000, 4).assign(w=np.random.default_rng(0).uniform(1, 3, 21_000))
    found, expected = (
        evaluate(model, table.assign(w=table.w * one), row_weight="w").as_json()
        for one in (unit, 1)
    )
    del found["results"]["confusion"], expected["results"]["confusion"]
    assert numbers_in(found) == pytest.approx(numbers_in(expected), abs=1e-7)


@pytest.mark.parametrize(
    ("risk", "text"),
    [(0, "0%"), (3.4e-5, "0.0034%"), (0.004, "0.40%"), (0.0314, "3.1%"), (0.0999, "10%"),
     (0.5, "50%"), (0.994, "99%"), (0.9991, "99.91%"), (1e-9, "<0.0001%"), (1, "100%")],
)  # fmt: skip
def test_small_risks_keep_their_digits(risk, text):
    assert chance_text(risk) == text


def test_the_commands_give_what_python_does(neuronkit, cohort, model):
    cohort.to_csv("new.csv", index=False)
    model.save("card.json")
    age_card().save("old.json")
    evaluating = ("evaluate", "card.json", "new.csv", "--by", "sex", "--against", "old.json")
    found = json.loads(neuronkit(*evaluating, "--json").out)
    expected = evaluate("card.json", "new.csv", by="sex", against="old.json")
    assert found == json.loads(json.dumps(expected.as_json()))
    names = "calibration_slope calibration_intercept observed_over_expected brier ks npv"
    assert all(list(found["results"][name]) == ["value", "low", "high"] for name in names.split())
    assert neuronkit(*evaluating, "--all").out.strip() == expected.text(True)
    assert "is an input" in neuronkit(*evaluating, "--report", "old.json", fails=True).err
    cohort.drop(columns="ill").to_csv("unknown.csv", index=False)
    drift = json.loads(
        neuronkit("evaluate", "card.json", "unknown.csv", "--stability", "--json").out
    )
    assert drift["stability"] == found["stability"]
    shown = neuronkit(
        "fit", "new.csv", "--target", "ill", "--by", "sex", "--all", "-o", "m.json"
    ).out
    assert shown.strip() == fit_table(cohort, "ill", by="sex").text(True)
    assert load("m.json").readout.training.rows == 900
