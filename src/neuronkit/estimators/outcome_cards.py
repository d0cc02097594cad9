"""Scorecards of ordered classes, numbers and times to an event for scikit-learn."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.core.cases import is_frame
from neuronkit.core.columns import Categories
from neuronkit.core.docstrings import composed
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.readout import LabelValue
from neuronkit.data.dataset import Dataset, Weighting, checked_weights
from neuronkit.data.follow_up import Horizons, event_target
from neuronkit.data.targets import (
    EventTarget,
    answer_vector,
    label_text,
    model_target,
    ordered_target,
)
from neuronkit.estimators.base import (
    NetworkClassifier,
    NetworkEstimator,
    NetworkRegressor,
    also_one_row,
)
from neuronkit.estimators.cards import ScorecardClassifier
from neuronkit.evaluation.metrics import Sample
from neuronkit.evaluation.population import with_training_shares
from neuronkit.evaluation.survival import concordance
from neuronkit.learn.cards.controls import Controls, Direction
from neuronkit.learn.cards.scorecard import MAX_COLUMNS, ScorecardLearner, ScorecardSettings
from neuronkit.tables.frames import frame_table
from neuronkit.tables.meanings import evident_order
from neuronkit.tables.table import Table


class TableCard(NetworkEstimator):
    """The parameters of a scorecard that do not depend on its kind of target."""

    def __init__(
        self,
        *,
        max_columns: int | None = MAX_COLUMNS,
        max_items: int | None = None,
        max_points: int | None = None,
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
        learner = ScorecardLearner(ScorecardSettings(*sizes, controls, runners_up=self.runners_up))
        fit = learner.learn(dataset)
        self.network_ = with_training_shares(fit.network, dataset)
        self.runners_up_, self.history_ = list(fit.runners_up), list(fit.history)
        return (*fit.notes, *learner.cautions(dataset, fit.network))


@composed(ScorecardClassifier)
class OrdinalScorecardClassifier(TableCard, NetworkClassifier):
    """A scorecard for ordered classes: one total, which gives each grade's chance.

    Parameters
    ----------
    max_columns, max_items, required, forbidden, directions, cuts, bands
        As for `ScorecardClassifier`.
    max_points : int, optional
        The most points for one band: 15 unless given, and up to 100.
    order : dict, optional
        For each column of categories, its levels from low to high. The grades go under the name of
        `y`, or "y". They need not be given for numbers, an ordered dtype, or a usual scale.
    special, runners_up, weighting
        As for `ScorecardClassifier`.

    Attributes
    ----------
    grades_ : ndarray
        The labels from low to high.
    coef_, runners_up_, history_
        As for `ScorecardClassifier`.

    Examples
    --------
    >>> doses, pain = [[dose] for dose in range(90)], ["none"] * 30 + ["mild"] * 30 + ["bad"] * 30
    >>> model = OrdinalScorecardClassifier(order={"y": ["none", "mild", "bad"]}).fit(doses, pain)
    >>> model.predict([[5], [45], [80]]).tolist(), model.predict_proba([5]).round().tolist()
    (['none', 'mild', 'bad'], [0.0, 0.0, 1.0])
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


