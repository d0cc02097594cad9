"""The compiled kernels against the perceptron written as a plain loop."""

from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse

from neuronkit.data.dataset import Dataset
from neuronkit.data.targets import ClassTarget
from neuronkit.learn.design import column_moments
from neuronkit.learn.perceptron import trace as perceptron_trace
from neuronkit.learn.perceptron import training as perceptron_state
from neuronkit.learn.perceptron.learner import learn_perceptron
from neuronkit.learn.perceptron.training import PerceptronSettings, as_batch, visiting_orders

GATE_ROWS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]], float)
GATES = {"and": [0, 0, 0, 1], "or": [0, 1, 1, 1], "nand": [1, 1, 1, 0]}


def learn(rows, answers, settings, weights=None):
    labels = tuple(range(max(answers) + 1))
    return learn_perceptron(
        Dataset(rows, np.array(answers), ClassTarget(labels), weights=weights), settings
    )


def plain_loop(rows, answers, row_weights, settings):
    """Weights with the bias last, and errors per epoch. It averages by adding up every step."""
    n_classes = answers.max() + 1
    scaling = column_moments(rows, row_weights).scaling()
    scaled = (rows - scaling.centres) * scaling.factors if settings.scale else rows
    inputs = np.column_stack([scaled, np.ones(len(rows))])
    weights = np.zeros((1 if n_classes == 2 else n_classes, inputs.shape[1]))
    total, visits, history = np.zeros_like(weights), 0, []
    orders = visiting_orders(settings, as_batch(rows, answers, row_weights), 0, settings.epochs)
    while len(history) < settings.epochs and 0 not in history:
        history.append(0)
        for row in orders[(len(history) - 1) % len(orders)]:
            sums, answer = weights @ inputs[row], answers[row]
            if n_classes > 2 and settings.multiclass == "joint":
                rival = max(set(range(n_classes)) - {answer}, key=sums.__getitem__)
                signs = np.zeros(n_classes)
                signs[[answer, rival]] = 1, -1
                signs *= sums[answer] - sums[rival] <= settings.margin
            else:
                signs = np.where(np.arange(n_classes) == answer, 1.0, -1.0)[-len(weights) :]
                signs *= signs * sums <= settings.margin
            weights += settings.learning_rate * row_weights[row] * np.outer(signs, inputs[row])
            history[-1] += signs.any()
            visits += 1
            total += (2 * visits - 1) * weights
    kept = total / visits**2 if settings.average and history[-1] else weights
    if settings.scale:
        kept[:, :-1] *= scaling.factors
        kept[:, -1] -= kept[:, :-1] @ scaling.centres
    return kept, history


@pytest.mark.parametrize("layout", [np.array, sparse.csr_array])
@pytest.mark.parametrize(("width", "n_classes"), [(1, 2), (37, 2), (15, 3), (16, 5), (33, 19)])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"multiclass": "one-vs-rest", "shuffle": False},
        {"margin": 0.7, "average": False, "learning_rate": 0.3},
    ],
)
def test_kernels_agree_with_the_plain_loop(layout, width, n_classes, options):
    random = np.random.default_rng(width)
    rows = random.normal(2, 3, (90, width)) * (random.random((90, width)) < random.random(width))
    answers, row_weights = np.arange(90) % n_classes, random.choice([0, 0.5, 1, 2], 90)
    settings = PerceptronSettings(epochs=4, **options)
    expected, history = plain_loop(rows, answers, row_weights, settings)
    fit = learn(layout(rows), answers, settings, row_weights)
    (layer,) = fit.network.layers
    assert fit.history == history
    np.testing.assert_allclose(layer.weights, expected[:, :-1], atol=1e-5)
    np.testing.assert_allclose(-layer.thresholds, expected[:, -1], atol=1e-5)


@pytest.mark.parametrize("settings", [PerceptronSettings(epochs=5), PerceptronSettings.textbook()])
def test_the_size_of_kernel_calls_changes_nothing(settings, monkeypatch):
    random = np.random.default_rng(0)
    rows, answers = random.normal(size=(50, 3)), random.integers(2, size=50)
    whole = learn(rows, answers, settings)
    monkeypatch.setattr(perceptron_state, "WORK_AT_ONCE", 2000)
    pieces = learn(rows, answers, settings)
    assert pieces.history == whole.history
    assert pieces.network.weights.tolist() == whole.network.weights.tolist()
    assert list(pieces.trace or []) == list(whole.trace or [])


