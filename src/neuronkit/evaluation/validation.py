"""Cross-validating all of learning: cuts, scaling and threshold are relearned in each fold."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from contextvars import copy_context
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import joblib
import numpy as np

from neuronkit.core.arrays import FloatArray
from neuronkit.core.columns import Categories
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.network import Network
from neuronkit.data.dataset import Dataset
from neuronkit.evaluation.evidence import Subgroups
from neuronkit.evaluation.folds import FOLDS, deal_folds, distinct_rows, why_not_validate
from neuronkit.evaluation.predictions import Predictions
from neuronkit.evaluation.results import (
    Comparison,
    Results,
    compare,
    paired,
    predictions_of,
    results_of,
    results_type,
)
from neuronkit.evaluation.splits import Splits
from neuronkit.explain.text import percent
from neuronkit.kernels.blas import one_blas_thread
from neuronkit.learn.cluster import Cluster, ClusterError
from neuronkit.learn.registry import Learner, Progress, Status, stage

# Each running fold holds a copy of its rows, so fewer run at once on a large table.
_CELLS_IN_FLIGHT = 200_000_000
_STEPS_PER_FOLD = 1000
# Enough rows to tell how much the folds' models disagree. Every model predicts each of them.
_PROBE_ROWS = 4000
TURNED_OFF = "it was turned off"


@dataclass(frozen=True)
class Validation:
    """What held-out rows showed. `FitResult` describes each field but `predictions`."""

    held_out: Results | None = None
    method: str = ""
    not_validated: str = ""
    chosen: dict[str, int] = field(default_factory=dict)
    folds: int = FOLDS
    split_column: str = ""
    sizes: dict[int, Results] = field(default_factory=dict)
    size_unit: str = "columns"
    simplicity: Comparison | None = None
    subgroups: dict[str, dict[str, Results]] = field(default_factory=dict)
    predictions: Predictions | None = None


class _FoldModel(NamedTuple):
    """`smooth` has the held-out rows' scores under the model that a card is measured against."""

    network: Network
    smooth: FloatArray | None


def cross_validate(
    learner: Learner[Any],
    dataset: Dataset,
    seed: int,
    *,
    splits: Splits | None = None,
    by: Mapping[str, Categories] | None = None,
    sizes: bool = False,
    cluster: Cluster | None = None,
    status: Status | None = None,
) -> Validation:
    """Stratified k-fold cross-validation (Stone, 1974), or else over a column's `splits`.

    `by` has columns to give results by. With `sizes`, it is repeated for each size.
    """
    tags, dataset = dict(by or {}), learner.in_population(dataset)
    if splits is None:
        if reason := why_not_validate(dataset):
            return Validation(not_validated=reason)
        dataset, folds, rows = deal_folds(dataset, seed)
        splits, tags = Splits(folds), {name: tag[rows] for name, tag in tags.items()}
    plan = splits
    if plan.names:
        tags = {plan.column: Categories(plan.folds, plan.names)} | tags
    learner, probe = learner.for_folds(), distinct_rows(dataset, _PROBE_ROWS)

    def validated(learner: Learner[Any], name: str) -> Validation:
        try:
            if cluster:
                models = cluster.surviving(lambda: _remote_models(learner, dataset, plan, cluster))
            else:
                models = _fold_models(learner, dataset, plan, stage(status, name))
            found = _measured(models, dataset, plan, probe)
        except ClusterError:
            raise
        except NeuronkitError as error:
            return Validation(not_validated=f"learning failed on one fold. {error}".rstrip("."))
        return found if learner.selects_columns else replace(found, chosen={})

    found = validated(learner, "Validating")
    if found.predictions is None:
        return found
    subgroups, rows = Subgroups(), np.concatenate([*map(plan.held_out, range(len(plan)))])
    subgroups.add({name: tag[rows] for name, tag in tags.items()}, found.predictions)
    found = replace(found, subgroups=subgroups.results(dataset.target))
    if not sizes:
        return found
    unit, sized = learner.by_size(len(dataset.columns()))
    by_size = {
        size: validated(one, f"Validating size {size}").held_out for size, one in sized.items()
    }
    # A small card may be unable to meet the user's constraints.
    return replace(found, sizes={size: one for size, one in by_size.items() if one}, size_unit=unit)


def shortfall_warnings(learner: Learner[Any], held_out: Results | None) -> tuple[str, ...]:
    """A card leaves a margin above a minimum, which is enough for at least four fits of five."""
    return tuple(
        f"Held-out {measure} is {percent(found.value)}, under the {wanted * 100:g}% that "
        "you asked for. A card's margin falls short in up to one fit of five. For a wider "
        f"one, raise {setting(f'min_{measure}')}."
        for measure, wanted in learner.minimums.items()
        if (found := getattr(held_out, measure, None)) and found.value < wanted - 1e-12
    )


