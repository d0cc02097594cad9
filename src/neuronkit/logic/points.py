"""A matrix or a table as the points that a neuron would see."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import IntArray, is_sparse, require_finite
from neuronkit.core.columns import Column, NumberColumn, blanks
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.features import OneOf
from neuronkit.core.inputs import Inputs, numbered
from neuronkit.core.naming import counted
from neuronkit.logic.proof import Proof
from neuronkit.tables.cells import read_numbers
from neuronkit.tables.inference import infer_columns
from neuronkit.tables.storage import NumberCells
from neuronkit.tables.table import Table

MAX_CELLS = 250_000_000


@dataclass(frozen=True)
class Points:
    """The rows as a neuron would see them, and where in the user's data each came from."""

    inputs: Inputs
    matrix: NDArray[Any]
    positions: IntArray
    row_numbers: IntArray | None = None
    notes: tuple[str, ...] = ()
    from_table: bool = False


def matrix_points(data: Any) -> Points:
    if is_sparse(data):
        _require_room(*data.shape)
        data = data.toarray()
    try:
        matrix = np.asarray(data)
        matrix = matrix if matrix.dtype.kind in "biufc" else matrix.astype(np.float64)
    except (TypeError, ValueError, OverflowError):
        raise NeuronkitError(
            "X must be equally long rows of numbers. For text or blanks, pass a data frame."
        ) from None
    if matrix.ndim != 2 or not matrix.size or matrix.dtype.kind == "c":
        raise NeuronkitError(
            f"X must have rows and columns of real numbers, but its shape is {matrix.shape}."
        )
    require_finite(matrix)
    return Points(Inputs.numbers(numbered(matrix.shape[1])), matrix, np.arange(len(matrix)))


def table_points(table: Table, exclude: Sequence[str], categorical: Sequence[str] = ()) -> Points:
    typed = infer_columns(table, exclude, categorical)
    columns: dict[str, Column] = {}
    notes = []
    for name in table.names:
        if name in typed.columns:
            columns[name] = typed.columns[name]
        elif name in typed.left_out and table.is_frame and table.cells(name).kind == "number":
            columns[name] = read_numbers(table, name)  # The caller chose it, whatever its name.
        elif name in typed.left_out:
            notes.append(f'Left out the column "{name}": {typed.left_out[name]}.')
    given = np.zeros(table.n_rows, bool)
    for column in columns.values():
        given |= ~blanks(column)
    if not given.any():
        raise NeuronkitError(" ".join([f"{table.name} has no inputs to use.", *notes]))
    if not given.all():
        notes.append(f"Left out {counted(int((~given).sum()), 'row')} with every input blank.")
        columns = {name: column[given] for name, column in columns.items()}
    inputs = Inputs.covering(columns)
    _require_room(table.n_rows, len(inputs))
    numbers = None if table.is_frame else table.row_numbers[given]
    matrix = inputs.encode(columns)
    stored = [table.cells(one.name) for one in inputs.columns if isinstance(one, NumberColumn)]
    if all(isinstance(one, NumberCells) and one.values.dtype == np.float32 for one in stored):
        matrix = matrix.astype(np.float32)  # so that 0.1 still counts as typed
    return Points(inputs, matrix, np.flatnonzero(given), numbers, tuple(notes), from_table=True)


def _require_room(n_rows: int, n_inputs: int) -> None:
    if n_rows * n_inputs > MAX_CELLS:
        raise NeuronkitError(
            f"{n_rows:,} rows of {n_inputs:,} inputs are past the limit of {MAX_CELLS:,} values. "
            "Try fewer rows: a proof for some rows holds for all."
        )


def lost_in_encoding(proof: Proof, inputs: Inputs) -> str | None:
    """Why a proof about the inputs may not hold for the table that they were made from."""
    for feature, values in zip(inputs.features, proof.points.T, strict=True):
        if isinstance(feature, OneOf) and len(feature.categories) > 1 and values.any():
            return f'"{feature.column}" has so many categories that some share an input.'
        if abs(values).max() >= 2**53:
            return f'"{feature.column}" has numbers too large to be held exactly.'
    return None
