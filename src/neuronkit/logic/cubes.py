"""Sets of truth-table rows as Python integers, in which bit r stands for row r."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from neuronkit.core.arrays import BoolArray
from neuronkit.core.errors import NeuronkitError


class Cube(NamedTuple):
    """A line of a table: `0`, `1` or `-` (either) for each input, and a symbol for each output."""

    line: int
    inputs: str
    outputs: str


def matching(pattern: str) -> int:
    """The rows that a pattern such as `1-0` matches."""
    rows = 1
    if "-" in pattern:
        for place, symbol in enumerate(reversed(pattern)):
            if symbol == "-":
                rows |= rows << (1 << place)
    return rows << int("0" + pattern.replace("-", "0"), 2)


@cache
def rows_where_set(n_inputs: int) -> tuple[int, ...]:
    """For each input, the rows in which it is 1."""
    return tuple(matching("-" * at + "1" + "-" * (n_inputs - at - 1)) for at in range(n_inputs))


def first_row(rows: int) -> int:
    return (rows & -rows).bit_length() - 1


def packed(flags: BoolArray) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def unpacked(sets: Sequence[int], n_inputs: int) -> BoolArray:
    """A line of flags for each set."""
    data = b"".join(rows.to_bytes((2**n_inputs + 7) // 8, "little") for rows in sets)
    lines = np.frombuffer(data, np.uint8).reshape(len(sets), -1)
    return np.unpackbits(lines, axis=1, count=2**n_inputs, bitorder="little").astype(bool)


def marked(cubes: Sequence[Cube], n_inputs: int, n_outputs: int, symbol: str) -> BoolArray:
    """For each output, the rows to which some cube gives this symbol."""
    by_outputs: dict[str, int] = {}
    for _, inputs, outputs in cubes:
        if symbol in outputs:
            by_outputs[outputs] = by_outputs.get(outputs, 0) | matching(inputs)
    sets = [0] * n_outputs
    for outputs, rows in by_outputs.items():
        for at, given in enumerate(outputs):
            if given == symbol:
                sets[at] |= rows
    return unpacked(sets, n_inputs)


def require_agreement(
    cubes: Sequence[Cube], clashes: BoolArray, output_names: Sequence[str], place: str
) -> None:
    """Name two cubes that make one row both 1 and 0. `place` leads up to their numbers."""
    if not clashes.any():
        return
    output, row = divmod(int(clashes.argmax()), clashes.shape[1])
    one, zero = (
        next(
            cube
            for cube in cubes
            if cube.outputs[output] == symbol and matching(cube.inputs) >> row & 1
        )
        for symbol in "10"
    )
    first, second = sorted([one, zero])
    raise NeuronkitError(
        f"{place} {first.line} and {second.line} contradict each other: for the inputs "
        f'{row:0{len(one.inputs)}b} they make "{output_names[output]}" {first.outputs[output]} '
        f"and {second.outputs[output]}. Correct one of them."
    )
