"""From a table that was read once to random shards on disk, with some rows held out."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace

import numpy as np

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.core.columns import Categories, Column
from neuronkit.core.naming import counted
from neuronkit.learn.examples import Examples, Progress
from neuronkit.tables.scratch import Dealer, RowFile
from neuronkit.workflow.folds import FOLDS, why_not_validate
from neuronkit.workflow.streaming import shards
from neuronkit.workflow.streaming.first_pass import FirstPass
from neuronkit.workflow.streaming.groups import HASHES, Hashes
from neuronkit.workflow.streaming.shards import Shards
from neuronkit.workflow.streaming.summaries import Summaries, most_inputs
from neuronkit.workflow.task import Facts, Task, require_inputs
from neuronkit.workflow.validation import TURNED_OFF

HELD_OUT_SHARE, MOST_JUDGED = 0.1, 200_000
# The MLP stops early by one shard, which should be no more than this part of the rows.
LEAST_SHARDS = 10
_SAMPLE_ROWS = 20_000


@dataclass(frozen=True)
class Layout:
    """Examples as rows of floats: each column's number or code, the answer, weight and group."""

    read: FirstPass

    @property
    def width(self) -> int:
        return len(self.read.columns) + 3

    def packed(self, examples: Examples, groups: Hashes) -> FloatArray:
        columns = examples.columns().values()
        cells = [column.codes if isinstance(column, Categories) else column for column in columns]
        weights = np.ones(len(examples)) if examples.weights is None else examples.weights
        return np.ascontiguousarray(np.array([*cells, examples.answers, weights, groups], float).T)

    def examples(self, rows: FloatArray, as_matrix: bool = False) -> Examples:
        read = self.read
        answers = rows[:, -3].astype(np.intp if read.labels else np.float64)
        weights = rows[:, -2].copy() if read.weighted else None
        data = np.ascontiguousarray(rows[:, :-3]) if as_matrix else self._columns(rows)
        return Examples(data, answers, read.labels, read.target, weights)

    def groups(self, rows: FloatArray) -> IntArray | None:
        return rows[:, -1].astype(np.int64) if self.read.group else None

    def _columns(self, rows: FloatArray) -> dict[str, Column]:
        by_column = np.ascontiguousarray(rows[:, :-3].T)
        return {
            name: Categories(cells.astype(np.int32), like.names)
            if isinstance(like, Categories)
            else cells
            for (name, like), cells in zip(self.read.columns.items(), by_column, strict=True)
        }


def fits_in_a_shard(read: FirstPass) -> bool:
    return read.n_rows * most_inputs(read.columns) <= shards.SHARD_CELLS or read.n_rows < 100


def gathered(read: FirstPass) -> Task:
    """A table that turned out to be small, as if it had been read whole."""
    layout, summaries = Layout(read), Summaries(read.columns)
    rows = np.concatenate([layout.packed(*batch) for batch in read.drain()][::-1])
    examples, groups = layout.examples(rows), layout.groups(rows)
    summaries.add(examples.columns())
    inputs, left_out = summaries.inputs()
    facts = _facts(read, len(inputs.columns), left_out)
    examples = replace(examples, data={name: examples.columns()[name] for name in inputs.specs})
    if groups is not None:
        groups = np.unique(groups, return_inverse=True)[1]
    return Task(examples, groups, facts, tuple(read.notes))


