import json
from pathlib import Path

import pytest

from neuronkit import load, nets_in_time

BITS = [[0, 0], [0, 1], [1, 0], [1, 1]]


def test_logic_gives_one_neuron_where_one_does(neuronkit):
    assert "at least 2" in neuronkit("logic", "a & (b | !c)", "-o", "m.json").out
    assert load("m.json").weights.tolist() == [2, 1, -1]


def test_logic_says_why_not_and_gives_a_network(neuronkit):
    Path("half.csv").write_text("a;b;sum;carry\n0;0;0;0\n0;1;1;0\n1;0;1;0\n1;1;0;1\n")
    printed = neuronkit("logic", "half.csv", "-o", "m.json").out
    assert 'No single neuron computes "sum"' in printed
    assert "2 neurons, depth 2" in printed
    assert load("m.json").activate(BITS).tolist() == [[0, 0], [1, 0], [1, 0], [0, 1]]
    facts = json.loads(neuronkit("logic", "half.csv", "--json").out)
    assert (facts["neurons"], facts["proven_minimal"]) == (2, True)
    assert facts["proof"]["point"] == [0.5, 0.5]


@pytest.mark.parametrize(("constant", "threshold"), [(0, 1), (1, 0)])
def test_logic_states_a_constant_plainly(neuronkit, constant, threshold):
    assert f"always {constant}" in neuronkit("logic", f"(a & !a) | {constant}").out
    neuronkit("logic", f"s = a; t = {constant}", "-o", "m.json")
    assert load("m.json").layers[0].thresholds.tolist() == [threshold]


@pytest.mark.parametrize(("gate", "outputs"), [("NAND", [1, 1, 1, 0]), ("xor", [0, 1, 1, 0])])
def test_logic_takes_a_gates_name(neuronkit, gate, outputs):
    neuronkit("logic", gate, "-o", "m.json")
    assert load("m.json").activate(BITS).tolist() == outputs


def test_logic_keeps_to_the_fan_in_limit(neuronkit):
    facts = json.loads(neuronkit("logic", "a & b & c & d", "--max-fan-in", 2, "--json").out)
    assert (facts["neurons"], facts["fan_in"], facts["proof"]) == (3, 2, None)


def test_logic_keeps_to_the_depth_and_weight_limits(neuronkit):
    printed = neuronkit("logic", "a & (b | c)", "--max-weight", 1, "-o", "m.json").out
    assert "has a weight of 2, which is too large" in printed
    assert (load("m.json").n_neurons, load("m.json").largest_weight) == (2, 1)
    parity = " xor ".join("abcdefgh")
    facts = json.loads(neuronkit("logic", parity, "--max-depth", 2, "--json").out)
    assert (facts["neurons"], facts["depth"]) == (5, 2)
    assert "Raise --max-depth" in neuronkit("logic", "xor", "--max-depth", 1, fails=True).err


def test_logic_picks_an_output_from_a_wide_file(neuronkit):
    Path("wide.pla").write_text(f".i 20\n.o 2\n1{'-' * 18}0 10\n{'1' * 20} 01\n")
    assert "--outputs" in neuronkit("logic", "wide.pla", fails=True).err
    done = neuronkit("logic", "wide.pla", "--outputs", "y1", "-o", "m.json")
    assert "2 of the 20 inputs" in done.err
    assert load("m.json").inputs.names == ("x1", "x20")
    assert load("m.json").activate(BITS).tolist() == [0, 0, 1, 0]


def test_separable_remembers_what_counts_as_blank(neuronkit):
    Path("t.csv").write_text("kg,state\n1,well\n2,well\n-9,ill\n8,ill\n9,ill\n")
    neuronkit("separable", "t.csv", "--target", "state", "--missing", "-9", "-o", "m.json")
    assert load("m.json").inputs.specs["kg"].missing == ("-9",)


def test_logic_does_not_overwrite_its_input(neuronkit):
    Path("and.pla").write_text(".i 2\n.o 1\n11 1\n")
    assert "is an input" in neuronkit("logic", "and.pla", "-o", "and.pla", fails=True).err


def test_separable_names_rows_as_the_file_numbers_them(neuronkit):
    Path("t.csv").write_text("dose,state\n0.1,well\n9,\n0.2,ill\n0.3,well\n")
    done = neuronkit("separable", "t.csv", "--target", "State", "--json")
    (verdict,) = json.loads(done.out)
    rows = [(row["row"], row["label"], row["weight"]) for row in verdict["proof"]["rows"]]
    assert rows == [(2, "well", 0.5), (4, "ill", 1), (5, "well", 0.5)]
    assert 'Left out 1 row with no "state"' in done.err
    failed = neuronkit("separable", "t.csv", "--target", "state", "-o", "m.json", fails=True)
    assert "2 × (0.2) = (0.1) + (0.3)" in failed.out
    assert not Path("m.json").exists()


def test_separable_sets_each_class_against_the_rest(neuronkit):
    Path("t.csv").write_text("kg,size\n1,small\n2,medium\n3,large\n")
    verdicts = json.loads(neuronkit("separable", "t.csv", "--target", "size", "--json").out)
    assert [one["positive"] for one in verdicts if one["status"] != "separable"] == ["medium"]
    neuronkit("separable", "t.csv", "--target", "size", "--positive", "Small", "-o", "m.json")
    assert load("m.json").predict([[1], [2]]).tolist() == ["small", "not small"]


@pytest.mark.parametrize("name", nets_in_time.EXAMPLES)
def test_each_example_is_listed_and_can_be_saved(neuronkit, name):
    assert name in neuronkit("simulate").out
    neuronkit("simulate", name, "-o", "net.json")
    assert load("net.json") == nets_in_time.EXAMPLES[name]()


def test_simulate_adds_the_outputs_at_each_tick(neuronkit):
    neuronkit("simulate", "temporal-summation", "-o", "net.json")
    Path("t.csv").write_text("when,A\nmon,yes\ntue,yes\nwed,no\n,\n\n")
    neuronkit("simulate", "net.json", "t.csv", "--all", "-o", "run.csv")
    lines = Path("run.csv").read_text("utf-8-sig").split()
    assert lines == ["when,A,out,echo", "mon,yes,0,0", "tue,yes,0,1", "wed,no,1,1"]


def test_simulate_does_not_pass_bits_off_as_labels(neuronkit):
    Path("t.csv").write_text("kg,grade\n1,1\n2,2\n")
    neuronkit("separable", "t.csv", "--target", "grade", "-o", "m.json")
    assert "Use predict" in neuronkit("simulate", "m.json", "t.csv", fails=True).err


def test_an_example_goes_by_its_python_name_too(neuronkit):
    assert (
        neuronkit("simulate", "Binary_Counter").out == neuronkit("simulate", "binary-counter").out
    )


@pytest.mark.parametrize("text", ["a\n1\n\n1\n", "a,b\n1,1\n,\n1,1\n", "a,b\n1,1\n,1\n"])
def test_a_blank_tick_is_never_passed_over(neuronkit, text):
    Path("t.csv").write_text(text)
    assert 'row 3, column "a" is blank' in neuronkit("simulate", "delay", "t.csv", fails=True).err
