"""From a raw table to a Dataset: which column is the answer, and which rows and columns count."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import NamedTuple

import msgspec
import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray
from neuronkit.core.columns import Categories, Columns, ColumnSpec, spec_of
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.naming import MISSING, category_key, counted, listed, text_key
from neuronkit.core.readout import LabelValue
from neuronkit.core.structure import Structure
from neuronkit.data.dataset import Dataset, Weighting
from neuronkit.data.targets import NumberTarget, Target, class_target, column_labels, refuse_slips
from neuronkit.tables.blanks import SOMETIMES_BLANK
from neuronkit.tables.cells import model_columns, read_categories, read_numbers
from neuronkit.tables.inference import TypedColumns, infer_columns
from neuronkit.tables.screening import IDENTIFIER
from neuronkit.tables.table import Table

# A group's number is below this, so it fits a float exactly.
GROUP_NUMBERS = 1 << 53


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

    def __post_init__(self) -> None:
        for field in ("ignore", "categorical"):
            if isinstance(names := getattr(self, field), str):
                object.__setattr__(self, field, [names])
        if self.regress and self.positive is not None:
            raise NeuronkitError(
                f"{setting('regress', True)} predicts a number, so there is no "
                f"{setting('positive')} class."
            )
        if self._has_target([*filter(None, [self.group]), *self.ignore]):
            raise NeuronkitError(
                f'"{self.target}" is the target, so it cannot be ignored or be the group.'
            )
        if self.weighting and not self.row_weight:
            raise NeuronkitError(
                f"{setting('weighting')} says what row weights mean. Name their column with "
                f"{setting('row_weight')}."
            )

    @property
    def not_inputs(self) -> list[str]:
        return [self.target, *self.ignore, *filter(None, [self.group, self.row_weight])]

    def ignored(self, table: Table) -> dict[str, str]:
        return dict.fromkeys(map(table.find, self.ignore), "ignored")

    def choose_target(
        self, table: Table, rows: IntArray | None = None, weights: FloatArray | None = None
    ) -> Target:
        """In a summary of a table, `rows` has the rows that each one stands for."""
        name = table.find(self.target)
        if self.regress:
            return NumberTarget(name)
        column = read_categories(table, name)
        n_rows, by_weight = (
            np.bincount(column.codes + 1, counts, len(column.names) + 1)[1:].tolist()
            for counts in (rows, rows if weights is None else weights)
        )
        if not self._has_target(self.categorical):
            refuse_slips(table, name, column, n_rows)
        labels = column_labels(name, column.names, n_rows)
        if len(labels) > 2 and self.positive is not None:
            raise NeuronkitError(
                f'A positive class needs a target with two classes, and "{name}" has '
                f"{listed(labels)}."
            )
        return class_target(name, labels, by_weight, self.positive)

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
    typed = infer_columns(labelled, roles.not_inputs, roles.categorical)
    dataset = with_inputs(dataset, labelled, typed, roles.ignored(table))
    dataset = dataset.weighted(dataset.weights, roles.weighting)
    group = table.find(roles.group) if roles.group else _repeated_identifier(labelled, typed)
    if group:
        dataset = replace(dataset, groups=group_numbers(labelled, group))
    rows = dataset if dataset.weighting == "counts" else replace(dataset, weights=None)
    facts = Facts(
        table.name,
        int(rows.row_weights.sum()),
        len(typed.columns),
        tuple(map(int, rows.class_weights())),
        dict(dataset.left_out),
        group,
        dataset.weighting if roles.row_weight else None,
    )
    return Prepared(dataset, facts, (*table.notes, *unanswered_notes(target.name, n_unanswered)))


def prepare_for(
    network: Structure, table: Table, target: Target, roles: Roles, weighting: Weighting | None
) -> tuple[Dataset, int]:
    """A table as a finished model reads it, and how many rows have no answer."""
    if not table.has(target.name):
        raise NeuronkitError(
            f'{table.name} has no column "{target.name}" with the true answers. Name it with '
            f"{setting('target')}.\n{table.suggest(target.name)}"
        )
    labelled, dataset, n_unanswered = labelled_rows(table, target, roles.row_weight)
    if dataset.weights is not None:
        # Whether this is a tally depends on all of its columns, not only on those of the model.
        others = set(labelled.names) - set(map(labelled.find, roles.not_inputs))
        cases = {name: read_categories(labelled, name) for name in others if not weighting}
        dataset = replace(dataset, data=cases).weighted(dataset.weights, weighting)
    groups = group_numbers(labelled, roles.group) if roles.group else None
    return replace(dataset, data=input_columns(network, labelled), groups=groups), n_unanswered


def input_columns(network: Structure, table: Table) -> Columns:
    """The columns that a model reads. One that reads none still learns the number of rows."""
    return model_columns(table, network.inputs.columns) or {"": np.zeros(table.n_rows)}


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
    dataset: Dataset, table: Table, typed: TypedColumns, ignored: Mapping[str, str]
) -> Dataset:
    require_inputs(table.name, len(typed.columns), typed.left_out)
    meanings = {name: _meaning(table, name, column) for name, column in typed.columns.items()}
    return replace(
        dataset, data=typed.columns, meanings=meanings, left_out={**ignored, **typed.left_out}
    )


def group_numbers(table: Table, name: str) -> IntArray:
    """A hash of each row's group, the same in any batch. A row that names none is its own group.

    Names compare as categories do. `NA` and `-` may be real names, so they count as such.
    """
    cells = table.cells(name).distinct()
    keys = [text if text.isdigit() else category_key(text) for text in cells.texts]
    blank = (MISSING - set(SOMETIMES_BLANK)) | set(map(category_key, table.missing))
    lone = np.array([key in blank for key in keys], bool)[cells.codes]
    numbers = _hashes(keys)[cells.codes]
    numbers[lone] = _hashes([f"\0{table.name}\0{row}" for row in table.row_numbers[lone].tolist()])
    return numbers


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


def _meaning(table: Table, name: str, column: FloatArray | Categories) -> ColumnSpec:
    return msgspec.structs.replace(spec_of(name, column[:1]), missing=tuple(table.missing))


def _hashes(keys: Sequence[str]) -> IntArray:
    digests = b"".join(
        blake2b(key.encode(errors="replace"), digest_size=8).digest() for key in keys
    )
    return np.frombuffer(digests, np.int64) % GROUP_NUMBERS


def _repeated_identifier(table: Table, typed: TypedColumns) -> str | None:
    """An identifier with repeats: validating without it would test on patients already seen."""
    sizes = {
        name: len(np.unique(group_numbers(table, name)))
        for name, reason in typed.left_out.items()
        if reason == IDENTIFIER
    }
    repeated = [name for name, size in sizes.items() if size < table.n_rows]
    return min(repeated, key=sizes.__getitem__, default=None)
