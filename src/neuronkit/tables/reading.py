"""Read a table from a file, standard input, an upload or a set of parts, whole or in batches."""

import glob
import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, TYPE_CHECKING, TypeAlias, cast

import numpy as np

from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import listed
from neuronkit.tables.delimited import BLOCK_BYTES, text_batches
from neuronkit.tables.layout import trimmed
from neuronkit.tables.storage import PolarsCells, require_polars
from neuronkit.tables.table import ReadOptions, Table, join_tables

if TYPE_CHECKING:
    import polars as pl

__all__ = [
    "ReadOptions",
    "Source",
    "Upload",
    "read_ahead",
    "read_batches",
    "read_table",
    "source_name",
    "source_paths",
    "text_bytes",
]

PARQUET_BATCH_CELLS = 4_000_000
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PARQUET_SIGNATURE, _GZIP_SIGNATURE = b"PAR1\x15", b"\x1f\x8b"
_PROBE_BYTES, _BYTES_PER_CELL = 1 << 16, 4
_DEFAULTS = ReadOptions()


@dataclass(frozen=True)
class Upload:
    """A file's content, and the name that messages call it by."""

    content: bytes
    name: str


# A path, a pattern such as "parts/*.csv", "-" for standard input, or an upload.
Source: TypeAlias = str | os.PathLike[str] | Upload


def read_table(source: Source, options: ReadOptions = _DEFAULTS) -> Table:
    """The whole table. The content tells the format, whatever the file is called."""
    return join_tables(source_name(source), list(_batches(source, options, keep_lines=False)))


def read_batches(source: Source, options: ReadOptions = _DEFAULTS) -> Iterator[Table]:
    """The table in consecutive batches with the same columns, in memory that does not grow.

    There is always a batch, though it may have no rows. Each note comes once.
    """
    return _batches(source, options, keep_lines=True)


def read_ahead(source: Source, options: ReadOptions = _DEFAULTS) -> Iterator[Table]:
    """As `read_batches`, while a thread parses the next. Not on a pipe, where it could stick."""
    batches = read_batches(source, options)
    if sum(path.stat().st_size for path in source_paths(source)) < BLOCK_BYTES:
        yield from batches
        return
    batch: Table | None = next(batches)
    with ThreadPoolExecutor(1) as reader:
        while batch is not None:
            following = reader.submit(next, batches, None)
            yield batch
            batch = following.result()


def _batches(source: Source, options: ReadOptions, keep_lines: bool) -> Iterator[Table]:
    first: Table | None = None
    told: set[str] = set()
    parts: Sequence[Source] = source_paths(source) or [source]
    for part in parts:
        for batch in _part_batches(part, options, keep_lines):
            notes = tuple(note for note in batch.notes if note not in told)
            told.update(notes)
            batch = replace(batch, notes=notes, missing=options.missing, decimal=options.decimal)
            if first is None:
                first = replace(batch, columns=[])
                yield batch
            elif batch.n_rows or notes:
                yield _aligned(batch, first)


def source_paths(source: Source) -> list[Path]:
    """The files that a source stands for; none for standard input or an upload."""
    if isinstance(source, Upload) or source == "-":
        return []
    path = Path(source).expanduser()
    if path.is_dir():
        raise NeuronkitError(
            f'{source} is a folder. Name a file, or its parts in quotes, as in "{path / "*.csv"}".'
        )
    if path.exists():
        return [path]
    parts = sorted(filter(Path.is_file, map(Path, glob.glob(str(path), recursive=True))))
    if not parts:
        raise NeuronkitError(f"There is no file {source}.")
    return parts


def text_bytes(source: Source) -> int:
    """About how large the source is as plain CSV. A pipe, which cannot be measured, counts as 0."""
    return sum(_text_bytes(path) for path in source_paths(source) if path.is_file())


