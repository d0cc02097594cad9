"""The one reading of a streamed table: its types, classes and groups, and a compact copy."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray
from neuronkit.core.columns import TextColumn
from neuronkit.data.dataset import Dataset
from neuronkit.data.people import GROUP_NUMBERS, find_people, group_numbers, likeliest_group
from neuronkit.data.preparing import (
    Roles,
    require_rows,
    require_usable_rows,
    unanswered_notes,
    undeclared,
    unmatched_notes,
    unused_identifiers,
    usable_rows,
    with_typed,
)
from neuronkit.data.targets import MAX_CLASSES, NumberTarget, Target
from neuronkit.evaluation.folds import FOLDS
from neuronkit.learn.registry import Status, stage
from neuronkit.tables.blanks import SOMETIMES_BLANK
from neuronkit.tables.cells import read_categories
from neuronkit.tables.inference import declared_for, unmatched_blanks, wanted_columns
from neuronkit.tables.scratch import Pile
from neuronkit.tables.screening import IDENTIFIER
from neuronkit.tables.survey import CellCounts, Compact, Survey
from neuronkit.tables.table import Table

MOST_COUNTED = 1 << 17
_ENOUGH_GROUPS = 100


class Census:
    """The rows in each group or, of very many groups, in those with the lowest hashes."""

    def __init__(self) -> None:
        self._below = GROUP_NUMBERS
        self._hashes: IntArray = np.zeros(0, np.int64)
        self._sizes: IntArray = np.zeros(0, np.int64)

    def add(self, hashes: IntArray) -> None:
        new = hashes[hashes < self._below]
        found, places = np.unique(np.append(self._hashes, new), return_inverse=True)
        sizes = np.bincount(places, np.append(self._sizes, np.ones(len(new)))).astype(np.int64)
        if len(found) > MOST_COUNTED:
            self._below = int(found[MOST_COUNTED])
        self._hashes, self._sizes = found[:MOST_COUNTED], sizes[:MOST_COUNTED]

    @property
    def n_groups(self) -> int:
        return len(self._hashes) * GROUP_NUMBERS // self._below

    @property
    def has_repeats(self) -> bool:
        return bool((self._sizes > 1).any())

    def held_out(self, hashes: IntArray, share: float) -> BoolArray:
        """Whole groups with about this share of the rows, and enough of them to judge by."""
        if self._below < GROUP_NUMBERS:
            return hashes < share * GROUP_NUMBERS
        small = self._sizes <= self._sizes.sum() / FOLDS
        running = self._sizes[small].cumsum()
        enough = min(_ENOUGH_GROUPS, max(2, self.n_groups // FOLDS))
        count = max(enough, int(np.searchsorted(running, share * self._sizes.sum())))
        return np.isin(hashes, self._hashes[small][:count])


@dataclass(frozen=True)
class _Kept:
    """A batch on the pile."""

    columns: dict[str, Compact]
    answers: Compact
    weights: FloatArray | None
    groups: dict[str, IntArray]


class FirstPass:
    """`prepare` for a table that comes in batches. `drain` then gives its usable rows, once.

    The classes are known only at the end, so until then an answer is the position of its cell
    among the target's different cells.
    """

    def __init__(
        self, source: str, batches: Iterable[Table], roles: Roles, pile: Pile, status: Status | None
    ) -> None:
        self.source, self._roles, self._pile = source, roles, pile
        self.notes: list[str] = []
        self._survey = Survey(roles.not_inputs, roles.declared)
        self._censuses: defaultdict[str, Census] = defaultdict(Census)
        self._classes = CellCounts(roles.target)
        # The usable rows, and their weight, with each different cell of the target.
        self._usable: FloatArray = np.zeros((2, 0))
        self._n_read = self._n_answered = self.n_rows = 0
        self._people: list[str] = []
        self._marking: list[str] = []
        self._look_again_at = 2 * MAX_CLASSES
        for batch in batches:
            self._add(batch)
            stage(status, f"Reading row {self._n_read:,}")
        require_rows(source, self._n_read)
        self.target: Target = NumberTarget(self._target_name)
        self.class_rows: IntArray = np.zeros(0, np.int64)
        if not roles.regress:
            self._settle_classes()
        self.notes += unanswered_notes(self.target.name, self._n_read - self._n_answered)
        require_usable_rows(source, self.target.name, self.n_rows)
        typed = self._survey.finish()
        for name in self._people:
            typed.leave_out(name, IDENTIFIER)
        self.notes += unmatched_notes(self._top, self._unmatched)
        empty = Dataset({}, np.zeros(0), self.target, weighting=roles.weighting or "sampling")
        # Of its columns, only the types and the names of categories mean anything.
        self.template = with_typed(empty, source, typed)
        typed.left_out.update(roles.ignored(self._top))
        self.group = self._choose_group()
        self.census = self._censuses[self.group] if self.group else None

    @property
    def n_batches(self) -> int:
        return len(self._pile)

    def drain(self) -> Iterator[Dataset]:
        """Each batch, from the last to the first."""
        while len(self._pile):
            kept = self._pile.pop()
            dataset = replace(
                self.template,
                data=self._survey.typed(kept.columns),
                answers=self._answer_of_cell[kept.answers] if self.target.labels else kept.answers,
                weights=kept.weights,
                groups=kept.groups.get(self.group),
            )
            if self.target.labels and dataset.answers.min() < 0:
                dataset = dataset.take(np.flatnonzero(dataset.answers >= 0))
            if len(dataset):
                yield dataset

    def _add(self, batch: Table) -> None:
        roles = self._roles
        if not self._n_read:
            self._top, self._unmatched = batch.take(np.arange(0)), list(batch.missing)
            self._target_name = batch.find(roles.target)
            self._named_group = roles.group and batch.find(roles.group)
        self.notes += batch.notes
        self._n_read += batch.n_rows
        self._unmatched = unmatched_blanks(batch, self._unmatched)
        answers: Compact
        if roles.regress:
            answers, known = NumberTarget(self._target_name).read(batch)
        else:
            answers = self._count_classes(batch)
            known = (
                read_categories(batch, self._target_name, TextColumn("", SOMETIMES_BLANK)).codes
                >= 0
            )
        batch, rows, weights = usable_rows(batch, known, roles.row_weight)
        answers = answers[rows]
        self._n_answered += int(known.sum())
        if batch.n_rows and not self.n_rows:
            self._find_people(batch, answers)
        self.n_rows += batch.n_rows
        if not roles.regress:
            self._usable += [np.bincount(answers, by, len(self._classes)) for by in (None, weights)]
        columns = self._survey.add(batch)
        if batch.n_rows:
            self._pile.push(_Kept(columns, answers, weights, self._count_groups(batch)))

    def _find_people(self, batch: Table, answers: Compact) -> None:
        """Their groups must be counted from the start, so the first rows have to tell."""
        roles = self._roles
        inputs = wanted_columns(batch, roles.not_inputs)
        inputs = undeclared(inputs, declared_for(batch, roles.declared))
        self._people, markers = find_people(batch, answers, inputs)
        unused = unused_identifiers(batch, answers, list(roles.ignored(batch)))
        self._marking = [*unused, *self._people, *markers]

    def _count_classes(self, batch: Table) -> IntArray:
        codes = self._classes.add(batch)
        new = len(self._classes) - self._usable.shape[1]
        self._usable = np.pad(self._usable, [(0, 0), (0, new)])
        if len(self._classes) > self._look_again_at:
            self._look_again_at *= 10
            self._choose_target()  # Refuses a column of measurements before reading on.
        return codes

    def _count_groups(self, batch: Table) -> dict[str, IntArray]:
        possible = dict.fromkeys([*self._survey.possible_identifiers, *self._marking])
        names = [self._named_group] if self._named_group else possible
        groups = {name: group_numbers(batch, name) for name in names}
        for name, numbers in groups.items():
            self._censuses[name].add(numbers)
        return groups

    def _choose_target(self) -> tuple[Target, Table]:
        """With a table of the target's different cells, from which it was chosen."""
        cells = self._classes.miniature().take(np.arange(len(self._classes)))
        cells = replace(cells, headers=(self._target_name,))
        return self._roles.choose_target(cells, self._classes.counts, self._usable[1]), cells

    def _settle_classes(self) -> None:
        self.target, cells = self._choose_target()
        self._answer_of_cell, known = self.target.read(cells)
        rows = np.bincount(self._answer_of_cell + 1, self._usable[0], len(self.target.labels) + 1)
        self.class_rows = rows[1:].astype(np.int64)
        self._n_answered = int(self._classes.counts[known].sum())
        self.n_rows = int(self.class_rows.sum())

    def _choose_group(self) -> str | None:
        repeated = {
            name: census.n_groups
            for name, census in self._censuses.items()
            if census.has_repeats
            and (name in self._marking or self.template.left_out.get(name) == IDENTIFIER)
        }
        return self._named_group or likeliest_group(repeated, self.n_rows)
