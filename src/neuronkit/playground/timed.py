"""The Logic view's nets in time."""

from dataclasses import dataclass
from typing import Any, Literal

from neuronkit.core.errors import NeuronkitError
from neuronkit.core.model_file import dumps
from neuronkit.core.naming import counted, find_name
from neuronkit.learn.registry import Status
from neuronkit.logic.timed import EXAMPLES
from neuronkit.playground import limits
from neuronkit.playground.diagram import shown

_TICKS_SHOWN = 12


def _lesson(title: str, story: str, *pulses: tuple[int, ...]) -> dict[str, Any]:
    spikes = [[int(tick in ticks) for tick in range(_TICKS_SHOWN)] for ticks in pulses]
    return {"title": title, "story": story, "spikes": spikes}


LESSONS = {
    "delay": _lesson("Delay", "The output repeats the input, one tick later.", (1, 4, 5, 9)),
    "disjunction": _lesson("Or", "Either input fires it a tick later.", (1, 8), (4, 8)),
    "conjunction": _lesson("And", "The inputs must spike on the same tick.", (1, 8), (4, 8)),
    "and-not": _lesson("Veto", "A spike from b silences the neuron outright.", (1, 8), (4, 8)),
    "temporal-summation": _lesson(
        "Summation", "Only two spikes in a row are enough: one meets the other's echo.", (1, 5, 6)
    ),
    "heat-illusion": _lesson(
        "Heat illusion",
        "From McCulloch and Pitts (1943): a brief cold touch feels hot, a longer one cold.",
        (),
        (1, 6, 7, 8, 9, 10, 11),
    ),
    "memory-loop": _lesson(
        "Memory", "Once set, the neuron keeps itself firing until it is reset.", (1, 9), (6,)
    ),
    "binary-counter": _lesson("Counter", "Three bits count the pulses.", (1, 3, 4, 6, 8, 9, 11)),
    "fatigue": _lesson(
        "Fatigue", "Firing raises the threshold, and rest lowers it again.", tuple(range(1, 11))
    ),
}


@dataclass(frozen=True)
class TimeAsked:
    """`spikes` has a list for each input, with an entry for each tick."""

    net: str
    spikes: list[list[Literal[0, 1]]]


def simulate(asked: TimeAsked, status: Status) -> dict[str, Any]:
    network = EXAMPLES[find_name(asked.net, EXAMPLES, "net")]()
    lengths = set(map(len, asked.spikes))
    if len(asked.spikes) != len(network.inputs) or len(lengths) > 1:
        rows = counted(len(network.inputs), "row")
        raise NeuronkitError(f"This net needs {rows} of spikes, of one length.")
    limits.require_at_most(limits.TICKS, max(lengths), "ticks")
    return {
        "signals": network.simulate(list(zip(*asked.spikes, strict=True))).signals,
        **shown(network),
        "model": dumps(network),
    }
