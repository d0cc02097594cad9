"""Example nets in time, and running one over a table that has a row per tick.

In the nets of McCulloch and Pitts (1943) every path takes one tick, and a neuron needs two
excitations to fire.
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
from neuronkit.core.wiring import Delayed, Neuron, wire
from neuronkit.logic.circuits import checked_width
from neuronkit.tables.cells import input_columns
from neuronkit.tables.table import Table

__all__ = [
    "and_not", "binary_counter", "conjunction", "delay", "disjunction", "fatigue",
    "heat_illusion", "memory_loop", "temporal_summation",
]  # fmt: skip


def delay(ticks: int = 1) -> Network:
    """Repeat the input `a` later.

    Parameters
    ----------
    ticks : int, default 1
        How much later, up to 100,000.

    Returns
    -------
    Network
        out(t) = a(t - ticks).

    Examples
    --------
    >>> delay().simulate([1, 0, 1, 0])["out"].tolist()
    [0, 1, 0, 1]
    """
    path = Delayed("a", 2, delay=checked_width(ticks, MAX_DELAY))
    return _net(["a"], [Neuron("out", threshold=2, delayed=[path])])


def disjunction() -> Network:
    """Fire one tick after either input.

    Returns
    -------
    Network
        out(t) = a(t-1) or b(t-1).

    Examples
    --------
    >>> disjunction().simulate([[1, 0], [1, 1], [0, 0]])["out"].tolist()
    [0, 1, 1]
    """
    return _net(["a", "b"], [_cell("out", a=2, b=2)])


def conjunction() -> Network:
    """Fire one tick after both inputs.

    Returns
    -------
    Network
        out(t) = a(t-1) and b(t-1).

    Examples
    --------
    >>> conjunction().simulate([[1, 0], [1, 1], [0, 0]])["out"].tolist()
    [0, 0, 1]
    """
    return _net(["a", "b"], [_cell("out", a=1, b=1)])


def and_not() -> Network:
    """Fire one tick after `a`, unless `b` vetoes it.

    Returns
    -------
    Network
        out(t) = a(t-1) and not b(t-1).

    Examples
    --------
    >>> and_not().simulate([[1, 0], [1, 1], [0, 0]])["out"].tolist()
    [0, 1, 0]
    """
    return _net(["a", "b"], [_cell("out", a=2, veto="b")])


def temporal_summation() -> Network:
    """Fire after two pulses in a row.

    Returns
    -------
    Network
        out(t) = a(t-1) and a(t-2).

    Examples
    --------
    >>> temporal_summation().simulate([1, 1, 0, 0])["out"].tolist()
    [0, 0, 1, 0]
    """
    return _net(["a"], [_cell("echo", a=2), _cell("out", a=1, echo=1)])


def heat_illusion() -> Network:
    """A brief cold touch feels hot, and a longer one feels cold.

    Returns
    -------
    Network
        heat(t) = hot(t-1) or (cold(t-3) and not cold(t-2)); chill(t) = cold(t-2) and cold(t-1).

    Examples
    --------
    >>> heat_illusion().simulate([[0, 1], [0, 0], [0, 0], [0, 0]])["heat"].tolist()
    [0, 0, 0, 1]
    """
    neurons = [
        _cell("was_cold", cold=2),
        _cell("cold_ended", was_cold=2, veto="cold"),
        _cell("heat", hot=2, cold_ended=2),
        _cell("chill", cold=1, was_cold=1),
    ]
    return _net(["hot", "cold"], neurons, ["heat", "chill"])


def memory_loop() -> Network:
    """Remember one bit, in a neuron that excites itself.

    Returns
    -------
    Network
        On from the tick after `set`, and off from the tick after `reset`, which wins a tie.

    Examples
    --------
    >>> memory_loop().simulate([[1, 0], [0, 0], [0, 1], [0, 0]])["memory"].tolist()
    [0, 1, 1, 0]
    """
    return _net(["set", "reset"], [_cell("memory", set=2, memory=2, veto="reset")])


def binary_counter(bits: int = 3) -> Network:
    """Count the pulses so far, this tick's included.

    Parameters
    ----------
    bits : int, default 3
        The binary digits of the count, which then wraps to 0.

    Returns
    -------
    Network
        Its outputs are the digits, highest first.

    Examples
    --------
    >>> binary_counter(2).simulate([1, 1, 1, 1])["bit1"].tolist()
    [0, 1, 1, 0]
    """
    neurons, incoming = [], "pulse"
    for place in range(checked_width(bits)):
        bit, carry = f"bit{place}", f"carry{place + 1}"
        held = [Delayed(bit, 1)]
        neurons.append(Neuron(carry, {incoming: 1}, 2, delayed=held))
        neurons.append(Neuron(bit, {incoming: 1, carry: -2}, 1, delayed=held))
        incoming = carry
    return _net(["pulse"], neurons, [f"bit{place}" for place in reversed(range(bits))])


def fatigue(rise: float = 2, recovery: float = 1) -> Network:
    """A neuron that tires, so that a stronger stimulus fires it more often.

    Parameters
    ----------
    rise : float, default 2
        How much each firing raises the threshold.
    recovery : float, default 1
        How much each quiet tick lowers it again.

    Returns
    -------
    Network
        One neuron, which reads `stimulus`.

    Examples
    --------
    >>> fatigue().simulate([1, 1, 1, 1])["out"].tolist()
    [1, 0, 0, 1]
    """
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
    if network.readout.labels and not network.runs_in_time:
        raise NeuronkitError(
            f'This model predicts "{network.readout.target}" from each row on its own, and '
            "simulate would give its neurons' outputs, not its labels. Use predict."
        )
    end = table.n_rows
    while end and not any(table.text(end - 1, at).strip() for at in range(len(table.names))):
        end -= 1
    table = table if end == table.n_rows else table.take(np.arange(end))
    columns = input_columns(table, network.inputs)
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
