"""A table's target column as answers to learn from, or to judge a model by."""

import re

import numpy as np

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.core.columns import Categories
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import category_key, counted, find_name, listed, number_text
from neuronkit.core.readout import LabelValue
from neuronkit.tables.blanks import blanks_among_numbers
from neuronkit.tables.cells import YES_WORDS, read_categories, read_numbers
from neuronkit.tables.table import Table, shortened

MAX_CLASSES = 1000
# Beside two classes, a value in fewer rows than this, or than this share, is taken for a slip.
_SLIP_ROWS, _SLIP_SHARE = 5, 0.001
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")
_NEGATIVE = re.compile(r"(no|n|not|non|none|false|negative|neg|absent|normal|healthy)([ _-].*)?")


def refuse_slips(table: Table, target: str, column: Categories, counts: list[float]) -> None:
    """A few odd values beside two classes must not pass for a third."""
    names, keys = column.names, column.keys
    if len(names) < 3:
        return
    order = sorted(range(len(names)), key=lambda at: -counts[at])
    main, others = order[:2], order[2:]
    rare = max(_SLIP_ROWS, _SLIP_SHARE * counts[main[1]])
    unknown = blanks_among_numbers(()) - {"none"}
    slips = [at for at in others if keys[at] not in unknown]
    few = sum(counts[at] for at in slips) * _SLIP_ROWS <= counts[main[1]]
    if few and all(counts[at] < rare for at in slips):
        row = int(np.isin(column.codes, others).argmax())
        code = column.codes[row]
        stray = shortened(names[code])
        raise NeuronkitError(
            f'{table.place(row, target)}: "{stray}" is in {counted(int(counts[code]), "row")}, '
            f"where the classes seem to be {listed(names[at] for at in sorted(main))}.\n"
            f'Correct it, or leave such rows out with --missing "{stray}". If it is a class too, '
            f'pass --categorical "{target}".'
        )


def choose_labels(
    target: str, names: list[str], counts: list[float], positive: LabelValue | None
) -> tuple[LabelValue, ...]:
    """The classes, as numbers if they all are. Of two, the positive one comes second."""
    if len(names) < 2:
        held = f"only {listed(names)}" if names else "no values"
        raise NeuronkitError(f'"{target}" has {held}. Learning needs two or more classes.')
    labels = _as_numbers(names)
    measured = (
        labels is not None
        and len(names) > 20
        and (isinstance(labels[0], float) or np.median(counts) < 5)
    )
    if measured or len(names) > MAX_CLASSES or 20 < len(names) > sum(counts) / 2:
        raise NeuronkitError(
            f'"{target}" has {counted(len(names), "different value")}, too many to be classes '
            f"(the limit is {MAX_CLASSES:,}, with several rows of each).\n"
            "To predict a number, add --regress. Otherwise choose another target."
        )
    if len(names) > 2 and positive is not None:
        raise NeuronkitError(
            f'A positive class needs a target with two classes, and "{target}" has {listed(names)}.'
        )
    if positive is not None:
        first = find_name(str(positive), names, f'"{target}" class') == names[0]
    else:
        first = len(names) == 2 and labels is None and _first_is_positive(names, counts)
    return tuple(labels or names)[:: -1 if first else 1]


def read_answers(table: Table, target: str, labels: tuple[LabelValue, ...]) -> IntArray:
    """Each row's position in `labels`, or -1 for a blank."""
    known = [label_text(label) for label in labels]
    column = read_categories(table, target, known)
    places = {category_key(name): at for at, name in enumerate(known)}
    if new := [at for at, key in enumerate(column.keys) if key not in places]:
        row = int(np.isin(column.codes, new).argmax())
        raise NeuronkitError(
            f'{table.place(row, target)}: "{column.names[column.codes[row]]}" is not one of the '
            f"model's classes, {listed(known)}.\nCorrect the cell, or leave it empty."
        )
    return np.array([*(places[key] for key in column.keys), -1])[column.codes]


def read_row_weights(table: Table, name: str | None) -> FloatArray:
    if name is None:
        return np.ones(table.n_rows)
    weights = read_numbers(table, name)
    if not (weights >= 0).all():
        place = table.place(int((weights >= 0).argmin()), name)
        raise NeuronkitError(f"{place}: a row weight cannot be blank or negative.")
    return weights


def read_groups(table: Table, name: str) -> IntArray:
    """Each row's group. A row that names none is a group of its own."""
    column = read_categories(table, name)
    return np.where(column.codes < 0, len(column.names) + np.arange(len(column)), column.codes)


def label_text(label: LabelValue) -> str:
    return number_text(label) if isinstance(label, float) else str(label)


def _as_numbers(names: list[str]) -> list[LabelValue] | None:
    keys = list(map(category_key, names))
    if not all(map(_PLAIN_NUMBER.fullmatch, keys)):
        return None
    return list(map(float if any("." in key for key in keys) else int, keys))


def _first_is_positive(names: list[str], counts: list[float]) -> bool:
    """A word for yes, else the opposite of a word for no, else the rarer class."""
    keys = [category_key(name).strip("'\"") for name in names]
    leanings = [(key in YES_WORDS) - bool(_NEGATIVE.fullmatch(key)) for key in keys]
    return (leanings[0], -counts[0]) > (leanings[1], -counts[1])
