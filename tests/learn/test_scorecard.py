import itertools
from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import log_loss, roc_auc_score

from neuronkit import fit_table
from neuronkit.core.card import check_card
from neuronkit.core.columns import Categories
from neuronkit.core.errors import NeuronkitError
from neuronkit.core.features import Blank
from neuronkit.core.forward import run_columns
from neuronkit.core.model_file import load
from neuronkit.data.dataset import Dataset
from neuronkit.data.targets import ClassTarget
from neuronkit.kernels.losses import SquaredError
from neuronkit.learn.cards import outcomes, scorecard
from neuronkit.learn.cards.assembly import assemble
from neuronkit.learn.cards.binning import bin_table
from neuronkit.learn.cards.calibration import calibrate
from neuronkit.learn.cards.checklist import ChecklistSettings, learn_checklist
from neuronkit.learn.cards.controls import Controls
from neuronkit.learn.cards.decision import DecisionRule
from neuronkit.learn.cards.reference import fit_reference
from neuronkit.learn.cards.scorecard import ScorecardSettings, learn_scorecard


def text(values):
    names, codes = np.unique(values, return_inverse=True)
    return Categories(codes.astype(np.int32), tuple(names.tolist()))


def patients(n_rows, seed=0):
    """Invented rows whose log odds step up at age 60 and pressure 140, and for smokers."""
    random = np.random.default_rng(seed)
    age = random.integers(20, 90, n_rows).astype(float)
    pressure = random.normal(130, 20, n_rows).round()
    smoker = random.choice(["never", "once", "yes"], n_rows)
    log_odds = 2.0 * (age >= 60) + 1.5 * (pressure >= 140) + (smoker == "yes") - 2
    columns = {"age": age, "pressure": pressure, "smoker": text(smoker)}
    columns |= {f"noise {number}": random.normal(size=n_rows) for number in range(5)}
    answers = (log_odds + random.logistic(size=n_rows) > 0).astype(int)
    return Dataset(columns, answers, ClassTarget(("well", "ill"))), log_odds


def learn(dataset, **settings):
    fit = learn_scorecard(dataset, ScorecardSettings(**settings))
    check_card(fit.network)
    return fit


def totals(network, dataset):
    return run_columns(network, dataset.columns()).sums[:, 0]


def lines(network, column):
    pairs = zip(network.inputs.features, network.weights, strict=True)
    return [(feature, points) for feature, points in pairs if feature.column == column]


def mistakes(rows, answers, **settings):
    dataset = Dataset(np.array(rows, float), np.array(answers, int), ClassTarget((0, 1)))
    return np.count_nonzero(learn(dataset, **settings).network.predict(rows) != dataset.answers)


@pytest.mark.parametrize(("answers", "threshold"), [([0, 0, 0, 1], 2), ([0, 1, 1, 1], 1)])
def test_and_and_or_get_one_point_an_input(answers, threshold):
    rows = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]])
    network = learn(Dataset(rows, np.array(answers), ClassTarget((0, 1)))).network
    assert network.predict(rows).tolist() == answers
    assert (network.weights.tolist(), network.threshold) == ([0, 1, 0, 1], threshold)


@pytest.mark.parametrize("inputs", [3, 4, 5])
def test_threshold_functions_are_learned_exactly(inputs):
    random = np.random.default_rng(inputs)
    rows = np.array(list(itertools.product([0, 1], repeat=inputs)))
    for _ in range(25):
        sums = rows @ (random.integers(1, 6, inputs) * random.choice([-1, 1], inputs))
        assert mistakes(rows, sums > random.choice(np.unique(sums)[:-1])) == 0


@pytest.mark.parametrize("n_rows", [8, 16, 60, 1000])
def test_a_clean_rule_on_two_of_five_columns_is_learned_exactly(n_rows):
    random = np.random.default_rng(n_rows)
    for _ in range(10):
        rows = random.random((n_rows, 5))
        rows[:2, 1], rows[:2, 3] = (0.9, 0.1), (0.1, 0.9)
        assert mistakes(rows, (rows[:, 1] > 0.373) & (rows[:, 3] < 0.618)) == 0


