"""The design matrix that a perceptron or an MLP multiplies, and the scaling of its columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neuronkit.core.arrays import FloatArray, Matrix, is_sparse, require_finite
from neuronkit.core.columns import Columns
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.inputs import Inputs
from neuronkit.data.dataset import Dataset
from neuronkit.kernels.rows import (
    ORIGIN,
    add_dense_moments,
    add_sparse_moments,
    read_only,
    sparse_rows,
)

MAX_CELLS = 2_000_000_000
MAX_WEIGHTS = 100_000_000
# Cells encoded or measured in one step: more saves calls, and fewer stay in the cache.
_CELLS_AT_ONCE = 1 << 19
# A large table with this many inputs per column is mostly the zeros of its categories.
_SPARSE_FROM_CELLS, _SPARSE_FROM_INPUTS_PER_COLUMN = 1 << 22, 10
# Emptier columns keep their zeros. Centring a sparse row then costs at most ten times its entries.
LEAST_CENTRED_DENSITY = 0.1
# Narrower tables are never taken for tf-idf, whose rows are best left unscaled.
_LEAST_WORDS = 200
LARGEST_TARGET = 1e150


def design_matrix(dataset: Dataset, inputs: Inputs | None = None) -> tuple[Inputs, Matrix]:
    """The inputs and their values. A bare matrix is returned as it came.

    Pass an earlier batch's `inputs` to encode this one in the same way.
    """
    if not isinstance(dataset.data, Mapping):
        return Inputs.numbers(dataset.data.shape[1]) if inputs is None else inputs, dataset.data
    if inputs is None:
        inputs = dataset.covering_inputs()
    cells, filled = len(dataset) * len(inputs), len(inputs.numeric) + len(inputs.lookups)
    mostly_zeros = len(inputs) >= _SPARSE_FROM_INPUTS_PER_COLUMN * filled
    if cells >= _SPARSE_FROM_CELLS and mostly_zeros:
        return inputs, _sparse_matrix(inputs, dataset.data)
    if cells > MAX_CELLS:
        raise NeuronkitError(
            f"{len(dataset):,} rows of {len(inputs):,} inputs pass the limit of {MAX_CELLS:,} "
            "values in memory. Leave out some columns, or stream the table."
        )
    matrix = np.empty((len(dataset), len(inputs)))
    batch = max(256, _CELLS_AT_ONCE // max(1, len(inputs)))
    for start in range(0, len(dataset), batch):
        rows = slice(start, start + batch)
        matrix[rows] = inputs.encode(dataset.data, rows)
    return inputs, matrix


def _sparse_matrix(inputs: Inputs, columns: Columns) -> Matrix:
    from scipy import sparse

    blocks = [sparse.csr_array(inputs.encode_numbers(columns, slice(None)))]
    places = list(inputs.numeric)
    for name, lookup in inputs.lookups.items():
        blocks.append(sparse.csr_array(lookup.values, dtype=float)[lookup.lines(columns[name])])
        places += lookup.inputs
    return sparse.hstack(blocks, "csr")[:, np.argsort(places)]


UNWEIGHTED: FloatArray = np.empty(0)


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
    """Each column's mean, variance and share of non-zero values, over rows of total `weight`.

    `+` pools those of two batches (Chan, Golub and LeVeque, 1979).
    """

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
        if self._look_like_tf_idf():
            return Scaling.identity(len(self.means))
        spreads = np.sqrt(self.variances / np.maximum(self.densities, 1e-300))
        sizes = np.abs(self.means)
        constant = spreads <= 1e-12 * sizes  # Blowing up rounding noise would swamp every sum.
        if constant.any():
            spreads[constant] = np.where(sizes > 1e-150, sizes, 1.0)[constant]
        return Scaling(self.means * (self.densities >= LEAST_CENTRED_DENSITY), 1 / spreads)

    def _look_like_tf_idf(self) -> bool:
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


@dataclass(frozen=True, eq=False)
class Scales:
    """The moments of the inputs, and of a numeric target. `+` pools those of two batches."""

    n_rows: int
    input_moments: Moments
    target_moments: Moments | None

    @staticmethod
    def of(matrix: Matrix, dataset: Dataset) -> "Scales":
        """Measure a dataset, given its design matrix. This refuses NaN and infinity."""
        weights, target = dataset.weights, None
        if not dataset.labels:
            if not np.abs(dataset.answers).max() < LARGEST_TARGET:
                raise NeuronkitError(
                    f'Every value of "{dataset.target.name}" must be below {LARGEST_TARGET}.'
                )
            target = column_moments(dataset.answers.astype(np.float64)[:, None], weights)
        n_rows = len(dataset) if weights is None else int(np.count_nonzero(weights))
        return Scales(n_rows, column_moments(matrix, weights), target)

    def __add__(self, other: "Scales") -> "Scales":
        target = self.target_moments
        if target and other.target_moments:
            target += other.target_moments
        return Scales(self.n_rows + other.n_rows, self.input_moments + other.input_moments, target)

    @cached_property
    def inputs(self) -> Scaling:
        return self.input_moments.scaling()

    @property
    def target_centre(self) -> float:
        return float(self.target_moments.means[0]) if self.target_moments else 0.0

    @property
    def target_spread(self) -> float:
        variance = float(self.target_moments.variances[0]) if self.target_moments else 1.0
        return float(np.sqrt(variance)) or abs(self.target_centre) or 1.0

    @property
    def row_weight(self) -> float:
        return self.input_moments.weight / self.n_rows

    def resembles(self, other: "Scales") -> bool:
        """Whether every spread is within a factor of two of the other's."""
        ratios = np.append(
            self.inputs.factors / other.inputs.factors, self.target_spread / other.target_spread
        )
        return bool(((ratios > 0.5) & (ratios < 2)).all())
