"""MLP training beside scikit-learn and a plain PyTorch loop: python benchmarks/mlp.py [FILTER]

All three get the same float32 rows, layers, batch size, epochs and Adam rate, and every core.
The peers' rows are standardised beforehand, off the clock; neuronkit's scaling is on it.
The 64-input shape is scikit-learn's digits. The other data is generated.
"""

import statistics
import sys
import tracemalloc
import warnings
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from sklearn import datasets, neural_network
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import StandardScaler
from timing import duration, print_table, side_by_side

from neuronkit import MLPClassifier

BATCH_SIZE, LEARNING_RATE, ROUNDS = 200, 0.001, 3


class Shape(NamedTuple):
    rows: int
    inputs: int
    hidden: int
    classes: int
    epochs: int

    def __str__(self):
        return f"{self.rows:,}×{self.inputs}→{self.hidden}→{self.classes}"


SHAPES = [
    Shape(400, 2, 8, 2, epochs=500),
    Shape(1_800, 64, 100, 10, epochs=50),
    Shape(40_000, 30, 32, 2, epochs=10),
    Shape(10_000, 784, 100, 10, epochs=10),
]


def make_data(shape):
    """Training rows and answers, then held-out ones."""
    random = np.random.default_rng(0)
    total = shape.rows + 5000
    if shape.inputs == 2:
        rows, answers = datasets.make_moons(total, noise=0.2, random_state=0)
    elif shape.inputs == 64:
        rows, answers = datasets.load_digits(return_X_y=True)
        order = random.permutation(len(rows))
        # Digits has 1,797 rows in all, so some training rows repeat to fill the shape.
        order = np.concatenate([np.resize(order[600:], shape.rows), order[:600]])
        rows, answers = rows[order], answers[order]
    else:
        causes, answers = datasets.make_classification(
            total, 20, n_informative=15, n_classes=shape.classes, class_sep=1.5, random_state=0
        )
        mixing = random.normal(size=(20, shape.inputs))
        rows = causes @ mixing + 3 * random.normal(size=(total, shape.inputs))
    rows = rows.astype(np.float32)
    return rows[: shape.rows], answers[: shape.rows], rows[shape.rows :], answers[shape.rows :]


def fit_neuronkit(shape, rows, answers, seed):
    model = MLPClassifier(
        (shape.hidden,),
        learning_rate=LEARNING_RATE,
        epochs=shape.epochs,
        batch_size=BATCH_SIZE,
        random_state=seed,
    )
    return model.fit(rows, answers).predict


def fit_sklearn(shape, rows, answers, seed):
    model = neural_network.MLPClassifier(
        (shape.hidden,),
        learning_rate_init=LEARNING_RATE,
        max_iter=shape.epochs,
        n_iter_no_change=shape.epochs,
        batch_size=BATCH_SIZE,
        random_state=seed,
    )
    return model.fit(rows, answers).predict


def fit_torch(shape, rows, answers, seed):
    torch.manual_seed(seed)
    model = torch.nn.Sequential(
        torch.nn.Linear(shape.inputs, shape.hidden),
        torch.nn.ReLU(),
        torch.nn.Linear(shape.hidden, shape.classes),
    )
    optimizer = torch.optim.Adam(model.parameters(), LEARNING_RATE)
    inputs, targets = torch.from_numpy(rows), torch.from_numpy(answers)
    for _ in range(shape.epochs):
        for batch in torch.randperm(len(rows)).split(BATCH_SIZE):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(model(inputs[batch]), targets[batch]).backward()
            optimizer.step()
    return lambda held_out: model(torch.from_numpy(held_out)).argmax(dim=1).numpy()


def measure(shape, speedups):
    raw, answers, raw_held_out, truth = make_data(shape)
    scaler = StandardScaler().fit(raw)
    scaled = scaler.transform(raw), scaler.transform(raw_held_out)
    contenders = {
        "neuronkit": (fit_neuronkit, raw, raw_held_out),
        "sklearn": (fit_sklearn, *scaled),
        "torch": (fit_torch, *scaled),
    }
    predictors = {name: [] for name in contenders}

    def fit_next_seed(name):
        fit, rows, _ = contenders[name]
        predictors[name].append(fit(shape, rows, answers, seed=len(predictors[name])))

    for fit, rows, _ in contenders.values():
        fit(shape._replace(epochs=1), rows, answers, seed=0)
    seconds = side_by_side({name: partial(fit_next_seed, name) for name in contenders}, ROUNDS)
    accuracies = [
        np.mean([predict(held_out) == truth for predict in predictors[name]])
        for name, (_, _, held_out) in contenders.items()
    ]
    tracemalloc.start()
    fit_neuronkit(shape._replace(epochs=2), raw, answers, seed=0)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    ours, *peers = seconds.values()
    speedups.append(seconds["sklearn"] / ours)
    return (
        shape,
        shape.epochs,
        *map(duration, seconds.values()),
        f"{min(peers) / ours:.1f}×",
        f"{speedups[-1]:.1f}×",
        " / ".join(f"{accuracy:.1%}" for accuracy in accuracies),
        f"{peak / 1e6:.2g} MB / {raw.nbytes / 1e6:.2g} MB",
    )


def main(wanted=""):
    warnings.simplefilter("ignore", ConvergenceWarning)
    speedups = []
    times = ["neuronkit", "scikit-learn", "PyTorch", "vs faster peer", "vs scikit-learn"]
    print_table(
        ["Shape", "Epochs", *times, "Held-out accuracy, same order", "Extra memory / X"],
        (measure(shape, speedups) for shape in SHAPES if wanted in str(shape)),
    )
    print(f"\nGeometric mean against scikit-learn: {statistics.geometric_mean(speedups):.1f}×")


if __name__ == "__main__":
    main(*sys.argv[1:])
