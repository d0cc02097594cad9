"""A model's answers beside the true ones, in a form that stays small for any number of rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray
from neuronkit.core.forward import run_columns
from neuronkit.core.network import Network
from neuronkit.core.readout import Outcome
from neuronkit.data.dataset import Dataset
from neuronkit.evaluation.metrics import Sample

# Past this many different scores, condensing keeps 12 bits of each.
MOST_EXACT_SCORES = 100_000


@dataclass(frozen=True)
class Classified:
    """The rows that got an answer. With two classes, `scores` rise towards the positive one."""

    truth: IntArray
    predicted: IntArray
    scores: FloatArray
    risks: FloatArray | None
    sample: Sample
    rows: int
    unanswered: int

    @staticmethod
    def of(network: Network, outcome: Outcome, truth: IntArray, sample: Sample) -> "Classified":
        rows = outcome.answered & (sample.weights > 0)
        two_classes = outcome.sums.shape[1] == 1
        chances = network.chances(outcome) if two_classes else None
        margins = outcome.sums[rows, 0] - network.layers[-1].thresholds[0]
        return Classified(
            truth[rows],
            network.classes(outcome)[rows],
            margins if two_classes else np.zeros_like(margins),
            None if chances is None else chances[rows, 1],
            sample[rows],
            round(sample[rows].n_rows),
            round(sample[~outcome.answered].n_rows),
        )

    @staticmethod
    def joined(parts: Sequence["Classified"]) -> "Classified":
        samples = [part.sample for part in parts]
        counts = [np.ones(len(s.weights)) if s.counts is None else s.counts for s in samples]
        return Classified(
            np.concatenate([part.truth for part in parts]),
            np.concatenate([part.predicted for part in parts]),
            np.concatenate([part.scores for part in parts]),
            _joined([part.risks for part in parts]),
            Sample(
                np.concatenate([sample.weights for sample in samples]),
                _joined([sample.groups for sample in samples]),
                np.concatenate(counts),
            ),
            sum(part.rows for part in parts),
            sum(part.unanswered for part in parts),
        )

    def condensed(self) -> "Classified":
        """One entry for all the independent rows that agree in class, prediction and score."""
        scores, ranks = np.unique(self.scores, return_inverse=True)
        if len(scores) > MOST_EXACT_SCORES:
            coarse = (scores.view(np.int64) >> 40 << 40).view(np.float64)
            scores, coarse_ranks = np.unique(coarse, return_inverse=True)
            ranks = coarse_ranks[ranks]
        n_classes = 1 + max(self.truth.max(initial=0), self.predicted.max(initial=0))
        keys = (ranks * n_classes + self.truth) * n_classes + self.predicted
        _, first, cells = np.unique(keys, return_index=True, return_inverse=True)
        weights, counts = self.sample.weights, self.sample.counts
        totals = np.bincount(cells, weights).astype(np.float64)
        squares = np.bincount(cells, weights**2 / (1 if counts is None else counts))
        return Classified(
            self.truth[first],
            self.predicted[first],
            scores[ranks[first]],
            None if self.risks is None else self.risks[first],
            Sample(totals, counts=totals**2 / squares),
            self.rows,
            self.unanswered,
        )


@dataclass(frozen=True)
class Errors:
    """Weighted sums over the rows that got a number. Adding two gives those of both."""

    rows: int = 0
    unanswered: int = 0
    weight: float = 0.0
    absolute: float = 0.0
    squared: float = 0.0
    mean: float = 0.0
    spread: float = 0.0

    @staticmethod
    def of(outcome: Outcome, truth: FloatArray, sample: Sample) -> "Errors":
        rows = outcome.answered
        truth, weights = truth[rows], sample.weights[rows]
        errors, total = outcome.outputs[rows, 0] - truth, weights.sum()
        mean = weights @ truth / (total or 1)
        sums = (
            total,
            weights @ abs(errors),
            weights @ errors**2,
            mean,
            weights @ (truth - mean) ** 2,
        )
        return Errors(round(sample[rows].n_rows), round(sample[~rows].n_rows), *map(float, sums))

    def __add__(self, other: "Errors") -> "Errors":
        weight, apart = self.weight + other.weight, other.mean - self.mean
        share = other.weight / (weight or 1)
        return Errors(
            self.rows + other.rows,
            self.unanswered + other.unanswered,
            weight,
            self.absolute + other.absolute,
            self.squared + other.squared,
            self.mean + apart * share,
            self.spread + other.spread + apart**2 * self.weight * share,
        )


def _joined(arrays: Sequence[Any]) -> NDArray[Any] | None:
    return None if any(array is None for array in arrays) else np.concatenate(arrays)


_ROWS_BEFORE_CONDENSING = 400_000
# Random sets of whole groups are as independent as the groups, so they give the same variance.
_GROUP_SETS, _SCORES_PER_SET, _SCORE_BITS_DROPPED = 256, 1000, 47


Predictions: TypeAlias = Classified | Errors


def predictions_of(network: Network, dataset: Dataset) -> Predictions:
    outcome = run_columns(network, dataset.columns())
    counts = dataset.weights if dataset.weighting == "counts" else None
    sample = Sample(dataset.row_weights, dataset.groups, counts)
    if dataset.labels:
        return Classified.of(network, outcome, dataset.answers, sample)
    return Errors.of(outcome, dataset.answers, sample)


def tally(parts: Iterable[Predictions]) -> Predictions:
    """Add up batches in memory that does not grow."""
    kept: list[Classified] = []
    errors, waiting, merged = Errors(), 0, False
    for part in parts:
        if isinstance(part, Errors):
            errors += part
            continue
        if waiting > _ROWS_BEFORE_CONDENSING:
            kept, waiting, merged = [_condensed(Classified.joined(kept))], 0, True
        kept.append(part)
        waiting += len(part.truth)
    if not kept:
        return errors
    found = Classified.joined(kept)
    return _condensed(found) if merged and found.sample.groups is not None else found


def _condensed(found: Classified) -> Classified:
    if found.sample.groups is None:
        return found.condensed()
    if len(np.unique(found.scores)) > _SCORES_PER_SET:
        coarse = found.scores.view(np.int64) >> _SCORE_BITS_DROPPED << _SCORE_BITS_DROPPED
        found = replace(found, scores=coarse.view(np.float64))
    sets = found.sample.groups % _GROUP_SETS  # type: ignore[operator]
    parts = []
    for number in np.unique(sets):
        part = _only(found, sets == number).condensed()
        parts.append(_in_groups(part, np.full(len(part.truth), number)))
    return replace(Classified.joined(parts), rows=found.rows, unanswered=found.unanswered)


def _only(found: Classified, rows: BoolArray) -> Classified:
    return replace(
        found,
        truth=found.truth[rows],
        predicted=found.predicted[rows],
        scores=found.scores[rows],
        risks=None if found.risks is None else found.risks[rows],
        sample=found.sample[rows],
    )


def _in_groups(found: Classified, groups: IntArray) -> Classified:
    return replace(found, sample=replace(found.sample, groups=groups))
