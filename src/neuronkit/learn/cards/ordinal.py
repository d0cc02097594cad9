"""A card for ordered classes: each grade's chance at each total, and the thresholds between."""

import numpy as np

from neuronkit.core.arrays import FloatArray, IntArray
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.network import Network
from neuronkit.core.readout import Grades
from neuronkit.kernels.losses import Loss, OrdinalLoss, probabilities
from neuronkit.learn.cards.assembly import Assembly
from neuronkit.learn.cards.calibration import fit_risks, nearest_totals
from neuronkit.learn.cards.outcomes import FINE, CardOutcome, Finished, expected_answers
from neuronkit.learn.cards.reference import Reference

# The search pools neighbouring grades down to this many. More add little evidence, and take longer.
MOST_SEARCHED_GRADES = 6
# No table shows that a grade is impossible.
_LEAST_CHANCE = 1e-6


class OrderedClasses(CardOutcome):
    """Each total predicts its likeliest grade."""

    detail = FINE

    def loss(self, weights: FloatArray) -> Loss:
        sizes = np.bincount(self.dataset.answers, weights).astype(np.float64)
        _require_two(self.dataset.target.name, sizes)
        present = np.flatnonzero(sizes)
        pools = np.arange(len(present))
        while pools[-1] >= MOST_SEARCHED_GRADES:
            pooled = np.bincount(pools, sizes[present])
            pools -= pools > (pooled[:-1] + pooled[1:]).argmin()
        pool_of = np.zeros(len(sizes), np.intp)
        pool_of[present] = pools
        return OrdinalLoss.of(pool_of[self.dataset.answers], weights)

    def finished(self, card: Assembly, reference: Reference | None) -> Finished:
        dataset, totals, counts = self.dataset, card.totals, self.counts(card)
        places, size = nearest_totals(totals, card.scored), len(dataset.labels)
        seen = _grades_by_total(len(totals), size, places, dataset.answers, counts)
        rows, reached = seen.sum(axis=0), _reached(seen)
        for grade, own in enumerate(reached):
            if reference and 0 < own.sum() < rows.sum() * (1 - 1e-12):
                by_row = counts * _chances_of(own.sum(), reference.predictions, counts)
                smooth = np.bincount(places, by_row, len(totals)).astype(np.float64)
                reached[grade] = expected_answers(own, smooth, reference)
        chances = fit_chances(totals, reached, rows)
        likeliest = np.maximum.accumulate(chances.argmax(axis=0))
        starts = np.append(totals, totals[-1] + 1)[likeliest.searchsorted(range(1, size))].tolist()
        shares = dataset.class_weights()
        readout = Grades(
            target=dataset.target.name,
            labels=dataset.labels,
            higher_thresholds=tuple(starts[1:]),
            shares=tuple((shares / shares.sum()).tolist()),
        )
        network = card.network(readout, starts[0]).with_table(totals, chances)
        return Finished(network, log_loss=float(-(seen * np.log(chances)).sum() / rows.sum()))

    @staticmethod
    def recalibrated(
        card: Network, scored: FloatArray, answers: IntArray, counts: FloatArray
    ) -> Network:
        assert card.card is not None
        totals, size = card.card.totals, len(card.readout.labels)
        seen = _grades_by_total(len(totals), size, nearest_totals(totals, scored), answers, counts)
        _require_two(card.readout.target, seen.sum(axis=1))
        return card.with_table(totals, fit_chances(totals, _reached(seen), seen.sum(axis=0)))


def fit_chances(totals: FloatArray, reached: FloatArray, rows: FloatArray) -> FloatArray:
    """The chance at each [grade, total], from how many `rows` `reached` each higher grade.

    Each grade's chance of being reached is a two-class risk, so the table holds where the odds
    are not proportional. Sorting mends curves that cross (Chernozhukov and others, 2010).
    """
    at_least = [np.ones(len(totals)), np.zeros(len(totals))]
    for own in reached:
        short = np.where(own < rows * (1 - 1e-12), rows - own, 0)
        divided = own.any() and short.any()
        at_least.append(fit_risks(totals, own, short) if divided else 0 * totals + own.any())
    chances = np.diff(np.sort(at_least, axis=0), axis=0)[::-1] + _LEAST_CHANCE
    return np.asarray(chances / chances.sum(axis=0))


def _grades_by_total(
    n_totals: int, n_grades: int, places: IntArray, grades: IntArray, counts: FloatArray
) -> FloatArray:
    cells = np.bincount(grades * n_totals + places, counts, n_grades * n_totals)
    return cells.reshape(n_grades, n_totals).astype(np.float64)


def _reached(seen: FloatArray) -> FloatArray:
    """The rows of each grade or a higher one, from the second grade on."""
    return seen[:0:-1].cumsum(axis=0)[::-1]


def _chances_of(reached: float, odds: FloatArray, counts: FloatArray) -> FloatArray:
    """Each row's chance, at the cut point where they add up to `reached`. Newton's method."""
    odds = odds / np.exp(np.average(np.log(odds), weights=counts))
    odds *= reached / (counts.sum() - reached)
    for _ in range(50):
        chances = probabilities(odds)
        expected = counts * chances
        step = (reached - expected.sum()) / ((expected * (1 - chances)).sum() + 1e-12)
        if abs(step) < 1e-3:
            break
        odds *= np.exp(np.clip(step, -2, 2))
    return chances


def _require_two(target: str, sizes: FloatArray) -> None:
    if np.count_nonzero(sizes) < 2:
        raise NeuronkitError(f'There is only one class of "{target}", and a card needs two.')
