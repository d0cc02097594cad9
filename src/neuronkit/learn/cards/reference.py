"""The smooth reference model of all the columns, which a scorecard is distilled from.

It is an additive model whose shrinkage is learned by empirical Bayes (Efron, 2010). A card is
fitted to its predictions, which are far less noisy than the outcomes: this is distillation (Hinton,
Vinyals and Dean, 2015). benchmarks/card_constants.py re-derives the constants.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from neuronkit.core.arrays import FloatArray
from neuronkit.core.columns import Columns
from neuronkit.core.inputs import row_count
from neuronkit.kernels.additive import UNORDERED, VARIANCES, Bins, null_predictions, smooth_columns
from neuronkit.kernels.compiling import Calls, compiling_ahead
from neuronkit.kernels.losses import LogLoss, Loss
from neuronkit.learn.cards.binning import BinnedTable

# The step of each backfitting sweep. Short steps keep the first column from taking the credit for
# those that resemble it, but leave strong effects too small.
LEARNING_RATES = (0.3, 0.4, 0.5, 0.7, 0.9)
# A Dirichlet prior over the `VARIANCES`, in columns. More makes a column's shrinkage depend less
# on what the other columns show.
PRIOR_COUNTS = np.array([1, 2, 2, 1, 0.25, 0.05]) / 3
# A cut and a column must save these shares of the loss that all the columns explain. Higher costs
# give a shorter card that ranks less well.
CUT_COST, COLUMN_COST = 0.001, 0.0015
# What a column must save, in the same share, for each category that it would list beyond a dozen.
CATEGORY_COST, FREE_CATEGORIES = 0.002, 12
# The log likelihood that the best of a few useless columns gains by chance, beyond a cut's cost.
CHANCE_GAIN = 3.0
# The outcomes' share of a very large table's targets. More frees the card from the reference
# model's bias, and exposes it to their noise.
MOST_TRUST = 0.8
# The Fisher information at which half of that trust is given: 2,400 rows of two even classes.
HALF_TRUST_INFORMATION = 600
# The work between two looks at Ctrl-C and the progress bar.
CELLS_AT_ONCE = 20_000_000


@dataclass(frozen=True)
class ReferenceModel:
    """Call it with columns for each row's score: for two classes, its logit."""

    table: BinnedTable
    intercept: float
    effects: FloatArray
    inverse_link: Callable[[FloatArray], FloatArray] | None = None

    def __call__(self, columns: Columns) -> FloatArray:
        scores = np.full(row_count(columns), self.intercept)
        table = self.table
        for name, effects, rows in zip(table.names, self.effects, table.bins.rows, strict=True):
            # A new category, whose bin is -1, gets the column's mean effect.
            with_mean = np.append(effects, effects @ rows / rows.sum())
            scores += with_mean[table.codes_of(name, columns[name])]
        return self.inverse_link(scores) if self.inverse_link else scores


class Reference(NamedTuple):
    """The model, its `predictions` for the training rows, and the loss profiled at those."""

    model: ReferenceModel
    predictions: FloatArray
    loss: Loss

    @property
    def largeness(self) -> float:
        """From 0, for a table with little evidence, to 1."""
        return 1 / (1 + (HALF_TRUST_INFORMATION / self.loss.information()) ** 2)


class Distillation(NamedTuple):
    """What a card minimises: the loss, and a price for each cut and for each of its columns."""

    loss: Loss
    cut_cost: float
    entry_costs: FloatArray


def fit_reference(
    table: BinnedTable, loss: Loss, tick: Callable[[], None] = lambda: None, extra_sweeps: int = 0
) -> Reference:
    bins, intercept = table.bins, loss.intercept()
    n_columns, n_rows = bins.codes.shape
    predictions = null_predictions(loss, n_rows)
    effects, posteriors = np.zeros_like(bins.rows), np.zeros((n_columns, len(VARIANCES)))
    prior, batch = PRIOR_COUNTS, max(1, CELLS_AT_ONCE // n_rows)
    for rate in (*LEARNING_RATES, *[1.0] * extra_sweeps):
        for first in range(0, n_columns, batch):
            tick()
            columns = np.arange(first, min(first + batch, n_columns))
            smooth_columns(
                bins, loss, table.orderly, columns, rate, prior, posteriors, effects, predictions
            )
        prior, loss = _empirical_prior(posteriors / prior, prior), loss.profiled(predictions)
    return Reference(ReferenceModel(table.without_rows(), intercept, effects), predictions, loss)


def reference_compiling() -> AbstractContextManager[None]:
    """On a first fit, compiles the kernel of a two-class reference model beside the block."""

    def calls() -> Calls:
        bins = Bins.empty()
        line, table = bins.entry_costs, bins.rows
        loss = LogLoss(line, line)
        return {smooth_columns: (bins, loss, line, bins.counts, 0.0, line, table, table, line)}

    return compiling_ahead(smooth_columns, calls)


def _empirical_prior(likelihoods: FloatArray, prior: FloatArray) -> FloatArray:
    """Expectation-maximisation: if most columns are noise, the next is likely to be, too.

    It takes more rounds to find the few real columns of a wide table.
    """
    for _ in range(1 + min(len(likelihoods) // 20, 50)):
        shares = likelihoods * prior
        prior = PRIOR_COUNTS + (shares / shares.sum(axis=1, keepdims=True)).sum(axis=0)
    return prior


def distil(table: BinnedTable, reference: Reference, cut_cost_factor: float = 1.0) -> Distillation:
    """The loss against the reference model, with a large table's outcomes mixed back in.

    Their noise raises the costs by what chance would gain from a cut, or from grouping categories.
    """
    bins, predictions = table.bins, reference.predictions
    trust = MOST_TRUST * reference.largeness
    soft = reference.loss.distilled(predictions, 0.0)
    null = null_predictions(soft, len(predictions))
    explained = max(1.0, soft.value(null) - soft.value(predictions))
    categories = np.where(bins.shapes == UNORDERED, bins.counts, 0)
    shares = COLUMN_COST + CATEGORY_COST * np.maximum(categories - FREE_CATEGORIES, 0)
    return Distillation(
        reference.loss.distilled(predictions, trust),
        cut_cost=max(cut_cost_factor * CUT_COST * explained, trust**2),
        entry_costs=shares * explained + trust**2 * (CHANCE_GAIN + categories / 2),
    )
