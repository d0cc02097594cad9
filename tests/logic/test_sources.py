import numpy as np
import pandas as pd
import polars as pl
import pytest

from neuronkit import MCPNeuron, NeuronkitError
from neuronkit.logic.sources import as_function

ROWS = [(0, 0, 0), (1, 0, 1), (1, 1, 0)]
FRAME = dict(zip("aby", map(list, zip(*ROWS, strict=True)), strict=True))


def columns(function):
    symbols = np.where(function.care, np.where(function.values, "1", "0"), "-")
    return dict(zip(function.output_names, map("".join, symbols), strict=True))


@pytest.fixture
def csv(tmp_path):
    def write(text):
        (tmp_path / "t.csv").write_text(text.replace(" ", "\n"))
        return tmp_path / "t.csv"

    return write


@pytest.mark.parametrize(
    "source",
    [
        "0-10",
        "0, x, 1, 0",
        [0, None, 1, 0],
        (False, "-", True, False),
        np.array([0, np.nan, 1, 0]),
        pd.Series([0, None, 1, 0], dtype="Int64"),
        ROWS,
        np.array(ROWS),
        [(row[:2], row[2]) for row in ROWS],
        {row[:2]: row[2] for row in ROWS},
        FRAME,
        pd.DataFrame(FRAME),
        pl.DataFrame(FRAME).cast(pl.Boolean),
        lambda a, b: None if b > a else a and not b,
    ],
    ids=lambda source: type(source).__name__,
)
def test_every_form_of_one_function(source):
    assert list(columns(as_function(source)).values()) == ["0-10"]


def test_a_name_is_not_taken_for_outputs_or_for_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "x1").write_text("a,y\n0,1\n1,0")
    assert as_function("x1").input_names == ("x1",)
    assert columns(as_function("./x1")) == {"y": "10"}
    assert as_function("a & b # as in and.pla").n_inputs == 2


def test_callables_and_networks():
    assert columns(as_function(lambda a, b: {"s": a ^ b, "c": a & b})) == {"s": "0110", "c": "0001"}
    assert columns(as_function(lambda a: (a, 1 - a))) == {"output1": "01", "output2": "10"}
    assert columns(as_function(lambda *bits: sum(bits) > 1, ["p", "q"])) == {"output": "0001"}
    assert columns(as_function(MCPNeuron([5, -3], 2))) == {"output": "0011"}


def test_the_inputs_of_a_full_table_are_its_first_columns(csv):
    adder = csv("a,b,sum,carry 1,1,0,1 0,0,0,0 0,1,1,0 1,0,1,0 1,1,0,1")
    assert columns(as_function(adder)) == {"sum": "0110", "carry": "0001"}
    assert columns(as_function(adder, ["B", "a"], ["carry"])) == {"carry": "0001"}
    assert columns(as_function(csv("a,b,p,q 0,-,F,yes 1,0,T, 1,1,x,no"))) == {
        "p": "001-",
        "q": "11-0",
    }


def test_a_column_called_output_is_one(csv):
    assert columns(as_function(csv("Output,a,b 1,0,0 0,1,1"))) == {"Output": "1--0"}
    assert columns(as_function(csv("a,b,out,carry 0,1,1,0"))) == {"out": "-1--", "carry": "-0--"}


def test_a_partial_table_that_could_be_split_two_ways_is_not_guessed(csv):
    path = csv("a,b,p,q 0,0,0,1 0,1,1,1 1,0,1,0")
    with pytest.raises(NeuronkitError, match='could be "p", "q" or fewer'):
        as_function(path)
    function = as_function(path, outputs=["p", "q"])
    assert columns(function) == {"p": "011-", "q": "110-"}
    assert "1 of 4 rows open" in function.notes[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,y 0,0,0 0,1,1 1,0,1 0,-,0", 'rows 3 and 5 contradict .* 01 they make "y" 1 and 0'),
        ("a,b,y 0,0,0 0,2,1", 'row 3, column "b": "2" is not 0, 1'),
        ("a,b,y 0,0,0 1,,1 1,1,1", 'row 3, column "b"'),
        ("a,b,y", "needs rows"),
        ("a,b,y 0,0, 0,1, 1,0, 1,1,", 'no 0 or 1 for the output "y"'),
    ],
)
def test_mistakes_in_a_table(csv, text, message):
    with pytest.raises(NeuronkitError, match=message):
        as_function(csv(text))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("011", "not 3"),
        ([], "not 0"),
        ([0, 1, 2, 0], 'inputs 10, "output" is 2'),
        ([0] * 2**17, "limit is 16"),
        ([(0, 0, 1), (0, 1)], "Row 1 has 2 values"),
        ([(0, 1), (0, 0)], "rows 0 and 1 contradict"),
        (lambda a: ~a, "is -1"),
        (lambda *bits: 1, "Name them"),
        (lambda a: (a,) * (a + 1), "same outputs"),
        (7, "Give an expression"),
        ("absent.pla", "cannot be read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_mistakes(source, message):
    with pytest.raises(NeuronkitError, match=message):
        as_function(source)
