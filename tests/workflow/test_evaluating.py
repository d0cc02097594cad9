import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_absolute_error, r2_score, roc_auc_score

from neuronkit import MCPNeuron, card, evaluate, fit_table, recalibrate, refit, stability
from neuronkit.evaluation import predictions
from neuronkit.tables.frames import frame_table
from neuronkit.tables.reading import read_ahead
from neuronkit.workflow import evaluating, previewing


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    x = random.normal(size=6000)
    noisy = x + random.normal(size=6000)
    return pd.DataFrame({"x": x, "y": (noisy > 0) * 1, "z": noisy + 1e6, "w": random.random(6000)})


def batches(table):
    return [frame_table(table[start : start + 500]) for start in range(0, len(table), 500)]


@pytest.mark.parametrize(("exact_scores", "error"), [(10_000, 1e-9), (100, 1e-4)])
def test_condensed_batches_give_the_results_of_the_whole(table, monkeypatch, exact_scores, error):
    neuron = MCPNeuron({"x": 1}, 0)
    whole = evaluating.evaluate(neuron, [frame_table(table)], "y", "w").results
    monkeypatch.setattr("neuronkit.evaluation.predictions._ROWS_BEFORE_CONDENSING", 700)
    monkeypatch.setattr(predictions, "MOST_EXACT_SCORES", exact_scores)
    streamed = evaluating.evaluate(neuron, batches(table), "y", "w").results
    expected = roc_auc_score(table.y, table.x, sample_weight=table.w)
    assert streamed.auc.value == pytest.approx(expected, abs=error)
    assert streamed.auc.low == pytest.approx(whole.auc.low, abs=error)
    assert streamed.accuracy.low == pytest.approx(whole.accuracy.low)
    assert streamed.rows == 6000


def test_errors_of_batches_add_up(table):
    line = MCPNeuron({"x": 1}, -1e6, activation="identity")
    results = evaluating.evaluate(line, batches(table), "z", "w").results
    truth = (table.z, table.x + 1e6)
    assert results.r_squared == pytest.approx(r2_score(*truth, sample_weight=table.w))
    assert results.mean_absolute_error == pytest.approx(
        mean_absolute_error(*truth, sample_weight=table.w)
    )


def test_a_tally_recalibrates_as_its_rows_would():
    tally = pd.DataFrame(
        {
            "x": [0, 0, 1, 1] * 2,
            "site": list("aaaabbbb"),
            "y": [0, 1] * 4,
            "n": [90, 10, 20, 80] * 2,
        }
    )
    typed = card({"x": {">= 1": 1}}, threshold=1, target="y", labels=(0, 1))
    counted, _ = recalibrate(typed, [frame_table(tally)], row_weight="n")
    spelled_out, _ = recalibrate(typed, [frame_table(tally.loc[tally.index.repeat(tally.n)])])
    assert counted.risks.risks == pytest.approx(spelled_out.risks.risks)
    assert counted.risks.risks == pytest.approx([0.1, 0.8], abs=0.01)


@pytest.fixture
def tally():
    """A row for each of 1,500 kinds of case and answer, with R's column of row names."""
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        itertools.product((0, 1), range(50), ["", *"abcdefghijklmn"]), columns=["y", "x", "site"]
    )
    means = np.where(rows.y, 1 + rows.x, 50 - rows.x)
    return rows.assign(n=1 + random.poisson(means), rownames=np.arange(len(rows)) + 1)


OVER_25 = card({"x": {">= 25": 1}}, threshold=1, target="y", labels=(0, 1))


def doors(table):
    """The same rows in memory, in batches of either order, and from a source that is read once."""
    shuffled = table.sample(frac=1, random_state=0)
    return [table, batches(table), batches(table[::-1]), iter(batches(shuffled))]


@pytest.mark.parametrize("most_rows", [200, 10_000])
def test_a_tally_is_told_from_the_whole_table(tally, monkeypatch, most_rows):
    monkeypatch.setattr(previewing, "MOST_TALLY_ROWS", most_rows)
    cases = tally.loc[tally.index.repeat(tally.n), ["x", "y"]]
    expected = evaluate(OVER_25, cases).results
    assert fit_table(tally, "y", row_weight="n", validate=False).facts.weighting == "counts"
    for source in doors(tally):
        found = evaluate(OVER_25, source, row_weight="n")
        assert found.results.rows == len(cases)
        assert found.results.auc.low == pytest.approx(expected.auc.low)
        assert "read as counts" in found.text()
    assert refit(OVER_25, batches(tally), row_weight="n")[1].results.rows == len(cases)


@pytest.mark.parametrize("late", ["a repeat", "a fraction"])
def test_a_late_row_can_show_that_weights_are_no_tally(tally, late):
    tally = tally.sort_values(["x", "site"])
    last = tally[:1] if late == "a repeat" else tally[:1].assign(x=50, n=1.5)
    for source in doors(table := pd.concat([tally, last.assign(rownames=0)])):
        found = evaluate(OVER_25, source, row_weight="n")
        assert (found.weighting, found.results.rows) == ("sampling", len(table))


