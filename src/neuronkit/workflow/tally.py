"""Adding up a model's answers over any number of batches, in memory that does not grow."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from neuronkit.core.arrays import BoolArray, IntArray
from neuronkit.explain.predictions import Classified, Errors

_ROWS_BEFORE_CONDENSING = 400_000
# Random sets of whole groups are as independent as the groups, so they give the same variance.
_GROUP_SETS, _SCORES_PER_SET, _SCORE_BITS_DROPPED = 256, 1000, 47


def tally(parts: Iterable[Classified | Errors], n_classes: int) -> Classified | Errors:
    """Groups may be any hashes that agree from batch to batch."""
    kept: list[Classified] = []
    errors, waiting, merged = Errors(), 0, False
    for part in parts:
        if isinstance(part, Errors):
            errors += part
            continue
        kept.append(part)
        waiting += part.rows
        if waiting > _ROWS_BEFORE_CONDENSING:
            kept, waiting, merged = [_condensed(Classified.joined(kept), n_classes)], 0, True
    if not n_classes:
        return errors
    found = Classified.joined(kept)
    if found.sample.groups is None:
        return found
    if merged:
        return _condensed(found, n_classes)
    return _in_groups(found, np.unique(found.sample.groups, return_inverse=True)[1])


def _condensed(found: Classified, n_classes: int) -> Classified:
    if found.sample.groups is None:
        return found.condensed(n_classes)
    if len(np.unique(found.scores)) > _SCORES_PER_SET:
        coarse = found.scores.view(np.int64) >> _SCORE_BITS_DROPPED << _SCORE_BITS_DROPPED
        found = replace(found, scores=coarse.view(np.float64))
    sets = found.sample.groups % _GROUP_SETS  # type: ignore[operator]
    parts = []
    for number in np.unique(sets):
        part = _only(found, sets == number).condensed(n_classes)
        parts.append(_in_groups(part, np.full(len(part.truth), number)))
    return replace(Classified.joined(parts), rows=found.rows, unanswered=found.unanswered)


def _only(found: Classified, rows: BoolArray) -> Classified:
    return replace(
        found,
        truth=found.truth[rows],
        predicted=found.predicted[rows],
        scores=found.scores[rows],
        risks=None if found.risks is None else found.risks[rows],
        sample=found.sample[rows],
    )


def _in_groups(found: Classified, groups: IntArray) -> Classified:
    return replace(found, sample=replace(found.sample, groups=groups))
