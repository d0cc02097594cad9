import _thread
import threading
import time
from dataclasses import replace
from fractions import Fraction
from subprocess import TimeoutExpired

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from scipy.optimize import linprog
from sklearn import datasets

from neuronkit import NeuronkitError, load, separable
from neuronkit.logic.farkas import reduced

BITS = [[0, 0], [0, 1], [1, 0], [1, 1]]


def typed(values):
    return np.array([Fraction(str(value)) for value in values], object)


def checked(X, y):
    """The verdict, once its evidence has passed a check of the test's own."""
    X, y = np.asarray(X), np.asarray(y, bool)
    verdict = separable(X, y)
    if verdict:
        assert (verdict.neuron.predict(X) == y).all()
        weights, (threshold,) = typed(verdict.neuron.weights), typed([verdict.neuron.threshold])
        for row in np.argsort(abs(X @ verdict.neuron.weights - float(threshold)))[:20]:
            assert (typed(X[row]) @ weights > threshold) == y[row]
    elif verdict.proof:
        shares = dict(zip(verdict.proof.rows, verdict.proof.weights, strict=True))
        sides = [[row for row in shares if y[row] == side] for side in (False, True)]
        assert min(shares.values()) > 0
        assert [sum(shares[row] for row in side) for side in sides] == [1, 1]
        first, second = (sum(shares[row] * typed(X[row]) for row in side) for side in sides)
        assert first.tolist() == second.tolist()
        assert verdict.proof.point.tolist() == list(map(float, first))
        assert len(shares) <= X.shape[1] + 2
    return verdict


@pytest.mark.parametrize(
    ("name", "expected"),
    [("iris", "100"), ("wine", "111"), ("digits", "1111111100"), ("breast_cancer", "11")],
)
def test_the_bundled_tables(name, expected):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    statuses = [checked(X, y == label).status for label in range(len(expected))]
    assert statuses == ["separable" if bit == "1" else "not separable" for bit in expected]


def test_random_tables_agree_with_a_plain_linear_program():
    rng = np.random.default_rng(0)
    for _ in range(150):
        width = rng.integers(1, 8)
        X = rng.integers(0, rng.choice([2, 4, 100]), (2 * width + 2, width))
        y = rng.random(len(X)) < 0.5
        terms = np.where(y, -1, 1)[:, None] * np.column_stack([X, np.ones(len(X))])
        plain = linprog(np.zeros(width + 1), terms, -np.ones(len(X)), bounds=(None, None))
        assert checked(X, y).status == ("separable" if plain.success else "not separable")


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_decimals_count_as_typed(dtype):
    # In binary the middle point is a hair off the line.
    proof = checked(np.array([[0.1, 0.7], [0.3, 0.1], [0.2, 0.4]], dtype), [0, 0, 1]).proof
    assert proof.weights == (Fraction(1, 2), Fraction(1, 2), 1)


@pytest.mark.parametrize(
    ("X", "y", "status"),
    [
        ([[0], [1e-12], [1]], [0, 1, 1], "separable"),
        ([[0, 0], [1, 1], [0.5, 0.500000000001]], [0, 0, 1], "separable"),
        ([[1], [2], [3], [1e30]], [0, 1, 1, 1], "separable"),
        ([[1], [2], [3], [1e30]], [0, 1, 0, 0], "not separable"),
        (np.add(BITS, 1.7e9), [0, 0, 0, 1], "separable"),
        (np.multiply(BITS, 1e-200), [0, 1, 1, 0], "not separable"),
        (np.array([[-128], [100], [127]], np.int8), [0, 0, 1], "separable"),
        ([[5], [5]], [1, 1], "separable"),
        ([[5], [5]], [0, 1], "not separable"),
        # No double lies between these, and the integers even round to the same one.
        ([[1.0], [np.nextafter(1, 2)]], [0, 1], "unknown"),
        ([[2**60], [2**60 + 1]], [0, 1], "unknown"),
    ],
)
def test_awkward_numbers(X, y, status):
    assert checked(X, y).status == status


def test_a_frames_own_numbers_decide():
    assert separable(pd.DataFrame({"t": [2**60, 2**60 + 1, 0]}), [0, 1, 0]).status == "unknown"
    points = pd.DataFrame([[0.1, 0.7], [0.3, 0.1], [0.2, 0.4]], dtype=np.float32)
    assert separable(points, [0, 0, 1]).status == "not separable"


