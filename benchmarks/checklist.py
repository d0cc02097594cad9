"""Checklists of up to five items: time to a proof, and test accuracy.

    python benchmarks/checklist.py TABLES [proof|accuracy] [TABLE ...]

TABLES is the folder that benchmarks/scorecard.py takes. The accuracy of imodels with unit points
is quoted from its index.
"""

import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from scorecard import folds, load_tables
from timing import duration, print_table, side_by_side

from neuronkit import ChecklistClassifier


def proof(tables):
    def rows():
        ChecklistClassifier().fit([[0], [1]], [0, 1])
        for name, frame, answers, _ in tables:
            model = ChecklistClassifier()
            seconds = side_by_side({"fit": partial(model.fit, frame, answers)}, rounds=1)["fit"]
            result = "proven" if model.optimal_ else f"gap {model.gap_:.0%}"
            yield name, len(model.candidates_), f"{model.cost_:.0f}", result, duration(seconds)

    print_table(["Whole table", "Candidate items", "Errors", "Optimal", "Fit"], rows())


def accuracy(tables):
    def validate(frame, answers):
        for train, test in folds(answers):
            model = ChecklistClassifier().fit(frame.iloc[train], answers[train])
            yield model.score(frame.iloc[test], answers[test])

    def rows():
        figures = []
        for name, frame, answers, peers in tables:
            figures.append([np.mean([*validate(frame, answers)]), peers["imodels_unit_accuracy"]])
            yield name, *(f"{figure:.4f}" for figure in figures[-1])
        yield "mean", *(f"{figure:.4f}" for figure in np.mean(figures, axis=0))

    print_table(["Test accuracy", "Checklist", "imodels, unit points"], rows())


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {"proof": proof, "accuracy": accuracy}
    folder, *words = sys.argv[1:] or sys.exit(__doc__)
    names = [word for word in words if word not in parts]
    for part in [word for word in words if word in parts] or parts:
        parts[part](load_tables(Path(folder), names))
        print()
