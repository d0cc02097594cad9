"""Backpropagation against published worked examples and finite differences."""

import numpy as np
import pandas as pd
import pytest

from neuronkit import (
    Delayed,
    MCPNeuron,
    MLPClassifier,
    Neuron,
    NeuronkitError,
    backpropagate,
    gates,
    wire,
)
from neuronkit.core.model_file import dumps, loads
from neuronkit.learn import backpropagation

BIPOLAR, AND = [[1, 1], [1, -1], [-1, 1], [-1, -1]], [1, -1, -1, -1]
ADALINE = MCPNeuron([0, 0], 0, activation="identity")


def mazur():
    """The network of M. Mazur's "A Step by Step Backpropagation Example"."""
    units = [
        ("h1", {"i1": 0.15, "i2": 0.2}, -0.35),
        ("h2", {"i1": 0.25, "i2": 0.3}, -0.35),
        ("o1", {"h1": 0.4, "h2": 0.45}, -0.6),
        ("o2", {"h1": 0.5, "h2": 0.55}, -0.6),
    ]
    return wire(["i1", "i2"], [Neuron(*unit, activation="sigmoid") for unit in units])


@pytest.mark.parametrize("fixed", [True, False])
def test_mazurs_step(fixed):
    result = backpropagate(mazur(), [0.05, 0.1], [0.01, 0.99], 0.5, fixed_biases=fixed)
    (step,) = result.trace
    found = [step.outputs["o1"], step.outputs["o2"], step.loss]
    assert found == pytest.approx([0.75136507, 0.77292847, 0.29837111], abs=5e-9)
    expected = {
        "h1": [0.14978072, 0.19956143],
        "h2": [0.24975114, 0.29950229],
        "o1": [0.35891648, 0.40866619],
        "o2": [0.51130127, 0.56137012],
    }
    for unit, weights in expected.items():
        assert list(step.weights[unit].values()) == pytest.approx(weights, abs=5e-9)
        assert all(str(weight) in str(result) for weight in weights)
    learned = np.vstack([layer.weights for layer in result.network.layers])
    assert learned == pytest.approx(np.array(list(expected.values())), abs=5e-9)
    assert (step.biases["o1"] == 0.6) == fixed
    assert ("(bias)" in str(step)) != fixed


def test_the_delta_rule_after_one_epoch_and_in_the_limit():
    first = backpropagate(ADALINE, BIPOLAR, AND, 0.1).network
    assert [*first.weights, first.bias] == pytest.approx([0.1779, 0.1559, -0.1979], abs=1e-12)
    result = backpropagate(ADALINE, BIPOLAR, AND, 0.1, 100, batch=True)
    assert [*result.network.weights, result.network.bias] == pytest.approx([0.5, 0.5, -0.5])
    assert (result.history[0], result.loss) == pytest.approx((2, 0.5))


# Skip connections, two units of one layer with different paths, and an output that is read.
PATHS = {"p": "ab", "q": "b", "r": "apq", "s": "pr", "t": "br", "u": "sa"}


def tangle(numbers, hidden, last):
    neurons = [
        Neuron(
            unit,
            {source: numbers[unit, source] for source in sources},
            -numbers[unit, None],
            activation=hidden if unit in "pqr" else "sigmoid" if unit == "u" else last,
        )
        for unit, sources in PATHS.items()
    ]
    return wire(["a", "b"], neurons, ["u", "s", "t"])


