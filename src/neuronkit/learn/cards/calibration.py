"""The risk at each total of a card."""

import math
from dataclasses import replace

import numpy as np

from neuronkit.core.arrays import BoolArray, FloatArray, IntArray
from neuronkit.core.card import Card
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.forward import run_columns
from neuronkit.core.naming import listed
from neuronkit.core.network import Network
from neuronkit.data.dataset import Dataset
from neuronkit.data.targets import model_target

# No table shows that an outcome is impossible or certain.
_LARGEST_LOGIT = math.log(1e6)


def calibrate(network: Network, examples: Dataset) -> Network:
    """The card with a risk for every total that it can reach. Its threshold stays as it is.

    Parameters
    ----------
    network : Network
        A scorecard or a checklist, which may be typed or edited.
    examples : Dataset
        Rows with the card's columns and known answers.

    Examples
    --------
    >>> from neuronkit import card
    >>> from neuronkit.data.targets import ClassTarget
    >>> typed = card({"age": {">= 60": 1}}, threshold=1)
    >>> ages, ill = np.repeat([50.0, 70.0], 100), np.repeat([1, 0, 1, 0], [10, 90, 40, 60])
    >>> risks = calibrate(typed, Dataset({"age": ages}, ill, ClassTarget(("no", "yes")))).risks
    >>> np.round(risks.risks, 1).tolist()
    [0.1, 0.4]
    """
    require_card(network)
    dataset = answers_for(network, examples)
    outcome = run_columns(network, dataset.columns())
    counts = np.where(
        outcome.answered, 1.0 if dataset.observations is None else dataset.observations, 0.0
    )
    return with_fitted_risks(network, outcome.sums[:, 0], dataset.answers, counts)


def answers_for(network: Network, examples: Dataset) -> Dataset:
    """The examples with the card's positive class as theirs."""
    if network.readout.positive is None:
        return examples
    dataset, target = examples.of_two_classes("a card"), model_target(network)
    swapped = dataset.labels == target.labels[::-1]
    return replace(
        dataset, answers=1 - dataset.answers if swapped else dataset.answers, target=target
    )


def require_card(network: Network) -> Card:
    if network.card is None:
        raise NeuronkitError("Only a scorecard or a checklist has risks to calibrate.")
    return network.card


def with_fitted_risks(
    network: Network, scored: FloatArray, answers: IntArray, counts: FloatArray
) -> Network:
    """`scored` has each row's total, and `counts` the observations that it is worth."""
    card = require_card(network)
    totals, rising = card.totals, slice(None, None, card.direction)
    positives, negatives = rows_by_total(totals, scored, answers, counts)
    if not (positives.any() and negatives.any()):
        labels = listed(model_target(network).labels)
        raise NeuronkitError(f"Fitting risks needs rows of both {labels}.")
    risks = fit_risks(card.direction * totals[rising], positives[rising], negatives[rising])
    if scale := network.readout.scale:
        network = replace(network, readout=network.readout.but(scale=scale.but(recalibrated=True)))
    return network.with_risks(totals, risks[rising])


def answered_counts(
    answered: BoolArray, answers: IntArray | FloatArray, counts: FloatArray | None
) -> FloatArray:
    """Rows that got no answer count for nothing, unless they are the whole of a class."""
    kept = answers[answered]
    counted = answered | (kept.all() or not kept.any())
    return np.where(counted, 1.0 if counts is None else counts, 0.0)


def trend(
    x: FloatArray | IntArray, y: FloatArray, counts: FloatArray, at: FloatArray
) -> FloatArray:
    """The least-squares line of `y` on `x`, read `at` other values."""
    mean_x, mean_y = (np.average(one, weights=counts) for one in (x, y))
    slope = (counts * (x - mean_x) * y).sum() / ((counts * (x - mean_x) ** 2).sum() or 1)
    return np.asarray(mean_y + slope * (at - mean_x))


def rows_by_total(
    totals: FloatArray,
    scored: IntArray | FloatArray,
    answers: IntArray | FloatArray,
    counts: FloatArray,
) -> tuple[FloatArray, FloatArray]:
    """The positive and the negative rows at each of `totals`. An answer may be a probability."""
    places = nearest_totals(totals, scored)
    positives, negatives = (
        np.bincount(places, counts * share, len(totals)).astype(np.float64)
        for share in (answers, 1 - answers)
    )
    return positives, negatives


