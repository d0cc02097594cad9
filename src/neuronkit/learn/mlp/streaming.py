"""The multilayer perceptron over shards."""

import numpy as np

from neuronkit.learn.mlp.batches import Rows
from neuronkit.learn.mlp.fitting import Fitter, MLPFit
from neuronkit.learn.mlp.settings import MLPSettings
from neuronkit.learn.mlp.training import MLPTraining
from neuronkit.learn.registry import Progress
from neuronkit.learn.shards import Shards


def learn_from_shards(
    shards: Shards, settings: MLPSettings, progress: Progress | None = None
) -> MLPFit:
    """The course that `learn_mlp` takes on a large table."""
    untrained = MLPTraining(settings, shards.inputs, shards.readout, shards.scales)
    fitter = _ShardFitter(untrained, progress, shards)
    if settings.epochs is not None:
        return fitter.as_told(fitter.all_rows, settings.epochs)
    return fitter.stopped_early(fitter.all_rows)


class _ShardFitter(Fitter):
    """`all_rows` has the table's length, and stands for rows that stay on disk."""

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
