import itertools

import numpy as np
import pytest

from neuronkit import NeuronkitError, load
from neuronkit.core.columns import Categories, blanks, spec_of
from neuronkit.core.forward import run_columns
from neuronkit.core.inputs import Inputs
from neuronkit.data.dataset import Dataset
from neuronkit.data.targets import ClassTarget
from neuronkit.learn.cards import checklist_search
from neuronkit.learn.cards.checklist import ChecklistSettings, learn_checklist
from neuronkit.learn.cards.controls import Controls
from neuronkit.learn.cards.decision import DecisionRule


def learn(columns, answers, weights=None, progress=None, **settings):
    dataset = Dataset(
        columns, np.asarray(answers, int), ClassTarget(("no", "yes")), weights=weights
    )
    return learn_checklist(dataset, ChecklistSettings(**settings), progress)


def random_problem(seed):
    random = np.random.default_rng(seed)
    rows = random.integers(20, 200)
    columns = {name: random.integers(0, 3, rows).astype(float) for name in "abcd"}
    answers = sum(columns.values()) + random.normal(0, 2, rows) > 4
    columns["d"][random.random(rows) < 0.15] = np.nan
    columns["c"][(random.random(rows) < 0.4) & answers & (seed % 5 < 2)] = np.nan
    columns["e"] = Categories(random.integers(0, 3, rows).astype(np.int32), ("x", "y", "z"))
    weights = [np.ones(rows), random.integers(1, 4, rows) * 1.0, random.random(rows)][seed % 3]
    return columns, answers, weights


def every_checklist(candidates, columns, answers, weights, max_items, required=()):
    """The false positives, false negatives and length of each."""
    specs = [spec_of(name, column) for name, column in columns.items()]
    holds = Inputs(specs, candidates).encode(columns).T
    by_column = {name: holds[[item.column == name for item in candidates]] for name in columns}
    found = []
    for size in range(1, max_items + 1):
        for names in itertools.combinations(columns, size):
            if set(required) <= set(names):
                totals = np.array([*map(sum, itertools.product(*map(by_column.get, names)))])
                gaps = np.array([blanks(columns[name]) for name in names])
                unanswered = gaps.all(axis=0) & (gaps.sum(axis=1) < 5).all()
                for threshold in range(1, size + 1):
                    wrong = (((totals >= threshold) != answers) | unanswered) * weights
                    found.append([wrong @ ~answers, wrong @ answers, np.full(len(wrong), size)])
    return np.hstack(found)


def errors_of(fit, columns, answers, weights):
    outcome = run_columns(fit.network, columns)
    wrong = ((outcome.outputs[:, 0] != answers) | ~outcome.answered) * weights
    return wrong @ ~answers, wrong @ answers


