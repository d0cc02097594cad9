"""The main job: a raw table in, a validated model out."""

import os
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import msgspec

from neuronkit.core.arrays import IntArray
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.inputs import Inputs
from neuronkit.core.naming import text_key
from neuronkit.core.network import CARDS, Network
from neuronkit.core.readout import LabelValue
from neuronkit.explain.predictions import Classified
from neuronkit.explain.results import Results, by_total
from neuronkit.tables.frames import frame_table
from neuronkit.tables.options import ReadOptions
from neuronkit.tables.reading import Upload, read_batches, read_table, source_name
from neuronkit.tables.table import Table
from neuronkit.workflow.fit_result import FitResult
from neuronkit.workflow.folds import FOLDS, copied_rows, deal_folds, why_not_validate
from neuronkit.workflow.learners import Fit, Learner, choose_learner
from neuronkit.workflow.stages import Status, stage
from neuronkit.workflow.streaming.choosing import keeps_order, streamed_model
from neuronkit.workflow.streaming.cluster import Cluster, ClusterError, connected
from neuronkit.workflow.task import Roles, Task, prepare
from neuronkit.workflow.validation import (
    TURNED_OFF,
    cross_validate,
    giveaway_warnings,
    judge,
    results_of,
    shortfall_warnings,
)

MOST_SIZES = 8
# A checklist's search finds its list early and spends the rest on a proof, which no fold needs.
_LEAST_FOLD_WORK = 1e8


def fit_table(
    table: Any,
    target: str,
    *,
    model: str | None = None,
    positive: LabelValue | None = None,
    regress: bool = False,
    ignore: Sequence[str] = (),
    categorical: Sequence[str] = (),
    group: str | None = None,
    row_weight: str | None = None,
    validate: bool = True,
    sizes: bool = False,
    seed: int = 0,
    stream: bool | None = None,
    scheduler: str | None = None,
    reading: ReadOptions | None = None,
    status: Status | None = None,
    **options: Any,
) -> FitResult:
    """What `neuronkit fit` does, for a path or a data frame. `options` go to the model.

    Print the result to see the model and its held-out results; `result.network` predicts.
    A perceptron or an MLP streams a large file unless `stream` says otherwise. `scheduler` is
    the address of a Dask cluster.
    """
    lists = [[names] if isinstance(names, str) else names for names in (ignore, categorical)]
    roles = Roles(target, positive, regress, lists[0], lists[1], group, row_weight)
    if sizes and not validate:
        raise NeuronkitError("--sizes compares held-out results, so leave out --no-validate.")
    reading = reading or ReadOptions()
    streamed = streamed_model(table, roles, model, stream, reading, options)

    def learner_for(n_classes: int) -> Learner:
        learner = choose_learner(streamed or model, n_classes, options, seed)
        if sizes and learner.model not in CARDS:
            raise NeuronkitError("Only a scorecard or a checklist has sizes to compare.")
        return learner

    with nullcontext() if scheduler is None else connected(scheduler) as cluster:
        if streamed:
            from neuronkit.workflow.streaming.fitting import fit_stream

            # Once the model is named, its options can be checked before the long read.
            found = fit_stream(
                *_as_batches(table, reading),
                roles,
                learner_for(0 if regress else 2),
                validate=validate,
                seed=seed,
                cluster=cluster,
                status=status,
            )
        else:
            found = prepare(as_table(table, reading), roles)
        if isinstance(found, Task):
            task = found
            if validate and task.groups is None:
                task = replace(task, groups=copied_rows(task.examples))
            learner = _without_left_out(learner_for(len(task.examples.labels)), task)
            found = _fitted(task, learner, None if keeps_order(options) else cluster, status)
            skipped = why_not_validate(task.examples, task.groups) if validate else TURNED_OFF
            if skipped:
                found = replace(found, not_validated=skipped)
            else:
                folds = deal_folds(task.examples, task.groups, seed)
                found = _validated(found, learner, task, folds, sizes, cluster, status)
    missing = table.missing if isinstance(table, Table) else reading.missing
    return replace(found, network=with_missing(found.network, missing))


def as_table(source: Any, reading: ReadOptions) -> Table:
    if isinstance(source, Table):
        return source
    if isinstance(source, str | os.PathLike | Upload):
        return read_table(source, reading)
    return replace(frame_table(source), missing=reading.missing, decimal=reading.decimal)