def test_an_exact_fit_to_noise_is_not_believed():
    random = np.random.default_rng(0)
    assert mistakes(random.random((40, 30)), random.integers(0, 2, 40), max_columns=None) > 0


def test_a_nearly_separable_table_is_not_taken_for_a_rule():
    random = np.random.default_rng(0)
    for _ in range(6):
        rows = random.integers(0, 10, (150, 8))
        assert mistakes(rows, rows.sum(axis=1) + random.normal(0, 1.5, 150) > 36) > 0


def test_two_dozen_noisy_rows_are_seldom_taken_for_a_rule(monkeypatch):
    fresh, _ = patients(2000, seed=99)

    def mean_auc():
        cards = [learn(patients(24, seed)[0]).network for seed in range(40)]
        return np.mean([roc_auc_score(fresh.answers, totals(card, fresh)) for card in cards])

    by_default = mean_auc()
    monkeypatch.setattr(outcomes, "looks_clean", lambda *_: False)
    assert by_default > mean_auc() - 0.003


@pytest.mark.parametrize("inputs", [5, 8])
def test_a_truth_table_with_one_positive_row_is_exact(inputs):
    rows = np.array(list(itertools.product([0, 1], repeat=inputs)))
    assert mistakes(rows, rows.all(axis=1), max_columns=None) == 0


def test_xor_gives_a_flat_card_and_says_so():
    rows = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]])
    fit = learn(Dataset(rows, np.array([0, 1, 1, 0]), ClassTarget((0, 1))))
    assert fit.network.predict_proba(rows)[:, 1] == pytest.approx(0.5)
    assert len(fit.notes) == 1
    assert "No column tells" in fit.notes[0]


def test_a_large_table_gives_back_the_planted_card():
    network = learn(patients(30_000)[0]).network
    assert list(network.inputs.specs) == ["age", "pressure", "smoker"]
    assert [band.at_least for band, _ in lines(network, "age")] == [None, 60]
    assert [band.at_least for band, _ in lines(network, "pressure")] == [None, 140]
    assert [group.categories for group, _ in lines(network, "smoker")] == [
        ("never", "once"),
        ("yes",),
    ]
    assert network.weights[1::2] / network.weights[1] == pytest.approx([1, 0.75, 0.5], abs=0.08)


def test_a_small_table_ranks_new_rows_nearly_as_well_as_the_truth():
    fresh, truth = patients(5000, seed=99)
    cards = [learn(patients(300, seed)[0]).network for seed in range(8)]
    aucs = [roc_auc_score(fresh.answers, totals(card, fresh)) for card in cards]
    assert np.mean(aucs) > roc_auc_score(fresh.answers, truth) - 0.035


def test_a_small_tables_risks_hold_better_on_new_rows_than_its_own_rates():
    random = np.random.default_rng(0)
    matrix = random.normal(size=(8000, 15))
    answers = (matrix @ np.linspace(0.6, 0, 15) + random.logistic(size=8000) > 0).astype(int)
    dataset = Dataset(matrix, answers, ClassTarget((0, 1)))
    gains = []
    for table in map(dataset.take, np.arange(4000).reshape(20, 200)):
        card = learn(table).network
        shrunk, plain = (
            log_loss(answers[4000:], network.predict_proba(matrix[4000:]))
            for network in (card, calibrate(card, table))
        )
        gains.append(plain - shrunk)
    assert np.mean(gains) > 0.005


def test_a_large_tables_risks_are_those_of_its_answers():
    dataset = patients(30_000)[0]
    ages = np.where(np.arange(30_000) % 3, dataset.data["age"], np.nan)
    dataset = replace(dataset, data={"age": ages})
    network = learn(dataset).network
    assert network.risks.risks == pytest.approx(calibrate(network, dataset).risks.risks, abs=1e-4)


