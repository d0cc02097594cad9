"""The scorecard and the checklist for scikit-learn."""

from collections.abc import Mapping, Sequence
from typing import Any

from neuronkit.core.arrays import FloatArray
from neuronkit.core.readout import LabelValue
from neuronkit.data.dataset import Dataset, Weighting
from neuronkit.estimators.base import NetworkClassifier
from neuronkit.evaluation.population import with_training_shares
from neuronkit.learn.cards.checklist import WORK_LIMIT, ChecklistLearner, ChecklistSettings
from neuronkit.learn.cards.controls import Controls, Direction
from neuronkit.learn.cards.decision import DecisionRule
from neuronkit.learn.cards.scaling import Scaling
from neuronkit.learn.cards.scorecard import MAX_COLUMNS, ScorecardLearner, ScorecardSettings


class CardClassifier(NetworkClassifier):
    """A subclass's constructor stores these parameters, and its `_learn` sets `network_`."""

    required: Sequence[str] | None
    forbidden: Sequence[str] | None
    directions: Mapping[str, Direction] | None
    cuts: Mapping[str, Sequence[float]] | None
    false_positive_cost: float | None
    false_negative_cost: float | None
    min_sensitivity: float | None
    min_specificity: float | None
    prevalence: float | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = True
        return tags

    def predict_proba(self, X: Any) -> FloatArray:
        """The risk at each row's total, with a column for each of `classes_`."""
        return self._probabilities(X)

    def decision_function(self, X: Any) -> FloatArray:
        """Each row's total less the threshold, signed so that `classes_[1]` is above 0."""
        return self._margins(X)

    @property
    def coef_(self) -> FloatArray:
        """The points of each of `network_.inputs.names`, as one row."""
        return self._input_weights()

    @property
    def intercept_(self) -> FloatArray:
        return -self.network_.neuron.thresholds

    def _controls(self) -> Controls:
        required, forbidden = (
            () if names is None else names for names in (self.required, self.forbidden)
        )
        return Controls(required, forbidden, self.directions or {}, self.cuts or {})

    def _decision(self) -> DecisionRule:
        return DecisionRule(
            self.false_positive_cost,
            self.false_negative_cost,
            self.min_sensitivity,
            self.min_specificity,
            self.prevalence,
        )


class ScorecardClassifier(CardClassifier):
    """A card of at most `max_columns` columns, each in bands worth 0 to `max_points` points.

    `max_items` caps the cuts on the whole card. `required`, `forbidden`, `directions` and `cuts`
    name columns; those of a bare matrix are x1, x2 and so on. The threshold follows the two
    costs, or else a minimum sensitivity or specificity. `print(model.network_)` shows the card.
    Any of `pdo`, `base_score` and `base_odds` scales it for lending, a higher total being safer.

    >>> rows = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> ScorecardClassifier().fit(rows, [0, 0, 0, 1]).predict(rows).tolist()
    [0, 0, 0, 1]
    """

    def __init__(
        self,
        *,
        max_columns: int | None = MAX_COLUMNS,
        max_items: int | None = None,
        max_points: int = 9,
        required: Sequence[str] | None = None,
        forbidden: Sequence[str] | None = None,
        directions: Mapping[str, Direction] | None = None,
        cuts: Mapping[str, Sequence[float]] | None = None,
        order: Mapping[str, Sequence[object] | None] | None = None,
        special: Mapping[str, Sequence[float]] | None = None,
        positive: LabelValue | None = None,
        false_positive_cost: float | None = None,
        false_negative_cost: float | None = None,
        min_sensitivity: float | None = None,
        min_specificity: float | None = None,
        prevalence: float | None = None,
        pdo: float | None = None,
        base_score: float | None = None,
        base_odds: float | None = None,
        runners_up: int = 0,
        weighting: Weighting | None = None,
    ) -> None:
        self.max_columns = max_columns
        self.max_items = max_items
        self.max_points = max_points
        self.required = required
        self.forbidden = forbidden
        self.directions = directions
        self.cuts = cuts
        self.order = order
        self.special = special
        self.positive = positive
        self.weighting = weighting
        self.false_positive_cost = false_positive_cost
        self.false_negative_cost = false_negative_cost
        self.min_sensitivity = min_sensitivity
        self.min_specificity = min_specificity
        self.prevalence = prevalence
        self.pdo = pdo
        self.base_score = base_score
        self.base_odds = base_odds
        self.runners_up = runners_up

    def _learn(self, dataset: Dataset) -> tuple[str, ...]:
        settings = ScorecardSettings(
            self.max_columns,
            self.max_items,
            self.max_points,
            self._controls(),
            self._decision(),
            self.runners_up,
            Scaling(self.pdo, self.base_score, self.base_odds),
        )
        learner = ScorecardLearner(settings)
        fit = learner.learn(dataset)
        self.network_ = with_training_shares(fit.network, dataset)
        self.runners_up_ = list(fit.runners_up)
        self.history_, self.log_loss_ = list(fit.history), fit.log_loss
        return (*fit.notes, *learner.cautions(dataset, fit.network))


class ChecklistClassifier(CardClassifier):
    """Positive if at least M of N items hold, with the fewest cost-weighted training errors.

    `optimal_` says that no list of up to `max_items` of `candidates_` is better. If the search
    runs out of `work_limit` steps first, `gap_` is the share of `cost_` that one might save.

    >>> model = ChecklistClassifier().fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 1])
    >>> model.network_.inputs.names, model.network_.threshold, model.optimal_
    (('x1 >= 1', 'x2 >= 1'), 1.0, True)
    """

    def __init__(
        self,
        *,
        max_items: int = 5,
        required: Sequence[str] | None = None,
        forbidden: Sequence[str] | None = None,
        directions: Mapping[str, Direction] | None = None,
        cuts: Mapping[str, Sequence[float]] | None = None,
        order: Mapping[str, Sequence[object] | None] | None = None,
        special: Mapping[str, Sequence[float]] | None = None,
        positive: LabelValue | None = None,
        false_positive_cost: float | None = None,
        false_negative_cost: float | None = None,
        min_sensitivity: float | None = None,
        min_specificity: float | None = None,
        prevalence: float | None = None,
        work_limit: float = WORK_LIMIT,
        weighting: Weighting | None = None,
    ) -> None:
        self.max_items = max_items
        self.required = required
        self.forbidden = forbidden
        self.directions = directions
        self.cuts = cuts
        self.order = order
        self.special = special
        self.positive = positive
        self.weighting = weighting
        self.false_positive_cost = false_positive_cost
        self.false_negative_cost = false_negative_cost
        self.min_sensitivity = min_sensitivity
        self.min_specificity = min_specificity
        self.prevalence = prevalence
        self.work_limit = work_limit

    def _learn(self, dataset: Dataset) -> tuple[str, ...]:
        settings = ChecklistSettings(
            self.max_items, self._controls(), self._decision(), self.work_limit
        )
        learner = ChecklistLearner(settings)
        fit = learner.learn(dataset)
        self.network_, self.history_ = with_training_shares(fit.network, dataset), list(fit.history)
        self.optimal_, self.gap_, self.cost_ = fit.optimal, fit.gap, fit.cost
        self.candidates_, self.summary_ = fit.candidates, fit.summary
        return (*fit.notes, *learner.cautions(dataset, fit.network))
