"""The main job: a raw table in, a validated model out."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Protocol

from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.network import Network
from neuronkit.core.readout import LabelValue
from neuronkit.data.dataset import Dataset, Weighting
from neuronkit.data.preparing import Facts, Roles, prepare
from neuronkit.evaluation.folds import copied_rows
from neuronkit.evaluation.leakage import leakage_warnings
from neuronkit.evaluation.predictions import predictions_of, tally
from neuronkit.evaluation.results import by_total, results_of
from neuronkit.evaluation.validation import (
    TURNED_OFF,
    Validation,
    cross_validate,
    shortfall_warnings,
)
from neuronkit.learn.cluster import Cluster, connected
from neuronkit.learn.registry import DEFAULT_MODELS, Fit, Learner, Status, find_learner, stage
from neuronkit.tables.frames import frame_table
from neuronkit.tables.reading import ReadOptions, Upload, read_batches, read_table, source_name
from neuronkit.tables.table import Table, join_tables
from neuronkit.workflow.fit_result import FitResult
from neuronkit.workflow.streaming.choosing import streaming_learner

# A streamed table goes to disk once it has shown this many cells.
STREAM_FROM_CELLS = 1_000_000


def fit_table(
    table: Any,
    target: str,
    *,
    model: str | None = None,
    positive: LabelValue | None = None,
    regress: bool = False,
    ignore: Sequence[str] = (),
    categorical: Sequence[str] = (),
    missing: Sequence[object] | Mapping[str, Any] = (),
    special: Mapping[str, Sequence[float]] | None = None,
    order: Mapping[str, Sequence[object] | None] | None = None,
    group: str | None = None,
    row_weight: str | None = None,
    weighting: Weighting | None = None,
    validate: bool = True,
    sizes: bool = False,
    seed: int = 0,
    stream: bool | None = None,
    scheduler: str | None = None,
    reading: ReadOptions | None = None,
    status: Status | None = None,
    **options: Any,
) -> FitResult:
    """Learn a model from a raw table, explain it and validate it, as `neuronkit fit` does.

    Parameters
    ----------
    table : path, pattern of parts, or data frame
        The rows, with text and blanks as they are.
    target : str
        The column to predict.
    model : str, optional
        A learner's name. By default "scorecard" for two classes, "perceptron" for more, and
        "mlp" for a number.
    positive : label, optional
        The class to catch. By default the larger number, a word for yes, or the rarer class.
    regress : bool
        Whether the target is a number to estimate.
    ignore, categorical : list of str
        Columns to leave out, and columns whose numbers are codes.
    missing : list, or dict of lists by column
        Other spellings of a blank, in every column or in the named ones.
    special : dict of lists by column, optional
        Numbers that are codes and no quantities. Each gets its own points.
    order : dict of lists by column, optional
        Categories from low to high. None stands for the order that their names show.
    group : str, optional
        A column, such as the patient, whose rows stay together in validation.
    row_weight : str, optional
        A column that says how much each row counts.
    weighting : {"counts", "sampling"}, optional
        Whether a row of weight 10 is ten cases, or one that stands for ten. By default it is ten
        cases only in a tally.
    validate : bool
        Whether to measure the model on held-out rows.
    sizes : bool
        Whether to validate a card at each size, too.
    seed : int
        For the folds and any shuffling.
    stream : bool, optional
        Whether to learn from disk. By default a large file is streamed if the model allows it.
    scheduler : str, optional
        The address of a Dask cluster.
    reading : ReadOptions, optional
        How to read a file that could be read in more than one way.
    status : callable, optional
        Called with the stage of the work and the share of it that is done.
    **options
        The model's own settings, named as its estimator's are.

    Returns
    -------
    FitResult
        Print it to see the model and its held-out results. Its `network` predicts.

    Examples
    --------
    >>> table = {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": [0, 0, 0, 1]}
    >>> fit_table(table, "y").network.predict({"a": 1, "b": 1})
    1
    """
    roles = Roles(
        target,
        positive,
        regress,
        ignore,
        categorical,
        group,
        row_weight,
        weighting,
        order or {},
        special or {},
    )
    if sizes and not validate:
        raise NeuronkitError(
            f"{setting('sizes')} compares held-out results, so leave out "
            f"{setting('validate', False)}."
        )
    reading = (reading or ReadOptions()).with_missing(missing)
    # A named model's options are checked before the long read.
    learner = find_learner(model).configured(options, seed) if model else None
    streaming = streaming_learner(table, roles, learner, stream, reading, options, seed)
    with ExitStack() as resources:
        cluster = None if scheduler is None else resources.enter_context(connected(scheduler))
        job = Job(roles, validate, sizes, seed, cluster, status)
        if streaming:
            rows = _streamed(table, reading, job, resources)
        else:
            rows = InMemory(as_table(table, reading), job)
        default = DEFAULT_MODELS[rows.sample.target.kind]
        return _fit(
            streaming or learner or find_learner(default).configured(options, seed), rows, job
        )


def as_table(source: Any, reading: ReadOptions) -> Table:
    if isinstance(source, Table):
        return source
    if isinstance(source, str | os.PathLike | Upload):
        return read_table(source, reading)
    return replace(frame_table(source), missing=reading.missing, decimal=reading.decimal)


@dataclass(frozen=True)
class Job:
    """What the user asks of a fit, apart from the model."""

    roles: Roles
    validate: bool
    sizes: bool
    seed: int
    cluster: Cluster | None
    status: Status | None


class TrainingRows(Protocol):
    """A prepared table, in memory or on disk. `sample` has all of its rows, or some at random."""

    facts: Facts
    notes: tuple[str, ...]
    sample: Dataset

    def learn(self, learner: Learner[Any]) -> Fit: ...

    def learned_from(self) -> Iterable[Dataset]: ...

    def validate(self, learner: Learner[Any], network: Network) -> Validation: ...


class InMemory:
    """Rows that are all learned from, and are validated by cross-validation."""

    def __init__(self, table: Table, job: Job) -> None:
        dataset, self.facts, self.notes = prepare(table, job.roles)
        if job.validate and dataset.groups is None:
            dataset = replace(dataset, groups=copied_rows(dataset))
        self.sample, self._job = dataset, job

    def learn(self, learner: Learner[Any]) -> Fit:
        cluster, progress = self._job.cluster, stage(self._job.status, "Learning")
        if cluster:
            return learner.learn_on(cluster, self.sample, progress)
        return learner.learn(self.sample, progress)

    def learned_from(self) -> Iterable[Dataset]:
        return [self.sample]

    def validate(self, learner: Learner[Any], network: Network) -> Validation:
        job = self._job
        found = cross_validate(
            learner, self.sample, job.seed, sizes=job.sizes, cluster=job.cluster, status=job.status
        )
        if not found.held_out or self.sample.groups is None:
            return found
        together = f'each "{self.facts.group}"' if self.facts.group else "copies of a row"
        return replace(found, method=f"{found.method}, {together} kept in one fold")


def _streamed(source: Any, reading: ReadOptions, job: Job, files: ExitStack) -> TrainingRows:
    """A table that turns out to be small stays in memory, as if it had been read whole."""
    from neuronkit.workflow.streaming.scattering import OnDisk

    if isinstance(source, str | os.PathLike | Upload):
        name, batches = source_name(source), read_batches(source, reading)
    else:
        table = as_table(source, reading)
        name, batches = table.name, iter([table])
    top: list[Table] = []
    for batch in batches:
        top.append(batch)
        if sum(one.n_rows for one in top) * len(batch.names) > STREAM_FROM_CELLS:
            return OnDisk(name, chain(_emptying(top), batches), job, files)
    return InMemory(join_tables(name, top), job)


def _emptying(batches: list[Table]) -> Iterator[Table]:
    while batches:
        yield batches.pop(0)


def _fit(learner: Learner[Any], rows: TrainingRows, job: Job) -> FitResult:
    target = rows.sample.target
    learner.require_target(target)
    if job.sizes:
        learner.by_size(rows.facts.columns)  # Refuses a model that has no sizes, before the work.
    fit = rows.learn(learner)
    network = fit.network
    training = tally(predictions_of(network, part) for part in rows.learned_from())
    skipped = Validation(not_validated=TURNED_OFF)
    validation = rows.validate(learner, network) if job.validate else skipped
    return FitResult(
        network=network,
        fit=fit,
        facts=rows.facts,
        training=results_of(training, target),
        totals=by_total(network, training),
        warnings=(
            *leakage_warnings(rows.sample),
            *learner.cautions(rows.sample, network),
            *shortfall_warnings(learner, validation.held_out),
        ),
        notes=(*rows.notes, *fit.notes),
        **vars(validation),
    )
