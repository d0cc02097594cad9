"""Data drift: cells that a model must guess about, and columns that no longer fit it at all."""

import warnings
from collections import Counter

import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray, Matrix, is_sparse
from neuronkit.core.columns import Categories, Column, Columns, NumberColumn, TextColumn, blanks
from neuronkit.core.errors import NeuronkitError, NeuronkitWarning
from neuronkit.core.features import category_keys
from neuronkit.core.inputs import Inputs
from neuronkit.core.naming import listed

BLANK, UNSEEN, OUTSIDE = "blank", "a new category", "far outside the training range"
UNUSUAL = "outside its usual training values"
# A value is far outside the training range if it is past an end by this share of the range.
FAR = 0.5
# Fewer values than this can all be new or unusual by chance.
_FEWEST_VALUES = 10
_SAMPLED_ROWS = 256


class Drift:
    """Counts the doubtful cells of one batch of rows after another."""

    def __init__(self, inputs: Inputs) -> None:
        self._inputs = inputs
        self._given, self._strange = Counter[str](), Counter[str]()
        self._examples: dict[str, tuple[str, ...]] = {}

    def add(self, columns: Columns) -> dict[tuple[str, str], BoolArray]:
        """The rows with each kind of doubt about each column."""
        doubts = {}
        for spec in self._inputs.columns:
            name, column = spec.name, columns[spec.name]
            blank = blanks(column)
            self._given[name] += len(blank) - int(np.count_nonzero(blank))
            doubts[name, BLANK] = blank
            if isinstance(spec, TextColumn):
                assert isinstance(column, Categories)
                doubts[name, UNSEEN] = strange = _unseen(spec, column)
                self._examples.setdefault(name, column.names[:3])
            else:
                assert not isinstance(column, Categories)
                strange = _beyond(spec, column, spec.usual)
                doubts[name, OUTSIDE] = _beyond(spec, column, plausible_range(spec))
            self._strange[name] += int(np.count_nonzero(strange))
            if isinstance(spec, NumberColumn) and self._is_strange(name, 0.5):
                doubts[name, UNUSUAL] = strange & ~doubts[name, OUTSIDE]
        return doubts

    def new_columns(self) -> list[str]:
        """A message for each column in which every value so far is new."""
        return [
            f'Every value of "{spec.name}" is new to the model: it knows '
            f"{listed(spec.categories, 4)}, and here are {listed(self._examples[spec.name])}."
            "\nRecode the column as it was in training."
            for spec in self._inputs.columns
            if isinstance(spec, TextColumn) and self._is_strange(spec.name, 1)
        ]

    def shifted_columns(self) -> list[str]:
        """A message for each column in which most values so far are unusual."""
        return [
            f'Most values of "{spec.name}" lie outside {spec.shown(spec.usual[0])} to '
            f"{spec.shown(spec.usual[1])}, where nearly all did in training. Check its unit: the "
            "predictions may be wrong."
            for spec in self._inputs.columns
            if isinstance(spec, NumberColumn) and spec.usual and self._is_strange(spec.name, 0.5)
        ]

    def require_known_categories(self) -> None:
        if problems := self.new_columns():
            raise NeuronkitError(problems[0])

    def _is_strange(self, name: str, share: float) -> bool:
        given = self._given[name]
        return given >= _FEWEST_VALUES and self._strange[name] >= share * given


def check_rows(inputs: Inputs, columns: Columns | None, matrix: Matrix, *, stop: bool) -> None:
    """Warn of a shifted column. For a wholly new one, `stop`, or else warn too.

    Rows come as typed `columns`, or as a `matrix` of the inputs. A sample of them is enough.
    """
    n_rows = matrix.shape[0] if columns is None else len(next(iter(columns.values())))
    if n_rows < _FEWEST_VALUES or not inputs.has_history:
        return
    rows = slice(None, None, 1 + n_rows // _SAMPLED_ROWS)
    if columns is None:
        sample = matrix[rows].toarray() if is_sparse(matrix) else matrix[rows]
        columns = dict(zip(inputs.order, sample.T, strict=True))
        rows = slice(None)
    suspects = [spec for spec in inputs.columns if _is_suspect(spec, columns[spec.name][rows])]
    if not suspects:
        return
    drift = Drift(inputs)
    drift.add(columns)
    if stop:
        drift.require_known_categories()
    for message in drift.new_columns() + drift.shifted_columns():
        warnings.warn(message, NeuronkitWarning, stacklevel=4)


def plausible_range(spec: NumberColumn) -> tuple[float, float] | None:
    """Past this, even a single value is worth a note."""
    if spec.low is None or spec.high is None:
        return None
    margin = FAR * (spec.high - spec.low)
    # A positive quantity in a smaller unit is far too low, and yet still above zero.
    low = (
        max(spec.low - margin, FAR * spec.low) if spec.usual and spec.low > 0 else spec.low - margin
    )
    return low, spec.high + margin


def _is_suspect(spec: NumberColumn | TextColumn, column: Column) -> bool:
    if isinstance(spec, TextColumn):
        assert isinstance(column, Categories)
        return bool((_unseen(spec, column) | blanks(column)).all())
    assert not isinstance(column, Categories)
    if spec.usual is None:
        return False
    usual = np.count_nonzero((column >= spec.usual[0]) & (column <= spec.usual[1]))
    return bool(usual < 0.6 * len(column))


def _unseen(spec: TextColumn, column: Categories) -> BoolArray:
    seen = category_keys(spec.categories, spec.cased)
    return np.array([*(spec.key(name) not in seen for name in column.names), False])[column.codes]


def _beyond(spec: NumberColumn, values: FloatArray, ends: tuple[float, float] | None) -> BoolArray:
    if ends is None:
        return np.zeros(len(values), bool)
    outside: BoolArray = (values < ends[0]) | (values > ends[1])
    # The usual range is that of the values other than 0.
    for known in (*spec.special, *([0.0] if (spec.low or 0) <= 0 <= (spec.high or 0) else [])):
        outside &= values != known
    return outside
