import itertools
import pickle
import re
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neuronkit import Delayed, MCPNeuron, Neuron, NeuronkitError, gates, wire
from neuronkit.core.model_file import dumps, loads


@pytest.mark.parametrize(
    ("weights", "threshold", "row", "total", "output"),
    [
        ([-1], 0, [0], 0, 1),
        ([-1], 0, [1], -1, 0),
        ([1, 1, 1], 3, [0, 1, 1], 2, 0),
        ([1, 1, 1], 3, [1, 1, 1], 3, 1),
        ([1, 1, 1], 1, [0, 1, 0], 1, 1),
        ([1, 2, -2], 3, [2, 1, 0], 4, 1),
        ([1, 2, -2], 3, [2, 1, 1], 2, 0),
        ([100, 180, 150], 143, [0, 1, 0], 180, 1),
        ([0, 1], 2, [35, 2], 2, 1),
        ([0, 1], 2, [35, 1.99], 1.99, 0),
        ([1, 1], 1, [0.3, 0.7], 1, 1),
        ([1, 1], 1, [0.3, 0.69], 0.99, 0),
        ([0.7, 0.1], 0.8, [1, 1], 0.8, 1),
        ([1, 1], 0.8, [0.7, 0.1], 0.8, 1),
        ([1, 1], 150, np.array([100, 100], np.int8), 200, 1),
        ([1, 1], 1, np.array([2**62, 2**62]), 2.0**63, 1),
        ([1, -1], 0.1, [1000000.1, 1000000], 0.1, 1),
        ([1], 1, [0.9999999999999], 0.9999999999999, 0),
        ([1e-12, 1e-12], 2e-12, [1, 0], 1e-12, 0),
        ([10**14, 1], 10**14 + 1, [1, 0], 10**14, 0),
    ],
)
def test_known_rows(weights, threshold, row, total, output):
    neuron = MCPNeuron(weights, threshold)
    assert neuron.weighted_sum(row) == total
    assert neuron.activate(row) == neuron.step_function(total) == neuron.predict(row) == output


def test_order_of_decimal_weights_does_not_matter():
    for weights in itertools.permutations([0.7, 0.2, 0.1]):
        assert MCPNeuron(weights, 1).activate([1, 1, 1]) == 1


cents = st.integers(-100_000, 100_000).map(lambda whole: Fraction(whole, 100))


@given(st.lists(st.tuples(cents, cents), min_size=1, max_size=30), st.sampled_from([-1, 0, 1]))
def test_decimals_decide_as_exact_fractions_do(terms, offset):
    exact = sum(weight * value for weight, value in terms)
    threshold = exact + Fraction(offset, 10_000)
    neuron = MCPNeuron([float(weight) for weight, _ in terms], float(threshold))
    row = [float(value) for _, value in terms]
    assert neuron.activate(row) == (exact >= threshold)
    assert neuron.step_function(neuron.weighted_sum(row)) == (exact >= threshold)


@pytest.mark.parametrize("width", [1, 2, 3, 6])
@pytest.mark.parametrize(
    ("gate", "rule"),
    [
        (gates.AND, all),
        (gates.OR, any),
        (gates.NAND, lambda row: not all(row)),
        (gates.NOR, lambda row: not any(row)),
        (gates.majority, lambda row: 2 * sum(row) > len(row)),
        (lambda width: gates.at_least(1, width), any),
    ],
)
def test_gates(gate, rule, width):
    expected = [(row, int(rule(row))) for row in itertools.product([0, 1], repeat=width)]
    assert list(gate(width).truth_table()) == expected


@pytest.mark.parametrize("veto", [["stop"], [2], "stop"])
def test_veto_beats_any_sum(veto):
    neuron = MCPNeuron({"a": 100, "b": 100, "stop": 0}, 1, veto=veto)
    assert neuron.activate([[1, 1, 0], [1, 1, 1]]).tolist() == [1, 0]
    assert "stop vetoes it" in str(neuron.explain([1, 1, 1]))


def test_named_rows_in_any_order_and_container():
    neuron = MCPNeuron({"guests": 1, "vips": 2, "police": -2}, 3)
    data = {"Police": [0, 1], "note": ["a", "b"], "vips": [1, 1], "guests": [2, 2]}
    for rows in (data, pd.DataFrame(data), pl.DataFrame(data)):
        assert neuron.activate(rows).tolist() == [1, 0]
    assert neuron.activate({"police": 0, "vips": 1, "guests": 2}) == 1
    assert neuron.activate(pd.DataFrame(data).iloc[1]) == 0


def test_listed_weights_take_a_frame_by_position():
    assert MCPNeuron([1, -1], 1).activate(pd.DataFrame({"a": [1, 0], "b": [0, 1]})).tolist() == [
        1,
        0,
    ]


