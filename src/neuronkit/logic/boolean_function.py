"""Boolean functions as whole truth tables, and sets of their rows as bit sets and cubes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from neuronkit.core.arrays import BoolArray
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import listed
from neuronkit.explain.arithmetic import bit_rows

MAX_INPUTS = 16
MAX_OUTPUTS = 1024
_SPLIT = "Split it into smaller functions."


@dataclass(frozen=True, eq=False)
class BooleanFunction:
    """A Boolean function of up to 16 inputs, as its whole truth table.

    Rows count in binary, with the first input as the most significant bit.

    Attributes
    ----------
    input_names, output_names : tuple of str
        An output may share an input's name.
    values : ndarray of bool, shape (n_outputs, 2 ** n_inputs)
        Each output's answer on each row. It is False on a don't-care row.
    care : ndarray of bool, of the same shape
        False where either answer will do.
    notes : tuple of str
        What to tell the user about how the source was read.

    Examples
    --------
    >>> both = BooleanFunction(("a", "b"), ("y",), [[0, 0, 0, 1]], [[1, 1, 1, 1]])
    >>> both.n_inputs, both.values.tolist()
    (2, [[False, False, False, True]])
    """

    input_names: tuple[str, ...]
    output_names: tuple[str, ...]
    values: BoolArray
    care: BoolArray
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        require_size(len(self.input_names), len(self.output_names))
        for what, names in (("input", self.input_names), ("output", self.output_names)):
            if len(set(names)) < len(names):
                repeated = dict.fromkeys(name for name in names if names.count(name) > 1)
                raise NeuronkitError(f"More than one {what} is called {listed(repeated)}.")
        shape = (len(self.output_names), 2 ** len(self.input_names))
        if np.shape(self.values) != shape or np.shape(self.care) != shape:
            raise NeuronkitError(f"The values and the care flags must each have the shape {shape}.")
        care = np.array(self.care, bool)
        values = np.asarray(self.values, bool) & care
        care.flags.writeable = values.flags.writeable = False
        vars(self).update(
            input_names=tuple(self.input_names),
            output_names=tuple(self.output_names),
            values=values,
            care=care,
        )

    @property
    def n_inputs(self) -> int:
        return len(self.input_names)

    @property
    def n_outputs(self) -> int:
        return len(self.output_names)

    def output(self, position: int) -> "BooleanFunction":
        """One output as a function of its own."""
        one = slice(position, position + 1)
        return BooleanFunction(
            self.input_names, self.output_names[one], self.values[one], self.care[one]
        )


@cache
def input_rows(n_inputs: int) -> BoolArray:
    """Every row of 0s and 1s, in counting order. Read-only, with each column contiguous."""
    rows = bit_rows(n_inputs).astype(bool)
    rows.flags.writeable = False
    return rows


def require_size(n_inputs: int, n_outputs: int = 1, fix: str = _SPLIT) -> None:
    """Readers call this before they build anything."""
    if n_inputs > MAX_INPUTS:
        raise NeuronkitError(
            f"The function has {n_inputs:,} inputs, and the limit is {MAX_INPUTS}. {fix}"
        )
    if n_outputs > MAX_OUTPUTS:
        raise NeuronkitError(
            f"The function has {n_outputs:,} outputs, and the limit is {MAX_OUTPUTS:,}. {fix}"
        )
    if n_outputs < 1:
        raise NeuronkitError("The function has no outputs.")


# A set of rows is a Python integer, in which bit r stands for row r.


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