@pytest.mark.parametrize("seed", range(36))
def test_the_search_equals_brute_force(seed):
    columns, answers, weights = problem = random_problem(seed)
    max_items, miss_cost = 2 + seed // 3 % 4, (1, 2.5)[seed % 2]
    required = [(), ("e",), ("c", "a")][seed // 12]
    fit = learn(
        *problem,
        max_items=max_items,
        controls=Controls(required=required),
        decision=DecisionRule(false_negative_cost=miss_cost),
    )
    false_alarms, misses, sizes = every_checklist(fit.candidates, *problem, max_items, required)
    costs = false_alarms + miss_cost * misses
    assert (fit.optimal, fit.gap) == (True, 0)
    assert fit.cost == pytest.approx(costs.min())
    assert np.dot(errors_of(fit, columns, answers, weights), [1, miss_cost]) == pytest.approx(
        costs.min()
    )
    assert len(fit.network.inputs) == sizes[costs < costs.min() + 1e-9].min()
    assert set(required) <= set(fit.network.inputs.specs)


@pytest.mark.parametrize("seed", range(12))
def test_a_minimum_is_met_with_the_fewest_errors_of_the_other_kind(seed, monkeypatch):
    monkeypatch.setattr("neuronkit.learn.cards.decision.MARGIN", 0)
    monkeypatch.setattr("neuronkit.learn.cards.checklist.OPTIMISM", 0)
    _, answers, weights = problem = random_problem(seed)
    kept, free = (1, 0) if seed % 2 else (0, 1)
    decision = DecisionRule(**{("min_specificity", "min_sensitivity")[kept]: 0.8})
    fit = learn(*problem, max_items=3, decision=decision)
    errors, most = every_checklist(fit.candidates, *problem, 3), 0.2 * weights @ (answers == kept)
    allowed = errors[:, errors[kept] <= most + 1e-9]
    best = allowed[:, allowed[free] <= allowed[free].min() + 1e-9]
    found = errors_of(fit, *problem)
    assert found[free] == pytest.approx(best[free].min())
    assert found[kept] == pytest.approx(best[kept].min())


def mixed_problem(seed, rows=400):
    """Many cuts, many categories, and blanks both rare and common."""
    random = np.random.default_rng(seed)
    columns = {name: random.integers(0, 2 + 5 * at, rows) * 1.0 for at, name in enumerate("abcdef")}
    codes = random.integers(0, 9, rows).astype(np.int32)
    signal = sum(values / values.std() for values in columns.values()) + codes % 3
    answers = signal + random.normal(0, 2, rows) > np.median(signal)
    for name, share in zip("abcd", (0.02, 0.03, 0.3, 0.01), strict=True):
        columns[name][random.random(rows) < share] = np.nan
    columns["g"] = Categories(codes, tuple("rstuvwxyz"))
    return columns, answers, [np.ones(rows), random.random(rows)][seed % 2]


@pytest.mark.parametrize("seed", range(8))
def test_both_proofs_agree_where_brute_force_is_too_slow(seed, monkeypatch):
    monkeypatch.setattr(checklist_search, "EARLY_STARTS", 0)  # Leave the finding to the proof.
    settings = {"max_items": 4 + seed // 4, "controls": Controls(required=["a"] * (seed % 3 == 0))}
    by_sets = learn(*mixed_problem(seed), **settings)
    monkeypatch.setattr(checklist_search, "LARGEST_SET", 1)
    by_bits = learn(*mixed_problem(seed), **settings)
    assert (by_sets.optimal, by_bits.optimal) == (True, True)
    assert by_sets.cost == pytest.approx(by_bits.cost)
    assert len(by_sets.network.inputs) == len(by_bits.network.inputs)


@pytest.mark.parametrize("seed", range(4))
def test_threads_do_not_change_the_proof_and_shares_do_not_change_its_cost(seed, monkeypatch):
    monkeypatch.setattr(checklist_search, "EARLY_STARTS", 0)
    monkeypatch.setattr(checklist_search, "SLICE", 100_000)
    fits = []
    for threaded_from, most_rows in [(np.inf, np.inf), (0, np.inf), (0, 0)]:
        monkeypatch.setattr(checklist_search, "LEAST_THREADED_WORK", threaded_from)
        monkeypatch.setattr(checklist_search, "MOST_SHARED_ROWS", most_rows)
        fits.append(learn(*mixed_problem(seed)))
    in_turn, threaded, undivided = fits
    assert (threaded.network, threaded.history) == (in_turn.network, in_turn.history)
    assert threaded.optimal
    assert threaded.cost == pytest.approx(undivided.cost)


@pytest.mark.parametrize("size", [8, 9])
def test_the_proof_finds_a_long_rule_that_the_local_search_is_not_shown(size, monkeypatch):
    monkeypatch.setattr(
        checklist_search.ChecklistSearch,
        "_grow",
        lambda search: search._consider(checklist_search.Checklist((0,), 1, 1e3)) or [],
    )
    rows = np.array(list(itertools.product([0.0, 1.0], repeat=size)))
    fit = learn(dict(zip("abcdefghi", rows.T, strict=False)), rows.sum(axis=1) >= 3, max_items=size)
    assert (fit.cost, len(fit.network.inputs), fit.network.threshold) == (0, size, 3)


def long_problem():
    random = np.random.default_rng(0)
    columns = {f"x{number}": random.integers(0, 5, 6000) * 1.0 for number in range(12)}
    signal = sum(values / (1 + at) for at, values in enumerate(columns.values()))
    return columns, signal + random.normal(0, 1.5, 6000) > np.median(signal)


def test_a_long_noisy_table_is_proven_with_a_third_of_the_work():
    assert learn(*long_problem(), work_limit=1e9).optimal


def test_a_long_table_that_is_not_proven_has_a_small_gap():
    fit = learn(*long_problem(), work_limit=3e8)
    assert not fit.optimal
    assert 0.5 * fit.cost < fit.lower_bound <= learn(*long_problem()).cost


def test_impossible_minimums_name_the_clash():
    decision = DecisionRule(min_sensitivity=0.99, min_specificity=0.98)
    with pytest.raises(NeuronkitError, match=r"has sensitivity 0\.99 and specificity 0\.98"):
        learn(*random_problem(0), decision=decision)


def test_pausing_the_search_does_not_change_it(monkeypatch):
    whole = learn(*random_problem(1), max_items=4)
    monkeypatch.setattr(checklist_search, "SLICE", 50)
    assert learn(*random_problem(1), max_items=4).network == whole.network


@pytest.mark.parametrize("seed", range(6))
def test_a_search_cut_short_brackets_the_optimum(seed):
    cut_short, whole = (learn(*random_problem(seed), work_limit=limit) for limit in (1, 1e9))
    assert not cut_short.optimal
    assert cut_short.lower_bound <= whole.cost + 1e-9 <= cut_short.cost + 2e-9
    assert cut_short.gap == pytest.approx(1 - cut_short.lower_bound / cut_short.cost)
    assert "Not proven optimal" in cut_short.summary
    assert "work limit" in cut_short.notes[0]


@pytest.mark.parametrize("decision", [DecisionRule(), DecisionRule(min_sensitivity=0.8)])
def test_an_unfinished_proof_still_proves_a_lower_bound(decision):
    random = np.random.default_rng(0)
    columns = {name: random.integers(0, 6, 300) * 1.0 for name in "abcdefghijklmn"}
    answers = sum(columns.values()) + random.normal(0, 3, 300) > 35
    least = learn(columns, answers, decision=decision).cost
    fits = [learn(columns, answers, decision=decision, work_limit=2**n) for n in (27, 28, 29)]
    assert all(fit.lower_bound <= least <= fit.cost for fit in fits)
    assert any(0.3 * least < fit.lower_bound < least for fit in fits)


def test_a_list_gets_no_credit_for_rows_that_it_cannot_answer():
    ill = np.arange(10) < 4  # Too few blanks to be an answer.
    columns = {"test": np.where(ill, np.nan, 1.0), "fever": (np.arange(10) < 3) * 1.0}
    fit = learn(columns, ill)
    assert fit.network.predict(columns).tolist() == np.where(ill, "yes", "no").tolist()
    assert learn(columns, ill, max_items=1).network.inputs.names == ("fever >= 1",)
    with pytest.raises(NeuronkitError, match="one class is blank"):
        learn(columns, ill, controls=Controls(forbidden=["fever"]))


def test_rows_that_are_blank_throughout_do_not_count_against_a_minimum():
    values = np.array([0, 0, 1, 1, np.nan])
    fit = learn({"x": values}, [0, 0, 1, 1, 1], decision=DecisionRule(min_sensitivity=1))
    assert (fit.cost, fit.network.inputs.names) == (0, ("x >= 1",))


def test_a_rule_hidden_in_a_wide_table_is_found_past_the_limit():
    random = np.random.default_rng(0)
    columns = {f"x{number}": random.integers(0, 5, 2000) * 1.0 for number in range(300)}
    holds = [columns["x7"] >= 3, columns["x100"] < 2, columns["x200"] >= 2, columns["x299"] >= 4]
    answers = (np.sum(holds, axis=0) >= 2) ^ (random.random(2000) < 0.03)
    fit = learn(columns, answers, max_items=4, work_limit=1e8)
    assert fit.network.inputs.names == ("x7 >= 3", "x100 < 2", "x200 >= 2", "x299 >= 4")
    assert fit.network.threshold == 2


def test_a_cut_far_in_the_tail_is_a_candidate():
    values = np.arange(200.0)
    fit = learn({"x": values}, values >= 197)
    assert (fit.cost, fit.network.inputs.names) == (0, ("x >= 197",))


@pytest.mark.parametrize(("answers", "threshold"), [([0, 0, 0, 1], 2), ([0, 1, 1, 1], 1)])
def test_gates_are_learned_without_the_idle_column(answers, threshold):
    columns = {"a": [0.0, 0, 1, 1] * 2, "b": [0.0, 1, 0, 1] * 2, "idle": [0.0] * 4 + [1] * 4}
    network = learn({name: np.array(v) for name, v in columns.items()}, answers * 2).network
    assert (network.inputs.names, network.threshold) == (("a >= 1", "b >= 1"), threshold)


def test_controls_limit_the_items():
    controls = Controls(["a", "b"], ["c"], directions={"a": "down"}, cuts={"b": [0.25]})
    inputs = learn(*random_problem(0), controls=controls).network.inputs
    items = {item.column: item for item in inputs.features}
    assert "c" not in items
    assert [sign for sign, _ in items["a"].bounds] == ["<"]
    assert [cut for _, cut in items["b"].bounds] == [0.25]


def test_a_required_column_that_cannot_be_split_is_named():
    with pytest.raises(NeuronkitError, match='"a" is required'):
        learn(*random_problem(0), controls=Controls(required=["a"], cuts={"a": [99]}))


def test_a_list_no_better_than_a_constant_says_so():
    fit = learn({"x": np.array([0.0, 0, 0, 1, 1, 1])}, [0, 0, 1, 0, 0, 1])
    assert 'always answering "no"' in fit.notes[0]


def test_the_saved_checklist_has_rising_risks(tmp_path):
    learn(*random_problem(4)).network.save(tmp_path / "list.json")
    network = load(tmp_path / "list.json")
    assert network.kind == "checklist"
    assert (network.weights == 1).all()
    assert network.risks.totals == tuple(range(len(network.inputs) + 1))
    assert (np.diff(network.risks.risks) > 0).all()


def test_progress_can_cancel():
    def cancel(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        learn(*random_problem(0), progress=cancel)


@pytest.mark.parametrize("settings", [{"max_items": 0}, {"max_items": 2.5}, {"work_limit": -1}])
def test_bad_settings_are_named(settings):
    with pytest.raises(NeuronkitError, match=next(iter(settings))):
        ChecklistSettings(**settings)
