"""Rates and AUC with 95% intervals that allow for row weights and for grouped rows.

Every estimate comes with each row's influence value. These add up within a group, and their
squares give the sandwich variance; for the AUC it is DeLong's (DeLong, DeLong and Clarke-Pearson,
1988). The interval is Wilson's (1927), for the number of independent rows with that variance.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray

Z_95 = 1.959963984540054


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Sample:
    """The rows' weights. Rows of one group are not independent of each other.

    With `counts`, an entry stands for that many like rows, and its weight is their total.
    """

    weights: FloatArray
    groups: IntArray | None = None
    counts: FloatArray | None = None

    def __getitem__(self, rows: BoolArray | slice) -> "Sample":
        groups = None if self.groups is None else self.groups[rows]
        return Sample(
            self.weights[rows], groups, None if self.counts is None else self.counts[rows]
        )

    @property
    def n_rows(self) -> float:
        return len(self.weights) if self.counts is None else float(self.counts.sum())

    @property
    def independent_rows(self) -> float:
        return 1 / self.variance(self.weights / self.weights.sum())

    @cached_property
    def _members(self) -> IntArray:
        assert self.groups is not None
        return np.unique(self.groups, return_inverse=True)[1]

    def variance(self, influence_values: FloatArray) -> float:
        if self.groups is not None:
            return float((np.bincount(self._members, influence_values) ** 2).sum())
        return float((influence_values**2 / (1 if self.counts is None else self.counts)).sum())


@dataclass(frozen=True)
class Curve:
    """The ROC curve's corners, from (0, 0) to (1, 1)."""

    false_positive_rates: tuple[float, ...]
    true_positive_rates: tuple[float, ...]


def rate(holds: BoolArray, sample: Sample) -> Estimate | None:
    """The weighted share of rows that hold, or None where there are no rows."""
    total = sample.weights.sum()
    if not total:
        return None
    value = float(sample.weights[holds].sum() / total)
    variance = sample.variance(sample.weights * (holds - value) / total)
    rows = _equivalent_rows(value, variance) or sample.independent_rows
    return _wilson(value, min(rows, sample.n_rows))


def auc(
    scores: FloatArray, positive: BoolArray, sample: Sample, folds: IntArray | None = None
) -> Estimate | None:
    """The chance that a positive row outscores a negative one, as a mean over the folds.

    Scores are compared only within a fold, since each fold's model has its own scale.
    """
    influence_values, values, weights = np.zeros(len(scores)), [], sample.weights
    for rows in [slice(None)] if folds is None else [folds == fold for fold in np.unique(folds)]:
        if weights[rows][positive[rows]].any() and weights[rows][~positive[rows]].any():
            value, influence_values[rows] = _auc_and_influence(
                scores[rows], positive[rows], weights[rows]
            )
            values.append(value)
    if not values:
        return None
    mean = float(np.mean(values))
    rarer = min(sample[positive].independent_rows, sample[~positive].independent_rows)
    # The influence values of a few groups can cancel by luck, but groups never add information.
    variance = max(
        one.variance(influence_values / len(values))
        for one in (sample, replace(sample, groups=None))
    )
    return _wilson(mean, _equivalent_rows(mean, variance) or rarer)


def roc(scores: FloatArray, positive: BoolArray, weights: FloatArray, most: int = 200) -> Curve:
    _, positives, negatives = weight_by_score(scores, positive, weights)
    false, true = (
        np.append(0, side[::-1].cumsum()) / side.sum() for side in (negatives, positives)
    )
    spaced = np.searchsorted(false + true, np.linspace(0, 2, most)[:-1])
    keep = np.unique([*spaced, len(true) - 1]) if len(true) > most else slice(None)
    return Curve(tuple(false[keep].tolist()), tuple(true[keep].tolist()))


def weight_by_score(
    scores: FloatArray, positive: BoolArray, weights: FloatArray
) -> tuple[IntArray, FloatArray, FloatArray]:
    """Each row's rank among the distinct scores, and the positive and negative weight at each."""
    _, ranks = np.unique(scores, return_inverse=True)
    positives, negatives = (np.bincount(ranks, weights * side) for side in (positive, ~positive))
    return ranks, positives.astype(np.float64), negatives.astype(np.float64)


def _auc_and_influence(
    scores: FloatArray, positive: BoolArray, weights: FloatArray
) -> tuple[float, FloatArray]:
    ranks, positives, negatives = weight_by_score(scores, positive, weights)
    beats = (negatives.cumsum() - negatives / 2) / negatives.sum()
    beaten_by = 1 - (positives.cumsum() - positives / 2) / positives.sum()
    value = min(1.0, float(positives @ beats / positives.sum()))
    placement = np.where(positive, beats[ranks], beaten_by[ranks])
    return value, weights * (placement - value) / np.where(
        positive, positives.sum(), negatives.sum()
    )


def _equivalent_rows(value: float, variance: float) -> float:
    """0 where there is no spread to measure, as when every row is right."""
    return value * (1 - value) / variance if variance > 1e-24 else 0.0


def _wilson(value: float, rows: float) -> Estimate:
    pad = Z_95**2 / rows
    centre = (value + pad / 2) / (1 + pad)
    half = np.sqrt(pad * value * (1 - value) + pad**2 / 4) / (1 + pad)
    low, high = max(0.0, float(centre - half)), min(1.0, float(centre + half))
    return Estimate(value, min(low, value), max(high, value))
