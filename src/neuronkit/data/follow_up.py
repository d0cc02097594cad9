"""A target of right-censored times: which value is the event, and the horizons for its risks."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import timedelta
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.naming import counted, listed, number_text
from neuronkit.core.network import Network
from neuronkit.core.readout import LabelValue, Survival
from neuronkit.data.targets import ClassTarget, EventTarget, as_numbers, find_label
from neuronkit.tables.cells import YES_WORDS, read_categories
from neuronkit.tables.numerals import SECONDS_IN, scan_column, unit_of
from neuronkit.tables.screening import header_words
from neuronkit.tables.table import Table, shortened

Horizons: TypeAlias = float | timedelta | Iterable[float | timedelta] | None

MOST_HORIZONS = 12
# A default horizon has this share of the events before it, and of the rows still followed. Past
# that a Kaplan-Meier curve is too uncertain to show (Pocock, Clayton and Altman, 2002).
_LEAST_SHARE = 0.1
_ROUND_TIMES: dict[str, list[float]] = {
    "hours": [1, 2, 6, 12, 24, 48, 72, 168],
    "days": [1, 3, 7, 14, 30, 90, 180, 365, 730, 1095, 1825, 3650, 7300],
    "weeks": [1, 2, 4, 12, 26, 52, 104, 260],
    "months": [1, 3, 6, 12, 24, 36, 60, 120, 240],
}
_ALL_CENSORED = 'Every row of "{}" is censored, and a card needs some events.'
_UNIT = re.compile(r"\b(second|minute|hour|day|week|month|year)s?\b")
_EVENT = re.compile(
    r"event|dea(d|th)|died|deceased|fail|relapse|recur|progress|churn|default|cancel|readmi|uncens"
)
_NO_EVENT = re.compile(
    r"\b(no|n|not|non|none|without|false|negative|neg|cens\w*|cnsr|alive|living|survived|survivor"
    r"|\w*free|remission|active|ongoing|running|working|suspended|retained|stayed)\b"
)
_NO_EVENT_NAME = re.compile(
    r"\b(no|not|r?(ight|is)?cens(or\w*)?|cnsr|alive|living|surviv(ed|es|or)|\w*free|active|retained)\b"
)
# A target with more numbers than this is no list of competing events, but likely the times.
_MOST_EVENT_CODES = 10


def event_target(
    table: Table,
    name: str,
    time: str,
    positive: LabelValue | None,
    horizons: Horizons,
    weights: FloatArray | IntArray | None = None,
) -> EventTarget:
    """The one rule for a table's event and horizons. `positive` is the user's word on the event."""
    time = table.find(time)
    unit = _named_unit(time)
    if table.cells(time).kind == "duration":
        unit = unit_of(table.cells(time), scan_column(table, time))
    target = EventTarget(_flags(table, table.find(name), positive), time, unit)
    answers, known = target.read(table)
    counts = np.ones(len(known)) * (1 if weights is None else weights)
    answers, counts = (one[known & (counts > 0)] for one in (answers, counts))
    chosen = as_horizons(horizons, unit) or _round_horizons(answers, counts, unit)
    require_horizons(answers, chosen, target.name)
    return replace(target, horizons=chosen)


def typed_readout(
    target: str, labels: Sequence[LabelValue] | None, time: str, horizons: Horizons
) -> Survival:
    """For a card that was not learned here. `labels` are the censored value and the event."""
    if not (chosen := as_horizons(horizons, _named_unit(time))):
        raise NeuronkitError(f"Name the times to give risks for, with {setting('horizons')}.")
    if _names_no_event(target) if labels is None else len(labels) != 2:
        raise NeuronkitError(
            f'Give the censored value of "{target}" and then the event, with {setting("labels")}.'
        )
    flags = ClassTarget(tuple(labels or ("no", "yes")), target)
    return EventTarget(flags, time, _named_unit(time), chosen).card_readout()


def as_followed(
    card: Network, target: str | None, time: str | None, horizons: Horizons = None
) -> Network:
    """The card as it reads another table's follow-up. With new horizons it has no risks yet."""
    readout = card.readout
    if not isinstance(readout, Survival):
        if time or horizons is not None:
            name = setting("time" if time else "horizons")
            raise NeuronkitError(f"{name} is for a card of time to event. Leave it out.")
        return card
    if target and _names_no_event(target) != _names_no_event(readout.target):
        raise NeuronkitError(
            f'"{target}" and the card\'s "{readout.target}" may mean opposite things. Make a '
            f'column "{readout.target}" that has {readout.event} for an event.'
        )
    if time and readout.unit and _named_unit(time) not in ("", readout.unit):
        raise NeuronkitError(f'The card counts in {readout.unit}. Convert "{time}" to those.')
    readout = readout.but(time=time or readout.time)
    if (chosen := as_horizons(horizons, readout.unit)) not in ((), readout.horizons):
        readout = readout.but(horizons=chosen, by_total=None)
    return replace(card, readout=readout)


def as_horizons(given: Any, unit: str) -> tuple[float, ...]:
    """The user's horizons as rising numbers in the `unit` of the times."""
    horizons = set()
    for one in [given] if isinstance(given, str) or not np.iterable(given) else given:
        if isinstance(one, timedelta | np.timedelta64) and unit in SECONDS_IN:
            horizons.add(float(np.timedelta64(one) / np.timedelta64(SECONDS_IN[unit], "s")))
        elif (
            isinstance(one, Real) and not isinstance(one, np.timedelta64) and 0 < float(one) < 1e300
        ):
            horizons.add(float(one))
        elif one is not None:
            raise NeuronkitError(
                f"{setting('horizons')} has {one!r}. A horizon is a number above 0, in the unit "
                "of the follow-up times."
            )
    if len(horizons) > MOST_HORIZONS:
        raise NeuronkitError(
            f"There are {len(horizons)} horizons, and the limit is {MOST_HORIZONS}."
        )
    return tuple(sorted(horizons))


