"""What a model predicts: the kinds of target, and how a column or a vector becomes one."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray
from neuronkit.core.columns import Categories, NumberColumn, TextColumn
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.naming import category_key, counted, find_name, listed, number_text, shared_keys
from neuronkit.core.readout import (
    Bits,
    Grades,
    Label,
    LabelValue,
    Quantity,
    Survival,
)
from neuronkit.core.structure import Structure
from neuronkit.tables.blanks import blanks_among_numbers
from neuronkit.tables.cells import YES_WORDS, read_categories, read_numbers
from neuronkit.tables.meanings import evident_order, in_given_order, range_order
from neuronkit.tables.numerals import SECONDS_IN, certain_numbers, scan_column, unit_of
from neuronkit.tables.table import Table, shortened

# Learners declare the kinds that they take; losses and metrics are looked up by kind.
TargetKind: TypeAlias = Literal["binary", "multiclass", "ordered", "number", "survival"]

MAX_CLASSES, MAX_GRADES = 1000, 30
# A target of numbers with more different values than this is a measurement.
_MOST_NUMBERED_CLASSES = 20
# Beside two classes, a value in fewer rows than this, or than this share, is taken for a slip.
_SLIP_ROWS, _SLIP_SHARE = 5, 0.001
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")
_NEGATIVE = re.compile(r"(no|n|not|non|none|false|negative|neg|absent|normal|healthy)([ _-].*)?")


class Target(ABC):
    """The column to predict, and what its values mean. Only classes have `labels`."""

    name: str
    labels: tuple[LabelValue, ...]

    @property
    @abstractmethod
    def kind(self) -> TargetKind: ...

    @property
    @abstractmethod
    def description(self) -> str:
        """For a message, to follow the column's name: "has 3 classes"."""

    @abstractmethod
    def read(self, table: Table) -> tuple[NDArray[Any], BoolArray]:
        """Each row's answer, and whether it has one."""

    @abstractmethod
    def strata(self, answers: NDArray[Any]) -> IntArray:
        """The classes of rows that folds should share out evenly."""

    @abstractmethod
    def readout(self, class_totals: FloatArray) -> Label | Quantity:
        """How a network gives this target, from each label's training weight."""


@dataclass(frozen=True)
class ClassTarget(Target):
    """Answers are positions in `labels`. Of two labels, the second is the positive class.

    With `one_vs_rest`, the first label stands for every other class.
    """

    labels: tuple[LabelValue, ...]
    name: str = "y"
    one_vs_rest: bool = False

    @property
    def kind(self) -> TargetKind:
        return "binary" if len(self.labels) == 2 else "multiclass"

    @property
    def description(self) -> str:
        return f"has {len(self.labels):,} classes"

    def read(self, table: Table) -> tuple[IntArray, BoolArray]:
        known = [label_text(label) for label in self.labels]
        spec = TextColumn(self.name, tuple(known), cased=shared_keys(known))
        column = read_categories(table, self.name, spec)
        places = {name: at for at, name in enumerate(known)}
        new = [at for at, name in enumerate(column.names) if name not in places]
        if new and not self.one_vs_rest:
            row = int(np.isin(column.codes, new).argmax())
            raise NeuronkitError(
                f'{table.place(row, self.name)}: "{column.names[column.codes[row]]}" is not one of '
                f"the model's classes, {listed(known)}.\nCorrect the cell, or leave it empty."
            )
        answers = np.array([*(places.get(name, 0) for name in column.names), -1])[column.codes]
        return answers, answers >= 0

    def strata(self, answers: IntArray) -> IntArray:
        return answers

    def readout(self, class_totals: FloatArray) -> Label:
        shares = tuple((class_totals / class_totals.sum()).tolist())
        return Label(self.name, self.labels, shares, one_vs_rest=self.one_vs_rest)

    def against_the_rest(self, positive: LabelValue) -> tuple["ClassTarget", int]:
        """Two classes, this one and all others, with its position among the present labels."""
        place = find_label(self.labels, positive)
        chosen, rest = self.labels[place], self.labels[:place] + self.labels[place + 1 :]
        other = rest[0] if len(rest) == 1 else f"not {label_text(chosen)}"
        return ClassTarget((other, chosen), self.name, len(rest) != 1), place


@dataclass(frozen=True)
class GradeTarget(ClassTarget):
    """Three or more classes whose `labels` run from low to high."""

    @property
    def kind(self) -> TargetKind:
        return "ordered"

    @property
    def description(self) -> str:
        return f"has {len(self.labels):,} ordered classes"


