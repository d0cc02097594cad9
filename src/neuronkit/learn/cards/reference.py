"""The smooth model of all columns whose chances a scorecard is fitted to, in place of 0s and 1s."""

from collections.abc import Callable

import numpy as np

from neuronkit.core.arrays import FloatArray
from neuronkit.kernels.binned import Bins
from neuronkit.kernels.smoothing import VARIANCES, smooth_columns

# Short first steps keep the first column from taking the credit for those that resemble it.
RATES = (0.25, 0.5, 1.0, 1.0)
_CELLS_AT_ONCE = 20_000_000


def smoothed_chances(bins: Bins, tick: Callable[[], None]) -> FloatArray:
    """Each row's chance under an additive model whose shrinkage is learned from the table."""
    n_columns, n_rows = bins.codes.shape
    positives = bins.positives[0].sum()
    odds = np.full(n_rows, positives / (bins.rows[0].sum() - positives))
    effects, beliefs = np.zeros_like(bins.rows), np.zeros((n_columns, len(VARIANCES)))
    prior, batch = np.ones(len(VARIANCES)), max(1, _CELLS_AT_ONCE // n_rows)
    for rate in RATES:
        for first in range(0, n_columns, batch):
            tick()
            stop = min(first + batch, n_columns)
            smooth_columns(bins, first, stop, rate, prior, beliefs, effects, odds)
        # If most columns are noise, the next is likely to be, too.
        prior = 1 + beliefs.sum(axis=0)
    return odds / (1 + odds)
