"""From rows that floating point says overlap, to an exact proof that they do."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray
from neuronkit.logic.elimination import Lines, reduced
from neuronkit.logic.proof import Exact, Proof, over_one_denominator


def exact_proof(
    matrix: NDArray[Any],
    fires: BoolArray,
    rows: IntArray,
    input_names: tuple[str, ...],
    deadline: float = math.inf,
) -> Proof | None:
    """A checked proof from these rows of the matrix, or None if they only nearly make one.

    Elimination prefers the earlier rows, so strays at the end of `rows` drop out.
    """
    values, sides = _as_typed(matrix[rows]), fires[rows].tolist()
    for factors in _dependencies(*reduced(_whole_lines(values), deadline)):
        signed = [factor if side else -factor for factor, side in zip(factors, sides, strict=True)]
        divisor = math.gcd(*signed) * (1 if max(signed) > 0 else -1)
        used = [at for at in rows.argsort().tolist() if signed[at]]
        proof = Proof(
            tuple(rows[used].tolist()),
            tuple(sides[at] for at in used),
            tuple(values[at] for at in used),
            tuple(signed[at] // divisor for at in used),
            input_names,
        )
        if proof.holds():
            return proof
    return None


def own_coordinates(matrix: NDArray[Any], deadline: float) -> FloatArray:
    """Each row as a blend of the first independent ones, worked out exactly and then rounded.

    Where a column is the sum of others but for rounding, this brings the rounding up to full size.
    """
    lines, denominator = reduced(_whole_lines(_as_typed(matrix)), deadline)
    return np.array([[value / denominator for value in line] for line in lines]).T


def _as_typed(matrix: NDArray[Any]) -> list[tuple[Exact, ...]]:
    """Each float counts as the shortest decimal that reads back as it: 0.1 is one tenth."""
    if matrix.dtype.kind != "f":
        return [tuple(map(int, row)) for row in matrix.tolist()]
    # These are spelled in full in a float of any width, and need no fraction.
    whole = (matrix % 1 == 0) & (abs(matrix) <= 2048)
    exact = np.where(whole, matrix, 0).astype(np.int64).astype(object)
    exact[~whole] = [Fraction(str(value)) for value in matrix[~whole]]
    return list(map(tuple, exact.tolist()))


def _whole_lines(values: Sequence[Sequence[Exact]]) -> Lines:
    """A line of ones, then a line for each input, scaled to whole numbers."""
    return [[1] * len(values), *(over_one_denominator(one)[0] for one in zip(*values, strict=True))]


def _dependencies(lines: Lines, denominator: int) -> Iterator[list[int]]:
    """For each row that earlier ones make up, whole factors under which they all add up to 0."""
    pivots = {next(at for at, value in enumerate(line) if value): line for line in lines}
    places = range(len(lines[0]))
    for free in places:
        if free not in pivots:
            yield [
                pivots[at][free] if at in pivots else -denominator * (at == free) for at in places
            ]
