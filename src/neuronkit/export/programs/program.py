"""A network as one function of a language that has variables: C, Python or Verilog."""

from dataclasses import dataclass

from neuronkit.core.layers import Fatigue
from neuronkit.core.network import Network
from neuronkit.export.lookups import unanswerable
from neuronkit.export.results import result_steps
from neuronkit.export.steps import Arithmetic, Step, Units, suits_loops
from neuronkit.export.syntax import Syntax


@dataclass(frozen=True)
class Memory:
    """What is kept of a signal from tick to tick: its last `ticks` values, and any tiredness."""

    signal: str
    now: str
    ticks: int
    fatigue: Fatigue | None


@dataclass(frozen=True)
class Program:
    """With `inputs`, the template loops over the layers before `steps`.

    It then leaves the last layer in the arrays `sums`, `margins` and `outputs`.
    """

    unanswerable: str | None
    inputs: list[str]
    steps: list[Step]
    results: list[Step]
    memories: list[Memory]
    totals: list[str]  # sums that are not finite if anything overflowed


def program(network: Network, syntax: Syntax, *, loops: bool = True) -> Program:
    arithmetic = Arithmetic(network, syntax)
    inputs = []
    if loops and suits_loops(network):
        inputs = arithmetic.input_values()
        units = range(len(network.layers[-1].units))
        last = Units(*([f"{array}[{unit}]" for unit in units] for array in Units._fields))
    else:
        last = arithmetic.write_out()
    results = result_steps(arithmetic, last)
    memories = _memories(arithmetic) if network.runs_in_time else []
    steps = arithmetic.needed_for(
        [*(step.expression for step in results), *(memory.now for memory in memories)]
    )
    sums = set(arithmetic.sums.values())
    totals = [step.name for step in steps if step.name in sums]
    return Program(unanswerable(network.inputs, syntax), inputs, steps, results, memories, totals)


def _memories(arithmetic: Arithmetic) -> list[Memory]:
    network = arithmetic.network
    longest: dict[int, int] = {}
    fatigues: dict[int, Fatigue] = {}
    for layer, span, _ in network.stages:
        if layer.delays is not None:
            for signal, delay in zip(layer.sources.tolist(), layer.delays.tolist(), strict=True):
                longest[signal] = max(delay, longest.get(signal, 0))
        if layer.fatigue:
            fatigues |= dict.fromkeys(range(span.start, span.stop), layer.fatigue)
    return [
        Memory(arithmetic.stems[signal], now, longest.get(signal, 0), fatigues.get(signal))
        for signal, now in enumerate(arithmetic.signals)
        if longest.get(signal) or signal in fatigues
    ]
