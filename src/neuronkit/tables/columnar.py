"""Parquet, Feather and Arrow tables, with the order of their ordered categories.

polars reads Parquet, but knows only the order of its own Enum. PyArrow reads that order, and all
of a Feather file, since polars refuses one in which a pandas Categorical has blanks.
"""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NamedTuple

import numpy as np

from neuronkit.core.errors import NeuronkitError
from neuronkit.tables.storage import PolarsCells, cell_text, require_polars
from neuronkit.tables.table import Table

if TYPE_CHECKING:
    import polars as pl

PARQUET, FEATHER = b"PAR1\x15", b"ARROW1\0"
BATCH_CELLS = 4_000_000
_BRACKETS = {"right": "(]", "left": "[)", "both": "[]", "neither": "()"}


class _Opened(NamedTuple):
    frames: Iterator["pl.DataFrame"]  # at least one
    n_cells: int


def columnar_batches(name: str, source: Path | bytes, start: bytes) -> Iterator[Table]:
    """The rows of a Parquet or Feather file, which is told by the bytes at its `start`."""
    first = 1
    with _opened(name, source, start) as opened:
        for frame in opened.frames:
            numbers = np.arange(first, first := first + frame.height)
            yield Table(name, tuple(frame.columns), list(map(_cells, frame)), numbers)


def cell_count(path: Path, start: bytes) -> int:
    with _opened(str(path), path, start) as opened:
        return opened.n_cells


def arrow_frame(arrow: Any) -> "pl.DataFrame":
    """An Arrow table, or anything that streams one, with each ordered dictionary as an Enum."""
    import polars as pl
    import pyarrow as pa

    table, columns = pa.table(arrow).unify_dictionaries(), []
    for field, cells in zip(table.schema, table.columns, strict=True):
        if getattr(field.type, "ordered", False) and len(cells):
            cells = cells.combine_chunks()
            levels = [_level(value, field) for value in cells.dictionary.to_pylist()]
            codes = pl.Series(cells.indices).cast(pl.UInt32)
            columns.append(pl.Series(levels, dtype=pl.Enum(levels)).gather(codes).alias(field.name))
        else:
            columns.append(pl.Series(field.name, cells))
    return pl.DataFrame(columns)


def _level(value: Any, field: Any) -> str:
    """The bands of `pandas.cut` are stored as pairs, and are spelled as pandas prints them."""
    if not isinstance(value, dict) or value.keys() != {"left", "right"}:
        return cell_text(value)
    about = json.loads((field.metadata or {}).get(b"ARROW:extension:metadata", "{}"))
    opening, closing = tuple(_BRACKETS[about.get("closed", "right")])
    return f"{opening}{value['left']}, {value['right']}{closing}"


@contextmanager
def _opened(name: str, source: Path | bytes, start: bytes) -> Iterator[_Opened]:
    require_polars(f"Reading {name}")
    import polars as pl

    kind, read = ("Parquet", _parquet) if start.startswith(PARQUET) else ("Feather", _feather)
    with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file:
        try:
            yield read(source, file)
        # PyArrow's errors derive from the built-in ones.
        except (pl.exceptions.PolarsError, ValueError, OSError) as error:
            raise NeuronkitError(f"{name} is a damaged {kind} file: {error}") from None
        except (TypeError, NotImplementedError) as error:
            raise NeuronkitError(
                f"{name} has a column whose type PyArrow cannot read: {error}.\n"
                "Save that column as text."
            ) from None


def _parquet(source: Path | bytes, file: IO[bytes]) -> _Opened:
    import polars as pl

    rows = pl.scan_parquet(source, glob=False)
    n_rows, width = rows.select(pl.len()).collect().item(), len(rows.collect_schema())

    def frames() -> Iterator[pl.DataFrame]:
        size, ordered = max(1, BATCH_CELLS // max(1, width)), _with_orders(rows, file)
        for first in range(0, max(1, n_rows), size):
            yield ordered.slice(first, size).collect()

    return _Opened(frames(), n_rows * width)


def _with_orders(rows: "pl.LazyFrame", file: IO[bytes]) -> "pl.LazyFrame":
    import polars as pl

    schema = rows.collect_schema()
    by_pandas = json.loads(pl.read_parquet_metadata(file).get("pandas", "{}")).get("columns", [])
    for column in by_pandas:
        # A Categorical of numbers is stored as plain numbers, so only their own order is left.
        name = column.get("field_name")
        if (column["metadata"] or {}).get("ordered") and schema.get(name, pl.Null).is_numeric():
            values = rows.select(pl.col(name).drop_nulls().unique().sort()).collect().to_series()
            levels = list(map(cell_text, values))
            numbers = pl.nth(schema.names().index(name))
            rows = rows.with_columns(
                numbers.replace_strict(values, levels, return_dtype=pl.Enum(levels))
            )
    if names := [name for name, dtype in schema.items() if dtype == pl.Categorical]:
        from pyarrow import parquet

        # Each group of rows holds all the levels.
        for first in islice(parquet.ParquetFile(file).iter_batches(1, columns=names), 1):
            rows = rows.with_columns(
                pl.nth(schema.names().index(name)).cast(pl.String).cast(dtype)
                for name, dtype in arrow_frame(first).schema.items()
                if isinstance(dtype, pl.Enum)
            )
    return rows


def _feather(source: Path | bytes, file: IO[bytes]) -> _Opened:
    from pyarrow import Table as ArrowTable
    from pyarrow import ipc

    reader = ipc.open_file(file)
    n_parts, schema = reader.num_record_batches, reader.schema
    # Parts are of one size, but for the last.
    part_cells = len(schema) * reader.get_batch(0).num_rows if n_parts else 0

    def frames() -> Iterator["pl.DataFrame"]:
        step = max(1, BATCH_CELLS // max(1, part_cells))
        for first in range(0, max(1, n_parts), step):
            parts = map(reader.get_batch, range(first, min(n_parts, first + step)))
            table = ArrowTable.from_batches(parts, schema)
            size = max(1, BATCH_CELLS // max(1, len(schema)))
            for start in range(0, max(1, table.num_rows), size):
                yield arrow_frame(table.slice(start, size))

    return _Opened(frames(), n_parts * part_cells)


def _cells(series: "pl.Series") -> PolarsCells:
    """Hive and Impala store text as binary. Bytes that are not UTF-8 stay as they are."""
    import polars as pl

    series = series.alias("")  # polars would take a name such as ^a.*$ for a pattern.
    if series.dtype == pl.Binary:
        with suppress(pl.exceptions.PolarsError):
            series = series.cast(pl.String)
    return PolarsCells(series)
