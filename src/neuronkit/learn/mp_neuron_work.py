"""The MP-neuron recipe's working, laid out so that a student can check it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray
from neuronkit.core.card import condition
from neuronkit.core.features import Band
from neuronkit.core.naming import counted, number_text
from neuronkit.core.network import Network
from neuronkit.explain.text import text_table

MOST_ROWS = 20
MOST_INPUTS = 16


@dataclass(frozen=True, eq=False)
class ThresholdSearch:
    """The last of `thresholds` is out of reach: the neuron never fires.

    `errors` are mean squared errors; `differences` are means of predicted minus true.
    """

    thresholds: FloatArray
    errors: FloatArray
    differences: FloatArray
    threshold: float


@dataclass(frozen=True, eq=False, repr=False)
class MPNeuronWork:
    """`bits` has a row per training row and a column per input. Printing abbreviates."""

    network: Network
    bits: BoolArray
    sums: FloatArray
    positive: BoolArray
    search: ThresholdSearch

    def __repr__(self) -> str:
        return self.text()

    def text(self, whole: bool = False) -> str:
        rows, inputs = (None, None) if whole else (MOST_ROWS, MOST_INPUTS)
        sections = {
            "1. Each input is 1 or 0. A blank or a new category is 0.": self._inputs(inputs),
            "2. Each row's inputs, times their weights, add up to a sum.": self._rows(rows, inputs),
            "3. The neuron fires at or above its threshold.": self._thresholds(rows),
        }
        return "\n\n".join(f"{heading}\n\n{table}" for heading, table in sections.items())

    def _inputs(self, most: int | None) -> str:
        features = self.network.inputs.features
        lines = [
            [
                f"x{number}",
                feature.column,
                condition(feature) + " (its mean)" * isinstance(feature, Band),
                number_text(weight),
            ]
            for number, (feature, weight) in enumerate(
                zip(features[:most], self.network.weights[:most], strict=True), 1
            )
        ]
        return _table(["input", "column", "is 1 if", "weight"], lines, len(features), "input")

    def _rows(self, most: int | None, most_inputs: int | None) -> str:
        bits = self.bits[:most, :most_inputs].astype(int)
        names = [f"x{number + 1}" for number in range(bits.shape[1])]
        more = ["..."] * (bits.shape[1] < self.bits.shape[1])
        lines = [
            [
                *(row + 1, *row_bits, *more, number_text(self.sums[row])),
                *(int(self.sums[row] >= self.search.threshold), int(self.positive[row])),
            ]
            for row, row_bits in enumerate(bits)
        ]
        return _table(["row", *names, *more, "sum", "output", "true"], lines, len(self.sums), "row")

    def _thresholds(self, most: int | None) -> str:
        search, count = self.search, len(self.search.thresholds)
        chosen = int(np.searchsorted(search.thresholds, search.threshold))
        nearest = np.sort(np.argsort(abs(np.arange(count) - chosen), kind="stable")[:most])
        lines = [
            [
                number_text(search.thresholds[at]),
                f"{search.errors[at]:.3f}",
                f"{search.differences[at]:+.3f}" if search.differences[at] else "0.000",
                ", ".join(["least error"] * (at == chosen) + ["never fires"] * (at == count - 1)),
            ]
            for at in nearest.tolist()
        ]
        header = ["threshold", "mean squared error", "mean difference", ""]
        return _table(header, lines, count, "threshold")


def _table(header: Sequence[str], lines: Sequence[Sequence[object]], total: int, noun: str) -> str:
    hidden = total - len(lines)
    rest = f"\n  ... and {counted(hidden, f'more {noun}')}" if hidden else ""
    return text_table(header, lines, "  ") + rest
