"""A table's columns in memory, and what a model remembers of each one's meaning."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self, TypeAlias

import msgspec
import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray, as_decimals
from neuronkit.core.naming import TICKED, amount_text, category_key, shared_keys

# Fewer cases than this could be told apart as people, and are too few to learn from.
FEWEST_CASES = 5
# A table of up to this many cases is a worked example, whose every value may be kept.
TOY_CASES = 50
# The category that stands for all the rare ones. No cell can spell it, as reading drops U+200B.
POOLED = "(rare)\u200b"
# A number column holds this for infinity, so that arithmetic on it stays defined.
BEYOND = 1e300
# The usual range leaves out this share at each end, and is judged from about this many values.
_UNUSUAL_SHARE, _ENOUGH_VALUES = 0.025, 20_000
# Whole numbers that span no more than this are flags, counts or a scale, and tell of no one.
_SHORT_SCALE = 10


@dataclass(frozen=True, eq=False)
class Categories:
    """A text column: each row's position in `names`, or -1 for a blank.

    If it is `ordered`, the names run from the lowest to the highest.
    """

    codes: IntArray
    names: tuple[str, ...]
    ordered: bool = False

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: IntArray | BoolArray | slice) -> "Categories":
        return Categories(self.codes[rows], self.names, self.ordered)

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """One for each name, so those that differ only by letter case keep it."""
        keys = tuple(map(category_key, self.names))
        if len(set(keys)) == len(keys):
            return keys
        cased = shared_keys(self.names)
        return tuple(category_key(name, cased) for name in self.names)

    @cached_property
    def cased(self) -> tuple[str, ...]:
        """The keys under which letter case tells its names apart."""
        capitals = {key.lower() for key in self.keys if key != key.lower()}
        return tuple(sorted(capitals))

    def counts(self, weights: FloatArray | None = None) -> IntArray:
        """Rows per name, or their weight. After a selection of rows, some may be zero."""
        return np.bincount(self.codes + 1, weights, len(self.names) + 1)[1:]


# In a column of numbers, NaN is a blank.
Column: TypeAlias = FloatArray | Categories
Columns: TypeAlias = Mapping[str, Column]


class Record(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Plain immutable data that goes into the model file as it is."""

    def but(self, **changes: object) -> Self:
        return msgspec.structs.replace(self, **changes)


class NumberColumn(Record, frozen=True, tag="number"):
    """A column of numbers.

    Attributes
    ----------
    low, high : bounds on the values seen in training, rounded outwards.
    missing : the user's own spellings of a blank, such as 999.
    usual : a range that held about 95% of the training values other than 0.
    whole : whether training saw only whole numbers.
    unit : a currency, a length of time, or "%", under which values are fractions.
    decimal : the decimal mark of the training file, if it was a comma.
    open_ended : whether training had cells such as "<0.27" or infinity.
    special : codes that are no quantities, such as -7 for "never late".
    blank_is_answer : whether training learned what a blank means.
    """

    name: str
    low: float | None = None
    high: float | None = None
    missing: tuple[str, ...] = ()
    usual: tuple[float, float] | None = None
    whole: bool = False
    unit: str = ""
    decimal: Literal[".", ","] = "."
    open_ended: bool = False
    special: tuple[float, ...] = ()
    blank_is_answer: bool = False

    @property
    def header(self) -> str:
        """The table's column that it is read from."""
        return self.name

    @property
    def largest_fraction(self) -> float:
        """In a column of percentages, a bare number above this has surely lost its sign."""
        if self.unit != "%" or self.high is None:
            return math.inf
        return min(1.5 * abs(self.high), max(1.0, self.high))

    def shown(self, value: float) -> str:
        """A value as the table writes it, without any currency or length of time."""
        return amount_text(value, "%" if self.unit == "%" else "")

    def observed(self, values: FloatArray, cases: FloatArray | None) -> "NumberColumn":
        """With what a model may keep of these training values."""
        ordinary = abs(values) < BEYOND
        if self.special:
            ordinary &= ~np.isin(values, self.special)
        seen = self.but(blank_is_answer=blank_is_answer(values, cases))
        if not ordinary.any():
            return seen
        is_toy = max(len(values), 0 if cases is None else cases.sum()) <= TOY_CASES
        if not ordinary.all():
            values, cases = values[ordinary], None if cases is None else cases[ordinary]
        low, high = float(values.min()), float(values.max())
        whole = bool((values == np.rint(values)).all())
        if is_toy or (whole and high - low <= _SHORT_SCALE):
            return seen.but(low=low, high=high, whole=whole)
        usual = _usual_range(values, cases)
        low, high = _rounded_outwards(low, high)
        return seen.but(low=low, high=high, whole=whole, usual=usual)


