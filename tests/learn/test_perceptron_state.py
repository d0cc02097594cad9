import os
import pickle
import signal
import threading
import time

import numpy as np
import pytest
from scipy import sparse

from neuronkit.core.inputs import Inputs
from neuronkit.core.readout import Label
from neuronkit.data.dataset import Dataset
from neuronkit.data.targets import ClassTarget
from neuronkit.learn.design import column_moments
from neuronkit.learn.perceptron.learner import learn_perceptron, on_plateau
from neuronkit.learn.perceptron.training import PerceptronSettings, PerceptronState, as_batch


def noisy(n_rows, width, n_classes):
    random = np.random.default_rng(0)
    rows = random.normal(size=(n_rows, width))
    sums = rows @ random.normal(size=(width, n_classes)) + random.normal(size=(n_rows, n_classes))
    return rows * 50 + 1000, sums.argmax(axis=1)


def new_state(rows, n_classes, **options):
    n_units = 1 if n_classes == 2 else n_classes
    return PerceptronState(PerceptronSettings(**options), column_moments(rows).scaling(), n_units)


def network(state):
    labels = tuple(range(max(2, state.n_units)))
    return state.network(Inputs.numbers(len(state.scaling.centres)), Label("y", labels))


@pytest.mark.parametrize(("width", "n_classes"), [(5, 2), (5, 3), (20, 3)])
def test_chunks_of_any_kind_through_a_pickled_state_equal_one_pass(width, n_classes):
    rows, answers = noisy(600, width, n_classes)
    whole, state = (new_state(rows, n_classes, shuffle=False) for _ in range(2))
    (errors,) = whole.train(as_batch(rows, answers))
    for start, layout in zip((0, 200, 400), (np.array, sparse.csr_array, np.array), strict=True):
        chunk = slice(start, start + 200)
        errors -= state.train(as_batch(layout(rows[chunk]), answers[chunk]))[0]
        saved = pickle.dumps(state)
        assert len(saved) < 5000
        state = pickle.loads(saved)
    assert errors == 0
    found, expected = network(state).layers[0], network(whole).layers[0]
    np.testing.assert_allclose(found.weights, expected.weights, atol=1e-7)


def test_mixing_gives_the_mean_of_the_models_by_their_visits():
    rows, answers = noisy(400, 5, 2)
    states = [new_state(rows, 2), new_state(rows, 2)]
    states[0].train(as_batch(rows[:100], answers[:100]))
    states[1].train(as_batch(rows[100:], answers[100:]))
    mixed = network(PerceptronState.mixed(states))
    small, large = map(network, states)
    np.testing.assert_allclose(mixed.weights, 0.25 * small.weights + 0.75 * large.weights)
    assert mixed.bias == pytest.approx(0.25 * small.bias + 0.75 * large.bias)


def test_mixing_after_each_epoch_learns_as_well_as_one_state():
    rows, answers = noisy(8000, 10, 4)
    alone, shared = new_state(rows, 4), new_state(rows, 4)
    alone.train(as_batch(rows, answers), epochs=5)
    for _ in range(5):
        copies = [pickle.loads(pickle.dumps(shared)) for _ in range(4)]
        for part, state in enumerate(copies):
            state.train(as_batch(rows[part::4], answers[part::4]))
        shared = PerceptronState.mixed(copies)
    one, many = (np.mean(network(state).predict(rows) == answers) for state in (alone, shared))
    assert many > one - 0.005


@pytest.mark.parametrize(
    ("history", "n_rows", "n_inputs", "stops"),
    [
        ([900, 800, 799, 805, 795], 10_000, 20, True),
        ([900, 800, 799, 805, 795], 9_999, 20, False),
        ([900, 800, 799, 805, 780], 10_000, 20, False),
        ([440, 430, 428, 426, 424], 10_000, 20, False),
        ([900] * 15 + [440, 430, 428, 426, 424], 10_000, 20, True),
        ([900] * 15 + [40, 30, 28, 26, 24], 10_000, 20, False),
        ([30] * 12, 10_000, 20, False),
        ([30] * 13, 10_000, 20, True),
        ([40, 30, 28, 26, 24], 10_000, 5000, True),
        ([900, 500, 400, 350, 300], 10_000, 5000, False),
    ],
)
def test_plateaus(history, n_rows, n_inputs, stops):
    assert on_plateau(history, PerceptronSettings(), n_rows, n_inputs) == stops


def test_progress_rises_to_the_total():
    rows, answers = noisy(40_000, 5, 2)
    calls = []
    settings = PerceptronSettings(epochs=20, patience=None)
    learn_perceptron(
        Dataset(rows, answers, ClassTarget((0, 1))), settings, lambda *call: calls.append(call)
    )
    assert len(calls) > 1
    assert calls == sorted(set(calls))
    assert calls[-1] == (800_000, 800_000)


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
@pytest.mark.parametrize("n_rows", [200, 100_000])
def test_ctrl_c_stops_a_long_fit(n_rows):
    dataset = Dataset(*noisy(n_rows, 2, 2), ClassTarget((0, 1)))
    learn_perceptron(dataset, PerceptronSettings(epochs=1))
    started = time.thread_time()
    threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        learn_perceptron(dataset, PerceptronSettings(epochs=10**10 // n_rows, patience=None))
    assert time.thread_time() - started < 1