def test_a_long_file_and_a_pipe_are_previewed_whole(tally, tmp_path, monkeypatch):
    monkeypatch.setattr("neuronkit.tables.delimited.BLOCK_BYTES", 4000)
    monkeypatch.setattr("neuronkit.tables.delimited.SMALL_BYTES", 0)
    tally.to_csv(path := tmp_path / "tally.csv", index=False)
    assert len(list(read_ahead(path))) > 2
    for source in (path, read_ahead(path)):
        assert evaluate(OVER_25, source, row_weight="n").results.rows == tally.n.sum()


def test_stability_counts_a_tallys_cases_when_told(tally):
    fitted = fit_table(tally, "y", row_weight="n", validate=False).network
    assert stability(fitted, tally, "n", "counts") == evaluate(fitted, tally, "y", "n").stability


def test_a_repeated_identifier_is_the_group_wherever_it_repeats(table):
    once, neuron = table[:500].assign(patient=np.arange(500)), MCPNeuron({"x": 1}, 0)
    alone = evaluate(neuron, once, "y")
    assert alone.group is None
    for source in doors(pd.concat([once] * 4)):
        found = evaluate(neuron, source, "y")
        assert found.group == "patient"
        assert found.results.auc.low == pytest.approx(alone.results.auc.low, abs=1e-4)


@pytest.mark.parametrize("most_counted", [1000, 10_000])
def test_subgroups_are_cut_at_the_quartiles_of_the_whole_table(table, monkeypatch, most_counted):
    monkeypatch.setattr("neuronkit.evaluation.evidence._MOST_COUNTED_NUMBERS", most_counted)
    ages = pd.concat([table.assign(age=np.linspace(20, 100, len(table))), table[:600]])
    table = ages.astype({"age": object}).fillna("NA")
    bands = ["under 40", "40 to under 60", "60 to under 80", "80 or more"]
    for source in doors(table):
        found = evaluate(MCPNeuron({"x": 1}, 0), source, "y", by="age").subgroups["age"]
        assert list(found) == [*bands, "(blank)"]
        assert [one.rows for one in found.values()] == [1500] * 4 + [600]


def test_evaluate_warns_in_text_json_and_the_report(table, tmp_path):
    fitted = fit_table(table[["x", "y"]], "y", validate=False).network
    assert not evaluate(fitted, table).warnings
    assert not evaluate(fitted, table[table.y == 0]).warnings
    for changed, words in [
        (table.assign(y=1 - table.y), "is worse than chance"),
        (table.assign(y=(table.w > 0.5) * 1), "not shown to be better"),
        (table.assign(x=table.x * 100), "Check its unit"),
    ]:
        found = evaluate(fitted, changed)
        found.report(tmp_path / "report.html")
        top = (tmp_path / "report.html").read_text("utf-8").split("</aside>")[0]
        assert words in found.text().splitlines()[-1]
        assert words in found.as_json()["warnings"][0]
        assert words in top


@pytest.mark.parametrize(
    ("slope", "shift", "name", "gloss"),
    [
        (1, 0, "calibration slope", "ideal: 1"),
        (1, 0, "observed/expected", "ideal: 1"),
        (0.5, 0, "calibration slope", "ideal: 1; risks too extreme"),
        (2, 0, "calibration slope", "ideal: 1; risks too timid"),
        (1, 1, "observed/expected", "ideal: 1; risks too low"),
        (1, -1, "calibration intercept", "ideal: 0; risks too high"),
    ],
)
def test_calibration_is_faulted_only_where_it_is_wrong(slope, shift, name, gloss):
    x = np.repeat([0, 1], 1000)
    ill = np.tile(np.arange(1000), 2) < 1000 / (1 + np.exp(-slope * (2 * x - 1) - shift))
    typed = card({"x": {">= 1": 1}}, threshold=1, target="y", labels=(0, 1))
    risky = typed.with_risks(np.array([0.0, 1]), 1 / (1 + np.exp([1, -1])))
    found = evaluate(risky, {"x": x, "y": ill * 1})
    assert {one.name: one.gloss for one in found.results.measures()}[name] == gloss


def test_recalibrating_shows_the_card_as_it_was(table):
    fitted = fit_table(table[["x", "y"]], "y", validate=False).network
    found = recalibrate(fitted, table.assign(y=(table.z > 1e6 + 1) * 1))[1]
    (was,) = (one for one in found.sections() if "as it was" in one.heading)
    rows = {name: figures for name, *figures in was.rows}
    assert rows["observed/expected"][0] == f"{found.before.observed_over_expected.value:.2f}"
    assert rows["observed/expected"][-1] == "1.00"
    assert "AUC" not in rows
    assert "flatter" in found.warnings[-1]


@pytest.mark.parametrize(("pdo", "heading"), [(None, "total from"), (20, "total up to")])
def test_the_table_of_thresholds_says_which_totals_it_flags(table, pdo, heading):
    fitted = fit_table(table[["x", "y"]], "y", validate=False, pdo=pdo).network
    found, totals = evaluate(fitted, table), fitted.weighted_sum(table)
    assert found.cutoffs_section("")[0].header[0] == heading
    for one in found.cutoffs:
        flagged = totals <= one.total if pdo else totals >= one.total
        assert one.flagged.value == pytest.approx(flagged.mean())


def test_a_tally_fitted_without_its_counts_is_warned_of(tally):
    assert "row_weight='n'" in fit_table(tally, "y", validate=False).warnings[0]
    assert not fit_table(tally, "y", row_weight="n", validate=False).warnings
    assert not fit_table(tally.sample(1500, replace=True, random_state=0), "y").warnings
