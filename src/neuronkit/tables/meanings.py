"""What a typed column means: a tick box, several answers, an order, special codes, rare values."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from neuronkit.core.arrays import FloatArray
from neuronkit.core.columns import (
    BEYOND,
    FEWEST_CASES,
    POOLED,
    TOY_CASES,
    Categories,
    Column,
    ColumnSpec,
    NumberColumn,
    TextColumn,
)
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.naming import (
    ANSWER_SEPARATORS,
    TICKED,
    UNTICKED,
    YES,
    category_key,
    listed,
    listed_answers,
    shared_keys,
    tick_categories,
)
from neuronkit.tables.lookalikes import cased_symbols

MOST_ANSWERS, MOST_SPECIAL_CODES = 40, 20
# The known answers must make up this share of all that a column lists, or it is prose.
_LEAST_COVERAGE = 0.8
# Ranges are continued this far past each end, so that a new one scores as its neighbour does.
_RANGES_PAST_THE_ENDS, _MOST_RANGES_IN_A_GAP = 3, 20
# The codes that surveys and credit bureaus use for "unknown": 99, 998, -999, 7777, 999.9.
_NINES = 10.0 ** np.arange(2, 16) - 1
SENTINELS = np.outer(
    [-1, 1], [_NINES, _NINES - 1, _NINES - 2, _NINES / 9 * 7, _NINES / 9 * 8, _NINES + 0.9]
).ravel()
# A dash straight after a number or its unit joins two numbers; elsewhere it is a minus.
_NUMBER = re.compile(r"(?:(?<![\w.%])-)?\d+(?:,\d{3})*(?:\.\d+)?")
_LISTED = re.compile(r"^\d+[,;|] ?\d\d?$")
_WHOLE_RANGE = re.compile(r"([\[(]?)(\d+)( ?(?:[-–]|to) ?|, )(\d+)([\])]| ?[a-z]*)")
_TIME_UNITS = [
    re.compile(rf"(?i)(?<![a-z])({unit})s?\b")
    for unit in ("min|minute", "hr|hour", "day", "wk|week", "mo|month", "yr|year")
]
_MULTIPLE = re.compile(r"\d ?(k|m|million|bn|billion)\b")
_MULTIPLES = {"k": 1e3, "m": 1e6, "b": 1e9}
_SCALES = (
    "zero, one, two, three, four, five, six, seven, eight, nine, ten",
    "none, minimal, very low, low, mild, mid, med, medium, moderate, high, severe, very high, "
    "very severe, extreme, critical",
    "strongly disagree, disagree, somewhat disagree, neutral, neither agree nor disagree, "
    "somewhat agree, agree, strongly agree",
    "very dissatisfied, dissatisfied, neutral, satisfied, very satisfied",
    "never, rarely, seldom, occasionally, sometimes, often, frequently, usually, always",
    "very bad, very poor, bad, poor, fair, average, good, very good, excellent",
    "tiny, small, medium, large, big, very large, huge",
    "0, i, ii, iii, iv, v, vi, vii, viii, ix, x",
)


class Typed(NamedTuple):
    """A column's values, and what they mean."""

    meaning: ColumnSpec
    column: Column


@dataclass(frozen=True)
class Declared:
    """What the user says that columns hold. An empty order is to be read off the names."""

    categorical: Sequence[str] = ()
    order: Mapping[str, Sequence[object] | None] = field(default_factory=dict)
    special: Mapping[str, Sequence[float]] = field(default_factory=dict)

    def possible_codes(self, name: str) -> Sequence[float]:
        """The numbers that may be special codes in this column."""
        return self.special[name] if name in self.special else SENTINELS.tolist()


