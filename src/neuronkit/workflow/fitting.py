"""The main job: a raw table in, a validated model out."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Protocol

from neuronkit.core.columns import Categories
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.network import Network
from neuronkit.core.readout import LabelValue
from neuronkit.data.dataset import Dataset, Weighting
from neuronkit.data.follow_up import Horizons
from neuronkit.data.preparing import Facts, Roles, prepare, require_inputs
from neuronkit.data.targets import Target
from neuronkit.evaluation.evidence import Collector, read_tags, require_subgroups
from neuronkit.evaluation.folds import copied_rows, is_truth_table
from neuronkit.evaluation.leakage import leakage_warnings
from neuronkit.evaluation.results import results_of
from neuronkit.evaluation.splits import Splits, splits_by
from neuronkit.evaluation.validation import (
    TURNED_OFF,
    Validation,
    cross_validate,
    shortfall_warnings,
)
from neuronkit.learn.cluster import Cluster, connected
from neuronkit.learn.registry import DEFAULT_MODELS, Fit, Learner, Status, find_learner, stage
from neuronkit.tables.frames import frame_table
from neuronkit.tables.reading import ReadOptions, Upload, read_ahead, read_table, source_name
from neuronkit.tables.scratch import Pile
from neuronkit.tables.table import Table, join_tables
from neuronkit.workflow.fit_result import TRUTH_TABLE, EventsPerParameter, FitResult
from neuronkit.workflow.streaming.choosing import rows_in_memory, should_stream


def fit_table(
    table: Any,
    target: str,
    *,
    model: str | None = None,
    positive: LabelValue | None = None,
    regress: bool = False,
    time: str | None = None,
    horizons: Horizons = None,
    ignore: Sequence[str] = (),
    categorical: Sequence[str] = (),
    missing: Sequence[object] | Mapping[str, Any] = (),
    special: Mapping[str, Sequence[float]] | None = None,
    order: Mapping[str, Sequence[object] | None] | None = None,
    group: str | None = None,
    row_weight: str | None = None,
    weighting: Weighting | None = None,
    validate: bool = True,
    split_by: str | None = None,
    by: str | Sequence[str] = (),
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
        A learner's name. By default "scorecard" for two classes or ordered ones, "perceptron"
        for other classes, and "mlp" for a number.
    positive : label, optional
        The class to catch. By default the larger number, a word for yes, or the rarer class.
    regress : bool
        Whether the target is a number to estimate.
    time : str, optional
        A column of follow-up times. The target then says whether each ended in the event, which
        is `positive`, or was censored.
    horizons : list of float or timedelta, optional
        The times to give the risk by, in that column's unit. By default up to three round ones.
    ignore, categorical : list of str
        Columns to leave out, and columns whose numbers are codes.
    missing : list, or dict of lists by column
        Other spellings of a blank, in every column or in the named ones.
    special : dict of lists by column, optional
        Numbers that are codes and no quantities. Each gets its own points.
    order : dict of lists by column, optional
        Categories from low to high, of inputs or of the target. None stands for the order that
        their names show.
    group : str, optional
        A column, such as the patient, whose rows stay together in validation.
    row_weight : str, optional
        A column that says how much each row counts.
    weighting : {"counts", "sampling"}, optional
        Whether a row of weight 10 is ten cases, or one that stands for ten. By default it is ten
        cases only in a tally.
    validate : bool
        Whether to measure the model on held-out rows.
    split_by : str, optional
        A column that decides what is held out, and is no input. Earlier dates predict later ones;
        sites are each left out in turn.
    by : str or list of str
        Columns whose subgroups each get held-out results of their own.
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
        time,
        horizons,
    )
    for name, given in {"sizes": sizes, "split_by": split_by, "by": by}.items():
        if given and not validate:
            raise NeuronkitError(
                f"{setting(name)} compares held-out results, so leave out "
                f"{setting('validate', False)}."
            )
    if split_by or by:
        if stream:
            raise NeuronkitError(
                f"{setting('split_by' if split_by else 'by')} needs the table in memory. Leave out "
                f"{setting('stream', True)}, or measure the fitted model with evaluate."
            )
        stream = False
    reading = (reading or ReadOptions()).with_missing(missing)
    # A named model's options are checked before the long read.
    learner = find_learner(model).configured(options, seed) if model else None
    likely = learner or _implied_by(options, roles, seed)
    streaming = should_stream(table, likely, stream)

    if named := likely if stream else learner:
        roles = replace(roles, keeps_order="multiclass" not in named.targets)

    def chosen(target: Target) -> Learner[Any]:
        return named or find_learner(DEFAULT_MODELS[target.kind]).configured(options, seed)

    with ExitStack() as resources:
        cluster = None if scheduler is None else resources.enter_context(connected(scheduler))
        job = Job(roles, validate, sizes, seed, cluster, status, split_by, by)
        if streaming:
            rows = _streamed(table, reading, job, resources, likely, chosen)
        else:
            rows = InMemory(as_table(table, reading), job)
        return _fit(chosen(rows.sample.target), rows, job)


def _implied_by(options: Mapping[str, Any], roles: Roles, seed: int) -> Learner[Any] | None:
    """The default model for a number or for many classes, if the options are its own."""
    if not (options or roles.regress):
        return None
    default = find_learner(DEFAULT_MODELS["number" if roles.regress else "multiclass"])
    if not roles.regress and options.keys() <= find_learner(DEFAULT_MODELS["binary"]).options():
        return None
    return default.configured(options, seed) if options.keys() <= default.options() else None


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
    split_by: str | None = None
    by: str | Sequence[str] = ()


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

    _by: Mapping[str, Categories] = {}
    _splits: Splits | None = None

    def __init__(self, table: Table, job: Job) -> None:
        dataset, self.facts, self.notes = prepare(table, job.roles)
        self._keep(dataset, job)
        self._by = read_tags(table, dataset.target, job.roles, job.by)
        require_subgroups(self._by, dataset)
        self._splits = self._split(table, table.find(job.split_by)) if job.split_by else None

    def _keep(self, dataset: Dataset, job: Job) -> None:
        if job.validate and dataset.groups is None:
            dataset = replace(dataset, groups=copied_rows(dataset))
        self.sample, self._job = dataset, job

    def _split(self, table: Table, name: str) -> Splits:
        """A new site or a later date is what the model is tested on, so it cannot be an input."""
        dataset, roles = self.sample, self._job.roles
        if name in map(table.find, filter(None, [roles.target, roles.time])):
            raise NeuronkitError(f'"{name}" is the target, so it cannot be {setting("split_by")}.')
        inputs = {other: one for other, one in dataset.columns().items() if other != name}
        left_out = {**dataset.left_out, name: "splits the rows for validation"}
        require_inputs(table.name, len(inputs), left_out)
        self.sample = replace(dataset, data=inputs, left_out=left_out)
        self.facts = replace(self.facts, columns=len(inputs), left_out=left_out)
        column = read_tags(table, dataset.target, roles, name)[name]
        return splits_by(dataset, name, column, name in map(table.find, roles.categorical))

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
            learner,
            self.sample,
            job.seed,
            splits=self._splits,
            by=self._by,
            sizes=job.sizes,
            cluster=job.cluster,
            status=job.status,
        )
        if (
            not found.held_out
            or self.sample.groups is None
            or self.facts.group == found.split_column
        ):
            return found
        together = f'each "{self.facts.group}"' if self.facts.group else "copies of a row"
        where = "on one side" if self._splits else "in one fold"
        return replace(found, method=f"{found.method}, {together} kept {where}")


def _streamed(
    source: Any,
    reading: ReadOptions,
    job: Job,
    files: ExitStack,
    likely: Learner[Any] | None,
    chosen: Callable[[Target], Learner[Any]],
) -> TrainingRows:
    """A table that turns out to be small stays in memory, as if it had been read whole."""
    from neuronkit.workflow.streaming.first_pass import FirstPass, emptying
    from neuronkit.workflow.streaming.sampling import Sampled
    from neuronkit.workflow.streaming.scattering import OnDisk

    if isinstance(source, str | os.PathLike | Upload):
        name, batches = source_name(source), read_ahead(source, reading)
    else:
        table = as_table(source, reading)
        name, batches = table.name, iter([table])
    top: list[Table] = []
    for batch in batches:
        top.append(batch)
        if sum(one.n_rows for one in top) > rows_in_memory(likely, len(batch.names)):
            pile = files.enter_context(Pile())
            read = FirstPass(name, chain(emptying(top), batches), job.roles, pile, job.status)
            return Sampled(read, job) if chosen(read.target).samples else OnDisk(read, job, files)
    return InMemory(join_tables(name, top), job)


def _fit(learner: Learner[Any], rows: TrainingRows, job: Job) -> FitResult:
    target = rows.sample.target
    learner.require_target(target)
    if job.sizes:
        learner.by_size(rows.facts.columns)  # Refuses a model that has no sizes, before the work.
    fit = rows.learn(learner)
    collector = Collector(fit.network, target)
    factors = learner.in_population(rows.sample).class_factors
    for part in rows.learned_from():
        collector.add(replace(part, class_factors=factors))
    network, found = collector.census.with_shares(fit.network), collector.predictions()
    training = results_of(found, target)
    if exhaustive := not (job.split_by or job.by) and is_truth_table(rows.sample):
        validation, training = Validation(not_validated=TRUTH_TABLE), training.exhaustive()
    elif job.validate:
        validation = rows.validate(learner, network)
    else:
        validation = Validation(not_validated=TURNED_OFF)
    return FitResult(
        network=network,
        fit=replace(fit, network=network),
        facts=rows.facts,
        training=training,
        reweighted=learner.in_population(rows.sample).class_factors is not None,
        events_per_parameter=EventsPerParameter.of(network, rows.facts, rows.sample, training),
        warnings=(
            *(() if exhaustive else leakage_warnings(rows.sample)),
            *learner.cautions(rows.sample, network),
            *shortfall_warnings(learner, validation.held_out),
        ),
        notes=(*rows.notes, *fit.notes),
        **({} if exhaustive else collector.evidence(network, found, validation.predictions)),
        **{name: value for name, value in vars(validation).items() if name != "predictions"},
    )
