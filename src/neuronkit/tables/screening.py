"""Columns that a model should not learn from, and why."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from neuronkit.core.arrays import FloatArray
from neuronkit.core.columns import Categories, Column, blanks

IDENTIFIER = "an identifier"
FREE_TEXT = "free text"
DATE = "dates or times"
UNREPEATED = "text that hardly ever repeats"
WITH_UNITS = "numbers with units; remove the units to use it"
CONSTANT = "the same in every row"
EMPTY = "empty"

# With fewer values than this, it says little that none repeats.
_ENOUGH_VALUES = 20
# With more than this, a column named for people holds people, and not kinds of them.
_ENOUGH_PEOPLE = 7
_ENTITY = (
    "(account|applicant|application|case|client|customer|employee|encounter|invoice|loan|member"
    "|order|participant|passenger|patient|person|phone|policy|record|respondent|row|sample"
    "|serial|student|subject|transaction|user)"
)
# "School" and "hospital" are left out: they also head years of study and counts of stays.
_PLACE = (
    "(branch|cent(er|re)|clinic|country|county|district|postcode|province|region|site|state|store"
    "|town|village|ward|zip)"
)
_CODE_NAME = re.compile(rf"{_PLACE} ?(id|no|nr|num|number|code)?|.* (id|code)")
_KIND_NAME = re.compile(
    r"(.* )?(sub)?(brand|category|class|diagnosis|drug|grade|industry|job|model|occupation|product"
    r"|purpose|rating|role|sector|species|title|type)( code| name)?"
)
_THING_NAME = re.compile(
    rf"(.* )?(sub)?({_PLACE}|airport|area|article|borough|breed|city|course|department|dept"
    r"|hospital|item|location|make|manufacturer|municipality|neighbou?rhood|plan|procedure"
    r"|program(me)?|route|school|shop|sku|station|suburb|team|variety|warehouse|zone)"
    r" ?(code|name|description|of birth|of residence)?"
)
# What is fixed for a person, and what is fixed for a product or a place.
_PERSONAL_TRAIT = re.compile(
    r"(?!.*\b(mean|median|avg|average|min|max)\b)(.* )?(age|sex|gender|(fe)?male|born|birth\w*"
    r"|height|bmi|race|ethnic\w*|marital|married|education|smok\w+|baseline)( .*)?"
)
_THING_TRAIT = re.compile(r"(.* )?(price|brand|manufacturer|supplier|population|capacity)( .*)?")
_ID_NAME = re.compile(
    rf"(.* )?(id|uid|uuid|guid|identifier)|id .*|unnamed \d+|index level \d+"
    rf"|(.* )?{_ENTITY} ?(id|no|nr|nbr|num|number|code|key|code number)"
    rf"|({_PLACE}|child|fam|family|firm|hh|hospital|mother|pat|school|study)id"
    r"|(id|doc|hh|pat|seq) ?(no|nr|num)"
)
_PERSON = (
    "(account|applicant|borrower|case|client|customer|employee|household|member|participant"
    "|patient|person|pupil|respondent|student|subject|user)"
)
# These can only be people, so a few different values are enough.
_PERSON_NAME = re.compile(
    rf"{_PERSON}( ?(id|no|nr|num|number|code|name))?|id|name|individual"
    r"|(.* )?(first|last|full|family|given|sur) ?name|(.* )?(e ?mail|(tele)?phone|mobile|mrn|ssn)"
    r"( address| number| no)?"
    r"|u?subj ?(id)?|seqn|row ?names|[pe]id|ptid|patid"
)
_QUANTITY = (
    "(age|amount|amt|asset|balance|cost|count|day|debt|distance|dose|height|hour|income|length"
    "|level|limit|minute|month|payment|population|price|principal|rank|revenue|salary|sale|score"
    "|second|size|time|total|value|wage|week|weight|year)s?"
)
_QUANTITY_NAME = re.compile(rf"[xnt]\d*|(.* )?{_QUANTITY}( .*)?")
# "Months with phone" and "balance at date" are quantities, whatever their last word.
_MEASURED_NAME = re.compile(rf"(.* )?{_QUANTITY} (at|in|of|on|per|since|with) .*|count .*")
_COUNTER_NAME = re.compile(
    rf"|(.* )?(index|idx|no|nr|num|number|obs|rownames|key|{_ENTITY})|.*id|s n|(sl|sr|s)no"
)
_OTHER_NAME = re.compile(r".* name")
# "Paid to date" is an amount.
_DATE_NAME = re.compile(
    r"(.* )?((?<!to )(?!\w*(candi|man|vali|to)date)\w*date\d*|dateof\w+|dob|timestamp|datetime"
    r"|\w*datum|fecha|dato|data d[aeio]\w*|birthday)( .*)?"
)
# These may also head amounts, so they need the day numbers of recent years.
_EVENT_NAME = re.compile(
    r"(.* )?(\w*dt[cem]?|do[adejsv]|ts|when|since|until|start\w*|begin|end(ed)?|expir\w+|deadline"
    r"|admi(t|tted|ssion)|discharged?|visit|onset|seen|died|death|diagnos(ed|is)|surgery|follow ?up"
    r"|(creat|updat|modifi|open|clos|hir|join|enroll|register|appli|submitt|order|shipp|record)ed"
    r"|sign ?up|login|\w+ed (at|on))( \d+)?|day|week|month|period|time"
)
_AMOUNT_NAME = re.compile(
    r"(.* )?(amount|amt|balance|cost|income|mileage|odometer|pay|price|salary|value)s?( .*)?"
)
_BIRTH_NAME = re.compile(r"(.* )?(born|birth)")
# A spreadsheet counts days from here. Its numbers for 1927, 1990, 2050 and 2064 follow.
_DAY_ZERO = np.datetime64("1899-12-30")
_EARLY_DAY, _RECENT_DAY, _SOON_DAY, _LATE_DAY = 10_000, 32_874, 54_789, 60_000
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"[012]?\d:[0-5]\d(:\d\d([.,]\d+)?)? ?([ap]m)? ?(z|utc|[-+]\d\d(:?\d\d)?)?"
_DAY = (
    r"\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3(\d\d){1,2}|(19|20)\d\d-(0\d|1[012])"
    rf"|(\w+, )?(\d\d?(st|nd|rd|th|\.)?[- ]{_MONTH}|{_MONTH}( \d\d?(st|nd|rd|th)?)?),?[- ]\d{{2,4}}"
)
_DATE = re.compile(rf"({_DAY})(,?[ t]{_TIME})?|{_TIME}")
_CODE = re.compile(r"\S*\d\S*")
_MEASURE = re.compile(r"-?[\d.,]+ ?(?!x+$|\*+$)[^\d\s.,]{1,8}")


def reason_to_leave_out(header: str, column: Column) -> str | None:
    """Why a column is of no use whatever the other rows hold; see also `lack_of_variety`."""
    if isinstance(column, Categories):
        return _text_reason(header_words(header), column)
    return _number_reason(header_words(header), column)


def named_as_identifier(header: str) -> bool:
    words = header_words(header)
    return bool(_ID_NAME.fullmatch(words) or _PERSON_NAME.fullmatch(words))


def named_as_person(header: str) -> bool:
    return bool(_PERSON_NAME.fullmatch(header_words(header)))


def named_as_kind(header: str) -> bool:
    return bool(_KIND_NAME.fullmatch(header_words(header)))


def named_as_thing(header: str) -> bool:
    return named_as_kind(header) or bool(_THING_NAME.fullmatch(header_words(header)))


def describes_a_person(header: str) -> bool:
    return bool(_PERSONAL_TRAIT.fullmatch(header_words(header)))


def describes_a_thing(header: str) -> bool:
    return bool(_THING_TRAIT.fullmatch(header_words(header)))


def holds_codes(header: str, values: FloatArray) -> bool:
    """Whether these numbers only name things, as districts' do, so that bands mean nothing."""
    words = header_words(header)
    if not _CODE_NAME.fullmatch(words) or _MEASURED_NAME.fullmatch(words):
        return False
    levels = np.unique(values[~np.isnan(values)])
    return len(levels) > 2 and bool((levels == np.rint(levels)).all())


