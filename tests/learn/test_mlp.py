import _thread
import multiprocessing
import pickle
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from neuronkit.core.errors import NeuronkitError
from neuronkit.core.inputs import Inputs
from neuronkit.data.dataset import Dataset
from neuronkit.data.targets import ClassTarget, NumberTarget
from neuronkit.learn.design import Scales
from neuronkit.learn.mlp.learner import learn_mlp
from neuronkit.learn.mlp.training import MLPSettings, MLPTraining


def parity(n_inputs):
    rows = (np.arange(2**n_inputs)[:, None] >> np.arange(n_inputs)) & 1
    return Dataset(rows.astype(float), rows.sum(axis=1) % 2, ClassTarget((0, 1)))


def noisy(n_rows, width=10, seed=0):
    """Only the first two columns matter, and they leave much to chance."""
    random = np.random.default_rng(seed)
    rows = random.normal(size=(n_rows, width))
    answers = rows[:, 0] - rows[:, 1] + random.logistic(size=n_rows) > 0
    return Dataset(rows, answers.astype(int), ClassTarget((0, 1)))


def accuracy(fit, dataset):
    return np.mean(fit.network.predict(dataset.data) == dataset.answers)


@pytest.mark.parametrize(
    ("activation", "seeds"), [("relu", 100), ("leaky_relu", 10), ("tanh", 10), ("sigmoid", 10)]
)
def test_four_hidden_units_learn_xor_for_every_seed(activation, seeds):
    for seed in range(seeds):
        settings = MLPSettings(hidden_layer_sizes=(4,), activation=activation, seed=seed)
        fit = learn_mlp(parity(2), settings)
        assert fit.network.predict(parity(2).data).tolist() == [0, 1, 1, 0]
        assert fit.converged
        assert not fit.notes


def test_a_whole_truth_table_is_learned_exactly():
    assert accuracy(learn_mlp(parity(7), MLPSettings()), parity(7)) == 1


def test_repeating_a_table_changes_nothing():
    repeated = parity(2).take(np.arange(3000) % 4)
    settings = MLPSettings(hidden_layer_sizes=(4,))
    assert learn_mlp(repeated, settings).network == learn_mlp(parity(2), settings).network


def test_a_network_too_small_for_its_table_says_so():
    fit = learn_mlp(parity(2), MLPSettings(hidden_layer_sizes=(1,)))
    assert not fit.converged
    assert "1 of 4 different rows wrong" in fit.notes[0]


def test_rows_that_disagree_get_their_observed_share():
    dataset = Dataset(
        np.repeat([[0.0], [1.0]], 4, axis=0), np.array([0, 0, 0, 1] + [1] * 4), ClassTarget((0, 1))
    )
    fit = learn_mlp(dataset, MLPSettings())
    assert fit.network.predict_proba([[0], [1]])[:, 1] == pytest.approx([0.25, 1], abs=0.01)
    assert not fit.notes


def test_narrow_networks_separate_xor_shaped_clouds():
    clouds = parity(2).take(np.arange(200) % 4)
    clouds.data[:] += np.random.default_rng(0).normal(0, 0.1, (200, 2))
    for seed in range(8):
        fit = learn_mlp(clouds, MLPSettings(hidden_layer_sizes=(4,), seed=seed))
        assert accuracy(fit, clouds) == 1


@pytest.mark.parametrize("n_rows", [300, 3000])
def test_defaults_do_not_overfit_a_noisy_table(n_rows):
    unseen = noisy(5000, seed=1)
    margins = (unseen.data[:, 0] - unseen.data[:, 1]) * (2 * unseen.answers - 1)
    best_possible = np.log1p(np.exp(-margins)).mean()
    default = learn_mlp(noisy(n_rows), MLPSettings())
    unchecked = learn_mlp(noisy(n_rows), MLPSettings(epochs=200))
    assert default.training.loss(unseen) < best_possible + 0.04 < unchecked.training.loss(unseen)


def test_early_stopping_keeps_the_best_epoch():
    stopped = learn_mlp(noisy(1000), MLPSettings(epochs=500, patience=7))
    losses = [epoch.held_out_loss for epoch in stopped.history]
    assert stopped.converged
    assert stopped.training.passes == np.argmin(losses) + 1 < len(losses) < 100


@pytest.mark.parametrize("patience", [None, "auto"])
def test_given_epochs_all_run_on_every_row(patience):
    fit = learn_mlp(noisy(3000), MLPSettings(epochs=30, patience=patience))
    assert [epoch.held_out_loss for epoch in fit.history] == [None] * 30
    assert fit.training.optimizer.steps[0] == 30 * 15


