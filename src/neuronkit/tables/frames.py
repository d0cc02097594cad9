"""Data frames as tables, without importing pandas and without starting polars' threads."""

from collections.abc import Callable, Mapping, Sequence, Sized
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import counted
from neuronkit.tables.columnar import arrow_frame
from neuronkit.tables.storage import (
    Cells,
    Kind,
    NumberCells,
    PolarsCells,
    TextCells,
    cell_text,
    polars_kind,
    require_polars,
)
from neuronkit.tables.table import CellsByPosition, Table

# Up to here, one conversion of the whole frame beats asking pandas for each column.
_FEW_CELLS = 2_000


def frame_table(frame: Any, name: str = "the data frame") -> Table:
    """A pandas, polars or Arrow frame, or a dict of columns, as a table.

    Numbers are not copied, and a column is converted only when something asks for it.
    """
    columns: CellsByPosition
    if isinstance(frame, Mapping):
        headers = list(frame)
        columns, n_rows = _dict_columns(frame)
    elif hasattr(type(frame), "iloc") and hasattr(type(frame), "columns"):
        headers, columns, n_rows = frame.columns.tolist(), _pandas_columns(frame), len(frame)
    elif hasattr(frame, "get_columns"):
        headers, n_rows = frame.columns, len(frame)
        columns = _OnDemand(frame.get_columns(), _polars_cells)
    elif hasattr(frame, "__arrow_c_stream__"):
        require_polars("Reading an Arrow table")
        return frame_table(arrow_frame(frame), name)
    else:
        raise NeuronkitError(
            f"A {type(frame).__name__} is not a table. "
            "Give a pandas or polars DataFrame (collect a lazy one first), or a dict of columns."
        )
    return Table(name, tuple(map(str, headers)), columns, np.arange(n_rows), is_frame=True)


@dataclass(frozen=True)
class _OnDemand:
    sources: Sequence[Any]
    convert: Callable[[Any], Cells]
    converted: dict[int, Cells] = field(default_factory=dict)

    def __getitem__(self, position: int) -> Cells:
        if position not in self.converted:
            self.converted[position] = self.convert(self.sources[position])
        return self.converted[position]


def _dict_columns(frame: Mapping[Any, Any]) -> tuple[CellsByPosition, int]:
    """Single values stand for one row."""
    columns = [
        cells if isinstance(cells, Sized) and not isinstance(cells, str) else [cells]
        for cells in frame.values()
    ]
    for name, cells in zip(frame, columns, strict=True):
        if len(cells) != len(columns[0]) or getattr(cells, "ndim", 1) != 1:
            raise NeuronkitError(
                f'Column "{name}" must be a flat list of {counted(len(columns[0]), "value")}, '
                "like the first."
            )
    return _OnDemand(columns, array_cells), len(columns[0]) if columns else 0


def array_cells(values: Any) -> Cells:
    """One column, given as a list, a NumPy array or a pandas or polars Series."""
    if isinstance(values, np.ndarray):
        if values.dtype.kind in "iufmM":
            return NumberCells.of(values)
        return _python_cells(values.tolist())
    if hasattr(values, "iloc"):
        return _pandas_cells(values)
    return _polars_cells(values) if hasattr(values, "null_count") else _python_cells(list(values))


def _python_cells(values: list[Any], kind: Kind = "text") -> Cells:
    types = set(map(type, values))
    if kind == "text" and types <= {int, float}:
        numbers = np.array(values)
        if numbers.dtype.kind != "O":
            return NumberCells(numbers)
    if not types <= {str, bool, type(None)}:  # 1, 1.0 and True would pass for one another
        return TextCells.of(list(map(cell_text, values)), kind)
    cells = TextCells.of(values)
    return TextCells(cells.codes, list(map(cell_text, cells.texts)), kind)


def _polars_cells(series: Any) -> Cells:
    kind = polars_kind(series)
    if series.dtype.is_float() or series.dtype.is_integer() or kind in {"date", "duration"}:
        return array_cells(series.to_numpy())
    if order := PolarsCells(series).order:
        return replace(TextCells.of([text or "" for text in series.to_list()], kind), order=order)
    return _python_cells(series.to_list(), "text" if kind == "number" else kind)


def _pandas_columns(frame: Any) -> CellsByPosition:
    if len(frame) == 1 and frame.size <= _FEW_CELLS:
        row = frame.to_numpy(object)[0]
        # The conversion would widen a float32, which then prints as another decimal.
        lossy = any(dtype.kind == "f" and dtype.itemsize < 8 for dtype in frame.dtypes.to_numpy())
        if not lossy and set(map(type, row)) <= {int, float, str, bool}:
            return _OnDemand([[cell] for cell in row], _python_cells)
    labels = frame.columns
    if labels.is_unique and labels.nlevels == 1:
        return _OnDemand(labels.tolist(), lambda label: _pandas_cells(frame[label]))
    return _OnDemand(range(len(labels)), lambda position: _pandas_cells(frame.iloc[:, position]))


def _pandas_cells(series: Any) -> Cells:
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "iufmM":
        return array_cells(series.to_numpy())
    if dtype.kind in "iuf":
        if not series.hasnans:
            return NumberCells(series.to_numpy())
        single = dtype.kind == "f" and dtype.itemsize == 4
        return NumberCells(series.to_numpy(np.float32 if single else np.float64, na_value=np.nan))
    if dtype.kind == "m":
        return _pandas_cells(series.astype("timedelta64[us]"))
    kind: Kind = "date" if dtype.kind == "M" else "category" if dtype == "category" else "text"
    levels = dtype.categories if kind == "category" and dtype.ordered else ()
    try:
        codes, values = series.array.factorize()
    except (TypeError, NotImplementedError):  # cells such as lists
        return _python_cells(series.tolist())
    texts = list(map(cell_text, np.asarray(values, object)))
    if len(codes) and codes.min() < 0:
        codes = np.where(codes < 0, len(texts), codes)
        texts.append("")
    return TextCells(codes, texts, kind, tuple(map(cell_text, levels)))
