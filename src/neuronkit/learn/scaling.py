"""Bringing columns to a common size for learning, and folding that back into the weights."""

from dataclasses import dataclass

import numpy as np

from neuronkit.core.arrays import FloatArray, Matrix, is_sparse, require_finite
from neuronkit.core.errors import NeuronkitError
from neuronkit.kernels.layout import read_only, sparse_rows
from neuronkit.kernels.moments import ORIGIN, add_dense_moments, add_sparse_moments

# Emptier columns keep their zeros. Centring a sparse row then costs at most ten times its entries.
LEAST_CENTRED_DENSITY = 0.1
UNWEIGHTED: FloatArray = np.empty(0)
_LEAST_WORDS = 200
_CELLS_AT_ONCE = 1 << 22


@dataclass(frozen=True, eq=False)
class Scaling:
    """A learner sees (value - centre) × factor."""

    centres: FloatArray
    factors: FloatArray

    @staticmethod
    def identity(width: int) -> "Scaling":
        return Scaling(np.zeros(width), np.ones(width))

    def fold(self, weights: FloatArray, biases: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Weights (a row per unit) and thresholds that do on raw values what these do on scaled."""
        raw = weights * self.factors
        return raw, raw @ self.centres - biases


@dataclass(frozen=True, eq=False)
class Moments:
    """What scaling needs to know of some rows. Those of several batches add up with `+`."""

    weight: float
    means: FloatArray
    variances: FloatArray
    densities: FloatArray

    def __add__(self, other: "Moments") -> "Moments":
        weight = self.weight + other.weight
        share, gap = other.weight / weight, other.means - self.means
        return Moments(
            weight,
            self.means + share * gap,
            (1 - share) * (self.variances + share * gap**2) + share * other.variances,
            self.densities + share * (other.densities - self.densities),
        )

    def scaling(self) -> Scaling:
        """Mean 0 and variance 1 for a column without zeros.

        Any other gets its share of non-zero values as its variance: standardising would turn
        a rare word or category into a huge input. A constant column is measured against itself.
        """
        if self._are_weighted_words():
            return Scaling.identity(len(self.means))
        spreads = np.sqrt(self.variances / np.maximum(self.densities, 1e-300))
        sizes = np.abs(self.means)
        constant = spreads <= 1e-12 * sizes  # Blowing up rounding noise would swamp every sum.
        if constant.any():
            spreads[constant] = np.where(sizes > 1e-150, sizes, 1.0)[constant]
        return Scaling(self.means * (self.densities >= LEAST_CENTRED_DENSITY), 1 / spreads)

    def _are_weighted_words(self) -> bool:
        """Wide, mostly empty rows of length about 1, as in tf-idf, which scaling would undo."""
        return bool(
            len(self.means) >= _LEAST_WORDS
            and self.densities.mean() < LEAST_CENTRED_DENSITY
            and 0.25 < self.variances.sum() + np.square(self.means).sum() < 4
        )


def column_moments(matrix: Matrix, weights: FloatArray | None = None) -> Moments:
    """One pass over a float matrix, dense in any layout or CSR. It refuses NaN and infinity."""
    n_rows, width = matrix.shape
    weight = float(n_rows if weights is None else weights.sum())
    origin_row = 0 if weights is None else int(weights.argmax())
    weights = UNWEIGHTED if weights is None else np.require(weights, np.float64, ["C", "W"])
    totals = np.zeros((4, width))
    with np.errstate(all="ignore"):
        if is_sparse(matrix):
            entries = slice(*matrix.indptr[origin_row : origin_row + 2])
            totals = totals.reshape(width, 4).T
            totals[ORIGIN, matrix.indices[entries]] = matrix.data[entries]
            add_sparse_moments(*sparse_rows(matrix), weights, totals.T)
            origins, sums, squares, nonzero = totals
            zeros = np.where(nonzero < weight * (1 - 1e-10), weight - nonzero, 0)
            sums -= zeros * origins
            squares += zeros * origins**2
        else:
            totals[ORIGIN] = matrix[origin_row]
            batch = max(1, _CELLS_AT_ONCE // max(1, width))
            for start in range(0, n_rows, batch):
                rows = slice(start, start + batch)
                add_dense_moments(read_only(matrix[rows]), weights[rows], totals)
        totals[1:] /= weight
    origins, shifts, squares, densities = totals
    if not np.isfinite(squares).all():
        require_finite(matrix)
        raise NeuronkitError(
            f"Input {np.isfinite(squares).argmin() + 1} has values too large to learn from. "
            "The limit is about 1e150; use a larger unit."
        )
    return Moments(weight, origins + shifts, np.maximum(squares - shifts**2, 0), densities)
