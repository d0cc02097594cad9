"""From a raw table to a Dataset: which column is the answer, and which rows and columns count."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.naming import category_key, counted, listed, text_key
from neuronkit.core.readout import LabelValue
from neuronkit.core.structure import Structure
from neuronkit.data.dataset import Dataset, Weighting
from neuronkit.data.follow_up import Horizons, event_target
from neuronkit.data.people import count_groups, find_people, group_numbers, likeliest_group
from neuronkit.data.targets import (
    ClassTarget,
    NumberTarget,
    Target,
    class_target,
    column_labels,
    label_text,
    order_hint,
    ordered_target,
    refuse_slips,
)
from neuronkit.tables.cells import YES_WORDS, input_columns, read_categories, read_numbers
from neuronkit.tables.inference import (
    TypedColumns,
    declared_for,
    type_columns,
    unmatched_blanks,
)
from neuronkit.tables.meanings import Declared, Typed
from neuronkit.tables.screening import (
    IDENTIFIER,
    UNREPEATED,
    named_as_identifier,
    reason_to_leave_out,
)
from neuronkit.tables.table import Table


@dataclass(frozen=True)
class Roles:
    """What the user says about a table's columns. `fit_table` describes each."""

    target: str
    positive: LabelValue | None = None
    regress: bool = False
    ignore: Sequence[str] = ()
    categorical: Sequence[str] = ()
    group: str | None = None
    row_weight: str | None = None
    weighting: Weighting | None = None
    order: Mapping[str, Sequence[object] | None] = field(default_factory=dict)
    special: Mapping[str, Sequence[float]] = field(default_factory=dict)
    time: str | None = None
    horizons: Horizons = None
    # Off for a learner that takes ordered classes as plain ones.
    keeps_order: bool = True

    def __post_init__(self) -> None:
        for role in ("ignore", "categorical"):
            if isinstance(names := getattr(self, role), str):
                object.__setattr__(self, role, [names])
        if not isinstance(self.order, Mapping):  # Names alone ask for the order that they show.
            names = [self.order] if isinstance(self.order, str) else self.order
            object.__setattr__(self, "order", dict.fromkeys(names))
        if self.regress and self.positive is not None:
            raise NeuronkitError(
                f"{setting('regress', True)} predicts a number, so there is no "
                f"{setting('positive')} class."
            )
        if self.regress and self._has_target([*self.order]):
            raise NeuronkitError(
                f'"{self.target}" is either a number, with {setting("regress", True)}, or ordered '
                f"classes, with {setting('order')}. Leave one out."
            )
        if self._has_target([*filter(None, [self.group]), *self.ignore]):
            raise NeuronkitError(
                f'"{self.target}" is the target, so it cannot be ignored or be the group.'
            )
        if self.time and (self.regress or self._has_target([*self.order, self.time])):
            raise NeuronkitError(
                f"With {setting('time')}, the target is another column, which says whether the "
                f"event happened. It takes no {setting('regress', True)} or {setting('order')}."
            )
        if self.horizons is not None and not self.time:
            raise NeuronkitError(
                f"{setting('horizons')} is a time to give risks for. Name the column of follow-up "
                f"times with {setting('time')}."
            )
        if self.weighting and not self.row_weight:
            raise NeuronkitError(
                f"{setting('weighting')} says what row weights mean. Name their column with "
                f"{setting('row_weight')}."
            )

    @property
    def not_inputs(self) -> list[str]:
        return [self.target, *self.ignore, *filter(None, [self.group, self.row_weight, self.time])]

    @property
    def declared(self) -> Declared:
        return Declared(self.categorical, self.order, self.special)

    def ignored(self, table: Table) -> dict[str, str]:
        return dict.fromkeys(map(table.find, self.ignore), "ignored")

    def choose_target(
        self, table: Table, rows: IntArray | None = None, weights: FloatArray | None = None
    ) -> Target:
        """In a summary of a table, `rows` has the rows that each one stands for."""
        name = table.find(self.target)
        if self.regress:
            return NumberTarget.of(table, name)
        if self.time:
            counts = rows if weights is None else weights
            return event_target(table, name, self.time, self.positive, self.horizons, counts)
        order = self.target_order(table)
        column = read_categories(table, name, levels=order or ())
        n_rows, by_weight = (
            np.bincount(column.codes + 1, counts, len(column.names) + 1)[1:].tolist()
            for counts in (rows, rows if weights is None else weights)
        )
        as_given = self._has_target(self.categorical) or order is not None
        if not as_given:
            refuse_slips(table, name, column, n_rows)
        if len(column.names) < 2 and (blank := table.blanks_of(name)):
            example = setting("missing", {"COLUMN": list(blank[:1])})
            raise NeuronkitError(
                f'With {listed(blank)} read as blank, "{name}" has under two classes.\n'
                f"To blank a value in one column alone, name it: {example}."
            )
        labels = column_labels(name, column.names, n_rows, as_given)
        if len(labels) > 2 and self.positive is not None:
            raise NeuronkitError(
                f'A positive class needs a target with two classes, and "{name}" has '
                f"{listed(labels)}."
            )
        # Coded answers, as in 1 for yes and 2 for no, do not make "no" the one to catch.
        coded = len(labels) == 2 and not self._has_target([*self.order])
        if order is None or self.positive is not None or (coded and YES_WORDS & {*column.keys}):
            return class_target(name, labels, by_weight, self.positive)
        target = ordered_target(name, labels, column, order)
        return target if self.keeps_order else ClassTarget(target.labels, name)

    def target_order(self, table: Table) -> Sequence[object] | None:
        """The target's levels if it is ordered: empty if its names must show them."""
        own = table.order(self.target)
        given = [levels for name, levels in self.order.items() if self._has_target([name])]
        return given[0] or own if given else own or None

    def order_notes(self, table: Table, target: Target) -> list[str]:
        """That plain classes look ordered, or that some of the grades have no row."""
        if (order := self.target_order(table)) is None:
            return order_hint(target) if self.keeps_order else []
        held = {category_key(label_text(label)) for label in target.labels}
        absent = [level for level in order if category_key(str(level)) not in held]
        note = f'No row has "{target.name}" = {listed(absent)}, so the model leaves that out.'
        return [note] if held and absent else []

    def _has_target(self, names: Sequence[str]) -> bool:
        return text_key(self.target) in map(text_key, names)


