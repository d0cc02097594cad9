"""Learning a perceptron (Rosenblatt, 1958): in memory, batch by batch, or over shards."""

import copy
import itertools
import math
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, TypeAlias

import numpy as np

from neuronkit.core.arrays import FloatArray, Matrix, is_sparse
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.forward import run_matrix
from neuronkit.core.inputs import Inputs
from neuronkit.core.naming import counted, find_name
from neuronkit.core.network import Network
from neuronkit.core.readout import Label, LabelValue, Quantity
from neuronkit.data.dataset import Dataset
from neuronkit.learn.cluster import Cluster
from neuronkit.learn.design import Moments, Scaling, column_moments, design_matrix
from neuronkit.learn.perceptron.trace import NO_TRACE, Trace, retrace, room_for_sums
from neuronkit.learn.perceptron.training import (
    TEXTBOOK,
    Batch,
    ClassWeight,
    DenseUnits,
    PerceptronSettings,
    PerceptronState,
    as_batch,
    unit_count,
)
from neuronkit.learn.registry import Fit, Learner, Progress
from neuronkit.learn.shards import Shards

# With fewer rows, the errors of an epoch are too noisy to show a plateau.
LEAST_ROWS_FOR_PATIENCE = 10_000
# Epochs without a fall of this share end the fit. Waiting longer costs time for little accuracy.
AUTO_PATIENCE, LEAST_FALL = 3, 0.01
# From this epoch on, mending fewer than this share of the rows is only overfitting to noise.
LATE_EPOCH, LATE_TRICKLE = 20, 0.002
# With more inputs per row than this, overfitting starts at once, so a larger share is asked for.
WIDE, WIDE_TRICKLE = 0.1, 0.01
# With errors in a smaller share of the rows, a line may well exist, and is worth waiting for.
NEARLY_CLEAN, NEARLY_CLEAN_PATIENCE = 0.02, 12
# Copies that each see fewer rows than this learn too little between one mixing and the next.
LEAST_ROWS_IN_A_PARTITION = 10_000


@dataclass(frozen=True)
class RowsSeen:
    """Totals over the batches so far. `only_batch` is a checksum, while all were the same one."""

    moments: Moments
    class_totals: FloatArray
    only_batch: int | None

    def __add__(self, new: "RowsSeen") -> "RowsSeen":
        if self.only_batch == new.only_batch:
            return self
        return RowsSeen(self.moments + new.moments, self.class_totals + new.class_totals, None)


@dataclass(frozen=True)
class PerceptronFit(Fit):
    """`history` counts the rows that needed a correction in each epoch.

    Only the textbook rule, on two classes and dense rows, leaves a `trace`.
    """

    history: list[int]
    converged: bool
    state: PerceptronState
    seen: RowsSeen
    trace: Trace | None = None
    stalled: bool = False

    def working(self, every_step: bool) -> Trace | str | None:
        return (self.trace or NO_TRACE) if every_step else None

    @property
    def summary(self) -> str:
        epochs = counted(len(self.history), "epoch")
        if self.converged:
            return f"Converged after {epochs}."
        kept = "average" if self.state.settings.average else "last"
        if self.stalled:
            return f"The errors levelled off after {epochs}. These are the {kept} weights."
        return f"Did not converge in {epochs}. These are the {kept} weights."


class PerceptronLearner(Learner[PerceptronSettings]):
    name, targets, settings_type = "perceptron", ("binary", "multiclass"), PerceptronSettings
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {"textbook": TEXTBOOK}
    streams = True

    def learn(self, dataset: Dataset, progress: Progress | None = None) -> PerceptronFit:
        return learn_perceptron(dataset, self.settings, progress)

    def learn_on(self, cluster: Cluster, dataset: Dataset, progress: Progress | None) -> Fit:
        if self.needs_row_order:
            return self.learn(dataset, progress)
        shards = Shards.of(
            dataset, _n_partitions(cluster, len(dataset)), self.settings.seed % 2**63
        )
        return self.learn_shards(shards, cluster, progress)

    def learn_shards(
        self, shards: Shards, cluster: Cluster | None, progress: Progress | None
    ) -> Fit:
        return learn_from_shards(shards, self.settings, cluster, progress)

    @property
    def needs_row_order(self) -> bool:
        return not self.settings.shuffle


def learn_perceptron(
    dataset: Dataset, settings: PerceptronSettings, progress: Progress | None = None
) -> PerceptronFit:
    """Train until an epoch is clean, the errors stop falling or the epochs run out."""
    inputs, batch, seen = _read(dataset, settings)
    state = _new_state(settings, inputs, seen)
    units, sums = state.laid_out(batch.matrix), None
    if settings.is_textbook and state.n_units == 1 and isinstance(units, DenseUnits):
        sums = units.unrecorded_sums = room_for_sums(settings, batch)

    def report() -> None:
        if progress:
            progress(state.visits, settings.epochs * batch.n_visits)

    at_once = settings.epochs if _patience(settings, batch.n_visits) is None else 1
    history, stalled = _run_epochs(
        lambda: state.train(batch, at_once, report), settings, batch.n_visits, len(inputs)
    )
    readout = dataset.target.readout(seen.class_totals)
    fit = _finished(state, inputs, readout, seen, history, stalled, [batch])
    if sums is None:
        return fit
    return replace(
        fit, trace=retrace(settings, batch, inputs.names, dataset.labels, sums, state.visits)
    )


