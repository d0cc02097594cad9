"""What the scikit-learn classes share: X and y in, predictions from `network_` out."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import wraps
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_array, check_random_state, column_or_1d

from neuronkit.core.arrays import FloatArray, IntArray, Matrix
from neuronkit.core.cases import as_cases, is_frame
from neuronkit.core.columns import Columns, NumberColumn
from neuronkit.core.errors import NeuronkitError, NeuronkitWarning
from neuronkit.core.features import Number
from neuronkit.core.forward import float32_classes
from neuronkit.core.inputs import row_count
from neuronkit.core.naming import counted, listed
from neuronkit.core.network import Network
from neuronkit.core.outputs import Outcome
from neuronkit.core.readout import Grades, Label, LabelValue
from neuronkit.data.dataset import Dataset, Weighting, checked_weights
from neuronkit.data.preparing import with_inputs
from neuronkit.data.targets import (
    ClassTarget,
    NumberTarget,
    answer_vector,
    class_target,
    vector_classes,
    vector_name,
    vector_numbers,
)
from neuronkit.tables.frames import frame_table
from neuronkit.tables.meanings import Declared
from neuronkit.tables.table import Table

_ROWS = """Parameters
----------
X : data frame, dict of columns, matrix or list
    Rows as in `fit`. One row as a flat list gives one answer.
