import numpy as np
import pytest

from neuronkit import HebbClassifier, NeuronkitWarning

BIPOLAR = np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])


@pytest.mark.filterwarnings("error")
def test_one_pass_over_and():
    model = HebbClassifier().fit(BIPOLAR, [-1, -1, -1, 1])
    assert (model.weights_.tolist(), model.bias_) == ([2, 2], -2)


@pytest.mark.parametrize("labels", [[0, 0, 0, 1], [0, 1, 1, 1], [1, 1, 1, 0]])
def test_gates_of_zeros_and_ones_are_learned(labels):
    assert HebbClassifier().fit(BIPOLAR > 0, labels).predict(BIPOLAR > 0).tolist() == labels


@pytest.mark.filterwarnings("ignore::neuronkit.NeuronkitWarning")
def test_many_classes_agree_with_a_plain_loop():
    random = np.random.default_rng(0)
    rows, labels = random.choice([-1, 1], (30, 5)), np.arange(30) % 3
    expected = np.zeros((3, 6))
    for row, label in zip(rows, labels, strict=True):
        for unit in range(3):
            expected[unit] += (1 if unit == label else -1) * np.append(row, 1)
    model = HebbClassifier().fit(rows, labels)
    assert np.column_stack([model.coef_, model.intercept_]).tolist() == expected.tolist()


def test_rows_left_wrong_are_reported():
    with pytest.warns(NeuronkitWarning, match="gets 2 of 4 training rows wrong"):
        HebbClassifier().fit(BIPOLAR, [-1, 1, 1, -1])