def nearest_totals(totals: FloatArray, scored: IntArray | FloatArray) -> IntArray:
    """Whole scores, which start at 0, are looked up: that is far quicker than a search per row."""
    between = (totals[1:] + totals[:-1]) / 2
    if scored.dtype.kind == "f":
        return between.searchsorted(scored)
    return between.searchsorted(np.arange(scored.max() + 1)).take(np.asarray(scored, np.intp))


def fit_risks(totals: FloatArray, positives: FloatArray, negatives: FloatArray) -> FloatArray:
    """A rising logistic curve, bent towards the observed rates as far as they show it is wrong."""
    lowest_positive, highest_negative = totals[positives > 0][0], totals[negatives > 0][-1]
    if lowest_positive > highest_negative:
        # No curve fits best, so take even odds mid-gap and Laplace's rule at the gap's edges.
        edge = math.log(min(positives.sum(), negatives.sum()) + 1)
        across = (totals - highest_negative) / (lowest_positive - highest_negative)
        return _risks(edge * (2 * across - 1))
    curve = _platt_scaling(totals, positives, negatives)
    rows = positives + negatives
    # The misfit beyond chance gives the beta-binomial estimate of how many rows the curve is worth.
    expected = rows * curve
    misfit = ((positives - expected) ** 2 / (expected * (1 - curve) + 1)).sum()
    seen = np.count_nonzero(rows)
    excess = misfit - seen - 2 * math.sqrt(2 * seen)
    if excess <= 0:
        return curve
    worth = max(rows.sum() / excess, 2.0)
    bent = isotonic_fit((positives + worth * curve) / (rows + worth), rows + worth)
    # A trace of the curve keeps a higher total ahead of a lower one with the same rate.
    return bent + 1e-3 * (curve - bent)


def _platt_scaling(totals: FloatArray, positives: FloatArray, negatives: FloatArray) -> FloatArray:
    """Platt (1999), whose softened answers keep the slope finite. It is flat, never falling."""
    n_positive, n_negative, rows = positives.sum(), negatives.sum(), positives + negatives
    softened = positives * ((n_positive + 1) / (n_positive + 2)) + negatives / (n_negative + 2)
    centred = totals - totals @ rows / rows.sum()
    rate = softened.sum() / rows.sum()
    logits = np.full(len(totals), math.log(rate / (1 - rate)))
    if centred @ softened <= 1e-9:
        return _risks(logits)
    for _ in range(100):
        risks = _risks(logits)
        errors, hessians = softened - rows * risks, rows * risks * (1 - risks)
        shifted = centred - centred @ hessians / hessians.sum()
        step = errors.sum() / hessians.sum() + shifted * (
            errors @ shifted / (hessians @ shifted**2)
        )
        size = np.abs(step[rows > 0]).max()
        logits += step / max(1.0, size / 3)
        if size < 1e-3:
            break
    return _risks(logits)


def _risks(logits: FloatArray) -> FloatArray:
    """Extremes are squeezed, not clipped, so that they keep their order."""
    beyond = np.maximum(np.abs(logits) - _LARGEST_LOGIT, 0)
    squeezed = logits - np.copysign(beyond * beyond / (1 + beyond), logits)
    risks: FloatArray = 1 / (1 + np.exp(-squeezed))
    return risks


def isotonic_fit(rates: FloatArray, rows: FloatArray) -> FloatArray:
    """Pool adjacent violators (Ayer and others, 1955).

    SciPy has this, but takes longer to import than a card takes to learn.
    """
    pools: list[tuple[float, float, int]] = []
    for rate, weight in zip(rates.tolist(), rows.tolist(), strict=True):
        length = 1
        while pools and pools[-1][0] > rate:
            last_rate, last_weight, last_length = pools.pop()
            rate = (rate * weight + last_rate * last_weight) / (weight + last_weight)
            weight, length = weight + last_weight, length + last_length
        pools.append((rate, weight, length))
    return np.repeat([rate for rate, _, _ in pools], [length for _, _, length in pools])
