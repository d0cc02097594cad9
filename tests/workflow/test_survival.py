"""Cards for time to event, from the table to the report. Every cohort is invented."""

import json
import pickle
import re
from datetime import timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sksurv.metrics import concordance_index_censored
from sksurv.util import Surv

import neuronkit as kit
from neuronkit import NeuronkitError, fit_table, plot
from neuronkit.playground import card_parts


def cohort(size=800, seed=0, faster=1.0):
    """The hazard is constant: 1 in 2,000 a day, times 2 for a smoker and 2 for each stage."""
    random = np.random.default_rng(seed)
    stage, smoker = random.integers(0, 3, size), random.random(size) < 0.4
    ends = random.exponential(2000 / faster / 2.0 ** (stage + smoker))
    # Those at a later stage drop out sooner.
    exits = random.uniform(0, 3000 - 500 * stage)
    return pd.DataFrame(
        {
            "stage": stage,
            "smoker": np.where(smoker, "yes", "no"),
            "height": random.normal(170, 10, size).round(),
            "site": random.choice(["north", "south", "east"], size),
            "days": np.minimum(ends, exits).round(3),
            "died": (ends < exits).astype(int),
        }
    )


TABLE = cohort()
KINDS = pd.DataFrame({"stage": [0, 1, 2, 0, 1, 2], "smoker": ["no"] * 3 + ["yes"] * 3})
KINDS = KINDS.assign(height=170, site="north")
HAZARDS = 2.0 ** np.array([0, 1, 2, 1, 2, 3]) / 2000


def fitted(table=TABLE, target="died", **options):
    return fit_table(table, target, **{"time": "days", "validate": False} | options)


def risks(card, rows=KINDS):
    outcome = card.run(rows)
    return np.array([card.output_values(one, outcome) for one in card.table.outputs])


@pytest.fixture(scope="module")
def result():
    return fitted(validate=True)


def test_the_risks_are_the_true_ones():
    card = fitted(cohort(20_000)).network
    assert card.readout.horizons == (180, 365, 1095)
    assert set(card.inputs.specs) == {"stage", "smoker"}
    assert risks(card) == pytest.approx(1 - np.exp(-np.outer([180, 365, 1095], HAZARDS)), abs=0.025)
    assert (card.predict(KINDS) == card.weighted_sum(KINDS)).all()


def test_risks_hold_when_times_are_whole_years():
    random = np.random.default_rng(0)
    old = random.random(20_000) < 0.5
    ends, exits = random.geometric(np.where(old, 0.5, 0.2)), random.integers(1, 5, 20_000)
    table = {"old": old, "years": np.minimum(ends, exits), "died": ends <= exits}
    card = fitted(table, time="years", horizons=[1, 4]).network
    expected = 1 - np.array([[0.8, 0.5], [0.8**4, 0.5**4]])
    assert risks(card, {"old": [False, True]}) == pytest.approx(expected, abs=0.02)


def test_a_fit_shows_its_evidence(result):
    text = result.text(everything=True)
    for words in ("Harrell's C", "Uno's C", "AUC by 1095 days", "observed by 365 days", "risk_180"):
        assert words in text
    assert f"Event: died = 1 ({TABLE.died.sum()} rows), timed by days." in text
    assert result.events_per_parameter.events == TABLE.died.sum()
    assert result.simplicity.measure == "Harrell's C"
    assert not result.cautions
    assert str(result.network.explain(TABLE.head(1))).splitlines()[-1].startswith("Risk by 1095: ")
    assert sum(group.curve.at_risk[0] for group in result.risk_groups) == len(TABLE)
    totals = result.network.predict(TABLE)
    expected = concordance_index_censored(TABLE.died == 1, TABLE.days, totals)[0]
    assert result.training.harrell_c.value == pytest.approx(expected)
    assert json.loads(json.dumps(result.as_json(), allow_nan=False))["held_out"]["uno_c"]["low"]


def test_noise_is_no_better_than_chance():
    noise = fitted(TABLE.drop(columns=["stage", "smoker"]), validate=True)
    assert "no better than chance" in " ".join(noise.cautions)


