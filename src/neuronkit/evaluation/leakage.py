"""Columns that should be no inputs: target leakage, follow-up times and a tally's counts."""

import re
from dataclasses import replace

import numpy as np

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.core.columns import Categories, Column
from neuronkit.core.errors import setting
from neuronkit.data.dataset import Dataset
from neuronkit.data.targets import EventTarget, NumberTarget
from neuronkit.explain.text import percent
from neuronkit.tables.screening import header_words

# A rule on one column is suspect when, averaged over the classes, it is right this often.
SUSPECT = 0.97
_FEWEST_ROWS, _MOST_ROWS, _ROWS_PER_CATEGORY = 20, 20_000, 5
_SPAN = "(time|days|weeks|months|years)"
_FOLLOW_UP_NAME = re.compile(
    rf"follow ?up|\bfu\b|futime|surv(ival)? ?({_SPAN}|$)|\b(os|pfs|dfs|rfs|tte)\b"
)
_BARE_TIME = re.compile(rf"(time|t|stop)( {_SPAN})?|{_SPAN} (to|until) .*")
# These also head a loan's term or years in a job, so the target must be named as an event.
_TIME_NAME = re.compile(rf"time\b|^({_SPAN}|duration( {_SPAN})?)$")
_EVENT_NAME = re.compile(r"event|status|dea(d|th)|died|mortal|cens|relapse|recur|fustat")
# The rank correlation with the outcome from which a time is worth a warning.
_LINKED = 0.15
# With fewer values, a time is a schedule of visits or a flag.
_FEWEST_TIMES = 8
_COUNT_NAME = re.compile(r"freq(uency)?|(\w+ )?counts?|n|num|number|cases|total|weights?")


def leakage_warnings(dataset: Dataset) -> tuple[str, ...]:
    if isinstance(target := dataset.target, EventTarget):
        flags = replace(dataset, answers=target.strata(dataset.answers), target=target.flags)
        times = replace(dataset, answers=abs(dataset.answers), target=NumberTarget(target.time))
        return tuple({**_warnings(times, True), **_warnings(flags, True)}.values())
    return tuple(_warnings(dataset, False).values())


def _warnings(dataset: Dataset, has_time: bool) -> dict[str, str]:
    measure = "gets {} of the rows right" if dataset.labels else "explains {} of the variance"
    warnings = {
        name: f'"{name}" all but gives the answer away: alone, it '
        f"{measure.format(percent(round(share, 9)))}. If it is not known before the outcome, "
        "leave it out"
        for name, share in leaking_columns(dataset).items()
    }
    for name in follow_up_times(dataset):
        use_it = (
            "" if has_time else f"model the time to the event with {setting('time', name)}, or "
        )
        warnings[name] = (
            f'"{name}" looks like the follow-up time, which is known only afterwards and is cut '
            f"short by the event. If so, {use_it}leave it out"
        )
    return {
        name: f"{text} with {setting('ignore', [name])}." for name, text in warnings.items()
    } | {
        name: f'"{name}" looks like the number of cases that each row stands for. If so, these '
        f"results are wrong: add {setting('row_weight', name)}."
        for name in tally_counts(dataset)
    }


def tally_counts(dataset: Dataset) -> list[str]:
    """Inputs named as counts, which as row weights would make a tally of the other columns."""
    if dataset.weights is not None or not dataset.labels or len(dataset) > _MOST_ROWS:
        return []
    columns, found = dataset.columns(), []
    for name, column in columns.items():
        if isinstance(column, Categories) or not _COUNT_NAME.fullmatch(header_words(name)):
            continue
        others = replace(dataset, data={key: one for key, one in columns.items() if key != name})
        if column.min() >= 0 and column.max() > 1 and others.weighted(column).weighting == "counts":
            found.append(name)
    return found


def follow_up_times(dataset: Dataset) -> list[str]:
    """Columns named for follow-up, or named for time and shorter where an event happened."""
    if dataset.target.kind != "binary":
        return []
    outcome = header_words(dataset.target.name)
    is_event = bool(_EVENT_NAME.search(outcome))
    found = []
    for name, column in dataset.columns().items():
        words = header_words(name)
        is_bare = _BARE_TIME.fullmatch(words)
        is_named = _FOLLOW_UP_NAME.search(words) or (is_bare and words.endswith(f"to {outcome}"))
        is_time = is_named or is_bare or (is_event and _TIME_NAME.search(words))
        if isinstance(column, Categories) or not is_time:
            continue
        given = ~np.isnan(column)
        levels, places, counts = np.unique(column[given], return_inverse=True, return_counts=True)
        if len(levels) < _FEWEST_TIMES:
            continue
        ranks = (counts.cumsum() - counts / 2)[places]
        with np.errstate(all="ignore"):
            link = np.corrcoef(ranks, dataset.answers[given])[0, 1]
        if is_named or link < -_LINKED or (is_event and link > _LINKED):
            found.append(name)
    return found


def leaking_columns(dataset: Dataset) -> dict[str, float]:
    """Each suspect column with its rule's balanced accuracy, or for a number its correlation."""
    if len(dataset) < _FEWEST_ROWS:
        return {}
    if len(dataset) > _MOST_ROWS:
        dataset = dataset.take(_sample(dataset))
    measure = _best_rule if dataset.labels else _correlation
    found = {name: measure(column, dataset) for name, column in dataset.columns().items()}
    return {name: value for name, value in found.items() if value >= SUSPECT}


def _sample(dataset: Dataset) -> IntArray:
    """Rows at random, with a like number from each class, so that a rare one is seen."""
    random = np.random.default_rng(0)
    if not dataset.labels:
        return random.choice(len(dataset), _MOST_ROWS, replace=False)
    each = _MOST_ROWS / len(dataset.labels) / np.bincount(dataset.answers).clip(1)
    return np.flatnonzero(random.random(len(dataset)) < each[dataset.answers])


def _best_rule(column: Column, dataset: Dataset) -> float:
    size = len(dataset.labels)
    cells = column.codes if isinstance(column, Categories) else column
    values, codes = np.unique(cells, return_inverse=True)
    counts = np.bincount(codes * size + dataset.answers, minlength=len(values) * size).reshape(
        -1, size
    )
    shares = counts / counts.sum(axis=0).clip(1)
    # A class per value proves nothing when values are so many that each class could have its own.
    few = len(values) <= max(size, counts.sum(axis=0).min() / _ROWS_PER_CATEGORY)
    by_value = shares.max(axis=1).sum() / size if few else 0.0
    if isinstance(column, Categories) or size > 2:
        return float(by_value)
    return float(max(by_value, _best_cut(shares, has_blank=bool(np.isnan(values[-1])))))


def _best_cut(shares: FloatArray, has_blank: bool) -> float:
    lead = shares[:, 1] - shares[:, 0]
    below = np.append(0, lead[: len(lead) - has_blank].cumsum())
    return float(1 + max(abs(below).max(), abs(below + has_blank * lead[-1]).max())) / 2


def _correlation(column: Column, dataset: Dataset) -> float:
    if isinstance(column, Categories) or np.isnan(column).mean() > 0.5:
        return 0.0
    given = ~np.isnan(column)
    with np.errstate(all="ignore"):
        return float(np.corrcoef(column[given], dataset.answers[given])[0, 1] ** 2)