def interpreted(typed: Typed, declared: Declared, cases: FloatArray | None) -> list[Typed]:
    """The inputs that one column gives. A row may stand for several `cases`."""
    meaning, column = typed
    name = meaning.name
    cases = np.ones(len(column)) if cases is None else cases
    if isinstance(meaning, NumberColumn):
        assert not isinstance(column, Categories)
        if name in declared.special or not _is_ones_and_blanks(column):
            codes = _special_codes(name, column, cases, declared.special.get(name))
            return [Typed(meaning.but(special=codes), column)]
        meaning = TextColumn(name, (), meaning.missing)
        column = Categories(np.where(np.isnan(column), -1, 0), ("1",))
    assert isinstance(column, Categories)
    if name in declared.special:
        raise NeuronkitError(f'"{name}" holds categories, so it cannot have special codes.')
    if name in declared.order:
        column = in_given_order(name, column, declared.order[name])
        return [Typed(meaning.but(cased=column.cased), column)]
    if column.cased:  # With Aa beside AA, a bb that training never met is no BB either.
        meaning = meaning.but(cased=cased_symbols(name, column.names) or column.cased)
    if ticks := _as_ticks(column):
        return [Typed(meaning.but(tick=True), ticks)]
    if order := range_order(column.names):
        ranges = _with_unmet_ranges([column.names[at] for at in order])
        return [Typed(meaning, in_given_order(name, column, ranges))]
    if name not in declared.categorical and (answers := several_answers(column, cases)):
        question = re.sub(r"\s*[(\[].*[)\]]\W*$", "", name) or name
        specs = (
            TextColumn(f"{question}: {one}", (), tick=True, listed_in=name, answer=one)
            for one in answers
        )
        return [Typed(spec, listed_ticks(column, spec.answer)) for spec in specs]
    return [Typed(meaning, _with_rare_pooled(column, cases))]


# Ticks


def several_answers(column: Categories, cases: FloatArray | None = None) -> list[str]:
    """The answers that a "tick all that apply" column lists, or none if it is no such column."""
    if not any(separator in name for name in column.names for separator in ANSWER_SEPARATORS):
        return []
    lists = [listed_answers(name) for name in column.names]
    first = {key for answers in lists for key in list(answers)[:1]}
    # In "Paris, France" and "Yes, often", no part comes first in one cell and later in another.
    if first.isdisjoint(key for answers in lists for key in list(answers)[1:]):
        return []
    counts, spellings = Counter[str](), dict[str, str]()
    for answers, count in zip(lists, column.counts(cases).tolist(), strict=True):
        counts.update(dict.fromkeys(answers, count))
        spellings = answers | spellings if answers.keys() - spellings.keys() else spellings
        if len(counts) > 100 * MOST_ANSWERS:
            return []
    fewest = _fewest_to_name(len(column) if cases is None else cases.sum())
    common = [key for key, count in counts.most_common(MOST_ANSWERS) if count >= fewest]
    covered = sum(counts[key] for key in common) >= _LEAST_COVERAGE * counts.total()
    return [spellings[key] for key in sorted(common)] if covered else []


def listed_ticks(column: Categories, answer: str) -> Categories:
    """Whether each cell lists this answer."""
    key = category_key(answer)
    holds = np.array([*(key in listed_answers(name) for name in column.names), False], np.int32)
    return Categories(holds[column.codes], ("no", "yes"))


def _is_ones_and_blanks(values: FloatArray) -> bool:
    return bool(np.fmin.reduce(values) == np.fmax.reduce(values) == 1 and np.isnan(values).any())


def _as_ticks(column: Categories) -> Categories | None:
    """One mark among blanks, or a mark such as "x" beside a word for no."""
    keys = column.keys
    marks = [at for at, key in enumerate(keys) if key not in UNTICKED]
    known = all(keys[at] in TICKED and keys[at] not in ("y", "t") for at in marks)
    if (column.codes < 0).any():
        is_tick = len(marks) == len(keys) and (known or len(marks) == 1)
    else:
        is_tick = len(marks) < len(keys) and known and any(keys[at] not in YES for at in marks)
    if not (is_tick and marks):
        return None
    commonest = max(marks, key=column.counts().__getitem__)
    codes = np.isin(column.codes, marks).astype(np.int32)
    return Categories(codes, tick_categories(column.names[commonest]))


# Order


