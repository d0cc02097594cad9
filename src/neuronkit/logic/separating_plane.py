"""Decide whether a plane separates the rows of a matrix. Both answers are checked."""

import time
from contextlib import suppress
from subprocess import TimeoutExpired
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray
from neuronkit.explain.text import rounded
from neuronkit.kernels.blas import one_blas_thread
from neuronkit.logic.farkas import exact_proof, own_coordinates
from neuronkit.logic.margin_program import Conflict, MarginProgram, Plane, solve_margins
from neuronkit.logic.proof import Proof

# Each attempt magnifies the gap between the classes. More decide closer cases, for more time.
_ATTEMPTS = 4
# The rows from which each column's median is estimated.
_SAMPLE_ROWS = 201
# Exact coordinates cost about the fourth power of the width. Wider tables may end as unknown.
_MOST_EXACT_INPUTS = 48
# A least-squares start saves the solver more time than it takes only at these widths.
_GUESS_STEPS, _GUESS_WIDTHS = 4, range(16, 500)
_EPSILON = float(np.finfo(np.float64).eps)


def plane_or_proof(
    matrix: NDArray[Any], fires: BoolArray, input_names: tuple[str, ...], time_limit: float
) -> Plane | Proof | None:
    """A plane of short decimals with every row clear of it, a proof, or None for unknown."""
    if fires.all() or not fires.any():
        return Plane(np.zeros(matrix.shape[1]), -1.0 if fires.all() else 1.0)
    deadline = time.monotonic() + time_limit
    with np.errstate(all="ignore"), one_blas_thread(), suppress(TimeoutExpired):
        # Taking off the median keeps a column that is mostly 0 that way, which the solver likes.
        sample = matrix[:: len(matrix) // _SAMPLE_ROWS + 1].astype(np.float64)
        rows = matrix - np.sort(sample, axis=0)[(len(sample) - 1) // 2]
        scales = _scales(rows)
        rows /= scales
        if proof := _repeated_row(matrix, rows, fires, input_names):
            return proof
        turns: list[FloatArray] = []
        for attempt in range(_ATTEMPTS):
            if not np.isfinite(rows).all():
                return None
            with MarginProgram(rows, fires, deadline, _guess(rows, fires)) as program:
                found = program.solve()
            if isinstance(found, Plane):
                weights = found.weights
                for turn in reversed(turns):
                    weights = turn @ weights
                return _checked_plane(matrix, fires, weights / scales, program.taken)
            if not isinstance(found, Conflict):
                return None
            if proof := exact_proof(matrix, fires, found.rows, input_names, deadline):
                return proof
            if not attempt and matrix.shape[1] <= _MOST_EXACT_INPUTS:
                suspects = np.concatenate([found.rows, program.taken])
                if proof := _proof_despite_rounding(matrix, fires, suspects, input_names, deadline):
                    return proof
            # The rows may overlap only by rounding, so magnify the sliver between them.
            rows -= rows[found.rows[0]].copy()
            turns.append(_magnifier(rows[found.rows]))
            rows = rows @ turns[-1]
    return None


def _guess(rows: FloatArray, fires: BoolArray) -> FloatArray | None:
    """A warm start: least squares, refitted a few times to the rows near the plane."""
    n_rows, width = rows.shape
    if width not in _GUESS_WIDTHS or n_rows < 4 * width:
        return None
    signs, near = np.where(fires, 1.0, -1.0), np.arange(n_rows)
    for _ in range(_GUESS_STEPS):
        near = near[:: len(near) // (32 * width) + 1]
        terms = np.column_stack([rows[near], np.ones(len(near))])
        gram = terms.T @ terms
        gram += (0.01 + 1e-9 * gram.trace()) * np.eye(width + 1)
        weights = np.linalg.solve(gram, signs[near] @ terms)
        near = np.flatnonzero(signs * (rows @ weights[:-1] + weights[-1]) < 1)
    return np.asarray(weights[:-1], np.float64)


def _proof_despite_rounding(
    matrix: NDArray[Any],
    fires: BoolArray,
    suspects: IntArray,
    input_names: tuple[str, ...],
    deadline: float,
) -> Proof | None:
    """A column computed from others differs from them by rounding, which a proof must balance."""
    sample = np.arange(0, len(matrix), len(matrix) // (4 * matrix.shape[1] + 32) + 1)
    chosen = np.array(list(dict.fromkeys([*suspects.tolist(), *sample.tolist()])))
    try:
        rows = own_coordinates(matrix[chosen], deadline)
    except OverflowError:
        return None
    found = solve_margins(rows, fires[chosen], deadline)
    if not isinstance(found, Conflict):
        return None
    return exact_proof(matrix, fires, chosen[found.rows], input_names, deadline)


def _scales(rows: FloatArray) -> FloatArray:
    reach = np.maximum(rows.max(axis=0), -rows.min(axis=0))
    return np.where(reach > 0, reach, 1.0)


def _magnifier(rows: FloatArray) -> FloatArray:
    """A whitening transform, which gives these rows the same spread in every direction."""
    scales = _scales(rows)
    _, spreads, axes = np.linalg.svd(rows / scales)
    factors = np.ones(len(axes))
    factors[: len(spreads)] = np.where(spreads > 8 * _EPSILON * spreads[0], 1 / spreads, 1)
    return np.asarray(axes.T * factors / scales[:, None])


def _repeated_row(
    matrix: NDArray[Any], scaled: FloatArray, fires: BoolArray, input_names: tuple[str, ...]
) -> Proof | None:
    """The shortest proof there is: the same row in both classes."""
    # Unlike BLAS, einsum rounds equal rows equally wherever they stand.
    keys = np.einsum("ij,j->i", scaled, np.random.default_rng(0).random(scaled.shape[1]))
    shared = np.intersect1d(keys[fires], keys[~fires])
    if not len(shared):
        return None
    alike = keys == shared[0]
    pair = np.sort([(alike & fires).argmax(), (alike & ~fires).argmax()])
    return exact_proof(matrix, fires, pair, input_names)


def _checked_plane(
    matrix: NDArray[Any], fires: BoolArray, weights: FloatArray, closest: IntArray
) -> Plane | None:
    """Keep as few digits as still separate all rows. The closest rows rule most counts out."""
    weights = weights / abs(weights).max()
    for digits in range(1, 18):
        shortened = np.array([rounded(weight, digits) for weight in weights])
        if _threshold(matrix[closest], fires[closest], shortened) is None:
            continue
        if (threshold := _threshold(matrix, fires, shortened)) is not None:
            return Plane(shortened, threshold)
    return None


def _threshold(matrix: NDArray[Any], fires: BoolArray, weights: FloatArray) -> float | None:
    """A short decimal between the classes' sums, further from each than rounding can reach.

    The plane therefore holds for the decimals as typed, and in any order of adding.
    """
    used = matrix[:, weights != 0].astype(np.float64, copy=False)
    weights = weights[weights != 0]
    stored = np.finfo(matrix.dtype if matrix.dtype.kind == "f" else np.float64)
    precision = float(stored.eps) + (len(weights) + 4) * _EPSILON
    sums = used @ weights
    doubt = precision * (np.abs(used, out=used) @ abs(weights))
    doubt += (len(weights) + 1) * float(stored.smallest_subnormal)
    low, high = (sums + doubt)[~fires].max(), (sums - doubt)[fires].min()
    middle, leeway = low / 2 + high / 2, high / 4 - low / 4
    for threshold in (0.0, *(rounded(middle, digits) for digits in range(1, 18))):
        if low < threshold < high and abs(threshold - middle) <= leeway:
            return threshold
    return None