def messy(seed):
    random = np.random.default_rng(seed)
    dataset, _ = patients(int(random.choice([60, 400, 1500])), seed)
    columns = dict(dataset.data)
    columns["age"] = np.where(
        random.random(len(dataset)) < 0.3 * dataset.answers, np.nan, columns["age"]
    )
    columns["ward"] = Categories(
        random.integers(-1, 130, len(dataset)), tuple(f"w{n}" for n in range(140))
    )
    columns |= {"empty": np.full(len(dataset), np.nan), "constant": np.ones(len(dataset))}
    return replace(dataset, data=columns)


@pytest.mark.parametrize("seed", range(24))
def test_every_card_keeps_its_limits_and_reads_well(seed, tmp_path, monkeypatch):
    dataset = messy(seed)
    max_columns, max_items = [(5, None), (None, 5), (2, 3), (1, None)][seed % 4]
    max_points = [9, 1, 30][seed % 3]
    sizes = {"max_columns": max_columns, "max_items": max_items, "max_points": max_points}
    fit = learn(dataset, **sizes)
    network, used = fit.network, len(fit.network.inputs.columns)
    assert used <= (max_columns or max_items)
    assert len(network.inputs) - used <= (max_items or 3 * max_columns)
    for column in network.inputs.specs:
        points = [worth for feature, worth in lines(network, column)]
        assert 0 == min(points) < max(points) <= max_points
        assert all(first != second for first, second in itertools.pairwise(points))
    assert not (network.weights % 1).any()
    assert network.inputs.encode(dataset.data).sum(axis=0).min() >= min(10, len(dataset) / 10)
    outcome = run_columns(network, dataset.data)
    if len(set(dataset.answers[outcome.answered])) == 2:
        risks = network.chances(outcome)[outcome.answered, 1]
        assert fit.log_loss == pytest.approx(log_loss(dataset.answers[outcome.answered], risks))
        monkeypatch.setattr(outcomes, "expected_answers", lambda answers, *_: answers)
        unshrunk = learn(dataset, **sizes).network
        assert calibrate(network, dataset).risks.risks == pytest.approx(unshrunk.risks.risks)
    network.save(tmp_path / "card.json")
    assert load(tmp_path / "card.json") == network


@pytest.mark.parametrize("seed", range(4))
def test_the_order_of_the_columns_does_not_matter(seed):
    dataset = messy(seed)
    twins = {**dataset.data, "pressure again": dataset.data["pressure"]}
    forwards, backwards = (
        learn(replace(dataset, data=dict(order(twins.items())))).network
        for order in (iter, reversed)
    )
    assert forwards.inputs.features == backwards.inputs.features
    assert forwards.weights.tolist() == backwards.weights.tolist()


def test_a_telling_blank_gets_its_own_points():
    dataset, _ = patients(3000)
    gone = (np.arange(3000) % 4 == 0) & (dataset.answers == 1)
    columns = {**dataset.data, "pressure": np.where(gone, np.nan, dataset.data["pressure"])}
    *bands, (last, points) = lines(learn(replace(dataset, data=columns)).network, "pressure")
    assert last == Blank("pressure")
    assert points > max(worth for _, worth in bands)


def test_what_training_never_met_scores_as_a_middling_row():
    random = np.random.default_rng(0)
    dose, grade = random.normal(size=3000), random.integers(0, 3, 3000)
    answers = (dose + 1.5 * (grade - 1) + random.logistic(size=3000) > 0).astype(int)
    columns = {"dose": dose, "grade": Categories(grade, ("mild", "moderate", "severe"))}
    network = learn(Dataset(columns, answers, ClassTarget((0, 1)))).network
    middling = network.weighted_sum({"dose": 0.0, "grade": "moderate"})
    assert network.weighted_sum({"dose": 0.0, "grade": "unheard of"}) == middling
    assert network.weighted_sum({"dose": 0.0, "grade": None}) == middling
    assert abs(network.weighted_sum({"dose": None, "grade": "moderate"}) - middling) <= 2


def test_categories_that_are_ranges_are_banded_in_order():
    random = np.random.default_rng(0)
    names = ["<10", *(f"{low}-{low + 9}" for low in range(10, 110, 10)), "110+"]
    groups = random.integers(0, 12, 300)
    answers = (groups / 4 - 1.5 + random.logistic(size=300) > 0).astype(int)
    network = fit_table(
        {"size": np.array(names)[groups], "y": answers}, "y", validate=False
    ).network
    assert [name for group, _ in lines(network, "size") for name in group.categories] == names