def test_a_column_computed_from_others():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 4))
    assert checked(np.column_stack([X, X[:, 0] + X[:, 1]]), rng.random(500) < 0.5).proof


def test_one_wrong_row_in_a_large_table():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100_000, 8))
    y = X @ rng.normal(size=8) > 0.3
    assert checked(X, y)
    inner = np.flatnonzero(~y)[abs(X[~y]).sum(axis=1).argmin()]
    y[inner] = True
    assert inner in checked(X, y).proof.rows


@pytest.mark.parametrize("labels", [(-1, 1), (0.5, 1.5), ("no", "yes"), (False, True)])
@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
def test_labels_come_back_as_given(labels, form, tmp_path):
    y = [labels[bit] for bit in (1, 1, 1, 0)]
    separable(form(BITS), y).neuron.save(tmp_path / "nand.json")
    assert load(tmp_path / "nand.json").predict(BITS).tolist() == y


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, dict])
def test_frames_with_text_and_blanks(frame):
    pets = frame(
        {
            "coat": ["long", "short", "long", "short", None, "long"],
            "kg": [3.0, 4.0, 20.0, None, None, 1.0],
            "kind": ["cat", "cat", "dog", "dog", "cat", "rat"],
        }
    )
    verdict = separable(pets, "kind", positive="dog")
    assert list(verdict.neuron.predict(pets)) == ["not dog"] * 2 + ["dog"] * 2 + [None, "not dog"]
    assert verdict.notes == ("Left out 1 row with every input blank.",)
    assert separable(pets, "kind", positive="cat").proof.rows == (0, 2, 5)


def test_categories_that_share_an_input_prove_nothing(monkeypatch):
    monkeypatch.setattr("neuronkit.core.inputs.MAX_CATEGORY_INPUTS", 256)
    towns = np.repeat(np.arange(300), 3)
    frame = pd.DataFrame({"town": [f"town {number}" for number in towns]})
    assert separable(frame, towns % 2).status == "unknown"


def test_a_changed_proof_does_not_hold():
    proof = separable(BITS, [0, 1, 1, 0]).proof
    assert proof.holds()
    assert not replace(proof, multiples=(1, 1, 2, 2)).holds()
    assert not replace(proof, multiples=(0, 0, 0, 0)).holds()


def test_long_work_can_be_stopped():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1500, 300)), rng.random(1500) < 0.5
    verdict = separable(X, y, time_limit=0.01)
    assert (bool(verdict), verdict.proof, verdict.status) == (False, None, "unknown")
    timer = threading.Timer(0.3, _thread.interrupt_main)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        separable(X, y)
    assert separable(BITS, [0, 0, 0, 1])


def test_a_wide_table_gets_an_exact_proof():
    rng = np.random.default_rng(0)
    assert checked(rng.normal(size=(400, 100)), rng.random(400) < 0.5).proof


def test_exact_elimination_can_be_stopped():
    lines = np.random.default_rng(0).integers(2**62, size=(300, 301)).tolist()
    with pytest.raises(TimeoutExpired):
        reduced(lines, time.monotonic() + 0.01)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (BITS, [0, 1, 2, 0], "with positive"),
        (BITS, [0, 1], "4 and 2"),
        (BITS, [0, 1, None, 0], "no answer"),
        (BITS, [0, 1, np.nan, 0], "no answer"),
        (BITS, "y", "no column"),
        ([[0, np.nan], [1, 1]], [0, 1], r"X\[0, 1\] is NaN"),
        ([[0], [1, 1]], [0, 1], "equally long"),
        ([], [], "rows and columns"),
    ],
)
def test_mistakes(X, y, message):
    with pytest.raises(NeuronkitError, match=message):
        separable(X, y)


def test_a_neuron_for_one_class_can_be_evaluated_on_all_of_them(neuronkit, tmp_path):
    (tmp_path / "pets.csv").write_text("kg,kind\n3,cat\n4,cat\n20,dog\n30,dog\n1,rat\n")
    neuronkit("separable", "pets.csv", "--target", "kind", "--positive", "dog", "-o", "dog.json")
    shown = neuronkit("evaluate", "dog.json", "pets.csv").out
    assert "on 5 rows" in shown
    assert ["not", "dog", "3", "0"] in [line.split() for line in shown.splitlines()]
