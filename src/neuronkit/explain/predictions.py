"""A model's answers beside the true ones, in a form that stays small for any number of rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.core.network import Network
from neuronkit.core.readout import Outcome
from neuronkit.explain.metrics import Sample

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
            int(rows.sum()),
            int((~outcome.answered).sum()),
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

    def condensed(self, n_classes: int) -> "Classified":
        """One entry for all the independent rows that agree in class, prediction and score."""
        scores, ranks = np.unique(self.scores, return_inverse=True)
        if len(scores) > MOST_EXACT_SCORES:
            coarse = (scores.view(np.int64) >> 40 << 40).view(np.float64)
            scores, coarse_ranks = np.unique(coarse, return_inverse=True)
            ranks = coarse_ranks[ranks]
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
    def of(outcome: Outcome, truth: FloatArray, weights: FloatArray) -> "Errors":
        rows = outcome.answered
        truth, weights = truth[rows], weights[rows]
        errors, total = outcome.outputs[rows, 0] - truth, weights.sum()
        mean = weights @ truth / (total or 1)
        sums = (
            total,
            weights @ abs(errors),
            weights @ errors**2,
            mean,
            weights @ (truth - mean) ** 2,
        )
        return Errors(len(truth), int((~rows).sum()), *map(float, sums))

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
