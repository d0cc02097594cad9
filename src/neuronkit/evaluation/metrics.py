"""Statistics with 95% intervals that allow for row weights, tallies and grouped rows.

Every estimate comes with each row's influence value. These add up within a group, and their
squares give the sandwich variance; for the AUC it is DeLong's (DeLong, DeLong and Clarke-Pearson,
1988). A share's interval is Wilson's (1927), for the number of independent rows with that variance.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray

Z_95 = 1.959963984540054
# A risk of exactly 0 or 1 has no log odds.
_LEAST_RISK = 1e-12
_NEWTON_STEPS = 50


@dataclass(frozen=True)
class Estimate:
    """A figure with its uncertainty.

    Attributes
    ----------
    value, low, high : float
        The figure, and the ends of its 95% interval.

    Examples
    --------
    >>> Estimate(0.8, 0.7, 0.9).low > 0.5
    True
    """

    value: float
    low: float
    high: float


class Influenced(NamedTuple):
    """A figure, and each row's influence value: its share of the figure's sampling error."""

    value: float
    influence: FloatArray


@dataclass(frozen=True)
class Sample:
    """How much each entry counts, and how far the entries are independent.

    Attributes
    ----------
    weights : each entry's total weight.
    groups : a number shared by entries that are not independent.
    counts : the like cases that each entry stands for, if not one.
    squares : the sum of those cases' squared shares of the entry's weight, if the shares differ.
    inflation : a factor on every variance, for held-out rows that also trained other folds.
    """

    weights: FloatArray
    groups: IntArray | None = None
    counts: FloatArray | None = None
    squares: FloatArray | None = None
    inflation: float = 1.0

    def __getitem__(self, rows: BoolArray | IntArray) -> "Sample":
        arrays = {name: one for name, one in vars(self).items() if name in _PER_ENTRY}
        return replace(self, **{name: one[rows] for name, one in arrays.items() if one is not None})

    @property
    def cases(self) -> FloatArray:
        return np.ones(len(self.weights)) if self.counts is None else self.counts

    @property
    def squared_shares(self) -> FloatArray:
        return 1 / self.cases if self.squares is None else self.squares

    @property
    def n_rows(self) -> int:
        return len(self.weights) if self.counts is None else round(float(self.counts.sum()))

    @property
    def independent_rows(self) -> float:
        """Kish's (1965) effective sample size, with each group as one row."""
        return self.inflation / self.variance(self.weights / self.weights.sum())

    @cached_property
    def _members(self) -> IntArray:
        assert self.groups is not None
        return np.unique(self.groups, return_inverse=True)[1]

    @cached_property
    def _per_case(self) -> FloatArray | float:
        return 1.0 if self.counts is None else self.squared_shares

    def variance(self, influence: FloatArray) -> float:
        variance = float((influence**2 * self._per_case).sum())
        if self.groups is not None:
            # A few groups' influence values can cancel by luck, but groups add no information.
            variance = max(variance, float((np.bincount(self._members, influence) ** 2).sum()))
        return self.inflation * variance


_PER_ENTRY = ("weights", "groups", "counts", "squares")


@dataclass(frozen=True)
class Curve:
    """The ROC curve's corners, from (0, 0) to (1, 1)."""

    false_positive_rates: tuple[float, ...]
    true_positive_rates: tuple[float, ...]


# Means and shares


def weighted_mean(values: FloatArray | BoolArray, weights: FloatArray) -> Influenced:
    shares = weights / weights.sum()
    value = float((shares * values).sum())
    return Influenced(value, shares * (values - value))


def rate(holds: BoolArray, sample: Sample, among: BoolArray | None = None) -> Estimate | None:
    """The weighted share that hold, of all rows or of those `among`. None if there are none."""
    weights = sample.weights if among is None else sample.weights * among
    total = weights.sum()
    if not total:
        return None
    value = min(1.0, float((weights * holds).sum() / total)) if (weights * ~holds).any() else 1.0
    rows = _equivalent_rows(value, sample.variance(weights * (holds - value) / total))
    if not rows:
        return wilson(value, (sample if among is None else sample[among]).independent_rows)
    return wilson(value, min(rows, sample.n_rows if among is None else sample.cases[among].sum()))