def named_as_quantity(header: str) -> bool:
    return bool(_QUANTITY_NAME.fullmatch(header_words(header)))


def lack_of_variety(column: Column) -> str | None:
    """One value among blanks, like a column of ticks, is variety enough."""
    values = column.codes if isinstance(column, Categories) else column
    if len(values) > 1 and abs(values[0] - values[len(values) // 2]) > 0:
        return None
    blank = blanks(column)
    if blank.all():
        return EMPTY
    return CONSTANT if not blank.any() and (values == values[0]).all() else None


@lru_cache(maxsize=4096)
def header_words(header: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"([a-z])([A-Z])", r"\1 \2", header))).lower()


def _number_reason(words: str, column: FloatArray) -> str | None:
    """Distinct values alone never make an identifier: the name has to agree."""
    named_id, named_date = _ID_NAME.fullmatch(words), _DATE_NAME.fullmatch(words)
    named_person = _PERSON_NAME.fullmatch(words)
    # The first value alone clears nearly every column.
    may_be_days = len(column) and not abs(column[0] - _RECENT_DAY) > _LATE_DAY - _RECENT_DAY
    if (named_date or may_be_days) and _are_day_numbers(words, column[~np.isnan(column)]):
        return DATE
    if not (named_id or named_person or _COUNTER_NAME.fullmatch(words)):
        return None
    values = column[~np.isnan(column)]
    if _MEASURED_NAME.fullmatch(words) or len(values) < 3 or (values % 1).any():
        return None
    n_distinct = len(np.unique(values))
    if named_id or named_person:
        enough = _ENOUGH_PEOPLE if named_person else _ENOUGH_VALUES
        return IDENTIFIER if n_distinct > min(enough, len(values) - 1) else None
    counts_rows = not words or (np.ptp(values) < 1.2 * len(values) and len(values) > 4)
    return IDENTIFIER if n_distinct == len(values) and counts_rows else None


