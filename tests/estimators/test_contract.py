"""What every estimator must do alike."""

import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import parametrize_with_checks

import neuronkit as kit

pytestmark = pytest.mark.filterwarnings("ignore::neuronkit.NeuronkitWarning")

ESTIMATORS = {
    "perceptron": kit.Perceptron(),
    "textbook": kit.Perceptron.textbook(),
    "hebb": kit.HebbClassifier(),
    "mp-neuron": kit.MPNeuronClassifier(),
    "scorecard": kit.ScorecardClassifier(weighting="counts"),
    "grades": kit.OrdinalScorecardClassifier(weighting="counts"),
    "estimates": kit.ScorecardRegressor(weighting="counts"),
    "checklist": kit.ChecklistClassifier(max_items=3, weighting="counts"),
    "mlp": kit.MLPClassifier((20,)),
    "regressor": kit.MLPRegressor((20,)),
}
CLASSIFIERS = [name for name, estimator in ESTIMATORS.items() if is_classifier(estimator)]
only_classifiers = pytest.mark.parametrize("model", CLASSIFIERS, indirect=True)

# Eighths are the same in float32.
ROWS = np.random.default_rng(0).integers(-20, 20, (120, 4)) / 8
ANSWERS = (ROWS[:, 0] - ROWS[:, 1] > 0.6).astype(int)
TABLE = {
    "dose": np.where(np.arange(120) % 15, ROWS[:, 0], np.nan),
    "site": np.where(ROWS[:, 1] > 0, "arm", np.where(ROWS[:, 2] > 0, "leg", "hip")).tolist(),
    "age": ROWS[:, 3],
}
FRAME = pd.DataFrame(TABLE)


@pytest.fixture(params=ESTIMATORS)
def model(request):
    return clone(ESTIMATORS[request.param])


def expected_failures(model):
    two_classes = is_classifier(model) and not get_tags(model).classifier_tags.multi_class
    if two_classes and sklearn.__version__.startswith("1.6."):
        unequal = "this release merges different classes in the two tables that it compares"
        return {"check_sample_weight_equivalence_on_dense_data": unequal}
    if not isinstance(model, kit.Perceptron):
        return {}
    one_big_step = "a row of weight 2 takes one double step, and a repeated row two single ones"
    reasons = {
        "check_sample_weight_equivalence_on_dense_data": one_big_step,
        "check_sample_weight_equivalence_on_sparse_data": one_big_step,
    }
    if not model.average:
        reasons["check_class_weight_classifiers"] = "on noisy rows, the last weights are arbitrary"
    return reasons


@parametrize_with_checks(list(ESTIMATORS.values()), expected_failed_checks=expected_failures)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_a_search_over_a_pipeline_learns(model):
    search = GridSearchCV(make_pipeline(model), {"verbose": [False]}, cv=2, error_score="raise")
    assert search.fit(ROWS, ANSWERS).best_score_ > (0.7 if is_classifier(model) else 0.65)


@pytest.mark.parametrize("rows", [ROWS, FRAME], ids=["matrix", "frame"])
def test_a_saved_or_pickled_model_predicts_the_same(model, rows, tmp_path):
    expected = model.fit(rows, ANSWERS).predict(rows).tolist()
    assert len(set(expected)) > 1
    model.network_.save(tmp_path / "model.json")
    assert kit.load(tmp_path / "model.json").predict(rows).tolist() == expected
    assert pickle.loads(pickle.dumps(model)).predict(rows).tolist() == expected


@only_classifiers
@pytest.mark.parametrize(
    "labels", [[-1, 1], [1, 2], [0.5, 1.5], ["no", "yes"], [False, True], np.uint8([0, 255])]
)
def test_labels_come_back_as_given(model, labels):
    expected = np.array(labels)[clone(model).fit(ROWS, ANSWERS).predict(ROWS)]
    found = model.fit(ROWS, np.array(labels)[ANSWERS]).predict(ROWS)
    assert (found.tolist(), found.dtype) == (expected.tolist(), expected.dtype)


def test_columns_match_by_name_in_any_container(model):
    expected = model.fit(FRAME, ANSWERS).predict(FRAME).tolist()
    shuffled = FRAME[["age", "site", "dose"]].assign(extra="unused")
    for table in shuffled, pl.DataFrame(TABLE), TABLE:
        assert model.predict(table).tolist() == expected
    for table in pl.DataFrame(TABLE), TABLE:
        assert clone(model).fit(table, ANSWERS).predict(FRAME).tolist() == expected


