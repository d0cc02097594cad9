"""How often a minimum sensitivity or specificity holds on fresh rows, and by how much.

    python benchmarks/minimums.py [scorecard|checklist]

Each fit is to a new simulated table: 4 to 16 correlated columns, a true AUC of about 0.65 to 0.9,
and one to five rows of the other class for each row of the class that the minimum is about.
"""

import sys
import warnings

import numpy as np
from timing import print_table

from neuronkit import ChecklistClassifier, ScorecardClassifier

FITS, FRESH_ROWS = 200, 5000
# The work limit is that of a validation fold, which cuts short the proof and not the list.
MODELS = {
    "scorecard": ScorecardClassifier,
    "checklist": lambda **settings: ChecklistClassifier(work_limit=1e8, **settings),
}
CASES = [
    ("sensitivity", 0.9, 50),
    ("sensitivity", 0.9, 200),
    ("sensitivity", 0.9, 1000),
    ("sensitivity", 0.8, 200),
    ("sensitivity", 0.95, 200),
    ("specificity", 0.9, 200),
]


def fresh_result(model, measure, wanted, cases, seed):
    random = np.random.default_rng(seed)
    n_columns, label = random.integers(4, 17), int(measure == "sensitivity")
    shifts = random.uniform(0.5, 1.3) * random.uniform(0.5, 0.85) ** np.arange(n_columns)
    shifts *= random.choice([-1, 1], n_columns)

    def draw(answers):
        values = 0.9 * random.normal(size=(len(answers), n_columns))
        values += 0.4 * random.normal(size=(len(answers), 1)) + np.outer(answers, shifts)
        values[:, 1::3] = values[:, 1::3] > 0.5
        return (10 * values).round()

    answers = np.repeat([label, 1 - label], [cases, int(cases * random.uniform(1, 5))])
    fitted = model(positive=1, **{f"min_{measure}": wanted}).fit(draw(answers), answers)
    return np.mean(fitted.predict(draw(np.full(FRESH_ROWS, label))) == label)


def rows(names):
    for name in names:
        for case in CASES:
            excess = np.array([fresh_result(MODELS[name], *case, seed) for seed in range(FITS)])
            excess -= case[1]
            yield name, *case, f"{np.mean(excess >= 0):.0%}", f"{100 * excess.mean():.1f}"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    header = ["Model", "Minimum", "Of", "Rows of that class", "Met", "Mean excess, points"]
    print_table(header, rows(sys.argv[1:] or MODELS))