def _are_day_numbers(words: str, values: FloatArray) -> bool:
    """Days as a spreadsheet counts them or, under the name of a date, 20240131 or a Unix time."""
    if len(values) < 3 or _MEASURED_NAME.fullmatch(words):
        return False
    if _DATE_NAME.fullmatch(words) or _BIRTH_NAME.fullmatch(words):
        # The rest may be codes for an unknown day, or the births of the very old.
        days = (values > _EARLY_DAY) & (values < _LATE_DAY)
        return bool(days.mean() > 0.8 or np.median(values) >= 19_000_101)
    low, high = values.min(), values.max()
    if not _EARLY_DAY < low < high < _LATE_DAY:
        return False
    if _EVENT_NAME.fullmatch(words) and low >= _RECENT_DAY and high < _SOON_DAY:
        return not _AMOUNT_NAME.fullmatch(words)
    return _follow_the_calendar(np.unique(values))


def _follow_the_calendar(levels: FloatArray) -> bool:
    """Patterns that amounts of this size would show by chance less than once in 100,000 times."""
    whole = np.unique(levels.astype(np.int64))
    weekdays = set((whole % 7).tolist())  # Saturday is 0, as is any multiple of 7.
    if (len(whole) >= 35 and weekdays.isdisjoint((0, 1))) or (
        len(whole) >= 8 and len(weekdays) == 1 and 0 not in weekdays
    ):
        return True
    for shift in (0, 1) if len(whole) >= 5 else ():  # the first of each month, or the last
        days = _DAY_ZERO + whole + shift
        if (days == days.astype("datetime64[M]")).all():
            return True
    # Times of day in whole minutes, which are not just short decimals or twelfths.
    minutes = levels % 1 * 1440
    on_the_minute = (abs(minutes - np.rint(minutes)) < 0.01).all()
    return bool(on_the_minute and len(np.unique(np.rint(minutes)[np.rint(minutes) % 18 > 0])) > 12)


def are_dates_and_day_numbers(values: FloatArray, others: Sequence[str]) -> bool:
    """Whether a column is dates, of which a spreadsheet has spelled only some as such."""
    in_range = np.fmin.reduce(values) > _EARLY_DAY and np.fmax.reduce(values) < _LATE_DAY
    return bool(in_range) and _mostly(_DATE, [text.strip().lower() for text in others[:200]])


def _text_reason(words: str, column: Categories) -> str | None:
    n_distinct, n_values = len(column.names), int(np.count_nonzero(column.codes >= 0))
    sample = [name.lower() for name in column.names[:: max(1, n_distinct // 200)]]
    if _mostly(_DATE, sample):
        return DATE
    if n_distinct < 3:
        return None
    all_distinct, many = n_distinct == n_values, n_distinct > _ENOUGH_VALUES
    if _ID_NAME.fullmatch(words) and (all_distinct or many):
        return IDENTIFIER
    if _PERSON_NAME.fullmatch(words) and (all_distinct or n_distinct > _ENOUGH_PEOPLE):
        return IDENTIFIER
    numbered = _COUNTER_NAME.fullmatch(words) and (not words or _mostly(_CODE, sample))
    if all_distinct and (numbered or _OTHER_NAME.fullmatch(words)):
        return IDENTIFIER
    wordy = sum(name.count(" ") + 1 for name in sample) >= 5 * len(sample)
    if wordy and (all_distinct or (many and n_distinct > n_values / 5)):
        return FREE_TEXT
    if not many:
        return None
    if _mostly(_MEASURE, sample) and len({name.lstrip("-0123456789., ") for name in sample}) < 3:
        return WITH_UNITS
    if n_distinct > n_values / 2:
        return IDENTIFIER if all_distinct and _mostly(_CODE, sample) else UNREPEATED
    return None


def _mostly(pattern: re.Pattern[str], texts: list[str]) -> bool:
    return sum(1 for text in texts if pattern.fullmatch(text)) > 0.8 * len(texts)