@pytest.mark.parametrize("rarer", [0, 1])
@pytest.mark.parametrize(
    ("censored", "event"),
    [(0, 1), (1, 2), (False, True), ("alive", "dead"), ("Censored", "Event"), ("no", "yes"),
     ("0:LIVING", "1:DECEASED"), ("no relapse", "relapse"), ("active", "churned"), (-1, 1)],
)  # fmt: skip
def test_the_event_is_found_whichever_is_rarer(censored, event, rarer):
    table = cohort(200, faster=0.2 if rarer else 5)
    assert (table.died.mean() < 0.5) == rarer
    coded = table.assign(died=table.died.map({0: censored, 1: event}))
    assert fitted(coded).network.table.outputs[0].values == (
        fitted(table).network.table.outputs[0].values
    )


@pytest.mark.parametrize("name", ["censored", "is_censored", "cens", "CNSR", "alive", "event_free"])
def test_a_flag_that_may_mean_no_event_is_asked_about(name, result):
    table = TABLE.assign(**{name: 1 - TABLE.died}).drop(columns="died")
    with pytest.raises(NeuronkitError, match="Say so with positive=0 or positive=1"):
        fitted(table, name)
    assert (risks(fitted(table, name, positive=0).network) == risks(result.network)).all()
    with pytest.raises(NeuronkitError, match="opposite things"):
        kit.evaluate(result.network, table, name)


def changed(column, value, row=4):
    return TABLE.assign(**{column: TABLE[column].astype(object).mask(TABLE.index == row, value)})


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (changed("days", -3), [], r'row 6, column "days": the follow-up time is -3'),
        (changed("days", None), [], r'row 6, column "days": the follow-up time is blank'),
        (changed("days", "2024-01-31"), [], r'(?s)row 6, column "days".*plain number'),
        (changed("died", 2), [], r'(?s)row 6, column "died": "2", in 1 row.*competing event'),
        (TABLE.assign(died=0), [], "Every row of .died. is censored"),
        (TABLE.assign(died=TABLE.died.replace(0, None)), [], "Write 0 where a row is censored"),
        (TABLE.assign(died=TABLE.died.map({0: "A", 1: "B"})), [], "--positive A or --positive B"),
        (TABLE.assign(days=7, died=1), [], "times tell nothing"),
        (TABLE, ["--horizon", 5000], "horizon 5000 is past the follow-up.*--horizon"),
        (TABLE, ["--horizon", 1e-6], "before the first event"),
        (TABLE, ["--horizon", -1], "--horizon has -1"),
        (TABLE, ["--split-by", "days"], "cannot be --split-by"),
        (TABLE, ["--regress"], "takes no --regress"),
        (TABLE, ["--model", "checklist"], "is a time to an event, which the checklist cannot"),
        (TABLE, ["--min-sensitivity", 0.9], "--min-sensitivity is for a card of two classes"),
        (TABLE, ["--prevalence", 0.1], "--prevalence is for a card of two classes"),
        (TABLE, ["--pdo", 20], "--pdo is for a card of two classes"),
    ],
)
def test_a_fault_gets_its_place_and_fix(table, options, message, neuronkit):
    table.to_csv("t.csv", index=False)
    said = neuronkit("fit", "t.csv", "--target", "died", "--time", "days", *options, fails=True)
    assert re.search(message, " ".join(said.err.split()))


def test_times_of_zero_and_a_table_without_censoring():
    table = TABLE.assign(days=TABLE.days.mask(TABLE.index < 20, 0))
    assert fitted(table).training.events == TABLE.died.sum()
    assert fitted(TABLE.assign(died=1), validate=True).held_out.events == len(TABLE)
    few = fitted(TABLE.assign(died=(TABLE.index < 6) * 1), validate=True)
    assert few.not_validated == "an event is seen in only 6 rows"