def normal_interval(found: Influenced, sample: Sample) -> Estimate:
    half = Z_95 * math.sqrt(sample.variance(found.influence))
    return Estimate(found.value, found.value - half, found.value + half)


def share_interval(found: Influenced, sample: Sample) -> Estimate:
    """For a figure from 0 to 1: Wilson's interval, for the rows that would give its variance."""
    rows = _equivalent_rows(found.value, sample.variance(found.influence))
    return wilson(found.value, rows or sample.independent_rows / 2)


def log_interval(found: Influenced, sample: Sample) -> Estimate:
    """For a figure that cannot be negative: an interval that is even on the scale of logarithms."""
    if not found.value:
        return Estimate(0.0, 0.0, 0.0)
    spread = Z_95 * math.sqrt(sample.variance(found.influence)) / found.value
    return Estimate(found.value, found.value * math.exp(-spread), found.value * math.exp(spread))


# Discrimination


def auc(
    scores: FloatArray, positive: BoolArray, sample: Sample, folds: IntArray | None = None
) -> Estimate | None:
    """The chance that a positive row outscores a negative one. None without both."""
    found = auc_influence(scores, positive, sample, folds)
    if found is None:
        return None
    rows = _equivalent_rows(found.value, sample.variance(found.influence))
    rows = rows or min(sample[side].independent_rows for side in (positive, ~positive))
    return wilson(found.value, rows)


def auc_influence(
    scores: FloatArray, positive: BoolArray, sample: Sample, folds: IntArray | None = None
) -> Influenced | None:
    """Scores are compared only within a fold, since each fold's model has its own scale.

    Folds are averaged with van Elteren's (1960) weights. Placements are measured from that mean
    and not from the fold's own, as in the all-pairs variance of Bayle and others (2020).
    """
    placements, shares, weights = np.zeros(len(scores)), np.zeros(len(scores)), sample.weights
    for rows in [slice(None)] if folds is None else [folds == at for at in np.unique(folds)]:
        own = positive[rows]
        ranks, positives, negatives = weight_by_score(scores[rows], own, weights[rows])
        n_positive, n_negative = positives.sum(), negatives.sum()
        if n_positive and n_negative:
            beats = (negatives.cumsum() - negatives / 2) / n_negative
            beaten_by = 1 - (positives.cumsum() - positives / 2) / n_positive
            placements[rows] = np.where(own, beats[ranks], beaten_by[ranks])
            others = np.where(own, n_negative, n_positive)
            shares[rows] = weights[rows] * (others / (n_positive + n_negative))
    if not shares.any():
        return None
    shares /= shares[positive].sum()
    value = min(1.0, float((shares * placements)[positive].sum() / shares[positive].sum()))
    influence = shares * (placements - value)
    for side in (positive, ~positive):  # Bessel's correction, within each class.
        rows = sample[side].independent_rows
        influence[side] *= math.sqrt(rows / max(rows - 1, 1))
    return Influenced(value, influence)


def kolmogorov_smirnov(scores: FloatArray, positive: BoolArray, sample: Sample) -> Estimate:
    """The widest gap between the two classes' distributions of scores.

    The interval is that of the mean of sensitivity and specificity at that cut, rescaled.
    """
    ranks, positives, negatives = weight_by_score(scores, positive, sample.weights)
    gaps = negatives.cumsum() / negatives.sum() - positives.cumsum() / positives.sum()
    cut = int(abs(gaps).round(12).argmax())
    right = (ranks > cut) == (positive if gaps[cut] >= 0 else ~positive)
    influence = sum(
        weighted_mean(right, sample.weights * side).influence / 2 for side in (positive, ~positive)
    )
    gap = min(1.0, float(abs(gaps[cut])))
    rows = _equivalent_rows((1 + gap) / 2, sample.variance(np.asarray(influence)))
    rows = rows or min(sample[side].independent_rows for side in (positive, ~positive))
    mean = wilson((1 + gap) / 2, rows)
    return Estimate(gap, min(gap, max(0.0, 2 * mean.low - 1)), max(gap, 2 * mean.high - 1))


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


# Calibration


