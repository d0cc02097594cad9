import itertools
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
import xlsxwriter
from export.models import single

from neuronkit import NeuronkitError, card, load
from neuronkit.core.card import check_card
from neuronkit.core.columns import NumberColumn
from neuronkit.core.features import Band

STROKE = {"age": {">= 75": 2, "65 to 74": 1}, "diabetes": {"yes": 1}}
STROKE_ROWS = [
    ("Column", "Condition", "Points"),
    ("age", ">= 75", 2),
    ("", "65 to 74", 1),
    ("diabetes", "yes", 1),
]


def points_for(conditions, values):
    network = card({"x": conditions, "other": {"> 0": 100}}, threshold=50)
    check_card(network)
    return network.weighted_sum({"x": values, "other": [0] * len(values)}).tolist()


def test_a_typed_card_scores_as_written_and_survives_saving(tmp_path):
    card(STROKE, threshold=2, target="stroke").save(tmp_path / "card.json")
    network = load(tmp_path / "card.json")
    assert (network.kind, network.risks) == ("scorecard", None)
    for age, diabetes in itertools.product([30, 64.9, 65, 74, 74.5, 75, 99], ["yes", "No", None]):
        total = (age >= 65) + (age >= 75) + (diabetes == "yes")
        row = {"age": age, "diabetes": diabetes}
        assert network.weighted_sum(row) == total
        assert network.predict(row) == ("yes" if total >= 2 else "no")


@pytest.mark.parametrize(
    ("spellings", "inside"),
    [
        ([">= 2", "≥2", "2+", "2 or more", "At least 2", "2 and over", "=> 2"], [2, 2.5, 3, 4]),
        (["> 2", "over 2", "more than 2"], [2.5, 3, 4]),
        (["< 2", "under 2", "below 2"], [-1, 1]),
        (["<= 2", "≤ 2", "2 or less", "up to 2"], [-1, 1, 2]),
        (["2 to 3", "2-3", "2 – 3", "between 2 and 3", ">= 2 and <= 3"], [2, 2.5, 3]),
        (["2 to <3", "2 to under 3", "≥2 and <3", "2–<3"], [2, 2.5]),
        (["over 2 to 3", ">2 - 3"], [2.5, 3]),
        (["-1 to 1", "−1–1", "-3--1, 1"], [-1, 1]),
        (["< 1 or > 3", "< 1, > 3", "-1, 4", "= 4 or < 0"], [-1, 4]),
    ],
)
def test_ranges_as_people_write_them(spellings, inside):
    values = [-1, 1, 2, 2.5, 3, 4]
    for spelling in spellings:
        assert points_for({spelling: 1}, values) == [v in inside for v in values], spelling


def test_bands_written_to_one_decimal_leave_no_hole():
    temperature = {"<= 35.0": 3, "35.1-36.0": 1, "38.1-39.0": 1, ">= 39.1": 2}
    assert points_for(temperature, [35, 35.05, 35.1, 37, 39.05, 39.1]) == [3, 3, 1, 0, 1, 2]


def test_single_numbers_mix_with_ranges():
    assert points_for({0: -1, "1-2": 0.5, "3+": 2}, [0, 1, 2, 3, None]) == [-1, 0.5, 0.5, 2, 0]


def test_blank_and_otherwise():
    assert points_for({"< 5": 1, "otherwise": 3}, [1, 7, None]) == [1, 3, 3]
    assert points_for({"under 5, or blank": 1, "otherwise": 3}, [1, 7, None]) == [1, 3, 1]
    groups = {"a, B": 2, "blank": -1, "otherwise": 1}
    assert points_for(groups, ["A", "b", "c", None]) == [2, 2, 1, -1]


def test_quotes_make_a_category():
    groups = {"'40-49', \"50-59\"": 1, "'flat, rented'": 2}
    assert points_for(groups, ["40-49", "50-59", "flat, rented", "45"]) == [1, 1, 2, 0]


@pytest.mark.parametrize("values", [["Y", "N"], [True, False], [1, 0]])
def test_yes_matches_other_ways_to_say_it(values):
    assert points_for({"yes": 2}, values) == [2, 0]