"""


def also_one_row(method: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """Let a predicting method take one row as a flat list or tuple, and give one answer.

    A flat NumPy array is still refused, as scikit-learn's checks require: it may be one column.
    """

    @wraps(method)
    def answer(self: Any, X: Any) -> Any:
        if not (isinstance(X, list | tuple) and X and np.ndim(X[0]) == 0):
            return method(self, X)
        names = getattr(self, "feature_names_in_", ())
        named = len(names) == len(X)
        answers = method(
            self, {at: [one] for at, one in zip(names, X, strict=True)} if named else [X]
        )
        return answers[0] if answers.ndim > 1 else answers.item(0)

    answer.__doc__ = f"{method.__doc__}\n\n{_ROWS}"
    return answer


class NetworkEstimator(BaseEstimator):
    """A subclass's `_learn` calls a learner, sets `network_`, and returns the learner's notes.

    Attributes
    ----------
    network_ : Network
        The model, to print, explain, save, plot or export.
    n_features_in_, feature_names_in_ : int, ndarray
        The number of columns in `X`, and their names if it had any.
    left_out_ : dict
        Each column of a frame that could be no input, with the reason.
    """

    network_: Network
    n_features_in_: int
    # These three are parameters of the cards only.
    weighting: Weighting | None = "sampling"
    order: Mapping[str, Sequence[object] | None] | None = None
    special: Mapping[str, Sequence[float]] | None = None
    _takes_sparse = False
    _stand_in = "every used column is blank, so the answer is NaN"
    _note_category: type[Warning] = NeuronkitWarning

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from rows, and return the estimator. If that fails, an earlier fit stays.

        Parameters
        ----------
        X : data frame, dict of columns or matrix
            A frame may hold text and blanks. In a matrix, NaN is a blank for a card and an error
            otherwise. A perceptron or an MLP also takes a sparse matrix.
        y : array-like
            Each row's true answer.
        sample_weight : array-like, optional
            How much each row counts.
        """
        with self._all_or_nothing():
            notes = self._learn(self._dataset(X, y, sample_weight))
        self._warn(notes, self._note_category)
        return self

    def _learn(self, dataset: Dataset) -> Iterable[str]:
        raise NotImplementedError

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        before = dict(vars(self))
        try:
            yield
        except BaseException:
            self.__dict__ = before
            raise

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "network_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self._takes_sparse
        return tags

    def _unlabelled(self, X: Any, y: Any, reset: bool) -> Dataset:
        """X with `y` as it was given. A frame to learn from stays a table, for `_completed`.

        With `reset` off, X is read as the fitted network reads it.
        """
        if reset and _has_names(X):
            table = frame_table(X, "X")
            if not table.n_rows:
                raise NeuronkitError("X has no rows.")
            return _with_answers(table, table.n_rows, y)
        data: Any
        if reset:
            data = self._matrix(X)
            self.n_features_in_ = data.shape[1]
            self.__dict__.pop("feature_names_in_", None)
            self.left_out_: dict[str, str] = {}
        else:
            rows = X if _has_names(X) else self._matrix(X, self.n_features_in_)
            cases = as_cases(rows, self.network_.inputs, nan_is_blank=False)
            data = cases.matrix if cases.columns is None else cases.columns
        return _with_answers(data, row_count(data) if isinstance(data, dict) else data.shape[0], y)

    def _completed(self, dataset: Dataset, weights: FloatArray | None) -> Dataset:
        """Once the answers are coded: the weights, and a table typed as `prepare` types it."""
        if not isinstance(table := dataset.data, Table):
            codes = {name: tuple(map(float, own)) for name, own in (self.special or {}).items()}
            meanings = {name: NumberColumn(name, special=own) for name, own in codes.items()}
            return replace(dataset, meanings=meanings).weighted(weights, self.weighting)
        order, target = dict(self.order or {}), dataset.target.name
        if not table.has(target):
            order.pop(target, None)
        declared = Declared(order=order, special=self.special or {})
        dataset, _ = with_inputs(
            replace(dataset, weights=weights), table, (), declared, self.weighting
        )
        if reasons := [f'"{name}" ({reason})' for name, reason in dataset.left_out.items()]:
            self._warn([f"Left out: {', '.join(reasons)}."])
        self.left_out_ = dict(dataset.left_out)
        self.n_features_in_ = len(table.names)
        self.feature_names_in_ = np.array(table.names, object)
        return replace(dataset, order=tuple(table.names))

    def _matrix(self, X: Any, width: int | None = None) -> Matrix:
        known = type(X) is np.ndarray or (self._takes_sparse and issparse(X) and X.format == "csr")
        if not (known and X.ndim == 2 and all(X.shape) and X.dtype in (np.float64, np.float32)):
            try:
                X = check_array(
                    X,
                    accept_sparse="csr" if self._takes_sparse else False,
                    dtype=[np.float64, np.float32],
                    ensure_all_finite=False,
                    input_name="X",
                )
            except ValueError as error:
                fix = ". To use text, pass a data frame." if "string" in str(error) else ""
                raise NeuronkitError(f"{error}{fix}") from None
        if width is not None and X.shape[1] != width:
            raise NeuronkitError(
                f"X has {X.shape[1]} features, but {type(self).__name__} is expecting {width} "
                "features as input."
            )
        return X

    def _outcome(self, X: Any) -> Outcome:
        if not hasattr(self, "network_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        outcome = self.network_.run(X if _has_names(X) else self._matrix(X, self.n_features_in_))
        if outcome.answered.all():
            return outcome
        learned_from_matrix = self.network_.inputs.plain and not hasattr(self, "feature_names_in_")
        if learned_from_matrix:
            raise NeuronkitError(
                f"Row {outcome.answered.argmin()} of X has a blank or NaN. Fill it in, or fit on "
                "a data frame, so that the model has a rule for blanks."
            )
        n_blank = int(np.count_nonzero(~outcome.answered))
        self._warn([f"No prediction for {counted(n_blank, 'row')}: {self._stand_in}."])
        return outcome

    def _input_weights(self) -> FloatArray:
        """The first layer's weights, a row per unit, for `coef_`.

        There is a column for each of X's if all inputs are plain numbers, and otherwise for each
        of `network_.inputs.names`.
        """
        inputs, weights = self.network_.inputs, self.network_.layers[0].weights
        if inputs.plain or not all(isinstance(feature, Number) for feature in inputs.features):
            return weights
        spread = np.zeros((len(weights), inputs.width))
        spread[:, [inputs.order.index(feature.column) for feature in inputs.features]] = weights
        return spread

    def _direction(self) -> int:
        """-1 if the positive class is the first of `classes_`."""
        readout = self.network_.readout
        return -1 if readout.labels and readout.labels[0] != self.classes_[0] else 1

    def _seed(self) -> int:
        if isinstance(self.random_state, int | np.integer):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31))

    @staticmethod
    def _warn(notes: Iterable[str], category: type[Warning] = NeuronkitWarning) -> None:
        for note in notes:
            warnings.warn(note, category, stacklevel=3)


