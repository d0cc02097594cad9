"""From rows that floating point says overlap, to an exact proof that they do."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray
from neuronkit.logic.proof import Exact, Proof, over_one_denominator


def as_typed(row: NDArray[Any]) -> tuple[Exact, ...]:
    """Each float counts as the shortest decimal that reads back as it: 0.1 is one tenth."""
    if row.dtype.kind != "f":
        return tuple(map(int, row.tolist()))
    return tuple(int(value) if _is_whole(value) else Fraction(str(value)) for value in row)


def exact_proof(
    matrix: NDArray[Any], fires: BoolArray, rows: IntArray, input_names: tuple[str, ...]
) -> Proof | None:
    """A checked proof from these rows of the matrix, or None if they only nearly make one.

    Elimination prefers the earlier rows, so strays at the end of `rows` drop out.
    """
    values = [as_typed(row) for row in matrix[rows]]
    sides = fires[rows].tolist()
    for multiples in _dependencies(values, sides):
        used = [at for at in rows.argsort().tolist() if multiples[at]]
        proof = Proof(
            tuple(rows[used].tolist()),
            tuple(sides[at] for at in used),
            tuple(values[at] for at in used),
            tuple(multiples[at] for at in used),
            input_names,
        )
        if proof.holds():
            return proof
    return None


def own_coordinates(matrix: NDArray[Any]) -> FloatArray:
    """Each row as a blend of the first independent ones, worked out exactly and then rounded.

    Where a column is the sum of others but for rounding, this brings the rounding up to full size.
    """
    reduced, scale, rank = _whole_matrix([as_typed(row) for row in matrix]).rref()
    blends = [[int(value) / int(scale) for value in line] for line in reduced.tolist()[:rank]]
    return np.array(blends).T


def _dependencies(values: Sequence[Sequence[Exact]], sides: Sequence[bool]) -> Iterator[list[int]]:
    """Whole multiples of the rows for which both classes have the same count and the same sum."""
    basis, count = _whole_matrix(values).nullspace()
    signs = [1 if fires else -1 for fires in sides]
    for at in range(count):
        yield _lowest_terms([sign * int(basis[row, at]) for row, sign in enumerate(signs)])


def _whole_matrix(values: Sequence[Sequence[Exact]]) -> Any:
    """A line of ones, then a line for each input, scaled to whole numbers."""
    from flint import fmpz_mat  # Many answers need no elimination, so it loads late.

    columns = [over_one_denominator(column)[0] for column in zip(*values, strict=True)]
    return fmpz_mat([[1] * len(values), *columns])


def _lowest_terms(multiples: list[int]) -> list[int]:
    divisor = math.gcd(*multiples) * (1 if max(multiples) > 0 else -1)
    return [count // divisor for count in multiples]


def _is_whole(value: Any) -> bool:
    """Small enough to be spelled in full, in a float of any width."""
    return bool(value.is_integer() and abs(value) <= 2048)
