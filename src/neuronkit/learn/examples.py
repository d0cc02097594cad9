"""What every learner learns from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neuronkit.core.arrays import FloatArray, IntArray, Matrix, is_sparse, require_finite
from neuronkit.core.columns import Columns
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.inputs import numbered
from neuronkit.core.readout import Label, LabelValue

# Called with the work done and the most there can be. It may raise, to cancel.
Progress: TypeAlias = Callable[[int, int], None]


@dataclass(frozen=True)
class Examples:
    """Rows with known answers.

    `data` is typed columns, or a float32 or float64 matrix, dense in any layout or CSR. The
    learner refuses non-finite values in a matrix, with `require_finite`, on its own first pass.
    `answers` are positions in `labels`; of two labels, the second is positive. With no labels,
    they are the numbers to predict. `order` names all of the user's columns, unusable ones too,
    for `Inputs`.
    """

    data: Columns | Matrix
    answers: NDArray[Any]
    labels: tuple[LabelValue, ...] = ()
    target: str = "y"
    weights: FloatArray | None = None
    order: tuple[str, ...] | None = None

    def __len__(self) -> int:
        return len(self.answers)

    def take(self, rows: IntArray) -> "Examples":
        if isinstance(self.data, Mapping):
            data: Any = {name: column[rows] for name, column in self.data.items()}
        else:
            data = self.data[rows]
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, data=data, answers=self.answers[rows], weights=weights)

    def columns(self, *, nan_is_blank: bool = True) -> Columns:
        """The data by column. Those of a float64 matrix are strided views of it."""
        if isinstance(self.data, Mapping):
            return self.data
        require_finite(self.data, allow_nan=nan_is_blank)
        matrix = np.asarray(self.data.toarray() if is_sparse(self.data) else self.data, np.float64)
        return dict(zip(numbered(matrix.shape[1]), matrix.T, strict=True))

    def class_weights(self) -> FloatArray:
        """Each label's rows, by weight."""
        return np.bincount(self.answers, self.weights, len(self.labels)).astype(np.float64)

    def readout(self) -> Label:
        totals = self.class_weights()
        return Label(self.target, self.labels, tuple((totals / totals.sum()).tolist()))

    def require_two_classes(self, model: str) -> None:
        if len(self.labels) != 2:
            raise NeuronkitError(
                f'Only binary classification is supported. "{self.target}" has '
                f"{len(self.labels)} classes and {model} decides between two; use a perceptron."
            )


def row_weights(weights: ArrayLike | None, n_rows: int) -> FloatArray | None:
    """Check the user's row weights."""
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