@pytest.mark.parametrize("hidden", ["sigmoid", "tanh", "relu", "leaky_relu", "identity", "softmax"])
@pytest.mark.parametrize(
    ("last", "loss"),
    [
        ("identity", "squared"),
        ("softmax", "squared"),
        ("sigmoid", "cross-entropy"),
        ("softmax", "cross-entropy"),
    ],
)
def test_gradients_match_finite_differences(hidden, last, loss):
    random = np.random.default_rng(0)
    numbers = {(unit, at): random.normal() for unit in PATHS for at in [*PATHS[unit], None]}
    rows, targets = random.normal(size=(5, 2)), random.random((5, 3))

    def loss_at(key, change):
        outputs = tangle(numbers | {key: numbers[key] + change}, hidden, last).activate(rows)
        if loss == "squared":
            return 0.5 * ((outputs - targets) ** 2).sum()
        binary = [True, last == "sigmoid", last == "sigmoid"]
        return -(targets * np.log(outputs) + binary * (1 - targets) * np.log(1 - outputs)).sum()

    result = backpropagate(tangle(numbers, hidden, last), rows, targets, batch=True, loss=loss)
    (step,) = result.trace
    assert step.loss == pytest.approx(loss_at(("p", None), 0))
    assert {unit: set(own) for unit, own in step.gradients.items()} == {
        unit: set(own) for unit, own in PATHS.items()
    }
    for key in numbers:
        unit, source = key
        found = step.gradients[unit][source] if source else step.bias_gradients[unit]
        assert found == pytest.approx((loss_at(key, 1e-6) - loss_at(key, -1e-6)) / 2e-6, abs=1e-6)
    assert step.deltas["r"].sum() == pytest.approx(step.bias_gradients["r"])


def test_a_weight_of_zero_learns_and_a_missing_path_stays_missing_also_in_a_file():
    units = [("p", {"a": 0, "b": 1}), ("q", {"a": 1})]
    network = wire(["a", "b"], [Neuron(*unit, activation="identity") for unit in units])
    for start in (network, loads(dumps(network))):
        learned = backpropagate(start, [1, 1], {"q": 3, "p": 2}, 0.25).network
        assert learned.layers[0].weights.tolist() == [[0.25, 1.25], [1.5, 0]]


def test_a_classifier_trains_on_its_labels():
    rows, labels = [[0, 0], [0, 1], [1, 0], [1, 1]], ["b", "a", "c", "b"]
    for answers in (labels, ["b", "a", "a", "b"]):
        start = MLPClassifier((8,), epochs=1).fit(rows, answers).network_
        result = backpropagate(start, rows, answers, 0.1, 200, loss="cross-entropy")
        assert result.network.predict(rows).tolist() == answers


def test_frames_are_read_by_name():
    rows = pd.DataFrame({"i2": [0.1], "o2": [0.99], "o1": [0.01], "i1": [0.05]})
    expected = backpropagate(mazur(), [0.05, 0.1], [0.01, 0.99]).network
    assert backpropagate(mazur(), rows, rows).network == expected


def test_a_long_run_keeps_its_first_steps(monkeypatch):
    monkeypatch.setattr(backpropagation, "MAX_TRACE_VALUES", 180)
    trace = backpropagate(ADALINE, BIPOLAR, AND, epochs=50).trace
    assert (len(trace), trace.total_steps, trace[5].epoch, list(trace[5].rows)) == (10, 200, 2, [2])
    assert trace.text(whole=True).endswith("... and 190 more steps")


ECHO = wire(["a"], [Neuron("b", delayed=[Delayed("a", 1)], activation="tanh")])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"network": gates.AND()}, "is a step unit"),
        ({"network": ECHO}, "delays"),
        ({"targets": [1, 1]}, "Each of 4 rows needs a target"),
        ({"targets": [1, 1, None, 1]}, "row 3 is blank"),
        ({"targets": list("abcd")}, "must be numbers"),
        ({"loss": "cross-entropy"}, "needs sigmoid or softmax"),
        ({"network": MCPNeuron([0, 0], 0, activation="sigmoid"), "loss": "cross-entropy"}, "0 to"),
        ({"loss": "hinge"}, "loss is 'hinge'"),
        ({"learning_rate": 0}, "above 0"),
        ({"learning_rate": 50, "epochs": 500}, "too large to hold in epoch"),
    ],
)
def test_mistakes_are_named(changes, message):
    with pytest.raises(NeuronkitError, match=message):
        backpropagate(**{"network": ADALINE, "rows": BIPOLAR, "targets": AND} | changes)


def test_decimals_cancel_as_on_paper():
    relu = MCPNeuron([0.1, 0.2], 0.3, activation="relu")
    step = backpropagate(relu, [1, 1], 1).trace[0]
    assert step.sums == step.deltas == {"output": 0}
    linear = MCPNeuron([0.1, 0.2], 0, activation="identity")
    assert backpropagate(linear, [1, 1], 0.3).trace[0].deltas == {"output": 0}
