"""Scorecards against optbinning and imodels: test AUC, fit time, first fit, and scale.

    python benchmarks/scorecard.py TABLES [quality|other-folds|speed|first-fit|scale] [TABLE ...]

TABLES is a folder of CSV files with an index.json that gives each one's target, positive class
and number-coded category columns. `quality` and `scale` need no peer; `quality` quotes the peers'
figures from the index. For the rest, run `make peers` and use .venv-peers/bin/python. The first
`speed` waits some minutes for imodels to compile; `first-fit` always does, so it runs only by
name, as does `other-folds`, which refits optbinning with fold seeds 0 to 5.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from timing import duration, print_table, side_by_side

from neuronkit import ScorecardClassifier

FIVE_COLUMNS = {"max_columns": 5}
FIVE_ITEMS = {"max_columns": None, "max_items": 5}


def load_tables(folder, wanted):
    for name, facts in json.loads((folder / "index.json").read_text()).items():
        if wanted and name not in wanted:
            continue
        frame = pd.read_csv(folder / f"{name}.csv", na_values=["?"], skipinitialspace=True)
        answers = (frame.pop(facts["target"]).astype(str) == facts["positive"]).to_numpy(int)
        for column in facts["categorical"]:
            frame[column] = frame[column].map("code {}".format, na_action="ignore")
        yield name, frame, answers, facts["peers"]


def folds(answers, seed=0):
    return StratifiedKFold(5, shuffle=True, random_state=seed).split(answers, answers)


def quality(tables):
    def validate(frame, answers, **settings):
        for train, test in folds(answers):
            model = ScorecardClassifier(**settings).fit(frame.iloc[train], answers[train])
            risks = model.predict_proba(frame.iloc[test])[:, 1]
            yield roc_auc_score(answers[test], risks), np.count_nonzero(model.coef_)

    def rows():
        figures = []
        for name, frame, answers, peers in tables:
            (auc, lines), (five, _), (small, _) = (
                np.mean(list(validate(frame, answers, **settings)), axis=0)
                for settings in ({}, FIVE_COLUMNS, FIVE_ITEMS)
            )
            figures.append([auc, five, peers["optbinning_auc"], small, peers["imodels_auc"], lines])
            yield name, *(f"{figure:.4f}" for figure in figures[-1][:5]), f"{lines:.1f}"
        means = np.mean(figures, axis=0)
        yield "mean", *(f"{figure:.4f}" for figure in means[:5]), f"{means[5]:.1f}"

    header = ["Default", "5 columns", "optbinning", "5 items", "imodels", "Scoring lines"]
    print_table(["Test AUC", *header], rows())


def fit_optbinning(frame, answers):
    from optbinning import BinningProcess, Scorecard

    top_five = {"iv": {"strategy": "highest", "top": 5}}
    process = BinningProcess(list(frame), selection_criteria=top_five)
    return Scorecard(process, LogisticRegression()).fit(frame, answers)


def other_folds(tables):
    """The same protocol with other seeds shows how much of a difference is the luck of a split."""
    tables = list(tables)

    def mean_auc(fit, seed):
        areas = []
        for _, frame, answers, _ in tables:
            for train, test in folds(answers, seed):
                risks = fit(frame.iloc[train], answers[train]).predict_proba(frame.iloc[test])
                areas.append(roc_auc_score(answers[test], risks[:, 1]))
        return f"{np.mean(areas):.4f}"

    fits = (ScorecardClassifier().fit, ScorecardClassifier(**FIVE_COLUMNS).fit, fit_optbinning)
    rows = ([seed, *(mean_auc(fit, seed) for fit in fits)] for seed in range(6))
    print_table(["Seed of the folds", "Default", "5 columns", "optbinning"], rows)


def fit_imodels(frame, answers):
    from imodels import FastRiskScoreClassifier

    FastRiskScoreClassifier(k=5, max_points=5).fit(frame, answers)


def speed(tables):
    def rows():
        ratios = []
        for name, frame, answers, _ in tables:
            train, _ = next(folds(answers))
            data = frame.iloc[train], answers[train]
            slow = {"ours": ScorecardClassifier().fit, "peer": fit_optbinning}
            quick = {"ours": ScorecardClassifier(**FIVE_ITEMS).fit, "peer": fit_imodels}
            cells, ratio = [], []
            for fits, rounds in ((slow, 3), (quick, 7)):
                best = side_by_side({who: partial(fit, *data) for who, fit in fits.items()}, rounds)
                ratio.append(best["peer"] / best["ours"])
                cells += [duration(best["ours"]), duration(best["peer"]), f"{ratio[-1]:.1f}×"]
            ratios.append(ratio)
            yield name, *cells
        default, small = np.exp(np.log(ratios).mean(axis=0))
        yield "geometric mean", "", "", f"{default:.1f}×", "", "", f"{small:.1f}×"

    print_table(["Fit", "Default", "optbinning", "Ratio", "5 items", "imodels", "Ratio"], rows())


def first_fit(_tables):
    fits = {
        "neuronkit": "from neuronkit import ScorecardClassifier as Model",
        "imodels": "from imodels import FastRiskScoreClassifier as Model",
    }
    job = "from sklearn import datasets; Model().fit(*datasets.load_breast_cancer(return_X_y=True))"

    def rows():
        for name, start in fits.items():
            with tempfile.TemporaryDirectory() as cache:
                began = time.perf_counter()
                command = [sys.executable, "-c", f"{start}; {job}"]
                subprocess.run(command, env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True)
                yield name, duration(time.perf_counter() - began)

    print_table(["First fit", "Whole process"], rows())


def scale(_tables):
    random = np.random.default_rng(0)
    matrix = random.standard_normal((1_000_000, 50))
    answers = matrix[:, :8] @ np.linspace(1, 0.2, 8) + random.logistic(size=len(matrix)) > 1

    def rows():
        ScorecardClassifier().fit(matrix[:1000], answers[:1000])
        tables = {f"{size:,}": matrix[:size] for size in (10_000, 100_000, 1_000_000)}
        tables["1,000,000, float32"] = matrix.astype(np.float32)
        for name, table in tables.items():
            size = len(table)
            fit = partial(ScorecardClassifier().fit, table, answers[:size])
            seconds = side_by_side({"fit": fit}, rounds=1)["fit"]
            tracemalloc.start()
            fit()
            peak = tracemalloc.get_traced_memory()[1] / table.nbytes
            tracemalloc.stop()
            yield (
                name,
                duration(seconds),
                duration(seconds / size * 1000),
                f"{1 + peak:.2f}×",
            )

    print_table(["Rows of 50 columns", "Fit", "Per 1,000 rows", "Peak memory ÷ table"], rows())


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {"quality": quality, "speed": speed, "scale": scale, "first-fit": first_fit}
    parts["other-folds"] = other_folds
    folder, *words = sys.argv[1:] or sys.exit(__doc__)
    names = [word for word in words if word not in parts]
    for part in [word for word in words if word in parts] or ["quality", "speed", "scale"]:
        parts[part](load_tables(Path(folder), names))
        print()
