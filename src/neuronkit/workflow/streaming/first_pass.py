"""The one reading of a streamed table: its types, classes and groups, and a compact copy."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.core.columns import Categories
from neuronkit.core.readout import LabelValue
from neuronkit.learn.examples import Examples
from neuronkit.tables.blanks import SOMETIMES_BLANK
from neuronkit.tables.cells import read_categories, read_numbers
from neuronkit.tables.scratch import Pile
from neuronkit.tables.screening import IDENTIFIER
from neuronkit.tables.survey import CellCounts, Compact, Survey
from neuronkit.tables.table import Table
from neuronkit.workflow.streaming.groups import Census, Hashes, group_hashes, lone_hashes
from neuronkit.workflow.targets import MAX_CLASSES, read_answers, read_row_weights
from neuronkit.workflow.task import (
    Roles,
    require_inputs,
    require_rows,
    require_usable_rows,
    unanswered_notes,
)


@dataclass(frozen=True)
class _Kept:
    """A batch on the pile."""

    columns: dict[str, Compact]
    answers: Compact
    weights: FloatArray | None
    groups: dict[str, Hashes]


class FirstPass:
    """Reads all the batches. `drain` then gives their usable rows, typed, once."""

    def __init__(
        self, source: str, batches: Iterable[Table], roles: Roles, pile: Pile, seed: int
    ) -> None:
        self.source, self.target = source, roles.target
        self.notes: list[str] = []
        self._roles, self._pile, self._seed = roles, pile, seed
        self._random = np.random.default_rng([seed, 0])
        self._survey = Survey(roles.not_inputs, roles.categorical)
        self._censuses: defaultdict[str, Census] = defaultdict(Census)
        self._classes = CellCounts(roles.target)
        self._n_read = self._n_answered = self.n_rows = 0
        self._usable_by_cell: IntArray = np.zeros(0, np.int64)
        self._look_again_at = 2 * MAX_CLASSES
        for batch in batches:
            self._add(batch)
        require_rows(source, self._n_read)
        self.labels: tuple[LabelValue, ...] = ()
        self.class_rows: IntArray = np.zeros(0, np.int64)
        if not roles.regress:
            self._settle_classes()
        self.notes += unanswered_notes(self.target, self._n_read - self._n_answered)
        require_usable_rows(source, self.target, self.n_rows)
        typed = self._survey.finish()
        self.columns, self.left_out = typed.columns, typed.left_out
        require_inputs(source, len(self.columns), self.left_out)
        self.group = self._choose_group()
        self.census = self._censuses[self.group] if self.group else None
        self.weighted = roles.row_weight is not None

    @property
    def n_batches(self) -> int:
        return len(self._pile)

    def drain(self) -> Iterator[tuple[Examples, Hashes]]:
        """Each batch with its rows' groups, from the last batch to the first."""
        while len(self._pile):
            kept = self._pile.pop()
            answers = self._answer_of_cell[kept.answers] if self.labels else kept.answers
            columns = self._survey.typed(kept.columns)
            examples = Examples(columns, answers, self.labels, self.target, kept.weights)
            groups = kept.groups.get(self.group)
            if groups is None:
                groups = lone_hashes(len(answers), self._random)
            if self.labels and answers.min() < 0:
                rows = np.flatnonzero(answers >= 0)
                examples, groups = examples.take(rows), groups[rows]
            if len(examples):
                yield examples, groups

    def _add(self, batch: Table) -> None:
        roles = self._roles
        if not self._n_read:
            self.target = batch.find(roles.target)
            self.ignored = roles.ignored(batch)
            self._named_group = roles.group and batch.find(roles.group)
        self.notes += batch.notes
        self._n_read += batch.n_rows
        weights = read_row_weights(batch, roles.row_weight)
        answers: Compact
        if roles.regress:
            answers = read_numbers(batch, self.target)
            known = ~np.isnan(answers)
        else:
            answers = self._count_classes(batch)
            known = read_categories(batch, self.target, SOMETIMES_BLANK).codes >= 0
        usable = known & (weights > 0)
        if not usable.all():
            batch, answers, weights = batch.take(usable), answers[usable], weights[usable]
        self._n_answered += int(known.sum())
        self.n_rows += batch.n_rows
        if not roles.regress:
            earlier = self._usable_by_cell
            self._usable_by_cell = np.bincount(answers, minlength=len(self._classes))
            self._usable_by_cell[: len(earlier)] += earlier
        columns = self._survey.add(batch)
        if batch.n_rows:
            kept = _Kept(columns, answers, weights, self._count_groups(batch))
            self._pile.push(kept if roles.row_weight else replace(kept, weights=None))

    def _count_classes(self, batch: Table) -> IntArray:
        codes = self._classes.add(batch)
        if len(self._classes) > self._look_again_at:
            self._look_again_at *= 10
            self._choose_labels()  # Refuses a column of measurements before reading on.
        return codes

    def _count_groups(self, batch: Table) -> dict[str, Hashes]:
        names = [self._named_group] if self._named_group else self._survey.possible_identifiers
        groups = {name: group_hashes(batch, name, self._seed, self._random) for name in names}
        for name, hashes in groups.items():
            self._censuses[name].add(hashes)
        return groups

    def _miniature(self) -> Table:
        return replace(self._classes.miniature(), headers=(self.target,))

    def _choose_labels(self) -> tuple[LabelValue, ...]:
        miniature = self._miniature()
        column: Categories = read_categories(miniature, self.target)[: len(self._classes)]
        counts = np.bincount(column.codes + 1, self._classes.counts, len(column.names) + 1)[1:]
        return self._roles.labels(miniature, column, counts.tolist())

    def _settle_classes(self) -> None:
        self.labels, miniature = self._choose_labels(), self._miniature()
        answers = read_answers(miniature, self.target, self.labels)[: len(self._classes)]
        totals = np.bincount(answers + 1, self._usable_by_cell, len(self.labels) + 1)
        self._answer_of_cell, self.class_rows = answers, totals[1:].astype(np.int64)
        self._n_answered = int(self._classes.counts[answers >= 0].sum())
        self.n_rows = int(self.class_rows.sum())

    def _choose_group(self) -> str | None:
        """The user's, or else the identifier that repeats most."""
        repeated = {
            name: census.n_groups
            for name, census in self._censuses.items()
            if self.left_out.get(name) == IDENTIFIER and census.has_repeats
        }
        return self._named_group or min(repeated, key=repeated.__getitem__, default=None)
