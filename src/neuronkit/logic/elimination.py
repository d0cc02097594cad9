"""Exact row reduction of whole numbers, which Ctrl-C and a deadline can stop.

FLINT holds the interpreter until it is done, so a large matrix goes to a child process. That runs
this file as a script, which is why it imports nothing of the package.
"""

import marshal
import math
import subprocess
import sys
import time
from typing import TypeAlias

Lines: TypeAlias = list[list[int]]

# Entries times the bits of the largest possible result. Less work ends within a second.
_BRIEF = 5e7


def reduced(lines: Lines, deadline: float = math.inf) -> tuple[Lines, int]:
    """The lines of the reduced row echelon form that are not all 0, and their denominator.

    Raises `subprocess.TimeoutExpired` once `time.monotonic()` passes the deadline.
    """
    bits = sum(max(map(abs, line)).bit_length() + 1 for line in lines)
    if len(lines) * len(lines[0]) * bits < _BRIEF:
        return _reduced_here(lines)
    child = subprocess.run(
        [sys.executable, __file__],
        input=marshal.dumps((list(map(str, sys.path)), lines)),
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
    sys.path, given = marshal.loads(sys.stdin.buffer.read())
    sys.stdout.buffer.write(marshal.dumps(_reduced_here(given)))
