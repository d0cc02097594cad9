"""Epochs of the perceptron rule, over dense, narrow and sparse rows.

Each kernel stops after a clean epoch, and returns the number of epochs it ran. Rows are scaled one
at a time and never copied. `lags` sums each correction times the square of its visit's number,
from which the averaged weights follow (Freund and Schapire, 1999).
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import FloatArray, IntArray, Matrix
from neuronkit.kernels import lanes
from neuronkit.kernels.compiling import kernel
from neuronkit.kernels.lanes import LANES

# How far ahead rows are prefetched: less waits on memory, and more evicts rows before their use.
_BYTES_AHEAD, _ROWS_AHEAD = 8192, 4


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


@kernel()
def train_one_unit(
    rows: Rows, schedule: Schedule, units: UnitArrays, inputs: FloatArray, recorded_sums: FloatArray
) -> int:
    """Dense rows. The first visits' sums go into `recorded_sums`, as far as it has room.

    `weights`, `lags`, `centres` and `factors` are padded to whole lanes. `inputs` is room for one
    scaled row.
    """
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
    """As `train_one_unit`, with a row of `weights` for each class."""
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


@kernel()
def train_narrow(
    rows: Rows, schedule: Schedule, units: UnitArrays, identity: NDArray[Any], room: Room
) -> int:
    """Short dense rows. Each unit has a lane, so no sum is gathered across lanes.

    `weights` has a row per input, and `identity` a row per unit, with a 1 in its lane.
    """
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


@kernel()
def train_sparse(
    rows: Rows,
    schedule: Schedule,
    units: UnitArrays,
    centred: IntArray,
    offsets: FloatArray,
    room: Room,
) -> int:
    """CSR rows. Scaling would fill them in, so `weights`, a row per input, apply to raw values.

    A correction adds value × factor². The few `centred` columns, the bias among them, shift every
    sum by an offset that changes only on a correction.
    """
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
