"""A circuit that may not give every output yet, and how far it is from the missing ones."""

from neuronkit.logic.synthesis.circuit import Circuit, Gate, Rows
from neuronkit.logic.synthesis.fitting import Fitter
from neuronkit.logic.synthesis.workbench import Workbench


class Draft:
    def __init__(self, bench: Workbench, circuit: Circuit) -> None:
        self.bench, self.circuit = bench, circuit
        self.missing = circuit.unmet(bench.targets)
        self.fitter = Fitter(bench, circuit)

    def add(self, gate: Gate, signal: Rows) -> None:
        if signal not in self.circuit:
            self.circuit.add(gate, signal)
            self.fitter.signals.append(signal)
            self.missing = [target for target in self.missing if not target.met_by(signal)]

    def settle(self) -> None:
        """Add the outputs that are one neuron, then those that are by reading these, and so on."""
        while layer := {t: found for t in self.missing if (found := self.fitter.gate_for(t))}:
            for target, found in layer.items():
                if target in self.missing:
                    self.add(*found)