def in_given_order(name: str, column: Categories, order: Sequence[object] | None) -> Categories:
    """The column with these levels from low to high, or else with those that its names show."""
    levels = [str(level).strip() for level in order or ()] or evident_order(column.names)
    if not levels:
        raise NeuronkitError(
            f'The order of {listed(column.names, 6)} in "{name}" is not plain from their names.\n'
            f"List them from low to high, as in {setting('order', {name: ['low', 'mid', 'high']})}."
        )
    cased = shared_keys(levels) + column.cased
    places = {category_key(level, cased): at for at, level in enumerate(levels)}
    keys = [category_key(text, cased) for text in column.names]
    if len(places) < len(levels):
        raise NeuronkitError(f'The order of "{name}" lists a level twice: {listed(levels)}.')
    if unplaced := [
        text for text, key in zip(column.names, keys, strict=True) if key not in places
    ]:
        raise NeuronkitError(
            f'"{name}" holds {listed(unplaced, 6)}, which its order leaves out.\nAdd each to the '
            f"order, or make it a blank with {setting('missing', {name: unplaced[:1]})}."
        )
    codes = np.array([*(places[key] for key in keys), -1], np.int32)
    return Categories(codes[column.codes], tuple(levels), ordered=True)


def evident_order(names: Sequence[str]) -> list[str]:
    """Ranges, the words of a usual scale, or grades such as A1 to G5, from low to high."""
    if order := range_order(names):
        return [names[at] for at in order]
    by_key = {category_key(name): name for name in names}
    if len(by_key) < len(names):  # Letter case gives no order.
        return []
    for scale in (words.split(", ") for words in _SCALES):
        if by_key.keys() <= set(scale):
            return [by_key[key] for key in scale if key in by_key]
    # The alphabet would put the rating A1 before Aa1.
    stems = {len(stem) for key in by_key if (stem := _NUMBER.split(key)[0]).isalpha()}
    is_plain = len(stems) < 2 and not _mixes_units(names)
    if is_plain and all(len(key) == 1 or _NUMBER.search(key) for key in by_key):
        return sorted(names, key=_natural_key)
    return []


