import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from neuronkit import ChecklistClassifier, NeuronkitWarning


@pytest.fixture
def patients():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.integers(0, 8, (300, 3)) * 10, columns=["age", "pulse", "weight"])
    X["cough"] = random.choice(["dry", "wet", "none"], 300)
    ticks = np.sum([X["age"] >= 60, X["pulse"] < 30, X["cough"] == "wet"], axis=0)
    return X, np.where(ticks >= 2, "admit", "home")


def test_the_rule_behind_a_frame_is_recovered(patients):
    X, y = patients
    model = ChecklistClassifier(positive="admit").fit(X, y)
    assert model.network_.inputs.names == ("age >= 60", "pulse < 30", "cough is wet")
    assert (model.optimal_, model.gap_, model.cost_) == (True, 0, 0)
    assert (model.predict(X) == y).all()
    assert ((model.predict_proba(X)[:, 0] > 0.5) == (y == "admit")).all()


def test_running_out_of_work_warns(patients):
    X, y = patients
    with pytest.warns(NeuronkitWarning, match="work limit"):
        model = ChecklistClassifier(max_items=2, work_limit=1).fit(X, y)
    assert not model.optimal_
    assert model.gap_ == 1
    assert model.cost_ == (model.predict(X) != y).sum()


def test_a_grid_search_finds_the_length(patients):
    grid = {"checklistclassifier__max_items": [2, 3]}
    search = GridSearchCV(make_pipeline(ChecklistClassifier()), grid, cv=3).fit(*patients)
    assert search.best_params_ == {"checklistclassifier__max_items": 3}
