"""A table too large for memory, as random shards on disk with some rows held out."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from neuronkit.core.arrays import FloatArray
from neuronkit.core.columns import Categories
from neuronkit.core.naming import counted
from neuronkit.core.network import Network
from neuronkit.data.dataset import Dataset
from neuronkit.evaluation.folds import FOLDS, CopyDraw, too_few
from neuronkit.evaluation.predictions import tally
from neuronkit.evaluation.results import predictions_of, results_of
from neuronkit.evaluation.validation import TURNED_OFF, Validation
from neuronkit.learn import shards
from neuronkit.learn.registry import Fit, Learner, stage
from neuronkit.tables.scratch import Dealer, RowFile
from neuronkit.workflow.streaming.first_pass import FirstPass
from neuronkit.workflow.streaming.summaries import most_inputs

if TYPE_CHECKING:
    from neuronkit.workflow.fitting import Job

HELD_OUT_SHARE, MOST_MEASURED = 0.1, 200_000
# The MLP stops early by one shard, which should be no more than this part of the rows.
LEAST_SHARDS = 10
_SAMPLE_ROWS = 20_000
# On disk a row is floats: each column's number or code, and then these.
_ANSWER, _WEIGHT, _GROUP = _EXTRAS = range(-3, 0)


class OnDisk:
    """Shards to learn from, and held-out rows to validate on. `facts` counts the former."""

    def __init__(self, read: FirstPass, job: "Job", files: ExitStack) -> None:
        self._read, self._job, columns = read, job, read.template.columns()
        self._random = np.random.default_rng([job.seed, 1])
        self._shard_rows = max(1, shards.SHARD_CELLS // (most_inputs(columns) + len(_EXTRAS)))
        count = max(LEAST_SHARDS, -(-read.n_rows // self._shard_rows))
        width = len(columns) + len(_EXTRAS)
        own, self._held_out = (files.enter_context(RowFile(width)) for _ in range(2))
        # A tally's held-out cases may come back as rows of their own.
        most_rows = read.n_rows * (2 if read.template.weighting == "counts" else 1)
        self._dealer = Dealer(own, most_rows, count, self._random)
        self._n_held_out, self._held_cases = 0, np.zeros_like(read.cases)
        self._inputs, self.notes = read.summaries.inputs(read.stand_ins), tuple(read.notes)
        self._not_validated = self._why_not_validate() if job.validate else TURNED_OFF
        self.sample = self._unpacked(self._scatter())
        if not self._not_validated and (reason := self._why_unfair()):
            self._take_back(reason)
        self.facts = read.facts(read.cases - self._held_cases)

    def learn(self, learner: Learner[Any]) -> Fit:
        job = self._job
        plain = self._inputs.plain and len(self._inputs) == len(self._read.template.columns())

        def load(number: int) -> Dataset:
            rows = self._dealer.shard(number)
            order = np.random.default_rng([job.seed, 2, number]).permutation(len(rows))
            return self._unpacked(rows.take(order, axis=0), as_matrix=plain)

        sizes = [size for size in self._dealer.sizes if size]
        measured = shards.Shards.measured(sizes, load, self._inputs, stage(job.status, "Scaling"))
        return learner.learn_shards(measured, job.cluster, stage(job.status, "Learning"))

    def learned_from(self) -> Iterator[Dataset]:
        """As many random rows of the shards as are worth measuring."""
        for number in range(-(-MOST_MEASURED // self._dealer.sizes[0]))[: len(self._dealer.sizes)]:
            yield self._unpacked(self._dealer.shard(number))

    def validate(self, learner: Learner[Any], network: Network) -> Validation:
        if self._not_validated:
            return Validation(not_validated=self._not_validated)
        stage(self._job.status, "Validating")
        parts = (predictions_of(network, self._unpacked(rows)) for rows in self._held_out_rows())
        method = "random rows that the model did not learn from"
        if self._read.group:
            method += f', each "{self._read.group}" kept on one side'
        return Validation(results_of(tally(parts), self._read.target), method)

    def _unpacked(self, rows: FloatArray, as_matrix: bool = False) -> Dataset:
        template, cells = self._read.template, rows[:, :_ANSWER]
        data: Any = np.ascontiguousarray(cells if as_matrix else cells.T)
        if not as_matrix:
            data = {
                name: Categories(values.astype(np.int32), like.names)
                if isinstance(like, Categories)
                else values
                for (name, like), values in zip(template.columns().items(), data, strict=True)
            }
        return replace(
            template,
            data=data,
            answers=rows[:, _ANSWER].astype(np.intp if template.labels else np.float64),
            weights=rows[:, _WEIGHT].copy() if self._job.roles.row_weight else None,
            groups=rows[:, _GROUP].astype(np.int64) if self._read.group else None,
        )

    def _scatter(self) -> FloatArray:
        """Returns random rows, with a like number from each class so that a rare one is seen."""
        read = self._read
        share = min(HELD_OUT_SHARE, MOST_MEASURED / read.n_rows)
        sampled = min(_SAMPLE_ROWS, self._shard_rows) / len(read.cases)
        sample: list[FloatArray] = []
        waiting: list[FloatArray] = []
        draw = CopyDraw(next(read.datasets("Shuffling")), read.n_rows, self._random)
        for dataset in read.datasets("Shuffling", drain=True):
            rows, strata = _packed(dataset), dataset.target.strata(dataset.answers)
            cases = np.ones(len(rows)) if dataset.cases is None else dataset.cases
            drawn = self._random.random(len(rows)) * read.cases[strata] < sampled * cases
            sample.append(rows[drawn])
            if not self._not_validated:
                if read.census and dataset.groups is not None:
                    held = cases * read.census.held_out(dataset.groups, share)
                else:
                    held = draw.cases(dataset, share)
                self._held_cases += np.bincount(strata, held, len(read.cases)).astype(np.int64)
                self._hold_out(_with_cases(rows, held, dataset.cases is not None))
                rows = _with_cases(rows, cases - held, dataset.cases is not None)
            waiting.append(rows)
            # Dealing many rows at once keeps the writes large.
            if sum(part.size for part in waiting) > shards.SHARD_CELLS // 2:
                self._dealer.deal(np.concatenate(waiting))
                waiting = []
        if waiting:
            self._dealer.deal(np.concatenate(waiting))
        return np.concatenate(sample)

    def _hold_out(self, rows: FloatArray) -> None:
        self._held_out.write(self._n_held_out, rows)
        self._n_held_out += len(rows)

    def _held_out_rows(self) -> Iterator[FloatArray]:
        for start in range(0, self._n_held_out, self._shard_rows):
            yield self._held_out.read(start, min(self._shard_rows, self._n_held_out - start))

    def _take_back(self, reason: str) -> None:
        for rows in self._held_out_rows():
            self._dealer.deal(rows)
        self._not_validated, self._n_held_out, self._held_cases[:] = reason, 0, 0

    def _why_not_validate(self) -> str:
        read = self._read
        if read.census and read.census.n_groups < 2 * FOLDS:
            return f"the table has only {counted(read.census.n_groups, 'group')}"
        return too_few(read.target, read.cases, "row")

    def _why_unfair(self) -> str:
        """The draw can go wrong when a class is in few rows or groups."""
        target, held = self._read.target, self._held_cases
        if not self._n_held_out:
            return "no rows could be held out"
        if target.labels and np.count_nonzero(held) < 2:
            return "the rows to hold out were all of one class"
        if target.labels and (lost := held > 0.9 * self._read.cases).any():
            label = target.labels[int(lost.argmax())]
            return f"the rows to hold out were nearly all of those with {target.name} = {label}"
        return ""


def _with_cases(rows: FloatArray, cases: FloatArray, is_tally: bool) -> FloatArray:
    kept = rows[cases > 0]
    if is_tally:
        kept[:, _WEIGHT] = cases[cases > 0]
    return kept


def _packed(dataset: Dataset) -> FloatArray:
    columns = dataset.columns().values()
    cells = [column.codes if isinstance(column, Categories) else column for column in columns]
    groups = np.zeros(len(dataset)) if dataset.groups is None else dataset.groups
    extras = [dataset.answers, dataset.row_weights, groups]
    return np.ascontiguousarray(np.array([*cells, *extras], float).T)
