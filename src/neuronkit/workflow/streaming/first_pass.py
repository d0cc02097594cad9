"""The one reading of a streamed table: its types, classes and groups, and a compact copy."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray
from neuronkit.core.columns import Categories, Column, TextColumn, blanks
from neuronkit.core.naming import category_key
from neuronkit.data.dataset import Dataset, Weighting
from neuronkit.data.people import (
    GROUP_NUMBERS,
    MOST_ROWS_EACH,
    People,
    are_long_numbers,
    find_people,
    group_numbers,
    likeliest_group,
)
from neuronkit.data.preparing import (
    Facts,
    Roles,
    require_inputs,
    require_rows,
    require_usable_rows,
    unanswered_notes,
    undeclared,
    unmatched_notes,
    unused_identifiers,
    usable_rows,
    with_typed,
)
from neuronkit.data.targets import (
    MAX_CLASSES,
    ClassTarget,
    EventTarget,
    NumberTarget,
    Target,
)
from neuronkit.evaluation.folds import FOLDS, row_hashes
from neuronkit.learn.registry import Status, stage
from neuronkit.tables.blanks import SOMETIMES_BLANK
from neuronkit.tables.cells import read_categories
from neuronkit.tables.inference import declared_for, unmatched_blanks, wanted_columns
from neuronkit.tables.meanings import Typed
from neuronkit.tables.scratch import Pile
from neuronkit.tables.screening import IDENTIFIER, lack_of_variety
from neuronkit.tables.storage import NumberCells, TextCells, polars_works
from neuronkit.tables.survey import CellCounts, Compact, Survey
from neuronkit.tables.table import Table
from neuronkit.workflow.streaming.summaries import Summaries

MOST_COUNTED = 1 << 17
_ENOUGH_GROUPS = 100
# About this many rows, picked by what they hold, tell whether they are a tally or are people's.
ROWS_EXAMINED = 20_000
# Such a code needs no tidying but for its letter case, and is no spelling of a blank.
_PLAIN_CODE = r"^[a-z0-9_-]*[0-9][a-z0-9_-]*$"


class Census:
    """The rows in each group or, of very many groups, in those with the lowest hashes."""

    def __init__(self) -> None:
        self._below, self.n_rows = GROUP_NUMBERS, 0
        self._hashes: IntArray = np.zeros(0, np.int64)
        self._sizes: IntArray = np.zeros(0, np.int64)

    def add(self, hashes: IntArray) -> None:
        self.n_rows += len(hashes)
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

    rows_so_far: int
    columns: dict[str, Compact]
    answers: Compact
    times: FloatArray | None
    weights: FloatArray | None
    groups: dict[str, IntArray]


class FirstPass:
    """`prepare` for a table that comes in batches. `datasets` then gives its usable rows.

    The classes are known only at the end, so until then an answer is the position of its cell
    among the target's different cells.
    """

    def __init__(
        self, source: str, batches: Iterable[Table], roles: Roles, pile: Pile, status: Status | None
    ) -> None:
        self.source, self._roles, self._pile, self._status = source, roles, pile, status
        self.notes: list[str] = []
        self._survey = Survey(roles.not_inputs, roles.declared)
        self._censuses: defaultdict[str, Census] = defaultdict(Census)
        self._classes = CellCounts(roles.target)
        # The usable rows, and their weight, with each different cell of the target.
        self._usable: FloatArray = np.zeros((2, 0))
        self._n_read = self._n_answered = self.n_rows = 0
        self._odd_weights: list[float] = []  # Each batch's largest, and one that is not whole.
        self._marking: list[str] = []
        self._look_again_at = 2 * MAX_CLASSES
        for batch in batches:
            self._add(batch)
            stage(status, f"Reading row {self._n_read:,}")
        require_rows(source, self._n_read)
        # The rows, and the weight, in each of the target's strata.
        self._strata = self._usable
        if not roles.regress:
            self._settle_classes()
        self.notes += unanswered_notes(self.target.name, self._n_read - self._n_answered)
        require_usable_rows(source, self.target.name, self.n_rows)
        self.notes += roles.order_notes(self._top, self.target)
        self.notes += unmatched_notes(self._top, self._unmatched)
        found = self._survey.finish(kept.columns for kept in pile)
        self._cells = {name: one.column for name, one in found.items() if isinstance(one, Typed)}
        weighting, people = self._weighting(), self._people()
        typed = self._survey.interpreted(weighting == "counts", people.identifiers)
        empty = Dataset({}, np.zeros(0), self.target, weighting=weighting)
        # Of its columns, only the types and the names of categories mean anything.
        self.template = with_typed(empty, source, typed)
        self.group = self._choose_group(people)
        self.census = self._censuses[self.group] if self.group else None
        self.cases = self._strata[int(weighting == "counts")].astype(np.int64)
        self.summaries = Summaries(self.template)
        for dataset in self.datasets("Checking the columns"):
            self.summaries.add(dataset)
        self._drop_constant_columns()

    def datasets(self, doing: str, drain: bool = False) -> Iterator[Dataset]:
        """Each batch. To `drain` them, from the last to the first, frees the disk as it goes."""
        progress, count = stage(self._status, doing), len(self._pile)
        batches = (self._pile.pop() for _ in range(count)) if drain else self._pile
        for done, kept in enumerate(batches, 1):
            data = {
                name: self._survey.column(header, cells, kept.columns[header])
                for name, cells in self.template.columns().items()
                for header in [self.template.meanings[name].header]
            }
            groups = self._groups(kept, self.group) if self.group else None
            if len(dataset := self._answered(kept, replace(self.template, data=data), groups)):
                yield dataset
            if progress:
                progress(done, count)

    def facts(self, cases: IntArray) -> Facts:
        """For learning from this many cases of each stratum."""
        template = self.template
        return Facts(
            self.source,
            int(cases.sum()),
            len(template.columns()),
            tuple(cases.tolist()) if template.labels else (),
            dict(template.left_out),
            self.group,
            template.weighting if self._roles.row_weight else None,
        )

    # While reading

    def _add(self, batch: Table) -> None:
        roles = self._roles
        if not self._n_read:
            self._top, self._unmatched = batch.take(np.arange(0)), list(batch.missing)
            self._target_name = name = batch.find(roles.target)
            self.target: Target = NumberTarget.of(batch, name) if roles.regress else NumberTarget()
            self._named_group = roles.group and batch.find(roles.group)
        self.notes += batch.notes
        self._n_read += batch.n_rows
        self._unmatched = unmatched_blanks(batch, self._unmatched)
        answers: Compact
        if roles.regress:
            answers, known = self.target.read(batch)
        else:
            answers = self._count_classes(batch)
            maybe_classes = TextColumn("", SOMETIMES_BLANK)
            known = read_categories(batch, self._target_name, maybe_classes).codes >= 0
        batch, rows, weights = usable_rows(batch, known, roles.row_weight)
        answers = answers[rows]
        self._n_answered += int(known.sum())
        if batch.n_rows and not self.n_rows:
            self._find_marking(batch, answers)
        self.n_rows += batch.n_rows
        strata = np.zeros(len(answers), np.intp) if roles.regress else answers
        size = max(1, len(self._classes))
        self._usable = np.pad(self._usable, [(0, 0), (0, size - self._usable.shape[1])])
        self._usable += [np.bincount(strata, by, size) for by in (None, weights)]
        if weights is not None:
            self._odd_weights += [*weights[weights % 1 > 0][:1], weights.max(initial=0)]
        columns = self._survey.add(batch, weights)
        if batch.n_rows:
            times = self._times(batch, roles.time) if roles.time else None
            groups = self._count_groups(batch)
            self._pile.push(_Kept(self.n_rows, columns, answers, times, weights, groups))

    def _times(self, batch: Table, name: str) -> FloatArray:
        """Which value is the event is not known yet, so every row is read as censored."""
        unknown = ClassTarget(("\u200b", "\u200b\u200b"), self._target_name, one_vs_rest=True)
        return -EventTarget(unknown, name, "seconds").read(batch)[0]

    def _find_marking(self, batch: Table, answers: Compact) -> None:
        """A column that is not kept can be the group only if the first rows show it."""
        roles = self._roles
        inputs = wanted_columns(batch, roles.not_inputs)
        inputs = undeclared(inputs, declared_for(batch, roles.declared))
        unused = unused_identifiers(batch, answers, list(roles.ignored(batch)))
        self._marking = [*unused, *find_people(batch, answers, inputs).identifiers]

    def _count_classes(self, batch: Table) -> IntArray:
        codes = self._classes.add(batch)
        if len(self._classes) > self._look_again_at:
            self._look_again_at *= 10
            self._choose_target(None)  # Refuses a column of measurements before reading on.
        return codes

    def _count_groups(self, batch: Table) -> dict[str, IntArray]:
        possible = dict.fromkeys([*self._survey.possible_identifiers, *self._marking])
        names = [self._named_group] if self._named_group else possible
        groups = {name: group_hashes(batch, name) for name in names}
        for name, numbers in groups.items():
            self._censuses[name].add(numbers)
        return groups

    def _choose_target(self, weights: FloatArray | None) -> Target:
        """From the target's different cells, with some rows of each if times go with them."""
        each, counts = np.arange(len(self._classes)), self._classes.counts
        if not self._roles.time:
            return self._roles.choose_target(self._classes.table(each), counts, weights)
        steps = 1 + counts // ROWS_EXAMINED
        parts = [np.array([each, 0 * each, 0 * each], np.float64)]
        for kept in self._pile:
            step = steps[kept.answers]
            own = step if kept.weights is None else step * kept.weights
            picked = np.arange(len(step)) % step == 0
            parts.append(np.array([kept.answers, kept.times, own])[:, picked])
        cells, times, stands_for = np.hstack(parts)
        outcomes = self._outcomes(cells.astype(np.intp), times)
        return self._roles.choose_target(outcomes, None, stands_for)

    def _outcomes(self, cells: IntArray, times: FloatArray) -> Table:
        table, name = self._classes.table(cells), self._top.find(str(self._roles.time))
        is_duration = self._top.cells(name).kind == "duration"
        own = NumberCells(times, "duration" if is_duration else "number")
        return replace(table, headers=(*table.headers, name), columns=[table.columns[0], own])

    # Once it is all read

    def _settle_classes(self) -> None:
        self.target = self._choose_target(self._usable[1])
        classes = self.target.flags if isinstance(self.target, EventTarget) else self.target
        cells = self._classes.table(np.arange(len(self._classes)))
        self._answer_of_cell, known = classes.read(cells)
        places, size = self._answer_of_cell + 1, len(classes.labels) + 1
        self._strata = np.array([np.bincount(places, by, size)[1:] for by in self._usable])
        self._n_answered = int(self._classes.counts[known].sum())
        self.n_rows = int(self._strata[0].sum())

    def _answered(self, kept: _Kept, like: Dataset, groups: IntArray | None = None) -> Dataset:
        dataset = replace(like, answers=kept.answers, weights=kept.weights, groups=groups)
        if self._roles.regress:
            return dataset
        answers = classes = self._answer_of_cell[kept.answers]
        if kept.times is not None:
            answers = self.target.read(self._outcomes(kept.answers, kept.times))[0]
        dataset = replace(dataset, answers=answers)
        return dataset.take(np.flatnonzero(classes >= 0)) if classes.min() < 0 else dataset

    def _uninterpreted(self) -> Iterator[Dataset]:
        for kept in self._pile:
            data = {
                name: self._survey.column(name, cells, kept.columns[name])
                for name, cells in self._cells.items()
            }
            yield self._answered(kept, Dataset(data, np.zeros(0), self.target))

    def _weighting(self) -> Weighting:
        """Rows are picked by their inputs, so that a tally's rows of one kind come together."""
        if not self._odd_weights:
            return "sampling"
        odd, given = np.array(self._odd_weights), self._roles.weighting
        Dataset({}, odd, self.target).weighted(odd, given)  # Refuses counts that are not whole.
        if given or (odd % 1).any():
            return given or "sampling"
        share, parts = ROWS_EXAMINED / self.n_rows, []
        for part in self._uninterpreted():
            kinds = row_hashes(replace(part, answers=np.zeros(len(part))))
            parts.append(part.take(np.flatnonzero(kinds / 2.0**64 < share)))
            if sum(map(len, parts)) > 10 * ROWS_EXAMINED:
                return "sampling"  # Some kind has very many rows.
        rows = Dataset.joined(parts)
        return rows.weighted(rows.weights).weighting

    def _people(self) -> People:
        """As in memory, a long column is judged by all the rows of some of its values."""
        names = undeclared(self._cells, self._survey.declared)
        stride = (self.n_rows // ROWS_EXAMINED) | 1
        picked: dict[str, list[Dataset]] = {
            name: []
            for name in names
            if np.ptp(np.nan_to_num(_numbers(self._cells[name]))) * MOST_ROWS_EACH >= self.n_rows
        }
        for part in self._uninterpreted() if picked else ():
            for name, parts in list(picked.items()):
                keys = _numbers(column := part.columns()[name])
                # Other columns matter for text, and for numbers by which the rows are listed.
                needs_traits = isinstance(column, Categories) or (np.diff(keys) >= 0).all()
                own = part if needs_traits else replace(part, data={name: column})
                parts.append(own.take(np.flatnonzero(np.fmod(keys, stride) == stride // 2)))
                if (keys - np.floor(keys) > 0).any() or sum(map(len, parts)) > 10 * ROWS_EXAMINED:
                    del picked[name]
        people = People([], [])
        for name, parts in picked.items():
            rows = Dataset.joined(parts)
            columns = {one: own for one, own in rows.columns().items() if one in names}
            if not (isinstance(values := columns[name], Categories) or are_long_numbers(values)):
                columns[name] = values // stride  # A count of the rows still is one.
            cells = list(map(_as_cells, columns.values()))
            table = Table("", tuple(columns), cells, np.arange(len(rows)))
            found = find_people(table, rows.answers, list(columns), alone=len(names) > 1)
            for all_found, these in zip(people, found, strict=True):
                all_found.extend({name} & set(these))
        return people

    def _groups(self, kept: _Kept, name: str) -> IntArray:
        if name not in self._cells:
            return kept.groups[name]
        column = self._survey.column(name, self._cells[name], kept.columns[name])
        lone = kept.rows_so_far - np.arange(len(column)) - 0.5  # A blank is a group of its own.
        values = np.where(blanks(column), lone, _numbers(column))
        return (row_hashes(Dataset({}, values, self.target)) >> 11).astype(np.int64)

    def _choose_group(self, people: People) -> str | None:
        if self._named_group:
            return self._named_group
        for name in (*people.identifiers, *people.markers):
            self._censuses[name] = census = Census()
            for kept in self._pile:
                census.add(self._groups(kept, name))
        left_out = [name for name, why in self.template.left_out.items() if why == IDENTIFIER]
        identifiers = [*left_out, *(name for name in self._marking if name not in self._cells)]
        for names in (identifiers, people.markers):
            if repeated := [name for name in names if self._censuses[name].has_repeats]:
                sizes = {name: self._censuses[name].n_groups for name in repeated}
                return likeliest_group(sizes, self.n_rows)
        return None

    def _drop_constant_columns(self) -> None:
        stand_ins, template = self.summaries.stand_ins(), self.template
        lacking = {name: why for name, one in stand_ins.items() if (why := lack_of_variety(one))}
        left_out = {**self._roles.ignored(self._top), **template.left_out, **lacking}
        varied = {name: one for name, one in template.columns().items() if name not in lacking}
        require_inputs(self.source, len(varied), left_out)
        self.template = replace(template, data=varied, left_out=left_out)
        self.stand_ins = replace(self.template, data={name: stand_ins[name] for name in varied})


def emptying(batches: list[Table]) -> Iterator[Table]:
    """Batches that were read ahead, each freed once it has been used."""
    while batches:
        yield batches.pop(0)


def _numbers(column: Column) -> FloatArray:
    return column.codes.astype(np.float64) if isinstance(column, Categories) else column


def _as_cells(column: Column) -> NumberCells | TextCells:
    if not isinstance(column, Categories):
        return NumberCells(column)
    return TextCells(column.codes + 1, ("", *column.names)).take(np.arange(len(column)))


def group_hashes(batch: Table, name: str) -> IntArray:
    """As `group_numbers`, which would take longer over ten million codes than all else does."""
    if not polars_works():
        return group_numbers(batch, name)
    texts = batch.cells(name).to_series().cast(str).str.strip_chars().str.to_lowercase()
    texts = texts.str.strip_suffix(".0")
    is_blank = texts.is_in([category_key(text) for text in batch.blanks_of(name)])
    odd = (is_blank | ~texts.str.contains(_PLAIN_CODE)).fill_null(True).to_numpy()
    hashes: IntArray = (texts.hash().to_numpy() % GROUP_NUMBERS).astype(np.int64)
    if odd.any():
        hashes[odd] = group_numbers(batch.only(name).take(odd), name)
    return hashes
