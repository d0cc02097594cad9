"""Taking hidden neurons out of a circuit that gives every output."""

from collections.abc import Iterator

from neuronkit.logic.synthesis.circuit import Circuit
from neuronkit.logic.synthesis.growth import growing
from neuronkit.logic.synthesis.layout import Layout
from neuronkit.logic.synthesis.moves import polish
from neuronkit.logic.synthesis.workbench import Workbench

# The weakest of this many hidden neurons is the one taken out.
_LOOKS = 5
_POLISH_SHARE = 0.1


def shrinking(bench: Workbench, circuit: Circuit, patience: int) -> Iterator[Circuit]:
    """Each is smaller than the last. It ends after `patience` fresh starts in a row have failed.

    A fresh start that comes out level is kept too, which lets the search wander.
    """
    trial: Circuit | None = circuit
    failures = 0
    while failures <= patience and circuit.hidden(bench.targets):
        failures += 1
        while trial is not None:
            if len(trial) < len(circuit):
                failures = 0
                yield trial
            circuit = min(trial, circuit, key=len)
            trial = _squeezed(bench, trial)
        trial = _regrown(bench, circuit)


def _squeezed(bench: Workbench, circuit: Circuit) -> Circuit | None:
    """With one hidden neuron gone, and the others moved to make up for it."""
    if not (hidden := circuit.hidden(bench.targets)):
        return None
    signals = list(circuit.gates)
    outputs = [signal for signal in signals[signals.index(hidden[0]) :] if signal not in hidden]
    layout = Layout(bench, circuit, hidden, outputs)
    lines = bench.random.permutation(list(layout.state.hidden))[:_LOOKS].tolist()
    layout.state = min(map(layout.silenced, lines), key=lambda trial: trial.distance)
    while True:
        polish(layout, _POLISH_SHARE * (bench.stop_at - bench.work))
        if layout.state.distance:
            return None
        if (found := layout.realised()) is not None:
            found = found.swept(bench.targets)
            return found if len(found) < len(circuit) else None


def _regrown(bench: Workbench, circuit: Circuit) -> Circuit | None:
    """With a hidden neuron and all that depends on it grown again, in any order of outputs."""
    if not (hidden := circuit.hidden(bench.targets)):
        return None
    lost, kept = {hidden[bench.random.integers(len(hidden))]}, Circuit(bench.n_inputs)
    for signal, gate in circuit.gates.items():
        if signal in lost or not lost.isdisjoint(gate.weights):
            lost.add(signal)
        else:
            kept.add(gate, signal)
    if bench.random.random() < 0.5:
        kept = kept.swept(bench.targets)
    *_, grown = growing(bench, kept, len(circuit) + 1)
    return None if grown.unmet(bench.targets) else grown.swept(bench.targets)
