import itertools
import tracemalloc
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import datasets, linear_model
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from neuronkit import NeuronkitError, NeuronkitWarning, Perceptron, load

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

ROWS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]], float)
AND, NAND, XOR = [0, 0, 0, 1], [1, 1, 1, 0], [0, 1, 1, 0]


def noisy(n_rows, width=8, n_classes=2):
    random = np.random.default_rng(0)
    rows = random.normal(size=(n_rows, width))
    sums = rows @ random.normal(size=(width, n_classes)) + random.normal(size=(n_rows, n_classes))
    return rows, sums.argmax(axis=1)


def assert_same(one, other):
    assert one.coef_.tolist() == other.coef_.tolist()
    assert one.intercept_.tolist() == other.intercept_.tolist()


def test_a_grid_search_over_a_pipeline_finds_that_xor_needs_a_product():
    grid = {"polynomialfeatures__degree": [1, 2], "perceptron__margin": [0, 0.5]}
    search = GridSearchCV(make_pipeline(PolynomialFeatures(), Perceptron()), grid, cv=2)
    search.fit(np.tile(ROWS, (4, 1)), XOR * 4)
    assert search.best_params_["polynomialfeatures__degree"] == 2
    assert search.predict(ROWS).tolist() == XOR


def test_defaults_learn_every_threshold_function_of_four_inputs():
    rows = np.array(list(itertools.product([0.0, 1.0], repeat=4)))
    sums = np.array(list(itertools.product(range(-3, 4), repeat=4))) @ rows.T
    functions = np.unique(np.vstack([sums >= threshold for threshold in range(-12, 13)]), axis=0)
    assert len(functions) == 1882
    for outputs in functions[1:-1]:
        model = Perceptron().fit(rows, outputs)
        assert model.converged_
        assert (model.decision_function(rows) * (2 * outputs - 1) > 1e-6).all()


@pytest.mark.parametrize("layout", [np.array, np.float32, sparse.csr_array])
def test_matching_settings_give_scikit_learns_weights_on_digits(layout):
    rows, digits = datasets.load_digits(return_X_y=True)
    peer = linear_model.Perceptron(max_iter=10, tol=None, shuffle=False).fit(rows, digits)
    model = Perceptron(1, 10, shuffle=False, scale=False, average=False, multiclass="one-vs-rest")
    assert_same(model.fit(layout(rows), digits), peer)


def test_nand_is_learned_with_any_seed():
    for seed in [*range(100), -1, 2**70, None, np.random.RandomState(0)]:
        assert Perceptron(random_state=seed).fit(ROWS, NAND).predict(ROWS).tolist() == NAND


@pytest.mark.parametrize("layout", [np.array, sparse.csr_array])
@pytest.mark.parametrize(
    "rows", [ROWS, ROWS * 100, ROWS * 0.001, ROWS + 2020, ROWS + 1.7e9, ROWS * [1e-100, 1e100]]
)
def test_and_is_learned_in_any_unit_with_no_row_on_the_boundary(rows, layout):
    for seed in range(20):
        model = Perceptron(random_state=seed).fit(layout(rows), AND)
        assert model.converged_
        assert (model.decision_function(rows) * [-1, -1, -1, 1] > 1e-6).all()


def test_raw_wine_is_learned():
    rows, kinds = datasets.load_wine(return_X_y=True)
    for labels in kinds == 0, kinds:
        model = Perceptron().fit(rows, labels)
        assert model.score(rows, labels) == 1
        assert model.history_.index(0) == model.n_iter_ - 1


@pytest.mark.parametrize("model", [Perceptron(), Perceptron.textbook()])
def test_xor_warns_without_claiming_that_no_line_exists(model):
    with pytest.warns(
        ConvergenceWarning, match="100 epochs. More .* may help; `separable`"
    ) as seen:
        model.fit(ROWS, XOR)
    assert issubclass(seen[0].category, NeuronkitWarning)
    assert not model.converged_
    assert model.summary_.startswith("Did not converge in 100 epochs")


@pytest.mark.filterwarnings("error")
def test_no_warning_if_the_epochs_run_out_with_every_row_right():
    model = Perceptron(margin=1000).fit(ROWS, [0, 0, 1, 1])
    assert (model.n_iter_, model.converged_) == (100, False)


