import math

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

from neuronkit import Delayed, MCPNeuron, Network, Neuron, NeuronkitError, wire
from neuronkit.core.columns import Categories
from neuronkit.core.inputs import MAX_CATEGORY_INPUTS, Inputs
from neuronkit.core.layers import ACTIVATIONS, Layer
from neuronkit.core.model_file import dumps, loads
from neuronkit.core.readout import Label

NAIVE = {
    "step": lambda margin: float(margin >= 0),
    "sigmoid": lambda margin: 1 / (1 + math.exp(-margin)),
    "tanh": math.tanh,
    "relu": lambda margin: max(margin, 0),
    "leaky_relu": lambda margin: margin if margin > 0 else margin / 100,
    "identity": lambda margin: margin,
}


@pytest.mark.parametrize("seed", range(20))
def test_wired_network_agrees_with_a_naive_loop_before_and_after_saving(seed):
    random = np.random.default_rng(seed)
    names, neurons = ["a", "b", "c"], []
    for number in range(8):
        activation = str(random.choice(list(NAIVE)))
        weights = {str(name): random.normal() for name in random.choice(names, 3)}
        veto = [str(random.choice(names))] * (activation == "step" and random.random() < 0.4)
        neurons.append(Neuron(f"n{number}", weights, random.normal(), veto, activation=activation))
        names.append(f"n{number}")
    rows = random.integers(-1, 2, (30, 3))
    expected = []
    for row in rows:
        values = dict(zip("abc", row, strict=True))
        for neuron in neurons:
            total = sum(weight * values[name] for name, weight in neuron.weights.items())
            vetoed = any(values[name] for name in neuron.veto)
            values[neuron.name] = (
                0 if vetoed else NAIVE[neuron.activation](total - neuron.threshold)
            )
        expected.append([values[name] for name in ("n7", "a", "n3")])
    network = wire(["a", "b", "c"], neurons[::-1], ["n7", "a", "n3"])
    for copy in (network, loads(dumps(network))):
        np.testing.assert_allclose(copy.activate(rows), expected, atol=1e-12)
        np.testing.assert_allclose(copy.simulate(rows).outputs, expected, atol=1e-12)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ACTIVATIONS)
def test_activations_are_finite_at_extremes(name):
    assert np.isfinite(ACTIVATIONS[name](np.array([[-1e300, -800, 0, 800, 1e300]]))).all()


def test_sigmoid_is_continuous_between_0_and_1():
    outputs = MCPNeuron([1], 0, activation="sigmoid").activate([[-5], [0], [5]])
    assert 0 < outputs[0] < outputs[1] == 0.5 < outputs[2] < 1


def test_loop_without_delay_is_refused_with_its_path():
    with pytest.raises(NeuronkitError, match=r"loop (p -> q -> p|q -> p -> q) has no delay"):
        wire(["a"], [Neuron("p", {"a": 1, "q": 1}), Neuron("q", {"p": 1})])


def test_a_net_in_time_points_to_simulate():
    with pytest.raises(NeuronkitError, match="Use simulate"):
        wire(["a"], [Neuron("late", threshold=1, delayed=[Delayed("a", 1)])]).activate([1])


def test_every_matrix_layout_and_many_batches_give_the_same_labels():
    random = np.random.default_rng(0)
    weights, thresholds = random.normal(size=(3, 40)), random.normal(size=3)
    layer = Layer("abc", range(40), weights, thresholds, "identity")
    network = Network(Inputs.numbers(40), (layer,), Label("y", ("a", "b", "c")))
    matrix = random.integers(0, 2, (30_000, 40)).astype(float)
    expected = np.array(list("abc"))[(matrix @ weights.T - thresholds).argmax(axis=1)]
    forms = [np.asfortranarray, np.float32, np.int8, scipy.sparse.csc_matrix, pd.DataFrame]
    for form in [*forms, lambda rows: np.repeat(rows, 2, axis=1)[:, ::2]]:
        assert (network.predict(form(matrix)) == expected).all()


def test_card_rules_for_blanks_and_new_categories(card):
    frame = pd.DataFrame(
        {"smoker": ["YES ", "no", "pipe", None, None], "age": [60, 59.99, 70, 20, None]}
    )
    assert card.run(frame).sums[:4, 0].tolist() == [5, 0, 3, 0]
    assert card.predict(frame).tolist() == ["ill", "well", "ill", "well", None]
    np.testing.assert_array_equal(card.predict_proba(frame)[:, 1], [0.9, 0.1, 0.6, 0.1, np.nan])


def test_covering_inputs_pool_rare_categories_and_fill_blanks():
    names = tuple(f"c{number}" for number in range(MAX_CATEGORY_INPUTS + 50))
    code = Categories(np.arange(len(names)), names)
    size = np.append(np.nan, np.full(len(names) - 1, 4.0))
    inputs = Inputs.covering({"code": code, "size": size})
    encoded = inputs.encode({"code": code, "size": size})
    assert len(inputs) == MAX_CATEGORY_INPUTS + 3
    assert (encoded[:, :-2].sum(axis=1) == 1).all()
    assert encoded[:2, -2:].tolist() == [[4, 1], [4, 0]]


def test_a_frame_of_plain_numbers_is_read_alike_in_any_order_and_with_blanks():
    network = wire(["a", "b"], [Neuron("n", {"a": 1, "b": -1}, 1)])
    frame = pd.DataFrame({"a": [2, 0, 5], "b": [0.5, 0.5, np.nan]})
    for table in frame, frame[["b", "a"]]:
        assert network.predict(table[:2]).tolist() == [1, 0]
        assert network.predict(table).tolist() == [1, 0, None]


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("activation", ["relu", "tanh", "step"])
def test_a_hidden_layer_does_not_swallow_a_value_that_is_not_finite(value, activation):
    hidden = Layer(["h", "g"], [0, 1], [[1, 0], [1, 1]], [0, 0], activation, tolerance=0)
    output = Layer(["y"], [2, 3], [[1, 1]], [0], tolerance=0)
    network = Network(Inputs.numbers(2), (hidden, output), Label("y", (0, 1)))
    with pytest.raises(NeuronkitError, match=r"X\[1, 1\] is"):
        network.predict(np.array([[1, 1], [1, value]]))