def graded_auc(effects, names):
    """The mean AUC on new rows of cards learned from 120 rows of one column of categories."""
    random, aucs = np.random.default_rng(0), []
    for _ in range(30):
        grades = random.integers(0, len(effects), 2120)
        answers = (effects[grades] + random.logistic(size=2120) > 0).astype(int)
        dataset = Dataset({"grade": Categories(grades, tuple(names))}, answers, ClassTarget((0, 1)))
        network = learn(dataset.take(np.arange(120))).network
        aucs.append(roc_auc_score(answers[120:], totals(network, dataset)[120:]))
    return np.mean(aucs)


def test_numbered_categories_borrow_from_their_neighbours_only_if_those_are_alike():
    numbered, lettered = [f"grade {number}" for number in range(12)], "abcdefghijkl"
    rising, zigzag = np.linspace(-1, 1, 12), np.tile([-1.0, 1], 6)
    assert graded_auc(rising, numbered) > graded_auc(rising, lettered) + 0.01
    assert graded_auc(zigzag, numbered) > graded_auc(zigzag, lettered) - 0.01


def test_counts_are_repeated_rows_and_other_weights_are_relative():
    dataset, _ = patients(300)
    counts = np.arange(300) % 4
    repeated = learn(dataset.take(np.repeat(np.arange(300), counts))).network
    weighted = learn(dataset.weighted(counts.astype(float), "counts")).network
    assert totals(weighted, dataset).tolist() == totals(repeated, dataset).tolist()
    scaled = learn(replace(dataset, weights=np.full(300, 1 / 1024))).network
    assert scaled == learn(dataset).network


def test_whole_survey_weights_are_relative():
    dataset, _ = patients(300)
    people = np.random.default_rng(0).integers(1, 2000, 300).astype(float)
    surveyed, shares = (replace(dataset, weights=weights) for weights in (people, people / 4096))
    assert learn(surveyed).network == learn(shares).network


def test_a_tally_gives_the_card_of_its_rows():
    cases = np.array(list(itertools.product([0.0, 1], repeat=3)))
    counts = np.array([400, 30, 90, 40, 60, 50, 10, 80])
    tally = Dataset(cases[:, :2], cases[:, 2].astype(int), ClassTarget((0, 1)))
    spelled_out = learn(tally.take(np.repeat(np.arange(8), counts))).network
    network = learn(tally.weighted(counts.astype(float))).network
    assert network.weights.tolist() == spelled_out.weights.tolist()
    assert network.risks.risks == pytest.approx(spelled_out.risks.risks)


def test_required_and_forbidden_columns():
    controls = Controls(required=["NOISE  3"], forbidden=["Age"], cuts={"noise 3": [0]})
    fit = learn(patients(20_000)[0], max_columns=2, controls=controls)
    assert set(fit.network.inputs.specs) == {"pressure", "noise 3"}
    assert max(points for _, points in lines(fit.network, "noise 3")) == 1
    assert any("noise 3" in note for note in fit.notes)


@pytest.mark.parametrize(("direction", "sign"), [("up", 1), ("down", -1)])
@pytest.mark.parametrize("seed", range(4))
def test_a_direction_holds_even_against_the_data(direction, sign, seed):
    dataset = messy(seed)
    names = ["age", "pressure", "noise 0"]
    controls = Controls(required=names, directions=dict.fromkeys(names, direction))
    network = learn(dataset, controls=controls).network
    for name in names:
        points = [worth for band, worth in lines(network, name) if not isinstance(band, Blank)]
        assert (sign * np.diff(points) > 0).all()


def test_a_direction_holds_on_a_clean_table():
    controls = Controls(directions={"x1": "down"})
    assert mistakes([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1], controls=controls) == 1