def calibration_slope(risks: FloatArray, positive: BoolArray, sample: Sample) -> Estimate | None:
    """The slope of a logistic regression of outcomes on predicted log odds (Cox, 1958).

    Under 1 means that the risks are too extreme, as after overfitting. None where the risks
    separate the classes or are all alike, since no slope then fits best.
    """
    logits = _logits(risks)
    ill, well = logits[positive], logits[~positive]
    if not (len(ill) and len(well)) or ill.min() >= well.max() or well.min() >= ill.max():
        return None
    design = np.array([np.ones(len(logits)), logits - logits.mean()])
    return _last_coefficient(design, np.zeros(len(logits)), positive, sample)


def calibration_intercept(
    risks: FloatArray, positive: BoolArray, sample: Sample
) -> Estimate | None:
    """Calibration in the large: the shift in log odds that makes the mean risk right.

    Over 0 means that the risks are too low. None without both classes.
    """
    if positive.all() or not positive.any():
        return None
    return _last_coefficient(np.ones((1, len(risks))), _logits(risks), positive, sample)


def observed_over_expected(
    risks: FloatArray, positive: BoolArray, sample: Sample
) -> Estimate | None:
    """The positive rows, over the number that the risks foretell."""
    weights = sample.weights
    expected = float((weights * risks).sum())
    if not expected:
        return None
    if not positive.any():
        most = wilson(0.0, sample.independent_rows).high
        return Estimate(0.0, 0.0, most * float(weights.sum()) / expected)
    ratio = float(weights[positive].sum()) / expected
    return log_interval(Influenced(ratio, weights * (positive - ratio * risks) / expected), sample)


def brier(risks: FloatArray, positive: BoolArray, sample: Sample) -> Estimate:
    """The mean squared difference between risk and outcome (Brier, 1950)."""
    found = log_interval(weighted_mean((risks - positive) ** 2, sample.weights), sample)
    return replace(found, high=max(found.value, min(1.0, found.high)))


def net_benefit(flagged: BoolArray, positive: BoolArray, sample: Sample, risk: float) -> Estimate:
    """True positives per row, less false ones at the odds of `risk` (Vickers and Elkin, 2006)."""
    gains = flagged * np.where(positive, 1.0, -risk / (1 - risk))
    return normal_interval(weighted_mean(gains, sample.weights), sample)


def _logits(risks: FloatArray) -> FloatArray:
    inside = risks.clip(_LEAST_RISK, 1 - _LEAST_RISK)
    return np.asarray(np.log(inside / (1 - inside)))


def _last_coefficient(
    design: FloatArray, offset: FloatArray, positive: BoolArray, sample: Sample
) -> Estimate | None:
    """Logistic regression by Newton's method, with a term in each row of `design`."""
    weights, coefficients = sample.weights / sample.weights.sum(), np.zeros(len(design))
    signs = np.where(positive, -1.0, 1.0)

    def loss(coefficients: FloatArray) -> float:
        return float(weights @ np.logaddexp(0, signs * (offset + coefficients @ design)))

    for _ in range(_NEWTON_STEPS):
        fitted = (1 + np.tanh((offset + coefficients @ design) / 2)) / 2
        gradients = design * (weights * (positive - fitted))
        inverse = np.linalg.pinv((design * (weights * fitted * (1 - fitted))) @ design.T)
        step = inverse @ gradients.sum(axis=1)
        if abs(step).max() < 1e-8:
            found = Influenced(float(coefficients[-1]), inverse[-1] @ gradients)
            return normal_interval(found, sample)
        # Far from the best fit a whole step can overshoot.
        while abs(step @ design).max() > 1 and loss(coefficients + step) > loss(coefficients):
            step /= 2
        coefficients += step
    return None


def _equivalent_rows(value: float, variance: float) -> float:
    """0 where there is no spread to measure, as when every row is right."""
    return value * (1 - value) / variance if variance > 1e-24 else 0.0


def wilson(value: float, rows: float) -> Estimate:
    pad = Z_95**2 / rows
    centre = (value + pad / 2) / (1 + pad)
    half = math.sqrt(pad * value * (1 - value) + pad**2 / 4) / (1 + pad)
    low, high = max(0.0, float(centre - half)), min(1.0, float(centre + half))
    return Estimate(value, min(low, value), max(high, value))
