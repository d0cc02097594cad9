"""ABC compares each export with a truth table that is worked out apart from the export."""

import subprocess
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from neuronkit import MCPNeuron, circuits, nets_in_time, separable, synthesize
from neuronkit.core.errors import NeuronkitError
from neuronkit.logic.circuit_files import parse_blif


@pytest.fixture
def equivalent(program, tmp_path):
    """Whether ABC finds that a BLIF text computes `rule`, with ports matched by their order."""

    def check(text, n_inputs, rule):
        rows = list(product((0, 1), repeat=n_inputs))
        answers = np.array([rule(*row) for row in rows], int).reshape(len(rows), -1).tolist()
        lines = [
            f"{''.join(map(str, row))} {''.join(map(str, answer))}"
            for row, answer in zip(rows, answers, strict=True)
        ]
        head = [f".i {n_inputs}", f".o {len(answers[0])}"]
        (tmp_path / "spec.pla").write_text("\n".join([*head, *lines, ".e\n"]))
        (tmp_path / "model.blif").write_text(text, "utf-8")
        command = [program("berkeley-abc"), "-c", "cec -n spec.pla model.blif"]
        # ABC exits with 0 whatever it finds.
        printed = subprocess.check_output(command, cwd=tmp_path, text=True, errors="replace")
        assert "Networks are" in printed, printed
        return "Networks are equivalent" in printed

    return check


def test_abc_tells_a_right_export_from_a_wrong_one(equivalent):
    text = circuits.full_adder().export("blif")
    assert equivalent(text, 3, lambda *bits: (sum(bits) % 2, sum(bits) // 2))
    assert not equivalent(text, 3, lambda *bits: (sum(bits) % 2, sum(bits) == 2))
    assert ".inputs a b carry_in\n.outputs sum carry\n" in text
    assert text.count(".names") == 2


@pytest.mark.parametrize(
    "limits", [{}, {"max_fan_in": 3}, {"max_depth": 2}, {"max_weight": 1}], ids=str
)
def test_a_synthesized_network_is_its_source(equivalent, limits):
    def product_bits(a2, a1, a0, b1, b0):
        return [(4 * a2 + 2 * a1 + a0) * (2 * b1 + b0) >> place & 1 for place in range(5)]

    network = synthesize(product_bits, effort=0.02, **limits)
    assert equivalent(network.export("blif"), 5, product_bits)


@pytest.mark.parametrize("seed", range(3))
def test_a_wide_neuron_becomes_adders(equivalent, seed):
    random = np.random.default_rng(seed)
    weights = random.integers(20, 40, 12) * random.choice([-1, 1], 12)
    threshold = int(weights.sum()) // 2
    text = MCPNeuron(weights.tolist(), threshold).export("blif")
    assert "_carry" in text
    assert equivalent(text, 12, lambda *bits: weights @ bits >= threshold)


def test_adders_agree_with_the_sum_at_every_threshold(monkeypatch):
    monkeypatch.setattr("neuronkit.export.blif._MOST_IMPLICANTS", 0)
    for weights in ([1], [4, 4], [7, -3, 1, 8, -2]):
        sums = np.array(list(product((0, 1), repeat=len(weights)))) @ weights
        for threshold in range(sums.min() - 1, sums.max() + 2):
            function = parse_blif(MCPNeuron(weights, threshold).export("blif"))
            assert function.values[0].tolist() == (sums >= threshold).tolist()


def test_the_size_of_a_very_wide_neuron_grows_with_its_width():
    assert MCPNeuron([1] * 2000, 1000).export("blif").count("\n") < 20 * 2000


def test_wires_copies_and_constants(equivalent):
    network = synthesize("same = a; p = a & b; q = b & a; never = a & !a; always = a | !a")
    assert equivalent(network.export("blif"), 2, lambda a, b: (a, a & b, a & b, 0, 1))


def test_typed_decimals_and_vetoes(equivalent):
    neuron = MCPNeuron({"a": 0.7, "b": 0.1}, 0.8, veto="c")
    text = neuron.export("blif")
    assert equivalent(text, 3, lambda a, b, c: a and b and not c)


def test_a_neuron_learned_from_bits(equivalent):
    table = {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]}
    text = separable(table, ["no", "no", "no", "yes"], "yes").neuron.export("blif")
    assert "= yes" in text
    assert equivalent(text, 2, lambda a, b: a & b)


def test_names_stay_names(equivalent):
    names = ["a b", "a_b", "#c\n.end", ".d\\", "Âge[0]"]
    text = MCPNeuron(dict(zip(names, [1, 2, 4, 8, 16], strict=True)), 11).export("blif")
    assert ".inputs a_b a_b_2 _c_.end _d_ Âge[0]\n" in text
    assert equivalent(text, 5, lambda *bits: np.dot(bits, [1, 2, 4, 8, 16]) >= 11)


def test_an_output_may_have_an_inputs_name(equivalent, tmp_path):
    (tmp_path / "same.pla").write_text(".i 2\n.o 2\n.ilb a b\n.ob a b\n1- 10\n11 01\n")
    text = synthesize(tmp_path / "same.pla").export("blif")
    assert ".outputs a b_2\n" in text
    assert equivalent(text, 2, lambda a, b: (a, a & b))


def test_the_command_chooses_it_by_suffix_and_reads_it_back(neuronkit):
    neuronkit("logic", "odd = a xor b", "-o", "m.json")
    neuronkit("export", "m.json", "--name", "gate", "-o", "m.blif")
    assert ".model gate" in Path("m.blif").read_text()
    assert 'No single neuron computes "odd"' in neuronkit("logic", "m.blif").out


def test_what_is_no_boolean_circuit_is_refused():
    with pytest.raises(NeuronkitError, match='"kg" is a column of other values'):
        separable({"kg": [1.5, 2, 8, 9]}, [0, 0, 1, 1]).neuron.export("blif")
    with pytest.raises(NeuronkitError, match="whole or typed weights"):
        MCPNeuron([np.pi, 1], 2).export("blif")
    with pytest.raises(NeuronkitError, match="neurons and answers of 0 or 1"):
        MCPNeuron([1, 1], 0, activation="relu").export("blif")
    with pytest.raises(NeuronkitError, match="delays or fatigue"):
        nets_in_time.delay().export("blif")


def test_a_strict_threshold_is_kept_and_a_bipolar_neuron_is_refused(equivalent):
    assert equivalent(MCPNeuron([1, 1], 1, strict=True).export("blif"), 2, lambda a, b: a and b)
    with pytest.raises(NeuronkitError, match="0 or 1"):
        MCPNeuron([1, 1], 1, bipolar=True).export("blif")