@dataclass(frozen=True)
class NumberTarget(Target):
    """Answers are the numbers themselves. `unit` is as `unit_of` gives it.

    `reach` is the size of a finished card's largest figure, which tells 45 from 45%.
    """

    name: str = "y"
    unit: str = ""
    reach: float | None = None
    labels = ()

    @staticmethod
    def of(table: Table, name: str) -> "NumberTarget":
        return NumberTarget(name, unit_of(table.cells(name), scan_column(table, name)))

    @property
    def kind(self) -> TargetKind:
        return "number"

    @property
    def description(self) -> str:
        return "is a number"

    def read(self, table: Table) -> tuple[FloatArray, BoolArray]:
        # A new case may pass the card's figures, so a few times more still counts as a fraction.
        high = self.reach and (max(1.0, 5 * self.reach) if self.unit == "%" else self.reach)
        answers = read_numbers(table, self.name, NumberColumn(self.name, high=high, unit=self.unit))
        return _in_unit(table, self.name, answers, self.unit), ~np.isnan(answers)

    def strata(self, answers: FloatArray) -> IntArray:
        return np.zeros(len(answers), np.intp)

    def readout(self, class_totals: FloatArray) -> Quantity:
        return Quantity(self.name, self.unit)


@dataclass(frozen=True)
class EventTarget(Target):
    """An answer is the time of the event, or minus the time at which the row was censored.

    `flags` reads the column that tells the two apart, and `time` names the column of times.
    """

    flags: ClassTarget
    time: str
    unit: str = ""
    horizons: tuple[float, ...] = ()
    labels = ()

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.flags.name

    @property
    def kind(self) -> TargetKind:
        return "survival"

    @property
    def description(self) -> str:
        return "is a time to an event"

    def read(self, table: Table) -> tuple[FloatArray, BoolArray]:
        if not table.has(self.time):
            raise NeuronkitError(
                f'{table.name} has no column "{self.time}" with the follow-up times. Name it with '
                f"{setting('time')}.\n{table.suggest(self.time)}"
            )
        (events, known), name = self.flags.read(table), table.find(self.time)
        fix = "A follow-up time is a plain number, such as the days from entry to the last date."
        times = certain_numbers(table, name, scan_column(table, name), fix)
        times = _in_unit(table, name, times, self.unit)
        if (wrong := known & ~((times >= 0) & (times < np.inf))).any():
            row = int(wrong.argmax())
            held = "blank" if np.isnan(times[row]) else number_text(float(times[row]))
            raise NeuronkitError(
                f"{table.place(row, name)}: the follow-up time is {held}, and it must be 0 or "
                "more.\nGive the time from entry to the event, or to when the row was last known "
                "to be free of it. If neither is known, take the row out."
            )
        # Zero has no sign, so the least number above it stands in for a row censored at once.
        return np.where(events == 1, abs(times), -np.maximum(times, np.finfo(float).tiny)), known

    def strata(self, answers: FloatArray) -> IntArray:
        return (answers >= 0).astype(np.intp)

    def readout(self, class_totals: FloatArray) -> Quantity:
        raise NeuronkitError(f'"{self.name}" {self.description}, which only a scorecard predicts.')

    def card_readout(self) -> Survival:
        censored, event = self.flags.labels
        return Survival(
            target=self.name,
            event=event,
            censored=censored,
            time=self.time,
            unit=self.unit,
            horizons=self.horizons,
        )


def _in_unit(table: Table, name: str, values: FloatArray, unit: str) -> FloatArray:
    """Durations are read as seconds. Plain numbers are taken to be in the unit already."""
    if table.cells(name).kind != "duration":
        return values
    if unit not in SECONDS_IN:
        raise NeuronkitError(f'"{name}" holds durations. Convert them to the card\'s unit.')
    return values / SECONDS_IN[unit]


