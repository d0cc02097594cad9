"""Give each batch of a long file the decimal marks that its columns show in the whole file."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.tables.numerals import number_readings
from neuronkit.tables.storage import BareCells, Cells, PolarsCells
from neuronkit.tables.table import Table

_MARKED_NUMBER = re.compile(r"^[^0-9]{0,6}[0-9][0-9.,'’\s]*[.,][0-9]+[^0-9]{0,6}$")
# Nearly every column shows its mark within this many rows, which spares a look at the rest.
_FEW_ROWS = 200


def with_column_marks(
    batches: Iterator[Table], again: Callable[[], Iterator[Table]] | None
) -> Iterator[Table]:
    """A batch with `1.250`, and nothing to say what that is, waits for a second read of the file.

    A pipe cannot be read `again`, so there a `1.234,5` in a later batch is an error.
    """
    waiting = list(islice(batches, 2))
    if len(waiting) == 1:
        yield waiting.pop()
        return
    marks: dict[str, str] = {}
    guessed: set[str] = set()
    for batch in chain((waiting.pop(0) for _ in range(2)), batches):
        # Commas are looked for each time, as a column of codes such as 1,2 must not get the mark.
        settled = [name for name, mark in marks.items() if mark == "."]
        shown, doubtful = _marks_shown(batch, settled)
        if again is None:
            _refuse_late_marks(batch, {name: shown[name] for name in guessed & shown.keys()})
        marks = shown | marks
        if again and doubtful - marks.keys() and not guessed:
            for other in again():
                marks |= _marks_shown(other, marks)[0]
        guessed |= doubtful - marks.keys()
        known = {name: marks[name] for name in (*settled, *doubtful) if name in marks}
        yield replace(batch, column_marks=known)


def _refuse_late_marks(batch: Table, late: dict[str, str]) -> None:
    for name, mark in late.items():
        if {mark} != (batch.likely_marks or {"."}):
            word = "comma" if mark == "," else "point"
            raise NeuronkitError(
                f'{batch.name}, column "{name}": the first decimal {word} comes after row '
                f"{batch.row_numbers[0] - 1}, too late for the numbers above it.\n"
                f"Pass {setting('decimal', word)}."
            )


def _marks_shown(batch: Table, settled: Collection[str]) -> tuple[dict[str, str], set[str]]:
    """The mark that each other column shows, and the columns that hold only the likes of 1.250."""
    shown, doubtful = {}, set()
    lines = getattr(batch.columns, "lines", None)
    has_points = lines is None or lines.str.contains(".", literal=True).any()
    unsettled = [
        position
        for position, name in enumerate(batch.names)
        if name not in settled
        and (cells := batch.columns[position]).kind == "text"
        and (has_points or not isinstance(cells, BareCells))
    ]
    top = batch.take(np.arange(min(batch.n_rows, _FEW_ROWS))) if unsettled else batch
    for position in unsettled:
        name = batch.names[position]
        texts = chain(_marked_texts(top.columns[position]), _all_marked_texts(batch, position))
        for readings in map(number_readings, texts):
            if len(readings) == 1:
                shown[name] = next(iter(readings))
                break
            if readings:
                doubtful.add(name)
    return shown, doubtful - shown.keys()


def _all_marked_texts(batch: Table, position: int) -> Iterator[str]:
    cells = batch.columns[position]
    if isinstance(cells, BareCells):  # Spelling all of these would parse the block again.
        rows = np.flatnonzero(np.abs(np.rint(cells.values) - cells.values) > 0)
        if not len(rows):
            return
        cells = batch.take(rows[:_FEW_ROWS]).columns[position]
    yield from _marked_texts(cells)


def _marked_texts(cells: Cells) -> Iterable[str]:
    if not isinstance(cells, PolarsCells):
        return filter(_MARKED_NUMBER.match, cells.distinct().texts)
    import polars as pl

    series = cells.series
    # A look through all the text at once takes a fifth of the time of matching each cell.
    if series.dtype != pl.String or not any(map(series.str.join("").item().__contains__, ".,")):
        return ()
    return series.filter(series.str.contains(_MARKED_NUMBER.pattern)).unique(maintain_order=True)
