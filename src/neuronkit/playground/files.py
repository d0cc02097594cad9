"""Tables that come from the page and models that go back to it. The server keeps neither."""

import gzip
import io
import math
import re
import sys
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, Any

import numpy as np

from neuronkit.core.errors import NeuronkitError
from neuronkit.core.model_file import loads
from neuronkit.core.naming import find_name, text_key
from neuronkit.core.network import Network
from neuronkit.data.targets import MAX_GRADES
from neuronkit.export.formats import FORMATS, export
from neuronkit.learn.registry import Status
from neuronkit.playground import limits
from neuronkit.tables.cells import TRUTH, read_categories
from neuronkit.tables.numerals import is_number
from neuronkit.tables.reading import ReadOptions, Upload, read_batches
from neuronkit.tables.table import Table, join_tables

_ROWS_GLANCED_AT = 2000
_CELL = re.compile(rb"<(?:\w+:)?c[\s>]")
_SHARED_TEXT = re.compile(rb"<(?:\w+:)?si[\s/>]")
_SHARED_TEXT_USE = re.compile(rb"""\bt=["']s["'][^<>]*>\s*<(?:\w+:)?v>(\d{1,10})<""")


@dataclass(frozen=True)
class TableFile:
    """`name` is only for messages."""

    name: str
    content: bytes
    reading: ReadOptions = field(default_factory=ReadOptions)


def open_table(file: TableFile, status: Status) -> Table:
    status("Reading", 0)
    megabytes = math.ceil(len(file.content) / limits.MEGABYTE)
    limits.require_at_most(limits.FILE_MEGABYTES, megabytes, "MB in a file")
    _require_modest(file.name, file.content)
    batches, cells = [], 0
    for batch in read_batches(Upload(file.content, file.name), file.reading):
        status("Reading", 0)
        batches.append(batch)
        cells += batch.n_rows * len(batch.names)
        if cells > limits.TABLE_CELLS:
            raise NeuronkitError(
                f"{file.name} has more than {limits.TABLE_CELLS:,} cells, the playground's limit.\n"
                "Use `neuronkit fit` for a table this large."
            )
    if not cells:
        raise NeuronkitError(f"{file.name} has no rows under its header.")
    return join_tables(file.name, batches)


def table_outline(asked: TableFile, status: Status) -> dict[str, Any]:
    """The columns, with enough about each to suggest a target and two axes."""
    table = open_table(asked, status)
    glance = table.take(np.arange(0, table.n_rows, math.ceil(table.n_rows / _ROWS_GLANCED_AT)))
    return {
        "rows": table.n_rows,
        "notes": table.notes,
        "columns": [_column_outline(glance, name) for name in table.names],
    }


def _column_outline(table: Table, name: str) -> dict[str, Any]:
    values = read_categories(table, name).names
    return {
        "name": name,
        "values": len(values),
        "levels": values if len(values) <= MAX_GRADES else (),
        "numeric": 2 * sum(is_number(one) or text_key(one) in TRUTH for one in values)
        > len(values),
    }


def _require_modest(name: str, content: bytes) -> None:
    """Refuse a small file that would unpack into a huge one, before a reader sees it."""
    room = limits.UNPACKED_MEGABYTES * limits.MEGABYTE
    try:
        if content.startswith(b"\x1f\x8b"):
            _read_within(name, gzip.GzipFile(fileobj=io.BytesIO(content)), room)
        elif content.startswith(b"PK\x03\x04"):
            _check_archive(name, zipfile.ZipFile(io.BytesIO(content)), room)
    except (zipfile.BadZipFile, OSError, EOFError, zlib.error, RuntimeError):
        raise NeuronkitError(
            f"{name} is damaged or locked by a password.\nSave it again as .xlsx or CSV."
        ) from None


def _check_archive(name: str, archive: zipfile.ZipFile, room: int) -> None:
    # In an .ods or .xlsb sheet a few bytes can stand for any number of cells.
    if not {"content.xml", "xl/workbook.bin"}.isdisjoint(archive.namelist()):
        raise NeuronkitError(
            f"{name} is not an .xlsx workbook.\nSave it as .xlsx or CSV, or use `neuronkit fit`."
        )
    cells, text_sizes = 0, list[int]()
    uses: Counter[bytes] = Counter()
    for part in _parts(name, archive, room):
        cells += len(_CELL.findall(part))
        limits.require_at_most(limits.TABLE_CELLS, cells, "cells, empty ones included")
        uses.update(_SHARED_TEXT_USE.findall(part))
        text_sizes += map(len, _SHARED_TEXT.split(part)[1:])
    # A text is stored once, but takes up room in every cell that shows it.
    sizes = dict(enumerate(text_sizes))
    if sum(sizes.get(int(at), 0) * count for at, count in uses.items()) > room:
        raise _too_large(name)


def _parts(name: str, archive: zipfile.ZipFile, room: int) -> Iterator[bytes]:
    if sum(member.file_size for member in archive.infolist()) > room:
        raise _too_large(name)
    for member in archive.infolist():
        member.file_size = sys.maxsize  # The stated size may be false, so read past it.
        part = _read_within(name, archive.open(member), room)
        room -= len(part)
        yield part


def _read_within(name: str, stream: IO[bytes] | gzip.GzipFile, room: int) -> bytes:
    with stream:
        content = stream.read(room + 1)
    if len(content) > room:
        raise _too_large(name)
    return content


def _too_large(name: str) -> NeuronkitError:
    return NeuronkitError(
        f"{name} unpacks to more than {limits.UNPACKED_MEGABYTES} MB, the playground's limit.\n"
        "Use `neuronkit fit` for a table this large."
    )


@dataclass(frozen=True)
class ExportAsked:
    """Verilog is in integers, and takes their scale from `rows`: a table, or a matrix."""

    model: str
    to: str
    rows: TableFile | list[list[float]] | None = None


def sent_back(model: str) -> Network:
    limits.require_at_most(limits.MODEL_CHARACTERS, len(model), "characters in a model file")
    return loads(model)


def exported(asked: ExportAsked, status: Status) -> dict[str, str | bytes]:
    to = find_name(asked.to, FORMATS, "export format")
    rows = open_table(asked.rows, status) if isinstance(asked.rows, TableFile) else asked.rows
    content = export(sent_back(asked.model), to, **({"rows": rows} if rows else {}))
    return {
        "suffix": FORMATS[to].suffix,
        "content": content.encode() if isinstance(content, str) else content,
    }
