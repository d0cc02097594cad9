"""From rows that floating point says overlap, to an exact proof that they do."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from numpy.typing import NDArray

from neuronkit.core.arrays import BoolArray, IntArray
from neuronkit.logic.proof import Exact, Proof, over_one_denominator


def as_typed(row: NDArray[Any]) -> tuple[Exact, ...]:
    """Each float counts as the shortest decimal that reads back as it: 0.1 is one tenth."""
    if row.dtype.kind != "f":
        return tuple(map(int, row.tolist()))
    return tuple(int(value) if _is_whole(value) else Fraction(str(value)) for value in row)


def exact_proof(
    matrix: NDArray[Any], fires: BoolArray, rows: IntArray, input_names: tuple[str, ...]
) -> Proof | None:
    """A checked proof from these rows of the matrix, or None if they only nearly make one."""
    values = [as_typed(row) for row in matrix[rows]]
    sides = fires[rows].tolist()
    for multiples in _dependencies(values, sides):
        used = [at for at, count in enumerate(multiples) if count]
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


def _dependencies(values: Sequence[Sequence[Exact]], sides: Sequence[bool]) -> list[list[int]]:
    """Whole multiples of the rows for which both classes have the same count and the same sum."""
    # Loaded here because many answers need no elimination.
    from flint import fmpz_mat

    columns = [over_one_denominator(column)[0] for column in zip(*values, strict=True)]
    equations = [
        [value if fires else -value for value, fires in zip(column, sides, strict=True)]
        for column in ([1] * len(sides), *columns)
    ]
    basis, count = fmpz_mat(equations).nullspace()
    solutions = [[int(basis[row, at]) for row in range(len(sides))] for at in range(count)]
    return [_lowest_terms(solution) for solution in solutions]


def _lowest_terms(multiples: list[int]) -> list[int]:
    divisor = math.gcd(*multiples) * (1 if max(multiples) > 0 else -1)
    return [count // divisor for count in multiples]


def _is_whole(value: Any) -> bool:
    """Small enough to be spelled in full, in a float of any width."""
    return bool(value.is_integer() and abs(value) <= 2048)
