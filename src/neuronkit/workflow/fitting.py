"""The main job: a raw table in, a validated model out."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import msgspec

from neuronkit.core.arrays import IntArray
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.inputs import Inputs
from neuronkit.core.network import CARDS, Network
from neuronkit.core.readout import LabelValue
from neuronkit.explain.numbers import percent
from neuronkit.explain.predictions import Classified
from neuronkit.explain.results import Results, by_total, class_results, number_results
from neuronkit.learn.examples import Progress
from neuronkit.tables.frames import frame_table
from neuronkit.tables.options import ReadOptions
from neuronkit.tables.reading import Upload, read_table
from neuronkit.tables.table import Table
from neuronkit.workflow.fit_result import FitResult
from neuronkit.workflow.folds import FOLDS, deal_folds, why_not_validate
from neuronkit.workflow.giveaways import giveaways
from neuronkit.workflow.learners import Learner, choose_learner
from neuronkit.workflow.task import Roles, Task, prepare
from neuronkit.workflow.validation import cross_validate, judge

# Called with the stage of the work and the share of it that is done. It may raise, to cancel.
Status: TypeAlias = Callable[[str, float], None]
MOST_SIZES = 8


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
    reading: ReadOptions | None = None,
    status: Status | None = None,
    **options: Any,
) -> FitResult:
    """What `neuronkit fit` does, for a path or a data frame. `options` go to the model.

    Print the result to see the model and its held-out results; `result.network` predicts.
    """
    lists = [[names] if isinstance(names, str) else names for names in (ignore, categorical)]
    roles = Roles(target, positive, regress, lists[0], lists[1], group, row_weight)
    opened = as_table(table, reading or ReadOptions())
    missing, task = opened.missing, prepare(opened, roles)
    del opened  # Its text can be larger than the typed columns.
    learner = choose_learner(model, len(task.examples.labels), options, seed)
    if sizes and learner.model not in CARDS:
        raise NeuronkitError("Only a scorecard or a checklist has sizes to compare.")
    fit = learner(task.examples, stage(status, "Learning"))
    found = judge(fit.network, task.examples, task.groups)
    result = FitResult(
        network=with_missing(fit.network, missing),
        fit=fit,
        facts=task.facts,
        training=class_results(found, task.examples.labels)
        if isinstance(found, Classified)
        else number_results(found),
        totals=by_total(fit.network, found)
        if isinstance(found, Classified) and learner.model in CARDS
        else (),
        warnings=tuple(_giveaway_warnings(task)),
        notes=(*task.notes, *fit.notes),
    )
    if skipped := why_not_validate(task.examples, task.groups) if validate else "it was turned off":
        return replace(result, not_validated=skipped)
    return _validated(
        result, learner, task, deal_folds(task.examples, task.groups, seed), sizes, status
    )


def as_table(source: Any, reading: ReadOptions) -> Table:
    if isinstance(source, Table):
        return source
    if isinstance(source, str | os.PathLike | Upload):
        return read_table(source, reading)
    return replace(frame_table(source), missing=reading.missing, decimal=reading.decimal)


def stage(status: Status | None, name: str) -> Progress | None:
    """A learner's progress, passed on as one stage of the work."""
    if status is None:
        return None
    status(name, 0.0)
    return lambda done, total: status(name, done / max(total, 1))


def with_missing(network: Network, missing: tuple[str, ...]) -> Network:
    """Store the user's own spellings of a blank, so that prediction reads them as training did."""
    if not missing:
        return network
    inputs = network.inputs
    columns = [msgspec.structs.replace(column, missing=tuple(missing)) for column in inputs.columns]
    return replace(network, inputs=Inputs(columns, inputs.features, inputs.order))


def _validated(
    result: FitResult,
    learner: Learner,
    task: Task,
    folds: IntArray,
    sizes: bool,
    status: Status | None,
) -> FitResult:
    if getattr(learner.settings, "runners_up", 0):
        learner = replace(learner, settings=replace(learner.settings, runners_up=0))
    try:
        progress = stage(status, "Validating")
        validation = cross_validate(learner, task.examples, task.groups, folds, progress)
    except NeuronkitError as error:
        return replace(result, not_validated=f"learning failed on one fold. {error}".rstrip("."))
    method = f"{FOLDS}-fold cross-validation of the whole procedure"
    if task.facts.group:
        method += f', each "{task.facts.group}" kept in one fold'
    return replace(
        result,
        held_out=validation.results,
        method=method,
        chosen=validation.chosen if learner.model in CARDS else {},
        sizes=_by_size(learner, task, folds, status) if sizes else {},
    )


def _by_size(
    learner: Learner, task: Task, folds: IntArray, status: Status | None
) -> dict[int, Results]:
    limit = "max_items" if learner.settings.max_items else "max_columns"
    smallest = max(1, len(learner.settings.controls.required))
    largest = learner.settings.max_items or min(
        task.facts.columns, max(MOST_SIZES, learner.settings.max_columns or 0)
    )
    results = {}
    for size in range(smallest, largest + 1):
        sized = replace(learner, settings=replace(learner.settings, **{limit: size}))
        progress = stage(status, f"Validating size {size}")
        try:
            results[size] = cross_validate(
                sized, task.examples, task.groups, folds, progress
            ).results
        except NeuronkitError:
            continue  # A card this small cannot meet the user's constraints.
    return results


def _giveaway_warnings(task: Task) -> list[str]:
    measure = "gets {} of the rows right" if task.examples.labels else "explains {} of the variance"
    return [
        f'"{name}" all but gives the answer away: alone, it {measure.format(percent(share))}. '
        "If it is not known before the outcome, leave it out with --ignore."
        for name, share in giveaways(task.examples).items()
    ]