def test_durations_are_days(result):
    table = TABLE.assign(days=pd.to_timedelta(TABLE.days, "D")).rename(columns={"days": "stay"})
    for source in (table, pl.from_pandas(table)):
        card = fitted(source, time="stay").network
        assert (card.readout.unit, card.readout.horizons) == ("days", (180, 365, 1095))
        assert risks(card) == pytest.approx(risks(result.network))
    weekly = fitted(table, time="stay", horizons=[timedelta(weeks=1), np.timedelta64(48, "h"), 90])
    assert weekly.network.readout.horizons == (2, 7, 90)
    assert kit.evaluate(card, TABLE, time="days").results.harrell_c == result.training.harrell_c


def test_a_fading_effect_is_named_and_each_horizon_is_still_right(tmp_path):
    random = np.random.default_rng(0)
    surgery = random.random(6000) < 0.5
    ends = np.where(surgery, 500 * random.weibull(0.5, 6000), 900 * random.weibull(1.5, 6000))
    table = {"surgery": surgery, "days": ends.clip(max=1500), "died": ends < 1500}
    found = fitted(table, horizons=[100, 1000])
    assert 'not proportional: the effect of "surgery"' in found.warnings[0]
    assert "not proportional" in str(card_parts.fit_evidence(found)["cautions"])
    for one in (found, kit.refit(found.network, table)[1]):
        one.report(tmp_path / "report.html")
        page = (tmp_path / "report.html").read_text("utf-8")
        assert "not proportional" in re.findall(r"(?s)<aside.*?</aside>", page)[0]
    truth = [[(ends[surgery == side] <= time).mean() for side in (0, 1)] for time in (100, 1000)]
    assert risks(found.network, {"surgery": [False, True]}) == pytest.approx(
        np.array(truth), abs=0.02
    )


def test_times_in_another_unit_are_warned_of(result):
    assert not kit.evaluate(result.network, TABLE).warnings
    in_months = kit.evaluate(result.network, TABLE.assign(days=TABLE.days / 30))
    assert "times are in the card's unit" in in_months.warnings[0]


def test_the_follow_up_warning_points_to_the_setting(result):
    assert "time='days'" in fit_table(TABLE, "died", validate=False).warnings[0]
    leaky = fitted(TABLE.assign(months_to_death=TABLE.days / 30, cause=TABLE.died * 7))
    assert [re.match(r'"(\w+)"', one)[1] for one in leaky.warnings[:2]] == [
        "months_to_death",
        "cause",
    ]


def test_controls_hold():
    table = TABLE.assign(stage=TABLE.stage.mask(TABLE.index % 20 == 0, -9))
    card = fitted(
        table,
        required=["height"],
        forbidden=["smoker"],
        directions={"height": "up"},
        cuts={"height": [175]},
        bands={"site": [["north"], ["south", "east"]]},
        special={"stage": [-9]},
    ).network.card
    lines = {item.name: {one.condition: one.points for one in item.lines} for item in card.items}
    assert set(lines) == {"height", "site", "stage"}
    assert lines["height"]["175 or more"] > lines["height"]["under 175"]
    assert "-9" in lines["stage"]


def test_a_tally_gives_the_card_of_its_rows():
    rows = TABLE.assign(days=np.ceil(TABLE.days / 365) * 365).drop(columns=["height", "site"])
    by_row = fitted(rows, validate=True)
    counted = fitted(rows.value_counts().reset_index(), row_weight="count", validate=True)
    assert risks(counted.network) == pytest.approx(risks(by_row.network))
    assert vars(counted.held_out.harrell_c) == pytest.approx(vars(by_row.held_out.harrell_c))


