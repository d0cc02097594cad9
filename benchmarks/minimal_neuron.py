"""`minimal_neuron` beside scipy's `milp`, and `separable` beside its `linprog`.

python benchmarks/minimal_neuron.py [FILTER]
"""

import statistics
import sys
from functools import partial
from itertools import product

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, linprog, milp
from sklearn import datasets
from timing import duration, print_table, side_by_side

from neuronkit import minimal_neuron, separable

FUNCTIONS = 30


def plain_milp(rows, fires):
    """The least total weight, from one call with a constraint for each row."""
    width = rows.shape[1]
    terms = np.column_stack([rows, -rows, -np.ones(len(rows))])
    sides = LinearConstraint(terms, np.where(fires, 0, -np.inf), np.where(fires, np.inf, -1))
    bounds = Bounds([0] * 2 * width + [-np.inf])
    return milp([1] * 2 * width + [0], constraints=sides, bounds=bounds, integrality=1).fun


def plain_linprog(matrix, fires):
    """Whether any plane will do. It gives no proof and checks nothing."""
    terms = np.where(fires, -1, 1)[:, None] * np.column_stack([matrix, np.ones(len(matrix))])
    cost = np.zeros(terms.shape[1])
    return linprog(cost, terms, -np.ones(len(matrix)), bounds=(None, None)).success


def neuron_times(width):
    """Medians over random threshold functions, each given as a list of outputs."""
    rng, rows = np.random.default_rng(width), np.array(list(product((0, 1), repeat=width)))
    times = []
    for _ in range(FUNCTIONS if width <= 8 else 5):
        sums = rows @ rng.normal(size=width)
        fires = sums > np.quantile(sums, rng.uniform(0.2, 0.8))
        ours = partial(minimal_neuron, fires.astype(int).tolist())
        assert abs(ours().neuron.weights).sum() == round(plain_milp(rows, fires))
        times.append(side_by_side({"ours": ours, "peer": partial(plain_milp, rows, fires)}, 2))
    return {who: statistics.median(one[who] for one in times) for who in ("ours", "peer")}


def verdict_times(tables):
    ours = [separable(*table).status for table in tables]
    assert ours == ["separable" if plain_linprog(*table) else "not separable" for table in tables]
    contenders = {
        "ours": lambda: [separable(*table) for table in tables],
        "peer": lambda: [plain_linprog(*table) for table in tables],
    }
    return side_by_side(contenders, 2)


def bundled_times():
    loaders = datasets.load_iris, datasets.load_wine, datasets.load_digits
    tables = [load(return_X_y=True) for load in (*loaders, datasets.load_breast_cancer)]
    return verdict_times([(X, y == label) for X, y in tables for label in np.unique(y)])


def random_times(noise):
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(20_000, 20))
    sums = matrix @ rng.normal(size=20) + noise * rng.normal(size=len(matrix))
    return verdict_times([(matrix, sums > 0)])


CASES = {
    **{f"neuron, {width} inputs": partial(neuron_times, width) for width in (2, 3, 4, 6, 8, 12)},
    "separable, the 18 bundled verdicts": bundled_times,
    "separable, 20,000 × 20, clean": partial(random_times, 0),
    "separable, 20,000 × 20, noisy": partial(random_times, 1),
}


def measured(wanted):
    for name, measure in CASES.items():
        if wanted in name:
            times = measure()
            ours, peer = times["ours"], times["peer"]
            yield name, duration(ours), duration(peer), f"{peer / ours:.1f}×"


if __name__ == "__main__":
    print_table(["Case", "neuronkit", "SciPy", "Speed-up"], measured("".join(sys.argv[1:2])))
