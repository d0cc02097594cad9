import numpy as np
import pytest
from scipy import sparse

from neuronkit.core.columns import Categories
from neuronkit.data.dataset import Dataset
from neuronkit.data.targets import ClassTarget
from neuronkit.learn import design
from neuronkit.learn.hebb import HebbSettings, learn_hebb


def test_a_table_of_many_categories_is_sparse_with_the_same_values(monkeypatch):
    random = np.random.default_rng(0)
    columns = {
        "town": Categories(random.integers(-1, 300, 900), tuple(map(str, range(300)))),
        "age": np.where(random.random(900) < 0.1, np.nan, random.normal(size=900)),
        "swing": random.choice([-1.0, 0, 2], 900),
        "side": random.choice([-1.0, 2], 900),
        "sex": Categories(random.integers(2, size=900), ("f", "m")),
    }
    dataset = Dataset(columns, random.integers(2, size=900), ClassTarget((0, 1)))
    (_, dense), hebb = design.design_matrix(dataset), learn_hebb(dataset, HebbSettings()).network
    monkeypatch.setattr(design, "_SPARSE_FROM_CELLS", 1000)
    _, matrix = design.design_matrix(dataset)
    assert sparse.issparse(matrix)
    assert np.array_equal(matrix.toarray(), dense)
    assert learn_hebb(dataset, HebbSettings()).network.weights == pytest.approx(hebb.weights)
