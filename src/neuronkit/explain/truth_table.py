"""A network's outputs for every row of 0s and 1s."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import IntArray
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.forward import run_matrix, shown_signals
from neuronkit.core.network import Network
from neuronkit.explain.numbers import short
from neuronkit.explain.text_table import text_table

MAX_INPUTS = 20
MAX_PRINTED_ROWS = 256


@dataclass(frozen=True, repr=False)
class TruthTable:
    """Iterating gives `(inputs, output)` for each row, in binary counting order."""

    network: Network
    inputs: IntArray
    outputs: NDArray[Any]

    def __len__(self) -> int:
        return len(self.inputs)

    def __iter__(self) -> Iterator[tuple[tuple[int, ...], Any]]:
        return zip(map(tuple, self.inputs.tolist()), self.outputs.tolist(), strict=True)

    def __repr__(self) -> str:
        network, inputs = self.network, self.inputs[:MAX_PRINTED_ROWS]
        header, parts = list(network.inputs.names), [inputs.astype(float)]
        if network.n_neurons == 1:
            header.append("sum")
            parts.append(shown_signals(network, parts[0])[0][:, -1:])
        outputs = self.outputs[: len(inputs)].reshape(len(inputs), -1)
        header += network.output_names if outputs.shape[1] > 1 else [network.answer_name]
        rows = [
            [*map(short, numbers), *(short(a) if isinstance(a, float) else a for a in answers)]
            for numbers, answers in zip(np.hstack(parts), outputs.tolist(), strict=True)
        ]
        rest = len(self) - len(inputs)
        return text_table(header, rows) + (f"\n... and {rest:,} more rows" if rest else "")


def bit_rows(width: int) -> IntArray:
    """All rows of this many bits in counting order, the first bit the most significant."""
    return np.indices((2,) * width, np.int8).reshape(width, 2**width).T


def truth_table(network: Network) -> TruthTable:
    width = len(network.inputs)
    if width > MAX_INPUTS:
        raise NeuronkitError(
            f"A truth table is limited to {MAX_INPUTS} inputs, and this network has {width}."
        )
    inputs = bit_rows(width)
    return TruthTable(network, inputs, network.answers(run_matrix(network, inputs)))