def range_order(names: Sequence[str]) -> list[int] | None:
    """The positions of names like "under 40", "40-49" and "50+" from low to high, or None."""
    spans = []
    for name in names:
        if not (numbers := _numbers_in(name)):
            return None
        if multiples := [_MULTIPLES[unit[0]] for unit in _MULTIPLE.findall(name.lower())]:
            # "1-5k" is in thousands throughout, and "500-1k" only at its end.
            shared = len(multiples) == 1 and numbers[0] <= numbers[-1]
            multiples = multiples * 2 if shared else [1, *multiples][-len(numbers) :]
            numbers = [number * by for number, by in zip(numbers, multiples, strict=False)]
        if len(numbers) not in (1, 2) or numbers[0] > numbers[-1] or _LISTED.search(name):
            return None
        # "under 40" comes before "40", and "over 40" after it.
        side = -1 if re.search(r"[<≤]|under|less|below", name.lower()) else int("+" in name)
        spans.append((numbers[0], numbers[-1], side or int(bool(re.search("[>≥]|over", name)))))
    order = sorted(range(len(spans)), key=spans.__getitem__)
    apart = all(spans[low][1] <= spans[high][0] for low, high in pairwise(order))
    # Lone numbers could be codes, so about half of the names must be true ranges.
    closed = sum(low < high for low, high, _ in spans)
    are_ranges = apart and closed >= max(1, (len(spans) - 1) // 2)
    return order if are_ranges and not _mixes_units(names) else None


def numbered_order(names: Sequence[str]) -> list[int] | None:
    """The same for three or more names that differ only in a number, like "grade 1"."""
    numbers = list(map(_numbers_in, names))
    alike = len({_NUMBER.sub("", name) for name in names}) == 1
    if not (alike and len(names) > 2 and all(len(own) == 1 for own in numbers)):
        return None
    return sorted(range(len(names)), key=numbers.__getitem__)


def _mixes_units(names: Sequence[str]) -> bool:
    """The numbers of "3-6 months" and "1-2 years" do not compare."""
    return sum(any(map(unit.search, names)) for unit in _TIME_UNITS) > 1


def _numbers_in(name: str) -> list[float]:
    return [float(number.replace(",", "")) for number in _NUMBER.findall(name)]


def _natural_key(name: str) -> list[tuple[str, float]]:
    words = _NUMBER.split(name.lower())
    return list(zip(words, [*_numbers_in(name), -np.inf], strict=True))


def _with_unmet_ranges(names: list[str]) -> list[str]:
    """Add the ranges that training happened not to meet, such as 800-809 after 790-799.

    As categories of their own they need no rule at prediction, in any export.
    """
    spans = [_WHOLE_RANGE.fullmatch(name) for name in names]
    bounds = [span and (int(span[2]), int(span[4])) for span in spans]
    closed = [one for one in bounds if one]
    if len(closed) < 2:
        return names
    spelled = next(f"{span[1]}{{}}{span[3]}{{}}{span[5]}" for span in spans if span).format
    step = min(1, *(after[0] - before[1] for before, after in pairwise(closed)))
    stride = max(1, Counter(high - low + step for low, high in closed).most_common(1)[0][0])

    def between(start: int, stop: int) -> Iterable[str]:
        if stop - start > _MOST_RANGES_IN_A_GAP * stride or (stop - start) % stride:
            return [spelled(start, stop - step)] if stop - step > start else []
        return (spelled(low, low + stride - step) for low in range(start, stop, stride))

    filled: list[str] = []
    if bounds[0]:
        before = min(_RANGES_PAST_THE_ENDS, bounds[0][0] // stride)
        filled += between(bounds[0][0] - before * stride, bounds[0][0])
    for name, own, following in zip(names, bounds, bounds[1:], strict=False):
        filled += [name, *(between(own[1] + step, following[0]) if own and following else ())]
    filled.append(names[-1])
    if bounds[-1]:
        start = bounds[-1][1] + step
        filled += between(start, start + _RANGES_PAST_THE_ENDS * stride)
    return list(dict.fromkeys(filled))


# Special codes and rare categories


def _special_codes(
    name: str, values: FloatArray, cases: FloatArray, declared: Sequence[float] | None
) -> tuple[float, ...]:
    """The user's, or else codes such as -999 that recur far from all other values."""
    if declared is not None:
        codes = np.unique(np.array(declared, np.float64))
        if not 0 < len(codes) <= MOST_SPECIAL_CODES or not np.isfinite(codes).all():
            raise NeuronkitError(
                f'The special codes of "{name}" must be 1 to {MOST_SPECIAL_CODES} finite numbers.'
            )
        return tuple(codes.tolist())
    ends = {np.fmin.reduce(values, initial=0), np.fmax.reduce(values, initial=0)}
    if ends.isdisjoint(SENTINELS.tolist()):
        return ()
    levels = np.unique(values[abs(values) < BEYOND])
    is_code = np.isin(levels, SENTINELS)
    if (~is_code).sum() < 2:
        return ()
    low, high = levels[~is_code][[0, -1]]
    # Above a narrow range, as of oxygen saturations or two-digit years, 99 is a real value.
    far = (levels < low - (high - low)) | (levels > max(high + (high - low), 1.5 * high))
    codes = levels[is_code & (far | ((levels < 0) & (low >= 0)))]
    return tuple(code for code in codes.tolist() if cases[values == code].sum() >= FEWEST_CASES)


def _with_rare_pooled(column: Categories, cases: FloatArray) -> Categories:
    """A category of a few rows may be someone's name or remark, so no model gets to name it."""
    common = column.counts(cases) >= _fewest_to_name(cases.sum())
    if common.all():
        return column
    codes = np.append(np.where(common, common.cumsum() - 1, common.sum()), -1).astype(np.int32)
    names = (column.names[at] for at in np.flatnonzero(common))
    return Categories(codes[column.codes], (*names, POOLED))


def _fewest_to_name(n_cases: float) -> int:
    return FEWEST_CASES if n_cases > TOY_CASES else 0
