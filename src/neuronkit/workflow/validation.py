"""Cross-validating all of learning: cuts, scaling and threshold are relearned in each fold."""

from collections import Counter
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial

import joblib
import numpy as np

from neuronkit.core.arrays import IntArray
from neuronkit.core.evaluation import run_columns
from neuronkit.core.network import Network
from neuronkit.core.readout import LabelValue
from neuronkit.explain.metrics import Sample
from neuronkit.explain.numbers import percent
from neuronkit.explain.predictions import Classified, Errors
from neuronkit.explain.results import Results, class_results, number_results
from neuronkit.kernels.blas import one_blas_thread
from neuronkit.learn.examples import Examples, Progress
from neuronkit.workflow.folds import FOLDS
from neuronkit.workflow.giveaways import giveaways
from neuronkit.workflow.learners import Learner
from neuronkit.workflow.streaming.cluster import Cluster

# Each running fold holds a copy of its rows, so fewer run at once on a large table.
_CELLS_IN_FLIGHT = 200_000_000
_STEPS_PER_FOLD = 1000
TURNED_OFF = "it was turned off"


@dataclass(frozen=True)
class Validation:
    """`chosen` counts the folds whose model used each column, the most used first."""

    results: Results
    chosen: dict[str, int]


def cross_validate(
    learner: Learner,
    examples: Examples,
    groups: IntArray | None,
    folds: IntArray,
    progress: Progress | None = None,
    cluster: Cluster | None = None,
) -> Validation:
    if cluster:
        networks = cluster.surviving(lambda: _remote_networks(learner, examples, folds, cluster))
    else:
        networks = _fold_networks(learner, examples, folds, progress)
    tests = [np.flatnonzero(folds == fold) for fold in range(FOLDS)]
    parts = [
        judge(network, examples.take(rows), None if groups is None else groups[rows])
        for network, rows in zip(networks, tests, strict=True)
    ]
    chosen = Counter(name for network in networks for name in network.inputs.specs)
    classified = [part for part in parts if isinstance(part, Classified)]
    if classified:
        fold_of_row = np.repeat(np.arange(FOLDS), [part.rows for part in classified])
        results: Results = class_results(
            Classified.joined(classified), examples.labels, fold_of_row
        )
    else:
        results = number_results(
            sum((part for part in parts if isinstance(part, Errors)), Errors())
        )
    return Validation(results, dict(chosen.most_common()))


def judge(network: Network, examples: Examples, groups: IntArray | None) -> Classified | Errors:
    outcome = run_columns(network, examples.columns())
    weights = np.ones(len(examples)) if examples.weights is None else examples.weights
    if not examples.labels:
        return Errors.of(outcome, examples.answers, weights)
    return Classified.of(network, outcome, examples.answers, Sample(weights, groups))


def results_of(found: Classified | Errors, labels: tuple[LabelValue, ...]) -> Results:
    return class_results(found, labels) if isinstance(found, Classified) else number_results(found)


def giveaway_warnings(examples: Examples) -> tuple[str, ...]:
    measure = "gets {} of the rows right" if examples.labels else "explains {} of the variance"
    return tuple(
        f'"{name}" all but gives the answer away: alone, it {measure.format(percent(share))}. '
        "If it is not known before the outcome, leave it out with --ignore."
        for name, share in giveaways(examples).items()
    )


def shortfall_warnings(learner: Learner, held_out: Results) -> tuple[str, ...]:
    """A minimum is met on the training rows, which is no promise for others."""
    decision, warnings = getattr(learner.settings, "decision", None), []
    for measure in ("sensitivity", "specificity"):
        wanted, found = getattr(decision, f"min_{measure}", None), getattr(held_out, measure, None)
        if wanted and found and found.value < wanted - 1e-12:
            warnings.append(
                f"Held-out {measure} is {percent(found.value)}, under the {wanted * 100:g}% that "
                "you asked for. The minimum is met on the training rows only. For a margin on new "
                f"rows, raise --min-{measure}."
            )
    return tuple(warnings)


def _remote_networks(
    learner: Learner, examples: Examples, folds: IntArray, cluster: Cluster
) -> list[Network]:
    cluster.threads()
    # joblib knows a scattered argument by its identity, and sends it only once.
    with joblib.parallel_config("dask", client=cluster.client, scatter=[examples, folds]):
        networks: list[Network] = joblib.Parallel(-1, batch_size=1, pre_dispatch="all")(
            joblib.delayed(_learn_without)(learner, examples, folds, fold, None)
            for fold in range(FOLDS)
        )
    return networks


def _fold_networks(
    learner: Learner, examples: Examples, folds: IntArray, progress: Progress | None
) -> list[Network]:
    done, running = [0] * FOLDS, True

    def advance(fold: int, steps: int, total: int) -> None:
        if not running:
            raise KeyboardInterrupt  # Ends the folds that outlive an error or a Ctrl-C.
        done[fold] = _STEPS_PER_FOLD * steps // max(total, 1)
        if progress:
            progress(sum(done), _STEPS_PER_FOLD * FOLDS)

    cells = len(examples) * len(examples.columns())
    threads = max(1, min(FOLDS, joblib.cpu_count(), _CELLS_IN_FLIGHT // cells))
    try:
        # Held throughout, or the first fold to finish would give the others their BLAS threads.
        with one_blas_thread() if threads > 1 else nullcontext():
            networks: list[Network] = joblib.Parallel(threads, prefer="threads")(
                joblib.delayed(_learn_without)(learner, examples, folds, at, partial(advance, at))
                for at in range(FOLDS)
            )
    finally:
        running = False
    return networks


def _learn_without(
    learner: Learner, examples: Examples, folds: IntArray, fold: int, progress: Progress | None
) -> Network:
    network = learner(examples.take(np.flatnonzero(folds != fold)), progress).network
    if progress:
        progress(1, 1)
    return network