class NetworkClassifier(ClassifierMixin, NetworkEstimator):
    """A row that is too blank to answer gets the training majority and the base rate.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    """

    _stand_in = "every used column is blank, so the training majority stands in"
    positive: LabelValue | None = None  # A parameter of the classifiers for two classes only.

    def _dataset(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        classes: Any = None,
        reset: bool = True,
    ) -> Dataset:
        """For `partial_fit`, give `classes` with the first batch and `reset=False` after it."""
        dataset = self._unlabelled(X, y, reset)
        present, answers = vector_classes(dataset.answers)
        if reset:
            self.classes_ = present if classes is None else np.unique(classes)
        elif classes is not None and set(classes) != set(self.classes_):
            raise NeuronkitError("classes differs from the first call's. Call fit to start again.")
        if len(self.classes_) < 2:
            raise NeuronkitError(
                f'y has only one class, "{self.classes_[0]}". Learning needs two or more.'
            )
        if self.classes_ is not present:
            answers = _positions_in(self.classes_, present)[answers]
        labels, weights = self.classes_.tolist(), checked_weights(sample_weight, len(dataset))
        if not reset:
            target = ClassTarget(self._readout().labels, dataset.target.name)
        else:
            counts = np.bincount(answers, weights, len(labels)).tolist()
            target = class_target(dataset.target.name, labels, counts, self._positive())
        if target.labels[0] != labels[0]:
            answers = 1 - answers
        dataset = self._ranked(replace(dataset, answers=answers, target=target), y)
        return self._completed(dataset, weights)

    def _ranked(self, dataset: Dataset, y: Any) -> Dataset:
        """For a classifier of ordered classes to put them in order."""
        return dataset

    @also_one_row
    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's label. One too blank to answer gets the training majority, with a warning."""
        chosen = None
        if type(X) is np.ndarray and X.shape[1:] == (getattr(self, "n_features_in_", None),):
            chosen = float32_classes(self.network_, X)
        if chosen is None:
            chosen = self._chosen(self._outcome(X))
        labels: NDArray[Any] = self.classes_[:: self._direction()].take(chosen)
        return labels

    def _positive(self) -> LabelValue | None:
        return self.positive

    def _chosen(self, outcome: Outcome) -> IntArray:
        chosen = self.network_.classes(outcome)
        if not outcome.answered.all():
            chosen[~outcome.answered] = np.argmax(self._readout().shares)
        return chosen

    def _probabilities(self, X: Any) -> FloatArray:
        """For `predict_proba`: a column for each of `classes_`."""
        outcome = self._outcome(X)
        chances = self.network_.chances(outcome)
        assert chances is not None
        if not outcome.answered.all():
            chances[~outcome.answered] = self._readout().shares
        return chances[:, :: self._direction()]

    def _margins(self, X: Any) -> FloatArray:
        """For `decision_function`: sum minus threshold, above 0 where `classes_[1]` is chosen."""
        outcome = self._outcome(X)
        margins = outcome.sums - self.network_.layers[-1].thresholds
        if margins.shape[1] > 1:
            margins[~outcome.answered] = self._readout().shares
            return margins
        # The sign is the prediction's, also on the boundary and for a row with no answer.
        sizes = np.maximum(abs(margins[:, 0]) * outcome.answered, 1e-300)
        return np.where(self._chosen(outcome), sizes, -sizes) * self._direction()

    def _readout(self) -> Label | Grades:
        assert isinstance(self.network_.readout, Label | Grades)
        return self.network_.readout


class NetworkRegressor(RegressorMixin, NetworkEstimator):
    """A row that is too blank to answer gets NaN."""

    def _dataset(self, X: Any, y: Any, sample_weight: Any = None, *, reset: bool = True) -> Dataset:
        dataset = self._unlabelled(X, y, reset)
        dataset = replace(dataset, answers=vector_numbers(dataset.answers))
        return self._completed(dataset, checked_weights(sample_weight, len(dataset)))

    @also_one_row
    def predict(self, X: Any) -> FloatArray:
        """Each row's estimate. One too blank to answer gets NaN, with a warning."""
        outcome = self._outcome(X)
        return np.where(outcome.answered, self.network_.answers(outcome), np.nan)


def _has_names(X: Any) -> bool:
    return is_frame(X) or type(X) is dict


def _with_answers(data: Columns | Matrix, n_rows: int, y: Any) -> Dataset:
    vector = answer_vector(y, n_rows)
    flat = vector if vector.ndim == 1 else column_or_1d(vector, warn=True)
    return Dataset(data, flat, NumberTarget(vector_name(y)))


def _positions_in(known: NDArray[Any], labels: NDArray[Any]) -> IntArray:
    positions = {label: at for at, label in enumerate(known.tolist())}
    if new := [label for label in labels.tolist() if label not in positions]:
        raise NeuronkitError(f"{listed(new)} is not among the classes {listed(positions)}.")
    return np.array([positions[label] for label in labels.tolist()])