@dataclass(frozen=True)
class Facts:
    """What was learned from. `class_rows` follows the order of the network's labels."""

    source: str
    rows: int
    columns: int
    class_rows: tuple[int, ...]
    left_out: dict[str, str]
    group: str | None = None
    weighting: str | None = None


class Prepared(NamedTuple):
    """A dataset, with what there is to tell the user about how it was made."""

    dataset: Dataset
    facts: Facts
    notes: tuple[str, ...]


def prepare(table: Table, roles: Roles) -> Prepared:
    """The usable rows and columns of a table, each column with its meaning."""
    table.find(roles.target)
    require_rows(table.name, table.n_rows)
    weights = np.nan_to_num(read_numbers(table, roles.row_weight)) if roles.row_weight else None
    target = roles.choose_target(table, weights=weights)
    labelled, dataset, n_unanswered = labelled_rows(table, target, roles.row_weight)
    require_usable_rows(table.name, target.name, len(dataset))
    dataset, markers = with_inputs(
        dataset, labelled, roles.not_inputs, roles.declared, roles.weighting
    )
    dataset = replace(dataset, left_out={**roles.ignored(table), **dataset.left_out})
    group = table.find(roles.group) if roles.group else _repeated_person(labelled, dataset, markers)
    if group:
        dataset = replace(dataset, groups=group_numbers(labelled, group))
    rows = dataset if dataset.weighting == "counts" else replace(dataset, weights=None)
    facts = Facts(
        table.name,
        int(rows.row_weights.sum()),
        len(dataset.columns()),
        tuple(map(int, rows.class_weights())),
        dict(dataset.left_out),
        group,
        dataset.weighting if roles.row_weight else None,
    )
    notes = [*table.notes, *unanswered_notes(target.name, n_unanswered)]
    notes += roles.order_notes(table, target)
    notes += unmatched_notes(table, unmatched_blanks(table, table.missing))
    return Prepared(dataset, facts, tuple(notes))


def prepare_for(
    network: Structure, table: Table, target: Target, roles: Roles
) -> tuple[Dataset, int]:
    """A table as a finished model reads it, and how many rows have no answer."""
    if not table.has(target.name):
        raise NeuronkitError(
            f'{table.name} has no column "{target.name}" with the true answers. Name it with '
            f"{setting('target')}.\n{table.suggest(target.name)}"
        )
    labelled, dataset, n_unanswered = labelled_rows(table, target, roles.row_weight)
    dataset = dataset.weighted(dataset.weights, roles.weighting or "sampling")
    groups = group_numbers(labelled, roles.group) if roles.group else None
    return replace(
        dataset, data=input_columns(labelled, network.inputs), groups=groups
    ), n_unanswered


# The steps of `prepare`. A streamed table takes them batch by batch.


