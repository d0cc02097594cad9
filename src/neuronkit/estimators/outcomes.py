"""Scorecards of ordered classes and of numbers for scikit-learn."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.core.columns import Categories
from neuronkit.data.dataset import Dataset, Weighting
from neuronkit.data.targets import label_text, ordered_target
from neuronkit.estimators.base import (
    NetworkClassifier,
    NetworkEstimator,
    NetworkRegressor,
    also_one_row,
)
from neuronkit.evaluation.population import with_training_shares
from neuronkit.learn.cards.controls import Controls, Direction
from neuronkit.learn.cards.scorecard import MAX_COLUMNS, ScorecardSettings, learn_scorecard
from neuronkit.tables.frames import frame_table
from neuronkit.tables.meanings import evident_order


class TableCard(NetworkEstimator):
    """The parameters of a scorecard that do not depend on its kind of target."""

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
        self.runners_up = runners_up
        self.weighting = weighting

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @property
    def coef_(self) -> FloatArray:
        """The points of each of `network_.inputs.names`."""
        return self.network_.weights

    def _learn(self, dataset: Dataset) -> tuple[str, ...]:
        required, forbidden = (
            () if one is None else one for one in (self.required, self.forbidden)
        )
        controls = Controls(
            required, forbidden, self.directions or {}, self.cuts or {}, bands=self.bands or {}
        )
        sizes = self.max_columns, self.max_items, self.max_points
        fit = learn_scorecard(
            dataset, ScorecardSettings(*sizes, controls, runners_up=self.runners_up)
        )
        self.network_ = with_training_shares(fit.network, dataset)
        self.runners_up_, self.history_ = list(fit.runners_up), list(fit.history)
        return fit.notes


class OrdinalScorecardClassifier(TableCard, NetworkClassifier):
    """A scorecard for ordered classes: one total, which gives each grade's chance.

    Parameters
    ----------
    max_columns, max_items, max_points, required, forbidden, directions, cuts, bands
        As for `ScorecardClassifier`. A direction is "up" if more never means a lower grade.
    order : dict, optional
        For each column of categories, its levels from low to high. The grades go under the name
        of `y`, or "y". They need not be given for numbers, an ordered dtype, or a usual scale.
    special, runners_up, weighting
        As for `ScorecardClassifier`.

    Attributes
    ----------
    network_ : Network
        The card. Print it to read it; its `weighted_sum` gives totals.
    classes_ : ndarray
        The labels, sorted as scikit-learn sorts them. `predict_proba` has a column for each.
    grades_ : ndarray
        The labels from low to high.
    coef_, runners_up_, history_
        As for `ScorecardClassifier`.

    Examples
    --------
    >>> doses, pain = [[dose] for dose in range(90)], ["none"] * 30 + ["mild"] * 30 + ["bad"] * 30
    >>> model = OrdinalScorecardClassifier(order={"y": ["none", "mild", "bad"]}).fit(doses, pain)
    >>> model.predict([[5], [45], [80]]).tolist()
    ['none', 'mild', 'bad']
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # The checks' three classes have no order.
        return tags

    @property
    def grades_(self) -> NDArray[Any]:
        return self.classes_[self._places()]

    @also_one_row
    def predict(self, X: Any) -> NDArray[Any]:
        """The grade that each row's total reaches."""
        outcome = self._outcome(X)
        return self.grades_[self._chosen(outcome)]

    @also_one_row
    def predict_proba(self, X: Any) -> FloatArray:
        """The chances at each row's total, with a column for each of `classes_`."""
        return self._probabilities(X)[:, np.argsort(self._places())]

    def _places(self) -> IntArray:
        """Each grade's position in `classes_`."""
        return np.array([*map(self.classes_.tolist().index, self.network_.readout.labels)])

    def _direction(self) -> int:
        return 1  # The order of the columns is left to `_places`.

    def _ranked(self, dataset: Dataset, y: Any) -> Dataset:
        name, labels = dataset.target.name, dataset.labels
        order, names = (self.order or {}).get(name), tuple(map(label_text, labels))
        if not order and hasattr(y, "dtype") and not isinstance(y.dtype, np.dtype):
            order = frame_table({name: y}).order(name)
        if len(labels) == 2 and not (order or evident_order(names)):
            return dataset
        target = ordered_target(name, labels, Categories(dataset.answers, names), order)
        ranks = np.array([*map(target.labels.index, labels)])
        return replace(dataset, answers=ranks[dataset.answers], target=target)


class ScorecardRegressor(TableCard, NetworkRegressor):
    """A scorecard for a number: one total, which gives an estimate and a range.

    Parameters
    ----------
    max_columns, max_items, max_points, required, forbidden, directions, cuts, bands
        As for `ScorecardClassifier`. A direction is "up" if more never means a lower estimate.
    order, special, runners_up, weighting
        As for `ScorecardClassifier`.

    Attributes
    ----------
    network_ : Network
        The card. Print it to read it; its `weighted_sum` gives totals.
    coef_, runners_up_, history_
        As for `ScorecardClassifier`.

    Examples
    --------
    >>> rooms, rents = [[1], [1], [2], [2]] * 50, [480, 520, 760, 840] * 50
    >>> model = ScorecardRegressor().fit(rooms, rents)
    >>> model.predict([[2]]).round(-1).tolist(), model.predict_range([[2]]).round(-1).tolist()
    ([800.0], [[760.0, 840.0]])
    """

    @also_one_row
    def predict_range(self, X: Any) -> FloatArray:
        """For each row, the low and the high end of a range that holds 80% of new cases."""
        outcome = self._outcome(X)
        ends = [self.network_.output_values(end, outcome) for end in self.network_.outputs[-2:]]
        return np.where(outcome.answered[:, None], np.column_stack(ends), np.nan)
