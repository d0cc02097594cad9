import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_digits, load_iris
from sklearn.utils import estimator_checks

from neuronkit import MLPClassifier, MLPRegressor, NeuronkitError, NeuronkitWarning, load

BITS = [[0, 0], [0, 1], [1, 0], [1, 1]]
FLOWERS, SPECIES = load_iris(return_X_y=True)


@estimator_checks.parametrize_with_checks([MLPClassifier((20,)), MLPRegressor((20,))])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("seed", range(5))
def test_the_regressor_adds_two_bits(seed):
    model = MLPRegressor(random_state=seed).fit(BITS, [0, 1, 1, 2])
    assert model.predict(BITS) == pytest.approx([0, 1, 1, 2], abs=0.01)


@pytest.mark.parametrize("seed", range(5))
def test_the_regressor_adds_numbers_it_has_not_seen(seed):
    pairs = np.random.default_rng(0).uniform(0, 100, (700, 2))
    model = MLPRegressor(random_state=seed).fit(pairs[:500], pairs[:500].sum(axis=1))
    assert model.predict(pairs[500:]) == pytest.approx(pairs[500:].sum(axis=1), abs=1)


def test_the_regressor_follows_a_curve():
    angles = np.linspace(0, 12, 300)[:, None]
    model = MLPRegressor().fit(angles[::2], np.sin(angles[::2, 0]))
    assert model.score(angles[1::2], np.sin(angles[1::2, 0])) > 0.99


def test_raw_digits_need_no_settings():
    images, digits = load_digits(return_X_y=True)
    assert MLPClassifier().fit(images[::2], digits[::2]).score(images[1::2], digits[1::2]) > 0.95


@pytest.mark.parametrize("kind", [MLPClassifier, MLPRegressor])
@pytest.mark.parametrize("solver", ["adam", "sgd"])
def test_five_calls_equal_five_epochs(kind, solver):
    whole = kind(solver=solver, batch_size=16, epochs=5).fit(FLOWERS, SPECIES)
    stepwise = kind(solver=solver, batch_size=16)
    for _ in range(5):
        stepwise.partial_fit(FLOWERS, SPECIES)
    assert stepwise.network_ == whole.network_
    assert stepwise.loss_curve_ == whole.loss_curve_
    assert stepwise.n_iter_ == 5


def test_batches_may_lack_a_class():
    model = MLPClassifier().partial_fit(FLOWERS[:50], SPECIES[:50], classes=[0, 1, 2])
    for _ in range(100):
        for rows in (slice(50, None), slice(50)):
            model.partial_fit(FLOWERS[rows], SPECIES[rows])
    assert model.score(FLOWERS, SPECIES) > 0.95
    with pytest.raises(NeuronkitError, match="not among the classes"):
        model.partial_fit(FLOWERS[:1], [7])
    with pytest.raises(NeuronkitError, match="classes differs"):
        model.partial_fit(FLOWERS, SPECIES, classes=[0, 1, 2, 3])


def test_learning_one_row_at_a_time_finds_the_scales():
    rows = np.random.default_rng(0).normal([2020, 0], [1, 5000], (700, 2))
    rows[0, 1] = 0
    answers = 1e6 + 1e3 * rows[:, 0] + rows[:, 1] / 5
    model = MLPRegressor()
    for at in range(500):
        model.partial_fit(rows[at : at + 1], answers[at : at + 1])
    assert model.score(rows[500:], answers[500:]) > 0.95


def test_a_failed_batch_loses_nothing():
    model = MLPRegressor(solver="sgd", batch_size=10).partial_fit(FLOWERS, SPECIES)
    with pytest.raises(NeuronkitError, match="learning rate of 100"):
        model.set_params(learning_rate=100).partial_fit(FLOWERS, SPECIES)
    with pytest.raises(NeuronkitError, match="activation cannot change"):
        model.set_params(activation="tanh").partial_fit(FLOWERS, SPECIES)
    model.set_params(learning_rate=None, activation="relu").partial_fit(FLOWERS, SPECIES)
    undisturbed = MLPRegressor(solver="sgd", batch_size=10, epochs=2).fit(FLOWERS, SPECIES)
    assert model.network_ == undisturbed.network_


@pytest.mark.parametrize(("value", "name"), [(np.nan, "NaN"), (np.inf, "infinity")])
def test_a_value_that_is_not_finite_is_named(value, name):
    spoiled = FLOWERS.copy()
    spoiled[70, 2] = value
    fitted = MLPClassifier(epochs=1).fit(FLOWERS, SPECIES)
    for learn in (MLPClassifier().fit, MLPClassifier().partial_fit, fitted.partial_fit):
        with pytest.raises(NeuronkitError, match=rf"X\[70, 2\] is {name}"):
            learn(spoiled, SPECIES)


@pytest.mark.parametrize(
    "arrange",
    [np.asfortranarray, sparse.csr_array, lambda rows: np.repeat(rows, 2, axis=1)[:, ::2]],
)
def test_every_layout_gives_the_same_model(arrange):
    expected = MLPClassifier(epochs=5).fit(FLOWERS, SPECIES).predict_proba(FLOWERS)
    model = MLPClassifier(epochs=5).fit(arrange(FLOWERS), SPECIES)
    np.testing.assert_allclose(model.predict_proba(arrange(FLOWERS)), expected, atol=1e-5)


def test_rows_of_weight_zero_have_no_effect():
    kept = np.arange(150) % 3 > 0
    weighted = MLPClassifier().fit(FLOWERS, np.where(kept, SPECIES, 0), sample_weight=kept * 1e-9)
    dropped = MLPClassifier().fit(FLOWERS[kept], SPECIES[kept])
    np.testing.assert_allclose(
        weighted.predict_proba(FLOWERS), dropped.predict_proba(FLOWERS), atol=1e-3
    )


def test_a_frame_with_text_and_blanks_is_learned_saved_and_continued(tmp_path):
    frame = pd.DataFrame({"petal": FLOWERS[:, 2], "size": np.where(FLOWERS[:, 3] > 1.7, "L", "S")})
    frame.loc[::15, "petal"] = np.nan
    names = np.array(["setosa", "versicolor", "virginica"])[SPECIES]
    model = MLPClassifier((8, 8)).fit(frame, names).partial_fit(frame[["size", "petal"]], names)
    model.network_.save(tmp_path / "iris.json")
    assert model.score(frame, names) > 0.9
    assert load(tmp_path / "iris.json").predict(frame).tolist() == model.predict(frame).tolist()


def test_coefficients_apply_to_raw_values():
    model = MLPRegressor(5, epochs=3).fit(FLOWERS, 1000 * SPECIES)
    hidden = np.maximum(FLOWERS @ model.coefs_[0] + model.intercepts_[0], 0)
    by_hand = hidden @ model.coefs_[1] + model.intercepts_[1]
    np.testing.assert_allclose(by_hand[:, 0], model.predict(FLOWERS))


def test_a_constant_target_is_predicted():
    assert MLPRegressor().fit(FLOWERS, [7.5] * 150).predict(FLOWERS) == pytest.approx(7.5, abs=0.05)


def test_failing_to_learn_a_table_warns():
    with pytest.warns(NeuronkitWarning, match="more hidden units"):
        assert not MLPClassifier(()).fit(BITS, [0, 1, 1, 0]).converged_
