"""Whether a table is learned from in memory or as a stream, decided before it is read."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import find_name
from neuronkit.tables.cells import read_categories
from neuronkit.tables.options import ReadOptions
from neuronkit.tables.reading import read_batches, source_name, text_bytes
from neuronkit.workflow.learners import MODELS
from neuronkit.workflow.task import Roles

STREAMED = ("perceptron", "mlp")
STREAM_FROM_BYTES = 100_000_000
# Bytes of memory that fitting and validating take, for each byte of CSV.
MEMORY_PER_BYTE = 8


def streamed_model(
    source: Any,
    roles: Roles,
    model: str | None,
    stream: bool | None,
    reading: ReadOptions,
    options: Mapping[str, Any],
) -> str | None:
    """The model to stream, or None to read the table whole."""
    if stream is False:
        return None
    named = model and find_name(model, MODELS, "model")
    chosen = named or ("mlp" if roles.regress else "perceptron")
    obstacle = ""
    if chosen not in STREAMED:
        obstacle = f"A {chosen} learns from a table in memory"
    elif keeps_order(options):
        obstacle = "Taking the rows in order, as the textbook rule does, needs a table in memory"
    if stream:
        if obstacle:
            raise NeuronkitError(
                f"{obstacle}. Leave out --stream, or use a plain --model perceptron or mlp."
            )
        return chosen
    size = text_bytes(source) if isinstance(source, str | os.PathLike) else 0
    if size < STREAM_FROM_BYTES:
        return None
    if not named and not roles.regress and not _shows_many_classes(source, roles.target, reading):
        obstacle = "The default for two classes, a scorecard, learns from a table in memory"
    if not obstacle:
        return chosen
    if size > (limit := memory_bytes() / MEMORY_PER_BYTE):
        raise NeuronkitError(
            f"{source_name(source)} is about {size / 1e6:,.0f} MB as CSV. {obstacle}, and on this "
            f"machine the limit is {limit / 1e6:,.0f} MB.\nFit it to a random sample of the rows "
            "and run evaluate on them all, or stream them with a plain --model perceptron or mlp. "
            "--no-stream tries regardless."
        )
    return None


def keeps_order(options: Mapping[str, Any]) -> bool:
    return not options.get("shuffle", not options.get("textbook"))


def memory_bytes() -> float:
    """The machine's memory, or a container's share of it. Infinite where neither is told."""
    limits = [float("inf")]
    with suppress(AttributeError, ValueError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with suppress(OSError, ValueError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(limits)


def _shows_many_classes(source: Any, target: str, reading: ReadOptions) -> bool:
    return len(read_categories(next(read_batches(source, reading)), target).names) > 2
