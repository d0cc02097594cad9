"""Adding hidden neurons to a circuit until it gives every output."""

from collections.abc import Iterator

from neuronkit.logic.synthesis.circuit import Circuit
from neuronkit.logic.synthesis.draft import Draft
from neuronkit.logic.synthesis.layout import Layout
from neuronkit.logic.synthesis.moves import add_hidden, polish
from neuronkit.logic.synthesis.workbench import Workbench

# Hidden neurons are sought for this many of the nearest missing outputs at once.
_PANEL = 4
# The share of the remaining work that one step may take, so that a large circuit gets finished.
_STEP_SHARE = 0.01


def growing(bench: Workbench, circuit: Circuit, most_gates: int) -> Iterator[Circuit]:
    """The circuit after each new output. It ends early if it would pass `most_gates`."""
    draft = Draft(bench, circuit.copy())
    while True:
        draft.settle()
        yield draft.circuit
        room = most_gates - len(draft.circuit) - len(draft.missing)
        if not draft.missing or room <= 0:
            return
        nearness = {
            target: draft.fitter.fit_for(target).loss * bench.random.lognormal(sigma=0.5)
            for target in draft.missing
        }
        panel = sorted(nearness, key=nearness.__getitem__)[:_PANEL]
        grown = _with_one_more(Layout(bench, draft.circuit, [], missing=panel), room)
        if grown is None:
            return
        draft = Draft(bench, grown)


def _with_one_more(layout: Layout, room: int) -> Circuit | None:
    bench = layout.bench
    while True:
        step_work = _STEP_SHARE * (bench.stop_at - bench.work)
        if any(found.separates for found in layout.state.fits):
            if (grown := layout.realised()) is not None:
                return grown
        elif len(layout.state.hidden) < room:
            add_hidden(layout, step_work)
        else:
            return None
        polish(layout, step_work)
