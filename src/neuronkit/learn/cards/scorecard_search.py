"""Choosing a scorecard's columns, bands and points, under any loss.

It is forward selection with swaps, on a quadratic approximation of the loss, followed by a refit
on a grid of whole points.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cache
from typing import TypeAlias

import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray
from neuronkit.kernels.additive import DOWN, UNORDERED, UP, Bins, newton_terms, null_predictions
from neuronkit.kernels.bands import (
    Draft,
    Limits,
    best_newcomer,
    redundancy,
    refit_columns,
    share_cuts,
)
from neuronkit.kernels.compiling import Calls, compiling_ahead
from neuronkit.kernels.losses import Loss
from neuronkit.learn.cards.reference import CELLS_AT_ONCE

MAX_COLUMN_CUTS = 5
# A point is tried at these multiples of the size that just spans the widest column. A smaller
# point tells weak columns apart, but clips the strongest.
POINT_SIZES = (0.9, 0.7, 0.5)
# Backfitting passes after each move. More settle correlated columns better, and take longer.
PASSES = 3
# A column is another in disguise, as a sub-grade is a grade, if either explains this share of the
# other. Lower shares keep merely related columns apart too, at a cost in AUC.
TWIN_REDUNDANCY = 0.9

# For each column on a card, the whole points of each of its bins, the blanks last.
Points: TypeAlias = dict[int, IntArray]


@dataclass(frozen=True)
class Candidate:
    """`loss` includes the cost of its size. `point` is one point's score, or 0 if unrounded."""

    draft: Draft
    columns: tuple[int, ...]
    loss: float
    point: float = 0.0


