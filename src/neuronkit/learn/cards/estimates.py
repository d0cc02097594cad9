"""A card for a number: an estimate at each total, and a range for new cases."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, cast

import numpy as np

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.core.columns import Columns
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.network import Network
from neuronkit.core.readout import RANGE_COVERAGE, Estimates
from neuronkit.data.targets import NumberTarget
from neuronkit.kernels.losses import Loss, SquaredError, total
from neuronkit.learn.cards.assembly import Assembly
from neuronkit.learn.cards.binning import BinnedTable
from neuronkit.learn.cards.calibration import isotonic_fit, nearest_totals, trend
from neuronkit.learn.cards.outcomes import FINE, CardOutcome, Finished
from neuronkit.learn.cards.reference import Reference, fit_reference

# The degrees of freedom that a learned cut uses up, on a card that explains nothing and on one that
# explains all. More widens a small table's ranges. See `benchmarks/outcomes.py ranges`.
FREEDOM_PER_CUT = (0.5, 2.5)
# A positive number that is more skewed than this is tried as a logarithm too, which takes longer.
SKEWED = 0.3
# Errors more skewed than this have a heavy tail, whose few largest would pass for effects.
HEAVY_TAILED = 1.0
# Square roots are then kept unless their squared error on the training rows is this many times the
# plain fit's, which chasing that tail flatters. More would bend effects that truly add up.
ROOT_ALLOWANCE = 1.3
# Errors take a shape of their own in each stretch of totals that holds this many rows.
ROWS_PER_SHAPE, MOST_SHAPES = 300, 20
# Errors are taken to be no smaller among this many rows at each end, or this share of a small
# table, than just inside them. More makes the ranges there wider than they need be.
EDGE_ROWS, EDGE_SHARE = 30, 0.05
# No total's errors are taken to be smaller than this share of the mean error.
_LEAST_SPREAD = 0.1
_LEAST_LEFT, _MOST_KNOTS = 0.05, 24
# The penalties on bending that are tried, per row: from a straight line to every total's own mean.
_STIFFNESSES = 10.0 ** np.array([4, 1, 0, -1, -2, -3, -9])

Transform = Literal["plain", "log", "root"]
_Function = Callable[[FloatArray], FloatArray]
# Each with its inverse.
_TRANSFORMS: dict[Transform, tuple[_Function, _Function]] = {
    "plain": (np.asarray, np.asarray),
    "log": (np.log, np.exp),
    "root": (np.sqrt, lambda roots: roots.clip(0) ** 2),
}


@dataclass
class Numbers(CardOutcome):
    """The search sees standardised answers, logarithms or roots. The table is in their units."""

    transform: Transform = "plain"
    detail = FINE

    def _searched(self) -> tuple[FloatArray, float, float]:
        """The standardised answers, with the mean and the deviation that were taken out."""
        answers = _TRANSFORMS[self.transform][0](self.dataset.answers)
        mean, deviation = _mean_and_deviation(answers, self.dataset.row_weights)
        return (answers - mean) / deviation, mean, deviation

    def loss(self, weights: FloatArray) -> Loss:
        return SquaredError(self._searched()[0], weights)

    def reference(self, table: BinnedTable, tick: Callable[[], None]) -> Reference:
        """Effects that multiply, as on a price, add up as logarithms. The closer fit is kept.

        A count with zeros has no logarithm. Square roots even out its errors (Bartlett, 1936).
        """
        plain, lowest = super().reference(table, tick), self.dataset.answers.min()
        standard = self._searched()[0]
        if lowest < 0 or _skew(standard, table.weights) < SKEWED:
            return plain
        if lowest == 0 and _skew(standard - plain.predictions, table.weights) < HEAVY_TAILED:
            return plain
        allowed = self._squared_error(plain) * (1.0 if lowest else ROOT_ALLOWANCE)
        self.transform = "log" if lowest else "root"
        other = super().reference(table, tick)
        if self._squared_error(other) < allowed:
            return other if lowest else self._reweighted(table, other, tick)
        self.transform = "plain"
        return plain

    def _reweighted(
        self, table: BinnedTable, first: Reference, tick: Callable[[], None]
    ) -> Reference:
        """Fit again, with rows that are noisier than average counting by their inverse variance.

        Even roots are noisier where a count is high, and a few such rows would earn a band.
        """
        squares, weights = (self._searched()[0] - first.predictions) ** 2, table.weights
        variances = trend(first.predictions, squares, weights, first.predictions)
        usual = np.average(squares, weights=weights) + 1e-12
        loss = self.loss(weights / np.maximum(variances / usual, 1))
        return fit_reference(table, loss, tick, self.detail.extra_sweeps)

    def _squared_error(self, reference: Reference) -> float:
        estimates = self._in_units(reference)(reference.predictions)
        return total(self.dataset.row_weights, (estimates - self.dataset.answers) ** 2)

    def _in_units(self, reference: Reference) -> Callable[[FloatArray], FloatArray]:
        """From scores to the target's units. Undoing a transform is rescaled to the right mean."""
        (_, mean, deviation), weights = self._searched(), self.dataset.row_weights
        undone = partial(_untransformed, self.transform, mean, deviation)
        if self.transform == "plain":
            return partial(undone, 1.0)
        estimates = undone(1.0, reference.predictions)
        return partial(undone, total(weights, self.dataset.answers) / total(weights, estimates))

    def smooth(self, reference: Reference) -> Callable[[Columns], FloatArray]:
        return replace(reference.model, inverse_link=self._in_units(reference))

    def finished(self, card: Assembly, reference: Reference | None) -> Finished:
        columns, offered = len(card.inputs.columns), len(self.dataset.columns())
        # Choosing a column costs about the logarithm of those on offer (Foster and George, 1994).
        learned = columns * (1 + math.log(offered)), len(card.weights) - columns
        values = fit_estimates(
            card.totals, card.scored, self.dataset.answers, self.counts(card), *learned
        )
        target = cast(NumberTarget, self.dataset.target)
        network = card.network(Estimates(target=target.name, unit=target.unit))
        return Finished(network.with_table(card.totals, values))

    @staticmethod
    def recalibrated(
        card: Network, scored: FloatArray, answers: FloatArray, counts: FloatArray
    ) -> Network:
        assert card.card is not None
        totals = card.card.totals
        return card.with_table(totals, fit_estimates(totals, scored, answers, counts))