def test_a_large_table_is_shuffled_in_runs_that_miss_no_row():
    n_rows = perceptron_state.LEAST_ROWS_IN_RUNS + 5
    batch = as_batch(np.zeros((n_rows, 1)), np.zeros(n_rows, int))
    first, second = visiting_orders(PerceptronSettings(), batch, 0, 2)
    assert np.array_equal(np.sort(first), np.arange(n_rows))
    assert abs(np.corrcoef(first, np.arange(n_rows))[0, 1]) < 0.1
    assert not np.array_equal(first, second)
    assert np.array_equal(second, visiting_orders(PerceptronSettings(), batch, 1, 1)[0])


def on_paper(rows, labels, start, rate, epochs):
    """The textbook rule in exact fractions: each step's sum, prediction, update and weights."""
    weights, rate = [Fraction(str(number)) for number in start], Fraction(str(rate))
    for _ in range(epochs):
        clean = True
        for row, label in zip(rows.tolist(), labels, strict=True):
            inputs = [*(Fraction(str(value)) for value in row), 1]
            total = sum(weight * value for weight, value in zip(weights, inputs, strict=True))
            update = rate * (label - (total >= 0))
            weights = [old + update * value for old, value in zip(weights, inputs, strict=True)]
            clean &= update == 0
            yield tuple(map(float, (total, total >= 0, update, *weights)))
        if clean:
            return


def as_numbers(trace):
    return [(step.sum, step.prediction, step.update, *step.weights, step.bias) for step in trace]


@pytest.mark.parametrize("labels", [*GATES.values(), [0, 1, 1, 0]])
@pytest.mark.parametrize("rows", [GATE_ROWS, GATE_ROWS * [0.7, 1.3]])
@pytest.mark.parametrize(("start", "rate"), [((0, 0, 0), 0.1), ((0.3, -0.1, -0.2), 0.1)])
def test_the_trace_from_a_typed_start_is_exactly_what_paper_gives(rows, labels, start, rate):
    fit = learn(rows, labels, PerceptronSettings.textbook(start=start, learning_rate=rate))
    expected = list(on_paper(rows, labels, start, rate, 100))
    assert as_numbers(fit.trace) == expected
    assert (*fit.network.weights, fit.network.bias) == expected[-1][3:]
    assert fit.converged == (labels in GATES.values())


@pytest.mark.parametrize("gate", GATES)
def test_the_textbook_rule_learns_gates_from_any_random_start(gate):
    for seed in range(100):
        fit = learn(GATE_ROWS, GATES[gate], PerceptronSettings.textbook(seed=seed))
        start = (*fit.trace.start_weights, fit.trace.start_bias)
        assert start == tuple(np.random.default_rng(seed).standard_normal(3) * 0.01)
        expected = list(on_paper(GATE_ROWS, GATES[gate], start, 0.1, 100))
        np.testing.assert_allclose(as_numbers(fit.trace), expected, atol=1e-12)
        assert fit.network.predict(GATE_ROWS).tolist() == GATES[gate]
        assert fit.summary.startswith(f"Converged after {len(expected) // 4} epoch")


def test_the_trace_prints_as_a_table():
    trace = learn(GATE_ROWS, GATES["and"], PerceptronSettings.textbook(start="zeros")).trace
    assert str(trace).splitlines()[:3] == [
        "epoch  row  x1  x2   sum  prediction  label  update  w(x1)  w(x2)  bias",
        "                                                         0      0     0",
        "    1    1   0   0     0           1      0    -0.1      0      0  -0.1",
    ]
    assert (trace[-1].epoch, trace[-1].row, trace[-1].inputs) == (6, 4, (1, 1))


def test_a_long_trace_is_shortened_and_says_so(monkeypatch):
    monkeypatch.setattr(perceptron_trace, "MAX_TRACE_VALUES", 600)
    trace = learn(GATE_ROWS, [0, 1, 1, 0], PerceptronSettings.textbook()).trace
    assert len(str(trace).splitlines()) == 2 + 61 + 1
    assert len(trace.text(whole=True).splitlines()) == 2 + 100 + 1
    assert str(trace).endswith("The trace ends after 100 of 400 steps.")
