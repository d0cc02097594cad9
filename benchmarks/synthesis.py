"""Neurons in synthesized networks, on public circuits and on generated functions.

    python benchmarks/synthesis.py CIRCUIT_FOLDER [FILTER] [--effort E] [--max-fan-in K]
        [--max-depth D] [--max-weight W]

The folder holds the files named in PEER. `ctrl` and `int2float` are from the EPFL Combinational
Benchmark Suite, and the rest from the MCNC 1991 and ISCAS-85 sets. The filter "generated" or
"public" picks one table, and any other picks the names that contain it.
"""

import argparse
import time
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

import numpy as np
from timing import duration, print_table

from neuronkit.core.arrays import IntArray
from neuronkit.logic.boolean_function import BooleanFunction
from neuronkit.logic.sources import as_function
from neuronkit.logic.synthesis.context import Limits
from neuronkit.logic.synthesis.search import synthesis_of, synthesize

# Recorded, not run here: the fewest threshold gates from ABC's threshold mapper and two flows of
# threABC, without output inverters and buffers. They use no don't-cares.
PEER = {
    "C17.blif": 3,
    "con1_fr.pla": 5,
    "rd53.pla": 9,
    "dekoder.pla": 13,
    "parity.blif": 23,
    "p82.pla": 32,
    "inc.blif": 33,
    "ctrl.blif": 46,
    "bw.pla": 61,
    "tms.pla": 63,
    "int2float.blif": 70,
    "9sym.pla": 72,
    "rd84.pla": 102,
}
HEADER = ["Function", "Inputs / outputs", "Neurons", "Peer", "Lower bound", "Depth", "Fan-in"]
Makers = Mapping[str, Callable[[], BooleanFunction]]


def numeric(n_inputs: int, n_outputs: int, rule: Callable[[IntArray], IntArray]) -> BooleanFunction:
    """The rule takes the inputs as one binary number, and gives the outputs as another."""
    values = rule(np.arange(2**n_inputs)) >> np.arange(n_outputs)[:, None] & 1 == 1
    inputs = tuple(f"x{at}" for at in range(n_inputs))
    outputs = tuple(f"y{at}" for at in range(n_outputs))
    return BooleanFunction(inputs, outputs, values, np.ones_like(values))


def less_equal_more(rows: IntArray) -> IntArray:
    return 1 << (1 + np.sign((rows >> 8) - (rows & 255)))


def coin_flips(rows: IntArray) -> IntArray:
    return np.random.default_rng(0).integers(2, size=len(rows))


GENERATED: Makers = {
    "8-bit adder": partial(numeric, 16, 9, lambda rows: (rows >> 8) + (rows & 255)),
    "8-bit comparator": partial(numeric, 16, 3, less_equal_more),
    "8-bit maximum": partial(numeric, 16, 8, lambda rows: np.maximum(rows >> 8, rows & 255)),
    "8-bit multiplier": partial(numeric, 16, 16, lambda rows: (rows >> 8) * (rows & 255)),
    "8-way multiplexer": partial(numeric, 11, 1, lambda rows: rows >> (rows >> 8)),
    "12-bit square root": partial(numeric, 12, 6, lambda rows: np.sqrt(rows).astype(int)),
    "random, 8 inputs": partial(numeric, 8, 1, coin_flips),
    "random, 16 inputs": partial(numeric, 16, 1, coin_flips),
}


def measured(makers: Makers, options: argparse.Namespace) -> Iterator[list[object]]:
    neurons, seconds = 0, 0.0
    limits = {name: getattr(options, name) for name in Limits._fields}
    for name, make in makers.items():
        function, start = make(), time.perf_counter()
        found = synthesis_of(function, effort=options.effort, **limits)
        taken, network = time.perf_counter() - start, found.network
        neurons, seconds = neurons + network.n_neurons, seconds + taken
        yield [
            name,
            f"{function.n_inputs} / {function.n_outputs}",
            network.n_neurons,
            PEER.get(name, ""),
            found.lower_bound,
            network.depth,
            network.fan_in,
            int(network.largest_weight),
            duration(taken),
        ]
    peer = sum(PEER.get(name, 0) for name in makers) or ""
    yield ["Total", "", neurons, peer, "", "", "", "", duration(seconds)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("filter", nargs="?", default="")
    parser.add_argument("--effort", type=float, default=1.0)
    for name in Limits._fields:
        parser.add_argument("--" + name.replace("_", "-"), type=int)
    options = parser.parse_args()
    synthesize("a & b | c & d | e & f")  # Loads the compiled code.
    public = {name: partial(as_function, options.folder / name) for name in PEER}
    for group, makers in {"public": public, "generated": GENERATED}.items():
        chosen = {name: make for name, make in makers.items() if options.filter in group + name}
        if chosen:
            print_table([*HEADER, "Largest weight", "Time"], measured(chosen, options))
            print()


if __name__ == "__main__":
    main()
