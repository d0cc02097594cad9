"""Orders of rows that depend on the seed and the epoch's number alone."""

import numpy as np

from neuronkit.core.arrays import IntArray
from neuronkit.kernels.compiling import kernel

RUN_LENGTH = 8
# The constants of the SplitMix64 generator.
_STRIDE = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIXER = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MIXER = np.uint64(0x94D049BB133111EB)
_HALF = np.uint64(32)


def shuffled_rows(n_rows: int, seed: int, epoch: int) -> IntArray:
    """The numbers below `n_rows` as uint32, in this epoch's order. There is no state to keep."""
    orders = np.empty((1, n_rows), np.uint32)
    fill_orders(orders, int(seed) % 2**63, epoch)
    return orders.reshape(n_rows)


@kernel()
def fill_orders(orders: IntArray, seed: int, first_epoch: int) -> None:
    """Fill each row of `orders` with one epoch's permutation, by inside-out Fisher-Yates."""
    for epoch in range(orders.shape[0]):
        counter = _mixed(_mixed(np.uint64(seed)) + np.uint64(first_epoch + epoch))
        for row in range(orders.shape[1]):
            counter += _STRIDE
            place = ((_mixed(counter) >> _HALF) * np.uint64(row + 1)) >> _HALF
            orders[epoch, row] = orders[epoch, place]
            orders[epoch, place] = row


@kernel()
def fill_runs(order: IntArray, runs: IntArray) -> None:
    """List the rows of `runs`, each RUN_LENGTH rows long, and then the few that are left over."""
    for place in range(len(runs)):
        for offset in range(RUN_LENGTH):
            order[place * RUN_LENGTH + offset] = runs[place] * RUN_LENGTH + offset
    for row in range(len(runs) * RUN_LENGTH, len(order)):
        order[row] = row


@kernel(inline=True)
def _mixed(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST_MIXER
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND_MIXER
    return bits ^ (bits >> np.uint64(31))
