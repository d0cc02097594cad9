"""Growing a circuit until it gives every output, and then taking hidden neurons out again."""

import math
from collections.abc import Iterator

from neuronkit.logic.synthesis.circuit import Circuit, Rows
from neuronkit.logic.synthesis.draft import Draft
from neuronkit.logic.synthesis.helpers import best_helper
from neuronkit.logic.synthesis.workbench import Workbench

_PANEL = 6
_TRIES = 3
_HEAT = 0.3
_MOST_DUDS = 8


def grow(draft: Draft, most_gates: int) -> None:
    """Add hidden neurons until no output is missing, or no more are allowed or of use."""
    draft.settle()
    duds = 0
    while draft.missing and draft.least_size < most_gates and duds < _MOST_DUDS:
        panel = sorted(draft.missing, key=draft.fitter.last_loss)[:_PANEL]
        gate = best_helper(draft, panel, _TRIES)
        signal = draft.bench.fires(gate)
        if signal in draft.circuit or not gate.weights:
            duds += 1
            continue
        duds = 0
        draft.add(gate, signal)
        if any(target not in draft.missing or draft.build(target) for target in panel):
            draft.settle()


def smaller_circuits(bench: Workbench, circuit: Circuit, patience: int) -> Iterator[Circuit]:
    """Each is smaller than the last. Ends after `patience` attempts in a row have failed."""
    current, size, failures = Draft(bench, circuit), len(circuit), 0
    while failures < patience:
        failures += 1
        hidden = current.circuit.hidden(bench.targets)
        trial = (
            _without(current, hidden, bench.random.integers(len(hidden)))
            if hidden
            else Draft(bench, current.circuit.copy())
        )
        grow(trial, size - 1)
        if not trial.missing and len(found := trial.circuit.swept(bench.targets)) < size:
            current, size, failures = Draft(bench, found), len(found), 0
            yield found
        elif not current.missing or trial.distance < current.distance - _HEAT * math.log(
            bench.random.random()
        ):
            current = trial


def _without(draft: Draft, hidden: list[Rows], removed: int) -> Draft:
    """Gates that read the removed one are fitted again, and left out if that fails."""
    old = draft.circuit
    trial = Draft(draft.bench, Circuit(old.n_inputs))
    waiting = {signal: gate for signal, gate in old.gates.items() if signal != hidden[removed]}
    size = -1
    while size != len(waiting):
        size = len(waiting)
        for signal, gate in list(waiting.items()):
            if all(source in trial.circuit for source in gate.weights):
                trial.add(waiting.pop(signal), signal)
            elif signal in hidden:
                if trial.build(draft.bench.same_as(signal)):
                    del waiting[signal]
            elif all(trial.build(target) for target in trial.missing if target.met_by(signal)):
                del waiting[signal]
    return trial
