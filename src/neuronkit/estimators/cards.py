"""The scorecard and the checklist for scikit-learn."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from neuronkit.core.arrays import FloatArray
from neuronkit.core.docstrings import composed
from neuronkit.core.readout import LabelValue
from neuronkit.data.dataset import Dataset, Weighting
from neuronkit.estimators.base import NetworkClassifier, also_one_row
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

    @also_one_row
    def predict_proba(self, X: Any) -> FloatArray:
        """The risk at each row's total, with a column for each of `classes_`."""
        return self._probabilities(X)

    @also_one_row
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


@composed()
class ScorecardClassifier(CardClassifier):
    """A few columns, each in bands worth whole points, whose total gives a risk and a decision.

    Parameters
    ----------
    max_columns : int or None, default 10
        The most columns, or None for no cap. One is kept only if it pays.
    max_items : int, optional
        The most cuts on the whole card; a column of n bands has n - 1. No more lines than that
        score points. By default 15 for 5 columns, 20 for 7 to 10, and 2 a column beyond.
    max_points : int, default 9
        The most points for one band, up to 100.
    required : list of str, optional
        Columns that must be used. Those of a bare matrix are x1, x2 and so on.
    forbidden : list of str, optional
        Columns that are not read at all.
    directions : dict, optional
        For each column, "up" if more of it never lowers the risk, grade or estimate, or "down".
    cuts : dict, optional
        For each column, the only numbers at which it may be split, as in ``{"age": [50, 65]}``.
    bands : dict, optional
        For each column, its exact bands: a list of cuts, or of groups of categories.
    order : dict, optional
        For each column of categories, its levels from low to high, or None to work them out.
    special : dict, optional
        For each column of numbers, the codes that are no quantity, such as -7.
    positive : label, optional
        The class to catch. By default the larger number, a word for yes, or the rarer class.
    false_positive_cost, false_negative_cost : float, optional
        The price of each mistake. With neither they are equal, unless that would catch under a
        quarter of the positive rows; then the threshold is at the base rate.
    min_sensitivity, min_specificity : float, optional
        In place of costs, the share of new positive rows to catch, or negative rows to clear.
    prevalence : float, optional
        The positive class's share of the population, if the rows were sampled by outcome.
    pdo, base_score, base_odds : float, optional
        Any of them puts the card on a lender's scale, on which a higher total is safer. The others
        then default to 20 points to double the odds, and 600 points at odds of 50 to 1.
    runners_up : int, default 0
        How many other cards to keep, each with a different set of columns.
    weighting : {"counts", "sampling"}, optional
        Whether a `sample_weight` of 10 is ten cases, or one that stands for ten.

    Attributes
    ----------
    coef_ : ndarray
        The points of each of `network_.inputs.names`.
    intercept_ : ndarray
        Minus the threshold.
    runners_up_ : list of Network
        The other cards, the best first.
    history_ : list of Trial
        Each set of columns that the search fitted, with its loss.
    log_loss_ : float
        The mean over the training rows.

    Examples
    --------
    >>> model = ScorecardClassifier().fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1])
    >>> model.predict([1, 1]), int(model.predict_proba([1, 1]).argmax())
    (1, 1)
    >>> (model.decision_function([[0, 1], [1, 1]]) > 0).tolist()
    [False, True]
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
        bands: Mapping[str, Sequence[Any]] | None = None,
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
        self.bands = bands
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
            replace(self._controls(), bands=self.bands or {}),
            self._decision(),
            self.runners_up,
            Scaling(self.pdo, self.base_score, self.base_odds),
        )
        learner = ScorecardLearner(settings)
        fit = learner.learn(dataset)
        self.network_ = with_training_shares(fit.network, learner.in_population(dataset))
        self.runners_up_ = list(fit.runners_up)
        self.history_, self.log_loss_ = list(fit.history), fit.log_loss
        return (*fit.notes, *learner.cautions(dataset, fit.network))


@composed(ScorecardClassifier)
class ChecklistClassifier(CardClassifier):
    """Positive if at least M of N items hold, with the fewest cost-weighted training errors.

    Parameters
    ----------
    max_items : int, default 5
        The longest list, up to 30.
    required, forbidden, directions, cuts, order, special, positive
        As for `ScorecardClassifier`.
    false_positive_cost, false_negative_cost, min_sensitivity, min_specificity, prevalence
        As for `ScorecardClassifier`.
    work_limit : float, default 3e9
        The most steps of search. A step checks one item on 64 rows.
    weighting
        As for `ScorecardClassifier`.

    Attributes
    ----------
    coef_, intercept_
        As for `ScorecardClassifier`.
    candidates_ : tuple
        The items that the search chose from.
    optimal_ : bool
        Whether it is proven that no list of those is better on the training rows.
    cost_, gap_ : float
        The cost of the training errors, and the share of it that a better list might save.
    summary_ : str
        The result of the proof, in words.
    history_ : list of float
        The cost after each improvement.

    Examples
    --------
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
        self.network_ = with_training_shares(fit.network, learner.in_population(dataset))
        self.history_ = list(fit.history)
        self.optimal_, self.gap_, self.cost_ = fit.optimal, fit.gap, fit.cost
        self.candidates_, self.summary_ = fit.candidates, fit.summary
        return (*fit.notes, *learner.cautions(dataset, fit.network))
