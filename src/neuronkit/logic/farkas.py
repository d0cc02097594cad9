"""Exact certificates that no plane separates some rows (Farkas, 1902).

The floating-point solver names the rows in conflict. Fraction-free elimination (Bareiss, 1968)
then finds whole multiples of them that add up to the same point in each class.
"""

import marshal
import math
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray
from neuronkit.logic.proof import Exact, Proof, over_one_denominator

Lines: TypeAlias = list[list[int]]

# Entries times the bits of the largest possible result. Less work ends within a second, and is not
# worth the start of a child process.
_BRIEF = 5e7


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
    """Each row's exact coordinates in a basis of the first independent rows, then rounded.

    Where a column is the sum of others but for rounding, this magnifies that rounding to full size.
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
            factors = [pivots[at][free] if at in pivots else 0 for at in places]
            factors[free] = -denominator
            yield factors


def reduced(lines: Lines, deadline: float = math.inf) -> tuple[Lines, int]:
    """The lines of the reduced row echelon form that are not all 0, and their denominator.

    FLINT ignores Ctrl-C and deadlines until it is done, so a large matrix goes to a child process.
    Raises `subprocess.TimeoutExpired` once `time.monotonic()` passes the deadline.
    """
    bits = sum(max(map(abs, line)).bit_length() + 1 for line in lines)
    if len(lines) * len(lines[0]) * bits < _BRIEF:
        return _reduced_here(lines)
    child = subprocess.run(
        [sys.executable, "-P", "-m", __name__],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        input=marshal.dumps(lines),
        capture_output=True,
        timeout=min(deadline - time.monotonic(), 1e6),
        check=True,
    )
    lines, denominator = marshal.loads(child.stdout)
    return lines, denominator


def _reduced_here(lines: Lines) -> tuple[Lines, int]:
    from flint import fmpz_mat  # Many answers need no elimination, so it loads late.

    matrix, denominator, rank = fmpz_mat(lines).rref()
    return [list(map(int, line)) for line in matrix.tolist()[:rank]], int(denominator)


if __name__ == "__main__":
    sys.stdout.buffer.write(marshal.dumps(_reduced_here(marshal.loads(sys.stdin.buffer.read()))))
