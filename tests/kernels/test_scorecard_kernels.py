from itertools import combinations, product

import numpy as np
import pytest

from neuronkit.kernels.additive import (
    UNORDERED,
    UP,
    VARIANCES,
    Bins,
    smooth_columns,
)
from neuronkit.kernels.bands import Limits, propose_bands, share_cuts
from neuronkit.kernels.bits import pack_rows
from neuronkit.kernels.losses import LogLoss, SquaredError


def one_column(codes, shape, specials=0, fixed=False):
    rows = np.append(np.bincount(codes), 0.0)[None]
    counts, shapes, fixed = np.array([max(codes) + 1]), np.array([shape]), np.array([fixed])
    codes = np.array([codes], np.uint8)
    return Bins(codes, counts, np.array([specials]), shapes, fixed, rows, rows * 0, np.zeros(1))


@pytest.mark.parametrize("shape", [0, UP, UNORDERED])
@pytest.mark.parametrize("seed", range(5))
def test_bands_are_the_best_of_all_groupings(shape, seed):
    random = np.random.default_rng(seed)
    moments, weights = random.normal(np.arange(7) / 2), random.uniform(0.5, 3, 7)
    terms = np.column_stack([np.append(moments, 0), np.append(weights, 0)])
    gains, proposals = np.empty(3), np.empty((3, 8))
    bins = one_column(range(7), shape)
    propose_bands(bins, 0, terms, Limits(2, 0.0, 1.0, 9, 0.0), gains, proposals)

    def gain(groups):
        effects = (np.bincount(groups, moments) / (np.bincount(groups, weights) + 1e-15))[groups]
        falls = shape == UP and (np.diff(effects) < 0).any()
        return -np.inf if falls else (effects @ moments - moments.sum() ** 2 / weights.sum()) / 2

    for cuts in (1, 2):
        if shape == UNORDERED:
            groupings = map(np.array, product(range(cuts + 1), repeat=7))
        else:
            places = (c for fewer in range(cuts) for c in combinations(range(1, 7), fewer + 1))
            groupings = (np.searchsorted(chosen, range(7), "right") for chosen in places)
        assert gains[: cuts + 1].max() == pytest.approx(max(0, *map(gain, groupings)))


@pytest.mark.parametrize(
    ("shape", "specials", "fixed", "effects"),
    [
        (UP, 2, False, [2, 2, 2, 1, 5]),
        (0, 0, True, [3, 2, 1, 1, 5]),
        (UP, 0, True, [1.75] * 4 + [5]),
    ],
)
def test_special_codes_and_fixed_bins_keep_their_own_effects(shape, specials, fixed, effects):
    terms = np.column_stack([[3, 2, 1, 1, 5, 0.0], [1, 1, 1, 1, 1, 0]])
    gains, proposals = np.empty(3), np.empty((3, 6))
    bins = one_column(range(5), shape, specials, fixed)
    propose_bands(bins, 0, terms, Limits(2, 0.0, 1.0, 9, 0.0), gains, proposals)
    assert proposals[gains.argmax(), :5] == pytest.approx(effects)


def test_cuts_are_shared_as_well_as_brute_force_can():
    random = np.random.default_rng(0)
    for _ in range(20):
        gains = np.column_stack([np.zeros(4), random.normal(1, 2, (4, 3))])
        required, cuts, worth = np.arange(4) == 2, np.zeros(4, np.int64), np.empty(6)
        share_cuts(gains, np.arange(4), required, cuts, worth)
        shares = [share for share in product(range(4), repeat=4) if sum(share) <= 5 and share[2]]
        assert tuple(cuts) == max(shares, key=lambda share: gains[range(4), share].sum())


@pytest.mark.parametrize("orderly", [0.0, 0.3, 1.0])
def test_smoothing_is_the_gaussian_posterior_mean(orderly):
    random = np.random.default_rng(0)
    codes = random.integers(0, 8, 400)
    bins, answers = one_column(codes, 0), 1.0 * (random.random(400) < 0.3 + codes / 20)
    loss = LogLoss(answers, np.ones(400))
    effects, posteriors = np.zeros((1, 9)), np.zeros((1, len(VARIANCES)))
    flat, odds = np.ones(len(VARIANCES)), np.ones(400)
    smooth_columns(
        bins, loss, np.array([orderly]), np.arange(1), 1.0, flat, posteriors, effects, odds
    )

    rows = bins.rows[0, :8]
    observed = (np.bincount(codes, answers) - rows / 2) / (rows / 4)
    ranks = (np.cumsum(rows + 0.5) - (rows + 0.5) / 2) / (rows + 0.5).sum()
    places = np.log(ranks / (1 - ranks)) / 1.7
    curve = np.outer(places, places) + np.minimum.outer(places, places) - places[0]
    shapes = [(orderly, curve), (1 - orderly, 2 * np.eye(8))]
    means, evidence = [], []
    for variance, (chance, shape) in product(VARIANCES, shapes):
        prior = variance * shape + 1e6
        covariance = prior + np.diag(4 / rows)
        solved = np.linalg.solve(covariance, observed)
        means.append(prior @ solved)
        evidence.append(
            chance * np.exp(-(observed @ solved + np.linalg.slogdet(covariance)[1]) / 2)
        )
    posterior = np.array(evidence) / sum(evidence)
    assert posteriors[0] == pytest.approx(posterior.reshape(-1, 2).sum(axis=1), abs=1e-5)
    assert effects[0, :8] == pytest.approx(posterior @ means, abs=1e-5)


@pytest.mark.parametrize("kind", [LogLoss, SquaredError])
def test_a_loss_has_the_derivatives_of_its_value(kind):
    random = np.random.default_rng(0)
    targets, weights, scores = random.random(5), random.random(5), random.normal(0, 2, 5)
    loss = kind(targets, weights)
    predict = np.exp if loss.multiplicative else np.array
    gradients, hessians = np.empty((2, 3))
    loss.derivatives(predict(scores), 2, gradients, hessians)
    for row, step in enumerate(np.eye(5)[2:] * 1e-3):
        low, middle, high = (loss.value(predict(scores + side * step)) for side in (-1, 0, 1))
        assert gradients[row] == pytest.approx((high - low) / 2e-3, abs=1e-6)
        assert hessians[row] == pytest.approx((high - 2 * middle + low) / 1e-6, abs=1e-6)


def test_rows_pack_from_the_lowest_bit():
    holds = np.isin(np.arange(70), [0, 63, 65])
    assert pack_rows(np.array([holds, holds & False])).tolist() == [[1 + 2**63, 2], [0, 0]]
