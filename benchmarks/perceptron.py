"""The perceptron beside scikit-learn's and mlpack's, on invented data.

    python benchmarks/perceptron.py [FILTER] [--seeds N]

FILTER picks a section (speed, defaults, reading, memory, keeping), or the speed of the shapes that
match. Times are of the public `fit` with compiled kernels; accuracy is on held-out rows.
"""

import argparse
import statistics
import tracemalloc
import warnings
from collections import defaultdict
from dataclasses import dataclass

import mlpack
import numpy as np
from scipy import sparse
from sklearn import datasets, linear_model
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits
from timing import duration, print_table, side_by_side

from neuronkit import Perceptron

WORDS_PER_ROW = 50


@dataclass(frozen=True)
class Shape:
    rows: int
    columns: int
    classes: int
    dtype: type = np.float64
    is_sparse: bool = False
    epochs: int = 10

    def __str__(self):
        kind = " sparse" * self.is_sparse + " float32" * (self.dtype is np.float32)
        return f"{self.rows}x{self.columns}{kind}, {self.classes} classes"

    def data(self, seed):
        """Training and held-out rows, labelled by a linear rule with noise in its sums."""
        random = np.random.default_rng(seed)
        total = self.rows + 10_000
        if self.is_sparse:
            entries = total * WORDS_PER_ROW
            words = (self.columns * random.random(entries) ** 3).astype(np.int32)
            starts = np.arange(0, entries + 1, WORDS_PER_ROW, dtype=np.int32)
            rows = sparse.csr_matrix((random.random(entries), words, starts), (total, self.columns))
            rows.sum_duplicates()
        else:
            rows = random.standard_normal((total, self.columns), self.dtype)
        sums = rows @ random.standard_normal((self.columns, self.classes), self.dtype)
        sums = (sums - sums.mean(axis=0)) / sums.std(axis=0)
        labels = (sums + 0.3 * random.standard_normal(sums.shape)).argmax(axis=1)
        return rows[: self.rows], labels[: self.rows], rows[self.rows :], labels[self.rows :]


SHAPES = [
    Shape(150, 4, 3, epochs=100),
    Shape(500_000, 20, 2),
    Shape(100_000, 200, 2),
    Shape(100_000, 200, 2, np.float32),
    Shape(20_000, 784, 10),
    Shape(50_000, 64, 26),
    Shape(100_000, 50_000, 2, is_sparse=True),
    Shape(100_000, 50_000, 20, is_sparse=True),
]


class Mlpack:
    def __init__(self, epochs):
        self.epochs = epochs

    def fit(self, rows, labels):
        fitted = mlpack.perceptron(training=rows, labels=labels, max_iterations=self.epochs)
        self.model = fitted["output_model"]

    def score(self, rows, labels):
        return np.mean(
            mlpack.perceptron(input_model=self.model, test=rows)["predictions"] == labels
        )


def compare(shape, contenders, seeds):
    """Each contender's median time, mean accuracy and last model, over a table for each seed."""
    times, accuracies = defaultdict(list), defaultdict(list)
    for seed in range(seeds):
        rows, labels, *held_out = shape.data(seed)
        models = contenders(seed)
        for model in models.values():
            if seed == 0 and isinstance(model, Perceptron):
                model.fit(rows, labels)
        fits = {
            name: lambda model=model, rows=rows, labels=labels: model.fit(rows, labels)
            for name, model in models.items()
        }
        for name, seconds in side_by_side(fits, 20 if shape.rows < 1000 else 1).items():
            times[name].append(seconds)
            accuracies[name].append(models[name].score(*held_out))
    return (
        {name: statistics.median(found) for name, found in times.items()},
        {name: f"{statistics.mean(found):.1%}" for name, found in accuracies.items()},
        models,
    )


def speed(shapes, seeds):
    gains = []

    def line(shape):
        def contenders(seed):
            equal = {"epochs": shape.epochs, "patience": None, "random_state": seed}
            models = {
                "ours": Perceptron(**equal),
                "sklearn": linear_model.Perceptron(
                    max_iter=shape.epochs, tol=None, random_state=seed
                ),
            }
            if not shape.is_sparse:
                models |= {
                    "in order": Perceptron(**equal, shuffle=False),
                    "mlpack": Mlpack(shape.epochs),
                }
            return models

        times, accuracy, models = compare(shape, contenders, seeds)
        gains.append(times["sklearn"] / times["ours"])
        cells = [shape, f"{models['ours'].n_iter_} of {shape.epochs}"]
        for own, peer in ("ours", "sklearn"), ("in order", "mlpack"):
            if peer in times:
                cells += [duration(times[own]), duration(times[peer])]
                cells += [f"{times[peer] / times[own]:.1f}×", f"{accuracy[own]} / {accuracy[peer]}"]
            else:
                cells += ["-"] * 4
        return cells

    header = ["shape", "epochs run", "shuffled", "scikit-learn", "gain", "accuracy"]
    print_table([*header, "in order", "mlpack", "gain", "accuracy"], map(line, shapes))
    print(f"\nGeometric mean over scikit-learn: {statistics.geometric_mean(gains):.1f}×")


