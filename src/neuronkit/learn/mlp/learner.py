"""Fitting a multilayer perceptron: how long to train, how much to decay, when to start again."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from neuronkit.core.arrays import Matrix, is_sparse
from neuronkit.core.forward import run_matrix
from neuronkit.core.naming import counted
from neuronkit.data.dataset import Dataset
from neuronkit.learn.cluster import Cluster
from neuronkit.learn.design import Scales, design_matrix
from neuronkit.learn.mlp.batches import Rows, by_row
from neuronkit.learn.mlp.training import MLPSettings, MLPTraining
from neuronkit.learn.registry import Fit, Learner, Progress
from neuronkit.learn.shards import Shards

# Up to this many rows, cross-validation is affordable and holding rows out costs accuracy.
SMALL_ROWS = 2000
# Weight decay times the number of rows. The last suits noisy data and the first clean data.
DECAY_CANDIDATES = (0.02, 0.25, 1.0, 4.0, 16.0)
# The same product for a large table, where early stopping does most of the regularising.
LARGE_DECAY = 1.0
# More folds choose the decay more steadily, and each costs about one more fit.
MOST_FOLDS = 3
# Easy held-out rows hide overconfidence, so up to a mild decay, log losses this close are a tie.
MILD_DECAY, TIED_LOSS = 1.0, 0.015
# Lengths of training are in steps, since an epoch may be one step or thousands. Longer ones
# fit clean data better, and cost time in proportion.
TRIAL_STEPS, RETRIAL_STEPS = 300, 80
NOISY_STEPS, CLEAN_STEPS = 600, 2200
ANNEAL_STEPS = 200
LARGE_STEPS, PATIENCE_STEPS = 10_000, 1000
TABLE_STEPS, STUCK_STEPS = 5000, 200
LEAST_EPOCHS, LEAST_PATIENCE = 200, 5
# A hidden layer this narrow often starts where it will get stuck.
NARROW_UNITS = 16
SAMPLE_ATTEMPTS, TABLE_ATTEMPTS = 6, 30
# Restarts on a table end once they have used this many times one attempt's epochs.
TABLE_BUDGETS = 4
# Later batches may correct the scales until this many rows have been measured.
SETTLED_ROWS = 1000
# With no more different rows than this, none can be spared for testing.
FEW_ROWS = 20
# More held-out rows would slow each epoch and hardly sharpen the loss.
MOST_HELD_OUT = 20_000
# Finding repeated rows needs a sort, so it is tried on a sample first, and never on a large table.
_GLANCE_ROWS, _MOST_MERGED_VALUES = 100, 1 << 20


class Epoch(NamedTuple):
    """The mean loss on the rows as they were learned, and then on those held out, if any."""

    loss: float
    held_out_loss: float | None = None


@dataclass(frozen=True)
class MLPFit(Fit):
    training: MLPTraining
    history: tuple[Epoch, ...]
    converged: bool


class MLPLearner(Learner[MLPSettings]):
    name, targets, settings_type = "mlp", ("binary", "multiclass", "number"), MLPSettings
    streams = True

    def learn(self, dataset: Dataset, progress: Progress | None = None) -> MLPFit:
        return learn_mlp(dataset, self.settings, progress)

    def learn_shards(
        self, shards: Shards, cluster: Cluster | None, progress: Progress | None
    ) -> Fit:
        untrained = MLPTraining(self.settings, shards.inputs, shards.readout, shards.scales)
        fitter = _ShardFitter(untrained, progress, shards)
        fit = fitter.fit(fitter.all_rows, cross_validate=False)
        unused = "A streamed MLP has no folds to spread, so the cluster was not used."
        return replace(fit, notes=(*fit.notes, unused)) if cluster else fit

    @property
    def needs_row_order(self) -> bool:
        return not self.settings.shuffle


def learn_mlp(dataset: Dataset, settings: MLPSettings, progress: Progress | None = None) -> MLPFit:
    """Learn classes, or a quantity if the dataset has no labels."""
    inputs, matrix = design_matrix(dataset)
    dataset = replace(dataset, data=by_row(matrix))
    scales, readout = Scales.of(dataset.data, dataset), dataset.readout()
    if settings.epochs is None and (table := as_lookup_table(dataset)):
        untrained = MLPTraining(settings, inputs, readout, Scales.of(table.data, table))
        return Fitter(untrained, progress).memorise(table)
    fitter = Fitter(MLPTraining(settings, inputs, readout, scales), progress)
    rows = fitter.untrained.rows(dataset)
    return fitter.fit(rows, cross_validate=len(rows) <= SMALL_ROWS)


def continue_mlp(earlier: MLPFit | None, dataset: Dataset, settings: MLPSettings) -> MLPFit:
    """One more pass, over these rows. `earlier` is left as it was, whatever happens."""
    training = earlier.training.copy() if earlier else MLPTraining.start(dataset, settings)
    _, matrix = design_matrix(dataset, training.inputs)
    dataset = replace(dataset, data=matrix)
    training.retune(settings)
    if training.passes and training.scales.n_rows < SETTLED_ROWS:
        measured = training.scales + Scales.of(matrix, dataset)
        if not measured.resembles(training.scales):
            training.scales = measured
    history = (*(earlier.history if earlier else ()), Epoch(training.learn(dataset)))
    return MLPFit(training.network(), training, history, _has_settled(history))


def _has_settled(history: Sequence[Epoch]) -> bool:
    """Whether the last tenth of the epochs took less than 1% of the first loss off."""
    if len(history) < 2:
        return False
    earlier = history[-1 - math.ceil(len(history) / 10)]
    return earlier.loss - history[-1].loss <= 0.01 * history[0].loss


class Fitter:
    """Chooses the epochs, weight decay and restarts that the settings leave open."""

    def __init__(self, untrained: MLPTraining, progress: Progress | None) -> None:
        self.untrained, self.settings, self.progress = untrained, untrained.settings, progress
        self.narrow = min(self.settings.hidden_layer_sizes, default=math.inf) <= NARROW_UNITS
        self.done = self.planned = 0

    def fit(self, rows: Rows, cross_validate: bool) -> MLPFit:
        if self.settings.epochs is None:
            return self._cross_validated(rows) if cross_validate else self._stopped_early(rows)
        self.planned = self.settings.epochs
        return self._run(self.untrained, rows, self.planned, auto_patience=None)

    def memorise(self, table: Dataset) -> MLPFit:
        """Train until every row is right, starting again if a narrow network gets stuck."""
        rows = self.untrained.rows(table)
        matrix: Matrix = table.data
        consistent = len(np.unique(matrix, axis=0)) == len(rows)
        # Below this log loss not even the lightest row can be on the wrong side.
        solved = min(0.005, 0.5 * rows.weights.min() / len(rows)) if table.labels else 1e-7
        good_enough = solved if table.labels else 1e-4
        attempts = TABLE_ATTEMPTS if self.narrow and consistent else 1
        epochs = self._epochs(rows, TABLE_STEPS, LEAST_EPOCHS)
        patience = self._epochs(rows, STUCK_STEPS, LEAST_PATIENCE)
        self.planned = min(attempts, TABLE_BUDGETS + 1) * epochs + ANNEAL_STEPS
        fits = []
        for attempt in range(attempts):
            training = self._restart(attempt, self.settings.weight_decay)
            fits.append(self._train(training, rows, epochs, patience=patience, solved=solved))
            if fits[-1].history[-1].loss <= good_enough or self.done > TABLE_BUDGETS * epochs:
                break
        best = min(fits, key=lambda fit: fit.history[-1].loss)
        if best.history[-1].loss > solved:
            best = self._anneal(best, rows)
        if not (table.labels and consistent):
            return best
        wrong = int((best.network.classes(run_matrix(best.network, matrix)) != table.answers).sum())
        note = (
            f"The network still gets {wrong:,} of {counted(len(rows), 'different row')} wrong "
            f"after {counted(len(fits), 'start')}. Give it more hidden units."
        )
        return replace(best, converged=not wrong, notes=(note,) if wrong else ())

    def _cross_validated(self, rows: Rows) -> MLPFit:
        """A small sample can spare no rows, so weight decay alone keeps it from overfitting."""
        # An upper bound, since an epoch has at least one step.
        search_steps = TRIAL_STEPS + RETRIAL_STEPS * (len(DECAY_CANDIDATES) - 1)
        self.planned = MOST_FOLDS * search_steps + CLEAN_STEPS + ANNEAL_STEPS
        attempt, decay = self._best_attempt(rows), self.settings.weight_decay
        if decay is None:
            decay = self._best_decay(rows, attempt)
        clean = decay <= DECAY_CANDIDATES[0] / len(rows)
        epochs = self._epochs(rows, CLEAN_STEPS if clean else NOISY_STEPS)
        fit = self._run(self._restart(attempt, decay), rows, epochs, auto_patience=None)
        return self._anneal(fit, rows) if self.settings.patience in (None, "auto") else fit

    def _stopped_early(self, rows: Rows) -> MLPFit:
        """A large sample spares a tenth of its rows for early stopping (Prechelt, 1998)."""
        epochs = self._epochs(rows, LARGE_STEPS, LEAST_EPOCHS)
        self.planned = epochs + 2 * self._epochs(rows, ANNEAL_STEPS)
        attempt, decay = self._best_attempt(rows), self.settings.weight_decay
        training = self._restart(attempt, LARGE_DECAY / len(rows) if decay is None else decay)
        patience = self._epochs(rows, PATIENCE_STEPS, LEAST_PATIENCE)
        return self._run(training, rows, epochs, auto_patience=patience)

    def _best_attempt(self, rows: Rows) -> int:
        if not self.narrow:
            return 0
        sample = rows.only(np.arange(0, len(rows), math.ceil(len(rows) / SMALL_ROWS)))
        self.planned += SAMPLE_ATTEMPTS * self._epochs(sample, TRIAL_STEPS)
        decay = self.settings.weight_decay
        return min(
            range(SAMPLE_ATTEMPTS),
            key=lambda attempt: self._trial(self._restart(attempt, decay), sample, TRIAL_STEPS),
        )

    def _best_decay(self, rows: Rows, attempt: int) -> float:
        """Tighten the decay on the same networks for as long as they do better on unseen rows."""
        folds = stratified_splits(
            rows, 5, min(MOST_FOLDS, math.ceil(600 / len(rows))), self.settings.seed
        )
        trainings = [self._restart(attempt, 0) for _ in folds]
        best, least, first_fit = 0.0, math.inf, math.nan
        for stage, strength in enumerate(DECAY_CANDIDATES):
            decay, fitted, tested = strength / len(rows), 0.0, 0.0
            for training, (learned, held_out) in zip(trainings, folds, strict=True):
                training.retune(replace(self.settings, weight_decay=decay))
                fitted += self._trial(training, learned, RETRIAL_STEPS if stage else TRIAL_STEPS)
                tested += training.loss_on(held_out)
            if not stage:
                best, first_fit = decay, fitted
            lenient = strength <= MILD_DECAY and bool(self.untrained.readout.labels)
            tie = TIED_LOSS * len(folds) if lenient else 0
            if tested > 1.2 * least + tie:
                break
            # If the learned rows also fit better, the gain came from more steps, not from decay.
            if tested < least + tie and fitted > first_fit:
                best = decay
            least = min(least, tested)
        return best

    def _trial(self, training: MLPTraining, rows: Rows, steps: int) -> float:
        for _ in range(self._epochs(rows, steps)):
            self._epoch(training, rows)
        return training.loss_on(rows)

    def _run(
        self, training: MLPTraining, rows: Rows, epochs: int, auto_patience: int | None
    ) -> MLPFit:
        patience = auto_patience if self.settings.patience == "auto" else self.settings.patience
        if patience is None:
            return self._train(training, rows, epochs)
        if len(rows) <= FEW_ROWS:
            return self._train(training, rows, epochs, patience=patience)
        ((learned, held_out),) = stratified_splits(rows, 10, 1, self.settings.seed)
        fit = self._train(training, learned, epochs, held_out=held_out, patience=patience)
        # The rate falls between epochs, so one long epoch cannot anneal it.
        if self.settings.patience != "auto" or self._epochs(learned, ANNEAL_STEPS) == 1:
            return fit
        finished = self._anneal(replace(fit, training=fit.training.copy()), learned)
        return min(fit, finished, key=lambda one: one.training.loss_on(held_out))

    def _train(
        self,
        training: MLPTraining,
        rows: Rows,
        epochs: int,
        *,
        held_out: Rows | None = None,
        patience: float = math.inf,
        solved: float = -math.inf,
    ) -> MLPFit:
        """With rows held out, the epoch that did best on them is kept."""
        history: list[Epoch] = []
        kept, least, to_beat, waited, stopped = training, math.inf, math.inf, 0, False
        while len(history) < epochs and not stopped:
            watched = loss = self._epoch(training, rows)
            if held_out:
                watched = training.loss_on(held_out)
                if watched < least:
                    kept, least = training.copy(), watched
            history.append(Epoch(loss, watched if held_out else None))
            waited += 1
            if watched < to_beat:
                to_beat, waited = watched * 0.998 - 1e-6, 0
            stopped = waited >= patience or loss <= solved
        if min(epoch.loss for epoch in history[-3:]) > 100:  # Guessing the mean scores about 1.
            raise training.divergence()
        return MLPFit(kept.network(), kept, tuple(history), stopped or _has_settled(history))

    def _anneal(self, fit: MLPFit, rows: Rows) -> MLPFit:
        """Anneal the rate to 0, or the last step may land on one of Adam's spikes in loss."""
        training, optimizer, history = fit.training, fit.training.optimizer, list(fit.history)
        for rate in np.linspace(
            optimizer.rate, 0, self._epochs(rows, ANNEAL_STEPS), endpoint=False
        ):
            training.optimizer = optimizer._replace(rate=float(rate))
            history.append(Epoch(self._epoch(training, rows)))
        training.optimizer = optimizer
        return replace(fit, network=training.network(), history=tuple(history))

    def _epoch(self, training: MLPTraining, rows: Rows) -> float:
        loss = training.learn_rows(rows)
        self.done += 1
        if self.progress:
            self.progress(self.done, self.planned)
        return loss

    def _epochs(self, rows: Rows, steps: int, least: int = 1) -> int:
        return max(least, math.ceil(steps / math.ceil(len(rows) / self.settings.batch_size)))

    def _restart(self, attempt: int, weight_decay: float | None) -> MLPTraining:
        settings, first = replace(self.settings, weight_decay=weight_decay), self.untrained
        return MLPTraining(settings, first.inputs, first.readout, first.scales, attempt)


