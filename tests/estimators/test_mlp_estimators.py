import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_digits, load_iris
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split

from neuronkit import MLPClassifier, MLPRegressor, NeuronkitError, NeuronkitWarning, load

BITS = [[0, 0], [0, 1], [1, 0], [1, 1]]
FLOWERS, SPECIES = load_iris(return_X_y=True)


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


@pytest.mark.parametrize("hidden", [(), (6,), (6, 5)])
@pytest.mark.parametrize("density", [0.005, 0.3])
def test_large_sparse_rows_give_the_model_of_dense_ones(hidden, density):
    random = np.random.default_rng(0)
    rows = random.random((210, 400)) * (random.random((210, 400)) < density) * 50
    rows[::2, 7] += 3
    labels = random.integers(3, size=210)
    dense, packed = (
        MLPClassifier(hidden, epochs=4, batch_size=20, weight_decay=0.01).fit(layout(rows), labels)
        for layout in (np.array, sparse.csr_array)
    )
    assert packed.loss_curve_ == pytest.approx(dense.loss_curve_, rel=1e-4)
    np.testing.assert_allclose(packed.predict_proba(rows), dense.predict_proba(rows), atol=1e-4)


@pytest.mark.parametrize("seed", [10, 11, 12, 13, 14, 15])
def test_easy_held_out_rows_do_not_make_it_overconfident(seed):
    rows, benign = load_breast_cancer(return_X_y=True)
    parts = train_test_split(rows, benign, test_size=0.3, random_state=seed, stratify=benign)
    model = MLPClassifier().fit(parts[0], parts[2])
    assert log_loss(parts[3], model.predict_proba(parts[1])) < 0.16
