"""What every learner learns from, and every model is measured on."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neuronkit.core.arrays import (
    BoolArray,
    FloatArray,
    IntArray,
    Matrix,
    as_decimals,
    is_sparse,
    require_finite,
)
from neuronkit.core.columns import (
    Categories,
    Column,
    Columns,
    ColumnSpec,
    blank_is_answer,
    blanks,
    spec_of,
)
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.inputs import Inputs, numbered
from neuronkit.core.naming import listed
from neuronkit.core.readout import Label, LabelValue, Quantity
from neuronkit.data.targets import Target

# "counts": a row of weight 10 is ten observations. "sampling": it is one, and stands for ten.
Weighting: TypeAlias = Literal["counts", "sampling"]
_LARGEST_COUNT = 1e10


@dataclass(frozen=True)
class Dataset:
    """Rows with known answers.

    Attributes
    ----------
    data : typed columns, or a float32 or float64 matrix, dense in any layout or CSR. A learner
        refuses non-finite values in a matrix, with `require_finite`, on its own first pass.
    answers : each row's answer, coded as `target` says.
    weights, weighting : how much each row counts, and why. See `weighted`.
    worth : the observations that a sampling weight of 1 is worth, if the design says so.
    squares : for rows that are each merged from many, the sum of their squared weights.
    groups : a number for each row, shared by rows that are not independent.
    meanings : what each column was found to hold. See `spec`.
    order : the names of all of the user's columns, for a model that takes bare matrices.
    left_out : the columns that are no inputs, each with the reason.
    class_factors : what each class's rows stand for in a population with another prevalence.
    """

    data: Columns | Matrix
    answers: NDArray[Any]
    target: Target
    weights: FloatArray | None = None
    weighting: Weighting = "sampling"
    groups: IntArray | None = None
    meanings: Mapping[str, ColumnSpec] = field(default_factory=dict)
    order: tuple[str, ...] | None = None
    left_out: Mapping[str, str] = field(default_factory=dict)
    worth: float | None = None
    squares: FloatArray | None = None
    class_factors: FloatArray | None = None

    def __len__(self) -> int:
        return len(self.answers)

    @property
    def labels(self) -> tuple[LabelValue, ...]:
        return self.target.labels

    def take(self, rows: IntArray) -> "Dataset":
        if isinstance(self.data, Mapping):
            data: Any = {name: column[rows] for name, column in self.data.items()}
        else:
            data = self.data[rows]
        return replace(
            self,
            data=data,
            answers=self.answers[rows],
            weights=None if self.weights is None else self.weights[rows],
            groups=None if self.groups is None else self.groups[rows],
            squares=None if self.squares is None else self.squares[rows],
        )

    @staticmethod
    def joined(parts: Sequence["Dataset"]) -> "Dataset":
        """The rows of batches, in the columns that they share. Their categories must agree."""

        def join(arrays: list[Any]) -> Any:
            if isinstance(arrays[0], Categories):
                return replace(arrays[0], codes=np.concatenate([one.codes for one in arrays]))
            return None if arrays[0] is None else np.concatenate(arrays)

        shared = min((one.columns() for one in parts), key=len)
        data = {name: join([one.columns()[name] for one in parts]) for name in shared}
        names = ("answers", "weights", "groups")
        rest = {name: join([getattr(one, name) for one in parts]) for name in names}
        return replace(parts[0], data=data, **rest)

    # Columns

    def columns(self, *, nan_is_blank: bool = True) -> Columns:
        """The data by column. Those of a float64 matrix are strided views of it."""
        if isinstance(self.data, Mapping):
            return self.data
        require_finite(self.data, allow_nan=nan_is_blank)
        matrix = as_decimals(self.data.toarray() if is_sparse(self.data) else self.data)
        return dict(zip(numbered(matrix.shape[1]), matrix.T, strict=True))

    def spec(self, name: str, column: Column) -> ColumnSpec:
        """What a model remembers of a column: its meaning, and what these rows hold in it."""
        return spec_of(name, column, self.meanings.get(name), self.cases)

    def unanswered(self, name: str) -> BoolArray:
        """Where a column is blank, unless it is so often enough for a blank to be an answer."""
        column = self.columns()[name]
        return blanks(column) & (not blank_is_answer(column, self.cases))

    def covering_inputs(self) -> Inputs:
        """Inputs that carry every column, for a model that weighs them all."""
        columns = self.columns()
        return Inputs.covering(columns, map(self.spec, columns, columns.values()), self.order)

    # Weights

    def weighted(self, weights: FloatArray | None, weighting: str | None = None) -> "Dataset":
        """With these weights, read as the user says, or else as counts only in a tally."""
        if weighting not in (None, "counts", "sampling"):
            raise NeuronkitError(
                f'{setting("weighting")} is {weighting!r}. It must be "counts" or "sampling".'
            )
        if weights is None:
            return self
        whole = weights.max(initial=0) <= _LARGEST_COUNT and not (weights % 1).any()
        if weighting == "counts" and not whole:
            raise NeuronkitError(
                f"With {setting('weighting', 'counts')}, each row weight must be a whole number "
                f"of cases, up to {_LARGEST_COUNT:,.0f}."
            )
        counts = weighting == "counts" or (not weighting and whole and self._is_tally(weights))
        return replace(self, weights=weights, weighting="counts" if counts else "sampling")

    @cached_property
    def row_weights(self) -> FloatArray:
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def cases(self) -> FloatArray | None:
        """How many cases each row is, if not one."""
        return self.weights if self.weighting == "counts" else None

    @cached_property
    def population_weights(self) -> FloatArray:
        """The weights to measure a model with."""
        if self.class_factors is None:
            return self.row_weights
        return np.asarray(self.row_weights * self.class_factors[self.answers])

    @cached_property
    def observations(self) -> FloatArray | None:
        """The weights on the scale of evidence: counts, or Kish's (1965) effective sample size."""
        if self.weights is None or self.weighting == "counts":
            return self.weights
        if self.worth:
            return self.weights * self.worth
        shares = self.weights / self.weights.max()
        return np.asarray(shares * (shares.sum() / np.square(shares).sum()))

    def _is_tally(self, weights: FloatArray) -> bool:
        """A tally has one row for each kind of case and answer, and most cases have several."""
        if is_sparse(self.data) or not len(self):
            return False
        kinds = lookalike_groups(map(value_codes, self.columns().values()), len(self))
        cells = lookalike_groups([kinds, value_codes(self.answers)], len(self))
        varied = np.bincount(kinds)[kinds] > 1
        return bool(cells.max() == len(self) - 1 and 2 * weights[varied].sum() > weights.sum())

    # Classes

    def class_weights(self) -> FloatArray:
        """Each label's rows, by weight."""
        if not self.labels:
            return np.zeros(0)
        return np.bincount(self.answers, self.weights, len(self.labels)).astype(np.float64)

    def readout(self) -> Label | Quantity:
        return self.target.readout(self.class_weights())

    def of_two_classes(self, model: str) -> "Dataset":
        """The rows that have any weight, which must hold both of two classes."""
        if self.target.kind != "binary":
            raise NeuronkitError(
                f'Only binary classification is supported. "{self.target.name}" '
                f"{self.target.description} and {model} decides between two; use a perceptron."
            )
        if not self.class_weights().all():
            raise NeuronkitError(
                f"There is only one class, and {model} needs rows of both {listed(self.labels)}."
            )
        if self.weights is None or self.weights.all():
            return self
        return self.take(np.flatnonzero(self.weights))


