"""The checklist as a scikit-learn classifier."""

from collections.abc import Mapping, Sequence

from neuronkit.core.readout import LabelValue
from neuronkit.estimators.card import CardClassifier
from neuronkit.learn.cards.checklist import WORK_LIMIT, ChecklistSettings, learn_checklist
from neuronkit.learn.cards.controls import Direction
from neuronkit.learn.examples import Examples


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
        positive: LabelValue | None = None,
        false_positive_cost: float = 1.0,
        false_negative_cost: float = 1.0,
        min_sensitivity: float | None = None,
        min_specificity: float | None = None,
        work_limit: float = WORK_LIMIT,
    ) -> None:
        self.max_items = max_items
        self.required = required
        self.forbidden = forbidden
        self.directions = directions
        self.cuts = cuts
        self.positive = positive
        self.false_positive_cost = false_positive_cost
        self.false_negative_cost = false_negative_cost
        self.min_sensitivity = min_sensitivity
        self.min_specificity = min_specificity
        self.work_limit = work_limit

    def _learn(self, examples: Examples) -> tuple[str, ...]:
        settings = ChecklistSettings(
            self.max_items, self._controls(), self._decision(), self.work_limit
        )
        fit = learn_checklist(examples, settings)
        self.network_, self.history_ = fit.network, list(fit.history)
        self.optimal_, self.gap_, self.cost_ = fit.optimal, fit.gap, fit.cost
        self.candidates_, self.summary_ = fit.candidates, fit.summary
        return fit.notes
