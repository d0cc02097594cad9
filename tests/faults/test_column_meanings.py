"""Blanks, numbers and categories, read as their writers meant them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import neuronkit as kit
from neuronkit import NeuronkitError, fit_table, load
from neuronkit.core.features import Band
from neuronkit.core.model_file import dumps, loads

MODELS = ["scorecard", "checklist", "mp-neuron", "perceptron", "mlp"]


def cuts_of(network, column):
    bands = (one for one in network.inputs.features if isinstance(one, Band))
    return sorted({cut for band in bands if band.column == column for _, cut in band.bounds})


def numbers_of(network):
    return [(layer.weights.tolist(), layer.thresholds.tolist()) for layer in network.layers]


# Blanks


@pytest.mark.parametrize("model", MODELS)
def test_an_unticked_box_is_no(model, fit, frame):
    options = {"model": model, **({"epochs": 20} if model == "mlp" else {})}
    ticks, spelled = fit("ticks", **options), fit("ticks-spelled-out", **options)
    assert ticks.network == spelled.network
    assert ticks.held_out == spelled.held_out
    assert ticks.held_out.unanswered == 0
    assert None not in ticks.network.predict(frame("ticks")).tolist()


@pytest.mark.parametrize(("yes", "no"), [("✓", None), (1, np.nan), ("Yes", ""), ("yes", "no")])
def test_any_mark_gives_the_same_card_and_figures(yes, no, fit, frame):
    table, expected = frame("ticks"), fit("ticks")
    for name in ("fever", "cough", "rash"):
        table[name] = [yes if cell == "x" else no for cell in table[name]]
    result = fit_table(table, "ill")
    assert numbers_of(result.network) == numbers_of(expected.network)
    assert result.held_out == expected.held_out
    estimator = kit.ScorecardClassifier().fit(table.drop(columns="ill"), table.ill)
    assert estimator.predict(table).tolist() == expected.network.predict(frame("ticks")).tolist()


def test_any_way_to_say_no_scores_nothing(fit):
    card = fit("ticks", ignore="age").network
    totals = [
        card.weighted_sum(dict.fromkeys(["fever", "cough", "rash"], cell))
        for cell in ("no", 0, "FALSE", "", None, "X", "yes", True)
    ]
    assert totals == [0] * 5 + [card.card.totals[-1]] * 3


@pytest.mark.parametrize("model", ["scorecard", "checklist"])
def test_a_blank_that_training_learned_from_is_an_answer(model, fit):
    result = fit("test-not-ordered", model=model, ignore="age")
    assert result.held_out.unanswered == 0
    assert result.held_out.auc.value == pytest.approx(0.8, abs=0.04)
    assert result.network.predict({"marker": None}) == "no"


def test_a_blank_that_training_never_met_is_no_answer(fit):
    assert fit("percent").network.predict({"utilisation": None}) is None


def test_a_missing_value_belongs_to_one_column(path, frame, neuronkit):
    command = ["fit", path("zero-glucose"), "--target", "diabetes", "--missing"]
    neuronkit(*command, "glucose=0", "-o", "card.json")
    table = frame("zero-glucose")
    blanked = table.assign(glucose=table.glucose.replace(0, np.nan))
    card, expected = load("card.json"), fit_table(blanked, "diabetes").network
    assert numbers_of(card) == numbers_of(expected)
    assert card.predict(table).tolist() == expected.predict(blanked).tolist()
    assert fit_table(table, "diabetes", missing={"glucose": [0]}).network == card

    assert "--missing COLUMN=0" in neuronkit(*command, 0, fails=True).err
    assert "--missing glucose=-1 matches no cell" in neuronkit(*command, "glucose=-1").err
    assert 'Did you mean "glucose"' in neuronkit(*command, "glucos=0", fails=True).err


def test_special_codes_have_their_own_lines_outside_the_direction(path, neuronkit):
    done = neuronkit(
        *("fit", path("special-codes"), "--target", "bad", "-o", "card.json", "--json"),
        *("--special", "months_since_late=-7,-9", "--direction", "months_since_late=down"),
    )
    assert json.loads(done.out)["held_out"]["auc"]["value"] == pytest.approx(0.86, abs=0.03)
    card = load("card.json")
    never, unknown, *months = card.weighted_sum({"months_since_late": [-7, -9, *range(61)]})
    assert months == sorted(months, reverse=True)
    assert never <= months[-1] < unknown
    assert {"-7", "-9"} <= {line.condition for line in card.card.lines}


@pytest.mark.parametrize("model", ["checklist", "perceptron", "mlp"])
def test_special_codes_are_no_quantities_to_any_learner(model, frame):
    table, name = frame("special-codes"), "months_since_late"
    huge = table.assign(**{name: table[name].replace({-7: 1e9, -9: -1e9})})
    options = {"model": model, "validate": False}
    small = fit_table(table, "bad", special={name: [-9, -7]}, **options).network
    large = fit_table(huge, "bad", special={name: [-1e9, 1e9]}, **options).network
    assert small.predict(table).tolist() == large.predict(huge).tolist()


@pytest.mark.parametrize("code", [-999, 99999999, 12345678])
def test_an_undeclared_code_makes_no_absurd_band(code):
    random = np.random.default_rng(0)
    value = random.integers(60, 200, 600)
    coded = random.random(600) < 0.15
    ill = np.where(coded, random.random(600) < 0.05, value / 20 + random.logistic(size=600) > 6)
    card = fit_table({"level": np.where(coded, code, value), "ill": ill}, "ill").network
    assert all(0 <= cut <= 500 or cut == code for cut in cuts_of(card, "level"))
    assert card.predict({"level": [code, 190]}).tolist() == [False, True]


# Numbers


@pytest.mark.parametrize("model", ["scorecard", "checklist", "mp-neuron"])
@pytest.mark.parametrize("seed", range(3))
def test_float32_means_the_decimal_that_it_prints_as(model, seed, tmp_path):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.integers(200, 206, (300, 2)) * 5 / 1000, columns=["a", "b"])
    ill = (table.a + table.b - 2.025) * 200 + random.logistic(size=300) > 0
    single = table.astype(np.float32)
    single.assign(ill=ill).to_parquet(tmp_path / "single.parquet")
    expected = fit_table(table.assign(ill=ill), "ill", model=model)
    for source in (single.assign(ill=ill), tmp_path / "single.parquet"):
        result = fit_table(source, "ill", model=model)
        assert numbers_of(result.network) == numbers_of(expected.network)
        assert result.network.inputs.features == expected.network.inputs.features
        assert result.held_out.auc == expected.held_out.auc
    totals = expected.network.weighted_sum(table).tolist()
    for rows in (single, single.to_numpy(), pl.from_pandas(single)):
        assert expected.network.weighted_sum(rows).tolist() == totals


def test_a_float32_matrix_gives_the_card_of_its_decimals(frame):
    table = frame("gravity")
    X = table[["gravity"]].to_numpy()
    double, single = (kit.ScorecardClassifier().fit(X.astype(t), table.ill) for t in ("f8", "f4"))
    assert single.network_ == double.network_


def test_a_percentage_keeps_its_unit(fit):
    card = fit("percent").network
    assert all("%" in line.condition for line in card.card.lines)
    assert card.weighted_sum({"utilisation": "5%"}) == card.weighted_sum({"utilisation": 0.05}) == 0
    for rows in ({"utilisation": 5.0}, np.array([[5.0]])):
        with pytest.raises(NeuronkitError, match="5 has no percent sign"):
            card.predict(rows)


def test_a_model_remembers_its_number_format(tmp_path):
    rows = "".join(f"{n}.500,00;{'ab'[n > 10]}\n" for n in range(1, 21))
    (tmp_path / "t.csv").write_text(f"amount;kind\n{rows}")
    card = fit_table(tmp_path / "t.csv", "kind").network
    cases = {"amount": ["12.500", "2.500"]}
    assert loads(dumps(card)).predict(cases).tolist() == ["b", "a"]
    assert card.predict({"amount": 12.5}) == "a"


def test_limits_of_detection_fall_in_the_end_bands(fit, path, neuronkit):
    card = fit("lab-limits", ignore="age").network
    totals = card.weighted_sum({"d_dimer": ["<0.27", "≤ 0.1", ">4", ">= 9"]}).tolist()
    assert totals == [0, 0, *[card.card.totals[-1]] * 2]
    assert 0.27 <= min(cuts_of(card, "d_dimer")) <= max(cuts_of(card, "d_dimer")) <= 4
    with pytest.raises(NeuronkitError, match=r'row 1 .*"<3" could be on either side'):
        card.predict({"d_dimer": ["1", "<3"]})
    card.save("card.json")
    assert "on 150 rows" in neuronkit("evaluate", "card.json", path("lab-limits")).out
    assert fit("lab-limits", model="perceptron").held_out.auc.value > 0.8


@pytest.mark.parametrize(("code", "special"), [(-999, None), (-7, {"d_dimer": [-7]})])
def test_a_code_does_not_join_a_limit(code, special, frame):
    table = frame("lab-limits")
    table.loc[:19, ["d_dimer", "clot"]] = [str(code), "yes"]
    card = fit_table(table, "clot", ignore="age", special=special).network
    assert card.predict({"d_dimer": [str(code), "<0.27"]}).tolist() == ["yes", "no"]


def test_infinity_falls_in_an_end_band_and_is_refused_by_a_sum(fit, frame):
    card = fit("infinite").network
    assert card == fit_table(frame("infinite"), "bad").network
    assert max(cuts_of(card, "debt_ratio")) < 10
    totals = card.weighted_sum({"debt_ratio": [-np.inf, np.inf]})
    assert totals.tolist() == [0, card.card.totals[-1]]
    with pytest.raises(NeuronkitError, match="holds infinity, which only a card can use"):
        fit("infinite", model="perceptron")


def test_a_currency_settles_the_decimal_mark(fit):
    income = fit("dollars").network.inputs.specs["income"]
    assert (income.unit, income.high) == ("$", 141539)


def test_amounts_and_durations_are_no_dates(fit, frame):
    assert "paid_to_date" in fit("paid-to-date").network.inputs.specs
    days = frame("paid-to-date").paid_to_date // 1000
    table = pd.DataFrame({"stay": pd.to_timedelta(days, "D"), "bad": frame("paid-to-date").bad})
    card, expected = (fit_table(one, "bad").network for one in (table, table.assign(stay=days)))
    assert card.inputs.specs["stay"].unit == "days"
    assert card.inputs.features == expected.inputs.features
    assert card.predict(pl.from_pandas(table)).tolist() == card.predict({"stay": days}).tolist()


# Order and categories


@pytest.mark.parametrize("model", ["scorecard", "checklist"])
def test_ordered_grades_give_runs_that_take_a_direction(model, frame, path, neuronkit):
    table = frame("grades")
    levels = sorted(set(table.grade))
    typed = [
        table.assign(grade=pd.Categorical(table.grade, levels, ordered=True)),
        pl.from_pandas(table).cast({"grade": pl.Enum(levels)}),
    ]
    options = {"model": model, "directions": {"grade": "up"}}
    card = fit_table(table, "bad", order={"grade": levels}, **options).network
    assert [fit_table(one, "bad", **options).network for one in typed] == [card, card]
    command = ["fit", path("grades"), "--target", "bad", "--model", model, "-o", "card.json"]
    command += ["--direction", "grade=up"]
    neuronkit(*command, "--order", "grade")
    assert load("card.json") == card
    totals = card.weighted_sum({"grade": levels}).tolist()
    assert totals == sorted(totals)
    assert " to G5" in str(card)
    assert "--order" in neuronkit(*command, fails=True).err


@pytest.mark.parametrize(
    ("cells", "order", "expected"),
    [
        (["High", "low", "medium"], None, ("low", "medium", "High")),
        (["IV", "II", "III"], None, ("II", "III", "IV")),
        (["T10", "T2", "T1"], None, ("T1", "T2", "T10")),
        (["AA", "B", "A"], ["AAA", "AA", "A", "B"], ("AAA", "AA", "A", "B")),
        (["AA", "B", "A"], None, "is not plain from their names"),
        (["AA", "B", "A"], ["AA", "A"], 'holds "B", which its order leaves out'),
    ],
)
def test_an_order_is_given_or_plain_or_asked_for(cells, order, expected):
    def fitted():
        table = {"x": cells * 4, "y": [0, 1, 1] * 4}
        return fit_table(table, "y", order={"x": order}, model="perceptron").network

    if isinstance(expected, str):
        with pytest.raises(NeuronkitError, match=expected):
            fitted()
    else:
        assert fitted().inputs.specs["x"].categories == expected


@pytest.mark.parametrize("model", ["scorecard", "checklist", "perceptron"])
def test_a_range_that_training_lacked_scores_as_a_neighbour(model, fit):
    network = fit("ranges", model=model).network
    below, unmet, above = network.weighted_sum({"fico_range": ["790-799", "800-809", "810-819"]})
    assert unmet in (below, above)


@pytest.mark.parametrize("model", MODELS)
def test_each_listed_answer_is_a_tick(model, fit, frame):
    header, options = "Symptoms (tick all that apply)", {"epochs": 20} if model == "mlp" else {}
    result = fit("several-answers", model=model, validate=model == "scorecard", **options)
    table = frame("several-answers")
    ticks = table[header].str.get_dummies(", ").replace({0: "no", 1: "yes"})
    spelled = table.drop(columns=header).join(ticks.add_prefix("Symptoms: "))
    spelled = spelled[[*spelled.columns[3:], *spelled.columns[:3]]]
    expected = fit_table(spelled, "Tested positive", model=model, validate=False, **options)
    predicted = loads(dumps(result.network)).predict(table)
    assert predicted.tolist() == expected.network.predict(spelled).tolist()
    if result.held_out:
        assert result.held_out.auc.value > 0.85


@pytest.mark.parametrize("cells", [["Paris, France", "Lyon, France"], ["Yes, often", "No"]])
def test_a_comma_alone_makes_no_list(cells):
    card = fit_table({"x": cells * 30, "y": [0, 1] * 30}, "y").network
    assert set(card.inputs.specs["x"].categories) == set(cells)


def test_one_and_two_do_not_pass_for_yes_and_no(patients):
    card = fit_table(patients, "state", required="smoker").network
    coded = patients.assign(smoker=patients.smoker.map({"no": 1, "yes": 2}))
    with pytest.raises(NeuronkitError, match='"2" beside "1" could mean either answer'):
        card.predict(coded)
    bits = patients.assign(smoker=coded.smoker - 1)
    assert card.predict(bits).tolist() == card.predict(patients).tolist()


def test_a_full_stop_wide_letters_and_thin_spaces_make_no_new_category():
    spellings = ["adult male", "Adult male.", "\uff41dult \uff2dale", "adult\u2009male"]
    card = fit_table({"x": [*spellings, "other"] * 20, "y": [1, 1, 1, 1, 0] * 20}, "y").network
    assert len(card.inputs.specs["x"].categories) == 2
    assert card.predict({"x": spellings}).tolist() == [1] * 4


# Format 1


def format_1_card(columns, inputs, weights):
    unit = {"name": "total", "threshold": 3, "weights": weights}
    document = {
        "format": "neuronkit",
        "version": 1,
        "kind": "scorecard",
        "columns": columns,
        "inputs": inputs,
        "layers": [{"activation": "step", "units": [unit]}],
        "readout": {"type": "label", "target": "y", "labels": ["well", "ill"]},
    }
    return loads(json.dumps(document))


@pytest.mark.parametrize(
    ("column", "ticked"),
    [
        (
            {"type": "text", "categories": ["x"]},
            {"type": "one_of", "categories": ["x"], "unseen": True},
        ),
        ({"type": "number", "low": 1, "high": 1}, {"type": "band"}),
    ],
)
def test_a_format_1_tick_box_opens_as_one(column, ticked):
    inputs = {"on": {**ticked, "column": "f"}, "off": {"type": "blank", "column": "f"}}
    card = format_1_card([{**column, "name": "f"}], inputs, {"on": 5, "off": 1})
    assert card.weighted_sum({"f": ["x", "1", "", "no"]}).tolist() == [5, 5, 1, 1]
    assert json.loads(dumps(card))["version"] == 2
    assert loads(dumps(card)) == card


def test_format_1_spellings_that_now_match_open_as_one_category():
    one_of = {"type": "one_of", "column": "sex"}
    inputs = {
        "m": {**one_of, "categories": ["male"]},
        "f": {**one_of, "categories": ["female", "male."], "blank": True, "unseen": True},
    }
    columns = [{"type": "text", "name": "sex", "categories": ["female", "male", "male."]}]
    card = format_1_card(columns, inputs, {"m": 3})
    assert card.predict({"sex": ["male", "male.", "female"]}).tolist() == ["ill", "ill", "well"]


def test_a_model_is_saved_in_the_oldest_format_that_holds_it(fit, tmp_path):
    for version, network in enumerate([kit.gates.AND(), fit("ticks").network], 1):
        network.save(tmp_path / "model.json")
        assert json.loads(Path(tmp_path / "model.json").read_text())["version"] == version