def test_decimal_points_add_up_as_typed():
    network = card({"a": {"yes": 0.7}, "b": {"yes": 0.1}}, threshold=0.8, labels=(0, 1))
    assert network.predict({"a": ["yes", "yes"], "b": ["yes", "no"]}).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("conditions", "message"),
    [
        ({"65-75": 1, ">= 75": 2}, r"\['>= 75'\].*overlaps \"65-75\""),
        ({"> 1": 1, "> 2": 2}, "overlaps"),
        ({"1-9": 1, "5": 2}, "overlaps"),
        ({"a, b": 1, "B": 2}, "overlaps"),
        ({">= 65, < 75": 1}, "overlaps itself"),
        ({"65-74": 1, "> 75": 2}, "75 falls between"),
        ({"< 5": 1, "> 5": 2}, "5 falls between"),
        ({"74-65": 1}, "smaller end first"),
        ({"> 1,000": 1}, "comma"),
        ({"65-74 years": 1}, "without units"),
        ({">50K": 1}, "put it in quotes"),
        ({"a or b": 1}, "one category or several"),
        ({"> 5": 1, "high": 2}, "also has ranges"),
        ({" ": 1}, "empty"),
        ({"yes": np.nan}, "finite number"),
        ({("a", "b"): 1}, "as text"),
        (2, "needs conditions"),
    ],
)
def test_unclear_conditions_are_refused(conditions, message):
    with pytest.raises(NeuronkitError, match=message):
        card({"x": conditions}, threshold=1)


@pytest.mark.parametrize("threshold", [0, 3.5, np.nan, "2"])
def test_a_threshold_that_decides_nothing_is_refused(threshold):
    with pytest.raises(NeuronkitError, match="from 0 to 3"):
        card(STROKE, threshold=threshold)


@pytest.mark.parametrize("labels", [("yes",), ("a", "A"), "ab", ("a", "b", "c")])
def test_a_card_needs_two_labels(labels):
    with pytest.raises(NeuronkitError, match="two different labels"):
        card(STROKE, threshold=2, labels=labels)


def write_csv(path, rows):
    path.write_text("".join(";".join(map(str, row)) + "\n" for row in rows))
    return path


def test_a_csv_and_a_workbook_give_the_same_card(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "card.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate(STROKE_ROWS):
            sheet.write_row(number, 0, row)
    for path in (tmp_path / "card.xlsx", write_csv(tmp_path / "card.csv", STROKE_ROWS)):
        assert card(path, threshold=2) == card(STROKE, threshold=2)


def test_a_column_is_one_however_its_name_is_spelled(tmp_path):
    rows = [STROKE_ROWS[0], ("Âge", ">= 75", 2), ("a\u0302ge", "65 to 74", 1)]
    network = card(write_csv(tmp_path / "card.csv", rows), threshold=2)
    assert network == card({"Âge": STROKE["age"]}, threshold=2)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("Age", "> 70", 1), "row 5.*overlaps.*row 3"),
        (("sex", "female", ""), 'row 5, column "points"'),
        (("sex", "female", "one"), "row 5.*not a number"),
    ],
)
def test_a_mistake_in_a_table_names_its_row(tmp_path, row, message):
    with pytest.raises(NeuronkitError, match=message):
        card(write_csv(tmp_path / "card.csv", [*STROKE_ROWS, row]), threshold=2)


def test_the_command_saves_the_card_without_loading_numba(tmp_path):
    table, saved = write_csv(tmp_path / "card.csv", STROKE_ROWS), tmp_path / "card.json"
    script = "from neuronkit.cli.app import main; main()"
    options = ["--threshold", "2", "--target", "stroke", "--labels", "low, high", "-o", saved]
    command = [sys.executable, "-X", "importtime", "-c", script, "card", table, *options]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "65 to under 75" in done.stdout
    assert "numba" not in done.stderr
    assert load(saved) == card(STROKE, threshold=2, target="stroke", labels=("low", "high"))


@pytest.mark.parametrize(
    ("unit", "cuts"),
    [("", (1, 3)), ("days", (1, 30)), ("$", (-5, 20)), ("USD", (5, 6)), ("%", (0.07, 0.2))],
)
def test_a_printed_card_can_be_typed_back(unit, cuts):
    spec = NumberColumn("x", min(0, cuts[0] - 1), 99, whole=unit != "%", unit=unit)
    bands = [Band("x", at_least=low, below=high) for low, high in pairwise([None, *cuts, None])]
    printed = single([spec], list(zip(bands, (1, 2, 3), strict=True)), 2)
    typed = card({"x": {line.condition: line.points for line in printed.card.lines}}, threshold=2)
    rows = {"x": [0, *cuts, cuts[1] - 0.01, 98]}
    assert typed.weighted_sum(rows).tolist() == printed.weighted_sum(rows).tolist()


def test_an_amount_on_its_own_stays_a_category():
    typed = card({"term": {"30 days": 1, "5%": 2}}, threshold=1)
    assert typed.inputs.columns[0].categories == ("30 days", "5%")