def with_missing(network: Network, missing: tuple[str, ...]) -> Network:
    """Store the user's own spellings of a blank, so that prediction reads them as training did."""
    if not missing:
        return network
    inputs = network.inputs
    columns = [msgspec.structs.replace(column, missing=tuple(missing)) for column in inputs.columns]
    return replace(network, inputs=Inputs(columns, inputs.features, inputs.order))


def _as_batches(source: Any, reading: ReadOptions) -> tuple[str, Iterable[Table]]:
    if isinstance(source, str | os.PathLike | Upload):
        return source_name(source), read_batches(source, reading)
    table = as_table(source, reading)
    return table.name, [table]


def _without_left_out(learner: Learner, task: Task) -> Learner:
    """A card's controls may name a column that the learner will never see."""
    if learner.model not in CARDS:
        return learner
    controls, left_out = learner.settings.controls, task.facts.left_out
    gone = {text_key(name): name for name in left_out}
    for name in task.examples.columns():
        gone.pop(text_key(name), None)
    for wanted in (*controls.required, *controls.directions, *controls.cuts):
        if name := gone.get(text_key(wanted), ""):
            raise NeuronkitError(
                f'The card cannot use "{name}": it is left out ({left_out[name]}).'
            )
    forbidden = tuple(name for name in controls.forbidden if text_key(name) not in gone)
    controls = replace(controls, forbidden=forbidden)
    return learner.with_settings(controls=controls)


def _fitted(
    task: Task, learner: Learner, cluster: Cluster | None, status: Status | None
) -> FitResult:
    examples, progress = task.examples, stage(status, "Learning")
    fit: Fit
    if cluster and learner.model == "perceptron":
        from neuronkit.workflow.streaming.mixing import learn_by_mixing

        fit = learn_by_mixing(examples, learner.settings, cluster, progress)
    else:
        fit = learner(examples, progress)
    found = judge(fit.network, examples, task.groups)
    return FitResult(
        network=fit.network,
        fit=fit,
        facts=task.facts,
        training=results_of(found, examples.labels),
        totals=by_total(fit.network, found)
        if isinstance(found, Classified) and learner.model in CARDS
        else (),
        warnings=giveaway_warnings(examples),
        notes=(*task.notes, *fit.notes),
    )


def _validated(
    result: FitResult,
    learner: Learner,
    task: Task,
    folds: IntArray,
    sizes: bool,
    cluster: Cluster | None,
    status: Status | None,
) -> FitResult:
    if getattr(learner.settings, "runners_up", 0):
        learner = learner.with_settings(runners_up=0)
    if learner.model == "checklist":
        limit = learner.settings.work_limit
        limit = min(limit, max(limit / 30, _LEAST_FOLD_WORK))
        learner = learner.with_settings(work_limit=limit)
    try:
        progress = stage(status, "Validating")
        validation = cross_validate(learner, task.examples, task.groups, folds, progress, cluster)
    except ClusterError:
        raise
    except NeuronkitError as error:
        return replace(result, not_validated=f"learning failed on one fold. {error}".rstrip("."))
    method = f"{FOLDS}-fold cross-validation of the whole procedure"
    if task.facts.group:
        method += f', each "{task.facts.group}" kept in one fold'
    elif task.groups is not None:
        method += ", copies of a row kept in one fold"
    return replace(
        result,
        held_out=validation.results,
        method=method,
        warnings=result.warnings + shortfall_warnings(learner, validation.results),
        chosen=validation.chosen if learner.model in CARDS else {},
        sizes=_by_size(learner, task, folds, cluster, status) if sizes else {},
        size_unit="items" if getattr(learner.settings, "max_items", None) else "columns",
    )


def _by_size(
    learner: Learner, task: Task, folds: IntArray, cluster: Cluster | None, status: Status | None
) -> dict[int, Results]:
    limit = "max_items" if learner.settings.max_items else "max_columns"
    smallest = max(1, len(learner.settings.controls.required))
    largest = learner.settings.max_items or min(
        task.facts.columns, max(MOST_SIZES, learner.settings.max_columns or 0)
    )
    results = {}
    for size in range(smallest, largest + 1):
        sized = learner.with_settings(**{limit: size})
        progress = stage(status, f"Validating size {size}")
        try:
            results[size] = cross_validate(
                sized, task.examples, task.groups, folds, progress, cluster
            ).results
        except ClusterError:
            raise
        except NeuronkitError:
            continue  # A card this small cannot meet the user's constraints.
    return results