def variance_inflation(networks: Sequence[Network], probe: Dataset) -> float:
    """How much more a cross-validated figure varies than its rows alone would make it.

    Each held-out row also trains the other folds' models, which makes the folds covary. That
    covariance is bounded by the learner's loss instability (Kumar and others, 2013; Bayle and
    others, 2020): the variance, over training sets, of a row's influence value. The folds' models
    give its delete-a-group jackknife estimate (Efron and Stein, 1981). It is a part of the plain
    variance too, so it can at most double it.
    """
    kind, made = results_type(probe.target), [predictions_of(one, probe) for one in networks]
    answered = np.all([one.answered for one in made], axis=0)
    made = [replace(one, answered=answered).usable() for one in made]
    figures = [kind.headline_of(one, kind.compared(one)) if len(one) else None for one in made]
    influence = [figure.influence for figure in figures if figure]
    if len(influence) < 2:
        return 1.0
    variance, mean = made[0].sample.variance, np.mean(influence, axis=0)
    plain = np.mean([variance(one) for one in influence])
    jackknife = (len(influence) - 1) * np.mean([variance(one - mean) for one in influence])
    return 1 + min(1.0, float(jackknife / plain)) if plain > 1e-24 else 1.0


def _measured(
    models: Sequence[_FoldModel], dataset: Dataset, splits: Splits, probe: Dataset
) -> Validation:
    target, networks = dataset.target, [model.network for model in models]
    parts = [
        predictions_of(network, dataset.take(splits.held_out(fold)))
        for fold, network in enumerate(networks)
    ]
    found = Predictions.joined(parts)
    # Going forward in time, no row trains the model of a fold that trained its own.
    inflation = 1.0 if splits.forward else variance_inflation(networks, probe)
    found = replace(
        found,
        sample=replace(found.sample, inflation=inflation),
        folds=np.repeat(np.arange(len(parts)), list(map(len, parts))),
    )
    simplicity, kind = None, results_type(target)
    if smooth := [model.smooth for model in models if model.smooth is not None]:
        rival = kind.compared_smooth(np.concatenate(smooth), found.truth)
        pairs = paired(found, kind.compared(found), rival)
        simplicity = compare(pairs, target, "a smooth model of all columns")
    chosen = Counter(name for network in networks for name in network.inputs.specs)
    return Validation(
        results_of(found, target),
        splits.method,
        chosen=dict(chosen.most_common()),
        folds=len(splits),
        split_column=splits.column,
        simplicity=simplicity,
        predictions=found,
    )


def _remote_models(
    learner: Learner[Any], dataset: Dataset, splits: Splits, cluster: Cluster
) -> list[_FoldModel]:
    cluster.threads()
    # joblib knows a scattered argument by its identity, and sends it only once.
    with joblib.parallel_config("dask", client=cluster.client, scatter=[dataset, splits]):
        models: list[_FoldModel] = joblib.Parallel(-1, batch_size=1, pre_dispatch="all")(
            joblib.delayed(_learn_without)(learner, dataset, splits, fold, None)
            for fold in range(len(splits))
        )
    return models


def _fold_models(
    learner: Learner[Any], dataset: Dataset, splits: Splits, progress: Progress | None
) -> list[_FoldModel]:
    done, running = [0] * len(splits), True

    def advance(fold: int, steps: int, total: int) -> None:
        if not running:
            raise KeyboardInterrupt  # Ends the folds that outlive an error or a Ctrl-C.
        done[fold] = _STEPS_PER_FOLD * steps // max(total, 1)
        if progress:
            progress(sum(done), _STEPS_PER_FOLD * len(splits))

    cells = len(dataset) * len(dataset.columns())
    threads = max(1, min(len(splits), joblib.cpu_count(), _CELLS_IN_FLIGHT // cells))
    # Each thread gets the caller's context, which holds the spelling of settings.
    jobs = [
        joblib.delayed(copy_context().run)(
            _learn_without, learner, dataset, splits, fold, partial(advance, fold)
        )
        for fold in range(len(splits))
    ]
    try:
        # Held throughout, or the first fold to finish would give the others their BLAS threads.
        with one_blas_thread() if threads > 1 else nullcontext():
            models: list[_FoldModel] = joblib.Parallel(threads, prefer="threads")(jobs)
    finally:
        running = False
    return models


def _learn_without(
    learner: Learner[Any], dataset: Dataset, splits: Splits, fold: int, progress: Progress | None
) -> _FoldModel:
    fit = learner.learn(dataset.take(splits.training(fold, dataset.groups)), progress)
    smooth = None
    if fit.reference:
        smooth = fit.reference(dataset.take(splits.held_out(fold)).columns())
    if progress:
        progress(1, 1)
    return _FoldModel(fit.network, smooth)
