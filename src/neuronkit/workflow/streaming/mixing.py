"""Iterative parameter mixing (McDonald, Hall and Mann, 2010).

In each epoch every partition trains its own copy of the perceptron, and the copies are averaged.
"""

from collections.abc import Callable
from typing import Any

from neuronkit.learn.examples import Examples, Progress
from neuronkit.learn.perceptron.fitting import PerceptronFit
from neuronkit.learn.perceptron.settings import PerceptronSettings
from neuronkit.learn.perceptron.state import PerceptronState
from neuronkit.workflow.streaming.cluster import Cluster
from neuronkit.workflow.streaming.perceptron import Pass, Step, learn_from_shards
from neuronkit.workflow.streaming.shards import Shards

# Copies that each see fewer rows than this learn too little between one mixing and the next.
LEAST_ROWS_IN_A_PARTITION = 10_000


def learn_by_mixing(
    rows: Shards | Examples,
    settings: PerceptronSettings,
    cluster: Cluster,
    progress: Progress | None = None,
) -> PerceptronFit:
    """There is a partition for each of the cluster's threads, if the rows go round."""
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
