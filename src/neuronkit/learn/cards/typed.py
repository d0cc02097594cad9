"""A published card, typed in as a dictionary or a small table."""

import math
import os
import re
import unicodedata
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import Enum
from itertools import pairwise
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from neuronkit.core.columns import ColumnSpec, NumberColumn, TextColumn
from neuronkit.core.errors import NeuronkitError, NeuronkitWarning, setting
from neuronkit.core.features import Band, Blank, Feature, OneOf
from neuronkit.core.inputs import Inputs
from neuronkit.core.layers import Layer
from neuronkit.core.naming import MISSING, category_key, listed, text_key
from neuronkit.core.network import Network
from neuronkit.core.readout import Estimates, Grades, Label, LabelValue, Readout
from neuronkit.data.follow_up import Horizons, typed_readout
from neuronkit.explain.text import short
from neuronkit.tables.lookalikes import cased_symbols
from neuronkit.tables.numerals import CURRENCY, SECONDS_IN

INFINITY = Decimal("Infinity")


@dataclass(frozen=True)
class Span:
    """A stretch of numbers. Decimals remember how many places were written."""

    low: Decimal = -INFINITY
    high: Decimal = INFINITY
    has_low: bool = False
    has_high: bool = False

    @property
    def empty(self) -> bool:
        return self.low > self.high or (
            self.low == self.high and not (self.has_low and self.has_high)
        )


class Special(Enum):
    BLANK = "blank"
    OTHERWISE = "otherwise"


# A string is a category, or a single number in a column that has spans.
Alternative = Span | Special | str

NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)"
SPECIAL_WORDS = {
    **dict.fromkeys(["blank", "empty", "missing"], Special.BLANK),
    **dict.fromkeys(["otherwise", "else", "anything else"], Special.OTHERWISE),
}
SYMBOLS = str.maketrans({"≥": ">=", "⩾": ">=", "≤": "<=", "⩽": "<=", "−": "-", "–": "-", "—": "-"})
PHRASES = [
    (rf"({NUMBER}) ?(?:\+|(?:or|and) (?:more|over|above|higher|older|greater|up))", r">= \1"),
    (rf"({NUMBER}) (?:or|and) (?:less|fewer|under|below|lower|younger)", r"<= \1"),
    (rf"(?:at least|=>) ?({NUMBER})", r">= \1"),
    (rf"(?:at most|up to|=<) ?({NUMBER})", r"<= \1"),
    (rf"(?:over|above|more than|greater than) ({NUMBER})", r"> \1"),
    (rf"(?:under|below|less than|fewer than) ({NUMBER})", r"< \1"),
    (rf"between ({NUMBER}) and ({NUMBER})", r"\1 to \2"),
]
ONE_END = re.compile(rf"([<>])(=?) ?({NUMBER})")
TWO_ENDS = re.compile(rf"(?:from )?(>=?)? ?({NUMBER}) ?(-|to|and(?= ?<)) ?(<=?)? ?({NUMBER})")
UNIT = re.compile(rf"(?i){CURRENCY}(?=[\d.])|(?<=\d) ?(?:%|{CURRENCY}|{'|'.join(SECONDS_IN)})")
LOOKS_LIKE_A_SPAN = re.compile(r"[<>=≠]|\d ?(?:-|to|\.\.) ?-?\d")
# Quoted text, or anything up to the next comma or semicolon.
LIST_ENTRY = re.compile(r"""\s*(?:["“](.*?)["”]|'(.*?)')\s*(?:[,;]|$)|([^,;]+)""")


def read_condition(text: str) -> list[Alternative]:
    """The alternatives that `text` lists; the condition holds when any of them does."""
    alternatives: list[Alternative] = []
    if re.search(r"\d,\d", re.sub(r"""(["'“]).*?["'”]""", "", text)):
        raise NeuronkitError(
            f'the comma in "{text}" could mark decimals, thousands or a list.\n'
            "Write decimals with a point, thousands without a mark, and a list as 1, 2."
        )
    for double_quoted, single_quoted, bare in LIST_ENTRY.findall(text):
        if quoted := (double_quoted or single_quoted).strip():
            alternatives.append(Special.BLANK if text_key(quoted) in MISSING else quoted)
        elif bare.strip():
            alternatives += _read_entry(" ".join(bare.split()).removeprefix("or "))
    if not alternatives:
        raise NeuronkitError(
            "the condition is empty.\nWrite one, such as >= 75, 65 to 74, yes, blank or otherwise."
        )
    return alternatives


