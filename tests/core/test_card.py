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
from neuronkit.core.outputs import TOTAL, Output, TotalTable
from neuronkit.core.readout import BaseReadout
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


def _conditions(spec, *cuts):
    edges = itertools.pairwise([None, *cuts, None])
    lines = [(Band(spec.name, at_least=low, below=high), 1) for low, high in edges]
    return [line.condition for line in single([spec], lines, 1).card.lines]


@pytest.mark.parametrize(
    ("spec", "cuts", "expected"),
    [
        (NumberColumn("x", 0, 1, whole=True), [1], "no|yes"),
        (NumberColumn("x", 0, 1), [0.5], "under 0.5|0.5 or more"),
        (NumberColumn("x", 0, 9, whole=True), [1, 3], "0|1–2|3 or more"),
        (NumberColumn("x", 0, 9, whole=True), [2.5, 4], "0–2|3|4 or more"),
        (NumberColumn("x", 1, 5, whole=True), [2, 4], "1|2–3|4 or more"),
        (NumberColumn("x", 10, 100, whole=True), [50, 65], "under 50|50–64|65 or more"),
        (NumberColumn("x", -9, 9, whole=True), [-5, 0], "under -5|-5 to -1|0 or more"),
        (NumberColumn("x", 0, 9, whole=True), [2.2, 2.8], "0–2|2.2 to under 2.8|3 or more"),
        (NumberColumn("x", 0, 1, unit="%"), [0.07, 0.2], "under 7%|7% to under 20%|20% or more"),
        (NumberColumn("x", -9, 9, unit="$"), [-2.5], "under -$2.5|-$2.5 or more"),
        (
            NumberColumn("x", 0, 99, whole=True, unit="days"),
            [30, 60],
            "0–29 days|30–59 days|60 days or more",
        ),
        (NumberColumn("x", 0, 9, whole=True, special=(-7,)), [2], "0–1|2 or more"),
        (NumberColumn("x", 0, 9, whole=True, special=(99,)), [2], "0–1|2 or more (not 99)"),
    ],
)
def test_a_band_is_worded_in_its_columns_terms(spec, cuts, expected):
    assert _conditions(spec, *cuts) == expected.split("|")


def test_a_guess_is_a_footnote_and_only_what_was_learned_has_a_line():
    columns = [
        NumberColumn("age"),
        NumberColumn("pulse", blank_is_answer=True),
        TextColumn("ward", ("east", "west")),
        TextColumn("smoker", ("False", "True")),
        TextColumn("cough", ("no", "x"), tick=True, blank_is_answer=True),
    ]
    lines = [
        (Band("age", below=50), 0),
        (Band("age", at_least=50, blank=True), 2),
        (Band("pulse", below=90), 0),
        (Band("pulse", at_least=90, blank=True), 3),
        (OneOf("ward", ("east",), blank=True), 0),
        (OneOf("ward", ("west",), unseen=True), 1),
        (OneOf("smoker", ("False",), blank=True, unseen=True), 0),
        (OneOf("smoker", ("True",)), 4),
        (OneOf("cough", ("no",), unseen=True), 0),
        (OneOf("cough", ("x",)), 1),
    ]
    network = single(columns, lines, 5)
    assert "|".join(line.starred for line in network.card.lines) == (
        "under 50|50 or more *|under 90|90 or more, or blank|"
        "east, or blank|west, or anything else|no *|yes|no|yes"
    )
    footnote = "* Also for a blank or a new category that has no line of its own."
    drawn = " ".join(text.get_text() for text in network.plot().texts)
    header = network.export("python").replace("#", "")
    for display in (str(network), network._repr_html_(), drawn, header):
        assert footnote in " ".join(display.split())
        assert "50 or more *" in display
    assert "50 or more, or blank" in repr(network.explain([None, 80, "east", "no", ""]))
