"""Whether a table is learned from in memory or as a stream, decided before it is read."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.data.preparing import Roles
from neuronkit.learn.registry import DEFAULT_MODELS, Learner, find_learner
from neuronkit.tables.cells import read_categories
from neuronkit.tables.reading import ReadOptions, read_batches, source_name, text_bytes

STREAM_FROM_BYTES = 100_000_000
# Bytes of memory that fitting and validating take, for each byte of CSV.
MEMORY_PER_BYTE = 8


def streaming_learner(
    source: Any,
    roles: Roles,
    named: Learner[Any] | None,
    stream: bool | None,
    reading: ReadOptions,
    options: Mapping[str, Any],
    seed: int,
) -> Learner[Any] | None:
    """The learner to stream the table to, or None to read it whole."""
    size = text_bytes(source) if stream is None and isinstance(source, str | os.PathLike) else 0
    if not stream and size < STREAM_FROM_BYTES:
        return None
    if named is None:
        many = stream or roles.regress or _shows_many_classes(source, roles, reading)
        default = DEFAULT_MODELS["number" if roles.regress else "multiclass" if many else "binary"]
        named = find_learner(DEFAULT_MODELS["survival"] if roles.time else default).configured(
            options, seed
        )
    if not named.streams:
        obstacle = f"A {named.name} learns from a table in memory"
    elif named.needs_row_order:
        obstacle = "Taking the rows in order, as the textbook rule does, needs a table in memory"
    else:
        return named
    others = f"a plain {setting('model', 'perceptron')} or mlp"
    if stream:
        raise NeuronkitError(f"{obstacle}. Leave out {setting('stream', True)}, or use {others}.")
    if size > (limit := memory_bytes() / MEMORY_PER_BYTE):
        raise NeuronkitError(
            f"{source_name(source)} is about {size / 1e6:,.0f} MB as CSV. {obstacle}, and on this "
            f"machine the limit is {limit / 1e6:,.0f} MB.\nFit it to a random sample of the rows "
            f"and run evaluate on them all, or stream them with {others}. "
            f"{setting('stream', False)} tries regardless."
        )
    return None


def memory_bytes() -> float:
    """The machine's memory, or a container's share of it. Infinite where neither is told."""
    limits = [float("inf")]
    with suppress(AttributeError, ValueError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with suppress(OSError, ValueError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(limits)


def _shows_many_classes(source: Any, roles: Roles, reading: ReadOptions) -> bool:
    """Unordered ones, since ordered classes get a card."""
    top = next(read_batches(source, reading))
    return roles.target_order(top) is None and len(read_categories(top, roles.target).names) > 2
