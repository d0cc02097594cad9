from dataclasses import astuple

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit
from scipy.stats import binomtest, ks_2samp
from sklearn.metrics import brier_score_loss, roc_auc_score

from neuronkit.evaluation import metrics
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


@pytest.fixture
def cohort():
    """Risks that are too extreme and too high, for 150 people seen four times each."""
    random = np.random.default_rng(1)
    who = np.repeat(np.arange(150), 4)
    logits = (random.normal(size=150)[who] + random.normal(size=600) / 3).round(1)
    positive = logits - 1 + random.logistic(size=150)[who] > 0
    return 1 / (1 + np.exp(-1.5 * logits)), positive, who, random.uniform(0.5, 3, 600)


@pytest.mark.filterwarnings("ignore:cov_type not fully supported")
@pytest.mark.parametrize("design", ["plain", "weights", "groups"])
def test_calibration_agrees_with_statsmodels(cohort, design):
    risks, positive, who, weights = cohort
    weights = weights if design == "weights" else np.ones(600)
    sample, errors = Sample(weights), {"cov_type": "HC0"}
    if design == "groups":
        sample = Sample(weights, who)
        errors = {"cov_type": "cluster", "cov_kwds": {"groups": who, "use_correction": False}}
    logits, ones, y = np.log(risks / (1 - risks)), np.ones(600), positive * 1.0
    binomial = {"family": sm.families.Binomial(), "var_weights": weights}
    poisson = {"family": sm.families.Poisson(), "var_weights": weights}

    def ends(model):
        fit = model.fit(tol=1e-12, **errors)
        return np.array([fit.params[-1], *fit.conf_int()[-1]])

    for statistic, expected in {
        metrics.calibration_slope: ends(sm.GLM(y, sm.add_constant(logits), **binomial)),
        metrics.calibration_intercept: ends(sm.GLM(y, ones, offset=logits, **binomial)),
        metrics.observed_over_expected: np.exp(ends(sm.GLM(y, ones, exposure=risks, **poisson))),
        metrics.brier: np.exp(ends(sm.GLM((risks - y) ** 2, ones, **poisson))),
    }.items():
        assert astuple(statistic(risks, positive, sample)) == pytest.approx(expected, rel=1e-5)
    brier = brier_score_loss(positive, risks, sample_weight=weights)
    assert metrics.brier(risks, positive, sample).value == pytest.approx(brier)


def test_calibration_converges_from_far_off_and_knows_when_it_cannot(cohort):
    risks, positive, _, _ = cohort
    sample, tiny = Sample(np.ones(600)), risks / 1e5
    shift = metrics.calibration_intercept(tiny, positive, sample).value
    assert expit(np.log(tiny / (1 - tiny)) + shift).mean() == pytest.approx(positive.mean())
    assert metrics.calibration_slope(risks, risks > 0.5, sample) is None
    assert metrics.calibration_slope(np.full(600, 0.3), positive, sample) is None
    assert metrics.calibration_intercept(risks, risks > 1, sample) is None


@pytest.mark.parametrize("sign", [1, -1])
def test_ks_is_scipys(cohort, sign):
    risks, positive, _, _ = cohort
    found = metrics.kolmogorov_smirnov(sign * risks, positive, Sample(np.ones(600)))
    assert found.value == pytest.approx(ks_2samp(risks[positive], risks[~positive]).statistic)


def test_the_ks_interval_covers_the_truth():
    random, truth = np.random.default_rng(0), 0.3829  # Two unit normals, one apart.
    positive, sample = np.arange(1000) < 300, Sample(np.ones(1000))
    found = [
        metrics.kolmogorov_smirnov(random.normal(positive), positive, sample) for _ in range(400)
    ]
    assert 0.9 <= np.mean([one.low <= truth <= one.high for one in found]) <= 0.98


def test_a_tally_gives_the_figures_of_its_rows(cohort):
    risks, positive, _, weights = cohort
    counts = weights.round()
    rows = np.repeat(np.arange(600), counts.astype(int))
    for statistic in (
        auc,
        metrics.kolmogorov_smirnov,
        metrics.calibration_slope,
        metrics.calibration_intercept,
        metrics.observed_over_expected,
        metrics.brier,
    ):
        tallied = statistic(risks, positive, Sample(counts, counts=counts))
        spelled_out = statistic(risks[rows], positive[rows], Sample(np.ones(len(rows))))
        assert astuple(tallied) == pytest.approx(astuple(spelled_out))
