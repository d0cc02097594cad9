"""Rows to learn from, in random parts that each fit in memory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from neuronkit.core.arrays import FloatArray
from neuronkit.core.inputs import Inputs
from neuronkit.core.readout import Label, Quantity
from neuronkit.learn.design import design_matrix
from neuronkit.learn.examples import Examples, Progress
from neuronkit.learn.mlp.scales import Scales

# The inputs of one shard's rows, as floats, come to about this many.
SHARD_CELLS = 1 << 22


@dataclass(frozen=True)
class Shards:
    """`load` gives a shard by its number: typed columns, or a matrix if that needs no encoding."""

    sizes: Sequence[int]
    load: Callable[[int], Examples]
    inputs: Inputs
    readout: Label | Quantity
    scales: Scales
    class_totals: FloatArray

    @staticmethod
    def measured(
        sizes: Sequence[int],
        load: Callable[[int], Examples],
        inputs: Inputs,
        progress: Progress | None = None,
    ) -> "Shards":
        """Pass over the shards once, for the scaling and the classes' shares."""
        scales: Scales | None = None
        totals = np.zeros(1)
        for number in range(len(sizes)):
            examples = load(number)
            own = Scales.of(design_matrix(examples, inputs)[1], examples)
            scales = scales + own if scales else own
            if examples.labels:
                totals = totals + examples.class_weights()
            if progress:
                progress(number + 1, len(sizes))
        readout: Label | Quantity = Quantity(examples.target)
        if examples.labels:
            shares = tuple((totals / totals.sum()).tolist())
            readout = Label(examples.target, examples.labels, shares)
        assert scales is not None
        return Shards(sizes, load, inputs, readout, scales, totals)

    @staticmethod
    def of(examples: Examples, least: int, seed: int) -> "Shards":
        """At least this many shards of a table that is in memory."""
        inputs = Inputs.covering(examples.columns(), examples.order)
        count = max(least, -(-len(examples) * len(inputs) // SHARD_CELLS))
        parts = np.array_split(np.random.default_rng(seed).permutation(len(examples)), count)
        return Shards.measured(list(map(len, parts)), lambda at: examples.take(parts[at]), inputs)

    def __len__(self) -> int:
        return len(self.sizes)
