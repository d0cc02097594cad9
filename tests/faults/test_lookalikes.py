"""Columns that only look like identifiers, codes, ranges or follow-up times, and the reverse."""

import csv
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from neuronkit import fit_table, load
from neuronkit.tables.frames import frame_table
from neuronkit.tables.inference import infer_columns
from neuronkit.tables.meanings import evident_order, range_order
from neuronkit.tables.reading import Upload, read_table

ROWS = 600


@pytest.fixture
def random():
    return np.random.default_rng(0)


def fitted(columns, outcome, target="ill"):
    return fit_table(pd.DataFrame({**columns, target: outcome}), target, validate=False)


def test_a_measurement_that_is_mostly_blank_is_no_person(random):
    level = np.where(random.random(ROWS) < 0.6, np.nan, random.integers(1, 60, ROWS) / 10)
    columns = {"troponin": level, "raised": level > 3, "tested": ~np.isnan(level)}
    facts = fitted(columns, random.random(ROWS) < 0.2 + 0.5 * (level > 3)).facts
    assert (facts.left_out, facts.group) == ({}, None)


def test_a_kind_that_settles_other_columns_is_no_person(random):
    at = random.integers(35, size=ROWS)
    grade = np.array(list("ABCDEFG"))[at // 5]
    columns = {"sub_grade": grade + (at % 5).astype(str), "grade": grade, "rate": 5 + at * 0.7}
    facts = fitted(columns, random.random(ROWS) < at / 50).facts
    assert (facts.left_out, facts.group) == ({}, None)


def test_a_cause_with_one_common_value_is_no_group(random):
    daily = np.where(random.random(ROWS) < 0.6, 0, random.integers(1, 30, ROWS))
    assert fitted({"cigs": daily, "pulse": random.normal(size=ROWS)}, daily > 0).facts.group is None


@pytest.mark.parametrize("blank", [False, True])
def test_a_count_with_gaps_is_an_identifier(blank, random):
    serial = np.sort(random.choice(3 * ROWS, ROWS, replace=False)).astype(float)
    serial[5] = np.nan if blank else serial[5]
    columns = {"enrolled": serial, "platelets": random.integers(3 * ROWS, size=ROWS)}
    facts = fitted(columns, random.random(ROWS) < np.linspace(0, 1, ROWS)).facts
    assert facts.left_out == {"enrolled": "an identifier"}


def test_a_panel_listed_by_number_is_grouped_though_outcomes_vary(random):
    who = np.arange(100).repeat(6)
    traits = {
        "female": random.integers(2, size=100)[who],
        "born": random.integers(9, size=100)[who],
    }
    facts = fitted({"nr": 13 + 7 * who, **traits}, random.random(ROWS) < 0.4).facts
    assert (facts.left_out, facts.group) == ({"nr": "an identifier"}, "nr")
    bands = {"exper": who, "senior": who > 60, "decade": who // 10, "square": who**2}
    assert fitted(bands, random.random(ROWS) < who / 100).facts.left_out == {}


@pytest.mark.parametrize("header", ["childid", "idno", "mother_first_name", "individual"])
def test_more_names_for_people(header, random):
    columns = {header: random.integers(9000, size=150).repeat(4), "pulse": random.random(ROWS)}
    assert fitted(columns, random.random(ROWS) < 0.4).facts.group == header


def test_customers_who_move_between_branches_are_the_group(random):
    columns = {
        "branch_id": random.integers(30, size=ROWS),
        "customer_id": random.integers(200, size=ROWS),
        "debt": random.random(ROWS),
    }
    assert fitted(columns, random.random(ROWS) < 0.4).facts.group == "customer_id"


@pytest.mark.parametrize("header", ["district", "StoreID", "purpose_code"])
def test_numbers_that_name_things_are_categories(header, random):
    code = random.integers(1, 7, ROWS)
    card = fitted({header: code}, random.random(ROWS) < 0.1 + 0.7 * (code % 2)).network.card
    assert {line.condition for line in card.lines} == {"1, 3, 5", "2, 4, 6"}


def test_99_at_the_top_of_a_narrow_range_is_a_value(random):
    saturation = random.integers(94, 100, ROWS)
    network = fitted({"spo2": saturation}, random.random(ROWS) < (100 - saturation) / 7).network
    assert network.inputs.specs["spo2"].special == ()


def test_ranges_are_ordered_by_what_their_units_mean():
    amounts = ["100-499", "500-1k", "1-5k", "5k-900k", "1M-2M"]
    assert range_order(amounts[::-1]) == [4, 3, 2, 1, 0]
    spans = ["3-6 months", "7-11 months", "1-2 years"]
    assert range_order(spans) is None
    assert evident_order(spans) == []


@pytest.mark.parametrize(
    ("header", "target", "warned"),
    [
        ("survey_score", "bad", False),
        ("years", "bad", False),
        ("week", "status", False),
        ("months", "died", True),
        ("days_to_default", "default", True),
        ("survival_months", "y", True),
    ],
)
def test_a_follow_up_warning_needs_a_name_that_fits(header, target, warned, random):
    values = random.integers(40, size=ROWS)
    result = fitted({header: values}, random.random(ROWS) > values / 40, target)
    assert any("looks like the follow-up" in text for text in result.cautions) == warned


def test_a_column_that_gets_every_row_right_says_so(random):
    weight = random.integers(1000, 4500, 189)
    result = fitted({"grams": weight}, weight < 2500)
    assert "it gets 100.0% of the rows right" in result.cautions[0]


@pytest.mark.parametrize(
    "header", ["months_with_phone", "count_email", "balance_at_date", "time_at_zip_code"]
)
def test_a_quantity_is_one_whatever_its_last_word(header, random):
    values = random.integers(20_001, 20_060, ROWS)
    network = fitted({header: values}, random.random(ROWS) < (values - 20_000) / 60).network
    assert network.inputs.specs[header].whole


@pytest.mark.parametrize("codes", [(7777, 9999), (888,), (999.9,)])
def test_surveys_other_codes_are_special(codes, random):
    is_code = random.random(ROWS) < 0.2
    values = np.where(is_code, random.choice(codes, ROWS), random.integers(60, size=ROWS))
    network = fitted({"drinks": values}, random.random(ROWS) < 0.2 + 0.6 * is_code).network
    assert network.inputs.specs["drinks"].special == codes


@pytest.mark.parametrize("share", [0.3, 0.7])
def test_another_word_in_a_box_ticked_by_a_word_is_no_tick(share, random):
    positive = random.random(ROWS) < share
    swabs = {"swab": np.where(positive, "Positive", None)}
    network = fitted(swabs, random.random(ROWS) < 0.2 + 0.6 * positive).network
    assert {line.condition for line in network.card.lines} == {"Positive", "blank"}
    assert [network.predict({"swab": cell}) for cell in ("Negative", "Positive")] == [False, True]


@pytest.mark.parametrize("form", ["[{}-{})", "({}, {}]", "{} to {} years"])
def test_a_range_in_brackets_or_with_a_unit_scores_as_its_neighbour(form, random):
    decade = random.integers(2, 6, ROWS)
    ages = [form.format(10 * at, 10 * at + 10) for at in decade]
    network = fitted({"age": ages}, random.random(ROWS) < (decade - 1.5) / 4).network
    oldest, older = (network.weighted_sum({"age": form.format(at, at + 10)}) for at in (50, 60))
    assert older == oldest == network.card.totals[-1]


def test_ratings_are_not_ordered_by_the_alphabet():
    assert evident_order(["Aa1", "A1", "Baa1", "B1"]) == []


# Numbered answers and decimal commas


def survey(random, answers, delimiter=",", decimal="."):
    """The outcome is whether answer 2 was ticked."""
    cells = random.choice(answers, ROWS)
    table = pd.DataFrame({"q": cells, "ill": ["2" in cell.split(",") for cell in cells]})
    if decimal:
        table["weight"] = random.normal(70, 9, ROWS).round(1)
    table.to_csv("t.csv", index=False, sep=delimiter, decimal=decimal or ".")
    return table


@pytest.mark.parametrize(
    ("answers", "delimiter", "decimal"),
    [
        ("1 2 1,2", ",", "."),
        ("1 2 1,2", ",", None),
        ("1 2 1,2", "\t", None),
        ("1 2 1,2", ";", "."),
        ("1 2 3 2,1 1,3 3,2", ",", None),
        ("1 2 1,2 2,10 1,10", ",", "."),
        ("1 2 3 1,2 1,3 2,3", ";", ","),
        ("1 2 10 1,2 2,10 1,2,10", ";", ","),
    ],
)
def test_numbered_answers_are_ticks(answers, delimiter, decimal, random, neuronkit):
    table = survey(random, answers.split(), delimiter, decimal)
    table.to_excel("t.xlsx", index=False)
    for source, *how in (["t.csv"], ["t.csv", "--stream"], ["t.xlsx"]):
        neuronkit("fit", source, "--target", "ill", "-o", "m.json", *how)
        assert "q: 2" in load("m.json").inputs.specs
        neuronkit("predict", "m.json", source, "-o", "out.xlsx")
        header, *rows = openpyxl.load_workbook("out.xlsx").active.values
        written = pd.DataFrame(rows, columns=header, dtype=object)
        assert (written["prediction"].str.lower() == "true").tolist() == table["ill"].tolist()
        assert list(map(str, written["q"])) == table["q"].tolist()


@pytest.mark.parametrize(
    ("answers", "delimiter", "decimal"),
    [
        ("1 2 1,2", ";", ","),
        ("1 2 1,2", ",", ","),
        ("1 1,5 2 2,5 3 3,5 4 4,5 5", ",", "."),
        ("1 1,3 1,7 2 2,3 2,7 3", ",", None),
        ("1 1,1 1,2 2 2,1", ",", "."),
        ("1,0 1,2 2,0 2,1", "\t", None),
    ],
)
def test_decimal_commas_stay_numbers(answers, delimiter, decimal, random, neuronkit):
    table = survey(random, answers.split(), delimiter, decimal)
    expected = table["q"].str.replace(",", ".").astype(float).tolist()
    assert infer_columns(read_table("t.csv")).columns["q"].tolist() == expected


def test_semicolons_alone_leave_numbered_answers_in_doubt(random, neuronkit):
    survey(random, ["1", "2", "1,2"], ";", None)
    command = ("fit", "t.csv", "--target", "ill")
    assert '"1,2" could be a decimal or two answers' in neuronkit(*command, fails=True).err
    assert "q: 2" in neuronkit(*command, "--decimal", "point").out


def test_numbered_answers_say_nothing_of_another_columns_mark():
    table = read_table(Upload(b"q\tdose\n1\t1.250\n2\t2.500\n1,2\t3.125\n", "t.tsv"))
    assert infer_columns(table).columns["dose"].tolist() == [1.25, 2.5, 3.125]


# Day numbers


def day_numbers(dates):
    return ((dates - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1)).to_numpy()


def is_left_out_as_dates(name, values):
    return infer_columns(frame_table({name: values})).left_out.get(name) == "dates or times"


@pytest.mark.parametrize(
    "name", ["AdmDt", "visitdate", "created_at", "discharged", "Geburtsdatum", "fecha_alta", "DOS"]
)
def test_day_numbers_under_a_telling_name(name, random):
    assert is_left_out_as_dates(name, random.integers(44_000, 46_000, ROWS))
    assert not is_left_out_as_dates(name, random.integers(0, 46_000, ROWS) // 9)


def test_day_numbers_with_old_births_unknown_days_times_or_spelled_dates(random):
    days = random.integers(44_000, 46_000, ROWS)
    assert is_left_out_as_dates("dob", random.integers(8_000, 38_000, ROWS))
    assert is_left_out_as_dates("visit date", [0, *days])
    assert is_left_out_as_dates("visit date", days + random.random(ROWS))
    assert is_left_out_as_dates("V3", ["13/01/2024", *map(str, days)])


@pytest.mark.parametrize("every", ["B", "W-MON", "MS", "ME", "1007min"])
def test_day_numbers_that_follow_the_calendar(every):
    days = day_numbers(pd.date_range("2019-01-01", periods=60, freq=every)).round(5)
    assert is_left_out_as_dates("V3", [np.nan, *days])


@pytest.mark.parametrize("name", ["V3", "salary", "salary_start", "paid_to_date", "candidate"])
def test_amounts_of_that_size_are_no_dates(name, random):
    for scale in (1, 7, 100, 0.01, 1 / 12):
        amounts = np.rint(random.uniform(35_000, 50_000, ROWS) / scale) * scale
        assert not is_left_out_as_dates(name, amounts)


def test_cleared_rows_under_a_table_keep_their_place_and_get_no_prediction(neuronkit):
    rows = "".join(f"{n},x,yes\n" if n % 2 else f"{n},,no\n" for n in range(20))
    Path("t.csv").write_text(f"id,fever,ill\n{rows},,\n,,\n")
    neuronkit("fit", "t.csv", "--target", "ill", "-o", "m.json")
    scored = csv.DictReader(neuronkit("predict", "m.json", "t.csv").out.splitlines())
    assert [row["prediction"] for row in scored] == [*["no", "yes"] * 10, "", ""]
