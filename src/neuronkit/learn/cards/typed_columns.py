"""Turn one column's typed lines into features, so that every value falls in exactly one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import pairwise

from neuronkit.core.columns import ColumnSpec, NumberColumn, TextColumn
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.features import Band, Blank, Feature, OneOf
from neuronkit.core.naming import category_key
from neuronkit.learn.cards.typed_conditions import (
    INFINITY,
    NUMBER,
    Alternative,
    Span,
    Special,
    read_condition,
)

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
    _refuse_repeats(claims)
    special = {claim: line.points for claim, line in claims if isinstance(claim, Special)}
    otherwise = special.get(Special.OTHERWISE)
    rest = otherwise or 0.0
    blank = (Blank(name), special.get(Special.BLANK, rest))
    if any(isinstance(claim, Span) for claim, _ in claims):
        spans = [(_span(c, line), line) for c, line in claims if not isinstance(c, Special)]
        return NumberColumn(name), [*_bands(name, spans, otherwise), blank]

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
    return TextColumn(name, (*named, *others)), scored if blank[1] == rest else [*scored, blank]


def _alternatives(line: Line) -> list[Alternative]:
    try:
        return read_condition(line.condition)
    except NeuronkitError as error:
        raise line.error(str(error)) from None


def _refuse_repeats(claims: Sequence[tuple[Alternative, Line]]) -> None:
    earlier: dict[Alternative, Line] = {}
    for claim, line in claims:
        key = category_key(claim) if isinstance(claim, str) else claim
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
    if not re.fullmatch(NUMBER, claim):
        raise line.error(
            f'"{claim}" is a category, but "{line.column}" also has ranges of numbers.\n'
            "Write it as a range, or put the ranges in quotes if they are categories too."
        )
    return Span(Decimal(claim), Decimal(claim), has_low=True, has_high=True)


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
