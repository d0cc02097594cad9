import runpy
import subprocess
import sys

import pytest
from export.models import AT_ONCE, IN_TIME, LARGE, THREE, layered, rows_for, ticks_for
from export.oracle import as_people_type, assert_agrees, own_results

from neuronkit.core.inputs import Inputs
from neuronkit.core.readout import Label
from neuronkit.export.formats import export


@pytest.fixture
def load(tmp_path):
    def exported(network):
        path = tmp_path / "model.py"
        path.write_text(export(network, "python"), encoding="utf-8")
        return runpy.run_path(str(path))

    return exported


@pytest.mark.parametrize("name", [*AT_ONCE, *LARGE])
def test_gives_the_models_own_results(load, name):
    network = (AT_ONCE | LARGE)[name]
    score = load(network)["score"]
    rows = rows_for(network, 3 if name in LARGE else 120)
    for given in (rows, as_people_type(rows)):
        results = [score(row) for row in given]
        assert_agrees(network, given, [result and result.values() for result in results])
    assert list(score(rows[2])) == list(own_results(network, rows)[2])


@pytest.mark.parametrize("name", IN_TIME)
def test_steps_through_time(load, name):
    network = IN_TIME[name]
    module = load(network)
    state, ticks = module["State"](), ticks_for(network)
    assert module["step"](state, [None] * len(network.inputs)) is None
    assert_agrees(network, ticks, [module["step"](state, row).values() for row in ticks])


def test_takes_lists_and_loosely_named_columns(load):
    predict = load(AT_ONCE["bouncer"])["predict"]
    assert [predict([2, 1, 0, 0]), predict([2, 1, 1, 0]), predict([9, 9, 0, 1])] == [1, 0, 0]
    assert predict({" Guests": 3, "VIPS": False, "police": "no", "fire": 0, "other": "x"}) == 1
    assert load(AT_ONCE["logic"])["predict"]([1, 1, 0, 0]) == [0, 1, 0, 1, 0]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ([1], "2 values, not 1"),
        ({"x1": 1}, "one column called 'x2'"),
        (["4O", 1], "'x1': '4O' is not a plain number"),
        (["1_0", 1], "not a plain number"),
        ([float("inf"), 1], "not a plain number"),
        (["1e999", 1], "too large"),
        ([1e308, 1e308], "too large to add up"),
    ],
)
def test_refuses_what_it_cannot_read(load, row, message):
    with pytest.raises(ValueError, match=message):
        load(AT_ONCE["decimal_inputs"])["predict"](row)


def test_a_thousand_classes(load):
    readout = Label("y", tuple(range(1000)))
    network = layered(Inputs.numbers(3), [1000], ["softmax"], readout)
    rows, score = rows_for(network, 5), load(network)["score"]
    assert_agrees(network, rows, [score(row) and score(row).values() for row in rows])


def test_runs_with_no_packages_and_no_warnings(tmp_path):
    network = layered(Inputs.numbers(2), [3], ["softmax"], THREE)
    source = export(AT_ONCE["awkward_card"], "python") + export(network, "python")
    (tmp_path / "model.py").write_text(source + "print(predict([1, 2]))", encoding="utf-8")
    command = [sys.executable, "-I", "-S", "-W", "error", tmp_path / "model.py"]
    assert subprocess.check_output(command, text=True).strip() == network.predict([1, 2])
