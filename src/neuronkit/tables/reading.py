"""Read a table from a file, standard input, an upload or a set of parts, whole or in batches."""

import glob
import gzip
import io
import os
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import IO, TypeAlias, cast
from urllib.parse import unquote

import numpy as np

from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import listed
from neuronkit.tables.columnar import FEATHER, PARQUET, cell_count, columnar_batches
from neuronkit.tables.decimal_marks import with_column_marks
from neuronkit.tables.delimited import BLOCK_BYTES, not_a_table, text_batches
from neuronkit.tables.layout import trimmed
from neuronkit.tables.spss_stata_sas import statistical_format, statistical_table
from neuronkit.tables.storage import TextCells
from neuronkit.tables.table import ReadOptions, Table, join_tables
from neuronkit.tables.workbooks import damaged_workbook, sheet_table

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

_GZIP = b"\x1f\x8b"
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_UNREADABLE = {
    b"%PDF-": "a PDF document",
    b"SQLite format 3": "an SQLite database",
    b"{\\rtf": "an RTF document",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"X\n\0\0\0": "an R data file",
    b"RDX2\n": "an R data file",
    b"RDX3\n": "an R data file",
    b"\x93NUMPY": "a NumPy array",
    b"FEA1\0": "a Feather file of version 1",
    b"\xfd7zXZ": "an xz archive",
    b"7z\xbc\xaf": "a 7-Zip archive",
    b"\x28\xb5\x2f\xfd": "a Zstandard archive",
    b"BZh91AY": "a bzip2 archive",
}
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"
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
    """Read a whole table. The content tells the format, whatever the file is called.

    Parameters
    ----------
    source : str, path or Upload
        A file, a pattern such as "parts/*.csv", a folder of Parquet files, or "-" for standard
        input.
    options : ReadOptions, optional
        What cannot be worked out from the file.

    Returns
    -------
    Table
        The cells as they were written. `infer_columns` types them.

    Examples
    --------
    >>> read_table(Upload(b"age;dose\\n54;1,5\\n", "ward.csv"))
    Table('ward.csv', 1 rows, columns ['age', 'dose'])
    """
    return join_tables(source_name(source), list(_batches(source, options, keep_lines=False)))


