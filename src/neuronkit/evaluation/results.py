"""How well a model did. Results are plain data and hold no row of the table."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from neuronkit.core.arrays import BoolArray, IntArray
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.network import CARDS, Network
from neuronkit.core.readout import LabelValue
from neuronkit.data.targets import Target
from neuronkit.evaluation.metrics import Curve, Estimate, auc, rate, roc
from neuronkit.evaluation.predictions import Classified, Errors, Predictions, tally

_RISK_BINS = 10
_ROWS_PER_BIN = 20


@dataclass(frozen=True)
class Observed:
    """The share of positives among the rows with one total, or with about one risk."""

    rows: float
    rate: Estimate
    risk: float | None
    total: float | None = None


@dataclass(frozen=True)
class ClassResults:
    """`confusion[true][predicted]` is by weight. `baseline` is the commonest class's share.

    The fields after `confusion` are for two classes, and None where no rows define them.
    """

    rows: int
    unanswered: int
    labels: tuple[LabelValue, ...]
    accuracy: Estimate
    baseline: float
    confusion: tuple[tuple[float, ...], ...]
    auc: Estimate | None = None
    sensitivity: Estimate | None = None
    specificity: Estimate | None = None
    precision: Estimate | None = None
    roc: Curve | None = None
    calibration: tuple[Observed, ...] = ()

    @property
    def beats_chance(self) -> bool:
        """Held-out rows also train the other folds, which doubles the variance under chance."""
        measure, chance = (self.auc, 0.5) if self.auc else (self.accuracy, self.baseline)
        return measure.value == 1 or measure.value - chance > math.sqrt(2) * (
            measure.value - measure.low
        )


@dataclass(frozen=True)
class NumberResults:
    """`baseline` is the root mean squared error of always predicting the mean."""

    rows: int
    unanswered: int
    root_mean_squared_error: float
    mean_absolute_error: float
    r_squared: float | None
    baseline: float

    @property
    def beats_chance(self) -> bool:
        return self.root_mean_squared_error < self.baseline


Results = ClassResults | NumberResults


def results_of(found: Predictions, target: Target, folds: IntArray | None = None) -> Results:
    if isinstance(found, Classified):
        return class_results(found, target.labels, folds)
    return number_results(found)


def results_over_folds(parts: Sequence[Predictions], target: Target) -> Results:
    classified = [part for part in parts if isinstance(part, Classified)]
    if not classified:
        return results_of(tally(parts), target)
    folds = np.repeat(np.arange(len(parts)), [len(part.truth) for part in classified])
    return results_of(Classified.joined(classified), target, folds)


def class_results(
    found: Classified, labels: tuple[LabelValue, ...], folds: IntArray | None = None
) -> ClassResults:
    truth, sample, size = found.truth, found.sample, len(labels)
    right = found.predicted == truth
    accuracy = rate(right, sample)
    if accuracy is None:
        raise _nothing_to_judge()
    confusion = np.bincount(truth * size + found.predicted, sample.weights, size**2).reshape(
        size, -1
    )
    baseline = float(confusion.sum(axis=1).max() / confusion.sum())
    shared = (
        found.rows,
        found.unanswered,
        labels,
        accuracy,
        baseline,
        tuple(map(tuple, confusion.tolist())),
    )
    if size > 2:
        return ClassResults(*shared)
    positive, flagged = truth == 1, found.predicted == 1
    area = auc(found.scores, positive, sample, folds)
    # Risks, unlike totals, mean the same in every fold.
    ranking = found.scores if found.risks is None else found.risks
    return ClassResults(
        *shared,
        auc=area,
        sensitivity=rate(right[positive], sample[positive]),
        specificity=rate(right[~positive], sample[~positive]),
        precision=rate(right[flagged], sample[flagged]),
        roc=roc(ranking, positive, sample.weights) if area else None,
        calibration=_calibration(found),
    )


def number_results(errors: Errors) -> NumberResults:
    if not errors.weight:
        raise _nothing_to_judge()
    return NumberResults(
        errors.rows,
        errors.unanswered,
        math.sqrt(errors.squared / errors.weight),
        errors.absolute / errors.weight,
        1 - errors.squared / errors.spread if errors.spread else None,
        math.sqrt(errors.spread / errors.weight),
    )


def by_total(card: Network, found: Predictions) -> tuple[Observed, ...]:
    """What was observed at each total that some row scored. Only a card has totals."""
    if card.kind not in CARDS or not isinstance(found, Classified):
        return ()
    totals = np.round(found.scores + card.threshold, 9)
    return tuple(_observed(found, totals == total, float(total)) for total in np.unique(totals))


def _calibration(found: Classified) -> tuple[Observed, ...]:
    if found.risks is None:
        return ()
    order = np.argsort(found.risks)
    bins = max(1, min(_RISK_BINS, found.rows // _ROWS_PER_BIN))
    running = found.sample.weights[order].cumsum()
    edges = found.risks[order][np.searchsorted(running, running[-1] * np.arange(1, bins) / bins)]
    places = np.searchsorted(edges, found.risks)
    return tuple(_observed(found, places == place) for place in np.unique(places))


def _observed(found: Classified, rows: BoolArray, total: float | None = None) -> Observed:
    sample = found.sample[rows]
    share = rate(found.truth[rows] == 1, sample)
    assert share is not None
    risk = (
        None
        if found.risks is None
        else float(np.average(found.risks[rows], weights=sample.weights))
    )
    return Observed(sample.n_rows, share, risk, total)


def _nothing_to_judge() -> NeuronkitError:
    return NeuronkitError(
        "No row has both an answer and a prediction, so there is nothing to judge."
    )
