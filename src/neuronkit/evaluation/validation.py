"""Cross-validating all of learning: cuts, scaling and threshold are relearned in each fold."""

from collections import Counter
from contextlib import nullcontext
from contextvars import copy_context
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import joblib
import numpy as np

from neuronkit.core.arrays import IntArray
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.network import Network
from neuronkit.data.dataset import Dataset
from neuronkit.evaluation.folds import FOLDS, deal_folds, why_not_validate
from neuronkit.evaluation.predictions import predictions_of
from neuronkit.evaluation.results import Results, results_over_folds
from neuronkit.explain.text import percent
from neuronkit.kernels.blas import one_blas_thread
from neuronkit.learn.cluster import Cluster, ClusterError
from neuronkit.learn.registry import Learner, Progress, Status, stage

# Each running fold holds a copy of its rows, so fewer run at once on a large table.
_CELLS_IN_FLIGHT = 200_000_000
_STEPS_PER_FOLD = 1000
TURNED_OFF = "it was turned off"


@dataclass(frozen=True)
class Validation:
    """`held_out` was measured by `method`; if it is None, `not_validated` says why.

    `chosen` counts the folds whose model used each column, the most used first. `sizes` has the
    results with the model limited to each number of `size_unit`.
    """

    held_out: Results | None = None
    method: str = ""
    not_validated: str = ""
    chosen: dict[str, int] = field(default_factory=dict)
    sizes: dict[int, Results] = field(default_factory=dict)
    size_unit: str = "columns"


def cross_validate(
    learner: Learner[Any],
    dataset: Dataset,
    seed: int,
    *,
    sizes: bool = False,
    cluster: Cluster | None = None,
    status: Status | None = None,
) -> Validation:
    """Stratified k-fold cross-validation (Stone, 1974), and with `sizes`, again for each size."""
    if reason := why_not_validate(dataset):
        return Validation(not_validated=reason)
    dataset, folds = deal_folds(dataset, seed)
    learner = learner.for_folds()

    def validated(learner: Learner[Any], name: str) -> Validation:
        try:
            return _over_folds(learner, dataset, folds, cluster, stage(status, name))
        except ClusterError:
            raise
        except NeuronkitError as error:
            return Validation(not_validated=f"learning failed on one fold. {error}".rstrip("."))

    found = validated(learner, "Validating")
    if not (sizes and found.held_out):
        return found
    unit, sized = learner.by_size(len(dataset.columns()))
    by_size = {size: validated(one, f"Validating size {size}") for size, one in sized.items()}
    # A small card may be unable to meet the user's constraints.
    results = {size: one.held_out for size, one in by_size.items() if one.held_out}
    return replace(found, sizes=results, size_unit=unit)


def shortfall_warnings(learner: Learner[Any], held_out: Results | None) -> tuple[str, ...]:
    """A card leaves a margin above a minimum, which is enough for at least four fits of five."""
    return tuple(
        f"Held-out {measure} is {percent(found.value)}, under the {wanted * 100:g}% that "
        "you asked for. A card's margin falls short in up to one fit of five. For a wider "
        f"one, raise {setting(f'min_{measure}')}."
        for measure, wanted in learner.minimums.items()
        if (found := getattr(held_out, measure, None)) and found.value < wanted - 1e-12
    )


def _over_folds(
    learner: Learner[Any],
    dataset: Dataset,
    folds: IntArray,
    cluster: Cluster | None,
    progress: Progress | None,
) -> Validation:
    if cluster:
        networks = cluster.surviving(lambda: _remote_networks(learner, dataset, folds, cluster))
    else:
        networks = _fold_networks(learner, dataset, folds, progress)
    parts = [
        predictions_of(network, dataset.take(np.flatnonzero(folds == fold)))
        for fold, network in enumerate(networks)
    ]
    chosen = Counter(name for network in networks for name in network.inputs.specs)
    return Validation(
        results_over_folds(parts, dataset.target),
        f"{FOLDS}-fold cross-validation of the whole procedure",
        chosen=dict(chosen.most_common()) if learner.selects_columns else {},
    )


def _remote_networks(
    learner: Learner[Any], dataset: Dataset, folds: IntArray, cluster: Cluster
) -> list[Network]:
    cluster.threads()
    # joblib knows a scattered argument by its identity, and sends it only once.
    with joblib.parallel_config("dask", client=cluster.client, scatter=[dataset, folds]):
        networks: list[Network] = joblib.Parallel(-1, batch_size=1, pre_dispatch="all")(
            joblib.delayed(_learn_without)(learner, dataset, folds, fold, None)
            for fold in range(FOLDS)
        )
    return networks


def _fold_networks(
    learner: Learner[Any], dataset: Dataset, folds: IntArray, progress: Progress | None
) -> list[Network]:
    done, running = [0] * FOLDS, True

    def advance(fold: int, steps: int, total: int) -> None:
        if not running:
            raise KeyboardInterrupt  # Ends the folds that outlive an error or a Ctrl-C.
        done[fold] = _STEPS_PER_FOLD * steps // max(total, 1)
        if progress:
            progress(sum(done), _STEPS_PER_FOLD * FOLDS)

    cells = len(dataset) * len(dataset.columns())
    threads = max(1, min(FOLDS, joblib.cpu_count(), _CELLS_IN_FLIGHT // cells))
    # Each thread gets the caller's context, which holds the spelling of settings.
    jobs = [
        joblib.delayed(copy_context().run)(
            _learn_without, learner, dataset, folds, fold, partial(advance, fold)
        )
        for fold in range(FOLDS)
    ]
    try:
        # Held throughout, or the first fold to finish would give the others their BLAS threads.
        with one_blas_thread() if threads > 1 else nullcontext():
            networks: list[Network] = joblib.Parallel(threads, prefer="threads")(jobs)
    finally:
        running = False
    return networks


def _learn_without(
    learner: Learner[Any], dataset: Dataset, folds: IntArray, fold: int, progress: Progress | None
) -> Network:
    network = learner.learn(dataset.take(np.flatnonzero(folds != fold)), progress).network
    if progress:
        progress(1, 1)
    return network
