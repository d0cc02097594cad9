import numpy as np
import pytest
from scipy import sparse

from neuronkit import NeuronkitError
from neuronkit.learn.design import column_moments

LAYOUTS = [np.array, np.asfortranarray, sparse.csr_array]


@pytest.fixture
def matrix():
    random = np.random.default_rng(0)
    values = random.normal(size=(200, 5)) * [1, 1e-3, 1, 50, 0] + [0, 0, 1.7e9, 3, 7]
    values[random.random(200) < 0.95, 3] = 0
    return values


@pytest.mark.parametrize("layout", LAYOUTS)
def test_whole_weights_count_as_repeated_rows(matrix, layout):
    weights = np.arange(200) % 4
    repeated = np.repeat(matrix, weights, axis=0)
    moments = column_moments(layout(matrix), weights.astype(float))
    np.testing.assert_allclose(moments.means, repeated.mean(axis=0))
    np.testing.assert_allclose(moments.variances, repeated.var(axis=0))
    np.testing.assert_allclose(moments.densities, (repeated != 0).mean(axis=0))


def test_the_moments_of_batches_add_up(matrix):
    parts, whole = column_moments(matrix[:30]) + column_moments(matrix[30:]), column_moments(matrix)
    for name in ("weight", "means", "variances", "densities"):
        np.testing.assert_allclose(getattr(parts, name), getattr(whole, name), rtol=1e-6)


def test_full_columns_are_standardised_and_empty_ones_keep_their_zeros(matrix):
    scaling = column_moments(matrix).scaling()
    scaled = (matrix - scaling.centres) * scaling.factors
    np.testing.assert_allclose(scaled[:, :3].mean(axis=0), 0, atol=1e-5)
    np.testing.assert_allclose(scaled[:, :3].std(axis=0), 1)
    assert np.array_equal(scaled[:, 3] == 0, matrix[:, 3] == 0)
    assert scaled[:, 3].var() == pytest.approx((matrix[:, 3] != 0).mean())
    assert not scaled[:, 4].any()


def test_folded_weights_give_the_same_sums_on_raw_values(matrix):
    scaling = column_moments(matrix).scaling()
    weights, biases = np.arange(10.0).reshape(2, 5), np.array([0.5, -2])
    raw, thresholds = scaling.fold(weights, biases)
    expected = (matrix - scaling.centres) * scaling.factors @ weights.T + biases
    np.testing.assert_allclose(matrix @ raw.T - thresholds, expected, atol=1e-4)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("value", "message"),
    [(np.nan, r"X\[7, 1\] is NaN"), (-np.inf, r"X\[7, 1\] is inf"), (1e200, "Input 2 .* large")],
)
def test_unusable_values_are_named_even_in_a_row_of_no_weight(matrix, layout, value, message):
    matrix[7, 1] = value
    weights = np.ones(200)
    weights[7] = np.isfinite(value)
    with pytest.raises(NeuronkitError, match=message):
        column_moments(layout(matrix), weights)
