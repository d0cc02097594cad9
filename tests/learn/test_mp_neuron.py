from importlib.resources import files

import numpy as np
import pandas as pd
import pytest

from neuronkit import MPNeuronClassifier, NeuronkitError, NeuronkitWarning, load

pytestmark = pytest.mark.filterwarnings("ignore:With these weights")


@pytest.fixture
def theatres():
    table = pd.read_csv(files("neuronkit.workflow") / "theatres.csv")
    return table.drop(columns="preferred"), table["preferred"]


def test_the_theatre_example(theatres):
    model = MPNeuronClassifier([1, 1, 0, 1]).fit(*theatres)
    assert model.network_.inputs.names == (
        "ticket_price > 200",
        "total_seats > 170",
        "multiplex is yes",
        "reachability is easy",
    )
    assert model.work_.bits[-1].tolist() == [0, 1, 1, 0]
    assert model.work_.sums[-1] == 1
    search = model.work_.search
    assert search.thresholds.tolist() == [0, 1, 2, 3, 4]
    assert search.errors == pytest.approx([1 / 2, 1 / 3, 0, 1 / 3, 1 / 2])
    assert search.differences == pytest.approx([1 / 2, 1 / 3, 0, -1 / 3, -1 / 2])
    assert model.threshold_ == 2
    assert model.predict(theatres[0]).tolist() == theatres[1].tolist()


def test_the_work_prints_each_step(theatres):
    text = str(MPNeuronClassifier([1, 1, 0, 1]).fit(*theatres).work_)
    lines = [" ".join(line.split()) for line in text.splitlines()]
    assert "x4 reachability easy 1" in lines
    assert "6 0 1 1 0 1 0 0" in lines
    assert "1 0.333 +0.333" in lines
    assert "2 0.000 0.000 least error" in lines


def test_long_work_is_abbreviated_around_the_chosen_threshold():
    random = np.random.default_rng(0)
    X = random.normal(size=(500, 30))
    work = MPNeuronClassifier(random.random(30)).fit(X, X.sum(axis=1) > 0).work_
    assert len(str(work).splitlines()) < 80
    assert "480 more rows" in str(work)
    assert "least error" in str(work)
    assert len(work.text(whole=True).splitlines()) > 1000


def test_weights_by_name_ignore_order_and_letter_case(theatres):
    named = {"Reachability": 1, "multiplex": 0, "total_seats": 1, "ticket_price": 1}
    by_list = MPNeuronClassifier([1, 1, 0, 1]).fit(*theatres)
    assert MPNeuronClassifier(named).fit(*theatres).network_ == by_list.network_


def test_a_column_without_a_weight_is_left_out_and_named(theatres):
    with pytest.warns(NeuronkitWarning, match="multiplex"):
        model = MPNeuronClassifier({"ticket_price": 1}).fit(*theatres)
    assert model.network_.inputs.names == ("ticket_price > 200",)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, 1], "4 columns.*2 weights"),
        ({"ticket_prize": 1}, 'Did you mean "ticket_price"'),
        ([1, np.nan, 1, 1], "finite numbers"),
        ("1,1,0,1", "finite numbers"),
    ],
)
def test_bad_weights_are_explained(theatres, weights, message):
    with pytest.raises(NeuronkitError, match=message):
        MPNeuronClassifier(weights).fit(*theatres)


def test_yes_is_one_and_otherwise_the_value_of_the_positive_class():
    X = pd.DataFrame({"smoker": ["Yes", "No"] * 3, "route": ["uphill", "flat"] * 3})
    model = MPNeuronClassifier().fit(X, [0, 1] * 3)
    assert model.network_.inputs.names == ("smoker is Yes", "route is flat")
    assert model.weights_.tolist() == [-1, 1]
    flipped = MPNeuronClassifier(positive=0).fit(X, [0, 1] * 3)
    assert flipped.network_.inputs.names == ("smoker is Yes", "route is uphill")
    assert flipped.predict(X).tolist() == [0, 1] * 3


def test_each_of_several_categories_gets_an_input():
    X, y = pd.DataFrame({"colour": ["red", "green", "blue"] * 3}), [1, 0, 0] * 3
    model = MPNeuronClassifier({"colour": 2, "colour is blue": 0.5}).fit(X, y)
    assert dict(zip(model.network_.inputs.names, model.weights_, strict=True)) == {
        "colour is red": 2,
        "colour is green": -2,
        "colour is blue": 0.5,
    }


def test_a_value_at_the_mean_is_zero_whatever_rounding_does():
    model = MPNeuronClassifier().fit([[0.1], [0.2], [0.3]], [0, 0, 1])
    assert model.network_.inputs.names == ("x1 > 0.2",)
    assert model.work_.bits[:, 0].tolist() == [0, 0, 1]


def test_negative_thresholds_are_tried():
    model = MPNeuronClassifier().fit([[0, 0], [0, 1], [1, 0], [1, 1]], [1, 1, 1, 0])
    assert (model.weights_.tolist(), model.threshold_) == ([-1, -1], -1)


def test_a_neuron_that_never_fires_says_so():
    with pytest.warns(NeuronkitWarning, match='always answering "0"'):
        model = MPNeuronClassifier([1]).fit([[0], [1], [1], [0]], [1, 0, 0, 0])
    assert model.predict([[0], [1]]).tolist() == [0, 0]


@pytest.mark.parametrize("seed", range(20))
def test_every_error_matches_whole_number_arithmetic(seed, tmp_path):
    random = np.random.default_rng(seed)
    X, y = random.normal(size=(60, 6)), random.integers(0, 2, 60)
    parts, denominator = random.integers(-9, 10, 6), (1, 10, 100)[seed % 3]
    model = MPNeuronClassifier(parts / denominator).fit(X, y)
    sums = (X.mean(axis=0) < X) @ parts
    errors = [np.mean((sums >= limit) != y) for limit in [*np.unique(sums), np.inf]]
    assert model.work_.search.errors == pytest.approx(errors)
    model.network_.save(tmp_path / "model.json")
    assert np.mean(load(tmp_path / "model.json").predict(X) != y) == pytest.approx(min(errors))
