import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from neuronkit.evaluation.metrics import Sample, auc, rate, roc


@pytest.mark.parametrize(("hits", "rows"), [(0, 7), (3, 10), (80, 100), (12, 12)])
def test_rate_has_wilsons_interval(hits, rows):
    estimate = rate(np.arange(rows) < hits, Sample(np.ones(rows)))
    expected = binomtest(hits, rows).proportion_ci(method="wilson")
    assert (estimate.low, estimate.high) == pytest.approx(tuple(expected))


@pytest.mark.parametrize("seed", range(5))
def test_auc_and_roc_agree_with_scikit_learn_on_ties_and_weights(seed):
    random = np.random.default_rng(seed)
    positive, weights = random.random(200) < 0.3, random.random(200)
    scores = np.round(random.normal(positive) * 2)
    expected = roc_auc_score(positive, scores, sample_weight=weights)
    curve = roc(scores, positive, weights)
    assert auc(scores, positive, Sample(weights)).value == pytest.approx(expected)
    area = np.trapezoid(curve.true_positive_rates, curve.false_positive_rates)
    assert area == pytest.approx(expected)


def test_repeating_a_patients_rows_does_not_narrow_the_intervals():
    random = np.random.default_rng(0)
    positive = random.random(60) < 0.5
    scores, copies = random.normal(positive), np.repeat(np.arange(60), 5)
    once = auc(scores, positive, Sample(np.ones(60))), rate(positive, Sample(np.ones(60)))
    repeated = (
        auc(scores[copies], positive[copies], Sample(np.ones(300), copies)),
        rate(positive[copies], Sample(np.ones(300), copies)),
    )
    for single, grouped in zip(once, repeated, strict=True):
        assert (grouped.low, grouped.high) == pytest.approx((single.low, single.high))


def test_auc_interval_covers_the_truth_about_95_times_in_100():
    random, truth = np.random.default_rng(0), 0.7602  # Two unit normals, one apart.
    positive = np.arange(150) < 40
    estimates = [auc(random.normal(positive), positive, Sample(np.ones(150))) for _ in range(1000)]
    assert 930 <= sum(one.low <= truth <= one.high for one in estimates) <= 975


def test_a_few_groups_do_not_narrow_the_auc_interval():
    random = np.random.default_rng(0)
    for _ in range(20):
        positive = random.random(80) < 0.4
        scores, weights = random.normal(positive), np.ones(80)
        alone = auc(scores, positive, Sample(weights))
        grouped = auc(scores, positive, Sample(weights, np.arange(80) % 2))
        assert grouped.high - grouped.low >= alone.high - alone.low