def read_batches(source: Source, options: ReadOptions = _DEFAULTS) -> Iterator[Table]:
    """The table in consecutive batches with the same columns, in memory that does not grow.

    Parameters
    ----------
    source, options
        As for `read_table`.

    Yields
    ------
    Table
        There is always a batch, though it may have no rows. Each note comes once.

    Examples
    --------
    >>> sum(batch.n_rows for batch in read_batches(Upload(b"age\\n54\\n61\\n", "ward.csv")))
    2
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
        batches = _part_batches(part, options, keep_lines)
        if keep_lines and not options.decimal:
            is_pipe = not (isinstance(part, Upload) or (isinstance(part, Path) and part.is_file()))
            again = None if is_pipe else partial(_part_batches, part, options, keep_lines)
            batches = with_column_marks(batches, again)
        for batch in batches:
            if isinstance(part, Path):
                batch = _with_partitions(batch, part)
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
        return _parquet_files(path)
    if path.exists():
        return [path]
    parts = sorted(filter(Path.is_file, map(Path, glob.glob(str(path), recursive=True))))
    if not parts:
        raise NeuronkitError(f"There is no file {source}.")
    return parts


def _parquet_files(folder: Path) -> list[Path]:
    """Spark, Hive and Arrow keep their own records under names that start with _ or a dot."""
    parts = [
        path
        for path in sorted([*folder.rglob("*.parquet"), *folder.rglob("*.pq")])
        if path.is_file() and not any(step[0] in "._" for step in path.relative_to(folder).parts)
    ]
    if not parts:
        raise NeuronkitError(
            f"{folder} is a folder with no Parquet files. "
            f'Name a file, or its parts in quotes, as in "{folder / "*.csv"}".'
        )
    return parts


def _with_partitions(batch: Table, path: Path) -> Table:
    """Hive partitioning: the folder `ward=ICU` gives each row in it a cell in a column `ward`."""
    folders = list(takewhile(lambda folder: "=" in folder[1:], reversed(path.parent.parts)))
    pairs = (map(unquote, folder.split("=", 1)) for folder in reversed(folders))
    added = {name: value for name, value in pairs if not batch.has(name)}
    if not added:
        return batch
    columns = [batch.columns[position] for position in range(len(batch.headers))]
    for value in added.values():
        texts = ["" if value == _NO_PARTITION else value] if batch.n_rows else []
        columns.append(TextCells(np.zeros(batch.n_rows, np.int64), texts))
    return replace(batch, headers=(*batch.headers, *added), columns=columns)


def text_bytes(source: Source) -> int:
    """About how large the source is as plain CSV. A pipe, which cannot be measured, counts as 0."""
    return sum(_text_bytes(path) for path in source_paths(source) if path.is_file())


def _text_bytes(path: Path) -> int:
    size = path.stat().st_size
    with _reading(str(path)), path.open("rb") as stream:
        start = stream.read(_PROBE_BYTES)
        if start.startswith(_GZIP):
            unpacker = zlib.decompressobj(wbits=31)
            unpacked = len(unpacker.decompress(start, 100 * _PROBE_BYTES))
            used = len(start) - len(unpacker.unconsumed_tail) - len(unpacker.unused_data)
            return size * unpacked // used
        if start.startswith(_ZIP):
            members = _opened_zip(str(path), stream).infolist()
            return size if _is_workbook(members) else sum(one.file_size for one in members)
    if not start.startswith((PARQUET, FEATHER)):
        return size
    return max(size, _BYTES_PER_CELL * cell_count(path, start))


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
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile) as error:
        cause = getattr(error, "strerror", None) or error
        raise NeuronkitError(f"{name} cannot be read: {cause}.") from None


def _part_batches(source: Source, options: ReadOptions, keep_lines: bool) -> Iterator[Table]:
    name = source_name(source)
    with _reading(name), _opened(source) as stream:
        buffered: io.BufferedReader = io.BufferedReader(cast(io.RawIOBase, stream))
        try:
            yield from _file_batches(name, source, buffered, options, keep_lines)
        finally:
            buffered.detach()  # leaves standard input open


def _file_batches(
    name: str, source: Source, stream: io.BufferedReader, options: ReadOptions, keep_lines: bool
) -> Iterator[Table]:
    start, path = stream.peek(32), source if isinstance(source, Path) and source.is_file() else None
    if start.startswith(_GZIP):
        stream, path = io.BufferedReader(cast(io.RawIOBase, gzip.GzipFile(fileobj=stream))), None
    elif start.startswith(_ZIP):
        content = stream if path else io.BytesIO(stream.read())
        archive = _opened_zip(name, content)
        if _is_workbook(archive.infolist()):
            content.seek(0)
            is_xlsx = "xl/workbook.xml" in archive.namelist()
            yield from _trimmed([sheet_table(name, content.read(), options, is_xlsx)], options)
            return
        stream, path = io.BufferedReader(cast(io.RawIOBase, _only_file(name, archive))), None
    elif start.startswith(_OLD_EXCEL):
        yield from _trimmed([sheet_table(name, stream.read(), options, is_xlsx=False)], options)
        return
    start = stream.peek(32)
    if start.startswith((PARQUET, FEATHER)):
        batches = columnar_batches(name, path or stream.read(), start)
    elif kind := statistical_format(start):
        batches = iter([statistical_table(name, stream.read(), kind, options)])
    else:
        _refuse_other_formats(name, start)
        yield from _trimmed(text_batches(name, stream, options, keep_lines), options)
        return
    for batch in batches:
        skipped = np.isin(batch.row_numbers, options.skip_rows)
        yield batch.take(~skipped) if skipped.any() else batch


def _trimmed(batches: Iterable[Table], options: ReadOptions) -> Iterator[Table]:
    remaining = iter(batches)
    batch, first = next(remaining), True
    for following in remaining:
        yield trimmed(batch, options, first=first, last=False)
        batch, first = following, False
    yield trimmed(batch, options, first=first, last=True)


def _refuse_other_formats(name: str, start: bytes) -> None:
    if start.startswith((_GZIP, _ZIP, _OLD_EXCEL)):
        raise NeuronkitError(f"{name} holds a workbook or another archive.\nUnpack it first.")
    for signature, kind in _UNREADABLE.items():
        if start.startswith(signature):
            raise not_a_table(name, kind)


def _opened_zip(name: str, content: IO[bytes]) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(content)
    except zipfile.BadZipFile:
        raise damaged_workbook(name) from None


def _is_workbook(members: Iterable[zipfile.ZipInfo]) -> bool:
    return any(one.filename in _WORKBOOK_PARTS for one in members)


def _only_file(name: str, archive: zipfile.ZipFile) -> IO[bytes]:
    """macOS adds hidden files of its own to an archive."""
    files = [
        one.filename
        for one in archive.infolist()
        if not one.is_dir() and not Path(one.filename).name.startswith(".")
    ]
    if "word/document.xml" in files:
        raise not_a_table(name, "a Word document")
    if len(files) != 1:
        held = f"{len(files)} files: {listed(files)}" if files else "no file"
        raise NeuronkitError(f"{name} holds {held}.\nUnpack it, and name the table.")
    try:
        return archive.open(files[0])
    except RuntimeError:
        raise NeuronkitError(
            f"{name} is locked by a password, or packed in an unusual way.\nUnpack it first."
        ) from None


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
