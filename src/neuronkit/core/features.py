"""How one input of a network comes from one column of a table."""

import math
import operator
from functools import lru_cache
from typing import TypeAlias

import numpy as np
from msgspec.structs import force_setattr

from neuronkit.core.arrays import BoolArray, FloatArray
from neuronkit.core.columns import Record
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import category_key, number_text

_BOUNDS = ("above", "at_least", "below", "at_most")
COMPARE = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
# A comparison that a value must pass, such as (">=", 60).
Bound: TypeAlias = tuple[str, float]


def _store_as_float(feature: "Number | Band", field: str) -> None:
    value = getattr(feature, field)
    if value is None:
        return
    if not math.isfinite(value):
        raise NeuronkitError(f'"{field}" of column "{feature.column}" must be a finite number.')
    force_setattr(feature, field, float(value))


class Number(Record, frozen=True, tag="number"):
    """The column's own value. A blank counts as `blank`; if None, its row gets no prediction.

    A special code in `other_than` is no quantity, so it counts as a blank does.
    """

    column: str
    blank: float | None = None
    other_than: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        _store_as_float(self, "blank")

    def __str__(self) -> str:
        return self.column

    def encode(self, values: FloatArray) -> FloatArray:
        unknown = np.isnan(values)
        for code in self.other_than:
            unknown |= values == code
        return np.where(unknown, self.blank or 0.0, values)


class Band(Record, frozen=True, tag="band"):
    """1 for a number within the bounds and not in `other_than`, and for a blank if `blank`."""

    column: str
    above: float | None = None
    at_least: float | None = None
    below: float | None = None
    at_most: float | None = None
    blank: bool = False
    other_than: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        for field in _BOUNDS:
            _store_as_float(self, field)
        force_setattr(self, "blank", bool(self.blank))
        if None not in (self.above, self.at_least) or None not in (self.below, self.at_most):
            raise NeuronkitError(f'A band of "{self.column}" has two bounds on the same side.')

    @property
    def bounds(self) -> list[Bound]:
        """Each comparison that a value must pass, the lower first: [(">=", 60), ("<", 75)]."""
        cuts = ((">", self.above), (">=", self.at_least), ("<", self.below), ("<=", self.at_most))
        return [(sign, cut) for sign, cut in cuts if cut is not None]

    @property
    def condition(self) -> str:
        if self.at_least is not None and self.at_least == self.at_most:
            return f"is {number_text(self.at_least)}"
        return " and ".join(f"{sign} {number_text(cut)}" for sign, cut in self.bounds) or "is given"

    def __str__(self) -> str:
        return f"{self.column} {self.condition}"

    def encode(self, values: FloatArray) -> BoolArray:
        # No comparison holds for a blank.
        (sign, cut), *others = self.bounds or [(">=", -math.inf)]
        holds: BoolArray = COMPARE[sign](values, cut)
        for sign, cut in others:
            holds &= COMPARE[sign](values, cut)
        for code in self.other_than:
            holds &= values != code
        return holds | np.isnan(values) if self.blank else holds


class OneOf(Record, frozen=True, tag="one_of"):
    """1 for these categories; also for a blank if `blank`, and for a new category if `unseen`."""

    column: str
    categories: tuple[str, ...]
    blank: bool = False
    unseen: bool = False

    def __post_init__(self) -> None:
        force_setattr(self, "categories", tuple(self.categories))
        force_setattr(self, "blank", bool(self.blank))
        force_setattr(self, "unseen", bool(self.unseen))

    def __str__(self) -> str:
        if not self.categories:
            return f"{self.column} is anything else"
        rest = f" or {len(self.categories) - 6} more" if len(self.categories) > 6 else ""
        return f"{self.column} is {', '.join(self.categories[:6])}{rest}"


class Blank(Record, frozen=True, tag="blank"):
    """1 where the cell is blank."""

    column: str

    def __str__(self) -> str:
        return f"{self.column} is blank"

    def encode(self, values: FloatArray) -> BoolArray:
        return np.isnan(values)


Feature: TypeAlias = Number | Band | OneOf | Blank


@lru_cache(maxsize=4096)
def category_keys(categories: tuple[str, ...], cased: tuple[str, ...] = ()) -> frozenset[str]:
    return frozenset(category_key(name, cased) for name in categories)
