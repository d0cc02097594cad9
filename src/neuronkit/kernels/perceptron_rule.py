"""What the perceptron's kernels share: their arguments, and when they correct a unit.

Each kernel stops after a clean epoch, and returns the number of epochs it ran.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import FloatArray, IntArray, Matrix
from neuronkit.kernels.compiling import kernel


class Rule(NamedTuple):
    """A unit's sum must be above `on_above` when it should fire, and else below -`off_below`.

    In the `joint` rule, the right unit's sum must lead every other by more than `on_above`.
    Sums within `rounding` of each other are a tie.
    """

    rate: float
    on_above: float
    off_below: float
    rounding: float
    joint: bool


# The values, the answers, and the rows' weights, which are empty if all are 1.
Rows: TypeAlias = tuple[Matrix, IntArray, FloatArray]
# Each epoch's visits (reused in turn if there are too few), the rule, the number of visits so far,
# and a place for the errors of each epoch to run.
Schedule: TypeAlias = tuple[IntArray, Rule, float, IntArray]
# Centres, factors, weights and lags.
UnitArrays: TypeAlias = tuple[FloatArray, FloatArray, NDArray[Any], FloatArray]
# For one row's sums and corrections. Allocating in a kernel would slow its compilation.
Room: TypeAlias = tuple[NDArray[Any], IntArray]


@kernel(inline=True)
def direction_for(total: float, should_fire: bool, rule: Rule) -> int:
    """1 to raise the sum, -1 to lower it and 0 to leave it."""
    sign = 2 * should_fire - 1
    return sign if sign * total <= (rule.on_above if should_fire else rule.off_below) else 0


@kernel(inline=True)
def list_corrections(sums: NDArray[Any], answer: int, rule: Rule, corrections: IntArray) -> int:
    """Count the units to correct, and write each one's number and direction in a row.

    `corrections` has as many rows as there are units.
    """
    n_units = len(corrections)
    if not rule.joint:
        count = 0
        for unit in range(n_units):
            direction = direction_for(sums[unit], unit == answer, rule)
            corrections[count, 0], corrections[count, 1] = unit, direction
            count += direction != 0
        return count
    own = sums[np.uint32(answer)]
    sums[np.uint32(answer)] = -np.inf
    best = sums[0]
    for unit in range(n_units):
        best = sums[unit] if sums[unit] > best else best
    if own - best > rule.on_above:
        return 0
    rival = n_units - 1
    for unit in range(n_units):
        rival = min(rival, unit if sums[unit] >= best - rule.rounding else n_units)
    corrections[0, 0], corrections[0, 1] = answer, 1
    corrections[1, 0], corrections[1, 1] = rival, -1
    return 2
