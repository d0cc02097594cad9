import re

import numpy as np
import pytest

from neuronkit.core.columns import NumberColumn, TextColumn
from neuronkit.core.errors import NeuronkitError
from neuronkit.tables import screening
from neuronkit.tables.cells import model_columns, read_categories, read_numbers
from neuronkit.tables.frames import frame_table
from neuronkit.tables.inference import infer_columns
from neuronkit.tables.numerals import number_readings

MEASUREMENTS = [str(value) for value in range(20, 60, 2)]


@pytest.fixture
def column(read, engine):
    """A file whose column x holds these cells."""

    def column(cells, **options):
        rows = "".join(f"{cell}\t{row % 2}\n" for row, cell in enumerate(cells))
        return read(f"x\tother\n{rows}", **options)

    return column


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "1,234"], [1234.5, 1234]),
        (["1.234,5", "1.234"], [1234.5, 1234]),
        (["1,234,567", "1,234"], [1234567, 1234]),
        (["0,125", "1,234"], [0.125, 1.234]),
        (["1.234", "2.345"], [1.234, 2.345]),
        (["1.5-", "2-", "3"], [-1.5, -2, 3]),
        (["1'234.5", "1 234", "12,34,567"], [1234.5, 1234, 1234567]),
        (["0.7%", "45 %", "0.5"], [0.007, 0.45, 0.5]),
        (["$5", "-$6", "$-7", "8 €", "(9)"], [5, -6, -7, 8, -9]),
        (["−1.5", "2.50-", "+3", "1E3", ".5", "\uff14"], [-1.5, -2.5, 3, 1000, 0.5, 4]),
        (["1", "?", "NaN", "None", "unknown", "#REF!", "2"], [1, *[None] * 5, 2]),
    ],
)
def test_numbers_as_people_write_them(cells, expected, column, typed):
    assert typed(column(cells))["x"] == expected


@pytest.mark.parametrize(
    "text",
    ["1_000", "1,23,4", "10-14", "3-", "1.2.3", "0x1F", "1e999", "10²", "$", "(5", "inf", "--5"],
)
def test_what_is_no_number(text, column):
    assert not number_readings(text)
    with pytest.raises(NeuronkitError, match='row 3, column "x"'):
        read_numbers(column(["1", text]), "x")


def test_a_comma_before_three_digits_needs_evidence(column, read, typed):
    with pytest.raises(NeuronkitError, match=r'row 3, column "x": "1,234" could be 1234 or 1.234'):
        infer_columns(column(["7", "1,234"]))
    assert typed(column(["7", "1,234"], decimal="point"))["x"] == [7, 1234]
    assert typed(column(["7", "1,234"], decimal=","))["x"] == [7, 1.234]
    assert typed(read('x,y\n7,0.5\n"1,234",2\n'))["x"] == [7, 1234]
    assert typed(read("x;y\n7;0,5\n1.234;2\n"))["x"] == [7, 1234]
    for doubtful in ("x;y\n7;5\n1.234;2\n", 'x,picks\n7,"1,2"\n"1,234",3\n'):
        with pytest.raises(NeuronkitError, match="--decimal"):
            infer_columns(read(doubtful))


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([*MEASUREMENTS, "4O"], 'row 22, column "x": "4O" is not a number'),
        (["1", "2", "two", "3"], '"two" is not a number'),
        (["<50", *MEASUREMENTS], 'the limit "<50" lies among the column\'s measured values'),
        (["1.5", "2.5", "3,5"], '"3,5" has a decimal comma'),
        (["45%", "50"], "50 has no percent sign"),
    ],
)
def test_a_slip_never_turns_numbers_into_categories(cells, message, column):
    with pytest.raises(NeuronkitError, match=re.escape(message)):
        infer_columns(column(cells))
    assert "x" in infer_columns(column(cells), categorical=["X"]).columns


@pytest.mark.parametrize(
    ("cells", "names"),
    [
        (["0", "1", "2", "3+"] * 3, ("0", "1", "2", "3+")),
        (["None", "Mild", "severe", "NA", ""], ("Mild", "None", "severe")),
        (["NA", "EU", "APAC", "?"], ("APAC", "EU", "NA")),
        (["+", "-", "+"], ("+", "-")),
        (["YES", "yes", " yes", "No"], ("No", "yes")),
    ],
)
def test_categories(cells, names, column):
    assert infer_columns(column(cells)).columns["x"].names == names
    assert infer_columns(column(cells[::-1])).columns["x"].names == names


def test_number_codes_sort_as_numbers_and_keep_leading_zeros(column, read, plain):
    codes = read_categories(column(["10", "2.0", "2", "02", "-1"]), "x")
    assert (codes.names, plain(codes)[1:3]) == (("-1", "02", "2", "10"), ["2", "2"])
    assert read_categories(read("x;y\n1,0;0,5\n2,5;1\n"), "x").names == ("1", "2.5")


def test_the_users_own_blanks(column, typed):
    table = column(["1", "-999.0", "refused", "2"], missing=("-999", "Refused"))
    assert typed(table)["x"] == [1, None, None, 2]
    assert typed(column(["a", "b", "None"], missing=("none",)))["x"] == ["a", "b", None]


