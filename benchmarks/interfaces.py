"""Whole commands beside a pandas and scikit-learn script, and prediction beside scikit-learn's.

Usage: python benchmarks/interfaces.py [commands|first_fit|prediction]

The data is invented. `first_fit` starts each model with an empty Numba cache. With BASELINE set to
the src folder of another version, it times that too.
"""

import os
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import linear_model, neural_network
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from timing import duration, print_table, side_by_side

import neuronkit

# What a user would write in place of `fit`: read, encode, cross-validate, fit and save.
SCRIPT = """
import joblib, pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

X = pd.read_csv("table.csv")
y = X.pop("y")
columns = make_column_transformer(
    (StandardScaler(), make_column_selector(dtype_include="number")),
    remainder=OneHotEncoder(handle_unknown="ignore"),
)
model = make_pipeline(columns, LogisticRegression())
print(cross_validate(model, X, y, scoring=["roc_auc", "accuracy"]))
joblib.dump(model.fit(X, y), "model.joblib")
"""


def mixed_table(rows, categories=6):
    random = np.random.default_rng(1)
    numbers, codes = random.normal(size=(rows, 8)), random.integers(0, categories, (rows, 4))
    signal = numbers @ random.normal(size=8) + random.normal(size=categories)[codes].sum(axis=1)
    table = pd.DataFrame((50 + 10 * numbers).round(1)).add_prefix("measure_")
    names = np.array([f"kind {code}" for code in range(categories)])
    table = table.join(pd.DataFrame(names[codes]).add_prefix("group_"))
    return table, np.where(signal + random.logistic(size=rows) > np.median(signal), "yes", "no")


def commands():
    command = str(Path(sys.executable).with_name("neuronkit"))
    fit = "fit table.csv --target y"
    lines = [
        f"{fit} -o card.json",
        *(f"{fit} --model {model}" for model in ("checklist", "mp-neuron", "perceptron", "mlp")),
        "--help",
        "show card.json",
        "predict card.json table.csv",
        "evaluate card.json table.csv",
        "export card.json --to sql",
    ]
    with tempfile.TemporaryDirectory() as folder:
        table, answers = mixed_table(600)
        table.assign(y=answers).to_csv(Path(folder, "table.csv"), index=False)
        run = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
        contenders = {line: partial(run, [command, *line.split()]) for line in lines}
        times = side_by_side(
            {**contenders, "script": partial(run, [sys.executable, "-c", SCRIPT])}, 5
        )
    print_table(
        ["600 rows × 12 columns", "Time", "Share of the script's"],
        (
            [f"`{name}`", duration(seconds), f"{seconds / times['script']:.2f}"]
            for name, seconds in times.items()
        ),
    )


def first_fit():
    command = [Path(sys.executable).with_name("neuronkit"), "fit", "table.csv", "--target", "y"]
    versions = {"Now": {}}
    if baseline := os.environ.get("BASELINE"):
        versions["Baseline"] = {"PYTHONPATH": baseline}

    def fit(model, folder, variables):
        variables = os.environ | variables | {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=folder)}
        line = [*command, "--model", model]
        subprocess.run(line, cwd=folder, env=variables, check=True, capture_output=True)

    def cells(model, folder):
        fits = {name: partial(fit, model, folder, own) for name, own in versions.items()}
        return map(duration, side_by_side(fits).values())

    with tempfile.TemporaryDirectory() as folder:
        table, answers = mixed_table(600)
        table.assign(y=answers).to_csv(Path(folder, "table.csv"), index=False)
        models = ("scorecard", "checklist", "perceptron", "mlp")
        print_table(["First `fit`", *versions], ([one, *cells(one, folder)] for one in models))


def model_pairs():
    """Each case's name, our model, scikit-learn's, and the rows to predict."""
    random = np.random.default_rng(2)
    shapes = [(1_000_000, 20, 2), (50_000, 300, 10)]
    for dtype, (rows, width, classes) in product(("float64", "float32"), shapes):
        X = random.normal(size=(rows, width)).astype(dtype)
        y = (X[:2000] @ random.normal(size=(width, classes))).argmax(axis=1)
        pairs = {
            "perceptron": (neuronkit.Perceptron(epochs=5), linear_model.Perceptron(max_iter=5)),
            "MLP": (
                neuronkit.MLPClassifier((32,), epochs=5),
                neural_network.MLPClassifier((32,), max_iter=5),
            ),
        }
        for name, pair in pairs.items():
            shape = f"{rows:,} × {width} {dtype}, {classes} classes"
            yield f"{name}, {shape}", *(model.fit(X[:2000], y) for model in pair), X
    for categories in (6, 200):
        table, answers = mixed_table(300_000, categories)
        columns = make_column_transformer(
            (StandardScaler(), make_column_selector(dtype_include="number")),
            remainder=OneHotEncoder(handle_unknown="ignore"),
        )
        peer = make_pipeline(columns, linear_model.LogisticRegression())
        for name, ours in {
            "scorecard": neuronkit.ScorecardClassifier(),
            "perceptron": neuronkit.Perceptron(),
        }.items():
            fitted = (model.fit(table[:5000], answers[:5000]) for model in (ours, peer))
            yield f"{name}, frame of 300,000 × 12, {categories} categories", *fitted, table


def prediction_row(name, ours, peer, rows):
    cells = [name]
    for batch, rounds in ((rows, 5), (rows[:1], 200)):
        times = side_by_side(
            {"ours": partial(ours.predict, batch), "peer": partial(peer.predict, batch)}, rounds
        )
        cells += [duration(times["ours"]), f"{times['peer'] / times['ours']:.1f}×"]
    return cells


def prediction():
    warnings.simplefilter("ignore")
    print_table(
        ["`predict`", "All rows", "× scikit-learn", "One row", "× scikit-learn"],
        (prediction_row(*case) for case in model_pairs()),
    )


if __name__ == "__main__":
    for part in (commands, first_fit, prediction):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
            print()