def _read_entry(entry: str) -> list[Alternative]:
    plain = _without_units(text_key(entry).translate(SYMBOLS))
    for phrase, symbols in PHRASES:
        plain = re.sub(rf"(?<![\w.])(?<!\d-){phrase}", symbols, plain)
    parts = [_read_part(part) for part in plain.split(" or ")]
    understood = [part for part in parts if part is not None]
    if len(understood) == len(parts):
        # On its own, "30 days" may be a category. `_span` reads it if its column has ranges.
        return (
            [entry]
            if isinstance(understood[0], str) and not parts[1:] and UNIT.search(entry)
            else understood
        )
    if LOOKS_LIKE_A_SPAN.search(plain):
        raise NeuronkitError(
            f'cannot read "{entry}" as a range of numbers.\n'
            "Write it like >= 75, < 90 or 65 to 74, without units or the column's name. "
            f'If it is a category, put it in quotes: "{entry}".'
        )
    if len(parts) > 1:
        raise NeuronkitError(
            f'"{entry}" could be one category or several.\n'
            "Put commas between several, or quotes around one."
        )
    return [entry]


def _without_units(text: str) -> str:
    """Take off the units that a card is printed with. A percentage becomes a fraction."""
    text = re.sub(r"(\d*\.?\d+) ?%", lambda match: f"{Decimal(match[1]).scaleb(-2):f}", text)
    return UNIT.sub("", text)


def _read_part(part: str) -> Alternative | None:
    if part in SPECIAL_WORDS:
        return SPECIAL_WORDS[part]
    if part in MISSING:
        return Special.BLANK
    if match := re.fullmatch(rf"=* ?({NUMBER})", part):
        return match[1]
    if match := ONE_END.fullmatch(part):
        side, equal, number = match.groups()
        if side == ">":
            return Span(low=Decimal(number), has_low=bool(equal))
        return Span(high=Decimal(number), has_high=bool(equal))
    if match := TWO_ENDS.fullmatch(part):
        low_sign, low, _, high_sign, high = match.groups()
        span = Span(Decimal(low), Decimal(high), low_sign != ">", high_sign != "<")
        if span.empty:
            raise NeuronkitError(f'no number is in "{part}".\nWrite the smaller end first.')
        return span
    return None


Scored = list[tuple[Feature, float]]

_PAIRS = {"yes": "no", "y": "n", "true": "false", "1": "0"}
_OPPOSITES = _PAIRS | {no: yes for yes, no in _PAIRS.items()}


@dataclass(frozen=True)
class Line:
    """One line of a card. `place` is where the user wrote it."""

    place: str
    column: str
    condition: str
    points: float

    def error(self, problem: str) -> NeuronkitError:
        return NeuronkitError(f"{self.place}: {problem}")


def column_features(lines: Sequence[Line]) -> tuple[ColumnSpec, Scored]:
    name = lines[0].column
    claims = [(alternative, line) for line in lines for alternative in _alternatives(line)]
    cased = cased_symbols(name, (claim for claim, _ in claims if isinstance(claim, str)))
    _refuse_repeats(claims, cased)
    special = {claim: line.points for claim, line in claims if isinstance(claim, Special)}
    otherwise = special.get(Special.OTHERWISE)
    rest = otherwise or 0.0
    blank = (Blank(name), special.get(Special.BLANK, rest))
    if any(isinstance(claim, Span) for claim, _ in claims):
        spans = [(_span(c, line), line) for c, line in claims if not isinstance(c, Special)]
        return NumberColumn(name, blank_is_answer=Special.BLANK in special), [
            *_bands(name, spans, otherwise),
            blank,
        ]

    groups: dict[Line, list[str]] = {}
    for claim, line in claims:
        if isinstance(claim, str):
            groups.setdefault(line, []).append(claim)
    named = [category for group in groups.values() for category in group]
    # Knowing both answers lets "yes" match true and 1, and keeps "no" from counting as new.
    opposite = _OPPOSITES.get(category_key(named[0])) if len(named) == 1 else None
    others = (opposite,) if opposite else ()
    scored: Scored = [(OneOf(name, tuple(group)), line.points) for line, group in groups.items()]
    scored.append((OneOf(name, others, blank=blank[1] == rest, unseen=True), rest))
    spec = TextColumn(
        name, (*named, *others), blank_is_answer=Special.BLANK in special, cased=cased
    )
    return spec, scored if blank[1] == rest else [*scored, blank]