def defaults(shapes, seeds):
    def line(shape):
        times, accuracy, _ = compare(
            shape, lambda _: {"ours": Perceptron(), "sklearn": linear_model.Perceptron()}, 1
        )
        gain = f"{times['sklearn'] / times['ours']:.1f}×"
        return [shape, *map(duration, times.values()), gain, " / ".join(accuracy.values())]

    large = [shape for shape in shapes if shape.rows > 1000]
    print_table(["at defaults", "neuronkit", "scikit-learn", "gain", "accuracy"], map(line, large))


def reading(shapes, seeds):
    """A whole shuffled fit, against reading X once in each epoch with a one-thread product."""

    def line(shape):
        rows, labels, *_ = shape.data(0)
        model, ones = Perceptron(epochs=shape.epochs, patience=None), np.ones_like(rows[0])
        model.fit(rows, labels)
        with threadpool_limits(1):
            jobs = {"fit": lambda: model.fit(rows, labels), "read": lambda: rows @ ones}
            fit, read = side_by_side(jobs, 5).values()
        return [shape, duration(fit), duration(read), f"{fit / read / model.n_iter_:.2f}×"]

    dense = [shape for shape in shapes if shape.classes == 2 and not shape.is_sparse]
    print_table(["shuffled", "fit", "reading X once", "per epoch"], map(line, dense))


def memory(shapes, seeds):
    def line(shape):
        rows, labels, *_ = shape.data(0)
        size = rows.data.nbytes + rows.indices.nbytes if shape.is_sparse else rows.nbytes
        Perceptron(epochs=1).fit(rows, labels)
        tracemalloc.start()
        Perceptron().fit(rows, labels)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return [shape, f"{size / 1e6:.0f} MB", f"{peak / 1e6:.1f} MB", f"{peak / size:.2f}"]

    large = [shape for shape in shapes if shape.rows > 1000]
    print_table(["memory", "X", "extra in fit", "copies of X"], map(line, large))


def best_so_far(rows, labels, epochs, seed):
    """The weights, at the end of any epoch, that get the most training rows right."""
    model, networks = Perceptron(average=False, random_state=seed), []
    while len(networks) < epochs and not (networks and model.converged_):
        networks.append(model.partial_fit(rows, labels).network_)
    return max(networks, key=lambda network: np.mean(network.predict(rows) == labels))


def keeping(shapes, seeds):
    def bundled(load, relabel=lambda labels: labels):
        rows, labels = load(return_X_y=True)

        def split(seed):
            parts = train_test_split(rows, relabel(labels), test_size=0.3, random_state=seed)
            return parts[0], parts[2], parts[1], parts[3]

        return split

    tables = {
        "iris": bundled(datasets.load_iris),
        "breast cancer": bundled(datasets.load_breast_cancer),
        "digits": bundled(datasets.load_digits),
        "digits, odd or even": bundled(datasets.load_digits, lambda digit: digit % 2),
        "diabetes, above 140": bundled(datasets.load_diabetes, lambda level: level > 140),
        **{str(shape): shape.data for shape in (Shape(2000, 20, 2), Shape(5000, 64, 26))},
    }

    def line(name):
        scores = []
        for seed in range(2 * seeds):
            rows, labels, new_rows, new_labels = tables[name](seed)
            models = [
                Perceptron(random_state=seed).fit(rows, labels),
                best_so_far(rows, labels, 100, seed),
                Perceptron(random_state=seed, average=False).fit(rows, labels),
            ]
            scores.append([np.mean(model.predict(new_rows) == new_labels) for model in models])
        return [name, *(f"{score:.1%}" for score in np.mean(scores, axis=0))]

    print_table(["held-out accuracy", "averaged", "best so far", "last"], map(line, tables))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filter", nargs="?", default="")
    parser.add_argument("--seeds", type=int, default=5)
    chosen = parser.parse_args()
    warnings.simplefilter("ignore")
    sections = {one.__name__: one for one in (speed, defaults, reading, memory, keeping)}
    if chosen.filter in sections:
        sections[chosen.filter](SHAPES, chosen.seeds)
    elif chosen.filter:
        speed([shape for shape in SHAPES if chosen.filter in str(shape)], chosen.seeds)
    else:
        for section in sections.values():
            section(SHAPES, chosen.seeds)
            print()


if __name__ == "__main__":
    main()