def test_sites_subgroups_sizes_and_groups():
    table = TABLE.assign(family=TABLE.index // 2)
    found = fitted(table, validate=True, split_by="site", by="smoker", sizes=True, group="family")
    assert [one.rows for one in found.subgroups["site"].values()] == [
        *TABLE.site.value_counts().sort_index()
    ]
    assert found.sizes[1].harrell_c.value < found.sizes[2].harrell_c.value
    assert "By smoker: by 365 days" in str(found)


def test_evaluating_recalibrating_and_refitting(result, neuronkit):
    result.save("card.json")
    cohort(6000, 1, faster=2).rename(columns={"days": "fu"}).to_csv("new.csv", index=False)
    fitted(max_columns=1).save("small.json")
    assert "--time" in neuronkit("evaluate", "card.json", "new.csv", fails=True).err
    command = "evaluate", "card.json", "new.csv", "--time", "fu"
    found = neuronkit(*command, "--against", "small.json", "--report", "r.html", "--json")
    found = json.loads(found.out)
    assert found["results"]["horizons"][0]["observed_over_expected"]["low"] > 1.4
    assert found["comparison"]["difference"]["low"] > 0
    assert found["stability"][0]["psi"] < 0.1
    for option, horizon in (("--recalibrate", 365), ("--recalibrate", 200), ("--refit", 200)):
        neuronkit(*command, option, "--horizon", horizon, "-o", "new.json")
        expected = 1 - np.exp(-2 * horizon * HAZARDS)
        assert risks(kit.load("new.json"))[0] == pytest.approx(expected, abs=0.05)
    assert "--recalibrate" in neuronkit(*command, "--horizon", 200, fails=True).err


def test_a_shorter_study_is_measured_as_far_as_it_goes(result):
    short = TABLE.assign(days=TABLE.days.clip(0, 365), died=TABLE.died * (TABLE.days <= 365))
    found = kit.evaluate(result.network, short)
    assert all(
        vars(own.observed) == pytest.approx(vars(whole.observed))
        for own, whole in zip(found.results.horizons[:2], result.training.horizons, strict=False)
    )
    assert found.results.horizons[2].auc is None
    assert "no row is followed this long" in str(found)
    for renew in (kit.recalibrate, kit.refit):
        with pytest.raises(NeuronkitError, match="1095 is past the follow-up"):
            renew(result.network, short)


def test_horizons_at_the_very_ends_are_validated_with_a_warning():
    ends = TABLE.days[TABLE.died == 1].min(), TABLE.days.nlargest(2).mean()
    found = fitted(horizons=ends, validate=True)
    assert found.held_out.harrell_c.low > 0.6
    assert "Only 1 row stayed free of the event" in found.cautions[0]


def test_an_edit_withholds_the_risks(result, neuronkit, tmp_path):
    result.save("card.json")
    TABLE.to_csv("t.csv", index=False)
    header = neuronkit("predict", "card.json", "t.csv", "--points").out.splitlines()[0]
    assert "total,risk_180,risk_365,risk_1095," in header
    assert "stage points" in header
    document = json.loads((tmp_path / "card.json").read_text())
    document["layers"][0]["units"][0]["weights"][result.network.inputs.names[1]] += 1
    (tmp_path / "card.json").write_text(json.dumps(document))
    assert "risk_" not in neuronkit("predict", "card.json", "t.csv").out
    assert "Harrell's C" in neuronkit("evaluate", "card.json", "t.csv", "--report", "r.html").out
    neuronkit("evaluate", "card.json", "t.csv", "--recalibrate", "-o", "new.json")
    assert "risk_365" in neuronkit("predict", "new.json", "t.csv").out


def test_a_typed_card_gets_its_risks(neuronkit, tmp_path):
    (tmp_path / "points.csv").write_text(
        "column,condition,points\nstage,1,1\nstage,>= 2,2\nsmoker,yes,1\n"
    )
    cohort(6000).to_csv("t.csv", index=False)
    command = "card", "points.csv", "--target", "died", "--time", "days"
    assert "--horizon" in neuronkit(*command, fails=True).err
    assert "no --threshold" in neuronkit(*command, "--threshold", 2, fails=True).err
    neuronkit(*command, "--horizon", 365, "-o", "typed.json")
    assert kit.load("typed.json").predict(KINDS).tolist() == [0, 1, 2, 1, 2, 3]
    neuronkit("evaluate", "typed.json", "t.csv", "--recalibrate", "-o", "new.json")
    assert risks(kit.load("new.json"))[0] == pytest.approx(1 - np.exp(-365 * HAZARDS), abs=0.025)
    with pytest.raises(NeuronkitError, match="labels"):
        kit.card({"age": {">= 60": 1}}, target="censored", time="days", horizons=30)


@pytest.mark.filterwarnings("ignore::neuronkit.NeuronkitWarning")
def test_the_estimator_works_as_scikit_survivals_do(result):
    X, y = TABLE.drop(columns=["died", "days"]), Surv.from_dataframe("died", "days", TABLE)
    model = kit.SurvivalScorecard().fit(X, y)
    assert model.horizons_ == (180, 365, 1095)
    assert pytest.approx(risks(result.network, X)) == model.predict_risk(X).T
    expected = concordance_index_censored(y["died"], y["days"], model.predict(X))[0]
    assert model.score(X, y) == pytest.approx(expected)
    assert kit.evaluate(model.network_, TABLE).results.harrell_c.value == pytest.approx(expected)
    assert (pickle.loads(pickle.dumps(model)).predict(X) == model.predict(X)).all()
    search = GridSearchCV(clone(model), {"max_columns": [1, 2]}, cv=2).fit(X, y)
    assert search.best_params_ == {"max_columns": 2}

    matrix = np.column_stack([TABLE.stage, TABLE.smoker == "yes"])
    expected = clone(model).fit(matrix, y).predict_risk(matrix)
    for other in (TABLE[["died", "days"]].to_numpy(), y.astype([("cens", "?"), ("days", "f8")])):
        same = kit.SurvivalScorecard(horizons=model.horizons_).fit(matrix, other)
        assert same.predict_risk(matrix) == pytest.approx(expected)
    for rows, answers, message in [
        (X, TABLE.days, "two fields"),
        (X, y[:-1], "inconsistent"),
        (TABLE, y, "which are the answers"),
        (X, TABLE[["days", "died"]], "800 different numbers, so it is no event flag"),
        (X, y.astype([("censored", "?"), ("days", "f8")]), "positive"),
    ]:
        with pytest.raises(NeuronkitError, match=message):
            model.fit(rows, answers)


def test_the_report_calculates_and_holds_no_ones_time(result, browser, tmp_path):
    result.report(tmp_path / "report.html")
    html = (tmp_path / "report.html").read_text()
    times = {str(time) for time in TABLE.days if len(str(time).partition(".")[2]) == 3}
    assert not times & set(re.findall(r"\d+\.\d+", html + json.dumps(result.as_json())))
    page = browser.new_page()
    page.goto((tmp_path / "report.html").as_uri())
    assert page.get_by_role("img", name="Kaplan–Meier curves").locator(".nk-curve").count() > 2
    page.get_by_label("stage", exact=True).fill("2")
    page.get_by_label("smoker", exact=True).select_option("yes")
    case = dict.fromkeys(result.network.inputs.specs) | {"stage": 2, "smoker": "yes"}
    expected = [f"{risk:.0%}" for risk in risks(result.network, case)[:, 0]]
    assert page.locator("[data-output]").all_inner_texts()[:2] == expected[:2]


def test_the_plot_has_the_curves_and_the_rows_at_risk(result, neuronkit, tmp_path):
    ax = plot.survival(result)
    curves = [group.curve for group in result.risk_groups]
    assert [line.get_ydata()[-1] for line in ax.lines] == [one.free[-1].value for one in curves]
    assert {str(curve.at_risk[1]) for curve in curves} < {text.get_text() for text in ax.texts}
    assert len(result.network.plot(TABLE, figure="survival").lines) == len(curves)
    result.save("card.json")
    TABLE.to_csv("t.csv", index=False)
    neuronkit("show", "card.json", "t.csv", "--plot", "curves.svg", "--figure", "survival")
    assert "rows at risk" in (tmp_path / "curves.svg").read_text()
    assert "risk_365" in [text.get_text() for text in result.network.plot().texts]


def test_the_map_of_a_card_shows_its_totals():
    card = fit_table(TABLE, "died", time="days", validate=False).network
    image = plot.boundary(card, TABLE, columns=["stage", "smoker"]).images[0]
    totals = card.predict(TABLE)
    assert set(image.get_array().ravel()) <= set(card.card.totals)
    assert image.get_clim() == (totals.min(), totals.max())
