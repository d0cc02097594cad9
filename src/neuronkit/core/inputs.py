"""A network's inputs: the columns it reads and the features it makes of them."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray
from neuronkit.core.columns import (
    BEYOND,
    POOLED,
    Categories,
    Column,
    Columns,
    ColumnSpec,
    NumberColumn,
    TextColumn,
    blanks,
    spec_of,
)
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.features import Band, Blank, Bound, Feature, Number, OneOf, category_keys
from neuronkit.core.naming import listed, made_unique

_UNSEEN, _BLANK = -2, -1


class CategoryLookup:
    """`values` has lines for the known categories, then one for any other, then one for a blank.

    Its columns are the network's inputs at the positions `inputs`. Categories that set the same
    inputs share a line, so that thousands of rare ones cost no more than one.
    """

    def __init__(self, spec: TextColumn, features: Sequence[Feature]) -> None:
        self.inputs = [at for at, feature in enumerate(features) if feature.column == spec.name]
        own = [features[at] for at in self.inputs]
        sets: dict[str, tuple[int, ...]] = dict.fromkeys(map(spec.key, spec.categories), ())
        for place, feature in enumerate(own):
            for name in feature.categories if isinstance(feature, OneOf) else ():
                sets[spec.key(name)] += (place,)
        lines = {places: line for line, places in enumerate(dict.fromkeys(sets.values()))}
        self._key = spec.key
        self._line_of = {key: lines[places] for key, places in sets.items()}
        self.values = np.zeros((len(lines) + 2, len(own)), bool)
        for places, line in lines.items():
            self.values[line, list(places)] = True
        self.values[_UNSEEN] = [isinstance(feature, OneOf) and feature.unseen for feature in own]
        self.values[_BLANK] = [not isinstance(feature, OneOf) or feature.blank for feature in own]

    def lines(self, column: Column, rows: slice = slice(None)) -> IntArray:
        """Each row's line of `values`."""
        assert isinstance(column, Categories)
        lines = [self._line_of.get(self._key(name), _UNSEEN) for name in column.names]
        return np.array([*lines, _BLANK])[column.codes[rows]]


# In `covering`, rarer categories than these share one input.
MAX_CATEGORY_INPUTS = 2048