class _ShardFitter(Fitter):
    """Streams each epoch, and holds out the first shard. `all_rows` stands for the whole table."""

    def __init__(self, untrained: MLPTraining, progress: Progress | None, shards: Shards) -> None:
        super().__init__(untrained, progress)
        self._shards, self._learned = shards, np.arange(len(shards))
        self._random = np.random.default_rng(self.settings.seed % 2**63)
        nothing = np.empty(0, np.float32)
        self.all_rows = Rows(nothing, nothing, nothing, np.broadcast_to(0, sum(shards.sizes)))

    def _best_attempt(self, rows: Rows) -> int:
        return super()._best_attempt(self._rows(0))

    def _run(
        self, training: MLPTraining, rows: Rows, epochs: int, auto_patience: int | None
    ) -> MLPFit:
        patience = auto_patience if self.settings.patience == "auto" else self.settings.patience
        if patience is None:
            return self._train(training, rows, epochs)
        self._learned = self._learned[1:]
        return self._train(training, rows, epochs, held_out=self._rows(0), patience=patience)

    def _epoch(self, training: MLPTraining, rows: Rows) -> float:
        if rows is not self.all_rows:
            return super()._epoch(training, rows)
        losses, weights, count = [], [], len(self._learned)
        for number in self._random.permutation(self._learned):
            shard = self._rows(number)
            losses.append(training.learn_rows(shard))
            weights.append(shard.weights.sum(dtype=np.float64))
            training.passes -= 1
            if self.progress:
                self.progress(self.done * count + len(losses), self.planned * count)
        training.passes += 1
        self.done += 1
        return float(np.average(losses, weights=weights))

    def _rows(self, number: int) -> Rows:
        return self.untrained.rows(self._shards.load(number))


