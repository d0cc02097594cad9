"""When the perceptron corrects a unit, whatever the layout of the rows."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import FloatArray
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


@kernel(inline=True)
def direction_for(total: float, should_fire: bool, rule: Rule) -> float:
    """1 to raise the sum, -1 to lower it and 0 to leave it."""
    sign = 2.0 * should_fire - 1.0
    return sign if sign * total <= (rule.on_above if should_fire else rule.off_below) else 0.0


@kernel(inline=True)
def find_directions(sums: NDArray[Any], answer: int, rule: Rule, directions: FloatArray) -> bool:
    """Whether any unit needs correcting. If so, `directions` holds each one's direction."""
    n_units = len(directions)
    if not rule.joint:
        wrong = False
        for unit in range(n_units):
            directions[unit] = direction_for(sums[unit], unit == answer, rule)
            wrong |= directions[unit] != 0
        return wrong
    own = sums[answer]
    sums[answer] = -np.inf
    best = sums[0]
    for unit in range(n_units):
        best = sums[unit] if sums[unit] > best else best
    if own - best > rule.on_above:
        return False
    rival = 0
    for unit in range(n_units - 1, -1, -1):
        directions[unit] = 0.0
        rival = unit if sums[unit] >= best - rule.rounding else rival
    directions[rival], directions[answer] = -1.0, 1.0
    return True