def _alternatives(line: Line) -> list[Alternative]:
    try:
        return read_condition(line.condition)
    except NeuronkitError as error:
        raise line.error(str(error)) from None


def _refuse_repeats(claims: Sequence[tuple[Alternative, Line]], cased: tuple[str, ...]) -> None:
    earlier: dict[Alternative, Line] = {}
    for claim, line in claims:
        key = category_key(claim, cased) if isinstance(claim, str) else claim
        if key in earlier:
            raise _overlap(line, earlier[key])
        earlier[key] = line


def _overlap(line: Line, other: Line) -> NeuronkitError:
    with_what = "itself" if other is line else f'"{other.condition}" ({other.place})'
    return line.error(
        f'in "{line.column}", "{line.condition}" overlaps {with_what}.\n'
        "A value must meet only one condition. Write bands like 65 to <75 and >= 75."
    )


def _span(claim: Span | str, line: Line) -> Span:
    if isinstance(claim, Span):
        return claim
    number = _without_units(claim)
    if not re.fullmatch(NUMBER, number):
        raise line.error(
            f'"{claim}" is a category, but "{line.column}" also has ranges of numbers.\n'
            "Write it as a range, or put the ranges in quotes if they are categories too."
        )
    return Span(Decimal(number), Decimal(number), has_low=True, has_high=True)


def _bands(name: str, spans: list[tuple[Span, Line]], otherwise: float | None) -> Scored:
    """The spans in rising order, with the gaps between them and at both ends filled."""
    spans.sort(key=lambda pair: (pair[0].low, not pair[0].has_low))
    rest = otherwise or 0.0
    scored = [(_between(Span(high=-INFINITY), spans[0][0]), rest)]
    for (span, line), (following, next_line) in pairwise(spans):
        distance = following.low - span.high
        ends_included = span.has_high + following.has_low
        if distance < 0 or (distance == 0 and ends_included == 2):
            raise _overlap(next_line, line)
        step = min(_last_place(span.high), _last_place(following.low))
        skips_one = ends_included < 2 and distance == ends_included * step
        if ends_included == 2 and distance == step:
            # "65 to 74" before "75 or more" is meant to take 74.5 as well.
            span = replace(span, high=following.low, has_high=False)
        elif skips_one and line.points and next_line.points and otherwise is None:
            skipped = following.low if span.has_high else span.high
            raise next_line.error(
                f'in "{line.column}", {skipped} falls between "{line.condition}" and '
                f'"{next_line.condition}".\nPut it in one of them, or give it a line of its own.'
            )
        scored += [(span, line.points), (_between(span, following), rest)]
    last, line = spans[-1]
    scored += [(last, line.points), (_between(last, Span(low=INFINITY)), rest)]
    return [(_band(name, span), points) for span, points in scored if not span.empty]


def _between(lower: Span, upper: Span) -> Span:
    has_low, has_high = not lower.has_high, not upper.has_low
    return Span(
        lower.high,
        upper.low,
        has_low and lower.high.is_finite(),
        has_high and upper.low.is_finite(),
    )


def _last_place(number: Decimal) -> Decimal:
    """1 for 74, and 0.1 for 38.0."""
    return Decimal(1).scaleb(int(number.as_tuple().exponent))


