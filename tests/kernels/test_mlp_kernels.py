from dataclasses import replace

import numpy as np
import pytest

from neuronkit.core.layers import ACTIVATIONS
from neuronkit.data.dataset import Dataset
from neuronkit.data.targets import ClassTarget, NumberTarget
from neuronkit.kernels.mlp_batches import HIDDEN_ACTIVATIONS, activate
from neuronkit.learn.mlp.training import MLPSettings, MLPTraining


def make_examples(classes, n_rows=23):
    random = np.random.default_rng(classes)
    answers = np.arange(n_rows) % classes if classes else random.normal(5, 3, n_rows)
    rows, weights = random.normal(2, 4, (n_rows, 3)), random.uniform(0.5, 2, n_rows)
    return Dataset(
        rows,
        answers,
        ClassTarget(tuple(range(classes))) if classes else NumberTarget(),
        weights=weights,
    )


def reference_loss(training, dataset, parameters):
    """The loss in float64, by the evaluator that makes predictions and not by the kernels."""
    twin = training.copy()
    twin.model = twin.model._replace(parameters=parameters)
    if dataset.labels:
        chances = twin.network().predict_proba(dataset.data)
        losses = -np.log(chances[np.arange(len(dataset)), dataset.answers])
    else:
        misses = twin.network().predict(dataset.data) - dataset.answers
        losses = misses**2 / np.cov(dataset.answers, aweights=dataset.weights, ddof=0)
    return np.average(losses, weights=dataset.weights)


def finite_differences(training, dataset):
    def objective(parameters):
        squares = np.sum(parameters[: training.model.weight_count] ** 2)
        decay = training.settings.weight_decay or 0
        return reference_loss(training, dataset, parameters) + decay / 2 * squares

    start = training.model.parameters.astype(np.float64)
    nudges = 1e-7 * np.eye(len(start))
    return (
        np.array([objective(start + nudge) - objective(start - nudge) for nudge in nudges]) / 2e-7
    )


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("activation", HIDDEN_ACTIVATIONS)
@pytest.mark.parametrize("hidden", [(1,), (4, 3)])
def test_gradients_agree_with_finite_differences(hidden, activation, classes):
    dataset = make_examples(classes)
    settings = MLPSettings(
        hidden_layer_sizes=hidden,
        activation=activation,
        solver="sgd",
        learning_rate=1,
        weight_decay=0.1,
    )
    training = MLPTraining.start(dataset, settings)
    parameters = training.model.parameters
    parameters[:] = np.random.default_rng(1).normal(0, 0.6, len(parameters))
    before = parameters.astype(np.float64)
    expected = finite_differences(training, dataset)
    expected_loss = reference_loss(training, dataset, before)
    assert training.learn(dataset) == pytest.approx(expected_loss, rel=1e-5)
    np.testing.assert_allclose(before - parameters, expected, atol=5e-6, rtol=1e-4)


@pytest.mark.parametrize("solver", ["adam", "sgd"])
def test_steps_follow_the_textbook_formulas(solver):
    dataset = make_examples(3)
    settings = MLPSettings(
        hidden_layer_sizes=(3,), activation="tanh", solver=solver, learning_rate=0.05, momentum=0.8
    )
    training = MLPTraining.start(dataset, settings)
    expected = training.model.parameters.astype(np.float64)
    mean = square = velocity = 0
    for step in range(1, 5):
        gradient = finite_differences(training, dataset)
        mean, square = 0.8 * mean + 0.2 * gradient, 0.999 * square + 0.001 * gradient**2
        velocity = 0.8 * velocity + gradient
        adam = mean / (1 - 0.8**step) / np.sqrt(square / (1 - 0.999**step))
        expected -= 0.05 * (adam if solver == "adam" else velocity)
        training.learn(dataset)
        np.testing.assert_allclose(training.model.parameters, expected, atol=2e-5)


def test_batches_in_one_call_equal_batches_fed_one_by_one():
    dataset = make_examples(3, n_rows=12_000)
    settings = MLPSettings(hidden_layer_sizes=(4,), batch_size=1000, shuffle=False)
    whole = MLPTraining.start(dataset, settings)
    pieces = whole.copy()
    whole.learn(dataset)
    for rows in np.split(np.arange(12_000), 12):
        pieces.learn(dataset.take(rows))
    assert whole.network() == pieces.network()


@pytest.mark.parametrize("activation", HIDDEN_ACTIVATIONS)
def test_activations_match_the_evaluator_out_to_extreme_inputs(activation):
    sums = np.array([[*np.linspace(-40, 40, 801), -1e30, -1e4, 1e4, 1e30]], np.float32)
    expected = ACTIVATIONS[activation](sums.astype(np.float64))
    activate(sums, np.zeros(1, np.float32), HIDDEN_ACTIVATIONS.index(activation))
    np.testing.assert_allclose(sums, expected, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("classes", [2, 3])
def test_log_loss_stays_exact_when_the_network_is_sure_and_wrong(classes):
    dataset = replace(make_examples(classes), weights=None)
    training = MLPTraining.start(dataset, MLPSettings(hidden_layer_sizes=()))
    training.model.parameters[:] = 0
    training.model.parameters[-1] = 1e6
    assert training.loss(dataset) == pytest.approx(1e6 * np.mean(dataset.answers != classes - 1))


def test_weights_that_decay_away_never_become_denormal():
    dataset = make_examples(2)
    training = MLPTraining.start(dataset, MLPSettings(hidden_layer_sizes=(8,), weight_decay=10))
    rows = training.rows(dataset)
    for _ in range(3000):
        training.learn_rows(rows)
    optimizer = training.optimizer
    sizes = abs(np.array([training.model.parameters, optimizer.velocities, optimizer.squares]))
    assert sizes[0].min() < 1e-15
    assert sizes[sizes > 0].min() >= np.finfo(np.float32).tiny
