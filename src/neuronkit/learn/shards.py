"""Rows to learn from, in random parts that each fit in memory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from neuronkit.core.arrays import FloatArray
from neuronkit.core.inputs import Inputs
from neuronkit.core.readout import Label, Quantity
from neuronkit.data.dataset import Dataset
from neuronkit.learn.design import Scales, design_matrix
from neuronkit.learn.registry import Progress

# The inputs of one shard's rows, as floats, come to about this many.
SHARD_CELLS = 1 << 22


@dataclass(frozen=True)
class Shards:
    """`load` gives a shard by its number: typed columns, or a matrix if that needs no encoding."""

    sizes: Sequence[int]
    load: Callable[[int], Dataset]
    inputs: Inputs
    readout: Label | Quantity
    scales: Scales
    class_totals: FloatArray

    @staticmethod
    def measured(
        sizes: Sequence[int],
        load: Callable[[int], Dataset],
        inputs: Inputs,
        progress: Progress | None = None,
    ) -> "Shards":
        """Pass over the shards once, for the scaling and the classes' shares."""
        scales: Scales | None = None
        totals: FloatArray | float = 0.0
        for number in range(len(sizes)):
            dataset = load(number)
            own = Scales.of(design_matrix(dataset, inputs)[1], dataset)
            scales = scales + own if scales else own
            totals += dataset.class_weights()
            if progress:
                progress(number + 1, len(sizes))
        assert scales is not None
        totals = np.asarray(totals)
        return Shards(sizes, load, inputs, dataset.target.readout(totals), scales, totals)

    @staticmethod
    def of(dataset: Dataset, least: int, seed: int) -> "Shards":
        """At least this many shards of a table that is in memory."""
        inputs = dataset.covering_inputs()
        count = max(least, -(-len(dataset) * len(inputs) // SHARD_CELLS))
        parts = np.array_split(np.random.default_rng(seed).permutation(len(dataset)), count)
        return Shards.measured(list(map(len, parts)), lambda at: dataset.take(parts[at]), inputs)

    def __len__(self) -> int:
        return len(self.sizes)