def test_a_column_that_varies_only_by_rounding_does_no_harm():
    rows, labels = noisy(500)
    with_total = np.column_stack([rows, (rows[:, 0] + 1) - rows[:, 0]])
    assert 0 < with_total[:, -1].std() < 1e-15
    found = Perceptron().fit(with_total, labels).decision_function(with_total)
    np.testing.assert_allclose(found, Perceptron().fit(rows, labels).decision_function(rows))


def test_a_margin_keeps_every_row_that_far_away():
    model = Perceptron(margin=2).fit(ROWS, AND)
    assert (model.decision_function(ROWS) * [-1, -1, -1, 1] > 2).all()


def test_large_noisy_data_stops_early_near_the_best_line():
    rows, labels = noisy(40_000)
    best = linear_model.LogisticRegression().fit(rows, labels).score(rows, labels)
    for order in slice(None), labels.argsort():
        model = Perceptron().fit(rows[order], labels[order])
        assert model.n_iter_ < 10
        assert model.summary_.startswith(f"The errors levelled off after {model.n_iter_} epochs")
        assert model.score(rows, labels) > best - 0.003
    assert Perceptron(epochs=12, patience=None).fit(rows, labels).n_iter_ == 12
    assert Perceptron().fit(rows[:500], labels[:500]).n_iter_ == 100


@pytest.mark.parametrize("layout", [np.array, sparse.csr_array])
@pytest.mark.parametrize("data", [noisy(300), noisy(300, 8, 3), noisy(300, 20, 3), (ROWS, AND)])
@pytest.mark.parametrize("options", [{}, {"class_weight": "balanced"}, {"start": "random"}])
def test_one_epoch_calls_equal_one_fit(data, layout, options):
    rows, labels = layout(data[0]), data[1]
    stepped = Perceptron(**options)
    for _ in range(9):
        stepped.partial_fit(rows, labels)
    assert_same(stepped, Perceptron(epochs=9, **options).fit(rows, labels))
    continued = Perceptron(epochs=8, **options).fit(rows, labels).partial_fit(rows, labels)
    assert_same(stepped, continued)


@pytest.mark.parametrize("size", [1, 50])
def test_a_stream_of_small_raw_batches_learns_as_well_as_a_fit(size):
    rows, labels = noisy(2000, 4, 3)
    rows = rows * [1, 1000, 0.001, 1] + [0, 0, 0, 2020]
    model = Perceptron()
    for start in range(0, 2000, size):
        model.partial_fit(rows[start : start + size], labels[start : start + size], [0, 1, 2])
    assert model.score(rows, labels) > Perceptron().fit(rows, labels).score(rows, labels) - 0.02


def test_one_row_with_any_stride_is_a_batch():
    expected = Perceptron().partial_fit(ROWS[3:], [1], [0, 1])
    for row in ROWS[3][None], ROWS[::-1][:1]:
        assert_same(Perceptron().partial_fit(row, [1], [0, 1]), expected)


def test_a_refused_batch_loses_nothing():
    rows, labels = noisy(100)
    model, untouched = (Perceptron().partial_fit(rows, labels) for _ in range(2))
    with pytest.raises(NeuronkitError, match=r"X\[99, 0\] is NaN"):
        model.partial_fit(np.vstack([rows[:-1], np.full(8, np.nan)]), labels)
    with pytest.raises(NeuronkitError, match='"2" is not among the classes'):
        model.partial_fit(rows, labels + 1)
    assert_same(model.partial_fit(rows, labels), untouched.partial_fit(rows, labels))


def test_class_weights_are_row_weights_and_raise_recall():
    rows, labels = noisy(3000)
    rare = np.where((labels == 1) & (np.arange(3000) % 10 == 0), "ill", "well")
    recalls = [
        np.mean(
            Perceptron(class_weight=weight).fit(rows, rare).predict(rows)[rare == "ill"] == "ill"
        )
        for weight in (None, "balanced")
    ]
    assert recalls[0] < 0.3 < 0.7 < recalls[1]
    assert_same(
        Perceptron(class_weight={"ill": 4}, scale=False).fit(rows, rare),
        Perceptron(scale=False).fit(rows, rare, np.where(rare == "ill", 4, 1)),
    )


def test_a_row_of_no_weight_is_as_good_as_absent():
    model = Perceptron().fit(np.vstack([[1e6, 1e6], ROWS]), [0, *AND], [0, 1, 1, 1, 1])
    assert model.converged_
    assert_same(model, Perceptron().fit(ROWS, AND))