def fit_estimates(
    totals: FloatArray,
    scored: IntArray | FloatArray,
    answers: FloatArray,
    counts: FloatArray,
    freedom: float = 0.0,
    cuts: int = 0,
) -> FloatArray:
    """The estimate, and the low and the high end of its range, at each total.

    The estimates never fall as the total rises. The range comes from quantiles of
    the errors, each divided by the usual error at its total (Lei and others, 2018). It is widened
    for the degrees of `freedom` and the `cuts` that the card took from these rows, as in Akaike's
    (1970) final prediction error.
    """
    kept = counts > 0
    places, answers, counts = nearest_totals(totals, scored)[kept], answers[kept], counts[kept]
    mean, deviation = _mean_and_deviation(answers, counts)
    rows = np.bincount(places, counts, len(totals)).astype(np.float64)
    curve = _smoothed(totals, places, (answers - mean) / deviation, counts)
    curve = isotonic_fit(curve, rows + 1e-9)
    errors = (answers - mean) / deviation - curve[places]
    spreads = _smoothed(totals, places, abs(errors), counts)
    spreads = np.maximum(spreads, _LEAST_SPREAD * np.average(abs(errors), weights=counts) + 1e-12)
    n_rows = rows.sum()
    explained = max(0.0, 1 - total(counts, errors**2) / n_rows)
    freedom += 2 + cuts * float(np.interp(explained**4, (0, 1), FREEDOM_PER_CUT))
    left = max(math.exp(-freedom / n_rows), _LEAST_LEFT)  # The share of the rows not used up.
    widened = math.sqrt((2 - left) / left)
    ends = _error_quantiles(totals, rows, places, errors / spreads[places], counts)
    # The few rows at either end cannot show that errors shrink there, since the curve chases them.
    edge = min(EDGE_ROWS, EDGE_SHARE * n_rows)
    first, last = rows.cumsum().searchsorted([edge, n_rows - edge])
    spreads = np.maximum(spreads, spreads[np.arange(len(totals)).clip(first, last)])
    values = mean + deviation * np.vstack([curve, curve + widened * spreads * ends])
    # A number that was never negative, such as a price, is not taken to become so, nor a share
    # to pass 1.
    top = 0 if answers.max() <= 0 else 1 if answers.min() >= 0 and answers.max() <= 1 else np.inf
    values = values.clip(0 if answers.min() >= 0 else -np.inf, top)
    # A person reads the same figures as a program. They are exact to 1% of the usual error.
    step = 0.01 * deviation * max(np.average(abs(errors), weights=counts), 1e-3)
    decimals = -math.floor(math.log10(step))
    return np.array([[round(one, decimals) + 0.0 for one in row] for row in values.tolist()])