def _text_bytes(path: Path) -> int:
    size = path.stat().st_size
    with _reading(str(path)), path.open("rb") as stream:
        start = stream.read(_PROBE_BYTES)
        if start.startswith(_GZIP_SIGNATURE):
            unpacker = zlib.decompressobj(wbits=31)
            unpacked = len(unpacker.decompress(start, 100 * _PROBE_BYTES))
            used = len(start) - len(unpacker.unconsumed_tail) - len(unpacker.unused_data)
            return size * unpacked // used
    if not start.startswith(_PARQUET_SIGNATURE):
        return size
    with _parquet(str(path), path) as (rows, n_rows):
        return max(size, _BYTES_PER_CELL * n_rows * len(rows.collect_schema()))


def source_name(source: Source) -> str:
    if isinstance(source, Upload):
        return source.name
    return "standard input" if source == "-" else os.fspath(source)


@contextmanager
def _opened(source: Source) -> Iterator[IO[bytes]]:
    if isinstance(source, Upload):
        yield io.BytesIO(source.content)
    elif source == "-":
        yield sys.stdin.buffer
    else:
        with open(source, "rb") as stream:
            yield stream


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise NeuronkitError(f"{name} cannot be read: {cause}.") from None


def _part_batches(source: Source, options: ReadOptions, keep_lines: bool) -> Iterator[Table]:
    name = source_name(source)
    with _reading(name), _opened(source) as stream:
        buffered: io.BufferedReader = io.BufferedReader(cast(io.RawIOBase, stream))
        try:
            yield from _stream_batches(name, source, buffered, options, keep_lines)
        finally:
            buffered.detach()  # leaves standard input open


def _stream_batches(
    name: str, source: Source, stream: io.BufferedReader, options: ReadOptions, keep_lines: bool
) -> Iterator[Table]:
    signature = stream.peek(5)[:5]
    if signature == _PARQUET_SIGNATURE:
        on_disk = isinstance(source, Path) and source.is_file()
        yield from _parquet_batches(name, Path(name) if on_disk else stream.read(), options)
        return
    if signature.startswith(_WORKBOOK_SIGNATURES):
        require_polars(f"Reading {name}")
        from neuronkit.tables.workbooks import sheet_table

        batches = iter([sheet_table(name, stream.read(), options)])
    else:
        zipped = signature.startswith(_GZIP_SIGNATURE)
        plain = gzip.GzipFile(fileobj=stream) if zipped else stream
        batches = text_batches(name, plain, options, keep_lines)
    batch, first = next(batches), True
    for following in batches:
        yield trimmed(batch, options, first=first, last=False)
        batch, first = following, False
    yield trimmed(batch, options, first=first, last=True)


@contextmanager
def _parquet(name: str, source: Path | bytes) -> Iterator[tuple["pl.LazyFrame", int]]:
    require_polars(f"Reading {name}")
    import polars as pl

    try:
        rows = pl.scan_parquet(source, glob=False)
        yield rows, rows.select(pl.len()).collect().item()
    except pl.exceptions.PolarsError as error:
        raise NeuronkitError(f"{name} is a damaged Parquet file: {error}") from None


def _parquet_batches(name: str, source: Path | bytes, options: ReadOptions) -> Iterator[Table]:
    with _parquet(name, source) as (rows, n_rows):
        size = max(1, PARQUET_BATCH_CELLS // max(1, len(rows.collect_schema())))
        for start in range(0, max(1, n_rows), size):
            frame = rows.slice(start, size).collect()
            numbers = np.arange(start + 1, start + 1 + frame.height)
            batch = Table(name, tuple(frame.columns), list(map(PolarsCells, frame)), numbers)
            yield batch.take(~np.isin(numbers, options.skip_rows)) if options.skip_rows else batch


def _aligned(batch: Table, first: Table) -> Table:
    """A later part with its columns in the order of the first."""
    if batch.headers == first.headers:
        return batch
    odd = [name for name in first.names if not batch.has(name)]
    odd += [name for name in batch.names if not first.has(name)]
    if odd:
        raise NeuronkitError(
            f"{batch.name} and {first.name} do not have the same columns: only one has "
            f"{listed(odd)}.\nNarrow the pattern, or give all parts the same columns."
        )
    return replace(batch, headers=first.headers, columns=list(map(batch.cells, first.names)))
