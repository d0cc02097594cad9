import asyncio
import base64
import gzip
import http.client
import io
import json
import re
import signal
import subprocess
import sys
import threading
import zipfile
from itertools import product
from pathlib import Path

import httpx
import numpy as np
import pyreadstat
import pytest
import xlsxwriter

from neuronkit.core.model_file import loads
from neuronkit.kernels import COMPILE_WATCHERS
from neuronkit.logic.nets_in_time import EXAMPLES
from neuronkit.playground import limits, questions
from neuronkit.playground.server import job_lines
from neuronkit.workflow.fitting import fit_table

XOR = {"points": [[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]], "box": [-1, 2, -1, 2]}
PERCEPTRON = {"cloud": XOR, "rate": 0.1, "epochs": 10, "start": [0, 0, 0]}
DESCENT = {"cloud": XOR, "units": [[0, 0, 0]], "activation": "identity", "rate": 0.1, "epochs": 3}
MLP = {"cloud": XOR, "units": 4, "activation": "tanh", "rate": 0.03, "epochs": 10, "seed": 0}


@pytest.fixture(scope="module")
def client(address):
    with httpx.Client(base_url=address, trust_env=False, timeout=120) as client:
        yield client


@pytest.fixture
def ask(client):
    def post(question, body):
        response = client.post(f"/api/{question}", content=json.dumps(body))
        reply = json.loads(response.text.splitlines()[-1])
        return reply.get("error") or reply["result"]

    return post


def upload(content, name="table.csv"):
    content = content.encode() if isinstance(content, str) else content
    return {"name": name, "content": base64.b64encode(content).decode()}


def workbook(cells):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        for (row, column), value in cells.items():
            sheet.write(row, column, value)
    return content.getvalue()


def neuron(weights, threshold, **more):
    inputs = [{"name": f"x{at}", "weight": weight} for at, weight in enumerate(weights)]
    return {"inputs": inputs, "threshold": threshold, **more}


STRAY_CLASS = {
    "file": upload("a,y\n1,0\n2,0\n3,1\n4,1\n5,l\n"),
    "target": "y",
    "model": "scorecard",
}


