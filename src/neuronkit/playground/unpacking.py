"""Refusing a small file that would unpack into a huge one, before a reader sees it."""

import gzip
import io
import re
import sys
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from typing import IO

from neuronkit.core.errors import NeuronkitError
from neuronkit.playground import limits
from neuronkit.tables.extents import area

_SHARED_TEXT = re.compile(rb"<(?:\w+:)?si[\s/>]")
_SHARED_TEXT_USE = re.compile(rb"""\bt=["']s["'][^<>]*>\s*<(?:\w+:)?v>(\d{1,10})<""")


def require_modest(name: str, content: bytes) -> None:
    room = limits.UNPACKED_MEGABYTES * limits.MEGABYTE
    try:
        if content.startswith(b"\x1f\x8b"):
            _read_within(name, gzip.GzipFile(fileobj=io.BytesIO(content)), room)
        elif content.startswith(b"PK\x03\x04"):
            _check_workbook(name, zipfile.ZipFile(io.BytesIO(content)), room)
    except (zipfile.BadZipFile, OSError, EOFError, zlib.error, RuntimeError):
        raise NeuronkitError(
            f"{name} is damaged or locked by a password.\nSave it again as .xlsx or CSV."
        ) from None


def _check_workbook(name: str, archive: zipfile.ZipFile, room: int) -> None:
    if "xl/workbook.xml" not in archive.namelist():
        raise NeuronkitError(
            f"{name} is not an .xlsx workbook.\nSave it as .xlsx or CSV, or use `neuronkit fit`."
        )
    cells, text_sizes = 0, list[int]()
    uses: Counter[bytes] = Counter()
    for part in _parts(name, archive, room):
        cells += area(part)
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
