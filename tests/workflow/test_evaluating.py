import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_absolute_error, r2_score, roc_auc_score

from neuronkit import MCPNeuron, card
from neuronkit.evaluation import predictions
from neuronkit.tables.frames import frame_table
from neuronkit.workflow import evaluating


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
    counted, _ = evaluating.recalibrate(typed, [frame_table(tally)], row_weight="n")
    spelled_out, _ = evaluating.recalibrate(
        typed, [frame_table(tally.loc[tally.index.repeat(tally.n)])]
    )
    assert counted.risks.risks == pytest.approx(spelled_out.risks.risks)
    assert counted.risks.risks == pytest.approx([0.1, 0.8], abs=0.01)
