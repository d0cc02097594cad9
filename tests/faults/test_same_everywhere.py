"""A table with every kind of column gives one card, however it is saved and whoever fits it."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import neuronkit as kit
from neuronkit.explain.words import describe

pytestmark = pytest.mark.filterwarnings("ignore::neuronkit.NeuronkitWarning")

PAIN, SYMPTOMS = ["none", "mild", "severe"], ["Cough", "Fever", "Rash"]
MEANINGS = {"special": {"late": [-7]}, "order": {"pain": PAIN}}


def invented(seed, rows=400):
    random = np.random.default_rng(seed)
    ticked, pain = random.random(rows) < 0.3, random.integers(3, size=rows)
    has, decade = random.random((rows, 3)) < 0.4, random.integers(2, 8, rows)
    late = np.where(random.random(rows) < 0.4, -7, random.integers(60, size=rows))
    crp, share = random.lognormal(size=rows).round(1), random.integers(100, size=rows)
    district, coded = random.integers(1, 6, rows), random.random(rows) < 0.1
    causes = [ticked, pain / 2, has[:, 1], decade / 5, late < 0, crp > 1, share / 80, district % 2]
    log_odds = 1.5 * (np.sum(causes, axis=0) + coded - 4.2)
    table = {
        "patient": [f"P{at}" for at in random.integers(rows // 2, size=rows)],
        "smoker": np.where(ticked, "x", None),
        "pain": np.array(PAIN)[pain],
        "symptoms": [", ".join(np.compress(row, SYMPTOMS)) or None for row in has],
        "age": [f"{10 * at}-{10 * at + 9}" for at in decade],
        "late": late,
        "crp": [str(value) if value >= 0.3 else "<0.3" for value in crp],
        "used": [f"{value}%" for value in share],
        "district": district,
        "income": np.where(coded, -999, random.integers(20, 90, rows)),
        "gravity": np.where(random.random(rows) < 0.2, np.nan, random.random(rows).round(2)),
        "job": [f"job {at}" for at in random.geometric(0.35, rows)],
        "ill": np.where(log_odds + random.logistic(size=rows) > 0, "yes", "no"),
    }
    return pd.DataFrame(table)


@pytest.mark.parametrize("seed", range(3))
def test_every_format_and_door_gives_the_same_card_and_figures(seed, neuronkit):
    table, prevalence = invented(seed), [None, 0.1][seed % 2]
    options = {**MEANINGS, "prevalence": prevalence}
    table.to_csv("t.csv", index=False)
    table.to_excel("t.xlsx", index=False)
    table.astype({"gravity": np.float32}).to_parquet("t.parquet")
    sources = [table, pl.from_pandas(table), "t.csv", "t.xlsx", "t.parquet"]
    first, *others = (kit.fit_table(source, "ill", **options) for source in sources)
    assert first.facts.group == "patient"
    assert len(first.network.card.items) >= 7
    for other in others:
        assert (other.network, other.held_out) == (first.network, first.held_out)

    arguments = ["--special", "late=-7", "--order", f"pain={','.join(PAIN)}"]
    arguments += ["--prevalence", prevalence] if prevalence else []
    neuronkit("fit", "t.csv", "--target", "ill", "-o", "m.json", *arguments)
    assert kit.load("m.json") == first.network

    fitted = kit.ScorecardClassifier(**options).fit(table.drop(columns="ill"), table["ill"])
    assert str(fitted.network_) == str(first.network)
    assert fitted.network_.readout == first.network.readout


def test_an_ordered_categorical_keeps_its_order_through_parquet(tmp_path):
    table = invented(0)[["pain", "ill"]]
    table["pain"] = pd.Categorical(table["pain"], [*PAIN, "unbearable"], ordered=True)
    table.to_parquet(tmp_path / "t.parquet", row_group_size=2)
    network = kit.fit_table(tmp_path / "t.parquet", "ill").network
    assert network.inputs.specs["pain"].categories == (*PAIN, "unbearable")
    assert network == kit.fit_table(table, "ill").network


def test_ranges_that_training_never_met_are_not_named():
    ages = np.repeat(["20-29", "30-39", "40-49", "50-59"], 50)
    card = kit.fit_table({"age": ages, "ill": np.arange(200) >= 100}, "ill").network.card
    assert [line.condition for line in card.lines] == ["30-39 or lower", "40-49 or higher"]
    with pytest.raises(kit.NeuronkitError, match="cannot read"):
        kit.card({"age": {"30-39 or lower": 1}}, threshold=1)


def test_a_typed_cards_column_may_be_spelled_in_two_ways():
    typed = kit.card({"age": {"< 60": 0}, "Age.": {">= 60": 2}}, threshold=1)
    assert [item.name for item in typed.card.items] == ["age"]


def test_a_short_card_hides_no_category_beside_anything_else():
    lines = {"site": {"north": 0, "otherwise": 7}, "age": {"< 60": 0, ">= 60": 1}}
    printed = describe(kit.card(lines, threshold=1), zeros=False)
    assert "north" in printed
    assert "under 60" not in printed
