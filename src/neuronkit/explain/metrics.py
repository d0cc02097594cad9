"""Rates and AUC with 95% intervals that allow for row weights and for grouped rows.

Every estimate comes with each row's pull on it. Pulls add up within a group, and their squares
give the variance. The interval is Wilson's, for the number of independent rows that would
have that variance.
"""

from dataclasses import dataclass

import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray

Z_95 = 1.959963984540054


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Curve:
    """The ROC curve's corners, from (0, 0) to (1, 1)."""

    false_positive_rates: tuple[float, ...]
    true_positive_rates: tuple[float, ...]


def rate(holds: BoolArray, weights: FloatArray, groups: IntArray | None = None) -> Estimate | None:
    """The weighted share of rows that hold, or None where there are no rows."""
    total = weights.sum()
    if not total:
        return None
    value = float(weights[holds].sum() / total)
    most_rows = total**2 / (_by_group(weights, groups) ** 2).sum()
    pulls = weights * (holds - value) / total
    return _wilson(value, pulls, groups, fallback_rows=most_rows, most_rows=len(holds))


def auc(
    scores: FloatArray,
    positive: BoolArray,
    weights: FloatArray,
    groups: IntArray | None = None,
    folds: IntArray | None = None,
) -> Estimate | None:
    """The chance that a positive row outscores a negative one, as a mean over the folds.

    Scores are compared only within a fold, since each fold's model has its own scale.
    """
    pulls, values = np.zeros(len(scores)), []
    for rows in [slice(None)] if folds is None else [folds == fold for fold in np.unique(folds)]:
        if weights[rows][positive[rows]].any() and weights[rows][~positive[rows]].any():
            value, pulls[rows] = _auc_and_pulls(scores[rows], positive[rows], weights[rows])
            values.append(value)
    if not values:
        return None
    rarer = min(
        int(np.count_nonzero(_by_group(weights * side, groups))) for side in (positive, ~positive)
    )
    return _wilson(
        float(np.mean(values)), pulls / len(values), groups, fallback_rows=rarer, most_rows=np.inf
    )


def roc(scores: FloatArray, positive: BoolArray, weights: FloatArray, most: int = 200) -> Curve:
    _, positives, negatives = weight_by_score(scores, positive, weights)
    keep = np.unique(np.linspace(0, len(positives), most).round().astype(int))
    false, true = (
        np.append(0, side[::-1].cumsum()) / side.sum() for side in (negatives, positives)
    )
    return Curve(tuple(false[keep].tolist()), tuple(true[keep].tolist()))


def weight_by_score(
    scores: FloatArray, positive: BoolArray, weights: FloatArray
) -> tuple[IntArray, FloatArray, FloatArray]:
    """Each row's rank among the distinct scores, and the positive and negative weight at each."""
    _, ranks = np.unique(scores, return_inverse=True)
    positives, negatives = (np.bincount(ranks, weights * side) for side in (positive, ~positive))
    return ranks, positives.astype(np.float64), negatives.astype(np.float64)


def _auc_and_pulls(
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


def _by_group(values: FloatArray, groups: IntArray | None) -> FloatArray:
    return values if groups is None else np.bincount(groups, values).astype(np.float64)


def _wilson(
    value: float, pulls: FloatArray, groups: IntArray | None, fallback_rows: float, most_rows: float
) -> Estimate:
    variance = float((_by_group(pulls, groups) ** 2).sum())
    # With no spread to measure, as when every row is right, the count of rows has to serve.
    rows = min(value * (1 - value) / variance, most_rows) if variance > 1e-24 else fallback_rows
    pad = Z_95**2 / rows
    centre = (value + pad / 2) / (1 + pad)
    half = np.sqrt(pad * value * (1 - value) + pad**2 / 4) / (1 + pad)
    low, high = max(0.0, float(centre - half)), min(1.0, float(centre + half))
    return Estimate(value, min(low, value), max(high, value))