class TextColumn(Record, frozen=True, tag="text"):
    """A column of categories.

    Attributes
    ----------
    categories : those seen in training, but for rare ones; if `ordered`, all, from low to high.
    missing, blank_is_answer : as for numbers.
    tick : whether it is a tick box. Its categories are then unticked and ticked, and a blank is
        the former.
    listed_in, answer : for a tick that is one of several answers in a cell, the column that
        lists them, and its own.
    cased : the keys under which letter case counts, such as "aa" for AA, Aa and aa.
    """

    name: str
    categories: tuple[str, ...]
    missing: tuple[str, ...] = ()
    ordered: bool = False
    tick: bool = False
    listed_in: str = ""
    answer: str = ""
    blank_is_answer: bool = False
    cased: tuple[str, ...] = ()

    def key(self, text: str) -> str:
        """The form in which a cell is compared with the categories."""
        return category_key(text, self.cased)

    @property
    def header(self) -> str:
        """The table's column that it is read from."""
        return self.listed_in or self.name

    @property
    def tick_word(self) -> str:
        """What ticks this box, if it is a word such as "Positive" and not a way to say yes."""
        mark = self.categories[-1] if self.tick and self.categories else "yes"
        return "" if category_key(mark) in TICKED else mark

    def observed(self, column: Categories, cases: FloatArray | None) -> "TextColumn":
        """With what a model may keep of these training values."""
        if self.tick:
            return self.but(categories=column.names, blank_is_answer=True)
        present = (column.counts() > 0) | column.ordered
        names = (column.names[at] for at in np.flatnonzero(present))
        return self.but(
            categories=tuple(name for name in names if name != POOLED),
            ordered=column.ordered,
            blank_is_answer=blank_is_answer(column, cases),
        )


ColumnSpec: TypeAlias = NumberColumn | TextColumn


def blanks(column: Column) -> BoolArray:
    return column.codes < 0 if isinstance(column, Categories) else np.isnan(column)


def spec_of(
    name: str, column: Column, meaning: ColumnSpec | None = None, cases: FloatArray | None = None
) -> ColumnSpec:
    """What a model should remember of a training column. A row may stand for several `cases`."""
    if isinstance(column, Categories):
        text = (
            meaning if isinstance(meaning, TextColumn) else TextColumn(name, (), cased=column.cased)
        )
        return text.observed(column, cases)
    numbers = meaning if isinstance(meaning, NumberColumn) else NumberColumn(name)
    return numbers.observed(as_decimals(column), cases)


def blank_is_answer(column: Column, cases: FloatArray | None) -> bool:
    """Whether these training rows have enough blanks to show what one means."""
    blank = blanks(column)
    return bool((blank.sum() if cases is None else cases[blank].sum()) >= FEWEST_CASES)


def _usual_range(values: FloatArray, cases: FloatArray | None) -> tuple[float, float] | None:
    """Zero is left out because it so often means "none" or "not measured"."""
    rows = np.flatnonzero(values)
    rows = rows[:: 1 + len(rows) // _ENOUGH_VALUES]
    if not len(rows):
        return None
    rows = rows[np.argsort(values[rows])]
    running = np.arange(1.0, len(rows) + 1) if cases is None else cases[rows].cumsum()
    ends = running.searchsorted([running[-1] * _UNUSUAL_SHARE, running[-1] * (1 - _UNUSUAL_SHARE)])
    return _rounded_outwards(*values[rows[ends]].tolist())


def _rounded_outwards(low: float, high: float) -> tuple[float, float]:
    """Round numbers past both ends, so that neither is anyone's own value. They keep their sign."""

    def beyond(value: float, direction: int) -> float:
        if not value:
            return 0.0
        size = min(abs(value), high - low or math.inf)
        step = 10.0 ** math.floor(math.log10(max(size / 2, 1e-300)))
        steps = math.floor(direction * value / step + 1e-9) + 1
        return float(f"{direction * steps * step:.15g}") + 0.0

    return beyond(low, -1), beyond(high, 1)