def test_any_layout_of_the_same_values_gives_the_same_model(model):
    frozen = ROWS.copy()
    frozen.flags.writeable = False
    network, expected = model.fit(ROWS, ANSWERS).network_, model.predict(ROWS)
    strided = ROWS.repeat(2, axis=1)[:, ::2]
    for rows in frozen, np.asfortranarray(ROWS), strided, np.float32(ROWS), ROWS.tolist():
        assert model.fit(rows, ANSWERS).network_ == network
        np.testing.assert_allclose(model.predict(rows), expected, atol=1e-12)
    if get_tags(model).input_tags.sparse:
        for rows in sparse.csr_array(ROWS), sparse.coo_matrix(ROWS):
            np.testing.assert_allclose(model.fit(rows, ANSWERS).predict(rows), expected, atol=0.01)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.where(ROWS[0, 2] == ROWS, np.inf, 1), ANSWERS), r"X\[0, 2\] is infinity"),
        ((ROWS[:0], []), "0 sample"),
        ((FRAME.to_numpy(), ANSWERS), "pass a data frame"),
        ((FRAME, "dose"), "one answer per row"),
        ((FRAME, ANSWERS[:5]), "120 and 5"),
        ((FRAME, ANSWERS + 5, -ANSWERS), r"sample_weight\[\d+\] is -1"),
    ],
)
def test_bad_data_is_named_and_leaves_the_earlier_fit(model, arguments, message):
    before = pickle.dumps(model.fit(ROWS, ANSWERS))
    with pytest.raises(kit.NeuronkitError, match=message):
        model.fit(*arguments)
    assert pickle.dumps(model) == before


@only_classifiers
@pytest.mark.parametrize(
    ("labels", "message"),
    [([1, 1], "one class"), (["a", 1], '"int", "str"'), (["a", np.nan], '"float", "str"')],
)
def test_bad_labels_are_named(model, labels, message):
    with pytest.raises(kit.NeuronkitError, match=message):
        model.fit(ROWS, labels * 60)


@pytest.mark.parametrize("container", [np.array, pd.DataFrame])
def test_nan_is_refused_by_a_model_with_no_rule_for_it(model, container):
    spoiled = container(np.where(ROWS[0, 0] == ROWS, np.nan, ROWS))
    model.fit(ROWS, ANSWERS)
    if get_tags(model).input_tags.allow_nan:
        assert model.score(spoiled, ANSWERS) > 0.7
    elif container is np.array or model.network_.inputs.plain:
        with pytest.raises(kit.NeuronkitError, match="NaN"):
            model.predict(spoiled)


@only_classifiers
@pytest.mark.parametrize("answers", [ANSWERS, 1 - ANSWERS])
def test_a_blank_row_gets_the_majority_from_every_method(model, answers):
    blank = {"dose": [None], "site": [None], "age": [None]}
    majority = int(answers.mean() > 0.5)
    model.fit(FRAME.ffill().bfill(), answers)
    with pytest.warns(kit.NeuronkitWarning, match="No prediction for 1 row"):
        assert model.predict(blank).tolist() == [majority]
    assert model.network_.predict(blank).tolist() == [None]
    if hasattr(model, "decision_function"):
        assert (model.decision_function(blank) > 0).tolist() == [majority]
    if hasattr(model, "predict_proba"):
        assert model.predict_proba(blank)[0, 1] == pytest.approx(answers.mean())


@pytest.fixture(scope="module", params=["threads", "fork", "spawn"])
def workers(request):
    if request.param == "threads":
        pool = ThreadPoolExecutor(3)
    elif request.param not in multiprocessing.get_all_start_methods():
        pytest.skip(f"this system cannot {request.param}")
    else:
        pool = ProcessPoolExecutor(1, multiprocessing.get_context(request.param))
    with pool:
        yield pool


def test_workers_get_the_same_model(model, workers):
    expected = clone(model).fit(FRAME, ANSWERS)
    for job in [workers.submit(clone(model).fit, FRAME, ANSWERS) for _ in range(3)]:
        fitted = job.result(timeout=120)
        assert fitted.network_ == expected.network_
    found = workers.submit(fitted.predict, FRAME).result(timeout=120)
    assert found.tolist() == expected.predict(FRAME).tolist()
