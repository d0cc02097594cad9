"""Cox's loss and the measures of time to event, against scikit-survival, statsmodels and loops."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from sksurv import metrics as peer
from sksurv.util import Surv
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import SurvfuncRight

from neuronkit.data.targets import ClassTarget, EventTarget
from neuronkit.evaluation.metrics import Sample
from neuronkit.evaluation.predictions import Predictions
from neuronkit.evaluation.survival import SurvivalResults, concordance, kaplan_meier
from neuronkit.kernels.risk_sets import CoxLoss
from neuronkit.learn.cards.time_to_event import hazard_ratios

HORIZONS = (3.0, 8.0)
TARGET = EventTarget(ClassTarget((0, 1)), "time", "", HORIZONS)


def cohort(size=300, seed=0, tied=False):
    """Whole scores, times, event flags, and those two as signed answers."""
    random = np.random.default_rng(seed)
    scores = random.integers(0, 8, size).astype(float)
    ends, exits = random.exponential(30 * np.exp(-0.4 * scores)), random.uniform(0, 20, size)
    times = np.ceil(np.minimum(ends, exits)) if tied else np.minimum(ends, exits)
    return scores, times, ends < exits, np.where(ends < exits, times, -times)


def true_risks(scores, horizon):
    return 1 - np.exp(-horizon / 30 * np.exp(0.4 * scores))


def predictions(scores, answers, sample=None):
    values = {str(horizon): true_risks(scores, horizon) for horizon in HORIZONS}
    sample, answered = sample or Sample(np.ones(len(scores))), np.ones(len(scores), bool)
    return Predictions(answers, answered, sample, scores, values=values, horizons=HORIZONS)


def results(*arguments):
    return SurvivalResults.of(predictions(*arguments), TARGET, 0)


def figures(found):
    names = "observed", "auc", "observed_over_expected", "calibration_slope", "brier"
    own = [getattr(one, name) for one in found.horizons for name in names]
    return np.array([[*vars(one).values()] for one in (found.harrell_c, found.uno_c, *own)])


@pytest.mark.parametrize("tied", [False, True])
def test_the_loss_is_coxs_partial_likelihood(tied):
    scores, times, events, answers = cohort(tied=tied)
    model, loss = PHReg(times, scores[:, None], events), CoxLoss.of(answers, np.ones(300))
    gaps = []
    for slope in (0.0, 0.2, 0.7):
        ratios, (gradients, hessians) = np.exp(slope * scores), np.empty((2, 300))
        own = loss.profiled(ratios)
        own.derivatives(ratios, 0, gradients, hessians)
        assert gradients @ scores == pytest.approx(-model.score(np.array([slope]))[0])
        # The value leaves out the baseline's own term, which no search can change.
        steps = np.unique(np.append(0, own.exposures))
        baseline = np.log(np.diff(steps)[steps.searchsorted(own.exposures[events]) - 1]).sum()
        gaps.append(own.value(ratios) - baseline + model.loglike(np.array([slope])))
    assert gaps == pytest.approx([gaps[0]] * 3)
    fitted = np.polyfit(scores, np.log(hazard_ratios(loss, scores)), 1)[0]
    assert fitted == pytest.approx(model.fit().params[0], abs=1e-4)


def test_the_measures_are_scikit_survivals():
    scores, times, events, answers = cohort()
    found, y = results(scores, answers), Surv.from_arrays(events, times)
    assert found.uno_c.value == pytest.approx(peer.concordance_index_ipcw(y, y, scores, 8.0)[0])
    areas = peer.cumulative_dynamic_auc(y, y, scores, HORIZONS)[0]
    assert [one.auc.value for one in found.horizons] == pytest.approx(areas)
    free = np.column_stack([1 - true_risks(scores, horizon) for horizon in HORIZONS])
    briers = peer.brier_score(y, y, free, HORIZONS)[1]
    assert [one.brier.value for one in found.horizons] == pytest.approx(briers)


@pytest.mark.parametrize("tied", [False, True])
def test_harrells_c_and_kaplan_meier_are_the_peers(tied):
    scores, times, events, answers = cohort(tied=tied)
    expected = peer.concordance_index_censored(events, times, scores)[0]
    assert results(scores, answers).harrell_c.value == pytest.approx(expected)
    curve, risk = SurvfuncRight(times, events), kaplan_meier(answers, np.ones(300), 8.0)
    at = curve.surv_times.searchsorted(8.0, "right") - 1
    assert 1 - risk.value == pytest.approx(curve.surv_prob[at])
    assert np.linalg.norm(risk.influence) == pytest.approx(curve.surv_prob_se[at])
    own = SurvivalResults.curve(predictions(scores, answers))
    shares = np.append(1, curve.surv_prob)[curve.surv_times.searchsorted(own.times, "right")]
    assert [one.value for one in own.free] == pytest.approx(shares)
    last = results(scores, answers).horizons[-1].observed
    assert [own.free[-1].low, own.free[-1].high] == pytest.approx([1 - last.high, 1 - last.low])
    assert own.at_risk == tuple((times >= tick).sum() for tick in (0, 2, 4, 6, 8))


def test_weighted_pairs_in_folds_agree_with_a_loop():
    scores, times, events, answers = cohort(60, tied=True)
    weights, folds = np.random.default_rng(1).random(60), np.arange(60) % 3

    def looped(weights):
        right = pairs = 0
        for i, j in itertools.permutations(range(60), 2):
            first = times[i] < times[j] or (times[i] == times[j] and not events[j])
            if events[i] and first and folds[i] == folds[j]:
                pair = weights[i] * weights[j] / sizes[folds[i]]
                right, pairs = right + pair * (np.sign(scores[i] - scores[j]) + 1) / 2, pairs + pair
        return right / pairs

    sizes, found = np.bincount(folds, weights), concordance(scores, answers, Sample(weights), folds)
    assert found.value == pytest.approx(looped(weights))
    for row in range(5):
        nudged = looped(weights * (1 + 1e-6 * (np.arange(60) == row)))
        assert found.influence[row] == pytest.approx((nudged - found.value) / 1e-6, abs=1e-7)


def test_a_tally_gives_the_figures_of_its_rows():
    scores, *_, answers = cohort(tied=True)
    tally = predictions(scores, answers).condensed(1000)
    assert len(tally) < 200
    counted = SurvivalResults.of(tally, TARGET, 0)
    assert figures(counted) == pytest.approx(figures(results(scores, answers)))


def test_pooled_times_keep_their_side_of_each_horizon():
    scores, *_, answers = cohort(5000)
    answers = np.where(abs(answers) > 8, -8.0, answers)
    found = predictions(scores, answers)
    exact, pooled = (SurvivalResults.of(one, TARGET, 0) for one in (found, found.condensed(100)))
    assert len(found.condensed(100)) < 1000
    assert pooled.events == exact.events
    assert [one.followed for one in pooled.horizons] == [one.followed for one in exact.horizons]
    assert figures(pooled) == pytest.approx(figures(exact), abs=0.005)


def test_the_intervals_cover_the_truth():
    scores, *_, answers = cohort(100_000, seed=1000)
    truth = figures(results(scores, answers))[:, 0]
    runs = np.array([figures(results(*cohort(400, seed)[::3])) for seed in range(150)])
    coverage = ((runs[:, :, 1] <= truth) & (truth <= runs[:, :, 2])).mean(axis=0)
    assert coverage.min() > 0.9
    assert coverage.mean() < 0.98


def test_copies_of_a_row_in_one_group_add_no_certainty():
    scores, *_, answers = cohort()
    once = results(scores, answers)
    sample = replace(Sample(np.ones(900)), groups=np.arange(900) // 3)
    thrice = results(scores.repeat(3), answers.repeat(3), sample)
    assert figures(thrice) == pytest.approx(figures(once), abs=1e-3)