def learn_from_shards(
    shards: Shards,
    settings: PerceptronSettings,
    cluster: Cluster | None = None,
    progress: Progress | None = None,
) -> PerceptronFit:
    """As `learn_perceptron`, with one shard in memory at a time, or with copies on a cluster."""
    seen = RowsSeen(shards.scales.input_moments, shards.class_totals, None)
    factors = class_factors(settings.class_weight, shards.readout.labels, seen.class_totals)
    step, state = _ShardPass(shards.inputs, factors), _new_state(settings, shards.inputs, seen)
    mixing = _ParameterMixing(shards, cluster) if cluster else None
    random, done = np.random.default_rng(settings.seed % 2**63), itertools.count(1)

    def epoch() -> list[int]:
        nonlocal state
        order = random.permutation(len(shards)).tolist()
        state, errors = mixing.epoch(state, order, step) if mixing else (state, 0)
        for number in order:
            if not mixing:
                state, errors = step((state, errors), shards.load(number))
            if progress:
                progress(next(done), settings.epochs * len(shards))
        return [errors]

    history, stalled = _run_epochs(epoch, settings, shards.scales.n_rows, len(shards.inputs))
    batches = (step.batch(shards.load(number)) for number in range(len(shards)))
    return _finished(state, shards.inputs, shards.readout, seen, history, stalled, batches)


def continue_perceptron(
    earlier: PerceptronFit | None, dataset: Dataset, settings: PerceptronSettings
) -> PerceptronFit:
    """One more pass, over these rows. `earlier` is left as it was, whatever happens."""
    inputs, batch, seen = _read(dataset, settings, earlier)
    if earlier is None:
        state, history = _new_state(settings, inputs, seen), []
    else:
        state, history = copy.deepcopy(earlier.state), list(earlier.history)
        state.settings = replace(settings, scale=state.settings.scale)
        if state.settings.scale and seen is not earlier.seen:
            state.rescale(seen.moments.scaling())
    history += state.train(batch)
    # In a stream, one clean batch is no reason to give up the average of all the others.
    if not history[-1] and seen.only_batch is not None:
        state.settle()
    network = state.network(inputs, dataset.target.readout(seen.class_totals))
    converged = not history[-1] and not any_wrong(network, batch)
    return PerceptronFit(network, history, converged, state, seen)


def on_plateau(
    history: Sequence[int], settings: PerceptronSettings, n_rows: int, n_inputs: int = 0
) -> bool:
    """None of the last `patience` epochs had clearly fewer errors than the best before them."""
    patience = _patience(settings, n_rows)
    if patience is None or len(history) <= patience:
        return False
    automatic = settings.patience == "auto"
    trickle = LATE_TRICKLE if len(history) >= LATE_EPOCH else 0
    if _nearly_clean(history, n_rows, n_inputs):
        patience, trickle = NEARLY_CLEAN_PATIENCE if automatic else patience, 0
    elif automatic and n_inputs > WIDE * n_rows:
        trickle = WIDE_TRICKLE
    best = min(history[:-patience], default=math.inf)
    return best - min(history[-patience:]) < max(LEAST_FALL * best, trickle * n_rows)


def _nearly_clean(history: Sequence[int], n_rows: int, n_inputs: int) -> bool:
    return n_inputs <= WIDE * n_rows and min(history) < NEARLY_CLEAN * n_rows


def any_wrong(network: Network, batch: Batch) -> bool:
    """Whether the finished model errs on a row. It looks at few rows if many are wrong."""
    start, size = 0, 256
    while start < len(batch.answers):
        rows = slice(start, start + size)
        wrong = network.classes(run_matrix(network, batch.matrix[rows])) != batch.answers[rows]
        if (batch.weights[rows][wrong] if len(batch.weights) else wrong).any():
            return True
        start, size = start + size, min(4 * size, 1 << 14)
    return False


def class_factors(
    class_weight: ClassWeight, labels: Sequence[LabelValue], class_totals: FloatArray
) -> FloatArray | None:
    """What each class's rows are multiplied by, if anything."""
    if class_weight is None:
        return None
    if not isinstance(class_weight, Mapping):
        present = class_totals > 0
        return np.asarray(class_totals[present].mean() / np.where(present, class_totals, np.inf))
    names, factors = list(map(str, labels)), np.ones(len(labels))
    for label, factor in class_weight.items():
        known = label in labels
        place = labels.index(label) if known else names.index(find_name(str(label), names, "class"))
        factors[place] = factor
    if not factors @ class_totals:
        raise NeuronkitError(
            f"{setting('class_weight')} leaves no row with any weight to learn from."
        )
    return factors