def _untransformed(
    transform: Transform, mean: float, deviation: float, factor: float, scores: FloatArray
) -> FloatArray:
    return factor * _TRANSFORMS[transform][1](mean + deviation * scores)


def _skew(values: FloatArray, weights: FloatArray) -> float:
    mean, deviation = _mean_and_deviation(values, weights)
    standard = (values - mean) / deviation
    return float(np.average(standard**2 * standard, weights=weights))


def _mean_and_deviation(answers: FloatArray, weights: FloatArray) -> tuple[float, float]:
    """The deviation of a constant is taken as 1."""
    with np.errstate(over="ignore", invalid="ignore"):
        mean = float(answers[0] + np.average(answers - answers[0], weights=weights))
        deviation = math.sqrt(np.average((answers - mean) ** 2, weights=weights))
    if not math.isfinite(deviation):
        raise NeuronkitError("The target's numbers are too large to square. Use a larger unit.")
    return mean, deviation or 1.0


def _smoothed(
    totals: FloatArray, places: IntArray, values: FloatArray, counts: FloatArray
) -> FloatArray:
    """The mean value at each total, by a linear P-spline (Eilers and Marx, 1996).

    It bends only as far as the Bayesian information criterion finds worth while.
    """
    rows, sums = (np.bincount(places, one, len(totals)) for one in (counts, counts * values))
    n_rows, squares = rows.sum(), total(counts, values**2)
    if np.count_nonzero(rows) < 2:
        return np.full(len(totals), sums.sum() / n_rows)
    knots = totals[np.linspace(0, len(totals) - 1, min(len(totals), _MOST_KNOTS)).astype(int)]
    unit = np.eye(len(knots))
    basis = np.array([np.interp(totals, knots, one) for one in unit])
    bends = np.diff(np.diff(unit, axis=0) / np.diff(knots)[:, None], axis=0)
    bends *= np.ptp(knots) / _MOST_KNOTS
    gram, moments = (basis * rows) @ basis.T, basis @ sums
    inverses = np.linalg.inv(gram + n_rows * _STIFFNESSES[:, None, None] * (bends.T @ bends))
    fits, freedoms = inverses @ moments @ basis, (inverses * gram).sum(axis=(1, 2))
    misfits = np.maximum(squares - 2 * fits @ sums + fits**2 @ rows, 1e-9 * n_rows)
    criteria = n_rows * np.log(misfits) + freedoms * math.log(n_rows + 1)
    return np.asarray(fits[criteria.argmin()])


def _error_quantiles(
    totals: FloatArray, rows: FloatArray, places: IntArray, errors: FloatArray, counts: FloatArray
) -> FloatArray:
    """The errors between which a new one falls `RANGE_COVERAGE` of the time, at each total."""
    n_shapes = max(1, min(MOST_SHAPES, rows.sum() // ROWS_PER_SHAPE))
    stretches = ((rows.cumsum() - rows / 2) * n_shapes / rows.sum()).astype(np.uint8)
    stretch_of, ends = stretches[places], np.zeros((2, len(totals)))
    filled = np.unique(stretches[rows > 0])
    nearest = filled[abs(stretches[:, None].astype(int) - filled).argmin(axis=1)]
    for stretch in filled:
        own = stretch_of == stretch
        n_rows = counts[own].sum()
        # A new error is as likely to fall in each of the n + 1 gaps among n old ones.
        level = np.clip(((1 + RANGE_COVERAGE) / 2 * (n_rows + 1) - 0.5) / n_rows, 0.5, 1)
        found = np.quantile(
            errors[own], [1 - level, level], method="inverted_cdf", weights=counts[own]
        )
        ends[:, nearest == stretch] = found[:, None]
    return ends