def as_lookup_table(dataset: Dataset) -> Dataset | None:
    """A truth table or a handful of different rows, with repeats merged into row weights.

    Any other dataset gives None. Its data must be a matrix.
    """
    matrix: Matrix = dataset.data
    n_rows, width = matrix.shape
    used = np.arange(n_rows) if dataset.weights is None else np.flatnonzero(dataset.weights)
    if len(used) * width > _MOST_MERGED_VALUES:
        return None
    glance = dataset.take(used[:: max(1, len(used) // _GLANCE_ROWS)])
    if len(used) != 2 ** min(width, 62) and len(set(map(bytes, _cells(glance)))) > FEW_ROWS:
        return None
    dataset = dataset.take(used)
    cells, groups = np.unique(_cells(dataset), axis=0, return_inverse=True)
    inputs, answers = cells[:, :-1], cells[:, -1].astype(dataset.answers.dtype)
    two_valued = ((inputs == inputs.min(axis=0)) | (inputs == inputs.max(axis=0))).all()
    complete = two_valued and len(cells) == 2**width == len(np.unique(inputs, axis=0))
    if len(cells) > FEW_ROWS and not complete:
        return None
    weights = np.bincount(groups, dataset.weights).astype(np.float64)
    return replace(dataset, data=inputs, answers=answers, weights=weights)


def stratified_splits(rows: Rows, parts: int, count: int, seed: int) -> list[tuple[Rows, Rows]]:
    """`count` pairs of rows to learn from and to test on, alike in their spread of answers."""
    shuffled = np.random.default_rng(seed % 2**63).permutation(len(rows))
    ranked = shuffled[np.argsort(rows.answers[rows.used[shuffled]], kind="stable")]
    stride = max(parts, len(rows) // MOST_HELD_OUT)
    pairs = []
    for part in range(count):
        held = np.zeros(len(rows), bool)
        held[ranked[(stride // 2 + part) % stride :: stride]] = True
        pairs.append((rows.only(np.flatnonzero(~held)), rows.only(np.flatnonzero(held))))
    return pairs


def _cells(dataset: Dataset) -> Matrix:
    matrix: Matrix = dataset.data
    dense = matrix.toarray() if is_sparse(matrix) else matrix
    return np.column_stack([dense, dataset.answers.astype(np.float64)])