def _patience(settings: PerceptronSettings, n_rows: int) -> int | None:
    if settings.patience == "auto":
        return AUTO_PATIENCE if n_rows >= LEAST_ROWS_FOR_PATIENCE else None
    return settings.patience


def _read(
    dataset: Dataset, settings: PerceptronSettings, earlier: PerceptronFit | None = None
) -> tuple[Inputs, Batch, RowsSeen]:
    inputs, matrix = design_matrix(dataset, earlier.network.inputs if earlier else None)
    if not is_sparse(matrix):
        matrix = np.ascontiguousarray(matrix)
    answers, weights = dataset.answers, dataset.weights
    moments = column_moments(matrix, weights)
    checksum = zlib.crc32(moments.means.data, zlib.crc32(answers.astype(np.uint8).data))
    seen = RowsSeen(moments, dataset.class_weights(), checksum)
    if earlier:
        seen = earlier.seen + seen
    factors = class_factors(settings.class_weight, dataset.labels, seen.class_totals)
    return inputs, _weighted_batch(matrix, dataset, factors), seen


def _weighted_batch(matrix: Matrix, dataset: Dataset, factors: FloatArray | None) -> Batch:
    weights = dataset.weights if factors is None else factors[dataset.answers] * dataset.row_weights
    return as_batch(matrix, dataset.answers, weights)


def _new_state(settings: PerceptronSettings, inputs: Inputs, seen: RowsSeen) -> PerceptronState:
    scaling = seen.moments.scaling() if settings.scale else Scaling.identity(len(inputs))
    return PerceptronState(settings, scaling, unit_count(inputs, len(seen.class_totals)))


def _run_epochs(
    train: Callable[[], list[int]], settings: PerceptronSettings, n_rows: int, n_inputs: int
) -> tuple[list[int], bool]:
    """The errors of each epoch, and whether a plateau ended them. `train` runs one or more."""
    history = train()
    while history[-1] and len(history) < settings.epochs:
        if on_plateau(history, settings, n_rows, n_inputs):
            return history, True
        history += train()
    return history, False


def _finished(
    state: PerceptronState,
    inputs: Inputs,
    readout: Label | Quantity,
    seen: RowsSeen,
    history: list[int],
    stalled: bool,
    batches: Iterable[Batch],
) -> PerceptronFit:
    """Errors that are left get a note, unless they levelled off as they do on noisy rows."""
    if not history[-1]:
        state.settle()
    network = state.network(inputs, readout)
    n_rows = state.visits // len(history)
    noisy = stalled and not _nearly_clean(history, n_rows, len(inputs))
    wrong = not noisy and any(any_wrong(network, batch) for batch in batches)
    note = (
        f"The perceptron still gets some training rows wrong after {counted(len(history), 'epoch')}"
        ". More epochs may help; `separable` tells whether any line gets them all right."
    )
    converged, notes = not history[-1] and not wrong, (note,) if wrong else ()
    return PerceptronFit(network, history, converged, state, seen, stalled=stalled, notes=notes)


# A state, with the errors of this epoch so far.
Pass: TypeAlias = tuple[PerceptronState, int]


@dataclass(frozen=True, eq=False)
class _ShardPass:
    """One pass over one shard. It leaves its arguments alone, as a cluster may repeat it."""

    inputs: Inputs
    factors: FloatArray | None

    def __call__(self, so_far: Pass, shard: Dataset) -> Pass:
        state = copy.deepcopy(so_far[0])
        return state, so_far[1] + state.train(self.batch(shard))[0]

    def batch(self, shard: Dataset) -> Batch:
        return _weighted_batch(design_matrix(shard, self.inputs)[1], shard, self.factors)


def _n_partitions(cluster: Cluster, n_rows: int) -> int:
    return max(1, min(len(cluster.threads()), n_rows // LEAST_ROWS_IN_A_PARTITION))


class _ParameterMixing:
    """Iterative parameter mixing (McDonald, Hall and Mann, 2010).

    In each epoch every partition trains its own copy, and the copies are averaged. Shard i belongs
    to partition i modulo their count, whichever workers come and go.
    """

    def __init__(self, shards: Shards, cluster: Cluster) -> None:
        self._shards, self._cluster = shards, cluster
        self._count = min(_n_partitions(cluster, sum(shards.sizes)), len(shards))
        self._sent: dict[int, Any] = {}

    def epoch(self, state: PerceptronState, order: list[int], step: _ShardPass) -> Pass:
        ends = self._cluster.surviving(lambda: self._train(state, order, step))
        states, errors = zip(*ends, strict=True)
        return PerceptronState.mixed(states), sum(errors)

    def _train(self, state: PerceptronState, order: list[int], step: _ShardPass) -> list[Pass]:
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
