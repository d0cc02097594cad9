"""The scorecard as a scikit-learn classifier."""

from collections.abc import Mapping, Sequence

from neuronkit.core.readout import LabelValue
from neuronkit.estimators.card import CardClassifier
from neuronkit.learn.cards.controls import Direction
from neuronkit.learn.cards.scorecard import ScorecardSettings, learn_scorecard
from neuronkit.learn.examples import Examples


class ScorecardClassifier(CardClassifier):
    """A card of at most `max_columns` columns, each in bands worth 0 to `max_points` points.

    `max_items` caps the cuts on the whole card. `required`, `forbidden`, `directions` and `cuts`
    name columns; those of a bare matrix are x1, x2 and so on. The threshold follows the two
    costs, or else a minimum sensitivity or specificity. `print(model.network_)` shows the card.

    >>> rows = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> ScorecardClassifier().fit(rows, [0, 0, 0, 1]).predict(rows).tolist()
    [0, 0, 0, 1]
    """

    def __init__(
        self,
        *,
        max_columns: int | None = 5,
        max_items: int | None = None,
        max_points: int = 9,
        required: Sequence[str] | None = None,
        forbidden: Sequence[str] | None = None,
        directions: Mapping[str, Direction] | None = None,
        cuts: Mapping[str, Sequence[float]] | None = None,
        positive: LabelValue | None = None,
        false_positive_cost: float = 1.0,
        false_negative_cost: float = 1.0,
        min_sensitivity: float | None = None,
        min_specificity: float | None = None,
        runners_up: int = 0,
    ) -> None:
        self.max_columns = max_columns
        self.max_items = max_items
        self.max_points = max_points
        self.required = required
        self.forbidden = forbidden
        self.directions = directions
        self.cuts = cuts
        self.positive = positive
        self.false_positive_cost = false_positive_cost
        self.false_negative_cost = false_negative_cost
        self.min_sensitivity = min_sensitivity
        self.min_specificity = min_specificity
        self.runners_up = runners_up

    def _learn(self, examples: Examples) -> tuple[str, ...]:
        settings = ScorecardSettings(
            self.max_columns,
            self.max_items,
            self.max_points,
            self._controls(),
            self._decision(),
            self.runners_up,
        )
        fit = learn_scorecard(examples, settings)
        self.network_, self.runners_up_ = fit.network, list(fit.runners_up)
        self.history_, self.log_loss_ = list(fit.history), fit.log_loss
        return fit.notes
