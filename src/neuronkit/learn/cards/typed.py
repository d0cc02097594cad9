"""A published card, typed in as a dictionary or a small table."""

import math
import os
import unicodedata
import warnings
from collections.abc import Iterator, Mapping, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from neuronkit.core.errors import NeuronkitError, NeuronkitWarning
from neuronkit.core.inputs import Inputs
from neuronkit.core.layers import Layer
from neuronkit.core.naming import category_key, listed, text_key
from neuronkit.core.network import Network
from neuronkit.core.readout import Label, LabelValue
from neuronkit.explain.text import short
from neuronkit.learn.cards.typed_columns import Line, column_features

if TYPE_CHECKING:
    from neuronkit.tables.table import Table

MAX_LINES = 2000


def card(
    points: "Mapping[str, Mapping[Any, float]] | str | os.PathLike[str] | Table",
    *,
    threshold: float,
    target: str = "y",
    labels: Sequence[LabelValue] = ("no", "yes"),
) -> Network:
    """A scorecard that gives the second label from a total of `threshold`. It has no risks yet.

    `points` maps each column to its conditions and their points, or is a table with the columns
    column, condition and points. Whatever no condition covers scores 0.

    >>> stroke = card({"age": {">= 75": 2, "65 to 74": 1}, "diabetes": {"yes": 1}}, threshold=2)
    >>> stroke.predict({"age": 70, "diabetes": "yes"})
    'yes'
    """
    lines = list(_mapping_lines(points) if isinstance(points, Mapping) else _table_lines(points))
    if not 0 < len(lines) <= MAX_LINES:
        raise NeuronkitError(f"A card needs 1 to {MAX_LINES:,} conditions; this has {len(lines)}.")
    by_column: dict[str, list[Line]] = {}
    for line in lines:
        by_column.setdefault(text_key(line.column), []).append(line)
    specs, scored = zip(*map(column_features, by_column.values()), strict=True)
    _check_threshold(threshold, [[worth for _, worth in column] for column in scored])
    features, weights = zip(*(pair for column in scored for pair in column), strict=True)
    layer = Layer([target], np.arange(len(features)), [weights], [threshold])
    return Network(Inputs(specs, features), (layer,), Label(target, _two(labels)), "scorecard")


def _mapping_lines(points: Mapping[str, Mapping[Any, float]]) -> Iterator[Line]:
    for column, conditions in points.items():
        if not isinstance(conditions, Mapping) or not conditions:
            raise NeuronkitError(
                f'"{column}" needs conditions and points, as in {{">= 75": 2, "65 to 74": 1}}.'
            )
        for condition, worth in conditions.items():
            place = f"points[{column!r}][{condition!r}]"
            if not isinstance(condition, str | Real):
                raise NeuronkitError(f'{place}: write the condition as text, such as "a, b".')
            if not isinstance(worth, Real) or not math.isfinite(worth):
                raise NeuronkitError(f"{place}: the points must be a finite number, not {worth!r}.")
            yield Line(place, str(column), str(condition), float(worth))


def _table_lines(source: "str | os.PathLike[str] | Table") -> Iterator[Line]:
    from neuronkit.tables.cells import read_numbers
    from neuronkit.tables.reading import read_table
    from neuronkit.tables.table import Table

    table = source if isinstance(source, Table) else read_table(source)
    for note in () if table is source else table.notes:
        warnings.warn(note, NeuronkitWarning, stacklevel=3)
    if absent := [name for name in ("column", "condition", "points") if not table.has(name)]:
        raise NeuronkitError(
            f"{table.name} has no column {listed(absent)}.\n"
            "A card's table has the columns column, condition and points."
        )
    names, conditions = (table.cells(name).distinct().to_list() for name in ("column", "condition"))
    column = ""
    for row, worth in enumerate(read_numbers(table, "points").tolist()):
        # Printed cards name a column once, above its other lines.
        column = unicodedata.normalize("NFC", " ".join(names[row].split())) or column
        if not column:
            raise NeuronkitError(f"{table.place(row, 'column')}: name the column to be scored.")
        if math.isnan(worth):
            raise NeuronkitError(f"{table.place(row, 'points')}: give the points, or 0 for none.")
        condition = unicodedata.normalize("NFC", conditions[row].strip())
        yield Line(table.place(row), column, condition, worth)


def _check_threshold(threshold: float, choices: Sequence[Sequence[float]]) -> None:
    lowest, highest = (round(sum(map(pick, choices)), 9) for pick in (min, max))
    if not isinstance(threshold, Real) or not lowest < threshold <= highest:
        raise NeuronkitError(
            f"Totals run from {short(lowest)} to {short(highest)}, so the threshold must be a "
            f"number above the first and at most the second, not {threshold!r}."
        )


def _two(labels: Sequence[LabelValue]) -> tuple[LabelValue, ...]:
    keys = {category_key(str(label)) for label in labels} - {""}
    if isinstance(labels, str) or len(labels) != 2 or len(keys) != 2:
        raise NeuronkitError(
            f"A card needs two different labels, the positive one second, not {listed(labels)}."
        )
    return tuple(label.item() if isinstance(label, np.generic) else label for label in labels)
