"""A small network of integer threshold neurons for any Boolean function of a few inputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import counted
from neuronkit.core.network import Network
from neuronkit.logic.function import BooleanFunction, input_rows
from neuronkit.logic.sources import as_function
from neuronkit.logic.synthesis.circuit import targets_of
from neuronkit.logic.synthesis.strategy import MAX_NEURONS, STAGE_WORK, Search, most_work
from neuronkit.logic.synthesis.tidying import tidy
from neuronkit.logic.synthesis.workbench import Progress, Workbench


@dataclass(frozen=True)
class Synthesis:
    """No network for the function within the fan-in limit has under `lower_bound` neurons."""

    network: Network
    proven_minimal: bool
    lower_bound: int


def synthesize(
    source: Any,
    *,
    inputs: Sequence[str] | None = None,
    outputs: Sequence[str] | None = None,
    max_fan_in: int | None = None,
    effort: float = 1.0,
    progress: Progress | None = None,
) -> Network:
    """A network for an expression, a truth table, a Python function, or a table, PLA or BLIF file.

    It is checked on every input, and its `remark` says whether it is proven minimal. No neuron
    reads more than `max_fan_in` signals. `effort` scales how long the search may go on.

    >>> synthesize("a xor b").n_neurons
    2
    """
    function = as_function(source, inputs, outputs)
    return synthesis_of(function, max_fan_in=max_fan_in, effort=effort, progress=progress).network


def synthesis_of(
    function: BooleanFunction,
    *,
    max_fan_in: int | None = None,
    effort: float = 1.0,
    progress: Progress | None = None,
) -> Synthesis:
    """As `synthesize`, with what is proven about the network's size."""
    if max_fan_in is not None and (not isinstance(max_fan_in, int | np.integer) or max_fan_in < 2):
        raise NeuronkitError(
            f"The fan-in limit must be a whole number from 2 up, not {max_fan_in!r}."
        )
    if not isinstance(effort, int | float | np.number) or not 0 < effort <= 1000:
        raise NeuronkitError(f"The effort must be above 0 and at most 1,000, not {effort!r}.")
    targets = list(dict.fromkeys(targets_of(function)))
    # No neuron of any network on the way could read this many, so it stands for no limit.
    fan_in = min(int(max_fan_in or 2 * MAX_NEURONS), 2 * MAX_NEURONS)
    bench = Workbench(function.n_inputs, targets, fan_in, int(most_work(effort)), progress)
    search = Search(bench)
    search.run(effort)
    if search.best is None:
        raise NeuronkitError(
            f"No network of up to {MAX_NEURONS:,} neurons was found, and that is the limit. "
            f"Ask for fewer outputs at a time{', or allow a larger fan-in' if max_fan_in else ''}."
        )
    with bench.allowing(STAGE_WORK):
        tidy(bench, search.best)
    circuit, bound = search.best.swept(targets), search.bound
    network = circuit.network(function, _remark(len(circuit), bound, max_fan_in))
    given = network.run(input_rows(function.n_inputs)).outputs.T
    if ((given != function.values) & function.care).any() or network.fan_in > fan_in:
        raise RuntimeError("The network failed its check. This is a fault in neuronkit.")
    return Synthesis(network, len(circuit) == bound, bound)


def _remark(size: int, bound: int, max_fan_in: int | None) -> str:
    rival = f"network with a fan-in of up to {max_fan_in}" if max_fan_in else "network"
    if size == bound:
        return f"Checked on every input. Proven minimal: no {rival} has fewer neurons."
    least = counted(bound, "neuron")
    return f"Checked on every input. Not proven minimal: any {rival} needs at least {least}."
