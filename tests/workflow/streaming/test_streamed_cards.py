"""A card from a streamed table, against the card from the same table in memory."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from neuronkit import fit_table
from neuronkit.core.model_file import dumps, loads
from neuronkit.workflow import fitting
from neuronkit.workflow.streaming import choosing, first_pass

pytestmark = pytest.mark.usefixtures("small_parts")

GRADES = ["low", "mid", "high"]


def clinic(n_rows, seed):
    """Invented patients. The second limit of detection and the codes show only far down."""
    random = np.random.default_rng(seed)
    late = np.arange(n_rows) > 0.7 * n_rows
    level, score = random.lognormal(size=n_rows).round(2), random.integers(300, size=n_rows)
    limit, grade = np.where(late, 0.3, 0.1), random.integers(3, size=n_rows)
    coded, ticked, coughs = random.random((3, n_rows)) < 0.3
    coded &= late
    towns = np.array([f"town {letter}" for letter in "abcdefghijkl"])
    table = pd.DataFrame(
        {
            "level": np.where(level < limit, np.char.add("<", limit.astype(str)), level),
            "months": np.where(coded, -999, score),
            "smokes": np.where(ticked, "x", ""),
            "signs": np.where(
                coughs,
                random.choice(["cough", "cough; rash", "fever; cough"], n_rows),
                random.choice(["rash", "fever", "rash; fever"], n_rows),
            ),
            "pain": np.array(GRADES)[grade],
            "town": towns[random.geometric(0.6, n_rows).clip(max=12) - 1],
            "dose": np.where(random.random(n_rows) < 0.1, np.nan, random.normal(size=n_rows)),
            "zq": random.permutation(n_rows),
            "record_id": [f"R{row}" for row in range(n_rows)],
        }
    )
    logits = np.log(level) + ticked + coughs + grade / 2 + np.where(coded, 2, score / 300) - 2
    return table.round(3).assign(ill=(random.logistic(size=n_rows) < logits).astype(int))


def variant(kind, seed):
    table, random = clinic(3000, seed), np.random.default_rng(seed)
    options = {"order": {"pain": GRADES}}
    if kind == "sorted":
        table = table.sort_values("ill", kind="stable")
    elif kind == "weights":
        table["w"], options["row_weight"] = random.lognormal(size=3000).round(2), "w"
    elif kind == "tally":
        kinds = table.drop(columns=["zq", "record_id", "dose"])[:1500]
        table = pd.concat([kinds, kinds.assign(ill=1 - kinds.ill)]).drop_duplicates()
        table["n"] = random.integers(1, 4, len(table)) + 4 * (np.arange(len(table)) < 1500)
        options["row_weight"] = "n"
    elif kind == "people":
        person = random.permutation(np.arange(3000) // 5)
        table = table.drop(columns="record_id").assign(who=[f"k{one}" for one in person])
        table["ill"] = table.ill.to_numpy()[person]
    elif kind == "checklist":
        options |= {"model": "checklist", "max_items": 2, "min_sensitivity": 0.8}
    return table, options


@pytest.mark.parametrize(
    ("seed", "kind"),
    list(enumerate(["plain", "sorted", "weights", "tally", "people", "checklist"])),
)
def test_a_table_that_fits_the_sample_gives_the_same_card(seed, kind, saved, monkeypatch):
    table, options = variant(kind, seed)
    path = saved(table)
    whole = fit_table(path, "ill", stream=False, **options)
    assert whole.facts.weighting == {"weights": "sampling", "tally": "counts"}.get(kind)
    monkeypatch.setattr(choosing, "SAMPLE_ROWS", 3000)
    assert fit_table(path, "ill", stream=True, **options).as_json() == whole.as_json()

    # By way of the disk, every column's meaning has to be pieced together from the batches.
    monkeypatch.setattr(fitting, "rows_in_memory", lambda *_: 0)
    monkeypatch.setattr(first_pass, "ROWS_EXAMINED", 1000)
    found = fit_table(path, "ill", stream=True, **options)
    assert (found.facts, dumps(found.network)) == (whole.facts, dumps(whole.network))
    if kind == "people":  # They are dealt into other folds.
        assert found.facts.group == "who"
    else:
        assert found.as_json() == whole.as_json()


def loans(n_rows, intercept, seed=0):
    """Invented, and sorted by outcome."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(n_rows, 3)).round(2), columns=[*"abc"])
    table["z"] = (table @ [1.2, -0.8, 0.4] + intercept + random.logistic(size=n_rows)).round(2)
    return table.assign(bad=(table.z > 0).astype(int)).sort_values("bad", kind="stable")


@pytest.fixture
def sampled(saved, monkeypatch):
    monkeypatch.setattr(choosing, "SAMPLE_ROWS", 6000)
    monkeypatch.setattr("neuronkit.tables.delimited.BLOCK_BYTES", 200_000)
    return lambda table, target, **options: fit_table(saved(table), target, stream=True, **options)


