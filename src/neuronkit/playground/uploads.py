"""A table from the page. It comes again with every request that needs it, and is never kept."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import text_key
from neuronkit.learn.registry import Status
from neuronkit.playground import limits
from neuronkit.playground.unpacking import require_modest
from neuronkit.tables.cells import TRUTH, read_categories
from neuronkit.tables.numerals import is_number
from neuronkit.tables.options import ReadOptions
from neuronkit.tables.reading import Upload, read_batches
from neuronkit.tables.table import Table, join_tables

_ROWS_GLANCED_AT = 2000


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
    require_modest(file.name, file.content)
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
        "numeric": 2 * sum(is_number(one) or text_key(one) in TRUTH for one in values)
        > len(values),
    }
