"""Concordance and weighted kappa, against pairs counted one by one, peers and the jackknife."""

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score, roc_auc_score
from statsmodels.stats.inter_rater import cohens_kappa

from neuronkit.evaluation.grades import concordance, weighted_kappa
from neuronkit.evaluation.metrics import Sample

RANDOM = np.random.default_rng(0)
GRADES = RANDOM.integers(4, size=150)
SCORES = GRADES + RANDOM.integers(-2, 3, 150)
WEIGHTS = RANDOM.random(150) + 0.1


def by_pairs(weights):
    pairs = np.outer(weights, weights) * (GRADES[:, None] > GRADES)
    return (pairs * (1 + np.sign(SCORES[:, None] - SCORES)) / 2).sum() / pairs.sum()


def test_concordance_and_its_influence_are_those_of_the_pairs():
    found = concordance(SCORES, GRADES, Sample(WEIGHTS))
    assert found.value == pytest.approx(by_pairs(WEIGHTS))
    nudged = [by_pairs(WEIGHTS * (1 + 1e-6 * row)) for row in np.eye(150)]
    assert found.influence == pytest.approx((np.array(nudged) - found.value) / 1e-6, abs=1e-7)


def test_concordance_of_two_grades_is_the_auc():
    found = concordance(SCORES, GRADES // 2, Sample(WEIGHTS)).value
    assert found == pytest.approx(roc_auc_score(GRADES // 2, SCORES, sample_weight=WEIGHTS))


def test_each_fold_has_its_own_scale():
    folds, sample = np.arange(150) % 3, Sample(WEIGHTS)
    shifted = concordance(SCORES + 100 * folds, GRADES, sample, folds)
    assert shifted.value == pytest.approx(concordance(SCORES, GRADES, sample, folds).value)
    assert concordance(SCORES, folds, sample, folds) is None


def test_weighted_kappa_and_its_variance_are_the_peers():
    said, ones = SCORES.clip(1, 3), np.ones(150)
    expected = cohen_kappa_score(GRADES, said, weights="quadratic", sample_weight=WEIGHTS)
    assert weighted_kappa(GRADES, said, WEIGHTS).value == pytest.approx(expected)
    peer = cohens_kappa(np.bincount(4 * GRADES + said).reshape(4, 4), wt="quadratic")
    variance = Sample(ones).variance(weighted_kappa(GRADES, said, ones).influence)
    assert variance == pytest.approx(peer.var_kappa)