def _band(name: str, span: Span) -> Band:
    low, high = (float(end) if end.is_finite() else None for end in (span.low, span.high))
    return Band(
        name,
        above=None if span.has_low else low,
        at_least=low if span.has_low else None,
        below=None if span.has_high else high,
        at_most=high if span.has_high else None,
    )


if TYPE_CHECKING:
    from neuronkit.tables.table import Table

MAX_LINES = 2000
_NO_YES = ("no", "yes")


def card(
    points: "Mapping[str, Mapping[Any, float]] | str | os.PathLike[str] | Table",
    *,
    threshold: float | Sequence[float] | None = None,
    target: str = "y",
    labels: Sequence[LabelValue] = _NO_YES,
    regress: bool = False,
    time: str | None = None,
    horizons: Horizons = None,
) -> Network:
    """A scorecard from its points. It has no table of totals until `recalibrate` fits one.

    Parameters
    ----------
    points : dict, path or Table
        Each column's conditions and their points, or a table with the columns column, condition
        and points. Whatever no condition covers scores 0.
    threshold : float, or list of float
        The lowest total that predicts the second label; for grades, each label but the first.
    target : str
        The name of what is predicted.
    labels : list
        Two predictions with the positive one second, or more grades from low to high.
    regress : bool
        Whether the card estimates a number. It then has no threshold or labels.
    time, horizons : optional
        For time to event: the column of follow-up times, and the times to give risks for. The
        labels are then the censored value and the event, and there is no threshold.

    Examples
    --------
    >>> stroke = card({"age": {">= 75": 2, "65 to 74": 1}, "diabetes": {"yes": 1}}, threshold=2)
    >>> stroke.predict({"age": 70, "diabetes": "yes"})
    'yes'
    """
    lines = list(_mapping_lines(points) if isinstance(points, Mapping) else _table_lines(points))
    if not 0 < len(lines) <= MAX_LINES:
        raise NeuronkitError(f"A card needs 1 to {MAX_LINES:,} conditions; this has {len(lines)}.")
    by_column: dict[str, list[Line]] = {}
    for line in lines:
        by_column.setdefault(category_key(line.column), []).append(line)
    specs, scored = zip(*map(column_features, by_column.values()), strict=True)
    features, weights = zip(*(pair for column in scored for pair in column), strict=True)
    readout: Readout = Estimates(target=target)
    thresholds: list[Any] = np.array(threshold, object).ravel().tolist()
    if regress and (threshold is not None or tuple(labels) != _NO_YES):
        raise NeuronkitError(
            f"With {setting('regress', True)}, a card has no {setting('threshold')} or "
            f"{setting('labels')}."
        )
    if bool(time) == (regress or threshold is not None) and (time or horizons is not None):
        raise NeuronkitError(
            f"A card of time to event takes {setting('time')} and {setting('horizons')}, and no "
            f"{setting('threshold')} or {setting('regress', True)}."
        )
    if time:
        readout = typed_readout(
            target, None if tuple(labels) == _NO_YES else labels, time, horizons
        )
    elif not regress:
        for one in thresholds:
            _check_threshold(one, [[worth for _, worth in column] for column in scored])
        readout = _labelled(target, labels, thresholds)
    layer = Layer([target], np.arange(len(features)), [weights], [thresholds[0] or 0])
    return Network(Inputs(specs, features), (layer,), readout, "scorecard")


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


def _labelled(target: str, labels: Sequence[LabelValue], thresholds: list[float]) -> Readout:
    keys = {category_key(str(label)) for label in labels} - {""}
    if isinstance(labels, str) or not len(labels) == len(keys) == len(thresholds) + 1 > 1:
        raise NeuronkitError(
            f"A card needs two different labels, the positive one second, not {listed(labels)}. "
            f"Grades go from low to high, with a {setting('threshold')} between each pair."
        )
    own = tuple(label.item() if isinstance(label, np.generic) else label for label in labels)
    if higher := tuple(map(float, thresholds[1:])):
        return Grades(target=target, labels=own, higher_thresholds=higher)
    return Label(target, own)
