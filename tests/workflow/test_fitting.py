import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, recall_score, roc_auc_score

from neuronkit import NeuronkitError, ScorecardClassifier, fit_table
from neuronkit.data.dataset import Dataset
from neuronkit.data.preparing import Roles, prepare
from neuronkit.data.targets import ClassTarget
from neuronkit.evaluation.folds import FOLDS, deal_folds
from neuronkit.tables.frames import frame_table
from neuronkit.tables.reading import ReadOptions


def test_held_out_results_are_those_of_refitting_by_hand(patients):
    results = fit_table(patients, "state").held_out
    X, ill = patients.drop(columns="state"), (patients.state == "ill").to_numpy()
    _, folds, _ = deal_folds(prepare(frame_table(patients), Roles("state")).dataset, seed=0)
    predicted, areas, weights = np.empty(len(ill), bool), [], []
    for fold in range(FOLDS):
        test = folds == fold
        card = ScorecardClassifier().fit(X[~test], ill[~test])
        predicted[test] = card.predict(X[test])
        areas.append(roc_auc_score(ill[test], card.decision_function(X[test])))
        weights.append(ill[test].sum() * (~ill[test]).mean())
    assert results.auc.value == pytest.approx(np.average(areas, weights=weights))
    assert results.accuracy.value == pytest.approx(accuracy_score(ill, predicted))
    assert results.sensitivity.value == pytest.approx(recall_score(ill, predicted))
    assert results.specificity.value == pytest.approx(recall_score(~ill, ~predicted))
    assert results.baseline == pytest.approx(1 - ill.mean())


def test_totals_count_the_training_rows(patients):
    result = fit_table(patients, "state", validate=False)
    expected = (patients.state == "ill").groupby(result.network.weighted_sum(patients))
    assert {line.total: line.rows for line in result.totals} == expected.size().to_dict()
    assert [line.rate.value for line in result.totals] == pytest.approx(list(expected.mean()))


@pytest.mark.parametrize("seed", range(10))
def test_folds_keep_groups_whole_and_hold_every_class(seed):
    random = np.random.default_rng(seed)
    groups = random.integers(0, 60, 300)
    answers = np.where(groups < 6, 1, 0)
    _, folds, _ = deal_folds(Dataset({}, answers, ClassTarget((0, 1)), groups=groups), seed)
    assert pd.Series(folds).groupby(groups).nunique().max() == 1
    assert pd.crosstab(folds, answers).min().min() > 0


@pytest.mark.parametrize(("name", "group"), [("who", "who"), ("patient_id", None)])
def test_repeat_visits_cannot_pass_for_skill(name, group):
    random = np.random.default_rng(0)
    people = pd.DataFrame(random.normal(size=(40, 30))).assign(y=np.arange(40) % 2)
    visits = people.assign(**{name: np.arange(1000, 1040)}).loc[np.repeat(range(40), 6)]
    visits[0] += random.normal(size=240) / 100  # Exact copies would share a fold anyway.
    leaky = fit_table(visits.drop(columns=name), "y", model="perceptron")
    grouped = fit_table(visits, "y", model="perceptron", group=group)
    assert leaky.held_out.auc.value > 0.9
    assert "no better than chance" in str(grouped)
    assert f'each "{name}" kept in one fold' in str(grouped)


def test_shuffled_labels_are_called_chance(patients):
    assert not fit_table(patients, "state").cautions
    called = 0
    for seed in range(10):
        shuffled = patients.assign(state=np.random.default_rng(seed).permutation(patients.state))
        result = fit_table(shuffled, "state")
        area = result.held_out.auc
        assert ("than chance" in str(result)) == (area.low <= 0.5)
        assert ("no better than chance" in str(result)) == (area.low <= 0.5 <= area.high)
        called += not result.held_out.beats_chance
    assert called >= 9


@pytest.mark.parametrize(
    "leak",
    [
        lambda ill: np.where(ill, "treated", "home"),
        lambda ill: np.where(ill, np.linspace(1, 30, len(ill)), np.nan),
        lambda ill: ill * 10 + np.linspace(0, 9, len(ill)) ** 0.5,
    ],
)
def test_a_column_that_gives_the_answer_away_is_named(patients, leak):
    result = fit_table(patients.assign(after=leak(patients.state == "ill")), "state")
    assert [warning.split()[0] for warning in result.warnings] == ['"after"']


@pytest.mark.parametrize(
    ("common", "rare", "positive"),
    [
        ("yes", "no", "yes"),
        ("benign", "malignant", "malignant"),
        ("churn", "no churn", "churn"),
        ("1", "0", 1),
        ("4.0", "2.0", 4),
        ("1.5", "0.5", 1.5),
        ("007", "9", "9"),
    ],
)
def test_the_positive_class(common, rare, positive):
    table = {"x": [1, 2, 3, 9], "y": [common] * 3 + [rare]}
    assert repr(fit_table(table, "y").network.readout.positive) == repr(positive)
    assert fit_table(table, "y", positive=rare.upper()).facts.class_rows == (3, 1)


