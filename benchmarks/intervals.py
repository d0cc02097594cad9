"""How often the held-out 95% interval holds the fitted model's AUC on fresh rows.

Usage: python benchmarks/intervals.py [FOLDER] [--fits N]

The simulated tables are invented. FOLDER holds large real tables and an index.json that names
each one's target; a subsample is then fitted, and the rest of the table is fresh. "Plain" is the
same interval without the allowance for the covariance of the folds.
"""

import argparse
import json
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from timing import print_table

from neuronkit.data.dataset import Dataset
from neuronkit.data.preparing import Roles, prepare
from neuronkit.data.targets import ClassTarget
from neuronkit.evaluation.metrics import auc
from neuronkit.evaluation.results import predictions_of
from neuronkit.evaluation.validation import cross_validate
from neuronkit.learn.registry import find_learner
from neuronkit.tables.reading import read_table

FRESH_ROWS = 10_000
LEAST_REAL_ROWS = 6000
# The model, the rows, the columns, the strength of the six real effects, and the mean log odds.
SIMULATED = {
    "noise": ("scorecard", 250, 12, 0.0, 0.0),
    "weak effects": ("scorecard", 250, 12, 0.35, 0.0),
    "strong effects": ("scorecard", 120, 8, 1.2, 0.0),
    "rare outcome": ("scorecard", 800, 12, 0.7, -3.5),
    "large table": ("scorecard", 2000, 12, 0.7, -1.0),
    "perceptron": ("perceptron", 250, 12, 0.5, 0.0),
}


def simulated(columns, strength, intercept, rows, random):
    X = random.normal(size=(columns, rows)) + random.normal(size=rows) / 2
    effects = X[0] + 2 * (X[1] > 0.5) + abs(X[2]) - 1 - 0.7 * X[3] + 0.5 * X[4] + 0.3 * X[5]
    answers = intercept + strength * effects + random.logistic(size=rows) > 0
    data = {f"x{at}": column for at, column in enumerate(X)}
    return Dataset(data, answers.astype(np.intp), ClassTarget((0, 1)))


def subsampled(dataset, rows, random):
    return dataset.take(random.permutation(len(dataset))[:rows])


def one_fit(model, draw, rows, seed):
    """Whether each interval covers, its width, and the estimate's error."""
    everyone = draw(rows + FRESH_ROWS, np.random.default_rng([seed, rows]))
    own, fresh = (everyone.take(part) for part in np.split(np.arange(len(everyone)), [rows]))
    learner = find_learner(model).configured({}, seed)
    later = predictions_of(learner.learn(own).network, fresh).usable()
    truth = auc(later.scores, later.truth == 1, later.sample).value
    found = cross_validate(learner, own, seed)
    held, area = found.predictions.usable(), found.held_out.auc
    plain = auc(held.scores, held.truth == 1, replace(held.sample, inflation=1.0), held.folds)
    covers = [one.low <= truth <= one.high for one in (area, plain)]
    return *covers, area.high - area.low, abs(area.value - truth)


def table_row(name, model, draw, rows, fits):
    found = np.array([one_fit(model, draw, rows, seed) for seed in range(fits)])
    covered, plain, width, _ = found.mean(axis=0)
    needed = 2 * np.quantile(found[:, 3], 0.95)
    return name, f"{rows:,}", f"{covered:.1%}", f"{plain:.1%}", f"{width:.3f}", f"{needed:.3f}"


def cases(folder):
    if folder is None:
        for name, (model, rows, *design) in SIMULATED.items():
            yield name, model, partial(simulated, *design), rows
        return
    for name, entry in json.loads((folder / "index.json").read_text()).items():
        if entry["rows"] >= LEAST_REAL_ROWS:
            dataset = prepare(read_table(folder / f"{name}.csv"), Roles(entry["target"])).dataset
            for rows in (100, 300, 1000):
                yield name, "scorecard", partial(subsampled, dataset), rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--fits", type=int, default=200)
    asked = parser.parse_args()
    print_table(
        ["Table", "Rows", "Coverage", "Plain", "Mean width", "Fixed width that would cover 95%"],
        (table_row(*case, asked.fits) for case in cases(asked.folder)),
    )
