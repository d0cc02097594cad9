"""Perceptron epochs over CSR rows.

Scaling a sparse row would fill it in, so `weights` and `lags`, with a row per input, apply to
unscaled values. A correction adds value × factor², and the few `centred` columns, the bias among
them, shift every sum by an offset that changes only on a correction.
"""

import numpy as np

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.kernels import lanes
from neuronkit.kernels.compiling import kernel
from neuronkit.kernels.lanes import LANES
from neuronkit.kernels.perceptron_rule import (
    Room,
    Rows,
    Schedule,
    UnitArrays,
    direction_for,
    list_corrections,
)

_ROWS_AHEAD = 4


@kernel()
def train_sparse(
    rows: Rows,
    schedule: Schedule,
    units: UnitArrays,
    centred: IntArray,
    offsets: FloatArray,
    room: Room,
) -> int:
    (values, columns, starts), answers, row_weights = rows
    orders, rule, clock, errors = schedule
    centres, factors, weights, lags = units
    n_visits, n_units = orders.shape[1], weights.shape[1]
    sums, corrections = lanes.borrowed(room[0]), lanes.borrowed(room[1])
    for epoch in range(len(errors)):
        order, wrong = epoch % len(orders), 0
        for visit in range(n_visits):
            lanes.prefetch(starts, orders[order, min(visit + 2 * _ROWS_AHEAD, n_visits - 1)])
            coming = np.intp(orders[order, min(visit + _ROWS_AHEAD, n_visits - 1)])
            lanes.prefetch(answers, coming)
            for at in range(starts[coming], starts[coming + 1] + 7, 8):
                lanes.prefetch(values, at)
                lanes.prefetch(columns, at)
            row = np.intp(orders[order, visit])
            # Unsigned places spare the check for a negative index.
            first, last = np.uint64(starts[row]), np.uint64(starts[row + 1])
            if n_units == 1:
                total = offsets[0]
                for entry in range(first, last):
                    total += values[entry] * weights[np.uint32(columns[entry]), 0]
                corrections[0, 1] = direction_for(total, answers[row] == 1, rule)
                count = abs(corrections[0, 1])
            else:
                for unit in range(0, n_units, LANES):
                    totals = lanes.load(offsets, unit)
                    for entry in range(first, last):
                        place = columns[entry] * n_units + unit
                        found = lanes.load_first(weights, place, n_units - unit)
                        totals = lanes.add_product(totals, values[entry], found)
                    lanes.store(sums, unit, totals)
                count = list_corrections(sums, answers[row], rule, corrections)
            if count == 0:
                continue
            wrong += 1
            size = rule.rate * (row_weights[row] if len(row_weights) else 1.0)
            age = (clock + epoch * n_visits + visit) ** 2
            for listed in range(count):
                unit, step = corrections[listed, 0], corrections[listed, 1] * size
                for entry in range(first, last):
                    column = np.uint32(columns[entry])
                    change = step * values[entry] * factors[column] * factors[column]
                    weights[column, unit] += change
                    lags[column, unit] += change * age
                offset = 0.0
                for column in centred:
                    change = step * centres[column] * factors[column] * factors[column]
                    weights[column, unit] -= change
                    lags[column, unit] -= change * age
                    offset -= weights[column, unit] * centres[column]
                offsets[unit] = offset
        errors[epoch] = wrong
        if wrong == 0:
            return epoch + 1
    return len(errors)
