"""Folding hidden neurons into the gates that read them, looking only at their neighbours."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from neuronkit.logic.cubes import unpacked
from neuronkit.logic.synthesis.circuit import Circuit, Gate, Rows
from neuronkit.logic.synthesis.fitting import Sources, fit
from neuronkit.logic.synthesis.workbench import Workbench

_MOST_SOURCES = 16
_MOST_READERS = 8


def merge(bench: Workbench, circuit: Circuit) -> None:
    """The circuit is changed in place, and is whole whenever the work runs out."""
    wiring, size = _Wiring(bench, circuit), -1
    while size != len(circuit):
        size = len(circuit)
        for hidden in circuit.hidden(bench.targets):
            wiring.fold(wiring.places[hidden])


class _Wiring:
    """Who reads whom. Signals go by their places here, as those are far quicker to look up."""

    def __init__(self, bench: Workbench, circuit: Circuit) -> None:
        self.bench, self.gates, self.signals = bench, circuit.gates, list(circuit)
        self.places = {signal: place for place, signal in enumerate(circuit)}
        self.sources: dict[int, set[int]] = defaultdict(set)
        self.readers: dict[int, set[int]] = defaultdict(set)
        for signal, gate in circuit.gates.items():
            self._connect(self.places[signal], gate)

    def fold(self, hidden: int) -> None:
        """Remove the gate, if each of its readers can do without it."""
        if len(self.readers[hidden]) > _MOST_READERS:
            return
        replacements = {}
        for reader in sorted(self.readers[hidden]):
            if (gate := self._bypassing(hidden, reader)) is None:
                return
            replacements[reader] = gate
        for reader, gate in replacements.items():
            self.gates[self.signals[reader]] = gate
            self._connect(reader, gate)
        self._connect(hidden, Gate({}, 0))
        del self.gates[self.signals[hidden]]

    def _bypassing(self, hidden: int, reader: int) -> Gate | None:
        sources = (self.sources[reader] | self.sources[hidden]) - {hidden}
        if len(sources) > _MOST_SOURCES:
            return None
        # Earlier gates that read only these sources may stand in for the hidden one.
        others = set().union(*(self.readers[source] for source in sources)) - sources - {hidden}
        siblings = [other for other in others if other < reader and self.sources[other] <= sources]
        self.bench.spend(150 * len(others))
        nearby = [*sorted(sources), *sorted(siblings)][:_MOST_SOURCES]
        return _gate_over(self.bench, [self.signals[at] for at in nearby], self.signals[reader])

    def _connect(self, place: int, gate: Gate) -> None:
        for source in self.sources[place]:
            self.readers[source].remove(place)
        self.sources[place] = {self.places[source] for source in gate.weights}
        for source in self.sources[place]:
            self.readers[source].add(place)


def _gate_over(bench: Workbench, sources: Sequence[Rows], signal: Rows) -> Gate | None:
    """The signal is a function of the sources, so one row stands for all that look the same."""
    bench.spend(100_000 + 2**bench.n_inputs * (8 + len(sources)))
    places = np.arange(len(sources))
    codes = Circuit(bench.n_inputs).sums(dict(zip(sources, (1 << places).tolist(), strict=True)))
    signs = np.zeros(2 ** len(sources))
    signs[codes.astype(np.intp)] = 2.0 * unpacked([signal], bench.n_inputs)[0] - 1
    seen = np.flatnonzero(signs)
    bits = np.vstack([np.ones(len(seen), bool), (seen >> places[:, None] & 1).astype(bool)])
    found = fit(bench, Sources.of(bits), signs[seen], np.zeros(0))
    return found.gate(sources) if found.separates else None