def test_rows_without_an_answer_are_left_out_and_counted(patients):
    patients.loc[:6, "state"] = None
    result = fit_table(patients, "state")
    assert result.network == fit_table(patients[7:], "state").network
    assert 'Left out 7 rows with no "state".' in result.notes


def test_rows_too_blank_to_predict_are_counted(patients):
    patients.loc[:3, ["age", "smoker", "ward", "weight"]] = None
    results = fit_table(patients, "state").held_out
    assert (results.rows, results.unanswered) == (396, 4)


def test_sizes_runners_up_and_chosen_columns(patients):
    result = fit_table(patients, "state", sizes=True, runners_up=1)
    assert result.sizes[2].auc.value > result.sizes[1].auc.value
    assert result.chosen["age"] == result.chosen["smoker"] == FOLDS
    assert result.runners_up[0].inputs.specs.keys() != result.network.inputs.specs.keys()


def test_regression_is_measured_against_the_mean(patients):
    table = patients.assign(dose=patients.age * 2 + patients.weight)
    results = fit_table(table, "dose", regress=True).held_out
    assert results.baseline == pytest.approx(table.dose.std(ddof=0))
    assert results.r_squared > 0.98


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("stat", {}, 'Did you mean "state"'),
        ("weight", {}, "regress=True"),
        ("state", {"positive": "sick"}, '"ill", "well"'),
        ("ward", {"model": "scorecard"}, "3 classes"),
        ("state", {"epochs": 3}, "model='perceptron' or model='mlp'"),
        ("state", {"ignore": ["age", "smoker", "ward", "weight"]}, "no column to learn from"),
        ("state", {"row_weight": "ward"}, "not a number"),
    ],
)
def test_mistakes_are_named(patients, target, options, message):
    with pytest.raises(NeuronkitError, match=message):
        fit_table(patients, target, **options)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(("stray", "rows"), [("il", [57]), ("Unknown", list(range(57, 99)))])
def test_a_slip_in_the_target_is_no_third_class(patients, stream, stray, rows):
    patients.loc[rows, "state"] = stray
    options = {"stream": stream, "validate": False}
    with pytest.raises(NeuronkitError, match=rf'row 57\b.*"{stray}" is in {len(rows)} row'):
        fit_table(patients, "state", **options)
    without = fit_table(patients, "state", reading=ReadOptions(missing=(stray,)), **options)
    assert (without.facts.rows, len(without.facts.class_rows)) == (400 - len(rows), 2)
    kept = fit_table(patients, "state", categorical="state", **options)
    assert set(kept.network.readout.labels) == {"ill", "well", stray}


def test_a_small_third_class_is_a_class(patients):
    patients.loc[:9, "state"] = "dead"
    assert fit_table(patients, "state", validate=False).facts.class_rows[0] == 10


@pytest.mark.parametrize("stream", [False, True])
def test_ways_to_say_yes_are_one_class(patients, stream):
    clean = patients.assign(state=patients.state.map({"ill": "yes", "well": "no"}))
    mixed = clean.copy()
    mixed.loc[::3, "state"] = mixed.state[::3].map({"yes": "Y", "no": "0"})
    mixed.loc[::4, "smoker"] = mixed.smoker[::4].map({"yes": "1", "no": "N"})
    found, expected = (fit_table(table, "state", stream=stream) for table in (mixed, clean))
    assert str(found) == str(expected)


def test_copies_of_rows_cannot_pass_for_skill():
    random = np.random.default_rng(0)
    noise = pd.DataFrame(random.normal(size=(200, 200))).add_prefix("x")
    table = pd.concat([noise.assign(y=random.integers(2, size=200))] * 5)
    result = fit_table(table, "y", model="perceptron")
    assert result.training.accuracy.value > 0.95
    assert not result.held_out.beats_chance
    assert "copies of a row" in result.method


def test_rows_that_agree_by_chance_are_no_copies(patients):
    assert "copies" not in fit_table(patients.drop(columns="weight"), "state").method


@pytest.mark.parametrize("measure", ["sensitivity", "specificity"])
def test_a_minimum_that_held_out_rows_miss_is_a_warning(patients, measure):
    missed = []
    for wanted in (0.6, 0.8, 0.9, 1.0):
        result = fit_table(patients[:200], "state", **{f"min_{measure}": wanted})
        missed.append(getattr(result.held_out, measure).value < wanted - 1e-9)
        assert (f"WARNING: Held-out {measure} is" in str(result)) == missed[-1]
    assert set(missed) == {False, True}


def test_a_column_that_is_left_out_may_be_forbidden(patients):
    result = fit_table(patients.assign(id=range(400)), "state", forbidden=["ID", "age"])
    assert "age" not in result.network.inputs.specs
