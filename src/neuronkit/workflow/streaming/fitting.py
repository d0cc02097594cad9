"""Fitting a table as a stream: read it once, scatter it, learn from the shards, and judge."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack

from neuronkit.core.arrays import IntArray
from neuronkit.core.network import Network
from neuronkit.explain.results import Results
from neuronkit.learn.examples import Examples
from neuronkit.tables.scratch import Pile
from neuronkit.tables.table import Table
from neuronkit.workflow.fit_result import FitResult
from neuronkit.workflow.learners import Fit, Learner
from neuronkit.workflow.stages import Status, stage
from neuronkit.workflow.streaming.cluster import Cluster
from neuronkit.workflow.streaming.first_pass import FirstPass
from neuronkit.workflow.streaming.scattering import Scattered, fits_in_a_shard, gathered
from neuronkit.workflow.streaming.shards import Shards
from neuronkit.workflow.tally import tally
from neuronkit.workflow.task import Roles, Task
from neuronkit.workflow.validation import giveaway_warnings, judge, results_of


def fit_stream(
    source: str,
    batches: Iterable[Table],
    roles: Roles,
    learner: Learner,
    *,
    validate: bool,
    seed: int,
    cluster: Cluster | None,
    status: Status | None,
) -> FitResult | Task:
    """A table that turns out to be small comes back as a task, to be cross-validated."""
    with ExitStack() as files:
        pile = files.enter_context(Pile())
        read = FirstPass(source, _reported(batches, status), roles, pile, seed)
        if fits_in_a_shard(read):
            return gathered(read)
        rows = Scattered(read, files, validate, seed, stage(status, "Shuffling"))
        warnings = giveaway_warnings(rows.sample())
        fit = _learn(rows.shards(stage(status, "Scaling")), learner, cluster, status)
        stage(status, "Validating")
        notes = [*read.notes, *fit.notes]
        if cluster and learner.model != "perceptron":
            notes.append("A streamed MLP has no folds to spread, so the cluster was not used.")
        method = "random rows that the model did not learn from"
        if read.group:
            method += f', each "{read.group}" kept on one side'
        return FitResult(
            network=fit.network,
            fit=fit,
            facts=rows.facts,
            training=_results(fit.network, rows.learned_from(), read),
            held_out=None if rows.not_validated else _results(fit.network, rows.held_out(), read),
            method="" if rows.not_validated else method,
            not_validated=rows.not_validated,
            warnings=warnings,
            notes=tuple(notes),
        )


def _reported(batches: Iterable[Table], status: Status | None) -> Iterator[Table]:
    n_rows = 0
    for batch in batches:
        yield batch
        n_rows += batch.n_rows
        stage(status, f"Reading row {n_rows:,}")


def _learn(shards: Shards, learner: Learner, cluster: Cluster | None, status: Status | None) -> Fit:
    progress = stage(status, "Learning")
    if learner.model == "mlp":
        from neuronkit.workflow.streaming import mlp

        return mlp.learn_from_shards(shards, learner.settings, progress)
    from neuronkit.workflow.streaming import mixing, perceptron

    if cluster:
        return mixing.learn_by_mixing(shards, learner.settings, cluster, progress)
    return perceptron.learn_from_shards(shards, learner.settings, progress)


def _results(
    network: Network, parts: Iterable[tuple[Examples, IntArray | None]], read: FirstPass
) -> Results:
    found = tally((judge(network, *part) for part in parts), len(read.labels))
    return results_of(found, read.labels)
