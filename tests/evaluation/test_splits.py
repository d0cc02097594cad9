"""Validation by site and by date, against refitting by hand, and held-out intervals."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from neuronkit import NeuronkitError, fit_table
from neuronkit.data.dataset import Dataset
from neuronkit.data.targets import ClassTarget
from neuronkit.evaluation.splits import Splits
from neuronkit.evaluation.validation import cross_validate
from neuronkit.learn.registry import find_learner

DAYS = pd.date_range("2021-01-01", periods=400, freq="2D")


def area_by_hand(learned, judged):
    card = fit_table(learned[["age", "smoker", "weight", "state"]], "state", validate=False).network
    return roc_auc_score(judged.state == "ill", card.weighted_sum(judged))


@pytest.mark.parametrize(
    "codes", [{}, {"north": 7, "south": 3, "east": 12}], ids=["names", "codes"]
)
def test_each_site_is_left_out_in_turn(patients, codes):
    patients["ward"] = patients.ward.map(lambda ward: codes.get(ward, ward))
    result = fit_table(patients, "state", split_by="WARD", by="smoker")
    assert "ward" in result.facts.left_out
    assert (result.folds, result.facts.columns, result.held_out.rows) == (3, 3, 400)
    for ward, rows in patients.groupby("ward"):
        expected = area_by_hand(patients.drop(rows.index), rows)
        assert result.subgroups["ward"][str(ward)].auc.value == pytest.approx(expected)
    assert result.subgroups["smoker"]["yes"].rows == (patients.smoker == "yes").sum()
    assert result.subgroups["smoker"]["yes"].event_rate.value == pytest.approx(
        (patients.state[patients.smoker == "yes"] == "ill").mean()
    )


@pytest.mark.parametrize(
    "dates",
    [
        DAYS,
        DAYS.strftime("%Y-%m-%d %H:%M:%S"),
        DAYS.strftime("%d/%m/%Y"),
        DAYS.strftime("%m/%d/%y"),
        DAYS.strftime("%d.%m.%Y"),
        DAYS.strftime("%d %b %Y"),
        DAYS.strftime("%B %d, %Y"),
        DAYS.strftime("%Y%m%d").astype(int),
    ],
    ids=lambda dates: str(dates[9]),
)
def test_earlier_rows_predict_later_ones(patients, dates):
    table = patients.drop(columns="ward").assign(seen=dates).sample(frac=1, random_state=0)
    result = fit_table(table, "state", split_by="seen")
    assert result.held_out.rows == 200
    assert [one.auc.value for one in result.subgroups["seen"].values()] == pytest.approx(
        [area_by_hand(patients[:at], patients[at : at + 50]) for at in (200, 250, 300, 350)]
    )


@pytest.mark.parametrize(
    "periods", [(2019, 2020), ("2019Q4", "2020Q1"), ("Dec-19", "Jan-20"), ("12/2019", "01/2020")]
)
def test_two_periods_make_one_split(patients, periods):
    table = patients.drop(columns="ward").assign(intake=np.repeat(periods, [300, 100]))
    found = fit_table(table, "state", split_by="intake").held_out
    assert found.auc.value == pytest.approx(area_by_hand(patients[:300], patients[300:]))
    assert fit_table(table, "state", split_by="intake", categorical="intake").held_out.rows == 400


def test_many_sites_are_left_out_a_tenth_at_a_time(patients):
    table = patients.assign(clinic=[f"clinic {at % 40}" for at in range(400)])
    result = fit_table(table, "state", split_by="clinic")
    assert (result.folds, result.held_out.rows, result.subgroups) == (10, 400, {})


def test_a_patient_is_never_on_both_sides():
    splits, who = Splits(np.array([-1, -1, 0, 0, 1, 1]), forward=True), np.array([1, 2, 2, 3, 3, 4])
    assert [splits.training(fold, who).tolist() for fold in (0, 1)] == [[0], [0, 1, 2]]


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["01/02/2020", "02/01/2020"], {}, "whether the day or the month comes first"),
        (["13/01/2020", "01/13/2020"], {}, "whether the day or the month comes first"),
        (["2020-01-01", "2020-02-01", "2020-02-31", "2020-03-01"], {}, '"2020-02-31" is not one'),
        (["a", None], {}, "is blank in 200 rows"),
        (["a"], {}, "the same in every row"),
        (["a", "b"], {"validate": False}, "leave out validate=False"),
        (["a", "b"], {"stream": True, "model": "perceptron"}, "needs the table in memory"),
    ],
)
def test_mistakes_are_named(patients, cells, options, message):
    with pytest.raises(NeuronkitError, match=message):
        fit_table(
            patients.assign(when=cells * (400 // len(cells))), "state", split_by="when", **options
        )


def validated(signal, rows, seed):
    random = np.random.default_rng(seed)
    columns = {f"x{at}": random.normal(size=rows) for at in range(10)}
    answers = (signal * columns["x0"] + random.logistic(size=rows) > 0) * 1
    learner = find_learner("scorecard").configured({})
    return cross_validate(learner, Dataset(columns, answers, ClassTarget((0, 1))), seed)


def test_the_held_out_interval_covers_chance_on_noise():
    areas = [validated(0, 200, seed).held_out.auc for seed in range(100)]
    assert sum(area.low <= 0.5 <= area.high for area in areas) >= 90


def test_a_stable_procedure_pays_little_for_it():
    assert validated(2, 5000, 0).predictions.sample.inflation < 1.15
