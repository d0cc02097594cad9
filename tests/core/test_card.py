"""The view of a card, and a kind of outcome that none of its readers has heard of."""

import itertools
import json
import runpy
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
from export.models import AT_ONCE, probes, single

from neuronkit.core.columns import NumberColumn, TextColumn
from neuronkit.core.errors import NeuronkitWarning
from neuronkit.core.features import Band, OneOf
from neuronkit.core.readout import TOTAL, BaseReadout, Output, TotalTable
from neuronkit.tables.frames import frame_table
from neuronkit.workflow.scoring import Scorer

CARD = AT_ONCE["scorecard"]


@pytest.mark.parametrize("name", ["scorecard", "checklist"])
def test_the_totals_are_those_that_rows_score(name):
    network = AT_ONCE[name]
    specs = network.inputs.columns
    rows = list(itertools.product(*(probes(network, spec) for spec in specs)))
    columns = {spec.name: [row[at] for row in rows] for at, spec in enumerate(specs)}
    assert network.card.totals.tolist() == np.unique(network.run(columns).sums).tolist()


def test_lines_that_exclude_each_other_do_not_add_up():
    lines = [(Band("age", below=30), 1), (Band("age", at_least=70), 1)]
    assert single([NumberColumn("age")], lines, 1, kind="checklist").card.totals.tolist() == [0, 1]


def test_only_a_card_has_the_view():
    assert AT_ONCE["perceptron"].card is None


def test_wide_letters_keep_the_columns_aligned():
    ward = TextColumn("病棟", ("集中治療室", "cafe\u0301"))
    lines = [(OneOf("病棟", (name,)), 1) for name in ward.categories]
    assert str(single([ward], lines, 1, kind="checklist")).splitlines()[2:5] == [
        "  column  answer      points",
        "  病棟    集中治療室       1",
        "          cafe\u0301             1",
    ]


@pytest.mark.parametrize(("threshold", "lost"), [(19, "yes"), (0, "no")])
def test_predict_says_what_an_edit_has_done(neuronkit, tmp_path, threshold, lost):
    (tmp_path / "rows.csv").write_text("age,Blood sugar,region,smoker,class\n70,1,EU,no,2\n")
    CARD.save("card.json")
    assert not neuronkit("predict", "card.json", "rows.csv").err
    document = json.loads((tmp_path / "card.json").read_text())
    unit = document["layers"][0]["units"][0]
    unit["threshold"] = threshold
    unit["weights"]["age >= 65"] = 4
    (tmp_path / "card.json").write_text(json.dumps(document))
    said = " ".join(neuronkit("predict", "card.json", "rows.csv").err.split())
    assert (
        f'0 to 17 and the threshold is {threshold}, so this card can never predict "{lost}"' in said
    )
    assert "Risks are withheld, since the card was edited" in said
    edited = replace(CARD, layers=(replace(CARD.neuron, thresholds=[threshold]),))
    with pytest.warns(NeuronkitWarning, match="never predict"):
        edited.predict(dict.fromkeys(CARD.inputs.specs, "2"))


STAY = Output("days of stay", "the usual stay", "table", values=(2.0, 11.0))


class Grades(BaseReadout, frozen=True):
    fitted_to: str
    target: str = "grade"
    labels: tuple[str, ...] = ("mild", "moderate", "severe")

    @property
    def table(self):
        return TotalTable((0.0, 9.0), (STAY,), self.fitted_to, "The stay at each total")

    def ladder(self, threshold):
        return (threshold, 9.0), (0, 1, 2)

    def outputs(self, network):
        return [Output("prediction", "the grade", "label"), TOTAL, STAY]


def test_a_new_readout_reaches_every_reader(tmp_path):
    bands = [Band("x", below=1), Band("x", at_least=1, below=2), Band("x", at_least=2)]
    plain = single([NumberColumn("x")], list(zip(bands, (0, 4, 9), strict=True)), 4)
    stamp = replace(plain, readout=Grades("")).fingerprint()
    network, x = replace(plain, readout=Grades(stamp)), [0.0, 1.0, 2.0]
    expected = [("mild", 0, 2), ("moderate", 4, 6), ("severe", 9, 11)]

    assert network.predict({"x": x}).tolist() == ["mild", "moderate", "severe"]
    assert Scorer(network)(frame_table({"x": x}))["days of stay"].tolist() == [2, 6, 11]
    assert "mild if the total is under 4, moderate from 4, severe from 9." in str(network)
    assert "days of stay  2 11" in str(network)
    assert "<dd>11</dd>" in network._repr_html_()
    assert "Days of stay 6." in repr(network.explain([1]))
    assert "days of stay" in [text.get_text() for text in network.plot().texts]

    network.export("python", tmp_path / "model.py")
    score = runpy.run_path(tmp_path / "model.py")["score"]
    assert [tuple(score([one]).values()) for one in x] == expected
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE data AS SELECT 0 AS x UNION SELECT 1 UNION SELECT 2")
        assert [row[-3:] for row in database.execute(network.export("sql"))] == expected
    session = onnxruntime.InferenceSession(network.export("onnx"))
    found = session.run(["prediction", "total", "days of stay"], {"x": np.array(x)})
    assert list(zip(*found, strict=True)) == expected
