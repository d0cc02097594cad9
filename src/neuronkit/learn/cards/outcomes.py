"""What the one scorecard learner asks of each kind of target: a loss, and the table of totals.

Each kind has one subclass of `CardOutcome`, named in `_KINDS`. Binning, the reference model, the
search and the assembly are the same for all.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.core.columns import Columns
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.network import Network
from neuronkit.data.dataset import Dataset
from neuronkit.data.targets import Target, TargetKind
from neuronkit.kernels.losses import LogLoss, Loss, probabilities
from neuronkit.learn.cards.assembly import Assembly
from neuronkit.learn.cards.binning import BinnedTable
from neuronkit.learn.cards.calibration import (
    answered_counts,
    fit_risks,
    rows_by_total,
    with_fitted_risks,
)
from neuronkit.learn.cards.controls import Controls
from neuronkit.learn.cards.decision import CardLearner, DecisionRule
from neuronkit.learn.cards.exact import exact_card, looks_clean
from neuronkit.learn.cards.reference import Reference, fit_reference
from neuronkit.learn.cards.scorecard_search import MAX_COLUMN_CUTS, CardSearch, Points
from neuronkit.learn.registry import Settings

_KINDS: dict[TargetKind, str] = {
    "binary": "outcomes:TwoClasses",
    "ordered": "ordinal:OrderedClasses",
    "number": "estimates:Numbers",
    "survival": "time_to_event:EventTimes",
}
CARD_KINDS = tuple(_KINDS)


class Detail(NamedTuple):
    """How much finer a card is than one of two classes, whose answers each say less.

    More of each fits better, and makes the card longer or the fit slower. Chosen with
    `benchmarks/outcomes.py tuning`.
    """

    max_points: int = 9
    extra_sweeps: int = 0
    extra_cuts_per_column: int = 0
    most_column_cuts: int = MAX_COLUMN_CUTS
    cut_cost_factor: float = 1.0
    point_sizes: tuple[float, ...] | None = None


FINE = Detail(15, 4, 1, 8, 0.25, (1.0, 0.9, 0.7))


class Finished(NamedTuple):
    """A card with its table. `log_loss` is the training rows' mean, where there are classes."""

    network: Network
    notes: tuple[str, ...] = ()
    log_loss: float = np.nan


@dataclass
class CardOutcome(ABC):
    """The answers of `dataset`, whose rows all have some weight, as a card learns them."""

    dataset: Dataset
    decision: DecisionRule
    # Whether costs, minimums, a prevalence and a lender's scale mean anything.
    has_positive_class: ClassVar[bool] = False
    detail: ClassVar[Detail] = Detail()

    @abstractmethod
    def loss(self, weights: FloatArray) -> Loss:
        """The loss of a score for each row. It refuses answers that leave nothing to learn."""

    @abstractmethod
    def finished(self, card: Assembly, reference: Reference | None) -> Finished:
        """Add the table and any thresholds. With no reference, the answers alone count."""

    @staticmethod
    @abstractmethod
    def recalibrated(
        card: Network, scored: FloatArray, answers: NDArray[Any], counts: FloatArray
    ) -> Network:
        """A new table, from each row's total and the observations that it is worth."""

    def reference(self, table: BinnedTable, tick: Callable[[], None]) -> Reference:
        return fit_reference(table, self.loss(table.weights), tick, self.detail.extra_sweeps)

    def smooth(self, reference: Reference) -> Callable[[Columns], FloatArray]:
        """The reference model, as `Results.compared_smooth` takes its scores."""
        return reference.model

    def exact(
        self, table: BinnedTable, reference: Reference, controls: Controls, search: CardSearch
    ) -> tuple[BinnedTable, Points] | None:
        """A card that gets every row right, for a kind that can look for one."""
        return None

    def cautions(self, card: Network) -> tuple[str, ...]:
        """Where the answers go against what this kind of card assumes."""
        return ()

    def counts(self, card: Assembly) -> FloatArray:
        """Each row's observations. A row too blank to answer has none."""
        observations = self.dataset.observations
        return np.where(card.answered, 1.0 if observations is None else observations, 0.0)

    def refuse_two_class_settings(self, *parts: object) -> None:
        given = [name for part in parts for name, one in vars(part).items() if one is not None]
        if given and not self.has_positive_class:
            target = self.dataset.target
            raise NeuronkitError(
                f'{setting(given[0])} is for a card of two classes, and "{target.name}" '
                f"{target.description}. Leave it out."
            )


def outcome_type(target: Target) -> type[CardOutcome]:
    """Unordered classes go to `TwoClasses`, which says why it cannot take more."""
    name = _KINDS.get(target.kind, _KINDS["binary"])
    found: type[CardOutcome] = resolve_name(f"neuronkit.learn.cards.{name}")
    return found


class OutcomeLearner(CardLearner[Settings]):
    """A learner of points, which also passes on what the kind of outcome cautions against."""

    def cautions(self, dataset: Dataset, network: Network) -> tuple[str, ...]:
        outcome = outcome_type(dataset.target)(dataset, self.decision)
        return (*super().cautions(dataset, network), *outcome.cautions(network))


def expected_answers(answers: NDArray[Any], smooth: FloatArray, reference: Reference) -> FloatArray:
    """What to fit a card's table to: from half the answers on a small table, to all on a large.

    A small table's answers flatter the card that was chosen by them, and would make its table too
    extreme. What the reference model expects, `smooth`, would make it about as much too timid.
    """
    return np.asarray(smooth + (1 + reference.largeness) / 2 * (answers - smooth))


class TwoClasses(CardOutcome):
    """A risk at each total, and one threshold."""

    has_positive_class = True

    def loss(self, weights: FloatArray) -> Loss:
        answers = self.dataset.of_two_classes("a scorecard").answers
        return LogLoss(answers.astype(np.float64), weights)

    def exact(
        self, table: BinnedTable, reference: Reference, controls: Controls, search: CardSearch
    ) -> tuple[BinnedTable, Points] | None:
        answers = self.dataset.answers.astype(np.float64)
        clean = looks_clean(table, answers, reference.predictions)
        return exact_card(table, answers, controls, search) if clean else None

    def finished(self, card: Assembly, reference: Reference | None) -> Finished:
        dataset, decision, totals = self.dataset, self.decision, card.totals
        counts = answered_counts(card.answered, dataset.answers, dataset.observations)
        expected = dataset.answers
        if reference:
            expected = expected_answers(expected, probabilities(reference.predictions), reference)
        risks = fit_risks(totals, *rows_by_total(totals, card.scored, expected, counts))
        positives, negatives = rows_by_total(totals, card.scored, dataset.answers, counts)
        loss = -(positives @ np.log(risks) + negatives @ np.log1p(-risks)) / counts.sum()
        risks = decision.corrected(risks, dataset)
        threshold, notes = decision.choose(dataset, totals, risks, positives, negatives)
        if any(card.weights) and threshold > totals[-1]:
            notes.append(
                f'No total is high enough for "{dataset.labels[1]}", so the card never predicts '
                "it. Use its risks, or set a minimum sensitivity or a higher cost of a miss."
            )
        network = card.network(decision.readout(dataset), threshold)
        return Finished(network.with_risks(totals, risks), tuple(notes), float(loss))

    @staticmethod
    def recalibrated(
        card: Network, scored: FloatArray, answers: IntArray, counts: FloatArray
    ) -> Network:
        return with_fitted_risks(card, scored, answers, counts)
