"""A model as a chain of stages, each a SELECT from the one before."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from neuronkit.core.columns import ColumnSpec, TextColumn
from neuronkit.export.layout import wrapped
from neuronkit.export.sql.reading import Dialect, as_text, read_category, read_number
from neuronkit.export.sql.text import BREAK, quoted_name
from neuronkit.export.steps import Step

# A SELECT can have 2,000 columns in SQLite, and a few more than ROOMY in PostgreSQL.
MOST_COLUMNS, ROOMY = 2000, 1600
_STAGE_NAMES = {"in": "inputs", "out": "outputs", "sum": "sums", "margin": "margins"}


class Stage(NamedTuple):
    name: str
    columns: list[str]


def reading_stages(
    specs: Sequence[ColumnSpec], names: Mapping[str, str], dialect: Dialect
) -> list[Stage]:
    """After the last of these, every cell is a double, a category's key or NULL."""
    passes = {
        names[spec.name]: _passes(spec, names[spec.name], dialect, 2 * len(specs) < ROOMY)
        for spec in specs
    }
    depth = max(map(len, passes.values()), default=1)
    return [
        Stage(
            "cells" if at == depth - 1 else "texts",
            [item for name, own in passes.items() for item in (own[at] if own[at:] else [name])],
        )
        for at in range(depth)
    ]


def _passes(spec: ColumnSpec, name: str, dialect: Dialect, roomy: bool) -> list[list[str]]:
    # Without the table's name, SQLite takes a misspelt "column" for a piece of text.
    cell = f"the_table.{quoted_name(spec.name)}"
    if isinstance(spec, TextColumn):
        return [[f"{text} AS {name}"] for text in read_category(spec, cell, name, dialect)]
    if not roomy:
        return [[f"{read_number(spec, cell, as_text(cell), dialect)} AS {name}"]]
    text = name.removesuffix("cell") + "text"
    return [
        [f"{as_text(cell)} AS {text}", f"{cell} AS {name}"],
        [f"{read_number(spec, name, text, dialect)} AS {name}"],
    ]


def model_stages(cells: list[str], steps: list[Step], results: list[Step]) -> list[Stage]:
    """Each step comes as early as it can, and is carried along until it is last read."""
    levels = dict.fromkeys(cells, 0)
    for step in steps:
        levels[step.name] = 1 + max((levels.get(name, 0) for name in step.reads), default=0)
    by_level: list[list[Step]] = [[] for _ in range(max(levels.values()))]
    for step in steps:
        by_level[levels[step.name] - 1].append(step)
    stages = [Stage("results", list(map(_column, results)))]
    wanted = {name for step in results for name in step.reads if name in levels}
    for own in reversed(by_level):
        wanted -= {step.name for step in own}
        role = own[0].name.rpartition("_")[2]
        stages.append(Stage(_STAGE_NAMES.get(role, role), [*map(_column, own), *sorted(wanted)]))
        wanted |= {name for step in own for name in step.reads if name in levels}
    return stages[::-1]


def _column(step: Step) -> str:
    if step.expression == step.name:
        return step.name
    lines = step.expression.split(BREAK)
    lines = [line if "'" in line or len(line) < 90 else _wrapped(line) for line in lines]
    return f"{BREAK.join(lines)} AS {step.name}"


def _wrapped(line: str) -> str:
    indent = line[: -len(line.lstrip())]
    return indent + f"{BREAK}  {indent}".join(wrapped(line))
