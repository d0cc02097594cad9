"""Whatever a caller passes as rows, in one of the two forms that evaluation takes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from neuronkit.core.arrays import FloatArray, Matrix, as_decimals, is_sparse, require_finite
from neuronkit.core.columns import Columns, TextColumn
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.features import Bound
from neuronkit.core.inputs import Inputs, numbered
from neuronkit.core.naming import counted, text_key


@dataclass(frozen=True)
class Cases:
    """Typed columns, or else a matrix of the inputs themselves. `single` marks one bare row."""

    columns: Columns | None
    matrix: Matrix
    single: bool = False

    def encoded(self, inputs: Inputs) -> FloatArray:
        """A dense matrix of the inputs, for uses in which every row must have an answer."""
        if self.columns is None:
            require_finite(self.matrix)
            return as_decimals(self.matrix.toarray() if is_sparse(self.matrix) else self.matrix)
        answered = inputs.answerable(self.columns)
        if not answered.all():
            raise NeuronkitError(f"Case {answered.argmin() + 1} has blanks, so it has no answer.")
        return inputs.encode(self.columns)


def is_frame(data: object) -> bool:
    return hasattr(data, "columns")


def as_cases(data: Any, inputs: Inputs, *, nan_is_blank: bool) -> Cases:
    """Take a frame, a matrix, one row as a list, or a dictionary of values or of columns."""
    if is_frame(data):
        if not nan_is_blank and (matrix := _plain_numbers(data, inputs)) is not None:
            return Cases(None, matrix)
        if _by_position(data.columns, inputs):
            data = {name: data[own] for name, own in zip(inputs.order, data.columns, strict=True)}
        return Cases(_frame_columns(data, inputs), None)
    is_series = hasattr(data, "iloc") and not _by_position(data.index, inputs)
    if is_series or (isinstance(data, Mapping) and not is_sparse(data)):
        single = all(np.ndim(value) == 0 for _, value in data.items())
        frame = {name: [value] if single else value for name, value in data.items()}
        return Cases(_frame_columns(frame, inputs), None, single)
    matrix = data.tocsr() if is_sparse(data) else _as_array(data)
    single = matrix.ndim == 1
    if single:
        matrix = matrix.reshape(1, -1)
    if matrix.ndim != 2:
        raise NeuronkitError("Give one row of inputs, a matrix of rows or a data frame.")
    if matrix.shape[1] != inputs.width:
        raise NeuronkitError(
            f"The model takes {counted(inputs.width, 'input')}, but got {matrix.shape[1]}."
        )
    numeric = matrix.dtype.kind in "biuf"
    if numeric and inputs.plain and not nan_is_blank:
        return Cases(None, matrix, single)
    return Cases(_matrix_columns(matrix, inputs, nan_is_blank), None, single)


def _plain_numbers(frame: Any, inputs: Inputs) -> Matrix | None:
    """A pandas frame that is just the inputs, with no blanks, needs no typing column by column."""
    if not (inputs.plain and hasattr(frame, "iloc") and tuple(frame.columns) == inputs.order):
        return None
    if not all(isinstance(kind, np.dtype) and kind.kind in "if" for kind in set(frame.dtypes)):
        return None
    matrix = frame.to_numpy()
    return matrix if np.isfinite(matrix).all() else None


def _as_array(data: Any) -> Matrix:
    try:
        array = np.asarray(data)
    except ValueError:
        raise NeuronkitError("The rows do not all have the same number of inputs.") from None
    # NumPy would turn the numbers in a mixed row into text.
    return np.asarray(data, object) if array.dtype.kind == "U" else array


def _matrix_columns(matrix: Matrix, inputs: Inputs, nan_is_blank: bool) -> Columns:
    wanted = {spec.header for spec in inputs.columns} or inputs.order[:1]
    places = {name: at for at, name in enumerate(inputs.order) if name in wanted}
    numeric = matrix.dtype.kind in "biuf"
    if numeric:
        require_finite(matrix, allow_nan=nan_is_blank)
    cells = {
        name: matrix[:, [at]].toarray()[:, 0] if is_sparse(matrix) else matrix[:, at]
        for name, at in places.items()
    }
    if numeric and not any(
        isinstance(c, TextColumn) or c.missing or c.unit == "%" for c in inputs.columns
    ):
        return {name: _doubles(values, inputs.cuts.get(name)) for name, values in cells.items()}
    return _frame_columns(cells, inputs)


def _doubles(values: Matrix, cuts: Sequence[Bound] | None) -> FloatArray:
    """`as_decimals`, but only where it can matter: for a float32 that lands on a cut."""
    if values.dtype != np.float32 or not cuts:
        return as_decimals(values)
    doubles: FloatArray = values.astype(np.float64)
    with np.errstate(over="ignore"):
        for cut in np.unique(np.array([cut for _, cut in cuts], np.float32)):
            doubles[values == cut] = float(str(cut))
    return doubles


def _frame_columns(frame: Any, inputs: Inputs) -> Columns:
    from neuronkit.tables.cells import input_columns
    from neuronkit.tables.frames import frame_table

    return input_columns(frame_table(frame, "X"), inputs)


def _by_position(names: Collection[object], inputs: Inputs) -> bool:
    """A model that never had column names takes a frame of the right width as a matrix."""
    return (
        len(names) == inputs.width
        and inputs.order[0] == "x1"
        and inputs.order == numbered(inputs.width)
        and set(inputs.order).isdisjoint(text_key(str(name)) for name in names)
    )
