"""Which rows each model of a validation learns from: by fold, by site, or by date."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.core.columns import Categories
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.naming import counted
from neuronkit.data.dataset import Dataset
from neuronkit.evaluation.folds import FOLDS
from neuronkit.tables.table import shortened

# Each site left out costs a fit, so more than this are left out several at a time.
MOST_SITES, _SETS_OF_SITES = 30, 10
# The share of the rows before each period that is predicted. The first half is only learned from.
_PERIOD_STARTS = np.array([0.5, 0.625, 0.75, 0.875])
_TIME_WORDS = {"date", "time", "timestamp", "datetime", "year", "quarter", "month", "week", "day"}
_TIME_WORDS |= {"period", "vintage", "wave"}
_YEAR_FIRST = re.compile(r"(19|20)\d\d((0[1-9]|1[0-2])([0-3]\d)?)?")
_QUARTER = re.compile(r"(?:(\d{4})\W?)?q([1-4])(?:\W?(\d{4}))?")
_DAY_AND_MONTH = re.compile(r"(\d\d?)([-/.])(\d\d?)\2\d\d(\d\d)?\b")
_MONTH_AND_YEAR = re.compile(r"([a-z]{3,9})\W(\d\d)")
_LOOKS_DATED = re.compile(
    r"\d{4}[-/.]\d\d?\b|\d\d?[-/.]\d{4}$|\d\d?([-/.])\d\d?\1\d\d|\d{4}\W?q[1-4]$|q[1-4]\W?\d{4}$"
    r"|(\w+, )?(\d\d?\w{0,2}\W{0,2})?"
    r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\W*\d\d"
)


@dataclass(frozen=True)
class Splits:
    """`folds` has the fold that predicts each row, or -1 for a row that is only learned from.

    Attributes
    ----------
    column, names : what they are split by, and what to call each fold. Empty for random folds.
    forward : whether a fold's model learns from the earlier folds only.
    """

    folds: IntArray
    method: str = f"{FOLDS}-fold cross-validation of the whole procedure"
    column: str = ""
    names: tuple[str, ...] = ()
    forward: bool = False

    def __len__(self) -> int:
        return int(self.folds.max()) + 1

    def held_out(self, fold: int) -> IntArray:
        return np.flatnonzero(self.folds == fold)

    def training(self, fold: int, groups: IntArray | None) -> IntArray:
        """No group that is held out is learned from, even where it has rows in another fold."""
        rows = self.folds < fold if self.forward else self.folds != fold
        if groups is not None:
            rows &= ~np.isin(groups, groups[self.folds == fold])
        if not rows.any():
            raise NeuronkitError("Every group that it could learn from is held out too.")
        return np.flatnonzero(rows)


def splits_by(dataset: Dataset, name: str, column: Categories, as_sites: bool = False) -> Splits:
    """Temporal validation for a column of dates; else internal-external cross-validation.

    For the latter see Royston, Parmar and Sylvester (2004).
    """
    cases = dataset.row_weights if dataset.weighting == "counts" else None
    rows = np.bincount(column.codes + 1, cases, len(column.names) + 1)
    if rows[0]:
        raise NeuronkitError(
            f'"{name}" is blank in {counted(int(rows[0]), "row")}, and {setting("split_by")} '
            "needs it in every row. Fill those in, or take them out of the table."
        )
    times = None if as_sites else _times(name, column)
    if len(column.names if times is None else np.unique(times)) < 2:
        raise NeuronkitError(f'"{name}" is the same in every row, so it cannot split them.')
    if times is None:
        return _by_site(name, column, rows[1:].astype(np.float64))
    return _by_time(name, column, rows[1:].astype(np.float64), times)


def as_numbers(column: Categories) -> FloatArray | None:
    """The number that each name stands for, if they all do."""
    try:
        numbers = np.array(column.keys, np.float64)
    except ValueError:
        return None
    return numbers if np.isfinite(numbers).all() else None


def _by_site(name: str, column: Categories, rows: FloatArray) -> Splits:
    if len(rows) <= MOST_SITES:
        method = f'leaving out each "{name}" in turn, {len(rows)} in all'
        return Splits(column.codes.astype(np.intp), method, name, column.names)
    sets = np.argsort(-rows, kind="stable").argsort() % _SETS_OF_SITES
    method = f'leaving out a tenth of the {len(rows):,} values of "{name}" in turn'
    return Splits(sets[column.codes], method)


def _by_time(name: str, column: Categories, rows: FloatArray, times: FloatArray) -> Splits:
    distinct, firsts, ranks = np.unique(times, return_index=True, return_inverse=True)
    before = np.bincount(ranks, rows).cumsum()[:-1] / rows.sum()
    starts = 1 + np.unique(abs(before[:, None] - _PERIOD_STARTS).argmin(axis=0))
    folds = np.searchsorted(starts, np.arange(len(distinct)), "right") - 1
    # Only the first day: a time of day, or the latest date, may be one person's.
    days = [re.sub(r",?[ tT]\d\d?:\d\d.*", "", column.names[firsts[at]]) for at in starts]
    names = tuple(f"{at}: from {day}" for at, day in enumerate(days, 1))
    method = f'later rows by "{name}", in {counted(len(starts), "period")}, each from all before it'
    return Splits(folds[ranks][column.codes], method, name, names, forward=True)


def _times(name: str, column: Categories) -> FloatArray | None:
    """Each name's place in time. None if the column does not tell of time."""
    texts = [text.lower() for text in column.names]
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    named = any(word.removesuffix("s") in _TIME_WORDS for word in words)
    if (numbers := as_numbers(column)) is not None:
        return numbers if named or all(map(_YEAR_FIRST.fullmatch, column.keys)) else None
    if 2 * sum(bool(_LOOKS_DATED.match(text)) for text in texts) <= len(texts):
        return None
    forms = [found for text in texts if (found := _DAY_AND_MONTH.match(text))]
    day_first = any(int(found[1]) > 12 or found[2] == "." for found in forms)
    month_first = any(int(found[3]) > 12 for found in forms)
    times = np.array([_moment(name, text, day_first and not month_first) for text in texts])
    if forms and day_first == month_first:
        other = np.array([_moment(name, text, True) for text in texts])
        if day_first or (times.argsort() != other.argsort()).any():
            raise NeuronkitError(
                f'The dates in "{name}", such as {forms[0][0]}, do not show whether the day or the '
                "month comes first. Write them as 2024-03-31."
            )
    return times


def _moment(name: str, text: str, day_first: bool) -> float:
    from dateutil import parser

    written = text
    if (quarter := _QUARTER.fullmatch(text)) and (year := quarter[1] or quarter[3]):
        text = f"{year}-{3 * int(quarter[2]) - 2:02}-01"
    elif month := _MONTH_AND_YEAR.fullmatch(text):  # A spreadsheet shows March 2024 as Mar-24.
        text = f"1 {month[1]} {month[2]}"
    try:
        if re.match(r"\d{4}-\d\d-\d\d($|[ t]\d\d:[\d:.+-]+z?$)", text):  # A hundred times quicker.
            found = datetime.fromisoformat(text.upper())
        else:
            day_first = day_first and bool(_DAY_AND_MONTH.match(text))
            found = parser.parse(text.upper(), default=datetime(2000, 1, 1), dayfirst=day_first)
    except (ValueError, OverflowError):
        raise NeuronkitError(
            f'"{name}" holds dates, but "{shortened(written)}" is not one. Write it as 2024-03-31.'
        ) from None
    return found.replace(tzinfo=found.tzinfo or UTC).timestamp()
