"""A circuit that may not give every output yet, and how far it is from the missing ones."""

import math
from collections.abc import Iterable

from neuronkit.logic.synthesis.circuit import Circuit, Gate, Rows, Target
from neuronkit.logic.synthesis.fitting import Fit, Fitter
from neuronkit.logic.synthesis.workbench import Workbench

_POWER = 0.5


class Draft:
    def __init__(self, bench: Workbench, circuit: Circuit) -> None:
        self.bench, self.circuit = bench, circuit
        self.missing = circuit.unmet(bench.targets)
        self.fitter = Fitter(bench, circuit)

    @property
    def least_size(self) -> int:
        """Its size if every missing output took one neuron."""
        return len(self.circuit) + len(self.missing)

    @property
    def distance(self) -> float:
        return distance_of(map(self.fitter.fit_for, self.missing))

    def add(self, gate: Gate, signal: Rows) -> None:
        if signal not in self.circuit:
            self.circuit.add(gate, signal)
            self.fitter.signals.append(signal)
            self.missing = [target for target in self.missing if not target.met_by(signal)]

    def build(self, target: Target) -> bool:
        """Add the target as one neuron, if it is one."""
        if found := self.fitter.gate_for(target):
            self.add(*found)
        return found is not None

    def settle(self) -> None:
        """Add the outputs that are one neuron, then those that are one by reading these, and so on."""
        while layer := {t: found for t in self.missing if (found := self.fitter.gate_for(t))}:
            for target, found in layer.items():
                if target in self.missing:
                    self.add(*found)


def distance_of(fits: Iterable[Fit]) -> float:
    """Concave in each loss, so that finishing one output is worth more than easing several."""
    return sum(weight_of(found.loss) for found in fits if not found.separates)


def weight_of(loss: float) -> float:
    return math.pow(loss, _POWER)
