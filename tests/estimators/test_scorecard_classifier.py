import pickle
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from neuronkit import ScorecardClassifier

FRAME, BENIGN = load_breast_cancer(return_X_y=True, as_frame=True)


def test_every_theatre_is_right():
    theatres = pd.read_csv(files("neuronkit.workflow") / "theatres.csv")
    preferred = theatres.pop("preferred")
    with pytest.warns(UserWarning, match="by luck"):
        model = ScorecardClassifier().fit(theatres, preferred)
    assert (model.predict(theatres) == preferred).all()


def test_grid_search_over_a_pipeline():
    pipeline = make_pipeline(SimpleImputer(), ScorecardClassifier())
    grid = {"scorecardclassifier__max_items": [1, 8]}
    search = GridSearchCV(pipeline, grid, scoring="roc_auc", cv=3).fit(FRAME, BENIGN)
    assert search.best_params_ == {"scorecardclassifier__max_items": 8}
    assert search.best_score_ > 0.97


def test_the_positive_class_earns_the_points_and_gets_the_sensitivity():
    model = ScorecardClassifier(positive=0, min_sensitivity=0.99).fit(FRAME, BENIGN)
    totals = model.network_.weighted_sum(FRAME)
    assert totals[BENIGN == 0].mean() > totals[BENIGN == 1].mean()
    assert (model.predict(FRAME)[BENIGN == 0] == 0).mean() >= 0.99
    assert model.predict_proba(FRAME)[BENIGN == 0, 0].mean() > 0.8


def test_nan_in_a_matrix_is_a_blank():
    matrix = np.where(np.random.default_rng(0).random(FRAME.shape) < 0.1, np.nan, FRAME)
    model = ScorecardClassifier().fit(matrix, BENIGN)
    assert model.score(matrix, BENIGN) > 0.92
    assert model.network_.predict(np.full(30, np.nan)) is not None  # Blanks were learned from.


def test_threads_and_pickles_give_the_same_card():
    def fit(_):
        return ScorecardClassifier(required="mean radius", runners_up=1).fit(FRAME, BENIGN)

    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(fit, range(3))
    assert "mean radius" in first.network_.inputs.specs
    assert all(pickle.loads(pickle.dumps(model)).network_ == first.network_ for model in others)
