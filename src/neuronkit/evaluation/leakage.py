"""Target leakage: finding a column that all but gives the answer away."""

import numpy as np

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.core.columns import Categories, Column
from neuronkit.core.errors import setting
from neuronkit.data.dataset import Dataset
from neuronkit.explain.text import percent

# A rule on one column is suspect when, averaged over the classes, it is right this often.
SUSPECT = 0.97
_FEWEST_ROWS, _MOST_ROWS, _ROWS_PER_CATEGORY = 20, 20_000, 5


def leakage_warnings(dataset: Dataset) -> tuple[str, ...]:
    measure = "gets {} of the rows right" if dataset.labels else "explains {} of the variance"
    return tuple(
        f'"{name}" all but gives the answer away: alone, it {measure.format(percent(share))}. '
        f"If it is not known before the outcome, leave it out with {setting('ignore', [name])}."
        for name, share in leaking_columns(dataset).items()
    )


def leaking_columns(dataset: Dataset) -> dict[str, float]:
    """Each suspect column with its rule's balanced accuracy, or for a number its correlation."""
    if len(dataset) < _FEWEST_ROWS:
        return {}
    if len(dataset) > _MOST_ROWS:
        dataset = dataset.take(_sample(dataset))
    measure = _best_rule if dataset.labels else _correlation
    found = {name: measure(column, dataset) for name, column in dataset.columns().items()}
    return {name: value for name, value in found.items() if value >= SUSPECT}


def _sample(dataset: Dataset) -> IntArray:
    """Rows at random, with a like number from each class, so that a rare one is seen."""
    random = np.random.default_rng(0)
    if not dataset.labels:
        return random.choice(len(dataset), _MOST_ROWS, replace=False)
    each = _MOST_ROWS / len(dataset.labels) / np.bincount(dataset.answers).clip(1)
    return np.flatnonzero(random.random(len(dataset)) < each[dataset.answers])


def _best_rule(column: Column, dataset: Dataset) -> float:
    size = len(dataset.labels)
    cells = column.codes if isinstance(column, Categories) else column
    values, codes = np.unique(cells, return_inverse=True)
    counts = np.bincount(codes * size + dataset.answers, minlength=len(values) * size).reshape(
        -1, size
    )
    shares = counts / counts.sum(axis=0).clip(1)
    # A class per value proves nothing when values are so many that each class could have its own.
    few = len(values) <= max(size, counts.sum(axis=0).min() / _ROWS_PER_CATEGORY)
    by_value = shares.max(axis=1).sum() / size if few else 0.0
    if isinstance(column, Categories) or size > 2:
        return float(by_value)
    return float(max(by_value, _best_cut(shares, has_blank=bool(np.isnan(values[-1])))))


def _best_cut(shares: FloatArray, has_blank: bool) -> float:
    lead = shares[:, 1] - shares[:, 0]
    below = np.append(0, lead[: len(lead) - has_blank].cumsum())
    return float(1 + max(abs(below).max(), abs(below + has_blank * lead[-1]).max())) / 2


def _correlation(column: Column, dataset: Dataset) -> float:
    if isinstance(column, Categories) or np.isnan(column).mean() > 0.5:
        return 0.0
    given = ~np.isnan(column)
    with np.errstate(all="ignore"):
        return float(np.corrcoef(column[given], dataset.answers[given])[0, 1] ** 2)
