"""Learning a perceptron, from all the rows at once or batch by batch."""

import copy
import math
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from neuronkit.core.arrays import FloatArray, is_sparse
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.forward import run_matrix
from neuronkit.core.inputs import Inputs
from neuronkit.core.naming import counted, find_name
from neuronkit.core.network import Network
from neuronkit.core.readout import LabelValue
from neuronkit.data.dataset import Dataset
from neuronkit.learn.cluster import Cluster
from neuronkit.learn.design import design_matrix
from neuronkit.learn.perceptron.settings import TEXTBOOK, ClassWeight, PerceptronSettings
from neuronkit.learn.perceptron.state import PerceptronState, as_batch
from neuronkit.learn.perceptron.trace import Trace, retrace, room_for_sums
from neuronkit.learn.perceptron.units import Batch, DenseUnits
from neuronkit.learn.registry import Fit, Learner, Progress
from neuronkit.learn.scaling import Moments, Scaling, column_moments
from neuronkit.learn.shards import Shards

# With fewer rows, the errors of an epoch are too noisy to show a plateau.
LEAST_ROWS_FOR_PATIENCE = 10_000
AUTO_PATIENCE = 3
LEAST_FALL = 0.01
# Late in a fit, a trickle of progress is only the memorising of noisy rows.
LATE_EPOCH, LATE_TRICKLE = 20, 0.002
# With more inputs per row than this, the memorising starts at once.
WIDE, WIDE_TRICKLE = 0.1, 0.01
# With errors in a smaller share of the rows, a line may well exist, and is worth waiting for.
NEARLY_CLEAN, NEARLY_CLEAN_PATIENCE = 0.02, 12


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

    def working(self, every_step: bool) -> Trace | None:
        return self.trace if every_step else None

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
        from neuronkit.learn.perceptron.streaming import learn_by_mixing

        if self.needs_row_order:
            return self.learn(dataset, progress)
        return learn_by_mixing(dataset, self.settings, cluster, progress)

    def learn_shards(
        self, shards: Shards, cluster: Cluster | None, progress: Progress | None
    ) -> Fit:
        from neuronkit.learn.perceptron.streaming import learn_by_mixing, learn_from_shards

        if cluster:
            return learn_by_mixing(shards, self.settings, cluster, progress)
        return learn_from_shards(shards, self.settings, progress)

    @property
    def needs_row_order(self) -> bool:
        return not self.settings.shuffle


def learn_perceptron(
    dataset: Dataset, settings: PerceptronSettings, progress: Progress | None = None
) -> PerceptronFit:
    """Train until an epoch is clean, the errors stop falling or the epochs run out."""
    inputs, batch, seen = _read(dataset, settings)
    state = _new_state(settings, seen)
    units, sums = state.laid_out(batch.matrix), None
    if settings.is_textbook and state.n_units == 1 and isinstance(units, DenseUnits):
        sums = units.unrecorded_sums = room_for_sums(settings, batch)

    def report() -> None:
        if progress:
            progress(state.visits, settings.epochs * batch.n_visits)

    stepwise, stalled = _patience(settings, batch.n_visits) is not None, False
    history = state.train(batch, 1 if stepwise else settings.epochs, report)
    while history[-1] and len(history) < settings.epochs:
        if stalled := on_plateau(history, settings, batch.n_visits, len(inputs)):
            break
        history += state.train(batch, 1, report)

    if not history[-1]:
        state.settle()
    network = state.network(inputs, dataset.target.readout(seen.class_totals))
    expected = stalled and not _nearly_clean(history, batch.n_visits, len(inputs))
    wrong = not expected and any_wrong(network, batch)
    trace = None if sums is None else retrace(settings, batch, inputs.names, sums, state.visits)
    notes = (still_wrong(history),) if wrong else ()
    converged = not history[-1] and not wrong
    return PerceptronFit(network, history, converged, state, seen, trace, stalled, notes=notes)


def continue_perceptron(
    earlier: PerceptronFit | None, dataset: Dataset, settings: PerceptronSettings
) -> PerceptronFit:
    """One more pass, over these rows. `earlier` is left as it was, whatever happens."""
    inputs, batch, seen = _read(dataset, settings, earlier)
    if earlier is None:
        state, history = _new_state(settings, seen), []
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
) -> FloatArray:
    """What each class's rows are multiplied by."""
    if not isinstance(class_weight, Mapping):
        present = class_totals > 0
        return np.asarray(class_totals[present].mean() / np.where(present, class_totals, np.inf))
    names, factors = list(map(str, labels)), np.ones(len(labels))
    for label, factor in class_weight.items():
        known = label in labels
        place = labels.index(label) if known else names.index(find_name(str(label), names, "class"))
        factors[place] = factor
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
    if settings.class_weight is not None:
        factors = class_factors(settings.class_weight, dataset.labels, seen.class_totals)[answers]
        weights = factors if weights is None else weights * factors
        if not weights.any():
            raise NeuronkitError("class_weight leaves no row with any weight to learn from.")
    return inputs, as_batch(matrix, answers, weights), seen


def _new_state(settings: PerceptronSettings, seen: RowsSeen) -> PerceptronState:
    width = len(seen.moments.means)
    scaling = seen.moments.scaling() if settings.scale else Scaling.identity(width)
    return PerceptronState(settings, scaling, len(seen.class_totals))


def still_wrong(history: Sequence[int]) -> str:
    return (
        f"The perceptron still gets some training rows wrong after {counted(len(history), 'epoch')}"
        ". More epochs may help; `separable` tells whether any line gets them all right."
    )
