"""Whether a table is learned from in memory or as a stream, decided before it is read."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.learn.registry import Learner
from neuronkit.tables.reading import source_name, text_bytes

STREAM_FROM_BYTES = 100_000_000
# Bytes of memory that fitting and validating take, for each byte of CSV.
MEMORY_PER_BYTE = 8
# A card's sample. A larger one places its cuts more exactly, and takes more time and memory.
SAMPLE_ROWS, SAMPLE_CELLS = 200_000, 10_000_000
# For any other model, a table goes to disk once it has shown this many cells.
STREAM_FROM_CELLS = 1_000_000


def should_stream(source: Any, learner: Learner[Any] | None, stream: bool | None) -> bool:
    """Without a `learner`, the model is a default one, and all of those can stream."""
    size = text_bytes(source) if stream is None and isinstance(source, str | os.PathLike) else 0
    if not stream and size < STREAM_FROM_BYTES:
        return False
    if learner and not (learner.streams or learner.samples):
        obstacle = f"A {learner.name} learns from a table in memory"
    elif learner and learner.needs_row_order:
        obstacle = "Taking the rows in order, as the textbook rule does, needs a table in memory"
    else:
        return True
    others = f"a card, or a plain {setting('model', 'perceptron')} or mlp"
    if stream:
        raise NeuronkitError(f"{obstacle}. Leave out {setting('stream', True)}, or use {others}.")
    if size > (limit := memory_bytes() / MEMORY_PER_BYTE):
        raise NeuronkitError(
            f"{source_name(source)} is about {size / 1e6:,.0f} MB as CSV. {obstacle}, and on this "
            f"machine the limit is {limit / 1e6:,.0f} MB.\nFit it to a random sample of the rows "
            f"and run evaluate on them all, or stream them with {others}. "
            f"{setting('stream', False)} tries regardless."
        )
    return False


def sample_rows(n_columns: int) -> int:
    return min(SAMPLE_ROWS, SAMPLE_CELLS // n_columns)


def rows_in_memory(learner: Learner[Any] | None, n_columns: int) -> int:
    """A streamed table of up to this many rows is treated just as if it had been read whole."""
    if learner and learner.streams:
        return STREAM_FROM_CELLS // n_columns
    return sample_rows(n_columns)


def memory_bytes() -> float:
    """The machine's memory, or a container's share of it. Infinite where neither is told."""
    limits = [float("inf")]
    with suppress(AttributeError, ValueError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with suppress(OSError, ValueError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(limits)