@composed(ScorecardClassifier)
class ScorecardRegressor(TableCard, NetworkRegressor):
    """A scorecard for a number: one total, which gives an estimate and a range.

    Parameters
    ----------
    max_columns, max_items, required, forbidden, directions, cuts, bands
        As for `ScorecardClassifier`.
    max_points : int, optional
        The most points for one band: 15 unless given, and up to 100.
    order, special, runners_up, weighting
        As for `ScorecardClassifier`.

    Attributes
    ----------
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


@composed(ScorecardClassifier)
class SurvivalScorecard(TableCard):
    """A scorecard for time to an event: one total, which gives the risk by each horizon.

    As in scikit-survival, `y` is a structured array of the event flag and then the time. A frame
    or a matrix of those two columns will do. A row that is too blank to answer gets NaN.

    Parameters
    ----------
    horizons : list of float or timedelta, optional
        The times to give the risk by. By default up to three round ones.
    positive : label, optional
        The flag's value for an event, where that is not plain.
    max_columns, max_items, max_points, required, forbidden, directions, cuts, bands
        As for `ScorecardClassifier`.
    order, special, runners_up, weighting
        As for `ScorecardClassifier`.

    Attributes
    ----------
    horizons_ : tuple of float
        The horizons, rising.
    coef_, runners_up_, history_
        As for `ScorecardClassifier`.

    Examples
    --------
    >>> y = np.array([(False, 5), (True, 1), (True, 4), (True, 2)] * 20, "bool, float")
    >>> model = SurvivalScorecard(horizons=[3]).fit([[1], [2]] * 40, y)
    >>> model.predict([[1], [2]]).tolist(), model.predict_risk([[1], [2]]).round().tolist()
    ([0.0, 1.0], [[0.0], [1.0]])
    >>> round(model.score([[1], [2]] * 40, y), 2)
    0.83
    """

    horizons: Horizons
    positive: LabelValue | None

    def __init__(
        self,
        *,
        horizons: Horizons = None,
        positive: LabelValue | None = None,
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
        # Every parameter is stored under its own name, as scikit-learn requires.
        self.__dict__.update({name: one for name, one in locals().items() if name != "self"})

    @also_one_row
    def predict(self, X: Any) -> FloatArray:
        """Each row's total, which is higher for an earlier event."""
        outcome = self._outcome(X)
        return np.where(outcome.answered, outcome.sums[:, 0], np.nan)

    @also_one_row
    def predict_risk(self, X: Any) -> FloatArray:
        """Each row's chance of the event by each of `horizons_`."""
        outcome = self._outcome(X)
        risks = [self.network_.output_values(one, outcome) for one in self.network_.outputs[1:]]
        return np.where(outcome.answered[:, None], np.column_stack(risks), np.nan)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Harrell's C of the rows that get a total. NaN if no two of them can be ordered.

        Parameters
        ----------
        X, y, sample_weight
            The rows, their flags and times, and any weights, as in `fit`.
        """
        totals, table = self.predict(X), _follow_up(y)
        target = model_target(self.network_, table.names[0])
        assert isinstance(target, EventTarget)
        answers = answer_vector(_answers(replace(target, time=table.names[1]), table), len(totals))
        weights = checked_weights(1 if sample_weight is None else sample_weight, len(totals))
        assert weights is not None
        rows = (weights > 0) & ~np.isnan(totals)
        found = concordance(totals[rows], answers[rows], Sample(weights[rows]))
        return found.value if found else np.nan

    def _dataset(self, X: Any, y: Any, sample_weight: Any = None) -> Dataset:
        table, positive = _follow_up(y), self.positive
        (event, time), weights = table.names, checked_weights(sample_weight, table.n_rows)
        # scikit-survival's own tables use these names for a flag that is true at an event.
        if positive is None and event in ("cens", "censor") and np.asarray(y).dtype.names:
            positive = True
        target = event_target(table, event, time, positive, self.horizons, weights)
        dataset = replace(self._unlabelled(X, _answers(target, table), True), target=target)
        if isinstance(dataset.data, Table) and any(map(dataset.data.has, table.names)):
            raise NeuronkitError(f'X has "{event}" or "{time}", which are the answers. Drop them.')
        self.horizons_ = target.horizons
        return self._completed(dataset, weights)


def _follow_up(y: Any) -> Table:
    if not is_frame(y):
        array = np.asarray(y)
        if names := array.dtype.names:
            y = {name: array[name] for name in names}
        elif array.shape[1:] == (2,):
            y = {"event": array[:, 0], "time": array[:, 1]}
        else:
            y = {}
    if len(y.columns if is_frame(y) else y) != 2:
        raise NeuronkitError("y needs two fields or columns: the event flag, and then the time.")
    return frame_table(y, "y")


def _answers(target: EventTarget, table: Table) -> FloatArray:
    answers, known = target.read(table)
    if not known.all():
        place = table.place(int(known.argmin()), target.name)
        raise NeuronkitError(f"{place} is blank. Drop the rows with no answer.")
    return answers