def checked_weights(weights: ArrayLike | None, n_rows: int) -> FloatArray | None:
    """A caller's `sample_weight`, as one number for each row."""
    if weights is None:
        return None
    checked = np.array(weights, np.float64)
    if checked.ndim == 0:
        checked = np.full(n_rows, checked)
    if checked.shape != (n_rows,):
        raise NeuronkitError(f"There are {n_rows} rows, but row weights of shape {checked.shape}.")
    usable = np.isfinite(checked) & (checked >= 0)
    if not usable.all():
        row = int(usable.argmin())
        raise NeuronkitError(
            f"sample_weight[{row}] is {checked[row]}. A row weight must be finite and not negative."
        )
    if not checked.any():
        raise NeuronkitError("Every row weight is zero, so there is nothing to learn from.")
    return checked


def lookalike_groups(columns: Iterable[IntArray], n_rows: int) -> IntArray:
    """A number for each row, the same only for rows with the same code, from 0, in every column."""
    groups = np.zeros(n_rows, np.int64)
    for codes in columns:
        groups = groups * (int(codes.max()) + 1) + codes
        if groups.max() >= 2**32:
            groups = np.unique(groups, return_inverse=True)[1]
            if groups.max() == n_rows - 1:
                return groups
    return np.unique(groups, return_inverse=True)[1]


def every_mix(dataset: Dataset, most_values: int) -> int:
    """How many mixes of values the columns allow, if each has a row as in a truth table; else 0."""
    codes = [value_codes(column) for column in dataset.columns().values()]
    sizes = [len(np.unique(column)) for column in codes]
    mixes = int(lookalike_groups(codes, len(dataset)).max()) + 1
    return mixes if mixes == math.prod(sizes) and max(sizes, default=0) <= most_values else 0


def value_codes(column: Column) -> IntArray:
    if isinstance(column, Categories):
        return column.codes + 1
    return np.unique(column, return_inverse=True)[1]