@pytest.mark.parametrize("intercept", [0, -6])
def test_risks_threshold_and_shares_are_those_of_all_rows(intercept, sampled):
    table, fresh = loans(60_000, intercept), loans(300_000, intercept, seed=1)
    result = sampled(table, "bad", ignore="z", min_sensitivity=0.8)
    card, n_bad = loads(dumps(result.network)), int(table.bad.sum())
    assert result.facts.class_rows == (60_000 - n_bad, n_bad)
    assert card.readout.shares[1] == pytest.approx(n_bad / 60_000)
    assert result.training.rows == card.readout.training.rows == 60_000
    assert result.training.observed_over_expected.value == pytest.approx(1, abs=0.005)
    totals, least = card.weighted_sum(table[table.bad == 1]), 0.8 + 1.5 * (0.16 / n_bad) ** 0.5
    assert np.mean(totals >= card.threshold) >= least > np.mean(totals > card.threshold)

    held_out = result.held_out
    auc = roc_auc_score(fresh.bad, card.weighted_sum(fresh))
    assert held_out.auc.low < auc < held_out.auc.high
    assert held_out.event_rate.value == pytest.approx(table.bad.mean(), rel=0.03)
    assert held_out.observed_over_expected.value == pytest.approx(1, abs=0.03)
    whole = fit_table(table, "bad", ignore="z", validate=False).network
    assert auc == pytest.approx(roc_auc_score(fresh.bad, whole.weighted_sum(fresh)), abs=0.005)
    assert card.inputs.specs["a"].high == whole.inputs.specs["a"].high
    if intercept:  # Every row of the rare class is held out once.
        assert sum(held_out.confusion[1]) == pytest.approx(n_bad)


@pytest.mark.parametrize(
    "options", [{"model": "checklist", "max_items": 2}, {"pdo": 20}, {"runners_up": 1}]
)
@pytest.mark.parametrize("weighting", ["counts", "sampling"])
def test_weighted_rows_get_the_right_risks(options, weighting, sampled):
    table = loans(20_000, -1).eval("w = 1 + 4 * (bad == 0) * (a > 0)")
    options = {"row_weight": "w", "weighting": weighting, "validate": False, **options}
    result = sampled(table, "bad", ignore="z", **options)
    rate = np.average(table.bad, weights=table.w)
    for card in (result.network, *result.runners_up):
        risks = card.predict_proba(table)[:, 1]
        assert np.average(risks, weights=table.w) == pytest.approx(rate, rel=0.015)
    assert result.facts.rows == (table.w.sum() if weighting == "counts" else 20_000)


def test_a_prevalence_holds_in_a_sorted_file(sampled):
    result = sampled(loans(20_000, 0), "bad", ignore="z", prevalence=0.02, validate=False)
    assert result.network.readout.shares[1] == pytest.approx(0.02)
    assert result.training.observed_over_expected.value == pytest.approx(1, abs=0.01)


def test_a_category_that_the_sample_misses_is_known(sampled):
    table = loans(60_000, 0).eval("kind = a > 0").replace({"kind": {True: "up", False: "down"}})
    table.iloc[:100, -1] = [f"rare {letter}" for letter in "abcdefghijklmnopqrst" * 5]
    card = sampled(table, "bad", ignore=["a", "z"], validate=False).network
    assert set(card.inputs.specs["kind"].categories) == set(table.kind)
    assert card.risks


@pytest.mark.parametrize("kind", ["ordered", "number", "survival"])
def test_every_kind_of_card_streams(kind, sampled):
    table = loans(30_000, 0)
    days = (400 * np.exp(-table.z / 2)).round()
    columns, options = {
        "ordered": ({"y": pd.cut(table.z, [-99, 0, 4, 99], labels=GRADES)}, {"order": ["y"]}),
        "number": ({"y": table.z}, {"regress": True, "model": "scorecard"}),
        "survival": ({"y": days < 70, "days": days.clip(upper=70)}, {"time": "days"}),
    }[kind]
    table = table[[*"abc"]].assign(**columns)
    result, whole = sampled(table, "y", **options), fit_table(table, "y", **options)
    assert "random sample" in result.notes[-1]
    assert result.training.rows == result.facts.rows == 30_000
    assert [one.name for one in result.network.outputs] == [
        one.name for one in whole.network.outputs
    ]
    ours, theirs = (
        next(float(m.value) for m in one.held_out.measures() if m.name == one.held_out.headline)
        for one in (result, whole)
    )
    assert ours == pytest.approx(theirs, abs=0.03)
    ours, theirs = (
        np.average([one.risk for one in found.totals], weights=[one.rows for one in found.totals])
        for found in (result, whole)
    )
    assert ours == pytest.approx(theirs, abs=0.003)


def test_a_streamed_tally_holds_out_cases_and_not_rows(saved):
    table, options = variant("tally", 0)
    result = fit_table(saved(table), "ill", model="perceptron", stream=True, epochs=2, **options)
    assert result.facts.weighting == "counts"
    assert result.facts.rows + result.held_out.rows == table.n.sum()
    assert result.held_out.auc.value == pytest.approx(result.training.auc.value, abs=0.04)