def model_target(network: Structure, name: str | None = None, output: int = 0) -> Target:
    """What a finished model predicts, to be read from the column `name` or from its own."""
    readout = network.readout
    if isinstance(readout, Bits):
        name = name or readout.names[output]
        if network.is_bipolar[readout.signals[output]]:
            return ClassTarget((-1, 1), name)
        is_bit = network.is_bit[readout.signals[output]]
        return ClassTarget((0, 1), name) if is_bit else NumberTarget(name)
    name = name or readout.target
    if isinstance(readout, Label):
        return ClassTarget(readout.labels, name, readout.one_vs_rest)
    if isinstance(readout, Grades):
        return GradeTarget(readout.labels, name)
    if isinstance(readout, Survival):
        flags = ClassTarget((readout.censored, readout.event), name)
        return EventTarget(flags, readout.time, readout.unit, readout.horizons)
    reach = np.abs([one.values for one in readout.table.outputs]).max() if readout.table else None
    return NumberTarget(name, readout.unit, reach)


def ordered_target(
    name: str, labels: Sequence[LabelValue], column: Categories, order: Sequence[object] | None
) -> ClassTarget:
    """The `labels` of a column's names, from low to high. Of two, the higher is positive."""
    if order or isinstance(labels[0], str):
        levels = [label_text(level) for level in order or ()]  # type: ignore[arg-type]
        held = replace(column, codes=np.arange(len(labels)))
        ranks = in_given_order(name, held, levels).codes.tolist()
    else:
        ranks = list(labels)
    rising = tuple(labels[at] for at in np.argsort(ranks))
    if len(rising) > MAX_GRADES:
        raise NeuronkitError(
            f'"{name}" has {len(rising)} grades, and the limit is {MAX_GRADES}. Merge some, or '
            f"predict it as a number with {setting('regress', True)}."
        )
    return GradeTarget(rising, name) if len(rising) > 2 else ClassTarget(rising, name)


def order_hint(target: Target) -> list[str]:
    """A note if plain classes look ordered: consecutive numbers, or the words of a scale."""
    labels = target.labels
    if target.kind != "multiclass" or len(labels) > MAX_GRADES:
        return []
    words = [label for label in labels if isinstance(label, str)]
    rising = evident_order(words) if words else sorted(labels)
    if words:  # Names such as "class_1" or "B" are as often mere codes.
        coded = all(len(word) == 1 or re.search(r"\d", word) for word in words)
        looks_ordered = rising and (not coded or range_order(words))
    else:
        looks_ordered = np.ptp(rising) == len(rising) - 1
    if not looks_ordered:
        return []
    return [
        f'"{target.name}" looks ordered ({listed(rising, 6)}). If it is, add '
        f"{setting('order', [target.name])} for a card that uses the order."
    ]


def column_labels(
    name: str, names: Sequence[str], counts: Sequence[float], as_given: bool
) -> Sequence[LabelValue]:
    """The classes of a column, as numbers or booleans if they all are. `counts` has their rows.

    Dozens of numbers are a measurement, unless the user says to take them `as_given`.
    """
    if len(names) < 2:
        held = f"only {listed(names)}" if names else "no values"
        raise NeuronkitError(f'"{name}" has {held}. Learning needs two or more classes.')
    if tuple(names) == ("False", "True"):
        return False, True  # As text, both would be true to Python.
    numbers = as_numbers(names)
    many = len(names) > _MOST_NUMBERED_CLASSES
    measured = numbers is not None and not as_given
    if len(names) > MAX_CLASSES or (many and (measured or len(names) > sum(counts) / 2)):
        limit = f"{_MOST_NUMBERED_CLASSES} numbers" if measured else f"{MAX_CLASSES:,}"
        raise NeuronkitError(
            f'"{name}" has {counted(len(names), "different value")}, too many to be classes '
            f"(the limit is {limit}, with several rows of each).\n"
            f"To predict a number, add {setting('regress', True)}. "
            f"If they are codes for classes, pass {setting('categorical', [name])}."
        )
    return numbers or names


def class_target(
    name: str, labels: Sequence[LabelValue], counts: Sequence[float], positive: LabelValue | None
) -> ClassTarget:
    """The one rule for the positive class of two sorted labels.

    It is the user's; else the larger number; else a word for yes; else the opposite of a word for
    no; else the rarer class.
    """
    if len(labels) != 2:
        return ClassTarget(tuple(labels), name)
    keys = [category_key(str(label)).strip("'\"") for label in labels]
    if positive is not None:
        first = find_label(labels, positive, f'"{name}" class') == 0
    elif numbers := as_numbers(keys) if isinstance(labels[0], str) else labels:
        first = float(numbers[0]) > float(numbers[1])
    else:
        leanings = [(key in YES_WORDS) - bool(_NEGATIVE.fullmatch(key)) for key in keys]
        first = (leanings[0], -counts[0], keys[0]) > (leanings[1], -counts[1], keys[1])
    return ClassTarget(tuple(labels)[:: -1 if first else 1], name)


