"""From a raw table to examples: which column is the answer, and which rows and columns count."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from neuronkit.core.arrays import IntArray
from neuronkit.core.columns import Categories
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import counted, text_key
from neuronkit.core.readout import LabelValue
from neuronkit.learn.examples import Examples
from neuronkit.tables.cells import read_categories, read_numbers
from neuronkit.tables.inference import infer_columns
from neuronkit.tables.screening import IDENTIFIER
from neuronkit.tables.table import Table
from neuronkit.workflow.targets import (
    choose_labels,
    read_answers,
    read_groups,
    read_row_weights,
    refuse_slips,
)


@dataclass(frozen=True)
class Roles:
    """What the user says about a table's columns."""

    target: str
    positive: LabelValue | None = None
    regress: bool = False
    ignore: Sequence[str] = ()
    categorical: Sequence[str] = ()
    group: str | None = None
    row_weight: str | None = None

    def __post_init__(self) -> None:
        if self.regress and self.positive is not None:
            raise NeuronkitError("--regress predicts a number, so there is no --positive class.")
        if self._has_target([*filter(None, [self.group]), *self.ignore]):
            raise NeuronkitError(
                f'"{self.target}" is the target, so it cannot be ignored or be the group.'
            )

    @property
    def not_inputs(self) -> list[str]:
        return [self.target, *self.ignore, *filter(None, [self.group, self.row_weight])]

    def ignored(self, table: Table) -> dict[str, str]:
        return dict.fromkeys(map(table.find, self.ignore), "ignored")

    def labels(
        self, table: Table, column: Categories, counts: list[float]
    ) -> tuple[LabelValue, ...]:
        """The classes of the target `column`. Called categorical, it is taken as it stands."""
        target, names = table.find(self.target), list(column.names)
        if not self._has_target(self.categorical):
            refuse_slips(table, target, column, counts)
        return choose_labels(target, names, counts, self.positive)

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


@dataclass(frozen=True)
class Task:
    examples: Examples
    groups: IntArray | None
    facts: Facts
    notes: tuple[str, ...]


def prepare(table: Table, roles: Roles) -> Task:
    target, notes = table.find(roles.target), list(table.notes)
    require_rows(table.name, table.n_rows)
    weights = read_row_weights(table, roles.row_weight)
    labels = () if roles.regress else _labels(table, roles)
    answers = read_answers(table, target, labels) if labels else read_numbers(table, target)
    known = answers >= 0 if labels else ~np.isnan(answers)
    notes += unanswered_notes(target, int((~known).sum()))
    usable = known & (weights > 0)
    require_usable_rows(table.name, target, int(usable.sum()))
    if not usable.all():
        table, answers, weights = table.take(usable), answers[usable], weights[usable]
    typed = infer_columns(table, roles.not_inputs, roles.categorical)
    require_inputs(table.name, len(typed.columns), typed.left_out)
    group = table.find(roles.group) if roles.group else _repeated_identifier(table, typed.left_out)
    class_rows = tuple(np.bincount(answers, minlength=len(labels)).tolist()) if labels else ()
    left_out = roles.ignored(table) | typed.left_out
    return Task(
        Examples(typed.columns, answers, labels, target, weights if roles.row_weight else None),
        read_groups(table, group) if group else None,
        Facts(table.name, len(answers), len(typed.columns), class_rows, left_out, group),
        tuple(notes),
    )


def require_rows(source: str, n_rows: int) -> None:
    if not n_rows:
        raise NeuronkitError(f"{source} has no rows under its header.")


def require_usable_rows(source: str, target: str, n_rows: int) -> None:
    if not n_rows:
        raise NeuronkitError(f'No row of {source} has a "{target}" and a weight above 0.')


def unanswered_notes(target: str, n_rows: int) -> list[str]:
    return [f'Left out {counted(n_rows, "row")} with no "{target}".'] if n_rows else []


def require_inputs(source: str, n_columns: int, left_out: dict[str, str]) -> None:
    if not n_columns:
        reasons = "".join(f'\n"{name}" is left out: {why}.' for name, why in left_out.items())
        raise NeuronkitError(f"{source} has no column to learn from.{reasons}")


def _labels(table: Table, roles: Roles) -> tuple[LabelValue, ...]:
    column = read_categories(table, roles.target)
    return roles.labels(table, column, column.counts().tolist())


def _repeated_identifier(table: Table, left_out: dict[str, str]) -> str | None:
    """An identifier with repeats: validating without it would test on patients already seen."""
    sizes = {
        name: len(np.unique(read_groups(table, name)))
        for name, reason in left_out.items()
        if reason == IDENTIFIER
    }
    repeated = [name for name, size in sizes.items() if size < table.n_rows]
    return min(repeated, key=sizes.__getitem__, default=None)
