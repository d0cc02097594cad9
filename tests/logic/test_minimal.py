from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import product

import numpy as np
import pytest
from scipy.optimize import Bounds, LinearConstraint, milp

from neuronkit import NeuronkitError, minimal_neuron
from neuronkit.core.inputs import numbered
from neuronkit.logic.boolean_function import BooleanFunction
from neuronkit.logic.margin_program import MarginProgram, least_weights


@cache
def all_rows(n):
    return np.array(list(product((0, 1), repeat=n)), int)


def function_of(values):
    values = np.array([values], bool)
    return BooleanFunction(numbered(values.size.bit_length() - 1), ("y",), values, values | True)


def assert_proves(proof, rows, values):
    balance = [0] * (rows.shape[1] + 1)
    for row, count in zip(proof.rows, proof.multiples, strict=True):
        assert count > 0
        sign = {0: -1, 1: 1}[values[row]]
        balance = [
            a + sign * count * b for a, b in zip(balance, [1, *rows[row].tolist()], strict=True)
        ]
    assert proof.rows
    assert not any(balance)


@cache
def least_sizes(n, largest):
    """By brute force, the least total weight of each threshold function."""
    sizes = {}
    for weights in sorted(
        product(range(-largest, largest + 1), repeat=n), key=lambda w: sum(map(abs, w))
    ):
        sums = all_rows(n) @ weights
        for threshold in range(sums.min(), sums.max() + 2):
            sizes.setdefault(tuple((sums >= threshold).tolist()), sum(map(abs, weights)))
    return sizes


@pytest.mark.parametrize(
    ("n", "count", "largest"), [(1, 4, 1), (2, 14, 1), (3, 104, 2), (4, 1882, 3)]
)
def test_every_function_gets_its_least_neuron_or_a_proof(n, count, largest):
    rows, found, heaviest = all_rows(n), {}, 0
    for values in product((False, True), repeat=2**n):
        verdict = minimal_neuron(function_of(values))
        if verdict:
            weights = verdict.neuron.weights
            assert tuple(rows @ weights >= verdict.neuron.threshold) == values
            found[values], heaviest = abs(weights).sum(), max(heaviest, abs(weights).max())
        else:
            assert_proves(verdict.proof, rows, values)
    assert (len(found), heaviest) == (count, largest)
    assert found == least_sizes(n, 4)


def regular_functions(n):
    """One candidate per class: setting an input, or moving a 1 forward, never turns it off."""
    if n == 0:
        return [(False,), (True,)]
    halves = np.array(regular_functions(n - 1))
    half = halves.shape[1] // 2
    return [
        (*low.tolist(), *high)
        for low in halves
        for high in halves[
            (halves >= low).all(axis=1) & (halves[:, :half] >= low[half : 2 * half]).all(axis=1)
        ].tolist()
    ]


@pytest.mark.parametrize(("n", "classes", "largest"), [(5, 119, 5), (6, 1113, 9)])
def test_classes_of_threshold_functions(n, classes, largest):
    verdicts = [minimal_neuron(function_of(values)) for values in regular_functions(n)]
    assert all(verdict.status != "unknown" for verdict in verdicts)
    assert sum(map(bool, verdicts)) == classes
    assert max(verdict.neuron.largest_weight for verdict in verdicts if verdict) == largest


def test_dont_cares_are_used_to_the_full():
    rng = np.random.default_rng(0)
    sizes = least_sizes(4, 4)
    tables, totals = np.array(list(sizes)), np.array(list(sizes.values()))
    for _ in range(300):
        values, care = rng.random((2, 16)) < [[0.5], [rng.random()]]
        cells = [int(value) if cared else None for value, cared in zip(values, care, strict=True)]
        fitting = totals[(tables == values)[:, care].all(axis=1)]
        verdict = minimal_neuron(cells)
        if len(fitting):
            assert abs(verdict.neuron.weights).sum() == fitting.min()
            assert (verdict.neuron.activate(all_rows(4)) == values)[care].all()
        else:
            assert_proves(verdict.proof, all_rows(4), cells)


def test_fractional_optima_get_an_integer_solve(monkeypatch):
    integer_solves, original = [], MarginProgram.require_whole_numbers
    monkeypatch.setattr(
        MarginProgram, "require_whole_numbers", lambda self: integer_solves.append(original(self))
    )
    rng = np.random.default_rng(1)
    for _ in range(10):
        rows = rng.integers(0, 2, (60, 8))
        sums = rows @ rng.normal(size=8)
        fires = sums > np.median(sums)
        weights, threshold = least_weights(rows == 1, fires)
        terms = np.column_stack([rows, -rows, -np.ones(60)])
        best = milp(
            [1] * 16 + [0],
            constraints=LinearConstraint(
                terms, np.where(fires, 0, -np.inf), np.where(fires, np.inf, -1)
            ),
            bounds=Bounds([0] * 16 + [-np.inf]),
            integrality=1,
        )
        assert abs(weights).sum() == round(best.fun)
        assert ((rows @ weights >= threshold) == fires).all()
    assert integer_solves


def test_sixteen_inputs():
    rows = all_rows(16)
    numbers = rows @ 2 ** np.arange(15, -1, -1)
    neuron = minimal_neuron(function_of(numbers >> 8 > numbers % 256)).neuron
    assert (neuron.activate(rows) == (numbers >> 8 > numbers % 256)).all()
    assert neuron.weights.tolist() == [sign * 2**at for sign in (1, -1) for at in range(7, -1, -1)]
    pairs = " | ".join(f"a{at} & b{at}" for at in range(8))
    assert_proves(minimal_neuron(pairs).proof, rows, (rows[:, ::2] & rows[:, 1::2]).any(axis=1))


def test_the_proof_for_xor_in_words():
    verdict = minimal_neuron("a xor b")
    assert not verdict
    assert "(0, 1) + (1, 0) = (0, 0) + (1, 1)" in str(verdict)


def test_one_output_at_a_time():
    adder = "sum = a ^ b; carry = a & b"
    with pytest.raises(NeuronkitError, match='"sum", "carry"'):
        minimal_neuron(adder)
    assert minimal_neuron(adder, output="carry").neuron.threshold == 2


def test_threads_do_not_share_a_solver():
    def threshold(least):
        return minimal_neuron(function_of(all_rows(7).sum(axis=1) >= least)).neuron.threshold

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(threshold, [*range(1, 8)] * 8)) == [*range(1, 8)] * 8
