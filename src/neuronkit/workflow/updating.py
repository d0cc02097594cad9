"""Fitting a card's risks, or its points too, to another table."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from neuronkit.core.docstrings import composed
from neuronkit.core.errors import NeuronkitError, setting
from neuronkit.core.network import Network
from neuronkit.data.dataset import Weighting
from neuronkit.data.follow_up import Horizons, as_followed, require_horizons
from neuronkit.data.preparing import prepare_for
from neuronkit.data.targets import EventTarget, Target
from neuronkit.evaluation.predictions import Predictions
from neuronkit.evaluation.results import (
    Results,
    direction,
    predictions_of,
    results_of,
    results_type,
)
from neuronkit.tables.reading import ReadOptions
from neuronkit.tables.table import join_tables
from neuronkit.workflow.evaluating import Evaluation, Measuring, Model, evaluate, opened
from neuronkit.workflow.fit_result import REWEIGHTED
from neuronkit.workflow.previewing import Batches


@composed(evaluate)
def recalibrate(
    model: Model,
    table: Any,
    target: str | None = None,
    row_weight: str | None = None,
    group: str | None = None,
    weighting: Weighting | None = None,
    *,
    time: str | None = None,
    horizons: Horizons = None,
    by: str | Sequence[str] = (),
    against: Model | None = None,
    reading: ReadOptions | None = None,
) -> tuple[Network, Evaluation]:
    """Fit a card's risks to a table, keeping its points and its threshold.

    Parameters
    ----------
    model, table, target, row_weight, group, weighting, time, by, against, reading
        As for `evaluate`.
    horizons : list of float, optional
        For a card of time to event: the times to give the risk by, in place of its own.

    Returns
    -------
    Network, Evaluation
        The new card, and its results on this table. Those of the old one are in `before`.

    Examples
    --------
    >>> from neuronkit import card
    >>> typed = card({"age": {">= 60": 1}}, threshold=1, target="ill", labels=(0, 1))
    >>> table = {"age": [40] * 50 + [70] * 50, "ill": [0] * 45 + [1] * 5 + [0, 1] * 25}
    >>> [round(risk, 1) for risk in recalibrate(typed, table)[0].risks.risks]
    [0.1, 0.5]
    """
    from neuronkit.learn.cards.calibration import require_card
    from neuronkit.learn.cards.outcomes import outcome_type

    card = as_followed(opened(model), target, time, horizons)
    require_card(card)
    measuring = Measuring(card, target, against)
    if against is not None and not results_type(measuring.target).compares_totals:
        raise NeuronkitError(
            f"{setting('against')} would compare the estimates that {setting('recalibrate', True)} "
            "replaces. Recalibrate first, and then evaluate the new card against the other."
        )
    with Batches.of(table, reading) as batches:
        measuring.read(batches, measuring.preview(batches, row_weight, group, weighting, by))
    everyone = measuring.collector.predictions()
    before, found = _before(card, everyone, measuring.target), everyone.usable()
    counts = found.sample.weights
    if measuring.roles.weighting != "counts":
        counts = counts * (replace(found.sample, groups=None).independent_rows / counts.sum())
    scored = found.scores * direction(card)
    card = outcome_type(measuring.target).recalibrated(card, scored, found.truth, counts)
    if labels := card.readout.labels:
        by_class = np.bincount(everyone.truth, everyone.sample.weights, len(labels))
        shares = tuple((by_class / by_class.sum()).tolist())
        card = replace(card, readout=card.readout.but(shares=shares))
    evaluation = measuring.evaluation(card)
    if not card.readout.training or card.readout.training.fitted_to != card.fingerprint():
        card = measuring.collector.census.with_shares(card)
    return card, _updated(evaluation, card, before, card.readout.foretells)


@composed(recalibrate)
def refit(
    model: Model,
    table: Any,
    target: str | None = None,
    row_weight: str | None = None,
    group: str | None = None,
    weighting: Weighting | None = None,
    *,
    time: str | None = None,
    horizons: Horizons = None,
    by: str | Sequence[str] = (),
    against: Model | None = None,
    reading: ReadOptions | None = None,
    max_points: int | None = None,
    pdo: float | None = None,
    base_score: float | None = None,
    base_odds: float | None = None,
    **decision: float,
) -> tuple[Network, Evaluation]:
    """Learn new points, risks and a threshold for a scorecard's lines. The table is read whole.

    Parameters
    ----------
    model, table, target, row_weight, group, weighting, time, horizons, by, against, reading
        As for `recalibrate`.
    max_points : int, optional
        The most points for one line. By default, as on a learned card of its kind.
    pdo, base_score, base_odds : float, optional
        A lender's scale, as in `ScorecardClassifier`. By default a scaled card keeps its own.
    **decision
        The costs, minimums and `prevalence` that `ScorecardClassifier` takes.

    Returns
    -------
    Network, Evaluation
        The new card, and its results on this table, with the held-out AUC in a warning. Those of
        the old card are in `before`.

    Examples
    --------
    >>> from neuronkit import card
    >>> guess = card({"age": {"< 60": 1}}, threshold=1, target="ill", labels=(0, 1))
    >>> table = {"age": [40] * 50 + [70] * 50, "ill": [0] * 45 + [1] * 45 + [0] * 10}
    >>> refit(guess, table)[0].predict({"age": 70})
    1
    """
    from neuronkit.evaluation.validation import cross_validate
    from neuronkit.learn.cards.decision import DecisionRule
    from neuronkit.learn.cards.refitting import RefitLearner, RefitSettings, refittable_items
    from neuronkit.learn.cards.scaling import Scaling

    card = as_followed(opened(model), target, time, horizons)
    refittable_items(card)
    scaling = Scaling(pdo, base_score, base_odds)
    learner = RefitLearner(RefitSettings(card, max_points, DecisionRule(**decision), scaling))
    parts = list(Batches.of(table, reading))
    whole, old = join_tables(parts[0].name, parts), Measuring(card, target, None)
    settled, goal = old.preview(Batches([whole]), row_weight, group, weighting, by), old.target
    dataset, _ = prepare_for(card, whole, goal, settled.roles)
    if isinstance(goal, EventTarget):
        require_horizons(dataset.answers, goal.horizons, goal.name)
    before = _before(card, predictions_of(card, learner.in_population(dataset)), goal)
    fit = learner.learn(dataset)
    measuring = Measuring(fit.network, target, against)
    measuring.read([whole], settled, learner.in_population)
    card = measuring.collector.census.with_shares(fit.network)
    evaluation, validation = measuring.evaluation(fit.network), cross_validate(learner, dataset, 0)
    if held_out := validation.held_out:
        fairly = (
            f" With the points learned again in each fold, the held-out {held_out.headline} is "
            f"{held_out.headline_text or 'undefined'}"
        )
        old_figure = before and before.headline_text
        fairly += f"; the card as it was has {old_figure}." if old_figure else "."
    else:
        fairly = f" Validation was skipped: {validation.not_validated}."
    changed = f"points{', threshold' if card.readout.labels else ''} and {card.readout.foretells}"
    evaluation = replace(
        evaluation,
        warnings=(*evaluation.warnings, *learner.cautions(dataset, card)),
        notes=(
            *evaluation.notes,
            *fit.notes,
            *([REWEIGHTED] if learner.decision.prevalence else []),
        ),
    )
    return card, _updated(evaluation, card, before, changed, fairly)


def _updated(
    found: Evaluation, card: Network, before: Results | None, fitted: str, fairly: str = ""
) -> Evaluation:
    warnings = (
        *found.warnings,
        f"The {fitted} were fitted to these rows, which flatter them.{fairly}",
    )
    return replace(found, network=card, before=before, updated=fitted, warnings=warnings)


def _before(card: Network, found: Predictions, target: Target) -> Results | None:
    """None for a card with neither labels nor a table. No rows at all is an error."""
    foretells = card.readout.labels or card.table or not len(found.usable())
    return results_of(found, target) if foretells else None