def test_a_blank_without_a_rule_gets_no_prediction():
    assert gates.OR().predict(pd.DataFrame({"x1": [1, None], "x2": [0, 1]})).tolist() == [1, None]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: gates.AND().activate([1, 1, 1]), "takes 2 inputs, but got 3"),
        (lambda: gates.AND().activate([[1, 1], [1]]), "same number"),
        (lambda: gates.AND().activate([1, np.nan]), r"X\[0, 1\] is NaN"),
        (lambda: MCPNeuron([0, 1], 1).activate([np.inf, 1]), r"X\[0, 0\] is infinity"),
        (lambda: gates.AND().activate([1e308, 1e308]), "too large"),
        (lambda: gates.AND().activate([1, "one"]), "one"),
        (lambda: MCPNeuron([1, np.nan], 1), "finite"),
        (lambda: MCPNeuron([1, "a"], 1), 'weight of "x2"'),
        (lambda: MCPNeuron([], 1), "at least one input"),
        (lambda: MCPNeuron([1], 1, veto=[3]), "position 3"),
        (lambda: gates.AND(21).truth_table(), "limited to 20"),
        (lambda: gates.at_least(4, 3), "from 0 to 3"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(NeuronkitError, match=message):
        mistake()


def test_explanation_shows_the_arithmetic():
    assert str(MCPNeuron([0.7, -0.1], 0.8).explain([1, -1])).splitlines() == [
        "x1 = 1, x2 = -1",
        "sum = 0.7 × 1 + (-0.1) × (-1) = 0.8",
        "0.8 is at least the threshold 0.8, so output = 1",
    ]


def test_a_neuron_cannot_be_changed_and_can_be_pickled():
    weights = np.ones(2)
    neuron = MCPNeuron(weights, 2)
    weights[0] = 5
    with pytest.raises(ValueError, match="read-only"):
        neuron.layers[0].weights[0, 0] = 5
    assert pickle.loads(pickle.dumps(neuron)) == gates.AND() != gates.OR()
    assert eval(repr(neuron)) == neuron


def test_a_series_is_one_row_by_name_or_else_by_position():
    row = pd.Series({"police": 4, "guests": 1})
    assert MCPNeuron({"guests": 1, "police": -2}, 0).weighted_sum(row) == -7
    assert MCPNeuron([1, -2], 0).weighted_sum(row) == 2


def test_a_strict_threshold_of_one_makes_and():
    neuron = MCPNeuron([1, 1], 1, strict=True)
    assert neuron.truth_table().outputs.tolist() == [0, 0, 0, 1]
    assert neuron.step_function([1, 1.5]).tolist() == [0, 1]
    assert "is above 1" in str(neuron)


def test_a_strict_neuron_takes_decimals_as_typed():
    neuron = MCPNeuron([0.1, 0.2], 0.3, strict=True)
    assert neuron.activate([[1, 1], [1, 1.000001]]).tolist() == [0, 1]
    assert "0.3 is not above the threshold 0.3" in str(neuron.explain([1, 1]))


@pytest.mark.parametrize("strict", [False, True])
def test_a_bipolar_neuron_survives_its_file_and_its_repr(strict):
    neuron = MCPNeuron([1, 1], 0, bipolar=True, strict=strict)
    tie = -1 if strict else 1
    expected = [((-1, -1), -1), ((-1, 1), tie), ((1, -1), tie), ((1, 1), 1)]
    for copy in (neuron, loads(dumps(neuron)), eval(repr(neuron))):
        assert list(copy.truth_table()) == expected
        assert (copy.step_function(0), copy.predict([-1, -1])) == (tie, -1)
    assert str(neuron.explain([-1, -1])).endswith("the threshold 0, so output = -1")


def test_a_bipolar_neuron_is_evaluated_on_its_own_labels(neuronkit):
    neuronkit(
        "neuron", "--weights=a=1,b=1", "--threshold=0", "--strict", "--bipolar", "-o", "m.json"
    )
    Path("t.csv").write_text("a,b,output\n1,1,1\n1,-1,-1\n-1,1,-1\n-1,-1,-1\n")
    assert re.search(r"accuracy +100.0%", neuronkit("evaluate", "m.json", "t.csv").out)
    rows = neuronkit("predict", "m.json", "t.csv").out.split()[1:]
    assert [float(row.split(",")[3]) for row in rows] == [1, -1, -1, -1]


@pytest.mark.parametrize("options", [{"veto": "x1"}, {"activation": "tanh"}])
def test_conventions_that_do_not_mix_are_refused(options):
    with pytest.raises(NeuronkitError, match="bipolar"):
        MCPNeuron([1, 1], 1, bipolar=True, **options)


def test_the_default_outputs_are_the_neurons_that_no_other_reads():
    both, xor = Neuron("both", {"a": 1, "b": 1}, 2), Neuron("xor", {"a": 1, "b": 1, "both": -2}, 1)
    assert wire(["a", "b"], [xor, both]).truth_table().outputs.tolist() == [0, 1, 1, 0]
    assert wire(["a", "b"], [xor, Neuron("not", {"a": -1}), both]).output_names == ("xor", "not")
    with pytest.raises(NeuronkitError, match="Every neuron is read by another"):
        wire(["a"], [Neuron("p", delayed=[Delayed("q", 1)]), Neuron("q", {"p": 1})])