def test_the_users_cuts_are_the_only_ones():
    controls = Controls(cuts={"age": [62.5, 1000], "pressure": [141]})
    network = learn(patients(2000)[0], controls=controls).network
    assert [band.at_least for band, _ in lines(network, "age")] == [None, 62.5]
    assert [band.at_least for band, _ in lines(network, "pressure")] == [None, 141]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"controls": Controls(["age"], ["AGE"])}, "both required and forbidden"),
        ({"controls": Controls(["age", "smoker"]), "max_items": 1}, "room for only 1 column"),
        ({"controls": Controls(["agee"])}, 'Did you mean "age"'),
        ({"controls": Controls(["constant"])}, '"constant" is required, but no cut'),
        ({"controls": Controls(directions={"smoker": "up"})}, "cannot have a direction"),
        ({"controls": Controls(cuts={"smoker": [1]})}, "cannot have cuts"),
        ({"decision": DecisionRule(min_sensitivity=0.99, min_specificity=0.99)}, "No threshold"),
        ({"max_columns": 0}, "max_columns is 0"),
        ({"max_points": 2.5}, "max_points is 2.5"),
        ({"max_points": 101}, "the limit is 100"),
    ],
)
def test_clashes_are_named(settings, message):
    with pytest.raises(NeuronkitError, match=message):
        learn(messy(0), **settings)


def test_runners_up_use_other_columns_and_leave_the_winner_alone():
    dataset, _ = patients(1000)
    settings = {"max_columns": 3, "controls": Controls(required=["smoker"])}
    fit = learn(dataset, runners_up=3, **settings)
    assert fit.network == learn(dataset, **settings).network
    used = {frozenset(card.inputs.specs) for card in (fit.network, *fit.runners_up)}
    assert len(used) == 4
    assert all("smoker" in names and len(names) <= 3 for names in used)


def test_progress_rises_to_its_total_and_can_cancel():
    calls = []
    learn_scorecard(patients(300)[0], None, lambda done, total: calls.append((done, total)))
    assert calls == sorted(calls)
    assert calls[-1][0] == calls[-1][1]
    with pytest.raises(ZeroDivisionError):
        learn_scorecard(patients(300)[0], None, lambda done, total: 1 / (done < 30))


@pytest.mark.parametrize("scale", [1e-300, 1e-9, 1e15, 1e300])
def test_the_scale_of_a_column_does_not_matter(scale):
    dataset, truth = patients(2000)
    scaled = replace(dataset, data={**dataset.data, "age": dataset.data["age"] * scale})
    auc = roc_auc_score(dataset.answers, totals(learn(scaled).network, scaled))
    assert auc > roc_auc_score(dataset.answers, truth) - 0.01


def test_the_real_columns_of_a_wide_table_get_most_of_the_points():
    random = np.random.default_rng(0)
    matrix = random.normal(size=(1200, 600)).astype(np.float32)
    truth = 1.5 * (matrix[:, 7] - matrix[:, 400])
    dataset = Dataset(
        matrix, (truth + random.logistic(size=1200) > 0).astype(int), ClassTarget((0, 1))
    )
    network = learn(dataset.take(np.arange(200))).network
    auc = roc_auc_score(dataset.answers[200:], network.weighted_sum(matrix[200:]))
    assert auc > roc_auc_score(dataset.answers[200:], truth[200:]) - 0.04


def test_a_meaningless_column_of_many_categories_stays_off_the_card():
    dataset, _ = patients(10_000)
    postcodes = np.random.default_rng(1).integers(0, 90, 10_000).astype(str)
    columns = {**dataset.data, "postcode": text(postcodes)}
    assert "postcode" not in learn(replace(dataset, data=columns)).network.inputs.specs


def test_a_small_real_table_is_not_memorised():
    matrix, answers = load_breast_cancer(return_X_y=True)
    dataset = Dataset(matrix, answers, ClassTarget((0, 1)))
    cards = [learn(dataset.take(np.arange(first, 569, 7))).network for first in range(7)]
    assert np.mean([roc_auc_score(answers, card.weighted_sum(matrix)) for card in cards]) > 0.975