SPREAD = np.random.default_rng(0).permutation(5000)[:40]


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("PassengerId", np.arange(40), screening.IDENTIFIER),
        ("update_id", np.arange(40), screening.IDENTIFIER),
        ("patient_id", np.repeat(SPREAD, 2), screening.IDENTIFIER),
        ("Sample code number", SPREAD, screening.IDENTIFIER),
        ("Unnamed: 0", SPREAD, screening.IDENTIFIER),
        ("No.", np.arange(1, 9), screening.IDENTIFIER),
        ("name", ["Ann", "Bo", "Cy"], screening.IDENTIFIER),
        ("ref", [f"A-{number}" for number in SPREAD], screening.IDENTIFIER),
        ("said", [f"we saw {number} of them today" for number in SPREAD], screening.FREE_TEXT),
        ("mass", [f"{number} kg" for number in SPREAD], screening.WITH_UNITS),
        ("seen", ["2024-01-05", "2024-02-11T10:30:00Z"], screening.DATE),
        ("seen", ["5/1/24", "11.02.2024", "5 Jan 2024", "Jan 5, 2024"], screening.DATE),
        ("visit date", [20240105, 20240211, 20240301], screening.DATE),
        ("site", ["a", "A", "a"], screening.CONSTANT),
        ("dose", [2.0, 2.0], screening.CONSTANT),
        ("spare", [None, ""], screening.EMPTY),
        ("hours", np.arange(40), None),
        ("income", SPREAD, None),
        ("paid", SPREAD, None),
        ("price index", SPREAD, None),
        ("store_id", [1, 2, 3] * 9, None),
        ("ticked", ["x", None, "x"], None),
        ("band", ["10-14", "15-19", "2010-14"], None),
        ("titre", ["1:40", "1:80", "1:160"], None),
        ("term", ["36 months", "60 months"], None),
        ("colour", ["red", "green", "blue", "grey"], None),
    ],
)
def test_what_is_left_out(name, cells, reason):
    assert infer_columns(frame_table({name: cells})).left_out.get(name) == reason


def test_prediction_takes_names_and_types_from_the_model(read, plain):
    specs = [
        TextColumn("Thal", ("3", "6", "7")),
        NumberColumn("age", 20, 80),
        TextColumn("region", ("EU", "NA")),
    ]
    table = read("junk,REGION,Age,thal\n4O,na,?,6.0\n1,,33,9\n")
    assert {name: plain(cells) for name, cells in model_columns(table, specs).items()} == {
        "Thal": ["6", "9"],
        "age": [None, 33],
        "region": ["NA", None],
    }


@pytest.mark.parametrize("cells", [[True, False], ["1", "0.0"], ["Yes", "no"], [1.0, 0.0]])
def test_every_way_to_say_yes_matches_every_other(cells, plain):
    table = frame_table({"x": cells})
    for spec, expected in [
        (NumberColumn("x", 0, 1), [1, 0]),
        (NumberColumn("x"), [1, 0]),
        (TextColumn("x", ("FALSE", "TRUE")), ["TRUE", "FALSE"]),
        (TextColumn("x", ("no", "yes")), ["yes", "no"]),
    ]:
        assert plain(model_columns(table, [spec])["x"]) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("age,y\nno,1\n", 't.csv, row 2, column "age": "no" is not a number'),
        ("age,y\n45%,1\n", "learned from numbers up to 80"),
        ("ages,y\n45,1\n", 'no column "age", which the model needs.\nDid you mean "ages"'),
    ],
)
def test_prediction_refuses_what_the_model_would_misread(content, message, read):
    with pytest.raises(NeuronkitError, match=message):
        model_columns(read(content), [NumberColumn("age", 20, 80)])


def test_prediction_remembers_the_users_own_blanks(read, plain):
    specs = [
        NumberColumn("age", missing=("999", "refused")),
        NumberColumn("cost"),
        TextColumn("sex", ("f", "m"), missing=("refused",)),
    ]
    columns = model_columns(read("Age,cost,sex\n999,999,Refused\nrefused,1,f\n"), specs)
    assert list(map(plain, columns.values())) == [[None, None], [999, 1], [None, "f"]]


def test_a_long_column_is_not_left_out_for_its_first_rows_alone():
    rows = range(20_000)
    frame = {"ref": [f"A{row}" for row in rows], "town": [f"T{row % 2000}" for row in rows]}
    assert infer_columns(frame_table(frame)).left_out == {"ref": screening.IDENTIFIER}


@pytest.mark.parametrize(
    ("cells", "names", "codes"),
    [
        (["Y", "no", "Yes", "0", ""], ("no", "Yes"), [1, 0, 1, 0, -1]),
        (["f", "n", "t"], ("f", "n", "t"), [0, 1, 2]),
    ],
)
def test_ways_to_say_yes_are_one_category_but_letters_are_not(cells, names, codes):
    column = read_categories(frame_table({"x": cells}), "x")
    assert (column.names, column.codes.tolist()) == (names, codes)
