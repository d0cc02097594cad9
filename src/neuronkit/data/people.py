"""Finding the columns that tell people apart, whatever they are called, and grouping by them.

A model that read such a column would list who is ill, and folds that split a person's rows would
test it on people that it has seen.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from hashlib import blake2b
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray
from neuronkit.core.columns import TOY_CASES
from neuronkit.core.naming import MISSING, category_key
from neuronkit.tables.blanks import SOMETIMES_BLANK
from neuronkit.tables.meanings import range_order
from neuronkit.tables.screening import (
    describes_a_person,
    describes_a_thing,
    holds_codes,
    named_as_kind,
    named_as_person,
    named_as_quantity,
    named_as_thing,
)
from neuronkit.tables.storage import Cells, NumberCells, TextCells
from neuronkit.tables.table import Table

# A group's number is below this, so it fits a float exactly.
GROUP_NUMBERS = 1 << 53
# People are many, and each has few rows.
_FEWEST_PEOPLE, MOST_ROWS_EACH = 15, 50
# A column keeps to one value in this share of them, where chance would mix at least so many.
_UNMIXED_SHARE, _MIXED_BY_CHANCE = 0.95, 6
# With a varying outcome, this many other columns must describe the person instead.
_TRAITS = 2
_SEXES = ({"m", "f"}, {"m", "w"}, {"male", "female"}, {"man", "woman"})
# A trait with more different values than this share of the people is no level of a hierarchy.
_FEW_TIES = 0.7
_COUNTER_ROWS, _SERIAL_DIGITS = 100, 7
# A measurement has about one tie for every two pairs of values that are 1 apart. With this many
# such pairs, the chance of no tie at all is under one in a million.
_NEIGHBOURS = 30
# An effect of a number, taken in its order, returns to an earlier value fewer times than this.
_FEWEST_RETURNS = 5
# An identifier with more values than this share of the rows repeats only by accident.
_SELDOM_REPEATED = 0.9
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
        if cells.kind == "date" or cells.order or _has_few_values(cells):
            continue
        glance = cells.take(np.arange(0, len(cells), 1 + len(cells) // _GLANCE))
        top, others = glance.plain_numbers("."), [other for other in names if other != name]
        if _is_text(glance, np.isnan(top)) or holds_codes(name, top):
            distinct = cells.distinct()
            is_person = _are_people(name, distinct, answers, table, others)
            if is_person and not range_order(distinct.texts):
                found.identifiers.append(name)
        elif (alone or len(names) > 1) and (top == np.rint(top))[~np.isnan(top)].all():
            values = cells.plain_numbers(".")
            given = np.isfinite(values)
            if given.sum() <= TOY_CASES:
                continue
            may_count = not (named_as_quantity(name) or named_as_kind(name))
            if may_count and (
                _is_serial(values[given], answers[given]) or _lists_people(values, table, others)
            ):
                found.identifiers.append(name)
            elif _marks_people(values[given], answers[given]):
                found.markers.append(name)
    return found


def likeliest_group(n_groups: Mapping[str, int], n_rows: int) -> str | None:
    """Of identifiers with repeats, one named for people, since they may move between branches or
    doctors. Otherwise the one that repeats most."""

    def rank(name: str) -> tuple[bool, int]:
        is_person = named_as_person(name) and n_groups[name] < _SELDOM_REPEATED * n_rows
        return not is_person, n_groups[name]

    return min(n_groups, key=rank, default=None)


def group_numbers(table: Table, name: str) -> IntArray:
    """A hash of each row's group, the same in any batch. A row that names none is its own group.

    Names compare as categories do. `NA` and `-` may be real names, so they count as such.
    """
    keys, codes, lone = _group_keys(table, name)
    numbers = _hashes(keys)[codes]
    numbers[lone] = _hashes(f"\0{table.name}\0{row}" for row in table.row_numbers[lone].tolist())
    return numbers


def count_groups(table: Table, name: str) -> int:
    """How many different `group_numbers` there are, without the time that hashing takes."""
    cells = table.cells(name)
    starts_as_number = np.isfinite(cells.take(np.arange(1)).plain_numbers(".")).all()
    if starts_as_number and (np.diff(np.sort(cells.plain_numbers("."))) > 0).all():
        return len(cells)
    keys, codes, lone = _group_keys(table, name)
    named = np.flatnonzero(np.bincount(codes[~lone])).tolist()
    return len({keys[code] for code in named}) + int(lone.sum())


def _group_keys(table: Table, name: str) -> tuple[list[str], IntArray, BoolArray]:
    """The key of each different cell, each row's place among them, and the rows that name none."""
    cells = table.cells(name).distinct()
    keys = [text if text.isdigit() else category_key(text) for text in cells.texts]
    blank = (MISSING - set(SOMETIMES_BLANK)) | set(map(category_key, table.blanks_of(name)))
    return keys, cells.codes, np.array([key in blank for key in keys], bool)[cells.codes]


def are_long_numbers(values: FloatArray) -> bool:
    """Whether all have the same, large number of digits."""
    low, high = values.min(initial=np.inf), values.max(initial=0)
    return bool(low >= 10 ** (_SERIAL_DIGITS - 1) and len(f"{low:.0f}") == len(f"{high:.0f}"))


def _hashes(keys: Iterable[str]) -> IntArray:
    digests = (blake2b(key.encode(errors="replace"), digest_size=8).digest() for key in keys)
    return np.frombuffer(b"".join(digests), np.int64) % GROUP_NUMBERS