def find_label(labels: Sequence[LabelValue], wanted: LabelValue, what: str = "class") -> int:
    """The position of a label, given as itself or as text."""
    if wanted in labels:
        return labels.index(wanted)
    texts = list(map(label_text, labels))
    return texts.index(find_name(label_text(wanted), texts, what))


def label_text(label: LabelValue) -> str:
    return number_text(label) if isinstance(label, float) else str(label)


def refuse_slips(table: Table, target: str, column: Categories, counts: Sequence[float]) -> None:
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
            f"Correct it, or leave such rows out with {setting('missing', [stray])}. If it is a "
            f"class too, pass {setting('categorical', [target])}."
        )


def as_numbers(names: Sequence[str]) -> Sequence[LabelValue] | None:
    keys = list(map(category_key, names))
    if not all(map(_PLAIN_NUMBER.fullmatch, keys)):
        return None
    return list(map(float if any("." in key for key in keys) else int, keys))


# A caller's own vector. The wording of these errors is what scikit-learn's checks look for.


def answer_vector(y: Any, n_rows: int) -> NDArray[Any]:
    if y is None:
        raise NeuronkitError("This estimator requires y to be passed, but the target y is None.")
    vector = np.asarray(y)
    if vector.dtype.kind == "U" and isinstance(y, list | tuple):
        given = np.array(y, object)  # NumPy would turn a number or NaN among text into text.
        vector = vector if all(isinstance(label, str) for label in given.flat) else given
    if vector.ndim == 0 or vector.shape[1:] not in ((), (1,)):
        raise NeuronkitError(
            f"y should be a 1d array with one answer per row, but its shape is {vector.shape}."
        )
    if len(vector) != n_rows:
        raise NeuronkitError(
            f"X and y have inconsistent numbers of samples: {n_rows} and {len(vector)}."
        )
    if vector.dtype.kind == "c":
        raise NeuronkitError("Complex data not supported.")
    if vector.dtype.kind == "f" and not np.isfinite(vector).all():
        raise NeuronkitError(
            f"y[{np.isfinite(vector).argmin()}] is NaN or infinity. Drop the rows with no answer."
        )
    return vector


def vector_name(y: Any) -> str:
    name = getattr(y, "name", None)
    return name if isinstance(name, str) and name else "y"


def vector_numbers(vector: NDArray[Any]) -> FloatArray:
    try:
        return answer_vector(vector.astype(np.float64), len(vector))
    except (TypeError, ValueError) as error:
        raise NeuronkitError(f"A regressor needs numbers in y: {error}") from None


def vector_classes(vector: NDArray[Any]) -> tuple[NDArray[Any], IntArray]:
    """The sorted classes, and each row's position among them."""
    if vector.dtype.kind == "i" and vector.min() >= 0 and vector.max() < 1024:
        present = np.bincount(vector) > 0  # Counting is far quicker than sorting.
        return present.nonzero()[0].astype(vector.dtype), (present.cumsum() - 1)[vector]
    if vector.dtype.kind == "O":
        return _object_classes(vector)
    classes = np.unique(vector)
    if vector.dtype.kind == "f" and len(classes) > 2 and (classes % 1).any():
        raise NeuronkitError(
            f"Unknown label type: y is continuous ({listed(classes, most=3)}). "
            "A classifier needs classes; MLPRegressor predicts numbers."
        )
    if vector.dtype.kind not in "biufU":
        raise NeuronkitError(f"Unknown label type: {vector.dtype}. Use text or numbers.")
    return classes, np.searchsorted(classes, vector)


def _object_classes(vector: NDArray[Any]) -> tuple[NDArray[Any], IntArray]:
    values = vector.tolist()
    distinct = set(values)
    if not any(all(isinstance(value, kind) for value in distinct) for kind in (str, bool)):
        kinds = sorted({type(value).__name__ for value in distinct})
        raise NeuronkitError(
            f"Unknown label type: y holds objects of type {listed(kinds)}. Drop the rows with no "
            "answer, and give the rest as all text or as an array of numbers."
        )
    positions = {value: at for at, value in enumerate(sorted(distinct))}
    codes = np.fromiter(map(positions.__getitem__, values), np.intp, len(values))
    return np.array(list(positions), object), codes