@dataclass
class CardSearch:
    """Adds and swaps whole columns. After each move the cuts are shared out and placed again.

    `are_twins` tells two columns that may not share a card, unless both are `required`.
    `tick` is called between kernels. `tried` keeps the unrounded loss of each set of columns.
    """

    bins: Bins
    loss: Loss
    limits: Limits
    max_columns: int
    required: BoolArray
    are_twins: Callable[[int, int], bool]
    tick: Callable[[], None]
    most_column_cuts: int = MAX_COLUMN_CUTS
    point_sizes: Sequence[float] | None = None
    tried: dict[frozenset[int], float] = field(default_factory=dict)

    def best(self) -> Candidate:
        card = self._grown(self.fitted(np.flatnonzero(self.required).tolist()))
        before = card
        # The column added last was already the best one to go with the others.
        for column in before.columns[:0:-1]:
            if column in card.columns and not self.required[column]:
                card = min(card, self.swapped(card, column, to_beat=True), key=_loss)
        return card if card is before else self._grown(card)

    def fitted(self, columns: Sequence[int]) -> Candidate:
        """The card of these columns, from nothing."""
        bins = self.bins
        effects = np.zeros_like(bins.rows)
        effects[0] = self.loss.intercept()
        gains = np.zeros((len(effects), min(self.most_column_cuts, self.limits.max_cuts) + 1))
        cuts = np.zeros(len(effects), np.int64)
        draft = Draft(effects, null_predictions(self.loss, bins.codes.shape[1]), gains, cuts)
        refit_columns(bins, self.loss, self.limits, draft, np.array(columns, np.int64), False)
        return self._refitted(draft, columns, 0.0, 2 * PASSES if columns else 0)

    def swapped(self, card: Candidate, column: int, *, to_beat: bool = False) -> Candidate:
        """The card with the best other column, if any, in place of this one.

        With `to_beat`, a column must promise to make up half of what is lost to be tried at all.
        """
        draft = _copied(card.draft)
        draft.cuts[column] = 0
        refit_columns(self.bins, self.loss, self.limits, draft, np.array([column]), True)
        rest = [other for other in card.columns if other != column]
        smaller = self._refitted(draft, rest, card.point, 1)
        least = max(0.0, smaller.loss - card.loss) / 2 if to_beat else 0.0
        return self._with_another(smaller, column, least)

    def rounded(self, card: Candidate, *, refill: bool = True) -> Candidate:
        """Fit the bands again on whole points. With `refill`, replace columns that round to 0."""
        widest = max((np.ptp(effects) for effects in self.effects(card).values()), default=0)
        if widest < 1e-6:
            return Candidate(card.draft, (), card.loss)
        spanning = float(widest) / self.limits.max_points
        trials = [
            self._refitted(_copied(card.draft), card.columns, spanning * size, 1)
            for size in self.point_sizes or POINT_SIZES
        ]
        card = min(trials, key=_loss)
        card = self._refitted(card.draft, card.columns, card.point, PASSES)
        return self._grown(card) if refill else card

    def effects(self, card: Candidate) -> dict[int, FloatArray]:
        effects, counts = card.draft.effects, self.bins.counts
        return {column: effects[column, : counts[column] + 1] for column in card.columns}

    def points(self, card: Candidate) -> Points:
        """A rounded card's points, leaving out columns that have none."""
        whole = {
            column: np.rint((effects - effects.min()) / card.point).astype(np.int64)
            for column, effects in self.effects(card).items()
        }
        return {column: points for column, points in whole.items() if points.any()}

    def token_point(self, card: Candidate, column: int) -> IntArray | None:
        """One point for a required column that earns none, or None if it has nowhere to cut.

        It goes to the side of the cut where the card most falls short.
        """
        bins, draft = self.bins, card.draft
        count, shape = bins.counts[column], bins.shapes[column]
        terms, no_effects = np.empty((*bins.rows.shape, 2)), np.zeros_like(bins.rows)
        newton_terms(bins, self.loss, np.array([column]), no_effects, draft.predictions, terms)
        shortfall, rows = terms[column, : count + 1, 0], bins.rows[column, : count + 1]
        ranks = np.arange(count + 1)
        if shape == UNORDERED:
            ranks[:count] = np.argsort(np.argsort(shortfall[:count] / (rows[:count] + 1)))
        ordinary = count - bins.specials[column]
        above = (ranks >= np.arange(1, ordinary)[:, None]) & (ranks < ordinary)
        below = ~above & ((ranks < ordinary) | (ranks == count))
        sides = {UP: [above], DOWN: [below]}.get(shape, [above, below])
        choices = np.vstack([*sides, ranks == np.arange(ordinary, count + 1)[:, None]])
        inside = choices @ rows
        smaller = np.minimum(inside, ~choices @ rows)
        if not smaller.any():
            return None
        usable = np.flatnonzero(smaller >= min(self.limits.min_rows, smaller.max()))
        merit = (choices @ shortfall)[usable] / np.sqrt(smaller[usable])
        points: IntArray = choices[usable[merit.argmax()]].astype(np.int64)
        return points

    def _grown(self, card: Candidate) -> Candidate:
        while len(card.columns) < self.max_columns:
            larger = self._with_another(card)
            if larger is card:
                break
            card = larger
        return card

    def _with_another(self, card: Candidate, barred: int = -1, least: float = 0.0) -> Candidate:
        """Add the column that promises most, if the refitted card is better for it."""
        limits, draft = self.limits._replace(point=card.point), card.draft
        others = [at for at in range(len(draft.cuts)) if at not in card.columns and at != barred]
        batch = max(1, CELLS_AT_ONCE // len(draft.predictions))
        for first in range(0, len(others), batch):
            self.tick()
            refit_columns(
                self.bins, self.loss, limits, draft, np.array(others[first : first + batch]), False
            )
        worth = np.empty(limits.max_cuts + 1)
        chosen = np.array(card.columns, np.int64)
        share_cuts(draft.gains, chosen, self.required, draft.cuts.copy(), worth)
        while True:
            newcomer = best_newcomer(draft.gains, np.array(others, np.int64), worth, least)
            if newcomer < 0:
                return card
            if not any(self.are_twins(newcomer, column) for column in card.columns):
                break
            others.remove(newcomer)
        larger = self._refitted(_copied(draft), (newcomer, *card.columns), card.point, PASSES)
        return larger if larger.loss < card.loss - limits.cut_cost / 100 else card

    def _refitted(
        self, draft: Draft, columns: Sequence[int], point: float, passes: int
    ) -> Candidate:
        limits, chosen = self.limits._replace(point=point), np.array(columns, np.int64)
        worth = np.empty(limits.max_cuts + 1)
        for _ in range(passes):
            self.tick()
            share_cuts(draft.gains, chosen, self.required, draft.cuts, worth)
            if (
                abs(refit_columns(self.bins, self.loss, limits, draft, chosen, True))
                < limits.cut_cost / 2
            ):
                break
        cuts = draft.cuts[chosen].tolist()
        kept = tuple(column for column, count in zip(columns, cuts, strict=True) if count)
        loss = self.loss.value(draft.predictions) + limits.cut_cost * sum(cuts)
        loss += sum(map(self.bins.entry_costs.item, kept))
        if not point:
            self.tried[frozenset(kept)] = min(loss, self.tried.get(frozenset(kept), loss))
        return Candidate(draft, kept, loss, point)


def search_compiling(loss: Callable[[], Loss]) -> AbstractContextManager[None]:
    """On a first fit, compiles the search's longest kernel beside the block."""

    def calls() -> Calls:
        bins, limits = Bins.empty(), Limits(0, 0.0, 0.0, 0, 0.0)
        whole, line, table = bins.counts, bins.entry_costs, bins.rows
        return {
            refit_columns: (bins, loss(), limits, Draft(table, line, table, whole), whole, True),
            share_cuts: (table, whole, bins.fixed, whole, line),
            best_newcomer: (table, whole, line, 0.0),
            redundancy: (bins, line, 0, 0),
        }

    return compiling_ahead(refit_columns, calls)


def twin_test(bins: Bins, weights: FloatArray) -> Callable[[int, int], bool]:
    """Whether two columns say the same thing. Only pairs that the search meets are compared."""

    @cache
    def explains(first: int, second: int) -> bool:
        return redundancy(bins, weights, first, second) >= TWIN_REDUNDANCY

    return lambda first, second: explains(first, second) or explains(second, first)


def _copied(draft: Draft) -> Draft:
    return Draft(
        draft.effects.copy(), draft.predictions.copy(), draft.gains.copy(), draft.cuts.copy()
    )


def _loss(card: Candidate) -> float:
    return card.loss