def test_the_same_search_finds_a_planted_card_under_squared_error():
    dataset, truth = patients(5000)
    amounts = truth + np.random.default_rng(1).normal(size=5000)
    table = bin_table(dataset.data, None, Controls())
    loss = SquaredError((amounts - amounts.mean()) / amounts.std(), table.weights)
    reference = fit_reference(table, loss)
    search = scorecard.card_search(table, reference, ScorecardSettings(), Controls(), lambda: None)
    card = assemble(dataset, table, search.points(search.rounded(search.best())))
    assert list(card.inputs.specs) == ["age", "pressure", "smoker"]
    assert np.corrcoef(card.scored, truth)[0, 1] > 0.99


def test_the_reference_model_gives_the_logits_of_new_rows():
    dataset, (fresh, truth) = patients(3000)[0], patients(1000, seed=1)
    fits = learn(dataset), learn_checklist(dataset, ChecklistSettings(max_items=1))
    scores, again = (fit.reference(fresh.data) for fit in fits)
    assert scores == pytest.approx(again)
    assert np.abs(scores - truth).mean() < 0.3
    cases = {name: column[np.zeros(3, int)] for name, column in fresh.data.items()}
    cases["smoker"] = Categories(np.arange(3), ("YES", "unheard of", "never"))
    assert (np.diff(fits[0].reference(cases)) < 0).all()


def test_a_card_takes_the_columns_that_pay_up_to_its_caps():
    random = np.random.default_rng(0)
    matrix = random.normal(size=(8000, 16))
    for real, used in ((3, 3), (8, 8), (14, 10)):
        answers = matrix[:, :real].sum(axis=1) / 2 + random.logistic(size=8000) > 0
        network = learn(Dataset(matrix, answers.astype(int), ClassTarget((0, 1)))).network
        assert len(network.inputs.columns) == used
        assert np.count_nonzero(network.weights) <= 20


def test_a_bump_gets_a_band_only_with_strong_evidence():
    def bands(n_rows, seed):
        random = np.random.default_rng(seed)
        level = random.integers(80, 140, n_rows).astype(float)
        logits = (level - 110) / 30 + 1.5 * np.isin(level, (110, 111))
        answers = (logits + random.logistic(size=n_rows) > 0).astype(int)
        network = learn(Dataset({"level": level}, answers, ClassTarget((0, 1)))).network
        return [(band.at_least, band.below) for band in network.inputs.features], network.weights

    for edges, points in (bands(300, seed) for seed in range(20)):
        assert (np.diff(points) > 0).all()
        assert all(high - low > 2 for low, high in edges[1:-1])
    assert (110, 112) in bands(40_000, 0)[0]


@pytest.mark.parametrize("seed", range(4))
def test_no_column_is_on_a_card_twice_in_disguise(seed):
    random = np.random.default_rng(seed)
    rank, other = random.integers(0, 35, 3000), random.normal(size=3000)
    grades = np.array(list("QWERTYU"))[rank // 5]
    twins = {
        "grade": text(grades),
        "sub-grade": text(np.char.add(grades, np.array(list("abcde"))[rank % 5])),
        "rate": 5 + rank / 2 + random.normal(0, 0.1, 3000),
        "rate squared": (5 + rank / 2) ** 2,
    }
    answers = (rank / 8 - 2 + other + random.logistic(size=3000) > 0).astype(int)
    dataset = Dataset({**twins, "other": other}, answers, ClassTarget((0, 1)))
    used = set(learn(dataset).network.inputs.specs)
    assert len(used & set(twins)) == 1
    assert "other" in used


def test_a_long_list_of_categories_must_earn_its_place():
    dataset, truth = patients(20_000)
    random = np.random.default_rng(1)
    towns, noise = random.integers(0, 60, 20_000), random.logistic(size=20_000)
    names = [first + second for first in "abcdef" for second in "klmnopqrst"]
    columns = {**dataset.data, "town": Categories(towns, tuple(names))}
    for spread, listed in ((0.25, False), (1.0, True)):
        answers = (truth + random.normal(0, spread, 60)[towns] + noise > 0).astype(int)
        network = learn(replace(dataset, data=columns, answers=answers)).network
        assert ("town" in network.inputs.specs) == listed
