import numpy as np
import pytest

from neuronkit import ChecklistClassifier, NeuronkitWarning, ScorecardClassifier, fit_table

CARDS = {
    "scorecard": ScorecardClassifier,
    "checklist": lambda **settings: ChecklistClassifier(max_items=3, **settings),
}
each_card = pytest.mark.parametrize("model", CARDS)


def draw(random, answers):
    """Six columns, shifted in the positive rows by less and less."""
    shifts = np.outer(answers, [0.8, 0.6, 0.4, 0.2, 0, 0])
    return (10 * (random.normal(size=shifts.shape) + shifts)).round()


def as_table(rows, answers):
    return {**{f"x{at}": column for at, column in enumerate(rows.T, 1)}, "ill": answers}


@each_card
@pytest.mark.parametrize(("measure", "label"), [("sensitivity", 1), ("specificity", 0)])
def test_a_minimum_holds_on_fresh_rows_without_much_excess(model, measure, label):
    random, answers = np.random.default_rng(0), np.repeat([label, 1 - label], [200, 400])
    fresh, card = draw(random, np.full(4000, label)), CARDS[model](**{f"min_{measure}": 0.9})
    found = np.array(
        [
            np.mean(card.fit(draw(random, answers), answers).predict(fresh) == label)
            for _ in range(30)
        ]
    )
    assert np.mean(found >= 0.9) >= 0.8
    assert found.mean() < 0.96


@each_card
def test_too_few_positives_for_a_minimum_are_pointed_out(model):
    answers = np.repeat([1, 0], [10, 90])
    with pytest.warns(NeuronkitWarning, match='too few "1" rows'):
        CARDS[model](min_sensitivity=0.9).fit(draw(np.random.default_rng(0), answers), answers)


@each_card
def test_a_rare_negative_class_is_not_given_up_either(model):
    answers = np.repeat([0, 1], [60, 1940])
    rows = draw(np.random.default_rng(0), 1 - answers).clip(-10, 10)
    result = fit_table(as_table(rows, answers), "ill", model=model, validate=False)
    assert min(result.training.specificity.value, result.training.sensitivity.value) > 0.5
    assert "base rate of 97%" in str(result.network)
    assert any('of the "0" rows' in note for note in result.notes)


@each_card
def test_a_rare_outcome_is_flagged_from_the_base_rate_unless_costs_are_given(model):
    answers = np.repeat([1, 0], [60, 1940])
    rows = draw(np.random.default_rng(0), answers).clip(-10, 10)
    result = fit_table(as_table(rows, answers), "ill", model=model, validate=False)
    risks = result.network.predict_proba(rows)[:, 1]
    assert (result.network.predict(rows) == (risks > 0.03)).all()
    assert result.training.sensitivity.value > 0.5
    assert "base rate of 3.0%" in str(result.network)
    assert any("base rate" in note for note in result.notes)
    equal = fit_table(
        as_table(rows, answers), "ill", model=model, validate=False, false_negative_cost=1
    )
    assert equal.training.sensitivity.value < 0.25
    assert "base rate" not in str(equal.network)


@each_card
@pytest.mark.parametrize("n_rows", [8, 12, 16])
def test_a_perfect_fit_to_noise_says_how_likely_it_is_by_luck(model, n_rows):
    random, answers = np.random.default_rng(n_rows), np.arange(n_rows) % 2
    tables = [as_table(random.random((n_rows, 6)).round(2), answers) for _ in range(4)]
    results = [fit_table(table, "ill", model=model, validate=False) for table in tables]
    perfect = [result for result in results if result.training.accuracy.value == 1]
    assert perfect
    assert all(any("by luck" in text for text in result.cautions) for result in perfect)


@each_card
def test_a_truth_table_or_a_plain_rule_is_not_put_down_to_luck(model):
    gate = {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "ill": [0, 0, 0, 1]}
    rows = np.random.default_rng(0).random((16, 6))
    rule = as_table(rows, rows[:, 0] > np.median(rows[:, 0]))
    for table in (gate, rule):
        assert not any("luck" in text for text in fit_table(table, "ill", model=model).cautions)


@each_card
def test_a_known_prevalence_gives_the_populations_risks_and_threshold(model):
    random, sampled = np.random.default_rng(0), np.repeat([1, 0], 3000)
    card = CARDS[model](prevalence=0.1, false_negative_cost=4).fit(draw(random, sampled), sampled)
    answers = random.random(100_000) < 0.1
    rows = draw(random, answers)
    risks, flagged = card.predict_proba(rows)[:, 1], card.predict(rows) == 1
    assert card.network_.readout.shares == pytest.approx((0.9, 0.1))
    assert (flagged == (risks > 0.2)).all()
    for part in (flagged, ~flagged):
        assert risks[part].mean() == pytest.approx(answers[part].mean(), rel=0.12)


@each_card
def test_a_known_prevalence_is_that_of_the_held_out_results(model):
    sampled = np.repeat([1, 0], 1500)
    table = as_table(draw(np.random.default_rng(0), sampled), sampled)
    results = fit_table(table, "ill", model=model, max_items=3, prevalence=0.02).held_out
    assert results.rows == 3000
    assert results.event_rate.value == pytest.approx(0.02)
    assert results.observed_over_expected.value == pytest.approx(1, abs=0.08)
    assert results.precision.value < 0.1
