"""A first course's exercises. The AND examples are those of Fausett (1994), chapter 2."""

import numpy as np
import pandas as pd
import pytest

from neuronkit import (
    HebbClassifier,
    MLPClassifier,
    MLPRegressor,
    MPNeuronClassifier,
    NeuronkitError,
    Perceptron,
    ScorecardClassifier,
    fit_table,
    load,
)

pytestmark = pytest.mark.filterwarnings("ignore::neuronkit.NeuronkitWarning")

BINARY, AND = np.array([[1, 1], [1, 0], [0, 1], [0, 0]]), [1, -1, -1, -1]


def learned(model):
    return [*model.weights_, model.bias_]


@pytest.mark.parametrize(("rows", "expected"), [(BINARY, [0, 0, -2]), (2 * BINARY - 1, [2, 2, -2])])
def test_hebbs_rule_takes_the_inputs_as_given(rows, expected):
    model = HebbClassifier.textbook().fit(rows, AND)
    assert learned(model) == expected
    running = np.cumsum(np.c_[rows, np.ones(4)] * np.c_[AND], axis=0).tolist()
    assert [[*step.weights, step.bias] for step in model.trace_] == running
    assert "prediction" not in str(model.trace_)


def test_hebbs_rule_from_a_typed_start_adds_decimals_as_on_paper():
    model = HebbClassifier.textbook(0.1, start=[0.1, 0.7, 0.3]).fit(2 * BINARY - 1, AND)
    assert learned(model) == [*model.trace_[3].weights, model.trace_[3].bias] == [0.3, 0.9, 0.1]


@pytest.mark.parametrize("margin", [0, 0.2, 1])
def test_a_trace_with_a_margin_matches_a_plain_loop(margin):
    model = Perceptron.textbook(1, start="zeros", margin=margin).fit(BINARY, AND)
    weights = np.zeros(3)
    for step in model.trace_:
        row, label = np.append(BINARY[step.row - 1], 1), AND[step.row - 1]
        total = weights @ row
        output = None if abs(total) <= margin else np.sign(total)
        weights += label * row * (output != label)
        assert (step.sum, step.prediction, step.label) == (total, output, label)
        assert [*step.weights, step.bias] == weights.tolist()
    assert learned(model) == weights.tolist()
    if margin == 0.2:
        assert (learned(model), model.n_iter_, len(model.trace_)) == ([2, 3, -4], 10, 40)


def test_a_trace_has_the_users_labels_and_the_signs_of_the_weights():
    labels = ["cat", "dog", "dog", "dog"]
    model = Perceptron.textbook(start=[0.3, -0.1, -0.2]).fit(BINARY, labels)
    assert model.trace_.text().splitlines()[2].split()[5:7] == ["dog", "cat"]
    assert [*model.trace_[-1].weights, model.trace_[-1].bias] == learned(model)
    flipped = Perceptron.textbook(positive="cat").fit(BINARY, labels)
    assert flipped.network_.readout.positive == "cat"


def test_the_command_follows_the_same_exercises(neuronkit):
    pd.DataFrame(np.c_[BINARY, AND], columns=list("abt")).to_csv("and.csv", index=False)
    fit = ["fit", "and.csv", "--target", "t", "--textbook", "--trace", "-o", "m.json"]
    for options, expected in [
        (["--model", "hebb"], [0, 0, -2]),
        (["--model", "hebb", "--start", "-1,0.5,1"], [-1, 0.5, -1]),
        (["--start", "zeros", "--margin", "0.2", "--learning-rate", "1"], [2, 3, -4]),
    ]:
        trace = neuronkit(*fit, *options).out.split("\n\n")[0]
        assert list(map(float, trace.split()[-3:])) == expected
        assert [*load("m.json").weights, load("m.json").bias] == expected
    assert "--start has 2 numbers" in neuronkit(*fit, "--start", "1,2", fails=True).err

    neuronkit(
        "neuron", "--weights=a=0,b=0", "--threshold=0", "--activation=identity", "-o", "n.json"
    )
    command = ["backpropagate", "n.json", "and.csv", "--learning-rate=1", "--batch", "-o", "m.json"]
    assert "Loss 2 over 4 rows" in neuronkit(*command, "--target", "t").out
    assert [*load("m.json").weights, load("m.json").bias] == [0, 0, -2]
    assert '"output"' in neuronkit(*command, fails=True).err


@pytest.mark.parametrize(
    "model", [Perceptron(), HebbClassifier(), MPNeuronClassifier(), MLPClassifier(), MLPRegressor()]
)
def test_one_flat_row_gives_one_answer(model):
    model.fit(BINARY, AND)
    for name in ("predict", "decision_function", "predict_proba"):
        if method := getattr(model, name, None):
            assert np.array_equal(method([1, 0]), method([[1, 0]])[0])
    with pytest.raises(NeuronkitError, match="3 features"):
        model.predict([1, 0, 1])


def test_a_flat_row_may_hold_text(patients):
    rows = patients.drop(columns="state")
    model = ScorecardClassifier().fit(rows, patients.state)
    assert [model.predict(row) for row in rows[:9].to_numpy().tolist()] == [
        *model.predict(rows[:9])
    ]


@pytest.mark.parametrize("ages", [None, [20, 30, np.nan, 50]])
def test_an_mlp_memorises_a_few_rows_of_text(ages):
    table = pd.DataFrame({"a": list("rrbb"), "b": list("xyxz"), "y": [0, 1, 1, 0]})
    table = table.assign(age=ages) if ages else table
    result = fit_table(pd.concat([table] * 5), "y", model="mlp", validate=False)
    assert result.network.predict(table).tolist() == [0, 1, 1, 0]
    assert result.fit.converged


@pytest.mark.parametrize("model", ["perceptron", "hebb"])
def test_many_classes_and_categories_are_refused(model):
    codes = np.random.default_rng(0).permuted(np.tile(np.arange(18_000) % 900, (6, 1)), axis=1).T
    table = pd.DataFrame(codes).map("v{}".format).set_axis(list("abcdey"), axis=1)
    with pytest.raises(NeuronkitError, match=r"900 classes .* the limit is 2,000,000"):
        fit_table(table, "y", model=model)
