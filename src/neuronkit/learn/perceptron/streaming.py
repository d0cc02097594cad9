"""The perceptron over shards, here or on a cluster."""

import copy
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from neuronkit.core.arrays import FloatArray
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.inputs import Inputs
from neuronkit.core.readout import Label
from neuronkit.data.dataset import Dataset
from neuronkit.learn.cluster import Cluster
from neuronkit.learn.design import design_matrix
from neuronkit.learn.perceptron.fitting import (
    PerceptronFit,
    RowsSeen,
    any_wrong,
    class_factors,
    on_plateau,
    still_wrong,
)
from neuronkit.learn.perceptron.settings import PerceptronSettings
from neuronkit.learn.perceptron.state import PerceptronState, as_batch
from neuronkit.learn.perceptron.units import Batch
from neuronkit.learn.registry import Progress
from neuronkit.learn.scaling import Scaling
from neuronkit.learn.shards import Shards

# A state, with the errors of this epoch so far.
Pass: TypeAlias = tuple[PerceptronState, int]
Step: TypeAlias = Callable[[Pass, Dataset], Pass]
# Takes a state through all the shards, given their order, the step, and a call for each done.
Epoch: TypeAlias = Callable[[PerceptronState, list[int], Step, Callable[[], None]], Pass]


def learn_from_shards(
    shards: Shards,
    settings: PerceptronSettings,
    progress: Progress | None = None,
    epoch: Epoch | None = None,
) -> PerceptronFit:
    """Stops by the rules of `learn_perceptron`. An `epoch` may run the steps elsewhere."""
    assert isinstance(shards.readout, Label)
    step = _Step(shards.inputs, _class_factors(shards, settings))
    scaling = shards.scales.inputs if settings.scale else Scaling.identity(len(shards.inputs))
    state = PerceptronState(settings, scaling, len(shards.readout.labels))
    random, epoch = np.random.default_rng(settings.seed % 2**63), epoch or _in_turn(shards)
    history: list[int] = []
    done, stalled = 0, False

    def advance() -> None:
        nonlocal done
        done += 1
        if progress:
            progress(done, settings.epochs * len(shards))

    while len(history) < settings.epochs and (not history or history[-1]):
        if stalled := on_plateau(history, settings, shards.scales.n_rows, len(shards.inputs)):
            break
        state, errors = epoch(state, random.permutation(len(shards)).tolist(), step, advance)
        history.append(errors)
    if not history[-1]:
        state.settle()
    network = state.network(shards.inputs, shards.readout)
    batches = (step.batch(shards.load(number)) for number in range(len(shards)))
    wrong = not stalled and any(any_wrong(network, batch) for batch in batches)
    seen = RowsSeen(shards.scales.input_moments, shards.class_totals, None)
    notes = (still_wrong(history),) if wrong else ()
    converged = not history[-1] and not wrong
    return PerceptronFit(network, history, converged, state, seen, notes=notes, stalled=stalled)


class _Step:
    """One pass over one shard. It leaves its arguments alone, as a cluster may repeat it."""

    def __init__(self, inputs: Inputs, factors: FloatArray | None) -> None:
        self._inputs, self._factors = inputs, factors

    def __call__(self, so_far: Pass, shard: Dataset) -> Pass:
        state = copy.deepcopy(so_far[0])
        return state, so_far[1] + state.train(self.batch(shard))[0]

    def batch(self, shard: Dataset) -> Batch:
        weights = shard.weights
        if self._factors is not None:
            weights = self._factors[shard.answers] * (1 if weights is None else weights)
        return as_batch(design_matrix(shard, self._inputs)[1], shard.answers, weights)


def _class_factors(shards: Shards, settings: PerceptronSettings) -> FloatArray | None:
    assert isinstance(shards.readout, Label)
    if settings.class_weight is None:
        return None
    factors = class_factors(settings.class_weight, shards.readout.labels, shards.class_totals)
    if not factors @ shards.class_totals:
        raise NeuronkitError("class_weight leaves no row with any weight to learn from.")
    return factors


def _in_turn(shards: Shards) -> Epoch:
    def epoch(
        state: PerceptronState, order: list[int], step: Step, advance: Callable[[], None]
    ) -> Pass:
        so_far = (state, 0)
        for number in order:
            so_far = step(so_far, shards.load(number))
            advance()
        return so_far

    return epoch


# Copies that each see fewer rows than this learn too little between one mixing and the next.
LEAST_ROWS_IN_A_PARTITION = 10_000


def learn_by_mixing(
    rows: Shards | Dataset,
    settings: PerceptronSettings,
    cluster: Cluster,
    progress: Progress | None = None,
) -> PerceptronFit:
    """Iterative parameter mixing (McDonald, Hall and Mann, 2010).

    In each epoch every partition trains its own copy, and the copies are averaged. There is a
    partition for each of the cluster's threads, if the rows go round.
    """
    n_rows = sum(rows.sizes) if isinstance(rows, Shards) else len(rows)
    count = max(1, min(len(cluster.threads()), n_rows // LEAST_ROWS_IN_A_PARTITION))
    shards = rows if isinstance(rows, Shards) else Shards.of(rows, count, settings.seed % 2**63)
    partitions = _Partitions(shards, min(count, len(shards)), cluster)
    return learn_from_shards(shards, settings, progress, partitions.epoch)


class _Partitions:
    """Shard i belongs to partition i modulo their count, whichever workers come and go."""

    def __init__(self, shards: Shards, count: int, cluster: Cluster) -> None:
        self._shards, self._count, self._cluster = shards, count, cluster
        self._sent: dict[int, Any] = {}

    def epoch(
        self, state: PerceptronState, order: list[int], step: Step, advance: Callable[[], None]
    ) -> Pass:
        ends = self._cluster.surviving(lambda: self._train(state, order, step))
        for _ in order:
            advance()
        states, errors = zip(*ends, strict=True)
        return PerceptronState.mixed(states), sum(errors)

    def _train(self, state: PerceptronState, order: list[int], step: Step) -> list[Pass]:
        client = self._cluster.client
        self._send_missing()
        ends: list[Any] = [(state, 0)] * self._count
        for number in order:
            partition = number % self._count
            ends[partition] = client.submit(step, ends[partition], self._sent[number], pure=False)
        return list(client.gather(ends, direct=False))

    def _send_missing(self) -> None:
        threads = self._cluster.threads()
        for number in range(len(self._shards)):
            if number not in self._sent or self._sent[number].status != "finished":
                # Neighbouring threads are of one worker, so few partitions skip some.
                worker = threads[number % self._count * len(threads) // self._count]
                self._sent[number] = self._cluster.send(self._shards.load(number), worker)
