"""Perceptron epochs over short dense rows.

Here each unit has a lane and `weights` a row per input, so no sum is gathered across lanes.
"""

from typing import Any

from numpy.typing import NDArray

from neuronkit.kernels import lanes
from neuronkit.kernels.compiling import kernel
from neuronkit.kernels.lanes import LANES
from neuronkit.kernels.perceptron_rule import Room, Rows, Schedule, UnitArrays, list_corrections


@kernel()
def train_narrow(
    rows: Rows, schedule: Schedule, units: UnitArrays, identity: NDArray[Any], room: Room
) -> int:
    """`identity` has a row for each unit, with a 1 in its lane."""
    matrix, answers, row_weights = rows
    orders, rule, clock, errors = schedule
    centres, factors, weights, lags = units
    width, n_visits = matrix.shape[1], orders.shape[1]
    sums, corrections = lanes.borrowed(room[0]), lanes.borrowed(room[1])
    for epoch in range(len(errors)):
        order, wrong = epoch % len(orders), 0
        for visit in range(n_visits):
            row = orders[order, visit]
            totals = lanes.load(weights, width * LANES)
            for column in range(width):
                value = (matrix[row, column] - centres[column]) * factors[column]
                totals = lanes.add_product(totals, value, lanes.load(weights, column * LANES))
            lanes.store(sums, 0, totals)
            count = list_corrections(sums, answers[row], rule, corrections)
            if count == 0:
                continue
            wrong += 1
            size = rule.rate * (row_weights[row] if len(row_weights) else 1.0)
            age = (clock + epoch * n_visits + visit) ** 2
            steps = lanes.zeros(weights)
            for listed in range(count):
                unit = lanes.load(identity, corrections[listed, 0] * LANES)
                steps = lanes.add_product(steps, corrections[listed, 1] * size, unit)
            for column in range(width + 1):
                raw = matrix[row, column] if column < width else 0.0
                value = (raw - centres[column]) * factors[column]
                lanes.accumulate(weights, column * LANES, value, steps)
                lanes.accumulate(lags, column * LANES, value * age, steps)
        errors[epoch] = wrong
        if wrong == 0:
            return epoch + 1
    return len(errors)
