from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from neuronkit.core.columns import NumberColumn
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.features import Band
from neuronkit.core.inputs import Inputs
from neuronkit.core.layers import Layer
from neuronkit.core.network import Network
from neuronkit.core.readout import Label
from neuronkit.data.dataset import Dataset
from neuronkit.data.targets import ClassTarget
from neuronkit.kernels.cuts import round_cut
from neuronkit.learn.cards.binning import candidate_cuts
from neuronkit.learn.cards.calibration import calibrate, fit_risks
from neuronkit.learn.cards.controls import Controls
from neuronkit.learn.cards.decision import DecisionRule
from neuronkit.tables.meanings import numbered_order, range_order

finite = st.floats(allow_nan=False, allow_infinity=False)
tallies = st.lists(st.tuples(st.integers(0, 5000), st.integers(0, 5000)), min_size=1, max_size=30)


@pytest.mark.parametrize(
    ("low", "high", "cut"),
    [
        (0, 1, 1),
        (3, 4, 4),
        (3, 10, 5),
        (120, 260, 200),
        (0.7, 0.8, 0.8),
        (-3, 8, 0),
        (-0.38, -0.21, -0.3),
    ],
)
def test_round_cuts(low, high, cut):
    assert round_cut(float(low), float(high)) == cut


@given(st.lists(finite | st.just(np.nan), min_size=1, max_size=60), st.integers(1, 12))
def test_cuts_rise_and_have_rows_on_both_sides(values, count):
    values = np.array(values)
    cuts = candidate_cuts(values, count)
    below = [np.count_nonzero(values < cut) for cut in cuts]
    assert len(cuts) <= count
    assert (np.diff([0, *below, np.count_nonzero(~np.isnan(values))]) > 0).all() or not len(cuts)


@pytest.mark.parametrize("code", [-999, 99999999, 1e308, -1e308])
def test_a_cut_across_a_huge_gap_stays_near_the_other_values(code):
    cuts = candidate_cuts(np.append(np.arange(100.0, 200), [code] * 30), 20)
    assert 50 <= cuts[0] < cuts[-1] <= 250


def test_cuts_are_short_decimals_near_the_quantiles():
    values = np.random.default_rng(0).lognormal(size=5000)
    cuts = candidate_cuts(values, 9).tolist()
    assert all(len(Decimal(repr(cut)).normalize().as_tuple().digits) <= 2 for cut in cuts)
    shares = [(values < cut).mean() for cut in cuts]
    assert shares == pytest.approx(np.arange(1, 10) / 10, abs=0.051)


@pytest.mark.parametrize(
    ("names", "order"),
    [
        (["10-14", "5-9", "0-4"], [2, 1, 0]),
        (["Greater than 45", "25 - 45", "Less than 25"], [2, 1, 0]),
        (["$5,000 to $9,999", "$10,000+", "$0 to $4,999"], [2, 0, 1]),
        (["(0, 5]", "(-10, -5]", "(-5, 0]"], [1, 2, 0]),
        (["1", "2", "3"], None),
        (["A11", "A12", "A14"], None),
        (["1-5", "3-9"], None),
        (["0-4", "5-9", "unknown"], None),
    ],
)
def test_ranges_are_recognised(names, order):
    assert range_order(names) == order


@pytest.mark.parametrize(
    ("names", "order"),
    [
        (["grade 10", "grade 2", "grade 1"], [2, 1, 0]),
        (["1", "-2", "0.5"], [1, 2, 0]),
        (["T-2", "T-1", "T-3"], [1, 0, 2]),
        (["A1", "B2", "C3"], None),
        (["1", "2", "other"], None),
    ],
)
def test_numbered_categories_are_recognised(names, order):
    assert numbered_order(names) == order


@given(tallies)
def test_risks_never_fall_and_are_never_certain(counts):
    positives, negatives = np.array([(0, 1), *counts, (1, 0)], float).T
    risks = fit_risks(np.arange(len(positives), dtype=float), positives, negatives)
    assert (np.diff(risks) >= -1e-12).all()
    assert 0 < risks[0] <= risks[-1] < 1


def test_risks_agree_with_logistic_regression_where_it_fits():
    random = np.random.default_rng(0)
    scored = random.integers(0, 12, 4000)
    answers = scored / 2 - 3 + random.logistic(size=4000) > 0
    totals = np.arange(12.0)
    risks = fit_risks(totals, np.bincount(scored, answers), np.bincount(scored, ~answers))
    peer = LogisticRegression(C=1e9).fit(scored[:, None], answers)
    assert risks == pytest.approx(peer.predict_proba(totals[:, None])[:, 1], abs=0.002)


def test_risks_follow_the_rates_where_a_logistic_curve_does_not():
    rates = np.array([0.1, 0.1, 0.12, 0.9])
    assert fit_risks(np.arange(4.0), 2000 * rates, 2000 - 2000 * rates) == pytest.approx(
        rates, abs=0.01
    )


def test_calibration_covers_totals_that_no_row_has_and_follows_the_labels():
    bands = [Band("a", at_least=1), Band("b", at_least=1)]
    inputs = Inputs([NumberColumn("a"), NumberColumn("b")], bands)
    layer = Layer(["y"], [0, 1], [[1.5, -1]], [1])
    card = Network(inputs, (layer,), Label("y", ("no", "yes")), "checklist")
    columns = {"a": np.array([0.0, 0, 0, 1, 1, 1]), "b": np.zeros(6)}
    answers = np.array([0, 0, 1, 0, 1, 1])
    table = calibrate(card, Dataset(columns, answers, ClassTarget(("no", "yes")))).risks
    assert table.totals == (-1, 0, 0.5, 1.5)
    assert table.risks[1] < 0.5 < table.risks[3]
    assert calibrate(card, Dataset(columns, 1 - answers, ClassTarget(("yes", "no")))).risks == table
    with pytest.raises(NeuronkitError, match="rows of both"):
        calibrate(card, Dataset(columns, answers * 0, ClassTarget(("no", "yes"))))


@pytest.mark.parametrize(
    ("rule", "threshold"),
    [
        (DecisionRule(), 4),
        (DecisionRule(false_negative_cost=4), 2),
        (DecisionRule(false_positive_cost=100), 7),
        (DecisionRule(min_sensitivity=0.8), 4),
        (DecisionRule(min_sensitivity=0.81), 2),
        (DecisionRule(min_specificity=0.8), 4),
        (DecisionRule(min_specificity=0.81), 6),
    ],
)
def test_decision_rules(rule, threshold):
    positives, negatives = np.array([1.0, 3, 7, 9]), np.array([9.0, 7, 3, 1])
    assert (
        rule.threshold(np.array([0.0, 2, 4, 6]), positives / 10, positives, negatives) == threshold
    )


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        (DecisionRule, {"min_sensitivity": 80}, "share from 0 to 1"),
        (DecisionRule, {"false_negative_cost": 0}, "above 0"),
        (DecisionRule, {"min_sensitivity": "80%"}, "share from 0 to 1"),
        (DecisionRule, {"false_negative_cost": 2, "min_specificity": 0.5}, "Give one"),
        (Controls, {"directions": {"age": "sideways"}}, '"up"'),
        (Controls, {"cuts": {"age": [np.nan]}}, "finite numbers"),
        (Controls, {"cuts": {"age": ["old"]}}, "finite numbers"),
    ],
)
def test_bad_options_are_refused(kind, options, message):
    with pytest.raises(NeuronkitError, match=message):
        kind(**options)
