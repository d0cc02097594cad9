"""People are groups and never inputs, and a table that no longer fits the model is caught."""

import warnings

import numpy as np
import pandas as pd
import pytest

import neuronkit as kit
from neuronkit import NeuronkitError, NeuronkitWarning, fit_table
from neuronkit.core.model_file import dumps
from neuronkit.data.people import count_groups, group_numbers
from neuronkit.learn import shards
from neuronkit.tables import delimited
from neuronkit.tables.frames import frame_table
from neuronkit.workflow.streaming import choosing

HEADERS = "patient subject USUBJID seqn customer account member case email rownames name".split()  # noqa: SIM905


def visits(seed, n_people=60, each=5):
    """Invented people, whose outcome is their own and has little to do with their pulse."""
    random = np.random.default_rng(seed)
    ill = random.random(n_people) < 0.4
    person = np.arange(n_people).repeat(each)
    pulse = (random.normal(75, 8, len(person)) + 3 * ill[person]).round()
    return pd.DataFrame({"pulse": pulse, "ill": ill[person]}), person


def test_a_name_is_the_group_and_no_input(fit, tmp_path):
    result = fit("visits")
    assert (result.facts.group, result.facts.left_out) == ("name", {"name": "an identifier"})
    assert result.held_out.auc.value < 0.7
    result.report(tmp_path / "report.html")
    assert "Person" not in dumps(result.network) + (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("header", HEADERS)
@pytest.mark.parametrize("spell", [lambda n: f"P{n:03}", lambda n: 1000 + 37 * n % 997])
@pytest.mark.parametrize("each", [1, 4])
def test_a_column_named_for_people_is_no_input(header, spell, each):
    table, person = visits(0, each=each)
    table["ill"] = np.random.default_rng(1).random(len(table)) < 0.4
    facts = fit_table(
        table.assign(**{header: list(map(spell, person))}), "ill", validate=False
    ).facts
    assert facts.left_out == {header: "an identifier"}
    assert facts.group == (header if each > 1 else None)


@pytest.mark.parametrize("header", ["case", "member", "subject", "account"])
def test_a_few_kinds_under_such_a_name_are_still_inputs(header, patients):
    assert not fit_table(patients.rename(columns={"ward": header}), "state").facts.left_out


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("each", [1, 5])
@pytest.mark.parametrize("sort", [False, True], ids=["shuffled", "sorted by outcome"])
@pytest.mark.parametrize("spell", [str, lambda n: f"k{n}q", lambda n: 5_550_000_000 + 7919 * n])
def test_an_identifier_under_any_header_never_raises_the_auc(seed, each, sort, spell):
    table, person = visits(seed, 300 // each, each)
    if sort:
        table = table.sort_values("ill", kind="stable")
    plain = fit_table(table.assign(who=person), "ill", group="who")
    marked = fit_table(table.assign(zq=list(map(spell, person))), "ill")
    assert "zq" in marked.facts.left_out
    assert marked.network == plain.network
    assert marked.facts.group == ("zq" if each > 1 else None)
    assert marked.held_out.auc.value < max(plain.held_out.auc.high, 0.7)


def test_traits_that_never_vary_show_a_person_whose_outcome_does():
    table, person = visits(0)
    random = np.random.default_rng(0)
    table["ill"] = random.random(len(table)) < np.where(table.ill, 0.8, 0.2)
    traits = {name: random.integers(20, 90, 60)[person] for name in ("age", "height")}
    result = fit_table(table.assign(zq=[f"k{n}q" for n in person], **traits), "ill")
    assert result.facts.group == "zq"


def test_a_cause_that_settles_the_outcome_stays_an_input():
    dose = np.random.default_rng(0).integers(0, 60, 400)
    table = {"zq": dose, "noise": np.arange(400) % 3, "y": dose >= 30}
    facts = fit_table(table, "y", validate=False).facts
    assert (facts.left_out, facts.group) == ({}, None)


def test_a_phone_number_is_an_identifier_and_a_postcode_a_category(fit):
    result = fit("phone-and-zip", required="zip_code")
    assert result.facts.left_out == {"phone": "an identifier"}
    assert "100xx" in result.network.inputs.specs["zip_code"].categories


@pytest.mark.parametrize("model", ["scorecard", "checklist", "mp-neuron", "perceptron", "mlp"])
def test_no_remark_or_extreme_value_is_kept(model, patients, tmp_path):
    table = patients.assign(income=patients.age * 1000 + 123)
    table.loc[0, ["ward", "income"]] = ["left her husband", 9876543]
    options = {"required": ["ward", "income"]} if model in ("scorecard", "checklist") else {}
    result = fit_table(table, "state", model=model, validate=False, **options)
    result.report(tmp_path / "report.html")
    texts = [dumps(result.network), str(result), (tmp_path / "report.html").read_text()]
    texts += [result.network.export(to) for to in ("sql", "python", "c")]
    for secret in ("husband", "9876543", "9,876,543", "30123", "(rare)"):
        assert not any(secret in text for text in texts)
    income = result.network.inputs.specs["income"]
    assert income.low < table.income.min() < table.income.max() < income.high


def test_an_ignored_identifier_still_groups():
    table, person = visits(0)
    table = table.assign(id=person)
    ignored, found = fit_table(table, "ill", ignore="id"), fit_table(table, "ill")
    assert ignored.facts.group == "id"
    assert ignored.held_out == found.held_out


@pytest.mark.parametrize(("header", "options"), [("zq", {}), ("id", {"ignore": "id"})])
def test_a_streamed_table_has_the_same_groups(header, options, tmp_path, monkeypatch):
    for module, name in [(shards, "SHARD_CELLS"), (choosing, "STREAM_FROM_CELLS")]:
        monkeypatch.setattr(module, name, 3000)
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 8000)
    monkeypatch.setattr(delimited, "SMALL_BYTES", 0)
    table, person = visits(0, 400, 10)
    names = (
        ["NA", "EU", *(f"{n}.5" for n in range(398))] if options else [f"k{n}" for n in range(400)]
    )
    spelled = [
        names[n] + ("0" if row % 2 and "." in names[n] else "") for row, n in enumerate(person)
    ]
    table.assign(**{header: spelled}).to_csv(tmp_path / "t.csv", index=False)
    result = fit_table(tmp_path / "t.csv", "ill", stream=True, epochs=1, **options)
    assert "did not learn from" in result.method
    assert (result.facts.group, list(result.network.inputs.specs)) == (header, ["pulse"])
    assert result.held_out.rows % 10 == 0


def test_a_tally_validates_as_its_rows(fit, frame):
    tally = frame("tally")
    rows = fit_table(tally.loc[tally.index.repeat(tally.n)].drop(columns="n"), "ill")
    counted = fit("tally", "ill", row_weight="n")
    assert counted.held_out.auc.value == pytest.approx(rows.held_out.auc.value)
    assert counted.held_out.auc.value == pytest.approx(0.72, abs=0.01)


@pytest.mark.parametrize(
    ("header", "target", "warned"),
    [
        ("time", "died", True),
        ("futime", "y", True),
        ("rfstime", "status", True),
        ("age", "y", False),
    ],
)
def test_follow_up_time_among_the_inputs_is_named(header, target, warned):
    random = np.random.default_rng(0)
    event, end = random.exponential(500, 300), random.uniform(200, 1000, 300)
    result = fit_table({header: np.minimum(event, end), target: event < end}, target)
    assert any(f'"{header}" looks like the follow-up' in text for text in result.cautions) == warned


def test_dozens_of_numbers_are_pointed_to_regression():
    table = {"x": np.arange(2000) % 7, "score": np.arange(2000) % 40}
    with pytest.raises(NeuronkitError, match="regress=True"):
        fit_table(table, "score")
    classes = fit_table(table, "score", categorical="score", validate=False, epochs=1).network
    assert len(classes.readout.labels) == 40


# A table that no longer fits the model


@pytest.mark.parametrize("model", ["scorecard", "perceptron"])
def test_a_wholly_new_column_stops_every_door(model, patients, neuronkit):
    table = patients.assign(sex=patients.smoker.map({"yes": "male", "no": "female"}))
    table = table.drop(columns="smoker")
    network = fit_table(table, "state", model=model, validate=False).network
    recoded, message = table.assign(sex=table.sex.str[0]), 'Every value of "sex" is new'
    with pytest.raises(NeuronkitError, match=message):
        network.predict(recoded[:10])
    assert len(network.predict(recoded[:9])) == 9

    network.save("model.json")
    recoded.to_csv("new.csv", index=False)
    for command in ("predict", "evaluate"):
        done = neuronkit(command, "model.json", "new.csv", fails=True)
        assert message in done.err
        assert not done.out

    estimator = kit.ScorecardClassifier().fit(table.drop(columns="state"), table.state)
    with pytest.warns(NeuronkitWarning, match=message):
        assert len(estimator.predict(recoded)) == len(table)


@pytest.mark.parametrize("model", ["scorecard", "perceptron"])
def test_a_change_of_unit_is_flagged_in_every_door(model, fit, frame, neuronkit):
    table, network = frame("zero-glucose"), fit("zero-glucose", model=model).network
    converted, message = table.assign(glucose=table.glucose / 18), 'Most values of "glucose" lie'
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        network.predict(table)
    with pytest.warns(NeuronkitWarning, match=message):
        network.predict(converted)
    estimator = kit.ScorecardClassifier().fit(table.to_numpy()[:, 1:2], table.diabetes)
    with pytest.warns(NeuronkitWarning, match='Most values of "x1" lie'):
        estimator.predict(converted.to_numpy()[:, 1:2])

    network.save("model.json")
    converted.to_csv("new.csv", index=False)
    assert message in neuronkit("evaluate", "model.json", "new.csv").out
    assert message in neuronkit("predict", "model.json", "new.csv", "-o", "scored.csv").err
    noted = pd.read_csv("scored.csv").note.str.contains("glucose is", na=False)
    assert (noted == (table.glucose > 0)).all()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([3, 1, 2], 3),
        ([3, 1, 3], 2),
        (["7", "007", "8"], 3),
        (["7", "7.0", "8"], 2),
        ([1.0, float("nan"), float("nan"), 1.0], 3),
        (["1", "P-2", "p-2 ", "", "", "NA", "NA"], 5),
    ],
)
def test_groups_are_counted_as_they_are_numbered(cells, expected):
    table = frame_table({"id": cells})
    assert count_groups(table, "id") == len(set(group_numbers(table, "id"))) == expected
