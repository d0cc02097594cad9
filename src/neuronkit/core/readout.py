"""How a network's units become an answer: bits, a label or a number."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TypeAlias

import msgspec
import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray
from neuronkit.core.columns import Record
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.features import Feature
from neuronkit.core.layers import ACTIVATIONS, Layer
from neuronkit.core.naming import counted

LabelValue: TypeAlias = str | bool | int | float


class Bits(Record, frozen=True):
    """The values of the chosen signals, each under its output's name."""

    names: tuple[str, ...]
    signals: tuple[int, ...]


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


class Label(Record, frozen=True, tag="label"):
    """With two labels, the last layer is one unit, which fires for the second, positive label.

    With more, it has a unit for each; the largest sum minus threshold wins, the first on a tie.
    `shares` are the labels' shares of the training rows.
    """

    target: str
    labels: tuple[LabelValue, ...]
    shares: tuple[float, ...] = ()
    risks: RiskTable | None = None

    def __post_init__(self) -> None:
        if len(self.labels) < 2 or len(set(self.labels)) < len(self.labels):
            raise NeuronkitError(f'"{self.target}" needs two or more different labels.')
        if len(self.shares) not in (0, len(self.labels)):
            raise NeuronkitError(f'"{self.target}" needs one share for each label.')

    @property
    def positive(self) -> LabelValue | None:
        return self.labels[1] if len(self.labels) == 2 else None


class Quantity(Record, frozen=True, tag="number"):
    """The output of the last layer's one unit."""

    target: str


Readout: TypeAlias = Bits | Label | Quantity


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
        return np.asarray(self._outputs[:, 0] != 0)


def check_readout(readout: Readout, layers: Sequence[Layer], n_signals: int) -> None:
    if isinstance(readout, Bits):
        known = all(0 <= signal < n_signals for signal in readout.signals)
        if not known or not 0 < len(readout.signals) == len(readout.names):
            raise NeuronkitError("A network needs outputs, each of them an input or a unit.")
        return
    needed = 1 if isinstance(readout, Quantity) or len(readout.labels) == 2 else len(readout.labels)
    if not layers or len(layers[-1].units) != needed:
        raise NeuronkitError(
            f'To give "{readout.target}", the last layer needs {counted(needed, "unit")}.'
        )


def fingerprint(
    features: Sequence[Feature], points: FloatArray, labels: Sequence[LabelValue]
) -> str:
    """Changes with anything that changes what a total means, which the threshold does not."""
    lines = msgspec.to_builtins(list(zip(features, (points + 0.0).tolist(), strict=True)))
    facts = sorted(json.dumps(line, sort_keys=True) for line in lines)
    return hashlib.sha256(json.dumps([facts, labels]).encode()).hexdigest()[:16]