class Inputs:
    """`columns` keeps only those that a feature reads.

    `order` names the columns of a bare matrix, used or not. It defaults to all the columns given.
    """

    def __init__(
        self,
        columns: Iterable[ColumnSpec],
        features: Iterable[Feature],
        order: Iterable[str] | None = None,
    ) -> None:
        offered = tuple(columns)
        self.features = _as_meant(tuple(features), offered)
        read = {feature.column for feature in self.features}
        self.columns = tuple(column for column in offered if column.name in read)
        headers = (column.header for column in offered)
        self.order = tuple(dict.fromkeys(headers) if order is None else order)
        self._check()
        self._count, self.width = len(self.features), len(self.order)
        # The inputs are a bare matrix's own columns, so it needs no encoding.
        self.plain = self._count == self.width and all(
            isinstance(feature, Number)
            and feature.column == name
            and not (self.specs[name].missing or feature.other_than)
            for feature, name in zip(self.features, self.order, strict=True)
        )

    @staticmethod
    def numbers(names: int | Sequence[str]) -> "Inputs":
        """One input per column of numbers. Given a count, they are called x1, x2 and so on."""
        if isinstance(names, int):
            return _NumberedInputs(names)
        return Inputs(map(NumberColumn, names), map(Number, names))

    @staticmethod
    def covering(
        columns: Columns,
        specs: Iterable[ColumnSpec] | None = None,
        order: Iterable[str] | None = None,
    ) -> "Inputs":
        """Inputs that carry all of these columns: numbers as they are, categories as 0 or 1.

        A blank counts as the column's mean or commonest category, and raises a flag of its
        own if training had any.
        """
        specs = list(specs or map(spec_of, columns, columns.values()))
        features = [feature for spec in specs for feature in _cover(spec, columns[spec.name])]
        return Inputs(specs, features, order)

    def __len__(self) -> int:
        return self._count

    def __repr__(self) -> str:
        return f"Inputs({listed(self.names)})"

    @cached_property
    def names(self) -> tuple[str, ...]:
        return made_unique(map(str, self.features))

    @cached_property
    def specs(self) -> dict[str, ColumnSpec]:
        return {column.name: column for column in self.columns}

    @cached_property
    def numeric(self) -> dict[int, Number | Band | Blank]:
        """The features of number columns, by position."""
        return {
            at: feature
            for at, feature in enumerate(self.features)
            if not isinstance(feature, OneOf) and feature.column not in self.lookups
        }

    @cached_property
    def lookups(self) -> dict[str, CategoryLookup]:
        """The features of each text column."""
        return {
            spec.name: CategoryLookup(spec, self.features)
            for spec in self.columns
            if isinstance(spec, TextColumn)
        }

    def encode(self, columns: Columns, rows: slice = slice(None)) -> FloatArray:
        """One row per case and one column per input, in Fortran order."""
        numbers = self.encode_numbers(columns, rows)
        if not self.lookups:
            return numbers
        encoded = np.empty((len(numbers), len(self)), order="F")
        encoded[:, list(self.numeric)] = numbers
        for name, lookup in self.lookups.items():
            encoded[:, lookup.inputs] = lookup.values[lookup.lines(columns[name], rows)]
        return encoded

    def encode_numbers(self, columns: Columns, rows: slice) -> FloatArray:
        """As `encode`, for the `numeric` features alone."""
        encoded = np.empty((len(self.numeric), len(range(row_count(columns))[rows])))
        for line, feature in zip(encoded, self.numeric.values(), strict=True):
            column = columns[feature.column]
            assert not isinstance(column, Categories)
            line[:] = feature.encode(column[rows])
        return encoded.T

    def answerable(self, columns: Columns) -> BoolArray:
        """False where every used column is blank, unless a blank in one of them is an answer.

        Also where a column is blank that has no rule for it.
        """
        any_given: BoolArray = np.full(row_count(columns), self.answers_blank_rows)
        needed_given = np.ones_like(any_given)
        for name in self.specs:
            given = ~blanks(columns[name])
            any_given |= given
            if name in self.needed:
                needed_given &= given
        return any_given & needed_given

    @property
    def answers_blank_rows(self) -> bool:
        """Whether a row that is blank in every used column still gets a prediction."""
        return not self.columns or any(spec.blank_is_answer for spec in self.columns)

    @cached_property
    def has_history(self) -> bool:
        """Whether any column records what training saw, so that new rows can be held against it."""
        return any(isinstance(spec, TextColumn) or spec.usual for spec in self.columns)

    @cached_property
    def cuts(self) -> dict[str, tuple[Bound, ...]]:
        """For each number column that is only ever compared, those comparisons."""
        features = self.numeric.values()
        summed = {feature.column for feature in features if isinstance(feature, Number)}
        bounds: dict[str, list[Bound]] = {f.column: [] for f in features}
        for band in features:
            if isinstance(band, Band):
                bounds[band.column] += band.bounds
        return {name: tuple(own) for name, own in bounds.items() if name not in summed}

    @cached_property
    def needed(self) -> set[str]:
        """The columns that have no rule for a blank."""
        return {
            f.column for f in self.numeric.values() if isinstance(f, Number) and f.blank is None
        }

    def _check(self) -> None:
        if len(self.specs) < len(self.columns) or len(set(self.order)) < len(self.order):
            raise NeuronkitError("Two columns have the same name.")
        if absent := {spec.header for spec in self.columns} - set(self.order):
            raise NeuronkitError(f"The order of the columns leaves out {listed(sorted(absent))}.")
        for feature in self.features:
            spec = self.specs.get(feature.column)
            if spec is None:
                raise NeuronkitError(f'Input "{feature}" reads a column that is not declared.')
            if isinstance(spec, NumberColumn):
                if isinstance(feature, OneOf):
                    raise NeuronkitError(f'Input "{feature}" needs a column of text.')
            elif (spec.tick and len(spec.categories) != 2) or (spec.listed_in and not spec.tick):
                raise NeuronkitError(
                    f'Column "{spec.name}" needs "tick": true and two categories, unticked first.'
                )
            elif isinstance(feature, Number | Band):
                raise NeuronkitError(f'Input "{feature}" needs a column of numbers.')
            elif isinstance(feature, OneOf):
                seen = category_keys(spec.categories, spec.cased)
                if new := [name for name in feature.categories if spec.key(name) not in seen]:
                    raise NeuronkitError(f'Column "{spec.name}" does not list {listed(new)}.')


