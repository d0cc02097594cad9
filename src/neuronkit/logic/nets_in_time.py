"""Example nets in time: those of McCulloch and Pitts (1943), a counter and a tiring neuron.

In the 1943 nets every path takes one tick, and a neuron needs two excitations to fire.

>>> delay().simulate([1, 0, 1, 0])["out"].tolist()
[0, 1, 0, 1]
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuronkit.core import forward
from neuronkit.core.columns import blanks
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.layers import MAX_DELAY, Fatigue
from neuronkit.core.network import Network
from neuronkit.core.readout import Label
from neuronkit.core.wiring import Delayed, Neuron, wire
from neuronkit.logic.circuits import checked_width
from neuronkit.tables.cells import model_columns
from neuronkit.tables.table import Table

__all__ = [
    "and_not", "binary_counter", "conjunction", "delay", "disjunction", "fatigue",
    "heat_illusion", "memory_loop", "temporal_summation",
]  # fmt: skip


def delay(ticks: int = 1) -> Network:
    """out(t) = a(t - ticks)."""
    path = Delayed("a", 2, delay=checked_width(ticks, MAX_DELAY))
    return _net(["a"], [Neuron("out", threshold=2, delayed=[path])])


def disjunction() -> Network:
    """out(t) = a(t-1) or b(t-1)."""
    return _net(["a", "b"], [_cell("out", a=2, b=2)])


def conjunction() -> Network:
    """out(t) = a(t-1) and b(t-1)."""
    return _net(["a", "b"], [_cell("out", a=1, b=1)])


def and_not() -> Network:
    """out(t) = a(t-1) and not b(t-1), by a veto."""
    return _net(["a", "b"], [_cell("out", a=2, veto="b")])


def temporal_summation() -> Network:
    """out(t) = a(t-1) and a(t-2)."""
    return _net(["a"], [_cell("echo", a=2), _cell("out", a=1, echo=1)])


def heat_illusion() -> Network:
    """A brief cold touch feels hot; a longer one feels cold.

    heat(t) = hot(t-1) or (cold(t-3) and not cold(t-2)), and chill(t) = cold(t-2) and cold(t-1).
    """
    neurons = [
        _cell("was_cold", cold=2),
        _cell("cold_ended", was_cold=2, veto="cold"),
        _cell("heat", hot=2, cold_ended=2),
        _cell("chill", cold=1, was_cold=1),
    ]
    return _net(["hot", "cold"], neurons, ["heat", "chill"])


def memory_loop() -> Network:
    """On from the tick after `set`, and off from the tick after `reset`, which wins a tie."""
    return _net(["set", "reset"], [_cell("memory", set=2, memory=2, veto="reset")])


def binary_counter(bits: int = 3) -> Network:
    """The number of pulses so far, this tick's included, highest bit first. It wraps to 0."""
    neurons, incoming = [], "pulse"
    for place in range(checked_width(bits)):
        bit, carry = f"bit{place}", f"carry{place + 1}"
        held = [Delayed(bit, 1)]
        neurons.append(Neuron(carry, {incoming: 1}, 2, delayed=held))
        neurons.append(Neuron(bit, {incoming: 1, carry: -2}, 1, delayed=held))
        incoming = carry
    return _net(["pulse"], neurons, [f"bit{place}" for place in reversed(range(bits))])


def fatigue(rise: float = 2, recovery: float = 1) -> Network:
    """Firing raises its threshold and rest lowers it, so a stronger stimulus fires it more."""
    tiring = Neuron("out", {"stimulus": 1}, 1, fatigue=Fatigue(rise, recovery))
    return wire(["stimulus"], [tiring])


EXAMPLES: dict[str, Callable[[], Network]] = {
    name.replace("_", "-"): globals()[name] for name in __all__
}


def _cell(name: str, veto: str | None = None, **excitations: int) -> Neuron:
    paths = [Delayed(source, count) for source, count in excitations.items()]
    return Neuron(name, threshold=2, delayed=paths + ([Delayed(veto, veto=True)] if veto else []))


def _net(inputs: list[str], neurons: list[Neuron], outputs: list[str] | None = None) -> Network:
    return wire(inputs, neurons, outputs, kind="logic")


def simulate_table(
    network: Network, table: Table, every_neuron: bool = False
) -> tuple[Table, dict[str, NDArray[Any]]]:
    """The rows that were run, and each output's column.

    Passing over a blank row would shift all later ticks, so only those at the end are dropped.
    """
    if isinstance(network.readout, Label) and not network.runs_in_time:
        raise NeuronkitError(
            f'This model predicts "{network.readout.target}" from each row on its own, and '
            "simulate would give its neurons' outputs, not its labels. Use predict."
        )
    end = table.n_rows
    while end and not any(table.text(end - 1, at).strip() for at in range(len(table.names))):
        end -= 1
    table = table if end == table.n_rows else table.take(np.arange(end))
    columns = model_columns(table, network.inputs.columns) or {"": np.zeros(end)}
    answerable = network.inputs.answerable(columns)
    if not answerable.all():
        row = int(answerable.argmin())
        name = next(name for name, column in columns.items() if blanks(column)[row])
        raise NeuronkitError(
            f"{table.place(row, name)} is blank. Every row is a tick, so write 0 for no signal."
        )
    run = forward.simulate(network, network.inputs.encode(columns))
    inner = run.names[len(network.inputs) :] if every_neuron else ()
    return table, {name: run[name] for name in (*run.output_names, *inner)}