class Scattered:
    """Shards to learn from, and rows to judge by.

    `facts` counts the rows in the shards. Without held-out rows, `not_validated` says why.
    """

    def __init__(
        self,
        read: FirstPass,
        files: ExitStack,
        validate: bool,
        seed: int,
        progress: Progress | None,
    ) -> None:
        self._read, self._layout, self._seed = read, Layout(read), seed
        self._random = np.random.default_rng([seed, 1])
        self._shard_rows = max(1, shards.SHARD_CELLS // (most_inputs(read.columns) + 3))
        count = max(LEAST_SHARDS, -(-read.n_rows // self._shard_rows))
        own, self._held_out = (files.enter_context(RowFile(self._layout.width)) for _ in range(2))
        self._dealer = Dealer(own, read.n_rows, count, self._random)
        self._n_held_out, self._held_by_class = 0, np.zeros_like(read.class_rows)
        self.not_validated = self._why_not_validate() if validate else TURNED_OFF
        summaries = Summaries(read.columns)
        self._sample = self._scatter(summaries, progress)
        if not self.not_validated and (reason := self._why_unfair()):
            self._take_back(reason)
        self.inputs, left_out = summaries.inputs()
        self.facts = replace(
            _facts(read, len(self.inputs.columns), left_out),
            rows=read.n_rows - self._n_held_out,
            class_rows=tuple((read.class_rows - self._held_by_class).tolist()),
        )

    def sample(self) -> Examples:
        """Random rows, with a like number from each class so that a rare one is seen."""
        examples = self._layout.examples(self._sample)
        return replace(
            examples, data={name: examples.columns()[name] for name in self.inputs.specs}
        )

    def shards(self, progress: Progress | None) -> Shards:
        plain = self.inputs.plain and len(self.inputs) == len(self._read.columns)

        def load(number: int) -> Examples:
            rows = self._dealer.shard(number)
            order = np.random.default_rng([self._seed, 2, number]).permutation(len(rows))
            return self._layout.examples(rows.take(order, axis=0), as_matrix=plain)

        sizes = [size for size in self._dealer.sizes if size]
        return Shards.measured(sizes, load, self.inputs, progress)

    def held_out(self) -> Iterator[tuple[Examples, IntArray | None]]:
        return map(self._with_groups, self._held_out_rows())

    def learned_from(self) -> Iterator[tuple[Examples, IntArray | None]]:
        """As many random rows of the shards as are worth judging."""
        for number in range(-(-MOST_JUDGED // self._dealer.sizes[0]))[: len(self._dealer.sizes)]:
            yield self._with_groups(self._dealer.shard(number))

    def _with_groups(self, rows: FloatArray) -> tuple[Examples, IntArray | None]:
        return self._layout.examples(rows), self._layout.groups(rows)

    def _scatter(self, summaries: Summaries, progress: Progress | None) -> FloatArray:
        read, n_batches = self._read, self._read.n_batches
        share = min(HELD_OUT_SHARE, MOST_JUDGED / read.n_rows)
        sampled = min(_SAMPLE_ROWS, self._shard_rows) / max(1, len(read.labels))
        sample: list[FloatArray] = []
        waiting: list[FloatArray] = []
        for examples, groups in read.drain():
            summaries.add(examples.columns())
            rows = self._layout.packed(examples, groups)
            alike = read.class_rows[examples.answers] if read.labels else read.n_rows
            sample.append(rows[self._random.random(len(rows)) * alike < sampled])
            if not self.not_validated:
                held = groups < share * HASHES
                if read.census:
                    held = read.census.held_out(groups, share)
                self._hold_out(rows[held])
                rows = rows[~held]
            waiting.append(rows)
            # Dealing many rows at once keeps the writes large.
            if sum(part.size for part in waiting) > shards.SHARD_CELLS // 2:
                self._dealer.deal(np.concatenate(waiting))
                waiting = []
            if progress:
                progress(n_batches - read.n_batches, n_batches)
        if waiting:
            self._dealer.deal(np.concatenate(waiting))
        return np.concatenate(sample)

    def _hold_out(self, rows: FloatArray) -> None:
        self._held_out.write(self._n_held_out, rows)
        self._n_held_out += len(rows)
        if n_classes := len(self._read.labels):
            self._held_by_class += np.bincount(rows[:, -3].astype(np.intp), minlength=n_classes)

    def _held_out_rows(self) -> Iterator[FloatArray]:
        for start in range(0, self._n_held_out, self._shard_rows):
            yield self._held_out.read(start, min(self._shard_rows, self._n_held_out - start))

    def _take_back(self, reason: str) -> None:
        for rows in self._held_out_rows():
            self._dealer.deal(rows)
        self.not_validated, self._n_held_out, self._held_by_class[:] = reason, 0, 0

    def _why_not_validate(self) -> str:
        read = self._read
        if read.census and read.census.n_groups < 2 * FOLDS:
            return f"the table has only {counted(read.census.n_groups, 'group')}"
        if not read.labels:
            return ""
        answers = np.arange(len(read.labels)).repeat(read.class_rows.clip(max=FOLDS))
        return why_not_validate(Examples({}, answers, read.labels, read.target), None) or ""

    def _why_unfair(self) -> str:
        """The draw can go wrong when a class is in few rows or groups."""
        read, held = self._read, self._held_by_class
        if not self._n_held_out:
            return "no rows could be held out"
        if read.labels and np.count_nonzero(held) < 2:
            return "the rows to hold out were all of one class"
        if (lost := held > 0.9 * read.class_rows).any():
            label = read.labels[int(lost.argmax())]
            return f"the rows to hold out were nearly all of those with {read.target} = {label}"
        return ""


def _facts(read: FirstPass, n_columns: int, lacking_variety: dict[str, str]) -> Facts:
    left_out = read.left_out | lacking_variety
    require_inputs(read.source, n_columns, left_out)
    class_rows = tuple(read.class_rows.tolist())
    return Facts(
        read.source, read.n_rows, n_columns, class_rows, read.ignored | left_out, read.group
    )
