"""A circuit that may not give every output yet, with a fit for each missing one."""

from neuronkit.logic.synthesis.circuit import Circuit, Gate, Rows
from neuronkit.logic.synthesis.fitting import Fitter
from neuronkit.logic.synthesis.workbench import Workbench


class Draft:
    def __init__(self, bench: Workbench, circuit: Circuit) -> None:
        self.bench, self.circuit = bench, circuit
        self.missing = circuit.unmet(bench.targets)
        self.fitter = Fitter(bench, circuit)

    def settle(self) -> None:
        """Add the outputs that are one neuron, then those that are by reading these, and so on."""
        size = -1
        while size != len(self.circuit):
            size = len(self.circuit)
            # A whole layer is fitted before any of it is added, which keeps the circuit shallow.
            layer = {target: self.fitter.gate_for(target) for target in self.missing}
            for target, found in layer.items():
                if found and target in self.missing:
                    self._add(*found)

    def _add(self, gate: Gate, signal: Rows) -> None:
        self.fitter.signals.append(self.circuit.add(gate, signal))
        self.missing = [target for target in self.missing if not target.met_by(signal)]