def labelled_rows(
    table: Table, target: Target, row_weight: str | None
) -> tuple[Table, Dataset, int]:
    """The rows with an answer and some weight, their dataset without inputs, and the unanswered."""
    answers, known = target.read(table)
    table, rows, weights = usable_rows(table, known, row_weight)
    return table, Dataset({}, answers[rows], target, weights), int((~known).sum())


def usable_rows(
    table: Table, known: BoolArray, row_weight: str | None
) -> tuple[Table, BoolArray, FloatArray | None]:
    """The `known` rows of weight above 0: as a table, as a mask, and their weights."""
    rows, weights = known, None
    if row_weight:
        weights = read_numbers(table, row_weight)
        if not (valid := (weights >= 0) & (weights < np.inf) | ~known).all():
            place = table.place(int(valid.argmin()), row_weight)
            raise NeuronkitError(f"{place}: a row weight cannot be blank, negative or infinite.")
        rows = known & (weights > 0)
        weights = weights[rows]
    return table if rows.all() else table.take(rows), rows, weights


def with_inputs(
    dataset: Dataset,
    table: Table,
    exclude: Sequence[str] = (),
    declared: Declared | None = None,
    weighting: Weighting | None = None,
) -> tuple[Dataset, list[str]]:
    """The dataset with the table's usable columns, and those of them that mark out a person."""
    declared = declared_for(table, declared or Declared())
    found = type_columns(table, exclude, declared)
    usable = {name: one.column for name, one in found.items() if isinstance(one, Typed)}
    people = find_people(table, dataset.answers, undeclared(usable, declared))
    found |= dict.fromkeys(people.identifiers, IDENTIFIER)
    dataset = replace(dataset, data=usable).weighted(dataset.weights, weighting)
    typed = TypedColumns()
    for name, one in found.items():
        typed.add(name, one, declared, dataset.cases)
    return with_typed(dataset, table.name, typed), people.markers


def with_typed(dataset: Dataset, source: str, typed: TypedColumns) -> Dataset:
    require_inputs(source, len(typed.columns), typed.left_out)
    headers = tuple(dict.fromkeys(meaning.header for meaning in typed.meanings.values()))
    return replace(
        dataset, data=typed.columns, meanings=typed.meanings, order=headers, left_out=typed.left_out
    )


def undeclared(names: Iterable[str], declared: Declared) -> list[str]:
    known = {*declared.categorical, *declared.order, *declared.special}
    return [name for name in names if name not in known]


def unmatched_notes(table: Table, entries: Sequence[str]) -> list[str]:
    for entry in entries:
        if "=" in entry[1:]:
            table.find(entry.rpartition("=")[0])  # A misspelt column is a mistake.
    return [f"{setting('missing', [entry])} matches no cell." for entry in entries]


def require_rows(source: str, n_rows: int) -> None:
    if not n_rows:
        raise NeuronkitError(f"{source} has no rows under its header.")


def require_usable_rows(source: str, target: str, n_rows: int) -> None:
    if not n_rows:
        raise NeuronkitError(f'No row of {source} has a "{target}" and a weight above 0.')


def require_inputs(source: str, n_columns: int, left_out: Mapping[str, str]) -> None:
    if not n_columns:
        reasons = "".join(f'\n"{name}" is left out: {why}.' for name, why in left_out.items())
        raise NeuronkitError(f"{source} has no column to learn from.{reasons}")


def unanswered_notes(target: str, n_rows: int) -> list[str]:
    return [f'Left out {counted(n_rows, "row")} with no "{target}".'] if n_rows else []


def _repeated_person(table: Table, dataset: Dataset, markers: Sequence[str]) -> str | None:
    """An identifier with repeats: validating without it would test on patients already seen."""
    unused = [name for name, why in dataset.left_out.items() if why in ("ignored", UNREPEATED)]
    unused = [name for name in unused if table.has(name)]
    identifiers = [name for name, why in dataset.left_out.items() if why == IDENTIFIER]
    identifiers += unused_identifiers(table, dataset.answers, unused)
    for names in (identifiers, markers):
        sizes = {name: count_groups(table, name) for name in names}
        if repeated := {name: size for name, size in sizes.items() if size < table.n_rows}:
            return likeliest_group(repeated, table.n_rows)
    return None


def unused_identifiers(table: Table, answers: NDArray[Any], names: Sequence[str]) -> list[str]:
    """Which of these columns, which nothing learns from, would be left out as identifiers."""
    named = [
        name
        for name in filter(named_as_identifier, names)
        if reason_to_leave_out(name, read_categories(table, name)) == IDENTIFIER
    ]
    people = find_people(table, answers, names, alone=True)
    return [*named, *people.identifiers, *people.markers]