class _NumberedInputs(Inputs):
    """Naming 50,000 sparse columns takes as long as learning from them, so it is put off."""

    def __init__(self, count: int) -> None:
        self._count = self.width = count
        self.plain, self.has_history = True, False

    def __getattr__(self, name: str) -> object:
        if name not in ("order", "columns", "features"):
            raise AttributeError(name)
        self.order = numbered(self.width)
        self.columns = tuple(map(NumberColumn, self.order))
        self.features = tuple(map(Number, self.order))
        return getattr(self, name)


def numbered(count: int) -> tuple[str, ...]:
    """The names of columns that came without any."""
    return tuple(f"x{number}" for number in range(1, count + 1))


def row_count(columns: Columns) -> int:
    return len(next(iter(columns.values())))


def _as_meant(features: tuple[Feature, ...], specs: Sequence[ColumnSpec]) -> tuple[Feature, ...]:
    """Put what columns mean into the features' own rules, which are all that an export reads.

    An unticked box may be blank, a new category is a rare one, and a special code is in no band
    but its own.
    """
    unticked = {s.name: s.categories[0] for s in specs if isinstance(s, TextColumn) and s.tick}
    # "Negative" must not score as the "Positive" that was the only word in training.
    worded = {s.name for s in specs if isinstance(s, TextColumn) and s.tick_word}
    special = {s.name: s.special for s in specs if isinstance(s, NumberColumn) and s.special}
    pooled = {f.column for f in features if isinstance(f, OneOf) and POOLED in f.categories}
    if not (unticked or special or pooled):
        return features

    def meant(feature: Feature) -> Feature:
        name = feature.column
        if isinstance(feature, OneOf) and name in unticked:
            is_no = unticked[name] in feature.categories
            return feature.but(blank=is_no, unseen=is_no if name in worded else feature.unseen)
        if isinstance(feature, OneOf) and name in pooled:
            named = tuple(one for one in feature.categories if one != POOLED)
            return feature.but(categories=named, unseen=POOLED in feature.categories)
        if isinstance(feature, Number) and name in special:
            return feature.but(other_than=special[name])
        if isinstance(feature, Band) and name in special:
            codes = np.array(special[name], np.float64)
            is_own_line = feature.at_least is not None and feature.at_least == feature.at_most
            inside = codes[feature.but(other_than=()).encode(codes)].tolist()
            return feature.but(other_than=() if is_own_line else tuple(inside))
        return feature

    return tuple(map(meant, features))


def _cover(spec: ColumnSpec, column: Column) -> list[Feature]:
    name, blank = spec.name, blanks(column)
    if blank.all():
        return []
    flag: list[Feature] = [Blank(name)] if blank.any() else []
    if isinstance(column, Categories):
        return [*_cover_categories(name, column), *flag]
    if np.fmax.reduce(abs(column)) >= BEYOND:
        raise NeuronkitError(
            f'"{name}" holds infinity, which only a card can use.\nReplace it with a number, or '
            f"make it a blank with {setting('missing', {name: ['inf']})}."
        )
    codes = spec.special if isinstance(spec, NumberColumn) else ()
    ordinary = column[~(blank | np.isin(column, codes) if codes else blank)]
    mean = float(f"{ordinary.mean():.12g}") if len(ordinary) else 0.0
    own_lines = [Band(name, at_least=code, at_most=code) for code in codes]
    return [Number(name, blank=mean), *own_lines, *flag]


def _cover_categories(name: str, column: Categories) -> list[Feature]:
    counts = column.counts()
    by_frequency = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    commonest, rare = by_frequency[0], by_frequency[MAX_CATEGORY_INPUTS:]
    own = np.sort(by_frequency[:MAX_CATEGORY_INPUTS])
    members = {at: [at] for at in own.tolist()}
    if column.ordered:  # A level that training never met counts as the nearest that it did.
        for at in np.flatnonzero(counts == 0).tolist():
            members[int(own[abs(own - at).argmin()])].append(at)
    features: list[Feature] = [
        OneOf(
            name,
            tuple(column.names[member] for member in sorted(members[at])),
            blank=at == commonest,
            unseen=at == commonest and not len(rare),
        )
        for at in (own[1:] if len(own) == 2 else own).tolist()
    ]
    if len(rare):
        features.append(OneOf(name, tuple(column.names[at] for at in sorted(rare)), unseen=True))
    return features