@pytest.mark.parametrize(("factor", "offset"), [(1e-9, 0), (1e12, 0), (1, 1.7e9)])
def test_units_and_offsets_do_not_matter(factor, offset):
    rows = np.random.default_rng(0).uniform(1, 2, (300, 2))
    products, settings = rows.prod(axis=1), MLPSettings(epochs=20)
    plain = learn_mlp(Dataset(rows, products, NumberTarget()), settings).network.predict(rows)
    moved = Dataset(rows * factor + offset, products * factor + offset, NumberTarget())
    predictions = learn_mlp(moved, settings).network.predict(moved.data)
    np.testing.assert_allclose((predictions - offset) / factor, plain, atol=0.01)


@pytest.mark.parametrize(("solver", "rate"), [("sgd", 50), ("adam", 1e4), ("adam", 1e30)])
@pytest.mark.parametrize("labels", [(), (0, 1)])
def test_divergence_names_the_learning_rate(solver, rate, labels):
    dataset = Dataset(
        noisy(400).data, noisy(400).answers, ClassTarget(labels) if labels else NumberTarget()
    )
    with pytest.raises(NeuronkitError, match=r"diverged.*learning rate of"):
        learn_mlp(dataset, MLPSettings(solver=solver, learning_rate=rate, epochs=5))


@pytest.mark.parametrize(
    "mistake",
    [
        {"hidden_layer_sizes": (4, 0)},
        {"hidden_layer_sizes": (2.5,)},
        {"activation": "step"},
        {"solver": "lbfgs"},
        {"learning_rate": 0},
        {"learning_rate": "adaptive"},
        {"momentum": 1},
        {"weight_decay": float("nan")},
        {"epochs": 0},
        {"batch_size": "auto"},
        {"patience": -1},
    ],
)
def test_a_bad_setting_is_named(mistake):
    with pytest.raises(NeuronkitError, match=f"^{next(iter(mistake))} is "):
        MLPSettings(**mistake)


def test_a_huge_network_is_refused():
    with pytest.raises(NeuronkitError, match="limit is 100,000,000"):
        learn_mlp(parity(2), MLPSettings(hidden_layer_sizes=(10**6, 10**6)))


def test_training_streams_chunks_and_survives_pickling():
    dataset = noisy(4000)
    chunks = [dataset.take(rows) for rows in np.split(np.arange(4000), 4)]
    first, *rest = (Scales.of(chunk.data, chunk) for chunk in chunks)
    scales = sum(rest, first)
    np.testing.assert_allclose(scales.inputs.factors, 1 / dataset.data.std(axis=0))
    steady = MLPTraining(MLPSettings(), Inputs.numbers(10), dataset.readout(), scales)
    paused = steady.copy()
    for chunk in chunks:
        steady.learn(chunk)
        paused = pickle.loads(pickle.dumps(paused))
        paused.learn(chunk)
    assert paused.network() == steady.network()
    assert steady.loss(dataset) < 0.6


@pytest.mark.parametrize("dataset", [parity(2), noisy(100), noisy(2500)])
def test_progress_rises_within_its_total(dataset):
    calls = []
    learn_mlp(dataset, MLPSettings(hidden_layer_sizes=(4,)), lambda *call: calls.append(call))
    done, totals = np.array(calls).T
    assert (np.diff(done) == 1).all()
    assert (done <= totals).all()
    assert (np.diff(done / totals) > 0).all()


def test_ctrl_c_stops_a_long_epoch():
    dataset = noisy(100_000)
    learn_mlp(noisy(10), MLPSettings(epochs=1))
    threading.Timer(0.2, _thread.interrupt_main).start()
    start = time.process_time()
    with pytest.raises(KeyboardInterrupt):
        learn_mlp(dataset, MLPSettings(hidden_layer_sizes=(1500, 1500), epochs=100))
    assert time.process_time() - start < 3


def test_no_copy_of_the_rows_is_made():
    dataset = noisy(20_000, width=100)
    learn_mlp(noisy(300), MLPSettings(epochs=1))
    tracemalloc.start()
    learn_mlp(dataset, MLPSettings(hidden_layer_sizes=(20,)))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < dataset.data.nbytes / 4


def fit_network(seed):
    return learn_mlp(noisy(1000, width=64), MLPSettings(epochs=5, seed=seed)).network


def test_threads_get_the_same_models_and_leave_blas_as_it_was():
    expected = [fit_network(seed) for seed in range(6)]
    before = threadpool_info()
    with ThreadPoolExecutor(3) as pool:
        networks = list(pool.map(fit_network, range(6)))
    assert threadpool_info() == before
    for network, alone in zip(networks, expected, strict=True):
        np.testing.assert_allclose(network.layers[0].weights, alone.layers[0].weights, atol=1e-4)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_worker_gets_the_same_model():
    expected, context = fit_network(0), multiprocessing.get_context("fork")
    answers = context.Queue()
    worker = context.Process(target=lambda: answers.put(fit_network(0) == expected), daemon=True)
    worker.start()
    assert answers.get(timeout=60)
    worker.join()
