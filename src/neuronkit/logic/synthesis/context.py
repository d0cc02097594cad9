"""What the steps of one synthesis share: targets, limits, sampled rows and a budget of work."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from functools import reduce
from numbers import Integral
from operator import or_
from typing import NamedTuple, TypeAlias

import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.structure import Structure
from neuronkit.logic.boolean_function import unpacked
from neuronkit.logic.synthesis.netlist import MAX_WEIGHT, Circuit, Gate, OnOff, Rows

# A table with more rows is sampled, and counterexamples join the sample. A larger sample makes
# each fit slower, and a smaller one makes more fits turn out wrong on the whole table.
_WHOLE_TABLE = 2048
_FIRST_SAMPLE = 1024
# A unit of work is roughly one inner-loop operation.
_GATE_WORK = 60_000
_REPORT_EVERY = 50_000_000
# More than any gate of any circuit on the way could read.
_ANY_FAN_IN = 6000

Progress: TypeAlias = Callable[[int, int], None]


class Limits(NamedTuple):
    """What the hardware allows. None is no limit."""

    max_fan_in: int | None = None
    max_depth: int | None = None
    max_weight: int | None = None

    @property
    def given(self) -> dict[str, int]:
        return {name: value for name, value in self._asdict().items() if value is not None}

    def check(self) -> None:
        for name, value in self.given.items():
            least = 2 if name == "max_fan_in" else 1
            if not isinstance(value, Integral) or isinstance(value, bool) or value < least:
                raise NeuronkitError(
                    f"{setting(name)} must be a whole number from {least} up, not {value!r}."
                )

    def without(self, name: str) -> "Limits":
        return self._replace(**{name: None})

    def allow(self, network: Circuit | Structure) -> bool:
        return (
            (self.max_fan_in is None or network.fan_in <= self.max_fan_in)
            and (self.max_depth is None or network.depth <= self.max_depth)
            and network.largest_weight <= min(self.max_weight or MAX_WEIGHT, MAX_WEIGHT)
        )

    def __str__(self) -> str:
        """Such as "a fan-in of up to 4 and weights of up to 2"."""
        nouns = {"max_fan_in": "a fan-in", "max_depth": "a depth", "max_weight": "weights"}
        *first, last = [
            f"{nouns[name]} of up to {value}" for name, value in self.given.items()
        ] or [""]
        return f"{', '.join(first)} and {last}" if first else last


class _OutOfWork(Exception):
    """The present stage of the search has used up its allowance."""


class Context:
    """Work is counted from the sizes of the problems solved, so a search never reads a clock."""

    def __init__(
        self,
        n_inputs: int,
        targets: Sequence[OnOff],
        limits: Limits,
        most_work: int,
        progress: Progress | None,
    ) -> None:
        self.n_inputs, self.targets, self.limits = n_inputs, targets, limits
        self.max_fan_in = int(min(limits.max_fan_in or _ANY_FAN_IN, _ANY_FAN_IN))
        self.max_weight = int(min(limits.max_weight or MAX_WEIGHT, MAX_WEIGHT))
        self.work, self.stop_at, self.most_work = 0, most_work, most_work
        self.progress = progress
        self.random = np.random.default_rng(0)
        self.cared: Rows = reduce(or_, (target.on | target.off for target in targets))
        self.rows = np.flatnonzero(unpacked([self.cared], n_inputs)[0])
        self._lines: dict[Rows, BoolArray] = {}
        if len(self.rows) > _WHOLE_TABLE:
            self.rows = self.rows[:0]
            for target in targets:
                boundary = reduce(or_, target.sensitive_rows(n_inputs))
                self._add_to_sample(boundary, _FIRST_SAMPLE // len(targets) + 1)
            self._add_to_sample(self.cared, _FIRST_SAMPLE // 2)

    def budget(self, work: float) -> AbstractContextManager[None]:
        """A `with` block that is left when this much work has been done."""
        self.stop_at = self.work + int(work)
        return suppress(_OutOfWork)

    def spend(self, work: float) -> None:
        before, self.work = self.work, self.work + int(work)
        if self.progress and before // _REPORT_EVERY != self.work // _REPORT_EVERY:
            self.progress(min(self.work, self.most_work), self.most_work)
        if self.work > self.stop_at:
            raise _OutOfWork

    def line(self, signal: Rows) -> BoolArray:
        """A signal's values on the sampled rows."""
        if (line := self._lines.get(signal)) is None:
            if len(self._lines) > 4096:
                self._lines.clear()
            line = self._lines[signal] = unpacked([signal], self.n_inputs)[0][self.rows]
        return line

    def signs(self, target: OnOff) -> FloatArray:
        """For each sampled row: 1 in the on-set, -1 in the off-set, and 0 for a don't-care."""
        signs: FloatArray = np.subtract(self.line(target.on), self.line(target.off), dtype=float)
        return signs

    def same_as(self, signal: Rows) -> OnOff:
        return OnOff(self.cared & signal, self.cared & ~signal)

    def fires(self, gate: Gate) -> Rows:
        """A gate's signal on the whole table."""
        self.spend(_GATE_WORK + 2**self.n_inputs * (2 + len(gate.weights)) / 2)
        return Circuit(self.n_inputs).fires(gate)

    def verify(self, target: OnOff, signal: Rows) -> bool:
        """Whether the signal meets the target. If not, some counterexamples join the sample."""
        if wrong := signal & target.off | target.on & ~signal:
            self._add_to_sample(wrong, len(self.rows) // 8)
        return not wrong

    def _add_to_sample(self, rows: Rows, most: int) -> None:
        found = np.flatnonzero(unpacked([rows], self.n_inputs)[0])
        self.rows = np.union1d(self.rows, self.random.permutation(found)[:most])
        self._lines.clear()
