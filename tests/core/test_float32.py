"""Classes found in float32 are those of doubles, however close the call."""

import numpy as np
import pytest

from neuronkit import NeuronkitError, Perceptron
from neuronkit.core import forward
from neuronkit.core.inputs import Inputs
from neuronkit.core.layers import Layer
from neuronkit.core.network import Network
from neuronkit.core.readout import Label

WIDTH = 40


@pytest.fixture(autouse=True)
def _on_small_matrices_too(monkeypatch):
    monkeypatch.setattr(forward, "_LEAST_FLOAT32_VALUES", 0)
    monkeypatch.setattr(forward, "_LEAST_CERTAIN", 0)


def random_network(hidden, n_classes, scale):
    random, layers, sources = np.random.default_rng(0), [], range(WIDTH)
    for activation, size in [*((one, 9) for one in hidden), ("step", n_classes - (n_classes == 2))]:
        weights = random.normal(size=(size, len(sources))) / (1 if layers else scale)
        weights -= weights.mean(axis=1, keepdims=True)
        names, thresholds = (
            [f"u{sources.stop + at}" for at in range(size)],
            random.normal(0, 0.1, size),
        )
        layers.append(Layer(names, sources, weights, thresholds, activation, tolerance=0))
        sources = range(sources.stop, sources.stop + size)
    return Network(Inputs.numbers(WIDTH), tuple(layers), Label("y", tuple(range(n_classes))))


@pytest.mark.parametrize("hidden", [(), ("relu",), ("sigmoid",), ("tanh", "leaky_relu")])
@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize("scale", [1, 1e-30, 1e30])
def test_rows_on_the_boundary_get_the_class_of_doubles(hidden, n_classes, scale):
    network = random_network(hidden, n_classes, scale)
    near, far = ordinary = np.random.default_rng(1).normal(size=(2, 600, WIDTH)) * scale
    for _ in range(40):  # Bisection walks each pair of rows onto a boundary between them.
        middle = (near + far) / 2
        same = (network.predict(middle) == network.predict(near))[:, None]
        near, far = np.where(same, middle, near), np.where(same, far, middle)
    rows = np.vstack([near, *ordinary]).astype(np.float32)
    expected = network.predict(rows.astype(np.float64))
    assert np.array_equal(forward.float32_classes(network, rows), expected)
    if scale == 1:
        unchecked, certain = forward._float32_pass(network, rows)
        assert (unchecked != expected).any()
        assert certain[600:].mean() > 0.9


@pytest.mark.filterwarnings("ignore:The perceptron still")
@pytest.mark.parametrize("width", [2, 7, 300])
@pytest.mark.parametrize("order", ["C", "F"])
def test_one_huge_row_in_any_batch_leaves_every_class_right(monkeypatch, width, order):
    monkeypatch.setattr(forward, "_FLOAT32_BATCH_VALUES", 1000)
    random = np.random.default_rng(width)
    rows = random.normal(size=(1501, width))
    network = Perceptron().fit(rows, rows[:, 0] > rows[:, 1]).network_
    weights, threshold = network.layers[0].weights[0], network.layers[0].thresholds[0]
    for row in range(5, len(rows), 88):  # Far out, and on the boundary.
        rows[row] *= 1e6
        rows[row] -= weights * (rows[row] @ weights - threshold) / (weights @ weights)
    rows = rows.astype(np.float32, order=order)
    expected = rows.astype(np.float64) @ weights >= threshold
    assert np.array_equal(forward.float32_classes(network, rows), expected)
    assert not forward._float32_pass(network, rows)[1][5::88].any()


def test_an_estimator_still_names_the_row_that_is_not_finite():
    rows = np.random.default_rng(0).standard_normal((50, WIDTH), np.float32)
    model = Perceptron().fit(rows, rows[:, 0] > 0)
    assert np.array_equal(model.predict(rows), rows[:, 0] > 0)
    rows[33, 2] = np.nan
    with pytest.raises(NeuronkitError, match=r"3[34]"):
        model.predict(rows)