def test_a_frame_with_text_and_blanks_is_learned_saved_and_read_by_name(tmp_path):
    frame = pd.DataFrame({"size": [1, 9, 2, 8, None, 7], "shape": ["a", "a", "b", "b", "c", "b"]})
    labels = ["no", "no", "no", "yes", "no", "yes"]
    Perceptron().fit(frame, labels).network_.save(tmp_path / "model.json")
    assert load(tmp_path / "model.json").predict(frame[["shape", "size"]]).tolist() == labels


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"learning_rate": 0}, "learning_rate is 0"),
        ({"epochs": 2.5}, "epochs is 2.5"),
        ({"patience": 0}, "patience is 0"),
        ({"margin": -1}, "margin is -1"),
        ({"shuffle": "no"}, "shuffle is 'no'"),
        ({"multiclass": "ovr"}, "one-vs-rest"),
        ({"class_weight": {0: -1}}, "class_weight is"),
        ({"class_weight": {7: 1}}, 'no class "7"'),
        ({"class_weight": {0: 0, 1: 0}}, "no row with any weight"),
        ({"start": [1, 2]}, "start has 2 numbers, but needs 3"),
        ({"start": [1, 2, np.nan]}, "start is"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(NeuronkitError, match=message):
        Perceptron(**options).fit(ROWS, AND)


@pytest.mark.parametrize("model", [Perceptron(), Perceptron.textbook()])
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.where(ROWS, np.nan, 0), AND), r"X\[1, 1\] is NaN"),
        ((sparse.csr_array(np.where(ROWS, np.inf, 0)), AND), r"X\[1, 1\] is infinity"),
        ((ROWS * 1e200, AND), "too large"),
    ],
)
def test_bad_data_is_named(model, arguments, message):
    with pytest.raises(ValueError, match=message):
        model.fit(*arguments)


@pytest.mark.parametrize("layout", [np.float32, sparse.csr_array])
def test_fit_does_not_copy_the_rows(layout):
    random = np.random.default_rng(0)
    rows, labels = layout(random.random((20_000, 100))), random.integers(2, size=20_000)
    model = Perceptron(epochs=2).fit(rows[:50], labels[:50])
    tracemalloc.start()
    model.fit(rows, labels)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2_000_000


@pytest.mark.parametrize("seed", range(5))
def test_a_large_table_with_a_narrow_gap_is_learned_to_the_last_row(seed):
    rows = np.random.default_rng(seed).normal(size=(30_000, 20))
    rows = rows[abs(rows.sum(axis=1)) > 0.05]
    labels = rows.sum(axis=1) > 0
    assert Perceptron().fit(rows, labels).score(rows, labels) == 1


def test_stopping_with_few_rows_wrong_warns():
    rows = np.random.default_rng(0).normal(size=(20_000, 5))
    with pytest.warns(ConvergenceWarning, match="still gets some training rows wrong"):
        assert Perceptron(patience=1).fit(rows, rows.sum(axis=1) > 0).n_iter_ < 100


def test_on_weighted_words_defaults_are_as_accurate_as_scikit_learns():
    random = np.random.default_rng(0)
    topics, ranks = random.integers(10, size=6000), random.zipf(1.1, (6000, 40)) % 8000
    words = (ranks + (random.random(ranks.shape) < 0.12) * 701 * topics[:, None]) % 8000
    counts = sparse.csr_array((np.ones(words.size), (np.arange(6000).repeat(40), words.ravel())))
    counts.indices, counts.indptr = np.int32(counts.indices), np.int32(counts.indptr)
    rows = TfidfTransformer().fit_transform(counts)
    ours, peer = (
        model.fit(rows[:3000], topics[:3000]) for model in (Perceptron(), linear_model.Perceptron())
    )
    assert_same(ours, Perceptron(scale=False).fit(rows[:3000], topics[:3000]))
    assert ours.score(rows[3000:], topics[3000:]) >= peer.score(rows[3000:], topics[3000:])


def test_corrections_that_cancel_leave_a_weight_of_zero():
    theatres = pd.read_csv(files("neuronkit.workflow") / "theatres.csv")
    preferred = theatres.pop("preferred")
    assert Perceptron().fit(theatres, preferred).weights_[-1] == 0
