"""Example nets in time: those of McCulloch and Pitts (1943), a counter and a tiring neuron.

In the 1943 nets every path takes one tick, and a neuron needs two excitations to fire.

>>> delay().simulate([1, 0, 1, 0])["out"].tolist()
[0, 1, 0, 1]
"""

from collections.abc import Callable

from neuronkit.core.layers import MAX_DELAY, Fatigue
from neuronkit.core.network import Network
from neuronkit.core.wiring import Delayed, Neuron, wire
from neuronkit.logic.circuits import checked_width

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