def free_at(answers: FloatArray, horizon: float) -> BoolArray:
    """The rows known to have had no event up to and including the horizon."""
    return (answers > horizon) | (answers <= -horizon)


def event_by(answers: FloatArray, horizon: float) -> BoolArray:
    return (answers >= 0) & (answers <= horizon)


def require_events(answers: FloatArray, name: str) -> None:
    if not (answers >= 0).any():
        raise NeuronkitError(_ALL_CENSORED.format(name))


def require_horizons(answers: FloatArray, horizons: Sequence[float], name: str) -> None:
    """A risk can be fitted only where some rows have had the event and some have not."""
    require_events(answers, name)
    if not horizons:
        raise NeuronkitError("No row is followed past the first event, so times tell nothing.")
    if not free_at(answers, horizons[-1]).any():
        raise NeuronkitError(
            f"The horizon {number_text(horizons[-1])} is past the follow-up, which ends at "
            f"{abs(answers).max():g}. Choose an earlier one with {setting('horizons')}."
        )
    if not event_by(answers, horizons[0]).any():
        raise NeuronkitError(
            f"The horizon {number_text(horizons[0])} is before the first event, which is at "
            f"{answers[answers >= 0].min():g}. Choose a later one with {setting('horizons')}."
        )


def _round_horizons(answers: FloatArray, weights: FloatArray, unit: str) -> tuple[float, ...]:
    """The last round time that the rows support, and up to two more, each at most half the next."""
    events = answers >= 0
    if not events.any():
        return ()
    ends = np.quantile(
        answers[events], [_LEAST_SHARE, 0.5], weights=weights[events], method="inverted_cdf"
    )
    last = np.quantile(abs(answers), 1 - _LEAST_SHARE, weights=weights, method="inverted_cdf")
    power = int(np.log10(last)) if last > 1e-300 else 0
    plain = [float(f"{one}e{at}") for at in range(power - 4, power + 1) for one in (1, 2, 3, 5)]
    # Times in a narrow span need more digits.
    finer = ([float(f"{end:.{digits}g}") for end in ends] for digits in range(1, 18))
    for ladder in (_ROUND_TIMES.get(unit, []), plain, *finer):
        chosen: list[float] = []
        for time in reversed(ladder):
            fits = ends[0] <= time <= (chosen[0] / 2 if chosen else last)
            if fits and time and len(chosen) < 3 and free_at(answers, time).any():
                chosen.insert(0, float(time))
        if chosen:
            return tuple(chosen)
    return ()


def _named_unit(name: str) -> str:
    return f"{found[1]}s" if (found := _UNIT.search(header_words(name))) else ""


def _names_no_event(name: str) -> bool:
    """Under "censored" or "alive" a 1 should mean no event, but in many studies it is the event."""
    return bool(_NO_EVENT_NAME.search(header_words(name)))


def _flags(table: Table, name: str, positive: LabelValue | None) -> ClassTarget:
    """The censored value, then the event. Being the rarer says nothing of which is which."""
    column = read_categories(table, name)
    labels, counts = list(as_numbers(column.names) or column.names), column.counts()
    if len(labels) > _MOST_EVENT_CODES and not isinstance(labels[0], str):
        raise NeuronkitError(
            f'"{name}" has {len(labels):,} different numbers, so it is no event flag. The target '
            f"says whether the event happened, and {setting('time')} names the follow-up times."
        )
    if len(labels) > 2:
        code = int(np.argsort(-counts, kind="stable")[2])
        raise NeuronkitError(
            f"{table.place(int((column.codes == code).argmax()), name)}: "
            f'"{shortened(column.names[code])}", in {counted(int(counts[code]), "row")}, is a '
            f"third value of the event column, which has {listed(labels)}. A card follows one "
            "kind of event.\nIf it is a slip, correct it. For a competing event, make a column "
            "that is 1 for either event; counting it as censored instead overstates the risks."
        )
    if len(labels) < 2 and (column.codes < 0).any():
        raise NeuronkitError(
            f"{table.place(int((column.codes < 0).argmax()), name)}: the event column has "
            f"{listed(labels) or 'nothing'} but for blanks. Write 0 where a row is censored."
        )
    texts = list(map(header_words, column.names))
    leanings = [
        -1 if _NO_EVENT.search(text) else int(bool(_EVENT.search(text)) or text in YES_WORDS)
        for text in texts
    ]
    if not isinstance(labels[0], str):
        leanings = [
            np.sign(float(one) - (np.mean(np.array(labels, float)) if labels[1:] else 0.5))
            for one in labels
        ]
    is_flag = not isinstance(labels[0], str) or not YES_WORDS.isdisjoint(texts)
    doubtful = is_flag and _names_no_event(name)
    if positive is not None:
        event = find_label(labels, positive, f'"{name}" value')
    elif doubtful or max(leanings) == (min(leanings) if labels[1:] else 0):
        raise NeuronkitError(
            f'"{name}" has {listed(labels)}, and it is not plain which means that the event '
            f"happened. Say so with {' or '.join(setting('positive', one) for one in labels)}."
        )
    elif labels[1:] or leanings[0] > 0:
        event = int(np.argmax(leanings))
    else:
        raise NeuronkitError(_ALL_CENSORED.format(name))
    only = labels[event]
    absent = {"true": "false", "yes": "no"}.get(texts[event], "censored")
    others = [
        *labels[:event],
        *labels[event + 1 :],
        absent if isinstance(only, str) else abs(only - 1),
    ]
    return ClassTarget((others[0], only), name)
