"""Fitting a multilayer perceptron: how long to train, how much to decay, when to start again."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from neuronkit.core.naming import counted
from neuronkit.core.network import Network
from neuronkit.learn.design import design_matrix
from neuronkit.learn.examples import Examples, Progress
from neuronkit.learn.mlp_batches import Rows, by_row
from neuronkit.learn.mlp_rows import FEW_ROWS, as_lookup_table, splits
from neuronkit.learn.mlp_scales import Scales
from neuronkit.learn.mlp_settings import MLPSettings
from neuronkit.learn.mlp_training import MLPTraining, readout_of

SMALL_ROWS = 2000
# Weight decay times the number of rows. The last suits noisy data and the first clean data.
DECAY_CANDIDATES = (0.02, 0.25, 1.0, 4.0, 16.0)
LARGE_DECAY = 1.0
MOST_FOLDS = 3
# Lengths of training are in steps, since an epoch may be one step or thousands.
TRIAL_STEPS, RETRIAL_STEPS = 300, 80
SMALL_STEPS, LARGE_STEPS, PATIENCE_STEPS = 800, 10_000, 1000
TABLE_STEPS, STUCK_STEPS = 5000, 200
LEAST_EPOCHS, LEAST_PATIENCE = 200, 5
# A hidden layer this narrow often starts where it will get stuck.
NARROW_UNITS = 16
SAMPLE_ATTEMPTS, TABLE_ATTEMPTS = 6, 30
# Restarts on a table end once they have used this many times one attempt's epochs.
TABLE_BUDGETS = 4
# Later batches may correct the scales until this many rows have been measured.
SETTLED_ROWS = 1000


class Epoch(NamedTuple):
    """The mean loss on the rows as they were learned, and then on those held out, if any."""

    loss: float
    held_out_loss: float | None = None


@dataclass(frozen=True)
class MLPFit:
    network: Network
    training: MLPTraining
    history: tuple[Epoch, ...]
    converged: bool
    notes: tuple[str, ...] = ()


def learn_mlp(
    examples: Examples, settings: MLPSettings, progress: Progress | None = None
) -> MLPFit:
    """Learn classes, or a quantity if the examples have no labels."""
    inputs, matrix = design_matrix(examples)
    examples = replace(examples, data=by_row(matrix))
    scales, readout = Scales.of(examples.data, examples), readout_of(examples)
    automatic = settings.epochs is None
    if automatic and (table := as_lookup_table(examples)):
        untrained = MLPTraining(settings, inputs, readout, Scales.of(table.data, table))
        return _Fitter(untrained, progress).memorise(table)
    fitter = _Fitter(MLPTraining(settings, inputs, readout, scales), progress)
    rows = fitter.untrained.rows(examples)
    return fitter.generalise(rows) if automatic else fitter.as_told(rows)


def continue_mlp(
    training: MLPTraining, examples: Examples, settings: MLPSettings
) -> tuple[MLPTraining, float]:
    """The state after one more pass, and its loss. An error leaves `training` as it was."""
    _, matrix = design_matrix(examples, training.inputs)
    examples, training = replace(examples, data=matrix), training.copy()
    training.retune(settings)
    if training.passes and training.scales.n_rows < SETTLED_ROWS:
        measured = training.scales + Scales.of(matrix, examples)
        if not measured.resembles(training.scales):
            training.scales = measured
    return training, training.learn(examples)


def has_settled(history: Sequence[Epoch]) -> bool:
    """Whether the last tenth of the epochs took less than 1% of the first loss off."""
    if len(history) < 2:
        return False
    earlier = history[-1 - math.ceil(len(history) / 10)]
    return earlier.loss - history[-1].loss <= 0.01 * history[0].loss


class _Fitter:
    def __init__(self, untrained: MLPTraining, progress: Progress | None) -> None:
        self.untrained, self.settings, self.progress = untrained, untrained.settings, progress
        self.narrow = min(self.settings.hidden_layer_sizes, default=math.inf) <= NARROW_UNITS
        self.done = self.planned = 0

    def as_told(self, rows: Rows) -> MLPFit:
        """The user's number of epochs, on every row unless they also gave a patience."""
        epochs, patience = self.settings.epochs, self.settings.patience
        assert epochs is not None
        self.planned = epochs
        if patience is None or patience == "auto":
            return self._train(self.untrained, rows, epochs)
        return self._stop_early(self.untrained, rows, epochs, patience)

    def memorise(self, table: Examples) -> MLPFit:
        """Train until every row is right, starting again if a narrow network gets stuck."""
        rows = self.untrained.rows(table)
        assert isinstance(table.data, np.ndarray)
        consistent = len(np.unique(table.data, axis=0)) == len(rows)
        # Below this log loss not even the lightest row can be on the wrong side.
        solved = min(0.005, 0.5 * rows.weights.min() / len(rows)) if table.labels else 1e-7
        good_enough = solved if table.labels else 1e-4
        attempts = TABLE_ATTEMPTS if self.narrow and consistent else 1
        epochs = self._epochs(rows, TABLE_STEPS, LEAST_EPOCHS)
        patience = self._epochs(rows, STUCK_STEPS, LEAST_PATIENCE)
        self.planned = min(attempts, TABLE_BUDGETS + 1) * epochs
        fits = []
        for attempt in range(attempts):
            training = self._restart(attempt, self.settings.weight_decay)
            fits.append(self._train(training, rows, epochs, patience=patience, solved=solved))
            if fits[-1].history[-1].loss <= good_enough or self.done > TABLE_BUDGETS * epochs:
                break
        best = min(fits, key=lambda fit: fit.history[-1].loss)
        if not (table.labels and consistent):
            return best
        wrong = int((best.network.classes(best.network.run(table.data)) != table.answers).sum())
        note = (
            f"The network still gets {wrong:,} of {counted(len(rows), 'different row')} wrong "
            f"after {counted(len(fits), 'start')}. Give it more hidden units."
        )
        return replace(best, converged=not wrong, notes=(note,) if wrong else ())

    def generalise(self, rows: Rows) -> MLPFit:
        """Small samples choose their weight decay by cross-validation; large ones stop early."""
        small = len(rows) <= SMALL_ROWS
        decay, patience = self.settings.weight_decay, self.settings.patience
        epochs = (
            self._epochs(rows, SMALL_STEPS)
            if small
            else self._epochs(rows, LARGE_STEPS, LEAST_EPOCHS)
        )
        # An upper bound: each trial takes at most as many epochs as it has steps.
        search_steps = TRIAL_STEPS + RETRIAL_STEPS * (len(DECAY_CANDIDATES) - 1)
        self.planned = epochs + (small and decay is None) * MOST_FOLDS * search_steps
        attempt = self._best_attempt(rows) if self.narrow else 0
        if decay is None:
            decay = self._best_decay(rows, attempt) if small else LARGE_DECAY / len(rows)
        if patience == "auto":
            patience = None if small else self._epochs(rows, PATIENCE_STEPS, LEAST_PATIENCE)
        training = self._restart(attempt, decay)
        if patience is None:
            return self._train(training, rows, epochs)
        return self._stop_early(training, rows, epochs, patience)

    def _best_attempt(self, rows: Rows) -> int:
        sample = rows.only(np.arange(0, len(rows), math.ceil(len(rows) / SMALL_ROWS)))
        self.planned += SAMPLE_ATTEMPTS * self._epochs(sample, TRIAL_STEPS)
        decay = self.settings.weight_decay
        return min(
            range(SAMPLE_ATTEMPTS),
            key=lambda attempt: self._trial(
                self._restart(attempt, decay), sample, sample, TRIAL_STEPS
            ),
        )

    def _best_decay(self, rows: Rows, attempt: int) -> float:
        """Tighten the decay on the same networks for as long as they do better on unseen rows."""
        folds = splits(rows, 5, min(MOST_FOLDS, math.ceil(600 / len(rows))), self.settings.seed)
        trainings = [self._restart(attempt, 0) for _ in folds]
        losses: dict[float, float] = {}
        for strength in DECAY_CANDIDATES:
            decay, steps = strength / len(rows), RETRIAL_STEPS if losses else TRIAL_STEPS
            for training in trainings:
                training.retune(replace(self.settings, weight_decay=decay))
            losses[decay] = sum(
                self._trial(training, *fold, steps)
                for training, fold in zip(trainings, folds, strict=True)
            )
            if losses[decay] > 1.2 * min(losses.values()):
                break
        return min(losses, key=losses.__getitem__)

    def _trial(self, training: MLPTraining, rows: Rows, tested: Rows, steps: int) -> float:
        for _ in range(self._epochs(rows, steps)):
            self._epoch(training, rows)
        return training.loss_on(tested)

    def _stop_early(self, training: MLPTraining, rows: Rows, epochs: int, patience: int) -> MLPFit:
        if len(rows) <= FEW_ROWS:
            return self._train(training, rows, epochs, patience=patience)
        ((learned, held_out),) = splits(rows, 10, 1, self.settings.seed)
        return self._train(training, learned, epochs, held_out=held_out, patience=patience)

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
        return MLPFit(kept.network(), kept, tuple(history), stopped or has_settled(history))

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
