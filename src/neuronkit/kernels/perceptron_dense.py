"""Perceptron epochs over dense rows, which are scaled one at a time and never copied.

`weights` and `lags` have a row per unit, padded to whole lanes, as are `centres` and `factors`.
`inputs` is room for one scaled row.
"""

from typing import Any

from numpy.typing import NDArray

from neuronkit.core.arrays import FloatArray, Matrix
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

_BYTES_AHEAD = 4096


@kernel()
def train_one_unit(
    rows: Rows, schedule: Schedule, units: UnitArrays, inputs: FloatArray, recorded_sums: FloatArray
) -> int:
    """The first visits' sums go into `recorded_sums`, as far as it has room."""
    matrix, answers, row_weights = rows
    orders, rule, clock, errors = schedule
    centres, factors, weights, lags = units
    width, n_visits = matrix.shape[1], orders.shape[1]
    ahead = 1 + _BYTES_AHEAD // (1 + width * matrix.itemsize)
    for epoch in range(len(errors)):
        order, wrong = epoch % len(orders), 0
        for visit in range(n_visits):
            coming = orders[order, min(visit + ahead, n_visits - 1)]
            lanes.prefetch(answers, coming)
            row = orders[order, visit]
            products = lanes.zeros(weights)
            for at in range(0, len(centres), LANES):
                lanes.prefetch(matrix, coming * width + at)
                lanes.prefetch(matrix, coming * width + at + LANES // 2)
                raw = lanes.load_first(matrix, row * width + at, width - at)
                values = lanes.rescaled(raw, lanes.load(centres, at), lanes.load(factors, at))
                lanes.store(inputs, at, values)
                products = lanes.add_product(products, values, lanes.load(weights, at))
            total = lanes.total(products)
            done = epoch * n_visits + visit
            if done < len(recorded_sums):
                recorded_sums[done] = total
            direction = direction_for(total, answers[row] == 1, rule)
            if direction != 0:
                wrong += 1
                step = direction * rule.rate * (row_weights[row] if len(row_weights) else 1.0)
                _correct(weights, lags, 0, inputs, step, clock + done)
        errors[epoch] = wrong
        if wrong == 0:
            return epoch + 1
    return len(errors)


@kernel()
def train_many_units(
    rows: Rows, schedule: Schedule, units: UnitArrays, inputs: NDArray[Any], room: Room
) -> int:
    matrix, answers, row_weights = rows
    orders, rule, clock, errors = schedule
    centres, factors, weights, lags = units
    width, n_visits = matrix.shape[1], orders.shape[1]
    n_units, padded = weights.shape
    sums, corrections = lanes.borrowed(room[0]), lanes.borrowed(room[1])
    ahead = 1 + _BYTES_AHEAD // (1 + width * matrix.itemsize)
    for epoch in range(len(errors)):
        order, wrong = epoch % len(orders), 0
        for visit in range(n_visits):
            coming = orders[order, min(visit + ahead, n_visits - 1)]
            lanes.prefetch(answers, coming)
            row = orders[order, visit]
            for at in range(0, padded, LANES):
                lanes.prefetch(matrix, coming * width + at)
                lanes.prefetch(matrix, coming * width + at + LANES // 2)
                raw = lanes.load_first(matrix, row * width + at, width - at)
                values = lanes.rescaled(raw, lanes.load(centres, at), lanes.load(factors, at))
                lanes.store(inputs, at, values)
            # Four units share each load. The last unit stands in for any that are missing.
            for unit in range(0, n_units, 4):
                first = second = third = fourth = lanes.zeros(weights)
                start, last = unit * padded, (n_units - 1) * padded
                to_second, to_third = min(padded, last - start), min(2 * padded, last - start)
                to_fourth = min(3 * padded, last - start)
                for at in range(start, start + padded, LANES):
                    shared = lanes.load(inputs, at - start)
                    first = lanes.add_product(first, shared, lanes.load(weights, at))
                    second = lanes.add_product(second, shared, lanes.load(weights, at + to_second))
                    third = lanes.add_product(third, shared, lanes.load(weights, at + to_third))
                    fourth = lanes.add_product(fourth, shared, lanes.load(weights, at + to_fourth))
                lanes.store_totals(sums, unit, (first, second, third, fourth))
            count = list_corrections(sums, answers[row], rule, corrections)
            if count:
                wrong += 1
                size = rule.rate * (row_weights[row] if len(row_weights) else 1.0)
                now = clock + epoch * n_visits + visit
                for listed in range(count):
                    start, step = corrections[listed, 0] * padded, corrections[listed, 1] * size
                    _correct(weights, lags, start, inputs, step, now)
        errors[epoch] = wrong
        if wrong == 0:
            return epoch + 1
    return len(errors)


@kernel(inline=True)
def _correct(
    weights: NDArray[Any], lags: FloatArray, start: int, inputs: Matrix, step: float, now: float
) -> None:
    lag = step * now * now
    for at in range(0, len(inputs), LANES):
        values = lanes.load(inputs, at)
        lanes.accumulate(weights, start + at, step, values)
        lanes.accumulate(lags, start + at, lag, values)
