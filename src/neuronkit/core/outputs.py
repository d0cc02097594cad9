"""What a network gives: its units' outcome, its columns of results, and a card's tables."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal, TypeAlias

import msgspec
import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray
from neuronkit.core.columns import Record
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.features import Feature
from neuronkit.core.layers import ACTIVATIONS, Layer


@dataclass(frozen=True)
class Outcome:
    """The weighted sums and outputs of the output units, one row per case.

    Where `answered` is False the row gets no prediction, and its numbers mean nothing.
    """

    sums: FloatArray
    answered: BoolArray
    # The outputs, or the layer that can make them from the sums. Most labels never need them.
    _outputs: FloatArray | Layer

    @cached_property
    def outputs(self) -> FloatArray:
        if not isinstance(self._outputs, Layer):
            return self._outputs
        with np.errstate(over="ignore"):
            return ACTIVATIONS[self._outputs.activation](self.sums - self._outputs.thresholds)

    def fired(self) -> BoolArray:
        """Where the first step unit gives 1."""
        if isinstance(self._outputs, Layer):
            return np.asarray(self.sums[:, 0] >= self._outputs.thresholds[0])
        return np.asarray(self._outputs[:, 0] > 0)


# Where an output's values come from. `Network.output_values`, `export.steps` and `export.onnx`
# each know how to compute these, and nothing else about a readout.
Source: TypeAlias = Literal["label", "signal", "sum", "margin", "probability", "table"]


@dataclass(frozen=True)
class Output:
    """One column of results, under the same name in `predict` and in every export.

    Attributes
    ----------
    name, meaning : str
        Its heading, and what it holds in words.
    source : str
        The predicted "label"; a "signal"; the one neuron's "sum"; the winning class's "margin";
        the last layer's "probability"; or the card's "table".
    is_chance : bool
        Whether it is shown as a percentage.
    place : int
        For a signal, its position among the network's output signals.
    values : tuple of float
        For a table, its value at each of the table's totals.
    unit : str
        A currency, or "%" if its values are fractions.
    """

    name: str
    meaning: str
    source: Source
    is_chance: bool = False
    place: int = 0
    values: tuple[float, ...] = ()
    unit: str = ""


@dataclass(frozen=True)
class TotalTable:
    """A card's named outputs at each of its `totals`, with straight lines between them.

    `fitted_to` is the card's fingerprint when they were fitted, and `caption` introduces them.
    """

    totals: tuple[float, ...]
    outputs: tuple[Output, ...]
    fitted_to: str
    caption: str

    def at(self, output: Output, totals: FloatArray) -> FloatArray:
        return np.asarray(np.interp(totals, self.totals, output.values))


TOTAL = Output("total", "the sum that is compared with the threshold", "sum")


class RiskTable(Record, frozen=True):
    """The chance of the positive class at each total.

    `fitted_to` is the card's fingerprint at calibration, which an edit changes.
    """

    totals: tuple[float, ...]
    risks: tuple[float, ...]
    fitted_to: str

    def __post_init__(self) -> None:
        rising = all(low < high for low, high in pairwise((-np.inf, *self.totals, np.inf)))
        if not rising or not self.totals or len(self.totals) != len(self.risks):
            raise NeuronkitError("A risk table needs rising totals and one risk for each.")
        if not all(0 <= risk <= 1 for risk in self.risks):
            raise NeuronkitError("A risk must be from 0 to 1.")

    def at(self, totals: FloatArray) -> FloatArray:
        return np.asarray(np.interp(totals, self.totals, self.risks))

    def log_odds_line(self) -> list[float]:
        """The slope and the intercept, weighing each total by how exact its log odds are."""
        risks = np.clip(self.risks, 1e-12, 1 - 1e-12)
        logits, precision = np.log(risks / (1 - risks)), np.sqrt(risks * (1 - risks))
        return list(np.polyfit(self.totals, logits, 1, w=precision).tolist())


class LenderScale(Record, frozen=True):
    """As scaled, `base_score` points are odds of `base_odds` to 1, and `pdo` more double them.

    Once `recalibrated`, the card's risks no longer follow that.
    """

    pdo: float
    base_score: float
    base_odds: float
    recalibrated: bool = False

    def __post_init__(self) -> None:
        if min(self.pdo, self.base_odds) <= 0:
            raise NeuronkitError('A scale needs "pdo" and "base_odds" above 0.')


class ByTotal(Record, frozen=True):
    """A card's table as the model file holds it: named `values`, one for each of `totals`."""

    totals: tuple[float, ...]
    values: dict[str, tuple[float, ...]]
    fitted_to: str

    def __post_init__(self) -> None:
        rising = all(low < high for low, high in pairwise((-np.inf, *self.totals, np.inf)))
        if not rising or {*map(len, self.values.values())} != {len(self.totals) or -1}:
            raise NeuronkitError('"by_total" needs rising totals, and each value at each of them.')

    def __hash__(self) -> int:
        return hash((self.totals, self.fitted_to))


class TrainingShares(Record, frozen=True):
    """How a card's training rows spread over its lines and totals, to measure drift against.

    `rows` is their effective number. `lines` goes by the inputs' names. `fitted_to` is the
    fingerprint of the card that scored `totals`.
    """

    rows: int
    lines: dict[str, float]
    totals: tuple[float, ...]
    total_shares: tuple[float, ...]
    fitted_to: str

    def __post_init__(self) -> None:
        rising = all(low < high for low, high in pairwise(self.totals))
        if not rising or len(self.totals) != len(self.total_shares) or not any(self.total_shares):
            raise NeuronkitError('"training" needs rising totals and one share for each.')
        shares = (*self.lines.values(), *self.total_shares)
        if self.rows < 1 or not all(0 <= share <= 1 for share in shares):
            raise NeuronkitError('"training" needs at least 1 row, and shares from 0 to 1.')

    def __hash__(self) -> int:
        return hash((self.rows, self.fitted_to))


def fingerprint(features: Sequence[Feature], points: FloatArray, labels: Sequence[object]) -> str:
    """Changes with anything that changes what a total means, which the threshold does not."""
    lines = msgspec.to_builtins(list(zip(features, (points + 0.0).tolist(), strict=True)))
    facts = sorted(map(json.JSONEncoder(sort_keys=True).encode, lines))
    return hashlib.sha256(json.dumps([facts, labels]).encode()).hexdigest()[:16]