def _has_few_values(cells: Cells) -> bool:
    """A quick look that rules out most columns: too few categories or whole numbers for people."""
    if isinstance(cells, NumberCells):
        span = float(np.fmax.reduce(cells.values)) - float(np.fmin.reduce(cells.values))
        return span + 2 < _FEWEST_PEOPLE  # Both ends count, and a blank.
    return isinstance(cells, TextCells) and len(cells.texts) < _FEWEST_PEOPLE


def _is_text(cells: Cells, no_number: NDArray[np.bool_]) -> bool:
    """Whether words outnumber numbers. Blanks are neither."""
    numbers = len(cells) - np.count_nonzero(no_number)
    if 2 * numbers >= len(cells):
        return False
    words = cells.take(np.flatnonzero(no_number)).distinct()
    is_word = np.array([category_key(text) not in MISSING for text in words.texts], bool)
    return bool(is_word[words.codes].sum() > numbers)


def _are_people(
    name: str, cells: TextCells, answers: NDArray[Any], table: Table, others: list[str]
) -> bool:
    members = _Members.of(cells.codes)
    if members is None:
        return False
    if members.share_one(answers[members.rows]):
        return True
    if named_as_thing(name):
        return False
    fixed = compress(others, map(members.share_one, members.traits(table, others)))
    firsts = members.rows[members.starts]
    traits = {other: table.cells(other).take(firsts).distinct() for other in fixed}
    return len(traits) >= _TRAITS and _describe_people(traits)


def _describe_people(traits: Mapping[str, TextCells]) -> bool:
    """A city settles its state and region as a person does their sex and age.

    Each of the `traits` has one cell for each category. In doubt they are people, since taking
    people for things would leak, and the reverse only leaves out a column.
    """
    values = ({*map(category_key, own.texts)} - MISSING for own in traits.values())
    if any(map(describes_a_person, traits)) or any(own in _SEXES for own in values):
        return True
    if any(map(describes_a_thing, traits)):
        return False
    # In a hierarchy the finest level settles all others. So would any measurement with few ties.
    finest = max(traits.values(), key=lambda own: len(own.texts))
    n_pairs = (len(np.unique(finest.codes * len(own) + own.codes)) for own in traits.values())
    return len(finest.texts) > _FEW_TIES * len(finest) or max(n_pairs) > len(finest.texts)


def _lists_people(values: FloatArray, table: Table, others: list[str]) -> bool:
    """A panel listed by its subjects' numbers, whose fixed traits do not follow from them."""
    members = _Members.of(values) if (np.diff(values) >= 0).all() else None
    if members is None:
        return False
    return sum(map(members.differ_at_random, members.traits(table, others))) >= _TRAITS


def _is_serial(values: FloatArray, answers: NDArray[Any]) -> bool:
    """A count of the rows or of the people, or numbers as long and as distinct as phone numbers."""
    low, high, is_long = values.min(), values.max(), are_long_numbers(values)
    if not is_long and high - low < len(values) / MOST_ROWS_EACH:
        return False
    top = values[:_ROWS_EXAMINED]
    if not is_long and high - low >= len(values) and len(np.unique(top)) < len(top):
        return False  # With both gaps and ties it is no count, which spares sorting it all.
    levels = np.unique(values)
    if len(levels) == len(values):
        # Rows that were sampled or filtered out leave gaps in a count, but no ties.
        is_count = np.count_nonzero(np.diff(levels) == 1) >= _NEIGHBOURS
        return bool(is_long or (is_count and len(values) >= _COUNTER_ROWS))
    members = _Members.of(values) if is_long or high - low + 1 == len(levels) else None
    if members is None:
        return False
    # A measurement that settles the outcome is unmixed too, but its rows are not listed by it.
    in_turn = bool((np.diff(values) >= 0).all())
    return members.share_one(answers[members.rows]) and (in_turn or _marks_people(values, answers))


def _marks_people(values: FloatArray, answers: NDArray[Any]) -> bool:
    members = _Members.of(values)
    return members is not None and members.differ_at_random(answers[members.rows])


class _Members(NamedTuple):
    """Rows sorted by category, and where each category starts among them."""

    rows: IntArray
    starts: IntArray

    @staticmethod
    def of(codes: NDArray[Any]) -> "_Members | None":
        """None unless the categories are many and small. A long column gives some of them."""
        if np.ptp(codes) * MOST_ROWS_EACH < len(codes):
            return None
        stride = (len(codes) // _ROWS_EXAMINED) | 1
        rows = np.flatnonzero(codes // stride * stride == codes)
        rows = rows[np.argsort(codes[rows], kind="stable")]
        ordered = codes[rows]
        starts = np.flatnonzero(np.concatenate([[len(rows) > 0], ordered[1:] != ordered[:-1]]))
        few = len(starts) < max(_FEWEST_PEOPLE, len(rows) / MOST_ROWS_EACH)
        return None if few or len(starts) > 0.8 * len(rows) else _Members(rows, starts)

    def traits(self, table: Table, names: list[str]) -> Iterator[IntArray]:
        return (table.cells(name).take(self.rows).distinct().codes for name in names)

    def differ_at_random(self, values: NDArray[Any]) -> bool:
        """Each category has one value which, unlike its effect, says little about the next's."""
        if not self.share_one(values):
            return False
        own = values[self.starts]
        changes, mixing = np.count_nonzero(own[1:] != own[:-1]), 1 - _agreement(own, 2)
        # Bands of a number, or its square, change too, but never return to an earlier value.
        returns = changes - (len(np.unique(own)) - 1) >= _FEWEST_RETURNS
        return bool(returns and changes > (len(own) - 1) * mixing / 2)

    def share_one(self, values: NDArray[Any]) -> bool:
        """Whether each category's rows agree in `values`, far beyond chance."""
        sizes = np.concatenate([self.starts[1:], [len(values)]]) - self.starts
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
