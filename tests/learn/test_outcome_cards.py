"""Cards for ordered classes and for numbers, on invented patients."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from sklearn.metrics import mean_absolute_error, r2_score
from statsmodels.miscmodels.ordinal_model import OrderedModel

import neuronkit as kit
from neuronkit.core.model_file import dumps, loads
from neuronkit.kernels.losses import OrdinalLoss
from neuronkit.learn.cards.estimates import fit_estimates

pytestmark = pytest.mark.filterwarnings("ignore::neuronkit.NeuronkitWarning")

GRADES = ["mild", "moderate", "severe"]
JOBS = {"pain": {"order": {"pain": None}}, "days": {"regress": True, "model": "scorecard"}}
both_kinds = pytest.mark.parametrize("target", JOBS)


def ward(n_rows=600, seed=0, target=None):
    random = np.random.default_rng(seed)
    age, smoker = random.integers(30, 90, n_rows), random.random(n_rows) < 0.4
    score = (age - 60) / 10 + 1.5 * smoker
    table = pd.DataFrame(
        {
            "age": age,
            "smoker": np.where(smoker, "yes", "no"),
            "site": random.choice(["north", "south", "east"], n_rows),
            "pulse": random.normal(75, 10, n_rows).round(),
            "pain": np.take(GRADES, np.searchsorted([0, 2], score + random.logistic(size=n_rows))),
            "days": np.exp(1.5 + score / 4 + random.normal(size=n_rows) / 3).round(2),
        }
    )
    return table.drop(columns=list(JOBS.keys() - {target})) if target else table


def fitted(target, table=None, **options):
    table = ward(target=target) if table is None else table
    return kit.fit_table(table, target, **JOBS[target] | options)


# The ordinal loss


@pytest.fixture(scope="module")
def ordinal():
    random = np.random.default_rng(0)
    scores = random.normal(size=80)
    grades = np.searchsorted([-1, 0, 1.5], scores + random.logistic(size=80))
    return scores, grades, OrdinalLoss.of(grades, np.ones(80))


def test_the_ordinal_loss_is_statsmodels_likelihood(ordinal):
    scores, grades, loss = ordinal
    peer = OrderedModel(grades, scores[:, None], distr="logit")
    best = peer.fit(disp=False, method="bfgs")
    odds = np.exp(best.params[0] * scores)
    for _ in range(40):
        loss = loss.profiled(odds)
    cuts = peer.transform_threshold_params(best.params)[1:-1]
    assert np.log(loss.cut_odds) == pytest.approx(cuts, abs=1e-3)
    assert loss.value(odds) == pytest.approx(-best.llf, abs=1e-5)

    chances, other = best.predict(scores[:, None]), np.exp(-scores)
    each = peer.predict(np.array([-1, *best.params[1:]]), scores[:, None])
    expected = -(chances * np.log(each)).sum()
    assert loss.distilled(odds, 0.0).value(other) == pytest.approx(expected, rel=1e-3)


def test_the_ordinal_derivatives_and_intercept_are_those_of_its_value(ordinal):
    scores, _, loss = ordinal
    loss = loss.profiled(np.exp(2 * scores + 1)).distilled(np.exp(scores), 0.3)

    def derivatives(scores):
        found = np.empty((2, len(scores)))
        loss.derivatives(np.exp(scores), 0, *found)
        return found

    slopes = approx_fprime(scores, lambda scores: loss.value(np.exp(scores)), 1e-6)
    bends = (derivatives(scores + 1e-6)[0] - derivatives(scores)[0]) / 1e-6
    assert derivatives(scores) == pytest.approx(np.array([slopes, bends]), abs=1e-4)
    assert derivatives(np.full(80, loss.intercept()))[0].sum() == pytest.approx(0, abs=1e-6)


# Ordered classes


def test_each_grades_chance_is_near_the_truth_and_the_likeliest_is_predicted():
    card, new = fitted("pain", ward(4000, target="pain"), validate=False).network, ward(seed=1)
    score = (new.age - 60) / 10 + 1.5 * (new.smoker == "yes")
    at_most = 1 / (1 + np.exp(score.to_numpy()[:, None] - [-np.inf, 0, 2, np.inf]))
    chances = card.predict_proba(new)
    assert abs(chances - np.diff(at_most)).mean() < 0.03
    assert card.predict(new).tolist() == np.take(GRADES, chances.argmax(axis=1)).tolist()


def test_every_way_to_give_the_order_gives_the_same_card():
    table, expected = ward(target="pain"), fitted("pain", validate=False).network
    listed = kit.fit_table(table, "pain", order={"pain": ["None", *GRADES]}, validate=False)
    typed = table.assign(pain=pd.Categorical(table.pain, GRADES, ordered=True))
    assert listed.network == kit.fit_table(typed, "pain", validate=False).network == expected
    backwards = pd.Categorical(table.pain, GRADES[::-1], ordered=True)
    model = kit.OrdinalScorecardClassifier().fit(table.drop(columns="pain"), pd.Series(backwards))
    assert (model.grades_.tolist(), model.classes_.tolist()) == (GRADES[::-1], GRADES)
    young = model.predict_proba(table[table.age < 40]).mean(axis=0)
    assert young[0] > 0.7 > 0.1 > young[2]


@pytest.mark.parametrize(
    ("labels", "hinted"),
    [
        (GRADES, True),
        ([9, 10, 11], True),
        ([2, 30, 47], False),
        (["cat", "dog", "hen"], False),
        (["type 1", "type 2", "type 3"], False),
        (["0-9", "10-19", "20+"], True),
    ],
)
def test_fit_points_to_the_option_if_classes_look_ordered(labels, hinted):
    table = ward(100, target="pain")
    table["pain"] = table.pain.map(dict(zip(GRADES, labels, strict=True)))
    result = kit.fit_table(table, "pain", validate=False)
    assert result.network.kind == "perceptron"
    assert any("looks ordered" in note for note in result.notes) == hinted
    if hinted:
        assert fitted("pain", table, validate=False).network.readout.labels == tuple(labels)


def test_of_two_ordered_classes_the_higher_is_positive():
    table = ward(target="pain").replace("moderate", "severe")
    assert kit.fit_table(table, "pain").network.readout.positive == "mild"  # The rarer one.
    assert fitted("pain", table).network.readout.positive == "severe"
    coded = pd.Categorical(np.where(table.pain == "mild", "no", "yes"), ["yes", "no"], ordered=True)
    assert kit.fit_table(table.assign(pain=coded), "pain").network.readout.positive == "yes"


@pytest.mark.parametrize("options", [{"model": "perceptron"}, {"stream": True}])
def test_other_learners_take_grades_as_plain_classes(options):
    result = fitted("pain", **options)
    assert result.network.readout.labels == tuple(GRADES)
    assert result.held_out.accuracy.low > result.held_out.baseline


def test_a_model_of_two_classes_points_to_the_scorecard():
    with pytest.raises(kit.NeuronkitError, match=r"3 ordered classes.*scorecard.*perceptron"):
        fitted("pain", model="checklist")


def test_a_rare_grade_stops_nothing_and_is_said_never_to_be_predicted(recwarn):
    table = ward(target="pain")
    table.loc[:1, "pain"] = "critical"
    result = fitted("pain", table)
    assert result.held_out.concordance.low > 0.75
    assert "No total predicts critical." in str(result)
    result.network.predict(table)
    assert not recwarn


def test_a_dozen_grades_are_learned():
    table = ward(target="days").assign(days=lambda rows: rows.days.clip(2, 13).round().astype(int))
    result = kit.fit_table(table, "days", order={"days": None})
    assert result.network.readout.labels == tuple(range(2, 14))
    assert result.held_out.concordance.low > 0.78


# Numbers


def test_the_figures_are_scikit_learns():
    card, new = fitted("days", validate=False).network, ward(seed=1)
    found, estimates = kit.evaluate(card, new).results, card.predict(new)
    assert found.r_squared == pytest.approx(r2_score(new.days, estimates))
    assert found.mean_absolute_error == pytest.approx(mean_absolute_error(new.days, estimates))
    table, totals = card.readout.by_total, card.weighted_sum(new)
    low, high = (np.interp(totals, table.totals, table.values[end]) for end in ("low", "high"))
    assert found.coverage.value == pytest.approx(new.days.between(low, high).mean())


@pytest.mark.parametrize(("n_rows", "draws"), [(40, 40), (200, 15), (4000, 2)])
def test_the_range_holds_four_in_five_new_cases_at_both_ends_of_the_card(n_rows, draws):
    new, found = ward(3000, seed=999, target="days"), []
    for seed in range(draws):
        table = ward(n_rows, seed, "days")
        model = kit.ScorecardRegressor().fit(table.drop(columns="days"), table.days)
        inside = new.days.between(*model.predict_range(new).T)
        found.append([inside.mean(), inside[new.age < 50].mean(), inside[new.age > 70].mean()])
    overall, *ends = np.mean(found, axis=0)
    assert 0.77 < overall < 0.85
    assert ends == pytest.approx([0.8, 0.8], abs=0.07)


def test_a_price_list_is_recovered():
    random = np.random.default_rng(0)
    rows = random.integers(2, size=(400, 3)) * (random.random((400, 3)) < [0.3, 1, 1])
    prices = 1 + rows @ [15, 5, 3]
    model = kit.ScorecardRegressor().fit(rows, prices)
    assert model.predict(rows) == pytest.approx(prices, abs=0.01)


@pytest.mark.parametrize(("factor", "shift"), [(1e-9, -1), (1e12, -1e13), (1, 1e9)])
def test_the_unit_of_the_target_makes_no_difference(factor, shift):
    table = ward(target="days")
    X, y = table.drop(columns="days"), np.log(table.days) - 9
    plain, moved = (kit.ScorecardRegressor().fit(X, one) for one in (y, y * factor + shift))
    assert (moved.predict(X) - shift) / factor == pytest.approx(plain.predict(X), abs=0.01)


def test_estimates_that_are_being_replaced_are_not_compared():
    card = fitted("days", validate=False).network
    with pytest.raises(kit.NeuronkitError, match="Recalibrate first"):
        kit.recalibrate(card, ward(), against=card)


def test_a_constant_is_estimated_as_itself():
    assert (
        fitted("days", ward(50, target="days").assign(days=0.7)).network.predict(ward(3)).tolist()
        == [0.7] * 3
    )


# All that a card of two classes has


@both_kinds
def test_the_controls_hold(target):
    table = ward(target=target)
    table.loc[:40, "age"] = -9
    controls = {"required": ["pulse"], "forbidden": ["smoker"], "directions": {"pulse": "down"}}
    controls |= {"cuts": {"pulse": [70, 80]}, "bands": {"age": [50, 70]}, "special": {"age": [-9]}}
    card = fitted(target, table, validate=False, runners_up=1, **controls).network.card
    items = {item.name: item for item in card.items}
    assert "smoker" not in items
    assert {cut for cut, _ in items["age"].cuts} == {-9, 50, 70}
    assert {cut for cut, _ in items["pulse"].cuts} <= {70, 80}
    assert (np.diff(items["pulse"].points(np.array([60.0, 75, 90]))) <= 0).all()


@both_kinds
@pytest.mark.parametrize(
    "option", ["min_sensitivity", "false_negative_cost", "prevalence", "base_odds", "positive"]
)
def test_an_option_of_two_classes_is_refused_by_name(target, option):
    with pytest.raises(kit.NeuronkitError, match=option):
        fitted(target, **{option: 0.5})


@both_kinds
def test_a_tally_gives_the_card_of_its_rows(target):
    rows = ward(target=target).drop(columns="pulse").assign(age=lambda rows: rows.age // 20)
    rows = rows.round()
    counted = fitted(target, rows.value_counts().reset_index(), row_weight="count")
    by_row = fitted(target, rows)
    assert counted.network.weights.tolist() == by_row.network.weights.tolist()
    for name, values in by_row.network.readout.by_total.values.items():
        assert counted.network.readout.by_total.values[name] == pytest.approx(values)
    assert counted.held_out.measures() == by_row.held_out.measures()


@both_kinds
def test_all_the_evidence_is_there(target, tmp_path):
    table = ward(target=target).assign(person=np.arange(600) // 2)
    result = fitted(target, table, split_by="site", by="smoker", group="person", sizes=True)
    assert list(result.subgroups) == ["site", "smoker"]
    assert list(result.sizes) == [1, 2, 3, 4, 5, 6, 7, 8][: len(result.sizes)] != []
    assert abs(result.simplicity.difference.value) < 0.05 < result.simplicity.other_value
    assert result.held_out.headline in result.text(everything=True)
    json.dumps(result.as_json(), allow_nan=False)
    result.report(tmp_path / "report.html")
    assert "Calibration" in (tmp_path / "report.html").read_text()
    shown = [text.get_text() for text in result.network.plot().texts]
    assert {output.name for output in result.network.table.outputs} <= set(shown)
    assert target in [text.get_text() for text in kit.plot.diagram(result).texts]
    assert str(result.network.explain(table.iloc[0].to_dict())).count("Prediction") == 1


@both_kinds
def test_noise_is_said_to_be_no_better_than_chance(target):
    table = ward(target=target)
    table[target] = table[target].sample(frac=1, random_state=0).to_numpy()
    assert "no better than chance" in str(fitted(target, table))


@pytest.mark.parametrize(
    ("target", "options"),
    [("pain", ["--threshold", "2,4", "--labels", ",".join(GRADES)]), ("days", ["--regress"])],
)
def test_a_typed_card_is_recalibrated_refitted_and_compared(target, options, neuronkit, tmp_path):
    table = ward(target=target)
    table.to_csv("t.csv", index=False)
    lines = "column,condition,points\nage,50 to 69,2\nage,>= 70,4\nsmoker,yes,1\n"
    (tmp_path / "card.csv").write_text(lines)
    neuronkit("card", "card.csv", "--target", target, *options, "-o", "typed.json")
    assert ",total," in neuronkit("predict", "typed.json", "t.csv").out

    neuronkit("evaluate", "typed.json", "t.csv", "--recalibrate", "-o", "a.json")
    card = kit.load("a.json")
    assert card.weights.tolist() == kit.load("typed.json").weights.tolist()
    expected = (
        card.predict_proba(table).mean(axis=0)
        if card.readout.labels
        else card.predict(table).mean()
    )
    observed = (
        table.pain.value_counts(normalize=True)[GRADES]
        if card.readout.labels
        else table.days.mean()
    )
    assert expected == pytest.approx(np.asarray(observed), abs=0.01)

    refitted = neuronkit("evaluate", "a.json", "t.csv", "--refit", "-o", "b.json")
    assert "learned again in each fold" in refitted.out
    table[table.age > 55].to_csv("old.csv", index=False)
    arguments = ["--against", "a.json", "--by", "site", "--report", "r.html", "--json"]
    found = json.loads(neuronkit("evaluate", "b.json", "old.csv", *arguments).out)
    assert found["comparison"]["value"] > 0.2
    assert found["stability"][0]["psi"] > 0.25
    assert "age points" in neuronkit("predict", "b.json", "t.csv", "--points").out


@both_kinds
def test_an_edit_to_the_points_withholds_the_table(target):
    table, document = ward(), json.loads(dumps(fitted(target, validate=False).network))
    weights = document["layers"][0]["units"][0]["weights"]
    weights[next(reversed(weights))] += 3
    edited = loads(json.dumps(document))
    assert "withheld" in str(edited)
    with pytest.raises(kit.NeuronkitError, match=r"(?i)recalibrate"):
        edited.predict_proba(table) if edited.readout.labels else edited.predict(table)
    assert kit.recalibrate(edited, table)[0].table


@pytest.mark.parametrize(
    ("target", "edit", "message"),
    [
        ("pain", lambda it: it.update(higher_thresholds=[-1]), "2 thresholds, from low to high"),
        ("pain", lambda it: it["by_total"]["values"].popitem(), "needs the values"),
        ("pain", lambda it: it["by_total"]["values"]["chance_mild"].reverse(), "add up to 1"),
        ("days", lambda it: it["by_total"]["totals"].pop(), "each value at each"),
        ("days", lambda it: it["by_total"]["values"]["low"].reverse(), "cannot be above"),
    ],
)
def test_a_damaged_table_is_refused(target, edit, message):
    document = json.loads(dumps(fitted(target, validate=False).network))
    edit(document["readout"])
    with pytest.raises(kit.NeuronkitError, match=message):
        loads(json.dumps(document))


# Units, and what is shown


def styled(style):
    table = ward(target="days")
    return table.assign(days=table["days"].map(style))


@pytest.mark.parametrize(
    ("style", "unit", "factor", "shown"),
    [
        ("{}%".format, "%", 0.01, "{:g}%"),
        ("${}".format, "$", 1, "${:g}"),
        (lambda days: pd.Timedelta(days=days), "days", 1, "{:g}"),
    ],
)
def test_a_target_keeps_its_unit(style, unit, factor, shown):
    table, plain = styled(style), fitted("days", validate=False)
    result = fitted("days", table, validate=False)
    card, estimates = loads(dumps(result.network)), plain.network.predict(table)
    assert card.readout.unit == kit.refit(card, table)[0].readout.unit == unit
    assert card.predict(table) == pytest.approx(estimates * factor)
    assert str(card.explain(table.head(1))).endswith(f"days = {shown.format(estimates[0])}")
    assert f" {shown.format(estimates.min())} " in str(result)
    again = kit.evaluate(card, table).results
    assert again.r_squared == pytest.approx(plain.training.r_squared)
    error = float(f"{plain.training.mean_absolute_error:.4g}")
    assert again.measures()[1].value == shown.format(error)
    assert str(card).startswith("Scorecard for days (days)") == (unit == "days")


def test_45_and_45_percent_are_not_mixed_up():
    bare, signed = ward(target="days"), styled("{}%".format)
    card = fitted("days", signed, validate=False).network
    with pytest.raises(kit.NeuronkitError, match="has no percent sign"):
        kit.recalibrate(card, bare)
    with pytest.raises(kit.NeuronkitError, match="Remove the percent signs"):
        kit.evaluate(fitted("days", validate=False).network, signed)
    fractions = kit.evaluate(card, bare.assign(days=bare["days"] / 100)).results
    assert fractions.r_squared == pytest.approx(kit.evaluate(card, signed).results.r_squared)


def test_a_share_stays_within_100_percent():
    card = fitted("days", styled(lambda days: f"{min(100, 12 * days):.0f}%")).network
    assert max(card.table.outputs[-1].values) == 1


def test_the_short_output_has_a_few_true_totals():
    result = fitted("days")
    (line,) = (line for line in str(result).splitlines() if line.startswith("  total "))
    totals, every = [*map(float, line.split()[1:])], result.network.card.totals
    assert {every[0], every[-1]} < set(totals) < set(every)
    assert f"and {len(every) - len(totals)} more totals" in str(result)
    assert len(str(result).splitlines()) <= 45
    assert str(result.network) in result.text(everything=True)


def test_a_listed_grade_that_no_row_has_is_noted():
    result = fitted("pain", order={"pain": ["None", *GRADES]}, validate=False)
    assert result.notes == ('No row has "pain" = "None", so the model leaves that out.',)
    assert "looks ordered" not in str(fitted("pain", order={}, model="hebb").notes)


def test_ranks_are_not_passed_off_as_numbered_grades():
    table = ward(target="pain")
    table["pain"] = table["pain"].map(GRADES.index) + 1
    assert "card's mean grade" in str(fitted("pain", table, validate=False))
    assert "card's mean rank" in str(fitted("pain", table, order={"pain": [3, 2, 1]}))


def test_the_map_of_a_card_shows_its_estimates():
    table = ward(target="days")
    card = fitted("days", validate=False).network
    painted = kit.plot.boundary(card, table, columns=["age", "smoker"]).images[0].get_array()
    assert set(painted.ravel()) <= set(card.table.outputs[0].values)
    assert np.ptp(painted) > table["days"].std()


def visit_counts(n_rows, seed):
    """Negative binomial counts, whose mean rises with each of four other counts."""
    random = np.random.default_rng(seed)
    shapes, means = np.array([0.3, 0.5, 1, 0.4]), np.array([1, 3, 2, 5])
    rows = random.negative_binomial(shapes, shapes / (shapes + means), (n_rows, 4))
    mean = np.exp(np.log1p(rows) @ [0.35, 0.3, 0.2, 0.3])
    return rows, random.negative_binomial(0.7, 0.7 / (0.7 + mean)), mean


def test_a_heavy_tailed_count_gets_no_spike_in_its_bands():
    new, _, mean = visit_counts(5000, 99)
    explained = []
    for seed in range(12):
        model = kit.ScorecardRegressor().fit(*visit_counts(3000, seed)[:2])
        for item in model.network_.card.items:
            assert (np.diff(item.weights) >= 0).all(), (seed, item.name)
        explained.append(r2_score(mean, model.predict(new)))
    assert np.mean(explained) > 0.75


@pytest.mark.parametrize("side", [1, -1])
def test_a_range_does_not_shrink_to_the_few_rows_at_an_end(side):
    """Twenty rows far out happen to agree, though every other total has a deviation of 5."""
    scored = side * np.append(np.repeat(np.arange(10.0), 100), [20, 25] * 10)
    answers = 100.0 + scored
    answers[:1000] += np.random.default_rng(0).normal(0, 5, 1000)
    totals = np.sort(side * np.arange(31.0))
    _, low, high = fit_estimates(totals, scored, answers, np.ones(len(scored)))
    assert high - low == pytest.approx(np.full(31, 2 * 1.28 * 5), rel=0.25)