@pytest.mark.parametrize(
    ("headers", "code"),
    [
        ({}, 200),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
        ({"Host": "example.com"}, 400),
        ({"Host": "localhost.example.com"}, 400),
        ({"Origin": "http://example.com"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_only_its_own_page_is_answered(client, headers, code):
    assert client.post("/api/ping", content="null", headers=headers).status_code == code


def test_the_page_may_load_only_its_own_files(client):
    policy = client.get("/").headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    assert client.get("/%2e%2e/server.py").status_code == 404


def test_no_request_names_a_path(ask, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "secret").write_text("a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,1\n")
    assert ask("logic/table", {"source": "secret"})["inputs"] == ["secret"]
    assert "is empty" in ask("table", upload("", "secret"))
    assert "no sample" in ask("card/sample", {"name": "secret"})
    assert "line 1, column 1" in ask("export", {"model": "secret", "to": "sql"})
    assert ask("table", upload("a,b\n1,2\n", "kept.csv"))["rows"] == 1
    assert [path.name for path in tmp_path.iterdir()] == ["secret"]


def test_an_oversized_request_is_refused_before_it_is_sent(address):
    connection = http.client.HTTPConnection(address.removeprefix("http://"))
    connection.request("POST", "/api/table", headers={"Content-Length": str(10**9)})
    response = connection.getresponse()
    assert (response.status, "70 MB" in response.read().decode()) == (413, True)
    connection.close()


@pytest.mark.parametrize(
    ("question", "body", "message"),
    [
        ("neuron", neuron([1] * 7, 1), "limit is 6 inputs"),
        ("neuron", neuron([1, 1], 1, axes=[0, 5]), "two different inputs"),
        ("neuron", neuron([1, "x"], 1), "cannot be used"),
        ("perceptron", PERCEPTRON | {"epochs": 10**9}, "limit is 1,000 epochs"),
        ("perceptron", PERCEPTRON | {"rate": -1}, "“Learning rate”"),
        ("descent", DESCENT | {"epochs": 10**9}, "limit is 5,000 epochs"),
        ("descent", DESCENT | {"units": [[0, 0, 0]] * 2}, "one unit, or two hidden"),
        ("mlp", MLP | {"epochs": 10**9}, "limit is 5,000 epochs"),
        ("mlp", MLP | {"units": 10**6}, "limit is 8 hidden units"),
        ("mlp", MLP | {"cloud": XOR | {"points": XOR["points"] * 251}}, "limit is 1,000 points"),
        ("mlp", MLP | {"cloud": XOR | {"points": []}}, "each class"),
        ("logic", {"source": "a&b&c&d&e&f&g&h&i"}, "limit is 8 inputs"),
        ("logic", {"source": {"inputs": ["a"], "outputs": ["y"], "cells": [[0]]}}, "2 rows"),
        ("time", {"net": "delay", "spikes": [[0] * 65]}, "limit is 64 ticks"),
        ("time", {"net": "delay", "spikes": []}, "1 row"),
        ("card", {"file": upload("a"), "target": "a", "model": "checklist", "size": 13}, "is 12"),
        ("card", STRAY_CLASS, 'The rarest is "l", in 1 row'),
        ("export", {"model": " " * 2_000_001, "to": "c"}, "limit is 2,000,000 characters"),
        ("table", upload(b"PK\x03\x04 and no more"), "damaged"),
    ],
)
def test_a_refusal_says_why(ask, question, body, message):
    assert message in ask(question, body)


def test_files_that_unpack_past_the_limits_are_refused(ask, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_MEGABYTES", 1)
    small = {(0, 0): "a", (0, 1): "b", (1, 0): 1, (1, 1): 2}
    assert ask("table", upload(workbook(small)))["rows"] == 1

    padded = io.BytesIO(workbook(small))
    with zipfile.ZipFile(padded, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 2_000_000)
    understated = padded.getvalue().replace((2_000_000).to_bytes(4, "little"), b"\1\0\0\0")
    repeated = workbook(small | {(row, 0): "x" * 30_000 for row in range(1, 50)})
    for content in (padded.getvalue(), understated, repeated, gzip.compress(b"1" * 2_000_000)):
        assert "unpacks to more than 1 MB" in ask("table", upload(content))
    assert "nearly empty" in ask("table", upload(workbook(small | {(20_000, 600): 1})))


def test_large_files_and_tables_are_refused(ask, monkeypatch):
    monkeypatch.setattr(limits, "FILE_MEGABYTES", 1)
    monkeypatch.setattr(limits, "TABLE_CELLS", 10)
    assert "limit is 1 MB" in ask("table", upload("a,b\n" * 300_000))
    assert "more than 10 cells" in ask("table", upload("a,b\n" + "1,2\n" * 6))


def test_typed_decimals_tie_as_they_do_on_paper(ask):
    picture = ask("neuron", neuron([0.7, 0.1], 0.8))
    assert (picture["sum"], picture["fires"]) == (0.8, True)
    assert [fires for _, _, fires in picture["points"]] == [0, 0, 0, 1]


def test_each_step_is_the_textbook_rule(ask):
    weights = np.array([-0.2, 0.3, -0.15])
    run = PERCEPTRON | {"start": weights.tolist()}
    for step, (*inputs, label) in enumerate(XOR["points"] * 3, 1):
        row = np.array([*inputs, 1])
        weights = weights + 0.1 * (label - (weights @ row >= 0)) * row
        frame = ask("perceptron/step", run | {"step": step})
        assert frame["weights"] == pytest.approx(weights)
        saved = loads(frame["model"])
        assert [*saved.weights, saved.bias] == pytest.approx(weights)


def test_the_delta_rule_gives_the_textbook_answer(ask):
    cloud = XOR | {"points": [[1, 1, 1], [1, -1, 0], [-1, 1, 0], [-1, -1, 0]]}
    frame = ask("descent/step", DESCENT | {"cloud": cloud, "epoch": 1, "points": 4})
    assert frame["weights"] == [pytest.approx([0.1779, 0.1559, -0.1979])]
    assert rights(frame, cloud).all()
    assert "Lower “Learning rate”" in ask("descent", DESCENT | {"rate": 9, "epochs": 500})["note"]


def test_each_step_of_backpropagation_follows_the_slope_of_its_loss(ask):
    def loss(units, point):
        hidden = 1 / (1 + np.exp(-units[:2] @ [*point[:2], 1]))
        return (1 / (1 + np.exp(-units[2] @ [*hidden, 1])) - point[2]) ** 2 / 2

    units, nudges = np.random.default_rng(0).normal(size=(3, 3)), 1e-6 * np.eye(9).reshape(9, 3, 3)
    asked = DESCENT | {"units": units.tolist(), "activation": "sigmoid", "rate": 0.5}
    for epoch, start in enumerate(ask("descent", asked)["starts"], 1):
        for met, point in enumerate(XOR["points"], 1):
            frame = ask("descent/step", asked | {"units": start, "epoch": epoch, "points": met})
            rises = [loss(units + nudge, point) - loss(units - nudge, point) for nudge in nudges]
            slopes = np.reshape(rises, (3, 3)) / 2e-6
            shown = np.array([unit["gradients"] for unit in frame["working"]["units"]])
            assert shown == pytest.approx(slopes, abs=1e-7)
            assert frame["working"]["loss"] == pytest.approx(loss(units, point))
            units = units - 0.5 * slopes
            assert np.array(frame["weights"]) == pytest.approx(units, abs=1e-7)
    assert epoch == 3


def test_a_proof_with_rounded_numbers_says_so(ask):
    cloud = XOR | {"points": [[0, 0, 0], [1, 1, 0], [0, 1, 1], [2, 0, 1]]}
    averages = ask("perceptron", PERCEPTRON | {"cloud": cloud})["proof"]["averages"]
    assert all(text.endswith("≈ (0.667, 0.667)") for text in averages)


def test_only_installed_exports_are_offered(ask, monkeypatch):
    assert "onnx" in ask("catalogue", None)["exports"]
    monkeypatch.setitem(sys.modules, "onnx", None)
    assert "onnx" not in ask("catalogue", None)["exports"]


def test_every_control_that_a_message_can_name_is_on_the_page():
    page = Path(questions.__file__).with_name("page")
    source = "".join(path.read_text("utf-8") for path in page.glob("*/*.js"))
    built = {"Most columns", "Most items"}
    assert [
        one for one in set(questions.CONTROLS.values()) - built if f'"{one}"' not in source
    ] == []


def test_every_setting_that_a_card_can_ask_for_has_a_control():
    root, named = Path(questions.__file__).parents[1], set()
    for package in ("tables", "data", "evaluation", "learn/cards"):
        for path in (root / package).glob("*.py"):
            named.update(re.findall(r"""setting\(["'](\w+)""", path.read_text("utf-8")))
    # These speak of options that the page never sends, or of typed cards and model files.
    assert named - set(questions.CONTROLS) <= {
        "bands",
        "cuts",
        "recalibrate",
        "threshold",
        "labels",
    }


@pytest.mark.parametrize("suffix", ["dta", "sav", "xpt", "feather", "zip"])
def test_other_programs_files_give_the_same_card(ask, patients, tmp_path, suffix):
    path = tmp_path / f"patients.{suffix}"
    {
        "dta": lambda: pyreadstat.write_dta(patients, path),
        "sav": lambda: pyreadstat.write_sav(patients, path),
        "xpt": lambda: pyreadstat.write_xport(patients, path),
        "feather": lambda: patients.to_feather(path),
        "zip": lambda: patients.to_csv(path, index=False),
    }[suffix]()
    asked = {"file": upload(path.read_bytes(), path.name), "target": "state", "model": "scorecard"}
    assert (
        loads(ask("card", asked)["model"]) == fit_table(patients, "state", validate=False).network
    )


def rights(frame, cloud):
    points = np.array(cloud["points"])
    return loads(frame["model"]).predict(points[:, :2]) == points[:, 2]


@pytest.mark.parametrize("name", ["xor", "ring", "moons"])
def test_a_hidden_layer_learns_what_no_line_can(ask, name):
    cloud = ask("points/sample", {"name": name})
    assert ask("perceptron", PERCEPTRON | {"cloud": cloud})["status"] == "not separable"
    assert rights(ask("mlp", MLP | {"cloud": cloud, "epochs": 500})["starts"][-1][-1], cloud).all()


@pytest.mark.parametrize("activation", ["tanh", "sigmoid", "relu"])
def test_a_stuck_net_starts_again_in_sight_until_two_units_learn_xor(ask, activation):
    asked, restarts = MLP | {"units": 2, "epochs": 500, "activation": activation}, 0
    for seed in range(4):
        run = ask("mlp", asked | {"seed": seed})
        *stuck, last = run["starts"]
        assert rights(last[-1], XOR).all()
        assert not any(rights(reel[-1], XOR).all() for reel in stuck)
        assert (f"{len(stuck) + 1} starts in all" in run["note"]) == bool(stuck)
        restarts += len(stuck)
    assert restarts


@pytest.mark.parametrize(
    ("changes", "note"),
    [
        ({"units": 1}, "best of 30 starts leaves points wrong. More hidden units"),
        ({"activation": "identity"}, "only a line"),
        ({"epochs": 5}, "still learning"),
        ({"cloud": XOR | {"points": [*XOR["points"], [0, 0, 1]]}}, "share a place"),
    ],
)
def test_when_no_start_can_succeed_one_is_shown_with_the_reason(ask, changes, note):
    run = ask("mlp", MLP | {"epochs": 200} | changes)
    assert len(run["starts"]) == 1
    assert note in run["note"]


def test_yes_and_no_can_be_axes(ask):
    file = upload("sunny,free,go\nno,no,stay\nno,yes,stay\nyes,no,stay\nyes,yes,walk\n")
    assert [column["numeric"] for column in ask("table", file)["columns"]] == [True, True, False]
    cloud = ask("points/table", {"file": file, "axes": ["sunny", "free"], "target": "go"})
    assert cloud["points"] == [[0, 0, 0], [0, 1, 0], [1, 0, 0], [1, 1, 1]]


def test_every_net_in_time_has_a_lesson_in_which_it_fires(ask):
    lessons = ask("catalogue", None)["nets"]
    assert lessons.keys() == EXAMPLES.keys()
    for name, lesson in lessons.items():
        signals = np.array(ask("time", {"net": name, "spikes": lesson["spikes"]})["signals"])
        assert signals[:, EXAMPLES[name]().output_signals].any(axis=0).all()


@pytest.mark.parametrize("source", ["a", "s = a; t = 1", "a & !a", "a ^ b ^ c"])
def test_odd_functions_can_be_drawn(ask, source):
    table = ask("logic/table", {"source": source})
    solved = ask("logic", {"source": table})
    rows = list(product((0, 1), repeat=len(table["inputs"])))
    assert loads(solved["model"]).activate(rows).reshape(len(rows), -1).T.tolist() == table["cells"]
    assert len(solved["diagram"]["nodes"]) == len(solved["signals"][0])


def test_a_chosen_total_becomes_the_threshold_of_the_same_card(ask, patients):
    asked = {"file": upload(patients.to_csv(index=False)), "target": "state", "model": "scorecard"}
    first = ask("card", asked)
    assert loads(first["model"]) == fit_table(patients, "state", validate=False).network
    caught = []
    risks = first["outputs"][0]["values"]
    for at in range(2, len(risks), 4):
        level = (risks[at - 1] + risks[at]) / 2
        moved = ask("card", asked | {"decide_by": "risk", "level": level})
        assert moved["thresholds"] == [first["totals"][at]]
        assert moved["fingerprint"] == first["fingerprint"]
        figures = {name: value for name, value, *_ in moved["measures"]["rows"]}
        caught.append(float(figures["sensitivity"].strip("%")))
    assert caught == sorted(caught, reverse=True)
    assert caught[0] > caught[-1]


def test_a_fit_ends_when_its_page_hangs_up(client, endless_fits, patients):
    fit = endless_fits()
    asked = {"file": upload(patients.to_csv(index=False)), "target": "state", "model": "checklist"}
    with client.stream("POST", "/api/card", json=asked):
        assert fit.started.wait(60)
    assert fit.ended.wait(60)


# The command, with a question whose thread neither reports nor ends, as in a long kernel.
STUBBORN = """
import sys, threading
from neuronkit.cli.app import main
from neuronkit.playground import questions

def stubborn(asked: None, status: object):
    thread = threading.Thread(target=threading.Event().wait, daemon=False)
    thread.start()
    print("matplotlib" in sys.modules, flush=True)
    thread.join()

questions.QUESTIONS["stubborn"] = stubborn
main()
"""


def test_the_command_serves_until_ctrl_c_whatever_is_running(neuronkit):
    command = [sys.executable, "-c", STUBBORN, "playground", "--port", "0", "--no-browser"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as server:
        try:
            url = httpx.URL(server.stdout.readline().strip())
            assert url.host == "127.0.0.1"
            assert "--port" in neuronkit("playground", "--port", url.port, fails=True).err
            with httpx.Client(base_url=url, trust_env=False, timeout=120) as client:
                assert "neuronkit playground" in client.get("/").text
                with client.stream("POST", "/api/stubborn", content="null"):
                    assert server.stdout.readline() == "False\n"
                    server.send_signal(signal.SIGINT)
                    assert "Traceback" not in server.communicate(timeout=60)[1]
            assert server.returncode == 0
        finally:
            server.kill()


def test_a_job_shows_the_steps_of_a_compilation_that_it_waits_for():
    shown = threading.Event()

    def work(status):
        for watcher in [*COMPILE_WATCHERS]:
            watcher("Compiling for this machine, step 3")
        shown.wait(30)
        return b"done"

    async def stages():
        async for line in job_lines(work):
            if b"Compiling for this machine, step 3" in line:
                shown.set()

    asyncio.run(stages())
    assert shown.is_set()
    assert not COMPILE_WATCHERS
