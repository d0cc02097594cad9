"""A Boolean function of a few inputs, held as its whole truth table."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from neuronkit.core.arrays import BoolArray
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.naming import listed
from neuronkit.explain.truth_table import bit_rows

MAX_INPUTS = 16
MAX_OUTPUTS = 1024


@dataclass(frozen=True, eq=False)
class BooleanFunction:
    """`values` and `care` have a line per output and an entry per row of the truth table.

    Rows count in binary, with the first input as the most significant bit. Where `care` is
    False either answer will do, and `values` is False. An output may share an input's name.
    """

    input_names: tuple[str, ...]
    output_names: tuple[str, ...]
    values: BoolArray
    care: BoolArray
    # What to tell the user about how a table was read.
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


def require_size(n_inputs: int, n_outputs: int = 1) -> None:
    """Readers call this before they build anything."""
    if n_inputs > MAX_INPUTS:
        raise NeuronkitError(
            f"The function has {n_inputs:,} inputs, and the limit is {MAX_INPUTS}. "
            "Split it into smaller functions."
        )
    if n_outputs > MAX_OUTPUTS:
        raise NeuronkitError(
            f"The function has {n_outputs:,} outputs, and the limit is {MAX_OUTPUTS:,}. "
            "Split it into smaller functions."
        )
    if n_outputs < 1:
        raise NeuronkitError("The function has no outputs.")
