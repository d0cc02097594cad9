"""Finding the columns that tell people apart, whatever they are called, and grouping by them.

A model that read such a column would list who is ill, and folds that split a person's rows would
test it on people that it has seen.
"""

from collections.abc import Iterable, Sequence
from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.core.columns import TOY_CASES
from neuronkit.core.naming import MISSING, category_key
from neuronkit.tables.blanks import SOMETIMES_BLANK
from neuronkit.tables.meanings import range_order
from neuronkit.tables.screening import named_as_quantity
from neuronkit.tables.table import Table

# A group's number is below this, so it fits a float exactly.
GROUP_NUMBERS = 1 << 53
# People are many, and each has few rows.
_FEWEST_PEOPLE, _MOST_ROWS_EACH = 15, 50
# A column keeps to one value in this share of them, where chance would mix at least so many.
_UNMIXED_SHARE, _MIXED_BY_CHANCE = 0.95, 6
# With a varying outcome, this many other columns must describe the person instead.
_TRAITS = 2
_COUNTER_ROWS, _SERIAL_DIGITS = 100, 7
_ROWS_EXAMINED, _GLANCE = 20_000, 200


class People(NamedTuple):
    """Columns that are no inputs, and columns of measurements that still mark out a person."""

    identifiers: list[str]
    markers: list[str]


def find_people(
    table: Table, answers: NDArray[Any], names: Sequence[str], alone: bool = False
) -> People:
    """Among these columns, those of many small categories with one outcome each, and serials.

    A table's only column of numbers is meant to be learned from, unless it may be taken `alone`.
    """
    found = People([], [])
    for name in names if table.n_rows > TOY_CASES else ():
        cells = table.cells(name)
        if cells.kind == "date" or table.order(name):
            continue
        top = cells.take(np.arange(min(len(cells), _GLANCE))).plain_numbers(".")
        if np.isnan(top).mean() > 0.5:
            distinct = cells.distinct()
            others = [other for other in names if other != name]
            is_person = _are_people(distinct.codes, answers, table, others)
            if is_person and not range_order(distinct.texts):
                found.identifiers.append(name)
        elif (alone or len(names) > 1) and (top == np.rint(top))[~np.isnan(top)].all():
            values = cells.plain_numbers(".")
            values = np.where(np.isfinite(values), values, np.nan)
            if not named_as_quantity(name) and _is_serial(values, answers):
                found.identifiers.append(name)
            elif _marks_people(values, answers):
                found.markers.append(name)
    return found


def group_numbers(table: Table, name: str) -> IntArray:
    """A hash of each row's group, the same in any batch. A row that names none is its own group.

    Names compare as categories do. `NA` and `-` may be real names, so they count as such.
    """
    cells = table.cells(name).distinct()
    keys = [text if text.isdigit() else category_key(text) for text in cells.texts]
    blank = (MISSING - set(SOMETIMES_BLANK)) | set(map(category_key, table.blanks_of(name)))
    lone = np.array([key in blank for key in keys], bool)[cells.codes]
    numbers = _hashes(keys)[cells.codes]
    numbers[lone] = _hashes(f"\0{table.name}\0{row}" for row in table.row_numbers[lone].tolist())
    return numbers


def _hashes(keys: Iterable[str]) -> IntArray:
    digests = (blake2b(key.encode(errors="replace"), digest_size=8).digest() for key in keys)
    return np.frombuffer(b"".join(digests), np.int64) % GROUP_NUMBERS


def _are_people(codes: IntArray, answers: NDArray[Any], table: Table, others: list[str]) -> bool:
    members = _Members.of(codes)
    if members is None:
        return False
    if members.share_one(answers[members.rows]):
        return True
    traits = (table.cells(other).take(members.rows).distinct().codes for other in others)
    return sum(map(members.share_one, traits)) >= _TRAITS


def _is_serial(values: FloatArray, answers: NDArray[Any]) -> bool:
    """A count of the rows or of the people, or numbers as long and as distinct as phone numbers."""
    low, high = values.min(), values.max()
    is_long = low >= 10 ** (_SERIAL_DIGITS - 1) and len(f"{low:.0f}") == len(f"{high:.0f}")
    if not (is_long or len(values) / _MOST_ROWS_EACH <= high - low < len(values)):
        return False
    n_distinct = len(np.unique(values))
    if n_distinct == len(values):
        return bool(is_long or len(values) >= _COUNTER_ROWS)
    members = _Members.of(values)
    if not (members and (is_long or high - low + 1 == n_distinct)):
        return False
    # A measurement that settles the outcome is unmixed too, but its rows are not listed by it.
    in_turn = bool((np.diff(values) >= 0).all())
    return members.share_one(answers[members.rows]) and (in_turn or _marks_people(values, answers))


def _marks_people(values: FloatArray, answers: NDArray[Any]) -> bool:
    """Each value has one outcome, and unlike a cause of it, says little about the next value's."""
    members = _Members.of(values)
    if members is None or not members.share_one(answers[members.rows]):
        return False
    outcomes = answers[members.rows[members.starts]]
    return bool(np.mean(outcomes[1:] != outcomes[:-1]) > (1 - _agreement(outcomes, 2)) / 2)


class _Members(NamedTuple):
    """Rows sorted by category, and where each category starts among them."""

    rows: IntArray
    starts: IntArray

    @staticmethod
    def of(codes: NDArray[Any]) -> "_Members | None":
        """None unless the categories are many and small. A long column gives some of them."""
        if np.ptp(codes) * _MOST_ROWS_EACH < len(codes):
            return None
        stride = (len(codes) // _ROWS_EXAMINED) | 1
        rows = np.flatnonzero(codes // stride * stride == codes)
        rows = rows[np.argsort(codes[rows], kind="stable")]
        starts = np.flatnonzero(np.diff(codes[rows], prepend=np.nan) != 0)
        few = len(starts) < max(_FEWEST_PEOPLE, len(rows) / _MOST_ROWS_EACH)
        return None if few or len(starts) > 0.8 * len(rows) else _Members(rows, starts)

    def share_one(self, values: NDArray[Any]) -> bool:
        """Whether each category's rows agree in `values`, far beyond chance."""
        sizes = np.diff(self.starts, append=len(values))
        differs = values != values[self.starts].repeat(sizes)
        mixed = np.count_nonzero(np.add.reduceat(differs.astype(np.intp), self.starts))
        if mixed > (1 - _UNMIXED_SHARE) * len(sizes):
            return False
        lengths, counts = np.unique(sizes, return_counts=True)
        by_chance = float(counts @ [1 - _agreement(values, size) for size in lengths.tolist()])
        return bool(by_chance >= _MIXED_BY_CHANCE and mixed <= (1 - _UNMIXED_SHARE) * by_chance)


def _agreement(values: NDArray[Any], size: int) -> float:
    """The chance that this many values drawn at random are all the same."""
    shares = np.unique(values, return_counts=True)[1] / len(values)
    return float((shares**size).sum())
