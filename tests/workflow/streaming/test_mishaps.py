"""A full disk, a kill or a late bad row leaves the earlier output as it was, and no litter."""

import os
import resource
import signal
import subprocess
import sys
import tracemalloc
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from neuronkit import MCPNeuron, fit_table, recalibrate
from neuronkit.data.dataset import Dataset
from neuronkit.data.targets import ClassTarget
from neuronkit.evaluation import predictions
from neuronkit.learn.cards.calibration import calibrate
from neuronkit.tables.frames import frame_table
from neuronkit.workflow import evaluating
from neuronkit.workflow.streaming import first_pass, scattering

EARLIER = b"the earlier output"
FIT = ["fit", "--target", "y", "--model", "perceptron", "--stream", "--epochs", "1"]
COMMANDS = [
    (["predict", "model.json"], "out.csv"),
    (["predict", "model.json"], "out.parquet"),
    (FIT, "out.json"),
]


def rows(n_rows):
    values = np.random.default_rng(0).normal(size=(n_rows, 2)).round(6)
    lines = (f"{x},{z},{int(x + z > 0)},{at // 3}\n" for at, (x, z) in enumerate(values.tolist()))
    return ("x,z,y,user_id\n" + "".join(lines)).encode()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Also the home of temporary files."""
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    MCPNeuron({"x": 1}, 0).save(tmp_path / "model.json")
    (tmp_path / "rows.csv").write_bytes(rows(8000))
    return tmp_path


@contextmanager
def left_alone(folder, output):
    (folder / output).write_bytes(EARLIER)
    before = sorted(folder.iterdir())
    yield
    assert sorted(folder.iterdir()) == before
    assert (folder / output).read_bytes() == EARLIER


@pytest.mark.parametrize(("command", "output"), COMMANDS)
def test_a_late_bad_row(command, output, folder, neuronkit, small_parts):
    (folder / "rows.csv").write_bytes(rows(8000) + b"4O,1,1,1\n")
    with left_alone(folder, output):
        shown = neuronkit(*command, "rows.csv", "-o", output, fails=True)
    assert 'row 8002, column "x": "4O" is not a number' in shown.err


@pytest.mark.parametrize(("command", "output"), COMMANDS)
def test_a_full_disk(command, output, folder, neuronkit, small_parts):
    """A limit on the size of files fails a write just as a full disk does."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with left_alone(folder, output):
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
        try:
            shown = neuronkit(*command, "rows.csv", "-o", output, fails=True)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "File too large" in shown.err
    assert ("set TMPDIR" if command == FIT else f"{output}: ") in shown.err


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere an output in the making has a name")
@pytest.mark.parametrize(
    ("command", "output", "how"),
    [(*COMMANDS[0], signal.SIGKILL), (*COMMANDS[1], signal.SIGINT), (*COMMANDS[2], signal.SIGTERM)],
)
def test_a_kill(command, output, how, folder):
    header, body = rows(20_000).split(b"\n", 1)
    command = [sys.executable, "-m", "neuronkit", *command, "-", "-o", output]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
    with left_alone(folder, output), subprocess.Popen(command, cwd=folder, **pipes) as running:
        running.stdin.write(header + b"\n" + body * 45)
        links = [entry.path for entry in os.scandir(f"/proc/{running.pid}/fd")]
        assert any(os.path.realpath(link).startswith(str(folder)) for link in links)
        running.send_signal(how)
        running.stdin.close()
        assert running.wait(20)
        assert b"Traceback" not in running.stderr.read()


@pytest.mark.parametrize(
    "command",
    [
        ["predict", "model.json", "-o", "out.csv"],
        ["predict", "model.json", "-o", "out.parquet"],
        ["evaluate", "model.json", "--target", "y"],
        FIT,
    ],
)
def test_memory_does_not_grow_with_the_rows(command, folder, neuronkit, small_parts, monkeypatch):
    monkeypatch.setattr(predictions, "_ROWS_BEFORE_CONDENSING", 2000)
    monkeypatch.setattr("neuronkit.evaluation.predictions.MOST_EXACT_SCORES", 100)
    monkeypatch.setattr("neuronkit.tables.survey.MOST_CATEGORIES", 500)
    monkeypatch.setattr(scattering, "MOST_MEASURED", 1000)
    monkeypatch.setattr(predictions, "_GROUP_SETS", 4)
    monkeypatch.setattr(first_pass, "MOST_COUNTED", 500)
    header, body = rows(4000).split(b"\n", 1)
    peaks = []
    for repeats in (3, 4, 20):
        (folder / "rows.csv").write_bytes(header + b"\n" + body * repeats)
        tracemalloc.start()
        neuronkit(*command, "rows.csv")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 4 * 64_000  # half of one float for each further row


def in_batches(table):
    return [frame_table(table[start : start + 5000]) for start in range(0, len(table), 5000)]


def test_grouped_intervals_survive_condensing(monkeypatch):
    random = np.random.default_rng(0)
    who = random.integers(2000, size=30_000)
    level = random.normal(size=2000)
    table = pd.DataFrame({"x": level[who] + random.normal(size=30_000) / 10, "who": who})
    table["y"] = (level + random.normal(size=2000) > 0).astype(int)[who]
    neuron = MCPNeuron({"x": 1}, 0)
    whole = evaluating.evaluate(neuron, [frame_table(table)], "y", group="who").results
    monkeypatch.setattr(predictions, "_ROWS_BEFORE_CONDENSING", 12_000)
    found = evaluating.evaluate(neuron, in_batches(table), "y", group="who").results
    assert (found.rows, found.confusion) == (30_000, whole.confusion)
    assert found.auc.value == pytest.approx(roc_auc_score(table.y, table.x), abs=1e-4)
    for ours, exact in [(found.auc, whole.auc), (found.accuracy, whole.accuracy)]:
        assert ours.high - ours.low == pytest.approx(exact.high - exact.low, rel=0.15)


@pytest.mark.parametrize("weight", [2, 0.25])
def test_recalibrating_in_batches_is_calibrating_on_the_whole(weight, patients, monkeypatch):
    card = fit_table(patients[["age", "state"]], "state", validate=False).network
    table = patients.sample(12_000, replace=True, random_state=0).eval("age = age + 5")
    table["w"] = np.where(table.age > 60, weight, 1)
    monkeypatch.setattr(predictions, "_ROWS_BEFORE_CONDENSING", 1000)
    found, evaluation = recalibrate(card, in_batches(table), row_weight="w")
    answers = (table.state == card.readout.positive).to_numpy(int)
    columns, weights = {"age": table.age.to_numpy(float)}, table.w.to_numpy(float)
    expected = calibrate(
        card, Dataset(columns, answers, ClassTarget(card.readout.labels, "state"), weights)
    )
    assert found.risks.risks == pytest.approx(expected.risks.risks)
    again = evaluating.evaluate(found, in_batches(table), row_weight="w")
    assert str(replace(evaluation, before=None, warnings=())) == str(again)
