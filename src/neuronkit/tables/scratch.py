"""Rows on disk, in temporary files that have no name and so vanish however the process ends."""

import os
import pickle
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np

from neuronkit.core.arrays import FloatArray
from neuronkit.core.errors import NeuronkitError

_FLOAT_BYTES = 8


class _ScratchFile:
    def __init__(self) -> None:
        with needing_room():
            self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def _write(self, offset: int, content: memoryview) -> None:
        self._file.seek(offset)
        with needing_room():
            while content:
                content = content[self._file.write(content) :]


class Pile(_ScratchFile):
    """Things come off in reverse, so that the file can shrink as it is used up."""

    def __init__(self) -> None:
        super().__init__()
        self._starts: list[int] = []

    def __len__(self) -> int:
        return len(self._starts)

    def __iter__(self) -> Iterator[Any]:
        """From the first to the last, leaving them there."""
        for start in self._starts:
            self._file.seek(start)
            yield pickle.load(self._file)

    def push(self, thing: Any) -> None:
        self._starts.append(self._file.seek(0, os.SEEK_END))
        self._write(self._starts[-1], memoryview(pickle.dumps(thing, pickle.HIGHEST_PROTOCOL)))

    def pop(self) -> Any:
        start = self._file.seek(self._starts.pop())
        thing = pickle.loads(self._file.read())
        self._file.truncate(start)
        return thing


class RowFile(_ScratchFile):
    """Rows of floats, written and read by position."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width

    def write(self, position: int, rows: FloatArray) -> None:
        self._write(position * self.width * _FLOAT_BYTES, rows.reshape(-1).data.cast("B"))

    def read(self, position: int, count: int) -> FloatArray:
        self._file.seek(position * self.width * _FLOAT_BYTES)
        return np.fromfile(self._file, np.float64, count * self.width).reshape(count, self.width)


class Dealer:
    """Deals shuffled rows round the shards of a file, so each is a fair sample of any table."""

    def __init__(
        self, file: RowFile, most_rows: int, n_shards: int, random: np.random.Generator
    ) -> None:
        self._file, self._random = file, random
        self._capacity = -(-most_rows // n_shards)
        self._dealt = 0
        self.sizes = [0] * n_shards

    def deal(self, rows: FloatArray) -> None:
        order, n_shards = self._random.permutation(len(rows)), len(self.sizes)
        for turn in range(min(n_shards, len(rows))):
            shard, hand = (self._dealt + turn) % n_shards, rows[order[turn::n_shards]]
            self._file.write(shard * self._capacity + self.sizes[shard], hand)
            self.sizes[shard] += len(hand)
        self._dealt += len(rows)

    def shard(self, number: int) -> FloatArray:
        """Its rows are still roughly in the table's order."""
        return self._file.read(number * self._capacity, self.sizes[number])


@contextmanager
def needing_room() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise NeuronkitError(
            f"Cannot write a temporary file in {tempfile.tempdir or 'any folder'}: "
            f"{error.strerror}.\nIt needs about 8 bytes for each cell of the table. "
            "Free some space, or set TMPDIR to a folder on a larger disk."
        ) from None
